//! A Lichess bot and UCI engine for crazyhouse.

#[doc(hidden)]
pub use dropmate_core::{cpu, with_best_cpu};
#[doc(inline)]
pub use dropmate_core::{engine, rules};

#[cfg(feature = "service")]
#[doc(hidden)]
pub use dropmate_bot as bot;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod client;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod driver;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod history;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod http;
#[cfg(feature = "service")]
#[doc(hidden)]
pub use dropmate_lichess as lichess;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod pgn;
#[doc(hidden)]
pub mod puzzles;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod repertoire;
#[doc(hidden)]
pub mod review;
#[cfg(feature = "service")]
#[doc(hidden)]
pub use dropmate_sandbox as sandbox;
#[cfg(feature = "service")]
mod search_pool;
#[cfg(feature = "service")]
#[doc(hidden)]
pub use dropmate_settings as settings;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod stats;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod store;
