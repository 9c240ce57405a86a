//! Challenges and games that would hold a slot for ever.

use dropmate::bot::Timings;
use dropmate::sandbox::{Answer, Fault, Start, Status, StreamFault, StreamTarget};

use super::*;
use crate::harness::{Rig, timings};

const ONE_SLOT: &str = "challenge.concurrency = 1\n";

/// Checks that the slot is free, or becomes so, by having it taken.
async fn takes_another_game(rig: &Rig) {
    let id = rig.challenge(Challenge::by(Player::human("Next")).color(Color::Black));
    answered(rig, &id, 1).await;
}

fn status(rig: &Rig, id: &str) -> ChallengeStatus {
    rig.read(|record| record.challenges[id].status)
}

#[tokio::test]
async fn an_accepted_challenge_holds_its_slot_before_its_game_starts() {
    let rig = Rig::start(ONE_SLOT).await;
    let first = rig.challenge(guest().start(Start::Never));
    assert_eq!(verdict(&rig, &first).await, ChallengeStatus::Accepted);
    let second = rig.challenge(Challenge::by(Player::human("Next")));
    rig.sees("the queue", |bot| {
        bot.queue.len() == 1 && bot.slots.used == 1
    })
    .await;
    assert_eq!(status(&rig, &second), ChallengeStatus::Pending);
}

#[tokio::test]
async fn a_challenge_that_never_becomes_a_game_frees_its_slot() {
    let rig = Rig::timed(
        ONE_SLOT,
        Timings {
            reservation: millis(1000),
            ..timings()
        },
    )
    .await;
    let id = rig.challenge(guest().start(Start::Never));
    verdict(&rig, &id).await;
    takes_another_game(&rig).await;
}

#[tokio::test]
async fn an_unanswered_outgoing_challenge_holds_a_slot_until_it_is_cancelled() {
    let sandbox = crate::harness::sandbox().await;
    sandbox.add_user(Player::bot("Asleep"), Answer::Ignore);
    let toml =
        format!("{ONE_SLOT}matchmaking = {{ enabled = true, idle_time = 1, answer_time = 2 }}");
    let rig = Rig::on(&sandbox, &toml, timings());
    let sent = rig
        .find("a challenge", |record| {
            record.challenges.keys().next().cloned()
        })
        .await;
    takes_another_game(&rig).await;
    assert_eq!(status(&rig, &sent), ChallengeStatus::Canceled);
    assert_eq!(
        arrivals(&rig, Endpoint::Accept, &sent),
        [],
        "it answered its own challenge"
    );
}

#[tokio::test]
async fn a_game_under_another_id_takes_over_its_challenges_slot() {
    let rig = Rig::start("challenge.concurrency = 2").await;
    let first = join(&rig).await;
    rig.seat(&first).resign().unwrap();
    let rematch = rig.seat(&first).rematch().unwrap();
    assert_ne!(rig.joined(&rematch).await.id, rematch);
    takes_another_game(&rig).await;
}

#[tokio::test]
async fn an_accept_that_fails_ends_in_a_game_or_a_free_slot() {
    for fault in [
        Fault::Page(502),
        Fault::Cut,
        Fault::Hang,
        Fault::PageAfter(502),
        Fault::CutAfter,
        Fault::HangAfter,
    ] {
        let rig = Rig::timed(
            ONE_SLOT,
            Timings {
                request_timeout: millis(1000),
                ..timings()
            },
        )
        .await;
        rig.inject(Endpoint::Accept, fault, 1);
        let id = rig.challenge(guest());
        answered(&rig, &id, 1).await;
        rig.seat(&id).resign().unwrap();
        takes_another_game(&rig).await;
    }
}

#[tokio::test]
async fn a_challenge_withdrawn_unseen_frees_its_slot() {
    let rig = Rig::start(ONE_SLOT).await;
    let playing = join(&rig).await;
    let withdrawn = rig.challenge(guest());
    rig.sees("the queue", |bot| bot.queue.len() == 1).await;
    rig.disturb(StreamTarget::Events, StreamFault::SkipLine);
    rig.cancel(&withdrawn);
    rig.seat(&playing).resign().unwrap();
    takes_another_game(&rig).await;
}

#[tokio::test]
async fn every_game_that_has_started_is_played_even_above_the_limit() {
    let rig = Rig::start(ONE_SLOT).await;
    let ids: Vec<_> = (0..12).map(|_| rig.start_game(guest())).collect();
    for id in &ids {
        answered(&rig, id, 1).await;
    }
    rig.sees("twelve games", |bot| bot.slots.used == 12).await;
}

#[tokio::test]
async fn a_no_show_is_aborted_and_a_person_gets_longer() {
    let wait = millis(500);
    let rig = Rig::timed(
        "",
        Timings {
            no_show: Some(wait),
            ..timings()
        },
    )
    .await;
    rig.inject(Endpoint::Abort, Fault::Page(502), 1);
    for (player, color, least) in [
        (Player::bot("Absent"), Color::White, wait),
        (Player::human("Late"), Color::Black, 2 * wait),
    ] {
        let began = Instant::now();
        let id = rig.start_game(Challenge::by(player).color(color));
        assert_eq!(rig.finished(&id).await.referee.status(), Status::Aborted);
        assert!(arrivals(&rig, Endpoint::Abort, &id)[0] - began >= least);
    }
    rig.sees("free slots", |bot| bot.slots.used == 0).await;
}

#[tokio::test]
async fn the_win_is_claimed_when_the_opponent_has_left() {
    let rig = Rig::start("").await;
    let id = join(&rig).await;
    rig.inject(Endpoint::ClaimVictory, Fault::Cut, 1);
    // They leave on the bot's turn, when a claim would do nothing.
    reply(&rig, &id);
    rig.seat(&id).leave(millis(500)).unwrap();
    let game = rig.finished(&id).await;
    assert_eq!(
        (game.referee.status(), game.referee.winner()),
        (Status::Timeout, Some(Color::White))
    );
}

#[tokio::test]
async fn nothing_is_claimed_from_an_opponent_who_came_back() {
    let rig = Rig::start("").await;
    let (back, gone) = (join(&rig).await, join(&rig).await);
    rig.seat(&back).leave(millis(1000)).unwrap();
    rig.seat(&back).come_back().unwrap();
    let announcement = "{\"type\":\"opponentGone\",\"gone\":false}\n";
    rig.disturb(
        StreamTarget::Game(&back),
        StreamFault::Raw(announcement.into()),
    );
    rig.seat(&gone).leave(millis(2000)).unwrap();
    rig.finished(&gone).await;
    assert_eq!(arrivals(&rig, Endpoint::ClaimVictory, &back), []);
}

#[tokio::test]
async fn a_game_that_cannot_be_aborted_gives_up_its_slot_but_is_still_played() {
    let rig = Rig::timed(
        ONE_SLOT,
        Timings {
            no_show: Some(millis(200)),
            overdue: millis(500),
            ..timings()
        },
    )
    .await;
    let id = rig.start_game(
        guest()
            .color(Color::White)
            .arena("arena001")
            .expiration(None),
    );
    rig.joined(&id).await;
    let next = rig.challenge(under_way());
    assert_eq!(verdict(&rig, &next).await, ChallengeStatus::Accepted);
    exchange(&rig, &id).await;
}

#[tokio::test]
async fn a_game_that_the_server_has_forgotten_frees_its_slot() {
    let rig = Rig::start(ONE_SLOT).await;
    rig.online().await;
    let ghost = br#"{"type":"gameStart","game":{"gameId":"ghost001","fullId":"ghost001abcd"}}"#;
    rig.disturb(
        StreamTarget::Events,
        StreamFault::Raw([&ghost[..], b"\n"].concat()),
    );
    rig.wait("the 404", |record| record.count(Endpoint::GameStream) > 0)
        .await;
    takes_another_game(&rig).await;
}
