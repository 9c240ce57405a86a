//! The operator's lasting commands to a running bot: a pause, and who is blocked.

use std::collections::BTreeSet;

use tracing::info;

use super::block_list::BlockLists;
use dropmate_lichess::UserId;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// No new games are taken or sought.
    pub paused: bool,
    /// Users who are not played, beside those on the settings' block lists.
    pub blocked: BTreeSet<UserId>,
    /// The lists of `challenge.block_list_urls`. The session fills them in.
    pub lists: BlockLists,
}

impl Controls {
    pub fn blocks(&self, user: Option<&UserId>) -> bool {
        self.blocked_by(user).is_some()
    }

    /// The command or the setting that blocks `user`.
    pub fn blocked_by(&self, user: Option<&UserId>) -> Option<&'static str> {
        if self.blocked.contains(user?) {
            Some("dropmate block")
        } else {
            (self.lists.contains(user?)).then_some("challenge.block_list_urls")
        }
    }

    /// `old` is `None` for the first read of a run.
    pub fn log_changes(&self, old: Option<&Self>) {
        match (old.is_some_and(|old| old.paused), self.paused) {
            (false, true) => info!("paused: taking no new games until `dropmate resume`"),
            (true, false) => info!("resumed"),
            _ => {}
        }
        let Some(old) = old else { return };
        (self.blocked.difference(&old.blocked)).for_each(|user| info!("blocked {user}"));
        (old.blocked.difference(&self.blocked)).for_each(|user| info!("unblocked {user}"));
    }
}
