//! What a caller asks of a search.

use std::{sync::Arc, time::Duration};

use super::{
    Level,
    book::{Book, BookProbe, Variety},
    time::{Clock, TimeLimits},
};
use crate::rules::{Game, Move};

/// When to stop, and how to search. The first limit that is reached ends the search; the default
/// has none.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Limits {
    pub(super) clock: Option<Clock>,
    pub(super) time_limits: Option<TimeLimits>,
    pub(super) moves_to_go: Option<u32>,
    pub(super) move_time: Option<Duration>,
    pub(super) depth: Option<u32>,
    pub(super) nodes: Option<u64>,
    pub(super) soft_nodes: Option<u64>,
    pub(super) prune_root: bool,
    pub(super) mate: Option<u32>,
    /// If not empty, the only moves that are tried at the root.
    pub(super) search_moves: Vec<Move>,
    /// Moves that neither the book nor the search chooses, unless no other is legal.
    pub(super) banned: Vec<Move>,
    pub(super) threads: usize,
    pub(super) multi_pv: usize,
    pub(super) level: Level,
    pub(super) level_seed: u64,
    /// The opening book, its variety, and the seed that chooses among its moves.
    pub(super) book: Option<(Arc<Book>, Variety, u64)>,
}

impl Limits {
    /// Lets the engine budget its time from a clock.
    pub fn clock(self, clock: Clock) -> Limits {
        Limits {
            clock: Some(clock),
            ..self
        }
    }

    /// Uses these limits in place of those that would be derived from the clock.
    #[doc(hidden)]
    pub fn time_limits(self, time_limits: TimeLimits) -> Limits {
        Limits {
            time_limits: Some(time_limits),
            ..self
        }
    }

    /// Stops after this long.
    pub fn move_time(self, time: Duration) -> Limits {
        Limits {
            move_time: Some(time),
            ..self
        }
    }

    /// Stops after this depth, in plies.
    pub fn depth(self, plies: u32) -> Limits {
        Limits {
            depth: Some(plies),
            ..self
        }
    }

    /// Stops within a few hundred nodes after this many.
    pub fn nodes(self, nodes: u64) -> Limits {
        Limits {
            nodes: Some(nodes),
            ..self
        }
    }

    /// Starts no new depth after this many nodes.
    #[doc(hidden)]
    pub fn soft_nodes(self, nodes: u64) -> Limits {
        Limits {
            soft_nodes: Some(nodes),
            ..self
        }
    }

    /// Prunes at the root as at any other node. In a search of a few hundred nodes, trying every
    /// root move at every depth would use most of the nodes.
    #[doc(hidden)]
    pub fn prune_root(self) -> Limits {
        Limits {
            prune_root: true,
            ..self
        }
    }

    /// Searches on this many threads, the calling one included.
    pub fn threads(self, threads: usize) -> Limits {
        Limits { threads, ..self }
    }

    /// Reports this many of the best moves, each with its line.
    pub fn multi_pv(self, lines: usize) -> Limits {
        Limits {
            multi_pv: lines,
            ..self
        }
    }

    /// Plays at a level. Below full strength, `seed` decides among the plausible moves.
    pub fn level(self, level: Level, seed: u64) -> Limits {
        Limits {
            level,
            level_seed: seed,
            ..self
        }
    }

    /// Answers at once from the opening book where it can; `seed` decides among its moves. The book
    /// is not used below full strength, or when several lines are asked for.
    pub fn book(self, seed: u64) -> Limits {
        self.book_from(Book::built_in(), Variety::Wide, seed)
    }

    /// [`Limits::book`] with any book. A learnt book may also exclude refuted moves from the
    /// search.
    #[doc(hidden)]
    pub fn book_from(self, book: Arc<Book>, variety: Variety, seed: u64) -> Limits {
        Limits {
            book: Some((book, variety, seed)),
            ..self
        }
    }

    /// Leaves these moves out of the book and the search, unless no other is legal.
    #[doc(hidden)]
    pub fn banning(self, banned: Vec<Move>) -> Limits {
        Limits { banned, ..self }
    }

    /// Probes the book, unless this search is for analysis or below full strength.
    pub(super) fn probe_book(&self, game: &Game) -> BookProbe {
        let is_analysis = self.multi_pv > 1 || self.mate.is_some() || !self.search_moves.is_empty();
        match &self.book {
            Some((book, variety, seed)) if self.level == Level::FULL && !is_analysis => {
                book.probe(game, *variety, *seed, &self.banned)
            }
            _ => BookProbe::Avoid(self.banned.clone()),
        }
    }

    /// These limits with `moves` left out at the root, unless no other is legal.
    #[doc(hidden)]
    pub fn avoiding(&self, game: &Game, moves: &[Move]) -> Limits {
        let mut limits = self.clone();
        if !moves.is_empty() {
            limits.search_moves = game.position().legal_moves();
            limits.search_moves.retain(|mv| !moves.contains(mv));
        }
        limits
    }
}
