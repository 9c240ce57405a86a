//! The task that sends chat, one line at a time, as the chat queue lets it.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::{mpsc, oneshot};
use tracing::debug;

use super::api::Api;
use super::timer;
use crate::bot::alarm::Alarm;
use crate::bot::budget::RequestKind;
use crate::bot::chat_queue::{ChatMessage, ChatQueue, MAX_WAITING};
use crate::lichess::{GameId, Room};

enum ChatCommand {
    Send(ChatMessage),
    Flush(oneshot::Sender<()>),
}

pub(super) struct ChatSender(mpsc::Sender<ChatCommand>);

impl ChatSender {
    /// The sender, and the task that it feeds.
    pub fn new(api: Arc<Api>) -> (Self, impl Future<Output = ()>) {
        let (sender, commands) = mpsc::channel(MAX_WAITING);
        (Self(sender), run(api, commands))
    }

    pub fn say(&self, game: &GameId, room: Room, text: String) {
        let message = ChatMessage {
            game: game.clone(),
            room,
            text,
            written: Instant::now(),
        };
        self.0.try_send(ChatCommand::Send(message)).ok();
    }

    /// Waits until no line is left to send.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        self.0.send(ChatCommand::Flush(done)).await.ok();
        flushed.await.ok();
    }
}

async fn run(api: Arc<Api>, mut commands: mpsc::Receiver<ChatCommand>) {
    let (mut queue, mut flushes) = (ChatQueue::default(), Vec::new());
    loop {
        let mut alarm = Alarm::new(Instant::now());
        let next = queue.next(&mut api.network().budget, &mut alarm);
        if let Some(message) = next {
            let ChatMessage {
                game, room, text, ..
            } = &message;
            if let Err(error) = api
                .call(RequestKind::Chat, |client| client.chat(game, *room, text))
                .await
            {
                debug!(%game, "a line of chat was not sent: {error}");
                queue.failed(message, &error);
            }
            continue;
        }
        if queue.is_empty() {
            flushes.clear();
        }
        tokio::select! {
            command = commands.recv() => match command {
                Some(ChatCommand::Send(message)) => queue.push(message),
                Some(ChatCommand::Flush(done)) => flushes.push(done),
                None => return,
            },
            () = timer::sleep(alarm.wake) => {}
        }
    }
}
