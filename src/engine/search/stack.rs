//! The line of play from the start of the game to the node being searched.

use crate::{
    engine::{
        history::{Action, Context},
        score::{MAX_PLY, Value},
    },
    rules::{Game, Move, Position},
};

/// How far a node looks back, and so how many frames lie before the root's.
const LOOK_BACK: usize = 4;
const FILTER_SIZE: usize = 4096;

/// What a node leaves for the nodes below it and beside it.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// The move that is being searched here.
    pub(super) action: Action,
    /// That move is quiet, and is searched in the node's own turn of moves.
    pub(super) is_quiet: bool,
    /// None when in check.
    pub(super) eval: Option<Value>,
    /// The quiet move that last caused a cutoff at this ply.
    pub(super) killer: Move,
}

const BLANK: Frame = Frame {
    action: Action::NONE,
    is_quiet: false,
    eval: None,
    killer: Move::NONE,
};

pub(super) struct Path {
    frames: [Frame; LOOK_BACK + MAX_PLY + 1],
    /// The keys of all positions of the game and the line.
    keys: Vec<u64>,
    /// How many of `keys` end in each bit pattern. No move is irreversible here, so a repetition
    /// may lie anywhere in the game; this spares nearly every node the look through all of it.
    filter: [u32; FILTER_SIZE],
    /// By ply: the best line found from there.
    lines: Vec<Vec<Move>>,
}

impl Path {
    pub(super) fn new() -> Path {
        Path {
            frames: [BLANK; LOOK_BACK + MAX_PLY + 1],
            keys: Vec::new(),
            filter: [0; FILTER_SIZE],
            lines: (0..=MAX_PLY)
                .map(|ply| Vec::with_capacity(MAX_PLY - ply))
                .collect(),
        }
    }

    pub(super) fn start(&mut self, game: &Game) {
        self.frames.fill(BLANK);
        while !self.keys.is_empty() {
            self.pop();
        }
        self.keys.reserve(game.positions().len() + MAX_PLY);
        game.positions()
            .iter()
            .for_each(|position| self.push_key(position.key()));
        let played = game.positions().iter().zip(game.moves()).rev();
        for (frame, (position, &mv)) in self.frames[..LOOK_BACK].iter_mut().rev().zip(played) {
            frame.action = Action::new(position, mv);
        }
    }

    #[inline(always)]
    pub(super) fn frame(&mut self, ply: usize) -> &mut Frame {
        &mut self.frames[LOOK_BACK + ply]
    }

    /// The frame `plies` before the one at `ply`.
    #[inline(always)]
    pub(super) fn earlier(&self, ply: usize, plies: usize) -> &Frame {
        &self.frames[LOOK_BACK + ply - plies]
    }

    #[inline(always)]
    pub(super) fn context(&self, position: &Position, ply: usize) -> Context {
        let earlier = [
            self.earlier(ply, 1).action,
            self.earlier(ply, 2).action,
            self.earlier(ply, 4).action,
        ];
        Context::new(position, earlier)
    }

    /// The move that led to `ply` and the two before it, latest first, if that move was quiet.
    #[inline(always)]
    pub(super) fn quiet_arrival(&self, ply: usize) -> Option<[Action; 3]> {
        let action = |plies| self.earlier(ply, plies).action;
        self.earlier(ply, 1)
            .is_quiet
            .then(|| [action(1), action(2), action(3)])
    }

    /// Records that `action`, made at `ply`, led to the position with this key.
    #[inline(always)]
    pub(super) fn push(&mut self, ply: usize, action: Action, key: u64) {
        let frame = self.frame(ply);
        (frame.action, frame.is_quiet) = (action, false);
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

    /// Whether the last position is a draw: it occurs for the third time, or for the second time
    /// since the root, in which case either side can bring it about again.
    #[inline(always)]
    pub(super) fn is_repetition(&self, ply: usize) -> bool {
        self.keys.last().is_some_and(|&key| {
            self.filter[key as usize % FILTER_SIZE] > 1 && self.repeats(key, ply)
        })
    }

    #[inline(never)]
    fn repeats(&self, key: u64, ply: usize) -> bool {
        // A line through a passed turn is no real play.
        let horizon = (1..=ply)
            .find(|&back| self.earlier(ply, back).action == Action::NONE)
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
    pub(super) fn clear_line(&mut self, ply: usize) {
        self.lines[ply].clear();
    }

    /// Makes `mv` and the best line after it the best line at `ply`.
    pub(super) fn extend_line(&mut self, ply: usize, mv: Move) {
        let (line, rest) = self.lines[ply..]
            .split_first_mut()
            .expect("the ply is within the limit");
        line.clear();
        line.push(mv);
        line.extend_from_slice(&rest[0]);
    }

    pub(super) fn root_line(&self) -> &[Move] {
        &self.lines[0]
    }
}
