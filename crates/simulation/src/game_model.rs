//! One game at the server: its clocks, its stream and its opponent.

use std::time::{Duration, Instant};

use serde_json::{from_value, json};

use super::disk_model::DiskModel;
use super::engine_model::likely_move;
use super::event_queue::{EventQueue, ServerEvent};
use super::findings::{Findings, Violation};
use super::link_model::LinkModel;
use super::oracle::{Disturbance, InstantPlayer, Interval};
use super::scenario::{Scenario, Style};
use dropmate_bot::CallId;
use dropmate_bot::scoresheet::Scoresheet;
use dropmate_core::rules::{Color, Game, Move, Position, RuleSet};
use dropmate_lichess::{
    Command, Error, GameEvent, GameFull, GameId, GameInfo, GameState, Side, Status,
};
use dropmate_lichess::{ExportedGame, StreamItem};

/// The server's clock counts in these steps.
const TICK: Duration = Duration::from_millis(10);

/// The time for which a disturbance has effects after its end.
pub(super) const SETTLING: Duration = Duration::from_secs(30);

/// The longest game, in our moves: in general, and against an opponent who never thinks.
const MAX_MOVES: f64 = 90.0;
const MAX_PREMOVED_MOVES: usize = 40;

/// Admission counts on this many moves a game. A longer game may need more requests than the limit
/// has, which shows in a minute with nearly all 179 that the default budget allows.
const ADMITTED_MOVES: usize = 70;
const SATURATED_MINUTE: usize = 170;

/// What a step of the server or of the bot works with.
pub(super) struct Environment<'a> {
    pub scenario: &'a Scenario,
    pub queue: &'a mut EventQueue,
    pub link: &'a mut LinkModel,
    pub disk: &'a mut DiskModel,
    pub findings: &'a mut Findings,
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
    /// The mover's time after each move.
    clocks: Vec<Duration>,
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
    /// Until then, a disturbance may give the bot cause to reopen a stream that works.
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
        let queue = &mut *env.queue;
        let (us, ours, theirs) = match queue.rng.bool() {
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
            "variant": {"key": "crazyhouse"}, "tournamentId": arena, "createdAt": queue.epoch_millis(),
            "clock": {"initial": limit.as_millis() as u64, "increment": inc},
            ours: {"id": "me", "title": "BOT"}, theirs: {"id": opponent},
            "state": {"moves": "", "wtime": ms, "btime": ms, "winc": inc, "binc": inc, "status": "started"},
        }))
        .expect("a gameFull");
        let info = json!({"gameId": id, "color": ours, "opponent": {"id": opponent}, "tournamentId": arena});
        let style = match queue.rng.u8(..50) {
            0 if arena.is_none() => Style::NoShow,
            1 => Style::Quitter,
            2..8 => Style::Premoves,
            8..20 => Style::Person,
            _ => Style::Engine,
        };
        let style = env.scenario.style.unwrap_or(style);
        // About log-normal, with a median of 40.
        let spread: f64 = (0..3).map(|_| queue.rng.f64() - 0.5).sum();
        let length = (40.0 * (0.7 * spread).exp()).min(MAX_MOVES) as usize;
        let instant = InstantPlayer::new(time, increment, env.link.usual_round_trip());
        let mut game = Self {
            info: from_value(info).expect("a game's event"),
            state: full.state.clone(),
            full,
            us,
            game: Game::new(Position::start(RuleSet::Lichess)),
            turn_began: queue.now,
            clocks: Vec::new(),
            length: if style == Style::Premoves {
                length.min(MAX_PREMOVED_MOVES)
            } else {
                length
            },
            style,
            claimable: false,
            opponent_listens_from: queue.now + queue.log_seconds(0.005, 1.0),
            stream: None,
            pending: None,
            instant,
            undisturbed: instant,
            last_move: (queue.now, env.findings.moves),
            clock_used: Duration::ZERO,
            unsettled_until: queue.now,
        };
        game.begin_turn(queue);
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

    pub fn created_at(&self) -> u64 {
        self.full.created_at.unwrap_or_default()
    }

    pub fn export(&self) -> ExportedGame {
        let centiseconds =
            Vec::from_iter(self.clocks.iter().map(|time| time.as_millis() as u64 / 10));
        let (first, players) = (&self.full.state, [&self.full.white, &self.full.black]);
        let [white, black] = players.map(|player| json!({"user": {"id": player.id}}));
        let mut export: ExportedGame = from_value(json!({
            "id": self.info.id.as_str(), "variant": "crazyhouse", "createdAt": self.created_at(),
            "lastMoveAt": self.created_at(), "status": self.state.status.key(),
            "players": {"white": white, "black": black},
            "moves": self.game.sans().join(" "), "clocks": centiseconds,
            "clock": {"initial": first.wtime.as_secs(), "increment": first.winc.as_secs()},
        }))
        .expect("an exported game");
        export.winner = self.state.winner;
        export
    }

    /// Whether the archive must have this game.
    pub fn is_to_be_kept(&self) -> bool {
        !self.is_live() && self.state.status != Status::Aborted
    }

    pub fn is_recorded_by(&self, sheet: &Scoresheet) -> bool {
        (sheet.status, sheet.our_color, sheet.game.moves())
            == (self.state.status, self.us, self.game.moves())
    }

    /// Plays a short game to its end with no client of ours, as another program on the account would.
    pub fn play_unseen(&mut self, env: &mut Environment) {
        for _ in 0..6 {
            let mv = likely_move(self.game.position(), 0).expect("no game ends so soon");
            self.play(mv, env);
        }
        self.end(Status::Resign, Some(self.us), env);
    }

    pub fn disturb(&mut self, what: Disturbance, round_trip: Duration, now: Instant) {
        self.unsettled_until = self
            .unsettled_until
            .max(now + what.lasts.max(what.stall) + SETTLING);
        self.instant
            .disturb(what, self.clock(self.us, now), round_trip, now);
    }

    /// A request for a new stream has arrived, whether or not it will be granted.
    pub fn audit_reopening(&self, env: &mut Environment) {
        let is_healthy = self.is_live() && self.stream.is_some_and(|old| env.link.is_open(old));
        let has_cause = !is_healthy || env.queue.now < self.unsettled_until;
        env.findings
            .check(has_cause, Violation::HealthyStreamReopened, || {
                self.describe()
            });
    }

    /// A move, a command or a line of chat has arrived.
    pub fn audit_first_request(&self, env: &mut Environment) {
        let is_heard = self.plies() > 0 || env.queue.now >= self.opponent_listens_from;
        (env.findings).check(is_heard, Violation::SentTooSoon, || self.describe());
    }

    /// Takes the snapshot and closes the old stream. The new one is subscribed a little later, and
    /// its `gameFull` is sent later still.
    pub fn open_stream(&mut self, call: CallId, env: &mut Environment) {
        if let Some(old) = self.stream.take() {
            env.link.line(old, StreamItem::End(None), env.queue);
        }
        let (least, most) = env.scenario.snapshot_seconds;
        let (gap, building) = (
            env.queue.log_seconds(0.0005, 0.05),
            env.queue.log_seconds(least, most),
        );
        self.pending = Some(PendingStream {
            call,
            snapshot: self.state_at(env.queue.now),
            subscribed: env.queue.now + gap,
            early: Vec::new(),
        });
        (env.queue).for_server(gap + building, ServerEvent::SnapshotReady(self.id(), call));
    }

    pub fn snapshot_ready(&mut self, call: CallId, env: &mut Environment) {
        if let Some(pending) = self.pending.take_if(|pending| pending.call == call) {
            let mut full = Box::new(self.full.clone());
            full.state = pending.snapshot;
            let lines = pending.early.into_iter().chain([GameEvent::GameFull(full)]);
            env.link.open(call, lines, env.queue);
            self.stream = Some(call);
            if !self.is_live() {
                env.link.line(call, StreamItem::End(None), env.queue);
            }
        }
    }

    pub fn our_move(&mut self, mv: Move, ply: usize, env: &mut Environment) -> Result<(), Error> {
        self.check_flag(env);
        if !self.is_live() || !self.is_our_turn() || self.game.position().play(mv).is_err() {
            return Err(refused("Not your turn, or game already over"));
        }
        let interval = self.interval(env);
        env.findings.moves += 1;
        self.last_move = (env.queue.now, env.findings.moves);
        env.findings.late_moves += u64::from(ply != self.plies());
        let handshake = env.link.take_forced_handshake(&self.info.id);
        if self.plies() >= 2 {
            self.instant.waits(handshake);
            self.instant
                .moves(env.link.round_trip(env.queue.now), interval);
            self.undisturbed
                .moves(env.link.usual_round_trip(), interval);
            self.clock_used += env.queue.now - self.turn_began;
        }
        self.play(mv, env);
        Ok(())
    }

    pub fn opponent_moves(&mut self, ply: usize, env: &mut Environment) {
        if ply == self.plies() && self.is_live() {
            match likely_move(self.game.position(), env.queue.rng.u64(..2)) {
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
            env.queue.for_server(Duration::from_secs(5), next);
        }
    }

    pub fn command(&mut self, command: Command, env: &mut Environment) -> Result<(), Error> {
        match command {
            _ if !self.is_live() => return Err(refused("The game is over")),
            Command::Abort if self.plies() < 2 => self.end(Status::Aborted, None, env),
            Command::ClaimVictory if self.claimable => self.end(Status::Left, Some(self.us), env),
            Command::ClaimVictory => env
                .findings
                .check(false, Violation::FalseClaim, || self.describe()),
            _ => {}
        }
        Ok(())
    }

    pub fn check_flag(&mut self, env: &mut Environment) {
        let now = env.queue.now;
        if !self.is_live() || !self.is_our_turn() || !self.clock(self.us, now).is_zero() {
            return;
        }
        let moves_left = self.length.saturating_sub(self.our_moves()).max(1);
        let (usual, interval) = (env.link.usual_round_trip(), self.interval(env));
        self.instant
            .waits(env.link.take_forced_handshake(&self.info.id));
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
        let lacked_tokens = self.our_moves() > ADMITTED_MOVES
            && env.link.requests_in_last_minute(now) >= SATURATED_MINUTE;
        let is_avoidable = !lacked_tokens && self.instant.survives(moves_left - 1, usual, alone);
        env.findings.flags_by_budget += u64::from(lacked_tokens);
        env.findings.flags += 1;
        env.findings.flags_by_lag_alone +=
            u64::from(!self.undisturbed.survives(moves_left, usual, alone));
        env.findings
            .check(!is_avoidable, Violation::AvoidableFlag, || self.describe());
        self.end(Status::OutOfTime, Some(!self.us), env);
    }

    /// From our last move to the present, on our turn.
    fn interval(&self, env: &Environment) -> Interval {
        let (moved, moves) = self.last_move;
        let seconds = (env.queue.now - moved).max(TICK).as_secs_f64();
        Interval {
            opponents_time: self.turn_began - moved,
            other_moves: (env.findings.moves - moves) as f64 / seconds,
        }
    }

    fn play(&mut self, mv: Move, env: &mut Environment) {
        let (mover, now) = (self.game.position().turn(), env.queue.now);
        if self.plies() >= 2 {
            let ticks = self
                .clock(mover, now)
                .div_duration_f64(TICK)
                .round()
                .max(1.0);
            *clock_of(&mut self.state, mover) = TICK * ticks as u32 + self.state.winc;
        }
        self.clocks.push(*clock_of(&mut self.state, mover));
        self.game.play(mv).expect("a legal move");
        self.state.moves += if self.state.moves.is_empty() { "" } else { " " };
        self.state.moves += &mv.lichess_uci();
        self.turn_began = now;
        if self.game.position().legal_moves().is_empty() {
            return self.end(Status::Mate, Some(mover), env);
        }
        self.emit(GameEvent::GameState(self.state.clone()), env);
        self.begin_turn(env.queue);
    }

    fn begin_turn(&mut self, queue: &mut EventQueue) {
        let (id, ply) = (self.id(), self.plies());
        if self.is_our_turn() {
            return queue.for_server(self.clock(self.us, queue.now), ServerEvent::FlagCheck(id));
        }
        if self.has_quit() {
            return queue.for_server(Duration::ZERO, ServerEvent::OpponentGone(id, ply, 10));
        }
        let (clock, increment) = (
            self.clock(!self.us, queue.now).as_secs_f64(),
            self.state.winc.as_secs_f64(),
        );
        let think = match self.style {
            Style::NoShow => return,
            Style::Premoves => Duration::ZERO,
            _ if ply < 2 => queue.log_seconds(0.1, 3.0),
            Style::Person => queue.log_seconds(0.1, 0.3 + clock / 8.0 + 2.0 * increment),
            Style::Engine | Style::Quitter => {
                let spare = (clock - 0.15 * (MAX_MOVES - self.our_moves() as f64)).max(0.0);
                queue.seconds(0.15, 0.16 + spare / 10.0 + 1.5 * increment)
            }
        };
        if think > Duration::from_secs(10) && queue.chance(0.2) {
            queue.for_server(
                Duration::ZERO,
                ServerEvent::OpponentGone(id.clone(), ply, 8),
            );
        }
        queue.for_server(think, ServerEvent::OpponentMoves(id, ply));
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
            env.link.line(stream, StreamItem::End(None), env.queue);
        }
        let (start, lag) = (self.full.state.wtime, env.link.usual_round_trip());
        let could_think =
            !self.instant.was_disturbed() && self.our_moves() >= 20 && start >= 400 * lag;
        let thought = self
            .clock_used
            .saturating_sub(lag * self.our_moves() as u32);
        (env.findings).check(
            !could_think || thought > start / 10,
            Violation::NoThinking,
            || self.describe(),
        );
    }

    fn emit(&mut self, line: GameEvent, env: &mut Environment) {
        let now = env.queue.now;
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
            (None, Some(stream)) => env.link.line(stream, StreamItem::Game(line), env.queue),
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
