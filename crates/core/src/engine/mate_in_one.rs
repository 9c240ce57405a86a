//! Mate-in-one probe for checks that cannot be blocked: by a knight, or from next to the king.
//! It may miss a mate, but never claims a false one.

use super::attack_maps::{AttackMaps, SideAttacks};
use crate::rules::{
    Color, Move, Position, Role, attacks,
    bitboard::{Bitboard, squares},
};

#[inline(always)]
pub(super) fn find(position: &Position, maps: &AttackMaps) -> Option<Move> {
    match by_drop(position, maps) {
        None => by_board_move(position, maps),
        found => found,
    }
}

#[inline(always)]
fn by_drop(position: &Position, maps: &AttackMaps) -> Option<Move> {
    first_mating_drop(
        position,
        position.turn(),
        (&maps.ours, &maps.theirs),
        #[inline(always)]
        |role| position.drop_targets(role),
        #[inline(always)]
        |mv| leaves_no_flight(position, mv),
    )
}

/// Mate threat detection: whether the opponent would have a mating drop after a null move. It does
/// not test whether the dropped piece blocks its own slider, so it may report a false threat.
#[inline(always)]
pub(super) fn is_threatened(position: &Position, maps: &AttackMaps) -> bool {
    let them = !position.turn();
    first_mating_drop(
        position,
        them,
        (&maps.theirs, &maps.ours),
        #[inline(always)]
        |role| {
            if position.pocket(them, role) > 0 {
                !0
            } else {
                0
            }
        },
        |_| true,
    )
    .is_some()
}

/// The first drop by `color` on one of `targets` that mates by the attack maps, and that `confirm`
/// accepts.
#[inline(always)]
fn first_mating_drop(
    position: &Position,
    color: Color,
    (own, enemy): (&SideAttacks, &SideAttacks),
    targets: impl Fn(Role) -> Bitboard,
    confirm: impl Fn(Move) -> bool,
) -> Option<Move> {
    let spots = own.safe_drop_checks() & (enemy.by_king | own.checks[Role::Knight as usize]);
    if spots == 0 {
        return None;
    }
    let flights = enemy.by_king & !position.side(!color) & !own.all;
    let without_king = position.occupied() ^ position.king(!color).bit();
    for role in Role::DROPPABLE {
        for to in squares(spots & own.checks[role as usize] & targets(role)) {
            let mv = Move::drop(role, to);
            if flights & !attacks::of(color, role, to, without_king) == 0 && confirm(mv) {
                return Some(mv);
            }
        }
    }
    None
}

/// A mate in one by a piece on the board. Pawn moves and discovered checks are left to the search.
#[inline(always)]
fn by_board_move(position: &Position, maps: &AttackMaps) -> Option<Move> {
    let (us, ours, theirs) = (position.turn(), &maps.ours, &maps.theirs);
    let spots = ours.by_pieces
        & !theirs.by_pieces
        & !position.side(us)
        & (theirs.by_king | ours.checks[Role::Knight as usize] & ours.by_knights);
    if spots == 0 {
        return None;
    }
    let flights = theirs.by_king & !position.side(!us) & !ours.all;
    let without_king = position.occupied() ^ position.king(!us).bit();
    for to in squares(spots) {
        let attackers = position.attackers(to, position.occupied()) & position.side(us);
        for from in squares(attackers & !position.all(Role::Pawn) & !position.all(Role::King)) {
            let mv = Move::plain(from, to);
            let role = position.mover(mv);
            // A queen's support may be a slider behind it, which `attackers` does not show.
            let may_be_supported = attackers != from.bit() || role == Role::Queen;
            if ours.checks[role as usize] & to.bit() != 0
                && flights & !attacks::of(us, role, to, without_king) == 0
                && (role == Role::Knight || theirs.by_king & to.bit() != 0 && may_be_supported)
                && mates(position, maps, mv)
            {
                return Some(mv);
            }
        }
    }
    None
}

/// Whether a check that cannot be blocked is legal, cannot be taken, and leaves the king no move.
#[inline(never)]
fn mates(position: &Position, maps: &AttackMaps, mv: Move) -> bool {
    if !position.is_legal(mv, maps.danger()) {
        return false;
    }
    let mut next = *position;
    next.make(mv);
    let (them, king) = (next.turn(), next.king(next.turn()));
    next.attackers(mv.to(), next.occupied()) & next.side(them) & !king.bit() == 0
        && king_is_trapped(&next)
}

/// Confirms a mating drop by making it, since the dropped piece may block the slider that guarded a
/// flight square.
#[inline(never)]
fn leaves_no_flight(position: &Position, mv: Move) -> bool {
    let mut next = *position;
    next.make(mv);
    king_is_trapped(&next)
}

#[inline(always)]
fn king_is_trapped(position: &Position) -> bool {
    let turn = position.turn();
    attacks::king(position.king(turn)) & !position.side(turn) & !position.king_danger() == 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    #[test]
    fn every_mate_that_it_claims_in_random_games_is_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut claimed = [0; 2];
        for _ in 0..300 {
            let mut position = Position::start(RuleSet::Lichess);
            for _ in 0..200 {
                if let Some(mv) = find(&position, &AttackMaps::new(&position)) {
                    let next = position.play(mv).unwrap();
                    assert!(
                        next.is_check() && next.legal_moves().is_empty(),
                        "{position:?} {mv}"
                    );
                    claimed[usize::from(mv.is_drop())] += 1;
                }
                let Some(mv) = rng.choice(position.legal_moves()) else {
                    break;
                };
                position.make(mv);
            }
        }
        assert!(claimed[0] > 30 && claimed[1] > 100, "{claimed:?}");
    }
}
