//! What a game's stream carries.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lenient::{self, millis, millis_or_zero, or_default, text};
use super::{ArenaId, Player, TimeControl, Variant};

/// One line of a game stream.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum GameEvent {
    /// Always the first line, so opening the stream anew is the way to resynchronise.
    GameFull(Box<GameFull>),
    GameState(GameState),
    ChatLine(ChatLine),
    OpponentGone {
        #[serde(default, deserialize_with = "or_default")]
        gone: bool,
        #[serde(default, rename = "claimWinInSeconds", deserialize_with = "or_default")]
        claim_in_seconds: Option<u32>,
    },
    #[serde(other)]
    Unknown,
}

/// All about a game, with its present state.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GameFull {
    #[serde(default, deserialize_with = "or_default")]
    pub rated: bool,
    /// Milliseconds since the Unix epoch.
    #[serde(default, deserialize_with = "or_default")]
    pub created_at: Option<u64>,
    #[serde(default)]
    pub variant: Variant,
    #[serde(default, deserialize_with = "or_default")]
    pub white: Player,
    #[serde(default, deserialize_with = "or_default")]
    pub black: Player,
    #[serde(default, deserialize_with = "or_default")]
    initial_fen: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    clock: Option<WireClock>,
    #[serde(default, deserialize_with = "or_default")]
    days_per_turn: Option<u32>,
    #[serde(default, deserialize_with = "or_default")]
    pub tournament_id: Option<ArenaId>,
    pub state: GameState,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
struct WireClock {
    #[serde(default, deserialize_with = "millis_or_zero")]
    initial: Duration,
    #[serde(default, deserialize_with = "millis_or_zero")]
    increment: Duration,
}

impl GameFull {
    /// The first position, unless it is the usual one.
    pub fn initial_fen(&self) -> Option<&str> {
        (self.initial_fen.as_deref()).filter(|fen| !matches!(*fen, "startpos" | ""))
    }

    pub fn time_control(&self) -> TimeControl {
        match (self.clock, self.days_per_turn) {
            (Some(clock), _) => TimeControl::Clock {
                limit: clock.initial,
                increment: clock.increment,
            },
            (None, Some(days)) => TimeControl::Correspondence { days },
            (None, None) => TimeControl::Unlimited,
        }
    }
}

/// The moves, clocks and offers. The same moves can arrive several times.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct GameState {
    /// Every move so far, in UCI, with spaces between.
    pub moves: String,
    #[serde(deserialize_with = "millis")]
    pub wtime: Duration,
    #[serde(deserialize_with = "millis")]
    pub btime: Duration,
    #[serde(default, deserialize_with = "millis_or_zero")]
    pub winc: Duration,
    #[serde(default, deserialize_with = "millis_or_zero")]
    pub binc: Duration,
    pub status: Status,
    #[serde(default, deserialize_with = "or_default")]
    pub winner: Option<Side>,
    #[serde(default, deserialize_with = "or_default")]
    pub wdraw: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub bdraw: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub wtakeback: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub btakeback: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub expiration: Option<Expiration>,
}

/// The deadline for a first move, in games that have one.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Expiration {
    #[serde(rename = "idleMillis", deserialize_with = "millis")]
    idle: Duration,
    #[serde(rename = "millisToMove", deserialize_with = "millis")]
    allowance: Duration,
}

impl Expiration {
    pub fn time_left(self) -> Duration {
        self.allowance.saturating_sub(self.idle)
    }
}

/// A colour, as the server names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    White,
    Black,
}

impl Side {
    pub fn key(self) -> &'static str {
        match self {
            Self::White => "white",
            Self::Black => "black",
        }
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::White => Self::Black,
            Self::Black => Self::White,
        }
    }
}

/// Whether a game is running, or how it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub enum Status {
    Created,
    Started,
    Aborted,
    Mate,
    Resign,
    Stalemate,
    /// A player left. The server calls this `timeout`.
    Left,
    Draw,
    OutOfTime,
    Cheat,
    NoStart,
    /// Any other ending, those that this version does not know included.
    Other,
}

impl Status {
    const KEYS: [(Self, &'static str); 12] = [
        (Self::Created, "created"),
        (Self::Started, "started"),
        (Self::Aborted, "aborted"),
        (Self::Mate, "mate"),
        (Self::Resign, "resign"),
        (Self::Stalemate, "stalemate"),
        (Self::Left, "timeout"),
        (Self::Draw, "draw"),
        (Self::OutOfTime, "outoftime"),
        (Self::Cheat, "cheat"),
        (Self::NoStart, "noStart"),
        (Self::Other, "unknownFinish"),
    ];

    pub fn is_live(self) -> bool {
        matches!(self, Self::Created | Self::Started)
    }

    /// The server's name for the status.
    pub fn key(self) -> &'static str {
        Self::KEYS[self as usize].1
    }
}

/// Events give an object and game states a string. A status with no name at all is an error
/// rather than an ending, so that a damaged line cannot make us walk away from a game.
impl TryFrom<Value> for Status {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let name = lenient::name(&value, "name");
        if name.is_empty() {
            return Err("a status without a name");
        }
        let found = Self::KEYS.iter().find(|(_, key)| *key == name);
        Ok(found.map_or(Self::Other, |&(status, _)| status))
    }
}

/// In words for people.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Created | Self::Started => "in progress",
            Self::Aborted => "aborted",
            Self::Mate => "checkmate",
            Self::Resign => "resignation",
            Self::Stalemate => "stalemate",
            Self::Left => "a player left",
            Self::Draw => "draw",
            Self::OutOfTime => "out of time",
            Self::Cheat => "cheat detected",
            Self::NoStart => "no first move",
            Self::Other => "ended by the server",
        })
    }
}

/// A line of chat, our own included. System notices come from `lichess`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct ChatLine {
    #[serde(default, deserialize_with = "or_default")]
    pub room: Room,
    /// A stream calls it `username`, and the list of a room's lines `user`.
    #[serde(default, alias = "user", deserialize_with = "text")]
    pub username: String,
    #[serde(default, deserialize_with = "text")]
    pub text: String,
}

/// The two chats of a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Room {
    /// An unknown room is read as the players' room, where the bot reveals no analysis.
    #[default]
    Player,
    Spectator,
}

impl Room {
    pub fn key(self) -> &'static str {
        match self {
            Self::Player => "player",
            Self::Spectator => "spectator",
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn state(status: Value) -> Value {
        json!({"type": "gameState", "moves": "", "wtime": 2147483647, "btime": -20, "status": status})
    }

    #[test]
    fn players_may_be_empty_null_or_the_ai() {
        for (white, name) in [
            (json!({}), "Anonymous"),
            (json!(null), "Anonymous"),
            (json!({"aiLevel": 3}), "Lichess AI level 3"),
            (json!({"id": "a", "name": "A\n", "title": null}), "A "),
        ] {
            let line =
                json!({"type": "gameFull", "white": white, "state": state("started".into())});
            let Ok(GameEvent::GameFull(full)) = from_value(line) else {
                panic!("{name} is unreadable");
            };
            assert_eq!(full.white.display_name(), name);
            assert_eq!(full.time_control(), TimeControl::Unlimited);
            assert_eq!(full.state.btime, Duration::ZERO);
        }
    }

    #[test]
    fn an_unknown_status_is_an_ending_and_a_missing_one_is_not() {
        let read = |status| from_value::<GameState>(state(status)).map(|state| state.status);
        assert_eq!(read("meteor".into()).unwrap(), Status::Other);
        assert!(read(Value::Null).is_err());
        for (status, key) in Status::KEYS {
            assert_eq!((status.key(), read(key.into()).unwrap()), (key, status));
        }
    }
}
