//! The state that the page's handlers share.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::imports::ImportedGames;
use super::reviews::Reviews;
use crate::driver::Watch;
use crate::history::GameHistory;
use crate::http::analysis::{SearchFn, queued_search};
use crate::lichess::UserId;
use crate::rules::RuleSet;
use crate::search_pool::CoreQueue;
use crate::settings::Settings;
use crate::store::{AccountKey, Journal};

/// The page of one bot.
pub(crate) struct Page {
    pub(super) watch: Watch,
    /// The archive. Requests queue on this async mutex, so that they do not each block a thread.
    pub(super) history: Arc<Mutex<AccountHistory>>,
    settings: Settings,
    /// The server's URL.
    pub(super) site: String,
    pub(super) allowed_hosts: Vec<String>,
    /// In play mode, the rule set that the new-game form preselects.
    pub(super) play: Option<RuleSet>,
    /// Empty except in play mode.
    pub(in crate::http) imports: ImportedGames,
    pub(super) reviews: Reviews,
    /// Viewers wait here for their turn to have an update rendered.
    pub(super) rendering: Mutex<()>,
}

/// The archive of the bot's account, which is empty until the bot knows its account.
#[derive(Debug)]
pub(super) struct AccountHistory {
    settings: Settings,
    account: Option<UserId>,
    history: GameHistory,
}

impl AccountHistory {
    pub(super) fn of(&mut self, account: Option<UserId>) -> &mut GameHistory {
        if let Some(user) = account.filter(|user| self.account.as_ref() != Some(user)) {
            let account = AccountKey::new(&self.settings.lichess.url, user.clone());
            self.history = GameHistory::of(&account.settings(&self.settings));
            self.account = Some(user);
        }
        &mut self.history
    }
}

impl Page {
    /// An operator's page, whose reviews search on `cores`.
    pub(crate) fn of_bot(settings: &Settings, watch: Watch, cores: CoreQueue) -> Self {
        Self::with_search(settings, watch, queued_search(cores))
    }

    #[cfg(test)]
    pub(super) fn new(settings: &Settings, watch: Watch) -> Self {
        Self::with_search(settings, watch, Arc::new(crate::review::search_now))
    }

    fn with_search(settings: &Settings, watch: Watch, search: Arc<SearchFn>) -> Self {
        Self {
            watch,
            history: Arc::new(Mutex::new(AccountHistory {
                settings: settings.clone(),
                account: None,
                history: GameHistory::default(),
            })),
            settings: settings.clone(),
            site: settings.lichess.url.clone(),
            allowed_hosts: settings.status.allowed_hosts.clone(),
            play: None,
            imports: ImportedGames::default(),
            reviews: Reviews::new(search),
            rendering: Mutex::default(),
        }
    }

    /// The journal of the bot's account, once the bot knows that.
    pub(super) fn journal(&self) -> Option<Journal> {
        let user = self.watch.snapshot().account.as_ref()?.parse().ok()?;
        Journal::of(&AccountKey::new(&self.site, user).settings(&self.settings))
    }

    /// Play mode: also shows the controls and legal moves of the bot's opponent. The caller adds
    /// the routes of `http::play`.
    pub(crate) fn playable(self, rules: RuleSet) -> Self {
        let play = Some(rules);
        Self { play, ..self }
    }
}
