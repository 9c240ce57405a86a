//! One open NDJSON stream, from the lines put into it to the chunks that go out.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use axum::body::{Body, Bytes};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::StreamFault;
use super::network::NetworkConditions;

/// Lines kept for a client that has stopped reading; older ones are dropped.
const BUFFER: usize = 32;
/// How overdue a line must be to show that the client, not the sandbox, is behind.
const STALLED: Duration = Duration::from_secs(2);

enum Item {
    Line {
        bytes: Vec<u8>,
        due: Instant,
        split: bool,
    },
    Break,
    Silence,
}

/// The sending end. Dropping it ends the stream once what was sent has gone out.
pub(super) struct StreamSender {
    pub serial: u64,
    sender: mpsc::UnboundedSender<Item>,
    last: Vec<u8>,
    silent: bool,
    skip_next: bool,
}

impl StreamSender {
    /// Opens a stream. `guard` is dropped when either side closes it.
    pub fn open(serial: u64, keep_alive: Duration, guard: impl Send + 'static) -> (Self, Body) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let body = StreamBody {
            receiver,
            chunks: VecDeque::new(),
            keep_alive,
            next_keep_alive: Instant::now() + keep_alive,
            rng: fastrand::Rng::with_seed(serial),
        };
        let chunks = futures::stream::unfold((body, guard), |(mut body, guard)| async {
            Some((body.next().await?, (body, guard)))
        });
        let stream = Self {
            serial,
            sender,
            last: Vec::new(),
            silent: false,
            skip_next: false,
        };
        (stream, Body::from_stream(chunks))
    }

    /// Sends a line, and says whether it is really on its way.
    pub fn send(&mut self, line: &Value, network: NetworkConditions) -> bool {
        if std::mem::take(&mut self.skip_next) {
            return false;
        }
        self.last = format!("{line}\n").into_bytes();
        self.send_bytes(self.last.clone(), network)
    }

    /// Applies a fault, and says whether the stream is still open.
    pub fn disturb(&mut self, fault: StreamFault, network: NetworkConditions) -> bool {
        match fault {
            StreamFault::End => return false,
            StreamFault::Break => {
                self.send_bytes(self.last[..self.last.len() / 2].to_vec(), network);
                self.sender.send(Item::Break).ok();
                return false;
            }
            StreamFault::Silence => {
                self.sender.send(Item::Silence).ok();
                self.silent = true;
            }
            StreamFault::SkipLine => self.skip_next = true,
            StreamFault::Repeat => _ = self.send_bytes(self.last.clone(), network),
            StreamFault::Raw(bytes) => _ = self.send_bytes(bytes, network),
        }
        true
    }

    fn send_bytes(&self, bytes: Vec<u8>, network: NetworkConditions) -> bool {
        let due = Instant::now() + network.one_way;
        !self.silent
            && self
                .sender
                .send(Item::Line {
                    bytes,
                    due,
                    split: network.split_lines,
                })
                .is_ok()
    }
}

struct StreamBody {
    receiver: mpsc::UnboundedReceiver<Item>,
    /// The rest of the line now going out.
    chunks: VecDeque<Bytes>,
    keep_alive: Duration,
    next_keep_alive: Instant,
    rng: fastrand::Rng,
}

impl StreamBody {
    async fn next(&mut self) -> Option<io::Result<Bytes>> {
        loop {
            if let Some(chunk) = self.chunks.pop_front() {
                return Some(Ok(chunk));
            }
            let item = tokio::select! {
                item = self.receiver.recv() => item?,
                () = sleep_until(self.next_keep_alive) => {
                    self.next_keep_alive = Instant::now() + self.keep_alive;
                    return Some(Ok(Bytes::from_static(b"\n")));
                }
            };
            match item {
                Item::Line { due, .. }
                    if self.receiver.len() >= BUFFER && due.elapsed() > STALLED => {}
                Item::Line { bytes, due, split } => {
                    // Even a timer that is already due can cost a millisecond.
                    if due > Instant::now() {
                        sleep_until(due).await;
                    }
                    self.queue(bytes.into(), split);
                }
                Item::Break => {
                    // Lets the half line be flushed first.
                    tokio::task::yield_now().await;
                    return Some(Err(io::ErrorKind::ConnectionReset.into()));
                }
                // A dead path does not even carry the server's close.
                Item::Silence => std::future::pending().await,
            }
        }
    }

    fn queue(&mut self, mut line: Bytes, split: bool) {
        while !line.is_empty() {
            let length = if split {
                self.rng.usize(1..=line.len())
            } else {
                line.len()
            };
            self.chunks.push_back(line.split_to(length));
        }
    }
}
