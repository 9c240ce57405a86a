//! What the operator has ordered with `dropmate pause` and `dropmate block`.

use std::collections::BTreeSet;

use crate::lichess::UserId;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// No new games are taken or sought.
    pub paused: bool,
    /// Users who are not played, beside those on the settings' block lists.
    pub blocked: BTreeSet<UserId>,
}

impl Controls {
    pub fn blocks(&self, user: Option<&UserId>) -> bool {
        user.is_some_and(|user| self.blocked.contains(user))
    }
}
