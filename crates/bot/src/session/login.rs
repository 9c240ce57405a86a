//! Login: checks the token and the account, retrying until the server is up.

use std::time::{Duration, Instant};

use tracing::warn;

use crate::budget::Priority;
use crate::context::{Caller, SessionContext};
use crate::error::BotError;
use crate::reconnect::Reconnect;
use dropmate_lichess::{Account, ArenaId, Error, PLAY_SCOPE, Reply, Request, how_to_get_a_token};

/// After this many failures the scope check is skipped, since a proxy may block its endpoint.
const SCOPE_ATTEMPTS: u32 = 3;

#[derive(Debug)]
pub(super) enum LoginOutcome {
    LoggedIn {
        account: Box<Account>,
        /// Whether the server has confirmed that the token may play.
        has_checked_scope: bool,
    },
    /// The server refused us, or did not answer before a stop.
    Exit(Result<(), BotError>),
}

#[derive(Debug)]
pub(super) struct Login {
    /// The account, once it has been read. The token's scopes are checked next.
    account: Option<Box<Account>>,
    scope_attempts: u32,
    /// `None` while a request is in flight.
    attempt_at: Option<Instant>,
    backoff: Reconnect,
    /// After a stop: when to give up, and the arenas that would then go on pairing us.
    stop: Option<(Instant, Vec<ArenaId>)>,
}

impl Login {
    pub fn new(cx: &mut SessionContext) -> Self {
        Self {
            account: None,
            scope_attempts: 0,
            attempt_at: Some(cx.now()),
            backoff: Reconnect::new(cx.timings, cx.rng.fork(), cx.now()),
            stop: None,
        }
    }

    /// Handles a stop during login. Games may be running, so one more attempt is made. With
    /// `arenas` to withdraw from, the server is given longer to come back.
    pub fn stop(&mut self, arenas: Vec<ArenaId>, cx: &mut SessionContext) {
        let patience = cx.timings.request_timeout * if arenas.is_empty() { 1 } else { 3 };
        self.stop.get_or_insert((cx.now() + patience, arenas));
        self.attempt_at = self.attempt_at.map(|_| cx.now());
        self.backoff = Reconnect::new(cx.timings, cx.rng.fork(), cx.now());
    }

    pub fn advance(&mut self, cx: &mut SessionContext) -> Option<LoginOutcome> {
        if let Some((_, arenas)) = self.stop.take_if(|(deadline, _)| cx.due(*deadline)) {
            for arena in arenas {
                warn!("the server does not answer; arena {arena} may go on pairing us");
            }
            return Some(LoginOutcome::Exit(Ok(())));
        }
        let request = match self.account {
            None => Request::Account,
            Some(_) => Request::TokenInfo,
        };
        self.attempt_at.take_if(|at| {
            cx.due(*at)
                && cx
                    .try_send(Caller::Login, request, Priority::High)
                    .is_some()
        });
        None
    }

    pub fn replied(
        &mut self,
        reply: Result<Reply, Error>,
        cx: &SessionContext,
    ) -> Option<LoginOutcome> {
        self.attempt_at = Some(cx.now());
        let outcome = match self.account {
            None => self.account_read(reply, cx),
            Some(_) => self.scopes_read(reply, cx),
        };
        outcome.unwrap_or_else(|error| Some(LoginOutcome::Exit(Err(error))))
    }

    fn account_read(
        &mut self,
        reply: Result<Reply, Error>,
        cx: &SessionContext,
    ) -> Result<Option<LoginOutcome>, BotError> {
        let url = &cx.settings.lichess.url;
        match reply.and_then(Reply::into_account) {
            Ok(account) if account.is_bot() => self.account = Some(account),
            Ok(account) => {
                return Err(BotError::Settings(format!(
                    "{} is not a BOT account; `dropmate upgrade` makes it one, for good",
                    account.id
                )));
            }
            Err(error) => {
                if let Some(refusal) = BotError::refusal(&error, url) {
                    return Err(refusal);
                }
                if (self.stop.as_ref()).is_some_and(|(_, arenas)| arenas.is_empty()) {
                    return Ok(Some(LoginOutcome::Exit(Ok(()))));
                }
                // After a 429 the budget adds its own back-off, which starts short: games may be running.
                let wait = self.backoff.wait(Duration::ZERO, None, cx.now());
                let seconds = wait.as_secs_f64();
                warn!("waiting for {url} ({error}); trying again in {seconds:.1} s");
                self.attempt_at = Some(cx.now() + wait);
            }
        }
        Ok(None)
    }

    /// Checks for the scope `bot:play`. A token with other scopes can open the event stream and
    /// accept challenges, but cannot play the games.
    fn scopes_read(
        &mut self,
        reply: Result<Reply, Error>,
        cx: &SessionContext,
    ) -> Result<Option<LoginOutcome>, BotError> {
        self.scope_attempts += 1;
        let has_checked_scope = match reply.and_then(Reply::into_token_info) {
            Ok(Some(token)) if token.has_scope(PLAY_SCOPE) => true,
            Ok(Some(_)) => {
                let help = how_to_get_a_token(&cx.settings.lichess.url);
                return Err(BotError::Settings(format!(
                    "the token lacks the scope {PLAY_SCOPE}. {help}"
                )));
            }
            // Skip the check, since running games cannot wait for the end of a rate limit.
            Ok(None) | Err(Error::RateLimited { wait: Some(_), .. }) => false,
            Err(_) if self.scope_attempts == SCOPE_ATTEMPTS => false,
            Err(_) => {
                self.attempt_at = Some(cx.now() + cx.timings.game_retry * self.scope_attempts);
                return Ok(None);
            }
        };
        if !has_checked_scope {
            warn!("cannot check that the token has the scope {PLAY_SCOPE}; going on without");
        }
        Ok((self.account.take()).map(|account| LoginOutcome::LoggedIn {
            account,
            has_checked_scope,
        }))
    }
}
