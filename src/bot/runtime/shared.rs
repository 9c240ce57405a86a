//! What the tasks of a running bot have in common.

use std::sync::Arc;

use tokio::sync::watch;

use super::api::Api;
use super::chat_sender::ChatSender;
use super::learner::Learner;
use super::recorder::Recorder;
use super::search_pool::SearchPoolHandle;
use crate::bot::policy::level::LevelChoices;
use crate::bot::timings::Timings;
use crate::bot::view::Publisher;
use crate::lichess::UserId;
use crate::settings::Settings;

pub(super) struct Shared {
    pub me: UserId,
    /// Whether the server confirmed at login that the token may play.
    pub has_checked_scope: bool,
    pub api: Arc<Api>,
    pub timings: Timings,
    pub searches: SearchPoolHandle,
    pub chat: ChatSender,
    pub recorder: Recorder,
    pub learner: Learner,
    pub publisher: Publisher,
    pub settings: watch::Sender<Arc<Settings>>,
    pub levels: watch::Sender<Arc<LevelChoices>>,
}

impl Shared {
    pub fn settings(&self) -> Arc<Settings> {
        Arc::clone(&self.settings.borrow())
    }

    pub fn levels(&self) -> Arc<LevelChoices> {
        Arc::clone(&self.levels.borrow())
    }
}
