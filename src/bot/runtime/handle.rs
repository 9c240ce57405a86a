//! Steering a running bot from outside.

use tokio::sync::{mpsc, oneshot};

use crate::settings::Settings;

pub(in crate::bot) enum Order {
    Stop,
    Reload(Box<Settings>),
    Ping(oneshot::Sender<()>),
}

/// Stops a [`Bot`](super::Bot) or changes its settings. Dropping every handle does neither.
#[derive(Clone, Debug)]
pub struct Handle(pub(in crate::bot) mpsc::UnboundedSender<Order>);

impl Handle {
    /// Takes no new games, and ends the bot once its real-time games are over.
    pub fn stop(&self) {
        self.0.send(Order::Stop).ok();
    }

    /// Puts new settings in force, in running games too. The server, the token, the thread and
    /// memory budgets and the directories stay as they were.
    pub fn reload(&self, settings: Settings) {
        self.0.send(Order::Reload(Box::new(settings))).ok();
    }

    /// Waits for the bot's main loop to answer, as a watchdog needs. Returns `false` if the bot has
    /// ended.
    pub async fn ping(&self) -> bool {
        let (reply, answer) = oneshot::channel();
        self.0.send(Order::Ping(reply)).is_ok() && answer.await.is_ok()
    }
}
