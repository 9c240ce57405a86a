//! A Lichess bot and UCI engine for crazyhouse.

#[cfg(feature = "service")]
#[doc(hidden)]
pub mod bot;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod lichess;
#[doc(hidden)]
pub mod cpu;
pub mod rules;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod sandbox;
