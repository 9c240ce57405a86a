//! The NNUE accumulators along the line being searched, with lazy updates: a move only records its
//! dirty pieces, and the sums are computed when an evaluation needs them.

use std::ops::Range;

use super::{
    features::{
        DirtyPieces, ONE_HOT_GROUPS, Perspective, SharedAttacks, for_each_piece,
        for_each_threat_row, one_hot_rows,
    },
    layout::{
        BIAS_ROW, CENTIPAWNS_PER_LOGIT, HIDDEN_ONE, OUTPUT_BIAS_ROW, OUTPUT_ONE, OUTPUT_TERMS,
        ROWS, output_rows,
    },
    network::Net,
    simd::{Block, Simd},
};
use crate::{
    engine::{
        attack_maps::AttackMaps,
        pair::Pair,
        score::{MAX_EVAL, MAX_PLY, VALUE_PER_CENTIPAWN, Value},
    },
    rules::{Color, Move, Position},
    with_best_cpu,
};

/// The lazy-update state of one ply. The arrays are indexed by colour.
#[derive(Clone, Copy)]
struct AccumulatorState {
    /// The feature changes since the ply before.
    dirty: DirtyPieces,
    perspectives: [Perspective; 2],
    computed: [bool; 2],
}

/// What both perspectives of one evaluation share.
struct Inputs<'a> {
    attacks: SharedAttacks<'a>,
    one_hot: [Pair; ONE_HOT_GROUPS],
    output: [Pair; OUTPUT_TERMS],
}

/// One block of lanes of the accumulators, by ply and colour.
type Accumulators = [[Block; 2]; MAX_PLY];

pub(in crate::engine) struct AccumulatorStack {
    states: [AccumulatorState; MAX_PLY],
    accumulators: Vec<Accumulators>,
}

impl AccumulatorStack {
    pub(in crate::engine) fn new() -> AccumulatorStack {
        let state = AccumulatorState {
            dirty: DirtyPieces::NOTHING,
            perspectives: [Perspective::BLANK; 2],
            computed: [false; 2],
        };
        AccumulatorStack {
            states: [state; MAX_PLY],
            accumulators: Vec::new(),
        }
    }

    pub(in crate::engine) fn start(&mut self, net: &Net, root: &Position) {
        self.accumulators
            .resize_with(net.blocks().len(), || [[Block::ZERO; 2]; MAX_PLY]);
        self.set(0, DirtyPieces::NOTHING, root);
    }

    /// Records that `mv`, or a null move, led from `parent` at `ply` to `child`.
    #[inline(always)]
    pub(in crate::engine) fn push(
        &mut self,
        ply: usize,
        parent: &Position,
        mv: Option<Move>,
        child: &Position,
    ) {
        let dirty = match mv {
            Some(mv) => DirtyPieces::new(parent, mv),
            None => DirtyPieces::NOTHING,
        };
        self.set(ply + 1, dirty, child);
    }

    #[inline(always)]
    fn set(&mut self, ply: usize, dirty: DirtyPieces, position: &Position) {
        let perspectives = [
            Perspective::new(position, Color::White),
            Perspective::new(position, Color::Black),
        ];
        self.states[ply] = AccumulatorState {
            dirty,
            perspectives,
            computed: [false; 2],
        };
    }

    /// The static evaluation of `position`, which must be the position at `ply`.
    #[inline(always)]
    pub(in crate::engine) fn evaluate<K: Simd>(
        &mut self,
        cpu: K,
        net: &Net,
        position: &Position,
        maps: &AttackMaps,
        ply: usize,
    ) -> Value {
        cpu.run(
            #[inline(always)]
            move || {
                let blocks = net.blocks();
                let attacks = SharedAttacks::new(position, maps);
                let inputs = Inputs {
                    one_hot: one_hot_rows(&attacks),
                    output: output_rows(position, maps),
                    attacks,
                };
                let mut sum = 0;
                for side in 0..2 {
                    sum += self.output(cpu, blocks, &inputs, ply, side);
                }
                let (hidden_one, output_one) = (i64::from(HIDDEN_ONE), i64::from(OUTPUT_ONE));
                let bias = i64::from(blocks[0][OUTPUT_BIAS_ROW].0[0]) * hidden_one * hidden_one;
                let scaled = (sum + bias) * i64::from(CENTIPAWNS_PER_LOGIT * VALUE_PER_CENTIPAWN);
                let value = scaled / (hidden_one * hidden_one * output_one);
                value.clamp((-MAX_EVAL).into(), MAX_EVAL.into()) as Value
            },
        )
    }

    /// What one side's hidden layer adds to the output. On the way, its accumulator is updated from
    /// the last computed ply, and the sum stays in registers throughout.
    #[inline(always)]
    fn output<K: Simd>(
        &mut self,
        cpu: K,
        blocks: &[[Block; ROWS]],
        inputs: &Inputs<'_>,
        ply: usize,
        side: usize,
    ) -> i64 {
        let position = inputs.attacks.position;
        let color = (position.turn() as usize ^ side) % 2;
        let perspective = self.states[ply].perspectives[color];
        let mut known = ply;
        while !std::mem::replace(&mut self.states[known].computed[color], true) {
            if known == 0 || self.states[known - 1].perspectives[color] != perspective {
                // Refresh at the first ply with this king bucket and mirroring, so that its other
                // children can update incrementally too.
                self.refresh(cpu, blocks, position, known..ply, color);
                break;
            }
            known -= 1;
        }

        let mut total = 0;
        for (rows, accumulators) in blocks.iter().zip(&mut self.accumulators) {
            let mut lanes = cpu.load(&accumulators[known][color]);
            let later = known + 1..ply + 1;
            for (state, sums) in self.states[later.clone()]
                .iter()
                .zip(&mut accumulators[later])
            {
                let DirtyPieces { first, second } = state.dirty;
                cpu.subtract(&mut lanes, &rows[perspective.row(first.from)]);
                cpu.add(&mut lanes, &rows[perspective.row(first.to)]);
                if let Some(second) = second {
                    cpu.subtract(&mut lanes, &rows[perspective.row(second.from)]);
                    cpu.add(&mut lanes, &rows[perspective.row(second.to)]);
                }
                cpu.store(lanes, &mut sums[color]);
            }
            for one_hot in &inputs.one_hot {
                cpu.add(&mut lanes, &rows[one_hot.lane(side) as usize]);
            }
            // A row is added as soon as it is found, so its cache misses overlap with finding the
            // next. A wider net finds its rows again for each block.
            for_each_threat_row(
                &inputs.attacks,
                side,
                #[inline(always)]
                |row| cpu.add(&mut lanes, &rows[row]),
            );
            let mut terms = [&rows[0]; OUTPUT_TERMS];
            for (term, output) in terms.iter_mut().zip(&inputs.output) {
                *term = &rows[output.lane(side) as usize];
            }
            total += i64::from(cpu.activate(&lanes, terms));
        }
        total
    }

    /// Full refresh of one colour's accumulator at the start of `plies`: sums the pieces of
    /// `position`, which is at their end, and undoes the moves in between.
    #[inline(always)]
    fn refresh<K: Simd>(
        &mut self,
        cpu: K,
        blocks: &[[Block; ROWS]],
        position: &Position,
        plies: Range<usize>,
        color: usize,
    ) {
        cpu.run(
            #[inline(always)]
            move || {
                let perspective = self.states[plies.end].perspectives[color];
                for (rows, accumulators) in blocks.iter().zip(&mut self.accumulators) {
                    let mut lanes = cpu.load(&rows[BIAS_ROW]);
                    for_each_piece(
                        position,
                        #[inline(always)]
                        |piece| cpu.add(&mut lanes, &rows[perspective.row(piece)]),
                    );
                    for state in &self.states[plies.start + 1..=plies.end] {
                        for delta in [Some(state.dirty.first), state.dirty.second]
                            .into_iter()
                            .flatten()
                        {
                            cpu.add(&mut lanes, &rows[perspective.row(delta.from)]);
                            cpu.subtract(&mut lanes, &rows[perspective.row(delta.to)]);
                        }
                    }
                    cpu.store(lanes, &mut accumulators[plies.start][color]);
                }
            },
        );
    }
}

impl Net {
    /// The static evaluation in centipawns, for the side to move.
    pub fn centipawns(&self, position: &Position) -> i32 {
        with_best_cpu!(|cpu| self.evaluate_from_scratch(cpu, position)) / VALUE_PER_CENTIPAWN
    }

    pub(super) fn evaluate_from_scratch(&self, cpu: impl Simd, position: &Position) -> Value {
        let mut stack = AccumulatorStack::new();
        stack.start(self, position);
        stack.evaluate(cpu, self, position, &AttackMaps::new(position), 0)
    }
}
