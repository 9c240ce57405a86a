use super::*;
use crate::bot::scoresheet::finished_game;
use crate::bot::scoresheet::{GameArena, MoveNote, Scoresheet, StudyOutcome};
use crate::engine::turning_point::TurningPoint;
use crate::lichess::{ChatLine, Room, Status, TimeControl};
use crate::rules::{Color, Game, Position, RuleSet};
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

const SITE: &str = "https://lichess.org";

/// A casual game with every note, and with an arena's name and a chat that try to leave their place.
fn annotated_game() -> Scoresheet {
    let mut game = finished_game();
    Arc::make_mut(&mut game.notes)[0].is_book = true;
    let said = |room, text: &str| ChatLine {
        room,
        username: "Ann".into(),
        text: text.into(),
    };
    Scoresheet {
        rated: false,
        arena: Some(GameArena {
            id: "arena001".parse().unwrap(),
            name: Some(r#"Rated "] [Result "0-1"] Arena"#.into()),
        }),
        chat: Arc::new(vec![
            said(Room::Player, r#"gg: } [%clk 0:00:01] 1-0 "] [White "é\"#),
            said(Room::Spectator, ""),
        ]),
        study: Some(StudyOutcome::Deviates {
            ply: 2,
            instead: game.game.positions()[2].parse_san("e5").ok(),
        }),
        ..game
    }
}

#[test]
fn the_event_names_the_arena_and_book_moves_are_marked() {
    let mut game = annotated_game();
    game.arena.as_mut().unwrap().name = Some("Drops Arena".into());
    let text = write(&game, SITE);
    assert!(text.starts_with("[Event \"Drops Arena\"]\n"), "{text}");
    assert!(text.contains("\n1. e4 { [%book] } 1... d5"), "{text}");
    game.arena.as_mut().unwrap().name = None;
    let text = write(&game, SITE);
    assert!(text.starts_with("[Event \"Casual Crazyhouse game\"]"));
    assert_eq!(read(&text).unwrap().arena, game.arena);
}

#[test]
fn the_sample_with_an_arena_a_study_and_chat_is_written_again_unchanged() {
    let sample = include_str!("../../../tests/formats/game-2.pgn");
    assert_eq!(write(&read(sample).unwrap(), SITE), sample);
}

#[test]
fn a_game_reads_back_as_it_was_written() {
    let days = TimeControl::Correspondence { days: 3 };
    let strict = Position::from_fen("4k3/8/8/8/8/8/8/4K3[P] b - - 0 9", RuleSet::Strict).unwrap();
    for game in [
        finished_game(),
        annotated_game(),
        Scoresheet {
            level: "3.5".parse().unwrap(),
            lowest_level: "2.1".parse().unwrap(),
            level_since: 11,
            is_auto_level: true,
            hints: 3,
            ..finished_game()
        },
        Scoresheet {
            study: Some(StudyOutcome::Unchanged),
            time_control: days,
            status: Status::Draw,
            winner: None,
            ..finished_game()
        },
        Scoresheet {
            time_control: TimeControl::Unlimited,
            our_color: Color::Black,
            game: Arc::new(Game::from_uci(strict, "e8e7").unwrap()),
            notes: Arc::new(vec![MoveNote::default()]),
            ..finished_game()
        },
    ] {
        let read = read(&write(&game, SITE)).unwrap();
        assert_eq!(format!("{read:?}"), format!("{game:?}"));
    }
}

#[test]
fn advice_is_a_comment_and_a_variation_and_reads_back() {
    let mut game = finished_game();
    let better = game.game.positions()[1].parse_san("e5").unwrap();
    for (mates, outcome, verb) in [(false, "holds", "held"), (true, "wins", "won")] {
        let ply = 1;
        game.set_turning_point(TurningPoint { ply, better, mates });
        let text = write(&game, SITE);
        let expected = format!(
            "d5? {{ [%clk 1:02:05.4] [%advice e5,{outcome}] The game turned at 1... d5; \
             1... e5 would have {verb}. }} (1... e5) 2. exd5"
        );
        assert!(text.replace('\n', " ").contains(&expected), "{text}");
        assert_eq!(read(&text).unwrap().notes, game.notes);
    }
}

#[test]
fn a_file_cut_short_anywhere_or_of_another_format_is_not_read() {
    let text = write(&finished_game(), SITE);
    for (end, _) in text.trim_end().char_indices() {
        assert!(read(&text[..end]).is_none(), "{}", &text[..end]);
    }
    assert!(read(&text.replace("Format \"1\"", "Format \"2\"")).is_none());
}

#[test]
#[ignore = "needs python3 with python-chess"]
fn python_chess_reads_moves_clocks_and_evaluations() {
    const SCRIPT: &str = "
import sys, chess.pgn
while game := chess.pgn.read_game(sys.stdin):
    nodes = list(game.mainline())
    print(game.errors, game.board().uci_variant, game.headers['Result'], game.headers['White'])
    print(*(node.uci() for node in nodes))
    print(nodes[1].clock(), nodes[2].clock(), nodes[2].eval().white(), nodes[2].eval_depth(),
          nodes[12].eval().white())";
    let mut python = (Command::new("python3").args(["-c", SCRIPT]))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let joined = write(&annotated_game(), SITE) + &write(&finished_game(), SITE);
    (python.stdin.take().unwrap().write_all(joined.as_bytes())).unwrap();
    let printed = String::from_utf8(python.wait_with_output().unwrap().stdout).unwrap();
    let moves = "e2e4 d7d5 e4d5 g8f6 P@e6 f6d5 e6f7 e8d7 g1f3 P@e4 f1b5 c7c6 e1g1";
    let expected = format!("[] crazyhouse 1-0 Us\n{moves}\n3725.4 59.9 -5 14 #+3\n");
    assert_eq!(printed, expected.repeat(2));
}
