//! The learnt book: study, and `dropmate book`.

use dropmate::rules::Color;
use dropmate::sandbox::{Sandbox, Status};

use super::{assert_ends, from};
use crate::harness::{Home, Process, Wait, sandbox};

const LEARNT: &str = "learnt.book";

/// The bot has White, and takes the queen unless it has learnt not to.
const HANGING_QUEEN: &str = "e2e4 d7d5 e4d5 d8d5 b1c3 g8f6";

fn studying(home: &Home, nodes: &str) -> Process {
    (home.clone().env("DROPMATE_ENGINE__STUDY_NODES", nodes)).spawn(&["run"])
}

/// Lets the bot move, declares the game lost, and returns the move.
async fn lose(sandbox: &Sandbox) -> String {
    sandbox.online().await;
    let id = sandbox.start_game(from("Ann").moves(HANGING_QUEEN));
    let mv = sandbox.moved(&id, 1).await.referee.game().moves()[6];
    (sandbox.seat(&id).end(Status::Mate, Some(Color::Black))).unwrap();
    mv.to_string()
}

async fn stop(sandbox: &Sandbox, bot: Process) {
    drop(bot);
    (sandbox.wait("the bot to go", |record| !record.event_stream_open)).await;
}

#[tokio::test]
async fn a_lost_game_is_not_repeated_after_a_restart() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let bot = studying(&home, "20000");
    assert_eq!(lose(&sandbox).await, "c3d5");
    bot.line_with("studied: will play differently").await;
    stop(&sandbox, bot).await;

    let shown = home
        .run(&["book", "1. e4 d5 2. exd5 Qxd5", "3.Nc3 Nf6"])
        .await;
    let row = shown.stdout.lines().find(|row| row.starts_with("Nxd5"));
    let row = Vec::from_iter(row.expect(&shown.stdout).split_whitespace());
    assert!(
        row.contains(&"loses") && row.contains(&"avoided"),
        "{row:?}"
    );
    let bot = studying(&home, "0");
    assert_ne!(lose(&sandbox).await, "c3d5");
    bot.line_with("read the learnt book").await;
}

#[tokio::test]
async fn a_line_can_be_forgotten() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let bot = studying(&home, "20000");
    lose(&sandbox).await;
    bot.line_with("studied: ").await;
    assert_ends(
        &home.run(&["book", HANGING_QUEEN]).await,
        0,
        &["avoided  learnt"],
    );

    let forget = ["book", "--forget", "e4 d5 exd5 Qxd5 Nc3"];
    assert_ends(
        &home.run(&forget).await,
        0,
        &["Forgot what was learnt from e4 d5"],
    );
    assert_ends(&home.run(&forget).await, 0, &["Nothing was learnt"]);
    assert_ends(
        &home.run(&["book", HANGING_QUEEN]).await,
        0,
        &["does not know"],
    );
    assert_ends(&home.run(&["book", "--forget"]).await, 2, &["MOVES"]);
}

#[tokio::test]
async fn each_deep_search_of_a_study_is_saved() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    // Enough for the scan, the review and two deep searches.
    let _bot = studying(&home, "3000000");
    lose(&sandbox).await;
    let mut versions = std::collections::HashSet::new();
    crate::harness::poll("three saves", || {
        versions.insert(std::fs::read(home.state(LEARNT)).ok()?);
        (versions.len() == 3).then_some(())
    })
    .await;
}

#[cfg(unix)]
#[tokio::test]
async fn the_bot_reads_the_book_again_only_after_another_has_written_it() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    // Enough for a second save.
    let bot = studying(&home, "1400000");
    lose(&sandbox).await;
    bot.line_with("studied: ").await;
    assert!(!bot.text().contains("read the learnt book"));

    // This adds no position.
    let grow = ["book", "--grow", "1h", "f3 e5 g4 Qh4#"];
    assert_ends(&home.run(&grow).await, 0, &["0 positions searched"]);
    bot.signal("HUP");
    bot.line_with("read the learnt book").await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn study_makes_way_for_a_move_and_goes_on_after_a_restart() {
    /// Waits for the study thread to be running (`R`) or asleep (`S`).
    async fn study_is(bot: &Process, state: &str) {
        let is_it = |task: std::fs::DirEntry| {
            let stat = std::fs::read_to_string(task.path().join("stat")).ok()?;
            stat.contains(&format!("(study) {state}")).then_some(())
        };
        let tasks = || std::fs::read_dir(format!("/proc/{}/task", bot.pid()));
        crate::harness::poll(state, || tasks().ok()?.flatten().find_map(is_it)).await;
    }
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let bot = studying(&home, "1000000000");
    lose(&sandbox).await;
    let queue = home.state("study.json");
    crate::harness::poll("the queue", || queue.exists().then_some(())).await;
    stop(&sandbox, bot).await;

    let slow = home.clone().without("DROPMATE_ENGINE__MAX_MOVE_TIME");
    let bot = studying(
        &slow.env("DROPMATE_CORRESPONDENCE__MOVE_TIME", "3600"),
        "1000000000",
    );
    sandbox.online().await;
    study_is(&bot, "R").await;
    let id = sandbox.start_game(from("Bob").days(14).moves(HANGING_QUEEN));
    sandbox.joined(&id).await;
    study_is(&bot, "S").await;
    sandbox.seat(&id).resign().unwrap();
    study_is(&bot, "R").await;
    stop(&sandbox, bot).await;

    let bot = studying(&home, "20000");
    bot.line_with("studied: ").await;
    study_is(&bot, "S").await;
}

#[tokio::test]
async fn a_damaged_book_is_named_and_set_aside_and_the_bot_plays_on() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let damaged = &include_bytes!("../../formats/learnt.book")[..100];
    std::fs::create_dir_all(home.state("")).unwrap();
    std::fs::write(home.state(LEARNT), damaged).unwrap();
    std::fs::write(home.state("learnt.book.unread"), "an earlier one").unwrap();
    for arguments in [&["book"][..], &["book", "--grow", "1s"]] {
        assert_ends(
            &home.run(arguments).await,
            65,
            &["learnt.book: the book is damaged"],
        );
    }
    let bot = home.spawn(&["run"]);
    bot.line_with("playing on with the built-in book").await;
    assert_eq!(lose(&sandbox).await, "c3d5");
    let aside = |suffix| std::fs::read(home.state(&format!("{LEARNT}.{suffix}"))).unwrap();
    assert_eq!(aside("unread"), b"an earlier one");
    assert_eq!(aside("unread.2"), damaged);
}

#[tokio::test]
async fn a_position_may_be_given_in_any_notation() {
    let home = Home::new();
    let san = home.run(&["book", "1.", "Nf3"]).await;
    assert_ends(&san, 0, &["Scores are for Black", "tight"]);
    let fen = "rnbqkbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNBQKB1R[] b KQkq - 1 1";
    let commented = "1.Nf3{https://example.org/a/b} 1/2-1/2";
    for position in ["g1f3", fen, commented] {
        assert_eq!(home.run(&["book", position]).await.stdout, san.stdout);
    }
    for (arguments, code, phrase) in [
        (&["book", "h4 a5 h5 a4 Rh4"][..], 0, "does not know"),
        (&["book", "e4", "e4"], 65, "e4 is illegal"),
        (&["book", "e2e4 e7e5 e1e3"], 65, "king"),
        (&["book", "8/8/8/8/8/8/8/8 w"], 65, "bad FEN"),
        (&["book", "8/8/8/8/8/8/8 w"], 65, "bad FEN"),
        (&["book", "--file", "gone"], 65, "no such file"),
        (&["book", "--grow", "5"], 2, "with its unit"),
        (&["book", "--grow", "1s", fen], 2, "not a FEN"),
    ] {
        assert_ends(&home.run(arguments).await, code, &[phrase]);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_book_grows_from_the_openings_of_a_pgn_file_and_an_interrupt_keeps_the_work() {
    let home = Home::new();
    let mut games = ["1. e5"; 13];
    games[0] = "1. h4 a5 2. h5 a4 3. Rh4";
    let game = |moves| format!("[Variant \"Crazyhouse\"]\n\n{moves} *\n\n");
    home.write("in.pgn", games.map(game).concat());
    let arguments = "book --file my.book --pgn in.pgn --nodes 1000 --threads 1 --grow 1h";
    let growing = home.spawn(&Vec::from_iter(arguments.split(' ')));
    let show = ["book", "--file", "my.book", "h4 a5 h5 a4 Rh4"];
    growing.line_with("positions searched").await;
    crate::harness::within("the line", async {
        while !home.run(&show).await.stdout.contains("Value") {}
    })
    .await;
    growing.signal("INT");
    let phrases = [
        "in.pgn, line 7: game 2 is left out",
        "12 games are left out in all",
        "5 positions in the openings",
        "does not play moves that were found with --nodes below",
    ];
    let exit = growing.exit().await;
    assert_ends(&exit, 0, &phrases);
    assert_eq!(exit.stderr.matches(" is left out: ").count(), 10);
    assert_ends(
        &home.run(&show).await,
        0,
        &["Value", "The bot searches here"],
    );
}

#[tokio::test]
async fn growth_that_adds_nothing_says_why() {
    let home = Home::new();
    for (arguments, cause) in [
        ("--grow 1s --nodes 1000000000000", "too short"),
        ("--grow 1h f3 e5 g4 Qh4#", "decided"),
    ] {
        let arguments = format!("book --file my.book --threads 1 {arguments}");
        let exit = home.run(&Vec::from_iter(arguments.split(' '))).await;
        assert_ends(&exit, 0, &["0 positions searched", cause]);
    }
}

#[tokio::test]
async fn shallow_growth_leaves_the_first_moves_as_they_were() {
    let home = Home::new();
    let table = |stdout: String| stdout.split_once('\n').unwrap().1.to_owned();
    let before = home.run(&["book"]).await;
    let arguments = "book --file my.book --nodes 1000 --threads 1 --grow 1h";
    let growing = home.spawn(&Vec::from_iter(arguments.split(' ')));
    growing.line_with("positions searched").await;
    drop(growing);
    let after = home.run(&["book", "--file", "my.book"]).await;
    assert!(!after.stdout.contains(" and 0 in "), "{}", after.stdout);
    assert_eq!(table(after.stdout), table(before.stdout));
}

fn hold_lock(home: &Home, name: &str) -> std::fs::File {
    let file = std::fs::File::create(home.path().join(name)).unwrap();
    file.lock().unwrap();
    file
}

#[cfg(unix)]
#[tokio::test]
async fn a_held_lock_is_named_and_outlasts_neither_the_time_nor_an_interrupt() {
    let home = Home::new();
    let grow = |time| {
        let arguments =
            format!("book --file my.book --nodes 1000 --threads 1 --grow {time} h4 a5 h5");
        home.spawn(&Vec::from_iter(arguments.split(' ')))
    };
    let lock = hold_lock(&home, "my.book.lock");
    let held = "another process holds my.book.lock";
    assert_ends(&grow("1s").exit().await, 1, &[held]);
    let waiting = grow("1h");
    waiting.line_with("waiting for my.book.lock").await;
    waiting.signal("INT");
    assert_ends(&waiting.exit().await, 1, &[held]);
    drop(lock);

    let growing = grow("1h");
    growing.line_with("growing the book").await;
    let lock = hold_lock(&home, "my.book.lock");
    growing.line_with("positions searched").await;
    growing.signal("INT");
    assert_ends(&growing.exit().await, 1, &[held, "kept in my.book.unsaved"]);
    drop(lock);
    let adds_nothing = ["book", "--file", "my.book", "--grow", "1h", "f3 e5 g4 Qh4#"];
    assert_ends(&home.run(&adds_nothing).await, 0, &[]);
    assert!(!home.path().join("my.book.unsaved").exists());
    let shown = home.run(&["book", "--file", "my.book", "h4 a5 h5"]).await;
    assert_ends(&shown, 0, &["Value"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_write_that_fails_is_called_one() {
    let home = Home::new();
    let grow = "book --file my.book --nodes 1000 --threads 1 --grow 1h";
    let limited = home.spawn_limited("-f 2", &Vec::from_iter(grow.split(' ')));
    assert_ends(&limited.exit().await, 1, &["cannot write the book"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_loss_that_cannot_be_saved_is_saved_once_it_can_and_counts_once() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let bot = studying(&home, "20000");
    sandbox.online().await;
    // A lock that cannot be made fails every save, as a full disk does.
    let lock = home.state("learnt.book.lock");
    std::fs::create_dir_all(lock.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink("gone/lock", &lock).unwrap();
    lose(&sandbox).await;
    bot.line_with("stays in memory until it can be saved").await;
    bot.line_with("studied: ").await;
    std::fs::remove_file(lock).unwrap();
    bot.line_with("saved what was learnt").await;

    let shown = home.run(&["book", HANGING_QUEEN]).await;
    let row = shown.stdout.lines().find(|row| row.starts_with("Nxd5"));
    let row = Vec::from_iter(row.expect(&shown.stdout).split_whitespace());
    assert_eq!(row[1..4], ["loses", "1", "avoided"]);
}
