//! One game at the server: its clocks, its stream and its opponent.

use std::time::{Duration, Instant};

use serde_json::{from_value, json};

use super::agenda::{Agenda, ServerEvent};
use super::engine_model::likely_move;
use super::link_model::LinkModel;
use super::oracle::{Disturbance, InstantPlayer, Interval};
use super::tally::{Tally, Violation};
use super::wire::{CallId, WireLine, WireReply};
use dropmate_core::rules::{Color, Game, Move, Position, RuleSet};
use dropmate_lichess::{
    Command, Error, GameEvent, GameFull, GameId, GameInfo, GameState, Side, Status,
};

/// The server's clock counts in these steps.
const TICK: Duration = Duration::from_millis(10);

/// The time for which a disturbance has effects after its end.
const SETTLING: Duration = Duration::from_secs(30);

/// The longest game, in our moves: in general, and against an opponent who never thinks.
const MAX_MOVES: f64 = 90.0;
const MAX_PREMOVED_MOVES: usize = 40;

/// What a step of the server works with.
pub(super) struct Environment<'a> {
    pub agenda: &'a mut Agenda,
    pub link: &'a mut LinkModel,
    pub tally: &'a mut Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    Premoves,
    /// Spreads the clock evenly, and pays lag of its own.
    Engine,
    /// Mostly quick, with some long thinks.
    Person,
    NoShow,
    /// Leaves in the end, instead of resigning.
    Quitter,
}

/// A stream whose `gameFull` has yet to be sent.
#[derive(Debug)]
struct PendingStream {
    call: CallId,
    snapshot: GameState,
    /// Lines before this moment reach neither the old stream nor the new.
    subscribed: Instant,
    early: Vec<GameEvent>,
}

#[derive(Debug)]
pub(super) struct GameModel {
    pub info: GameInfo,
    full: GameFull,
    us: Color,
    game: Game,
    /// Its clocks are as of `turn_began`.
    state: GameState,
    turn_began: Instant,
    /// The opponent gives up after this many of our moves.
    length: usize,
    style: Style,
    claimable: bool,
    /// When the opponent's client has opened its stream.
    opponent_listens_from: Instant,
    pub stream: Option<CallId>,
    pending: Option<PendingStream>,
    instant: InstantPlayer,
    /// The same player, never disturbed.
    undisturbed: InstantPlayer,
    /// When our last move was made, and how many the bot had made in all games by then.
    last_move: (Instant, u64),
    clock_used: Duration,
    /// Until then, a disturbance may give the bot cause to doubt a stream that works.
    unsettled_until: Instant,
}

impl GameModel {
    pub fn start(
        id: &str,
        opponent: &str,
        clock: (Duration, Duration),
        arena: Option<&str>,
        env: &mut Environment,
    ) -> Self {
        let agenda = &mut *env.agenda;
        let (us, ours, theirs) = match agenda.rng.bool() {
            true => (Color::White, "white", "black"),
            false => (Color::Black, "black", "white"),
        };
        let (limit, increment) = clock;
        let time = if limit.is_zero() {
            increment.max(Duration::from_secs(3))
        } else {
            limit
        };
        let (ms, inc) = (time.as_millis() as u64, increment.as_millis() as u64);
        let full: GameFull = from_value(json!({
            "variant": {"key": "crazyhouse"}, "tournamentId": arena,
            "clock": {"initial": limit.as_millis() as u64, "increment": inc},
            ours: {"id": "me", "title": "BOT"}, theirs: {"id": opponent},
            "state": {"moves": "", "wtime": ms, "btime": ms, "winc": inc, "binc": inc, "status": "started"},
        }))
        .expect("a gameFull");
        let info = json!({"gameId": id, "color": ours, "opponent": {"id": opponent}, "tournamentId": arena});
        let style = match agenda.rng.u8(..50) {
            0 if arena.is_none() => Style::NoShow,
            1 => Style::Quitter,
            2..8 => Style::Premoves,
            8..20 => Style::Person,
            _ => Style::Engine,
        };
        // About log-normal, with a median of 40.
        let spread: f64 = (0..3).map(|_| agenda.rng.f64() - 0.5).sum();
        let length = (40.0 * (0.7 * spread).exp()).min(MAX_MOVES) as usize;
        let instant = InstantPlayer::new(time, increment, env.link.usual_round_trip());
        let mut game = Self {
            info: from_value(info).expect("a game's event"),
            state: full.state.clone(),
            full,
            us,
            game: Game::new(Position::start(RuleSet::Lichess)),
            turn_began: agenda.now,
            length: if style == Style::Premoves {
                length.min(MAX_PREMOVED_MOVES)
            } else {
                length
            },
            style,
            claimable: false,
            opponent_listens_from: agenda.now + agenda.log_seconds(0.005, 1.0),
            stream: None,
            pending: None,
            instant,
            undisturbed: instant,
            last_move: (agenda.now, env.tally.moves),
            clock_used: Duration::ZERO,
            unsettled_until: agenda.now,
        };
        game.begin_turn(agenda);
        game
    }

    pub fn is_live(&self) -> bool {
        self.state.status.is_live()
    }

    pub fn is_half_a_minute(&self) -> bool {
        self.full.state.wtime == Duration::from_secs(30) && self.state.winc.is_zero()
    }

    pub fn list_entry(&self) -> GameInfo {
        let mut entry = self.info.clone();
        entry.is_my_turn = Some(self.is_our_turn());
        entry.fen = Some(self.game.position().lichess_fen());
        entry
    }

    pub fn disturb(&mut self, what: Disturbance, round_trip: Duration, now: Instant) {
        self.unsettled_until = self.unsettled_until.max(now + what.lasts + SETTLING);
        self.instant
            .disturb(what, self.clock(self.us, now), round_trip, now);
    }

    /// A request for a new stream has arrived, whether or not it will be granted.
    pub fn audit_reopening(&self, env: &mut Environment) {
        let is_healthy = self.is_live() && self.stream.is_some_and(|old| env.link.is_open(old));
        let has_cause = !is_healthy || env.agenda.now < self.unsettled_until;
        env.tally
            .check(has_cause, Violation::HealthyStreamReopened, || {
                self.describe()
            });
    }

    /// A move, a command or a line of chat has arrived.
    pub fn audit_first_request(&self, env: &mut Environment) {
        let is_heard = self.plies() > 0 || env.agenda.now >= self.opponent_listens_from;
        (env.tally).check(is_heard, Violation::SentTooSoon, || self.describe());
    }

    /// Takes the snapshot and closes the old stream. The new one is subscribed a little later, and
    /// its `gameFull` is sent later still.
    pub fn open_stream(&mut self, call: CallId, env: &mut Environment) {
        if let Some(old) = self.stream.take() {
            env.link.line(old, WireLine::End, env.agenda);
        }
        let (gap, building) = (
            env.agenda.log_seconds(0.0005, 0.05),
            env.agenda.log_seconds(0.001, 0.1),
        );
        self.pending = Some(PendingStream {
            call,
            snapshot: self.state_at(env.agenda.now),
            subscribed: env.agenda.now + gap,
            early: Vec::new(),
        });
        (env.agenda).for_server(gap + building, ServerEvent::SnapshotReady(self.id(), call));
    }

    pub fn snapshot_ready(&mut self, call: CallId, env: &mut Environment) {
        if let Some(pending) = self.pending.take_if(|pending| pending.call == call) {
            let mut full = Box::new(self.full.clone());
            full.state = pending.snapshot;
            env.link
                .open(call, WireReply::GameStream(full, pending.early), env.agenda);
            self.stream = Some(call);
            if !self.is_live() {
                env.link.line(call, WireLine::End, env.agenda);
            }
        }
    }

    pub fn our_move(&mut self, mv: Move, ply: usize, env: &mut Environment) -> Result<(), Error> {
        self.check_flag(env);
        if !self.is_live() || !self.is_our_turn() || self.game.position().play(mv).is_err() {
            return Err(refused("Not your turn, or game already over"));
        }
        let interval = self.interval(env);
        env.tally.moves += 1;
        self.last_move = (env.agenda.now, env.tally.moves);
        env.tally.late_moves += u64::from(ply != self.plies());
        if self.plies() >= 2 {
            self.instant
                .moves(env.link.round_trip(env.agenda.now), interval);
            self.undisturbed
                .moves(env.link.usual_round_trip(), interval);
            self.clock_used += env.agenda.now - self.turn_began;
        }
        self.play(mv, env);
        Ok(())
    }

    pub fn opponent_moves(&mut self, ply: usize, env: &mut Environment) {
        if ply == self.plies() && self.is_live() {
            match likely_move(self.game.position(), env.agenda.rng.u64(..2)) {
                Some(mv) if self.our_moves() < self.length => self.play(mv, env),
                _ => self.end(Status::Resign, Some(self.us), env),
            }
        }
    }

    /// The countdown runs on to 0 for a quitter, and otherwise just stops.
    pub fn opponent_gone(&mut self, ply: usize, seconds: u32, env: &mut Environment) {
        if ply != self.plies() || !self.is_live() {
            return;
        }
        self.claimable = seconds == 0;
        let (gone, claim_in_seconds) = (true, Some(seconds));
        self.emit(
            GameEvent::OpponentGone {
                gone,
                claim_in_seconds,
            },
            env,
        );
        if self.has_quit() {
            let next = ServerEvent::OpponentGone(self.id(), ply, seconds.saturating_sub(5));
            env.agenda.for_server(Duration::from_secs(5), next);
        }
    }

    pub fn command(&mut self, command: Command, env: &mut Environment) -> Result<(), Error> {
        match command {
            _ if !self.is_live() => return Err(refused("The game is over")),
            Command::Abort if self.plies() < 2 => self.end(Status::Aborted, None, env),
            Command::ClaimVictory if self.claimable => self.end(Status::Left, Some(self.us), env),
            Command::ClaimVictory => env
                .tally
                .check(false, Violation::FalseClaim, || self.describe()),
            _ => {}
        }
        Ok(())
    }

    pub fn check_flag(&mut self, env: &mut Environment) {
        let now = env.agenda.now;
        if !self.is_live() || !self.is_our_turn() || !self.clock(self.us, now).is_zero() {
            return;
        }
        let moves_left = self.length.saturating_sub(self.our_moves()).max(1);
        let (usual, interval) = (env.link.usual_round_trip(), self.interval(env));
        // The move that failed paid the lag of its moment, and the rest would pay the usual.
        self.instant.moves(
            env.link
                .round_trip(self.turn_began)
                .max(env.link.round_trip(now)),
            interval,
        );
        let alone = Interval {
            other_moves: 0.0,
            ..interval
        };
        let is_avoidable = self.instant.survives(moves_left - 1, usual, alone);
        env.tally.flags += 1;
        env.tally.flags_by_lag_alone +=
            u64::from(!self.undisturbed.survives(moves_left, usual, alone));
        env.tally
            .check(!is_avoidable, Violation::AvoidableFlag, || self.describe());
        self.end(Status::OutOfTime, Some(!self.us), env);
    }

    /// From our last move to the present, on our turn.
    fn interval(&self, env: &Environment) -> Interval {
        let (moved, moves) = self.last_move;
        let seconds = (env.agenda.now - moved).max(TICK).as_secs_f64();
        Interval {
            opponents_time: self.turn_began - moved,
            other_moves: (env.tally.moves - moves) as f64 / seconds,
        }
    }

    fn play(&mut self, mv: Move, env: &mut Environment) {
        let (mover, now) = (self.game.position().turn(), env.agenda.now);
        if self.plies() >= 2 {
            let ticks = self
                .clock(mover, now)
                .div_duration_f64(TICK)
                .round()
                .max(1.0);
            *clock_of(&mut self.state, mover) = TICK * ticks as u32 + self.state.winc;
        }
        self.game.play(mv).expect("a legal move");
        self.state.moves += if self.state.moves.is_empty() { "" } else { " " };
        self.state.moves += &mv.lichess_uci();
        self.turn_began = now;
        if self.game.position().legal_moves().is_empty() {
            return self.end(Status::Mate, Some(mover), env);
        }
        self.emit(GameEvent::GameState(self.state.clone()), env);
        self.begin_turn(env.agenda);
    }

    fn begin_turn(&mut self, agenda: &mut Agenda) {
        let (id, ply) = (self.id(), self.plies());
        if self.is_our_turn() {
            return agenda.for_server(self.clock(self.us, agenda.now), ServerEvent::FlagCheck(id));
        }
        if self.has_quit() {
            return agenda.for_server(Duration::ZERO, ServerEvent::OpponentGone(id, ply, 10));
        }
        let (clock, increment) = (
            self.clock(!self.us, agenda.now).as_secs_f64(),
            self.state.winc.as_secs_f64(),
        );
        let think = match self.style {
            Style::NoShow => return,
            Style::Premoves => Duration::ZERO,
            _ if ply < 2 => agenda.log_seconds(0.1, 3.0),
            Style::Person => agenda.log_seconds(0.1, 0.3 + clock / 8.0 + 2.0 * increment),
            Style::Engine | Style::Quitter => {
                let spare = (clock - 0.15 * (MAX_MOVES - self.our_moves() as f64)).max(0.0);
                agenda.seconds(0.15, 0.16 + spare / 10.0 + 1.5 * increment)
            }
        };
        if think > Duration::from_secs(10) && agenda.chance(0.2) {
            agenda.for_server(
                Duration::ZERO,
                ServerEvent::OpponentGone(id.clone(), ply, 8),
            );
        }
        agenda.for_server(think, ServerEvent::OpponentMoves(id, ply));
    }

    fn end(&mut self, status: Status, winner: Option<Color>, env: &mut Environment) {
        tracing::info!("the server ends {}: {status}", self.describe());
        self.state.status = status;
        self.state.winner = winner.map(|color| {
            if color == Color::White {
                Side::White
            } else {
                Side::Black
            }
        });
        self.emit(GameEvent::GameState(self.state.clone()), env);
        if let Some(stream) = self.stream {
            env.link.line(stream, WireLine::End, env.agenda);
        }
        let (start, lag) = (self.full.state.wtime, env.link.usual_round_trip());
        let could_think =
            !self.instant.was_disturbed() && self.our_moves() >= 20 && start >= 400 * lag;
        let thought = self
            .clock_used
            .saturating_sub(lag * self.our_moves() as u32);
        (env.tally).check(
            !could_think || thought > start / 10,
            Violation::NoThinking,
            || self.describe(),
        );
    }

    fn emit(&mut self, line: GameEvent, env: &mut Environment) {
        let now = env.agenda.now;
        match (&mut self.pending, self.stream) {
            (Some(pending), _) if now >= pending.subscribed => pending.early.push(line),
            (Some(_), _) => {
                let lost_in_the_gap = Disturbance {
                    stall: Duration::from_secs(1),
                    lasts: Duration::ZERO,
                    silent: false,
                };
                self.disturb(lost_in_the_gap, env.link.round_trip(now), now);
            }
            (None, Some(stream)) => env.link.line(stream, WireLine::Game(line), env.agenda),
            (None, None) => {}
        }
    }

    fn state_at(&self, now: Instant) -> GameState {
        GameState {
            wtime: self.clock(Color::White, now),
            btime: self.clock(Color::Black, now),
            ..self.state.clone()
        }
    }

    fn clock(&self, color: Color, now: Instant) -> Duration {
        let time = if color == Color::White {
            self.state.wtime
        } else {
            self.state.btime
        };
        let runs = self.plies() >= 2 && self.game.position().turn() == color && self.is_live();
        time.saturating_sub((now - self.turn_began) * u32::from(runs))
    }

    fn has_quit(&self) -> bool {
        self.style == Style::Quitter && self.our_moves() >= self.length
    }

    fn is_our_turn(&self) -> bool {
        self.game.position().turn() == self.us
    }

    fn plies(&self) -> usize {
        self.game.moves().len()
    }

    fn our_moves(&self) -> usize {
        (self.plies() + usize::from(self.us == Color::White)) / 2
    }

    fn id(&self) -> GameId {
        self.info.id.clone()
    }

    fn describe(&self) -> String {
        let (id, control, style) = (&self.info.id, self.full.time_control(), self.style);
        format!(
            "{id}, {control} against {style:?}, at move {} of {}",
            self.our_moves(),
            self.length
        )
    }
}

fn clock_of(state: &mut GameState, color: Color) -> &mut Duration {
    match color {
        Color::White => &mut state.wtime,
        Color::Black => &mut state.btime,
    }
}

pub(super) fn refused(message: &str) -> Error {
    Error::Refused {
        message: message.to_owned(),
        limit: None,
    }
}
