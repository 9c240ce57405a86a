//! A line for the UCI engine is understood, or refused with a message that fits on one line.

#![no_main]

use dropmate::engine::uci::UciCommand;

libfuzzer_sys::fuzz_target!(|line: &str| {
    if let Err(error) | Ok(UciCommand::Go(Err(error))) = UciCommand::parse(line) {
        let message = error.to_string();
        assert!(!message.is_empty() && !message.contains(['\n', '\r']));
    }
});
