//! Backing scores up by minimax, through transpositions and cycles.

use std::collections::{HashMap, VecDeque};

use super::{
    Book,
    entry::{BookMove, Coverage},
    start,
};
use crate::rules::Move;

/// The positions that stored moves lead to from the start, in breadth-first order.
#[derive(Default)]
pub(super) struct Graph {
    pub keys: Vec<u64>,
    /// Each position's moves, with the index of the position that they lead to. An unsearched
    /// position has none, since the moves that happen to be stored say nothing of its value.
    edges: Vec<Vec<(BookMove, Option<usize>)>>,
    /// Moves that have no score and no result, and lead out of the book.
    pub dead_links: Vec<(u64, Move)>,
}

impl Book {
    /// Works out every position's value anew.
    ///
    /// It is value iteration from zero, so a line that both sides prefer to repeat stays a draw. A
    /// depth-first minimax would give a position on a cycle the value of whichever path came first.
    pub(super) fn back_up(&mut self) {
        let Graph { keys, edges, .. } = self.walk();
        let mut values: Vec<Option<i16>> = (edges.iter())
            .map(|moves| (!moves.is_empty()).then_some(0))
            .collect();
        // Values settle within a few passes. The bound keeps any file quick to read.
        for _ in 0..edges.len().min(1000) {
            let mut is_settled = true;
            for (index, moves) in edges.iter().enumerate().rev() {
                let best = (moves.iter())
                    .filter_map(|(known, next)| known.value(next.and_then(|next| values[next])))
                    .max();
                is_settled &= std::mem::replace(&mut values[index], best) == best;
            }
            if is_settled {
                break;
            }
        }
        let known = keys.into_iter().zip(values);
        self.values = known
            .filter_map(|(key, value)| Some((key, value?)))
            .collect();
    }

    pub(super) fn walk(&self) -> Graph {
        let mut graph = Graph::default();
        let mut indices = HashMap::from([(start().key(), 0)]);
        let mut queue = VecDeque::new();
        queue.extend(self.entry(start().key()).map(|entry| (start(), entry)));
        while let Some((position, entry)) = queue.pop_front() {
            let mut edges = Vec::new();
            for known in entry.moves {
                // Only a collision of keys makes a stored move illegal.
                let Ok(next) = position.play(known.mv) else {
                    continue;
                };
                let index = indices.get(&next.key()).copied().or_else(|| {
                    queue.push_back((next, self.entry(next.key())?));
                    indices.insert(next.key(), indices.len());
                    Some(indices.len() - 1)
                });
                if index.is_none() && known == BookMove::new(known.mv, None) {
                    graph.dead_links.push((position.key(), known.mv));
                }
                if entry.coverage > Coverage::Unsearched {
                    edges.push((known, index));
                }
            }
            graph.keys.push(position.key());
            graph.edges.push(edges);
        }
        graph
    }
}
