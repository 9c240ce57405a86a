//! FEN, UCI, SAN and PGN.

use dropmate::rules::{Color, Game, Pgn, Position, RuleSet};

use crate::{game, position};

#[test]
fn every_spelling_of_a_pocket_reads_alike() {
    let board = "4k3/1Q~6/8/8/8/8/8/4K3";
    for empty in ["", "/", "[]", "[-]"] {
        assert_eq!(
            position(&format!("{board}{empty} b")).fen(),
            format!("{board}[] b - - 0 1")
        );
    }
    for full in ["[pNQp]", "/NpQp"] {
        let read = position(&format!("{board}{full} b - - 3 9"));
        assert_eq!(read.fen(), format!("{board}[QNpp] b - - 3 9"));
        assert_eq!(read.lichess_fen(), format!("{board}/NQpp b - - 3 9"));
    }
}

#[test]
fn pockets_and_promoted_squares_may_follow_the_move_number() {
    let read = |rest| position(&format!("4k2r/1Q6/8/8/8/8/8/4K3 b k - 0 7 {rest}")).fen();
    assert_eq!(read("PPpp"), "4k2r/1Q6/8/8/8/8/8/4K3[PPpp] b k - 0 7");
    assert_eq!(read("b7"), "4k2r/1Q~6/8/8/8/8/8/4K3[] b k - 0 7");
    assert_eq!(read("- b7"), read("b7"));
    for rest in ["Pb b7 h8", "Pb b7,h8", "Pb b7h8", "[Pb] b7, h8 b7"] {
        assert_eq!(read(rest), "4k2r~/1Q~6/8/8/8/8/8/4K3[Pb] b - - 0 7");
    }
}

#[test]
fn castling_rights_may_name_the_usual_rooks_files() {
    let read = position("r3k2r/8/8/8/8/8/8/R3K2R w HAa");
    assert_eq!(read.fen(), "r3k2r/8/8/8/8/8/8/R3K2R[] w KQq - 0 1");
}

#[test]
fn a_refused_fen_names_the_cause() {
    let huge_pocket = format!("4k3/8/8/8/8/8/8/4K3[{}] w", "q".repeat(65));
    for (fen, cause) in [
        ("", "2 to 6 fields"),
        ("4k3/8/8/8/8/8/4K3 w", "7 ranks"),
        ("4k4/8/8/8/8/8/8/4K3 w", "rank 8 does not"),
        ("4k3/8/8/8/8/8/7/4K3 w", "rank 2 does not"),
        ("4k3/8/8/x7/8/8/8/4K3 w", "'x' on the board"),
        ("4k~3/8/8/8/8/8/8/4K3 w", "promoted mark"),
        ("4k3/8/8/8/8/8/8/4K3[Q w", "no ]"),
        ("4k3/8/8/8/8/8/8/4K3[K] w", "'K' cannot be in a pocket"),
        (&huge_pocket, "black holds more than 64"),
        ("4k3/8/8/8/8/8/8/4K3 x", "side to move"),
        ("4k3/8/8/8/8/8/8/4K3 w X", "castling"),
        ("4k3/8/8/8/8/8/8/4K3 w - e9", "en passant"),
        ("4k3/8/8/8/8/8/8/4K3 w - - -1", "halfmove"),
        ("4k3/8/8/8/8/8/8/4K3 w - - 0 x", "move number"),
        ("4k3/8/8/8/8/8/8/4K3[Q] w - - 0 1 P", "pockets both"),
        (
            "4k3/8/8/8/8/8/8/4K3 w - - 0 1 P e1",
            "e1 is listed as promoted",
        ),
        ("4k3/8/8/8/8/8/8/4K3 w - - 0 1 +0+0", "promoted squares"),
        ("1r2k3/8/8/8/8/8/8/4K3 w b", "crazyhouse960"),
        ("r1k5/8/8/8/8/8/8/4K3 w a", "crazyhouse960"),
        ("8/8/8/8/8/8/8/4K3 w", "black has 0 kings"),
        ("4k3/8/8/8/8/8/8/K3K3 w", "white has 2 kings"),
        ("P3k3/8/8/8/8/8/8/4K3 w", "a8, a back rank"),
        (
            "4k3/4R3/8/8/8/8/8/4K3 w",
            "black is in check but not to move",
        ),
        ("8/8/8/8/8/8/4k3/4K3 b", "white is in check but not to move"),
    ] {
        let error = Position::from_fen(fen, RuleSet::Lichess)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{fen}: {error}");
    }
}

#[test]
fn rights_that_the_board_does_not_bear_out_are_dropped() {
    assert_eq!(
        position("r3k3/8/8/4P3/8/8/8/R~3K2R w KQkq d6").fen(),
        "r3k3/8/8/4P3/8/8/8/R~3K2R[] w Kq - 0 1"
    );
    assert!(
        position("4k3/8/8/3pP3/8/8/8/4K3 w - d6")
            .fen()
            .contains(" d6 ")
    );
    assert!(
        !position("4k3/8/8/K2pP2r/8/8/8/8 w - d6")
            .fen()
            .contains(" d6 ")
    );
}

#[test]
fn castling_has_two_uci_forms_and_needs_the_king() {
    let castler = position("r3k2r/8/8/8/8/8/8/R3K2R w KQkq");
    for (short, lichess) in [("e1g1", "e1h1"), ("e1c1", "e1a1")] {
        let mv = castler.parse_uci(lichess).unwrap();
        assert_eq!(castler.parse_uci(short), Ok(mv));
        assert_eq!(
            (mv.to_string().as_str(), mv.lichess_uci().as_str()),
            (short, lichess)
        );
    }
    let rook = position("k7/8/8/8/8/8/8/1K2R3 w");
    assert_eq!(rook.san(rook.parse_uci("e1h1").unwrap()).unwrap(), "Rh1");
    assert_eq!(rook.parse_uci("e1g1").unwrap().lichess_uci(), "e1g1");
}

#[test]
fn a_refused_move_names_the_cause() {
    let here = position("4k3/P3r3/8/8/8/8/N3B3/N3K3[P] w");
    for (uci, cause) in [
        ("e2", "not a UCI move"),
        ("p@e4", "not a UCI move"),
        ("a7a8k", "not a UCI move"),
        ("d2d4", "white has no piece on d2"),
        ("a1a3", "the knight on a1 cannot move to a3"),
        ("e2d3", "leaves the king in check"),
        ("a7a8", "no piece to promote to"),
        ("a1b3q", "only a pawn"),
        ("e1g1", "castling needs"),
        ("K@e4", "no king in the pocket"),
    ] {
        let error = here.parse_uci(uci).unwrap_err().to_string();
        assert!(error.contains(cause), "{uci}: {error}");
    }
    let twins = position("4k3/P7/8/8/8/8/8/N1N1K3 w");
    for (san, cause) in [
        ("Nb3", "ambiguous"),
        ("Bb3", "no such white bishop"),
        ("a8", "promotes to"),
        ("N", "not a SAN"),
    ] {
        let error = twins.parse_san(san).unwrap_err().to_string();
        assert!(error.contains(cause), "{san}: {error}");
    }
    let error = Game::from_uci(Position::start(RuleSet::Lichess), "e2e4 e2e4").unwrap_err();
    assert_eq!(
        error.to_string(),
        "ply 2: e2e4 is illegal: black has no piece on e2"
    );
}

#[test]
fn pgn_keeps_other_peoples_text_in_its_place() {
    let game = game(
        RuleSet::Strict,
        "4k3/8/8/8/8/8/8/4K3[Nq] b - - 0 7",
        "Q@a1 N@d1 a1a2",
    );
    let pgn = Pgn::new(&game)
        .tag("White", "a\"]\n[b\\")
        .comment(1, "x}\n1-0 {")
        .result(Some(Color::Black))
        .to_string();
    assert!(pgn.contains("[White \"a\\\"] [b\\\\\"]\n"), "{pgn}");
    assert!(
        pgn.contains("[Result \"0-1\"]\n[Variant \"Crazyhouse\"]\n[Rules \"strict\"]\n"),
        "{pgn}"
    );
    assert!(
        pgn.contains("[FEN \"4k3/8/8/8/8/8/8/4K3[Nq] b - - 0 7\"]\n"),
        "{pgn}"
    );
    assert!(
        pgn.ends_with("]\n\n7... Q@a1+ 8. N@d1 { x) 1-0 ( } 8... Qa2 0-1\n"),
        "{pgn}"
    );
}
