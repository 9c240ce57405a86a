//! Static exchange evaluation (SEE): what a move wins or loses once both sides have finished
//! capturing on its square. Pieces in a pocket cannot take part.

use std::hint::select_unpredictable;

use super::{attack_maps::AttackMaps, score::Value};
use crate::rules::{Move, Position, Role, attacks, bitboard::first};

/// SEE piece values, by role.
const PIECE_VALUES: [Value; 6] = [100, 230, 220, 250, 450, 0];

#[inline(always)]
pub(super) fn piece_value(role: Role) -> Value {
    PIECE_VALUES[role as usize]
}

/// A capture counts twice: the piece leaves the board, and it enters a pocket.
#[inline(always)]
fn capture_value(role: Role, promoted: bool) -> Value {
    piece_value(role) + piece_value(select_unpredictable(promoted, Role::Pawn, role))
}

/// The material that a move gains at once, by capture and promotion.
#[inline(always)]
pub(super) fn gain(position: &Position, mv: Move) -> Value {
    // A king is never captured, so its value of 0 stands for an empty square.
    let victim = position
        .role_at(mv.to())
        .map_or(Role::King as u8, |role| role as u8);
    let victim = select_unpredictable(mv.is_en_passant(), Role::Pawn, Role::from_index(victim));
    let captured = capture_value(victim, position.is_promoted(mv.to()));
    captured
        + mv.promotion()
            .map_or(0, |role| piece_value(role) - piece_value(Role::Pawn))
}

/// Whether the exchange that `mv` starts gains `threshold` or more.
#[inline(always)]
pub(super) fn see_ge(position: &Position, maps: &AttackMaps, mv: Move, threshold: Value) -> bool {
    let (from, to) = (mv.origin(), mv.to());
    // The swap algorithm's balance: how far the side that captured last is above the threshold.
    let mut balance = gain(position, mv) - threshold;
    if balance < 0 {
        return false;
    }
    let mut at_stake = match mv.promotion() {
        Some(role) => capture_value(role, true),
        None => capture_value(position.mover(mv), position.is_promoted(from)),
    };
    if balance >= at_stake || maps.danger() & (from.bit() | to.bit()) == 0 {
        return true;
    }

    // Two early exits from the attack maps: a pawn recaptures and winning that pawn back is not
    // enough, or a dropped piece is attacked and undefended. X-ray defenders behind the capturer
    // are ignored.
    let by_pawn = maps.theirs.by_pawns & to.bit() != 0
        && balance + capture_value(Role::Pawn, false) < at_stake;
    if by_pawn || (mv.is_drop() && maps.danger() & !maps.ours.all & to.bit() != 0) {
        return false;
    }

    let mut occupied = position.occupied() & !from.bit() & !to.bit();
    let mut attackers = position.attackers(to, occupied) & occupied;
    let mut winner = position.turn();
    loop {
        let own = attackers & position.side(!winner);
        if own == 0 || balance >= at_stake {
            break;
        }
        let mut candidates = 0;
        for role in [
            Role::Queen,
            Role::Rook,
            Role::Knight,
            Role::Bishop,
            Role::Pawn,
        ] {
            let cheaper = own & position.all(role);
            candidates = select_unpredictable(cheaper != 0, cheaper, candidates);
        }
        if candidates == 0 {
            // The king may capture only if nothing recaptures.
            winner = if attackers == own { !winner } else { winner };
            break;
        }
        let capturer = first(candidates);
        let role = position.role_at(capturer).unwrap_or(Role::King);
        occupied ^= capturer.bit();
        attackers |= attacks::bishop(to, occupied) & position.diagonal_sliders()
            | attacks::rook(to, occupied) & position.orthogonal_sliders();
        attackers &= occupied;
        // A tie goes to the side that moved first, so the sides' thresholds differ by one.
        balance = at_stake - balance - 1;
        at_stake = capture_value(role, position.is_promoted(capturer));
        winner = !winner;
    }
    winner == position.turn()
}

/// What the exchange that `mv` starts gains; a pawn for nothing is 200. It bisects with `see_ge`,
/// so it is too slow for the search.
pub fn exchange_value(position: &Position, mv: Move) -> i32 {
    let maps = AttackMaps::new(position);
    let mut reached = -capture_value(Role::Queen, false);
    let mut missed = gain(position, mv) + 1;
    while missed - reached > 1 {
        let middle = reached.midpoint(missed);
        if see_ge(position, &maps, mv, middle) {
            reached = middle;
        } else {
            missed = middle;
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    #[test]
    fn exchanges_count_board_and_pocket() {
        let [pawn, knight, rook] =
            [Role::Pawn, Role::Knight, Role::Rook].map(|role| 2 * piece_value(role));
        for (fen, uci, expected) in [
            ("k7/8/8/4p3/8/5N2/8/K7 w", "f3e5", pawn),
            ("k7/8/3p4/4p3/8/5N2/8/K7 w", "f3e5", pawn - knight),
            (
                "k7/8/8/4q~3/8/5N2/8/K7 w",
                "f3e5",
                piece_value(Role::Queen) + piece_value(Role::Pawn),
            ),
            ("k3r3/8/8/4p3/8/8/4R3/K3R3 w", "e2e5", pawn),
            ("k3r3/4r3/8/4p3/8/8/4R3/K3R3 w", "e2e5", pawn - rook),
            ("k7/8/3p4/8/8/8/8/1K6[N] w", "N@e5", -knight),
            ("k7/8/8/8/8/8/8/1R5K[N] w", "N@b7", 0),
            ("k7/8/8/8/8/8/8/2R4K[N] w", "N@b7", -knight),
        ] {
            let position = Position::from_fen(fen, RuleSet::Lichess).unwrap();
            let (mv, maps) = (position.parse_uci(uci).unwrap(), AttackMaps::new(&position));
            assert!(see_ge(&position, &maps, mv, expected), "{fen}");
            assert!(!see_ge(&position, &maps, mv, expected + 1), "{fen}");
            assert_eq!(exchange_value(&position, mv), expected, "{fen}");
        }
    }
}
