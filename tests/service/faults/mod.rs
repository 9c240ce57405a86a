//! Each fault that the sandbox can inject, through the real client, judged from the server's side.

mod clock;
mod limits;
mod moves;
mod payloads;
mod slots;
#[cfg(unix)]
mod stopping;
mod streams;

use std::time::{Duration, Instant};

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, ChallengeStatus, Endpoint, GameRecord, Player, Sandbox};

use crate::harness::Wait;

const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Longer than any test.
const NEVER: Duration = Duration::from_secs(3600);

/// A person with Black, whose moves the test makes, on a clock that cannot run out.
fn guest() -> Challenge {
    Challenge::by(Player::human("Guest"))
        .color(Color::Black)
        .clock(600, 0)
}

/// The same, with the clocks running and the guest to move.
fn under_way() -> Challenge {
    guest().moves("e2e4 e7e5 g1f3")
}

/// Starts a game as [`under_way`], and waits for the bot to follow it.
async fn join(sandbox: &Sandbox) -> String {
    let id = sandbox.start_game(under_way());
    sandbox.joined(&id).await;
    id
}

/// Makes a move for the opponent that does not allow a mate in one.
fn reply(sandbox: &Sandbox, id: &str) {
    let position = sandbox.read(|record| *record.game(id).unwrap().referee.game().position());
    let safe = position.legal_moves().into_iter().find(|candidate| {
        let next = position.play(*candidate).unwrap();
        next.legal_moves()
            .into_iter()
            .all(|answer| !next.play(answer).unwrap().legal_moves().is_empty())
    });
    sandbox
        .seat(id)
        .play(&safe.expect("a defence").to_string())
        .unwrap();
}

/// Makes a move for the opponent, and waits for the bot's answer.
async fn exchange(sandbox: &Sandbox, id: &str) -> GameRecord {
    let made = sandbox.read(|record| record.game(id).unwrap().bot_moves.len());
    reply(sandbox, id);
    answered(sandbox, id, made + 1).await
}

/// Waits for the bot's move number `count`, and checks every move that it has sent.
async fn answered(sandbox: &Sandbox, id: &str, count: usize) -> GameRecord {
    let game = sandbox.moved(id, count).await;
    assert_eq!(game.illegal_moves, [""; 0], "illegal moves");
    assert_eq!(
        game.blind_moves, [""; 0],
        "moves sent into a later position"
    );
    game
}

/// When each request to an endpoint arrived for one game or challenge.
fn arrivals(sandbox: &Sandbox, endpoint: Endpoint, id: &str) -> Vec<Instant> {
    sandbox.read(|record| {
        let requests = record
            .requests_to(endpoint)
            .filter(|request| request.subject.as_deref() == Some(id));
        requests.map(|request| request.at).collect()
    })
}

/// Waits for the bot's answer to a challenge.
async fn verdict(sandbox: &Sandbox, id: &str) -> ChallengeStatus {
    let answer = |status: &ChallengeStatus| *status != ChallengeStatus::Pending;
    sandbox
        .find("an answer", |record| {
            Some(record.challenges[id].status).filter(answer)
        })
        .await
}

/// Waits until the bot has dealt with every event sent so far.
async fn catch_up(sandbox: &Sandbox) {
    let id = sandbox.challenge(Challenge::by(Player::human("Passerby")).variant("atomic"));
    assert_eq!(verdict(sandbox, &id).await, ChallengeStatus::Declined);
}
