//! Finds the move at which a beaten opponent's game turned, and what would have held.
//!
//! Binary search over the game, with a fresh engine search at each step. The scores from the game
//! itself are unreliable: the horizon effect shows a loss late, and a lower level evaluates poorly.

use crate::engine::Score;
use crate::rules::{Color, Game, Move, Outcome};

/// The worst score at which a side is still in the game.
const HOLDS: Score = Score::Centipawns(-300);
/// How far to look back when the search would itself have played the losing move.
const MAX_STEPS_BACK: usize = 4;

/// One chat line on where `loser` went wrong, or `None` if the position was not lost or no better
/// move is found. `search` gives the best move and the score for the side to move; it is called
/// about ten times.
pub fn explain(
    game: &Game,
    loser: Color,
    mut search: impl FnMut(&Game) -> Option<(Move, Score)>,
) -> Option<String> {
    let plies = game.moves().len();
    let turns: Vec<usize> = (0..=plies)
        .filter(|&ply| game.positions()[ply].turn() == loser)
        .collect();
    let mut found = vec![None; turns.len()];
    let mut search_turn = |turn: usize| {
        if found[turn].is_none() {
            let mut earlier = game.clone();
            for _ in turns[turn]..plies {
                earlier.undo();
            }
            found[turn] = search(&earlier);
        }
        found[turn]
    };

    // Invariant: the loser holds at `held` and is lost at `lost`.
    let (mut held, mut lost) = (0, turns.len().checked_sub(1)?);
    if !matches!(game.outcome(), Some(Outcome::Checkmate { .. })) && search_turn(lost)?.1 >= HOLDS {
        return None;
    }
    while lost - held > 1 {
        let middle = held.midpoint(lost);
        if search_turn(middle)?.1 >= HOLDS {
            held = middle;
        } else {
            lost = middle;
        }
    }
    for turn in (0..=held).rev().take(MAX_STEPS_BACK) {
        let (better, score) = search_turn(turn)?;
        let (position, played) = (
            game.positions()[turns[turn]],
            *game.moves().get(turns[turn])?,
        );
        if better != played && score >= HOLDS {
            let dots = if loser == Color::White { "." } else { "..." };
            let number = position.fullmove();
            let (played, better) = (position.san(played).ok()?, position.san(better).ok()?);
            let verb = if matches!(score, Score::Mate(_)) {
                "won"
            } else {
                "held"
            };
            return Some(format!(
                "The game turned at {number}{dots} {played}; {number}{dots} {better} would have {verb}."
            ));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::{Position, RuleSet};

    const SCHOLARS_MATE: &str = "e2e4 e7e5 f1c4 b8c6 d1h5 g8f6 h5f7";

    /// Explains `moves` for Black with a search that answers from `script`, one entry a turn.
    fn explain_with(moves: &str, script: &[(&str, i32)]) -> Option<String> {
        let game = Game::from_uci(Position::start(RuleSet::Lichess), moves).unwrap();
        explain(&game, Color::Black, |game| {
            let (san, score) = script[game.moves().len() / 2];
            Some((
                game.position().parse_san(san).unwrap(),
                Score::Centipawns(score),
            ))
        })
    }

    #[test]
    fn it_names_the_last_move_at_which_the_game_could_be_held() {
        assert_eq!(
            explain_with(SCHOLARS_MATE, &[("d5", -90), ("Nf6", -50), ("g6", 20)]).unwrap(),
            "The game turned at 3... Nf6; 3... g6 would have held."
        );
        assert_eq!(
            explain_with(SCHOLARS_MATE, &[("d5", -90), ("Nf6", -50), ("g6", -900)]).unwrap(),
            "The game turned at 2... Nc6; 2... Nf6 would have held."
        );
    }

    #[test]
    fn it_never_recommends_the_move_that_was_played() {
        let line = explain_with(SCHOLARS_MATE, &[("d5", -90), ("Nc6", -50), ("g6", -900)]);
        assert_eq!(
            line.unwrap(),
            "The game turned at 1... e5; 1... d5 would have held."
        );
    }

    #[test]
    fn a_game_given_up_in_a_sound_position_has_no_turning_point() {
        assert_eq!(
            explain_with("e2e4 e7e5 f1c4", &[("d5", 0), ("Nf6", 0)]),
            None
        );
        assert_eq!(explain_with("", &[]), None);
    }
}
