//! The server: its proxy's limit, the event stream, challenges, an arena and the games.

mod challenges;
mod correspondence;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{from_value, json};

use self::challenges::{Crossing, OpenChallenge};
use self::correspondence::IdleGame;
use super::event_queue::ServerEvent;
use super::findings::Violation;
use super::game_model::{Environment, GameModel, SETTLING};
use super::oracle::{Calm, Disturbance};
use super::scenario::GameSource;
use dropmate_bot::CallId;
use dropmate_lichess::TokenBucket;
use dropmate_lichess::{ChallengeId, Error, Event, GameId, GamePage};
use dropmate_lichess::{Reply, Request, StreamItem};

pub(super) const ARENA: &str = "arena001";
const LONGEST_LIST: usize = 50;
const KEEP_ALIVE: Duration = Duration::from_secs(7);

/// The front proxy: 3 requests a second, and a burst of 20.
const PROXY: (u32, Duration) = (20, Duration::from_nanos(333_333_334));

pub(super) struct ServerModel {
    source: GameSource,
    concurrency: usize,
    visitor_interval: Duration,
    proxy: TokenBucket,
    /// Until then, new game streams get a 429.
    pub refuses_streams_until: Instant,
    /// Until then, the bot may turn any challenge down.
    pub paused_until: Instant,
    pub events: Option<CallId>,
    challenges: BTreeMap<ChallengeId, OpenChallenge>,
    /// Challenges that a newer one has replaced, and when.
    replaced: BTreeMap<ChallengeId, (Instant, Calm)>,
    crossings: Vec<Crossing>,
    idle: BTreeMap<GameId, IdleGame>,
    /// Real-time games whose first stream has not been asked for, and when they started.
    unopened: BTreeMap<GameId, (Instant, Calm)>,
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
    pub fn new(env: &mut Environment) -> Self {
        let scenario = env.scenario;
        env.queue.for_server(KEEP_ALIVE, ServerEvent::KeepAlive);
        env.queue.for_server(KEEP_ALIVE, ServerEvent::Visitor);
        Self {
            source: scenario.source,
            concurrency: scenario.concurrency,
            visitor_interval: scenario.visitor_interval,
            proxy: TokenBucket::new(PROXY.0, PROXY.1, env.queue.now),
            refuses_streams_until: env.queue.now,
            paused_until: env.queue.now,
            events: None,
            challenges: BTreeMap::new(),
            replaced: BTreeMap::new(),
            crossings: Vec::new(),
            idle: (0..scenario.correspondence_games)
                .map(IdleGame::new)
                .map(|game| (game.info.id.clone(), game))
                .collect(),
            unopened: BTreeMap::new(),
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

    pub fn finished_games(&self) -> impl Iterator<Item = &GameModel> {
        self.finished.values()
    }

    /// While the bot is away its own challenges lapse, and the account plays a game without it.
    pub fn bot_killed(&mut self, env: &mut Environment) {
        self.challenges.retain(|_, open| !open.is_ours);
        let clock = (Duration::from_secs(60), Duration::ZERO);
        let mut game = GameModel::start(&self.new_id(), "stranger", clock, None, env);
        game.play_unseen(env);
        self.finished.insert(game.info.id.clone(), game);
    }

    pub fn game_streams(&self) -> Vec<CallId> {
        let idle = self.idle.values().map(|game| game.stream);
        (self.live.values().map(|game| game.stream).chain(idle))
            .flatten()
            .collect()
    }

    pub fn disturb(&mut self, what: Disturbance, env: &Environment) {
        let now = env.queue.now;
        self.disturbance = Some((what, now + what.lasts));
        (self.live.values_mut()).for_each(|game| game.disturb(what, env.link.round_trip(now), now));
    }

    pub fn handle(&mut self, event: ServerEvent, env: &mut Environment) {
        match event {
            ServerEvent::Request(call, request, ply) => self.request(call, request, ply, env),
            ServerEvent::SnapshotReady(id, call) => self.game(&id).snapshot_ready(call, env),
            ServerEvent::OpponentMoves(id, ply) => self.game(&id).opponent_moves(ply, env),
            ServerEvent::OpponentGone(id, ply, seconds) => {
                self.game(&id).opponent_gone(ply, seconds, env)
            }
            ServerEvent::FlagCheck(id) => self.game(&id).check_flag(env),
            ServerEvent::KeepAlive => {
                for stream in self.game_streams().into_iter().chain(self.events) {
                    env.link.line(stream, StreamItem::KeepAlive, env.queue);
                }
                env.queue.for_server(KEEP_ALIVE, ServerEvent::KeepAlive);
            }
            ServerEvent::Visitor => self.visitor(env),
            ServerEvent::Challenge(step) => self.challenge_step(step, env),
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

    fn request(&mut self, call: CallId, request: Request, ply: usize, env: &mut Environment) {
        let now = env.queue.now;
        if env.link.outage(now).is_some() {
            return;
        }
        let admitted = self.proxy.take(now);
        let is_bunched = env.link.is_unsteady(now);
        match &request {
            Request::GameStream(id) if !self.idle.contains_key(id) => {
                self.unopened.remove(id);
                self.game(id).audit_reopening(env)
            }
            Request::Move { game: id, .. } | Request::Command(id, _) | Request::Chat(id, ..)
                if !self.idle.contains_key(id) =>
            {
                self.game(id).audit_first_request(env)
            }
            _ => {}
        }
        (env.findings).check(admitted || is_bunched, Violation::RateLimited, || {
            format!("{request:?}")
        });
        let reply = match request {
            _ if !admitted => Err(rate_limited()),
            Request::GameStream(id) if self.idle.contains_key(&id) => {
                self.audit_idle_stream(env);
                if now >= self.refuses_streams_until
                    && let Some(game) = self.idle.get_mut(&id)
                {
                    return game.open_stream(call, env);
                }
                Err(rate_limited())
            }
            Request::GameStream(id) if now < self.refuses_streams_until => {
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
            Request::GameStream(id) => return self.game(&id).open_stream(call, env),
            Request::EventStream => return self.open_events(call, env),
            request => self.answer(request, ply, env),
        };
        env.link.reply(call, reply, env.queue);
    }

    /// Carries out a request that opens no stream.
    fn answer(
        &mut self,
        request: Request,
        ply: usize,
        env: &mut Environment,
    ) -> Result<Reply, Error> {
        let account = |id: String| {
            let perfs = json!({"crazyhouse": {"games": 100, "rating": 1500}});
            let profile = json!({"bio": "Plays crazyhouse."});
            from_value(json!({"id": id, "title": "BOT", "perfs": perfs, "profile": profile}))
                .expect("an account")
        };
        let done = |()| Reply::Done;
        Ok(match request {
            Request::Move { game, mv, .. } => done(self.game(&game).our_move(mv, ply, env)?),
            Request::Command(id, command) => done(self.game(&id).command(command, env)?),
            Request::Playing => {
                let idle = self.idle.values().map(|game| game.info.clone());
                let games = self.live.values().map(GameModel::list_entry).chain(idle);
                Reply::Playing(games.take(LONGEST_LIST).collect())
            }
            Request::Account => Reply::Account(Box::new(account("me".to_owned()))),
            Request::TokenInfo => Reply::TokenInfo(from_value(json!({"scopes": "bot:play"})).ok()),
            Request::Users(_) => Reply::Users(Vec::new()),
            Request::OnlineBots if self.is_closing => Reply::OnlineBots(Vec::new()),
            Request::OnlineBots => {
                // Half of the ids sort before ours.
                let ids = (0..20).flat_map(|n| [format!("bot{n}"), format!("zbot{n}")]);
                Reply::OnlineBots(ids.map(account).collect())
            }
            Request::ExportGame(id) => match self.idle.get(&id) {
                Some(game) => Reply::Game(Box::new(game.export())),
                None => Reply::Game(Box::new(self.game(&id).export())),
            },
            Request::ExportGames {
                since, until, max, ..
            } => {
                let period = since..until.unwrap_or(u64::MAX);
                let games = self.finished.values().rev();
                let games = games
                    .filter(|game| period.contains(&game.created_at()))
                    .take(max);
                Reply::Games(GamePage {
                    oldest: games.clone().map(GameModel::created_at).min(),
                    games: games.map(|game| Ok(game.export())).collect(),
                })
            }
            Request::CreateChallenge(user, terms) => {
                Reply::Challenge(Box::new(self.create(user.as_str(), &terms, env)?))
            }
            Request::Accept(id) => done(self.accept(&id, env)?),
            Request::Decline(id, _) => done(self.decline(&id, env)?),
            Request::Cancel(id) => done(self.cancel(&id, env)?),
            Request::Arena(_) => {
                let arena = json!({
                    "variant": "crazyhouse", "botsAllowed": true, "secondsToFinish": 86_400,
                    "clock": {"limit": 180, "increment": 2}, "me": {"withdraw": !self.in_arena},
                });
                Reply::Arena(Some(serde_json::from_value(arena).expect("an arena")))
            }
            Request::JoinArena(_) => {
                self.in_arena = true;
                Reply::Done
            }
            Request::WithdrawArena(_) => {
                self.in_arena = false;
                Reply::Done
            }
            Request::Chat(..) | Request::Ping(_) | Request::JoinTeam(_) => Reply::Done,
            Request::EventStream | Request::GameStream(_) => {
                unreachable!("streams are opened by the caller")
            }
        })
    }

    fn open_events(&mut self, call: CallId, env: &mut Environment) {
        if let Some(old) = self.events.replace(call) {
            env.link.line(old, StreamItem::End(None), env.queue);
        }
        env.link.open(call, [], env.queue);
        let mut games: Vec<_> = (self.live.values().map(|game| game.info.clone()))
            .chain(self.idle.values().map(|game| game.info.clone()))
            .collect();
        env.queue.rng.shuffle(&mut games);
        let games = games.into_iter().map(|game| Event::GameStart { game });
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
        let name = format!("user{}", self.ids);
        if self.source != GameSource::Arena {
            self.visitor_challenges(&name, env);
        } else if self.live.is_empty() && self.in_arena {
            let (id, clock) = (self.new_id(), env.queue.choose(env.scenario.clocks));
            let clock = (Duration::from_secs(clock.0), Duration::from_secs(clock.1));
            self.add(GameModel::start(&id, &name, clock, Some(ARENA), env), env);
        }
        let wait = self.visitor_interval.mul_f64(2.0 * env.queue.rng.f64());
        env.queue.for_server(wait, ServerEvent::Visitor);
    }

    fn add(&mut self, mut game: GameModel, env: &mut Environment) {
        let now = env.queue.now;
        if let Some((what, _)) = self.disturbance.filter(|&(_, until)| now < until) {
            game.disturb(what, env.link.round_trip(now), now);
        }
        env.findings.games += 1;
        self.is_closing |= env.findings.games >= env.scenario.games;
        let has_slot = self.live.len() < self.concurrency;
        (env.findings).check(has_slot, Violation::OverConcurrency, || {
            game.info.id.to_string()
        });
        self.announce(
            Event::GameStart {
                game: game.info.clone(),
            },
            env,
        );
        self.unopened
            .insert(game.info.id.clone(), (now, self.calm(env)));
        self.live.insert(game.info.id.clone(), game);
        let fastest = self
            .live
            .values()
            .filter(|game| game.is_half_a_minute())
            .count();
        env.findings
            .check(fastest <= 2, Violation::Overloaded, || fastest.to_string());
    }

    /// A correspondence game's stream is asked for, so no real-time game may be waiting for its own.
    fn audit_idle_stream(&self, env: &mut Environment) {
        for (id, &(started, calm)) in &self.unopened {
            let holds = !has_had_time_to_act(started, calm, env);
            (env.findings).check(holds, Violation::CorrespondenceFirst, || id.to_string());
        }
    }

    /// Marks the present, to tell later whether the bot has been able to hear everything since.
    fn calm(&self, env: &Environment) -> Calm {
        let now = env.queue.now;
        let is_calm = self.events.is_some_and(|stream| env.link.is_open(stream))
            && !env.link.is_unsteady(now)
            && now >= self.paused_until
            && self
                .disturbance
                .is_none_or(|(_, until)| now >= until + SETTLING)
            && (env.findings.disturbances == 0 || now >= self.refuses_streams_until + SETTLING);
        Calm::new(is_calm, env.findings)
    }

    fn announce(&self, event: Event, env: &mut Environment) {
        if let Some(stream) = self.events {
            env.link
                .line(stream, StreamItem::Event(Box::new(event)), env.queue);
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

/// Whether the bot, undisturbed, has heard of what happened at `moment`, and its request has had
/// time to arrive. The event, a new connection and the request take 3.6 round trips at most.
fn has_had_time_to_act(moment: Instant, calm: Calm, env: &Environment) -> bool {
    calm.has_lasted(env.findings) && env.queue.now > moment + 4 * env.link.usual_round_trip()
}

fn rate_limited() -> Error {
    Error::RateLimited {
        message: "too many requests".to_owned(),
        wait: None,
        key: None,
    }
}
