//! The prior: how likely a quiet move or a drop is to be the best, judged without making it.
//!
//! With pieces in hand there are often over a hundred such moves, and the histories know little of
//! most. A move has a few traits, each a place in a table of weights. Their sum is near the
//! logarithm of its chance, because the trainer fits it to the moves of self-play.

use super::nnue::Kernel;
use crate::{
    cpu::Portable,
    engine::attack_maps::Tactics,
    rules::{Color, Move, Position, Role, Square, attacks, bitboard::Bitboard},
};

/// What a natural logarithm of 1 is stored as.
pub const PRIOR_ONE: i16 = 256;
pub const TRAITS: usize = 7;
pub const PRIOR_WEIGHTS: usize = KINDS * KIND_WEIGHTS;

/// Six roles that move and five that drop. Each kind has its own weights.
const KINDS: usize = 11;
// Where the table of each trait begins within a kind's weights.
const HITS: usize = 0;
const GROUND: usize = HITS + 2 * 256;
const ORIGIN_GROUND: usize = GROUND + 256;
const ENEMY_KING: usize = ORIGIN_GROUND + 2 * 256;
const OWN_KING: usize = ENEMY_KING + 2 * 256;
const TARGET: usize = OWN_KING + 3 * 256;
const ORIGIN: usize = TARGET + 64;
const KIND_WEIGHTS: usize = ORIGIN + 64;

pub(in crate::engine) struct Prior(pub(super) Box<[[i16; KIND_WEIGHTS]; KINDS]>);

impl Prior {
    pub(super) fn new(weights: impl Iterator<Item = i16>) -> Prior {
        let mut prior = Prior(Box::new([[0; KIND_WEIGHTS]; KINDS]));
        for (place, weight) in prior.0.as_flattened_mut().iter_mut().zip(weights) {
            *place = weight;
        }
        prior
    }

    /// The logarithm of the move's chance, in units of [`PRIOR_ONE`].
    #[inline(always)]
    pub(in crate::engine) fn score(
        &self,
        survey: &Survey<impl Kernel>,
        piece: &Mover,
        to: Square,
    ) -> i32 {
        let weights = &self.0[piece.kind.min(KINDS - 1)];
        let mut sum = 0;
        for place in survey.traits(piece, to) {
            sum += i32::from(weights[place]);
        }
        sum
    }
}

/// What the traits of all moves in a position are read from.
pub(in crate::engine) struct Survey<'a, K> {
    cpu: K,
    position: &'a Position,
    tactics: &'a Tactics,
    /// What is worth attacking or covering.
    aims: [Bitboard; 8],
    /// Who attacks and who guards a square.
    ground: [Bitboard; 8],
    own_king: Bearings,
    enemy_king: Bearings,
    /// 1 if a square next to our king is attacked, and 2 in check.
    pressure: u8,
}

/// A piece on the board or in the pocket, with what all its moves share.
pub(in crate::engine) struct Mover {
    role: Role,
    kind: usize,
    /// The board without it.
    occupied: Bitboard,
    /// Where it is not plainly lost or traded down.
    safe: Bitboard,
    /// Its square, or how many of its kind are in the pocket.
    origin: u8,
    origin_ground: u8,
}

impl<'a, K: Kernel> Survey<'a, K> {
    #[inline(always)]
    pub(in crate::engine) fn new(cpu: K, position: &'a Position, tactics: &'a Tactics) -> Self {
        let (us, ours, theirs) = (position.turn(), &tactics.ours, &tactics.theirs);
        let enemy = |role| position.pieces(!us, role);
        let besieged = ours.by_king & theirs.all();
        Survey {
            cpu,
            position,
            tactics,
            aims: [
                enemy(Role::King),
                enemy(Role::Queen),
                enemy(Role::Rook),
                enemy(Role::Knight) | enemy(Role::Bishop),
                position.side(!us) & !theirs.by_pieces & !enemy(Role::King),
                theirs.by_king,
                position.side(us) & theirs.all() & !ours.twice(),
                besieged | tactics.their_safe_drop_checks(position),
            ],
            ground: [
                theirs.by_pawns,
                theirs.by_knights | theirs.by_diagonals,
                theirs.by_pieces,
                theirs.by_king,
                theirs.twice(),
                ours.by_pawns,
                ours.all(),
                ours.twice(),
            ],
            own_king: Bearings::new(position.king(us), us),
            enemy_king: Bearings::new(position.king(!us), us),
            pressure: if position.is_check() {
                2
            } else {
                u8::from(besieged != 0)
            },
        }
    }

    #[inline(always)]
    pub(in crate::engine) fn in_pocket(&self, role: Role) -> Mover {
        Mover {
            role,
            kind: 6 + role as usize,
            occupied: self.position.occupied(),
            safe: self.tactics.safe_drops(role),
            origin: self.position.pocket(self.position.turn(), role).min(3),
            origin_ground: 0,
        }
    }

    #[inline(always)]
    pub(in crate::engine) fn on_board(&self, role: Role, from: Square) -> Mover {
        let ours = &self.tactics.ours;
        // Any piece but a pawn attacks its own target, which is no support.
        let supported = if role == Role::Pawn { !0 } else { ours.twice() };
        Mover {
            role,
            kind: role as usize,
            occupied: self.position.occupied() ^ from.bit(),
            safe: self.tactics.safe_drops(role) & (supported | !self.tactics.danger()),
            origin: from.relative_to(self.position.turn()).index() as u8,
            origin_ground: self.cpu.touched(&self.ground, from.bit()),
        }
    }

    /// The place of each trait within the weights of the piece's kind.
    #[inline(always)]
    fn traits(&self, piece: &Mover, to: Square) -> [usize; TRAITS] {
        let turn = self.position.turn();
        let reach = attacks::of(turn, piece.role, to, piece.occupied) | to.bit();
        let if_safe = 256 * usize::from(piece.safe & to.bit() != 0);
        [
            HITS + if_safe + usize::from(self.cpu.touched(&self.aims, reach)),
            GROUND + usize::from(self.cpu.touched(&self.ground, to.bit())),
            ORIGIN_GROUND + if_safe + usize::from(piece.origin_ground),
            ENEMY_KING + if_safe + self.enemy_king.of(to),
            OWN_KING + 256 * usize::from(self.pressure.min(2)) + self.own_king.of(to),
            TARGET + to.relative_to(turn).index(),
            ORIGIN + usize::from(piece.origin % 64),
        ]
    }
}

/// Numbers a square by the files and ranks between it and a king. The board is seen from the
/// mover's back rank, mirrored so that this king is on the right.
struct Bearings {
    flip: u8,
    shift: u8,
}

impl Bearings {
    #[inline(always)]
    fn new(king: Square, mover: Color) -> Bearings {
        let flip = mover.pick(0, 56) | if king.file() < 4 { 7 } else { 0 };
        let unshifted = Bearings { flip, shift: 0 };
        Bearings {
            flip,
            shift: 0x77 - unshifted.of(king) as u8,
        }
    }

    #[inline(always)]
    fn of(&self, square: Square) -> usize {
        let seen = square.index() as u8 ^ self.flip;
        usize::from(seen + (seen & 56) + self.shift)
    }
}

/// Calls `visit` with each legal quiet move or drop, and the index of each of its weights.
#[inline(always)]
pub fn for_each_quiet(position: &Position, mut visit: impl FnMut(Move, [usize; TRAITS])) {
    let tactics = Tactics::new(position);
    let survey = Survey::new(Portable, position, &tactics);
    for mv in position.legal_moves() {
        if !position.is_capture(mv) && mv.promotion().is_none() {
            let piece = match mv.dropped() {
                Some(role) => survey.in_pocket(role),
                None => survey.on_board(position.mover(mv), mv.origin()),
            };
            let places = survey.traits(&piece, mv.to());
            visit(mv, places.map(|place| piece.kind * KIND_WEIGHTS + place));
        }
    }
}
