//! Faults on an open stream, and the network's effect on its lines.

use std::io;
use std::time::Instant;

use axum::body::Bytes;
use futures::stream::{self, StreamExt};

use super::Faults;
use crate::http::ndjson::StreamSender;
use crate::http::service::delay;
use crate::{Sandbox, StreamTarget};

/// What happens to an open stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StreamFault {
    /// The stream ends normally.
    End,
    /// The connection is cut in the middle of a line.
    Break,
    /// The stream stays open and carries nothing more, not even keep-alives.
    Silence,
    /// The next line is lost, while keep-alives go on.
    SkipLine,
    /// The last line is sent again.
    Repeat,
    /// These bytes are sent as they are.
    Raw(Vec<u8>),
}

/// What the faults keep about one open stream.
pub(in crate::http) struct StreamState {
    last_line: Bytes,
    is_silent: bool,
    skips_next: bool,
    /// Chooses where lines are split.
    rng: fastrand::Rng,
}

impl StreamState {
    pub fn new(seed: u64) -> Self {
        Self {
            last_line: Bytes::new(),
            is_silent: false,
            skips_next: false,
            rng: fastrand::Rng::with_seed(seed),
        }
    }
}

impl Sandbox {
    /// Applies a fault to a stream. Returns false if the stream is not open.
    pub fn disturb(&self, target: StreamTarget, fault: StreamFault) -> bool {
        self.0.shared.update_server(|server| {
            let open = server.world.stream(target);
            let Some(stream) = open.and_then(|id| server.streams.get_mut(&id)) else {
                return false;
            };
            let closes = matches!(fault, StreamFault::End | StreamFault::Break);
            server.faults.disturb(stream, fault);
            if closes {
                server.world.close(target);
            }
            true
        })
    }
}

impl Faults {
    /// Sends a line. Returns false if a fault loses the line, or if the client has hung up.
    pub fn send(&self, stream: &mut StreamSender, line: Bytes) -> bool {
        if std::mem::take(&mut stream.faults.skips_next) {
            return false;
        }
        stream.faults.last_line = line.clone();
        self.transmit(stream, line)
    }

    fn disturb(&self, stream: &mut StreamSender, fault: StreamFault) {
        let last_line = stream.faults.last_line.clone();
        match fault {
            StreamFault::End => {}
            StreamFault::Break => {
                self.transmit(stream, last_line.slice(..last_line.len() / 2));
                let reset = async {
                    // Yielding lets hyper flush the half line before the error closes the socket.
                    tokio::task::yield_now().await;
                    Err(io::ErrorKind::ConnectionReset.into())
                };
                stream.push(Instant::now(), stream::once(reset));
            }
            StreamFault::Silence => {
                // A chunk that never comes also holds back keep-alives and the end of the stream.
                stream.push(Instant::now(), stream::pending());
                stream.faults.is_silent = true;
            }
            StreamFault::SkipLine => stream.faults.skips_next = true,
            StreamFault::Repeat => _ = self.transmit(stream, last_line),
            StreamFault::Raw(bytes) => _ = self.transmit(stream, bytes.into()),
        }
    }

    /// Queues bytes with the network's delay, in random chunks if lines are split.
    fn transmit(&self, stream: &mut StreamSender, mut bytes: Bytes) -> bool {
        if stream.faults.is_silent {
            return false;
        }
        let mut chunks = Vec::new();
        while !bytes.is_empty() {
            let length = if self.network.split_lines {
                stream.faults.rng.usize(1..=bytes.len())
            } else {
                bytes.len()
            };
            chunks.push(Ok(bytes.split_to(length)));
        }
        let due = Instant::now() + self.network.one_way;
        let delayed = async move {
            delay(due.saturating_duration_since(Instant::now())).await;
            stream::iter(chunks)
        };
        stream.push(due, stream::once(delayed).flatten())
    }
}
