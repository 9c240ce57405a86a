//! Signals, restarts and exit codes, through the real binary.

use dropmate::sandbox::{Options, StreamFault, StreamTarget};

use super::*;
use crate::harness::{Home, options, sandbox, sandbox_with};

#[tokio::test]
async fn an_idle_bot_stops_on_either_signal() {
    for signal in ["INT", "TERM"] {
        let sandbox = sandbox().await;
        let bot = Home::of(&sandbox).spawn(&["run"]);
        sandbox.online().await;
        bot.signal(signal);
        assert_eq!(bot.exit().await.code, Some(0), "SIG{signal}");
    }
}

#[tokio::test]
async fn the_first_signal_finishes_real_time_games_and_takes_no_new_ones() {
    let sandbox = sandbox().await;
    let bot = Home::of(&sandbox).spawn(&["run"]);
    let id = join(&sandbox).await;
    let slow = sandbox.start_game(guest().days(3));
    answered(&sandbox, &slow, 1).await;
    bot.signal("TERM");
    bot.line_with("topping").await;
    let late = sandbox.challenge(guest());
    assert_eq!(verdict(&sandbox, &late).await, ChallengeStatus::Declined);
    exchange(&sandbox, &id).await;
    sandbox.seat(&id).resign().unwrap();
    assert_eq!(bot.exit().await.code, Some(0));
    assert!(sandbox.read(|record| record.games[&slow].referee.is_live()));
}

#[tokio::test]
async fn a_second_signal_leaves_at_once() {
    let sandbox = sandbox().await;
    let bot = Home::of(&sandbox)
        .env("DROPMATE_ENGINE__MAX_MOVE_TIME", "0")
        .spawn(&["run"]);
    let id = sandbox.start_game(guest().clock(10_800, 60).moves("a2a3 h7h6 a1a2 h8h7"));
    sandbox.joined(&id).await;
    bot.signal("INT");
    bot.line_with("topping").await;
    bot.signal("INT");
    assert_eq!(bot.exit().await.code, Some(0));
    assert!(sandbox.read(|record| record.games[&id].is_bots_turn()));
}

#[tokio::test]
async fn a_restart_after_kill_9_picks_up_every_game() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let bot = home.spawn(&["run"]);
    let mut ids = Vec::new();
    for _ in 0..11 {
        ids.push(join(&sandbox).await);
    }
    bot.signal("KILL");
    assert_eq!(bot.exit().await.code, None);
    ids.iter().for_each(|id| reply(&sandbox, id));
    let _bot = home.spawn(&["run"]);
    for id in &ids {
        answered(&sandbox, id, 1).await;
    }
}

#[tokio::test]
async fn what_a_restart_cannot_cure_exits_with_78() {
    let plain = sandbox().await;
    let human = sandbox_with(Options {
        is_bot: false,
        ..options()
    })
    .await;
    let unscoped = sandbox_with(Options {
        scopes: "email:read".into(),
        ..options()
    })
    .await;
    for (home, cause) in [
        (
            Home::of(&plain).env("LICHESS_BOT_TOKEN", "lip_wrong"),
            "token",
        ),
        (Home::of(&plain).without("LICHESS_BOT_TOKEN"), "token"),
        (
            Home::of(&plain).env("DROPMATE_CHALLENGE__CONCURRENCY", "many"),
            "concurrency",
        ),
        (Home::of(&human), "BOT"),
        (Home::of(&unscoped), "bot:play"),
    ] {
        let output = home.run(&["run"]).await;
        assert_eq!(output.code, Some(78), "{output:?}");
        assert!(output.stderr.contains(cause), "{output:?}");
    }
}

#[tokio::test]
async fn a_token_revoked_later_exits_with_78_and_is_never_shown() {
    let sandbox = sandbox().await;
    let bot = Home::of(&sandbox).env("RUST_LOG", "trace").spawn(&["run"]);
    let game = answered(&sandbox, &sandbox.challenge(guest()), 1).await;
    sandbox.seat(&game.id).resign().unwrap();
    sandbox.revoke_token();
    sandbox.disturb(StreamTarget::Events, StreamFault::End);
    let output = bot.exit().await;
    assert_eq!(output.code, Some(78));
    assert!(output.text().contains(&game.id), "nothing was logged");
    assert!(!output.text().contains(sandbox.token()) && !output.text().contains(&game.full_id));
}

#[tokio::test]
async fn what_a_restart_may_cure_exits_with_1() {
    let sandbox = sandbox().await;
    let output = Home::of(&sandbox)
        .spawn_limited("-n 5", &["run"])
        .exit()
        .await;
    assert_eq!(output.code, Some(1), "{output:?}");
    assert!(output.stderr.contains("open files"), "{output:?}");
}
