//! The run's arena: its terms, its pairings, and the checks on when the bot is in it.

use std::time::{Duration, Instant};

use dropmate_lichess::ArenaEntry;
use dropmate_sandbox::{Arena, Challenge, Player, Reply};

use super::environment::{Environment, SETTLING};
use super::event_queue::ServerEvent;
use super::findings::Violation;
use super::oracle::Calm;

const ID: &str = "arena001";

/// For how long the bot may stay out of an arena that would take it: it reads one every minute.
const LONGEST_ABSENCE: Duration = Duration::from_secs(90);

/// By the end of a pause of this length, the bot must have withdrawn.
const WITHDRAWAL_TIME: Duration = Duration::from_secs(30);

pub(super) struct ArenaModel {
    /// The arguments of the operator's `dropmate join`.
    pub entry: ArenaEntry,
    /// Since when the bot could have joined, and has not.
    absent_since: Option<(Instant, Calm)>,
}

impl ArenaModel {
    /// Some arenas are private, some are team battles, and most have yet to start.
    pub fn create(env: &mut Environment) -> Self {
        let (queue, (soonest, latest)) = (&mut *env.queue, env.scenario.arena_start_seconds);
        let password = queue.chance(0.3).then(|| "sesame".to_owned());
        let team = queue.chance(0.3).then(|| "our-team".to_owned());
        let terms = Arena {
            clock: queue.choose(env.scenario.clocks),
            starts_in: queue.log_seconds(soonest, latest),
            length: Duration::from_secs(60 * queue.rng.u64(20..=90)),
            password: password.clone(),
            teams: Vec::from_iter(team.clone()),
            ..Arena::default()
        };
        env.world.record.teams.extend(team.clone());
        env.world.set_arena(ID, terms);
        if env.scenario.has_joined_arena {
            env.world.record.arenas.push(ID.to_owned());
        }
        queue.for_server(Duration::ZERO, ServerEvent::Pairing);
        Self {
            entry: ArenaEntry {
                arena: ID.parse().expect("an id"),
                password,
                team: team.map(|team| team.parse().expect("an id")),
            },
            absent_since: None,
        }
    }

    /// Whether the arena is still to be played, and the bot has not stored the operator's order.
    pub fn awaits_order(&self, env: &Environment) -> bool {
        !is_finished(env) && env.disk.state.calendar.arenas.is_empty()
    }

    /// Whether the bot is in the arena, and so could be paired.
    pub fn has_bot(&self, env: &Environment) -> bool {
        !is_finished(env) && !env.world.record.arenas.is_empty()
    }

    /// Whether the bot may hold a slot for the arena, whose end it knows only to a few seconds.
    pub fn may_hold_slot(&self, env: &Environment) -> bool {
        env.queue.now < env.world.arenas[ID].ends_at + SETTLING
    }

    /// A round of pairings.
    pub fn pair(&mut self, env: &mut Environment) {
        self.audit_absence(env);
        if env.world.awaits_pairing(ID) {
            let (limit, increment) = env.world.arenas[ID].terms.clock;
            let terms = Challenge::by(Player::human("entrant")).clock(limit, increment);
            env.world.pair(terms.arena(ID));
        }
        if !is_finished(env) {
            let wait = env.queue.seconds(5.0, 40.0);
            env.queue.for_server(wait, ServerEvent::Pairing);
        }
    }

    /// The server has answered a join. Only the arena's end, which a join may just miss, excuses a
    /// refusal.
    pub fn audit_join(&self, reply: &Reply, env: &mut Environment) {
        let has_started = env.queue.now >= env.world.arenas[ID].starts_at;
        let is_granted = matches!(reply, Reply::Json(200, _)) || is_finished(env);
        (env.findings).check(has_started, Violation::JoinedTooSoon, String::new);
        (env.findings).check(is_granted, Violation::JoinRefused, || format!("{reply:?}"));
    }

    /// A pause of this length is ending.
    pub fn audit_pause(&self, length: Duration, env: &mut Environment) {
        let holds = length < WITHDRAWAL_TIME || !self.has_bot(env);
        (env.findings).check(holds, Violation::PausedInArena, || format!("{length:.0?}"));
    }

    fn audit_absence(&mut self, env: &mut Environment) {
        let (arena, now) = (&env.world.arenas[ID], env.queue.now);
        let is_absent = arena.is_running(now)
            && arena.pause_left(now).is_none()
            && !self.has_bot(env)
            && !self.awaits_order(env);
        (self.absent_since).take_if(|(_, calm)| !is_absent || !calm.has_lasted(env.findings));
        if is_absent {
            let (since, _) = *self.absent_since.get_or_insert((now, env.calm()));
            let holds = now < since + LONGEST_ABSENCE;
            (env.findings).check(holds, Violation::ArenaNotJoined, String::new);
        }
    }
}

fn is_finished(env: &Environment) -> bool {
    env.world.arenas[ID].is_finished(env.queue.now)
}
