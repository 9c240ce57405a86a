//! Steering a running bot from outside.

use tokio::sync::{mpsc, oneshot};

use crate::settings::Settings;

pub(super) enum BotCommand {
    Stop,
    Reload(Box<Settings>),
    Ping(oneshot::Sender<()>),
}

/// Stops a [`Bot`](super::Bot) or changes its settings. Dropping every handle does neither.
#[derive(Clone, Debug)]
pub struct Handle(pub(super) mpsc::UnboundedSender<BotCommand>);

impl Handle {
    /// Takes no new games, and ends the bot once its real-time games are over.
    pub fn stop(&self) {
        self.0.send(BotCommand::Stop).ok();
    }

    /// Puts new settings in force, in running games too. The server, the token, the thread and
    /// memory budgets and the directories stay as they were.
    pub fn reload(&self, settings: Settings) {
        self.0.send(BotCommand::Reload(Box::new(settings))).ok();
    }

    /// Waits for the bot's main loop to answer, as a watchdog needs. Returns `false` if the bot has
    /// ended.
    pub async fn ping(&self) -> bool {
        let (reply, answer) = oneshot::channel();
        self.0.send(BotCommand::Ping(reply)).is_ok() && answer.await.is_ok()
    }
}
