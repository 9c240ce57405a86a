//! The state folder: slow to read, and wanted by two bots.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use dropmate::sandbox::{Challenge, Endpoint, Player};
use dropmate::store::ControlFolder;

use crate::harness::{Home, Wait, poll, sandbox};
use crate::operator::accounts::{Files, contents};
use crate::operator::record::{archived, killed_after_two_moves};
use crate::operator::running::listening;
use crate::operator::{assert_ends, from, online, quick_win};

/// Makes `levels.json` a named pipe, which holds up the bot's disk until [`answer`] writes to it.
fn slow_disk(home: &Home) -> PathBuf {
    let path = home.state("levels.json");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let made = Command::new("mkfifo").arg(&path).status();
    assert!(made.unwrap().success());
    path
}

async fn answer(pipe: &Path, chosen: &str) {
    let text = format!(r#"{{"version":1,"state":{{"chosen":[{chosen}]}}}}"#);
    tokio::fs::write(pipe, text).await.unwrap();
}

/// Waits until a regular file holds `text`, and returns all of it.
async fn saved(path: &Path, text: &str) -> String {
    poll(text, || {
        let saved = path.is_file().then(|| fs::read_to_string(path).unwrap());
        saved.filter(|saved| saved.contains(text))
    })
    .await
}

#[tokio::test]
async fn state_that_is_read_late_is_joined_with_what_has_happened_since() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let (levels, matchmaking) = (slow_disk(&home), home.state("matchmaking.json"));
    let stored = r#"{"version":1,"state":{"bot_games":[[4000000000,"earlier1"]],"refusals":[
        {"user":"picky","reason":"variant","base":60,"increment":0,"rated":false,"until":4000000000}
    ]}}"#;
    fs::write(&matchmaking, stored).unwrap();
    let _bot = home.spawn(&["run"]);
    let against_bot = sandbox.challenge(Challenge::by(Player::bot("Rival")));
    sandbox.joined(&against_bot).await;
    // Bob's game leaves his stored choice alone, and Cy replaces hers.
    let bob = sandbox.challenge(quick_win("Bob"));
    sandbox.finished(&bob).await;
    let cy = sandbox.challenge(from("Cy"));
    sandbox.moved(&cy, 1).await;
    sandbox.seat(&cy).chat("!level 2").unwrap();
    (sandbox.game(&cy, "the new level", |game| {
        game.bot_chat().any(|line| line.text.contains("Level 2"))
    }))
    .await;

    answer(&levels, r#"["ann",3],["bob",4],["cy",5]"#).await;
    assert_eq!(
        saved(&levels, "cy").await,
        r#"{"version":1,"state":{"chosen":[["cy",2],["ann",3],["bob",4]]}}"#
    );
    let memory = saved(&matchmaking, &against_bot).await;
    assert!(memory.contains("earlier1") && memory.contains("picky"));
}

#[tokio::test]
async fn a_journal_that_is_read_late_still_gives_its_evaluations() {
    let (sandbox, home, bot) = online("engine.book = false").await;
    let (id, noted) = killed_after_two_moves(&sandbox, &home, bot).await;
    let pipe = slow_disk(&home);
    let _bot = home.spawn(&["run"]);
    sandbox.moved(&id, 3).await;
    sandbox.seat(&id).resign().unwrap();
    (sandbox.game(&id, "the goodbye", |game| {
        game.bot_chat().any(|line| line.text.contains("Thanks"))
    }))
    .await;
    answer(&pipe, "").await;
    let text = archived(&home, &id).await;
    assert!(text.contains(&noted), "no {noted} in {text}");
}

#[tokio::test]
async fn a_second_bot_is_refused_the_state_folder_and_other_commands_are_not() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let (first, address) = listening(&home).await;
    let id = sandbox.challenge(quick_win("Ann"));
    archived(&home, &id).await;

    // A bot that got as far as reading this would set it aside.
    fs::write(home.state("study.json"), "damaged").unwrap();
    let before = contents(home.path());
    let output = home.run(&["run"]).await;
    assert_ends(&output, 1, &["another bot", &home.account()]);
    assert_eq!(sandbox.read(|seen| seen.count(Endpoint::EventStream)), 1);
    let unchanged = |files: &mut Files| files.retain(|path, _| !path.ends_with("catch-up.json"));
    let mut both = [before, contents(home.path())];
    both.iter_mut().for_each(unchanged);
    assert_eq!(both[0], both[1]);

    let beside = home.clone().env("DROPMATE_STATUS__LISTEN", &address);
    for command in [
        &["stats"][..],
        &["review", "--nodes", "1", &id],
        &["status"],
        &["pause"],
        &["resume"],
        &["block", "Bob"],
        &["unblock", "Bob"],
    ] {
        let output = beside.run(command).await;
        assert_ends(&output, 0, &[]);
        assert!(!output.stderr.contains("warning"), "{output:?}");
    }

    // A kill frees the folder too.
    drop(first);
    let _second = home.spawn(&["run"]);
    (sandbox.wait("the next bot", |seen| {
        seen.count(Endpoint::EventStream) == 2
    }))
    .await;
}

#[tokio::test]
async fn a_second_bot_is_refused_after_the_state_folder_has_been_moved() {
    let (sandbox, home, _bot) = online("").await;
    for command in [&["pause"][..], &["block", "Troll"]] {
        assert_ends(&home.run(command).await, 0, &[]);
    }
    fs::rename(home.path().join("state"), home.path().join("moved")).unwrap();
    let folder = ControlFolder::new(&home.state(""));
    poll("the new lock", || folder.has_running_bot().then_some(())).await;
    assert_ends(&home.run(&["run"]).await, 1, &["another bot"]);
    assert_eq!(sandbox.read(|seen| seen.count(Endpoint::EventStream)), 1);
    let controls = folder.read().unwrap();
    assert_eq!((controls.paused, controls.blocked.len()), (true, 1));
    assert!(home.state("token.sha256").exists());
}
