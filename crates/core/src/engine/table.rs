//! The transposition table (TT): what is known about positions, shared by all threads without
//! locks.
//!
//! Racing writers may pair a key with another position's data. That is as harmless as a hash
//! collision, because a stored move is checked before it is played.
#![allow(unsafe_code)]

use std::{
    fmt, io,
    sync::{
        Arc,
        atomic::{AtomicU8, AtomicU64, Ordering::Relaxed},
    },
};

use memmap2::{MmapMut, MmapRaw};

use super::prefetch::prefetch;
use super::score::{Value, is_mate};
use crate::rules::Move;

pub(super) const MAX_MEGABYTES: usize = 1 << 20;
const SLOTS: usize = 3;
const TAG_BITS: usize = 21;
const TAG_MASK: u64 = (1 << TAG_BITS) - 1;
const AGES: u8 = 32;

/// A transposition table. Clones share its memory, and any number of games may use it at once.
#[derive(Clone)]
pub struct Table(Arc<Storage>);

struct Storage {
    memory: MmapRaw,
    /// The generation: counts searches, so that the entries of old ones are replaced first.
    age: AtomicU8,
}

/// A table that could not be made.
#[derive(Debug, thiserror::Error)]
#[error("cannot set aside {megabytes} MB for the hash table: {cause}")]
pub struct TableError {
    megabytes: usize,
    cause: io::Error,
}

impl Table {
    /// A table of this size. The system supplies the memory as it is first used.
    ///
    /// # Errors
    /// If the size is 0 or above a terabyte, or the system refuses it.
    pub fn new(megabytes: usize) -> Result<Table, TableError> {
        let bytes = megabytes
            .checked_mul(1 << 20)
            .filter(|_| (1..=MAX_MEGABYTES).contains(&megabytes));
        let memory = bytes
            .ok_or_else(|| io::Error::other(format!("the size must be from 1 to {MAX_MEGABYTES}")))
            .and_then(MmapMut::map_anon)
            .map_err(|cause| TableError { megabytes, cause })?;
        // Huge pages save most probes a TLB miss. Without them the table is only slower, so an
        // error is ignored.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Table(Arc::new(Storage {
            memory: memory.into(),
            age: AtomicU8::new(0),
        })))
    }

    /// Empties the table. This also faults in all its pages, so the next search need not wait for
    /// them.
    pub fn clear(&self) {
        for bucket in self.buckets() {
            bucket.tags.store(0, Relaxed);
            bucket.slots.iter().for_each(|slot| slot.store(0, Relaxed));
        }
        self.0.age.store(0, Relaxed);
    }

    /// Advances the generation, and returns the new search's view of the table.
    pub(super) fn begin_search(&self) -> TableView<'_> {
        TableView {
            buckets: self.buckets(),
            age: self.0.age.fetch_add(1, Relaxed) % AGES,
        }
    }

    fn buckets(&self) -> &[Bucket] {
        let memory = &self.0.memory;
        // SAFETY: the mapping is page-aligned, zeroed, lives as long as `self`, and is reached only
        // through these atomics, for which every bit pattern is valid.
        unsafe {
            std::slice::from_raw_parts(
                memory.as_mut_ptr().cast(),
                memory.len() / size_of::<Bucket>(),
            )
        }
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({} MB)", self.0.memory.len() >> 20)
    }
}

/// Half a cache line: three entries, and the low bits of their keys in one word.
#[repr(C, align(32))]
struct Bucket {
    tags: AtomicU64,
    slots: [AtomicU64; SLOTS],
}

impl Bucket {
    #[inline(always)]
    fn find(&self, key: u64) -> Option<usize> {
        let tags = self.tags.load(Relaxed);
        (0..SLOTS).find(|slot| (tags >> (slot * TAG_BITS) ^ key) & TAG_MASK == 0)
    }
}

/// How a stored score relates to the true one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bound(u8);

impl Bound {
    pub(super) const LOWER: Bound = Bound(1);
    pub(super) const UPPER: Bound = Bound(2);
    pub(super) const EXACT: Bound = Bound(3);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TtEntry {
    pub(super) mv: Move,
    pub(super) score: Value,
    pub(super) eval: Value,
    pub(super) depth: i32,
    pub(super) bound: Bound,
    /// The position has been on a principal variation.
    pub(super) tt_pv: bool,
}

impl TtEntry {
    /// Whether the true score is known to be `value` or more.
    #[inline(always)]
    pub(super) fn at_least(&self, value: Value) -> bool {
        self.bound.0 & Bound::LOWER.0 != 0 && self.score >= value
    }

    /// Whether the true score is known to be `value` or less.
    #[inline(always)]
    pub(super) fn at_most(&self, value: Value) -> bool {
        self.bound.0 & Bound::UPPER.0 != 0 && self.score <= value
    }

    /// TT cutoff: the score, if it is from a search of `depth` or more and lies outside the window.
    #[inline(always)]
    pub(super) fn cutoff(&self, alpha: Value, beta: Value, depth: i32) -> Option<Value> {
        (self.depth >= depth && (self.at_least(beta) || self.at_most(alpha))).then_some(self.score)
    }

    /// TT-adjusted evaluation: the stored score if its bound contradicts `eval`, or else `eval`.
    #[inline(always)]
    pub(super) fn refine(&self, eval: Value) -> Value {
        if !is_mate(self.score) && (self.at_least(eval) || self.at_most(eval)) {
            self.score
        } else {
            eval
        }
    }

    /// Mate score adjustment: mates are stored as distances from this position, not from the root.
    #[inline(always)]
    fn pack(&self, ply: usize, age: u8) -> u64 {
        let score = self.score + mate_sign(self.score) * ply as Value;
        u64::from(self.mv.bits())
            | u64::from(score as u16) << 16
            | u64::from(self.eval as u16) << 32
            | u64::from(self.depth as u8 + 1) << 48
            | u64::from(self.bound.0 | u8::from(self.tt_pv) << 2 | age << 3) << 56
    }

    #[inline(always)]
    fn unpack(word: u64, ply: usize) -> TtEntry {
        let score = Value::from((word >> 16) as i16);
        TtEntry {
            mv: Move::from_bits(word as u16),
            score: score - mate_sign(score) * ply as Value,
            eval: Value::from((word >> 32) as i16),
            depth: i32::from((word >> 48) as u8) - 1,
            bound: Bound((word >> 56) as u8 & 3),
            tt_pv: word >> 58 & 1 == 1,
        }
    }
}

#[inline(always)]
fn mate_sign(score: Value) -> Value {
    if is_mate(score) { score.signum() } else { 0 }
}

/// One search's access to the table.
#[derive(Clone, Copy)]
pub(super) struct TableView<'a> {
    buckets: &'a [Bucket],
    age: u8,
}

impl TableView<'_> {
    #[inline(always)]
    fn bucket(&self, key: u64) -> &Bucket {
        &self.buckets[((u128::from(key) * self.buckets.len() as u128) >> 64) as usize]
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, key: u64) {
        prefetch(self.bucket(key));
    }

    #[inline(always)]
    pub(super) fn probe(&self, key: u64, ply: usize) -> Option<TtEntry> {
        let bucket = self.bucket(key);
        let word = bucket.slots[bucket.find(key)?].load(Relaxed);
        (word != 0).then_some(TtEntry::unpack(word, ply))
    }

    #[inline(always)]
    pub(super) fn store(&self, key: u64, ply: usize, mut entry: TtEntry) {
        let bucket = self.bucket(key);
        let slot = if let Some(slot) = bucket.find(key) {
            let word = bucket.slots[slot].load(Relaxed);
            let old = TtEntry::unpack(word, ply);
            if entry.bound != Bound::EXACT
                && entry.depth + 4 <= old.depth
                && self.staleness(word) == 0
            {
                return;
            }
            if entry.mv == Move::NONE {
                entry.mv = old.mv;
            }
            slot
        } else {
            let slot = self.least_useful(bucket);
            let others = bucket.tags.load(Relaxed) & !(TAG_MASK << (slot * TAG_BITS));
            bucket
                .tags
                .store(others | (key & TAG_MASK) << (slot * TAG_BITS), Relaxed);
            slot
        };
        bucket.slots[slot].store(entry.pack(ply, self.age), Relaxed);
    }

    /// How many searches ago an entry was written.
    #[inline(always)]
    fn staleness(&self, word: u64) -> i32 {
        i32::from(self.age.wrapping_sub((word >> 59) as u8) % AGES)
    }

    #[inline(always)]
    fn least_useful(&self, bucket: &Bucket) -> usize {
        let mut least = i32::MAX;
        for (slot, word) in (0..).zip(&bucket.slots) {
            let word = word.load(Relaxed);
            let worth = if word == 0 {
                -1000
            } else {
                i32::from((word >> 48) as u8) - 4 * self.staleness(word)
            };
            least = least.min(worth << 2 | slot);
        }
        (least & 3) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::{super::score::mate_at, *};

    fn entry(depth: i32, score: Value) -> TtEntry {
        TtEntry {
            mv: Move::from_bits(77),
            score,
            eval: -12,
            depth,
            bound: Bound::LOWER,
            tt_pv: true,
        }
    }

    #[test]
    fn a_mate_is_read_back_at_its_distance_from_the_reader() {
        let table = Table::new(1).unwrap();
        let view = table.begin_search();
        view.store(9, 4, entry(3, -mate_at(10)));
        assert_eq!(view.probe(9, 2), Some(entry(3, -mate_at(8))));
        table.clear();
        assert_eq!(view.probe(9, 2), None);
    }

    #[test]
    fn a_full_bucket_gives_up_its_shallowest_entry() {
        let table = Table::new(1).unwrap();
        let view = table.begin_search();
        for (key, depth) in [(1, 5), (2, 1), (3, 9), (4, 2)] {
            view.store(key, 0, entry(depth, 0));
        }
        assert_eq!(
            [1, 2, 3, 4].map(|key| view.probe(key, 0).is_some()),
            [true, false, true, true]
        );
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        for megabytes in [0, usize::MAX] {
            assert!(
                Table::new(megabytes)
                    .unwrap_err()
                    .to_string()
                    .contains("from 1 to")
            );
        }
    }
}
