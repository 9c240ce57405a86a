//! The move prior of the skill levels: how natural each move looks before any search.
//!
//! The move policy rates quiet moves and drops. It does not cover captures and promotions, so those
//! are rated by static exchange evaluation (SEE), on the same logit scale.

use crate::{
    engine::{move_picker::is_noisy, nnue::Net, policy::quiet_logits, see::exchange_value},
    rules::{Game, Move, Role},
};

/// The logit of an even trade.
const TRADE: f64 = -1.0;
/// The SEE gain that adds 1 to a capture's logit. A pawn for nothing gains 200.
const GAIN_PER_LOGIT: f64 = 120.0;
/// The lowest logit that SEE can give: a large sacrifice looks no less natural than a small one.
const SACRIFICE: f64 = -3.5;
/// Logit bonus for a recapture, since people look first at the piece that has just captured.
const RECAPTURE: f64 = 3.0;
const CAPTURE_WITH_CHECK: f64 = 1.5;
const UNDERPROMOTION: f64 = -5.0;
const MATE: f64 = 4.0;

/// Each legal move with its logit. The quiet moves and drops are normalised to a total probability
/// of 1, so the scale does not depend on the net.
pub(super) fn logits(game: &Game, net: &Net) -> Vec<(Move, f64)> {
    let position = game.position();
    let quiets = quiet_logits(position, net).into_iter();
    let mut moves = Vec::from_iter(quiets.map(|(mv, logit)| (mv, f64::from(logit))));
    let total: f64 = moves.iter().map(|(_, logit)| logit.exp()).sum();
    moves.iter_mut().for_each(|(_, logit)| *logit -= total.ln());

    for mv in position.legal_moves() {
        if is_noisy(position, mv) {
            moves.push((mv, noisy_logit(game, mv)));
        }
    }
    for (mv, logit) in &mut moves {
        if position.play(*mv).is_ok_and(|next| next.is_checkmate()) {
            *logit = logit.max(0.0) + MATE;
        }
    }
    moves
}

fn noisy_logit(game: &Game, mv: Move) -> f64 {
    let position = game.position();
    let gain = f64::from(exchange_value(position, mv));
    let checks = position.play(mv).is_ok_and(|next| next.is_check());
    let underpromotes = mv.promotion().is_some_and(|role| role != Role::Queen);
    let bonuses = [
        (is_recapture(game, mv), RECAPTURE),
        (checks, CAPTURE_WITH_CHECK),
        (underpromotes, UNDERPROMOTION),
    ];
    let bonus: f64 = (bonuses.iter().filter(|(applies, _)| *applies))
        .map(|(_, bonus)| bonus)
        .sum();
    (TRADE + gain / GAIN_PER_LOGIT).max(SACRIFICE) + bonus
}

/// Whether `mv` takes the piece that has just captured.
pub fn is_recapture(game: &Game, mv: Move) -> bool {
    match (game.positions(), game.moves()) {
        ([.., before, _], &[.., last]) => before.is_capture(last) && mv.to() == last.to(),
        _ => false,
    }
}
