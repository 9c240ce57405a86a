//! Whole games against a model of the server, with seeded faults, in made-up time. It tries far
//! more orders of events than a run on real sockets can.

use std::collections::BTreeMap;

use super::*;
use crate::rules::{Color, Position, RuleSet};

const GAMES: u64 = 150;
const PLIES: usize = 60;
const INCREMENT: Duration = Duration::from_secs(2);

/// At most two faults fall into this many plies, which a clock with an increment can make up for.
const CALM_PLIES: usize = 10;

enum Happening {
    ToBot(Input),
    /// A line, or with `None` the end, of the stream with this number.
    OnStream(u32, Option<Value>),
    OpenArrives,
    Opened(u32, Value),
    /// With the ply that the move was chosen for, and whether the reply gets through.
    MoveArrives(Ticket, Move, usize, bool),
    OpponentMoves,
}

struct World {
    desk: Desk,
    rng: fastrand::Rng,
    agenda: BTreeMap<(Instant, u64), Happening>,
    scheduled: u64,
    /// One way.
    lag: Duration,
    game: Game,
    clock: Duration,
    turn_began: Instant,
    sent: Vec<Value>,
    /// The stream that the server writes to, whether that still works, and the one we read.
    writing: (u32, bool),
    reading: u32,
    faults: Vec<usize>,
}

impl World {
    fn new(seed: u64) -> Self {
        let (desk, mut rng) = (Desk::new(""), fastrand::Rng::with_seed(seed));
        let mut world = Self {
            turn_began: desk.now,
            desk,
            lag: rng.u32(1..100) * MS,
            clock: rng.u32(8..60) * SECOND,
            rng,
            agenda: BTreeMap::new(),
            scheduled: 0,
            game: Game::new(Position::start(RuleSet::Lichess)),
            sent: Vec::new(),
            writing: (0, false),
            reading: 0,
            faults: Vec::new(),
        };
        world.after(world.lag, Happening::OpenArrives);
        world
    }

    /// Plays until the machine has seen the end.
    fn run(&mut self) {
        loop {
            let next = self.agenda.first_key_value().map(|(&(at, _), _)| at);
            self.desk.now = (next.into_iter().chain(self.desk.wake).min()).expect("a standstill");
            assert!(self.remaining() > Duration::ZERO, "lost on time");
            assert!(
                self.desk.now - self.turn_began < 120 * SECOND,
                "the end was missed"
            );
            let input = match next.filter(|&at| at == self.desk.now) {
                Some(_) => {
                    let (_, happening) = self.agenda.pop_first().unwrap();
                    self.happen(happening)
                }
                None => Some(Input::Tick),
            };
            for action in input.map_or(Vec::new(), |input| self.desk.step(input)) {
                if let Action::End(ending) = action {
                    return assert!(matches!(ending, Ending::Over { .. }) && self.is_over());
                }
                self.perform(action);
            }
        }
    }

    fn happen(&mut self, happening: Happening) -> Option<Input> {
        match happening {
            Happening::ToBot(input) => return Some(input),
            Happening::OnStream(stream, _) if stream != self.reading => {}
            Happening::OnStream(_, None) => return Some(Input::StreamLost(None)),
            Happening::OnStream(_, Some(state)) => {
                return Some(Input::Line(Some(GameEvent::GameState(
                    from_value(state).unwrap(),
                ))));
            }
            Happening::OpenArrives => {
                self.after(self.lag, Happening::OnStream(self.writing.0, None));
                self.writing = (self.writing.0 + 1, true);
                self.after(self.lag, Happening::Opened(self.writing.0, self.state()));
            }
            Happening::Opened(stream, state) => {
                (self.reading, self.desk.full["state"]) = (stream, state);
                return Some(Input::Opened(from_value(self.desk.full.clone()).unwrap()));
            }
            Happening::MoveArrives(ticket, mv, ply, answered) => {
                assert_eq!(
                    ply,
                    self.game.moves().len(),
                    "{mv} went into another position"
                );
                self.clock = self.remaining() + INCREMENT;
                self.play(mv);
                let think = self.rng.choice([0, 0, 300, 5000, 20_000]).unwrap() * MS;
                self.after(think, Happening::OpponentMoves);
                if answered {
                    self.after(
                        self.lag,
                        Happening::ToBot(Input::MoveAnswered(ticket, Ok(()))),
                    );
                }
            }
            Happening::OpponentMoves if self.is_over() => {}
            Happening::OpponentMoves => {
                let mv = self.rng.choice(self.game.position().legal_moves()).unwrap();
                self.play(mv);
            }
        }
        None
    }

    fn perform(&mut self, action: Action) {
        let trip = 2 * self.lag;
        match action {
            Action::Open { timeout } => match self.fault(3) {
                Some(0) => self.after(
                    timeout,
                    Happening::ToBot(Input::OpenFailed(Error::TimedOut)),
                ),
                Some(1) => self.after(trip, Happening::ToBot(Input::OpenFailed(rate_limited()))),
                Some(_) => self.after(
                    trip,
                    Happening::ToBot(Input::OpenFailed(Error::Server(502))),
                ),
                None => self.after(self.lag, Happening::OpenArrives),
            },
            Action::Post {
                ticket,
                mv,
                timeout,
                ..
            } => {
                let (lands, failure) = match self.fault(6) {
                    Some(kind @ 0..2) => (kind == 0, Some((timeout, Err(Error::TimedOut)))),
                    Some(kind @ 2..4) => (kind == 2, Some((trip, Err(Error::Server(502))))),
                    Some(4) => (false, Some((trip, Err(rate_limited())))),
                    Some(_) => (false, Some((trip, Ok(())))),
                    None => (true, None),
                };
                if lands {
                    let ply = self.desk.machine.view().unwrap().game.moves().len();
                    self.after(
                        self.lag,
                        Happening::MoveArrives(ticket, mv, ply, failure.is_none()),
                    );
                }
                if let Some((delay, result)) = failure {
                    self.after(delay, Happening::ToBot(Input::MoveAnswered(ticket, result)));
                }
            }
            Action::Search(ticket, search) => {
                let mv = self
                    .rng
                    .choice(search.game.position().legal_moves())
                    .unwrap();
                let reply = self
                    .rng
                    .choice(search.game.position().play(mv).unwrap().legal_moves());
                let moves = [mv].into_iter().chain(reply).collect();
                let lines = vec![Line {
                    score: Score::Centipawns(0),
                    moves,
                }];
                let report = Report {
                    depth: 5,
                    lines,
                    ..Report::default()
                };
                let finding = match self.rng.u8(..20) {
                    0 => return,
                    1 => Finding::Failed,
                    2 | 3 => Finding::CutShort(Some(report)),
                    _ => Finding::Done(report),
                };
                let time = search.move_time.mul_f64(self.rng.f64() / 4.0);
                self.after(time, Happening::ToBot(Input::Found(ticket, finding)));
            }
            _ => {}
        }
    }

    fn play(&mut self, mv: Move) {
        self.game.play(mv).expect("a legal move");
        self.turn_began = self.desk.now;
        let mut lines = vec![Some(self.state())];
        self.sent.push(self.state());
        match self.fault(4) {
            Some(0) => self.writing.1 = false,
            Some(1) => lines.clear(),
            Some(2) => lines = vec![None],
            Some(_) => lines.push(self.rng.choice(&self.sent).cloned()),
            None => {}
        }
        for line in lines {
            let ends = line.is_none();
            if self.writing.1 {
                self.after(self.lag, Happening::OnStream(self.writing.0, line));
            }
            self.writing.1 &= !ends;
        }
    }

    fn fault(&mut self, kinds: u8) -> Option<u8> {
        let ply = self.game.moves().len();
        self.faults.retain(|&at| at + CALM_PLIES > ply);
        // Faults are likelier while one is being dealt with.
        let odds = if self.faults.last() == Some(&ply) {
            2
        } else {
            12
        };
        (self.faults.len() < 2 && self.rng.u8(..odds) == 0).then(|| {
            self.faults.push(ply);
            self.rng.u8(..kinds)
        })
    }

    fn is_over(&self) -> bool {
        self.game.moves().len() == PLIES || self.game.position().legal_moves().is_empty()
    }

    fn remaining(&self) -> Duration {
        let ours = self.game.position().turn() == Color::White;
        let runs = ours && self.game.moves().len() >= 2 && !self.is_over();
        (self.clock).saturating_sub((self.desk.now - self.turn_began) * u32::from(runs))
    }

    fn state(&self) -> Value {
        let moves: Vec<_> = self
            .game
            .moves()
            .iter()
            .map(|mv| mv.lichess_uci())
            .collect();
        json!({
            "moves": moves.join(" "), "status": if self.is_over() { "draw" } else { "started" },
            "wtime": self.remaining().as_millis(), "winc": INCREMENT.as_millis(), "btime": 60_000,
        })
    }

    fn after(&mut self, delay: Duration, happening: Happening) {
        self.scheduled += 1;
        self.agenda
            .insert((self.desk.now + delay, self.scheduled), happening);
    }
}

#[test]
fn through_any_mix_of_faults_every_move_is_in_time_and_for_its_position() {
    for seed in 0..GAMES {
        println!("seed {seed}");
        World::new(seed).run();
    }
}
