//! The bot's policies, as pure decisions: no module here does I/O or reads a clock.

pub mod arena;
pub mod block_list;
pub mod challenge;
pub mod chat;
pub mod colors;
pub mod controls;
pub mod draw;
pub mod farming;
pub mod learning;
pub mod level;
pub mod matches;
pub mod matchmaking;
pub mod orders;
pub mod pace;
pub mod queue;
pub mod takeback;
