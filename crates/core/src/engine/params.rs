//! The search parameters. Margins are in the units of [`Value`](super::score::Value),
//! reductions in 1/1024 of a ply, and logits in 1/256.
//!
//! The parameters are constants, except under the `tune` feature, which makes each a UCI option.
//! The number after `+-` is the SPSA step of `lab tune`.

macro_rules! params {
    ($($(#[$doc:meta])* $name:ident = $value:literal $(+- $step:literal)?;)*) => {
        $(
            $(#[$doc])*
            #[inline(always)]
            pub(super) fn $name() -> i32 {
                #[cfg(feature = "tune")]
                return tune::$name.load(std::sync::atomic::Ordering::Relaxed);
                #[cfg(not(feature = "tune"))]
                $value
            }
        )*

        /// The name, value and tuning step of each parameter that has a step; none without `tune`.
        #[doc(hidden)]
        pub fn tunable() -> Vec<(&'static str, i32, i32)> {
            let all = [$((stringify!($name), $value, 0 $(+ $step)?)),*];
            all.into_iter().filter(|&(_, _, step)| cfg!(feature = "tune") && step > 0).collect()
        }

        #[cfg(feature = "tune")]
        #[allow(non_upper_case_globals)]
        pub(super) mod tune {
            use std::sync::atomic::AtomicI32;

            $(pub(super) static $name: AtomicI32 = AtomicI32::new($value);)*
            pub(in crate::engine) static ALL: &[(&str, &AtomicI32)] = &[$((stringify!($name), &$name)),*];
        }
    };
}

params! {
    /// Time management: the clock is spread over this many moves, and the hard limit is
    /// `time_hard_factor` times a move's share.
    time_moves = 20;
    time_hard_factor = 6;

    aspiration_window = 74 +- 20;

    /// A TT entry that is too shallow still cuts, if its bound is this far outside the window for
    /// each ply that it lacks.
    shallow_cutoff_margin = 344 +- 170;

    reverse_futility_depth = 8;
    reverse_futility_base = 2 +- 180;
    reverse_futility_per_ply = 177 +- 100;
    /// Learned reverse futility pruning: a node is cut if its fail-high logit is above
    /// `base + log x ln(depth)`.
    fail_high_base = 848 +- 200;
    fail_high_log = 391 +- 160;
    /// Hindsight reduction: a node loses a ply for each of these that its fail-high logit is above.
    hindsight_reduce = 710 +- 350;
    hindsight_reduce_twice = 1016 +- 400;
    /// Hindsight extension: after a reduced move, a node gets a ply back for each of these that minus
    /// its fail-high logit is above.
    hindsight_extend = 456 +- 320;
    hindsight_extend_twice = 924 +- 400;
    /// Internal iterative reduction starts at this depth.
    internal_reduction_depth = 3 +- 1;

    razor_depth = 4 +- 2;
    razor_base = 919 +- 300;
    razor_log = 561 +- 250;

    /// Deferred moves: at most `(moves + moves_per_ply x depth) / 16` are queued at a node.
    defer_moves = 19 +- 50;
    defer_moves_per_ply = 28 +- 16;
    /// A move is deferred if its logit is below `base + log x ln(depth)`.
    defer_base = 286 +- 300;
    defer_log = 141 +- 150;

    probcut_depth = 6 +- 1;
    probcut_margin = 257 +- 110;

    null_move_margin = -9 +- 120;
    null_move_logit = -25 +- 320;
    null_move_reduction = 7046 +- 1200;
    null_move_reduction_per_ply = 430 +- 180;
    /// The null move is reduced by one more ply for each such step of the evaluation above beta.
    null_move_eval_step = 250;

    /// Late move pruning starts at `(base + square x depth x depth) / 16`.
    late_move_base = 171 +- 70;
    late_move_square = 22 +- 20;

    /// Learned move pruning: a move is pruned if minus its logit is above `base + log x ln(depth)`.
    prune_base = 1170 +- 160;
    prune_log = 424 +- 130;
    prune_check = 1 +- 180;
    prune_noisy = 291 +- 180;
    prune_tt_pv = 266 +- 280;
    prune_cut_node = -211 +- 200;
    prune_count_log = -79 +- 110;
    /// Up to this depth, drops that hang the piece and give no check are not generated.
    losing_drops_depth = 2 +- 2;
    /// Late move pruning also starts once the pruned quiet moves' logits have missed the pruning
    /// threshold by `shortfall + shortfall_per_ply x depth` in total.
    prune_shortfall = 183 +- 220;
    prune_shortfall_per_ply = 255 +- 120;
    /// Futility pruning: up to this depth, all quiet non-checks are skipped if minus the logit that
    /// one of them is best is above `base + log x ln(depth)`.
    futility_depth = 4 +- 2;
    futility_base = 857 +- 180;
    futility_log = 288 +- 180;

    singular_depth = 4 +- 1;
    singular_margin_per_ply = 11 +- 3;
    double_extension_margin = 63 +- 45;
    /// Below `singular_depth`, the TT move of a cut node is extended if the evaluation is this far
    /// below alpha.
    low_depth_extension_margin = 155 +- 250;

    reduction_base = -1318 +- 650;
    /// Late move reductions: each unit of minus the move's logit adds
    /// `logit + logit_log x ln(depth)` to the reduction.
    reduction_logit = 236 +- 150;
    reduction_logit_log = 237 +- 85;
    reduction_depth_log = -763 +- 380;
    reduction_count_log = 346 +- 350;
    reduction_noisy = 1018 +- 700;
    reduction_check = 709 +- 700;
    reduction_evasion = 223 +- 700;
    reduction_ply_log = 234 +- 300;
    reduction_tt_pv = 489 +- 700;
    reduction_pv = 749 +- 700;
    reduction_root = 670 +- 1000;
    reduction_cut_node = 610 +- 700;

    history_bonus_per_ply = 226 +- 75;
    history_bonus_max = 1650;
    history_malus_per_ply = 203 +- 80;
    /// Fail-low bonus for the previous quiet move.
    fail_low_bonus_per_ply = 147 +- 50;
    /// Tempo: what a quiet move may cost in static evaluation before its history falls.
    eval_change_tempo = 196 +- 120;
    eval_change_max = 578 +- 250;

    /// The ordering score, in history points, of one unit of the policy's logit.
    policy_weight = 5087 +- 1300;
    /// Minus the log-probability, in 1/256, at which the policy adds nothing to a move's score.
    policy_offset = 642 +- 130;
    /// From this depth, the residual policy is added.
    residual_policy_depth = 3 +- 1;
    killer_score = 3152 +- 2000;
    /// What a capture may lose by SEE and still count as good.
    see_good_capture = 131 +- 100;
    see_good_check = 423 +- 190;

    /// Quiescence: how many more quiet evasions are tried once one evasion avoids mate.
    quiescence_quiet_evasions = 3 +- 1;
    /// Quiescence: a move is pruned if minus its logit is above this threshold, which falls by
    /// `quiescence_prune_per_ply` with each ply.
    quiescence_prune = 1024 +- 170;
    quiescence_prune_quiet = 823 +- 170;
    quiescence_prune_per_ply = 89 +- 70;
    /// Quiescence: how far a fail-high score is pulled towards beta, in 1/256.
    quiescence_fail_middle = 122 +- 50;
    /// Quiescence tries checking drops in its first `check_plies` plies, if the stand-pat score is
    /// less than `check_margin` below alpha.
    quiescence_check_plies = 3 +- 1;
    quiescence_check_margin = 691 +- 250;

    /// Correction history: what a saturated entry adds to the evaluation, in the tables keyed on
    /// the board, on the pockets and on the last move.
    correction_weight = 107 +- 45;
    correction_pocket_weight = 166 +- 90;
    correction_last_move_weight = 149 +- 60;
    correction_rate = 69 +- 45;
    /// The pruning net's logit correction: the learning rate, as the step for a wholly wrong
    /// estimate, and the weight decay of an update, in 1/1024.
    logit_correction_rate = 90 +- 30;
    logit_correction_decay = 35 +- 12;
}
