//! Splits bytes into numbered lines of text, in bounded memory.

use super::{Cause, MAX_GAME_BYTES};
use crate::settings::decode;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use std::io::{BufRead, BufReader, Read};

pub(super) struct Lines<R> {
    input: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    /// The number of the line that was read last.
    pub number: usize,
    /// Whether the last line ended with CR, so that a following LF belongs to it.
    after_cr: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        // Transcodes UTF-16, whose line ends are not single bytes, and passes all else through.
        let input = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .build(input);
        Lines {
            input: BufReader::new(input),
            number: 0,
            after_cr: false,
        }
    }

    /// The next line, without its LF, CRLF or CR. One that is too long is skipped as an error.
    pub fn next(&mut self) -> Result<Option<String>, Cause> {
        self.number += 1;
        if self.after_cr && self.input.fill_buf()?.first() == Some(&b'\n') {
            self.input.consume(1);
        }
        let (mut line, mut too_long) = (Vec::new(), false);
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() && line.is_empty() && !too_long {
                return Ok(None);
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            self.after_cr = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.input.consume(used);
            if line.len() > MAX_GAME_BYTES {
                require_text(&line)?;
                line.clear();
                too_long = true;
            }
            if end.is_some() || used == 0 {
                break;
            }
        }
        if too_long {
            return Err(Cause::TooLarge);
        }
        // DOS's end-of-file mark, and padding.
        while line.pop_if(|byte| matches!(byte, 0x1a | 0)).is_some() {}
        require_text(&line)?;
        // Line by line, because collections are joined from files in several encodings.
        let text = String::from_utf8(line).unwrap_or_else(|error| decode(error.as_bytes()));
        Ok(Some(text))
    }
}

fn require_text(line: &[u8]) -> Result<(), Cause> {
    if memchr::memchr(0, line).is_some() {
        return Err(Cause::NotText);
    }
    Ok(())
}
