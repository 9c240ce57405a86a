//! The operator's own openings and net.

use dropmate::sandbox::Sandbox;

use super::{assert_ends, from};
use crate::harness::{Home, Wait, sandbox};

const SETTINGS: &str = "[engine]\nrepertoire = ['lines.pgn', 'book.bin']";

/// A Polyglot book whose one entry is 1. b3.
const B3: [u8; 16] = (0x463b96181691fc9c << 64 | 0o1121 << 48 | 1_u128 << 32).to_be_bytes();

fn with_files(home: Home, pgn: &str) -> Home {
    home.write("bot.toml", SETTINGS);
    home.write("lines.pgn", pgn);
    home.write("book.bin", B3);
    home
}

/// The move that the bot plays as White after `line`.
async fn answer(sandbox: &Sandbox, line: &str) -> String {
    sandbox.online().await;
    let id = sandbox.start_game(from("Ann").moves(line));
    let game = sandbox.moved(&id, 1).await.referee.game().clone();
    sandbox.seat(&id).resign().ok();
    game.sans()[line.split_whitespace().count()].clone()
}

#[tokio::test]
async fn the_repertoire_comes_first_but_a_refuted_or_banned_move_is_not_played() {
    let sandbox = sandbox().await;
    let lines = "1. e4?! e5 (1... d5 2. exd5 Qxd5 3. Nc3 Nf6 4. Nxd5?) 2. Ba6! (2. a3) (2. Ke3) *";
    let home = with_files(Home::of(&sandbox), lines).env("DROPMATE_ENGINE__MAX_MOVE_TIME", "200");
    let bot = home.spawn(&["run"]);
    assert_eq!(answer(&sandbox, "").await, "b3");
    assert_eq!(answer(&sandbox, "e2e4 e7e5").await, "a3");
    assert_ne!(
        answer(&sandbox, "e2e4 d7d5 e4d5 d8d5 b1c3 g8f6").await,
        "Nxd5"
    );
    bot.line_with("lines.pgn: skipped Ba6, which a short search refutes")
        .await;
    bot.line_with("lines.pgn: skipped line 1: at move 2, Ke3 is illegal")
        .await;
}

#[cfg(unix)]
#[tokio::test]
async fn files_that_change_are_reloaded_on_sighup_and_damage_does_not_stop_the_bot() {
    let sandbox = sandbox().await;
    let home = with_files(Home::of(&sandbox), "1. e4?! e5 2. a3 *");
    let bot = (home.clone().env("DROPMATE_ENGINE__MAX_MOVE_TIME", "200")).spawn(&["run"]);
    sandbox.online().await;
    home.write("book.bin", &B3[..9]);
    home.write("lines.pgn", "1. e4?! e5 2. h3 *");
    bot.signal("HUP");
    bot.line_with("the old repertoire stays in force").await;
    assert_eq!(answer(&sandbox, "e2e4 e7e5").await, "a3");
    bot.line_with("playing on without a file that has changed")
        .await;

    home.write("bot.toml", "engine.repertoire = 'lines.pgn'");
    bot.signal("HUP");
    bot.line_with("settings reloaded: engine.repertoire").await;
    assert_eq!(answer(&sandbox, "e2e4 e7e5").await, "h3");
}

#[tokio::test]
async fn check_and_run_name_a_damaged_file() {
    let sandbox = sandbox().await;
    let home = with_files(Home::of(&sandbox), "1. e4 e4 *");
    let sound = ["book.bin is a Polyglot book; entries: 1", "e4 is illegal"];
    assert_ends(&home.run(&["check"]).await, 0, &sound);
    for (key, cause) in [
        (
            "REPERTOIRE",
            "engine.repertoire: bot.toml: is damaged or not a Polyglot book",
        ),
        (
            "NET_FILE",
            "engine.net_file: bot.toml: the file is not a dropmate net",
        ),
    ] {
        let home = (home.clone()).env(&format!("DROPMATE_ENGINE__{key}"), "bot.toml");
        for arguments in [&["check", "--offline"][..], &["run"]] {
            assert_ends(&home.run(arguments).await, 78, &[cause]);
        }
    }
}

#[tokio::test]
async fn the_bot_plays_with_the_net_of_its_settings() {
    use dropmate::engine::nnue::Net;

    // This net scores every position as level.
    let mut bytes = std::fs::read("crates/core/src/engine/nnue/dropmate.net").unwrap();
    bytes[16..].fill(0);
    let checksum = crc32fast::hash(&bytes[16..]);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    let id = format!("{:08x}", Net::from_bytes(&bytes).unwrap().id());
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox).env("DROPMATE_ENGINE__MAX_MOVE_TIME", "200");
    home.write("level.net", bytes);
    home.write("lines.pgn", "1. e4 e5 2. Ba6 *");
    home.write(
        "bot.toml",
        "[engine]\nnet_file = 'level.net'\nrepertoire = 'lines.pgn'",
    );
    let bot = home.spawn(&["run"]);
    // The built-in net refutes this move.
    assert_eq!(answer(&sandbox, "e2e4 e7e5").await, "Ba6");
    bot.line_with(&format!("level.net, which is net {id}"))
        .await;
}

#[tokio::test]
async fn the_book_command_says_where_each_move_comes_from() {
    let home = with_files(Home::new(), "1. e4? (1. a3) (1. h3) (1. h3) (1. h3) *");
    let shown = home.run(&["book"]).await.stdout;
    let rows = shown
        .lines()
        .map(|row| Vec::from_iter(row.split_whitespace()).join(" "));
    let rows = Vec::from_iter(rows);
    let expected = [
        "h3 75% lines.pgn",
        "a3 25% lines.pgn",
        "b3 0% book.bin",
        "e4 0% banned lines.pgn",
    ];
    assert!(rows.windows(4).any(|rows| rows == expected), "{shown}");
    let is_in_book = |row: &String| row.starts_with("e4 +") && row.contains(" banned built-in ");
    assert!(rows.iter().any(is_in_book), "{shown}");
}
