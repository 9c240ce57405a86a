//! The rules and the engine, which the `dropmate` crate offers under its own name.
//!
//! They form a crate of their own so that a debug build can optimise them without the rest.

#[doc(hidden)]
pub mod cpu;
pub mod engine;
pub mod rules;
