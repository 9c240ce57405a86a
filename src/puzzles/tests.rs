use super::solution::Solver;
use super::*;
use crate::engine::{Engine, Limits, Table};
use crate::review::{Analyser, search_now};
use crate::rules::{Color, Game, Position, RuleSet};

const NODES: u64 = 8_000;

fn position(fen: &str) -> Position {
    Position::from_fen(fen, RuleSet::Lichess).unwrap()
}

fn puzzles(start: Position, moves: &str, player: Option<Color>) -> Vec<Puzzle> {
    let game = Game::from_uci(start, moves).unwrap();
    let mut analyser = Analyser::new(NODES, 2).unwrap();
    let reviewed = ReviewedGame {
        review: &analyser.review(&[&game], || {}).unwrap()[0],
        game: &game,
        source: SourceGame {
            white: Some("A\"]\n[B".to_owned()),
            ..SourceGame::default()
        },
        player,
    };
    find(&mut analyser, &[reviewed], search_now).unwrap()
}

fn solve(fen: &str) -> Option<(Goal, Vec<SolutionMove>)> {
    let mut engine = Engine::new(Table::new(1).unwrap());
    let search = |game: &Game, limits: &Limits| search_now(&mut engine, game, limits);
    Solver::new(NODES, search).solve(position(fen)).unwrap()
}

#[test]
fn a_mate_that_is_missed_twice_is_one_puzzle_and_only_for_the_player_who_missed_it() {
    let start = position("6rk/p5pp/8/8/8/8/P5PP/6RK[N] w - - 0 1");
    let moves = "a2a3 a7a6 a3a4";
    let [puzzle] = &puzzles(start, moves, Some(Color::White))[..] else {
        panic!("not one puzzle");
    };
    assert_eq!(
        (puzzle.position, puzzle.source.origin),
        (start, Origin::Missed)
    );
    let written = chapter(puzzle, 7);
    for part in [
        "[ChapterName \"Puzzle 7: mate in 1 (easy)\"]",
        "[Variant \"Crazyhouse\"]",
        "[Result \"*\"]",
        "[White \"A\\\"] [B\"]",
        "[FEN \"6rk/p5pp/8/8/8/8/P5PP/6RK[N] w - - 0 1\"]",
        "{ White to play and mate in 1. } 1. N@f7#",
        "Smothered mate. The game missed this, with a3.",
    ] {
        assert!(written.contains(part), "no {part} in {written}");
    }
    let for_black = puzzles(start, moves, Some(Color::Black));
    let origins = for_black.iter().map(|it| (it.source.ply, it.source.origin));
    assert_eq!(Vec::from_iter(origins), [(2, Origin::Allowed)]);
}

#[test]
fn every_move_that_mates_as_fast_is_accepted_and_written() {
    let start = position("7k/6pp/8/8/8/8/6PP/R3R2K[] w - - 0 1");
    let [puzzle] = &puzzles(start, "a1a2", None)[..] else {
        panic!("not one puzzle");
    };
    let mut accepted = Vec::from_iter(puzzle.solution.iter().map(|it| it.mv.to_string()));
    accepted.sort();
    assert_eq!(accepted, ["a1a8", "e1e8"]);
    assert!(chapter(puzzle, 1).contains("Just as good."));
}

#[test]
fn a_longer_mate_has_the_defence_between_its_steps() {
    let fen = "5r1k/6pp/7N/8/8/8/6PP/6RK[Q] w - - 0 1";
    let (goal, solution) = solve(fen).unwrap();
    let line = puzzle::main_line(&solution);
    let text = Vec::from_iter(line.iter().map(ToString::to_string)).join(" ");
    assert_eq!((goal, &*text), (Goal::Mate(2), "Q@g8 f8g8 h6f7"));
    assert_eq!(
        Theme::of(position(fen), &line, goal),
        Some(Theme::SmotheredMate)
    );
}

#[test]
fn a_position_with_no_win_or_with_many_is_no_puzzle() {
    assert_eq!(solve(&Position::start(RuleSet::Lichess).fen()), None);
    let far_ahead = "1nb1kbn1/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR[] w KQ - 0 1";
    assert_eq!(solve(far_ahead), None);
}

#[test]
fn a_theme_is_named_only_where_the_moves_show_it() {
    let royal = "q3k3/8/8/3N4/8/8/7P/6K1[N] w - - 0 1";
    for (fen, moves, goal, theme) in [
        (royal, "N@c7 e8d7 c7a8", Goal::Win, Some(Theme::ForkByDrop)),
        (royal, "d5c7 e8d7 c7a8", Goal::Win, Some(Theme::Fork)),
        (royal, "N@c7 e8d7 h2h3", Goal::Win, None),
        (royal, "N@d6", Goal::Win, None),
        (
            "7k/6pp/8/8/8/8/8/7K[R] w - - 0 1",
            "R@a8",
            Goal::Mate(1),
            Some(Theme::MateByDrop),
        ),
        (
            "7k/8/8/q7/8/8/8/R6K[] w - - 0 1",
            "a1a5",
            Goal::Win,
            Some(Theme::HangingPiece),
        ),
        (
            "7k/P7/8/8/8/8/8/7K[] w - - 0 1",
            "a7a8q",
            Goal::Win,
            Some(Theme::Promotion),
        ),
        (
            "7k/7p/8/8/8/8/8/K6R[] w - - 0 1",
            "h1h7",
            Goal::Win,
            Some(Theme::Sacrifice),
        ),
    ] {
        let line = Game::from_uci(position(fen), moves).unwrap();
        assert_eq!(
            Theme::of(position(fen), line.moves(), goal),
            theme,
            "{moves}"
        );
    }
}

#[test]
fn longer_and_quieter_solutions_are_harder() {
    let start = position("q3k3/8/8/3N4/8/8/7P/6K1[N] w - - 0 1");
    let points = ["N@c7", "N@c7 e8d7 c7a8", "h2h3 e8d7 N@b6"]
        .map(|moves| Difficulty::of(start, Game::from_uci(start, moves).unwrap().moves()));
    assert!(points.is_sorted_by(|a, b| a < b), "{points:?}");
}
