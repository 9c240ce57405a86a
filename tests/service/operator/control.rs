//! `pause`, `resume`, `block` and `unblock`.

use dropmate::sandbox::{ChallengeStatus, Endpoint, Fault, Sandbox};

use super::record::has_metrics;
use super::running::{fetch_until, listening};
use super::{assert_ends, from, online, quick_win};
use crate::harness::{Home, Wait, sandbox};

const COMMANDS: [&[&str]; 4] = [
    &["pause"],
    &["resume"],
    &["block", "Ann"],
    &["unblock", "Ann"],
];

/// The bot's reason for declining a challenge, or `accepted`.
async fn answer(sandbox: &Sandbox, id: String) -> String {
    let answer = sandbox.find("the answer", |seen| {
        let challenge = &seen.challenges[&id];
        (challenge.status != ChallengeStatus::Pending).then(|| challenge.decline_reason.clone())
    });
    answer.await.unwrap_or("accepted".to_owned())
}

/// Runs a command that the running bot must take, without the token.
async fn order(home: &Home, arguments: &[&str], reply: &str) {
    let output = (home.clone().without("LICHESS_BOT_TOKEN"))
        .run(arguments)
        .await;
    assert_ends(&output, 0, &[reply]);
    assert_eq!(output.stderr, "");
}

#[tokio::test]
async fn a_pause_acts_at_once_shows_and_lasts_through_a_kill() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let (bot, address) = listening(&home).await;
    let monitor = home.clone().env("DROPMATE_STATUS__LISTEN", &address);
    let running = sandbox.challenge(from("Ann"));
    sandbox.moved(&running, 1).await;

    order(&home, &["pause"], "Paused").await;
    assert_eq!(
        answer(&sandbox, sandbox.challenge(from("Bob"))).await,
        "later"
    );
    bot.line_with("later (the bot is paused)").await;
    assert_ends(&monitor.run(&["status"]).await, 0, &["Dropmate is paused"]);
    assert_ends(
        &monitor.run(&["status", "--json"]).await,
        0,
        &[r#""paused": true"#],
    );
    has_metrics(&address, &["paused 1"]).await;
    order(&home, &["pause"], "Already paused").await;

    drop(bot);
    sandbox
        .wait("the bot to go", |seen| !seen.event_stream_open)
        .await;
    let waiting = sandbox.challenge(from("Cy"));
    let (_bot, address) = listening(&home).await;
    assert_eq!(answer(&sandbox, waiting).await, "later");
    sandbox.seat(&running).play("g8f6").unwrap();
    sandbox.moved(&running, 2).await;

    order(&home, &["resume"], "Resumed").await;
    assert_eq!(
        answer(&sandbox, sandbox.challenge(quick_win("Bob"))).await,
        "accepted"
    );
    has_metrics(&address, &["paused 0"]).await;
}

#[tokio::test]
async fn a_block_adds_to_the_settings_and_outlasts_a_restart() {
    let (sandbox, home, bot) = online("challenge.block_list = ['Cy']").await;
    let asks = async |name| answer(&sandbox, sandbox.challenge(quick_win(name))).await;
    order(
        &home,
        &["block", "https://lichess.org/@/ANN"],
        "Blocked ann",
    )
    .await;
    assert_eq!([asks("Ann").await, asks("Cy").await], ["generic"; 2]);
    bot.line_with("generic (dropmate block)").await;
    drop(bot);
    sandbox
        .wait("the bot to go", |seen| !seen.event_stream_open)
        .await;

    let (_bot, address) = listening(&home).await;
    assert_eq!(
        [asks("Ann").await, asks("Bob").await],
        ["generic", "accepted"]
    );
    assert_eq!(home.run(&["block"]).await.stdout, "ann\n");
    let monitor = home.clone().env("DROPMATE_STATUS__LISTEN", &address);
    assert_ends(&monitor.run(&["status"]).await, 0, &["blocked  1"]);
    order(&home, &["unblock", "@Ann"], "Unblocked ann").await;
    assert_eq!(asks("Ann").await, "accepted");
    order(&home, &["unblock", "Ann"], "ann was not blocked").await;
    let output = home.run(&["unblock", "cy"]).await;
    assert_ends(&output, 78, &["still blocked by challenge.block_list"]);
}

#[tokio::test]
async fn a_stopped_bot_is_paused_only_on_request_and_then_leaves_its_arena() {
    let (sandbox, home, bot) = online("").await;
    sandbox.add_arena("Arena123");
    assert_ends(&home.run(&["join", "Arena123"]).await, 0, &["Joined"]);
    crate::harness::poll("the marker", || {
        home.state("arenas/Arena123").exists().then_some(())
    })
    .await;
    drop(bot);
    (sandbox.wait("the bot to go", |seen| !seen.event_stream_open)).await;
    for command in COMMANDS {
        assert_ends(
            &home.run(command).await,
            1,
            &["nothing has changed", "--stopped"],
        );
    }
    assert_eq!(std::fs::read_dir(home.state("control")).unwrap().count(), 1);
    let phrases = ["Paused", "withdraws from the arena Arena123"];
    assert_ends(&home.run(&["pause", "--stopped"]).await, 0, &phrases);
    let bot = home.spawn(&["run"]);
    sandbox
        .wait("the withdrawal", |seen| seen.arenas.is_empty())
        .await;
    assert_ends(
        &home.run(&["join", "Arena123"]).await,
        0,
        &["after `dropmate resume`"],
    );
    assert_eq!(sandbox.read(|seen| seen.count(Endpoint::JoinArena)), 1);
    bot.line_with("until `dropmate resume`").await;
}

#[tokio::test]
async fn a_bot_that_cannot_log_in_yet_can_be_paused() {
    let (sandbox, home, earlier) = online("").await;
    drop(earlier);
    sandbox.inject(Endpoint::Account, Fault::Page(502), 1000);
    let (_bot, address) = listening(&home).await;
    sandbox
        .wait("a second try", |seen| seen.count(Endpoint::Account) > 2)
        .await;
    order(&home, &["pause"], "Paused").await;
    fetch_until(&address, "/metrics", |_, body| {
        body.contains("\ndropmate_paused 1\n") && body.contains("\ndropmate_connected 0\n")
    })
    .await;
    let status = home.env("DROPMATE_STATUS__LISTEN", &address);
    assert_ends(
        &status.run(&["status"]).await,
        1,
        &["dropmate is paused and not connected"],
    );
}

#[tokio::test]
async fn with_another_state_directory_each_command_is_an_error_and_writes_nothing() {
    let (sandbox, _home, _bot) = online("").await;
    let elsewhere = Home::of(&sandbox);
    for command in COMMANDS
        .into_iter()
        .chain([&["pause", "--stopped"][..], &["block"]])
    {
        assert_ends(
            &elsewhere.run(command).await,
            78,
            &["has logged in with the state directory"],
        );
    }
    assert_eq!(std::fs::read_dir(elsewhere.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn a_bad_name_or_state_directory_is_an_error_that_names_the_cause() {
    let home = Home::new();
    assert_ends(
        &home.run(&["block", "../ann"]).await,
        2,
        &["is not a user name"],
    );
    home.write("state", "a file where the folder should be");
    let phrases = ["cannot use the state directory", "state/dropmate"];
    assert_ends(&home.run(&["pause"]).await, 1, &phrases);
    let homeless = home.without("HOME").without("XDG_STATE_HOME");
    assert_ends(
        &homeless.run(&["resume"]).await,
        78,
        &["set state.directory"],
    );
}
