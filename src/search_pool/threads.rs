//! The threads that searches run on. Idle threads are kept, in case the host later runs out of
//! threads. The first is started ahead of need, so that a shortage is reported before a game.

use std::io;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use tracing::{error, info};

use super::event::{PoolEvent, PoolSender};
use crate::engine::search_thread;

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

pub(crate) struct SearchThreads {
    idle: Vec<SearchThread>,
    stack_bytes: usize,
    /// After a failure to start a thread, when to try again.
    retry_at: Option<Instant>,
    sender: PoolSender,
}

impl SearchThreads {
    pub(super) fn start(sender: PoolSender) -> Self {
        let mut threads = Self {
            idle: Vec::new(),
            stack_bytes: STACK_BYTES,
            retry_at: None,
            sender,
        };
        threads.start_spare();
        threads
    }

    /// When to call [`Self::start_spare`].
    pub fn retry_at(&self) -> Option<Instant> {
        self.retry_at
    }

    pub fn start_spare(&mut self) {
        let spare = self.start_one();
        self.idle.extend(spare);
    }

    pub(super) fn take(&mut self) -> Option<SearchThread> {
        self.idle.pop().or_else(|| self.start_one())
    }

    pub(super) fn put_back(&mut self, thread: SearchThread) {
        self.idle.push(thread);
    }

    fn start_one(&mut self) -> Option<SearchThread> {
        let thread = self.spawn();
        let error = (thread.as_ref().err()).map(|e| format!("cannot start a search thread: {e}"));
        match (self.retry_at, &error) {
            (None, Some(error)) => error!("{error}; check the host's limits on tasks and memory"),
            (Some(_), None) => info!("search threads can be started again"),
            _ => {}
        }
        self.retry_at = error.is_some().then(|| Instant::now() + RETRY_INTERVAL);
        (self.sender)(PoolEvent::Threads(error));
        thread.ok()
    }

    fn spawn(&self) -> io::Result<SearchThread> {
        let (sender, queue) = mpsc::channel::<Work>();
        (search_thread()
            .name("search".to_owned())
            .stack_size(self.stack_bytes))
        .spawn(move || queue.into_iter().for_each(|work| work()))?;
        Ok(SearchThread(sender))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_thread_once_started_outlasts_a_shortage_which_is_reported_until_it_ends() {
        let (report, reports) = mpsc::channel();
        let mut threads = SearchThreads::start(Arc::new(move |event| {
            if let PoolEvent::Threads(error) = event {
                report.send(error.is_some()).unwrap();
            }
        }));
        // The system refuses a stack that is larger than the address space.
        threads.stack_bytes = usize::MAX / 4;
        for _ in 0..2 {
            let (thread, (done, wait)) = (threads.take().unwrap(), mpsc::channel());
            thread.run(move || done.send(()).unwrap());
            wait.recv().unwrap();
            threads.put_back(thread);
        }
        let (_first, second) = (threads.take(), threads.take());
        assert!(second.is_none() && threads.retry_at().is_some());
        threads.stack_bytes = STACK_BYTES;
        threads.start_spare();
        assert_eq!(threads.retry_at(), None);
        assert_eq!(Vec::from_iter(reports.try_iter()), [false, true, false]);
    }
}
