//! Challenges, slots and the list of games, as a state machine from [`LobbyInput`] to
//! [`LobbyAction`].
//!
//! Each part owns its state, and `machine` routes inputs and results between them:
//!
//! - `incoming` and `outgoing` hold challenges until they become games, and `games` the games;
//! - `deferred` holds a challenge that crosses or replaces another, until that one is settled;
//! - `slots` is worked out from the games and challenges in every step, so no count can drift;
//! - `outbox` retries declines, cancels and aborts, and `polling` reads the list of our games;
//! - `arenas` joins and leaves tournaments, and `orders` serves the operator's other commands;
//! - `shutdown` decides when to exit.

mod arenas;
mod context;
mod deferred;
mod games;
mod incoming;
mod levels;
mod machine;
mod messages;
mod orders;
mod outbox;
mod outgoing;
mod polling;
mod recent;
mod shutdown;
mod slots;
#[cfg(test)]
mod tests;

pub(super) use context::LobbyContext;
pub(super) use machine::Lobby;
pub(super) use messages::{GameExit, LobbyAction, LobbyInput, LobbyRequest, OutboxRequest};
