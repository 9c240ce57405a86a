//! The service from outside: the real client, and the real binary, against the sandbox.

#![cfg(feature = "service")]

mod harness;
mod operator;
mod protocol;
