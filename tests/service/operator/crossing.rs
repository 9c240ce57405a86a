//! The bot's matchmaking and another bot's challenge each other at the same moment.

use std::time::Duration;

use dropmate::bot::Timings;
use dropmate::sandbox::{Answer, Challenge, ChallengeStatus, Endpoint, Player};
use futures::future::join_all;

use super::challenges::decline_reason;
use crate::harness::{Rig, Wait, sandbox, timings};

const LADDER: &str = "challenge = { concurrency = 1, max_simultaneous_games_per_user = 1 }";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rival {
    AcceptsEverything,
    DeclinesWithLater,
    /// Another dropmate whose id sorts after ours. One that sorts first declines with `later`.
    WaitsForOurAnswer,
}

async fn cross(toml: &str, name: &str, rival: Rival) {
    let sandbox = sandbox().await;
    sandbox.add_user(Player::bot(name), Answer::Ignore);
    let toml = format!("{toml}\nmatchmaking = {{ enabled = true, idle_time = 0 }}");
    let timings = Timings {
        // The rival has twice this long to answer.
        start_wait: Duration::from_secs(2),
        ..timings()
    };
    let bot = Rig::on(&sandbox, &toml, timings);
    let ours = (bot.find("our challenge", |seen| {
        seen.challenges.keys().next().cloned()
    }))
    .await;
    let theirs = bot.challenge(Challenge::by(Player::bot(name)));
    let played = match rival {
        Rival::AcceptsEverything => {
            assert!(bot.accept(&ours));
            assert_eq!(decline_reason(&bot, &theirs).await, "later");
            ours
        }
        Rival::DeclinesWithLater => {
            assert!(bot.decline(&ours, "later"));
            theirs
        }
        Rival::WaitsForOurAnswer => {
            assert_eq!(decline_reason(&bot, &theirs).await, "later");
            assert!(bot.accept(&ours));
            ours
        }
    };
    bot.joined(&played).await;
    bot.seat(&played).resign().unwrap();
    bot.wait("another challenge to the rival", |seen| {
        (seen.challenges.values()).any(|it| it.outgoing && it.status == ChallengeStatus::Pending)
    })
    .await;
    let counts = bot.read(|seen| (seen.games.len(), seen.count(Endpoint::Cancel)));
    assert_eq!(counts, (1, 0), "{toml}: {name} {rival:?}");
}

#[tokio::test]
async fn crossed_challenges_make_one_game_and_no_grudge() {
    let rivals = [
        ("Alpha", Rival::AcceptsEverything),
        ("Zulu", Rival::AcceptsEverything),
        ("Alpha", Rival::DeclinesWithLater),
        ("Zulu", Rival::DeclinesWithLater),
        ("Zulu", Rival::WaitsForOurAnswer),
    ];
    let cases = ["", LADDER].map(|toml| rivals.map(|(name, rival)| cross(toml, name, rival)));
    join_all(cases.into_iter().flatten()).await;
}
