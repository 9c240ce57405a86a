//! Where self-play games start: after an opening drawn from the move policy, or on a branch from
//! an earlier game. Neither needs a search.

use dropmate::{
    engine::{nnue::Net, policy::quiet_logits},
    rules::{Game, Move, Position, RuleSet},
};
use fastrand::Rng;

use crate::shard::SelfPlayGame;

/// A game branches only at a balanced position, whose score is within this many centipawns of 0.
const BALANCED_SCORE: u16 = 350;
/// A shard holds the length of the opening in one byte.
const MAX_BRANCH_PLY: usize = u8::MAX as usize - 1;
/// Softmax temperature of the policy. Above 1, its less likely moves are drawn more often.
const TEMPERATURE: f32 = 1.2;

/// The first plies of a game. The search is deterministic, so shorter openings would repeat games.
pub fn opening(net: &Net, rng: &mut Rng) -> Game {
    let mut game = Game::new(Position::start(RuleSet::Lichess));
    for _ in 0..rng.u32(5..11) {
        let position = game.position();
        // The policy does not rate captures, so recaptures, the most common early captures, are
        // added here.
        let moves = position.legal_moves().into_iter();
        let captures: Vec<Move> = moves.filter(|&mv| position.is_capture(mv)).collect();
        let last_target = game.moves().last().map(|mv| mv.to());
        let capture = rng
            .choice(captures)
            .filter(|mv| Some(mv.to()) == last_target && rng.bool());
        let Some(mv) = capture.or_else(|| policy_move(net, position, None, rng)) else {
            break;
        };
        game.play(mv).expect("the move is legal");
    }
    game
}

/// The moves of `parent` up to a balanced position, and then a newly drawn move; none if `parent`
/// has no such position.
///
/// Half the branches start at one of the last four balanced positions. Shallow games are decided
/// early, so this carries the next game on into the long, balanced middlegames of real play. The
/// new move is often a poor one, like most moves inside a search tree.
pub fn branch(net: &Net, parent: &SelfPlayGame, rng: &mut Rng) -> Option<Game> {
    let searched = usize::from(parent.opening_plies)..parent.plies.len().min(MAX_BRANCH_PLY);
    let balanced: Vec<usize> = searched
        .filter(|&ply| parent.plies[ply].1.unsigned_abs() <= BALANCED_SCORE)
        .collect();
    let earliest = if rng.bool() {
        balanced.len().saturating_sub(4)
    } else {
        0
    };
    let ply = *rng.choice(&balanced[earliest..])?;

    let mut game = Game::new(Position::start(RuleSet::Lichess));
    for &(mv, _) in &parent.plies[..ply] {
        game.play(mv).expect("the move was played before");
    }
    let mv = if rng.u32(..8) == 0 {
        None
    } else {
        policy_move(net, game.position(), Some(parent.plies[ply].0), rng)
    };
    let mv = mv.or_else(|| rng.choice(game.position().legal_moves()))?;
    game.play(mv).expect("the move is legal");
    Some(game)
}

/// A quiet move other than `excluded`, drawn from the policy by the Gumbel-max trick.
pub fn policy_move(
    net: &Net,
    position: &Position,
    excluded: Option<Move>,
    rng: &mut Rng,
) -> Option<Move> {
    let mut best = (f32::NEG_INFINITY, None);
    for (mv, logit) in quiet_logits(position, net) {
        let perturbed = logit / TEMPERATURE - (-rng.f32().ln()).ln();
        if Some(mv) != excluded && perturbed > best.0 {
            best = (perturbed, Some(mv));
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(scores: [i16; 6]) -> SelfPlayGame {
        let start = Position::start(RuleSet::Lichess);
        let game = Game::from_uci(start, "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5").unwrap();
        SelfPlayGame {
            opening_plies: 2,
            winner: None,
            plies: game.moves().iter().copied().zip(scores).collect(),
            variations: Vec::new(),
        }
    }

    #[test]
    fn a_branch_leaves_only_at_a_searched_and_balanced_position() {
        let (net, mut rng) = (Net::embedded(), Rng::with_seed(1));
        let parent = record([0, 0, 900, 20, 900, -900]);
        let shared: Vec<Move> = parent.plies[..3].iter().map(|&(mv, _)| mv).collect();
        let mut new_moves = Vec::new();
        for _ in 0..50 {
            let game = branch(&net, &parent, &mut rng).unwrap();
            let (last, before) = game.moves().split_last().unwrap();
            assert_eq!(before, shared);
            new_moves.push(last.bits());
        }
        new_moves.sort_unstable();
        new_moves.dedup();
        assert!(new_moves.len() >= 5, "{new_moves:?}");
        assert!(branch(&net, &record([0, 0, 900, -900, 900, -900]), &mut rng).is_none());
    }
}
