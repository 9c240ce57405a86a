//! Perft: counting the legal move sequences of a given length.

use super::{Move, Position, Role, Square, bitboard::Bitboard, movegen::MoveSink};
use crate::{cpu::Cpu, with_best_cpu};

struct MoveCounter(u64);

impl MoveSink for MoveCounter {
    #[inline(always)]
    fn one(&mut self, _: Role, _: Move) {
        self.0 += 1;
    }

    #[inline(always)]
    fn piece_moves(&mut self, role: Role, _: Square, targets: Bitboard) {
        self.drops(role, targets);
    }

    #[inline(always)]
    fn pawn_moves(&mut self, _: i8, targets: Bitboard) {
        self.drops(Role::Pawn, targets);
    }

    #[inline(always)]
    fn drops(&mut self, _: Role, targets: Bitboard) {
        self.0 += u64::from(targets.count_ones());
    }
}

impl Position {
    /// The number of legal move sequences that are `depth` plies long. Draws end no sequence.
    pub fn perft(&self, depth: u8) -> u64 {
        if depth == 0 {
            1
        } else {
            with_best_cpu!(|cpu| count(cpu, self, depth, &mut Vec::new()))
        }
    }
}

/// Perft with bulk counting at the leaves. `pending` is a move stack that all plies share.
fn count(cpu: impl Cpu, position: &Position, depth: u8, pending: &mut Vec<Move>) -> u64 {
    cpu.run(
        #[inline(always)]
        || {
            let mut total = MoveCounter(0);
            if depth == 1 {
                position.generate_all(&mut total);
                return total.0;
            }
            let start = pending.len();
            position.generate_all(pending);
            for index in start..pending.len() {
                let mut next = *position;
                next.make(pending[index]);
                total.0 += count(cpu, &next, depth - 1, pending);
            }
            pending.truncate(start);
            total.0
        },
    )
}
