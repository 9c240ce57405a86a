//! The game machine on a made-up clock. We play White unless a test says otherwise.

mod hints;
mod levels;
mod moves;
mod opponents;
mod pace;
mod quiet_start;
mod streams;
mod thinking;

use std::time::{Duration, Instant};

use serde_json::{Value, from_value, json};

use super::messages::OperationId;
use super::*;
use crate::alarm::Alarm;
use crate::budget::{Priority, RequestKind};
use crate::network::Network;
use crate::policy::level::{LevelChoices, LevelEvent};
use crate::search::{SearchEvent, SearchRequest, Urgency};
use crate::timings::Timings;
use dropmate_core::engine::{Report, Score};
use dropmate_core::rules::{Color, Game, Position, RuleSet};
use dropmate_lichess::{Command, Error, GameEvent};
use dropmate_settings::Settings;

const MS: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);

/// White to move, with the clocks running.
const OPENED: &str = "e2e4 e7e5";

struct GameFixture {
    machine: GameMachine,
    settings: Settings,
    timings: Timings,
    now: Instant,
    wake: Option<Instant>,
    network: Network,
    levels: LevelChoices,
    /// The bot's last line of chat.
    said: String,
    /// The `gameFull`, whose state follows the last one sent.
    full: Value,
    search: Option<(OperationId, SearchRequest)>,
    posted: OperationId,
    /// The time-out of the last move or stream.
    timeout: Duration,
    pings: u32,
}

impl GameFixture {
    /// A game whose stream has been asked for, and has not answered yet.
    fn new(toml: &str) -> Self {
        let (now, me) = (Instant::now(), "me".parse().unwrap());
        let info = from_value(json!({"gameId": "game0001"})).unwrap();
        let settings = Settings::with(&format!("greeting.hello_spectators = ''\n{toml}"));
        let mut network = Network::new(&settings.lichess, Timings::default(), now);
        network.lag.record(20 * MS, now);
        network.move_connection_used = Some(now);
        let mut bot = Self {
            machine: GameMachine::new(info, me, GameSetup::default(), 1, now),
            settings,
            // The tests in `quiet_start` turn the wait on.
            timings: Timings {
                first_move_wait: Duration::ZERO,
                ..Timings::default()
            },
            now,
            wake: None,
            network,
            levels: LevelChoices::default(),
            said: String::new(),
            full: json!({
                "variant": {"key": "crazyhouse"}, "clock": {"initial": 60_000, "increment": 0},
                "white": {"id": "me", "name": "Me"}, "black": {"id": "ann", "name": "Ann"},
                "state": {"moves": "", "wtime": 60_000, "btime": 60_000, "status": "started"},
            }),
            search: None,
            posted: 0,
            timeout: Duration::ZERO,
            pings: 0,
        };
        assert_eq!(bot.input(GameInput::Tick), "open");
        bot
    }

    /// A game picked up after `moves`.
    fn at(moves: &str, toml: &str) -> Self {
        let mut bot = Self::new(toml);
        bot.open(moves);
        bot
    }

    /// A game in which `g1f3` has just been sent.
    fn posting() -> Self {
        let mut bot = Self::at(OPENED, "engine.ponder = false");
        assert_eq!(bot.finds("g1f3", 0), "cancel, post g1f3");
        bot
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.full["state"][key] = value.into();
    }

    /// The stream that was asked for answers.
    fn open(&mut self, moves: &str) -> String {
        self.set("moves", moves);
        self.open_after(Vec::new())
    }

    fn open_after(&mut self, early: Vec<GameEvent>) -> String {
        let full = from_value(self.full.clone()).unwrap();
        self.input(GameInput::Opened { full, early })
    }

    /// The list of our games shows the position after `moves`.
    fn list(&mut self, moves: &str) -> String {
        let game = Game::from_uci(Position::start(RuleSet::Lichess), moves).unwrap();
        let (fen, turn) = (game.position().lichess_fen(), game.position().turn());
        let entry = json!({"gameId": "game0001", "fen": fen, "isMyTurn": turn == Color::White});
        let (asked, entry) = (self.now, from_value(entry).unwrap());
        self.input(GameInput::Listed { asked, entry })
    }

    /// A request of this kind has earned a 429 that asks for a minute.
    fn limit(&mut self, kind: RequestKind) {
        self.network
            .budget
            .record(kind, Some(&rate_limited()), self.now);
    }

    fn state(&mut self, moves: &str) -> String {
        self.set("moves", moves);
        let state = from_value(self.full["state"].clone()).unwrap();
        self.input(GameInput::Line(Some(GameEvent::GameState(state))))
    }

    fn line(&mut self, line: Value) -> String {
        self.input(GameInput::Line(Some(from_value(line).unwrap())))
    }

    /// The opponent types a line.
    fn hears(&mut self, text: &str) -> String {
        self.line(json!({"type": "chatLine", "room": "player", "username": "Ann", "text": text}))
    }

    fn report(&self, line: &str, score: i32) -> Report {
        let game = &self.search.as_ref().expect("a search").1.game;
        let moves = Game::from_uci(*game.position(), line)
            .unwrap()
            .moves()
            .to_vec();
        Report::of_line(5, Score::Centipawns(score), moves)
    }

    fn found(&mut self, event: SearchEvent) -> String {
        self.input(GameInput::Search(
            self.search.as_ref().expect("a search").0,
            event,
        ))
    }

    fn finds(&mut self, line: &str, score: i32) -> String {
        self.found(SearchEvent::Done(self.report(line, score)))
    }

    fn answer(&mut self, result: Result<(), Error>) -> String {
        self.input(GameInput::MoveAnswered(self.posted, result))
    }

    /// The move fails, and time passes until the machine does something about it.
    fn fails(&mut self, error: Error) -> String {
        self.now += MS;
        let actions = self.answer(Err(error));
        if actions.is_empty() {
            self.wait(true).1
        } else {
            actions
        }
    }

    /// Lets time pass until the machine does something. Keep-alives come if `alive`.
    fn wait(&mut self, alive: bool) -> (Duration, String) {
        let start = self.now;
        loop {
            let wake = self.wake.expect("the machine must have a reason to wake");
            self.now = if alive {
                wake.min(self.now + 7 * SECOND)
            } else {
                wake
            };
            let actions = self.input(if alive {
                GameInput::Line(None)
            } else {
                GameInput::Tick
            });
            if !actions.is_empty() {
                return (self.now - start, actions);
            }
        }
    }

    fn wait_for_open(&mut self) -> Duration {
        let start = self.now;
        while !self.wait(false).1.ends_with("open") {}
        self.now - start
    }

    /// Like `wait`, but passes over polls of the list, which find nothing new.
    fn wait_past_checks(&mut self) -> (Duration, String) {
        let (start, moves) = (
            self.now,
            self.full["state"]["moves"].as_str().unwrap().to_owned(),
        );
        loop {
            let mut actions = self.wait(true).1;
            if actions.ends_with("list") {
                actions = actions
                    .trim_end_matches("list")
                    .trim_end_matches(", ")
                    .to_owned();
                actions += &self.list(&moves);
            }
            if !actions.is_empty() {
                return (self.now - start, actions);
            }
        }
    }

    /// The actions that an input leads to, in words.
    fn input(&mut self, input: GameInput) -> String {
        let actions = self.step(input).into_iter();
        let words: Vec<_> = actions.filter_map(|action| self.note(action)).collect();
        words.join(", ")
    }

    fn step(&mut self, input: GameInput) -> Vec<GameAction> {
        let mut cx = GameContext {
            alarm: Alarm::new(self.now),
            settings: &self.settings,
            timings: &self.timings,
            levels: &self.levels,
            queue: &[],
            network: &mut self.network,
            actions: Vec::new(),
        };
        self.machine.handle(input, &mut cx);
        self.wake = cx.alarm.wake;
        cx.actions
    }

    fn note(&mut self, action: GameAction) -> Option<String> {
        Some(match action {
            GameAction::Open { timeout } => {
                self.timeout = timeout;
                "open".into()
            }
            GameAction::Ping => {
                self.pings += 1;
                return None;
            }
            GameAction::PostMove {
                id,
                mv,
                draw,
                timeout,
                ..
            } => {
                (self.posted, self.timeout) = (id, timeout);
                format!("post {mv}{}", if draw { " with draw" } else { "" })
            }
            GameAction::Search(id, search) => match self.search.insert((id, search)).1.urgency {
                Urgency::Move { .. } => "think".into(),
                Urgency::Correspondence { .. } => "think in the background".into(),
                Urgency::Hint => "find hint".into(),
                Urgency::Ponder => "ponder".into(),
                Urgency::Analysis | Urgency::Study => unreachable!("no game asks for these"),
            },
            GameAction::CancelPost => "cut off".into(),
            GameAction::PonderHit => "hit".into(),
            GameAction::CancelSearch => "cancel".into(),
            GameAction::Command(command) => command.path().into(),
            GameAction::Say(_, text) => {
                self.said = text;
                "say".into()
            }
            GameAction::SendHint(text) => text,
            GameAction::ReadChat(id) => format!("read {id}"),
            GameAction::Update(GameUpdate::Dormant(true)) => "dormant".into(),
            GameAction::Update(GameUpdate::Dormant(false)) => "awake".into(),
            GameAction::Update(GameUpdate::Level(user, event)) => {
                (self.levels).apply(&self.settings.levels, user.as_str(), event);
                match event {
                    LevelEvent::Returned => return None,
                    _ => format!(
                        "level {}",
                        self.levels.remembered(Some(user.as_str()))?.level
                    ),
                }
            }
            GameAction::Update(GameUpdate::Identified { .. } | GameUpdate::MoveRate(_)) => {
                return None;
            }
            GameAction::Update(GameUpdate::NeedsList { .. }) => "list".into(),
            GameAction::Update(GameUpdate::NeedsAbort) => "abort".into(),
            GameAction::End(GameEnd::Over(game)) => game.view.result()?.to_string(),
            GameAction::End(GameEnd::Unplayable) => "unplayable".into(),
            GameAction::End(GameEnd::Forbidden(_)) => "forbidden".into(),
            GameAction::End(GameEnd::GivenUp) => "given up".into(),
        })
    }
}

fn refused() -> Error {
    Error::Refused {
        message: "no".to_owned(),
        limit: None,
    }
}

fn rate_limited() -> Error {
    Error::RateLimited {
        message: String::new(),
        wait: Some(60 * SECOND),
        key: None,
    }
}
