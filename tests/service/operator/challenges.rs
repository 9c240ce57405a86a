//! Filters, the queue and matchmaking, as the server sees them.

use super::{from, online};
use crate::harness::{Home, Wait, poll, sandbox};
use dropmate::rules::Color;
use dropmate::sandbox::{
    Answer, Challenge, ChallengeStatus, Endpoint, Opponent, Player, Record, Sandbox, TimeControl,
};

const MATCHMAKING: &str =
    "[matchmaking]\nenabled = true\nidle_time = 0\nanswer_time = 1\nclocks = ['2+1']";

pub(super) async fn decline_reason(sandbox: &Sandbox, id: &str) -> String {
    (sandbox.find("the decline", |seen| {
        seen.challenges[id].decline_reason.clone()
    }))
    .await
}

fn from_bot(name: &str) -> Challenge {
    Challenge::by(Player::bot(name)).color(Color::Black)
}

#[tokio::test]
async fn a_decline_carries_its_reason_and_the_log_names_the_setting() {
    let toml =
        "[challenge]\nmin_base = 120\nrating_difference = 500\n[challenge.bot]\nmodes = ['rated']";
    let (sandbox, _home, bot) = online(toml).await;
    for (challenge, reason, setting) in [
        (
            from("Ann").variant("standard"),
            "variant",
            "only crazyhouse",
        ),
        (from("Ann").clock(60, 0), "toofast", "challenge.min_base"),
        (
            from("Ann").days(3),
            "timecontrol",
            "challenge.time_controls",
        ),
        (
            Challenge::by(Player::human("Cy").rating(900)),
            "generic",
            "challenge.rating_difference",
        ),
        (from_bot("Rival"), "rated", "challenge.bot.modes"),
    ] {
        assert_eq!(
            decline_reason(&sandbox, &sandbox.challenge(challenge)).await,
            reason
        );
        bot.line_with(setting).await;
    }
    sandbox.moved(&sandbox.challenge(from("Ann")), 1).await;
}

#[tokio::test]
async fn when_full_challenges_wait_in_a_bounded_queue_with_humans_first() {
    let (sandbox, _home, bot) = online("[challenge]\nconcurrency = 1\nqueue_size = 2").await;
    let running = sandbox.challenge(from("Ann"));
    sandbox.moved(&running, 1).await;
    let [first_bot, second_bot, person] =
        [from_bot("One"), from_bot("Two"), from("Bob")].map(|terms| sandbox.challenge(terms));
    assert_eq!(decline_reason(&sandbox, &second_bot).await, "later");
    bot.line_with("challenge.queue_size").await;

    sandbox.seat(&running).resign().unwrap();
    sandbox.moved(&person, 1).await;
    assert_eq!(
        sandbox.read(|seen| seen.challenges[&first_bot].status),
        ChallengeStatus::Pending
    );
    sandbox.seat(&person).resign().unwrap();
    sandbox.moved(&first_bot, 1).await;
    assert_eq!(sandbox.read(|seen| seen.most_games), 1);
}

#[tokio::test]
async fn a_slot_is_kept_for_humans_and_one_user_cannot_take_them_all() {
    let toml = "[challenge]\ngames_reserved_for_humans = 1\nmax_simultaneous_games_per_user = 1\nqueue_time = 1";
    let (sandbox, _home, bot) = online(toml).await;
    sandbox.moved(&sandbox.challenge(from_bot("One")), 1).await;
    for (name, setting) in [
        ("One", "max_simultaneous_games_per_user"),
        ("Two", "queue_time"),
    ] {
        assert_eq!(
            decline_reason(&sandbox, &sandbox.challenge(from_bot(name))).await,
            "later"
        );
        bot.line_with(setting).await;
    }
    sandbox.moved(&sandbox.challenge(from("Ann")), 1).await;
}

#[tokio::test]
async fn correspondence_has_its_own_limit_and_holds_no_real_time_slot() {
    let toml = "[challenge]\nconcurrency = 1\nqueue_size = 0\n\
                time_controls = ['blitz', 'correspondence', 'unlimited']\n[correspondence]\nconcurrency = 2";
    let (sandbox, _home, _bot) = online(toml).await;
    sandbox
        .moved(&sandbox.challenge(from("Ann").days(3)), 1)
        .await;
    sandbox
        .moved(&sandbox.challenge(from("Bob").unlimited()), 1)
        .await;
    assert_eq!(
        decline_reason(&sandbox, &sandbox.challenge(from("Cy").days(1))).await,
        "later"
    );
    sandbox.moved(&sandbox.challenge(from("Di")), 1).await;
}

#[tokio::test]
async fn matchmaking_remembers_a_decline_across_a_restart_and_finds_another_opponent() {
    let sandbox = sandbox().await;
    sandbox.add_user(Player::bot("Picky"), Answer::Decline("variant".into()));
    sandbox.add_user(
        Player::bot("ChessOnly").games(0),
        Answer::Accept(Opponent::Random),
    );
    sandbox.add_user(
        Player::bot("Giant").rating(2900),
        Answer::Accept(Opponent::Random),
    );
    let home = Home::of(&sandbox);
    home.write("bot.toml", MATCHMAKING);
    let first = home.spawn(&["run"]);
    let file = home.state("matchmaking.json");
    poll("the saved decline", || {
        std::fs::read_to_string(&file)
            .ok()
            .filter(|text| text.contains("variant"))
    })
    .await;
    drop(first);

    // With Picky the only candidate, a bot that had forgotten would ask it again.
    let lists = || sandbox.read(|seen| seen.count(Endpoint::OnlineBots));
    let before = lists();
    let _second = home.spawn(&["run"]);
    let answered = |seen: &Record| {
        let lists = seen.requests_to(Endpoint::OnlineBots);
        lists.filter(|request| request.status.is_some()).count() > before
    };
    sandbox.wait("a look at the online bots", answered).await;
    sandbox.add_user(Player::bot("Willing"), Answer::Accept(Opponent::Random));
    let id = sandbox
        .find("a game", |seen| seen.games.keys().next().cloned())
        .await;
    let terms = sandbox.moved(&id, 1).await.terms;
    assert_eq!(
        terms.time,
        TimeControl::Clock {
            limit: 120,
            increment: 1
        }
    );
    let mut asked = sandbox.read(|seen| {
        Vec::from_iter(
            seen.challenges
                .values()
                .map(|c| c.terms.player.name.clone()),
        )
    });
    asked.sort();
    asked.dedup_by(|a, b| a == b && a == "Willing");
    assert_eq!(asked, ["Picky", "Willing"]);
}

#[tokio::test]
async fn matchmaking_cancels_a_challenge_that_nobody_answers() {
    let sandbox = sandbox().await;
    sandbox.add_user(Player::bot("Asleep"), Answer::Ignore);
    let home = Home::of(&sandbox);
    home.write("bot.toml", MATCHMAKING);
    let _bot = home.spawn(&["run"]);
    let cancelled = sandbox.find("the cancel", |seen| {
        (seen
            .challenges
            .values()
            .find(|c| c.status == ChallengeStatus::Canceled))
        .cloned()
    });
    assert_eq!(cancelled.await.terms.player.name, "Asleep");
}

#[tokio::test]
async fn a_player_who_changes_the_clock_again_and_again_keeps_one_place_in_the_queue() {
    let (sandbox, _home, bot) = online("[challenge]\nconcurrency = 1").await;
    let running = sandbox.challenge(from("Ann"));
    sandbox.moved(&running, 1).await;
    sandbox.challenge(from("Bob"));
    sandbox.challenge(from("Cy"));
    let ids =
        [1, 2, 3, 4, 5, 6].map(|minutes| sandbox.challenge(from("Bob").clock(60 * minutes, 1)));
    bot.line_with("6+1").await;
    sandbox.seat(&running).resign().unwrap();
    sandbox.moved(&ids[5], 1).await;
    let answers =
        sandbox.read(|seen| (seen.count(Endpoint::Accept), seen.count(Endpoint::Decline)));
    assert_eq!(answers, (2, 0));
}

#[tokio::test]
async fn matchmaking_that_finds_nobody_says_why_once() {
    let sandbox = sandbox().await;
    sandbox.add_user(Player::bot("Giant").rating(2900), Answer::Ignore);
    let home = Home::of(&sandbox);
    home.write("bot.toml", MATCHMAKING);
    let bot = home.spawn(&["run"]);
    bot.line_with("of 1 online, 1 beyond matchmaking.rating_difference from our 2000")
        .await;
    sandbox
        .wait("two more tries", |seen| {
            seen.count(Endpoint::OnlineBots) >= 3
        })
        .await;
    assert_eq!(bot.text().matches("finds no bot").count(), 1);
}
