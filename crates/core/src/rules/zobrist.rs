//! Zobrist hashing: random keys whose wrapping sum is a position's hash.
//!
//! A sum rather than an exclusive or, so that one key serves any number of pieces in a pocket.

use super::{Color, Role, RuleSet, Square};

/// `N` keys from the SplitMix64 sequence that `seed` starts.
const fn keys<const N: usize>(seed: u64) -> [u64; N] {
    let (mut keys, mut i) = ([0; N], 0);
    while i < N {
        let mut z = ((seed << 32) + i as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        keys[i] = z ^ z >> 31;
        i += 1;
    }
    keys
}

static PIECE: [u64; 12 * 64] = keys(1);
static POCKET: [u64; 12] = keys(2);
static PROMOTED: [u64; 64] = keys(3);
static CASTLING: [u64; 16] = keys(4);
static EN_PASSANT: [u64; 8] = keys(5);

#[inline(always)]
pub(super) fn piece(color: Color, role: Role, at: Square) -> u64 {
    PIECE[(color as usize * 6 + role as usize) * 64 + at.index()]
}

#[inline(always)]
pub(super) fn pocket(color: Color, role: Role) -> u64 {
    POCKET[color as usize * 6 + role as usize]
}

#[inline(always)]
pub(super) fn promoted(at: Square) -> u64 {
    PROMOTED[at.index()]
}

#[inline(always)]
pub(super) fn castling(rights: u8) -> u64 {
    CASTLING[usize::from(rights & 15)]
}

#[inline(always)]
pub(super) fn en_passant(at: Square) -> u64 {
    EN_PASSANT[usize::from(at.file())]
}

/// The side-to-move key. It is 2^63, so adding it twice cancels it.
pub(super) const BLACK_TO_MOVE: u64 = 1 << 63;

/// The rule set's key, which keeps the two rule sets apart in a shared transposition table.
pub(super) fn rules(rules: RuleSet) -> u64 {
    keys::<2>(6)[rules as usize]
}
