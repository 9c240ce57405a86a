//! The rules and the engine, which the `dropmate` crate offers under its own name.
//!
//! They are a crate apart so that a debug build can optimise them, and them alone.

#[doc(hidden)]
pub mod cpu;
pub mod engine;
pub mod rules;
