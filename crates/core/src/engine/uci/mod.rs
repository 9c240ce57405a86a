//! The Universal Chess Interface, as `dropmate-uci` speaks it.

mod command;
mod input;
mod options;
mod output;
mod panic_fallback;
mod session;
#[doc(hidden)]
pub mod wdl;

use std::io;

#[cfg(not(feature = "test-support"))]
use command::{UciCommand, UciError};
#[cfg(feature = "test-support")]
pub use command::{UciCommand, UciError};
use input::StopLatch;
use session::UciSession;

/// Answers commands from standard input until `quit` or its end. If there are `arguments`, they
/// are the one command to run instead. Returns whether those were understood.
pub fn run(arguments: &[String]) -> io::Result<bool> {
    let latch = StopLatch::default();
    let mut session = UciSession::new(latch.clone()).map_err(io::Error::other)?;
    if !arguments.is_empty() {
        let command = UciCommand::parse(&arguments.join(" "));
        let understood = session.answer(command, |error| eprintln!("error: {error}"));
        session.finish_search();
        return Ok(understood);
    }
    for command in input::commands(latch)? {
        match command? {
            Ok(UciCommand::Quit) => break,
            command => {
                session.answer(command, output::error);
            }
        }
    }
    session.finish_search();
    Ok(true)
}
