//! The bot: its settings, its policies and the running service.

pub mod settings;
