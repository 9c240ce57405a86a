//! `dropmate review` and `dropmate puzzles`.

use super::{assert_ends, from, quick_win};
use crate::harness::{Home, Wait, options, sandbox_with};
use dropmate::client::{FetchError, GameQuery, PublicClient};
use dropmate::sandbox::Options;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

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

#[tokio::test]
async fn finished_games_come_from_the_server_by_link_or_by_user() {
    let index_lag = Duration::ZERO;
    let sandbox = sandbox_with(Options {
        index_lag,
        ..options()
    })
    .await;
    let bots_home = Home::of(&sandbox);
    let _bot = bots_home.spawn(&["run"]);
    let mut ids = Vec::new();
    for _ in 0..2 {
        let id = sandbox.challenge(quick_win("Ann"));
        ids.push(sandbox.finished(&id).await.id);
    }
    let running = sandbox.joined(&sandbox.challenge(from("Ann"))).await.id;
    let home = Home::new().env("DROPMATE_LICHESS__URL", sandbox.url());
    let run = async |arguments: &str| {
        let arguments = format!("{arguments} --nodes 2000");
        home.run(&Vec::from_iter(arguments.split(' '))).await
    };
    let by_link = run(&format!("review {}/{}/black", sandbox.url(), ids[0])).await;
    let phrases = [
        "[Black \"Ann\"]",
        "[%clk 0:",
        "Blunder. Allows mate in 1.",
        "1 reviewed",
    ];
    assert_ends(&by_link, 0, &phrases);
    assert_ends(&run("review --user ann --last 1").await, 0, &["1 reviewed"]);
    assert_ends(
        &run("review --user @Ann").await,
        0,
        &["2 reviewed", &ids[0], &ids[1]],
    );
    assert_ends(&run("puzzles --user Ann").await, 0, &["Qxf7#", "1 found"]);
    assert_ends(&run("puzzles --user Dropmate").await, 0, &["0 found"]);
    assert_ends(
        &run(&format!("review {running}")).await,
        65,
        &["still being played"],
    );
    assert_ends(
        &run("review absent00").await,
        65,
        &["the server has no such game"],
    );
    assert_ends(
        &run("review --user Nobody").await,
        65,
        &["nobody: the server"],
    );
    assert_ends(&run("review --user Ann --last 301").await, 2, &["--last"]);
    let profile = run(&format!("review {}/@/Zugzwang", sandbox.url())).await;
    assert_ends(&profile, 65, &["not the link to a game", "--user NAME"]);
}

#[tokio::test]
async fn a_game_that_the_search_index_does_not_have_yet_is_among_a_users_newest() {
    let index_lag = Duration::from_secs(24 * 3600);
    let sandbox = sandbox_with(Options {
        index_lag,
        ..options()
    })
    .await;
    let bots_home = Home::of(&sandbox);
    let _bot = bots_home.spawn(&["run"]);
    let id = sandbox.challenge(quick_win("Ann"));
    let id = sandbox.finished(&id).await.id;
    let home = Home::new().env("DROPMATE_LICHESS__URL", sandbox.url());
    let output = home.run(&["review", "--user", "Ann", "--nodes", "2000"]);
    assert_ends(&output.await, 0, &["1 reviewed", &id]);
}

#[tokio::test]
async fn a_users_games_skip_other_variants_and_go_on_in_the_search_index() {
    let game = |id: &str, variant: &str, status: &str| {
        let players = r#""players":{},"createdAt":0,"moves":"e4""#;
        format!(r#"{{"id":"{id}","variant":"{variant}","status":"{status}",{players}}}"#)
    };
    let finished = |id| game(id, "crazyhouse", "resign");
    let unfiltered = [
        game("standard", "standard", "mate"),
        game("aborted0", "crazyhouse", "aborted"),
        finished("newest00"),
        finished("inboth00"),
    ];
    let indexed = ["inboth00", "older000", "oldest00"].map(finished);
    let (url, heads) = scripted_server(move |head| {
        let is_filtered = head.contains("perfType=crazyhouse");
        let games = if is_filtered {
            &indexed[..]
        } else {
            &unfiltered[..]
        };
        ("200 OK", games.join("\n"))
    });
    let client = PublicClient::new(&url).unwrap();
    for (last, expected, requests) in [
        (2, &["newest00", "inboth00"][..], 1),
        (3, &["newest00", "inboth00", "older000"], 2),
    ] {
        let name = "Ann".parse().unwrap();
        let text = client.pgn(&GameQuery::User { name, last }).await.unwrap();
        let ids = dropmate::pgn::Reader::new(text.as_bytes())
            .map(|game| game.unwrap().tags.get("GameId").unwrap().to_owned());
        assert_eq!(Vec::from_iter(ids), expected);
        assert_eq!(heads.try_iter().count(), requests);
    }
}

/// A server that answers a request's head with a status and a body, and the heads that it got.
fn scripted_server(
    answer: impl Fn(&str) -> (&'static str, String) + Send + 'static,
) -> (String, std::sync::mpsc::Receiver<String>) {
    use std::io::{BufRead, BufReader, Write};
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, heads) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = String::from_iter(lines.take_while(|line| !line.is_empty()));
            let (status, body) = answer(&head);
            sender.send(head).ok();
            let fields = format!("Content-Length: {}\r\nConnection: close", body.len());
            write!(stream, "HTTP/1.1 {status}\r\n{fields}\r\n\r\n{body}").ok();
        }
    });
    (url, heads)
}

#[tokio::test]
async fn fetching_sends_no_token_and_stops_at_the_servers_limit() {
    let (url, heads) = scripted_server(|_| ("429 Too Many", String::new()));
    let home =
        (Home::new().env("DROPMATE_LICHESS__URL", &url)).env("LICHESS_BOT_TOKEN", "lip_secret");
    let output = home
        .run(&["review", "abcd1234", "abcd5678", "--user", "Ann"])
        .await;
    assert_ends(&output, 65, &["try again in a minute", "3 left out"]);
    let [head] = &Vec::from_iter(heads.try_iter())[..] else {
        panic!("not one request");
    };
    assert!(head.starts_with("GET /game/export/abcd1234?"), "{head}");
    assert!(!head.contains("lip_secret") && !head.to_lowercase().contains("authorization"));

    let (client, query) = (
        PublicClient::new(&url).unwrap(),
        GameQuery::Game("abcd1234".parse().unwrap()),
    );
    for client in [client.clone(), client] {
        assert!(matches!(
            client.pgn(&query).await,
            Err(FetchError::RateLimited)
        ));
    }
    assert_eq!(heads.try_iter().count(), 1);
}

#[tokio::test]
async fn puzzles_are_ordered_by_difficulty_and_can_be_read_back() {
    let home = Home::new();
    let mate_in_two = "[Variant \"Crazyhouse\"]\n[FEN \"5r1k/6pp/7N/8/8/8/6PP/6RK[Q] w - - 0 1\"]\n\n1. Ng4 *\n\n";
    home.write("in.pgn", [mate_in_two, FOOLS_MATE, FOOLS_MATE].concat());
    let output = home.run(&["puzzles", "in.pgn", "--nodes", "8000"]).await;
    let phrases = [
        "Puzzle 1: mate in 1",
        "Puzzle 2: mate in 2",
        "2 found, 2 written",
        "3 reviewed",
    ];
    assert_ends(&output, 0, &phrases);
    for chapter in dropmate::pgn::Reader::new(output.stdout.as_bytes()) {
        let chapter = chapter.unwrap();
        assert!(chapter.replay().unwrap().position().is_checkmate());
        // What a Lichess study needs of a chapter.
        assert_eq!(chapter.tags.get("Variant"), Some("Crazyhouse"));
        assert!((chapter.tags.iter()).all(|(name, _)| name.chars().all(char::is_alphabetic)));
    }
    let fewer = home
        .run(&["puzzles", "in.pgn", "--nodes", "8000", "--max", "1"])
        .await;
    assert_ends(&fewer, 0, &["2 found, 1 written"]);
}
