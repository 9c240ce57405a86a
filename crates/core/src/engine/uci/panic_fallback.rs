//! A fallback move for a search that panics, since a GUI would wait for `bestmove` for ever.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{
    engine::{Line, Report, Score},
    rules::Position,
};

/// Runs `search`, which reports each depth. If it panics, the error holds the last depth that it
/// reported, or failing that any legal move.
pub(super) fn run(
    position: &Position,
    search: impl FnOnce(&mut dyn FnMut(&Report)) -> Report,
) -> Result<Report, Report> {
    let mut last = None;
    let mut remember = |report: &Report| last = Some(report.clone());
    catch_unwind(AssertUnwindSafe(|| search(&mut remember)))
        .map_err(|_| last.unwrap_or_else(|| any_move(position)))
}

fn any_move(position: &Position) -> Report {
    let line = |mv| Line {
        score: Score::Centipawns(0),
        moves: vec![mv],
    };
    Report {
        lines: Vec::from_iter(position.legal_moves().pop().map(line)),
        ..Report::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    #[test]
    fn a_panic_leaves_the_last_depth_or_a_legal_move() {
        let position = Position::start(RuleSet::Lichess);
        let at_once = run(&position, |_| panic!("at once")).unwrap_err();
        assert!(position.play(at_once.best_move().unwrap()).is_ok());

        let third = Report {
            depth: 3,
            ..at_once
        };
        let later = run(&position, |tell| {
            tell(&third);
            panic!("later")
        });
        assert_eq!(later, Err(third));
    }
}
