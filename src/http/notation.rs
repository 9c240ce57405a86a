//! Scores, lines and times as the page shows them.

use std::time::Duration;

use serde_json::{Value, json};

use crate::engine::Score;
use crate::rules::{Color, Game, Move, Position};

/// What a mate counts for in the graph.
const MATE_IN_PAWNS: i32 = 100;

pub(super) fn evaluation(eval: Score) -> Value {
    let pawns = match eval {
        Score::Centipawns(score) => f64::from(score) / 100.0,
        Score::Mate(moves) => f64::from(moves.signum() * MATE_IN_PAWNS),
    };
    json!({"text": eval.to_string(), "pawns": pawns})
}

/// The evaluation of a position in which `winner` has given mate.
pub(super) fn checkmate(winner: Color) -> Value {
    let pawns = match winner {
        Color::White => MATE_IN_PAWNS,
        Color::Black => -MATE_IN_PAWNS,
    };
    json!({"text": "#", "pawns": pawns})
}

/// The places to mark for a move. A drop comes from a pocket piece, such as `N@`.
pub(super) fn places(mv: Move) -> Value {
    let uci = mv.to_string();
    json!({"from": &uci[..2], "to": &uci[2..4]})
}

/// A line with move numbers: `12… N@f4 13. Kh1 Qh4`.
pub(super) fn numbered(start: &Position, line: &[String]) -> String {
    let first = u64::from(start.fullmove()) * 2 + u64::from(start.turn() == Color::Black);
    let words = line.iter().zip(first..).map(|(san, half)| match half % 2 {
        0 => format!("{}. {san}", half / 2),
        _ if half == first => format!("{}… {san}", half / 2),
        _ => san.clone(),
    });
    Vec::from_iter(words).join(" ")
}

/// Like [`numbered`], up to the first move that is not legal.
pub(super) fn numbered_moves(start: &Position, moves: &[Move]) -> String {
    let mut line = Game::new(*start);
    moves.iter().try_for_each(|&mv| line.play(mv)).ok();
    numbered(start, &line.sans())
}

pub(super) fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::scoresheet::finished_game;

    #[test]
    fn a_line_is_numbered_from_where_it_starts() {
        let sheet = finished_game();
        let line = ["a", "b", "c"].map(String::from);
        assert_eq!(numbered(&sheet.game.positions()[2], &line), "2. a b 3. c");
        assert_eq!(numbered(&sheet.game.positions()[3], &line), "2… a 3. b c");
    }
}
