//! Drives the sandbox's model of Lichess: carries requests in and lines out, fires its timers, and
//! lets the other players and the audits see what happens.

use std::collections::BTreeMap;
use std::time::Duration;

use dropmate_bot::CallId;
use dropmate_core::rules::Color;
use dropmate_lichess::{Request, StreamItem};
use dropmate_sandbox::{Challenge, ChallengeStatus, Player, Status, StreamTarget, TimeControl};
use dropmate_sandbox::{FinishedGame, GameSnapshot, Output, Reply, StreamId};

use super::arena::ArenaModel;
use super::challengers::{Challengers, audit_color};
use super::client_model;
use super::environment::Environment;
use super::event_queue::{Scheduled, ServerEvent};
use super::findings::Violation;
use super::game_audit::GameAudit;
use super::opponent::Opponent;
use super::oracle::Disturbance;
use super::scenario::GameSource;

/// Before an arena starts, the bot leaves time for a game of this many moves. Only a longer game
/// may overlap a pairing.
const LONG_GAME_MOVES: usize = 60;

pub(super) struct Server {
    challengers: Challengers,
    /// The real-time games that are being played.
    games: BTreeMap<String, GameAudit>,
    pub arena: Option<ArenaModel>,
    /// When the last game of the run has started, visitors stop coming.
    pub is_closing: bool,
}

impl Server {
    pub fn new(env: &mut Environment) -> Self {
        let keep_alive = env.world.options.keep_alive;
        env.queue.for_server(keep_alive, ServerEvent::KeepAlive);
        env.queue.for_server(keep_alive, ServerEvent::Visitor);
        // Correspondence games in which the opponent never moves. All that they need is a stream.
        for number in 0..env.scenario.correspondence_games {
            let terms = Challenge::by(Player::human(&format!("penpal{number}")))
                .color(Color::Black)
                .moves("e2e4 e7e5 g1f3")
                .age(Duration::from_secs(86_400));
            let has_clock = number.is_multiple_of(2);
            (env.world).pair(if has_clock {
                terms.days(3)
            } else {
                terms.unlimited()
            });
        }
        while env.world.poll_output().is_some() {}
        Self {
            challengers: Challengers::new(env),
            games: BTreeMap::new(),
            arena: (env.scenario.source == GameSource::Arena).then(|| ArenaModel::create(env)),
            is_closing: false,
        }
    }

    pub fn is_idle(&self, env: &Environment) -> bool {
        self.games.is_empty() && pending_challenges(env).next().is_none()
    }

    /// What the bot has left open, in words.
    pub fn left_over(&self, env: &Environment) -> Vec<String> {
        (pending_challenges(env).map(|(id, _)| format!("challenge {id}")))
            .chain(self.games.keys().map(|id| format!("game {id}")))
            .chain(
                self.arena
                    .iter()
                    .filter(|arena| arena.has_bot(env))
                    .map(|_| "the arena".to_owned()),
            )
            .collect()
    }

    /// Visitors stop coming, and the other bots go offline.
    pub fn close(&mut self, env: &mut Environment) {
        self.is_closing = true;
        (env.world.users.values_mut()).for_each(|(rival, _)| rival.online = false);
    }

    /// While the bot is away its own challenges lapse, and the account plays a game without it.
    pub fn bot_killed(&mut self, env: &mut Environment) {
        let ours = pending_challenges(env).filter(|&(_, outgoing)| outgoing);
        for id in Vec::from_iter(ours.map(|(id, _)| id.to_owned())) {
            env.world.cancel_challenge(&id);
        }
        let now = env.queue.epoch_millis();
        env.world.add_finished_game(FinishedGame {
            terms: Challenge::by(Player::human("stranger")).moves("e2e4 e7e5 g1f3 b8c6"),
            created_at: now,
            last_move_at: now,
            status: Status::Resign,
            winner: Some(Color::Black),
        });
        self.carry_out(env);
    }

    pub fn disturb(&mut self, what: Disturbance, env: &mut Environment) {
        env.disturbance = Some((what, env.queue.now + what.lasts));
        (self.games.values_mut()).for_each(|game| game.disturb(what, env));
    }

    pub fn handle(&mut self, event: ServerEvent, env: &mut Environment) {
        match event {
            ServerEvent::Request(call, request, ply) => self.receive(call, request, ply, env),
            ServerEvent::Answer(call, request, ply) => self.answer(call, &request, ply, env),
            ServerEvent::Subscribe(call, snapshot) => self.subscribe(call, snapshot, env),
            ServerEvent::SendSnapshot(stream, snapshot) => {
                env.world.send_snapshot(stream, *snapshot)
            }
            ServerEvent::Timer(id) => env.world.fire_timers(&id),
            ServerEvent::Opponent(id, ply, step) => {
                if let Some(game) = self.games.get(&id) {
                    game.opponent.act(&id, ply, step, env);
                }
            }
            ServerEvent::FlagFall(id, ply) => {
                if let Some(game) = self.games.get_mut(&id)
                    && env.world.record.games[&id].referee.plies() == ply
                {
                    game.flagged(env);
                }
            }
            ServerEvent::KeepAlive => {
                for &call in env.streams.values() {
                    env.link.line(call, StreamItem::KeepAlive, env.queue);
                }
                (env.queue).for_server(env.world.options.keep_alive, ServerEvent::KeepAlive);
            }
            ServerEvent::Visitor | ServerEvent::Pairing if self.is_closing => {}
            ServerEvent::Visitor => self.visit(env),
            ServerEvent::Pairing => self.arena.iter_mut().for_each(|arena| arena.pair(env)),
            ServerEvent::Challenge(id, step) => self.challengers.step(&id, step, env),
        }
        self.carry_out(env);
    }

    /// A request reaches the front proxy.
    fn receive(&mut self, call: CallId, request: Request, ply: usize, env: &mut Environment) {
        let now = env.queue.now;
        if env.link.outage(now).is_some() {
            return;
        }
        self.audit_request(&request, env);
        let is_admitted = env.world.admit();
        let holds = is_admitted || env.link.is_unsteady(now);
        (env.findings).check(holds, Violation::RateLimited, || format!("{request:?}"));
        if is_admitted && !self.refuses_stream(&request, env) {
            let delay = env.world.delay(&client_model::call(&request));
            return (env.queue).for_server(delay, ServerEvent::Answer(call, request, ply));
        }
        let refusal = client_model::reply(&request, Reply::Page(429));
        env.link.reply(call, refusal, env.queue);
    }

    fn audit_request(&mut self, request: &Request, env: &mut Environment) {
        match request {
            Request::GameStream(id)
                if !env.world.record.games[id.as_str()].terms.time.has_clock() =>
            {
                (self.games.values()).for_each(|game| game.correspondence_requested(env));
            }
            Request::GameStream(id)
            | Request::Move { game: id, .. }
            | Request::Command(id, _)
            | Request::Chat(id, ..) => {
                if let Some(game) = self.games.get_mut(id.as_str()) {
                    game.requested(request, env);
                }
            }
            Request::Accept(id) | Request::Cancel(id) => {
                self.challengers.audit_replaced(id.as_str(), env)
            }
            _ => {}
        }
    }

    /// Whether a disturbance turns the request down. Its end gives the bot no sign.
    fn refuses_stream(&mut self, request: &Request, env: &Environment) -> bool {
        let lasts = (env.refuses_streams_until).saturating_duration_since(env.queue.now);
        let (Request::GameStream(id), false) = (request, lasts.is_zero()) else {
            return false;
        };
        if let Some(game) = self.games.get_mut(id.as_str()) {
            game.disturb(
                Disturbance {
                    stall: lasts,
                    lasts,
                    silent: true,
                    is_restart: false,
                },
                env,
            );
        }
        true
    }

    fn answer(&mut self, call: CallId, request: &Request, ply: usize, env: &mut Environment) {
        let asked = client_model::call(request);
        let id = asked.subject.as_str();
        let turn = |env: &Environment| {
            let referee = &env.world.record.games.get(id)?.referee;
            Some((referee.plies(), referee.last_move_at()))
        };
        let before = turn(env);
        let reply = env.world.answer(&asked);
        match (request, &reply) {
            (Request::Move { .. }, _) if turn(env) != before => {
                if let (Some(game), Some((plies, began))) = (self.games.get_mut(id), before) {
                    env.findings.late_moves += u64::from(plies != ply);
                    game.moved(began, env);
                }
            }
            (Request::CreateChallenge(..), Reply::Json(200, challenge)) => {
                (self.challengers).challenged(challenge["id"].as_str().expect("an id"), env);
            }
            (Request::Decline(..), Reply::Json(200, _)) => self.challengers.declined(id, env),
            (Request::JoinArena(_), _) => {
                (self.arena.iter()).for_each(|arena| arena.audit_join(&reply, env))
            }
            (_, Reply::Json(429, cause)) => {
                (env.findings).check(false, Violation::RateLimited, || {
                    format!("{request:?}: {cause}")
                });
            }
            _ => {}
        }
        match reply {
            Reply::Stream(stream) => open(stream, call, env),
            Reply::Snapshot(snapshot) => {
                let gap = env.queue.log_seconds(0.0005, 0.05);
                (env.queue).for_server(gap, ServerEvent::Subscribe(call, snapshot));
            }
            reply => {
                // The lines that a request causes leave before its reply.
                self.carry_out(env);
                (env.link).reply(call, client_model::reply(request, reply), env.queue);
            }
        }
    }

    /// Opens a game's stream, whose `gameFull` takes a while longer.
    fn subscribe(&mut self, call: CallId, snapshot: Box<GameSnapshot>, env: &mut Environment) {
        if let Some(game) = self.games.get_mut(&snapshot.id)
            && env.world.is_outdated(&snapshot)
        {
            let move_lost_in_the_gap = Disturbance {
                stall: Duration::from_secs(1),
                lasts: Duration::ZERO,
                silent: false,
                is_restart: false,
            };
            game.disturb(move_lost_in_the_gap, env);
        }
        let stream = env.world.open(StreamTarget::Game(&snapshot.id));
        open(stream, call, env);
        let (least, most) = env.scenario.snapshot_seconds;
        let building = env.queue.log_seconds(least, most);
        (env.queue).for_server(building, ServerEvent::SendSnapshot(stream, snapshot));
    }

    fn visit(&mut self, env: &mut Environment) {
        // The bot cannot keep a slot for an arena that it has not been told of.
        if !self
            .arena
            .as_ref()
            .is_some_and(|arena| arena.awaits_order(env))
        {
            self.challengers.visit(env);
        }
        let wait = (env.scenario.visitor_interval).mul_f64(2.0 * env.queue.rng.f64());
        env.queue.for_server(wait, ServerEvent::Visitor);
    }

    fn carry_out(&mut self, env: &mut Environment) {
        while let Some(output) = env.world.poll_output() {
            match output {
                Output::Line(line) => {
                    let call = env.streams[&line.stream];
                    if env.link.is_open(call) {
                        let item = client_model::line(line.json, line.game.is_none());
                        env.link.line(call, item, env.queue);
                    }
                }
                Output::Closed(stream) => {
                    let call = env.streams.remove(&stream).expect("an open stream");
                    env.link.line(call, StreamItem::End(None), env.queue);
                }
                Output::GameStarted(id) => self.game_started(id, env),
                Output::GameChanged(id) => self.game_changed(id, env),
                Output::GameEnded(id) => _ = self.games.remove(&id).map(|game| game.ended(env)),
            }
        }
    }

    fn game_started(&mut self, id: String, env: &mut Environment) {
        let opponent = Opponent::draw(&id, env);
        (self.games).insert(id.clone(), GameAudit::new(&id, opponent, env));
        env.findings.games += 1;
        if env.findings.games >= env.scenario.games {
            self.close(env);
        }
        audit_color(&id, env);
        self.audit_load(&id, env);
        self.game_changed(id, env);
    }

    /// A game has started, and must fit beside the others.
    fn audit_load(&self, id: &str, env: &mut Environment) {
        let all = &env.world.record.games;
        let is_pairing = all[id].terms.tournament.is_some();
        let games = (self.games.keys().map(|id| &all[id]))
            .filter(|game| !is_pairing || game.bot_moves.len() <= LONG_GAME_MOVES);
        let half_a_minute = TimeControl::Clock {
            limit: 30,
            increment: 0,
        };
        let fastest = games
            .clone()
            .filter(|game| game.terms.time == half_a_minute);
        let (is_carried, has_slot) = (
            fastest.count() <= 2,
            games.count() <= env.scenario.concurrency,
        );
        (env.findings).check(has_slot, Violation::OverConcurrency, || id.to_owned());
        (env.findings).check(is_carried, Violation::Overloaded, || id.to_owned());
    }

    fn game_changed(&mut self, id: String, env: &mut Environment) {
        let game = &env.world.record.games[&id];
        let (referee, plies) = (&game.referee, game.referee.plies());
        if let Some(audit) = self.games.get_mut(&id)
            && referee.is_live()
            && audit.seen_plies.replace(plies) != Some(plies)
        {
            audit.opponent.begin_turn(game, env.queue);
            if game.is_bots_turn() && referee.is_under_way() {
                let clock = referee.remaining(game.bot_color, env.queue.now);
                (env.queue).for_server(clock, ServerEvent::FlagFall(id.clone(), plies));
            }
        }
        if let Some(moment) = env.world.next_timer(&id) {
            (env.queue).at(moment, Scheduled::Server(ServerEvent::Timer(id)));
        }
    }
}

fn open(stream: StreamId, call: CallId, env: &mut Environment) {
    env.streams.insert(stream, call);
    env.link.open(call, env.queue);
}

/// Their ids, and whether the bot sent them.
fn pending_challenges<'a>(env: &'a Environment) -> impl Iterator<Item = (&'a str, bool)> {
    (env.world.record.challenges.values())
        .filter(|challenge| challenge.status == ChallengeStatus::Pending)
        .map(|challenge| (challenge.id.as_str(), challenge.outgoing))
}
