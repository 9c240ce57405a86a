//! Backing scores up by minimax, through transpositions and cycles.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::{
    Book,
    effort::Effort,
    entry::{BookMove, Coverage},
    start,
};
use crate::rules::{Game, Move, Position};

/// Values converge within a few passes. The cap on the passes keeps any file quick to read.
const MAX_PASSES: usize = 1000;

/// The positions that stored moves lead to from the start, in the order of their discovery, which
/// is breadth-first.
#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<GraphNode>,
    indices: HashMap<u64, usize>,
}

#[derive(Default)]
struct GraphNode {
    key: u64,
    effort: Effort,
    /// An unsearched position has no value, since its stored moves are only links to other
    /// positions.
    is_searched: bool,
    /// The stored moves, each with the key of the position that it leads to.
    edges: Vec<(BookMove, u64)>,
    value: Option<i16>,
}

impl Graph {
    pub fn of(book: &Book) -> Graph {
        let mut graph = Graph::default();
        graph.read(book, [start()]);
        graph
    }

    pub fn keys(&self) -> impl Iterator<Item = u64> {
        self.nodes.iter().map(|node| node.key)
    }

    /// The positions that are `wanted`, and all that lead to one.
    pub fn with_ancestors(&self, wanted: impl Fn(u64) -> bool) -> BTreeSet<u64> {
        let mut parents: HashMap<u64, Vec<u64>> = HashMap::new();
        for node in &self.nodes {
            for &(_, next) in &node.edges {
                parents.entry(next).or_default().push(node.key);
            }
        }
        let (mut found, mut stack) = (
            BTreeSet::new(),
            Vec::from_iter(self.keys().filter(|&key| wanted(key))),
        );
        while let Some(key) = stack.pop() {
            if found.insert(key) {
                stack.extend(parents.get(&key).into_iter().flatten());
            }
        }
        found
    }

    /// The positions that a line from the start reaches without passing through `avoided`.
    pub fn reachable_without(&self, avoided: u64) -> BTreeSet<u64> {
        let (mut found, mut stack) = (BTreeSet::new(), vec![start().key()]);
        while let Some(key) = stack.pop() {
            if let Some(&index) = self.indices.get(&key)
                && found.insert(key)
            {
                let next = self.nodes[index].edges.iter().map(|&(_, next)| next);
                stack.extend(next.filter(|&next| next != avoided));
            }
        }
        found
    }

    /// Moves that have no score and no result, and lead out of the book.
    pub fn dead_links(&self) -> impl Iterator<Item = (u64, Move)> {
        self.nodes.iter().flat_map(move |node| {
            let is_dead = |&&(known, next): &&(BookMove, u64)| {
                known == BookMove::new(known.mv, None) && !self.indices.contains_key(&next)
            };
            (node.edges.iter().filter(is_dead)).map(|(known, _)| (node.key, known.mv))
        })
    }

    /// Reads the entries of `positions` afresh, and of all new positions that they lead to. Returns
    /// the indices of those nodes.
    fn read(&mut self, book: &Book, positions: impl IntoIterator<Item = Position>) -> Vec<usize> {
        let mut queue = VecDeque::new();
        for position in positions.into_iter().filter(|it| book.has(it.key())) {
            queue.push_back((self.index(position.key()), position));
        }
        let mut read = Vec::new();
        while let Some((index, position)) = queue.pop_front() {
            let entry = book.entry(position.key()).unwrap_or_default();
            let mut edges = Vec::with_capacity(entry.moves.len());
            for known in entry.moves {
                // Only a collision of keys makes a stored move illegal.
                let Ok(next) = position.play(known.mv) else {
                    continue;
                };
                if !self.indices.contains_key(&next.key()) && book.has(next.key()) {
                    queue.push_back((self.index(next.key()), next));
                }
                edges.push((known, next.key()));
            }
            let node = &mut self.nodes[index];
            node.effort = entry.effort;
            node.is_searched = entry.coverage > Coverage::Unsearched;
            node.edges = edges;
            read.push(index);
        }
        read
    }

    /// The index of a position's node. The node is added if it is new.
    fn index(&mut self, key: u64) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            self.nodes.push(GraphNode {
                key,
                ..GraphNode::default()
            });
            self.nodes.len() - 1
        })
    }

    /// Recomputes the minimax values of the nodes at `indices`, which must be ascending and include
    /// all their own ancestors.
    ///
    /// The method is value iteration from zero, so a line that both sides prefer to repeat stays a
    /// draw. A depth-first minimax would give a position on a cycle the value of whichever path
    /// came first.
    fn minimax(&mut self, indices: &[usize], values: &mut HashMap<u64, i16>) {
        let mut moves = Vec::with_capacity(indices.len());
        for &index in indices {
            let node = &self.nodes[index];
            let counted = |key| {
                let next = self.indices.get(&key).copied();
                next.filter(|&next| self.nodes[next].effort.backs_up_into(node.effort))
            };
            let edges = node.edges.iter().filter(|_| node.is_searched);
            let edges = Vec::from_iter(edges.map(|&(known, key)| (known, counted(key))));
            self.nodes[index].value = (!edges.is_empty()).then_some(0);
            moves.push(edges);
        }
        for _ in 0..indices.len().min(MAX_PASSES) {
            let mut is_settled = true;
            for (&index, moves) in indices.iter().zip(&moves).rev() {
                let value_of = |next: Option<usize>| self.nodes[next?].value;
                let best = (moves.iter())
                    .filter_map(|&(known, next)| known.value(value_of(next)))
                    .max();
                is_settled &= std::mem::replace(&mut self.nodes[index].value, best) == best;
            }
            if is_settled {
                break;
            }
        }
        for node in indices.iter().map(|&index| &self.nodes[index]) {
            match node.value {
                Some(value) => values.insert(node.key, value),
                None => values.remove(&node.key),
            };
        }
    }
}

impl Book {
    /// Recomputes the minimax value of every position.
    pub(super) fn back_up(&mut self) -> Graph {
        let mut graph = Graph::of(self);
        self.values.clear();
        graph.minimax(&Vec::from_iter(0..graph.nodes.len()), &mut self.values);
        graph
    }
}

/// Keeps a growing book's values up to date, at a cost that depends on the line that has changed and
/// not on the size of the book.
pub(super) struct IncrementalBackup {
    graph: Graph,
    /// The nodes that have a move to each position, whether or not the book has that position yet.
    parents: HashMap<u64, Vec<usize>>,
}

impl IncrementalBackup {
    pub fn new(book: &mut Book) -> IncrementalBackup {
        let mut backup = IncrementalBackup {
            graph: book.back_up(),
            parents: HashMap::new(),
        };
        (0..backup.graph.nodes.len()).for_each(|index| backup.note_parent(index));
        backup
    }

    /// Backs up the changes to the positions of `line`. Returns how many values were recomputed.
    pub fn update(&mut self, book: &mut Book, line: &Game) -> usize {
        let mut waiting = self.graph.read(book, line.positions().iter().copied());
        waiting.iter().for_each(|&index| self.note_parent(index));
        let mut ancestors = BTreeSet::new();
        while let Some(index) = waiting.pop() {
            if ancestors.insert(index) {
                let parents = self.parents.get(&self.graph.nodes[index].key);
                waiting.extend(parents.into_iter().flatten());
            }
        }
        let ancestors = Vec::from_iter(ancestors);
        self.graph.minimax(&ancestors, &mut book.values);
        ancestors.len()
    }

    fn note_parent(&mut self, index: usize) {
        for &(_, next) in &self.graph.nodes[index].edges {
            let parents = self.parents.entry(next).or_default();
            if !parents.contains(&index) {
                parents.push(index);
            }
        }
    }
}
