//! Runs the searches of an analysis, on one thread or several.
//!
//! Each search begins with an empty table. So even one game spreads over the threads, and gives the
//! same review on any number of them.

use super::deepening::{Deepening, SearchStage};
use super::judgement::{Review, judge};
use super::tree::{ScoredLine, best_line, game_until};
use crate::engine::{
    Control, Engine, Limits, Report, Table, TableError, search_thread, threads_that_fit,
};
use crate::rules::Game;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{io, panic, thread};

/// The nodes of the deepest search in a position.
pub const DEFAULT_NODES: u64 = 200_000;
/// A game with more positions gets fewer nodes in each when a running bot analyses it.
const BACKGROUND_POSITIONS: u64 = 160;
/// A megabyte of table holds what a search of this many nodes finds.
const NODES_PER_MEGABYTE: u64 = 50_000;
const MAX_TABLE_MEGABYTES: u64 = 64;
/// Each round of searches counts for one part in this many of the progress that is left.
const ROUND_SHARE: usize = 3;

/// Makes one search, and may block. It returns `None` to give the analysis up.
pub trait Search: Fn(&mut Engine, &Game, &Limits) -> Option<Report> + Sync {}

impl<F: Fn(&mut Engine, &Game, &Limits) -> Option<Report> + Sync> Search for F {}

/// The [`Search`] that waits for nothing.
pub fn search_now(engine: &mut Engine, game: &Game, limits: &Limits) -> Option<Report> {
    Some(engine.search(game, limits, &Control::new(), |_| {}))
}

/// [`DEFAULT_NODES`], or fewer for a very long game.
pub fn background_nodes(game: &Game) -> u64 {
    DEFAULT_NODES.min(DEFAULT_NODES * BACKGROUND_POSITIONS / game.positions().len() as u64)
}

/// The review that [`Analyser::review`] gives, made on the caller's thread. Returns `None` if there
/// is no memory for a table, or `search` gave up.
pub fn analyse(
    game: &Game,
    nodes: u64,
    mut search: impl FnMut(&mut Engine, &Game, &Limits) -> Option<Report>,
) -> Option<Review> {
    let mut engine = Engine::new(Table::new(table_megabytes(nodes)).ok()?);
    let mut analysis = Deepening::new(game, nodes);
    loop {
        let round = analysis.pending();
        if round.is_empty() {
            return Some(judge(&analysis.tree, nodes));
        }
        for (ply, effort) in round {
            let found = alternative(&mut engine, game, ply, effort.nodes(nodes), &mut search)?;
            analysis.record(ply, effort, found);
        }
    }
}

fn table_megabytes(nodes: u64) -> usize {
    (nodes / NODES_PER_MEGABYTE).clamp(1, MAX_TABLE_MEGABYTES) as usize
}

fn alternative(
    engine: &mut Engine,
    game: &Game,
    ply: usize,
    nodes: u64,
    mut search: impl FnMut(&mut Engine, &Game, &Limits) -> Option<Report>,
) -> Option<Option<ScoredLine>> {
    engine.reset();
    let played = game.moves().get(ply..=ply).unwrap_or_default();
    let mut search = |game: &Game, limits: &Limits| search(engine, game, limits);
    best_line(&game_until(game, ply), played, nodes, &mut search)
}

pub struct Analyser {
    /// One for each thread.
    engines: Vec<Engine>,
    nodes: u64,
}

impl Analyser {
    /// Searches up to `nodes` nodes at a time, on as many of `threads` as there is room for.
    pub fn new(nodes: u64, threads: usize) -> Result<Analyser, TableError> {
        let megabytes = table_megabytes(nodes);
        let engines = (0..threads_that_fit(threads, megabytes))
            .map(|_| Table::new(megabytes).map(Engine::new));
        let engines = engines.collect::<Result<_, _>>()?;
        Ok(Analyser { engines, nodes })
    }

    pub fn threads(&self) -> usize {
        self.engines.len()
    }

    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// One review for each game. As the work goes on, `progress` is called as many times as the
    /// games have positions.
    ///
    /// # Errors
    /// If the system has no thread to give.
    pub fn review(
        &mut self,
        games: &[&Game],
        progress: impl Fn() + Sync,
    ) -> io::Result<Vec<Review>> {
        self.review_with(games, progress, search_now)
    }

    /// Like [`Self::review`], with each search made by `search`. It fails if that gives up.
    pub fn review_with(
        &mut self,
        games: &[&Game],
        progress: impl Fn() + Sync,
        search: impl Search,
    ) -> io::Result<Vec<Review>> {
        let mut analyses =
            Vec::from_iter(games.iter().map(|game| Deepening::new(game, self.nodes)));
        let mut steps_left: usize = games.iter().map(|game| game.positions().len()).sum();
        loop {
            let round = analyses.iter().enumerate().flat_map(|(index, analysis)| {
                (analysis.pending().into_iter()).map(move |(ply, effort)| (index, ply, effort))
            });
            let round: Vec<(usize, usize, SearchStage)> = round.collect();
            if round.is_empty() {
                (0..steps_left).for_each(|_| progress());
                return Ok(analyses
                    .iter()
                    .map(|it| judge(&it.tree, self.nodes))
                    .collect());
            }
            let (steps, finished) = (steps_left / ROUND_SHARE, AtomicUsize::new(0));
            let (nodes, steps_after) = (self.nodes, |searches| steps * searches / round.len());
            let found = self.map(&round, |engine, &(index, ply, effort)| {
                let found = alternative(engine, games[index], ply, effort.nodes(nodes), &search);
                let before = finished.fetch_add(1, Relaxed);
                (steps_after(before)..steps_after(before + 1)).for_each(|_| progress());
                found
            })?;
            steps_left -= steps;
            for (&(index, ply, effort), found) in round.iter().zip(found) {
                analyses[index].record(ply, effort, found);
            }
        }
    }

    /// The result of `work` for each task, in order, made on all the threads.
    ///
    /// # Errors
    /// If the system has no thread to give, or `work` gives up.
    pub fn map<T: Sync, R: Send>(
        &mut self,
        tasks: &[T],
        work: impl Fn(&mut Engine, &T) -> Option<R> + Sync,
    ) -> io::Result<Vec<R>> {
        let next = AtomicUsize::new(0);
        let take_tasks = |engine: &mut Engine| {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            (indices.map_while(|index| Some((index, tasks.get(index)?))))
                .map(|(index, task)| Some((index, work(engine, task)?)))
                .collect::<Option<Vec<_>>>()
        };
        let mut results = thread::scope(|scope| {
            let threads = (self.engines.iter_mut().take(tasks.len()))
                .map(|engine| search_thread().spawn_scoped(scope, || take_tasks(engine)));
            let mut results = Vec::new();
            for thread in threads.collect::<io::Result<Vec<_>>>()? {
                let found = (thread.join()).unwrap_or_else(|cause| panic::resume_unwind(cause));
                results.extend(found.ok_or_else(|| io::Error::other("the search was given up"))?);
            }
            io::Result::Ok(results)
        })?;
        results.sort_by_key(|&(index, _)| index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
