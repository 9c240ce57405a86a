//! The move stack: the scored move lists of all nodes on the current line, in one allocation.

use crate::{
    engine::score::MAX_PLY,
    rules::{Move, movegen::MAX_MOVES},
};

/// How many move scores are compared in one SIMD step.
const LANES: usize = 16;

/// The generated but untried moves of every node on the current line, each packed as
/// `score << 16 | move`. A node's moves lie above its parent's.
pub(in crate::engine) struct MoveStack {
    entries: Box<[i32]>,
    top: usize,
}

impl MoveStack {
    pub(in crate::engine) fn new() -> MoveStack {
        // A ply can hold two nodes, since a singular search visits its own position again.
        MoveStack {
            entries: vec![0; 2 * MAX_PLY * MAX_MOVES + LANES].into(),
            top: 0,
        }
    }

    pub(in crate::engine) fn clear(&mut self) {
        self.top = 0;
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.top
    }

    /// Pops the moves at or above `start`.
    #[inline(always)]
    pub(super) fn truncate(&mut self, start: usize) {
        self.top = start;
    }

    /// The move at `index`, if that is below `end`.
    #[inline(always)]
    pub(super) fn get_below(&self, index: usize, end: usize) -> Option<Move> {
        let entry = *self.entries[..end].get(index)?;
        Some(Move::from_bits(entry as u16))
    }

    /// Puts `mv` at `index`, and moves the entry that was there to the top.
    #[inline(always)]
    pub(super) fn swap_insert(&mut self, index: usize, mv: Move) {
        self.push(mv, 0);
        self.entries.swap(index, self.top - 1);
    }

    #[inline(always)]
    pub(super) fn push(&mut self, mv: Move, score: i32) {
        self.entries[self.top] = score.clamp(-0x8000, 0x7fff) << 16 | i32::from(mv.bits());
        self.top += 1;
    }

    /// Removes the highest-scored move at or above `start`, and returns it with its score.
    #[inline(always)]
    pub(super) fn take_best(&mut self, start: usize) -> Option<(Move, i32)> {
        let count = self.top - start;
        if count == 0 {
            return None;
        }
        // Selection sort step: packing the index under the score turns argmax into a max, which
        // vectorises. Whole vectors are read, since a loop over the remainder would be mispredicted.
        let entries = &mut self.entries[start..][..count.next_multiple_of(LANES)];
        let mut best = [i32::MIN; LANES];
        for (chunk, entries) in entries.as_chunks::<LANES>().0.iter().enumerate() {
            for lane in 0..LANES {
                let index = (chunk * LANES + lane) as i32;
                let key = entries[lane] & !0xffff | index;
                best[lane] = best[lane].max(if index < count as i32 { key } else { i32::MIN });
            }
        }
        let best = best.into_iter().fold(i32::MIN, i32::max);
        self.top -= 1;
        let last = entries[count - 1];
        let entry = std::mem::replace(&mut entries[(best & 0xffff) as usize], last);
        Some((Move::from_bits(entry as u16), entry >> 16))
    }

    /// Filters the moves at or above `start` by `keep`.
    #[inline(always)]
    pub(super) fn retain(&mut self, start: usize, keep: impl Fn(Move) -> bool) {
        let end = std::mem::replace(&mut self.top, start);
        for index in start..end {
            let entry = self.entries[index];
            self.entries[self.top] = entry;
            self.top += usize::from(keep(Move::from_bits(entry as u16)));
        }
    }
}
