//! The arenas that the operator has named, and any other that pairs us.
//!
//! The server pairs a bot even when it is off, and each forfeit counts towards a ban. So an arena is
//! joined only once it has started, and a stop or a pause withdraws from all of them.

mod followed;

use std::collections::BTreeMap;
use std::time::{Duration, Instant, UNIX_EPOCH};

use self::followed::{ArenaRequest, FollowedArena};
use super::context::LobbyContext;
use super::messages::{LobbyAction, OutboxRequest};
use super::orders::Readiness;
use super::outbox::Outbox;
use super::slots::SlotHolder;
use crate::policy::arena::{ArenaCalendar, FirstJoins, ScheduledArena};
use crate::policy::orders::OrderId;
use crate::view::ArenaView;
use dropmate_lichess::{Arena, ArenaEntry, ArenaId, Error};

#[derive(Debug, Default)]
pub(super) struct Arenas {
    followed: BTreeMap<ArenaId, FollowedArena>,
    first_joins: FirstJoins,
    /// The calendar as it was last stored.
    stored: ArenaCalendar,
    /// The arenas that were left on command. A calendar that is read late must not bring them back.
    left: Vec<ArenaId>,
    /// The arena whose request is in flight. There is one at a time.
    asked: Option<ArenaId>,
    is_joining: bool,
    /// Whether the stored list of joined arenas is being read.
    is_loading: bool,
    is_leaving: bool,
    /// The slots of the running arenas, as of the last step.
    slots: Vec<(ArenaId, SlotHolder)>,
    /// When the next arena's games begin, as of the last step.
    next_start: Option<Instant>,
}

impl Arenas {
    /// Takes what earlier runs stored: the calendar, and the arenas that may still pair us.
    pub fn restore(
        &mut self,
        calendar: ArenaCalendar,
        listed: Vec<ArenaId>,
        outbox: &mut Outbox,
        now: Instant,
    ) {
        self.stored = calendar.clone();
        self.first_joins.restore(calendar.first_joins);
        for ScheduledArena { entry, terms } in calendar.arenas {
            if !self.left.contains(&entry.arena) {
                let arena = self.follow(&entry.arena, now);
                arena.terms.get_or_insert(terms);
                arena.entry.get_or_insert(entry);
                arena.recheck(now);
            }
        }
        for id in listed {
            self.follow(&id, now).is_listed = true;
            if self.is_leaving {
                outbox.push(OutboxRequest::LeaveArena(id));
            }
        }
    }

    pub fn order(&mut self, id: OrderId, entry: ArenaEntry, cx: &mut LobbyContext) {
        self.left.retain(|left| *left != entry.arena);
        self.follow(&entry.arena, cx.now()).order(id, entry, cx);
    }

    /// Takes an arena off the calendar. The caller withdraws from it.
    pub fn unschedule(&mut self, id: &ArenaId, cx: &mut LobbyContext) {
        self.left.push(id.clone());
        if let Some(arena) = self.followed.get_mut(id) {
            arena.unschedule(cx);
        }
    }

    pub fn paired(&mut self, id: &ArenaId, outbox: &mut Outbox, cx: &mut LobbyContext) {
        self.follow(id, cx.now()).is_paired = true;
        self.list(id, outbox, cx);
    }

    /// Reads the arena again after a forfeit, since the server withdraws a player who has made no
    /// first move.
    pub fn forfeited(&mut self, id: &ArenaId, now: Instant) {
        if let Some(arena) = self.followed.get_mut(id) {
            arena.recheck(now);
        }
    }

    pub fn withdrawn(&mut self, id: &ArenaId, cx: &mut LobbyContext) {
        cx.act(LobbyAction::ForgetArena(id.clone()));
        if let Some(arena) = self.followed.get_mut(id) {
            tracing::info!("withdrawn from {}", arena.title());
            arena.is_paired = false;
            arena.is_listed = false;
            arena.recheck(cx.now());
        }
    }

    pub fn read(
        &mut self,
        reply: Result<Option<Box<Arena>>, Error>,
        outbox: &mut Outbox,
        cx: &mut LobbyContext,
    ) {
        let Some(arena) = (self.asked.take()).and_then(|id| self.followed.get_mut(&id)) else {
            return;
        };
        let id = arena.id.clone();
        let found = match reply {
            Ok(found) => found,
            Err(error) => return arena.failed(error, cx),
        };
        if !arena.read(found.as_deref(), self.is_leaving, &self.first_joins, cx) {
            if arena.is_listed {
                cx.act(LobbyAction::ForgetArena(id.clone()));
            }
            self.followed.remove(&id);
        } else if arena.is_paired && !arena.is_listed {
            self.list(&id, outbox, cx);
        } else if arena.entry.is_none()
            && !arena.is_listed
            && found.is_some_and(|it| it.me.is_none())
        {
            // We never joined this arena and will not, so there is no final rank to report.
            self.followed.remove(&id);
        }
    }

    pub fn joined(&mut self, reply: Result<(), Error>, outbox: &mut Outbox, cx: &mut LobbyContext) {
        self.is_joining = false;
        if let Some(id) = self.asked.take()
            && (self.followed.get_mut(&id))
                .is_some_and(|arena| arena.joined(reply, &mut self.first_joins, cx))
        {
            self.list(&id, outbox, cx);
            if self.left.contains(&id) {
                outbox.push(OutboxRequest::LeaveArena(id));
            }
        }
    }

    pub fn leave_all(&mut self, outbox: &mut Outbox, cx: &mut LobbyContext) {
        self.is_leaving = true;
        self.is_loading = true;
        cx.act(LobbyAction::LoadArenas);
        for arena in self.followed.values().filter(|arena| arena.is_listed) {
            outbox.push(OutboxRequest::LeaveArena(arena.id.clone()));
        }
    }

    pub fn resume(&mut self, now: Instant) {
        self.is_leaving = false;
        (self.followed.values_mut()).for_each(|arena| arena.recheck(now));
    }

    /// Takes the stored list of joined arenas, which `leave_all` has asked for. It matters if the
    /// rest of the stored state cannot be read.
    pub fn loaded(&mut self, stored: Vec<ArenaId>, outbox: &mut Outbox) {
        self.is_loading = false;
        for id in stored {
            if self.is_leaving && !self.followed.contains_key(&id) {
                outbox.push(OutboxRequest::LeaveArena(id));
            }
        }
    }

    /// Whether a stopping bot must wait, since it may yet have to withdraw.
    pub fn is_busy(&self) -> bool {
        self.is_loading || self.is_joining
    }

    pub fn advance(&mut self, bot: Readiness, outbox: &mut Outbox, cx: &mut LobbyContext) {
        for arena in self.followed.values_mut() {
            if self.asked.as_ref() != Some(&arena.id) && arena.has_order() {
                arena.expire_order(bot.obstacle(), cx);
                // The order has failed, but its join may have worked.
                if arena.entry.is_none() && arena.is_listed {
                    outbox.push(OutboxRequest::LeaveArena(arena.id.clone()));
                }
            }
            if self.asked.is_none()
                && bot.is_connected
                && !bot.is_stopping
                && !outbox.is_leaving(&arena.id)
                && let Some(request) = arena.send_if_due(self.is_leaving, &mut self.first_joins, cx)
            {
                self.asked = Some(arena.id.clone());
                self.is_joining = request == ArenaRequest::Join;
            }
        }
        self.reserve_slots(cx);
        let calendar = self.calendar();
        if calendar != self.stored {
            self.stored = calendar.clone();
            cx.act(LobbyAction::SaveCalendar(calendar));
        }
    }

    /// A slot for each running arena, with the arena's id.
    pub fn slots(&self) -> &[(ArenaId, SlotHolder)] {
        &self.slots
    }

    pub fn next_start(&self) -> Option<Instant> {
        self.next_start
    }

    pub fn name(&self, id: &ArenaId) -> Option<&str> {
        self.followed.get(id)?.name()
    }

    /// The arenas that are on the calendar or pair us, the earliest first.
    pub fn views(&self) -> Vec<ArenaView> {
        let shown =
            (self.followed.values()).filter(|it| it.confirmed_entry().is_some() || it.is_paired);
        let time = |second| UNIX_EPOCH + Duration::from_secs(second);
        let mut views = Vec::from_iter(shown.filter_map(|arena| {
            let terms = arena.terms.as_ref()?;
            Some(ArenaView {
                id: arena.id.clone(),
                name: terms.name.clone(),
                time_control: terms.clock.into(),
                starts_at: time(terms.starts_at),
                ends_at: time(terms.ends_at),
                is_joined: arena.is_paired,
            })
        }));
        views.sort_by_key(|view| view.starts_at);
        views
    }

    pub fn reserve_slots(&mut self, cx: &LobbyContext) {
        self.slots.clear();
        self.next_start = None;
        for arena in self.followed.values() {
            match arena.games_in(self.is_leaving, cx) {
                Some(Duration::ZERO) => {
                    let clock = arena.terms.as_ref().map(|terms| terms.clock.into());
                    self.slots
                        .push((arena.id.clone(), SlotHolder::reserved(clock)));
                }
                Some(wait) => {
                    let start = cx.now() + wait;
                    self.next_start = Some(self.next_start.map_or(start, |next| next.min(start)));
                }
                None => {}
            }
        }
    }

    fn calendar(&self) -> ArenaCalendar {
        let scheduled = |arena: &FollowedArena| {
            let (entry, terms) = (arena.confirmed_entry()?.clone(), arena.terms.clone()?);
            Some(ScheduledArena { entry, terms })
        };
        ArenaCalendar {
            arenas: self.followed.values().filter_map(scheduled).collect(),
            first_joins: self.first_joins.clone(),
        }
    }

    fn follow(&mut self, id: &ArenaId, now: Instant) -> &mut FollowedArena {
        (self.followed.entry(id.clone())).or_insert_with(|| FollowedArena::new(id.clone(), now))
    }

    /// Notes that we may be in an arena, so that a stop withdraws from it.
    fn list(&mut self, id: &ArenaId, outbox: &mut Outbox, cx: &mut LobbyContext) {
        if self.is_leaving {
            outbox.push(OutboxRequest::LeaveArena(id.clone()));
        }
        if !std::mem::replace(&mut self.follow(id, cx.now()).is_listed, true) {
            cx.act(LobbyAction::RememberArena(id.clone()));
        }
    }
}
