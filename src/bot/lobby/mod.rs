//! Challenges, slots and the list of games: a state machine with no I/O.
//!
//! No count is kept. The slots in use are worked out from the games that have a task and the
//! challenges that have a deadline, so they cannot drift; and the games are compared with the
//! server's list at intervals, and whenever an expected start does not come.

mod admission;
mod games;
mod outbox;
mod reconcile;
mod seeking;
mod slots;
#[cfg(test)]
mod tests;

use std::time::{Instant, SystemTime};

use tracing::info;

use super::Timings;
use super::alarm::Alarm;
use super::game::News;
use super::policy::level::Levels;
use super::policy::matchmaking::{Matchmaker, Memory, Offer};
use super::policy::queue::Queue;
use super::view::{Queued, Slots as SlotCount};
use crate::lichess::{
    Account, ArenaId, Challenge, ChallengeId, DeclineReason, Error, Event, GameId, GameInfo,
};
use crate::settings::Settings;
use outbox::Outbox;
use reconcile::Reconciler;
use slots::{Recent, Slots};

#[derive(Debug)]
pub(super) enum Input {
    /// The event stream is open, and about to replay games and challenges.
    Connected,
    Disconnected,
    Event(Event),
    /// A line of the event stream was unreadable.
    EventLost,
    Accepted(ChallengeId, Result<(), Error>),
    /// The answer to the last [`Request::Errand`].
    ErrandDone(Result<(), Error>),
    Playing(Result<Vec<GameInfo>, Error>),
    Account(Result<Account, Error>),
    Bots(Result<Vec<Account>, Error>),
    Created(Result<Challenge, Error>),
    News(GameId, News),
    TaskEnded(GameId, Exit),
    Reloaded,
    Stop,
    Tick,
}

/// How a game's task ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    /// The game is over, or can never be played.
    ForGood,
    /// It is taken up again if the server still lists it.
    ForNow,
    Panicked,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    Send(Request),
    Play(GameInfo),
    /// Has a game look at its stream again.
    Recheck(GameId),
    ReopenEvents,
    SaveMemory(Memory),
    SaveLevels(Levels),
    Exit,
}

/// Each request is answered by exactly one [`Input`].
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Request {
    Accept(ChallengeId),
    Errand(Errand),
    Playing,
    Account,
    Bots,
    Create(Offer),
}

/// A request that nothing waits for.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Errand {
    Decline(ChallengeId, DeclineReason),
    Cancel(ChallengeId),
    LeaveArena(ArenaId),
}

/// What a step may know, and where it leaves its actions.
pub(super) struct Step<'a> {
    pub alarm: Alarm,
    /// For limits that outlast the process.
    pub wall_clock: SystemTime,
    pub settings: &'a Settings,
    pub timings: &'a Timings,
    /// Nothing optional may be sent before this.
    pub paused_until: Instant,
    pub actions: Vec<Action>,
}

impl Step<'_> {
    fn now(&self) -> Instant {
        self.alarm.now
    }

    fn due(&mut self, moment: Instant) -> bool {
        self.alarm.due(moment)
    }

    fn may_send(&mut self) -> bool {
        self.due(self.paused_until)
    }

    fn send(&mut self, request: Request) {
        self.actions.push(Action::Send(request));
    }
}

#[derive(Debug)]
pub(super) struct Lobby {
    account: Account,
    connected: bool,
    stopping: bool,
    slots: Slots,
    queue: Queue,
    /// Queued challenges that a new event stream has yet to replay, and by when it should.
    unconfirmed: (Vec<ChallengeId>, Instant),
    /// Challenges that have had their answer, and games that have had their end.
    settled: Recent<ChallengeId>,
    finished: Recent<GameId>,
    outbox: Outbox,
    reconciler: Reconciler,
    matchmaker: Matchmaker,
    /// Whether the list of online bots has been asked for.
    surveying: bool,
    /// When the last real-time game ended.
    idle_since: Instant,
    /// The server allows us no games against bots before this.
    capped_until: Instant,
    levels: Levels,
    rng: fastrand::Rng,
}

impl Lobby {
    pub fn new(
        account: Account,
        (memory, levels): (Memory, Levels),
        rng: fastrand::Rng,
        timings: &Timings,
        now: Instant,
    ) -> Self {
        Self {
            account,
            connected: false,
            stopping: false,
            slots: Slots::default(),
            queue: Queue::default(),
            unconfirmed: (Vec::new(), now),
            settled: Recent::default(),
            finished: Recent::default(),
            outbox: Outbox::new(timings, now),
            reconciler: Reconciler::new(now),
            matchmaker: Matchmaker::new(memory),
            surveying: false,
            idle_since: now,
            capped_until: now,
            levels,
            rng,
        }
    }

    pub fn handle(&mut self, input: Input, step: &mut Step) {
        match input {
            Input::Connected => self.connect(step),
            Input::Disconnected => self.connected = false,
            Input::Event(event) => self.event(event, step),
            Input::EventLost => self.reconciler.suspect(),
            Input::Accepted(id, result) => self.accept_answered(&id, result, step),
            Input::ErrandDone(result) => self.outbox.answered(result, step),
            Input::Playing(games) => self.compare_games(games, step),
            Input::Account(account) => self.account = account.unwrap_or(self.account.clone()),
            Input::Bots(bots) => self.choose_opponent(bots, step),
            Input::Created(result) => self.challenge_created(result, step),
            Input::News(id, news) => self.game_news(&id, news, step),
            Input::TaskEnded(id, exit) => self.task_ended(&id, exit, step),
            Input::Reloaded => self.judge_queue_again(step),
            Input::Stop => self.stop(),
            Input::Tick => {}
        }
        self.restart_tasks(step);
        self.mind_reservations(step);
        self.serve_queue(step);
        self.seek(step);
        self.outbox.advance(step);
        self.reconciler.advance(self.connected, step);
        if self.stopping && self.slots.load().realtime == 0 && self.outbox.has_had_its_time(step) {
            step.actions.push(Action::Exit);
        }
    }

    pub fn is_connected(&self) -> bool {
        self.connected
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping
    }

    /// The real-time games that are being played.
    pub fn active_games(&self) -> usize {
        self.slots.active_games()
    }

    pub fn slot_count(&self, settings: &Settings) -> SlotCount {
        let load = self.slots.load();
        SlotCount {
            used: load.realtime,
            limit: settings.challenge.concurrency,
            correspondence: load.correspondence,
        }
    }

    pub fn queued(&self) -> Vec<Queued> {
        let show = |challenge: &Challenge| Queued {
            challenger: (&challenge.challenger.clone().unwrap_or_default()).into(),
            time_control: challenge.time_control,
            rated: challenge.rated,
        };
        self.queue.iter().map(show).collect()
    }

    fn connect(&mut self, step: &Step) {
        self.connected = true;
        // A challenge that is replayed is still open, whatever we did about it before.
        self.settled = Recent::default();
        let queued = self.queue.iter().map(|challenge| challenge.id.clone());
        self.unconfirmed = (queued.collect(), step.now() + step.timings.start_wait);
    }

    fn event(&mut self, event: Event, step: &mut Step) {
        match event {
            Event::Challenge { challenge } if self.is_ours(&challenge) => {
                self.challenge_echoed(&challenge, step);
            }
            Event::Challenge { challenge } => self.challenged(challenge, step),
            Event::ChallengeCanceled { challenge } => {
                self.challenge_closed(&challenge, false, step)
            }
            Event::ChallengeDeclined { challenge } => self.challenge_closed(&challenge, true, step),
            Event::GameStart { game } => drop(self.start_game(game, step)),
            Event::GameFinish { game } => self.game_finished(&game, step),
            Event::Unknown => {}
        }
    }

    fn is_ours(&self, challenge: &Challenge) -> bool {
        challenge.challenger_id() == Some(&self.account.id)
    }

    /// Whether a challenge has been answered, or has a slot or a game already.
    fn is_known(&self, id: &ChallengeId) -> bool {
        self.settled.contains(id)
            || self.outbox.concerns(id)
            || self.slots.is_reserved(id)
            || self.slots.seats.contains_key(&id.game())
            || self.finished.contains(&id.game())
    }

    fn change_levels(&mut self, change: impl FnOnce(&mut Levels), step: &mut Step) {
        let before = self.levels.clone();
        change(&mut self.levels);
        if self.levels != before {
            step.actions.push(Action::SaveLevels(self.levels.clone()));
        }
    }

    fn stop(&mut self) {
        if std::mem::replace(&mut self.stopping, true) {
            return;
        }
        match self.slots.load().realtime {
            0 => info!("stopping"),
            games => info!("taking no new games, and stopping when the running ones ({games}) end"),
        }
        for challenge in self.queue.drain() {
            self.decline_for_now(&challenge, "the bot is stopping");
        }
        let arenas = self
            .slots
            .seats
            .values()
            .filter_map(|seat| seat.info.tournament_id.clone());
        arenas.for_each(|arena| self.outbox.push(Errand::LeaveArena(arena)));
    }
}
