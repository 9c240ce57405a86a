//! The thread and memory budgets: every search of every game runs through here.
//!
//! All searches share one table, so memory does not depend on the number of games.

mod runner;
mod schedule;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::mpsc;

pub(in crate::bot) use runner::Runner;
use schedule::JobId;
pub(in crate::bot) use schedule::Urgency;

use crate::engine::{Clock, Engine, Level, Report};
use crate::rules::Game;

/// A search to run. Time spent waiting for a thread comes off the limits of a move.
#[derive(Clone, Debug)]
pub(in crate::bot) struct Search {
    pub game: Arc<Game>,
    pub urgency: Urgency,
    /// Lets the engine choose its time, up to `move_time`.
    pub clock: Option<Clock>,
    pub move_time: Duration,
    pub level: Level,
    pub book: bool,
    /// For the level's errors and the choice among book moves.
    pub seed: u64,
}

/// What a search has to say.
#[derive(Clone, Debug)]
pub(in crate::bot) enum Finding {
    /// A depth is complete.
    Progress(Report),
    Done(Report),
    /// It had to make way for another search, perhaps before it began.
    CutShort(Option<Report>),
    /// It panicked, or got no thread from the system.
    Failed,
}

type Listener = Arc<dyn Fn(Finding) + Send + Sync>;

enum Message {
    Add(JobId, Search, Listener),
    Hit(JobId),
    Cancel(JobId),
    Games(usize),
    /// `None` if the search failed.
    Ended(JobId, Option<(Report, Box<Engine>)>),
}

/// Where searches are handed in.
#[derive(Clone)]
pub(in crate::bot) struct Cores {
    runner: mpsc::UnboundedSender<Message>,
    next_id: Arc<AtomicU64>,
}

impl Cores {
    /// Queues a search. `listener` is called from other threads, and must not block.
    pub fn submit(
        &self,
        search: Search,
        listener: impl Fn(Finding) + Send + Sync + 'static,
    ) -> Job {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let runner = self.runner.clone();
        runner
            .send(Message::Add(id, search, Arc::new(listener)))
            .ok();
        Job { id, runner }
    }

    /// Says among how many real-time games the threads are to be divided.
    pub fn share_among(&self, games: usize) {
        self.runner.send(Message::Games(games)).ok();
    }
}

/// A queued or running search. Dropping it stops the search, so none outlives its game.
pub(in crate::bot) struct Job {
    id: JobId,
    runner: mpsc::UnboundedSender<Message>,
}

impl Job {
    /// The opponent has played the move that this search was pondering on.
    pub fn hit(&self) {
        self.runner.send(Message::Hit(self.id)).ok();
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.runner.send(Message::Cancel(self.id)).ok();
    }
}
