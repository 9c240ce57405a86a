//! Requests and streams, each a task that reports what the server says.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::FutureExt;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use crate::bot::{CallId, Input};
use crate::client::{Client, Stream};
use crate::lichess::{Error, Reply, Request, StreamItem, TeamId};

/// Backpressure: no stream is read while this many replies and lines wait for the session.
const BUFFER: usize = 64;

/// The requests and streams in flight. Dropping this ends them all.
pub(super) struct Calls {
    client: Client,
    tasks: JoinSet<CallId>,
    open: HashMap<CallId, AbortHandle>,
    others: JoinSet<()>,
    sender: mpsc::Sender<Input>,
    receiver: mpsc::Receiver<Input>,
}

impl Calls {
    pub fn new(client: Client) -> Self {
        let (sender, receiver) = mpsc::channel(BUFFER);
        Self {
            client,
            tasks: JoinSet::new(),
            open: HashMap::new(),
            others: JoinSet::new(),
            sender,
            receiver,
        }
    }

    pub fn send(&mut self, call: CallId, request: Request, timeout: Duration) {
        while let Some(ended) = self.tasks.try_join_next() {
            ended.inspect(|call| _ = self.open.remove(call)).ok();
        }
        let (client, session) = (
            self.client.clone().with_timeout(timeout),
            self.sender.clone(),
        );
        let task = self.tasks.spawn(async move {
            let exchange = AssertUnwindSafe(exchange(&client, call, request, timeout, &session));
            // A panic counts as a cut connection, so that the session always gets its reply.
            let panicked = || {
                Input::Reply(
                    call,
                    Err(Error::Interrupted("an internal error".to_owned())),
                )
            };
            let last = exchange.catch_unwind().await.unwrap_or_else(|_| panicked());
            session.send(last).await.ok();
            call
        });
        self.open.insert(call, task);
    }

    /// Runs a request to another host than the server.
    pub fn spawn(&mut self, request: impl Future<Output = Input> + Send + 'static) {
        while self.others.try_join_next().is_some() {}
        let session = self.sender.clone();
        self.others
            .spawn(async move { _ = session.send(request.await).await });
    }

    pub fn close(&mut self, call: CallId) {
        self.open.remove(&call).inspect(AbortHandle::abort);
    }

    /// The next reply or line. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Option<Input> {
        self.receiver.recv().await
    }
}

/// Returns the call's last input: the reply, or the end of the stream.
async fn exchange(
    client: &Client,
    call: CallId,
    request: Request,
    timeout: Duration,
    session: &mpsc::Sender<Input>,
) -> Input {
    let done = |()| Reply::Done;
    let reply = match request {
        Request::EventStream => {
            let item = |event| StreamItem::Event(Box::new(event));
            return read(client.events().await, item, call, session).await;
        }
        Request::GameStream(game) => {
            return read(
                client.game(&game, timeout).await,
                StreamItem::Game,
                call,
                session,
            )
            .await;
        }
        Request::Account => client.account().await.map(Box::new).map(Reply::Account),
        Request::TokenInfo => client.token_info().await.map(Reply::TokenInfo),
        Request::Ping(user) => client.ping(&user).await.map(|_| Reply::Done),
        Request::Users(ids) => client.users(&ids).await.map(Reply::Users),
        Request::Playing => client.playing().await.map(Reply::Playing),
        Request::OnlineBots => client.online_bots().await.map(Reply::OnlineBots),
        Request::ExportGame(game) => client
            .export_game(&game)
            .await
            .map(Box::new)
            .map(Reply::Game),
        Request::ExportGames {
            user,
            since,
            until,
            max,
        } => client
            .export_games(&user, since, until, max)
            .await
            .map(Reply::Games),
        // Castling goes as `e1g1`, which every version of the server takes.
        Request::Move { game, mv, draw } => client
            .play(&game, &mv.to_string(), draw, timeout)
            .await
            .map(done),
        Request::Command(game, command) => client.command(&game, command).await.map(done),
        Request::ReadChat(game) => client.read_chat(&game).await.map(Reply::Chat),
        Request::Chat(game, room, text) => client.chat(&game, room, &text).await.map(done),
        Request::Accept(id) => client.accept(&id).await.map(done),
        Request::Decline(id, reason) => client.decline(&id, reason).await.map(done),
        Request::Cancel(id) => client.cancel(&id).await.map(done),
        Request::CreateChallenge(user, terms) => client
            .create_challenge(&user, &terms)
            .await
            .map(Box::new)
            .map(Reply::Challenge),
        Request::Arena(id) => {
            (client.arena(&id).await).map(|arena| Reply::Arena(arena.map(Box::new)))
        }
        Request::JoinTeam(entry) => client.join_team(&entry).await.map(done),
        Request::JoinArena(entry) => {
            let (password, team) = (
                entry.password.as_deref(),
                entry.team.as_ref().map(TeamId::as_str),
            );
            client
                .join_arena(&entry.arena, password, team)
                .await
                .map(done)
        }
        Request::WithdrawArena(id) => client.withdraw_arena(&id).await.map(done),
    };
    Input::Reply(call, reply)
}

async fn read<T: DeserializeOwned>(
    opened: Result<Stream<T>, Error>,
    item: impl Fn(T) -> StreamItem,
    call: CallId,
    session: &mpsc::Sender<Input>,
) -> Input {
    let mut stream = match opened {
        Ok(stream) => stream,
        Err(error) => return Input::Reply(call, Err(error)),
    };
    session.send(Input::Reply(call, Ok(Reply::Done))).await.ok();
    loop {
        let next = match stream.next().await {
            Some(Ok(line)) => line.map_or(StreamItem::KeepAlive, &item),
            Some(Err(error @ Error::Malformed(_))) => StreamItem::Unreadable(error),
            end => return Input::Stream(call, StreamItem::End(end.and_then(Result::err))),
        };
        session.send(Input::Stream(call, next)).await.ok();
    }
}
