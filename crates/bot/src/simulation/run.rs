//! One run: the loop over the agenda, the disturbances, and the audit at the end.

use std::time::{Duration, Instant};

use super::agenda::{Agenda, Scheduled};
use super::driver::Driver;
use super::game_model::Environment;
use super::link_model::{LinkModel, Outage};
use super::oracle::Disturbance;
use super::regression::Regression;
use super::scenario::{GameSource, Scenario};
use super::server_model::{ARENA, ServerModel};
use super::tally::{Tally, Violation};

const MINUTE: Duration = Duration::from_secs(60);

/// Runs the scenario of `seed`, with a fault put in if one is given.
pub fn run(seed: u64, regression: Option<Regression>) -> Tally {
    let (mut agenda, mut tally) = (Agenda::new(seed), Tally::default());
    let scenario = Scenario::draw(&mut agenda);
    let mut link = LinkModel::new(scenario.round_trip);
    let mut env = Environment {
        agenda: &mut agenda,
        link: &mut link,
        tally: &mut tally,
    };
    let arenas = ARENA
        .parse()
        .ok()
        .filter(|_| scenario.source == GameSource::Arena);
    let now = env.agenda.now;
    let simulation = Simulation {
        server: ServerModel::new(&scenario, &mut env),
        bot: Driver::new(
            scenario.settings.clone(),
            arenas.into_iter().collect(),
            regression,
            &mut env,
        ),
        env,
        disturbance_interval: scenario.disturbance_interval,
        started: now,
        frozen_until: now,
    };
    simulation.run();
    for (_, details) in &mut tally.violations {
        *details = format!(
            "seed {seed}, round trip {:.0?}: {details}",
            scenario.round_trip
        );
    }
    tally
}

struct Simulation<'a> {
    server: ServerModel,
    bot: Driver,
    env: Environment<'a>,
    disturbance_interval: Duration,
    started: Instant,
    frozen_until: Instant,
}

impl Simulation<'_> {
    fn run(mut self) {
        self.schedule_disturbance(Duration::ZERO);
        self.run_until(600 * MINUTE, |simulation| simulation.server.is_closing);
        self.server.is_closing = true;
        self.run_until(120 * MINUTE, |simulation| simulation.server.is_idle());
        // Long enough for a dead stream to be noticed, and for the last disturbance to pass.
        self.run_until(3 * MINUTE, |_| false);
        let (slots, chat) = (self.bot.slots_used(), self.bot.unsent_chat());
        let is_idle = self.server.is_idle();
        let tally = &mut *self.env.tally;
        tally.check(slots == 0 || !is_idle, Violation::SlotLeftOver, || {
            slots.to_string()
        });
        tally.check(chat == 0, Violation::ChatDropped, || chat.to_string());

        if self.env.agenda.chance(0.3) {
            let until = self.env.agenda.now + Duration::from_secs(12);
            self.env.link.fail(Outage::Refusing, until, self.env.agenda);
        }
        self.bot.stop(&mut self.env);
        self.run_until(MINUTE, |simulation| simulation.bot.has_exited);
        let (left, tally) = (self.server.left_over(), self.env.tally);
        tally.check(self.bot.has_exited, Violation::NoExit, String::new);
        tally.check(left.is_empty(), Violation::DutyLeftOver, || left.join(", "));
    }

    fn run_until(&mut self, longest: Duration, is_done: impl Fn(&Self) -> bool) {
        let end = self.env.agenda.now + longest;
        while self.env.agenda.now < end && !is_done(self) {
            let wake = self
                .bot
                .next_wake()
                .map_or(end, |wake| wake.max(self.frozen_until));
            let event = self.env.agenda.next(wake.min(end));
            let now = self.env.agenda.now;
            let _time = tracing::info_span!("at", s = (now - self.started).as_secs_f32()).entered();
            match event {
                Some(event @ Scheduled::Bot(_)) if now < self.frozen_until => {
                    self.env.agenda.at(self.frozen_until, event);
                }
                Some(Scheduled::Bot(event)) => self.bot.handle(event, &mut self.env),
                Some(Scheduled::Server(event)) => self.server.handle(event, &mut self.env),
                Some(Scheduled::Disturbance) if !self.server.is_closing => self.disturb(),
                None if now >= self.frozen_until => self.bot.tick(&mut self.env),
                Some(Scheduled::Disturbance) | None => {}
            }
            if std::mem::take(&mut self.env.link.has_lost_a_move) {
                let (stall, silent) = (Duration::ZERO, true);
                self.server.disturb(
                    Disturbance {
                        stall,
                        lasts: stall,
                        silent,
                    },
                    &self.env,
                );
            }
        }
    }

    fn disturb(&mut self) {
        let (agenda, link) = (&mut *self.env.agenda, &mut *self.env.link);
        let (now, none) = (agenda.now, Duration::ZERO);
        let mut lasts = agenda.log_seconds(0.5, 30.0);
        // With the stall that it causes in games, and whether it is silent.
        let (name, in_games) = match agenda.rng.u8(..8) {
            0 => {
                link.fail(Outage::Refusing, now + lasts, agenda);
                ("the server is away", Some((lasts, false)))
            }
            1 => {
                link.fail(Outage::BlackHole, now + lasts, agenda);
                ("every packet is lost", Some((lasts, true)))
            }
            2 => {
                self.frozen_until = now + lasts;
                self.bot.freeze();
                ("the process is frozen", Some((lasts, false)))
            }
            3 => {
                lasts *= 4;
                link.slow_down(agenda.log_seconds(0.1, 2.0), now + lasts);
                ("the link is slow", Some((none, false)))
            }
            4 => {
                self.server
                    .game_streams()
                    .into_iter()
                    .for_each(|stream| link.kill(stream));
                ("the game streams die", Some((none, true)))
            }
            5 => {
                self.server
                    .events
                    .into_iter()
                    .for_each(|stream| link.kill(stream));
                ("the event stream dies", None)
            }
            6 => {
                link.loses_next_move = true;
                ("the next move is lost", None)
            }
            _ => {
                self.server.refuses_streams_until = now + lasts;
                ("new game streams get 429", None)
            }
        };
        tracing::warn!("disturbance for {lasts:.1?}: {name}");
        self.env.tally.disturbances += 1;
        if let Some((stall, silent)) = in_games {
            self.server.disturb(
                Disturbance {
                    stall,
                    lasts,
                    silent,
                },
                &self.env,
            );
        }
        self.schedule_disturbance(lasts);
    }

    fn schedule_disturbance(&mut self, after: Duration) {
        let agenda = &mut *self.env.agenda;
        let wait = self.disturbance_interval.mul_f64(2.0 * agenda.rng.f64());
        agenda.at(agenda.now + after + wait, Scheduled::Disturbance);
    }
}
