//! One open NDJSON stream: a queue of lines, sent as a response body with keep-alives.

use std::io;
use std::pin::Pin;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use futures::stream::{self, Stream, StreamExt};
use tokio::sync::mpsc;
use tokio::time::sleep_until;

/// How many lines are kept for a client that has stopped reading. Older ones are dropped.
const BUFFER: usize = 32;
/// A line is dropped only once it is this late, so that a burst of lines is not mistaken for a
/// client that has stopped reading.
const STALLED: Duration = Duration::from_secs(2);

type Chunks = Pin<Box<dyn Stream<Item = io::Result<Bytes>> + Send>>;

struct Line {
    /// When the client should get the line.
    due: Instant,
    chunks: Chunks,
}

/// The sending end. Dropping it ends the stream once the queued lines have gone out.
pub(super) struct StreamSender {
    sender: mpsc::UnboundedSender<Line>,
    #[cfg(feature = "faults")]
    pub faults: super::faults::StreamState,
}

impl StreamSender {
    /// Opens a stream. `guard` is dropped when either side closes it, and `seed` is for its faults.
    #[cfg_attr(not(feature = "faults"), expect(unused_variables))]
    pub fn open(seed: u64, keep_alive: Duration, guard: impl Send + 'static) -> (Self, Body) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let body = StreamBody {
            receiver,
            chunks: Box::pin(stream::empty()),
            keep_alive,
            next_keep_alive: Instant::now() + keep_alive,
        };
        let chunks = stream::unfold((body, guard), |(mut body, guard)| async {
            Some((body.next().await?, (body, guard)))
        });
        let stream = Self {
            sender,
            #[cfg(feature = "faults")]
            faults: super::faults::StreamState::new(seed),
        };
        (stream, Body::from_stream(chunks))
    }

    /// Queues the chunks of one line. Returns false if the client has hung up.
    pub fn push(
        &self,
        due: Instant,
        chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
    ) -> bool {
        let chunks = Box::pin(chunks.fuse());
        self.sender.send(Line { due, chunks }).is_ok()
    }
}

struct StreamBody {
    receiver: mpsc::UnboundedReceiver<Line>,
    /// The rest of the line that is being sent.
    chunks: Chunks,
    keep_alive: Duration,
    next_keep_alive: Instant,
}

impl StreamBody {
    async fn next(&mut self) -> Option<io::Result<Bytes>> {
        loop {
            if let Some(chunk) = self.chunks.next().await {
                return Some(chunk);
            }
            let line = tokio::select! {
                line = self.receiver.recv() => line?,
                () = sleep_until(self.next_keep_alive.into()) => {
                    self.next_keep_alive = Instant::now() + self.keep_alive;
                    return Some(Ok(Bytes::from_static(b"\n")));
                }
            };
            let overflows = self.receiver.len() >= BUFFER && line.due.elapsed() > STALLED;
            if !overflows {
                self.chunks = line.chunks;
            }
        }
    }
}
