//! The squares that pieces attack. All tables are built at compile time.
//!
//! Sliders use kindergarten bitboards: a multiplication gathers one line's occupancy into the index
//! of a table. Each square has its own tables, 130 KB in all, so a result needs no mask or shift.

use super::{
    Color, Role, Square,
    bitboard::{BACK_RANKS, Bitboard, Bitboards, FILE_A, FILE_H, forward, sideways},
};

/// A step, as files and ranks.
type Direction = (i32, i32);

const KNIGHT_STEPS: [Direction; 8] = [
    (1, 2),
    (2, 1),
    (2, -1),
    (1, -2),
    (-1, -2),
    (-2, -1),
    (-2, 1),
    (-1, 2),
];
const KING_STEPS: [Direction; 8] = [
    (1, 0),
    (1, 1),
    (0, 1),
    (-1, 1),
    (-1, 0),
    (-1, -1),
    (0, -1),
    (1, -1),
];

/// The squares along `step` from `square`, up to and including the first of `blockers`.
const fn ray(square: usize, step: Direction, blockers: Bitboard) -> Bitboard {
    let (mut file, mut rank, mut set) = (square as i32 % 8, square as i32 / 8, 0);
    while set & blockers == 0 {
        (file, rank) = (file + step.0, rank + step.1);
        if file < 0 || file > 7 || rank < 0 || rank > 7 {
            break;
        }
        set |= 1 << (rank * 8 + file);
    }
    set
}

const fn both_ways(square: usize, step: Direction, blockers: Bitboard) -> Bitboard {
    ray(square, step, blockers) | ray(square, (-step.0, -step.1), blockers)
}

const fn leaps(square: usize, steps: [Direction; 8]) -> Bitboard {
    let (mut set, mut i) = (0, 0);
    while i < 8 {
        set |= ray(square, steps[i], !0);
        i += 1;
    }
    set
}

/// The ray from `from` that passes `to`, cut at the first of `blockers`; empty if there is none.
const fn ray_through(from: usize, to: usize, blockers: Bitboard) -> Bitboard {
    let step = (
        (to as i32 % 8 - from as i32 % 8).signum(),
        (to as i32 / 8 - from as i32 / 8).signum(),
    );
    let set = if from == to {
        0
    } else {
        ray(from, step, blockers)
    };
    if set >> to & 1 == 1 { set } else { 0 }
}

/// An array of bitboards, or of arrays of them, computed from their index at compile time.
macro_rules! table {
    ($len:expr, $blank:expr, |$i:ident| $value:expr) => {{
        let mut table = [$blank; $len];
        let mut $i = 0;
        while $i < $len {
            table[$i] = $value;
            $i += 1;
        }
        table
    }};
}

/// Multiplying by this moves a line's squares on files b to g into the top six bits.
const GATHER_FILES: Bitboard = FILE_A << 1;
/// Multiplying by this moves ranks 2 to 7 of the a-file into the top six bits.
const GATHER_RANKS: Bitboard = 0x0080_4020_1008_0400;

/// The two diagonals, the rank and the file.
const LINES: [Direction; 4] = [(1, 1), (1, -1), (1, 0), (0, 1)];

/// The kindergarten tables of one square, for each of [`LINES`].
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct SliderTables {
    /// The squares of the line, without those on the edges, where a piece blocks nothing.
    masks: [Bitboard; 4],
    /// The multipliers that gather those squares into the top six bits.
    multipliers: [Bitboard; 4],
    attacks: [[Bitboard; 64]; 4],
}

impl SliderTables {
    const BLANK: SliderTables = SliderTables {
        masks: [0; 4],
        multipliers: [0; 4],
        attacks: [[0; 64]; 4],
    };

    const fn new(square: usize) -> SliderTables {
        let (mut tables, mut line) = (SliderTables::BLANK, 0);
        while line < LINES.len() {
            let (edges, multiplier) = match LINES[line] {
                (0, _) => (BACK_RANKS, GATHER_RANKS >> (square % 8)),
                _ => (FILE_A | FILE_H, GATHER_FILES),
            };
            let mask = (both_ways(square, LINES[line], 0) | 1 << square) & !edges;
            (tables.masks[line], tables.multipliers[line]) = (mask, multiplier);
            // The carry-rippler visits every subset of the mask.
            let mut blockers = 0;
            loop {
                tables.attacks[line][tables.index(line, blockers)] =
                    both_ways(square, LINES[line], blockers);
                blockers = blockers.wrapping_sub(mask) & mask;
                if blockers == 0 {
                    break;
                }
            }
            line += 1;
        }
        tables
    }

    #[inline(always)]
    const fn index(&self, line: usize, occupied: Bitboard) -> usize {
        ((occupied & self.masks[line]).wrapping_mul(self.multipliers[line]) >> 58) as usize
    }

    #[inline(always)]
    fn along(&self, line: usize, occupied: Bitboard) -> Bitboard {
        self.attacks[line][self.index(line, occupied)]
    }
}

static SLIDERS: [SliderTables; 64] = table!(64, SliderTables::BLANK, |at| SliderTables::new(at));
/// Attacks on an empty board, by colour, role and square.
static ON_EMPTY_BOARD: [[[Bitboard; 64]; 6]; 2] = table!(2, [[0; 64]; 6], |color| {
    table!(6, [0; 64], |role| table!(64, 0, |at| {
        let ahead = 1 - 2 * color as i32;
        let diagonals = both_ways(at, (1, 1), 0) | both_ways(at, (1, -1), 0);
        let orthogonals = both_ways(at, (1, 0), 0) | both_ways(at, (0, 1), 0);
        match Role::from_index(role as u8) {
            Role::Pawn => ray(at, (-1, ahead), !0) | ray(at, (1, ahead), !0),
            Role::Knight => leaps(at, KNIGHT_STEPS),
            Role::Bishop => diagonals,
            Role::Rook => orthogonals,
            Role::Queen => diagonals | orthogonals,
            Role::King => leaps(at, KING_STEPS),
        }
    }))
});
static BETWEEN: [[Bitboard; 64]; 64] = table!(64, [0; 64], |from| table!(64, 0, |to| ray_through(
    from,
    to,
    1 << to
) & !(1
    << to)));
static RAY: [[Bitboard; 64]; 64] = table!(64, [0; 64], |from| table!(64, 0, |to| ray_through(
    from, to, 0
)));

#[inline(always)]
pub(crate) fn bishop(from: Square, occupied: Bitboard) -> Bitboard {
    let tables = &SLIDERS[from.index()];
    tables.along(0, occupied) | tables.along(1, occupied)
}

#[inline(always)]
pub(crate) fn rook(from: Square, occupied: Bitboard) -> Bitboard {
    let tables = &SLIDERS[from.index()];
    // A rank needs no multiplication. Four lookups alike would also be compiled to a slow gather.
    let on_rank = (occupied >> (8 * from.rank() + 1)) as usize % 64;
    tables.attacks[2][on_rank] | tables.along(3, occupied)
}

/// A bishop's reach on an empty board.
#[inline(always)]
pub(crate) fn diagonals(from: Square) -> Bitboard {
    on_empty_board(Color::White, Role::Bishop, from)
}

/// A rook's reach on an empty board.
#[inline(always)]
pub(crate) fn orthogonals(from: Square) -> Bitboard {
    on_empty_board(Color::White, Role::Rook, from)
}

#[inline(always)]
pub(crate) fn pawn(color: Color, from: Square) -> Bitboard {
    on_empty_board(color, Role::Pawn, from)
}

#[inline(always)]
pub(crate) fn knight(from: Square) -> Bitboard {
    on_empty_board(Color::White, Role::Knight, from)
}

#[inline(always)]
pub(crate) fn king(from: Square) -> Bitboard {
    on_empty_board(Color::White, Role::King, from)
}

/// What a set of pawns of `color` attacks.
#[inline(always)]
pub(crate) fn pawns(color: Color, set: Bitboard) -> Bitboard {
    forward(color, sideways(set))
}

/// What a set of knights attacks.
#[inline(always)]
pub(crate) fn knights<B: Bitboards>(set: B) -> B {
    let one_file = sideways(set);
    let two_files = (set & !(FILE_A | FILE_A << 1)) >> 2 | (set & !(FILE_H | FILE_H >> 1)) << 2;
    one_file << 16 | one_file >> 16 | two_files << 8 | two_files >> 8
}

/// The shifts for the two diagonals, the rank and the file. The masks stop a step up or down from
/// wrapping round the board's edge.
pub(crate) const SHIFTS: [u64; 4] = [7, 9, 1, 8];
pub(crate) const UP_MASKS: [Bitboard; 4] = [!FILE_H, !FILE_A, !FILE_A, !0];
pub(crate) const DOWN_MASKS: [Bitboard; 4] = [!FILE_A, !FILE_H, !FILE_H, !0];

/// What sets of sliders attack, as `[along diagonals, along ranks and files]`.
///
/// Kogge-Stone fill in all eight directions without a branch.
#[inline(always)]
pub(crate) fn sliders(
    diagonal: Bitboard,
    orthogonal: Bitboard,
    occupied: Bitboard,
) -> [Bitboard; 2] {
    let sources = [diagonal, diagonal, orthogonal, orthogonal];
    let mut reach = [0; 4];
    for lane in 0..4 {
        let (mut up, mut down) = (sources[lane], sources[lane]);
        let (mut open_up, mut open_down) =
            (!occupied & UP_MASKS[lane], !occupied & DOWN_MASKS[lane]);
        for doubling in 0..3 {
            let shift = SHIFTS[lane] << doubling;
            up |= open_up & up << shift;
            down |= open_down & down >> shift;
            open_up &= open_up << shift;
            open_down &= open_down >> shift;
        }
        reach[lane] = up << SHIFTS[lane] & UP_MASKS[lane] | down >> SHIFTS[lane] & DOWN_MASKS[lane];
    }
    [reach[0] | reach[1], reach[2] | reach[3]]
}

#[inline(always)]
pub(crate) fn of(color: Color, role: Role, from: Square, occupied: Bitboard) -> Bitboard {
    match role {
        Role::Pawn => pawn(color, from),
        Role::Knight => knight(from),
        Role::Bishop => bishop(from, occupied),
        Role::Rook => rook(from, occupied),
        Role::Queen => bishop(from, occupied) | rook(from, occupied),
        Role::King => king(from),
    }
}

/// [`of`] without a branch, which is faster where the role cannot be predicted.
#[inline(always)]
pub(crate) fn of_any(color: Color, role: Role, from: Square, occupied: Bitboard) -> Bitboard {
    (bishop(from, occupied) | rook(from, occupied) | knight(from))
        & on_empty_board(color, role, from)
}

/// What a piece would attack if nothing stood in its way.
#[inline(always)]
pub(crate) fn on_empty_board(color: Color, role: Role, from: Square) -> Bitboard {
    ON_EMPTY_BOARD[color as usize][role as usize][from.index()]
}

/// The squares strictly between two squares of one line; empty if they share none.
#[inline(always)]
pub(crate) fn between(a: Square, b: Square) -> Bitboard {
    BETWEEN[a.index()][b.index()]
}

/// The squares from `from` (without it) through `through` to the edge; empty if not in line.
#[inline(always)]
pub(crate) fn ray_from(from: Square, through: Square) -> Bitboard {
    RAY[from.index()][through.index()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_and_floods_agree_with_walking_the_board() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let occupied = rng.u64(..) & rng.u64(..);
            for from in Square::all() {
                let walk = |a, b| {
                    both_ways(from.index(), a, occupied) | both_ways(from.index(), b, occupied)
                };
                let expected = [walk((1, 1), (1, -1)), walk((1, 0), (0, 1))];
                assert_eq!([bishop(from, occupied), rook(from, occupied)], expected);
                assert_eq!(sliders(from.bit(), from.bit(), occupied), expected);
                assert_eq!(knights(from.bit()), knight(from));
                for (color, role) in Color::ALL
                    .into_iter()
                    .flat_map(|color| Role::ALL.map(|role| (color, role)))
                {
                    assert_eq!(
                        of_any(color, role, from, occupied),
                        of(color, role, from, occupied)
                    );
                }
            }
        }
    }
}
