//! The search parameters. Margins are in the units of [`Value`](super::score::Value),
//! reductions in 1/1024 of a ply, and logits in 1/256.
//!
//! They are constants, except under the `tune` feature, which makes each a UCI option. The
//! number after `+-` is the step by which the lab's tuner tries it.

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
    /// The clock is spread over this many moves.
    time_moves = 20;
    time_hard_factor = 4;

    aspiration_window = 40 +- 15;

    reverse_futility_depth = 8;
    reverse_futility_per_ply = 125 +- 35;
    /// Added when the opponent has a safe checking drop.
    reverse_futility_danger = 90 +- 60;

    razor_depth = 3;
    razor_per_ply = 470 +- 120;

    probcut_depth = 5;
    probcut_margin = 230 +- 80;

    null_move_margin = 15 +- 50;
    null_move_reduction = 4700 +- 700;
    null_move_reduction_per_ply = 370 +- 70;
    /// The null move is reduced by one more ply for each such step of the evaluation above beta.
    null_move_eval_step = 250 +- 80;

    /// Late move pruning starts at `(base + square x depth x depth) / 16`.
    late_move_base = 200 +- 50;
    late_move_square = 40 +- 12;

    /// A move is pruned if minus its logit is above `base + log x ln(depth)`.
    prune_base = 770 +- 100;
    prune_log = 360 +- 70;
    prune_check = 0 +- 100;
    prune_noisy = 0 +- 100;
    /// The quiet moves end once the pruned ones have missed that limit by this much in all.
    prune_shortfall = 400 +- 150;
    prune_shortfall_per_ply = 200 +- 80;
    /// Up to this depth, the same kind of limit applies to a node's quiet moves together.
    futility_depth = 4;
    futility_base = 600 +- 100;
    futility_log = 350 +- 100;

    singular_depth = 7;
    singular_margin_per_ply = 5;
    double_extension_margin = 60;

    reduction_base = -300 +- 400;
    /// Each unit of minus the logit adds `logit + logit_log x ln(depth)`.
    reduction_logit = 350 +- 90;
    reduction_logit_log = 170 +- 50;
    reduction_depth_log = 0 +- 200;
    reduction_count_log = 0 +- 200;
    reduction_noisy = 0 +- 400;
    reduction_check = 0 +- 400;
    reduction_evasion = 0 +- 400;
    reduction_pv = 700 +- 400;
    reduction_cut_node = 500 +- 400;
    reduction_not_improving = 0 +- 300;

    history_bonus_per_ply = 155 +- 60;
    history_bonus_max = 1650 +- 400;
    history_malus_per_ply = 170 +- 50;
    /// Fail-low bonus for the previous quiet move.
    fail_low_bonus_per_ply = 100 +- 40;
    /// Tempo: what a quiet move may cost in static evaluation before its history falls.
    eval_change_tempo = 150 +- 60;
    eval_change_max = 400 +- 120;

    /// The points of history that a move gets for being e times likelier by the policy.
    policy_weight = 3450 +- 800;
    /// Minus the log-probability, in 1/256, at which the policy adds nothing to a move's score.
    policy_offset = 730 +- 200;
    killer_score = 2100 +- 1500;
    /// What a capture may lose by SEE and still count as good.
    see_good_capture = 65 +- 50;
    see_good_check = 390 +- 120;

    /// How many more quiet evasions are tried once one avoids mate.
    quiescence_quiet_evasions = 3;
    /// A move is pruned if minus its logit is above this.
    quiescence_prune = 620 +- 100;
    quiescence_prune_drop = 620 +- 100;
    /// Checking drops are tried at so many plies, and only this near alpha.
    quiescence_check_plies = 1;
    quiescence_check_margin = 450 +- 200;

    /// What a full entry of the correction history adds to the evaluation.
    correction_weight = 100 +- 30;
    correction_rate = 105 +- 30;
}
