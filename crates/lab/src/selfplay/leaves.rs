//! Training positions from the leaves of a game's searches.
//!
//! The evaluation is used at leaves, which follow poor moves and have pieces hanging. A net that has
//! seen only games misjudges them: in a game, a piece hangs because a search chose to leave it.

use dropmate::{
    engine::{Engine, Leaf, Limits},
    rules::{Game, Move, Position},
};
use fastrand::Rng;

use crate::shard::{MAX_VARIATION_PLIES, VariationPly, stored_score};

/// Leaves are drawn only from searches that score within this many centipawns of 0.
const MAX_ROOT_SCORE: u16 = 450;
/// A leaf whose evaluation is beyond this is decided, and teaches little.
const MAX_LEAF_EVAL: i32 = 800;
/// A leaf one ply from the root is too like the positions that are sampled already.
const MIN_PLIES: usize = 2;
/// An error matters most where the evaluation is within this of alpha. Of the other leaves, one in
/// `FAR_FROM_ALPHA` is kept.
const NEAR_ALPHA: i32 = 200;
const FAR_FROM_ALPHA: u32 = 6;
/// The search that scores a leaf also gives the next one, up to this many times. That costs no other
/// search, and reaches as far from the game as the leaves of a deep search lie.
const MAX_CHAIN: u16 = 4;

/// A search's score and leaves, and its root with that position's number in the game.
pub struct SearchTree {
    pub root: Position,
    pub number: u16,
    pub score: i16,
    pub leaves: Vec<Leaf>,
}

pub struct LeafSampler<'a> {
    pub engine: &'a mut Engine,
    /// Tells which leaves are quiet: elsewhere a tactic overrules the evaluation. It runs no other
    /// search, so that the choice of leaves does not depend on their deeper scores.
    pub filter: &'a mut Engine,
    pub limits: &'a Limits,
    pub rng: &'a mut Rng,
}

impl LeafSampler<'_> {
    /// The lines to up to `per_move` scored leaves for each search of a game of `plies` plies, as
    /// far as a shard can hold them.
    pub fn variations(
        &mut self,
        searches: Vec<SearchTree>,
        plies: usize,
        per_move: u16,
    ) -> Vec<VariationPly> {
        let mut variations = Vec::new();
        for mut search in searches {
            let mut chain: Option<SearchTree> = None;
            for count in 0..per_move {
                let next = (chain.as_mut().filter(|_| count % MAX_CHAIN != 0))
                    .and_then(|tree| self.draw(tree))
                    .or_else(|| self.draw(&mut search));
                let Some((parent, leaf, game)) = next else {
                    break;
                };
                if variations.len() + leaf.line.len() > MAX_VARIATION_PLIES {
                    return variations;
                }
                let (report, leaves) = self.engine.search_with_leaves(&game, self.limits);
                // A stalemate has no score.
                let score = report.score().map_or(0, stored_score);
                let number = push_line(&mut variations, plies, parent, &leaf.line, score);
                chain = Some(SearchTree {
                    root: *game.position(),
                    number,
                    score,
                    leaves,
                });
            }
        }
        variations
    }

    /// Takes a random quiet leaf out of `tree`. Gives the root's number, the leaf, and a game that
    /// starts there.
    fn draw(&mut self, tree: &mut SearchTree) -> Option<(u16, Leaf, Game)> {
        while tree.score.unsigned_abs() <= MAX_ROOT_SCORE && !tree.leaves.is_empty() {
            let leaf = tree.leaves.swap_remove(self.rng.usize(..tree.leaves.len()));
            let is_near = (leaf.eval - leaf.alpha).abs() <= NEAR_ALPHA;
            if leaf.line.len() >= MIN_PLIES
                && leaf.eval.abs() <= MAX_LEAF_EVAL
                && (is_near || self.rng.u32(..FAR_FROM_ALPHA) == 0)
            {
                let position = (leaf.line.iter()).try_fold(tree.root, |at, &mv| at.play(mv));
                let game = Game::new(position.expect("the engine plays legal moves"));
                if self.filter.quiescence(&game) <= leaf.eval {
                    return Some((tree.number, leaf, game));
                }
            }
        }
        None
    }
}

/// Adds a line from position `parent` of a game of `plies` plies, with `score` at its end. Gives the
/// number of the position there.
fn push_line(
    variations: &mut Vec<VariationPly>,
    plies: usize,
    mut parent: u16,
    line: &[Move],
    score: i16,
) -> u16 {
    for (length, &mv) in (1..).zip(line) {
        let score = (length == line.len()).then_some(score);
        variations.push(VariationPly::new(parent, mv, score));
        parent = (plies + variations.len() - 1) as u16;
    }
    parent
}

#[cfg(test)]
mod tests {
    use dropmate::engine::{Table, nnue::Net};

    use super::{
        super::{game, limits, opening},
        *,
    };

    #[test]
    fn each_variation_ends_in_a_quiet_position_with_the_score_of_its_side_to_move() {
        let (net, rng) = (Net::embedded(), &mut Rng::with_seed(1));
        let [engine, filter] = &mut [1, 1].map(|mb| Engine::new(Table::new(mb).unwrap()));
        let limits = &limits(100);
        let (mut game, searches) = game::play(engine, opening(&net, rng), limits, false);
        let most = 6 * searches.len();
        let mut sampler = LeafSampler {
            engine,
            filter,
            limits,
            rng,
        };
        game.variations = sampler.variations(searches, game.plies.len(), 6);

        let positions = game.positions().unwrap().split_off(game.plies.len());
        let leaves: Vec<(Position, i16)> = (positions.into_iter().zip(&game.variations))
            .filter_map(|(position, ply)| Some((position, ply.score()?)))
            .collect();
        assert!(
            (most / 3..=most).contains(&leaves.len()),
            "{}",
            leaves.len()
        );
        let (mut quiet, mut agreeing) = (0, 0);
        for (position, score) in &leaves {
            filter.reset();
            let eval = net.centipawns(position);
            quiet += usize::from(filter.quiescence(&Game::new(*position)) == eval);
            agreeing += usize::from((eval - i32::from(*score)).abs() < 150);
        }
        // What the table holds can change which captures the quiescence search prunes.
        assert!(quiet > leaves.len() * 9 / 10, "{quiet} of {}", leaves.len());
        assert!(agreeing > leaves.len() * 6 / 10, "{agreeing}");
        let from_a_leaf = |ply: &VariationPly| {
            let parent = usize::from(ply.parent).checked_sub(game.plies.len());
            parent.is_some_and(|parent| game.variations[parent].score().is_some())
        };
        assert!(game.variations.iter().any(from_a_leaf));
    }
}
