//! The JSON that the page reads, as `web/assets/types.d.ts` describes it.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::state::Page;
use crate::bot::scoresheet::{GameArena, Participant, Scoresheet};
use crate::bot::view::{GameView, Snapshot, Thinking};
use crate::history::IndexedGame;
use crate::http::frames;
use crate::http::notation::{evaluation, millis, numbered, places};
use crate::lichess::{BIOGRAPHY, Status, profile_link};
use crate::rules::Color;

pub(super) fn overview(page: &Page, bot: &Snapshot) -> Value {
    let queue = bot.queue.iter().map(|queued| {
        json!({
            "challenger": player(&queued.challenger),
            "timeControl": queued.time_control.to_string(),
            "rated": queued.rated,
        })
    });
    let arenas = bot.arenas.iter().map(|arena| {
        json!({
            "name": arena.name,
            "link": format!("{}/tournament/{}", page.site, arena.id),
            "timeControl": arena.time_control.to_string(),
            "starts": timestamp(arena.starts_at),
            "ends": timestamp(arena.ends_at),
            "joined": arena.is_joined,
        })
    });
    // Advice comes after a game's last update, so these ids make the page fetch the game again.
    let advised = bot
        .finished
        .iter()
        .filter(|game| game.turning_point().is_some());
    // A game's stream may have been heard after the event stream's last keep-alive.
    let last_heard = bot.unheard.iter().map(|&(_, heard)| heard);
    let offline_since = (bot.offline_since).map(|since| last_heard.fold(since, Instant::max));
    let (slots, total) = (bot.slots, &bot.counters);
    json!({
        "account": bot.account,
        "connected": bot.connected,
        "offlineSince": offline_since.map(wall_clock).map(timestamp),
        "stopping": bot.stopping,
        "paused": bot.paused,
        "unlisted": bot.is_unlisted.then(|| json!({"link": profile_link(&page.site), "biography": BIOGRAPHY})),
        "archiveError": bot.archive_error,
        "rating": bot.rating,
        "slots": {"used": slots.used, "limit": slots.limit, "correspondence": slots.correspondence},
        "queue": Value::from_iter(queue),
        "arenas": Value::from_iter(arenas),
        "lag": bot.lag.map(millis),
        "live": Value::from_iter(bot.games.iter().map(|game| game.id.as_str())),
        "advised": Value::from_iter(advised.map(|game| game.id.as_str())),
        "results": {"won": total.won, "drawn": total.drawn, "lost": total.lost, "aborted": total.aborted},
        "caughtUp": total.caught_up,
        "play": page.play.map(|rules| rules.to_string()),
    })
}

/// What a list shows of a game.
pub(super) fn game_header(game: &IndexedGame) -> Value {
    let (white, black) = match game.our_color {
        Color::White => (&game.us, &game.opponent),
        Color::Black => (&game.opponent, &game.us),
    };
    json!({
        "id": game.id,
        "white": player(white),
        "black": player(black),
        "bot": game.our_color.to_string(),
        "rated": game.rated,
        "arena": game.arena.as_ref().map(arena_name),
        "timeControl": game.time_control,
        "realTime": game.real_time,
        "started": game.started.as_millisecond(),
        "ended": game.result.map(|_| game.ended.as_millisecond()),
        "result": game.result.map(|result| result.to_string()),
        "ratingDiff": game.us.rating_diff,
        "ending": game.ending,
    })
}

/// A game's stream gives only the arena's id, so a game may lack the name.
fn arena_name(arena: &GameArena) -> String {
    (arena.name.clone()).unwrap_or_else(|| format!("Arena {}", arena.id))
}

/// Whose time ran out. It is a draw if the other side cannot mate.
fn flagged(sheet: &Scoresheet) -> Option<Color> {
    let loser = sheet.winner.map(|winner| !winner);
    (sheet.status == Status::OutOfTime).then(|| loser.unwrap_or(sheet.game.position().turn()))
}

/// A game of the bot's, without the positions and chat that the viewer already has from `sent`. If
/// its stream is lost, the clocks stand as they did when the server was last heard.
pub(super) fn game(page: &Page, bot: &Snapshot, view: &GameView, sent: Option<&GameView>) -> Value {
    let unheard = bot.unheard_since(&view.id);
    let now = unheard.unwrap_or_else(Instant::now);
    let kept = sent.map_or(0, |sent| frames_in_common(sent, view));
    let clocks = view.clocks.map(|clocks| {
        json!({
            "white": millis(clocks.remaining(Color::White, now)),
            "black": millis(clocks.remaining(Color::Black, now)),
            "running": clocks.running.filter(|_| unheard.is_none()).map(|color| color.to_string()),
        })
    });
    let mut game = game_header(&IndexedGame::of(view));
    game["level"] = json!(view.level);
    game["autoLevel"] = json!(view.is_auto_level);
    game["hint"] = json!(page.play.and(view.hint).map(|mv| mv.to_string()));
    game["rules"] = json!(view.game.position().rules().to_string());
    game["winner"] = json!(view.winner.map(|color| color.to_string()));
    game["link"] = json!(
        page.play
            .is_none()
            .then(|| format!("{}/{}", page.site, view.id))
    );
    game["flagged"] = json!(flagged(view).map(|color| color.to_string()));
    game["clocks"] = json!(clocks);
    game["lastSeen"] = json!(unheard.map(wall_clock).map(timestamp));
    game["thinking"] = json!(view.thinking.as_ref().map(|search| thinking(view, search)));
    game["imported"] = Value::Null;
    game["reviewed"] = json!(page.reviews.finished(&view.id).is_some());
    game["advice"] = json!(advice(view));
    game["legal"] = json!(page.play.map_or(Vec::new(), |_| opponents_moves(view)));
    game["kept"] = json!(kept);
    game["frames"] = frames::from_ply(&view.game, &view.notes, kept);
    game["chat"] = json!(
        sent.is_none_or(|sent| sent.chat != view.chat)
            .then(|| chat(view))
    );
    game
}

/// A game as an earlier run left it in the journal, at `saved`.
pub(super) fn journal_entry(page: &Page, sheet: Scoresheet, saved: SystemTime) -> Value {
    let is_running = sheet.status.is_live();
    let mut game = game(page, &Snapshot::default(), &sheet.into(), None);
    game["lastSeen"] = json!(is_running.then(|| timestamp(saved)));
    game
}

/// How many frames are unchanged. A takeback, or a clock or evaluation that arrives late, changes
/// frames that have already been sent.
fn frames_in_common(old: &Scoresheet, new: &Scoresheet) -> usize {
    if old.game.positions()[0] != new.game.positions()[0] {
        return 0;
    }
    let pairs = old.game.moves().iter().zip(new.game.moves()).enumerate();
    let same =
        pairs.take_while(|&(ply, (a, b))| a == b && old.notes.get(ply) == new.notes.get(ply));
    1 + same.count()
}

fn opponents_moves(sheet: &Scoresheet) -> Vec<String> {
    let position = sheet.game.position();
    if !sheet.status.is_live() || position.turn() == sheet.our_color {
        return Vec::new();
    }
    frames::legal_moves(position)
}

fn thinking(view: &GameView, search: &Thinking) -> Value {
    let start = view.game.positions().get(search.ply);
    json!({
        "eval": evaluation(search.eval),
        "depth": search.depth,
        "nps": search.nps,
        "line": start.map_or(String::new(), |start| numbered(start, &search.line)),
        "pondering": search.pondering,
    })
}

fn advice(sheet: &Scoresheet) -> Option<Value> {
    let point = sheet.turning_point()?;
    let text = point.describe(&sheet.game)?;
    let [played, _] = point.numbered_sans(&sheet.game)?;
    Some(json!({"ply": point.ply, "played": played, "better": places(point.better), "text": text}))
}

fn chat(view: &GameView) -> Value {
    (view.chat.iter())
        .map(|line| json!({"room": line.room, "username": line.username, "text": line.text}))
        .collect()
}

pub(super) fn player(player: &Participant) -> Value {
    json!({"name": player.name, "title": player.title, "rating": player.rating})
}

fn wall_clock(moment: Instant) -> SystemTime {
    SystemTime::now() - moment.elapsed()
}

/// Milliseconds since the epoch, in whole seconds, so that one `Instant` always gives the same.
fn timestamp(time: SystemTime) -> u64 {
    1000 * time
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::bot::scoresheet::finished_game;
    use crate::rules::{Game, Position, RuleSet};

    /// A running game in which the bot is Black.
    fn running(fen: &str, moves: &str) -> Scoresheet {
        let start = Position::from_fen(fen, RuleSet::Lichess).unwrap();
        Scoresheet {
            game: Arc::new(Game::from_uci(start, moves).unwrap()),
            our_color: Color::Black,
            status: Status::Started,
            winner: None,
            ..finished_game()
        }
    }

    #[test]
    fn moves_are_offered_on_the_opponents_turn_with_both_forms_of_castling() {
        let fen = "4k3/8/8/8/8/8/8/4K2R[] w K - 0 1";
        let moves = opponents_moves(&running(fen, ""));
        assert_eq!(moves.len(), 5 + 9 + 2);
        assert!(
            ["e1g1", "e1h1"]
                .iter()
                .all(|uci| moves.contains(&uci.to_string()))
        );
        assert!(opponents_moves(&running(fen, "e1g1")).is_empty());
        let resigned = Scoresheet {
            status: Status::Resign,
            ..running(fen, "")
        };
        assert!(opponents_moves(&resigned).is_empty());
    }

    #[test]
    fn frames_are_sent_again_from_a_takeback_or_a_late_note() {
        let start = Position::start(RuleSet::Lichess).fen();
        let old = running(&start, "e2e4 e7e5 g1f3");
        assert_eq!(
            frames_in_common(&old, &running(&start, "e2e4 e7e5 g1f3 b8c6")),
            4
        );
        assert_eq!(
            frames_in_common(&old, &running(&start, "e2e4 c7c5 g1f3")),
            2
        );
        assert_eq!(frames_in_common(&old, &running(&start, "")), 1);
        let mut noted = old.clone();
        Arc::make_mut(&mut noted.notes)[2].depth = Some(30);
        assert_eq!(frames_in_common(&old, &noted), 3);
    }

    #[test]
    fn a_game_without_a_clock_is_not_real_time() {
        let mut sheet = finished_game();
        assert_eq!(game_header(&IndexedGame::of(&sheet))["realTime"], true);
        sheet.time_control = crate::lichess::TimeControl::Unlimited;
        assert_eq!(game_header(&IndexedGame::of(&sheet))["realTime"], false);
    }

    #[test]
    fn the_fallen_flag_is_the_losers_or_in_a_draw_that_of_the_side_to_move() {
        let ended = |status, winner| {
            flagged(&Scoresheet {
                status,
                winner,
                ..finished_game()
            })
        };
        assert_eq!(
            ended(Status::OutOfTime, Some(Color::Black)),
            Some(Color::White)
        );
        assert_eq!(ended(Status::OutOfTime, None), Some(Color::Black));
        assert_eq!(ended(Status::Resign, Some(Color::White)), None);
    }
}
