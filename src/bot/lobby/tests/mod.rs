//! The lobby on a made-up clock.

mod incoming;
mod outgoing;
mod tasks;

use std::time::Duration;

use serde_json::{Value, from_value, json};

use super::*;

const SECOND: Duration = Duration::from_secs(1);
const ONE_SLOT: &str = "challenge.concurrency = 1";

struct Desk {
    lobby: Lobby,
    settings: Settings,
    timings: Timings,
    start: Instant,
    now: Instant,
    wake: Option<Instant>,
    paused_until: Instant,
}

impl Desk {
    fn new(toml: &str) -> Self {
        let (now, timings) = (Instant::now(), Timings::default());
        let account = from_value(json!({"id": "me", "title": "BOT"})).unwrap();
        let rng = fastrand::Rng::with_seed(1);
        let mut desk = Self {
            lobby: Lobby::new(account, Default::default(), rng, &timings, now),
            settings: Settings::with(toml),
            timings,
            start: now,
            now,
            wake: None,
            paused_until: now,
        };
        assert_eq!(desk.input(Input::Connected), "");
        desk
    }

    fn event(&mut self, kind: &str, payload: Value) -> String {
        let event = json!({"type": kind, "challenge": payload, "game": payload});
        self.input(Input::Event(from_value(event).unwrap()))
    }

    fn challenged(&mut self, id: &str, from: &str) -> String {
        self.event("challenge", challenge(id, from, "me"))
    }

    fn started(&mut self, id: &str, opponent: &str) -> String {
        self.event("gameStart", game(id, opponent))
    }

    fn ended(&mut self, id: &str, exit: Exit) -> String {
        self.input(Input::TaskEnded(id.parse().unwrap(), exit))
    }

    fn accept_fails(&mut self, id: &str, error: Error) -> String {
        self.input(Input::Accepted(id.parse().unwrap(), Err(error)))
    }

    fn used(&self) -> usize {
        self.lobby.slot_count(&self.settings).used
    }

    /// Lets time pass until the lobby does something.
    fn wait(&mut self) -> (Duration, String) {
        let start = self.now;
        loop {
            self.now = self.wake.expect("the lobby must have a reason to wake");
            let actions = self.input(Input::Tick);
            if !actions.is_empty() {
                return (self.now - start, actions);
            }
        }
    }

    /// Lets `time` pass, with a server that never lists our games, and returns all other actions.
    fn pass(&mut self, time: Duration) -> String {
        let (end, mut all) = (self.now + time, Vec::new());
        while let Some(wake) = self.wake.filter(|&wake| wake <= end) {
            self.now = wake;
            let actions = self.input(Input::Tick);
            let others = actions
                .split(", ")
                .filter(|&action| !matches!(action, "" | "list"));
            all.extend(others.map(str::to_owned));
        }
        self.now = end;
        all.join(", ")
    }

    /// The actions that an input leads to, in words.
    fn input(&mut self, input: Input) -> String {
        let mut step = Step {
            alarm: Alarm::new(self.now),
            wall_clock: SystemTime::UNIX_EPOCH + 1_000_000 * SECOND + (self.now - self.start),
            settings: &self.settings,
            timings: &self.timings,
            paused_until: self.paused_until,
            actions: Vec::new(),
        };
        self.lobby.handle(input, &mut step);
        self.wake = step.alarm.wake;
        let words: Vec<_> = step.actions.into_iter().filter_map(in_words).collect();
        words.join(", ")
    }
}

fn in_words(action: Action) -> Option<String> {
    Some(match action {
        Action::Send(Request::Accept(id)) => format!("accept {id}"),
        Action::Send(Request::Errand(Errand::Decline(id, why))) => format!("decline {id} {why}"),
        Action::Send(Request::Errand(Errand::Cancel(id))) => format!("cancel {id}"),
        Action::Send(Request::Errand(Errand::LeaveArena(id))) => format!("leave {id}"),
        Action::Send(Request::Playing) => "list".into(),
        Action::Send(Request::Bots) => "bots".into(),
        Action::Send(Request::Create(offer)) => format!("challenge {}", offer.user),
        Action::Play(game) => format!("play {}", game.id),
        Action::Recheck(id) => format!("recheck {id}"),
        Action::ReopenEvents => "reopen".into(),
        Action::Exit => "exit".into(),
        Action::Send(Request::Account) | Action::SaveMemory(_) | Action::SaveLevels(_) => {
            return None;
        }
    })
}

/// Users whose names begin with `bot` are bots.
fn challenge(id: &str, from: &str, to: &str) -> Value {
    let user = |id: &str| json!({"id": id, "title": id.starts_with("bot").then_some("BOT")});
    json!({
        "id": id, "challenger": user(from), "destUser": user(to), "variant": {"key": "crazyhouse"},
        "speed": "blitz", "timeControl": {"type": "clock", "limit": 180, "increment": 2},
    })
}

fn game(id: &str, opponent: &str) -> Value {
    json!({"gameId": id, "opponent": {"id": opponent}, "speed": "blitz"})
}

fn rate_limited(key: Option<&str>) -> Error {
    Error::RateLimited {
        message: String::new(),
        wait: Some(600 * SECOND),
        key: key.map(str::to_owned),
    }
}
