//! Catch-up: finds the games that began and ended without us, as in an arena.
//!
//! It pages through the account's games, newest first, back to a high-water mark, and hands each to
//! the records. The mark moves only once the archive has them all. Times are in milliseconds since
//! the Unix epoch, by the server's clock.

use std::time::{Duration, SystemTime};

use tracing::warn;

use super::life::{MAX_RETRY, Retry};
use super::records::Records;
use crate::budget::Priority;
use crate::context::{Caller, SessionContext, StoreCaller};
use crate::messages::{StoreReply, StoreRequest};
use dropmate_lichess::{Error, ExportedGame, GamePage, Request, UserId};

/// The server sends 60 of our own games a second.
const PAGE_SIZE: usize = 100;

/// How often the account's games are listed. It also bounds what a restart has to list again.
const LIST_INTERVAL: Duration = Duration::from_secs(15 * 60);

/// The mark stays this far behind the present, since a game may be listed a little late.
const MARK_LAG: Duration = Duration::from_secs(10 * 60);

/// One pass through the account's games.
#[derive(Clone, Copy, Debug)]
struct Pass {
    /// The games that remain to be listed began from `since` to before `until`.
    since: u64,
    until: Option<u64>,
    /// The new high-water mark, once the archive has every game of this pass.
    next_mark: u64,
    is_listed: bool,
}

#[derive(Debug)]
pub(crate) struct CatchUp {
    /// When this run began. Games that ended since then count among its results.
    started: SystemTime,
    /// The high-water mark; `None` until the disk has given it.
    mark: Option<u64>,
    pass: Option<Pass>,
    /// The games of the last page that have yet to be imported.
    games: Vec<ExportedGame>,
    /// Whether a reply from the disk or the server is awaited. It stays true if there is no
    /// archive.
    is_waiting: bool,
    next: Retry,
}

impl CatchUp {
    pub fn new(cx: &SessionContext) -> Self {
        Self {
            started: cx.wall_clock,
            mark: None,
            pass: None,
            games: Vec::new(),
            is_waiting: true,
            next: Retry::at(cx.now()),
        }
    }

    /// Loads the mark, right after login. The disk stores a first mark at once, so that even a
    /// first run that is killed leaves one.
    pub fn start(&mut self, cx: &mut SessionContext) {
        self.started = cx.wall_clock;
        if cx.settings.archive_directory.is_some() {
            self.load_mark(cx);
        }
    }

    pub fn mark_loaded(&mut self, reply: Result<StoreReply, String>, cx: &SessionContext) {
        self.is_waiting = false;
        match reply {
            Ok(StoreReply::Mark(mark)) => self.mark = Some(mark),
            failure => self.failed(&failure.err().unwrap_or_default(), cx),
        }
    }

    pub fn listed(&mut self, page: Result<GamePage, Error>, cx: &SessionContext) {
        self.is_waiting = false;
        let (page, pass) = match (page, &mut self.pass) {
            (Ok(page), Some(pass)) => (page, pass),
            (Ok(_), None) => return,
            (Err(error), _) => return self.failed(&error.to_string(), cx),
        };
        pass.until = (page.oldest.filter(|_| page.games.len() == PAGE_SIZE))
            // Pages overlap by a millisecond, in which more than one game may have begun.
            .map(|oldest| {
                oldest
                    .saturating_add(1)
                    .min(pass.until.unwrap_or(u64::MAX) - 1)
            })
            .filter(|&until| until > pass.since);
        pass.is_listed = pass.until.is_none();
        let wait = if pass.is_listed {
            LIST_INTERVAL
        } else {
            cx.timings.command_retry
        };
        self.next = Retry::at(cx.now() + wait);
        for line in page.games {
            match line {
                Ok(game) if game.status.is_live() || !game.variant.is_crazyhouse() => {}
                Ok(game) => self.games.push(game),
                Err(error) => warn!("a game in the server's list cannot be archived: {error}"),
            }
        }
    }

    /// Returns a new mark to save.
    pub fn advance(
        &mut self,
        me: &UserId,
        may_fetch: bool,
        records: &mut Records,
        cx: &mut SessionContext,
    ) -> Option<u64> {
        if self.is_waiting || !may_fetch {
            return None;
        }
        // One game at a time, so that replaying a page's moves never holds up a running game.
        while !records.is_importing() {
            let Some(game) = self.games.pop() else {
                return self.advance_pass(me, records, cx);
            };
            let is_recent = game.ended_at() >= Some(self.started);
            records.found(game, is_recent, cx);
        }
        None
    }

    fn advance_pass(
        &mut self,
        me: &UserId,
        records: &Records,
        cx: &mut SessionContext,
    ) -> Option<u64> {
        let new_mark = (self.pass.take_if(|pass| pass.is_listed)).map(|pass| pass.next_mark);
        // The mark stays put while the journal fails: the next run would find a running game that
        // began before the mark in neither the journal nor the list.
        let new_mark = new_mark.filter(|_| !records.is_journal_failing());
        self.mark = new_mark.or(self.mark);
        if cx.due(self.next.at) {
            match self.mark {
                Some(mark) => self.list(mark, me, cx),
                None => self.load_mark(cx),
            }
        }
        new_mark
    }

    fn list(&mut self, mark: u64, me: &UserId, cx: &mut SessionContext) {
        let next_mark = latest_mark(cx);
        let new = Pass {
            since: mark.min(next_mark),
            until: None,
            next_mark,
            is_listed: false,
        };
        let Pass { since, until, .. } = *self.pass.get_or_insert(new);
        let request = Request::ExportGames {
            user: me.clone(),
            since,
            until,
            max: PAGE_SIZE,
        };
        self.is_waiting = cx
            .try_send(Caller::CatchUp, request, Priority::Low)
            .is_some();
    }

    fn load_mark(&mut self, cx: &mut SessionContext) {
        self.is_waiting = true;
        cx.store(
            StoreCaller::CatchUp,
            StoreRequest::LoadMark(latest_mark(cx)),
        );
    }

    fn failed(&mut self, cause: &str, cx: &SessionContext) {
        let wait = self.next.failed(cx);
        warn!(
            "the archive may lack games ({cause}); trying again in {:.1} s",
            wait.as_secs_f64()
        );
        // Once the back-off is at its longest, start a new pass, so that a page that always fails
        // cannot hide newer games.
        self.pass.take_if(|_| wait == MAX_RETRY);
    }
}

fn latest_mark(cx: &SessionContext) -> u64 {
    let since_epoch = cx
        .wall_clock
        .duration_since(SystemTime::UNIX_EPOCH + MARK_LAG);
    since_epoch.map_or(0, |since| since.as_millis() as u64)
}
