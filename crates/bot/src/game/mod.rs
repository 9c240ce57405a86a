//! One game, as a state machine from [`GameInput`] to [`GameAction`].
//!
//! The machine is level-triggered: after every input, each part compares its state with what should
//! be happening and acts on the difference. So a lost or repeated input cannot leave it stuck.
//!
//! - `stream` opens the game's stream, and `watchdog` checks that it has missed nothing;
//! - `board` is the game as the server last described it, and `notes` what we have added;
//! - `turn` ends in a legal move by the deadline from `time`, whatever the search does;
//! - `delivery` sends that move until the stream shows it;
//! - `absence` aborts or claims against an absent opponent; `chat` and `offers` apply the policies;
//! - `level` has the strength at which we play, and `hint` finds a move for the opponent.

mod absence;
mod active;
mod board;
mod chat;
mod choice;
mod context;
mod delivery;
mod fallback;
mod hint;
mod level;
mod machine;
mod messages;
mod notes;
mod offers;
mod quiet_start;
mod rematch;
mod stream;
#[cfg(test)]
mod tests;
mod time;
mod turn;
mod watchdog;

pub(super) use context::GameContext;
pub(super) use machine::GameMachine;
pub use machine::GameSetup;
pub(super) use messages::{CompletedGame, GameAction, GameEnd, GameInput, GameUpdate, OperationId};
