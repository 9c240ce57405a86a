//! A position as both sides see it at once. In each lane of a [`Pair`], "own" is that lane's side
//! and "enemy" is the other.

use super::pair::Pair;
use crate::rules::{Color, Position, Role, bitboard::sideways};

#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    position: &'a Position,
    /// The colour of each lane.
    pub(super) colors: [Color; 2],
    pub(super) own: Pair,
    pub(super) enemy: Pair,
    pub(super) empty: Pair,
    /// All bits are set in Black's lane.
    is_black: Pair,
    pocket: Pair,
}

impl<'a> Sides<'a> {
    #[inline(always)]
    pub(super) fn new(position: &'a Position) -> Sides<'a> {
        let (us, them) = (position.turn(), !position.turn());
        let own = Pair::new([position.side(us), position.side(them)]);
        Sides {
            position,
            colors: [us, them],
            own,
            enemy: own.swapped(),
            empty: !(own | own.swapped()),
            is_black: Pair::splat((us as u64).wrapping_neg()) ^ Pair::new([0, !0]),
            pocket: Pair::new([position.pocket_counts(us), position.pocket_counts(them)]),
        }
    }

    /// The pair of a function's values for each lane's colour.
    #[inline(always)]
    pub(super) fn each(&self, value: impl Fn(Color) -> u64) -> Pair {
        Pair::new([value(self.colors[0]), value(self.colors[1])])
    }

    #[inline(always)]
    pub(super) fn own_pieces(&self, role: Role) -> Pair {
        self.own & self.position.all(role)
    }

    /// How many pieces of this role are in the own pocket.
    #[inline(always)]
    pub(super) fn in_pocket(&self, role: Role) -> Pair {
        self.pocket >> (8 * role as u32) & 0xff
    }

    /// A number that is not 0 if the own pocket holds this role.
    #[inline(always)]
    pub(super) fn holds(&self, role: Role) -> Pair {
        self.pocket & 0xff << (8 * role as u32)
    }

    /// [`Self::holds`] for the enemy's pocket.
    #[inline(always)]
    pub(super) fn enemy_holds(&self, role: Role) -> Pair {
        self.pocket.swapped() & 0xff << (8 * role as u32)
    }

    /// `white` in White's lane and `black` in Black's.
    #[inline(always)]
    pub(super) fn pick(&self, white: Pair, black: Pair) -> Pair {
        white & !self.is_black | black & self.is_black
    }

    /// Every square moved one rank towards the enemy.
    #[inline(always)]
    pub(super) fn forward(&self, set: Pair) -> Pair {
        self.pick(set << 8, set >> 8)
    }

    /// What own pawns on these squares attack.
    #[inline(always)]
    pub(super) fn pawn_attacks(&self, set: Pair) -> Pair {
        self.forward(sideways(set))
    }
}
