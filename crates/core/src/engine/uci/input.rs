//! The input thread. Commands are carried out in order, and some wait for the running search, so
//! `stop` takes effect as it is read rather than in its turn.

use std::{
    io::{self, BufRead, Read},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread,
};

use super::command::{UciCommand, UciError};
use crate::engine::Control;

/// The longest line that is read, which is far more than the longest game's `position` command.
const MAX_LINE_BYTES: u64 = 1 << 20;
/// How many commands may wait before reading pauses.
const MAX_QUEUED: usize = 4096;

/// Lets a `stop` that is still queued end every search that was asked for before it.
#[derive(Clone, Default)]
pub(super) struct StopLatch(Arc<Mutex<PendingStops>>);

#[derive(Default)]
struct PendingStops {
    /// How many `stop` commands have been read but are still queued.
    count: usize,
    latest_search: Control,
}

impl StopLatch {
    fn lock(&self) -> MutexGuard<'_, PendingStops> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn raise(&self) {
        let mut pending = self.lock();
        pending.count += 1;
        pending.latest_search.stop();
    }

    /// Records that a queued `stop` has been executed, so that it does not apply to later searches.
    pub(super) fn lower(&self) {
        let mut pending = self.lock();
        pending.count = pending.count.saturating_sub(1);
    }

    /// Registers a search that is about to start.
    pub(super) fn watch(&self, control: &Control) {
        let mut pending = self.lock();
        if pending.count > 0 {
            control.stop();
        }
        pending.latest_search = control.clone();
    }
}

/// Spawns the thread that reads commands from standard input, up to `quit` or the end. Each item's
/// outer error is an I/O error, and its inner error a parse error.
pub(super) fn commands(
    latch: StopLatch,
) -> io::Result<mpsc::Receiver<io::Result<Result<UciCommand, UciError>>>> {
    let (sender, receiver) = mpsc::sync_channel(MAX_QUEUED);
    thread::Builder::new()
        .name("input".to_owned())
        .spawn(move || {
            let mut input = io::stdin().lock();
            while let Some(line) = read_line(&mut input).transpose() {
                let command = line.map(|line| UciCommand::parse(&line?));
                if matches!(command, Ok(Ok(UciCommand::Stop))) {
                    latch.raise();
                }
                let is_last = matches!(command, Ok(Ok(UciCommand::Quit)) | Err(_));
                if sender.send(command).is_err() || is_last {
                    break;
                }
            }
        })?;
    Ok(receiver)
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
