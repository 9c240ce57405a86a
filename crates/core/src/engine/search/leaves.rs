//! The leaves of the search tree, as training positions for the evaluation.

use super::searcher::Searcher;
use crate::{
    engine::{
        nnue::Simd,
        score::{INFINITE, VALUE_PER_CENTIPAWN, Value},
    },
    rules::Move,
};

/// A position that the quiescence search evaluated.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// The moves from the root.
    pub line: Vec<Move>,
    /// The static evaluation, and the alpha that it was compared with, in centipawns.
    pub eval: i32,
    pub alpha: i32,
}

impl<C: Simd> Searcher<'_, C> {
    /// Keeps the position at `ply`, unless it follows a null move, which no game could hold.
    #[cold]
    #[inline(never)]
    pub(super) fn record_leaf(&mut self, ply: usize, eval: Value, alpha: Value) {
        if let (Some(leaves), Some(line)) = (&mut self.leaves, self.stack.line(ply)) {
            leaves.push(Leaf {
                line,
                eval: eval / VALUE_PER_CENTIPAWN,
                alpha: alpha / VALUE_PER_CENTIPAWN,
            });
        }
    }

    /// The quiescence search's score of the root, in centipawns.
    pub(in crate::engine) fn run_quiescence(mut self) -> i32 {
        let position = self.shared.game.position();
        self.qsearch::<true>(position, -INFINITE, INFINITE, 0, 0) / VALUE_PER_CENTIPAWN
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        engine::{Control, Engine, Limits, Table, bench::MIDDLEGAMES, nnue::Net},
        rules::{Game, Position, RuleSet},
    };

    fn game(fen: &str) -> Game {
        Game::new(Position::from_fen(fen, RuleSet::Lichess).unwrap())
    }

    #[test]
    fn each_line_leads_to_its_evaluation_and_the_search_is_unchanged() {
        let (game, limits) = (game(MIDDLEGAMES[0]), Limits::default().depth(7));
        let mut engine = Engine::new(Table::new(1).unwrap());
        let (report, leaves) = engine.search_with_leaves(&game, &limits);
        assert!(leaves.len() > 50, "{}", leaves.len());
        for leaf in leaves {
            let end = (leaf.line.iter()).try_fold(*game.position(), |at, &mv| at.play(mv));
            assert_eq!(Net::embedded().centipawns(&end.unwrap()), leaf.eval);
        }
        engine.reset();
        let plain = engine.search(&game, &limits, &Control::new(), |_| {});
        assert_eq!((plain.nodes, plain.lines), (report.nodes, report.lines));
    }

    #[test]
    fn quiescence_beats_the_evaluation_only_by_a_tactic_however_often_it_is_asked() {
        let mut engine = Engine::new(Table::new(1).unwrap());
        for (fen, has_tactic) in [
            ("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR[] w", false),
            (
                "rnb1kbnr/pppp1ppp/8/4p3/4P2q/5N2/PPPP1PPP/RNBQKB1R[] w",
                true,
            ),
            ("6rk/6pp/8/8/8/8/8/4K3[N] w", true),
        ]
        .repeat(2)
        {
            let game = game(fen);
            let gain = engine.quiescence(&game) - Net::embedded().centipawns(game.position());
            assert_eq!(gain.signum(), has_tactic.into(), "{fen}");
        }
    }
}
