//! The lobby on a made-up clock.

mod arenas;
mod colors;
mod controls;
mod crossing;
mod games;
mod incoming;
mod outgoing;

use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, from_value, json};

use super::*;
use crate::alarm::Alarm;
use crate::budget::RequestKind;
use crate::game::{GameInput, GameUpdate};
use crate::network::Network;
use crate::timings::Timings;
use dropmate_lichess::Error;
use dropmate_settings::Settings;

const SECOND: Duration = Duration::from_secs(1);
const ONE_SLOT: &str = "challenge.concurrency = 1";

struct LobbyFixture {
    lobby: Lobby,
    settings: Settings,
    timings: Timings,
    start: Instant,
    now: Instant,
    wake: Option<Instant>,
    network: Network,
}

impl LobbyFixture {
    fn new(toml: &str) -> Self {
        let (now, timings) = (Instant::now(), Timings::default());
        let account = from_value(json!({"id": "me", "title": "BOT"})).unwrap();
        let rng = fastrand::Rng::with_seed(1);
        let settings = Settings::with(toml);
        let mut bot = Self {
            lobby: Lobby::new(account, rng, now),
            network: Network::new(&settings.lichess, timings, now),
            settings,
            timings,
            start: now,
            now,
            wake: None,
        };
        assert_eq!(bot.input(LobbyInput::Connected), "");
        bot
    }

    fn event(&mut self, kind: &str, payload: Value) -> String {
        let event = json!({"type": kind, "challenge": payload, "game": payload});
        self.input(LobbyInput::Event(from_value(event).unwrap()))
    }

    fn challenged(&mut self, id: &str, from: &str) -> String {
        self.event("challenge", challenge(id, from, "me"))
    }

    fn started(&mut self, id: &str, opponent: &str) -> String {
        self.event("gameStart", game(id, opponent))
    }

    fn ended(&mut self, id: &str, exit: GameExit) -> String {
        self.input(LobbyInput::GameExited(id.parse().unwrap(), exit))
    }

    fn accept_fails(&mut self, id: &str, error: Error) -> String {
        self.input(LobbyInput::Accepted(id.parse().unwrap(), Err(error)))
    }

    /// A request of this kind has earned a 429 that asks for a minute.
    fn limit(&mut self, kind: RequestKind) {
        let (message, wait) = (String::new(), Some(60 * SECOND));
        let error = Error::RateLimited {
            message,
            wait,
            key: None,
        };
        self.network.budget.record(kind, Some(&error), self.now);
    }

    /// Stops a bot that has been connected for a while, and has joined no arena.
    fn stop(&mut self) -> String {
        self.now += 2 * SECOND;
        let actions =
            [LobbyInput::Stop, LobbyInput::Arenas(Vec::new())].map(|input| self.input(input));
        let words = actions.iter().flat_map(|actions| actions.split(", "));
        words
            .filter(|&word| !matches!(word, "" | "list"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn used(&self) -> usize {
        self.lobby.slots(&self.settings).used
    }

    /// Lets time pass until the lobby does something.
    fn wait(&mut self) -> (Duration, String) {
        let start = self.now;
        loop {
            self.now = self.wake.expect("the lobby must have a reason to wake");
            let actions = self.input(LobbyInput::Tick);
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
            let actions = self.input(LobbyInput::Tick);
            let others = actions
                .split(", ")
                .filter(|&action| !matches!(action, "" | "list"));
            all.extend(others.map(str::to_owned));
        }
        self.now = end;
        all.join(", ")
    }

    /// The actions that an input leads to, in words.
    fn input(&mut self, input: LobbyInput) -> String {
        let words: Vec<_> = self.step(input).into_iter().filter_map(in_words).collect();
        words.join(", ")
    }

    fn step(&mut self, input: LobbyInput) -> Vec<LobbyAction> {
        let mut cx = LobbyContext {
            alarm: Alarm::new(self.now),
            wall_clock: SystemTime::UNIX_EPOCH + 1_000_000 * SECOND + (self.now - self.start),
            settings: &self.settings,
            timings: &self.timings,
            network: &mut self.network,
            actions: Vec::new(),
        };
        self.lobby.handle(input, &mut cx);
        self.wake = cx.alarm.wake;
        cx.actions
    }
}

fn in_words(action: LobbyAction) -> Option<String> {
    Some(match action {
        LobbyAction::Send(LobbyRequest::Accept(id)) => format!("accept {id}"),
        LobbyAction::Send(LobbyRequest::Outbox(OutboxRequest::Decline(id, why))) => {
            format!("decline {id} {why}")
        }
        LobbyAction::Send(LobbyRequest::Outbox(OutboxRequest::Cancel(id))) => {
            format!("cancel {id}")
        }
        LobbyAction::Send(LobbyRequest::Outbox(OutboxRequest::LeaveArena(id))) => {
            format!("leave {id}")
        }
        LobbyAction::Send(LobbyRequest::GameList { .. }) => "list".into(),
        LobbyAction::Send(LobbyRequest::Bots) => "bots".into(),
        LobbyAction::Send(LobbyRequest::Create(offer)) => format!("challenge {}", offer.user),
        LobbyAction::Send(LobbyRequest::Users(ids)) => format!("name {}", ids[0]),
        LobbyAction::StartGame(game) => format!("play {}", game.id),
        LobbyAction::ToGame(id, GameInput::MayBeOver) => format!("recheck {id}"),
        LobbyAction::Send(LobbyRequest::Outbox(OutboxRequest::Abort(id))) => format!("abort {id}"),
        LobbyAction::ForgetArena(id) => format!("forget {id}"),
        LobbyAction::ToGame(id, GameInput::Listed { entry: Some(_), .. }) => format!("listed {id}"),
        LobbyAction::Send(LobbyRequest::JoinArena(entry)) => format!("join {}", entry.arena),
        LobbyAction::Notify(text) => format!("notify {text}"),
        LobbyAction::ReopenEvents => "reopen".into(),
        LobbyAction::Exit => "exit".into(),
        _ => return None,
    })
}

/// Users whose names hold `bot` are bots.
fn challenge(id: &str, from: &str, to: &str) -> Value {
    let user = |id: &str| json!({"id": id, "title": id.contains("bot").then_some("BOT")});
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
