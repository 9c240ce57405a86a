//! Deterministic simulation: the bot's real `Session` in virtual time, against the sandbox's model
//! of Lichess, and models of the network, the disk and the search.
//!
//! One seed is one run, from the bot's start through some 25 games to a stop. The same seed gives the
//! same run. `docs/dev/simulation.md` says what is checked.

mod action_audit;
mod analysis_model;
mod arena;
mod challengers;
mod client_model;
mod disk_model;
mod engine_model;
mod environment;
mod event_queue;
mod findings;
mod game_audit;
mod link_model;
mod mutation;
mod opponent;
mod oracle;
mod process;
mod run;
mod scenario;
mod server;
#[cfg(test)]
mod tests;

pub use findings::{Findings, Violation};
pub use mutation::Mutation;
pub use run::{provoke, run};
