//! Challenges at the server, and the players who send and answer them.

use std::time::Duration;

use serde_json::{Value, from_value, json};

use super::{ServerModel, has_had_time_to_act};
use crate::event_queue::{ChallengeStep, ServerEvent};
use crate::findings::Violation;
use crate::game_model::{Environment, GameModel, refused};
use crate::oracle::Calm;
use dropmate_lichess::{
    Challenge, ChallengeId, Command, DeclineReason, Error, Event, NewChallenge, TimeControl,
};

/// After this long, another dropmate whose id sorts first declines a crossed challenge.
const TIE_BREAK: Duration = Duration::from_secs(4);

#[derive(Debug)]
pub(super) struct OpenChallenge {
    pub challenge: Challenge,
    pub is_ours: bool,
    /// Whether the bot can know of it: ours are lost with both their reply and their echo.
    pub is_known: bool,
}

/// Our challenge to a bot, and the one that it sent at the same moment.
#[derive(Debug)]
pub(super) struct Crossing {
    ours: ChallengeId,
    theirs: Option<ChallengeId>,
    /// Whether the other bot accepts ours once we have declined theirs.
    waits_for_us: bool,
    calm: Calm,
}

impl ServerModel {
    pub(super) fn challenge_step(&mut self, step: ChallengeStep, env: &mut Environment) {
        match step {
            ChallengeStep::Withdraw(id) => {
                if let Ok(challenge) = self.close(&id) {
                    self.announce(Event::ChallengeCanceled { challenge }, env);
                }
            }
            ChallengeStep::Decline(id, reason) => {
                if let Ok(mut challenge) = self.close(&id) {
                    challenge.decline_reason = Some(reason);
                    self.announce(Event::ChallengeDeclined { challenge }, env);
                }
            }
            ChallengeStep::Accept(id) => {
                if let Ok(challenge) = self.close(&id) {
                    self.start(&challenge, recipient(&challenge), env);
                }
            }
            ChallengeStep::Repeat(id) => self.repeat(&id, env),
            ChallengeStep::Cross(ours, rival) => self.cross(&ours, &rival, env),
            ChallengeStep::AuditCrossing(ours) => self.audit_crossing(&ours, env),
        }
    }

    pub(super) fn visitor_challenges(&mut self, name: &str, env: &mut Environment) {
        let variant = if env.queue.chance(0.1) {
            "standard"
        } else {
            "crazyhouse"
        };
        let id = self
            .challenge(
                name,
                "me",
                variant,
                env.queue.choose(env.scenario.clocks),
                env,
            )
            .id;
        if env.queue.chance(0.2) {
            schedule(ChallengeStep::Repeat(id.clone()), (0.01, 10.0), env);
        }
        if env.queue.chance(0.5) {
            schedule(ChallengeStep::Withdraw(id), (5.0, 60.0), env);
        }
    }

    /// Matchmaking's challenge. Some bots send one of their own at the same moment.
    pub(super) fn create(
        &mut self,
        rival: &str,
        terms: &NewChallenge,
        env: &mut Environment,
    ) -> Result<Challenge, Error> {
        let clock = seconds(terms.time_control).ok_or(refused("Invalid clock"))?;
        let challenge = self.challenge("me", rival, "crazyhouse", clock, env);
        let id = challenge.id.clone();
        if env.queue.chance(0.75) {
            if env.queue.chance(0.1) {
                schedule(ChallengeStep::Repeat(id.clone()), (0.5, 5.0), env);
            }
            answer_at_leisure(id, env);
            return Ok(challenge);
        }
        let decline = ChallengeStep::Decline(id.clone(), DeclineReason::Later);
        let mut waits_for_us = false;
        // A client that accepts everything, one that declines while it has a challenge open, and
        // another dropmate.
        match env.queue.rng.u8(..3) {
            0 => schedule(ChallengeStep::Accept(id.clone()), (0.01, 1.0), env),
            1 => schedule(decline, (0.01, 1.0), env),
            _ if rival < "me" => env
                .queue
                .for_server(TIE_BREAK, ServerEvent::Challenge(decline)),
            _ => waits_for_us = true,
        }
        schedule(
            ChallengeStep::Cross(id.clone(), rival.to_owned()),
            (0.001, 0.3),
            env,
        );
        schedule(ChallengeStep::AuditCrossing(id.clone()), (25.0, 25.0), env);
        self.crossings.push(Crossing {
            ours: id,
            theirs: None,
            waits_for_us,
            calm: self.calm(env),
        });
        Ok(challenge)
    }

    pub(super) fn accept(&mut self, id: &ChallengeId, env: &mut Environment) -> Result<(), Error> {
        if self.audit_replaced(id, env) {
            return Err(refused("The challenge has been canceled."));
        }
        let challenge = self.close(id)?;
        self.start(&challenge, challenge.challenger_name(), env);
        Ok(())
    }

    pub(super) fn decline(&mut self, id: &ChallengeId, env: &mut Environment) -> Result<(), Error> {
        self.close(id)?;
        let is_it = |it: &&Crossing| it.waits_for_us && it.theirs.as_ref() == Some(id);
        if let Some(crossing) = self.crossings.iter().find(is_it) {
            schedule(
                ChallengeStep::Accept(crossing.ours.clone()),
                (0.01, 1.0),
                env,
            );
        }
        Ok(())
    }

    /// Cancelling a challenge that has been accepted aborts its game, while that is possible.
    pub(super) fn cancel(&mut self, id: &ChallengeId, env: &mut Environment) -> Result<(), Error> {
        self.audit_replaced(id, env);
        let Some(game) = self.live.get_mut(&id.game()) else {
            return self.close(id).map(drop);
        };
        game.command(Command::Abort, env)?;
        if game.is_live() {
            return Err(refused("Missing opponentToken"));
        }
        Ok(())
    }

    /// The sender of an open challenge sends another. For ours, that is `dropmate challenge`.
    fn repeat(&mut self, id: &ChallengeId, env: &mut Environment) {
        let Some(open) = self.challenges.get(id) else {
            return;
        };
        let (from, to) = (open.challenge.challenger_name(), recipient(&open.challenge));
        if !open.is_ours {
            return self.visitor_challenges(&from, env);
        }
        // The bot cannot keep a slot for a challenge that it does not hear of.
        if let Some(clock) = seconds(open.challenge.time_control)
            && self.calm(env).has_lasted(env.findings)
        {
            let id = self.challenge(&from, &to, "crazyhouse", clock, env).id;
            answer_at_leisure(id, env);
        }
    }

    fn cross(&mut self, ours: &ChallengeId, rival: &str, env: &mut Environment) {
        let theirs = self.challenge(rival, "me", "crazyhouse", (180, 2), env).id;
        schedule(ChallengeStep::Withdraw(theirs.clone()), (20.0, 20.0), env);
        if let Some(crossing) = self.crossings.iter_mut().find(|it| it.ours == *ours) {
            crossing.theirs = Some(theirs);
        }
    }

    fn audit_crossing(&mut self, ours: &ChallengeId, env: &mut Environment) {
        for crossing in self.crossings.extract_if(.., |it| it.ours == *ours) {
            let games = (crossing.theirs.iter().chain([ours]).map(ChallengeId::game))
                .filter(|id| self.live.contains_key(id) || self.finished.contains_key(id))
                .count();
            let holds = games == 1 || !crossing.calm.has_lasted(env.findings);
            (env.findings).check(holds, Violation::CrossedChallenges, || {
                format!("{games} games from {ours}")
            });
        }
    }

    /// Returns whether the challenge has been replaced, which the bot should know in time.
    fn audit_replaced(&self, id: &ChallengeId, env: &mut Environment) -> bool {
        let Some((since, calm)) = self.replaced.get(id) else {
            return false;
        };
        let holds = !has_had_time_to_act(*since, *calm, env);
        (env.findings).check(holds, Violation::ReplacedChallengeKept, || id.to_string());
        true
    }

    /// Opens a challenge. An earlier one from the same player to the same one goes without an event.
    fn challenge(
        &mut self,
        from: &str,
        to: &str,
        variant: &str,
        clock: (u64, u64),
        env: &mut Environment,
    ) -> Challenge {
        let user = |id: &str| -> Value {
            json!({"id": id, "name": id, "title": id.contains("bot").then_some("BOT")})
        };
        let challenge: Challenge = from_value(json!({
            "id": self.new_id(), "challenger": user(from), "destUser": user(to), "variant": {"key": variant},
            "speed": "bullet", "timeControl": {"type": "clock", "limit": clock.0, "increment": clock.1},
        }))
        .expect("a challenge");
        let calm = self.calm(env);
        self.challenges.retain(
            |id,
             OpenChallenge {
                 challenge: older, ..
             }| {
                let is_replaced = older.challenger_name() == from && recipient(older) == to;
                self.replaced
                    .extend(is_replaced.then(|| (id.clone(), (env.queue.now, calm))));
                !is_replaced
            },
        );
        let is_ours = from == "me";
        let open = OpenChallenge {
            challenge: challenge.clone(),
            is_ours,
            is_known: !is_ours || env.link.outage(env.queue.now).is_none(),
        };
        self.announce(
            Event::Challenge {
                challenge: challenge.clone(),
            },
            env,
        );
        self.challenges.insert(challenge.id.clone(), open);
        challenge
    }

    fn close(&mut self, id: &ChallengeId) -> Result<Challenge, Error> {
        let open = self.challenges.remove(id);
        (open.map(|open| open.challenge))
            .ok_or_else(|| Error::NotFound("No such challenge".to_owned()))
    }

    fn start(&mut self, challenge: &Challenge, opponent: String, env: &mut Environment) {
        if let TimeControl::Clock { limit, increment } = challenge.time_control {
            let id = challenge.id.as_str();
            self.add(
                GameModel::start(id, &opponent, (limit, increment), None, env),
                env,
            );
        }
    }
}

/// Some bots never answer, and some only after the challenge should have been cancelled.
fn answer_at_leisure(id: ChallengeId, env: &mut Environment) {
    let answer = match env.queue.rng.u8(..6) {
        0 => return,
        1 => ChallengeStep::Decline(id, DeclineReason::Generic),
        _ => ChallengeStep::Accept(id),
    };
    schedule(answer, (1.0, 300.0), env);
}

/// Schedules `step` after a random time within `seconds`.
fn schedule(step: ChallengeStep, seconds: (f64, f64), env: &mut Environment) {
    let delay = env.queue.log_seconds(seconds.0, seconds.1);
    env.queue.for_server(delay, ServerEvent::Challenge(step));
}

fn recipient(challenge: &Challenge) -> String {
    challenge.dest_user.clone().unwrap_or_default().name
}

fn seconds(control: TimeControl) -> Option<(u64, u64)> {
    let TimeControl::Clock { limit, increment } = control else {
        return None;
    };
    Some((limit.as_secs(), increment.as_secs()))
}
