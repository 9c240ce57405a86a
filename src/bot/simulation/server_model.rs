//! The server: its proxy's limit, the event stream, challenges, an arena and the games.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, from_value, json};

use super::agenda::ServerEvent;
use super::game_model::{Environment, GameModel, refused};
use super::oracle::Disturbance;
use super::scenario::{GameSource, Scenario, draw_clock};
use super::tally::Violation;
use super::wire::{CallId, WireLine, WireReply, WireRequest};
use crate::bot::lobby::{Duty, LobbyRequest};
use crate::lichess::{Challenge, ChallengeId, Error, Event, GameId, TimeControl};
use crate::token_bucket::TokenBucket;

pub(super) const ARENA: &str = "arena001";
const GAMES_A_RUN: u64 = 25;
const KEEP_ALIVE: Duration = Duration::from_secs(7);

/// The front proxy: 3 requests a second, and a burst of 20.
const PROXY: (u32, Duration) = (20, Duration::from_nanos(333_333_334));

#[derive(Debug)]
struct OpenChallenge {
    challenge: Challenge,
    is_ours: bool,
    /// Whether the bot can know of it: ours are lost with both their reply and their echo.
    is_known: bool,
}

pub(super) struct ServerModel {
    source: GameSource,
    concurrency: usize,
    visitor_interval: Duration,
    proxy: TokenBucket,
    /// Until then, new game streams get a 429.
    pub refuses_streams_until: Instant,
    pub events: Option<CallId>,
    challenges: BTreeMap<ChallengeId, OpenChallenge>,
    live: BTreeMap<GameId, GameModel>,
    finished: BTreeMap<GameId, GameModel>,
    in_arena: bool,
    ids: u32,
    /// The disturbance that is going on, for games that start during it, and its end.
    disturbance: Option<(Disturbance, Instant)>,
    /// When the last game of the run has started, visitors stop coming.
    pub is_closing: bool,
}

impl ServerModel {
    pub fn new(scenario: &Scenario, env: &mut Environment) -> Self {
        env.agenda.for_server(KEEP_ALIVE, ServerEvent::KeepAlive);
        env.agenda.for_server(KEEP_ALIVE, ServerEvent::Visitor);
        Self {
            source: scenario.source,
            concurrency: scenario.settings.challenge.concurrency,
            visitor_interval: scenario.visitor_interval,
            proxy: TokenBucket::new(PROXY.0, PROXY.1, env.agenda.now),
            refuses_streams_until: env.agenda.now,
            events: None,
            challenges: BTreeMap::new(),
            live: BTreeMap::new(),
            finished: BTreeMap::new(),
            in_arena: scenario.source == GameSource::Arena,
            ids: 0,
            disturbance: None,
            is_closing: false,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.live.is_empty() && self.challenges.values().all(|open| !open.is_known)
    }

    /// What the bot has left open, in words.
    pub fn left_over(&self) -> Vec<String> {
        let challenges = self.challenges.iter().filter(|(_, open)| open.is_known);
        (challenges.map(|(id, _)| format!("challenge {id}")))
            .chain(self.live.keys().map(|id| format!("game {id}")))
            .chain(self.in_arena.then(|| "the arena".to_owned()))
            .collect()
    }

    pub fn game_streams(&self) -> Vec<CallId> {
        self.live.values().filter_map(|game| game.stream).collect()
    }

    pub fn disturb(&mut self, what: Disturbance, env: &Environment) {
        let now = env.agenda.now;
        self.disturbance = Some((what, now + what.lasts));
        (self.live.values_mut()).for_each(|game| game.disturb(what, env.link.round_trip(now), now));
    }

    pub fn handle(&mut self, event: ServerEvent, env: &mut Environment) {
        match event {
            ServerEvent::Request(call, request) => self.request(call, request, env),
            ServerEvent::SnapshotReady(id, call) => self.game(&id).snapshot_ready(call, env),
            ServerEvent::OpponentMoves(id, ply) => self.game(&id).opponent_moves(ply, env),
            ServerEvent::OpponentGone(id, ply, seconds) => {
                self.game(&id).opponent_gone(ply, seconds, env)
            }
            ServerEvent::FlagCheck(id) => self.game(&id).check_flag(env),
            ServerEvent::KeepAlive => {
                for stream in self.game_streams().into_iter().chain(self.events) {
                    env.link.line(stream, WireLine::KeepAlive, env.agenda);
                }
                env.agenda.for_server(KEEP_ALIVE, ServerEvent::KeepAlive);
            }
            ServerEvent::Visitor => self.visitor(env),
            ServerEvent::ChallengeDue(id) => self.challenge_due(&id, env),
        }
        while let Some(id) =
            (self.live.iter().find(|(_, game)| !game.is_live())).map(|(id, _)| id.clone())
        {
            let game = self.live.remove(&id).expect("it was just found");
            self.announce(
                Event::GameFinish {
                    game: game.info.clone(),
                },
                env,
            );
            self.finished.insert(id, game);
        }
    }

    fn request(&mut self, call: CallId, request: WireRequest, env: &mut Environment) {
        let now = env.agenda.now;
        if env.link.outage(now).is_some() {
            return;
        }
        let admitted = self.proxy.take(now);
        let is_bunched = env.link.is_unsteady(now);
        if let WireRequest::OpenGame(id) = &request {
            self.game(id).audit_reopening(env);
        }
        (env.tally).check(admitted || is_bunched, Violation::RateLimited, || {
            format!("{request:?}")
        });
        let reply = match request {
            _ if !admitted => Err(rate_limited()),
            WireRequest::OpenGame(id) if now < self.refuses_streams_until => {
                let (lasts, round_trip) =
                    (self.refuses_streams_until - now, env.link.round_trip(now));
                // The end of the refusals gives no sign.
                let refusal = Disturbance {
                    stall: lasts,
                    lasts,
                    silent: true,
                };
                self.game(&id).disturb(refusal, round_trip, now);
                Err(rate_limited())
            }
            WireRequest::OpenGame(id) => return self.game(&id).open_stream(call, env),
            WireRequest::OpenEvents => return self.open_events(call, env),
            WireRequest::Move(id, mv, ply) => self
                .game(&id)
                .our_move(mv, ply, env)
                .map(|()| WireReply::Ok),
            WireRequest::Command(id, command) => {
                self.game(&id).command(command, env).map(|()| WireReply::Ok)
            }
            WireRequest::Lobby(request) => self.lobby_request(request, env),
            WireRequest::Chat | WireRequest::Ping => Ok(WireReply::Ok),
        };
        env.link.reply(call, reply, env.agenda);
    }

    fn lobby_request(
        &mut self,
        request: LobbyRequest,
        env: &mut Environment,
    ) -> Result<WireReply, Error> {
        let account = |id: String| {
            let perfs = json!({"crazyhouse": {"games": 100, "rating": 1500}});
            from_value(json!({"id": id, "title": "BOT", "perfs": perfs})).expect("an account")
        };
        Ok(match request {
            LobbyRequest::GameList { .. } => {
                WireReply::Games(self.live.values().map(GameModel::list_entry).collect())
            }
            LobbyRequest::Account => WireReply::Accounts(vec![account("me".to_owned())]),
            LobbyRequest::Bots if self.is_closing => WireReply::Accounts(Vec::new()),
            LobbyRequest::Bots => {
                WireReply::Accounts((0..40).map(|n| account(format!("bot{n}"))).collect())
            }
            LobbyRequest::Create(offer) => {
                let TimeControl::Clock { limit, increment } = offer.challenge().time_control else {
                    return Err(refused("Invalid clock"));
                };
                let clock = (limit.as_secs(), increment.as_secs());
                let challenge = self.challenge("me", offer.user.as_str(), "crazyhouse", clock, env);
                // A late answer comes after the challenge should have been cancelled.
                let delay = env.agenda.log_seconds(1.0, 300.0);
                (env.agenda).for_server(delay, ServerEvent::ChallengeDue(challenge.id.clone()));
                WireReply::Challenge(Box::new(challenge))
            }
            LobbyRequest::Accept(id) => {
                let challenge = self.close(&id)?;
                self.start(id.as_str(), &challenge, challenge.challenger_name(), env);
                WireReply::Ok
            }
            LobbyRequest::Duty(duty) => {
                match duty {
                    Duty::Decline(id, _) | Duty::Cancel(id) => drop(self.close(&id)?),
                    Duty::Abort(_) => return Err(refused("Every game here is crazyhouse")),
                    Duty::LeaveArena(_) => self.in_arena = false,
                }
                WireReply::Ok
            }
        })
    }

    fn open_events(&mut self, call: CallId, env: &mut Environment) {
        if let Some(old) = self.events.replace(call) {
            env.link.line(old, WireLine::End, env.agenda);
        }
        env.link.open(call, WireReply::Ok, env.agenda);
        let games = (self.live.values()).map(|game| Event::GameStart {
            game: game.info.clone(),
        });
        let incoming = self.challenges.values().filter(|open| !open.is_ours);
        let challenges = incoming.map(|open| Event::Challenge {
            challenge: open.challenge.clone(),
        });
        games
            .chain(challenges)
            .for_each(|event| self.announce(event, env));
    }

    fn visitor(&mut self, env: &mut Environment) {
        if self.is_closing {
            return;
        }
        let (name, clock) = (format!("user{}", self.ids), draw_clock(env.agenda));
        if self.source != GameSource::Arena {
            let variant = if env.agenda.chance(0.1) {
                "standard"
            } else {
                "crazyhouse"
            };
            let challenge = self.challenge(&name, "me", variant, clock, env);
            if env.agenda.chance(0.5) {
                let patience = env.agenda.seconds(5.0, 60.0);
                (env.agenda).for_server(patience, ServerEvent::ChallengeDue(challenge.id));
            }
        } else if self.live.is_empty() && self.in_arena {
            let id = self.new_id();
            let clock = (Duration::from_secs(clock.0), Duration::from_secs(clock.1));
            self.add(GameModel::start(&id, &name, clock, Some(ARENA), env), env);
        }
        let wait = self.visitor_interval.mul_f64(2.0 * env.agenda.rng.f64());
        env.agenda.for_server(wait, ServerEvent::Visitor);
    }

    fn challenge(
        &mut self,
        from: &str,
        to: &str,
        variant: &str,
        clock: (u64, u64),
        env: &mut Environment,
    ) -> Challenge {
        let user = |id: &str| -> Value { json!({"id": id, "name": id}) };
        let challenge: Challenge = from_value(json!({
            "id": self.new_id(), "challenger": user(from), "destUser": user(to), "variant": {"key": variant},
            "speed": "bullet", "timeControl": {"type": "clock", "limit": clock.0, "increment": clock.1},
        }))
        .expect("a challenge");
        let is_ours = from == "me";
        let is_known = !is_ours || env.link.outage(env.agenda.now).is_none();
        self.announce(
            Event::Challenge {
                challenge: challenge.clone(),
            },
            env,
        );
        let open = OpenChallenge {
            challenge: challenge.clone(),
            is_ours,
            is_known,
        };
        self.challenges.insert(challenge.id.clone(), open);
        challenge
    }

    /// A visitor gives up, or a bot answers our challenge. Some never do.
    fn challenge_due(&mut self, id: &ChallengeId, env: &mut Environment) {
        let is_ours = self.challenges.get(id).is_some_and(|open| open.is_ours);
        if is_ours && env.agenda.chance(0.2) {
            return;
        }
        match self.close(id) {
            Ok(challenge) if !is_ours => self.announce(Event::ChallengeCanceled { challenge }, env),
            Ok(challenge) if env.agenda.chance(0.2) => {
                self.announce(Event::ChallengeDeclined { challenge }, env)
            }
            Ok(challenge) => {
                let opponent = challenge.dest_user.clone().unwrap_or_default().name;
                self.start(id.as_str(), &challenge, opponent, env);
            }
            Err(_) => {}
        }
    }

    fn close(&mut self, id: &ChallengeId) -> Result<Challenge, Error> {
        let open = self.challenges.remove(id);
        (open.map(|open| open.challenge))
            .ok_or_else(|| Error::NotFound("No such challenge".to_owned()))
    }

    fn start(&mut self, id: &str, challenge: &Challenge, opponent: String, env: &mut Environment) {
        if let TimeControl::Clock { limit, increment } = challenge.time_control {
            self.add(
                GameModel::start(id, &opponent, (limit, increment), None, env),
                env,
            );
        }
    }

    fn add(&mut self, mut game: GameModel, env: &mut Environment) {
        let now = env.agenda.now;
        if let Some((what, _)) = self.disturbance.filter(|&(_, until)| now < until) {
            game.disturb(what, env.link.round_trip(now), now);
        }
        env.tally.games += 1;
        self.is_closing |= env.tally.games >= GAMES_A_RUN;
        let has_slot = self.live.len() < self.concurrency;
        (env.tally).check(has_slot, Violation::OverConcurrency, || {
            game.info.id.to_string()
        });
        self.announce(
            Event::GameStart {
                game: game.info.clone(),
            },
            env,
        );
        self.live.insert(game.info.id.clone(), game);
        let fastest = self
            .live
            .values()
            .filter(|game| game.is_half_a_minute())
            .count();
        env.tally
            .check(fastest <= 2, Violation::Overloaded, || fastest.to_string());
    }

    fn announce(&self, event: Event, env: &mut Environment) {
        if let Some(stream) = self.events {
            env.link
                .line(stream, WireLine::Event(Box::new(event)), env.agenda);
        }
    }

    fn game(&mut self, id: &GameId) -> &mut GameModel {
        (self.live.get_mut(id).or(self.finished.get_mut(id))).expect("the bot invents no games")
    }

    fn new_id(&mut self) -> String {
        self.ids += 1;
        format!("id{:06}", self.ids)
    }
}

fn rate_limited() -> Error {
    Error::RateLimited {
        message: "too many requests".to_owned(),
        wait: None,
        key: None,
    }
}
