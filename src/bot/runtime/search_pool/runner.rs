//! Carries out the schedule on real threads.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use tracing::error;

use super::schedule::{JobId, Order, Schedule};
use super::{Cores, Finding, Listener, Message, Search, Urgency};
use crate::bot::alarm::{self, Alarm};
use crate::bot::entry::SearchHook;
use crate::bot::view::Publisher;
use crate::engine::{Clock, Control, Engine, Limits, Report, Table};

/// Address space only: pages that the search does not reach are never touched.
const STACK_BYTES: usize = 16 << 20;

/// The speed of a shorter search says little.
const SPEED_SAMPLE: Duration = Duration::from_millis(10);

struct Entry {
    search: Search,
    added: Instant,
    control: Control,
    listener: Listener,
    /// How many threads' history its engine holds.
    width: usize,
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.control.stop();
    }
}

/// The task behind [`Cores`]. Dropping it stops every search.
pub(in crate::bot) struct Runner {
    schedule: Schedule,
    jobs: HashMap<JobId, Entry>,
    /// Engines at rest, with their widths. They are reused since each holds megabytes of history.
    engines: Vec<(usize, Box<Engine>)>,
    budget: usize,
    table: Table,
    hook: Option<SearchHook>,
    publisher: Publisher,
    sender: mpsc::UnboundedSender<Message>,
    inbox: mpsc::UnboundedReceiver<Message>,
}

impl Runner {
    pub fn new(
        budget: usize,
        table: Table,
        hook: Option<SearchHook>,
        publisher: Publisher,
    ) -> Self {
        let (sender, inbox) = mpsc::unbounded_channel();
        Self {
            schedule: Schedule::new(budget),
            jobs: HashMap::new(),
            engines: Vec::new(),
            budget,
            table,
            hook,
            publisher,
            sender,
            inbox,
        }
    }

    pub fn cores(&self) -> Cores {
        Cores {
            runner: self.sender.clone(),
            next_id: Arc::default(),
        }
    }

    pub async fn run(mut self) {
        loop {
            let mut alarm = Alarm::new(Instant::now());
            for order in self.schedule.step(&mut alarm) {
                match order {
                    Order::Start { id, threads } => self.start(id, threads),
                    Order::Stop(id) => self.jobs.get(&id).iter().for_each(|job| job.control.stop()),
                }
            }
            let searches = self.jobs.values().filter(|job| job.width > 0).count();
            if searches != self.publisher.snapshot().searches {
                self.publisher.update(|all| all.searches = searches);
            }
            tokio::select! {
                Some(message) = self.inbox.recv() => self.receive(message),
                () = alarm::sleep(alarm.wake) => {}
            }
        }
    }

    fn receive(&mut self, message: Message) {
        let now = Instant::now();
        match message {
            Message::Add(id, search, listener) => {
                let control = match search.urgency {
                    Urgency::Ponder => Control::pondering(),
                    _ => Control::new(),
                };
                self.schedule.add(id, search.urgency);
                let entry = Entry {
                    search,
                    added: now,
                    control,
                    listener,
                    width: 0,
                };
                self.jobs.insert(id, entry);
            }
            Message::Hit(id) => match (self.schedule.hit(id, now), self.jobs.get(&id)) {
                (true, Some(job)) => job.control.ponder_hit(),
                (false, Some(job)) => (job.listener)(Finding::CutShort(None)),
                (_, None) => {}
            },
            Message::Cancel(id) => {
                self.schedule.cancel(id, now);
                // A running search keeps its entry until it hands its engine back.
                match self.jobs.get(&id) {
                    Some(job) if job.width > 0 => job.control.stop(),
                    _ => drop(self.jobs.remove(&id)),
                }
            }
            Message::Games(games) => self.schedule.games = games,
            Message::Ended(id, outcome) => self.end(id, outcome),
        }
    }

    fn start(&mut self, id: JobId, threads: usize) {
        let (width, mut engine) = self.take_engine(threads);
        let Some(job) = self.jobs.get_mut(&id) else {
            return;
        };
        job.width = width;
        let limits = limits(&job.search, job.added.elapsed()).threads(threads);
        let (game, control) = (Arc::clone(&job.search.game), job.control.clone());
        let (listener, hook) = (Arc::clone(&job.listener), self.hook.clone());
        let runner = self.sender.clone();
        let search = move || {
            if let Some(hook) = hook {
                hook(&game);
            }
            let progress = |report: &Report| listener(Finding::Progress(report.clone()));
            (engine.search(&game, &limits, &control, progress), engine)
        };
        let thread = std::thread::Builder::new().name("search".to_owned());
        let spawned = thread.stack_size(STACK_BYTES).spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(search)).ok();
            runner.send(Message::Ended(id, outcome)).ok();
        });
        if let Err(cause) = spawned {
            error!("cannot start a search thread: {cause}");
            self.sender.send(Message::Ended(id, None)).ok();
        }
    }

    fn end(&mut self, id: JobId, outcome: Option<(Report, Box<Engine>)>) {
        let stopped = self.schedule.finished(id);
        let Some(job) = self.jobs.remove(&id) else {
            return;
        };
        let Some((report, engine)) = outcome else {
            return (job.listener)(Finding::Failed);
        };
        let (nodes, elapsed, speed) = (report.nodes, report.elapsed, report.nps());
        (job.listener)(match stopped {
            true => Finding::CutShort(Some(report)),
            false => Finding::Done(report),
        });
        self.engines.push((job.width, engine));
        self.publisher.update(|all| {
            all.counters.nodes += nodes;
            all.counters.search_time += elapsed;
            if elapsed >= SPEED_SAMPLE {
                all.counters.nodes_per_second = speed;
            }
        });
    }

    /// The resting engine nearest in width, or a new one. Others are dropped while all engines
    /// together hold history for more than twice the budget.
    fn take_engine(&mut self, threads: usize) -> (usize, Box<Engine>) {
        self.engines
            .sort_by_key(|(width, _)| std::cmp::Reverse(width.abs_diff(threads)));
        let mut room = 2 * self.budget;
        room = room.saturating_sub(self.jobs.values().map(|job| job.width).sum());
        let fitting = self.engines.pop().filter(|&(width, _)| width <= room);
        let (width, engine) =
            fitting.unwrap_or_else(|| (0, Box::new(Engine::new(self.table.clone()))));
        let width = width.max(threads);
        while width + self.engines.iter().map(|(width, _)| width).sum::<usize>() > room
            && !self.engines.is_empty()
        {
            self.engines.remove(0);
        }
        (width, engine)
    }
}

fn limits(search: &Search, waited: Duration) -> Limits {
    let after_wait = |time: Duration| match search.urgency {
        Urgency::Move { .. } => time.saturating_sub(waited).max(Duration::from_millis(1)),
        _ => time,
    };
    let mut limits = (Limits::default().move_time(after_wait(search.move_time)))
        .level(search.level, search.seed);
    if let Some(clock) = search.clock {
        let remaining = after_wait(clock.remaining);
        limits = limits.clock(Clock { remaining, ..clock });
    }
    if search.book {
        limits = limits.book(search.seed);
    }
    limits
}
