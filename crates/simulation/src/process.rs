//! One process of the bot: a `Session`, whose actions go to the models in place of the service's driver.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dropmate_bot::policy::controls::Controls;
use dropmate_bot::scoresheet::GameResult;
use dropmate_bot::{Action, CallId, GameSetup, Input, Now, SearchId, Session, Timings, Urgency};
use dropmate_lichess::Request;
use dropmate_settings::Settings;

use super::action_audit::{ActionAudit, view};
use super::analysis_model::AnalysisModel;
use super::engine_model::{OVERHEAD, SearchModel};
use super::environment::Environment;
use super::event_queue::{BotEvent, EventQueue};
use super::findings::Violation;
use super::mutation::Mutation;

pub(super) struct Process {
    pub session: Session,
    pub audit: ActionAudit,
    requests_per_minute: u32,
    mutation: Option<Mutation>,
    /// Added to the session's call ids on the network, so that no two processes share one.
    first_call: CallId,
    searches: BTreeMap<SearchId, SearchModel>,
    analyses: AnalysisModel,
    is_paused: bool,
    pub is_stopping: bool,
    pub has_exited: bool,
}

impl Process {
    pub fn start(
        mut settings: Settings,
        mutation: Option<Mutation>,
        env: &mut Environment,
    ) -> Self {
        let requests_per_minute = settings.lichess.requests_per_minute;
        let mut timings = Timings::default();
        mutation.inspect(|mutation| mutation.change_settings(&mut settings, &mut timings));
        let (setup, seed) = (
            Arc::new(|_: &_| GameSetup::default()),
            env.queue.rng.u64(..),
        );
        let mut process = Self {
            session: Session::new(settings.into(), timings, setup, seed, now(env.queue)),
            audit: ActionAudit::default(),
            requests_per_minute,
            mutation,
            first_call: env.findings.kills << 32,
            searches: BTreeMap::new(),
            analyses: AnalysisModel::default(),
            is_paused: false,
            is_stopping: false,
            has_exited: false,
        };
        process.input(Input::BookRead, env);
        process
    }

    pub fn set_paused(&mut self, paused: bool, env: &mut Environment) {
        self.is_paused = paused;
        self.input(
            Input::Controls(Controls {
                paused,
                ..Controls::default()
            }),
            env,
        );
    }

    /// The running searches get nowhere.
    pub fn freeze(&mut self) {
        (self.searches.values_mut()).for_each(|search| search.starved = true);
    }

    pub fn handle(&mut self, event: BotEvent, env: &mut Environment) {
        let input = match event {
            BotEvent::Reply(call, reply) if env.link.deliver(call, &reply, env.queue.now) => {
                Input::Reply(call - self.first_call, reply)
            }
            BotEvent::Reply(..) => return,
            BotEvent::Line(stream, item) => {
                let stream = stream - self.first_call;
                let expected = self.audit.read(stream, &item);
                self.input(Input::Stream(stream, item), env);
                if let Some((id, plies)) = expected {
                    ActionAudit::check_plies(&self.session, &id, plies, env.findings);
                }
                return;
            }
            BotEvent::SearchProgress(id) | BotEvent::SearchEnded(id) => {
                let Some(search) = self.searches.get(&id) else {
                    return;
                };
                let report = search.report();
                self.audit
                    .searched(search.request.game.position(), report.depth);
                if let BotEvent::SearchProgress(_) = event {
                    Input::SearchProgress(id, report)
                } else {
                    self.searches.remove(&id);
                    Input::SearchEnded(id, Ok(report))
                }
            }
            BotEvent::DiskJob(call, job) => {
                Input::Stored(call, env.disk.carry_out(job, env.queue.now))
            }
            BotEvent::CoreWanted(id) => return self.inputs(self.analyses.request(id), env),
            BotEvent::AnalysisEnded(id) => {
                let inputs = self.analyses.ended(id, env.queue);
                return self.inputs(inputs, env);
            }
            BotEvent::AdviceTimedOut(game) => {
                let inputs = self.analyses.timed_out(game);
                return self.inputs(inputs, env);
            }
        };
        self.input(input, env);
    }

    fn inputs(&mut self, inputs: impl IntoIterator<Item = Input>, env: &mut Environment) {
        inputs.into_iter().for_each(|input| self.input(input, env));
    }

    pub fn input(&mut self, mut input: Input, env: &mut Environment) {
        if let Some(mutation) = self.mutation {
            let is_early =
                matches!(input, Input::Stream(stream, _) if self.audit.is_opening(stream));
            input = mutation.change_input(input, is_early);
        }
        self.session.handle(now(env.queue), input);
        while let Some(action) = self.session.poll_action() {
            let changed = match self.mutation {
                Some(mutation) => mutation.change_action(action),
                None => Ok(action),
            };
            match changed {
                Ok(action) => self.perform(action, env),
                Err(outcome) => self.session.handle(now(env.queue), *outcome),
            }
        }
    }

    fn perform(&mut self, action: Action, env: &mut Environment) {
        match action {
            Action::Send {
                call,
                request,
                timeout,
            } => self.send(call, request, timeout, env),
            Action::Close(call) => {
                self.audit.closed(call);
                env.link.close(self.first_call + call);
            }
            Action::Store(call, job) => env.disk.enqueue(call, job, env.queue),
            Action::StartSearch { id, request, .. } => {
                let search = SearchModel::start(request, env.scenario.starved_searches, env.queue);
                match search.request.urgency {
                    Urgency::Ponder => env.queue.for_bot(OVERHEAD, BotEvent::SearchProgress(id)),
                    _ => env
                        .queue
                        .for_bot(search.duration, BotEvent::SearchEnded(id)),
                }
                self.searches.insert(id, search);
            }
            Action::PonderHit(id) => {
                if let Some(search) = self.searches.get(&id) {
                    let rest =
                        (search.started + search.duration).saturating_duration_since(env.queue.now);
                    env.queue.for_bot(rest, BotEvent::SearchEnded(id));
                }
            }
            Action::StopSearch(id @ SearchId::Analysis(_)) => {
                env.queue.for_bot(OVERHEAD, BotEvent::AnalysisEnded(id))
            }
            Action::StopSearch(id) => env.queue.for_bot(OVERHEAD, BotEvent::SearchEnded(id)),
            Action::FindAdvice(game) => self.analyses.advise(game.id.clone(), env.queue),
            Action::Learn(game)
                if matches!(game.result(), Some(GameResult::Lost | GameResult::Drawn)) =>
            {
                self.analyses.study(env.queue)
            }
            Action::GrantCore(id) => self.analyses.granted(id, env.queue),
            Action::Exit(outcome) => {
                self.has_exited = true;
                let holds = self.is_stopping && outcome.is_ok();
                (env.findings).check(holds, Violation::WrongExit, || format!("{outcome:?}"));
            }
            Action::Learn(_)
            | Action::Answer(..)
            | Action::Notify(..)
            | Action::FetchBlockList(_) => {}
        }
    }

    fn send(&mut self, call: CallId, request: Request, timeout: Duration, env: &mut Environment) {
        tracing::debug!("sending {request:?}, time-out {timeout:?}");
        self.audit
            .sent(call, &request, self.requests_per_minute, env);
        let mut ply = 0;
        match &request {
            Request::Move { game, .. } => {
                if let Some(game) = view(&self.session, game) {
                    self.audit.moved(&game, env);
                    ply = game.game.moves().len();
                }
            }
            Request::Accept(_) | Request::CreateChallenge(..) => {
                (env.findings).check(!self.is_paused, Violation::GameWhilePaused, || {
                    format!("{request:?}")
                });
            }
            _ => {}
        }
        (env.link).request(self.first_call + call, request, ply, timeout, env.queue);
    }
}

fn now(queue: &EventQueue) -> Now {
    Now {
        instant: queue.now,
        wall_clock: queue.wall_clock(),
    }
}
