//! The loop that owns the session.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use super::advice;
use super::calls::Calls;
use super::control_poller;
use super::disk::Disk;
use super::inbox::{Inbox, Message};
use super::learner::Learner;
use crate::bot::view::Snapshot;
use crate::bot::{Action, BotError, Input, Now, Session};
use crate::client::{Client, fetch_block_list, post_message};
use crate::engine::Control;
use crate::search_pool::{CoreQueue, SearchPool};
use crate::settings::Settings;

pub(super) struct EventLoop {
    pub session: Session,
    pub settings: Arc<Settings>,
    pub client: Client,
    pub calls: Calls,
    pub disk: Disk,
    pub pool: SearchPool,
    pub cores: CoreQueue,
    /// `learner` and `control_poller` start once the account's folder is known.
    pub learner: Option<Learner>,
    pub control_poller: JoinSet<()>,
    pub inbox: Inbox,
    pub messages: mpsc::UnboundedReceiver<Message>,
    pub snapshots: watch::Sender<Arc<Snapshot>>,
}

impl EventLoop {
    pub async fn run(mut self) -> Result<(), BotError> {
        loop {
            while let Some(action) = self.session.poll_action() {
                if let Break(outcome) = self.perform(action) {
                    return outcome;
                }
            }
            self.publish(self.session.snapshot());
            let input = tokio::select! {
                // In order of priority: a pause comes before any later challenge, and a reply
                // before a time-out.
                biased;
                Some(message) = self.messages.recv() => self.receive(message)?,
                input = self.calls.next() => input,
                () = sleep_until(self.session.poll_timeout()) => Some(Input::Tick),
                () = sleep_until(self.pool.threads.retry_at()) => {
                    self.pool.threads.start_spare();
                    None
                }
            };
            if let Some(input) = input {
                self.session.handle(now(&self.client), input);
            }
        }
    }

    fn perform(&mut self, action: Action) -> ControlFlow<Result<(), BotError>> {
        match action {
            Action::Send {
                call,
                request,
                timeout,
            } => self.calls.send(call, request, timeout),
            Action::Close(call) => self.calls.close(call),
            Action::Store(call, request) => self.disk.store(call, request),
            Action::StartSearch {
                id,
                threads,
                request,
            } => self.pool.search(id, threads, request),
            Action::GrantCore(id) => self.pool.grant_core(id),
            Action::StopSearch(id) => self.pool.control(id).into_iter().for_each(Control::stop),
            Action::PonderHit(id) => self
                .pool
                .control(id)
                .into_iter()
                .for_each(Control::ponder_hit),
            Action::FindAdvice(game) => {
                advice::start(game, self.settings.engine, self.cores.clone(), &self.inbox);
            }
            Action::Learn(game) => self
                .learner
                .iter()
                .for_each(|learner| learner.finished(Arc::clone(&game))),
            Action::Answer(id, outcome) => self.disk.answer(id, outcome),
            Action::Notify(url, text) => self
                .calls
                .spawn(async move { Input::Notified(post_message(&url, &text).await) }),
            Action::FetchBlockList(url) => self.calls.spawn(async move {
                let list = fetch_block_list(&url).await;
                Input::BlockList(url, list)
            }),
            Action::Exit(outcome) => return Break(outcome),
        }
        Continue(())
    }

    /// Handles a message. Returns the input for the session, if the message has one.
    fn receive(&mut self, message: Message) -> Result<Option<Input>, BotError> {
        Ok(match message {
            Message::Input(input) => {
                if let Input::Reload(settings) = &input {
                    self.settings = Arc::clone(settings);
                    self.learner
                        .iter()
                        .for_each(|learner| learner.reloaded(settings.engine));
                }
                Some(input)
            }
            Message::Pool(event) => self.pool.receive(event),
            Message::Opened(folders) => {
                self.learner = Some(Learner::start(
                    &folders,
                    self.settings.engine,
                    Arc::clone(&self.pool.net),
                    Arc::clone(&self.pool.repertoire),
                    self.cores.clone(),
                    &self.inbox,
                ));
                self.control_poller = JoinSet::new();
                let (disk, inbox) = (self.disk.clone(), self.inbox.clone());
                self.control_poller
                    .spawn(control_poller::run(folders, disk, inbox));
                None
            }
            Message::Book(book) => {
                self.pool.book = book;
                Some(Input::BookRead)
            }
            Message::Repertoire(repertoire) => {
                if let Some(learner) = &self.learner {
                    learner.set_repertoire(Arc::clone(&repertoire));
                }
                self.pool.repertoire = repertoire;
                None
            }
            Message::Ping(reply) => {
                reply.send(()).ok();
                None
            }
            Message::Fatal(error) => return Err(error),
        })
    }

    /// Publishes the snapshot only if it has changed, so that readers do not wake for nothing.
    fn publish(&self, snapshot: Snapshot) {
        if **self.snapshots.borrow() != snapshot {
            self.snapshots.send_replace(Arc::new(snapshot));
        }
    }
}

/// Shows the bot as offline, however it ends.
impl Drop for EventLoop {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.publish(Snapshot {
                connected: false,
                ..self.session.snapshot()
            });
        }
    }
}

pub(super) fn now(client: &Client) -> Now {
    Now {
        instant: Instant::now(),
        wall_clock: client.server_time(),
    }
}

/// Sleeps for ever without a `moment`.
async fn sleep_until(moment: Option<Instant>) {
    match moment {
        Some(moment) => tokio::time::sleep_until(moment.into()).await,
        None => std::future::pending().await,
    }
}
