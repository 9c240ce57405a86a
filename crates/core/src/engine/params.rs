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
    time_hard_factor = 4;

    aspiration_window = 45 +- 20;

    reverse_futility_depth = 8;
    reverse_futility_base = 50 +- 180;
    reverse_futility_per_ply = 200 +- 100;
    /// Learned reverse futility pruning: a node is cut if its fail-high logit is above
    /// `base + log x ln(depth)`.
    fail_high_base = 625 +- 200;
    fail_high_log = 500 +- 160;
    /// Hindsight reduction: a node is reduced if its fail-high logit is above `hindsight_reduce`.
    /// After a reduced move, it is extended if that logit is below minus `hindsight_extend`.
    hindsight_reduce = 762 +- 350;
    hindsight_extend = 663 +- 320;

    razor_depth = 3;
    razor_base = 700 +- 300;
    razor_log = 400;

    /// Deferred moves: at most `(moves + moves_per_ply x depth) / 16` are queued at a node.
    defer_moves = 13 +- 50;
    defer_moves_per_ply = 29 +- 16;
    /// A move is deferred if its logit is below `base + log x ln(depth)`.
    defer_base = 150 +- 300;
    defer_log = 149 +- 150;

    probcut_depth = 5;
    probcut_margin = 230 +- 110;

    null_move_margin = 0 +- 120;
    null_move_logit = -200 +- 320;
    null_move_reduction = 5970 +- 1200;
    null_move_reduction_per_ply = 363 +- 180;
    /// The null move is reduced by one more ply for each such step of the evaluation above beta.
    null_move_eval_step = 250;

    /// Late move pruning starts at `(base + square x depth x depth) / 16`.
    late_move_base = 185 +- 70;
    late_move_square = 40 +- 20;

    /// Learned move pruning: a move is pruned if minus its logit is above `base + log x ln(depth)`.
    prune_base = 975 +- 160;
    prune_log = 428 +- 130;
    prune_check = 31 +- 180;
    prune_noisy = 196 +- 180;
    /// Late move pruning also starts once the pruned quiet moves' logits have missed the pruning
    /// threshold by `shortfall + shortfall_per_ply x depth` in total.
    prune_shortfall = 335 +- 220;
    prune_shortfall_per_ply = 285 +- 120;
    /// Futility pruning: up to this depth, all quiet non-checks are skipped if minus the logit that
    /// one of them is best is above `base + log x ln(depth)`.
    futility_depth = 4;
    futility_base = 825 +- 180;
    futility_log = 298 +- 180;

    singular_depth = 6 +- 1;
    singular_margin_per_ply = 8 +- 3;
    double_extension_margin = 70 +- 45;

    reduction_base = -590 +- 650;
    /// Late move reductions: each unit of minus the move's logit adds
    /// `logit + logit_log x ln(depth)` to the reduction.
    reduction_logit = 235 +- 150;
    reduction_logit_log = 155 +- 85;
    reduction_depth_log = -513 +- 380;
    reduction_count_log = 233 +- 350;
    reduction_noisy = 234 +- 700;
    reduction_check = 191 +- 700;
    reduction_evasion = -136 +- 700;
    reduction_pv = 858 +- 700;
    reduction_cut_node = 659 +- 700;

    history_bonus_per_ply = 157 +- 75;
    history_bonus_max = 1650;
    history_malus_per_ply = 177 +- 80;
    /// Fail-low bonus for the previous quiet move.
    fail_low_bonus_per_ply = 100 +- 50;
    /// Tempo: what a quiet move may cost in static evaluation before its history falls.
    eval_change_tempo = 150;
    eval_change_max = 400;

    /// The ordering score, in history points, of one unit of the policy's logit.
    policy_weight = 3831 +- 1300;
    /// Minus the log-probability, in 1/256, at which the policy adds nothing to a move's score.
    policy_offset = 730;
    /// From this depth, the residual policy is added.
    residual_policy_depth = 3 +- 1;
    killer_score = 2100;
    /// What a capture may lose by SEE and still count as good.
    see_good_capture = 65 +- 100;
    see_good_check = 390 +- 190;

    /// Quiescence: how many more quiet evasions are tried once one evasion avoids mate.
    quiescence_quiet_evasions = 3 +- 1;
    /// Quiescence: a move is pruned if minus its logit is above this threshold.
    quiescence_prune = 870 +- 170;
    quiescence_prune_quiet = 725 +- 170;
    /// Quiescence tries checking drops in its first `check_plies` plies, if the stand-pat score is
    /// less than `check_margin` below alpha.
    quiescence_check_plies = 2 +- 1;
    quiescence_check_margin = 514 +- 250;

    /// Correction history: what a saturated entry adds to the evaluation, in the tables keyed on
    /// the position and in the table keyed on the last move.
    correction_weight = 107 +- 45;
    correction_last_move_weight = 53 +- 60;
    correction_rate = 105 +- 45;
    /// The pruning net's logit correction: the learning rate, as the step for a wholly wrong
    /// estimate, and the weight decay of an update, in 1/1024.
    logit_correction_rate = 95 +- 30;
    logit_correction_decay = 26 +- 12;
}
