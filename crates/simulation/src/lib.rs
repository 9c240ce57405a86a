//! Deterministic simulation: the bot's real `Session` in virtual time, against models of the server,
//! the network, the disk and the search.
//!
//! One seed is one run, from the bot's start through some 25 games to a stop. The same seed gives the
//! same run. `docs/dev/simulation.md` says what is checked.

mod action_audit;
mod disk_model;
mod engine_model;
mod event_queue;
mod findings;
mod game_model;
mod link_model;
mod mutation;
mod oracle;
mod process;
mod run;
mod scenario;
mod server_model;
#[cfg(test)]
mod tests;

pub use findings::{Findings, Violation};
pub use mutation::Mutation;
pub use run::{provoke, run};
