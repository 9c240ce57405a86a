//! The inputs that stand for danger to the viewer: attacks round its king, safe checks against
//! it, and its loose pieces.
//!
//! A net could infer these from the men, but only from far more games than we can play. The search
//! needs the attack maps anyway, so each sign costs one row.

use super::inputs::{KING_ZONES, View, ZONE_INPUTS};
use crate::{
    engine::tactics::{Reach, Tactics},
    rules::{Position, Role, Square, bitboard::Bitboard},
};

/// A sign is a number made of independent digits. These are their bases, highest digit first.
pub const SIGN_DIGITS: [&[usize]; COUNT] = [&[2; 8], &[2; 8], &[2; 8], &[3; 5], &[2; 8], &[32, 8]];
pub(super) const COUNT: usize = 6;
pub(super) const INPUTS: usize = first_row(COUNT) - first_row(0);

const fn first_row(sign: usize) -> usize {
    if sign == 0 {
        return KING_ZONES * ZONE_INPUTS;
    }
    first_row(sign - 1) + values(SIGN_DIGITS[sign - 1])
}

/// How many numbers there are with digits of these bases.
pub(super) const fn values(bases: &[usize]) -> usize {
    match bases {
        [] => 1,
        [first, rest @ ..] => *first * values(rest),
    }
}

/// By whether ranks and files are flipped: a 3 x 3 pattern as it is seen, without its centre.
static RING_SEEN: [[u8; 512]; 4] = {
    let (mut table, mut index) = ([[0; 512]; 4], 0);
    while index < 4 * 512 * 9 {
        let (flips, pattern, cell) = (index / 9 / 512, index / 9 % 512, index % 9);
        let file = if flips & 1 == 1 {
            2 - cell % 3
        } else {
            cell % 3
        };
        let seen = 3 * if flips & 2 == 2 {
            2 - cell / 3
        } else {
            cell / 3
        } + file;
        if pattern >> cell & 1 == 1 && seen != 4 {
            table[flips][pattern] |= 1 << if seen > 4 { seen - 1 } else { seen };
        }
        index += 1;
    }
    table
};

/// Eight bits for a set of squares next to `king`.
#[inline(always)]
fn ring_pattern(set: Bitboard, king: Square, view: View) -> usize {
    let near = set.rotate_right((king.index() as u32 + 64 - 9) % 64) as usize;
    let cells = near & 0o7 | near >> 5 & 0o70 | near >> 10 & 0o700;
    usize::from(RING_SEEN[usize::from(view.flip >> 2 & 3)][cells])
}

/// The active row of each sign.
#[inline(always)]
pub(super) fn rows(position: &Position, tactics: &Tactics, view: View) -> [usize; COUNT] {
    let (own, enemy) = tactics.own_and_enemy(position, view.color);
    let (king, ring) = (position.king(view.color), own.by_king);
    let attacked = ring & enemy.all();
    let weak = attacked & !own.by_pieces;
    let flights = ring & !attacked & !position.side(view.color);
    [
        const { first_row(0) } + ring_pattern(attacked, king, view),
        const { first_row(1) } + ring_pattern(weak, king, view),
        const { first_row(2) } + ring_pattern(flights, king, view),
        const { first_row(3) } + drop_checks(position, view, own, enemy),
        const { first_row(4) } + board_threats(position, view, own, enemy),
        const { first_row(5) } + space(position, view, own, enemy),
    ]
}

/// A digit for each role: 1 if the enemy has a safe square to drop it with check, and 2 if it
/// holds one too.
#[inline(always)]
fn drop_checks(position: &Position, view: View, own: &Reach, enemy: &Reach) -> usize {
    let spots = enemy.untouchable(own) & !position.occupied();
    let mut digits = 0;
    for role in Role::DROPPABLE {
        let open = usize::from(spots & enemy.checks[role as usize] != 0);
        digits = digits * 3 + (open << usize::from(position.pocket(!view.color, role) > 0));
    }
    digits
}

/// A bit for each kind of piece that the enemy threatens to win, and for each kind of safe check
/// that it has on the board.
#[inline(always)]
fn board_threats(position: &Position, view: View, own: &Reach, enemy: &Reach) -> usize {
    let loose = enemy.all() & !own.all();
    let safe = !own.all() & !position.side(!view.color);
    let sets = [
        position.pieces(view.color, Role::Pawn) & loose,
        position.pieces(view.color, Role::Knight) & (loose | enemy.by_pawns),
        position.pieces(view.color, Role::Bishop) & (loose | enemy.by_pawns),
        position.pieces(view.color, Role::Rook) & (loose | enemy.by_pawns),
        position.pieces(view.color, Role::Queen) & enemy.by_pieces,
        safe & enemy.checks[Role::Knight as usize] & enemy.by_knights,
        safe & enemy.checks[Role::Bishop as usize] & enemy.by_diagonals,
        safe & enemy.checks[Role::Rook as usize] & enemy.by_orthogonals,
    ];
    let mut bits = 0;
    for set in sets {
        bits = bits * 2 + usize::from(set != 0);
    }
    bits
}

/// How much of the board the viewer covers, and how many holes the enemy holds in its camp.
#[inline(always)]
fn space(position: &Position, view: View, own: &Reach, enemy: &Reach) -> usize {
    let camp = view.color.pick(0x00ff_ffff, 0xffff_ff00_0000_0000);
    let holes = (camp & enemy.by_pieces & !own.by_pieces & !position.occupied()).count_ones();
    let cover = own.by_pieces.count_ones().saturating_sub(16);
    (cover.min(31) * 8 + holes.min(7)) as usize
}
