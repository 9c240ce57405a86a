//! The hidden layers along the line being searched. A move only notes what it changes; the sums
//! are brought up to date when a score is needed.

use super::{
    BIAS_ROW, CENTIPAWNS_PER_LOGIT, HIDDEN_ONE, Net, OUTPUT_BIAS_ROW, OUTPUT_ONE, OUTPUT_ROWS,
    features::context::Lookout,
    features::pieces::{Change, View, for_each_man},
    simd::{Block, Kernel},
};
use crate::{
    engine::{
        attack_maps::Tactics,
        score::{MAX_EVAL, MAX_PLY, VALUE_PER_CENTIPAWN, Value},
    },
    rules::{Color, Move, Position},
};

/// Pairs are by colour.
#[derive(Clone, Copy)]
struct Step {
    /// What led here from the ply before.
    change: Change,
    views: [View; 2],
    computed: [bool; 2],
}

pub(in crate::engine) struct Stack {
    steps: [Step; MAX_PLY],
    /// By ply, colour and block.
    sums: Vec<Block>,
    /// Room to list the fresh inputs of one side.
    fresh: [u16; 256],
}

impl Stack {
    pub(in crate::engine) fn new() -> Stack {
        let step = Step {
            change: Change::NOTHING,
            views: [View::BLANK; 2],
            computed: [false; 2],
        };
        Stack {
            steps: [step; MAX_PLY],
            sums: Vec::new(),
            fresh: [0; 256],
        }
    }

    pub(in crate::engine) fn start(&mut self, net: &Net, root: &Position) {
        self.sums.resize(MAX_PLY * 2 * net.blocks, Block::ZERO);
        self.set(0, Change::NOTHING, root);
    }

    /// Notes that `mv`, or a pass, led from `parent` at `ply` to `child`.
    #[inline(always)]
    pub(in crate::engine) fn push(
        &mut self,
        ply: usize,
        parent: &Position,
        mv: Option<Move>,
        child: &Position,
    ) {
        let change = match mv {
            Some(mv) => Change::new(parent, mv),
            None => Change::NOTHING,
        };
        self.set(ply + 1, change, child);
    }

    #[inline(always)]
    fn set(&mut self, ply: usize, change: Change, position: &Position) {
        let views = [
            View::new(position, Color::White),
            View::new(position, Color::Black),
        ];
        self.steps[ply] = Step {
            change,
            views,
            computed: [false; 2],
        };
    }

    /// The score of `position`, which is the one at `ply`.
    #[inline(always)]
    pub(in crate::engine) fn evaluate<K: Kernel>(
        &mut self,
        cpu: K,
        net: &Net,
        position: &Position,
        tactics: &Tactics,
        ply: usize,
    ) -> Value {
        cpu.run(
            #[inline(always)]
            move || {
                let mover = self.output(cpu, net, position, tactics, ply, position.turn());
                let other = self.output(cpu, net, position, tactics, ply, !position.turn());
                let (hidden_one, output_one) = (i64::from(HIDDEN_ONE), i64::from(OUTPUT_ONE));
                let bias = i64::from(net.block(OUTPUT_BIAS_ROW, 0).0[0]) * hidden_one * hidden_one;
                let scaled =
                    (mover + other + bias) * i64::from(CENTIPAWNS_PER_LOGIT * VALUE_PER_CENTIPAWN);
                (scaled / (hidden_one * hidden_one * output_one))
                    .clamp((-MAX_EVAL).into(), MAX_EVAL.into()) as Value
            },
        )
    }

    /// What one side's hidden layer adds to the output.
    #[inline(always)]
    fn output<K: Kernel>(
        &mut self,
        cpu: K,
        net: &Net,
        position: &Position,
        tactics: &Tactics,
        ply: usize,
        color: Color,
    ) -> i64 {
        self.catch_up(cpu, net, position, ply, color as usize);
        let sums = &self.sums[(ply * 2 + color as usize) * net.blocks..];
        let weights = OUTPUT_ROWS[usize::from(color != position.turn())];
        // The first block is summed as the inputs are found, which hides the wait for its rows.
        let (mut lanes, mut count) = (cpu.load(&sums[0]), 0u8);
        Lookout::new(position, tactics, self.steps[ply].views[color as usize]).for_each_row(
            #[inline(always)]
            |row| {
                cpu.add(&mut lanes, net.block(row, 0));
                self.fresh[usize::from(count)] = row as u16;
                count += 1;
            },
        );
        let mut total = i64::from(cpu.activate(&lanes, net.block(weights, 0)));
        for (block, sum) in sums.iter().enumerate().take(net.blocks).skip(1) {
            let mut lanes = cpu.load(sum);
            for &row in &self.fresh[..count.into()] {
                cpu.add(&mut lanes, net.block(row.into(), block));
            }
            total += i64::from(cpu.activate(&lanes, net.block(weights, block)));
        }
        total
    }

    /// Computes one side's sums at `ply`, from the last ply that has them in the same view.
    #[inline(always)]
    fn catch_up<K: Kernel>(
        &mut self,
        cpu: K,
        net: &Net,
        position: &Position,
        ply: usize,
        side: usize,
    ) {
        let view = self.steps[ply].views[side];
        let mut known = ply;
        while !self.steps[known].computed[side] {
            if known == 0 || self.steps[known - 1].views[side] != view {
                // Summing the men at the first ply of this view serves its other children too.
                self.refresh(cpu, net, position, known, ply, side);
                break;
            }
            known -= 1;
        }
        for next in known + 1..=ply {
            let change = self.steps[next].change;
            for block in 0..net.blocks {
                let index = (next * 2 + side) * net.blocks + block;
                let mut lanes = cpu.load(&self.sums[index - 2 * net.blocks]);
                cpu.subtract(&mut lanes, net.block(view.row(change.first.from), block));
                cpu.add(&mut lanes, net.block(view.row(change.first.to), block));
                if let Some(second) = change.second {
                    cpu.subtract(&mut lanes, net.block(view.row(second.from), block));
                    cpu.add(&mut lanes, net.block(view.row(second.to), block));
                }
                cpu.store(lanes, &mut self.sums[index]);
            }
            self.steps[next].computed[side] = true;
        }
    }

    /// Computes one side's sums at the ply `target` from the men of `position`, which is at `ply`,
    /// by taking back the changes in between.
    #[inline(always)]
    fn refresh<K: Kernel>(
        &mut self,
        cpu: K,
        net: &Net,
        position: &Position,
        target: usize,
        ply: usize,
        side: usize,
    ) {
        let view = self.steps[ply].views[side];
        for block in 0..net.blocks {
            let mut lanes = cpu.load(net.block(BIAS_ROW, block));
            for_each_man(
                position,
                #[inline(always)]
                |man| cpu.add(&mut lanes, net.block(view.row(man), block)),
            );
            for step in &self.steps[target + 1..=ply] {
                for shift in [Some(step.change.first), step.change.second]
                    .into_iter()
                    .flatten()
                {
                    cpu.add(&mut lanes, net.block(view.row(shift.from), block));
                    cpu.subtract(&mut lanes, net.block(view.row(shift.to), block));
                }
            }
            cpu.store(
                lanes,
                &mut self.sums[(target * 2 + side) * net.blocks + block],
            );
        }
        self.steps[target].computed[side] = true;
    }
}
