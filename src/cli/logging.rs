//! Logs on standard error, as text or JSON.
//!
//! Non-blocking and lossy: a thread of its own writes the lines, so a paused terminal or a full pipe
//! loses log lines and never delays a move. `tracing-appender` is not used, because with a full
//! queue its guard prints to standard output when dropped, which blocks the exit under `2>&1`.

use super::failure::Failure;
use super::journald;
use crate::settings::{LogFormat, LogLevel, LogSettings};
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

const BACKLOG_LINES: usize = 4096;
/// How long the last lines may hold up the exit.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// Flushes the queued lines when dropped.
pub(super) struct Logs(LossyWriter);

enum WriterCommand {
    Line(Vec<u8>),
    Flush(SyncSender<()>),
}

#[derive(Clone)]
struct LossyWriter {
    lines: SyncSender<WriterCommand>,
    lost: Arc<AtomicU64>,
    /// The priority to give the lines, if they go to the journal.
    priority: Option<Level>,
}

/// `RUST_LOG` beats `-v`, which beats the settings.
pub(super) fn start(settings: LogSettings, verbose: u8) -> Result<Logs, Failure> {
    let level = match (verbose, settings.level) {
        (0, LogLevel::Error) => Level::ERROR,
        (0, LogLevel::Warn) => Level::WARN,
        (0, LogLevel::Info) => Level::INFO,
        (0, LogLevel::Debug) | (1, _) => Level::DEBUG,
        _ => Level::TRACE,
    };
    let own = Targets::new()
        .with_default(level.min(Level::WARN))
        .with_target("dropmate", level);
    let asked = (variable("RUST_LOG").map(|text| text.trim().parse::<Targets>())).transpose();
    let filter_error = asked.as_ref().err().map(ToString::to_string);

    let (lines, backlog) = mpsc::sync_channel(BACKLOG_LINES);
    let to_journal = journald::is_stderr();
    let queue = LossyWriter {
        lines,
        lost: Arc::default(),
        priority: to_journal.then_some(Level::INFO),
    };
    let (writer, lost) = (queue.clone(), Arc::clone(&queue.lost));
    std::thread::Builder::new()
        .name("log".to_owned())
        .spawn(move || write_to_stderr(&backlog, &lost))
        .map_err(|error| Failure::other(format!("cannot start a thread: {error}")))?;
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_ansi(io::stderr().is_terminal() && variable("NO_COLOR").is_none());
    let layer = match settings.format {
        // The journal stamps each line itself.
        LogFormat::Text if to_journal => layer.with_target(false).without_time().boxed(),
        LogFormat::Text => layer.with_target(false).boxed(),
        LogFormat::Json => (layer.json().flatten_event(true).with_span_list(false)).boxed(),
    };
    let filter = asked.ok().flatten().unwrap_or(own);
    tracing_subscriber::registry()
        .with(layer)
        .with(filter)
        .init();
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{}", panic.to_string().replace('\n', " "));
    }));
    if let Some(filter_error) = filter_error {
        tracing::warn!("RUST_LOG is ignored: {filter_error}");
    }
    Ok(Logs(queue))
}

/// For commands whose output logs would spoil: only with `RUST_LOG` or `-v`.
pub(super) fn on_request(verbose: u8) -> Result<Option<Logs>, Failure> {
    let settings = LogSettings {
        level: LogLevel::Info,
        format: LogFormat::Text,
    };
    (verbose > 0 || variable("RUST_LOG").is_some())
        .then(|| start(settings, verbose))
        .transpose()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

fn write_to_stderr(backlog: &Receiver<WriterCommand>, lost: &AtomicU64) {
    for message in backlog {
        match message {
            WriterCommand::Line(line) => io::stderr().write_all(&line).ok(),
            WriterCommand::Flush(done) => done.send(()).ok(),
        };
        match lost.swap(0, Ordering::Relaxed) {
            0 => {}
            lines => {
                tracing::warn!("{lines} log lines were lost, because nothing was reading them")
            }
        }
    }
}

impl MakeWriter<'_> for LossyWriter {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        self.clone()
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Self {
        Self {
            priority: self.priority.and(Some(*event.level())),
            ..self.clone()
        }
    }
}

impl Write for LossyWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let bytes = match self.priority {
            Some(level) => journald::with_priority(level, &String::from_utf8_lossy(line)).into(),
            None => line.to_vec(),
        };
        if self.lines.try_send(WriterCommand::Line(bytes)).is_err() {
            self.lost.fetch_add(1, Ordering::Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Logs {
    fn drop(&mut self) {
        let (done, flushed) = mpsc::sync_channel(1);
        if self.0.lines.try_send(WriterCommand::Flush(done)).is_ok() {
            flushed.recv_timeout(FLUSH_TIMEOUT).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_nobody_reading_lines_are_counted_as_lost_and_nothing_waits() {
        let (lines, backlog) = mpsc::sync_channel(2);
        let mut queue = LossyWriter {
            lines,
            lost: Arc::default(),
            priority: None,
        };
        (0..5).for_each(|_| queue.write_all(b"line\n").unwrap());
        assert_eq!(backlog.try_iter().count(), 2);
        assert_eq!(queue.lost.load(Ordering::Relaxed), 3);
    }
}
