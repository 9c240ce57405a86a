//! Gives the study of a game the review's turning point.

use super::analyser::{analyse, background_nodes};
use crate::engine::book::Study;
use crate::engine::{Engine, Limits, Report};
use crate::rules::Game;

/// The review's deepest search gets at most one part in this many of a study's nodes. With the
/// default budget that is the review's own default, so the two name the same move.
const SEARCH_SHARE: u64 = 200;

/// Reviews the game of `study`, and returns the nodes of each [`Study::extend`] that is to follow.
/// `nodes` and `least` are as for [`Study::extensions`], and the review is paid from their share.
/// There are none if `search` gives up.
pub fn plan_extensions(
    study: &mut Study,
    nodes: u64,
    least: u64,
    mut search: impl FnMut(&mut Engine, &Game, &Limits) -> Option<Report>,
) -> Vec<u64> {
    let extensions = Vec::from_iter(Study::extensions(nodes, least));
    let (mut left, mut is_reviewed) = (extensions.iter().sum::<u64>(), false);
    if extensions.len() < 2 {
        // One search has room only for the deviation.
        return extensions;
    }
    study.find_turning_point(|game, us| {
        let nodes = background_nodes(game).min(nodes.div_ceil(SEARCH_SHARE));
        let review = analyse(game, nodes, |engine, game, limits| {
            search(engine, game, limits).inspect(|it| left = left.saturating_sub(it.nodes))
        })?;
        is_reviewed = true;
        review.ply_to_study(game, us)
    });
    let count = (left / least.max(1)).min(extensions.len() as u64);
    Vec::from_iter((0..count).filter(|_| is_reviewed).map(|_| left / count))
}
