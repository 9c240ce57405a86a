//! One record for each account on each server, also from the folders of earlier releases.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use dropmate::sandbox::{Endpoint, Options, Sandbox};
use serde_json::{Value, json};

use super::challenges::decline_reason;
use super::record::archived;
use super::running::listening;
use super::{assert_ends, from, online, quick_win};
use crate::harness::{Home, Wait, options, poll, sandbox, sandbox_with, within};

pub(super) type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Every file under `folder`, by path from there.
pub(super) fn contents(folder: &Path) -> Files {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let read = |path: &Path| {
        Some((
            path.strip_prefix(folder).ok()?.to_owned(),
            fs::read(path).ok()?,
        ))
    };
    files.filter_map(|entry| read(entry.path())).collect()
}

/// The account and the number of games that `stats` shows.
async fn record(home: &Home, arguments: &[&str]) -> Value {
    let output = home.run(&[&["stats", "--json"], arguments].concat()).await;
    assert_eq!((output.code, &*output.stderr), (Some(0), ""));
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    json!([report["account"], report["score"]["games"]])
}

fn pointed_at(home: &Home, sandbox: &Sandbox) -> Home {
    (home.clone().env("DROPMATE_LICHESS__URL", sandbox.url()))
        .env("LICHESS_BOT_TOKEN", sandbox.token())
}

#[tokio::test]
async fn a_rehearsal_beside_a_running_bot_shares_nothing_with_it() {
    for toml in ["", "archive.directory = 'pgn'"] {
        let (server, home, _bot) = online(toml).await;
        assert_ends(&home.run(&["block", "Bob"]).await, 0, &[]);
        let practice = sandbox().await;
        let rehearsal = pointed_at(&home, &practice);
        let _rehearsing = rehearsal.spawn(&["run"]);
        for (sandbox, name) in [(&server, "Ann"), (&practice, "Bob"), (&practice, "Cy")] {
            sandbox.finished(&sandbox.challenge(quick_win(name))).await;
        }
        let is_game = |path: &&PathBuf| {
            path.extension().is_some_and(|end| end == "pgn")
                && !path.iter().any(|part| part == "journal")
        };
        let archived = || contents(home.path()).keys().filter(is_game).count();
        poll("three games", || (archived() == 3).then_some(())).await;
        assert_eq!(record(&home, &[]).await, json!(["Dropmate", 1]));
        assert_eq!(record(&rehearsal, &[]).await, json!(["Dropmate", 2]));
    }
}

#[tokio::test]
async fn offline_commands_go_by_the_token_or_name_the_choices() {
    let (sandbox, home, _bot) = online("").await;
    archived(&home, &sandbox.challenge(quick_win("Ann"))).await;
    let other = home.account().replace("dropmate@", "other@");
    fs::create_dir(home.path().join("state/dropmate").join(other)).unwrap();
    assert_eq!(record(&home, &[]).await, json!(["Dropmate", 1]));

    let tokenless = home.clone().without("LICHESS_BOT_TOKEN");
    for (command, code) in [
        (&["stats"][..], 78),
        (&["book"], 78),
        (&["pause"], 78),
        (&["review", "abcd1234"], 65),
    ] {
        assert_ends(
            &tokenless.run(command).await,
            code,
            &["--account: dropmate, other"],
        );
    }
    assert_eq!(
        record(&tokenless, &["--account", "DropMate"]).await,
        json!(["Dropmate", 1])
    );
    assert_eq!(
        record(&home, &["--account", "other"]).await,
        json!([null, 0])
    );
    let misspelt = home.run(&["stats", "--account", "otter"]).await;
    assert_ends(&misspelt, 78, &["has nothing of otter@", &home.account()]);
    assert_ends(
        &home.run(&["run", "--account", "other"]).await,
        2,
        &["the token decides"],
    );
}

#[tokio::test]
async fn status_speaks_only_for_its_own_bot() {
    let (sandbox, second_home, second) = online("").await;
    drop(second);
    let elsewhere = sandbox_with(options()).await;
    let first_home = pointed_at(&second_home, &elsewhere);
    let (first, address) = listening(&first_home).await;
    first.line_with("connected").await;
    let status = async |home: &Home, arguments: &[&str]| {
        let home = home.clone().env("DROPMATE_STATUS__LISTEN", &address);
        home.run(&[&["status"], arguments].concat()).await
    };
    within("the connection to show", async {
        while status(&first_home, &[]).await.code != Some(0) {}
    })
    .await;
    let other_token = first_home.clone().env("LICHESS_BOT_TOKEN", "lip_another");
    for (home, arguments, code, phrase) in [
        (&second_home, &[][..], 1, "its own status.listen"),
        (&first_home, &["--account", "Other"], 1, "not other@"),
        (&Home::of(&sandbox), &[], 1, "does not run with this state"),
        (&other_token, &[], 78, "--account dropmate"),
    ] {
        let output = status(home, arguments).await;
        assert_ends(&output, code, &[phrase]);
        assert_eq!(output.stdout, "");
    }
    let monitor = status(&Home::of(&elsewhere), &["--account", "Dropmate"]).await;
    assert_ends(&monitor, 0, &["Dropmate is online"]);
}

/// A server with the account RealBot, and a home with a release's folder that names that server.
/// Its address is the unspecified one, which the bot does not take for a rehearsal's.
async fn upgraded_from(release: &str) -> (Sandbox, Home) {
    let name = "RealBot".to_owned();
    let sandbox = sandbox_with(Options { name, ..options() }).await;
    let url = sandbox.url().replace("127.0.0.1", "0.0.0.0");
    let home = Home::of(&sandbox)
        .env("DROPMATE_LICHESS__URL", &url)
        .env("DROPMATE_LICHESS__ALLOW_PLAIN_HTTP", "true");
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats");
    for (path, mut bytes) in contents(&formats.join(format!("state-{release}"))) {
        if let Some((before, after)) = str::from_utf8(&bytes)
            .ok()
            .and_then(|text| text.split_once("http://0.0.0.0:"))
        {
            bytes = [before, &url, after.trim_start_matches(char::is_numeric)]
                .concat()
                .into();
        }
        let path = home.path().join("state/dropmate").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    (sandbox, home)
}

#[tokio::test]
async fn a_releases_folder_opens_before_and_after_its_bots_first_run_whoever_comes_first() {
    for release in ["0.1.0", "0.1.1"] {
        let (server, home) = upgraded_from(release).await;
        let top = home.path().join("state/dropmate");
        let stored = contents(&top);
        let opens = async || {
            assert_eq!(record(&home, &[]).await, json!(["RealBot", 2]), "{release}");
            let game = stored
                .keys()
                .find(|path| path.starts_with("games"))
                .unwrap();
            let id = game
                .file_stem()
                .unwrap()
                .to_str()
                .unwrap()
                .splitn(3, '_')
                .last()
                .unwrap();
            assert_ends(
                &home.run(&["review", id, "--nodes", "1"]).await,
                0,
                &["RealBot"],
            );
            let book = home.run(&["book"]).await;
            assert_ends(&book, 0, &[]);
            assert_eq!(book.stdout.contains(" and 0 in "), release == "0.1.0");
            let blocked = if release == "0.1.0" { "" } else { "pest\n" };
            assert_eq!(home.run(&["block"]).await.stdout, blocked);
        };
        opens().await;
        assert_eq!(contents(&top), stored);

        let practice = sandbox().await;
        let rehearsal = pointed_at(&home, &practice);
        let _rehearsing = rehearsal.spawn(&["run"]);
        archived(&rehearsal, &practice.challenge(quick_win("Pest"))).await;
        let mut untouched = contents(&top);
        untouched.retain(|path, _| !path.starts_with(rehearsal.account()));
        assert_eq!(untouched, stored);

        let bot = home.spawn(&["run"]);
        bot.line_with("adopted what dropmate 0.1 stored").await;
        if release == "0.1.1" {
            assert_eq!(
                decline_reason(&server, &server.challenge(from("Bob"))).await,
                "later"
            );
        }
        server.online().await;
        opens().await;
        assert!(!top.join("levels.json").exists());
    }
}

#[tokio::test]
async fn a_bot_of_the_last_release_keeps_its_folder_while_it_runs() {
    let (server, home) = upgraded_from("0.1.1").await;
    let top = home.path().join("state/dropmate");
    let (stored, lock) = (
        contents(&top),
        File::open(top.join("control/lock")).unwrap(),
    );
    lock.lock().unwrap();
    assert_ends(&home.run(&["run"]).await, 1, &["another bot"]);
    assert_eq!(server.read(|seen| seen.count(Endpoint::EventStream)), 0);
    assert_eq!(contents(&top), stored);

    let practice = sandbox().await;
    let _rehearsing = pointed_at(&home, &practice).spawn(&["run"]);
    practice.online().await;
    drop(lock);
    assert_ends(&home.run(&["resume", "--stopped"]).await, 0, &["Resumed"]);
    let _bot = home.spawn(&["run"]);
    server.finished(&server.challenge(quick_win("Bob"))).await;
}
