use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;

use super::*;
use crate::engine::book::{RepertoireMark, RepertoireMove, start};
use crate::rules::polyglot;

fn game(moves: &str) -> Game {
    Game::from_uci(start(), moves).unwrap()
}

fn open(name: &str, bytes: impl AsRef<[u8]>) -> (TempDir, Result<Repertoire, RepertoireError>) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    (folder, Repertoire::open(&[path]))
}

fn pgn(text: &str) -> Repertoire {
    open("lines.PGN", text).1.unwrap()
}

/// The moves after `line` in alphabetical order, each with its mark and any weight above 1.
fn known(repertoire: &Repertoire, line: &str) -> String {
    let game = game(line);
    let show = |known: &RepertoireMove| {
        let mark = match known.mark {
            RepertoireMark::Plain => "",
            RepertoireMark::Forced => "!",
            RepertoireMark::Banned => "?",
        };
        let weight = (known.weight > 1).then(|| format!(":{}", known.weight));
        let san = game.position().san(known.mv).unwrap();
        format!("{san}{mark}{}", weight.unwrap_or_default())
    };
    let mut moves = Vec::from_iter(repertoire.moves(&game).0.iter().map(show));
    moves.sort();
    moves.join(" ")
}

/// A Polyglot book from rows of a line, a move's bits and a weight.
fn book(rows: &[(&str, u16, u16)]) -> Vec<u8> {
    let entry = |&(line, bits, weight): &(&str, u16, u16)| {
        let key = u128::from(polyglot::key(&game(line)));
        (key << 64 | u128::from(bits) << 48 | u128::from(weight) << 32).to_be_bytes()
    };
    let mut entries = Vec::from_iter(rows.iter().map(entry));
    entries.sort();
    entries.concat()
}

const E4: u16 = 0o1434;
const D4: u16 = 0o1333;

#[test]
fn variations_marks_and_transpositions_are_read_without_any_tag() {
    let repertoire = pgn(
        "1. e4! (1. d4 $2 d5 $1) (1. Nf3!? Nc6 2. e4 e5 3. Bb5??) (1. g4?!) 1... e5
        (1... d5 2. exd5 Qxd5 (2... Nf6 ! 3. P@e4) 3. Nc3) 2. Nf3 {main} Nc6 3. Bc4!! *
        1. e4 c5 *",
    );
    for (line, expected) in [
        ("", "Nf3 d4? e4!:2"),
        ("d2d4", "d5!"),
        ("e2e4", "c5 d5 e5"),
        ("e2e4 d7d5 e4d5", "Nf6! Qxd5"),
        ("e2e4 d7d5 e4d5 g8f6", "P@e4"),
        ("e2e4 d7d5 e4d5 d8d5", "Nc3"),
        ("e2e4 e7e5 g1f3 b8c6", "Bb5? Bc4!"),
        ("a2a3", ""),
    ] {
        assert_eq!(known(&repertoire, line), expected, "{line}");
    }
    assert_eq!(repertoire.files()[0].warnings(), [""; 0]);
}

#[test]
fn an_orientation_keeps_one_sides_moves_and_a_fen_starts_a_line() {
    let fen = game("e2e4 e7e5").position().fen();
    let repertoire = pgn(&format!(
        "[Orientation \"Black\"]\n1. a3 e5 *\n[FEN \"{fen}\"]\n2. Nc3 *"
    ));
    let found = ["", "a2a3", "e2e4 e7e5"].map(|line| known(&repertoire, line));
    assert_eq!(found, ["", "e5", "Nc3"]);
}

#[test]
fn an_illegal_move_takes_only_the_rest_of_its_line() {
    let repertoire = pgn(
        "1. e4 e4! (1... e5 2. Ke3? (2. Nf3) 2... Nc6 (2... d6)) 2. d4 (2. c4) *
        [Variant \"Atomic\"] 1. Nh3 *",
    );
    let found = ["", "e2e4", "e2e4 e7e5"].map(|line| known(&repertoire, line));
    assert_eq!(found, ["e4", "e5", "Nf3"]);
    let warnings = repertoire.files()[0].warnings();
    assert_eq!(warnings.len(), 3, "{warnings:?}");
    let causes = ["line 1: at move 1, e4 is illegal", "Ke3", "Atomic"];
    for (warning, cause) in warnings.iter().zip(causes) {
        assert!(warning.contains(cause), "{warning}");
    }
    let many = pgn(&"1. e4 e4 *\n".repeat(30)).files()[0].warnings();
    assert!(
        many.len() == 11 && many[10].contains("30 moves"),
        "{many:?}"
    );
}

#[test]
fn a_damaged_file_is_refused_with_its_name_and_the_cause() {
    let sound = book(&[("", E4, 1), ("e2e4", 0, 1)]);
    let swapped = [&sound[16..], &sound[..16]].concat();
    for (name, bytes, cause) in [
        (
            "a.pgn",
            &b"1. e4 (1. d4 d5"[..],
            "line 1: this variation's (",
        ),
        (
            "a.pgn",
            b"1. e4 e5\n1. d4 d5\n",
            "line 2: move 1 comes again",
        ),
        ("a.pgn", b"[Orientation \"up\"] 1. e4", "white or black"),
        ("a.pgn", b"[Variant \"Standard\"] 1. e4", "not crazyhouse"),
        ("a.pgn", b"", "has no moves"),
        ("a.pgn", &sound, "not text"),
        ("a.bin", b"", "has no moves"),
        ("a.bin", &sound[..31], "multiple of 16"),
        ("a.bin", &swapped, "not sorted"),
        ("a.bin", &[0; 4096], "keys are zero"),
        ("a.txt", b"1. e4 e5 *", "must end in .pgn"),
    ] {
        let message = open(name, bytes).1.unwrap_err().to_string();
        assert!(
            message.contains(name) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_folder_a_missing_file_and_one_past_the_limit_are_refused_unread() {
    let folder = TempDir::new().unwrap();
    let large = folder.path().join("large.pgn");
    (File::create(&large).unwrap().set_len(pgn::MAX_BYTES + 1)).unwrap();
    for (path, cause) in [
        (folder.path().to_owned(), "is not a file"),
        (folder.path().join("gone.bin"), "cannot be read"),
        (large, "limit of 4 MiB for PGN"),
    ] {
        let message = Repertoire::open(&[path]).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn verifying_finds_disorder_between_the_sampled_entries() {
    let mut entries = Vec::from_iter((1..=1000_u128).map(|key| (key << 64).to_be_bytes()));
    let verified = |entries: &[[u8; 16]]| {
        let (_folder, repertoire) = open("a.bin", entries.concat());
        repertoire.unwrap().files()[0].verify()
    };
    assert!(verified(&entries).unwrap().ends_with("entries: 1000"));
    entries.swap(2, 3);
    assert!(verified(&entries).is_err());
}

#[test]
fn a_polyglot_book_gives_its_legal_moves_and_may_change_while_it_is_open() {
    let rows = [("", E4, 3), ("", D4, 0), ("", 0o13434, 9), ("e2e4", E4, 1)];
    let (folder, repertoire) = open("a.bin", book(&rows));
    let (repertoire, path) = (repertoire.unwrap(), folder.path().join("a.bin"));
    assert_eq!(
        ["", "e2e4"].map(|line| known(&repertoire, line)),
        ["e4:3", ""]
    );
    for (bytes, expected) in [
        (vec![7; 20], ""),
        (vec![], ""),
        (book(&[("", D4, 1)]), "d4"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(known(&repertoire, ""), expected);
    }
}

#[test]
#[ignore = "needs python3 with python-chess"]
fn python_chess_finds_the_same_moves_in_a_polyglot_book() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("random.bin");
    let mut python = Command::new("python3");
    let output = python.args(["-c", include_str!("oracle.py")]).arg(&path);
    let output = output.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let (repertoire, mut found) = (Repertoire::open(&[path]).unwrap(), Vec::new());
    for row in String::from_utf8(output.stdout).unwrap().lines() {
        let (line, expected) = row.split_once('|').unwrap();
        let game = game(line);
        let moves = repertoire.moves(&game).0;
        let ours = moves.iter().map(|it| format!("{}:{}", it.mv, it.weight));
        assert_eq!(Vec::from_iter(ours).join(" "), expected.trim(), "{line}");
        found.extend(moves.iter().map(|it| game.position().san(it.mv).unwrap()));
    }
    for kind in ["N@", "Q@", "=Q", "=N", "O-O-O"] {
        assert!(found.iter().any(|san| san.contains(kind)), "no {kind}");
    }
    println!("{} moves agree", found.len());
}
