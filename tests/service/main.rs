//! The service from outside: the real client, and the real binary, against the sandbox.

#![cfg(feature = "service")]

mod chaos;
mod demo;
mod faults;
mod harness;
#[cfg(unix)]
mod lag;
mod operator;
mod page;
mod protocol;
mod recordings;
mod samples;
#[cfg(target_os = "linux")]
mod transport;
mod wiring;
