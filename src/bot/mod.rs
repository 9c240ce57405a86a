//! The bot: its settings, its policies and the running service.

pub mod policy;
pub mod settings;
