//! Judges a run from the server's record alone.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use dropmate::rules::Color;
use dropmate::sandbox::{
    Challenge, ChallengeStatus, Endpoint, GameRecord, Player, Record, Sandbox, Status,
};

/// Long enough for a silent event stream, a pause after a 429 and a reservation, one after another.
const RECOVERY: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Audit {
    /// Games that ended after both sides had moved.
    pub played: usize,
    pub violations: Vec<String>,
    endings: BTreeMap<String, usize>,
    moves: usize,
    most_games: usize,
    /// Each with its game. A first move is not on the clock.
    pub slowest_first_move: (Duration, String),
    slowest_move: (Duration, String),
    lowest_clock: Option<(Duration, String)>,
    requests: usize,
    faulted_requests: usize,
    event_opens: usize,
}

impl Audit {
    /// Reads the record, then checks that each of the bot's `slots` can still be filled.
    pub async fn of(sandbox: &Sandbox, slots: usize) -> Self {
        let mut audit = sandbox.read(Self::of_games);
        let free = free_slots(sandbox, slots).await;
        if free < slots {
            audit
                .violations
                .push(format!("only {free} of {slots} slots are free"));
        }
        audit
    }

    pub fn of_games(record: &Record) -> Self {
        let mut audit = Self {
            most_games: record.most_games,
            requests: record.requests.len(),
            faulted_requests: record
                .requests
                .iter()
                .filter(|request| request.fault.is_some())
                .count(),
            event_opens: record.count(Endpoint::EventStream),
            ..Self::default()
        };
        record.games.values().for_each(|game| audit.add(game));
        for request in &record.requests {
            let over_budget = request.status == Some(429) && request.fault.is_none();
            if request.endpoint == Endpoint::Unknown
                || (over_budget && request.endpoint != Endpoint::Accept)
            {
                audit
                    .violations
                    .push(format!("{} got {:?}", request.path, request.status));
            }
        }
        audit
    }

    fn add(&mut self, game: &GameRecord) {
        let (status, winner) = (game.referee.status(), game.referee.winner());
        let lost = winner == Some(!game.bot_color);
        let result = if lost {
            "lost"
        } else if winner.is_some() {
            "won"
        } else {
            "no winner"
        };
        *self
            .endings
            .entry(format!("{} ({result})", status.wire().1))
            .or_default() += 1;
        self.played += usize::from(!game.referee.is_live() && game.referee.is_under_way());
        self.moves += game.bot_moves.len();
        for (index, made) in game.bot_moves.iter().enumerate() {
            let slowest = if index == 0 {
                &mut self.slowest_first_move
            } else {
                &mut self.slowest_move
            };
            if made.delay > slowest.0 {
                *slowest = (made.delay, game.id.clone());
            }
            if self
                .lowest_clock
                .as_ref()
                .is_none_or(|lowest| made.left < lowest.0)
            {
                self.lowest_clock = Some((made.left, game.id.clone()));
            }
        }
        let bot_was_due = game.referee.turn() == game.bot_color;
        for (broken, what) in [
            (
                lost && matches!(status, Status::OutOfTime | Status::NoStart),
                "lost on time".to_owned(),
            ),
            (
                lost && status == Status::Timeout,
                "lost by absence".to_owned(),
            ),
            (status == Status::Started, "never ended".to_owned()),
            (
                status == Status::Aborted && bot_was_due,
                "aborted on the bot's turn".to_owned(),
            ),
            (
                !game.illegal_moves.is_empty(),
                format!("illegal moves {:?}", game.illegal_moves),
            ),
            (
                !game.blind_moves.is_empty(),
                format!("moves into a later position {:?}", game.blind_moves),
            ),
        ] {
            if broken {
                self.violations.push(format!("game {}: {what}", game.id));
            }
        }
    }
}

/// Challenges once for each slot, holds the games open, and counts them.
async fn free_slots(sandbox: &Sandbox, slots: usize) -> usize {
    let mut ids = Vec::new();
    let fill = async {
        for number in 0..slots {
            let terms =
                Challenge::by(Player::human(&format!("Auditor{number}"))).color(Color::White);
            let terms = terms.clock(600, 0).moves("e2e4 e7e5");
            // A challenge that has to wait for a slot may be declined as too old: try again.
            loop {
                let id = sandbox.challenge(terms.clone());
                let answer = |record: &Record| {
                    Some(record.challenges[&id].status)
                        .filter(|status| *status != ChallengeStatus::Pending)
                };
                if sandbox.until(answer).await == ChallengeStatus::Accepted {
                    break ids.push(id);
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    };
    tokio::time::timeout(RECOVERY, fill).await.ok();
    ids.iter()
        .filter(|id| sandbox.seat(id).resign().is_ok())
        .count()
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "{} games played, at most {} at once: {:?}",
            self.played, self.most_games, self.endings
        )?;
        write!(f, "{} moves", self.moves)?;
        for (what, (time, game)) in [
            ("slowest first move", &self.slowest_first_move),
            ("slowest later move", &self.slowest_move),
            (
                "lowest clock",
                &self.lowest_clock.clone().unwrap_or_default(),
            ),
        ] {
            write!(f, "; {what} {time:.2?} ({game})")?;
        }
        writeln!(f)?;
        let (requests, faulted, opens) = (self.requests, self.faulted_requests, self.event_opens);
        writeln!(
            f,
            "{requests} requests, {faulted} of them faulted or refused by the proxy; {opens} event stream opens"
        )?;
        write!(f, "{} violations", self.violations.len())?;
        self.violations
            .iter()
            .try_for_each(|violation| write!(f, "\n  {violation}"))
    }
}
