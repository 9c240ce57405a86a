//! Routes each input to the lobby's parts, and then lets every part advance.

use std::time::{Duration, Instant};

use tracing::{debug, info, warn};

use super::arenas::Arenas;
use super::context::LobbyContext;
use super::games::RunningGames;
use super::incoming::{Admission, IncomingChallenges};
use super::levels::SavedLevels;
use super::messages::{GameExit, LobbyAction, LobbyInput, OutboxRequest};
use super::orders::{Orders, Readiness};
use super::outbox::Outbox;
use super::outgoing::OutgoingChallenges;
use super::polling::{GameListPoller, RatingPoller};
use super::shutdown::Shutdown;
use super::slots::{Occupancy, SlotHolder, runs_into};
use crate::alarm::Alarm;
use crate::game::GameUpdate;
use crate::policy::challenge::has_free_slot_for_bot;
use crate::policy::controls::Controls;
use crate::policy::level::LevelChoices;
use crate::policy::matchmaking::ChallengeOutcome;
use crate::policy::orders::{ChallengeEnd, Order, OrderId, OrderOutcome};
use crate::scoresheet::GameResult;
use crate::timings::Timings;
use crate::view::{ArenaView, Queued, Slots};
use dropmate_lichess::{
    Account, ArenaId, Challenge, ChallengeId, DeclineReason, Error, Event, GameId, GameInfo, Reply,
    Request, Status,
};
use dropmate_settings::Settings;

/// The server buffers 32 events and drops older ones, so with this many games a `gameStart` may
/// have been lost.
const EVENT_OVERFLOW: usize = 30;

#[derive(Debug)]
pub(crate) struct Lobby {
    account: Account,
    /// When the event stream opened, while it is open.
    connected_since: Option<Instant>,
    games: RunningGames,
    incoming: IncomingChallenges,
    outgoing: OutgoingChallenges,
    outbox: Outbox,
    orders: Orders,
    game_list: GameListPoller,
    rating: RatingPoller,
    arenas: Arenas,
    levels: SavedLevels,
    controls: Controls,
    shutdown: Option<Shutdown>,
    /// The time of the current or last step.
    now: Instant,
}

impl Lobby {
    pub fn new(account: Account, rng: fastrand::Rng, now: Instant) -> Self {
        Self {
            rating: RatingPoller::new(&account, now),
            account,
            connected_since: None,
            games: RunningGames::new(now),
            incoming: IncomingChallenges::new(now),
            outgoing: OutgoingChallenges::new(rng),
            outbox: Outbox::new(now),
            orders: Orders::default(),
            game_list: GameListPoller::new(now),
            arenas: Arenas::default(),
            levels: SavedLevels::new(),
            controls: Controls::default(),
            shutdown: None,
            now,
        }
    }

    pub fn handle(&mut self, input: LobbyInput, cx: &mut LobbyContext) {
        self.now = cx.now();
        self.arenas.reserve_slots(cx);
        self.apply(input, cx);
        self.advance(cx);
    }

    pub fn is_connected(&self) -> bool {
        self.connected_since.is_some()
    }

    pub fn is_stopping(&self) -> bool {
        self.shutdown.is_some()
    }

    pub fn rating(&self) -> Option<i32> {
        self.rating.get()
    }

    /// The real-time games that are being played.
    pub fn active_games(&self) -> usize {
        self.games
            .holders()
            .filter(|slot| slot.is_realtime())
            .count()
    }

    pub fn slots(&self, settings: &Settings) -> Slots {
        let load = self.occupancy().load();
        Slots {
            used: load.realtime,
            limit: settings.challenge.concurrency,
            correspondence: load.correspondence,
        }
    }

    pub fn queued(&self) -> Vec<Queued> {
        self.incoming.queued()
    }

    pub fn arenas(&self) -> Vec<ArenaView> {
        self.arenas.views()
    }

    pub fn arena_name(&self, id: &ArenaId) -> Option<&str> {
        self.arenas.name(id)
    }

    pub fn levels(&self) -> &LevelChoices {
        self.levels.choices()
    }

    /// Whether the event stream has had time to replay our games and challenges.
    pub fn has_replayed(&self, alarm: &mut Alarm, timings: &Timings) -> bool {
        (self.connected_since).is_some_and(|since| alarm.due(since + timings.start_wait))
    }

    fn apply(&mut self, input: LobbyInput, cx: &mut LobbyContext) {
        match input {
            LobbyInput::Connected => {
                self.connected_since = Some(cx.now());
                self.incoming.reconnected();
                self.outbox.reconnected(cx.now());
            }
            LobbyInput::Disconnected => {
                // The event stream failed to open, so only the game list can reveal a new game.
                if self.connected_since.take().is_none() {
                    self.game_list.request_reconcile(cx.now());
                }
            }
            LobbyInput::Event(event) => self.event(event, cx),
            LobbyInput::EventLost => self.game_list.request_reconcile(cx.now()),
            LobbyInput::Accepted(id, Err(error)) => {
                let (incoming, mut admission) = self.admission();
                incoming.accept_failed(&id, &error, &mut admission, cx);
                self.note_daily_cap(&error, cx);
            }
            LobbyInput::OutboxReply(result) => self.outbox_replied(result, cx),
            LobbyInput::GameList(listed) => self.reconcile(listed, cx),
            LobbyInput::Account(Ok(account)) => {
                self.rating.account_read(&account);
                self.account = account;
            }
            LobbyInput::Bots(bots) => self.outgoing.bots_listed(bots, cx),
            LobbyInput::Users(Ok(users)) => {
                self.incoming.users_named(&users);
                self.recheck_queue(cx);
            }
            LobbyInput::Created(Ok(challenge)) => self.our_challenge(&challenge, cx),
            LobbyInput::Created(Err(error)) => {
                self.outgoing.create_failed(&error, cx);
                self.note_daily_cap(&error, cx);
            }
            LobbyInput::Arenas(stored) => self.arenas.loaded(stored, &mut self.outbox),
            LobbyInput::ArenaRead(reply) => self.arenas.read(reply, &mut self.outbox, cx),
            LobbyInput::ArenaJoined(reply) => self.arenas.joined(reply, &mut self.outbox, cx),
            LobbyInput::GameOver(id, result) => {
                if result == GameResult::Aborted {
                    self.incoming.game_aborted(&id, cx);
                }
                self.orders.ended(id, result.into());
            }
            LobbyInput::Update(id, update) => self.game_update(id, update, cx),
            LobbyInput::GameExited(id, exit) => {
                self.games.game_exited(&id, exit, cx);
                if exit == GameExit::Finished {
                    self.rating.game_ended(cx.now());
                }
            }
            LobbyInput::Stored(state) => {
                self.outgoing.restore(state.matchmaking, cx);
                self.levels.restore(state.levels, cx);
                self.incoming.restore(state.colors, cx);
                (self.arenas).restore(
                    state.calendar,
                    state.joined_arenas,
                    &mut self.outbox,
                    cx.now(),
                );
            }
            LobbyInput::Order(id, order) => self.order(id, order, cx),
            LobbyInput::OrderSent(reply) => self.order_sent(reply, cx),
            LobbyInput::Reloaded => self.recheck_queue(cx),
            LobbyInput::Controls(controls) => self.apply_controls(controls, cx),
            LobbyInput::Stop if !self.is_stopping() => self.stop(cx),
            LobbyInput::Accepted(_, Ok(()))
            | LobbyInput::Account(Err(_))
            | LobbyInput::Users(Err(_))
            | LobbyInput::Stop
            | LobbyInput::Tick => {}
        }
    }

    fn advance(&mut self, cx: &mut LobbyContext) {
        let (connected, stopping) = (self.is_connected(), self.is_stopping());
        self.games.restart_panicked(cx);
        let readiness = Readiness {
            is_connected: connected,
            is_stopping: stopping,
        };
        self.orders.advance(readiness, cx);
        self.arenas.advance(readiness, &mut self.outbox, cx);
        let (incoming, mut admission) = self.admission();
        if incoming.follow_up(&mut admission, cx)
            | (self.outgoing).follow_up(stopping, &self.controls, &mut self.outbox, cx)
        {
            self.game_list.request_reconcile(cx.now());
        }
        if self.has_replayed(&mut cx.alarm, cx.timings) {
            self.incoming.replay_ended();
        }
        let (incoming, mut admission) = self.admission();
        incoming.serve_deferred(&mut admission, cx);
        incoming.serve_queue(connected, &mut admission, cx);
        let idle = self.idle_time(cx);
        self.outgoing.seek(idle, &self.account, &self.controls, cx);
        if self.shutdown.as_ref().is_some_and(Shutdown::needs_list) {
            self.game_list
                .needed_by(cx.now() + cx.timings.request_timeout);
        }
        self.game_list.advance(connected, cx);
        self.outbox.advance(cx);
        self.rating.advance(cx);
        let is_open = |id: &ChallengeId| {
            self.outgoing.is_open(id)
                || self.outbox.may_become_game(id)
                || self.games.is_running(&id.game())
        };
        self.orders.report_ends(is_open, cx);
        if self.occupancy().has_spare_requests(&cx.network.budget) {
            self.incoming.ask_for_names(cx);
        }
        cx.network.budget.demand = self.occupancy().demand();
        let has_games = self.games_and_challenges().any(SlotHolder::is_realtime);
        if let Some(shutdown) = &mut self.shutdown {
            let is_busy = has_games || self.arenas.is_busy() || self.orders.is_in_flight();
            if shutdown.may_exit(is_busy, &self.outbox, cx) {
                cx.act(LobbyAction::Exit);
            }
        }
    }

    fn event(&mut self, event: Event, cx: &mut LobbyContext) {
        match event {
            Event::Challenge { challenge } if self.is_ours(&challenge) => {
                self.our_challenge(&challenge, cx)
            }
            Event::Challenge { challenge } if !self.is_settled(&challenge.id) => {
                self.outgoing
                    .challenged_by(&challenge, &self.account.id, cx);
                let (incoming, mut admission) = self.admission();
                incoming.challenged(challenge, &mut admission, cx);
            }
            Event::ChallengeCanceled { challenge } => self.challenge_closed(&challenge, false, cx),
            Event::ChallengeDeclined { challenge } => self.challenge_closed(&challenge, true, cx),
            Event::GameStart { game } if !self.games.knows(&game.id) => self.start_game(game, cx),
            Event::GameFinish { game } => {
                self.rating.finish_announced(&game, cx.now());
                self.games.may_be_over(&game.id, cx);
                if let Some(arena) = &game.tournament_id
                    && game.status == Some(Status::NoStart)
                {
                    self.arenas.forfeited(arena, cx.now());
                }
                self.take_slot(|id, _| id.is_some_and(|id| id.game() == game.id), cx);
            }
            Event::Challenge { .. } | Event::GameStart { .. } | Event::Unknown => {}
        }
    }

    fn our_challenge(&mut self, challenge: &Challenge, cx: &mut LobbyContext) {
        if !self.is_settled(&challenge.id) {
            self.outgoing.echoed(challenge, cx);
        }
    }

    fn challenge_closed(&mut self, challenge: &Challenge, declined: bool, cx: &mut LobbyContext) {
        self.outbox.forget(&challenge.id.game());
        if self.is_ours(challenge) {
            if declined {
                let reason = challenge.decline_reason.unwrap_or(DeclineReason::Generic);
                (self.orders).ended(
                    challenge.id.game(),
                    ChallengeEnd::Declined(reason.key().to_owned()),
                );
            }
            self.outgoing.closed(challenge, declined, cx)
        } else {
            self.incoming.closed(&challenge.id)
        }
    }

    /// Starts a game even if no slot is free, since the server has already begun it.
    fn start_game(&mut self, game: GameInfo, cx: &mut LobbyContext) {
        self.outbox.forget(&game.id);
        self.incoming.game_started(&game, cx);
        // A rematch can start under another id, and then takes the oldest slot for that opponent.
        let may_be_rematch = !self.outgoing.has_closed(&game.id);
        let reserved = (self.take_slot(|id, _| id.is_some_and(|id| id.game() == game.id), cx))
            .or_else(|| {
                self.take_slot(
                    |_, slot| may_be_rematch && slot.opponent == game.opponent.id,
                    cx,
                )
            });
        if let Some(arena) = &game.tournament_id {
            self.arenas.paired(arena, &mut self.outbox, cx);
        }
        if let Some(name) = (game.tournament_id.as_ref()).and_then(|id| self.arenas.name(id)) {
            info!(game = %game.id, "paired in {name}");
        }
        // A pairing takes over its arena's slot, whose clock says what the game needs of the budget.
        let mut arena_slots = self.arenas.slots().iter();
        let of_arena = arena_slots.find(|(id, _)| Some(id) == game.tournament_id.as_ref());
        let reserved = of_arena.map(|(_, slot)| slot.clone()).or(reserved);
        self.games.start(game, reserved, cx);
        if self.games.count() >= EVENT_OVERFLOW {
            self.game_list.request_reconcile(cx.now());
        }
    }

    /// Takes the slot of a challenge that has become a game.
    fn take_slot(
        &mut self,
        wanted: impl Fn(Option<&ChallengeId>, &SlotHolder) -> bool,
        cx: &mut LobbyContext,
    ) -> Option<SlotHolder> {
        (self.incoming.take(&wanted)).or_else(|| {
            self.outgoing
                .take(&wanted, Some(&ChallengeOutcome::Accepted), cx)
        })
    }

    /// Reconciliation: the server's list is the truth about which games we have.
    fn reconcile(&mut self, listed: Result<Vec<GameInfo>, Error>, cx: &mut LobbyContext) {
        let asked = self.game_list.answered(listed.is_ok(), cx.now());
        let listed = match listed {
            Ok(listed) => listed,
            Err(error) => return debug!("cannot list our games: {error}"),
        };
        if let Some(shutdown) = &mut self.shutdown {
            shutdown.games_listed(asked);
        }
        self.outbox.games_listed(asked);
        self.games.share_list(&listed, asked, cx);
        let before = self.games.count();
        for game in listed {
            if !self.games.knows(&game.id) {
                self.start_game(game, cx);
            }
        }
        if self.games.count() > before && self.connected_since.is_some_and(|since| since <= asked) {
            warn!("the event stream did not announce a game; reopening it");
            cx.act(LobbyAction::ReopenEvents);
        }
    }

    fn game_update(&mut self, id: GameId, update: GameUpdate, cx: &mut LobbyContext) {
        match update {
            GameUpdate::Identified {
                time_control,
                against_bot,
            } => {
                self.games.identified(&id, time_control, against_bot);
                if against_bot {
                    self.outgoing.bot_game_started(&id, cx);
                }
            }
            GameUpdate::NeedsList { flag } => self.game_list.needed_by(flag),
            GameUpdate::MoveRate(rate) => self.games.set_move_rate(&id, rate),
            GameUpdate::NeedsAbort => self.outbox.push(OutboxRequest::Abort(id)),
            GameUpdate::Dormant(dormant) => self.games.set_dormant(&id, dormant),
            GameUpdate::Level(user, event) => self.levels.apply(user, event, cx),
        }
    }

    fn outbox_replied(&mut self, result: Result<(), Error>, cx: &mut LobbyContext) {
        let failed = result.is_err();
        // After a 401 or 403 we are still in the arena. It stays stored, so that a run with a
        // better token withdraws.
        let lacks_rights = matches!(result, Err(Error::Forbidden(_) | Error::Unauthorized(_)));
        match self.outbox.answered(result, cx) {
            Some(OutboxRequest::LeaveArena(id)) if !lacks_rights => self.arenas.withdrawn(&id, cx),
            Some(OutboxRequest::Cancel(_) | OutboxRequest::Decline(..))
                if failed && self.outbox.needs_list() =>
            {
                self.game_list.request_reconcile(cx.now())
            }
            _ => return,
        }
        // A pairing or an accept may have started a game just before the withdrawal.
        if let Some(shutdown) = &mut self.shutdown {
            shutdown.require_game_list(cx.now());
        }
    }

    fn order(&mut self, id: OrderId, order: Order, cx: &mut LobbyContext) {
        match order {
            Order::Challenge(order) => {
                let occupancy = self.occupancy();
                self.orders.push_challenge(id, order, &occupancy, cx);
            }
            Order::AwaitEnd(challenge) => self.orders.await_end(id, challenge, cx.now()),
            Order::Join(entry) => self.arenas.order(id, entry, cx),
            Order::Leave(arena) => {
                self.arenas.unschedule(&arena, cx);
                self.orders
                    .push(id, Request::WithdrawArena(arena), cx.now());
            }
            Order::JoinTeam(entry) => self.orders.push(id, Request::JoinTeam(entry), cx.now()),
        }
    }

    fn order_sent(&mut self, reply: Result<Reply, Error>, cx: &mut LobbyContext) {
        let Some((id, request)) = self.orders.answered() else {
            return;
        };
        match (request, &reply) {
            (Request::WithdrawArena(arena), Ok(_)) => self.arenas.withdrawn(&arena, cx),
            (Request::WithdrawArena(arena), Err(error)) if error.is_transient() => {
                self.outbox.push(OutboxRequest::LeaveArena(arena))
            }
            _ => {}
        }
        let outcome = match reply {
            Ok(Reply::Challenge(challenge)) => {
                self.our_challenge(&challenge, cx);
                OrderOutcome::Challenged {
                    id: challenge.id,
                    rated: challenge.rated,
                }
            }
            Ok(_) => OrderOutcome::Done,
            Err(error) => {
                self.note_daily_cap(&error, cx);
                OrderOutcome::Failed(error)
            }
        };
        cx.act(LobbyAction::Answer(id, outcome));
    }

    fn note_daily_cap(&mut self, error: &Error, cx: &mut LobbyContext) {
        if let Some(wait) = error.daily_cap() {
            self.incoming
                .reach_daily_cap(wait, &mut self.outbox, cx.now());
            self.outgoing.reach_daily_cap(wait, cx);
        }
    }

    fn apply_controls(&mut self, controls: Controls, cx: &mut LobbyContext) {
        match (self.controls.paused, controls.paused) {
            _ if self.is_stopping() => {}
            (false, true) => self.arenas.leave_all(&mut self.outbox, cx),
            (true, false) => self.arenas.resume(cx.now()),
            _ => {}
        }
        self.controls = controls;
        self.recheck_queue(cx);
    }

    fn recheck_queue(&mut self, cx: &LobbyContext) {
        let (incoming, mut admission) = self.admission();
        incoming.recheck_queue(&mut admission, cx);
    }

    fn stop(&mut self, cx: &mut LobbyContext) {
        match self
            .games_and_challenges()
            .filter(|slot| slot.is_realtime())
            .count()
        {
            0 => info!("stopping"),
            games => info!("taking no new games, and stopping when the running ones ({games}) end"),
        }
        let mut shutdown = Shutdown::default();
        if !self.has_replayed(&mut cx.alarm, cx.timings) {
            shutdown.require_game_list(cx.now());
        }
        self.shutdown = Some(shutdown);
        self.recheck_queue(cx);
        self.arenas.leave_all(&mut self.outbox, cx);
    }

    /// For how long we have had no real-time game, if matchmaking may look for one.
    fn idle_time(&self, cx: &mut LobbyContext) -> Option<Duration> {
        let takes_games = !self.is_stopping() && !self.controls.paused;
        let wanted = cx.settings.matchmaking.enabled
            && takes_games
            && self.has_replayed(&mut cx.alarm, cx.timings);
        let occupancy = wanted.then(|| self.occupancy_for_others())?;
        let (load, mut clocks) = (occupancy.load(), cx.settings.matchmaking.clocks.iter());
        let is_arena_near = clocks.any(|&clock| runs_into(occupancy.until_arena, clock.into()));
        (load.realtime == 0 && !is_arena_near && has_free_slot_for_bot(cx.settings, load))
            .then(|| cx.now() - self.games.idle_since())
    }

    fn is_ours(&self, challenge: &Challenge) -> bool {
        challenge.challenger_id() == Some(&self.account.id)
    }

    /// Whether a challenge has become a game, or its answer is on its way.
    fn is_settled(&self, id: &ChallengeId) -> bool {
        self.outbox.concerns(id) || self.games.knows(&id.game())
    }

    fn games_and_challenges(&self) -> impl Iterator<Item = &SlotHolder> {
        (self.games.holders().chain(self.incoming.holders())).chain(self.outgoing.holders())
    }

    fn occupancy(&self) -> Occupancy {
        let arenas = self.arenas.slots().iter();
        let between_games =
            arenas.filter_map(|(id, slot)| (!self.games.is_playing_in(id)).then_some(slot));
        let holders = self
            .games_and_challenges()
            .chain(self.outbox.holders())
            .chain(between_games);
        Occupancy {
            holders: holders.cloned().collect(),
            until_arena: (self.arenas.next_start()).map(|start| start - self.now),
        }
    }

    /// The occupancy with the slot that a match keeps between its games.
    fn occupancy_for_others(&self) -> Occupancy {
        let mut occupancy = self.occupancy();
        let kept = self.orders.keeps_slot().then(|| SlotHolder::reserved(None));
        occupancy.holders.extend(kept);
        occupancy
    }

    fn admission(&mut self) -> (&mut IncomingChallenges, Admission<'_>) {
        let admission = Admission {
            me: &self.account.id,
            occupancy: self.occupancy_for_others(),
            outgoing: &self.outgoing,
            rating: self.rating(),
            stopping: self.is_stopping(),
            controls: &self.controls,
            outbox: &mut self.outbox,
        };
        (&mut self.incoming, admission)
    }
}
