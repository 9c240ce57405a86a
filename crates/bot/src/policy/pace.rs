//! How long a person would take over a move, so that an opponent can think on the bot's time.

use std::time::Duration;

use dropmate_core::engine::is_recapture;
use dropmate_core::rules::{Game, Move};

/// The part of the clock that is never spent on waiting.
const RESERVE: Duration = Duration::from_secs(10);
/// An ordinary move takes the clock above the reserve divided by `CLOCK_SHARE`, plus the increment
/// divided by `INCREMENT_SHARE`.
const CLOCK_SHARE: u32 = 150;
const INCREMENT_SHARE: u32 = 6;
/// The cap on an ordinary move's time, however slow the game.
const LONGEST_ORDINARY: Duration = Duration::from_secs(3);
/// No move takes more than the clock above the reserve divided by this.
const GREATEST_SHARE: u32 = 20;

// Multiples of an ordinary move's time.
const FORCED: f64 = 0.2;
const RECAPTURE: f64 = 0.3;
const OPENING: f64 = 0.45;
const QUIET: f64 = 0.6;
const SHARPEST: f64 = 1.8;

/// The opening lasts up to this move number. Plies are not counted, since a game may start from any
/// position.
const OPENING_MOVES: u32 = 5;
/// With this many captures and checks to consider, a position is as sharp as it gets.
const SHARPEST_FORCING_MOVES: usize = 12;

/// The whole time to take over `mv`, the search included. `usable` is the clock less the margin for
/// lag, and `chance` is random, from 0 to 1.
pub fn move_time(
    game: &Game,
    mv: Move,
    usable: Duration,
    increment: Duration,
    chance: f64,
) -> Duration {
    let spare = usable.saturating_sub(RESERVE);
    let ordinary = (spare / CLOCK_SHARE + increment / INCREMENT_SHARE).min(LONGEST_ORDINARY);
    let time = ordinary.mul_f64(difficulty(game, mv) * (0.6 + 0.8 * chance));
    time.min(spare / GREATEST_SHARE)
}

fn difficulty(game: &Game, mv: Move) -> f64 {
    let position = game.position();
    let moves = position.legal_moves();
    if moves.len() == 1 || position.play(mv).is_ok_and(|next| next.is_checkmate()) {
        return FORCED;
    }
    if is_recapture(game, mv) {
        return RECAPTURE;
    }
    if position.fullmove() <= OPENING_MOVES {
        return OPENING;
    }
    // In check, every evasion needs calculating.
    let is_forcing = |mv: &&Move| {
        position.is_check()
            || position.is_capture(**mv)
            || position.play(**mv).is_ok_and(|next| next.is_check())
    };
    let forcing = moves.iter().filter(is_forcing).take(SHARPEST_FORCING_MOVES);
    QUIET + (SHARPEST - QUIET) * forcing.count() as f64 / SHARPEST_FORCING_MOVES as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use dropmate_core::rules::{Position, RuleSet};

    const SECOND: Duration = Duration::from_secs(1);
    const CLOSED: &str = "e2e3 e7e6 d2d3 d7d6 g1f3 g8f6 f1e2 f8e7 e1g1 e8g8";
    const WILD: &str = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 c4f7 e8f7 f3e5 c6e5 d2d4 c5d4 d1d4 d8f6 \
                        d4e5 f6e5 b1c3 f7e6";

    fn played(moves: &str, uci: &str) -> (Game, Move) {
        let game = Game::from_uci(Position::start(RuleSet::Lichess), moves).unwrap();
        let mv = game.position().parse_uci(uci).unwrap();
        (game, mv)
    }

    #[test]
    fn at_5_plus_3_a_move_takes_a_second_or_a_few_by_its_difficulty() {
        let seconds = |(moves, uci)| {
            let (game, mv) = played(moves, uci);
            move_time(&game, mv, 300 * SECOND, 3 * SECOND, 0.5).as_secs_f64()
        };
        let times = [
            ("e2e4 f7f6 d1h5", "g7g6"),
            ("e2e4 d7d5 e4d5", "d8d5"),
            ("e2e4", "e7e5"),
            (CLOSED, "b1c3"),
            (WILD, "e1g1"),
        ]
        .map(seconds);
        assert!(times.is_sorted_by(|a, b| a < b), "{times:?}");
        let [_, recapture, _, quiet, sharp] = times;
        assert!(recapture < 1.0 && quiet > 1.0, "{times:?}");
        assert!((3.0..5.0).contains(&sharp), "{times:?}");
    }

    #[test]
    fn a_mate_is_played_as_quickly_as_a_forced_move() {
        let fen = "6rk/p5pp/8/8/8/8/P5PP/6RK[NQ] w - - 0 30";
        let game = Game::new(Position::from_fen(fen, RuleSet::Lichess).unwrap());
        let of = |uci| difficulty(&game, game.position().parse_uci(uci).unwrap());
        assert_eq!(of("N@f7"), FORCED);
        assert!(of("N@g6") > QUIET);
    }

    #[test]
    fn a_middlegame_that_is_played_on_from_is_no_opening() {
        let (game, mv) = played(WILD, "e1g1");
        let played_on = Game::new(*game.position());
        assert_eq!(difficulty(&played_on, mv), difficulty(&game, mv));
    }

    #[test]
    fn the_longest_waits_never_reach_the_reserve() {
        let (game, mv) = played(WILD, "e1g1");
        for (limit, increment) in [(15, 0), (60, 0), (11, 180), (300, 3), (10_800, 180)] {
            // The increment is never added, so this is the worst case.
            let mut clock = limit * SECOND;
            for _ in 0..300 {
                let time = move_time(&game, mv, clock, increment * SECOND, 1.0);
                assert!(time < 8 * SECOND);
                clock -= time;
            }
            assert!(clock >= RESERVE, "{limit}+{increment}");
        }
        assert!(move_time(&game, mv, RESERVE, 3 * SECOND, 1.0).is_zero());
    }
}
