//! The search: finds the best move of a game within given limits.
//!
//! ```
//! # use dropmate_core as dropmate;
//! use dropmate::engine::{Control, Engine, Limits, Score, Table};
//! use dropmate::rules::{Game, Position, RuleSet};
//!
//! let position = Position::from_fen("6rk/6pp/8/8/8/8/8/4K3[N] w", RuleSet::Lichess)?;
//! let mut engine = Engine::new(Table::new(16)?);
//! let report = engine.search(&Game::new(position), &Limits::default().depth(4), &Control::new(), |_| {});
//! assert_eq!(report.best_move(), Some(position.parse_uci("N@f7")?));
//! assert_eq!(report.score(), Some(Score::Mate(1)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attack_maps;
#[cfg(not(feature = "test-support"))]
mod bench;
#[cfg(feature = "test-support")]
#[doc(hidden)]
pub mod bench;
#[doc(hidden)]
pub mod book;
mod control;
mod correction;
mod history;
mod huge_pages;
mod level;
mod limits;
mod mate_in_one;
mod move_picker;
#[doc(hidden)]
pub mod nnue;
mod pair;
mod params;
#[doc(hidden)]
pub mod policy;
mod prefetch;
#[doc(hidden)]
pub mod pruning_net;
mod report;
mod score;
mod search;
mod see;
mod sides;
mod table;
#[doc(hidden)]
pub mod time;
#[doc(hidden)]
pub mod turning_point;
#[doc(hidden)]
pub mod uci;

use std::{sync::Arc, thread};

pub use control::Control;
#[doc(hidden)]
pub use level::is_recapture;
pub use level::{Level, LevelError};
pub use limits::Limits;
#[doc(hidden)]
pub use params::tunable;
pub use report::{Line, Report};
pub use score::Score;
#[doc(hidden)]
pub use search::{Leaf, search_thread, threads_that_fit};
#[doc(hidden)]
pub use see::exchange_value;
pub use table::{Table, TableError};
pub use time::Clock;

use crate::{rules::Game, with_best_cpu};
use level::LevelCandidates;
use nnue::Net;
use search::{Searcher, SharedSearch, ThreadData};

#[doc(hidden)]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A searcher with its own history tables (about 5 MB a thread) and a [`Table`].
pub struct Engine {
    table: Table,
    net: Arc<Net>,
    /// The tables of each search thread that has been used so far.
    threads: Vec<ThreadData>,
}

impl Engine {
    /// An engine that keeps what it finds in `table`, which other engines may share.
    pub fn new(table: Table) -> Engine {
        Engine::with_net(table, Net::embedded())
    }

    #[doc(hidden)]
    pub fn with_net(table: Table, net: Arc<Net>) -> Engine {
        Engine {
            table,
            net,
            threads: Vec::new(),
        }
    }

    /// A new engine with the same net, which shares nothing else with this one.
    #[doc(hidden)]
    pub fn with_same_net(&self, table: Table) -> Engine {
        Engine::with_net(table, Arc::clone(&self.net))
    }

    /// Forgets all that earlier searches learnt, the table included. On one thread, the next
    /// search to a depth or a node count then always gives the same result.
    pub fn reset(&mut self) {
        self.table.clear();
        self.threads.iter_mut().for_each(ThreadData::clear);
    }

    /// Searches the game's last position, blocking until a limit is reached or `control` stops it.
    ///
    /// `progress` is called after each finished depth. The report has a move whenever one is legal.
    ///
    /// The search runs on the caller's thread, and needs 1 MB of stack, or 8 MB in an unoptimised
    /// build.
    pub fn search(
        &mut self,
        game: &Game,
        limits: &Limits,
        control: &Control,
        mut progress: impl FnMut(&Report),
    ) -> Report {
        let limits = &match limits.probe_book(game) {
            book::BookProbe::Play(line) => return Report::from_book(line),
            book::BookProbe::Avoid(moves) => limits.avoiding(game, &moves),
        };
        let table = self.table.clone();
        let candidates = LevelCandidates::draw(game, limits, &self.net);
        let restricted =
            (candidates.as_ref()).map_or_else(|| limits.clone(), |it| it.restrict(limits));
        let shared = SharedSearch::new(game, restricted, control, &table);
        // A lower level searches more lines than were asked for, to choose among them.
        let wanted = limits.multi_pv.max(1);
        let mut report = self.run(&shared, &mut |report| {
            let lines = report.lines.iter().take(wanted).cloned().collect();
            progress(&Report { lines, ..*report });
        });
        if let Some(candidates) = candidates {
            candidates.choose(&mut report.lines);
        }
        report.lines.truncate(wanted);
        report
    }

    /// [`Engine::search`], which also gives the main thread's leaves.
    #[doc(hidden)]
    pub fn search_with_leaves(&mut self, game: &Game, limits: &Limits) -> (Report, Vec<Leaf>) {
        self.main_thread().leaves = Some(Vec::new());
        let report = self.search(game, limits, &Control::new(), |_| {});
        (report, self.main_thread().leaves.take().unwrap_or_default())
    }

    /// The quiescence search's score of the game's last position, in centipawns. What
    /// [`Engine::search`] has left in the table and the correction history counts in it.
    #[doc(hidden)]
    pub fn quiescence(&mut self, game: &Game) -> i32 {
        let (control, table, net) = (Control::new(), self.table.clone(), Arc::clone(&self.net));
        let shared = SharedSearch::new(game, Limits::default(), &control, &table);
        with_best_cpu!(|cpu| Searcher::new(cpu, &shared, &net, self.main_thread()).run_quiescence())
    }

    /// The main thread's pruning net, for training it.
    #[doc(hidden)]
    pub fn pruner(&mut self) -> &mut pruning_net::Pruner {
        &mut self.main_thread().pruner
    }

    fn main_thread(&mut self) -> &mut ThreadData {
        if self.threads.is_empty() {
            self.threads.push(ThreadData::new());
        }
        &mut self.threads[0]
    }

    /// Lazy SMP: every thread searches the same root, and the helpers only fill the table.
    fn run(&mut self, shared: &SharedSearch<'_>, progress: &mut dyn FnMut(&Report)) -> Report {
        let (mut threads, net) = (shared.threads(), &*self.net);
        if self.threads.len() < threads {
            threads = threads_that_fit(threads, 0).max(self.threads.len());
            self.threads.resize_with(threads, ThreadData::new);
        }
        let (main, helpers) = self.threads[..threads]
            .split_first_mut()
            .expect("there is a thread");
        let report = thread::scope(|scope| {
            // The guard stops the helper threads on a panic too. Otherwise the scope would wait for
            // them for ever.
            let _finished = shared.finish_on_drop();
            for data in helpers {
                // A helper thread that cannot be spawned only weakens the search, so the error is
                // ignored.
                let _ = search_thread().spawn_scoped(scope, || {
                    with_best_cpu!(|cpu| Searcher::new(cpu, shared, net, data).run_helper())
                });
            }
            with_best_cpu!(|cpu| Searcher::new(cpu, shared, net, main).run_main(progress))
        });
        // The node count is read again, since the helper threads add their last nodes as they end.
        Report {
            fail_high: report.fail_high,
            ..shared.report(report.depth, report.lines)
        }
    }
}
