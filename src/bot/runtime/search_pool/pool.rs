//! Carries out the schedule on real threads.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, watch};

use super::handle::{PoolMessage, SearchListener, SearchPoolHandle};
use super::schedule::{Schedule, ScheduleAction, SearchId};
use super::threads::{SearchThread, SearchThreads};
use crate::bot::alarm::Alarm;
use crate::bot::runtime::timer;
use crate::bot::search::{SearchEvent, SearchRequest, Urgency};
use crate::bot::view::Publisher;
use crate::engine::book::Book;
use crate::engine::{Control, Engine, Limits, Report, Table, TableError};
use crate::rules::Game;
use crate::settings::EngineSettings;

/// The table that searches use until the full-size one has been faulted in. Page faults all over a
/// large table would leave the first searches too shallow.
const STARTUP_TABLE_MB: usize = 2;

pub(in crate::bot) type SearchHook = Arc<dyn Fn(&Game) + Send + Sync>;

/// This many panics in a row are no longer the fault of one position.
const MAX_PANICS: u32 = 3;

/// The shortest search whose nodes per second are published. Shorter ones are too noisy.
const SPEED_SAMPLE: Duration = Duration::from_millis(10);

struct PooledSearch {
    search: SearchRequest,
    added: Instant,
    control: Control,
    listener: SearchListener,
    /// How many threads its engine has history tables for; 0 until the search starts.
    width: usize,
    /// Whether its engine has the start-up table, and so is not to be reused.
    has_startup_table: bool,
    thread: Option<SearchThread>,
}

impl Drop for PooledSearch {
    fn drop(&mut self) {
        self.control.stop();
    }
}

/// The task behind [`SearchPoolHandle`]. Dropping it stops every search.
pub(in crate::bot) struct SearchPool {
    schedule: Schedule,
    jobs: HashMap<SearchId, PooledSearch>,
    /// Idle engines, with their widths. They are reused since each holds megabytes of history.
    engines: Vec<(usize, Box<Engine>)>,
    threads: usize,
    search_threads: SearchThreads,
    panics_in_a_row: u32,
    /// The start-up table, until `full_table` takes its place.
    table: Table,
    full_table: Option<Table>,
    book: watch::Receiver<Arc<Book>>,
    hook: Option<SearchHook>,
    publisher: Publisher,
    sender: mpsc::UnboundedSender<PoolMessage>,
    inbox: mpsc::UnboundedReceiver<PoolMessage>,
}

impl SearchPool {
    pub fn new(
        settings: EngineSettings,
        book: watch::Receiver<Arc<Book>>,
        hook: Option<SearchHook>,
        publisher: Publisher,
    ) -> Result<Self, TableError> {
        let (sender, inbox) = mpsc::unbounded_channel();
        Ok(Self {
            schedule: Schedule::new(settings.threads),
            jobs: HashMap::new(),
            engines: Vec::new(),
            threads: settings.threads,
            search_threads: SearchThreads::new(Instant::now()),
            panics_in_a_row: 0,
            full_table: Some(Table::new(settings.hash_mb)?),
            table: Table::new(settings.hash_mb.min(STARTUP_TABLE_MB))?,
            book,
            hook,
            publisher,
            sender,
            inbox,
        })
    }

    pub fn searches(&self) -> SearchPoolHandle {
        SearchPoolHandle::new(self.sender.clone())
    }

    pub async fn run(mut self) {
        // The first search thread comes before the one that can be done without.
        self.step(Instant::now());
        self.prefault();
        loop {
            let alarm = self.step(Instant::now());
            tokio::select! {
                Some(message) = self.inbox.recv() => self.receive(message),
                () = timer::sleep(alarm.wake) => {}
            }
        }
    }

    fn step(&mut self, now: Instant) -> Alarm {
        let mut alarm = Alarm::new(now);
        for action in self.schedule.step(&mut alarm) {
            match action {
                ScheduleAction::Start { id, threads } => self.start(id, threads),
                ScheduleAction::Stop(id) => {
                    self.jobs.get(&id).iter().for_each(|job| job.control.stop())
                }
            }
        }
        self.search_threads.advance(&mut alarm);
        self.publish();
        alarm
    }

    fn publish(&self) {
        let searches = self.jobs.values().filter(|job| job.width > 0).count();
        let panics =
            (self.panics_in_a_row >= MAX_PANICS).then_some("the last searches have failed");
        let error = self.search_threads.error().or(panics);
        let shown = self.publisher.snapshot();
        if (shown.searches, shown.search_error.as_deref()) != (searches, error) {
            let error = error.map(str::to_owned);
            (self.publisher).update(|all| (all.searches, all.search_error) = (searches, error));
        }
    }

    /// Prefaults the transposition table on its own thread, so that no search pays for page faults.
    fn prefault(&mut self) {
        let (table, pool) = (self.full_table.clone(), self.sender.clone());
        let touch = move || {
            table.iter().for_each(Table::clear);
            pool.send(PoolMessage::TableReady).ok();
        };
        let thread = std::thread::Builder::new().name("prefault".to_owned());
        if thread.spawn(touch).is_err() {
            self.receive(PoolMessage::TableReady);
        }
    }

    fn receive(&mut self, message: PoolMessage) {
        let now = Instant::now();
        match message {
            PoolMessage::Add(id, search, listener) => {
                let control = match search.urgency {
                    Urgency::Ponder => Control::pondering(),
                    _ => Control::new(),
                };
                self.schedule.add(id, search.urgency);
                let entry = PooledSearch {
                    search,
                    added: now,
                    control,
                    listener,
                    width: 0,
                    has_startup_table: false,
                    thread: None,
                };
                self.jobs.insert(id, entry);
            }
            PoolMessage::PonderHit(id) => {
                match (self.schedule.ponder_hit(id, now), self.jobs.get(&id)) {
                    (true, Some(job)) => job.control.ponder_hit(),
                    (false, Some(job)) => (job.listener)(SearchEvent::Preempted(None)),
                    (_, None) => {}
                }
            }
            PoolMessage::Cancel(id) => {
                self.schedule.cancel(id, now);
                // A running search keeps its entry until it hands its engine back.
                match self.jobs.get(&id) {
                    Some(job) if job.width > 0 => job.control.stop(),
                    _ => drop(self.jobs.remove(&id)),
                }
            }
            PoolMessage::Games(games) => self.schedule.games = games,
            PoolMessage::Ended(id, outcome) => self.end(id, outcome),
            PoolMessage::TableReady => {
                self.table = self.full_table.take().unwrap_or(self.table.clone());
                self.engines.clear();
                (self.jobs.values_mut()).for_each(|job| job.has_startup_table = job.width > 0);
            }
        }
    }

    fn start(&mut self, id: SearchId, threads: usize) {
        let (width, mut engine) = self.take_engine(threads);
        let Some(job) = self.jobs.get_mut(&id) else {
            return;
        };
        job.width = width;
        let limits = limits(&job.search, job.added.elapsed(), &self.book.borrow()).threads(threads);
        let (game, control) = (Arc::clone(&job.search.game), job.control.clone());
        let (listener, hook) = (Arc::clone(&job.listener), self.hook.clone());
        let pool = self.sender.clone();
        let search = move || {
            if let Some(hook) = hook {
                hook(&game);
            }
            let progress = |report: &Report| listener(SearchEvent::Progress(report.clone()));
            (engine.search(&game, &limits, &control, progress), engine)
        };
        job.thread = self.search_threads.take();
        match &job.thread {
            Some(thread) => thread.run(move || {
                let outcome = catch_unwind(AssertUnwindSafe(search)).ok();
                pool.send(PoolMessage::Ended(id, outcome)).ok();
            }),
            None => drop(pool.send(PoolMessage::Ended(id, None))),
        }
    }

    fn end(&mut self, id: SearchId, outcome: Option<(Report, Box<Engine>)>) {
        let stopped = self.schedule.finished(id);
        let Some(mut job) = self.jobs.remove(&id) else {
            return;
        };
        if let Some(thread) = job.thread.take() {
            self.search_threads.put_back(thread);
            self.panics_in_a_row = match outcome {
                Some(_) => 0,
                None => self.panics_in_a_row.saturating_add(1),
            };
        }
        let Some((report, engine)) = outcome else {
            return (job.listener)(SearchEvent::Failed);
        };
        let (nodes, elapsed, speed) = (report.nodes, report.elapsed, report.nps());
        (job.listener)(match stopped {
            true => SearchEvent::Preempted(Some(report)),
            false => SearchEvent::Done(report),
        });
        if !job.has_startup_table {
            self.engines.push((job.width, engine));
        }
        self.publisher.update(|all| {
            all.counters.nodes += nodes;
            all.counters.search_time += elapsed;
            if elapsed >= SPEED_SAMPLE {
                all.counters.nodes_per_second = speed;
            }
        });
    }

    /// The idle engine nearest in width, or a new one. To bound memory, other idle engines are
    /// dropped while the total width exceeds twice the pool's threads.
    fn take_engine(&mut self, threads: usize) -> (usize, Box<Engine>) {
        self.engines
            .sort_by_key(|(width, _)| std::cmp::Reverse(width.abs_diff(threads)));
        let mut room = 2 * self.threads;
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

fn limits(search: &SearchRequest, waited: Duration, book: &Arc<Book>) -> Limits {
    let time = match search.urgency {
        Urgency::Move { .. } => search.time.minus(waited),
        _ => search.time,
    };
    // Equal soft and hard limits mean a fixed move time, which is used in full.
    let mut limits = match time.soft < time.hard || search.urgency == Urgency::Ponder {
        true => Limits::default().time_limits(time),
        false => Limits::default().move_time(time.hard),
    };
    limits = limits.level(search.level, search.seed);
    if let Some(depth) = search.depth {
        limits = limits.depth(depth);
    }
    if let Some(nodes) = search.nodes {
        limits = limits.nodes(nodes);
    }
    if let Some(variety) = search.book {
        limits = limits.book_from(Arc::clone(book), variety, search.seed);
    }
    limits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    #[test]
    fn a_lack_of_threads_shows_before_any_game_and_until_it_ends() {
        let (publisher, settings) = (Publisher::default(), Settings::with("engine.hash_mb = 1"));
        publisher.update(|all| all.connected = true);
        let book = watch::channel(Book::built_in()).1;
        let mut pool = SearchPool::new(settings.engine, book, None, publisher.clone()).unwrap();
        pool.search_threads.set_starved(true);
        let retry = pool.step(Instant::now()).wake.unwrap();
        let fault = publisher.snapshot().fault().unwrap().to_owned();
        assert!(fault.starts_with("cannot start a search thread"), "{fault}");
        pool.search_threads.set_starved(false);
        assert_eq!(pool.step(retry).wake, None);
        assert_eq!(publisher.snapshot().fault(), None);
    }
}
