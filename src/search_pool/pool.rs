//! Starts and stops the searches that the session asks for, and keeps their engines.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use super::event::{PoolEvent, PoolSender};
use super::job::SearchJob;
use super::threads::{SearchThread, SearchThreads};
use crate::bot::{Input, SearchFailure, SearchId, SearchRequest, Urgency};
use crate::engine::book::Book;
use crate::engine::nnue::Net;
use crate::engine::{Control, Engine, Report, Table, TableError};
use crate::repertoire::Repertoire;
use crate::rules::Game;
use crate::settings::EngineSettings;

/// The table that searches use until the full-size one has been faulted in. Page faults all over a
/// large table would leave the first searches too shallow.
const STARTUP_TABLE_MB: usize = 2;

pub(crate) type SearchHook = Arc<dyn Fn(&Game) + Send + Sync>;

/// A search that is running, or an analysis that waits for a core. Dropping it stops the search.
#[derive(Default)]
struct PooledSearch {
    control: Control,
    /// How many threads its engine has history tables for; 0 for an analysis, whose engine is its own.
    width: usize,
    /// Whether its engine has the start-up table, and so is not to be reused.
    has_startup_table: bool,
    thread: Option<SearchThread>,
    grant: Option<mpsc::Sender<Control>>,
}

impl Drop for PooledSearch {
    fn drop(&mut self) {
        self.control.stop();
    }
}

/// The running searches and the idle engines. Dropping the pool stops every search.
pub(crate) struct SearchPool {
    pub book: Arc<Book>,
    pub repertoire: Arc<Repertoire>,
    pub net: Arc<Net>,
    pub threads: SearchThreads,
    jobs: HashMap<SearchId, PooledSearch>,
    /// Idle engines, each with its `width` in threads. They are reused, since each holds megabytes
    /// of history tables.
    engines: Vec<(usize, Box<Engine>)>,
    max_threads: usize,
    /// The start-up table, until `full_table` takes its place.
    table: Table,
    full_table: Option<Table>,
    hook: Option<SearchHook>,
    sender: PoolSender,
}

impl SearchPool {
    pub fn start(
        settings: EngineSettings,
        net: Arc<Net>,
        repertoire: Arc<Repertoire>,
        hook: Option<SearchHook>,
        sender: PoolSender,
    ) -> Result<Self, TableError> {
        let pool = Self {
            book: Book::built_in(),
            repertoire,
            net,
            jobs: HashMap::new(),
            engines: Vec::new(),
            max_threads: settings.threads,
            full_table: Some(Table::new(settings.hash_mb)?),
            table: Table::new(settings.hash_mb.min(STARTUP_TABLE_MB))?,
            // Start the first search thread before the prefault thread, which is optional, in case
            // the host has few threads to give.
            threads: SearchThreads::start(Arc::clone(&sender)),
            hook,
            sender,
        };
        pool.prefault();
        Ok(pool)
    }

    /// Handles an event. Returns the input for the session, if the event has one.
    pub fn receive(&mut self, event: PoolEvent) -> Option<Input> {
        Some(match event {
            PoolEvent::Progress(id, report) => Input::SearchProgress(id, report),
            PoolEvent::Ended(id, outcome) => Input::SearchEnded(id, self.end(id, outcome)),
            PoolEvent::Threads(error) => Input::SearchThreads(error),
            PoolEvent::CoreWanted(id, urgency, grant) => {
                self.jobs.entry(id).or_default().grant = Some(grant);
                Input::CoreWanted(id, urgency)
            }
            PoolEvent::CoreReturned(id) => {
                self.jobs.remove(&id);
                Input::CoreReturned(id)
            }
            PoolEvent::TableReady => {
                self.table = self.full_table.take()?;
                self.engines.clear();
                (self.jobs.values_mut()).for_each(|job| job.has_startup_table = true);
                return None;
            }
        })
    }

    pub fn search(&mut self, id: SearchId, threads: usize, request: SearchRequest) {
        let Some(thread) = self.threads.take() else {
            return (self.sender)(PoolEvent::Ended(id, Err(SearchFailure::NoThread)));
        };
        let (width, mut engine) = self.take_engine(threads);
        let control = match request.urgency {
            Urgency::Ponder => Control::pondering(),
            _ => Control::new(),
        };
        let job = self.jobs.entry(id).or_default();
        job.control = control.clone();
        job.width = width;
        let (hook, send) = (self.hook.clone(), Arc::clone(&self.sender));
        let search = SearchJob {
            request,
            threads,
            book: Arc::clone(&self.book),
            repertoire: Arc::clone(&self.repertoire),
            control,
        };
        job.thread.insert(thread).run(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                hook.inspect(|hook| hook(&search.request.game));
                let progress = |report: &Report| send(PoolEvent::Progress(id, report.clone()));
                (search.run(&mut engine, progress), engine)
            }));
            send(PoolEvent::Ended(
                id,
                outcome.map_err(|_| SearchFailure::Panicked),
            ));
        });
    }

    pub fn grant_core(&mut self, id: SearchId) {
        if let Some(PooledSearch {
            grant: Some(grant),
            control,
            ..
        }) = self.jobs.get(&id)
        {
            grant.send(control.clone()).ok();
        }
    }

    pub fn control(&self, id: SearchId) -> Option<&Control> {
        self.jobs.get(&id).map(|job| &job.control)
    }

    /// Prefaults the transposition table on its own thread, so that no search pays for page faults.
    fn prefault(&self) {
        let (table, send) = (self.full_table.clone(), Arc::clone(&self.sender));
        let touch = move || {
            table.iter().for_each(Table::clear);
            send(PoolEvent::TableReady);
        };
        let thread = std::thread::Builder::new().name("prefault".to_owned());
        if thread.spawn(touch).is_err() {
            (self.sender)(PoolEvent::TableReady);
        }
    }

    fn end(
        &mut self,
        id: SearchId,
        outcome: Result<(Report, Box<Engine>), SearchFailure>,
    ) -> Result<Report, SearchFailure> {
        let mut job = self.jobs.remove(&id).unwrap_or_default();
        job.thread
            .take()
            .into_iter()
            .for_each(|thread| self.threads.put_back(thread));
        let (report, engine) = outcome?;
        if !job.has_startup_table {
            self.engines.push((job.width, engine));
        }
        Ok(report)
    }

    /// The idle engine nearest in width, or a new one. To bound memory, other idle engines are
    /// dropped while the total width exceeds twice the pool's threads.
    fn take_engine(&mut self, threads: usize) -> (usize, Box<Engine>) {
        self.engines
            .sort_by_key(|(width, _)| std::cmp::Reverse(width.abs_diff(threads)));
        let mut room = 2 * self.max_threads;
        room = room.saturating_sub(self.jobs.values().map(|job| job.width).sum());
        let fitting = self.engines.pop().filter(|&(width, _)| width <= room);
        let (width, engine) = fitting.unwrap_or_else(|| {
            (
                0,
                Box::new(Engine::with_net(self.table.clone(), Arc::clone(&self.net))),
            )
        });
        let width = width.max(threads);
        while width + self.engines.iter().map(|(width, _)| width).sum::<usize>() > room
            && !self.engines.is_empty()
        {
            self.engines.remove(0);
        }
        (width, engine)
    }
}
