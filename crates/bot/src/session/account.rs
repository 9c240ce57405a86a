//! Watches the account after login: whether the token still works, and whether the account has a
//! biography.
//!
//! Open streams outlive a revoked token, so without this check the bot would look healthy and be
//! unable to play.

use std::time::{Duration, Instant};

use tracing::{info, warn};

use crate::budget::Priority;
use crate::context::{Caller, SessionContext};
use crate::error::BotError;
use dropmate_lichess::{Account, Error, Reply, Request, UserId, how_to_get_listed};

/// A service manager does not restart the bot after exit code 78, so a 401 must be confirmed by this
/// many reads of the account, with no success between.
const CONFIRMATIONS: u32 = 3;

/// How often an account without a biography is read again, and how often the log asks for one.
const BIOGRAPHY_CHECK: Duration = Duration::from_secs(120);
const BIOGRAPHY_REMINDER: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug)]
pub(super) struct AccountWatch {
    pub id: UserId,
    pub name: String,
    /// Whether the server confirmed at login that the token may play.
    pub has_checked_scope: bool,
    /// While the account has no biography: when the log last warned of that.
    unlisted: Option<Instant>,
    /// After a 401: how many reads of the account have been refused since.
    refusals: Option<u32>,
    /// When the account may be read again; `None` while a read is in flight.
    read_at: Option<Instant>,
}

impl AccountWatch {
    pub fn new(account: &Account, has_checked_scope: bool, cx: &SessionContext) -> Self {
        let name = Some(account.username.clone()).filter(|name| !name.is_empty());
        let mut watch = Self {
            id: account.id.clone(),
            name: name.unwrap_or_else(|| account.id.to_string()),
            has_checked_scope,
            unlisted: None,
            refusals: None,
            read_at: Some(cx.now()),
        };
        watch.check_biography(account, cx);
        watch
    }

    pub fn is_unlisted(&self) -> bool {
        self.unlisted.is_some()
    }

    /// Starts checking the token, because some request got a 401.
    pub fn suspect_token(&mut self, cx: &SessionContext) {
        if self.refusals.is_none() {
            self.refusals = Some(0);
            self.read_at = (self.read_at).map(|at| at.max(cx.now() + cx.timings.command_retry));
        }
    }

    pub fn advance(&mut self, cx: &mut SessionContext) {
        let (wait, priority) = match (self.refusals, self.unlisted) {
            (Some(_), _) => (Duration::ZERO, Priority::High),
            (None, Some(_)) => (BIOGRAPHY_CHECK, Priority::Low),
            (None, None) => return,
        };
        self.read_at.take_if(|at| {
            cx.due(*at + wait)
                && (cx.try_send(Caller::AccountWatch, Request::Account, priority)).is_some()
        });
    }

    /// # Errors
    /// Once the token is known to be refused.
    pub fn replied(
        &mut self,
        reply: Result<Reply, Error>,
        cx: &SessionContext,
    ) -> Result<(), BotError> {
        // The server allows 30 reads in five minutes, so only a refusal is followed up quickly.
        let mut wait = 6 * cx.timings.command_retry;
        match reply.and_then(Reply::into_account) {
            Ok(account) => {
                self.refusals = None;
                self.check_biography(&account, cx);
            }
            Err(error @ Error::Unauthorized(_)) => {
                let refusals = self.refusals.insert(self.refusals.unwrap_or(0) + 1);
                if *refusals == CONFIRMATIONS {
                    return BotError::refusal(&error, &cx.settings.lichess.url).map_or(Ok(()), Err);
                }
                wait = cx.timings.command_retry;
            }
            Err(_) => {}
        }
        self.read_at = Some(cx.now() + wait);
        Ok(())
    }

    pub fn check_biography(&mut self, account: &Account, cx: &SessionContext) {
        if account.has_biography() {
            if self.unlisted.take().is_some() {
                info!("the account has a biography, so Lichess lists the bot");
            }
        } else if (self.unlisted).is_none_or(|logged| cx.now() >= logged + BIOGRAPHY_REMINDER) {
            warn!("{}", how_to_get_listed(&cx.settings.lichess.url));
            self.unlisted = Some(cx.now());
        }
    }
}
