//! One test for each rule of the game, and for each place where the rule sets differ.

use dropmate::rules::{Color, Game, Outcome, Position, Role, RuleSet};

use crate::{game, position};

const BOTH: [RuleSet; 2] = [RuleSet::Lichess, RuleSet::Strict];

/// Both rule sets reach the same position, of which this is the FEN.
fn after(fen: &str, moves: &str) -> String {
    let [lichess, strict] = BOTH.map(|rules| game(rules, fen, moves).position().fen());
    assert_eq!(lichess, strict);
    lichess
}

fn assert_refused(fen: &str, moves: &str, last: &str, cause: &str) {
    for rules in BOTH {
        let error = game(rules, fen, moves)
            .position()
            .parse_uci(last)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn assert_outcome(fen: &str, moves: &str, expected: Option<Outcome>) {
    assert_eq!(
        BOTH.map(|rules| game(rules, fen, moves).outcome()),
        [expected; 2]
    );
}

#[test]
fn the_game_starts_as_chess_with_empty_pockets() {
    for start in BOTH.map(Position::start) {
        assert_eq!(
            start.fen(),
            "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR[] w KQkq - 0 1"
        );
        assert_eq!(start.perft(3), 8902);
    }
}

#[test]
fn a_captured_piece_changes_colour_and_keeps_its_kind() {
    let fen = "4k3/8/8/3q4/8/2N5/8/4K3 w";
    assert_eq!(after(fen, "c3d5"), "4k3/8/8/3N4/8/8/8/4K3[Q] b - - 0 1");
    assert_eq!(
        after(fen, "c3d5 e8f8 Q@a1"),
        "5k2/8/8/3N4/8/8/8/Q3K3[] b - - 2 2"
    );
}

#[test]
fn a_drop_is_the_whole_turn() {
    assert_refused(
        "4k3/8/8/8/8/8/8/4K3[NN] w",
        "N@a1",
        "e1e2",
        "black has no piece on e1",
    );
    assert_refused(
        "4k3/8/8/8/8/8/8/4K3[NN] w",
        "N@a1",
        "N@b1",
        "black has no knight",
    );
}

#[test]
fn a_bishop_drops_on_any_empty_square_of_either_colour() {
    let held = game(RuleSet::Strict, "4k3/8/8/3b4/8/2N5/8/4K3 w", "c3d5 e8f8");
    let drops = held
        .position()
        .legal_moves()
        .into_iter()
        .filter(|mv| mv.dropped() == Some(Role::Bishop));
    assert_eq!(drops.count(), 61);
}

#[test]
fn a_promoted_piece_keeps_its_mark_and_is_captured_as_a_pawn() {
    let fen = "1r5k/P7/8/8/8/8/8/4K3 w";
    assert_eq!(
        after(fen, "a7a8q h8h7 a8b8"),
        "1Q~6/7k/8/8/8/8/8/4K3[R] b - - 0 2"
    );
    assert_eq!(after(fen, "a7a8q b8a8"), "r6k/8/8/8/8/8/8/4K3[p] w - - 0 2");
}

#[test]
fn a_pawn_promotes_to_any_of_four_pieces() {
    let moves = position("7k/P7/8/8/8/8/8/4K3 w").legal_moves();
    let mut roles: Vec<Role> = moves.iter().filter_map(|mv| mv.promotion()).collect();
    roles.sort();
    assert_eq!(roles, [Role::Knight, Role::Bishop, Role::Rook, Role::Queen]);
}

#[test]
fn pawns_drop_on_ranks_two_to_seven_doubled_or_not() {
    let fen = "7k/8/8/8/8/8/P7/4K3[P] w";
    assert_refused(fen, "", "P@b1", "first or eighth rank");
    assert_refused(fen, "", "P@b8", "first or eighth rank");
    assert_eq!(
        position(fen)
            .legal_moves()
            .iter()
            .filter(|mv| mv.dropped().is_some())
            .count(),
        47
    );
}

#[test]
fn a_drop_needs_an_empty_square() {
    assert_refused("7k/p7/8/8/8/8/P7/4K3[N] w", "", "N@a2", "a2 is occupied");
    assert_refused("7k/p7/8/8/8/8/P7/4K3[N] w", "", "N@a7", "a7 is occupied");
}

#[test]
fn a_drop_may_not_leave_the_king_in_check() {
    assert_refused(
        "4r2k/8/8/8/8/8/8/4K3[N] w",
        "",
        "N@a1",
        "leaves the king in check",
    );
    assert_refused(
        "7k/8/8/8/8/5n2/8/4K3[N] w",
        "",
        "N@f2",
        "leaves the king in check",
    );
    assert_eq!(
        position("4k3/8/5N2/8/8/8/8/4RK2[qrbnp] b - - 0 1")
            .legal_moves()
            .len(),
        3
    );
}

#[test]
fn a_drop_may_check_and_mate_even_a_pawns() {
    let winner = Color::White;
    assert!(
        game(RuleSet::Strict, "7k/8/8/8/8/8/8/4K3[N] w", "N@f7")
            .position()
            .is_check()
    );
    assert_outcome(
        "6nk/7p/5P2/8/8/8/8/4K3[P] w",
        "P@g7",
        Some(Outcome::Checkmate { winner }),
    );
}

#[test]
fn a_check_that_a_drop_can_block_is_no_mate() {
    assert_outcome("R5k1/5ppp/8/8/8/8/8/4K3[n] b", "", None);
    assert_eq!(
        position("R5k1/5ppp/8/8/8/8/8/4K3[n] b").legal_moves().len(),
        5
    );
    assert_outcome(
        "R5k1/5ppp/8/8/8/8/8/4K3[p] b",
        "",
        Some(Outcome::Checkmate {
            winner: Color::White,
        }),
    );
}

#[test]
fn stalemate_needs_no_move_and_no_drop() {
    assert_outcome("7k/5Q2/8/8/8/8/8/4K3 b", "", Some(Outcome::Stalemate));
    assert_outcome("7k/5Q2/8/8/8/8/8/4K3[p] b", "", None);
}

#[test]
fn bare_kings_are_no_draw() {
    assert_outcome("7k/8/8/8/8/8/8/4K3 w", "", None);
}

#[test]
fn the_third_repetition_draws_across_captures_and_drops() {
    let fen = "k7/8/8/8/8/8/8/7K[Pp] w";
    let cycle = "P@a7 P@h2 h1h2 a8a7 h2h1 a7a8 ";
    assert_outcome(fen, cycle, None);
    assert_outcome(fen, &cycle.repeat(2), Some(Outcome::Repetition));
}

#[test]
fn positions_with_other_pockets_or_marks_differ() {
    let keys = ["Q~3K3[Nn]", "Q3K3[Nn]", "Q3K3[NN]", "Q3K3[N]"]
        .map(|rank| position(&format!("1k6/8/8/8/8/8/8/{rank} w")).key());
    assert_eq!(std::collections::BTreeSet::from(keys).len(), 4);
    let fed = game(
        RuleSet::Lichess,
        "k7/8/8/8/8/8/8/7K[PP] w",
        &"P@a7 a8a7 h1h2 a7b8 h2g1 b8b7 g1h1 b7a8 ".repeat(2),
    );
    assert_eq!(fed.repetitions(), 1);
}

#[test]
fn fifty_moves_draw_only_under_the_strict_rules() {
    let fen = "6k1/5ppp/8/8/8/8/1n6/R3K3[PN] w - - 99 80";
    let strict = |moves| game(RuleSet::Strict, fen, moves).outcome();
    assert_eq!(strict(""), None);
    assert_eq!(strict("a1a2"), Some(Outcome::FiftyMoves));
    assert_eq!(strict("N@a2"), Some(Outcome::FiftyMoves));
    assert_eq!(strict("P@a2"), None);
    assert_eq!(
        strict("a1a8"),
        Some(Outcome::Checkmate {
            winner: Color::White
        })
    );
    assert_eq!(game(RuleSet::Lichess, fen, "a1a2").outcome(), None);
}

#[test]
fn a_dropped_pawn_double_steps_only_on_lichess() {
    for (fen, moves, step) in [
        ("7k/8/8/8/3p4/8/8/K7[P] w", "P@e2 h8h7", "e2e4 d4e3"),
        ("7k/8/8/3P4/8/8/8/K7[p] b", "P@e7 a1a2", "e7e5 d5e6"),
    ] {
        assert_eq!(
            game(RuleSet::Lichess, fen, &format!("{moves} {step}"))
                .moves()
                .len(),
            4
        );
        let error = game(RuleSet::Strict, fen, moves)
            .position()
            .parse_uci(&step[..4])
            .unwrap_err();
        assert!(
            error
                .to_string()
                .contains("dropped pawn cannot double-step"),
            "{error}"
        );
    }
    assert_eq!(
        after("7k/8/8/8/8/8/3P4/K7[P] w", "P@e2 h8h7 d2d4 h7h8 e2e3"),
        "7k/8/8/8/3P4/4P3/8/K7[] b - - 0 3"
    );
}

#[test]
fn en_passant_pockets_a_pawn_and_lasts_one_turn() {
    let fen = "7k/8/8/8/3p4/8/4P3/K7[Nn] w";
    assert_eq!(
        after(fen, "e2e4 d4e3"),
        "7k/8/8/8/8/4p3/8/K7[Nnp] w - - 0 2"
    );
    assert_refused(fen, "e2e4 N@h5 N@h1", "d4e3", "cannot move to e3");
}

#[test]
fn a_dropped_pawn_cannot_be_taken_en_passant() {
    assert_refused(
        "7k/8/8/8/3p4/8/8/K7[P] w",
        "P@e4",
        "d4e3",
        "cannot move to e3",
    );
}

#[test]
fn castling_is_as_in_chess() {
    let fen = "r3k2r/8/8/8/8/8/8/R3K2R[Nr] w KQkq";
    assert_eq!(
        after(fen, "e1g1 e8c8"),
        "2kr3r/8/8/8/8/8/8/R4RK1[Nr] w - - 2 2"
    );
    for spoiler in [
        "e1e2 a8b8 e2e1 b8a8",
        "h1h2 a8b8 h2h1 b8a8",
        "N@g1 a8b8",
        "a1b1 R@e4",
        "a1b1 R@f4",
        "a1b1 R@g4",
    ] {
        assert_refused(fen, spoiler, "e1g1", "castling needs");
    }
}

#[test]
fn a_rook_dropped_on_a_corner_cannot_castle() {
    assert_refused(
        "4k3/8/8/8/8/8/6b1/4K2R[R] b K",
        "g2h1 e1e2 h1a8 e2e1 a8b7 R@h1 b7a8",
        "e1g1",
        "castling needs",
    );
    assert_refused(
        "4k3/8/8/8/8/8/6b1/4K2R[RR] b K",
        "g2h1 R@a2 h1a8 R@h1 a8b7",
        "e1g1",
        "castling needs",
    );
}

#[test]
fn drops_are_written_with_an_at_sign() {
    let mut game = Game::new(position("6k1/5pp1/6P1/8/8/8/8/K6R[QNP] w"));
    for san in ["N@e5", "Kf8", "@e7", "Kg8", "Q@h8"] {
        game.play(game.position().parse_san(san).unwrap()).unwrap();
    }
    assert_eq!(game.sans(), ["N@e5", "Kf8", "P@e7+", "Kg8", "Q@h8#"]);
}
