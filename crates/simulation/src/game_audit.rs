//! The checks on one game that need the server's side of the network.

use std::time::{Duration, Instant};

use dropmate_lichess::{Command, GameId, Request};
use dropmate_sandbox::{GameRecord, StreamTarget, TimeControl};

use super::environment::{Environment, SETTLING};
use super::findings::Violation;
use super::opponent::Opponent;
use super::oracle::{Calm, Disturbance, InstantPlayer, Interval};

/// Admission control assumes `ADMITTED_MOVES` a game. A flag in a longer game is blamed on the
/// request limit if the tokens have run out.
const ADMITTED_MOVES: usize = 70;

/// The time allowed for a first move. The event, a new stream and a new connection take 7.8 round
/// trips at most. The remainder covers the bot's first-move wait, its search and its wait for
/// tokens.
const FIRST_MOVE_ROUND_TRIPS: u32 = 9;
const FIRST_MOVE_TIME: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct GameAudit {
    id: GameId,
    pub opponent: Opponent,
    /// The plies of the last position that the opponent has looked at.
    pub seen_plies: Option<usize>,
    /// Whether the bot has been undisturbed since the game started.
    calm: Calm,
    has_asked_for_stream: bool,
    first_clock: Duration,
    instant: InstantPlayer,
    /// The same player, never disturbed.
    undisturbed: InstantPlayer,
    /// When the bot's last move was made, and how many it had made in all games by then.
    last_move: (Instant, u64),
    /// Until then, a disturbance may give the bot cause to reopen a stream that works.
    unsettled_until: Instant,
}

impl GameAudit {
    pub fn new(id: &str, opponent: Opponent, env: &Environment) -> Self {
        let (referee, now) = (&env.world.record.games[id].referee, env.queue.now);
        let first_clock = referee.remaining(referee.turn(), now);
        let round_trip = env.link.usual_round_trip();
        let instant = InstantPlayer::new(first_clock, referee.increment(), round_trip);
        let mut audit = Self {
            id: id.parse().expect("an id"),
            opponent,
            seen_plies: None,
            calm: env.calm(),
            has_asked_for_stream: false,
            first_clock,
            instant,
            undisturbed: instant,
            last_move: (now, env.findings.moves),
            unsettled_until: now,
        };
        if let Some((what, _)) = env.disturbance.filter(|&(_, until)| now < until) {
            audit.disturb(what, env);
        }
        audit
    }

    pub fn disturb(&mut self, what: Disturbance, env: &Environment) {
        let (game, now) = (self.game(env), env.queue.now);
        let settled = now + what.lasts.max(what.stall) + SETTLING;
        self.unsettled_until = self.unsettled_until.max(settled);
        let clock = game.referee.remaining(game.bot_color, now);
        (self.instant).disturb(what, clock, env.link.round_trip(now), now);
    }

    /// A request about this game has arrived, whether or not it will be granted.
    pub fn requested(&mut self, request: &Request, env: &mut Environment) {
        let (game, now) = (self.game(env), env.queue.now);
        if let Request::GameStream(id) = request {
            self.has_asked_for_stream = true;
            let has_cause =
                now < self.unsettled_until || !env.is_heard(StreamTarget::Game(id.as_str()));
            return self.check(has_cause, Violation::HealthyStreamReopened, env);
        }
        let is_heard = game.referee.plies() > 0 || game.is_opponent_connected(now);
        let is_claim = matches!(request, Request::Command(_, Command::ClaimVictory));
        let is_fair = !is_claim || game.claimable_at.is_some_and(|at| at <= now);
        self.check(is_heard, Violation::SentTooSoon, env);
        self.check(is_fair, Violation::FalseClaim, env);
    }

    /// Checks, when a correspondence game's stream is requested, that this real-time game has
    /// requested its own stream first.
    pub fn correspondence_requested(&self, env: &mut Environment) {
        let holds = self.has_asked_for_stream
            || !env.has_had_time_to_act(self.game(env).started, self.calm);
        self.check(holds, Violation::CorrespondenceFirst, env);
    }

    /// The server has taken a move by the bot, in the turn that began at `turn_began`.
    pub fn moved(&mut self, turn_began: Instant, env: &mut Environment) {
        let (interval, now) = (self.interval(turn_began, env), env.queue.now);
        env.findings.moves += 1;
        self.last_move = (now, env.findings.moves);
        let handshake = env.link.take_forced_handshake(&self.id);
        if self.game(env).bot_moves.len() > 1 {
            self.instant.waits(handshake);
            self.instant.moves(env.link.round_trip(now), interval);
            (self.undisturbed).moves(env.link.usual_round_trip(), interval);
        }
    }

    /// The bot's flag has just fallen.
    pub fn flagged(&mut self, env: &mut Environment) {
        let (game, now) = (self.game(env), env.queue.now);
        let (moves, turn_began) = (game.bot_moves.len(), game.referee.last_move_at());
        let moves_left = self.opponent.length.saturating_sub(moves).max(1);
        let (usual, interval) = (env.link.usual_round_trip(), self.interval(turn_began, env));
        self.instant.waits(env.link.take_forced_handshake(&self.id));
        // The move that failed paid the lag of its moment, and the rest would pay the usual.
        let lag = (env.link.round_trip(turn_began)).max(env.link.round_trip(now));
        self.instant.moves(lag, interval);
        let alone = Interval {
            other_moves: 0.0,
            ..interval
        };
        let lacked_tokens = moves > ADMITTED_MOVES && env.link.is_out_of_tokens(now);
        let is_avoidable = !lacked_tokens && self.instant.survives(moves_left - 1, usual, alone);
        env.findings.flags += 1;
        env.findings.flags_by_budget += u64::from(lacked_tokens);
        env.findings.flags_by_lag_alone +=
            u64::from(!self.undisturbed.survives(moves_left, usual, alone));
        self.check(!is_avoidable, Violation::AvoidableFlag, env);
    }

    pub fn ended(&self, env: &mut Environment) {
        let (game, lag) = (self.game(env), env.link.usual_round_trip());
        let (referee, moves) = (&game.referee, game.bot_moves.len());
        tracing::info!(
            "the server ends {}: {:?}",
            self.describe(env),
            referee.status()
        );
        let waited = env.queue.now - referee.last_move_at();
        let stayed_away = moves == 0
            && referee.turn() == game.bot_color
            && waited > FIRST_MOVE_TIME + FIRST_MOVE_ROUND_TRIPS * lag
            && self.calm.has_lasted(env.findings);
        let could_think =
            !self.instant.was_disturbed() && moves >= 20 && self.first_clock >= 400 * lag;
        let used: Duration = game.bot_moves.iter().skip(1).map(|made| made.delay).sum();
        // The bound is low, since a move after a ponder hit rightly takes no time.
        let has_thought = used.saturating_sub(lag * moves as u32) > self.first_clock / 20;
        self.check(!stayed_away, Violation::NoFirstMove, env);
        self.check(!could_think || has_thought, Violation::NoThinking, env);
    }

    /// From the bot's last move to the present, in the turn that began at `turn_began`.
    fn interval(&self, turn_began: Instant, env: &Environment) -> Interval {
        let (moved, moves) = self.last_move;
        let seconds = (env.queue.now - moved).as_secs_f64().max(0.01);
        Interval {
            opponents_time: turn_began - moved,
            other_moves: (env.findings.moves - moves) as f64 / seconds,
        }
    }

    fn game<'a>(&self, env: &'a Environment) -> &'a GameRecord {
        &env.world.record.games[self.id.as_str()]
    }

    fn check(&self, holds: bool, violation: Violation, env: &mut Environment) {
        if !holds {
            let details = self.describe(env);
            env.findings.check(false, violation, || details);
        }
    }

    fn describe(&self, env: &Environment) -> String {
        let (game, Opponent { style, length }) = (self.game(env), self.opponent);
        let clock = match game.terms.time {
            TimeControl::Clock { limit, increment } => format!("{limit} s + {increment}"),
            other => format!("{other:?}"),
        };
        let (id, moves) = (&self.id, game.bot_moves.len());
        format!("{id}, {clock} against {style:?}, at move {moves} of {length}")
    }
}
