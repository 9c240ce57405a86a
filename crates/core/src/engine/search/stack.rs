//! The search stack: per-ply state, principal variations and repetition detection.

use crate::{
    engine::{
        history::{HistoryContext, PieceTo},
        pruning_net::{NodeFacts, NodeKind},
        score::{MAX_EVAL, MAX_PLY, Value},
        table::TtEntry,
    },
    rules::{Game, Move, Position},
};

/// Sentinel entries before the root, so that a node can read this many plies back.
const LOOK_BACK: usize = 4;
const FILTER_SIZE: usize = 4096;

/// The state of one ply, which child and sibling nodes read.
#[derive(Clone, Copy)]
pub(super) struct StackEntry {
    /// The move that is being searched here, and its key in the histories.
    mv: Move,
    pub(super) piece_to: PieceTo,
    /// Whether the move being searched is quiet, and comes from the main move loop.
    pub(super) is_quiet: bool,
    /// The static evaluation; none when in check.
    pub(super) eval: Option<Value>,
    /// The static evaluation, or in check an estimate from the parent's. Quiescence sets it too.
    pub(super) rough_eval: Value,
    /// The material that the move being searched wins.
    pub(super) gain: Value,
    /// Killer move: the quiet move that last caused a cutoff at this ply.
    pub(super) killer: Move,
    /// The pruning net's logit for the move being searched, and the move's reduction.
    pub(super) logit: Option<i32>,
    pub(super) reduction: i32,
    /// What correction history added to the evaluation.
    pub(super) correction: Value,
}

const BLANK: StackEntry = StackEntry {
    mv: Move::NONE,
    piece_to: PieceTo::NONE,
    is_quiet: false,
    eval: None,
    rough_eval: 0,
    gain: 0,
    killer: Move::NONE,
    logit: None,
    reduction: 0,
    correction: 0,
};

pub(super) struct SearchStack {
    entries: [StackEntry; LOOK_BACK + MAX_PLY + 1],
    /// The Zobrist keys of every position of the game and of the current line.
    keys: Vec<u64>,
    /// A counting filter over the low bits of `keys`. No move is irreversible in crazyhouse, so a
    /// repetition may lie anywhere in the game. The filter saves nearly every node from scanning
    /// `keys`.
    filter: [u32; FILTER_SIZE],
    /// The triangular PV table: by ply, the best line found from there.
    pvs: Vec<Vec<Move>>,
}

impl SearchStack {
    pub(super) fn new() -> SearchStack {
        SearchStack {
            entries: [BLANK; LOOK_BACK + MAX_PLY + 1],
            keys: Vec::new(),
            filter: [0; FILTER_SIZE],
            pvs: (0..=MAX_PLY)
                .map(|ply| Vec::with_capacity(MAX_PLY - ply))
                .collect(),
        }
    }

    pub(super) fn start(&mut self, game: &Game) {
        self.entries.fill(BLANK);
        while !self.keys.is_empty() {
            self.pop();
        }
        self.keys.reserve(game.positions().len() + MAX_PLY);
        game.positions()
            .iter()
            .for_each(|position| self.push_key(position.key()));
        let played = game.positions().iter().zip(game.moves()).rev();
        for (entry, (position, &mv)) in self.entries[..LOOK_BACK].iter_mut().rev().zip(played) {
            entry.piece_to = PieceTo::new(position, mv);
        }
    }

    #[inline(always)]
    pub(super) fn at(&mut self, ply: usize) -> &mut StackEntry {
        &mut self.entries[LOOK_BACK + ply]
    }

    /// The entry `plies` before the one at `ply`.
    #[inline(always)]
    pub(super) fn earlier(&self, ply: usize, plies: usize) -> &StackEntry {
        &self.entries[LOOK_BACK + ply - plies]
    }

    #[inline(always)]
    pub(super) fn context(&self, position: &Position, ply: usize) -> HistoryContext {
        let earlier = [
            self.earlier(ply, 1).piece_to,
            self.earlier(ply, 2).piece_to,
            self.earlier(ply, 4).piece_to,
        ];
        HistoryContext::new(position, earlier)
    }

    /// Records the corrected static evaluation at `ply`, which is none in check, and the size of
    /// its correction.
    #[inline(always)]
    pub(super) fn set_eval(&mut self, ply: usize, eval: Option<Value>, raw_eval: Value) {
        let parent = self.earlier(ply, 1);
        let guess = (-parent.rough_eval - parent.gain).clamp(-MAX_EVAL, MAX_EVAL);
        let entry = self.at(ply);
        (entry.eval, entry.rough_eval) = (eval, eval.unwrap_or(guess));
        entry.correction = eval.map_or(0, |eval| eval - raw_eval);
    }

    /// The pruning net's inputs for the node at `ply`, read from the search stack.
    #[inline(always)]
    pub(super) fn node_facts(
        &self,
        ply: usize,
        depth: i32,
        kind: NodeKind,
        alpha: Value,
        entry: Option<TtEntry>,
    ) -> NodeFacts {
        let [own, parent, earlier] = [0, 1, 2].map(|plies| self.earlier(ply, plies));
        NodeFacts {
            depth,
            kind,
            is_singular_search: false,
            alpha,
            entry,
            evals: [own.rough_eval, parent.rough_eval],
            last_moves: [parent.piece_to, earlier.piece_to],
            last_targets: [parent.piece_to.target(), earlier.piece_to.target()],
            last_gain: parent.gain,
            last_was_evasion: parent.eval.is_none(),
            last_logit: parent.logit,
            last_reduction: parent.reduction,
            correction: own.correction,
            killer: own.killer,
        }
    }

    /// The move that led to `ply` and the two before it, latest first, if that move was quiet.
    #[inline(always)]
    pub(super) fn previous_quiet(&self, ply: usize) -> Option<[PieceTo; 3]> {
        let piece_to = |plies| self.earlier(ply, plies).piece_to;
        self.earlier(ply, 1)
            .is_quiet
            .then(|| [piece_to(1), piece_to(2), piece_to(3)])
    }

    /// The moves from the root to `ply`; none if one of them is a null move.
    pub(super) fn line(&self, ply: usize) -> Option<Vec<Move>> {
        let entries = self.entries[LOOK_BACK..][..ply].iter();
        let moves: Vec<Move> = entries.map(|entry| entry.mv).collect();
        (!moves.contains(&Move::NONE)).then_some(moves)
    }

    /// Records that `mv`, made at `ply`, won `gain` and led to the position with this key.
    #[inline(always)]
    pub(super) fn push(&mut self, ply: usize, mv: Move, piece_to: PieceTo, gain: Value, key: u64) {
        let entry = self.at(ply);
        (entry.mv, entry.piece_to, entry.gain) = (mv, piece_to, gain);
        (entry.is_quiet, entry.logit, entry.reduction) = (false, None, 0);
        self.push_key(key);
    }

    #[inline(always)]
    fn push_key(&mut self, key: u64) {
        self.keys.push(key);
        self.filter[key as usize % FILTER_SIZE] += 1;
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) {
        if let Some(key) = self.keys.pop() {
            self.filter[key as usize % FILTER_SIZE] -= 1;
        }
    }

    /// Repetition detection: whether the current position occurs for the third time, or for the
    /// second time since the root. The second case counts as a draw because the line can be
    /// repeated again.
    #[inline(always)]
    pub(super) fn is_repetition(&self, ply: usize) -> bool {
        self.keys.last().is_some_and(|&key| {
            self.filter[key as usize % FILTER_SIZE] > 1 && self.repeats(key, ply)
        })
    }

    #[inline(never)]
    fn repeats(&self, key: u64, ply: usize) -> bool {
        // A repetition across a null move does not count.
        let horizon = (1..=ply)
            .find(|&back| self.earlier(ply, back).piece_to == PieceTo::NONE)
            .unwrap_or(usize::MAX);
        let earlier = self
            .keys
            .iter()
            .rev()
            .enumerate()
            .take(horizon)
            .step_by(2)
            .skip(1);
        let mut same = earlier.filter(|(_, other)| **other == key);
        same.next()
            .is_some_and(|(back, _)| back < ply || same.next().is_some())
    }

    #[inline(always)]
    pub(super) fn clear_pv(&mut self, ply: usize) {
        self.pvs[ply].clear();
    }

    /// Makes `mv` and the best line after it the best line at `ply`.
    pub(super) fn update_pv(&mut self, ply: usize, mv: Move) {
        let (line, rest) = self.pvs[ply..]
            .split_first_mut()
            .expect("the ply is within the limit");
        line.clear();
        line.push(mv);
        line.extend_from_slice(&rest[0]);
    }

    pub(super) fn root_pv(&self) -> &[Move] {
        &self.pvs[0]
    }
}
