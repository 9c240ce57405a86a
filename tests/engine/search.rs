//! Searching through the library.

use std::time::Duration;

use dropmate::{
    engine::{Clock, Control, Engine, Level, Limits, Report, Score, Table},
    rules::{Game, Outcome, Position, RuleSet},
};

use crate::common::rows;

fn game(fen: &str, moves: &str) -> Game {
    Game::from_uci(Position::from_fen(fen, RuleSet::Lichess).unwrap(), moves).unwrap()
}

fn start() -> Game {
    Game::new(Position::start(RuleSet::Lichess))
}

fn engine() -> Engine {
    Engine::new(Table::new(16).unwrap())
}

fn search(game: &Game, limits: Limits) -> Report {
    engine().search(game, &limits, &Control::new(), |_| {})
}

fn after_best_line(game: &Game, report: &Report) -> Game {
    let mut end = game.clone();
    report.lines[0]
        .moves
        .iter()
        .for_each(|&mv| end.play(mv).unwrap());
    end
}

/// Whether the side to move mates within `moves` against every defence, by trying everything.
fn forces_mate(position: &Position, moves: i32) -> bool {
    moves > 0
        && position
            .legal_moves()
            .into_iter()
            .any(|mv| is_lost(&position.play(mv).unwrap(), moves - 1))
}

fn is_lost(position: &Position, moves: i32) -> bool {
    if moves == 0 && !position.is_check() {
        return false;
    }
    let replies = position.legal_moves();
    (position.is_check() || !replies.is_empty())
        && replies
            .into_iter()
            .all(|mv| forces_mate(&position.play(mv).unwrap(), moves))
}

#[test]
#[ignore = "needs mates.tsv in DROPMATE_TEST_DATA"]
fn the_shortest_mate_is_found_in_every_recorded_position() {
    let (rows, mut engine) = (rows("mates.tsv"), engine());
    assert_eq!(rows.len(), 320);
    for row in rows {
        let (game, moves) = (game(&row[0], ""), row[1].parse().unwrap());
        engine.reset();
        // About a second's worth of nodes, or a tenth of that if the mate is found by then.
        let (limits, control) = (Limits::default().nodes(400_000), Control::new());
        let report = engine.search(&game, &limits, &control, |report| {
            if report.nodes > 40_000 && report.score() == Some(Score::Mate(moves)) {
                control.stop();
            }
        });
        assert_eq!(report.score(), Some(Score::Mate(moves)), "{row:?}");
        let best = report.best_move().unwrap();
        let listed = row[2].split(' ').any(|mv| mv == best.to_string());
        assert!(
            listed || is_lost(&game.position().play(best).unwrap(), moves - 1),
            "{row:?}: {best}"
        );
    }
}

#[test]
fn a_mate_is_reported_with_its_line_from_both_sides() {
    let smothered = game("5r1k/6pp/7N/8/8/8/8/K7[Q] w", "");
    let report = search(&smothered, Limits::default().depth(12));
    assert_eq!(report.score(), Some(Score::Mate(2)));
    assert!(matches!(
        after_best_line(&smothered, &report).outcome(),
        Some(Outcome::Checkmate { .. })
    ));
    let doomed = game("5r1k/6pp/7N/8/8/8/8/K7[Q] w", "Q@g8");
    assert_eq!(
        search(&doomed, Limits::default().depth(8)).score(),
        Some(Score::Mate(-1))
    );
}

#[test]
fn a_lost_side_takes_the_repetition() {
    let shuffle = "h8g8 a1b1 g8h8 b1a1 h8g8 a1b1 g8h8";
    let lost = game("rrq4k/pppppppp/8/8/8/8/PPP5/K7[nnbb] b", shuffle);
    let report = search(&lost, Limits::default().depth(6));
    assert_eq!(
        (
            report.best_move().unwrap().to_string().as_str(),
            report.score()
        ),
        ("b1a1", Some(Score::Centipawns(0)))
    );
}

#[test]
fn the_fifty_move_rule_counts_only_under_the_strict_rules() {
    let score = |rules| {
        let position = Position::from_fen("7k/8/8/8/8/8/1R6/K1R5 w - - 99 90", rules).unwrap();
        search(&Game::new(position), Limits::default().nodes(200_000)).score()
    };
    assert_eq!(score(RuleSet::Strict), Some(Score::Centipawns(0)));
    assert_eq!(score(RuleSet::Lichess), Some(Score::Mate(2)));
}

#[test]
fn one_thread_repeats_itself_after_a_reset() {
    let mut engine = engine();
    let [first, second] = [(); 2].map(|()| {
        engine.reset();
        let report = engine.search(
            &start(),
            &Limits::default().depth(9),
            &Control::new(),
            |_| {},
        );
        (report.nodes, report.lines)
    });
    assert_eq!(first, second);
}

#[test]
fn a_search_with_no_time_at_all_still_has_a_legal_move() {
    let stopped = Control::new();
    stopped.stop();
    let flagging = Limits::default().clock(Clock {
        overhead: Duration::from_secs(1),
        ..Clock::default()
    });
    for (limits, control) in [
        (Limits::default().threads(2), stopped),
        (flagging, Control::new()),
    ] {
        let report = engine().search(&start(), &limits, &control, |_| {});
        assert!(
            start()
                .position()
                .legal_moves()
                .contains(&report.best_move().unwrap())
        );
    }
}

#[test]
fn a_stop_takes_effect_at_the_next_node() {
    let (control, mut nodes_at_stop) = (Control::new(), 0);
    let report = engine().search(&start(), &Limits::default(), &control, |report| {
        if report.depth == 8 {
            nodes_at_stop = report.nodes;
            control.stop();
        }
    });
    assert_eq!((report.depth, report.nodes), (8, nodes_at_stop + 1));
}

#[test]
fn time_limits_wait_for_the_ponder_hit() {
    let control = Control::pondering();
    let report = engine().search(
        &start(),
        &Limits::default().move_time(Duration::ZERO),
        &control,
        |report| {
            if report.depth == 8 {
                control.ponder_hit();
            }
        },
    );
    assert_eq!(report.depth, 8);
}

#[test]
fn several_lines_are_distinct_legal_and_sorted_on_any_number_of_threads() {
    for threads in [1, 3] {
        let report = search(
            &start(),
            Limits::default().depth(7).multi_pv(5).threads(threads),
        );
        let firsts: std::collections::HashSet<_> =
            report.lines.iter().map(|line| line.moves[0]).collect();
        assert_eq!(firsts.len(), 5);
        assert!(report.lines.is_sorted_by(|a, b| a.score >= b.score));
        assert!(after_best_line(&start(), &report).moves().len() > 1);
    }
    assert_eq!(
        search(&start(), Limits::default().depth(2).multi_pv(99))
            .lines
            .len(),
        20
    );
}

#[test]
fn the_book_answers_for_one_line_but_not_for_several() {
    let limits = Limits::default().book(1).depth(3);
    let one = search(&start(), limits.clone());
    let several = search(&start(), limits.multi_pv(3));
    assert_eq!(
        [one, several].map(|report| (report.depth, report.lines.len())),
        [(0, 1), (3, 3)]
    );
}

#[test]
fn a_finished_game_has_no_move() {
    for fen in ["R5k1/5ppp/8/8/8/8/8/4K3[p] b", "7k/5Q2/8/8/8/8/8/4K3 b"] {
        assert_eq!(
            search(&game(fen, ""), Limits::default().threads(2)).best_move(),
            None
        );
    }
}

#[test]
fn hand_made_extremes_are_searched_like_any_position() {
    let pockets = format!("{}{}", "QRBNP".repeat(12), "qrbnp".repeat(12));
    for fen in [
        format!("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR[{pockets}] w KQkq"),
        "3Q4/1Q4Q1/4Q3/2Q4R/Q4Q2/3Q4/1Q4Rp/1K1BBNNk[QRBNP] w".to_owned(),
        "qqqqkqqq/qqqqqqqq/qqqqqqqq/qqqqqqqq/QQQQQQQQ/QQQQQQQQ/QQQQQQQQ/QQQQKQQQ w".to_owned(),
    ] {
        let game = game(&fen, "");
        let report = search(&game, Limits::default().nodes(50_000));
        assert!(!after_best_line(&game, &report).moves().is_empty());
        assert!(report.nodes < 51_000);
    }
}

#[test]
fn a_low_level_varies_its_move_with_the_seed() {
    let first_move = |seed| {
        search(
            &start(),
            Limits::default().level(Level::new(2).unwrap(), seed),
        )
        .best_move()
    };
    assert_eq!(first_move(1), first_move(1));
    assert!((2..12).any(|seed| first_move(seed) != first_move(1)));
}
