//! The players who send and answer challenges, and the checks on how the bot treats them.

use std::collections::BTreeMap;
use std::time::Duration;

use dropmate_core::rules::Color;
use dropmate_sandbox::{Answer, Challenge, ChallengeStatus, Player, Status};

use super::environment::{Environment, SETTLING};
use super::event_queue::{ChallengeStep, ServerEvent};
use super::findings::Violation;
use super::oracle::Calm;
use super::scenario::BOT_NAME;

/// After this long, another dropmate whose id sorts first declines a crossed challenge.
const TIE_BREAK: Duration = Duration::from_secs(4);

/// The visitors who play rated games and choose their colour, White more often than Black.
const REGULARS: [&str; 2] = ["ann", "bob"];

/// Crossed challenges: ours to another bot, and that bot's simultaneous one to us.
#[derive(Debug)]
struct Crossing {
    ours: String,
    theirs: Option<String>,
    /// Whether the other bot accepts ours once we have declined theirs.
    waits_for_us: bool,
}

#[derive(Debug, Default)]
pub(super) struct Challengers {
    /// For each challenge, whether the bot was undisturbed when it was created.
    created: BTreeMap<String, Calm>,
    crossings: Vec<Crossing>,
    visitors: u32,
}

impl Challengers {
    /// Brings the bots online that matchmaking chooses from. Half of their ids sort before ours.
    pub fn new(env: &mut Environment) -> Self {
        for name in (0..20).flat_map(|n| [format!("bot{n}"), format!("zbot{n}")]) {
            let rival = (Player::bot(&name), Answer::Ignore);
            env.world.users.insert(name, rival);
        }
        Self::default()
    }

    pub fn step(&mut self, id: &str, step: ChallengeStep, env: &mut Environment) {
        match step {
            ChallengeStep::Withdraw => _ = env.world.cancel_challenge(id),
            ChallengeStep::Decline(reason) => _ = env.world.decline_challenge(id, reason),
            ChallengeStep::Accept => _ = env.world.accept_challenge(id),
            ChallengeStep::Repeat => self.repeat(id, env),
            ChallengeStep::Cross => self.cross(id, env),
            ChallengeStep::AuditCrossing => self.audit_crossing(id, env),
        }
    }

    pub fn visit(&mut self, env: &mut Environment) {
        self.visitors += 1;
        let name = if env.queue.chance(env.scenario.regular_visitors) {
            env.queue.choose(&REGULARS).to_owned()
        } else {
            format!("user{}", self.visitors)
        };
        self.challenge_by(Player::human(&name), env);
    }

    fn challenge_by(&mut self, visitor: Player, env: &mut Environment) {
        let (limit, increment) = env.queue.choose(env.scenario.clocks);
        let mut terms = Challenge::by(visitor).clock(limit, increment);
        if REGULARS.contains(&terms.player.name.as_str()) {
            let color = env
                .queue
                .choose(&[Color::White, Color::White, Color::Black]);
            terms = terms.rated().color(color);
        }
        if env.queue.chance(0.1) {
            terms = terms.variant("standard");
        }
        let id = self.create(terms, false, env);
        if env.queue.chance(env.scenario.repeated_challenges) {
            schedule(&id, ChallengeStep::Repeat, (0.01, 10.0), env);
        }
        if env.queue.chance(0.5) {
            schedule(&id, ChallengeStep::Withdraw, (5.0, 60.0), env);
        }
    }

    /// The bot has sent a challenge. Some bots send one of their own at the same moment.
    pub fn challenged(&mut self, id: &str, env: &mut Environment) {
        self.created.insert(id.to_owned(), env.calm());
        if !env.queue.chance(env.scenario.crossed_challenges) {
            if env.queue.chance(0.1) {
                schedule(id, ChallengeStep::Repeat, (0.5, 5.0), env);
            }
            return answer_at_leisure(id, env);
        }
        let sorts_first = env.world.record.challenges[id].terms.player.name.as_str() < BOT_NAME;
        let (decline, tie_break) = (ChallengeStep::Decline("later"), TIE_BREAK.as_secs_f64());
        let mut waits_for_us = false;
        // A client that accepts everything, one that declines while it has a challenge open, and
        // another dropmate.
        match env.queue.rng.u8(..3) {
            0 => schedule(id, ChallengeStep::Accept, (0.01, 1.0), env),
            1 => schedule(id, decline, (0.01, 1.0), env),
            _ if sorts_first => schedule(id, decline, (tie_break, tie_break), env),
            _ => waits_for_us = true,
        }
        schedule(id, ChallengeStep::Cross, (0.001, 0.3), env);
        schedule(id, ChallengeStep::AuditCrossing, (25.0, 25.0), env);
        self.crossings.push(Crossing {
            ours: id.to_owned(),
            theirs: None,
            waits_for_us,
        });
    }

    /// The bot has declined a challenge.
    pub fn declined(&self, id: &str, env: &mut Environment) {
        let waits = |it: &&Crossing| it.waits_for_us && it.theirs.as_deref() == Some(id);
        if let Some(crossing) = self.crossings.iter().find(waits) {
            schedule(&crossing.ours, ChallengeStep::Accept, (0.01, 1.0), env);
        }
    }

    /// Checks that the bot does not accept or cancel a replaced challenge, once it has had time to
    /// hear of the replacement.
    pub fn audit_replaced(&self, id: &str, env: &mut Environment) {
        let challenges = &env.world.record.challenges;
        if let Some(newer) = &challenges[id].replaced_by {
            let holds = !env.has_had_time_to_act(challenges[newer].created, self.created[newer]);
            (env.findings).check(holds, Violation::ReplacedChallengeKept, || id.to_owned());
        }
    }

    /// The sender of an open challenge sends another. For the bot's, that is `dropmate challenge`.
    fn repeat(&mut self, id: &str, env: &mut Environment) {
        let older = &env.world.record.challenges[id];
        if older.status != ChallengeStatus::Pending {
            return;
        }
        if !older.outgoing {
            return self.challenge_by(older.terms.player.clone(), env);
        }
        // The bot cannot keep a slot for a challenge that it does not hear of.
        if env.calm().has_lasted(env.findings) {
            let id = self.create(older.terms.clone(), true, env);
            answer_at_leisure(&id, env);
        }
    }

    fn cross(&mut self, ours: &str, env: &mut Environment) {
        let rival = env.world.record.challenges[ours].terms.player.clone();
        let theirs = self.create(Challenge::by(rival), false, env);
        schedule(&theirs, ChallengeStep::Withdraw, (20.0, 20.0), env);
        if let Some(crossing) = self.crossings.iter_mut().find(|it| it.ours == ours) {
            crossing.theirs = Some(theirs);
        }
    }

    fn audit_crossing(&mut self, ours: &str, env: &mut Environment) {
        for crossing in self.crossings.extract_if(.., |it| it.ours == ours) {
            let both = crossing.theirs.iter().chain([&crossing.ours]);
            let games = both.filter_map(|id| env.world.record.game(id)).count();
            let holds = games == 1 || !self.created[ours].has_lasted(env.findings);
            (env.findings).check(holds, Violation::CrossedChallenges, || {
                format!("{games} games from {ours}")
            });
        }
    }

    fn create(&mut self, terms: Challenge, outgoing: bool, env: &mut Environment) -> String {
        let id = env.world.create_challenge(terms, outgoing);
        self.created.insert(id.clone(), env.calm());
        id
    }
}

/// Checks a new rated game whose challenger chose White: their games as White may exceed those as
/// Black by one, and by one more for each kill, which can lose an unsaved choice. Aborted games do
/// not count, except one as Black whose abort the bot may not have heard of yet.
pub(super) fn audit_color(id: &str, env: &mut Environment) {
    let games = &env.world.record.games;
    let terms = &games[id].terms;
    if !terms.rated || terms.color != Some(Color::White) {
        return;
    }
    let known_until = env.queue.epoch_millis() - SETTLING.as_millis() as u64;
    let count = |color| {
        let chosen = (games.values())
            .filter(|game| game.terms.player == terms.player && game.terms.color == Some(color));
        let counted = chosen.filter(|game| {
            game.referee.status() != Status::Aborted
                || (color == Color::Black && game.ended_at > Some(known_until))
        });
        counted.count() as u64
    };
    let (white, black) = (count(Color::White), count(Color::Black));
    let holds = white <= black + 1 + env.findings.kills;
    (env.findings).check(holds, Violation::WhiteOutOfTurn, || {
        format!("{id}: White {white}, Black {black}")
    });
}

/// Some bots never answer, and some only after the challenge should have been cancelled.
fn answer_at_leisure(id: &str, env: &mut Environment) {
    let answer = match env.queue.rng.u8(..6) {
        0 => return,
        1 => ChallengeStep::Decline("generic"),
        _ => ChallengeStep::Accept,
    };
    schedule(id, answer, (1.0, 300.0), env);
}

/// Schedules `step` after a random time within `seconds`.
fn schedule(id: &str, step: ChallengeStep, seconds: (f64, f64), env: &mut Environment) {
    let delay = env.queue.log_seconds(seconds.0, seconds.1);
    (env.queue).for_server(delay, ServerEvent::Challenge(id.to_owned(), step));
}
