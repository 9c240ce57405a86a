//! The I/O around one game's machine. It waits for all of its sources at once, and for no one of
//! them alone.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use tokio::sync::{Notify, mpsc};
use tokio::task::{AbortHandle, JoinSet};

use crate::bot::GameSetup;
use crate::bot::alarm::{self, Alarm};
use crate::bot::game::machine::Machine;
use crate::bot::game::{Action, Ending, Input, News, Step};
use crate::bot::runtime::Shared;
use crate::bot::runtime::search_pool::Job;
use crate::lichess::{Error, GameEvent, GameFull, GameId, GameInfo, Stream};

/// How long the last requests of a game may take once it has ended. Letting a mating move get its
/// reply keeps the connection for the next game.
const LINGER: Duration = Duration::from_secs(5);

type Opened = Result<(Stream<GameEvent>, Box<GameFull>), Error>;

pub(in crate::bot) struct GameTask {
    id: GameId,
    shared: Arc<Shared>,
    machine: Machine,
    news: mpsc::UnboundedSender<(GameId, News)>,
    stream: Option<Stream<GameEvent>>,
    opening: Option<BoxFuture<'static, Opened>>,
    has_opened: bool,
    search: Option<Job>,
    findings: (mpsc::UnboundedSender<Input>, mpsc::UnboundedReceiver<Input>),
    requests: JoinSet<Input>,
    last_post: Option<AbortHandle>,
}

impl GameTask {
    pub fn new(
        shared: Arc<Shared>,
        info: GameInfo,
        setup: GameSetup,
        news: mpsc::UnboundedSender<(GameId, News)>,
    ) -> Self {
        let (me, lag) = (shared.me.clone(), shared.traffic().lag.clone());
        Self {
            id: info.id.clone(),
            machine: Machine::new(info, me, setup, lag, fastrand::u64(..), Instant::now()),
            shared,
            news,
            stream: None,
            opening: None,
            has_opened: false,
            search: None,
            findings: mpsc::unbounded_channel(),
            requests: JoinSet::new(),
            last_post: None,
        }
    }

    pub async fn run(mut self, recheck: &Notify) -> Ending {
        let mut input = Input::Tick;
        loop {
            let is_visible = !matches!(input, Input::Line(None) | Input::MoveAnswered(..));
            let (actions, wake) = self.step(input);
            for action in actions {
                if let Some(ending) = self.perform(action) {
                    let mut requests = self.requests;
                    let replies = async move { while requests.join_next().await.is_some() {} };
                    tokio::spawn(tokio::time::timeout(LINGER, replies));
                    return ending;
                }
            }
            if let Some(view) = self.machine.view().filter(|_| is_visible) {
                self.shared.publisher.show_game(Arc::new(view.clone()));
            }
            input = self.next_input(recheck, wake).await;
        }
    }

    fn step(&mut self, input: Input) -> (Vec<Action>, Option<Instant>) {
        let shared = &self.shared;
        let (settings, levels, status) = (
            shared.settings(),
            shared.levels(),
            shared.publisher.snapshot(),
        );
        let traffic = shared.traffic();
        let now = Instant::now();
        let mut step = Step {
            alarm: Alarm::new(now),
            settings: &settings,
            timings: &shared.timings,
            levels: &levels,
            status: &status,
            paused_until: traffic.paused_until,
            move_gap: traffic.move_gap(now),
            actions: Vec::new(),
        };
        drop(traffic);
        self.machine.handle(input, &mut step);
        (step.actions, step.alarm.wake)
    }

    async fn next_input(&mut self, recheck: &Notify, wake: Option<Instant>) -> Input {
        let (opening, stream) = (&mut self.opening, &mut self.stream);
        tokio::select! {
            // What the server has said comes before anything that we might do.
            biased;
            Some(opened) = async { Some(opening.as_mut()?.await) } => {
                self.opening = None;
                opened.map_or_else(Input::OpenFailed, |(stream, full)| {
                    self.stream = Some(stream);
                    Input::Opened(full)
                })
            }
            Some(line) = async { Some(stream.as_mut()?.next().await) } => match line {
                Some(Ok(line)) => Input::Line(line),
                broken => {
                    self.stream = None;
                    Input::StreamLost(broken.and_then(Result::err))
                }
            },
            Some(input) = self.findings.1.recv() => input,
            Some(reply) = self.requests.join_next() => reply.unwrap_or(Input::Tick),
            () = recheck.notified() => Input::Recheck,
            () = alarm::sleep(wake) => Input::Tick,
        }
    }

    fn perform(&mut self, action: Action) -> Option<Ending> {
        let (shared, id) = (Arc::clone(&self.shared), self.id.clone());
        match action {
            Action::Open { timeout } => {
                if std::mem::replace(&mut self.has_opened, true) {
                    shared
                        .publisher
                        .update(|all| all.counters.game_reconnects += 1);
                }
                self.opening = Some(Box::pin(open(shared, id, timeout)));
            }
            Action::Post {
                ticket,
                mv,
                draw,
                timeout,
                delay,
            } => {
                let post = self.requests.spawn(async move {
                    let result = shared
                        .client
                        .play(&id, &mv.lichess_uci(), draw, timeout)
                        .await;
                    Input::MoveAnswered(ticket, shared.observe_move(result))
                });
                self.last_post = Some(post);
                self.shared.traffic().moved(Instant::now());
                self.shared.publisher.update(|all| match delay {
                    Some(delay) => all.counters.move_delay.record(delay),
                    None => all.counters.move_retries += 1,
                });
            }
            Action::Withdraw => self.last_post.iter().for_each(AbortHandle::abort),
            Action::Search(ticket, search) => {
                let findings = self.findings.0.clone();
                let listener = move |finding| drop(findings.send(Input::Found(ticket, finding)));
                self.search = None;
                self.search = Some(shared.cores.submit(search, listener));
            }
            Action::PonderHit => self.search.iter().for_each(Job::hit),
            Action::CancelSearch => self.search = None,
            Action::Command(command) => {
                self.requests.spawn(async move {
                    match shared.observe(shared.client.command(&id, command).await) {
                        Ok(()) => Input::Tick,
                        Err(error) => Input::CommandFailed(command, error),
                    }
                });
            }
            Action::Say(room, text) => shared.voice.say(&id, room, text),
            Action::Measured(sample) => {
                shared.traffic().lag.record(sample);
                let lag = shared.traffic().lag.measured();
                shared.publisher.update(|all| all.lag = lag);
            }
            Action::Tell(news) => drop(self.news.send((id, news))),
            Action::End(ending) => return Some(ending),
        }
        None
    }
}

/// A stream counts as open once it has sent its `gameFull`.
async fn open(shared: Arc<Shared>, id: GameId, timeout: Duration) -> Opened {
    let first_line = async {
        let mut stream = shared.observe(shared.client.game(&id, timeout).await)?;
        while let Some(line) = stream.next().await {
            if let Some(GameEvent::GameFull(full)) = line? {
                return Ok((stream, full));
            }
        }
        Err(Error::Interrupted(
            "the stream ended before its first line".to_owned(),
        ))
    };
    (tokio::time::timeout(timeout, first_line).await).unwrap_or(Err(Error::TimedOut))
}
