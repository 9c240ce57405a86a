//! The move of last resort, for when the search gives none. It uses the rules alone.

use dropmate_core::rules::{Move, Position, Role};

const MATE: i32 = 1000;

/// Two-ply minimax on material: it mates if it can, allows no mate in one, and hangs no piece.
pub(super) fn best_move(position: &Position) -> Option<Move> {
    let score = |&mv: &Move| {
        let replies = position.play(mv).map(|next| {
            let gains = next
                .legal_moves()
                .into_iter()
                .map(|reply| gain(&next, reply));
            gains.max().unwrap_or(0)
        });
        gain(position, mv) - replies.unwrap_or(MATE)
    };
    position.legal_moves().into_iter().max_by_key(score)
}

fn gain(position: &Position, mv: Move) -> i32 {
    if (position.play(mv)).is_ok_and(|next| next.is_check() && next.legal_moves().is_empty()) {
        return MATE;
    }
    let captured = position
        .piece_at(mv.to())
        .filter(|_| position.is_capture(mv));
    captured.map_or(0, |piece| match piece.role {
        Role::Pawn | Role::King => 1,
        Role::Knight | Role::Bishop | Role::Rook => 3,
        Role::Queen => 6,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use dropmate_core::rules::{Game, RuleSet};

    fn after(moves: &str) -> String {
        let game = Game::from_uci(Position::start(RuleSet::Lichess), moves).unwrap();
        best_move(game.position()).unwrap().to_string()
    }

    #[test]
    fn it_mates_and_takes_what_is_free_but_gives_no_bishop_for_a_pawn() {
        assert_eq!(after("e2e4 e7e5 f1c4 b8c6 d1h5 g8f6"), "h5f7");
        assert_eq!(after("e2e4 e7e5 g1f3 d8h4"), "f3h4");
        assert_ne!(after("e2e4 e7e5 f1c4 b8c6"), "c4f7");
    }
}
