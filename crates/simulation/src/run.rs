//! One run: the loop over the event queue, the disturbances, and the audit at the end.

use std::time::{Duration, Instant};

use dropmate_bot::Input;
use dropmate_bot::policy::orders::{Order, OrderId};
use dropmate_sandbox::World;
use dropmate_sandbox::{Status, StreamTarget};
use dropmate_settings::Settings;

use super::disk_model::DiskModel;
use super::environment::Environment;
use super::event_queue::{EventQueue, Scheduled};
use super::findings::{Findings, Violation};
use super::link_model::{LinkModel, Outage};
use super::mutation::Mutation;
use super::oracle::Disturbance;
use super::process::Process;
use super::scenario::{DisturbanceKind, Scenario};
use super::server::Server;

const MINUTE: Duration = Duration::from_secs(60);

const ORDER_INTERVAL: Duration = Duration::from_secs(20);

/// What a new process needs before it hears of its games: a connection with two requests for the login,
/// and another for the event stream.
const LOGIN_ROUND_TRIPS: u32 = 7;

/// Runs the scenario that `seed` draws.
pub fn run(seed: u64) -> Findings {
    run_scenario(seed, Scenario::draw, None)
}

/// Runs the scenario that provokes `mutation`: with that fault put in, or as a control without it.
pub fn provoke(seed: u64, mutation: Mutation, is_control: bool) -> Findings {
    let fault = (!is_control).then_some(mutation);
    run_scenario(seed, |_| mutation.scenario(), fault)
}

pub(super) fn run_scenario(
    seed: u64,
    scenario: impl FnOnce(&mut EventQueue) -> Scenario,
    mutation: Option<Mutation>,
) -> Findings {
    let (mut queue, mut findings) = (EventQueue::new(seed), Findings::default());
    let scenario = scenario(&mut queue);
    let mut link = LinkModel::new(scenario.round_trip);
    let mut disk = DiskModel::new(queue.now);
    let options = Scenario::server_options(queue.rng.u64(..));
    let mut world = World::new(options, queue.now, queue.wall_clock());
    let mut env = Environment {
        streams: Default::default(),
        disturbance: None,
        refuses_streams_until: queue.now,
        paused_until: queue.now,
        world: &mut world,
        scenario: &scenario,
        queue: &mut queue,
        link: &mut link,
        disk: &mut disk,
        findings: &mut findings,
    };
    let mut simulation = Simulation {
        server: Server::new(&mut env),
        bot: None,
        frozen_until: env.queue.now,
        env,
        settings: scenario.settings(),
        mutation,
    };
    simulation.start_bot();
    simulation.run();
    for (_, details) in &mut findings.violations {
        *details = format!(
            "seed {seed}, round trip {:.0?}: {details}",
            scenario.round_trip
        );
    }
    findings
}

struct Simulation<'a> {
    server: Server,
    /// `None` between a kill and the restart.
    bot: Option<Process>,
    env: Environment<'a>,
    settings: Settings,
    mutation: Option<Mutation>,
    frozen_until: Instant,
}

impl Simulation<'_> {
    fn run(mut self) {
        if !self.env.scenario.disturbances.is_empty() {
            self.schedule_disturbance(Duration::ZERO);
        }
        let soon = self.env.queue.now + Duration::from_secs(2);
        self.env.queue.at(soon, Scheduled::NameArena);
        self.run_until(600 * MINUTE, |simulation| simulation.server.is_closing);
        self.server.close(&mut self.env);
        // The last disturbance passes.
        self.run_until(3 * MINUTE, |_| false);
        let stops_at_once = self.env.queue.chance(0.3);
        if !stops_at_once {
            self.run_until(120 * MINUTE, |simulation| simulation.is_idle());
            // Long enough for the longest back-off of the archive.
            self.run_until(6 * MINUTE, |_| false);
            self.audit_idle_bot();
        }
        self.stop_bot();
        self.audit_archive(stops_at_once);
    }

    fn start_bot(&mut self) {
        let settings = self.settings.clone();
        let bot = self
            .bot
            .insert(Process::start(settings, self.mutation, &mut self.env));
        bot.set_paused(false, &mut self.env);
    }

    fn kill_bot(&mut self, until: Instant) {
        self.count_caught_up();
        self.bot = None;
        self.env.findings.kills += 1;
        self.env.link.disconnect(until, self.env.queue);
        self.env.queue.clear_for_bot();
        self.env.disk.busy_until = self.env.queue.now;
        self.server.bot_killed(&mut self.env);
        self.env.queue.at(until, Scheduled::Restart);
    }

    fn resume_bot(&mut self, pause: Duration) {
        if let Some(arena) = &self.server.arena {
            arena.audit_pause(pause, &mut self.env);
        }
        if let Some(bot) = &mut self.bot {
            bot.set_paused(false, &mut self.env);
        }
    }

    /// The operator gives the order again until it is on the disk.
    fn name_arena(&mut self) {
        let Some(arena) =
            (self.server.arena.as_ref()).filter(|arena| arena.awaits_order(&self.env))
        else {
            return;
        };
        let now = self.env.queue.now;
        if let Some(bot) = self.bot.as_mut().filter(|_| now >= self.frozen_until) {
            let order = Order::Join(arena.entry.clone());
            bot.input(Input::Order(OrderId(0), order), &mut self.env);
        }
        self.env
            .queue
            .at(now + ORDER_INTERVAL, Scheduled::NameArena);
    }

    fn stop_bot(&mut self) {
        let is_idle = self.is_idle();
        if is_idle && self.env.queue.chance(0.3) {
            let until = self.env.queue.now + Duration::from_secs(12);
            self.env.link.fail(Outage::Refusing, until, self.env.queue);
        }
        if let Some(bot) = &mut self.bot {
            bot.is_stopping = true;
            bot.input(Input::Stop, &mut self.env);
        }
        self.run_until(
            if is_idle { MINUTE } else { 120 * MINUTE },
            Self::has_exited,
        );
        self.count_caught_up();
        let (has_exited, left) = (self.has_exited(), self.server.left_over(&self.env));
        let findings = &mut *self.env.findings;
        findings.check(has_exited, Violation::WrongExit, || "none".to_owned());
        findings.check(left.is_empty(), Violation::LeftOpen, || left.join(", "));
    }

    fn is_idle(&self) -> bool {
        self.server.is_idle(&self.env)
    }

    fn has_exited(&self) -> bool {
        self.bot.as_ref().is_some_and(|bot| bot.has_exited)
    }

    fn count_caught_up(&mut self) {
        let counters = self.bot.as_ref().map(|bot| bot.session.snapshot().counters);
        self.env.findings.caught_up += counters.map_or(0, |counters| counters.caught_up);
    }

    fn audit_idle_bot(&mut self) {
        let is_idle = self.is_idle();
        let for_arena = (self.server.arena.as_ref()).is_some_and(|it| it.may_hold_slot(&self.env));
        let (Some(bot), findings) = (&self.bot, &mut *self.env.findings) else {
            return;
        };
        let slots = bot.session.snapshot().slots.used;
        let holds = slots <= usize::from(for_arena) || !is_idle;
        findings.check(holds, Violation::SlotLeftOver, || slots.to_string());
        bot.audit.check_chat(findings);
    }

    /// A bot that `was_busy` when it was stopped may leave a game to its next run, which finds it in
    /// the journal or after the catch-up's mark.
    fn audit_archive(&mut self, was_busy: bool) {
        let (disk, findings) = (&*self.env.disk, &mut *self.env.findings);
        let games = self.env.world.record.games.values();
        for game in games.filter(|game| !game.referee.is_live()) {
            let (id, referee) = (&game.id.parse().expect("an id"), &game.referee);
            let is_to_be_kept = referee.status() != Status::Aborted;
            let is_journaled = disk.journal.contains_key(id);
            let will_be_found =
                is_journaled || disk.mark.is_some_and(|mark| mark <= game.created_at);
            let holds = match disk.archive.get(id) {
                Some(sheet) => {
                    is_to_be_kept
                        && sheet.status.key() == referee.status().wire().1
                        && sheet.our_color == game.bot_color
                        && sheet.game.moves() == referee.game().moves()
                }
                None => !is_to_be_kept || (was_busy && will_be_found),
            };
            findings.check(holds, Violation::GameNotArchived, || id.to_string());
            findings.check(
                was_busy || !is_journaled,
                Violation::JournalLeftOver,
                || id.to_string(),
            );
        }
    }

    fn run_until(&mut self, longest: Duration, is_done: impl Fn(&Self) -> bool) {
        let end = self.env.queue.now + longest;
        while self.env.queue.now < end && !is_done(self) && !self.has_exited() {
            let wake = self.bot.as_ref().and_then(|bot| bot.session.poll_timeout());
            let wake = wake.map_or(end, |wake| wake.max(self.frozen_until));
            let event = self.env.queue.next(wake.min(end));
            let now = self.env.queue.now;
            self.env.world.set_time(now);
            let seconds = (now - self.env.queue.started).as_secs_f32();
            let _time = tracing::info_span!("at", s = seconds).entered();
            match (event, &mut self.bot) {
                (Some(event @ Scheduled::Bot(_)), _) if now < self.frozen_until => {
                    self.env.queue.at(self.frozen_until, event);
                }
                (Some(Scheduled::Bot(event)), Some(bot)) => bot.handle(event, &mut self.env),
                (Some(Scheduled::Server(event)), _) => self.server.handle(event, &mut self.env),
                (Some(Scheduled::Disturbance), _) if !self.server.is_closing => self.disturb(),
                (Some(Scheduled::Restart), _) => self.start_bot(),
                (Some(Scheduled::Resume(pause)), _) => self.resume_bot(pause),
                (Some(Scheduled::NameArena), _) => self.name_arena(),
                (None, Some(bot)) if now >= self.frozen_until => {
                    bot.input(Input::Tick, &mut self.env)
                }
                (Some(Scheduled::Bot(_) | Scheduled::Disturbance) | None, _) => {}
            }
            if std::mem::take(&mut self.env.link.has_lost_a_move) {
                let (stall, silent) = (Duration::ZERO, true);
                self.server.disturb(
                    Disturbance {
                        stall,
                        lasts: stall,
                        silent,
                        is_restart: false,
                    },
                    &mut self.env,
                );
            }
        }
    }

    fn disturb(&mut self) {
        let events = self.env.call_of(StreamTarget::Events);
        let (queue, link) = (&mut *self.env.queue, &mut *self.env.link);
        let (now, none) = (queue.now, Duration::ZERO);
        let mut lasts = queue.log_seconds(0.5, 30.0);
        let kind = queue.choose(self.env.scenario.disturbances);
        // The stall that it causes in games, and whether it is silent.
        let in_games = match kind {
            DisturbanceKind::ServerAway => {
                link.fail(Outage::Refusing, now + lasts, queue);
                Some((lasts, false))
            }
            DisturbanceKind::BlackHole => {
                link.fail(Outage::BlackHole, now + lasts, queue);
                Some((lasts, true))
            }
            DisturbanceKind::Freeze => {
                self.frozen_until = now + lasts;
                self.bot.iter_mut().for_each(Process::freeze);
                Some((lasts, false))
            }
            DisturbanceKind::SlowLink => {
                lasts *= 4;
                link.slow_down(queue.log_seconds(0.1, 2.0), now + lasts);
                Some((none, false))
            }
            DisturbanceKind::DeadGameStreams => {
                let streams = self.env.streams.values().copied();
                (streams.filter(|&call| Some(call) != events)).for_each(|call| link.kill(call));
                Some((none, true))
            }
            DisturbanceKind::DeadEventStream => {
                events.into_iter().for_each(|call| link.kill(call));
                None
            }
            DisturbanceKind::LostMove => {
                link.loses_next_move = true;
                None
            }
            DisturbanceKind::Kill => {
                self.kill_bot(now + lasts);
                let login = LOGIN_ROUND_TRIPS * self.env.link.round_trip(now);
                Some((lasts + login, false))
            }
            DisturbanceKind::DiskFull => {
                lasts *= 4;
                self.env.disk.full_until = now + lasts;
                None
            }
            DisturbanceKind::DiskStall => {
                self.env.disk.busy_until = self.env.disk.busy_until.max(now) + lasts;
                None
            }
            DisturbanceKind::Pause => {
                lasts *= 4;
                self.env.paused_until = now + lasts;
                queue.at(now + lasts, Scheduled::Resume(lasts));
                if let Some(bot) = &mut self.bot {
                    bot.set_paused(true, &mut self.env);
                }
                None
            }
            DisturbanceKind::StreamsRefused => {
                self.env.refuses_streams_until = now + lasts;
                None
            }
        };
        tracing::warn!("disturbance for {lasts:.1?}: {kind:?}");
        self.env.findings.disturbances += 1;
        if let Some((stall, silent)) = in_games {
            self.server.disturb(
                Disturbance {
                    stall,
                    lasts,
                    silent,
                    is_restart: matches!(kind, DisturbanceKind::Kill),
                },
                &mut self.env,
            );
        }
        self.schedule_disturbance(lasts);
    }

    fn schedule_disturbance(&mut self, after: Duration) {
        let queue = &mut *self.env.queue;
        let wait = self
            .env
            .scenario
            .disturbance_interval
            .mul_f64(2.0 * queue.rng.f64());
        queue.at(queue.now + after + wait, Scheduled::Disturbance);
    }
}
