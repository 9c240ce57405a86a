//! The model's HTTP face: a server on loopback, with real clocks and sparring opponents.
//!
//! The `faults` feature adds what only tests and benchmarks need: fault injection, network delays,
//! outages, manual time and staging. Without it, `no_faults.rs` takes the place of that module.

mod connection;
#[cfg_attr(not(feature = "faults"), path = "no_faults.rs")]
mod faults;
mod handle;
mod listener;
mod ndjson;
mod opponent;
mod request;
mod response;
mod seat;
mod server;
mod service;
mod tasks;

#[cfg(feature = "faults")]
pub use faults::StreamFault;
pub use handle::Sandbox;
pub use seat::Seat;
