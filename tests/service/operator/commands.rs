//! Commands that work beside a running bot.

use super::{assert_ends, from, online};
use crate::harness::{Home, Wait, poll, sandbox};
use dropmate::sandbox::{Answer, Endpoint, Fault, Opponent, Player, TimeControl};
use std::time::Duration;

#[tokio::test]
async fn the_running_bot_plays_the_game_that_challenge_asks_for() {
    let (sandbox, home, _bot) = online("").await;
    sandbox.add_user(Player::bot("Rival"), Answer::Accept(Opponent::Random));
    assert_ends(
        &home.run(&["challenge", "Rival", "5+3", "--rated"]).await,
        0,
        &["rated 5+3"],
    );
    let id = sandbox
        .find("the game", |seen| seen.games.keys().next().cloned())
        .await;
    let terms = sandbox.moved(&id, 2).await.terms;
    assert_eq!(
        terms.time,
        TimeControl::Clock {
            limit: 300,
            increment: 3
        }
    );
    assert_eq!((terms.rated, terms.variant.as_str()), (true, "crazyhouse"));
    assert_eq!(sandbox.read(|seen| seen.count(Endpoint::EventStream)), 1);
}

#[tokio::test]
async fn a_challenge_that_the_server_refuses_says_why() {
    let (sandbox, home, _bot) = online("").await;
    sandbox.add_user(
        Player::human("Shy"),
        Answer::Refuse("Shy takes no challenges".into()),
    );
    assert_ends(
        &home.run(&["challenge", "shy"]).await,
        1,
        &["Shy takes no challenges"],
    );
    assert_ends(
        &home.run(&["challenge", "nobody"]).await,
        1,
        &["No such user"],
    );
}

#[tokio::test]
async fn join_enters_and_leaves_an_arena_with_the_scope_for_playing_alone() {
    let (sandbox, home, _bot) = online("").await;
    sandbox.add_arena("Arena123");
    let marker = home.state("arenas/Arena123");
    let link = format!("{}/tournament/Arena123", sandbox.url());
    assert_ends(&home.run(&["join", &link]).await, 0, &["Joined"]);
    assert_eq!(sandbox.read(|seen| seen.arenas.clone()), ["Arena123"]);
    poll("the marker", || marker.exists().then_some(())).await;
    assert_ends(
        &home.run(&["join", "Arena123", "--leave"]).await,
        0,
        &["Left"],
    );
    assert!(sandbox.read(|seen| seen.arenas.is_empty()));
    poll("the marker to go", || (!marker.exists()).then_some(())).await;
    assert_ends(&home.run(&["join", "Unknown1"]).await, 1, &["cannot join"]);
}

#[tokio::test]
async fn join_stays_out_of_an_arena_that_the_bot_cannot_play_in() {
    let (sandbox, home, _bot) = online("").await;
    sandbox.run_arena("Atomic12", from("Ann").variant("atomic"), Duration::ZERO);
    let output = home.run(&["join", "Atomic12"]).await;
    assert_ends(&output, 1, &["its variant is atomic"]);
    let over = r#"{"variant":{"key":"crazyhouse"},"isFinished":true}"#;
    sandbox.inject(Endpoint::ShowArena, Fault::Reply(200, over.into()), 1);
    assert_ends(&home.run(&["join", "Finished"]).await, 1, &["it is over"]);
    assert_eq!(sandbox.read(|seen| seen.count(Endpoint::JoinArena)), 0);
}

#[tokio::test]
async fn a_join_that_gets_403_links_to_a_token_with_both_scopes() {
    let (sandbox, home, _bot) = online("").await;
    sandbox.add_arena("Arena123");
    let refusal = r#"{"error":"Missing scope"}"#.into();
    sandbox.inject(Endpoint::JoinArena, Fault::Reply(403, refusal), 1);
    assert_ends(
        &home.run(&["join", "Arena123"]).await,
        78,
        &[
            "wants tournament:write",
            "scopes[]=bot:play&scopes[]=tournament:write",
        ],
    );
    assert!(!home.state("arenas/Arena123").exists());
}

#[tokio::test]
async fn a_join_whose_reply_is_lost_is_not_sent_again() {
    let (sandbox, home, _bot) = online("").await;
    sandbox.add_arena("Arena123");
    sandbox.inject(Endpoint::JoinArena, Fault::CutAfter, 1);
    assert_ends(&home.run(&["join", "Arena123"]).await, 0, &["Joined"]);
    assert!(home.state("arenas/Arena123").exists());
    assert_eq!(sandbox.read(|seen| seen.count(Endpoint::JoinArena)), 1);
}

#[tokio::test]
async fn a_token_among_the_arguments_is_neither_shown_nor_sent() {
    const TOKEN: &str = "lip_0123456789abcdefghij";
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    for arguments in [&[TOKEN][..], &["run", "-c", TOKEN], &["challenge", TOKEN]] {
        let output = home.run(arguments).await;
        assert_ends(&output, 2, &["LICHESS_BOT_TOKEN"]);
        assert!(!output.text().contains(TOKEN));
    }
    assert!(sandbox.read(|seen| seen.requests.is_empty()));
}

#[tokio::test]
async fn challenge_and_join_send_nothing_unless_a_bot_runs_with_this_state() {
    let (sandbox, home, bot) = online("").await;
    sandbox.add_arena("Arena123");
    sandbox.add_user(Player::bot("Rival"), Answer::Ignore);
    let refused = async |home: &Home| {
        for command in [
            &["challenge", "Rival", "--rated"][..],
            &["join", "Arena123"],
        ] {
            assert_ends(
                &home.run(command).await,
                1,
                &["no bot is running for dropmate"],
            );
        }
    };
    refused(&Home::of(&sandbox)).await;
    drop(bot);
    (sandbox.wait("the bot to go", |seen| !seen.event_stream_open)).await;
    refused(&home).await;
    assert!(sandbox.read(|seen| seen.challenges.is_empty() && seen.arenas.is_empty()));
}

#[cfg(unix)]
#[tokio::test]
async fn an_arena_that_cannot_be_stored_is_left_at_a_stop_all_the_same() {
    let (sandbox, home, bot) = online("").await;
    sandbox.add_arena("Arena123");
    std::fs::write(home.state("arenas"), "a file in the way").unwrap();
    assert_ends(&home.run(&["join", "Arena123"]).await, 0, &["Joined"]);
    bot.signal("TERM");
    assert_ends(&bot.exit().await, 0, &["cannot save the state"]);
    assert!(sandbox.read(|seen| seen.arenas.is_empty()));
}
