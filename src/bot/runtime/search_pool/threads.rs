//! The threads that searches run on. They are kept, so that a host that later runs out of threads
//! cannot take them away, and the first is started ahead of need, so that a lack shows before a game.

use std::io;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use tracing::{error, info};

use crate::bot::alarm::Alarm;

/// A thread's stack. It is virtual memory: only the pages that are used become resident.
const STACK_BYTES: usize = 16 << 20;
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

type Work = Box<dyn FnOnce() + Send>;

/// A thread, which ends once this is dropped and its work is done.
pub(super) struct SearchThread(mpsc::Sender<Work>);

impl SearchThread {
    /// `work` must catch its own panics.
    pub fn run(&self, work: impl FnOnce() + Send + 'static) {
        self.0.send(Box::new(work)).ok();
    }
}

pub(super) struct SearchThreads {
    idle: Vec<SearchThread>,
    stack_bytes: usize,
    /// When to start a spare thread: at the start, and after each failure.
    start_at: Option<Instant>,
    error: Option<String>,
}

impl SearchThreads {
    pub fn new(now: Instant) -> Self {
        Self {
            idle: Vec::new(),
            stack_bytes: STACK_BYTES,
            start_at: Some(now),
            error: None,
        }
    }

    /// Why the last thread could not be started, until one can.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// Starts a spare thread if one is due.
    pub fn advance(&mut self, alarm: &mut Alarm) {
        while self.start_at.is_some_and(|moment| alarm.due(moment)) {
            let spare = self.start();
            self.idle.extend(spare);
        }
    }

    pub fn take(&mut self) -> Option<SearchThread> {
        self.idle.pop().or_else(|| self.start())
    }

    pub fn put_back(&mut self, thread: SearchThread) {
        self.idle.push(thread);
    }

    fn start(&mut self) -> Option<SearchThread> {
        let thread = self.spawn();
        let error = (thread.as_ref().err()).map(|e| format!("cannot start a search thread: {e}"));
        match (&self.error, &error) {
            (None, Some(error)) => error!("{error}; check the host's limits on tasks and memory"),
            (Some(_), None) => info!("search threads can be started again"),
            _ => {}
        }
        self.start_at = error.is_some().then(|| Instant::now() + RETRY_INTERVAL);
        self.error = error;
        thread.ok()
    }

    fn spawn(&self) -> io::Result<SearchThread> {
        let (sender, queue) = mpsc::channel::<Work>();
        std::thread::Builder::new()
            .name("search".to_owned())
            .stack_size(self.stack_bytes)
            .spawn(move || queue.into_iter().for_each(|work| work()))?;
        Ok(SearchThread(sender))
    }
}

#[cfg(test)]
impl SearchThreads {
    /// Asks for stacks larger than the address space, which the system refuses.
    pub fn set_starved(&mut self, is_starved: bool) {
        self.stack_bytes = if is_starved {
            usize::MAX / 4
        } else {
            STACK_BYTES
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_once_started_outlasts_a_shortage() {
        let mut threads = SearchThreads::new(Instant::now());
        threads.advance(&mut Alarm::new(Instant::now()));
        threads.set_starved(true);
        for _ in 0..2 {
            let (thread, (done, wait)) = (threads.take().unwrap(), mpsc::channel());
            thread.run(move || done.send(()).unwrap());
            wait.recv().unwrap();
            threads.put_back(thread);
        }
        assert_eq!(threads.error(), None);
        let (_first, second) = (threads.take(), threads.take());
        assert!(second.is_none() && threads.error().is_some());
    }
}
