//! One arena: when to read it, and when to join it.
//!
//! The server's state is the source of truth. We join only after a read shows the arena running
//! without us, so the same code handles the arena's start, a restart, a `resume`, a forfeit and a
//! lost reply.

use std::time::{Duration, Instant};

use tracing::{debug, info, warn};

use crate::budget::Priority;
use crate::lobby::context::LobbyContext;
use crate::lobby::messages::{LobbyAction, LobbyRequest};
use crate::policy::arena::{ArenaTerms, FirstJoins, NO_SUCH_ARENA, obstacle};
use crate::policy::orders::{JoinDelay, Obstacle, OrderId, OrderOutcome};
use crate::unix_time::{seconds, until};
use dropmate_lichess::{Arena, ArenaEntry, ArenaId, Error};

/// How often an arena is read. Its creator can move or cancel it, and the server can withdraw us.
const UPCOMING_INTERVAL: Duration = Duration::from_secs(600);
const RUNNING_INTERVAL: Duration = Duration::from_secs(60);

/// The wait after a refused first join that no term of the arena explains. Joins from a browser may
/// have spent the server's quota, unknown to us.
const REFUSAL_WAIT: Duration = Duration::from_secs(30 * 60);

/// The operator is notified once this many joins in a row have failed.
const REPORTED_FAILURES: u32 = 5;

/// How long an order may take, apart from a request in flight.
const ORDER_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub(super) struct FollowedArena {
    pub id: ArenaId,
    /// `Some` if the operator has named the arena. Any other is played while it pairs us, and is
    /// never joined.
    pub entry: Option<ArenaEntry>,
    /// `None` until the first read.
    pub terms: Option<ArenaTerms>,
    /// Whether the server pairs us, as far as we know.
    pub is_paired: bool,
    /// Whether we may be in the arena, so that it is on the stored list that a stop withdraws from.
    pub is_listed: bool,
    /// The Unix time until which a play ban or the limit on first joins keeps us out.
    barred_until: u64,
    read_at: Instant,
    join: Option<PlannedJoin>,
    /// Failed requests in a row, for the exponential back-off.
    failures: u32,
    order: Option<PendingOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ArenaRequest {
    Read,
    Join,
}

#[derive(Clone, Copy, Debug)]
struct PlannedJoin {
    at: Instant,
    is_first: bool,
}

/// A `dropmate join` that waits for its answer.
#[derive(Debug)]
struct PendingOrder {
    id: OrderId,
    expires: Instant,
    /// The entry from before, which a failed order leaves in force.
    earlier: Option<ArenaEntry>,
    last_error: Option<Error>,
}

impl FollowedArena {
    pub fn new(id: ArenaId, now: Instant) -> Self {
        Self {
            id,
            entry: None,
            terms: None,
            is_paired: false,
            is_listed: false,
            barred_until: 0,
            read_at: now,
            join: None,
            failures: 0,
            order: None,
        }
    }

    /// Its name and id, for the log.
    pub fn title(&self) -> String {
        match self.name() {
            Some(name) => format!("{name} ({})", self.id),
            None => format!("the arena {}", self.id),
        }
    }

    pub fn name(&self) -> Option<&str> {
        (self.terms.as_ref().map(|terms| terms.name.as_str())).filter(|name| !name.is_empty())
    }

    /// The time until the arena can pair us: zero if it can now, and `None` if it never will.
    pub fn games_in(&self, is_leaving: bool, cx: &LobbyContext) -> Option<Duration> {
        let Some(terms) = &self.terms else {
            return self.is_paired.then_some(Duration::ZERO);
        };
        let first = terms.starts_at.max(self.barred_until);
        let is_wanted = self.is_paired || (self.entry.is_some() && !is_leaving);
        (is_wanted && first.max(seconds(cx.wall_clock)) < terms.ends_at)
            .then(|| until(first, cx.wall_clock))
    }

    /// Drops what was planned, and asks the server again.
    pub fn recheck(&mut self, now: Instant) {
        self.read_at = now;
        self.join = None;
    }

    pub fn order(&mut self, id: OrderId, entry: ArenaEntry, cx: &mut LobbyContext) {
        self.fail_order(
            OrderOutcome::Unplayable("another command has replaced this one".into()),
            cx,
        );
        self.order = Some(PendingOrder {
            id,
            expires: cx.now() + ORDER_PATIENCE,
            earlier: self.entry.replace(entry),
            last_error: None,
        });
        self.failures = 0;
        self.barred_until = 0;
        self.recheck(cx.now());
    }

    /// Takes the arena off the calendar.
    pub fn unschedule(&mut self, cx: &mut LobbyContext) {
        self.fail_order(
            OrderOutcome::Unplayable("another command has left it".into()),
            cx,
        );
        self.entry = None;
    }

    pub fn has_order(&self) -> bool {
        self.order.is_some()
    }

    /// The entry that stays in force if the pending order fails.
    pub fn confirmed_entry(&self) -> Option<&ArenaEntry> {
        (self.order.as_ref()).map_or(self.entry.as_ref(), |order| order.earlier.as_ref())
    }

    pub fn expire_order(&mut self, obstacle: Obstacle, cx: &mut LobbyContext) {
        if let Some(order) = &self.order
            && (obstacle == Obstacle::Stopping || cx.due(order.expires))
        {
            let outcome = order.last_error.clone().map(OrderOutcome::Failed);
            self.fail_order(outcome.unwrap_or(OrderOutcome::NotSent(obstacle)), cx);
        }
    }

    /// Sends the request that is due, if any. Returns which it was.
    pub fn send_if_due(
        &mut self,
        is_leaving: bool,
        first_joins: &mut FirstJoins,
        cx: &mut LobbyContext,
    ) -> Option<ArenaRequest> {
        let entry = self.entry.as_ref().filter(|_| !is_leaving);
        if let Some((join, entry)) = self.join.zip(entry)
            && cx.due(join.at)
        {
            // Another arena may have taken the last first join since this one was planned.
            if join.is_first && first_joins.next_at() > seconds(cx.wall_clock) {
                self.read_at = cx.now();
                self.join = None;
            } else if cx.try_send(LobbyRequest::JoinArena(entry.clone()), Priority::High) {
                if join.is_first {
                    first_joins.count(cx.wall_clock);
                }
                return Some(ArenaRequest::Join);
            } else {
                return None;
            }
        }
        let is_awaited = entry.is_some() && !self.is_paired;
        let priority = if is_awaited {
            Priority::Normal
        } else {
            Priority::Low
        };
        let is_sent =
            cx.due(self.read_at) && cx.try_send(LobbyRequest::Arena(self.id.clone()), priority);
        if is_sent {
            self.read_at = cx.now() + UPCOMING_INTERVAL;
            self.join = None;
        }
        is_sent.then_some(ArenaRequest::Read)
    }

    /// Takes the server's view of the arena. Returns whether the arena is still of interest.
    pub fn read(
        &mut self,
        arena: Option<&Arena>,
        is_leaving: bool,
        first_joins: &FirstJoins,
        cx: &mut LobbyContext,
    ) -> bool {
        let Some(arena) = arena else {
            self.give_up(
                OrderOutcome::Unplayable(NO_SUCH_ARENA.to_owned()),
                "it has been cancelled",
                cx,
            );
            return false;
        };
        let terms = self.terms.insert(ArenaTerms::of(arena, cx.wall_clock));
        let [to_start, to_end] =
            [terms.starts_at, terms.ends_at].map(|at| until(at, cx.wall_clock));
        if let Some(me) = arena.me.filter(|_| arena.is_finished && !self.has_order()) {
            let (title, rank, players) = (self.title(), me.rank, arena.players);
            let result = format!("{title} is over: rank {rank} of {players}");
            info!("{result}");
            cx.act(LobbyAction::Notify(result));
            return false;
        }
        let is_upcoming = arena.seconds_to_start.is_some();
        // A scheduled arena is judged again only at its start, since ratings and teams change.
        let entry = (self.entry.as_ref()).filter(|_| self.has_order() || !is_upcoming);
        if let Some(reason) = entry.and_then(|entry| obstacle(arena, entry)) {
            let cause = reason.lines().next().unwrap_or_default();
            self.give_up(OrderOutcome::Unplayable(reason.clone()), cause, cx);
        }
        let next_read = if is_upcoming {
            to_start.min(UPCOMING_INTERVAL)
        } else {
            (to_end + cx.timings.start_wait).min(RUNNING_INTERVAL)
        };
        self.read_at = self.read_at.min(cx.now() + next_read);
        self.is_paired = arena.me.is_some_and(|me| !me.has_withdrawn);
        if is_upcoming {
            self.confirm_order(Some(JoinDelay::Start(to_start)), cx);
        } else if is_leaving {
            self.confirm_order(Some(JoinDelay::Resume), cx);
        } else if self.is_paired {
            self.confirm_order(None, cx);
        } else if self.entry.is_some() {
            self.plan_join(arena, first_joins, cx);
        }
        if self.join.is_none() {
            self.failures = 0;
        }
        !arena.is_finished
    }

    fn plan_join(&mut self, arena: &Arena, first_joins: &FirstJoins, cx: &mut LobbyContext) {
        let is_first = arena.me.is_none();
        if is_first && first_joins.next_at() > self.barred_until.max(seconds(cx.wall_clock)) {
            self.barred_until = first_joins.next_at();
            let minutes = until(self.barred_until, cx.wall_clock)
                .as_secs()
                .div_ceil(60);
            if !self.has_order() {
                self.alert(
                    &format!("Lichess's limit on first joins lasts another {minutes} min"),
                    cx,
                );
            }
        }
        let barred = until(self.barred_until, cx.wall_clock);
        if !barred.is_zero() {
            self.read_at = self.read_at.min(cx.now() + barred);
            return self.confirm_order(Some(JoinDelay::Quota(barred)), cx);
        }
        let delay = arena.me.and_then(|me| me.pause_delay);
        let wait = delay.map(|seconds| Duration::from_secs(u64::from(seconds) + 1));
        let at = cx.now() + wait.unwrap_or_default();
        self.join = Some(PlannedJoin { at, is_first });
        if let Some(wait) = wait {
            self.confirm_order(Some(JoinDelay::Withdrawal(wait)), cx);
        }
    }

    /// Takes the reply to our join. Returns whether we may now be in the arena.
    pub fn joined(
        &mut self,
        reply: Result<(), Error>,
        first_joins: &mut FirstJoins,
        cx: &mut LobbyContext,
    ) -> bool {
        let is_first = self.join.take().is_none_or(|join| join.is_first);
        let Err(error) = reply else {
            info!("joined {}", self.title());
            self.is_paired = true;
            self.failures = 0;
            self.confirm_order(None, cx);
            return true;
        };
        // Lichess refuses a marked account with a 403 and an HTML page, so that is permanent.
        let is_transient = error.is_transient() && error != Error::Server(403);
        let may_have_worked = is_transient && error.may_have_arrived();
        if is_first && is_transient {
            first_joins.uncount();
        }
        if self.failures + 1 == REPORTED_FAILURES && is_transient {
            self.alert(&format!("{error}; still trying"), cx);
        }
        let has_password = (self.entry.as_ref()).is_some_and(|entry| entry.password.is_some());
        match error {
            Error::PlayBan { wait, .. } if !self.has_order() => {
                self.barred_until = seconds(cx.wall_clock + wait);
                self.alert(&error.to_string(), cx);
            }
            // Only first joins count against the quota, so a refused rejoin is tried again.
            Error::Refused { .. } if !is_first && !self.has_order() => self.failed(error, cx),
            // A wrong entry code would only be refused again.
            Error::Refused { .. } if !has_password && !self.has_order() => {
                self.barred_until = seconds(cx.wall_clock + REFUSAL_WAIT);
                let minutes = REFUSAL_WAIT.as_secs() / 60;
                self.alert(&format!("{error}; trying again in {minutes} min"), cx);
            }
            _ if is_transient => self.failed(error, cx),
            _ => self.give_up(OrderOutcome::Failed(error.clone()), &error.to_string(), cx),
        }
        may_have_worked
    }

    /// Backs off after a failed request, and then starts over with a read.
    pub fn failed(&mut self, error: Error, cx: &LobbyContext) {
        debug!("a request for {} failed: {error}", self.title());
        let wait = (cx.timings.command_retry * (1 << self.failures.min(10))).min(RUNNING_INTERVAL);
        self.recheck(cx.now() + wait);
        self.failures += 1;
        if let Some(order) = &mut self.order {
            order.last_error = Some(error);
        }
    }

    /// Fails the waiting order with `outcome`, or else takes the arena off the calendar.
    fn give_up(&mut self, outcome: OrderOutcome, cause: &str, cx: &mut LobbyContext) {
        if self.has_order() {
            self.fail_order(outcome, cx);
        } else if self.entry.take().is_some() {
            self.alert(cause, cx);
        }
    }

    fn alert(&self, cause: &str, cx: &mut LobbyContext) {
        let text = format!("cannot join {}: {cause}", self.title());
        warn!("{text}");
        cx.act(LobbyAction::Notify(text));
    }

    fn fail_order(&mut self, outcome: OrderOutcome, cx: &mut LobbyContext) {
        if let Some(order) = self.order.take() {
            self.entry = order.earlier;
            cx.act(LobbyAction::Answer(order.id, outcome));
        }
    }

    fn confirm_order(&mut self, delay: Option<JoinDelay>, cx: &mut LobbyContext) {
        if let Some(order) = self.order.take() {
            if delay.is_some() {
                info!("{} is scheduled", self.title());
            }
            let name = self.title();
            cx.act(LobbyAction::Answer(
                order.id,
                OrderOutcome::Scheduled { name, delay },
            ));
        }
    }
}
