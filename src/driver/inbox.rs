//! The way into the event loop for its threads and handles.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use crate::bot::{BotError, Input};
use crate::engine::book::Book;
use crate::repertoire::Repertoire;
use crate::search_pool::PoolEvent;
use crate::settings::Settings;

#[allow(
    clippy::large_enum_variant,
    reason = "most messages are inputs, which a box would only slow"
)]
pub(super) enum Message {
    Input(Input),
    Pool(PoolEvent),
    /// The account's folder is open and locked. These settings have its directories.
    Opened(Arc<Settings>),
    /// The book to play from.
    Book(Arc<Book>),
    Repertoire(Arc<Repertoire>),
    Ping(oneshot::Sender<()>),
    Fatal(BotError),
}

/// The event loop's message channel. It is unbounded, since no sender is fed by the network.
#[derive(Clone, Debug)]
pub(super) struct Inbox(mpsc::UnboundedSender<Message>);

impl Inbox {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Message>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), receiver)
    }

    /// Returns `false` once the loop has ended.
    pub fn send(&self, message: Message) -> bool {
        self.0.send(message).is_ok()
    }

    pub fn input(&self, input: Input) {
        self.send(Message::Input(input));
    }
}
