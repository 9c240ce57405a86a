//! Requests that the bot must get through, despite outages and stops.

use dropmate::sandbox::{Answer, ChallengeStatus, Endpoint, Fault};
use tokio::time::{sleep, timeout};

use super::*;

const ARENA: &str = "arena001";
/// For a pause between an arena's games that outlasts the test.
const AN_HOUR: Duration = Duration::from_secs(3600);

/// Takes the server away for 12 s, from the moment at which a request to `endpoint` arrives and
/// before it has any effect. Call it before the bot has cause to send one.
fn outage_at(sandbox: &Sandbox, endpoint: Endpoint) -> impl Future<Output = ()> {
    sandbox.inject(endpoint, Fault::Hang, 1);
    async move {
        sandbox
            .wait("the first attempt", |record| record.count(endpoint) > 0)
            .await;
        sandbox.go_down();
        sleep(12 * SECOND).await;
        sandbox.come_up();
    }
}

/// The bot's back-off may have grown to half a minute.
async fn soon(what: &str, done: impl Future) -> Option<&str> {
    timeout(45 * SECOND, done).await.err().map(|_| what)
}

#[tokio::test]
#[ignore = "waits out an outage of 12 s, and the back-off after it"]
async fn a_cancel_an_abort_a_decline_and_a_withdrawal_outlive_an_outage() {
    let cancel = async {
        let sandbox = sandbox_with(Options::default()).await;
        sandbox.add_user(Player::bot("Silent"), Answer::Ignore);
        let outage = outage_at(&sandbox, Endpoint::Cancel);
        let toml = "[matchmaking]\nenabled = true\nidle_time = 0\nanswer_time = 1";
        let _bot = home(&sandbox, toml).spawn(&["run"]);
        outage.await;
        let cancelled = sandbox.wait("the cancel", |record| {
            let first = record
                .challenges
                .values()
                .min_by_key(|challenge| challenge.created);
            first.is_some_and(|challenge| challenge.status == ChallengeStatus::Canceled)
        });
        soon("cancel", cancelled).await
    };
    let abort = async {
        let (sandbox, _home, _bot) = online("game.abort_time_human = 1").await;
        let outage = outage_at(&sandbox, Endpoint::Abort);
        let id = sandbox.challenge(guest("Ann").color(Color::White));
        outage.await;
        soon("abort", sandbox.finished(&id)).await
    };
    let decline = async {
        let (sandbox, _home, _bot) = online("").await;
        let outage = outage_at(&sandbox, Endpoint::Decline);
        let id = sandbox.challenge(guest("Ann").variant("atomic"));
        outage.await;
        let declined = sandbox.wait("the decline", |record| {
            record.challenges[&id].status == ChallengeStatus::Declined
        });
        soon("decline", declined).await
    };
    let withdraw = async {
        let (sandbox, home, bot) = online("").await;
        join_arena(&sandbox, &home).await;
        bot.signal("STOP");
        sandbox.go_down();
        bot.signal("TERM");
        bot.signal("CONT");
        sleep(12 * SECOND).await;
        sandbox.come_up();
        soon(
            "withdraw",
            sandbox.wait("the withdrawal", |record| record.arenas.is_empty()),
        )
        .await
    };
    let forgotten: [_; 4] = tokio::join!(cancel, abort, decline, withdraw).into();
    assert_eq!(forgotten, [None; 4]);
}

async fn join_arena(sandbox: &Sandbox, home: &Home) {
    sandbox.run_arena(ARENA, guest("Rival"), AN_HOUR);
    let output = home.run(&["join", ARENA]).await;
    assert_eq!(output.code, Some(0), "{output:?}");
    assert_eq!(sandbox.read(|record| record.arenas.clone()), [ARENA]);
}

async fn assert_withdraws_when_stopped(sandbox: &Sandbox, bot: Process) {
    bot.signal("TERM");
    assert_eq!(bot.exit().await.code, Some(0));
    assert_eq!(sandbox.read(|record| record.arenas.clone()), [""; 0]);
}

#[tokio::test]
async fn a_bot_stopped_before_its_first_arena_game_withdraws() {
    let (sandbox, home, bot) = online("").await;
    join_arena(&sandbox, &home).await;
    assert_withdraws_when_stopped(&sandbox, bot).await;
}

#[tokio::test]
async fn a_bot_stopped_between_two_arena_games_withdraws() {
    let (sandbox, _home, bot) = online("").await;
    // Joined from another machine, so that only its game tells the bot of the arena.
    sandbox.run_arena(ARENA, guest("Rival"), AN_HOUR);
    let client = dropmate::client::Client::new(sandbox.url(), sandbox.token().parse().unwrap());
    (client
        .unwrap()
        .join_arena(&ARENA.parse().unwrap(), None, None)
        .await)
        .unwrap();
    let id = start(&sandbox, under_way("Rival").arena(ARENA)).await;
    sandbox.seat(&id).resign().unwrap();
    bot.line_with("won against Rival").await;
    assert_withdraws_when_stopped(&sandbox, bot).await;
}

#[tokio::test]
async fn a_stop_before_the_event_stream_opens_still_plays_the_running_games() {
    for slow in [Endpoint::Account, Endpoint::EventStream] {
        let sandbox = sandbox_with(Options::default()).await;
        let id = sandbox.start_game(under_way("Ann"));
        sandbox.seat(&id).play("b8c6").unwrap();
        sandbox.inject(slow, Fault::Delay(2 * SECOND), 1);
        let bot = home(&sandbox, "engine.max_move_time = 50").spawn(&["run"]);
        sandbox
            .wait("the slow request", |record| record.count(slow) > 0)
            .await;
        bot.signal("TERM");
        let mut exit = std::pin::pin!(bot.exit());
        tokio::select! {
            _ = sandbox.moved(&id, 1) => {}
            output = &mut exit => panic!("it left during {slow:?} without a move: {output:?}"),
        }
        sandbox.seat(&id).resign().unwrap();
        assert_eq!(exit.await.code, Some(0));
    }
}

#[tokio::test]
async fn a_challenge_whose_sender_has_left_is_not_accepted() {
    let sandbox = sandbox_with(Options::default()).await;
    let stale = sandbox.challenge(guest("Ann"));
    sandbox.abandon(&stale);
    let _bot = home(&sandbox, "").spawn(&["run"]);
    sandbox.online().await;
    sandbox.moved(&sandbox.challenge(guest("Bob")), 1).await;
    assert!(sandbox.read(|record| record.game(&stale).is_none()));
}

#[tokio::test]
async fn a_token_for_boards_exits_with_78_before_accepting_anything() {
    let scopes = "board:play".into();
    let sandbox = sandbox_with(Options {
        scopes,
        ..Options::default()
    })
    .await;
    sandbox.challenge(guest("Ann"));
    let bot = home(&sandbox, "").spawn(&["run"]);
    let output = tokio::select! {
        output = bot.exit() => output,
        () = sandbox.wait("an exit", |record| record.count(Endpoint::Accept) > 0) => panic!("it accepted"),
    };
    assert_eq!(output.code, Some(78), "{output:?}");
    assert!(output.stderr.contains("bot:play"), "{output:?}");
    assert_eq!(sandbox.read(|record| record.count(Endpoint::Accept)), 0);
}
