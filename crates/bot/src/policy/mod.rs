//! The bot's policies, as pure decisions: no module here does I/O or reads a clock.

pub mod challenge;
pub mod chat;
pub mod controls;
pub mod draw;
pub mod farming;
pub mod learning;
pub mod level;
pub mod matchmaking;
pub mod pace;
pub mod queue;
pub mod takeback;
