//! A Lichess bot and UCI engine for crazyhouse.

#[cfg(feature = "service")]
#[doc(hidden)]
pub mod bot;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod cpu;
pub mod engine;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod history;
#[cfg(feature = "service")]
mod host;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod http;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod lichess;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod pgn;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod review;
pub mod rules;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod sandbox;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod settings;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod stats;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod token_bucket;
