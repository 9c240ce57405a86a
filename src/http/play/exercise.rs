//! A position to solve, which is a puzzle or a mistake to try again: follows the solver's moves
//! through the solution, and says how they stand. No search and no I/O.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::http::frames;
use crate::puzzles::SolutionMove;
use crate::rules::{Game, Move, Position};

/// All of the solver's moves so far, so that the server keeps nothing between requests.
#[derive(Debug, Deserialize)]
pub(super) struct AttemptForm {
    /// In UCI.
    moves: Vec<String>,
    pub help: Option<Help>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Help {
    Hint,
    Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum AttemptState {
    /// The solver is to move.
    Open,
    Wrong,
    Solved,
    /// The solver has asked for the answer.
    Shown,
}

#[derive(Debug)]
pub(super) struct Attempt {
    /// The moves of both sides, with a wrong one as the last.
    pub line: Game,
    pub state: AttemptState,
    hint: Option<Move>,
}

impl Attempt {
    /// Returns `None` if a move is illegal, or comes after a wrong one or after the end.
    pub fn of(
        start: Position,
        mut answers: &[SolutionMove],
        form: &AttemptForm,
    ) -> Option<Attempt> {
        let (mut line, mut state) = (Game::new(start), AttemptState::Open);
        for uci in &form.moves {
            let mv = line.position().parse_uci(uci).ok();
            let mv = mv.filter(|_| state == AttemptState::Open)?;
            match answers.iter().find(|answer| answer.mv == mv) {
                Some(answer) => answers = play(&mut line, answer)?,
                None => {
                    line.play(mv).ok()?;
                    state = AttemptState::Wrong;
                }
            }
            if answers.is_empty() {
                state = AttemptState::Solved;
            }
        }
        let help = form.help.filter(|_| state == AttemptState::Open);
        if help == Some(Help::Answer) {
            while let Some(best) = answers.first() {
                answers = play(&mut line, best)?;
            }
            state = AttemptState::Shown;
        }
        let hint = (answers.first().map(|best| best.mv)).filter(|_| help == Some(Help::Hint));
        Some(Attempt { line, state, hint })
    }

    /// Adds moves to the line, up to the first that is not legal.
    pub fn extend(&mut self, moves: &[Move]) {
        moves.iter().try_for_each(|&mv| self.line.play(mv)).ok();
    }

    /// `comment` is shown to the solver. A hint is the piece to move or drop, as UCI begins.
    pub fn json(&self, comment: &str) -> Value {
        let is_open = self.state == AttemptState::Open;
        json!({
            "state": self.state,
            "comment": comment,
            "frames": frames::from_ply(&self.line, &[], 0),
            "legal": if is_open { frames::legal_moves(self.line.position()) } else { Vec::new() },
            "hint": self.hint.map(|mv| mv.to_string()[..2].to_owned()),
        })
    }
}

/// Plays an answer and the defence to it. Returns the answers to that.
fn play<'a>(line: &mut Game, answer: &'a SolutionMove) -> Option<&'a [SolutionMove]> {
    line.play(answer.mv).ok()?;
    let Some(defence) = &answer.defence else {
        return Some(&[]);
    };
    line.play(defence.mv).ok()?;
    Some(&defence.answers)
}

#[cfg(test)]
mod tests {
    use super::AttemptState::*;
    use super::*;
    use crate::puzzles::Defence;
    use crate::rules::RuleSet;

    /// The state, the line's length and the hint, in a mate in two.
    fn attempt(moves: &str, help: Option<Help>) -> Option<(AttemptState, usize, Value)> {
        let fen = "5r1k/6pp/7N/8/8/8/6PP/6RK[Q] w - - 0 1";
        let start = Position::from_fen(fen, RuleSet::Lichess).unwrap();
        let mate = Game::from_uci(start, "Q@g8 f8g8 h6f7").unwrap();
        let answer = |ply: usize, defence| SolutionMove {
            mv: mate.moves()[ply],
            defence,
        };
        let defence = Defence {
            mv: mate.moves()[1],
            answers: vec![answer(2, None)],
        };
        let moves = moves.split_whitespace().map(str::to_owned).collect();
        let attempt = Attempt::of(
            start,
            &[answer(0, Some(defence))],
            &AttemptForm { moves, help },
        )?;
        Some((
            attempt.state,
            attempt.line.moves().len(),
            attempt.json("")["hint"].take(),
        ))
    }

    #[test]
    fn right_moves_meet_the_defence_and_help_goes_on_from_them() {
        for (moves, help, state, plies, hint) in [
            ("", None, Open, 0, None),
            ("", Some(Help::Hint), Open, 0, Some("Q@")),
            ("Q@g8", Some(Help::Hint), Open, 2, Some("h6")),
            ("Q@g8", Some(Help::Answer), Shown, 3, None),
            ("Q@g8 h6g8", Some(Help::Hint), Wrong, 3, None),
            ("Q@g8 h6f7", None, Solved, 3, None),
        ] {
            assert_eq!(
                attempt(moves, help),
                Some((state, plies, json!(hint))),
                "{moves}"
            );
        }
        for impossible in ["a1a2", "é", "h2h3 h7h5", "Q@g8 h6f7 h2h3"] {
            assert_eq!(attempt(impossible, None), None, "{impossible}");
        }
    }
}
