//! The search parameters. Margins are in the units of [`Value`](super::score::Value),
//! and reductions in 1/1024 of a ply.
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

    /// Late move pruning starts at `(base + square x depth x depth) / 16`, or half that when not
    /// improving.
    late_move_base = 105 +- 25;
    late_move_square = 15 +- 7;
    futility_depth = 7;
    futility_base = 180 +- 60;
    futility_per_ply = 125 +- 40;
    history_pruning_per_ply = 3200 +- 900;
    /// SEE pruning: what a move may lose and still be searched.
    see_quiet_per_square_ply = 35 +- 12;
    see_capture_per_ply = 180 +- 50;
    see_check_per_ply = 205 +- 50;

    singular_depth = 7;
    singular_margin_per_ply = 5;
    double_extension_margin = 60;

    reduction_base = 980 +- 300;
    reduction_log = 490 +- 90;
    reduction_noisy = 820 +- 400;
    reduction_check = 880 +- 400;
    reduction_evasion = 610 +- 400;
    reduction_drop = 550 +- 400;
    reduction_pv = 750 +- 400;
    reduction_cut_node = 650 +- 400;
    reduction_not_improving = 330 +- 300;
    /// Per 1,024 points of history.
    reduction_history = 122 +- 40;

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
    quiescence_quiet_evasions = 1;
    quiescence_futility = 190 +- 60;
    quiescence_see = 50;
    quiescence_check_margin = 450 +- 200;

    /// What a full entry of the correction history adds to the evaluation.
    correction_weight = 100 +- 30;
    correction_rate = 105 +- 30;
}
