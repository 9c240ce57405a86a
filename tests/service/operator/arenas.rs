//! An arena from `join` to its end, and teams.

use std::time::Duration;

use dropmate::sandbox::{Arena, Endpoint, Options, Sandbox, Team};

use super::{assert_ends, quick_win};
use crate::harness::{Home, Process, Wait, options, poll, sandbox_with};

const ARENA: &str = "Arena123";

async fn online(scopes: &str) -> (Sandbox, Home, Process) {
    let sandbox = sandbox_with(Options {
        scopes: scopes.to_owned(),
        arena_pause: Duration::from_secs(1),
        ..options()
    })
    .await;
    let home = Home::of(&sandbox);
    let bot = home.spawn(&["run"]);
    sandbox.online().await;
    (sandbox, home, bot)
}

async fn is_in_arena(sandbox: &Sandbox, wanted: bool) {
    (sandbox.wait("the arena's entry to change", |seen| {
        seen.arenas.is_empty() != wanted
    }))
    .await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_private_team_battle_is_joined_at_its_start_and_again_after_a_pause_and_a_restart() {
    use std::os::unix::fs::PermissionsExt;

    let (sandbox, home, bot) = online("bot:play,team:write").await;
    let battle = |starts_in| Arena {
        name: "Drops Battle".into(),
        starts_in,
        password: Some("sesame".into()),
        teams: vec!["droppers".into()],
        ..Arena::default()
    };
    sandbox.set_arena(ARENA, battle(Duration::from_secs(7 * 86_400)));
    sandbox.add_team("droppers", Team::Open);
    let join = ["join", ARENA, "--password", "sesame", "--team", "droppers"];
    assert_ends(&home.run(&join).await, 1, &["dropmate join-team"]);
    let link = format!("{}/team/droppers", sandbox.url());
    assert_ends(&home.run(&["join-team", &link]).await, 0, &["Joined"]);
    assert_ends(&home.run(&join).await, 0, &["Drops Battle", "in 7 days"]);
    bot.signal("TERM");
    assert!(!bot.exit().await.text().contains("sesame"));
    let mode = home
        .state("arenas.json")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(
        (
            mode & 0o077,
            sandbox.read(|seen| seen.count(Endpoint::JoinArena))
        ),
        (0, 0)
    );

    sandbox.set_arena(ARENA, battle(Duration::from_secs(2)));
    let bot = home.spawn(&["run"]);
    is_in_arena(&sandbox, true).await;
    assert_ends(&home.run(&["pause"]).await, 0, &["Paused"]);
    is_in_arena(&sandbox, false).await;
    assert_ends(&home.run(&["resume"]).await, 0, &["Resumed"]);
    is_in_arena(&sandbox, true).await;
    bot.signal("TERM");
    assert_ends(&bot.exit().await, 0, &["withdrawn from Drops Battle"]);
    assert!(sandbox.read(|seen| seen.arenas.is_empty()));
    let _bot = home.spawn(&["run"]);
    is_in_arena(&sandbox, true).await;
    let joins = sandbox
        .read(|seen| Vec::from_iter(seen.requests_to(Endpoint::JoinArena).map(|it| it.status)));
    assert_eq!(joins, [Some(200); 3]);
}

#[tokio::test]
async fn the_log_and_the_archive_name_the_arena_and_the_log_has_its_result() {
    let (sandbox, home, bot) = online("bot:play").await;
    sandbox.set_arena(
        ARENA,
        Arena {
            name: "Drops Arena".into(),
            ..Arena::default()
        },
    );
    assert_ends(
        &home.run(&["join", ARENA]).await,
        0,
        &["Joined Drops Arena"],
    );
    sandbox.start_game(quick_win("Ann").arena(ARENA));
    bot.line_with("paired in Drops Arena").await;
    let pgn = poll("the archived game", || {
        let files = walkdir::WalkDir::new(home.state("games"))
            .into_iter()
            .flatten();
        files
            .filter(|file| file.path().extension().is_some_and(|it| it == "pgn"))
            .find_map(|file| std::fs::read_to_string(file.path()).ok())
    });
    assert!(pgn.await.contains(r#"[Event "Drops Arena"]"#));
    sandbox.end_arena(ARENA);
    for command in ["pause", "resume"] {
        home.run(&[command]).await;
    }
    bot.line_with("Drops Arena (Arena123) is over: rank 1 of 1")
        .await;
}

#[cfg(unix)]
#[tokio::test]
async fn an_arena_can_be_left_while_the_bot_is_stopped() {
    let (sandbox, home, bot) = online("bot:play").await;
    sandbox.add_arena(ARENA);
    assert_ends(&home.run(&["join", ARENA]).await, 0, &["Joined"]);
    bot.signal("TERM");
    bot.exit().await;
    let is_scheduled = || {
        std::fs::read_to_string(home.state("arenas.json"))
            .unwrap()
            .contains(ARENA)
    };
    assert!(is_scheduled());
    assert_ends(&home.run(&["join", ARENA, "--leave"]).await, 0, &["Left"]);
    assert!(!is_scheduled());
}

#[tokio::test]
async fn each_refusal_of_a_team_names_what_to_do() {
    let (sandbox, home, _bot) = online("bot:play").await;
    sandbox.add_team("open", Team::Open);
    assert_ends(
        &home.run(&["join-team", "open"]).await,
        78,
        &["scopes[]=team:write"],
    );

    let (sandbox, home, bot) = online("bot:play,team:write").await;
    drop(bot);
    (sandbox.wait("the bot to go", |seen| !seen.event_stream_open)).await;
    sandbox.add_team("ask", Team::OnRequest);
    sandbox.add_team("key", Team::Password("a&b".into()));
    for (command, code, phrase) in [
        (&["join-team", "none"][..], 1, "no such team"),
        (&["join-team", "ask"], 1, "--message"),
        (&["join-team", "key"], 1, "--password"),
        (
            &["join-team", "ask", "--message", "Hello"],
            0,
            "asked its leaders",
        ),
        (&["join-team", "key", "--password", "a&b"], 0, "Joined"),
    ] {
        assert_ends(&home.run(command).await, code, &[phrase]);
    }
    assert!(sandbox.read(|seen| seen.teams.contains("key") && seen.team_requests.contains("ask")));
}
