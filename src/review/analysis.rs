//! Searches every position of some games, on several threads.
//!
//! Backward analysis: a position is searched just after its successor and with the same table, so
//! the search knows what became of the move that was played, even beyond its own horizon. The unit
//! of work is a chunk of consecutive positions, each begun with an empty table. That spreads even
//! one game over the threads, and gives the same review on any number of them.

use super::judgement::{Evaluation, Review, judge};
use crate::engine::{
    Control, Engine, Limits, Report, Score, Table, TableError, search_thread, threads_that_fit,
};
use crate::rules::{Game, Outcome};
use std::sync::{Mutex, PoisonError};
use std::{io, thread};

/// A longer chunk carries knowledge further back, and a shorter one keeps more threads busy.
const CHUNK_POSITIONS: usize = 8;
/// A megabyte of table holds what a chunk's searches find at this many nodes each.
const NODES_PER_MEGABYTE: u64 = 20_000;
const MAX_TABLE_MEGABYTES: u64 = 64;

pub struct Analyser {
    /// One for each thread.
    engines: Vec<Engine>,
    limits: Limits,
}

/// Consecutive positions of a game, and where their evaluations go.
struct Chunk<'a> {
    game: &'a Game,
    first_ply: usize,
    evaluations: &'a mut [Evaluation],
}

impl Analyser {
    /// Searches `nodes` nodes in each position, on as many of `threads` as there is room for.
    pub fn new(nodes: u64, threads: usize) -> Result<Analyser, TableError> {
        let megabytes = (nodes / NODES_PER_MEGABYTE).clamp(1, MAX_TABLE_MEGABYTES) as usize;
        let engines = (0..threads_that_fit(threads, megabytes))
            .map(|_| Table::new(megabytes).map(Engine::new));
        Ok(Analyser {
            engines: engines.collect::<Result<_, _>>()?,
            limits: Limits::default().nodes(nodes),
        })
    }

    pub fn threads(&self) -> usize {
        self.engines.len()
    }

    /// One review for each game. `progress` is called once for each position that is done.
    ///
    /// # Errors
    /// If the system has no thread to give.
    pub fn review(
        &mut self,
        games: &[&Game],
        progress: impl Fn() + Sync,
    ) -> io::Result<Vec<Review>> {
        let search = |engine: &mut Engine, game: &Game, limits: &Limits| {
            Some(engine.search(game, limits, &Control::new(), |_| {}))
        };
        self.review_with(games, progress, search)
    }

    /// Like [`Self::review`], with each search made by `search`. A position for which `search`
    /// returns `None` scores 0.
    pub fn review_with(
        &mut self,
        games: &[&Game],
        progress: impl Fn() + Sync,
        search: impl Fn(&mut Engine, &Game, &Limits) -> Option<Report> + Sync,
    ) -> io::Result<Vec<Review>> {
        let blank = without_line(Score::Centipawns(0));
        let mut evaluations =
            Vec::from_iter((games.iter()).map(|game| vec![blank.clone(); game.positions().len()]));
        let chunks = (games.iter().zip(&mut evaluations)).flat_map(|(game, evaluations)| {
            let chunks = evaluations.chunks_mut(CHUNK_POSITIONS).enumerate();
            chunks.map(|(index, evaluations)| Chunk {
                game,
                first_ply: index * CHUNK_POSITIONS,
                evaluations,
            })
        });
        let queue = Mutex::new(chunks);
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        thread::scope(|scope| {
            self.engines.iter_mut().try_for_each(|engine| {
                let work = || {
                    while let Some(chunk) = next() {
                        engine.reset();
                        chunk.search(|game| search(engine, game, &self.limits), &progress);
                    }
                };
                search_thread().spawn_scoped(scope, work).map(drop)
            })
        })?;
        let judged = games.iter().zip(&evaluations);
        Ok(judged.map(|(game, found)| judge(game, found)).collect())
    }
}

impl Chunk<'_> {
    fn search(self, mut search: impl FnMut(&Game) -> Option<Report>, progress: impl Fn()) {
        // The position after the chunk is searched too, only to fill the table.
        let mut game = self.game.clone();
        let last_ply = (self.first_ply + self.evaluations.len()).min(game.moves().len());
        for ply in (self.first_ply..=last_ply).rev() {
            while game.moves().len() > ply {
                game.undo();
            }
            // Only the last position can end the game: a claimable draw before it was not claimed.
            let found = match game.outcome().filter(|_| ply == self.game.moves().len()) {
                Some(Outcome::Checkmate { .. }) => without_line(Score::Mate(0)),
                Some(_) => without_line(Score::Centipawns(0)),
                None => search(&game).map_or(without_line(Score::Centipawns(0)), evaluation),
            };
            if let Some(slot) = self.evaluations.get_mut(ply - self.first_ply) {
                *slot = found;
                progress();
            }
        }
    }
}

fn evaluation(report: Report) -> Evaluation {
    let best = (report.lines.into_iter().next()).expect("a game that is not over has a move");
    Evaluation {
        score: best.score,
        line: best.moves,
    }
}

fn without_line(score: Score) -> Evaluation {
    Evaluation {
        score,
        line: Vec::new(),
    }
}
