//! Mate-in-one probe for drops that cannot be blocked: a knight, or a piece next to the king.
//! It may miss a mate, but never claims a false one.

use super::attack_maps::AttackMaps;
use crate::rules::{Move, Position, Role, attacks, bitboard::squares};

#[inline(always)]
pub(super) fn find(position: &Position, maps: &AttackMaps) -> Option<Move> {
    let (us, ours, theirs) = (position.turn(), &maps.ours, &maps.theirs);
    let spots = ours.safe_from(theirs)
        & !position.occupied()
        & (theirs.by_king | ours.checks[Role::Knight as usize]);
    if spots == 0 {
        return None;
    }
    let flights = theirs.by_king & !position.side(!us) & !ours.all();
    let without_king = position.occupied() ^ position.king(!us).bit();
    for role in Role::DROPPABLE {
        for to in squares(spots & ours.checks[role as usize] & position.drop_targets(role)) {
            let mv = Move::drop(role, to);
            if flights & !attacks::of(us, role, to, without_king) == 0
                && leaves_no_flight(position, mv)
            {
                return Some(mv);
            }
        }
    }
    None
}

/// The dropped piece may stand in the way of the slider that guarded a flight square.
#[inline(never)]
fn leaves_no_flight(position: &Position, mv: Move) -> bool {
    let mut next = *position;
    next.make(mv);
    attacks::king(next.king(next.turn())) & !next.side(next.turn()) & !next.king_danger() == 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    #[test]
    fn every_mate_that_it_claims_in_random_games_is_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut claimed = 0;
        for _ in 0..300 {
            let mut position = Position::start(RuleSet::Lichess);
            for _ in 0..200 {
                if let Some(mv) = find(&position, &AttackMaps::new(&position)) {
                    let next = position.play(mv).unwrap();
                    assert!(
                        next.is_check() && next.legal_moves().is_empty(),
                        "{position:?} {mv}"
                    );
                    claimed += 1;
                }
                let Some(mv) = rng.choice(position.legal_moves()) else {
                    break;
                };
                position.make(mv);
            }
        }
        assert!(claimed > 100, "{claimed}");
    }
}
