//! The faults of a chaos run, and how often each strikes.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use dropmate::sandbox::{Endpoint, Fault, Sandbox, StreamFault, StreamTarget};
use fastrand::Rng;

/// The mean time between faults of each kind, in units of `second`. Those of the whole account are
/// rare enough to leave the bot some of its 30 event stream opens in 10 minutes.
const PER_GAME: f64 = 3.0;
const REQUESTS: f64 = 2.0;
const NETWORK_CHANGE: f64 = 5.0;
const EVENT_NOISE: f64 = 3.0;
const EVENT_STREAM_LOSS: f64 = 60.0;
const RATE_LIMIT: f64 = 30.0;
const OUTAGE: f64 = 120.0;

const NOISE: [&str; 3] = [
    "{\"type\":\"somethingNew\",\"x\":[null]}\n",
    "<html>502</html>\n",
    "\r\n",
];

pub struct FaultInjector {
    rng: Rng,
    second: Duration,
    faults_per_game: usize,
    /// How many each game has had.
    faulted: BTreeMap<String, usize>,
    down_until: Option<Instant>,
    counts: BTreeMap<String, usize>,
}

impl FaultInjector {
    pub fn new(rng: Rng, second: Duration, faults_per_game: usize) -> Self {
        Self {
            rng,
            second,
            faults_per_game,
            faulted: BTreeMap::new(),
            down_until: None,
            counts: BTreeMap::new(),
        }
    }

    pub fn count(&mut self, what: &str) {
        *self.counts.entry(what.to_owned()).or_default() += 1;
    }

    /// Puts the server right, and returns the counts.
    pub fn finish(self, sandbox: &Sandbox) -> BTreeMap<String, usize> {
        sandbox.clear_faults();
        sandbox.set_lag(Duration::ZERO);
        sandbox.come_up();
        self.counts
    }

    pub fn tick(&mut self, sandbox: &Sandbox, live: &[String], elapsed: Duration) {
        let seconds = elapsed.div_duration_f64(self.second);
        let mut rng = self.rng.fork();
        let mut due = |mean: f64| rng.f64() < seconds / mean;
        if self
            .down_until
            .take_if(|until| Instant::now() >= *until)
            .is_some()
        {
            sandbox.come_up();
        } else if self.down_until.is_none() && due(OUTAGE) {
            self.down_until = Some(Instant::now() + self.second * self.rng.u32(1..=8));
            sandbox.go_down();
            self.count("server: restart");
        }
        for id in live.iter().filter(|_| due(PER_GAME)) {
            let faulted = self.faulted.entry(id.clone()).or_default();
            *faulted += 1;
            if *faulted <= self.faults_per_game {
                self.inject_in_game(sandbox, id);
            }
        }
        if due(REQUESTS) {
            let endpoints = [
                Endpoint::Accept,
                Endpoint::Decline,
                Endpoint::Chat,
                Endpoint::Playing,
                Endpoint::Abort,
            ];
            let (endpoint, fault) = (self.pick(endpoints), self.request_fault());
            sandbox.inject(endpoint, fault, 1);
            self.count("other request: failed");
        }
        if due(NETWORK_CHANGE) {
            sandbox.set_lag(Duration::from_millis(self.pick([0, 0, 10, 50, 150])));
            sandbox.split_lines(self.rng.bool());
        }
        if due(EVENT_NOISE) {
            let noise = self.noise();
            let fault = self.pick([
                noise.clone(),
                noise,
                StreamFault::Repeat,
                StreamFault::Repeat,
            ]);
            self.disturb(sandbox, StreamTarget::Events, fault);
        }
        if due(EVENT_STREAM_LOSS) {
            let fault = self.pick([StreamFault::End, StreamFault::Break, StreamFault::Silence]);
            let failure = self.request_fault();
            sandbox.inject(Endpoint::EventStream, failure, self.rng.usize(..2));
            self.disturb(sandbox, StreamTarget::Events, fault);
        }
        if due(RATE_LIMIT) {
            let endpoint = self.pick([
                Endpoint::Move,
                Endpoint::GameStream,
                Endpoint::Chat,
                Endpoint::Accept,
            ]);
            // One without `Retry-After` stops new games for a minute.
            let retry_after = (self.rng.u8(..10) > 0).then(|| self.rng.u64(1..=2));
            sandbox.inject(endpoint, Fault::TooManyRequests(retry_after), 1);
            self.count("server: 429");
        }
    }

    fn inject_in_game(&mut self, sandbox: &Sandbox, id: &str) {
        let (stream, seat) = (StreamTarget::Game(id), sandbox.seat(id));
        match self.rng.u8(..100) {
            0..35 => {
                let fault = self.request_fault();
                self.count(&format!("move: {}", name(&fault)));
                sandbox.inject_in(id, Endpoint::Move, fault, self.rng.usize(1..=2));
            }
            35..55 => {
                let (failure, fault) = (
                    self.request_fault(),
                    self.pick([StreamFault::End, StreamFault::Break]),
                );
                sandbox.inject_in(id, Endpoint::GameStream, failure, self.rng.usize(..2));
                self.disturb(sandbox, stream, fault);
            }
            55..63 => self.disturb(sandbox, stream, StreamFault::Silence),
            63..72 => self.disturb(sandbox, stream, StreamFault::Repeat),
            72..80 => {
                let noise = self.noise();
                self.disturb(sandbox, stream, noise);
            }
            80..86 => self.tally("opponent: chats", seat.chat("!help").is_ok()),
            86..90 => self.tally("opponent: offers a draw", seat.draw(true).is_ok()),
            90..94 => self.tally("opponent: asks for a takeback", seat.takeback(true).is_ok()),
            94..97 => self.tally("opponent: takes a move back", seat.retract().is_ok()),
            _ => {
                let wait = self.second * self.rng.u32(..10);
                self.tally("opponent: leaves", seat.leave(wait).is_ok());
            }
        }
    }

    fn request_fault(&mut self) -> Fault {
        let delay = self.second.mul_f32(self.rng.f32());
        self.pick([
            Fault::Page(502),
            Fault::PageAfter(504),
            Fault::Cut,
            Fault::CutAfter,
            Fault::Hang,
            Fault::HangAfter,
            Fault::Delay(delay),
        ])
    }

    fn noise(&mut self) -> StreamFault {
        StreamFault::Raw(self.pick(NOISE).into())
    }

    fn disturb(&mut self, sandbox: &Sandbox, stream: StreamTarget, fault: StreamFault) {
        let which = if matches!(stream, StreamTarget::Events) {
            "event"
        } else {
            "game"
        };
        self.tally(
            &format!("{which} stream: {}", name(&fault)),
            sandbox.disturb(stream, fault),
        );
    }

    fn tally(&mut self, what: &str, happened: bool) {
        if happened {
            self.count(what);
        }
    }

    fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.rng.choice(choices).expect("at least one choice")
    }
}

/// A variant's name without its data.
fn name(fault: &impl std::fmt::Debug) -> String {
    format!("{fault:?}")
        .chars()
        .take_while(char::is_ascii_alphabetic)
        .collect()
}
