//! The game machine on a made-up clock. We play White unless a test says otherwise.

mod moves;
mod opponents;
mod simulation;
mod streams;
mod thinking;

use serde_json::{Value, from_value, json};

use super::machine::Machine;
use super::*;
use crate::bot::GameSetup;
use crate::bot::runtime::search_pool::Urgency;
use crate::bot::traffic::Lag;
use crate::engine::{Line, Report, Score};
use crate::rules::Game;

const MS: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);

/// White to move, with the clocks running.
const OPENED: &str = "e2e4 e7e5";

struct Desk {
    machine: Machine,
    settings: Settings,
    timings: Timings,
    now: Instant,
    wake: Option<Instant>,
    paused_until: Instant,
    move_gap: Duration,
    /// The `gameFull`, whose state follows the last one sent.
    full: Value,
    search: Option<(Ticket, Search)>,
    posted: Ticket,
}

impl Desk {
    /// A game whose stream has been asked for, and has not answered yet.
    fn new(toml: &str) -> Self {
        let (now, me) = (Instant::now(), "me".parse().unwrap());
        let info = from_value(json!({"gameId": "game0001"})).unwrap();
        let mut lag = Lag::default();
        lag.record(20 * MS);
        let mut desk = Self {
            machine: Machine::new(info, me, GameSetup::default(), lag, 1, now),
            settings: Settings::with(&format!("greeting.hello_spectators = ''\n{toml}")),
            timings: Timings::default(),
            now,
            wake: None,
            paused_until: now,
            move_gap: Duration::ZERO,
            full: json!({
                "variant": {"key": "crazyhouse"}, "clock": {"initial": 60_000, "increment": 0},
                "white": {"id": "me", "name": "Me"}, "black": {"id": "ann", "name": "Ann"},
                "state": {"moves": "", "wtime": 60_000, "btime": 60_000, "status": "started"},
            }),
            search: None,
            posted: 0,
        };
        assert_eq!(desk.input(Input::Tick), "open");
        desk
    }

    /// A game picked up after `moves`.
    fn at(moves: &str, toml: &str) -> Self {
        let mut desk = Self::new(toml);
        desk.open(moves);
        desk
    }

    /// A game in which `g1f3` has just been sent.
    fn posting() -> Self {
        let mut desk = Self::at(OPENED, "engine.ponder = false");
        assert_eq!(desk.finds("g1f3", 0), "cancel, post g1f3");
        desk
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.full["state"][key] = value.into();
    }

    /// The stream that was asked for answers.
    fn open(&mut self, moves: &str) -> String {
        self.set("moves", moves);
        self.input(Input::Opened(from_value(self.full.clone()).unwrap()))
    }

    fn state(&mut self, moves: &str) -> String {
        self.set("moves", moves);
        let state = from_value(self.full["state"].clone()).unwrap();
        self.input(Input::Line(Some(GameEvent::GameState(state))))
    }

    fn line(&mut self, line: Value) -> String {
        self.input(Input::Line(Some(from_value(line).unwrap())))
    }

    fn report(&self, line: &str, score: i32) -> Report {
        let game = &self.search.as_ref().expect("a search").1.game;
        let moves = Game::from_uci(*game.position(), line)
            .unwrap()
            .moves()
            .to_vec();
        let score = Score::Centipawns(score);
        Report {
            depth: 5,
            lines: vec![Line { score, moves }],
            ..Report::default()
        }
    }

    fn found(&mut self, finding: Finding) -> String {
        self.input(Input::Found(
            self.search.as_ref().expect("a search").0,
            finding,
        ))
    }

    fn finds(&mut self, line: &str, score: i32) -> String {
        self.found(Finding::Done(self.report(line, score)))
    }

    fn answer(&mut self, result: Result<(), Error>) -> String {
        self.input(Input::MoveAnswered(self.posted, result))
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
            let actions = self.input(if self.now < wake {
                Input::Line(None)
            } else {
                Input::Tick
            });
            if !actions.is_empty() {
                return (self.now - start, actions);
            }
        }
    }

    /// Like `wait`, but passes over routine checks of the stream, which find nothing new.
    fn wait_past_checks(&mut self) -> (Duration, String) {
        let (start, moves) = (
            self.now,
            self.full["state"]["moves"].as_str().unwrap().to_owned(),
        );
        loop {
            let mut actions = self.wait(true).1;
            if actions.ends_with("open") {
                actions = actions
                    .trim_end_matches("open")
                    .trim_end_matches(", ")
                    .to_owned();
                actions += &self.open(&moves);
            }
            if !actions.is_empty() {
                return (self.now - start, actions);
            }
        }
    }

    /// The actions that an input leads to, in words.
    fn input(&mut self, input: Input) -> String {
        let actions = self.step(input).into_iter();
        let words: Vec<_> = actions.filter_map(|action| self.note(action)).collect();
        words.join(", ")
    }

    fn step(&mut self, input: Input) -> Vec<Action> {
        let mut step = Step {
            alarm: Alarm::new(self.now),
            settings: &self.settings,
            timings: &self.timings,
            levels: &Levels::default(),
            status: &Snapshot::default(),
            paused_until: self.paused_until,
            move_gap: self.move_gap,
            actions: Vec::new(),
        };
        self.machine.handle(input, &mut step);
        self.wake = step.alarm.wake;
        step.actions
    }

    fn note(&mut self, action: Action) -> Option<String> {
        Some(match action {
            Action::Open { .. } => "open".into(),
            Action::Post {
                ticket, mv, draw, ..
            } => {
                self.posted = ticket;
                format!("post {mv}{}", if draw { " with draw" } else { "" })
            }
            Action::Search(ticket, search) => {
                match self.search.insert((ticket, search)).1.urgency {
                    Urgency::Move { .. } => "think".into(),
                    Urgency::Background { .. } => "think in the background".into(),
                    Urgency::Ponder => "ponder".into(),
                }
            }
            Action::Withdraw => "withdraw".into(),
            Action::PonderHit => "hit".into(),
            Action::CancelSearch => "cancel".into(),
            Action::Command(command) => command.path().into(),
            Action::Say(..) => "say".into(),
            Action::Tell(News::Dormant(true)) => "dormant".into(),
            Action::Tell(News::Dormant(false)) => "awake".into(),
            Action::Tell(News::LevelChosen(_, level)) => format!("level {}", level.get()),
            Action::Tell(News::Identified { .. }) | Action::Measured(_) => return None,
            Action::End(Ending::Over { game, .. }) => game.result()?.to_string(),
            Action::End(Ending::Unplayable) => "unplayable".into(),
            Action::End(Ending::Lost) => "given up".into(),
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
