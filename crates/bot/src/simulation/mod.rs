//! Deterministic simulation: the real lobby, games, chat queue and request budget, in virtual time,
//! against a model of the server and of the network between them.
//!
//! One seed is one run of the bot, from its start through some 25 games to a stop. The same seed
//! gives the same run. `docs/reliability.md` says what is checked.

mod agenda;
mod driver;
mod engine_model;
mod game_model;
mod link_model;
mod oracle;
mod regression;
mod run;
mod scenario;
mod server_model;
mod tally;
#[cfg(test)]
mod tests;
mod wire;

pub use regression::Regression;
pub use run::run;
pub use tally::{Tally, Violation};
