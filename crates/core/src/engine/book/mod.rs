//! The opening book: a graph of searched positions, whose scores are backed up by minimax.
//!
//! A [`Book`] has two layers. The built-in layer is probed in place, in the binary. The book's own
//! layer lies over it, and holds what was grown or learnt. The own layer keeps only raw scores and
//! results, with the moves that lead to them from the start, so it fits over any built-in book.

mod backup;
mod balance;
mod choice;
mod effort;
mod entry;
mod file;
mod grow;
mod repertoire;
mod results;
mod resumable;
mod study;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    path::Path,
    sync::{Arc, LazyLock},
};

pub use balance::Stakes;
pub(super) use choice::BookProbe;
pub use choice::{Candidate, Variety};
pub use entry::{Coverage, MATE};
pub use file::BookError;
pub use grow::{Grower, Root};
pub use repertoire::{
    MAX_VERIFICATION_NODES, Refutation, RepertoireChoice, RepertoireMark, RepertoireMove,
    RepertoireMoves,
};
pub use resumable::ResumableSearch;
pub use study::{Study, StudyResult};

use self::entry::{BookEntry, BookMove};
use crate::rules::{Game, Position, RuleSet};
use backup::Graph;
use file::Packed;

pub const MAX_BUILT_IN_BYTES: usize = 2_000_000;
/// The fewest nodes, about a second's worth, for a book search whose moves are played. With fewer,
/// a book move would replace a deeper search in the game.
pub const MIN_SOUND_NODES: u64 = 1_000_000;

static BUILT_IN: LazyLock<Arc<Book>> = LazyLock::new(|| {
    // A test checks every byte, so that start-up need not.
    let base = Packed::unchecked(include_bytes!("dropmate.book"));
    Arc::new(Book {
        base: base.expect("the built-in book has a header"),
        ..Book::default()
    })
});

/// Positions by their keys. The default book is empty, and has no built-in layer.
#[derive(Clone, Default)]
pub struct Book {
    base: Packed<'static>,
    own: BTreeMap<u64, BookEntry>,
    /// The minimax values by position key. Until the first back-up, the values stored in `base`
    /// apply.
    values: HashMap<u64, i16>,
    /// A logical clock that ticks for each line stored, and tells which was used least recently.
    clock: u32,
}

impl Book {
    pub fn built_in() -> Arc<Book> {
        Arc::clone(&BUILT_IN)
    }

    /// The book in a file, on its own.
    pub fn read(path: &Path) -> Result<Book, BookError> {
        Book::default().with_bytes(&file::read(path)?)
    }

    /// The book in a file, laid over the built-in one.
    pub fn read_over_built_in(path: &Path) -> Result<Book, BookError> {
        BUILT_IN.with_bytes(&file::read(path)?)
    }

    /// This book's built-in layer, with the contents of a file as the own layer.
    pub fn with_bytes(&self, bytes: &[u8]) -> Result<Book, BookError> {
        let own: BTreeMap<u64, BookEntry> = Packed::checked(bytes)?.entries().collect();
        let mut book = Book {
            base: self.base,
            clock: own.values().map(|entry| entry.used).max().unwrap_or(0),
            own,
            values: HashMap::new(),
        };
        book.back_up();
        Ok(book)
    }

    /// The own layer as a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::pack(&self.own, |key| self.value(key))
    }

    /// How many positions the built-in layer holds.
    pub fn built_in_positions(&self) -> usize {
        self.base.len()
    }

    /// How many positions the own layer holds.
    pub fn own_positions(&self) -> usize {
        self.own.len()
    }

    /// How well the book knows a position, if at all.
    pub fn coverage(&self, position: &Position) -> Option<Coverage> {
        self.entry(position.key()).map(|entry| entry.coverage)
    }

    /// Merges the searches of a working copy, and keeps this book's game results. So two processes
    /// can work on copies of one file without undoing each other's work.
    pub fn absorb(&mut self, copy: &Book) {
        for (&key, entry) in &copy.own {
            self.own.entry(key).or_default().add_searches(entry);
        }
        self.clock = self.clock.max(copy.clock);
        self.back_up();
    }

    /// Least recently used eviction, down to `limit` own positions. A line is evicted from its end,
    /// so the remaining positions stay reachable. Lines that lead only to unsound searches go first,
    /// however new they are.
    pub fn forget_beyond(&mut self, limit: usize) {
        if self.own.len() <= limit {
            return;
        }
        let graph = Graph::of(self);
        let has_result = |known: &BookMove| *known != BookMove::new(known.mv, known.score);
        let is_played_from =
            |entry: &BookEntry| entry.effort.is_sound || entry.moves.iter().any(has_result);
        let useful = graph.with_ancestors(|key| self.own.get(&key).is_some_and(is_played_from));
        let mut kept = Vec::from_iter(graph.keys().filter(|key| self.own.contains_key(key)));
        kept.sort_by_key(|key| std::cmp::Reverse((useful.contains(key), self.own[key].used)));
        kept.truncate(limit);
        kept.sort_unstable();
        self.own.retain(|key, _| kept.binary_search(key).is_ok());
        self.drop_dead_links();
        self.back_up();
    }

    /// Forgets the results of the line's last move, and the own positions that can be reached only
    /// through the position after it. Returns whether anything was known.
    pub fn forget_line(&mut self, line: &Game) -> bool {
        let ([.., before, end], Some(&mv)) = (line.positions(), line.moves().last()) else {
            return false;
        };
        let (kept, count) = (Graph::of(self).reachable_without(end.key()), self.own.len());
        self.own.retain(|key, _| kept.contains(key));
        let last = self.own_move(before, mv).map(|known| {
            let cleared = BookMove::new(mv, known.score);
            std::mem::replace(known, cleared) != cleared
        });
        self.drop_dead_links();
        self.back_up();
        last == Some(true) || self.own.len() < count
    }

    /// Takes out the moves that only led to forgotten positions.
    fn drop_dead_links(&mut self) {
        for (key, mv) in Graph::of(self).dead_links() {
            if let Some(entry) = self.own.get_mut(&key) {
                entry.moves.retain(|known| known.mv != mv);
            }
        }
    }

    fn has(&self, key: u64) -> bool {
        self.own.contains_key(&key) || self.base.has(key)
    }

    /// Both layers' knowledge of a position.
    fn entry(&self, key: u64) -> Option<BookEntry> {
        let mut own = self.own.get(&key).cloned();
        if let Some(base) = self.base.entry(key) {
            own.get_or_insert_default().add_searches(&base);
        }
        own
    }

    /// The backed-up value of a position, for the side to move.
    fn value(&self, key: u64) -> Option<i16> {
        (self.values.get(&key).copied()).or_else(|| self.base.value(key))
    }

    /// Stores the moves of `line`, marks it as just used, and gives the entry of its last position.
    fn link(&mut self, line: &Game) -> &mut BookEntry {
        self.clock = self.clock.saturating_add(1);
        for (position, &mv) in line.positions().iter().zip(line.moves()) {
            let entry = self.own.entry(position.key()).or_default();
            entry.used = self.clock;
            entry.link(mv);
        }
        let last = self.own.entry(line.position().key()).or_default();
        last.used = self.clock;
        last
    }
}

impl fmt::Debug for Book {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (built_in, own) = (self.built_in_positions(), self.own_positions());
        write!(f, "Book({built_in} built-in and {own} own positions)")
    }
}

/// A thread with the stack that a search needs.
pub fn study_thread() -> std::thread::Builder {
    super::search::search_thread().name("study".to_owned())
}

/// The root of every book line. It is under Lichess's rules, so no position under the strict rules
/// is ever in a book.
pub fn start() -> Position {
    Position::start(RuleSet::Lichess)
}
