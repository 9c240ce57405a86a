//! Game export: one game, or a user's finished games, as JSON.

use serde_json::{Value, json};

use super::account::has_token;
use super::call::Call;
use super::game_list;
use super::reply::Reply;
use crate::wire::{add, perf, source, title};
use crate::world::World;
use crate::{GameRecord, Kind, Player, Status, TimeControl};
use dropmate_core::rules::{Color, Game};

/// The export of a game in progress leaves out this many of its last plies, as Lichess's does.
const HIDDEN_PLIES: usize = 3;

pub(super) fn game(world: &World, call: &Call) -> Result<Reply, Reply> {
    let record = world.record.games.get(&call.subject);
    let export = Export::new(world, record.ok_or(Reply::not_found())?, call);
    require_format(call, "application/json")?;
    Ok(Reply::Json(200, export.json()))
}

pub(super) fn games_of_user(world: &World, call: &Call) -> Result<Reply, Reply> {
    let games = game_list::select(world, call)?.into_iter();
    require_format(call, "application/x-ndjson")?;
    Ok(Reply::List {
        items: games
            .map(|game| Export::new(world, game, call).json())
            .collect(),
        ends_last_line: true,
    })
}

/// Lichess sends PGN unless the `Accept` header asks for JSON. The sandbox has no PGN and refuses,
/// so that a client which forgets the header fails here too.
fn require_format(call: &Call, media_type: &str) -> Result<(), Reply> {
    if call.accept.contains(media_type) {
        Ok(())
    } else {
        Err(Reply::error(501, "The sandbox does not export PGN"))
    }
}

/// What the public may see of a game.
struct Export<'a> {
    record: &'a GameRecord,
    bot: Player,
    game: Game,
    /// Whether the bot itself asks, and so is shown its `fullId`.
    is_own: bool,
    /// The mover's time after each ply in centiseconds, if it was asked for and the game has a
    /// clock. A game that did not end with a move has one more entry: the time of the side to move.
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
        let referee = &record.referee;
        let is_cut_short = referee.is_under_way()
            && !matches!(
                referee.status(),
                Status::Started | Status::Mate | Status::Stalemate
            );
        let last = is_cut_short.then(|| referee.remaining(referee.turn(), world.now()));
        let clocks = referee.clock_history()[..game.moves().len()]
            .iter()
            .chain(&last);
        let has_clocks = call.query("clocks") == Some("true") && record.terms.time.has_clock();
        Self {
            record,
            bot: world.account().rating(record.bot_rating),
            game,
            is_own: has_token(world, call),
            clocks: has_clocks.then(|| clocks.map(|time| time.as_millis() as u64 / 10).collect()),
        }
    }

    /// The player of a colour, and the change of their rating.
    fn player(&self, color: Color) -> (&Player, Option<i32>) {
        let diff = self.record.rating_diff;
        if color == self.record.bot_color {
            (&self.bot, diff)
        } else {
            (&self.record.terms.player, diff.map(|diff| -diff))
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
            "perf": perf(terms),
            "source": source(terms),
            "createdAt": record.created_at,
            "lastMoveAt": record.last_move_at,
            "status": record.referee.status().wire().1,
            "players": {
                "white": self.player_json(Color::White),
                "black": self.player_json(Color::Black),
            },
            "moves": self.game.sans().join(" "),
        });
        add(
            &mut json,
            "fullId",
            self.is_own.then_some(record.full_id.as_str()),
        );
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
}
