//! The numbers that steer the search. Margins are in the units of [`Value`](super::score::Value),
//! and reductions in 1/1024 of a ply.
//!
//! They are constants, except under the `tune` feature, which makes each a UCI option.

macro_rules! params {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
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

    aspiration_window = 45;

    reverse_futility_depth = 8;
    reverse_futility_per_ply = 130;
    /// Added when the opponent has a safe checking drop.
    reverse_futility_danger = 100;

    null_move_margin = 0;
    null_move_reduction = 3500;
    null_move_reduction_per_ply = 300;
    /// One more ply is cut for each of these that the evaluation is above beta.
    null_move_eval_step = 300;

    /// Quiet moves are tried up to `(base + square x depth x depth) / 16`, or half that when worsening.
    late_move_base = 80;
    late_move_square = 24;
    futility_depth = 7;
    futility_base = 150;
    futility_per_ply = 150;
    history_pruning_per_ply = 3000;
    /// What a move may lose in the exchange and still be searched.
    quiet_loss_per_square_ply = 30;
    capture_loss_per_ply = 180;
    check_loss_per_ply = 180;

    singular_depth = 7;
    singular_margin_per_ply = 5;
    double_extension_margin = 60;
    /// Safe checks are extended up to this depth.
    check_extension_depth = 0;

    reduction_base = 800;
    reduction_log = 440;
    reduction_noisy = 900;
    reduction_check = 1000;
    reduction_evasion = 500;
    reduction_pv = 1000;
    reduction_cut_node = 1200;
    reduction_worsening = 600;
    /// Per 1,024 points of history.
    reduction_history = 100;

    history_bonus_per_ply = 200;
    history_bonus_max = 1800;
    history_penalty_per_ply = 160;

    order_check = 6000;
    order_unsafe = 9000;
    order_escape = 5000;
    order_near_king = 2000;
    /// What a capture may lose and still be tried early.
    good_capture_loss = 50;
    good_check_loss = 300;

    quiescence_futility = 180;
    quiescence_loss = 50;
    quiescence_check_margin = 600;
    drop_mate = 1;
}
