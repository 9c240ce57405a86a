//! The task that does the I/O for one game's state machine. It waits on all its sources in one
//! `select!`, so a slow one cannot hold up the others.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use super::search_pool::SearchHandle;
use super::shared::Shared;
use super::timer;
use crate::bot::alarm::Alarm;
use crate::bot::budget::RequestKind;
use crate::bot::game::{
    Ending, GameAction, GameContext, GameInput, GameMachine, GameSetup, GameUpdate,
};
use crate::lichess::{Client, Error, GameEvent, GameId, GameInfo, Stream};

/// How long the last requests of a game may take once it has ended. Letting a mating move get its
/// reply keeps the connection for the next game.
const LINGER: Duration = Duration::from_secs(5);

/// The server buffers no more lines than this for a stream.
const MAX_EARLY_LINES: usize = 32;

/// A new stream, and the [`GameInput::Opened`] that tells of it.
type Opened = Result<(Stream<GameEvent>, GameInput), Error>;

/// For the inputs that come from the lobby and the search threads.
pub(super) type Mailbox = (
    mpsc::UnboundedSender<GameInput>,
    mpsc::UnboundedReceiver<GameInput>,
);

pub(super) struct GameTask {
    id: GameId,
    shared: Arc<Shared>,
    machine: GameMachine,
    mailbox: Mailbox,
    lobby: mpsc::UnboundedSender<(GameId, GameUpdate)>,
    stream: Option<Stream<GameEvent>>,
    opening: Option<BoxFuture<'static, Opened>>,
    has_opened: bool,
    search: Option<SearchHandle>,
    requests: JoinSet<GameInput>,
    last_post: Option<AbortHandle>,
}

impl GameTask {
    pub fn new(
        shared: Arc<Shared>,
        info: GameInfo,
        setup: GameSetup,
        mailbox: Mailbox,
        lobby: mpsc::UnboundedSender<(GameId, GameUpdate)>,
    ) -> Self {
        let me = shared.me.clone();
        Self {
            id: info.id.clone(),
            machine: GameMachine::new(info, me, setup, fastrand::u64(..), Instant::now()),
            shared,
            mailbox,
            lobby,
            stream: None,
            opening: None,
            has_opened: false,
            search: None,
            requests: JoinSet::new(),
            last_post: None,
        }
    }

    pub async fn run(mut self) -> Ending {
        let mut input = GameInput::Tick;
        loop {
            let is_visible = matches!(
                input,
                GameInput::Opened { .. } | GameInput::Line(Some(_)) | GameInput::Search(..)
            );
            let (actions, wake) = self.step(input);
            for action in actions {
                if let Some(ending) = self.perform(action) {
                    let mut requests = self.requests;
                    let replies = async move { while requests.join_next().await.is_some() {} };
                    tokio::spawn(tokio::time::timeout(LINGER, replies));
                    return ending;
                }
            }
            if let Some(view) = is_visible.then(|| self.machine.view()).flatten() {
                let view = self.shared.recorder.note(view);
                self.shared.publisher.show_game(view);
                self.publish_lag();
            }
            input = self.next_input(wake).await;
        }
    }

    fn publish_lag(&self) {
        let lag = self.shared.api.network().lag.measured(Instant::now());
        let publisher = &self.shared.publisher;
        if lag.is_some() && lag != publisher.snapshot().lag {
            publisher.update(|all| all.lag = lag);
        }
    }

    fn step(&mut self, input: GameInput) -> (Vec<GameAction>, Option<Instant>) {
        let shared = &self.shared;
        let (settings, levels, status) = (
            shared.settings(),
            shared.levels(),
            shared.publisher.snapshot(),
        );
        let mut network = shared.api.network();
        let mut cx = GameContext {
            alarm: Alarm::new(Instant::now()),
            settings: &settings,
            timings: &shared.timings,
            levels: &levels,
            queue: &status.queue,
            network: &mut network,
            actions: Vec::new(),
        };
        self.machine.handle(input, &mut cx);
        (cx.actions, cx.alarm.wake)
    }

    async fn next_input(&mut self, wake: Option<Instant>) -> GameInput {
        let (opening, stream) = (&mut self.opening, &mut self.stream);
        tokio::select! {
            // The stream comes first, so that we never act on a position that is out of date.
            biased;
            Some(opened) = async { Some(opening.as_mut()?.await) } => {
                self.opening = None;
                opened.map_or_else(GameInput::OpenFailed, |(stream, input)| {
                    self.stream = Some(stream);
                    input
                })
            }
            Some(line) = async { Some(stream.as_mut()?.next().await) } => match line {
                Some(Ok(line)) => GameInput::Line(line),
                broken => {
                    self.stream = None;
                    GameInput::StreamLost(broken.and_then(Result::err))
                }
            },
            Some(input) = self.mailbox.1.recv() => input,
            // A request's task ends without an input only when we have cancelled it.
            Some(reply) = self.requests.join_next() => reply.unwrap_or(GameInput::Tick),
            () = timer::sleep(wake) => GameInput::Tick,
        }
    }

    fn perform(&mut self, action: GameAction) -> Option<Ending> {
        let (shared, game) = (&self.shared, self.id.clone());
        let api = Arc::clone(&shared.api);
        match action {
            GameAction::Open { timeout } => {
                if std::mem::replace(&mut self.has_opened, true) {
                    (shared.publisher).update(|all| all.counters.game_reconnects += 1);
                }
                self.opening = Some(Box::pin(async move {
                    (api.call(RequestKind::GameStream, |client| {
                        open(client, &game, timeout)
                    }))
                    .await
                }));
            }
            GameAction::PostMove {
                id,
                mv,
                draw,
                timeout,
                delay,
            } => {
                self.last_post = Some(self.requests.spawn(async move {
                    // Castling goes as `e1g1`, which every version of the server takes.
                    let uci = mv.to_string();
                    let reply = api.call(RequestKind::Move, |client| {
                        client.play(&game, &uci, draw, timeout)
                    });
                    GameInput::MoveAnswered(id, reply.await)
                }));
                shared.publisher.update(|all| match delay {
                    Some(delay) => all.counters.move_delay.record(delay),
                    None => all.counters.move_retries += 1,
                });
            }
            GameAction::CancelPost => self.last_post.iter().for_each(AbortHandle::abort),
            GameAction::Ping => {
                let me = shared.me.clone();
                self.requests.spawn(async move {
                    api.call(RequestKind::Ping, |client| client.ping(&me))
                        .await
                        .ok();
                    GameInput::Tick
                });
            }
            GameAction::Search(id, request) => {
                let mailbox = self.mailbox.0.clone();
                let listener = move |event| drop(mailbox.send(GameInput::Search(id, event)));
                // The old search is stopped first, so that the new one can have its threads.
                self.search = None;
                self.search = Some(shared.searches.submit(request, listener));
            }
            GameAction::PonderHit => self.search.iter().for_each(SearchHandle::ponder_hit),
            GameAction::CancelSearch => self.search = None,
            GameAction::Command(command) => {
                self.requests.spawn(async move {
                    match api
                        .call(RequestKind::GameCommand, |client| {
                            client.command(&game, command)
                        })
                        .await
                    {
                        Ok(()) => GameInput::Tick,
                        Err(error) => GameInput::CommandFailed(command, error),
                    }
                });
            }
            GameAction::Say(room, text) => shared.chat.say(&game, room, text),
            GameAction::Update(update) => drop(self.lobby.send((game, update))),
            GameAction::End(ending) => return Some(ending),
        }
        None
    }
}

/// A stream counts as open once it has sent its `gameFull`.
async fn open(client: &Client, id: &GameId, timeout: Duration) -> Opened {
    let until_full = async {
        let (mut stream, mut early) = (client.game(id, timeout).await?, Vec::new());
        while let Some(line) = stream.next().await {
            match line? {
                Some(GameEvent::GameFull(full)) => {
                    return Ok((stream, GameInput::Opened { full, early }));
                }
                line if early.len() < MAX_EARLY_LINES => early.extend(line),
                _ => break,
            }
        }
        Err(Error::Interrupted("the stream sent no gameFull".to_owned()))
    };
    (tokio::time::timeout(timeout, until_full).await).unwrap_or(Err(Error::TimedOut))
}
