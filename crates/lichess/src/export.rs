//! A game as the export endpoints give it. Unlike the bot's streams, they write moves in SAN and
//! times in seconds and centiseconds.

use std::time::{Duration, SystemTime};

use dropmate_core::rules::{Game, Position, RuleSet};
use serde::Deserialize;
use serde_json::Value;

use super::lenient::{from_millis, from_seconds, optional_text, or_default};
use super::{ArenaId, Error, GameId, Player, Side, Status, TimeControl, Token, Variant};

/// The longest move list that is read. Lichess ends a game at 600 plies.
pub const MAX_PLIES: usize = 2000;

/// A part of the list of a user's games, newest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GamePage {
    /// One result for each line, so that an unreadable game does not spoil the page.
    pub games: Vec<Result<ExportedGame, Error>>,
    /// When the oldest game began, in milliseconds since the Unix epoch. An unreadable game counts
    /// if it has a `createdAt`, so that paging gets past it.
    pub oldest: Option<u64>,
}

impl GamePage {
    pub fn read(lines: Vec<Result<Value, Error>>, token: &Token) -> Self {
        let starts = lines
            .iter()
            .flatten()
            .map(|line| line["createdAt"].as_u64());
        let read =
            |line| serde_json::from_value(line).map_err(|cause| Error::malformed(&cause, token));
        Self {
            oldest: starts.flatten().min(),
            games: lines.into_iter().map(|line| line.and_then(read)).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExportedGame {
    pub id: GameId,
    #[serde(default, deserialize_with = "or_default")]
    pub rated: bool,
    #[serde(default)]
    pub variant: Variant,
    /// Milliseconds since the Unix epoch.
    pub created_at: u64,
    #[serde(default, deserialize_with = "or_default")]
    last_move_at: Option<u64>,
    pub status: Status,
    #[serde(default, deserialize_with = "or_default")]
    pub winner: Option<Side>,
    players: Players,
    #[serde(default, deserialize_with = "or_default")]
    pub initial_fen: Option<String>,
    /// In SAN, with spaces between. A game in progress lacks its last few.
    #[serde(default)]
    pub moves: String,
    #[serde(default, deserialize_with = "or_default")]
    clocks: Vec<f64>,
    #[serde(default, deserialize_with = "or_default")]
    clock: Option<ExportedClock>,
    #[serde(default, deserialize_with = "or_default")]
    days_per_turn: Option<u32>,
    #[serde(default, deserialize_with = "or_default")]
    arena_tour: Option<ExportedArena>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct ExportedArena {
    id: ArenaId,
    #[serde(default, deserialize_with = "optional_text")]
    name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Players {
    white: ExportedPlayer,
    black: ExportedPlayer,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
struct ExportedClock {
    initial: f64,
    increment: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExportedPlayer {
    #[serde(deserialize_with = "or_default")]
    user: Player,
    #[serde(deserialize_with = "or_default")]
    rating: Option<i32>,
    #[serde(deserialize_with = "or_default")]
    pub rating_diff: Option<i32>,
    #[serde(deserialize_with = "or_default")]
    ai_level: Option<u8>,
}

impl ExportedPlayer {
    /// The same player as a game's stream describes them.
    pub fn player(&self) -> Player {
        Player {
            rating: self.rating,
            ai_level: self.ai_level,
            ..self.user.clone()
        }
    }
}

impl ExportedGame {
    /// # Errors
    /// If the position or a move is illegal, or there are more than [`MAX_PLIES`] moves.
    pub fn replay(&self, rules: RuleSet) -> Result<Game, Box<dyn std::error::Error>> {
        let moves = self.moves.split_ascii_whitespace();
        if moves.clone().nth(MAX_PLIES).is_some() {
            return Err(format!("it has more than {MAX_PLIES} plies").into());
        }
        let mut game = Game::new(match self.initial_fen.as_deref() {
            None | Some("startpos" | "") => Position::start(rules),
            Some(fen) => Position::from_fen(fen, rules)?,
        });
        for san in moves {
            game.play(game.position().parse_san(san)?)?;
        }
        Ok(game)
    }

    /// White and Black.
    pub fn players(&self) -> [&ExportedPlayer; 2] {
        [&self.players.white, &self.players.black]
    }

    /// The id and the name of the arena that paired the game.
    pub fn arena(&self) -> Option<(ArenaId, Option<String>)> {
        self.arena_tour.clone().map(|arena| (arena.id, arena.name))
    }

    pub fn started_at(&self) -> SystemTime {
        from_epoch(self.created_at).unwrap_or(SystemTime::UNIX_EPOCH)
    }

    /// When the game ended. The server gives only the last move, so the time that the side to move
    /// spent after it is added: a game that ended between moves has one more clock than moves.
    pub fn ended_at(&self) -> Option<SystemTime> {
        let plies = self.moves.split_ascii_whitespace().count();
        let has_flagged = self.status == Status::OutOfTime;
        let spent = || {
            let before = self.clock_after(plies.checked_sub(2)?)?;
            let after = self
                .clock_after(plies)
                .or(has_flagged.then_some(Duration::ZERO))?;
            before.checked_sub(after)
        };
        let days = self.days_per_turn.filter(|_| has_flagged);
        let turn = days.map(|days| from_seconds(f64::from(days) * 86_400.0));
        from_epoch(self.last_move_at?)?.checked_add(turn.or_else(spent).unwrap_or_default())
    }

    /// The mover's time after the move with this index.
    pub fn clock_after(&self, ply: usize) -> Option<Duration> {
        Some(from_millis(self.clocks.get(ply)? * 10.0))
    }

    pub fn time_control(&self) -> TimeControl {
        match (self.clock, self.days_per_turn) {
            (Some(clock), _) => TimeControl::Clock {
                limit: from_seconds(clock.initial),
                increment: from_seconds(clock.increment),
            },
            (None, Some(days)) => TimeControl::Correspondence { days },
            (None, None) => TimeControl::Unlimited,
        }
    }
}

fn from_epoch(millis: u64) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(millis))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn game(status: &str, more: Value) -> Value {
        let mut game = json!({
            "id": "abcd1234", "createdAt": 500, "lastMoveAt": 1000, "status": status,
            "players": {}, "moves": "e4 e5 Nf3",
        });
        (game.as_object_mut().unwrap()).extend(more.as_object().unwrap().clone());
        game
    }

    #[test]
    fn a_game_ends_when_the_side_to_move_has_spent_its_last_time() {
        for (status, more, millis) in [
            ("mate", json!({"clocks": [300, 300, 371]}), 1000),
            ("resign", json!({"clocks": [300, 300, 371, 250]}), 1500),
            ("outoftime", json!({"clocks": [300, 300, 371, 0]}), 4000),
            ("outoftime", json!({"clocks": [300, 300, 371]}), 4000),
            ("outoftime", json!({"daysPerTurn": 1}), 86_401_000),
        ] {
            let game: ExportedGame = serde_json::from_value(game(status, more)).unwrap();
            assert_eq!(game.ended_at(), from_epoch(millis), "{game:?}");
        }
    }

    #[test]
    fn an_unreadable_game_costs_only_itself_and_still_dates_the_page() {
        let lines = vec![Ok(game("mate", json!({}))), Ok(json!({"createdAt": 7}))];
        let page = GamePage::read(lines, &Token::new("lip_secret").unwrap());
        assert!(matches!(page.games[..], [Ok(_), Err(Error::Malformed(_))]));
        assert_eq!(page.oldest, Some(7));
    }
}
