//! `dropmate stats`, which needs no server and no token.

use dropmate::rules::Color;
use dropmate::sandbox::Status;
use serde_json::{Value, json};

use super::from;
use crate::harness::{Home, Wait, poll, sandbox};

const ITALIAN: &str = "1. e4 e5 2. Nf3 Nc6 3. Bc4";
const QUEENS: &str = "1. d4 d5 2. c4 e6";

/// Day of January 2020, colour, opponent, clock, our rating and its change, result, status, moves.
const GAMES: [(&str, &str); 5] = [
    ("01 white Ann 180+2 2000 +10 1-0 resign", ITALIAN),
    ("02 white Robo 60+0 2010 -20 0-1 outoftime", QUEENS),
    ("10 black ann 180+2 1990 casual 1/2-1/2 draw", ITALIAN),
    ("20 black Robo 60+0 1990 +30 0-1 outoftime", ITALIAN),
    ("31 white Robo 60+0 2020 -5 0-1 resign", QUEENS),
];

fn home() -> Home {
    let home = Home::new();
    std::fs::create_dir_all(home.state("games")).unwrap();
    for (facts, moves) in GAMES {
        let facts = Vec::from_iter(facts.split(' '));
        let [day, color, name, clock, rating, change, result, status] = facts[..] else {
            panic!("{facts:?}");
        };
        let (us, them) = if color == "white" {
            ("White", "Black")
        } else {
            ("Black", "White")
        };
        let mut text = format!(
            "[GameId \"game{day}\"] [Variant \"Crazyhouse\"] [Result \"{result}\"]
             [{us} \"Us\"] [{us}Elo \"{rating}\"] [{them} \"{name}\"] [TimeControl \"{clock}\"]
             [UTCDate \"2020.01.{day}\"] [UTCTime \"12:00:00\"]
             [EndDate \"2020.01.{day}\"] [EndTime \"12:05:00\"]
             [DropmateFormat \"1\"] [DropmateLevel \"8\"]
             [DropmateColor \"{color}\"] [DropmateStatus \"{status}\"]\n"
        );
        text += &match change {
            "casual" => "[Event \"Casual\"]".into(),
            _ => format!("[Event \"Rated\"] [{us}RatingDiff \"{change}\"]"),
        };
        if name == "Robo" {
            text += &format!("[{them}Title \"BOT\"]");
        }
        write(
            &home,
            &format!("games/{day}.pgn"),
            format!("{text}\n\n{moves} {result}\n"),
        );
    }
    home
}

fn write(home: &Home, name: &str, text: impl AsRef<[u8]>) {
    std::fs::write(home.state(name), text).unwrap();
}

async fn json(home: &Home, filters: &str) -> Value {
    let words = ["stats", "--json"]
        .into_iter()
        .chain(filters.split_whitespace());
    let output = home.run(&Vec::from_iter(words)).await;
    assert_eq!(output.code, Some(0), "{}", output.text());
    serde_json::from_str(&output.stdout).unwrap()
}

#[tokio::test]
async fn the_default_report_has_every_section() {
    let output = home().run(&["stats"]).await;
    assert_eq!((output.code, &*output.stderr), (Some(0), ""));
    let expected = "\
Us: 5 games, 2020-01-01 12:05 to 2020-01-31 12:05 UTC

Score    2.5 of 5 (50.0%): 2 won, 1 drawn, 2 lost (1 on time)
Rating   2015 (+0 in 7 days, +0 in 30), lowest 1990, highest 2020
Trend    2000 ▃▆▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁██████████████▇ 2015

Colour                    Games     Won   Drawn    Lost   Score  Rating
  white                       3       1       0       2   33.3%     -15
  black                       2       1       1       0   75.0%     +30

Speed                     Games     Won   Drawn    Lost   Score  Rating
  bullet                      3       1       0       2   33.3%      +5
  blitz                       2       1       1       0   75.0%     +10

Most frequent opponents   Games     Won   Drawn    Lost   Score  Rating
  Robo (bot)                  3       1       0       2   33.3%      +5
    as white                  2       0       0       2    0.0%     -25
    as black                  1       1       0       0  100.0%     +30
  ann                         2       1       1       0   75.0%     +10
    as white                  1       1       0       0  100.0%     +10
    as black                  1       0       1       0   50.0%       -

Openings that cost most   Games     Won   Drawn    Lost   Score  Rating
  as white                    2       0       0       2    0.0%     -25  1. d4 d5 2. c4 e6
  as black                    2       1       1       0   75.0%     +30  1. e4 e5 2. Nf3 Nc6

Latest losses, with scores from the bot's side
  2020-01-31 12:05  game31  Robo, as white, 1+0 rated, resignation, -5
    no turn in the scores; no study noted
  2020-01-02 12:05  game02  Robo, as white, 1+0 rated, out of time, -20
    no turn in the scores; lowest clock 0:00.0; no study noted
";
    assert_eq!(output.stdout, expected, "{}", output.stdout);
}

#[tokio::test]
async fn filters_combine() {
    let home = home();
    for (filters, won_drawn_lost) in [
        ("--rated", [2, 0, 2]),
        ("--casual", [0, 1, 0]),
        ("--people", [1, 1, 0]),
        ("--bots --since 2020-01-20", [1, 0, 1]),
        ("--since 2020-01-02 --until 2020-01-10", [0, 1, 1]),
        ("--until 2020-01", [2, 1, 2]),
        ("--opponent https://lichess.org/@/ANN --rated", [1, 0, 0]),
        ("--opponent An", [0, 0, 0]),
        ("--since 7d", [0, 0, 0]),
    ] {
        let score = &json(&home, filters).await["score"];
        let counts = json!([score["won"], score["drawn"], score["lost"]]);
        assert_eq!(counts, json!(won_drawn_lost), "{filters}");
    }
    for since in ["2019-01", "2020-01-20"] {
        let report = json(&home, &format!("--since {since} --until 2020-01-21")).await;
        let trend = ["latest", "change_7_days", "change_30_days"].map(|key| &report["rating"][key]);
        assert_eq!(json!(trend), json!([2020, 30, 20]), "{since}");
    }
    let report = json(&home, "--top 1").await;
    assert_eq!(report["opponents"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_loss_in_an_arena_is_found_and_explained() {
    let home = home();
    write(
        &home,
        "games/a.pgn",
        include_str!("../../formats/game-2.pgn"),
    );
    let expected = json!({
        "arena": "D4udHsVo",
        "arena_name": "Drops Arena",
        "book_end": {"last_move": "1... e5", "score": {"centipawns": -110}},
        "turning_point": {"played": "3... Nf6", "before": {"centipawns": -140}, "after": {"mate": -1}},
        "lowest_clock_ms": 57_300,
        "study": {"avoids": "3... Nf6", "plays": "3... g6"},
    });
    for arena in [
        "D4udHsVo",
        "https://lichess.org/tournament/D4udHsVo",
        "drops",
    ] {
        let report = json(&home, &format!("--arena {arena}")).await;
        assert_eq!(report["opponents"][0]["black"]["lost"], 1);
        assert_eq!(report["score"]["games"], 1);
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&report["latest_losses"][0][field], value);
        }
    }
    let output = home.run(&["stats", "--arena", "Drops Arena"]).await;
    let line = "checkmate, -7, in Drops Arena
    book ended with 1... e5 at -1.10; turned at 3... Nf6 (-1.40 to #-1); lowest clock 0:57.3; \
                the study replaced 3... Nf6 with 3... g6\n";
    assert!(output.stdout.ends_with(line), "{}", output.stdout);
}

#[tokio::test]
async fn the_rating_is_that_of_the_account_in_the_heading() {
    let home = home();
    let last = home.state("games/31.pgn");
    let text = std::fs::read_to_string(last).unwrap();
    write(&home, "games/31.pgn", text.replace("Us", "Other"));
    for (filters, expected) in [
        ("", json!(["Other", 2015])),
        ("--people", json!(["Us", 2020])),
        ("--until 2020-01-05", json!(["Us", 1990])),
    ] {
        let report = json(&home, filters).await;
        let shown = json!([report["account"], report["rating"]["latest"]]);
        assert_eq!(shown, expected, "{filters}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_file_name_in_latin_1_is_given_as_the_cause() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let home = home();
    let name = OsStr::from_bytes(b"games/J\xf6rg.pgn");
    std::fs::rename(home.state("games/31.pgn"), home.state("").join(name)).unwrap();
    let cause = json(&home, "").await["left_out"][0]["cause"].to_string();
    assert!(cause.contains("name is not UTF-8"), "{cause}");
}

#[tokio::test]
async fn what_cannot_be_answered_says_why() {
    let home = home();
    write(&home, "games/\u{1b}[2J.pgn", "");
    let no_archive = home.clone().env("DROPMATE_ARCHIVE__ENABLED", "false");
    let a_file = home.clone().env(
        "DROPMATE_ARCHIVE__DIRECTORY",
        home.state("games/01.pgn").to_str().unwrap(),
    );
    for (home, words, code, text) in [
        (&home, "stats", 0, "games/ [2J.pgn: holds no game"),
        (&home, "stats --opponent Nobody", 0, "passes these filters"),
        (&home, "stats --since 01/02/2020", 2, "such as 2027-01-15"),
        (&home, "stats --since 1d --until 2d", 2, "must be earlier"),
        (&Home::new(), "stats", 0, "has no games yet"),
        (&no_archive, "stats", 78, "archive.enabled"),
        (&a_file, "stats", 1, "cannot be read"),
    ] {
        let output = home.run(&Vec::from_iter(words.split(' '))).await;
        assert_eq!(output.code, Some(code), "{words}");
        assert!(output.text().contains(text), "{}", output.text());
    }
}

#[tokio::test]
async fn only_a_long_first_run_shows_progress_and_two_may_run_at_once() {
    let home = home();
    let game = std::fs::read_to_string(home.state("games/01.pgn")).unwrap();
    for number in 0..1000 {
        let text = game.replace("game01", &format!("more{number:04}"));
        write(&home, &format!("games/more{number}.pgn"), text);
    }
    let (first, second) = tokio::join!(home.run(&["stats"]), home.run(&["stats"]));
    assert!((first.text() + &second.text()).contains("1005 of 1005"));
    let later = home.run(&["stats"]).await;
    assert!(
        later.stdout.starts_with("Us: 1005 games"),
        "{}",
        later.text()
    );
    assert_eq!([first.stdout, second.stdout], [later.text(), later.text()]);

    std::fs::remove_file(home.state("index.sqlite")).unwrap();
    let review = home.run(&["review", "more0007", "--nodes", "1"]).await;
    super::assert_ends(&review, 0, &["1005 of 1005", "1 reviewed"]);
}

#[tokio::test]
async fn a_real_loss_keeps_its_book_move_its_chat_through_a_restart_and_its_study() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox)
        .env("DROPMATE_ENGINE__BOOK", "true")
        .env("DROPMATE_ENGINE__STUDY_NODES", "20000");
    let bot = home.spawn(&["run"]);
    sandbox.online().await;
    let id = sandbox.start_game(from("Ann"));
    sandbox.moved(&id, 1).await;
    let journal = home.state(&format!("journal/{id}.pgn"));
    let journaled = |text: &str| {
        let game = std::fs::read_to_string(&journal).ok()?;
        (game.contains(text) && game.contains("[%book]")).then_some(())
    };
    sandbox.seat(&id).chat("one } [%clk 9]").unwrap();
    poll("the first line", || journaled("Ann: one")).await;
    drop(bot);
    (sandbox.wait("the bot to go", |record| !record.event_stream_open)).await;

    let _bot = home.spawn(&["run"]);
    (sandbox.game(&id, "a second stream", |game| game.stream_opens == 2)).await;
    sandbox.seat(&id).chat("two").unwrap();
    poll("the second line", || journaled("Ann: two")).await;
    (sandbox.seat(&id).end(Status::Mate, Some(Color::Black))).unwrap();
    let archived = poll("the study in the archive", || {
        let files = walkdir::WalkDir::new(home.state("games"))
            .into_iter()
            .flatten();
        let mut texts = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
        texts.find(|text| text.contains("DropmateStudy"))
    })
    .await;
    assert_eq!(archived.matches("player Ann: one } [%clk 9]").count(), 1);
    assert!(archived.contains("player Ann: two"), "{archived}");
    let loss = &json(&home, "").await["latest_losses"][0];
    let why = loss["why"].as_str().unwrap();
    assert!(why.starts_with("book ended with 1. "), "{why}");
    assert!(loss["study"].is_object(), "{loss}");
}
