//! The Universal Chess Interface, as `dropmate-uci` speaks it.

mod command;
mod options;
mod output;
mod panic_fallback;
mod session;

use std::io::{self, BufRead, Read};

#[cfg(not(feature = "test-support"))]
use command::{UciCommand, UciError};
#[cfg(feature = "test-support")]
pub use command::{UciCommand, UciError};
use session::Session;

/// Far more than the longest game takes.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// Answers commands from standard input until `quit` or its end. If there are `arguments`, they
/// are the one command to run instead. Returns whether those were understood.
pub fn run(arguments: &[String]) -> io::Result<bool> {
    let mut session = Session::new().map_err(io::Error::other)?;
    if !arguments.is_empty() {
        let result =
            UciCommand::parse(&arguments.join(" ")).and_then(|command| session.execute(command));
        session.finish_search();
        return Ok(result
            .inspect_err(|error| eprintln!("error: {error}"))
            .is_ok());
    }
    let mut input = io::stdin().lock();
    while let Some(line) = read_line(&mut input)? {
        match line.and_then(|line| UciCommand::parse(&line)) {
            Ok(UciCommand::Quit) => {
                session.stop();
                break;
            }
            command => {
                if let Err(error) = command.and_then(|command| session.execute(command)) {
                    output::send(format_args!("info string error: {error}"));
                }
            }
        }
    }
    session.finish_search();
    Ok(true)
}

/// The next line; none at the end of the input.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<Result<String, UciError>>> {
    let mut line = Vec::new();
    let length = input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    if length as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Err(UciError::LineTooLong(MAX_LINE_BYTES))));
    }
    Ok((length > 0).then(|| Ok(String::from_utf8_lossy(&line).into_owned())))
}
