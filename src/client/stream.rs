//! An open NDJSON response.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use super::transport::transport_error;
use super::{LineReader, MAX_LINE_BYTES, NdjsonLine};
use crate::lichess::{Error, Token};

/// A stream of `T`. It has no time limit of its own: the caller decides what silence means.
#[derive(Debug)]
pub struct Stream<T> {
    /// `None` once the body has ended.
    response: Option<reqwest::Response>,
    lines: LineReader,
    token: Token,
    item: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Stream<T> {
    pub(super) fn new(response: reqwest::Response, token: Token) -> Self {
        Self {
            response: Some(response),
            lines: LineReader::default(),
            token,
            item: PhantomData,
        }
    }

    /// The next line: `Ok(None)` for a keep-alive, and `None` once the stream has ended.
    ///
    /// Reading can go on after [`Error::Malformed`], which concerns one line. Nothing is lost if
    /// the future is dropped.
    pub async fn next(&mut self) -> Option<Result<Option<T>, Error>> {
        loop {
            if let Some(line) = self.lines.next_line() {
                return Some(match line {
                    NdjsonLine::Item(item) => Ok(Some(item)),
                    NdjsonLine::KeepAlive => Ok(None),
                    NdjsonLine::Unreadable(cause) => Err(Error::malformed(&cause, &self.token)),
                    NdjsonLine::TooLong => Err(Error::Malformed(format!(
                        "a line is longer than {MAX_LINE_BYTES} bytes"
                    ))),
                });
            }
            match self.response.as_mut()?.chunk().await {
                Ok(Some(chunk)) => self.lines.push(&chunk),
                Ok(None) => {
                    self.response = None;
                    self.lines.finish();
                }
                Err(error) => {
                    self.response = None;
                    return Some(Err(transport_error(error)));
                }
            }
        }
    }
}
