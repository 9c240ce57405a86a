//! Results in words, for the log.

use crate::scoresheet::{GameResult, Scoresheet};

/// Such as `won against Ann (1900): checkmate, 24 moves, rating 2006 (+6)`.
pub(super) fn describe_result(game: &Scoresheet) -> String {
    let result = game.result().unwrap_or(GameResult::Aborted);
    let moves = game.game.moves().len().div_ceil(2);
    let plural = if moves == 1 { "" } else { "s" };
    let rating = describe_rating(game).map_or(String::new(), |rating| format!(", {rating}"));
    let (opponent, status) = (game.opponent(), game.status);
    format!("{result} against {opponent}: {status}, {moves} move{plural}{rating}")
}

pub(super) fn describe_rating(game: &Scoresheet) -> Option<String> {
    let us = game.player(game.our_color);
    let diff = us.rating_diff?;
    Some(format!(
        "rating {} ({diff:+})",
        us.rating?.saturating_add(diff)
    ))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::scoresheet::finished_game;

    #[test]
    fn one_move_is_not_plural() {
        let mut game = finished_game();
        assert!(describe_result(&game).ends_with("resignation, 7 moves, rating 2108 (+8)"));
        while game.game.moves().len() > 2 {
            Arc::make_mut(&mut game.game).undo();
        }
        assert!(describe_result(&game).contains(", 1 move,"));
    }
}
