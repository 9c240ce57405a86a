//! Game export: one game, or a user's finished games, as PGN unless JSON is asked for.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::call::Call;
use super::reply::Reply;
use crate::rules::{Color, Game, Pgn};
use crate::sandbox::wire::{add, title};
use crate::sandbox::world::World;
use crate::sandbox::{GameRecord, Kind, Player, Status, TimeControl};

/// A game in progress is shown this many moves behind.
const HIDDEN_PLIES: usize = 3;

pub(super) fn game(world: &World, call: &Call) -> Result<Reply, Reply> {
    let record = world.record.games.get(&call.subject);
    let export = Export::new(world, record.ok_or(Reply::error(404, "Not found"))?, call);
    Ok(match call.accept.contains("application/json") {
        true => Reply::json(200, &export.json()),
        false => Reply::Pgn(export.pgn()),
    })
}

/// Newest first. `since` and `until` go by a game's start.
pub(super) fn games_of_user(world: &World, call: &Call) -> Result<Reply, Reply> {
    let number = |key, default| {
        let invalid = |_| Reply::form_error(key, "Numeric value expected");
        (call.query(key)).map_or(Ok(default), |text| text.parse::<u64>().map_err(invalid))
    };
    let period = number("since", 0)?..number("until", u64::MAX)?;
    let max = usize::try_from(number("max", u64::MAX)?).unwrap_or(usize::MAX);
    let is_wanted = |game: &&GameRecord| {
        let (terms, players) = (&game.terms, [world.account().id(), game.terms.player.id()]);
        let has_played = |name: &str| players.contains(&Some(name.to_lowercase()));
        let has_perf = |perfs: &str| perfs.split(',').any(|perf| perf == terms.variant);
        !game.referee.is_live()
            && period.contains(&game.created_at)
            && has_played(&call.subject)
            && call.query("vs").is_none_or(has_played)
            && call.query("perfType").is_none_or(has_perf)
            && (call.query("rated")).is_none_or(|rated| rated == terms.rated.to_string())
    };
    let mut games: Vec<_> = world.record.games.values().filter(is_wanted).collect();
    games.sort_by_key(|game| Reverse(game.created_at));
    let exports = (games.into_iter().take(max)).map(|game| Export::new(world, game, call));
    Ok(if call.accept.contains("application/x-ndjson") {
        let lines = exports.map(|export| format!("{}\n", export.json()));
        Reply::Lines(lines.collect::<String>().into())
    } else {
        Reply::Pgn(exports.map(|export| export.pgn() + "\n").collect())
    })
}

/// What the public may see of a game.
struct Export<'a> {
    record: &'a GameRecord,
    bot: Player,
    game: Game,
    /// In centiseconds, if they were asked for and the game has a clock.
    clocks: Option<Vec<u64>>,
}

impl<'a> Export<'a> {
    fn new(world: &World, record: &'a GameRecord, call: &Call) -> Self {
        let mut game = record.referee.game().clone();
        if record.referee.is_live() {
            for _ in 0..HIDDEN_PLIES {
                game.undo();
            }
        }
        let clocks = record.referee.clock_history()[..game.moves().len()].iter();
        let has_clocks = call.query("clocks") == Some("true") && record.terms.time.has_clock();
        Self {
            record,
            bot: world.account().rating(record.bot_rating),
            game,
            clocks: has_clocks.then(|| clocks.map(|time| time.as_millis() as u64 / 10).collect()),
        }
    }

    /// A side, and the change of its rating.
    fn player(&self, color: Color) -> (&Player, Option<i32>) {
        let diff = self.record.rating_diff;
        match color == self.record.bot_color {
            true => (&self.bot, diff),
            false => (&self.record.terms.player, diff.map(|diff| -diff)),
        }
    }

    fn player_json(&self, color: Color) -> Value {
        match self.player(color) {
            (
                Player {
                    kind: Kind::Ai(level),
                    ..
                },
                _,
            ) => json!({"aiLevel": level}),
            (
                Player {
                    kind: Kind::Anonymous,
                    ..
                },
                _,
            ) => json!({}),
            (player, diff) => {
                let user = json!({"id": player.id(), "name": player.name});
                let mut side = json!({"user": user, "rating": player.rating});
                add(&mut side["user"], "title", title(player));
                add(&mut side, "ratingDiff", diff);
                side
            }
        }
    }

    fn json(&self) -> Value {
        let (record, terms) = (self.record, &self.record.terms);
        let mut json = json!({
            "id": record.id,
            "rated": terms.rated,
            "variant": terms.variant,
            "speed": terms.time.speed(),
            "perf": terms.variant,
            "createdAt": record.created_at,
            "lastMoveAt": record.ended_at.unwrap_or(record.created_at),
            "status": record.referee.status().wire().1,
            "players": {
                "white": self.player_json(Color::White),
                "black": self.player_json(Color::Black),
            },
            "moves": self.game.sans().join(" "),
        });
        let winner = record.referee.winner();
        add(&mut json, "winner", winner.map(|color| color.to_string()));
        let start = &self.game.positions()[0];
        add(
            &mut json,
            "initialFen",
            terms.fen.as_ref().map(|_| start.lichess_fen()),
        );
        add(&mut json, "clocks", self.clocks.clone());
        match terms.time {
            TimeControl::Clock { limit, increment } => {
                let total = limit + 40 * increment;
                json["clock"] =
                    json!({"initial": limit, "increment": increment, "totalTime": total});
            }
            TimeControl::Days(days) => json["daysPerTurn"] = days.into(),
            TimeControl::Unlimited => {}
        }
        json
    }

    fn pgn(&self) -> String {
        let (record, referee) = (self.record, &self.record.referee);
        let mode = if record.terms.rated {
            "Rated"
        } else {
            "Casual"
        };
        let mut pgn = Pgn::new(&self.game)
            .tag("Event", format!("{mode} Crazyhouse game"))
            .tag("Site", format!("https://lichess.org/{}", record.id))
            .tag("GameId", &record.id);
        if !matches!(referee.status(), Status::Started | Status::Aborted) {
            pgn = pgn.result(referee.winner());
        }
        for (side, color) in [("White", Color::White), ("Black", Color::Black)] {
            let (player, diff) = self.player(color);
            pgn = (pgn.tag(side, &player.name)).tag(&format!("{side}Elo"), player.rating);
            if let Some(diff) = diff {
                pgn = pgn.tag(&format!("{side}RatingDiff"), format!("{diff:+}"));
            }
        }
        for (ply, centis) in self.clocks.iter().flatten().enumerate() {
            let (hours, minutes, seconds) =
                (centis / 360_000, centis / 6000 % 60, centis / 100 % 60);
            pgn = pgn.comment(ply, format!("[%clk {hours}:{minutes:02}:{seconds:02}]"));
        }
        pgn.to_string()
    }
}
