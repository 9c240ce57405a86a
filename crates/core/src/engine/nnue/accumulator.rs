//! The NNUE accumulators along the line being searched, with lazy updates: a move only records its
//! dirty pieces, and the sums are computed when an evaluation needs them.

use super::{
    features::{
        DirtyPieces, Perspective, SharedAttacks, ThreatFeatures, for_each_piece,
        for_each_threat_row,
    },
    layout::{
        BIAS_ROW, CENTIPAWNS_PER_LOGIT, HIDDEN_ONE, OUTPUT_BIAS_ROW, OUTPUT_ONE, OUTPUT_TERMS,
        output_rows,
    },
    network::Net,
    simd::{Block, Simd},
};
use crate::{
    engine::{
        attack_maps::AttackMaps,
        prefetch::prefetch,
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

/// One side's active threat features.
#[derive(Clone, Copy)]
struct ActiveThreats {
    rows: [u16; 256],
    count: u8,
}

pub(in crate::engine) struct AccumulatorStack {
    states: [AccumulatorState; MAX_PLY],
    /// The accumulators' values, indexed by ply, colour and block.
    accumulators: Vec<Block>,
    /// Each colour's active threat features, during one evaluation.
    threats: [ActiveThreats; 2],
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
            threats: [ActiveThreats {
                rows: [0; 256],
                count: 0,
            }; 2],
        }
    }

    pub(in crate::engine) fn start(&mut self, net: &Net, root: &Position) {
        self.accumulators
            .resize(MAX_PLY * 2 * net.blocks, Block::ZERO);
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
        let (attacks, turn) = (SharedAttacks::new(position, maps), position.turn());
        let weights = output_rows(position, maps);
        for color in [turn, !turn] {
            self.find_rows(cpu, net, &attacks, ply, color);
        }
        let mover = self.output(cpu, net, position, ply, turn, &weights[0]);
        let other = self.output(cpu, net, position, ply, !turn, &weights[1]);
        let (hidden_one, output_one) = (i64::from(HIDDEN_ONE), i64::from(OUTPUT_ONE));
        let bias = i64::from(net.rows(0)[OUTPUT_BIAS_ROW].0[0]) * hidden_one * hidden_one;
        let scaled = (mover + other + bias) * i64::from(CENTIPAWNS_PER_LOGIT * VALUE_PER_CENTIPAWN);
        (scaled / (hidden_one * hidden_one * output_one)).clamp((-MAX_EVAL).into(), MAX_EVAL.into())
            as Value
    }

    /// Lists one side's threat features, and prefetches the rows that [`Self::output`] will add.
    /// The net is larger than the nearer caches, so many of those reads would stall.
    #[inline(always)]
    fn find_rows<K: Simd>(
        &mut self,
        cpu: K,
        net: &Net,
        attacks: &SharedAttacks<'_>,
        ply: usize,
        color: Color,
    ) {
        cpu.run(
            #[inline(always)]
            move || {
                let (rows, state) = (net.rows(0), &self.states[ply]);
                let perspective = state.perspectives[color as usize];
                let DirtyPieces { first, second } = state.dirty;
                prefetch(&rows[perspective.row(first.from)]);
                prefetch(&rows[perspective.row(first.to)]);
                if let Some(second) = second {
                    prefetch(&rows[perspective.row(second.from)]);
                }
                let (found, mut count) = (&mut self.threats[color as usize], 0u8);
                for_each_threat_row(
                    &ThreatFeatures::new(attacks, perspective),
                    #[inline(always)]
                    |row| {
                        prefetch(&rows[row]);
                        found.rows[usize::from(count)] = row as u16;
                        count += 1;
                    },
                );
                found.count = count;
            },
        );
    }

    /// What one side's hidden layer adds to the output.
    #[inline(always)]
    fn output<K: Simd>(
        &mut self,
        cpu: K,
        net: &Net,
        position: &Position,
        ply: usize,
        color: Color,
        weights: &[u16; OUTPUT_TERMS],
    ) -> i64 {
        cpu.run(
            #[inline(always)]
            move || {
                self.update(cpu, net, position, ply, color as usize);
                let accumulators = &self.accumulators[(ply * 2 + color as usize) * net.blocks..];
                let (threats, mut total) = (&self.threats[color as usize], 0);
                for (block, sum) in accumulators.iter().enumerate().take(net.blocks) {
                    let (mut lanes, rows) = (cpu.load(sum), net.rows(block));
                    for &row in &threats.rows[..threats.count.into()] {
                        cpu.add(&mut lanes, &rows[usize::from(row)]);
                    }
                    let mut terms = [&rows[0]; OUTPUT_TERMS];
                    for (term, &row) in terms.iter_mut().zip(weights) {
                        *term = &rows[usize::from(row)];
                    }
                    total += i64::from(cpu.activate(&lanes, terms));
                }
                total
            },
        )
    }

    /// Incremental update of one side's accumulator at `ply`, from the last computed ply with the
    /// same king bucket and mirroring.
    #[inline(always)]
    fn update<K: Simd>(&mut self, cpu: K, net: &Net, position: &Position, ply: usize, side: usize) {
        let perspective = self.states[ply].perspectives[side];
        let mut known = ply;
        while !self.states[known].computed[side] {
            if known == 0 || self.states[known - 1].perspectives[side] != perspective {
                // Refresh at the first ply with this king bucket and mirroring, so that its other
                // children can update incrementally too.
                self.refresh(cpu, net, position, known, ply, side);
                break;
            }
            known -= 1;
        }
        if known == ply {
            return;
        }
        // The sum stays in registers from one ply to the next.
        for block in 0..net.blocks {
            let (rows, index) = (net.rows(block), |ply| (ply * 2 + side) * net.blocks + block);
            let mut lanes = cpu.load(&self.accumulators[index(known)]);
            for next in known + 1..ply + 1 {
                let state = &mut self.states[next];
                let DirtyPieces { first, second } = state.dirty;
                cpu.subtract(&mut lanes, &rows[perspective.row(first.from)]);
                cpu.add(&mut lanes, &rows[perspective.row(first.to)]);
                if let Some(second) = second {
                    cpu.subtract(&mut lanes, &rows[perspective.row(second.from)]);
                    cpu.add(&mut lanes, &rows[perspective.row(second.to)]);
                }
                cpu.store(lanes, &mut self.accumulators[index(next)]);
                state.computed[side] = true;
            }
        }
    }

    /// Full refresh of one side's accumulator at the ply `target`: sums the pieces of `position`,
    /// which is at `ply`, and undoes the moves in between.
    #[inline(always)]
    fn refresh<K: Simd>(
        &mut self,
        cpu: K,
        net: &Net,
        position: &Position,
        target: usize,
        ply: usize,
        side: usize,
    ) {
        let perspective = self.states[ply].perspectives[side];
        for block in 0..net.blocks {
            let rows = net.rows(block);
            let mut lanes = cpu.load(&rows[BIAS_ROW]);
            for_each_piece(
                position,
                #[inline(always)]
                |piece| cpu.add(&mut lanes, &rows[perspective.row(piece)]),
            );
            for state in &self.states[target + 1..=ply] {
                for delta in [Some(state.dirty.first), state.dirty.second]
                    .into_iter()
                    .flatten()
                {
                    cpu.add(&mut lanes, &rows[perspective.row(delta.from)]);
                    cpu.subtract(&mut lanes, &rows[perspective.row(delta.to)]);
                }
            }
            cpu.store(
                lanes,
                &mut self.accumulators[(target * 2 + side) * net.blocks + block],
            );
        }
        self.states[target].computed[side] = true;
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
