//! `dropmate review`.

use super::assert_ends;
use crate::harness::Home;
use std::path::Path;
use std::process::Command;

const ARCHIVED: &str = include_str!("../../formats/game.pgn");
const FOOLS_MATE: &str = "[Variant \"Crazyhouse\"]\n\n1.f3 e5 2.g4 Qh4 0-1\n\n";

#[tokio::test]
async fn faulty_games_are_named_and_the_others_reviewed_in_order() {
    let home = Home::new();
    let illegal = "[White \"A\u{1b}[2J\"]\n[Black \"B\"]\n\n1. e4 e5\n2. Q@h5 *\n\n";
    let atomic = FOOLS_MATE.replace("Crazyhouse", "Atomic");
    home.write("in.pgn", [FOOLS_MATE, illegal, &atomic, ARCHIVED].concat());
    home.write("empty.pgn", "");
    let arguments = [
        "review",
        "gone.pgn",
        "empty.pgn",
        "in.pgn",
        "--nodes",
        "500",
    ];
    let output = home.run(&arguments).await;
    let phrases = [
        "gone.pgn: cannot be read",
        "empty.pgn: holds no game",
        "in.pgn, line 9: game 2 (A [2J - B) is left out: at move 2, Q@h5 is illegal",
        "in.pgn, line 11: game 3 is left out: the variant is \"Atomic\"",
        "in.pgn: reviewing game 4 (Dropmate - Rival)",
        "2 reviewed, 4 left out",
    ];
    assert_ends(&output, 65, &phrases);
    let games = Vec::from_iter(output.stdout.split("[Event "));
    assert!(matches!(games[..], ["", _, _]), "{games:?}");
    assert!(games[1].contains("g4??") && games[1].contains("[%eval #-1]"));
    assert!(games[2].contains("Q@f7#") && games[2].contains("[%clk 0:03:13.3]"));
}

#[tokio::test]
async fn a_file_standard_input_and_the_archive_give_the_same_review() {
    let home = Home::new().env("DROPMATE_ARCHIVE__DIRECTORY", "games");
    let file = "games/2026-12/2026-12-26_090541_sVzqR82A.pgn";
    std::fs::create_dir_all(home.path().join("games/2026-12")).unwrap();
    let text = ARCHIVED.replace(":33631", ":1");
    home.write(file, &text);
    let review =
        |input| (home.spawn_with_input(&["review", input, "--nodes", "200"], &text)).exit();
    let expected = review(file).await;
    assert_ends(&expected, 0, &["[Annotator \"dropmate", "1 reviewed"]);
    let links = [
        "lichess.org/sVzqR82Awxyz",
        "http://127.0.0.1:1/sVzqR82A/black#3",
    ];
    for input in ["-", "sVzqR82A"].into_iter().chain(links) {
        assert_eq!(review(input).await.stdout, expected.stdout, "{input}");
    }
    assert_ends(
        &review("absent00").await,
        65,
        &["no such game in the archive"],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_the_number_of_games() {
    use std::{io::Write, process::Stdio};

    let mut review = Command::new(env!("CARGO_BIN_EXE_dropmate"))
        .args(["review", "-", "--nodes", "1", "--threads", "2"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // Larger than a pipe's buffer, so that a write returns only once the games before it are read.
    let game = FOOLS_MATE.replace("e5", &format!("e5 {{{}}}", "x".repeat(100_000)));
    let mut input = review.stdin.take().unwrap();
    let [early, late] = [20, 150].map(|games| {
        input.write_all(game.repeat(games).as_bytes()).unwrap();
        let status = std::fs::read_to_string(format!("/proc/{}/status", review.id())).unwrap();
        let peak = status.split("VmHWM:").nth(1).unwrap().split("kB").next();
        peak.unwrap().trim().parse::<u64>().unwrap()
    });
    drop(input);
    assert!(review.wait().unwrap().success());
    assert!(
        late < early + 5000,
        "{early} kB, and {late} kB after 15,000 kB more"
    );
}

#[tokio::test]
#[ignore = "needs DROPMATE_TEST_DATA, and python3 with python-chess"]
async fn python_chess_finds_the_samples_whole_in_their_reviews() {
    const SCRIPT: &str = "
import sys, chess.pgn
before, after = (open(path, encoding='utf-8') for path in sys.argv[1:])
marks = 0
while old := chess.pgn.read_game(before):
    new = chess.pgn.read_game(after)
    assert not new.errors and new.board().uci_variant == 'crazyhouse'
    assert list(new.mainline_moves()) == list(old.mainline_moves())
    for name in set(old.headers) - {'Variant', 'Annotator'}:
        assert new.headers[name] == old.headers[name], name
    for was, node in zip(old.mainline(), new.mainline()):
        assert node.clock() == was.clock()
        assert ('[%eval' in node.comment and node.eval() is not None) != node.board().is_checkmate()
        better = node.parent.variations[1:]
        assert node.nags <= {2, 4, 6} and len(better) == len(node.nags)
        assert all(line.move != node.move and line.san() in node.comment for line in better)
        marks += len(better)
assert marks > 0 and chess.pgn.read_game(after) is None";
    let (home, data) = (Home::new(), std::env::var("DROPMATE_TEST_DATA").unwrap());
    for name in ["cutechess", "fics", "lichess-annotated"] {
        let sample = std::path::absolute(Path::new(&data).join(format!("pgn/{name}.pgn"))).unwrap();
        let arguments = ["review", sample.to_str().unwrap(), "--nodes", "500"];
        let output = home.run(&arguments).await;
        assert_ends(&output, 0, &[]);
        let files = [sample, home.write("reviewed.pgn", output.stdout)];
        let python = Command::new("python3")
            .args(["-c", SCRIPT])
            .args(files)
            .status();
        assert!(python.unwrap().success(), "{name}");
    }
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn threads_that_do_not_fit_the_address_space_are_not_started() {
    let home = Home::new();
    home.write("in.pgn", ARCHIVED);
    for arguments in [
        "review in.pgn --nodes 100",
        "book --file my.book --nodes 1000 --grow 1s",
    ] {
        let arguments = format!("{arguments} --threads 1024");
        let limited = home.spawn_limited("-v 1500000", &Vec::from_iter(arguments.split(' ')));
        assert_ends(&limited.exit().await, 0, &[]);
    }
}

#[tokio::test]
async fn review_and_book_take_files_folders_and_standard_input_alike() {
    let home = Home::new();
    let second = FOOLS_MATE.replace("f3", "f4");
    let both = [FOOLS_MATE, &second].concat();
    for folder in ["club/2027", "empty"] {
        std::fs::create_dir_all(home.path().join(folder)).unwrap();
    }
    home.write("both.pgn", &both);
    home.write("club/2027/a.PGN", FOOLS_MATE);
    home.write("club/b.pgn", second);
    home.write("club/notes.txt", "1. e5");
    let run = |command: &str, inputs: &str| {
        let arguments = format!("{command} {inputs}");
        (home.spawn_with_input(&Vec::from_iter(arguments.split(' ')), &both)).exit()
    };
    let review = "review --nodes 100";
    let book = "book --file my.book --nodes 1000 --threads 1 --grow 10ms --pgn";
    let expected = run(review, "both.pgn").await.stdout;
    for inputs in ["both.pgn", "club", "-", "club/2027 club/b.pgn"] {
        assert_eq!(run(review, inputs).await.stdout, expected, "{inputs}");
        let counted = "8 positions in the openings; games: 2";
        assert_ends(&run(book, inputs).await, 0, &[counted]);
    }
    for command in [review, book] {
        assert_ends(&run(command, "empty").await, 65, &["empty: holds no .pgn"]);
    }
}
