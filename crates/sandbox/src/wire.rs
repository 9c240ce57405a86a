//! The API's JSON. It is spelled out here, sharing no type with the client, so that a mistake on
//! one side is not mirrored on the other.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{
    Challenge, ChallengeRecord, ChallengeStatus, ChatLine, GameRecord, Kind, Player, TimeControl,
};
use dropmate_core::rules::Color;

/// Adds a field that the server leaves out when it has no value.
pub(super) fn add(object: &mut Value, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        object[key] = value.into();
    }
}

/// Adds a flag that the server leaves out when it is false.
pub(super) fn flag(object: &mut Value, key: &str, value: bool) {
    add(object, key, value.then_some(true));
}

/// Clocks have a resolution of 10 ms; only the unlimited game's constant is not rounded.
fn clock_millis(time: Duration) -> u64 {
    match time.as_millis() as u64 {
        unlimited if unlimited == i32::MAX as u64 => unlimited,
        millis => millis / 10 * 10,
    }
}

pub(super) fn title(player: &Player) -> Option<&'static str> {
    (player.kind == Kind::Bot).then_some("BOT")
}

/// The display name of a variant or a speed.
pub(super) fn variant_name(key: &str) -> String {
    let mut letters = key.chars();
    let initial = letters.next().map(|letter| letter.to_ascii_uppercase());
    initial.into_iter().chain(letters).collect()
}

fn variant(key: &str) -> Value {
    let mut variant = json!({"key": key, "name": variant_name(key)});
    let short = match key {
        "crazyhouse" => Some("Crazy"),
        "standard" => Some("Std"),
        _ => None,
    };
    add(&mut variant, "short", short);
    variant
}

/// The rating that a game counts for: its variant's, or in standard chess its speed's.
pub(super) fn perf(terms: &Challenge) -> &str {
    match terms.variant.as_str() {
        "standard" => terms.time.speed(),
        variant => variant,
    }
}

pub(super) fn source(terms: &Challenge) -> &'static str {
    match (terms.player.kind, &terms.tournament) {
        (_, Some(_)) => "arena",
        (Kind::Ai(_), _) => "ai",
        _ => "friend",
    }
}

/// The sandbox's accounts have played nothing but crazyhouse.
fn is_provisional(player: &Player, terms: &Challenge) -> bool {
    player.games == 0 || terms.variant != "crazyhouse"
}

pub(super) fn is_bot_compatible(terms: &Challenge) -> bool {
    terms.time.speed() != "ultraBullet"
}

pub(super) fn compat(terms: &Challenge) -> Value {
    let bot = is_bot_compatible(terms);
    json!({"bot": bot, "board": bot && terms.time.speed() != "bullet"})
}

/// A user, as in `/api/account` and the list of online bots.
pub(super) fn user(player: &Player) -> Value {
    let perf = |games, rating| json!({"games": games, "rating": rating, "rd": 60, "prog": 0});
    let mut user =
        json!({"id": player.id(), "username": player.name, "perfs": {"blitz": perf(7, 1500)}});
    add(&mut user, "title", title(player));
    add(
        &mut user,
        "profile",
        player.bio.as_ref().map(|bio| json!({"bio": bio})),
    );
    add(
        &mut user["perfs"],
        "crazyhouse",
        (player.games > 0).then(|| perf(player.games, player.rating)),
    );
    user
}

pub(super) fn user_status(player: &Player, playing: bool) -> Value {
    let mut status = json!({"id": player.id(), "name": player.name});
    flag(&mut status, "online", player.online);
    add(&mut status, "title", title(player));
    flag(&mut status, "playing", playing);
    status
}

fn challenge_user(player: &Player, terms: &Challenge) -> Value {
    let Some(id) = player.id() else {
        return Value::Null;
    };
    let mut user = json!({"id": id, "name": player.name, "rating": player.rating});
    add(&mut user, "title", title(player));
    flag(&mut user, "online", player.online);
    flag(&mut user, "provisional", is_provisional(player, terms));
    user
}

pub(super) fn challenge(record: &ChallengeRecord, bot: &Player, now: Instant) -> Value {
    let terms = &record.terms;
    let (from, to, wish, color) = if record.outgoing {
        (
            bot,
            &terms.player,
            terms.color.map(|theirs| !theirs),
            record.bot_color,
        )
    } else {
        (&terms.player, bot, terms.color, !record.bot_color)
    };
    let mut challenge = json!({
        "id": record.id,
        "url": format!("https://lichess.org/{}", record.id),
        "status": match record.status {
            ChallengeStatus::Pending if record.is_offline(now) => "offline",
            ChallengeStatus::Pending => "created",
            // Lichess stores no challenge for a rematch offer. It builds a new one for each event,
            // so the status never changes.
            _ if terms.rematch_of.is_some() => "created",
            ChallengeStatus::Accepted => "accepted",
            ChallengeStatus::Declined => "declined",
            ChallengeStatus::Canceled => "canceled",
        },
        "challenger": challenge_user(from, terms),
        "destUser": if terms.open { Value::Null } else { challenge_user(to, terms) },
        "variant": variant(&terms.variant),
        "rated": terms.rated,
        "speed": terms.time.speed(),
        "timeControl": match terms.time {
            TimeControl::Clock { limit, increment } => json!({
                "type": "clock", "limit": limit, "increment": increment,
                "show": format!("{}+{increment}", f64::from(limit) / 60.0),
            }),
            TimeControl::Days(days) => json!({"type": "correspondence", "daysPerTurn": days}),
            TimeControl::Unlimited => json!({"type": "unlimited"}),
        },
        "color": wish.map_or("random".to_owned(), |color| color.to_string()),
        "finalColor": color.to_string(),
        "perf": {"icon": "\u{e00b}", "name": variant_name(perf(terms))},
    });
    add(&mut challenge, "rematchOf", terms.rematch_of.clone());
    add(
        &mut challenge,
        "declineReasonKey",
        record.decline_reason.clone(),
    );
    let prose = record.decline_reason.as_ref().map(|_| "Défi refusé.");
    add(&mut challenge, "declineReason", prose);
    challenge
}

/// A game as `/api/account/playing` lists it.
pub(super) fn game_summary(game: &GameRecord, player: &Player, now: Instant) -> Value {
    let (terms, referee) = (&game.terms, &game.referee);
    let mut opponent = json!({
        "id": player.id(),
        "username": title(player).map_or(player.name.clone(), |title| format!("{title} {}", player.name)),
    });
    add(&mut opponent, "rating", player.id().map(|_| player.rating));
    add(
        &mut opponent,
        "ratingDiff",
        game.rating_diff.map(|diff| -diff),
    );
    if let Kind::Ai(level) = player.kind {
        opponent["ai"] = level.into();
    }
    let highlight = referee
        .game()
        .moves()
        .last()
        .map(|last| format!("{}{}", last.from().unwrap_or(last.to()), last.to()));
    let (status, name) = referee.status().wire();
    let mut summary = json!({
        "gameId": game.id,
        "fullId": game.full_id,
        "color": game.bot_color.to_string(),
        "isMyTurn": game.is_bots_turn(),
        "hasMoved": referee.plies() > usize::from(game.bot_color == Color::Black),
        "rated": terms.rated,
        "fen": referee.game().position().lichess_fen(),
        "lastMove": highlight.unwrap_or_default(),
        "status": {"id": status, "name": name},
        "variant": {"key": terms.variant, "name": variant_name(&terms.variant)},
        "speed": terms.time.speed(),
        "perf": perf(terms),
        "source": source(terms),
        "opponent": opponent,
    });
    add(&mut summary, "ratingDiff", game.rating_diff);
    let has_deadline = match terms.time {
        TimeControl::Clock { .. } => true,
        TimeControl::Days(_) => referee.is_live(),
        TimeControl::Unlimited => false,
    };
    let seconds = referee.remaining(game.bot_color, now).as_secs();
    add(&mut summary, "secondsLeft", has_deadline.then_some(seconds));
    add(
        &mut summary,
        "winner",
        referee.winner().map(|color| color.to_string()),
    );
    add(&mut summary, "tournamentId", terms.tournament.clone());
    summary
}

/// `gameStart` or `gameFinish`.
pub(super) fn game_event(kind: &str, game: &GameRecord, now: Instant) -> Value {
    let mut summary = game_summary(game, &game.terms.player, now);
    summary["id"] = game.id.as_str().into();
    summary["compat"] = compat(&game.terms);
    json!({"type": kind, "game": summary})
}

fn game_player(player: &Player, terms: &Challenge) -> Value {
    match player.kind {
        Kind::Anonymous => json!({}),
        Kind::Ai(level) => json!({"aiLevel": level}),
        _ => {
            let mut side = json!({"id": player.id(), "name": player.name, "title": title(player), "rating": player.rating});
            flag(&mut side, "provisional", is_provisional(player, terms));
            side
        }
    }
}

pub(super) fn game_full(game: &GameRecord, bot: &Player, opponent: &Player, now: Instant) -> Value {
    let terms = &game.terms;
    let start = &game.referee.game().positions()[0];
    let mut full = json!({
        "type": "gameFull",
        "id": game.id,
        "rated": terms.rated,
        "createdAt": game.created_at,
        "speed": terms.time.speed(),
        "variant": variant(&terms.variant),
        "perf": {"name": variant_name(perf(terms))},
        "initialFen": if terms.fen.is_some() { start.lichess_fen() } else { "startpos".to_owned() },
        "state": game_state(game, now),
    });
    full[game.bot_color.to_string()] = game_player(&bot.clone().rating(game.bot_rating), terms);
    full[(!game.bot_color).to_string()] = game_player(opponent, terms);
    match terms.time {
        TimeControl::Clock { limit, increment } => {
            full["clock"] = json!({"initial": u64::from(limit) * 1000, "increment": u64::from(increment) * 1000});
        }
        TimeControl::Days(days) => full["daysPerTurn"] = days.into(),
        TimeControl::Unlimited => {}
    }
    add(&mut full, "tournamentId", terms.tournament.clone());
    full
}

pub(super) fn game_state(game: &GameRecord, now: Instant) -> Value {
    let referee = &game.referee;
    let moves: Vec<String> = referee
        .game()
        .moves()
        .iter()
        .map(|made| made.lichess_uci())
        .collect();
    let increment = clock_millis(referee.increment());
    let mut state = json!({
        "type": "gameState",
        "moves": moves.join(" "),
        "wtime": clock_millis(referee.remaining(Color::White, now)),
        "btime": clock_millis(referee.remaining(Color::Black, now)),
        "winc": increment,
        "binc": increment,
        "status": referee.status().wire().1,
    });
    add(
        &mut state,
        "winner",
        referee.winner().map(|color| color.to_string()),
    );
    for (color, draw, takeback) in [
        (Color::White, "wdraw", "wtakeback"),
        (Color::Black, "bdraw", "btakeback"),
    ] {
        add(
            &mut state,
            draw,
            (referee.draw_offer() == Some(color)).then_some(true),
        );
        add(
            &mut state,
            takeback,
            (referee.takeback_offer() == Some(color)).then_some(true),
        );
    }
    let idle = now.saturating_duration_since(referee.last_move_at());
    let expiration = referee.expiration().map(|allowance| {
        json!({"idleMillis": idle.as_millis() as u64, "millisToMove": allowance.as_millis() as u64})
    });
    add(&mut state, "expiration", expiration);
    add(&mut state, "rematch", game.rematch.clone());
    state
}

pub(super) fn chat_line(line: &ChatLine) -> Value {
    json!({"type": "chatLine", "room": line.room, "username": line.user, "text": line.text})
}

/// `wait` is the time until the win can be claimed, or `None` when the opponent is back.
pub(super) fn opponent_gone(wait: Option<Duration>) -> Value {
    let mut line = json!({"type": "opponentGone", "gone": wait.is_some()});
    add(
        &mut line,
        "claimWinInSeconds",
        wait.map(|wait| wait.as_secs_f64().ceil() as u64),
    );
    line
}
