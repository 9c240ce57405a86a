//! Mutation testing: faults that the simulation must be able to catch.

use std::time::Duration;

use dropmate_bot::{Action, Input, StoreReply, StoreRequest, Timings};
use dropmate_lichess::{Arena, Event, GameEvent, Reply, Request, Speed, StreamItem};
use dropmate_settings::Settings;

use super::engine_model::FULL_DEPTH;
use super::scenario::{BOT_NAME, DisturbanceKind, GameSource, Scenario, Style};

/// A fault that is put into the bot, by tampering with what goes into or comes out of its session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutation {
    /// Requests are not paid from a budget.
    NoBudget,
    /// The budget is larger than the server's limit, and so admits too many games.
    BudgetTooLarge,
    /// A quiet stream is reopened, though it works.
    NeedlessReopening,
    /// The positions in the server's list of our games are not compared with ours.
    NoWatchdog,
    /// Requests in a game are given up after a second, however slow the link.
    ShortTimeouts,
    /// 30 s are kept back for lag.
    OverheadTooLarge,
    /// The first search's move is played, however shallow.
    ShallowMoves,
    /// Lines before `gameFull` are dropped.
    EarlyStateDropped,
    /// Any countdown ends in a claim.
    ClaimWithoutZero,
    /// A withdrawal from an arena is never sent.
    ArenaKept,
    /// An arena is taken to have started already.
    ArenaStartIgnored,
    /// An arena is taken to end at any moment, so that it holds no slot.
    ArenaSlotFreed,
    /// A withdrawal is not seen in the arena's page.
    NoRejoin,
    /// The wait after a withdrawal is not seen.
    JoinWaitIgnored,
    /// A challenger's choice of colour is not seen.
    ColorIgnored,
    /// Chat is never sent.
    ChatDropped,
    /// The session does not hear of a pause.
    PauseIgnored,
    /// A write that failed counts as done.
    DiskErrorIgnored,
    /// The list of the account's games is taken to be empty.
    NoCatchUp,
    /// Nothing is removed from the journal.
    JournalKept,
    /// The greeting and the first move go out at once.
    NoFirstMoveWait,
    /// A challenge is answered with no regard to the bot's own to the same player.
    CrossingIgnored,
    /// A challenge is answered with no regard to a newer one from the same player.
    ReplacementIgnored,
    /// A correspondence game's first stream is as urgent as any other.
    CorrespondenceUrgent,
}

impl Mutation {
    /// A short scenario in which most seeds show the fault. So no test depends on one lucky seed,
    /// which any change to the bot would move.
    pub(super) fn scenario(self) -> Scenario {
        let mut scenario = Scenario::plain();
        match self {
            Self::NoBudget => {
                scenario.games = 10;
                scenario.clocks = &[(30, 0)];
                scenario.style = Some(Style::Premoves);
                scenario.round_trip = Duration::from_millis(5);
                scenario.visitor_interval = Duration::from_secs(2);
            }
            Self::BudgetTooLarge => {
                scenario.concurrency = 4;
                scenario.clocks = &[(30, 0)];
                scenario.visitor_interval = Duration::from_secs(2);
            }
            Self::NoWatchdog => {
                scenario.clocks = &[(30, 0)];
                scenario.disturbances = &[DisturbanceKind::DeadGameStreams];
            }
            Self::ShortTimeouts => {
                scenario.round_trip = Duration::from_millis(600);
            }
            Self::OverheadTooLarge => scenario.clocks = &[(30, 0)],
            Self::ShallowMoves => scenario.starved_searches = 0.1,
            Self::EarlyStateDropped => scenario.snapshot_seconds = (0.5, 1.0),
            Self::ClaimWithoutZero => scenario.style = Some(Style::Quitter),
            Self::ArenaStartIgnored => {
                scenario.source = GameSource::Arena;
                scenario.arena_start_seconds = (60.0, 60.0);
            }
            Self::ArenaSlotFreed => {
                scenario.source = GameSource::Arena;
                scenario.concurrency = 1;
            }
            Self::ArenaKept | Self::NoRejoin | Self::JoinWaitIgnored => {
                scenario.source = GameSource::Arena;
                scenario.visitor_interval = Duration::from_secs(300);
                scenario.disturbance_interval = Duration::from_secs(120);
                scenario.disturbances = &[DisturbanceKind::Pause];
            }
            Self::ColorIgnored => {
                scenario.games = 6;
                scenario.regular_visitors = 1.0;
            }
            Self::PauseIgnored => scenario.disturbances = &[DisturbanceKind::Pause],
            Self::DiskErrorIgnored => scenario.disturbances = &[DisturbanceKind::DiskFull],
            Self::NoCatchUp => scenario.disturbances = &[DisturbanceKind::Kill],
            Self::ReplacementIgnored => {
                scenario.concurrency = 1;
                scenario.repeated_challenges = 0.7;
            }
            Self::CrossingIgnored => {
                scenario.source = GameSource::Matchmaking;
                scenario.crossed_challenges = 1.0;
                scenario.visitor_interval = Duration::from_secs(300);
            }
            Self::CorrespondenceUrgent => {
                scenario.correspondence_games = 100;
                // Use an arena: the correspondence streams would leave no token for accepting a
                // challenge, and a pairing needs no request.
                scenario.source = GameSource::Arena;
                scenario.has_joined_arena = true;
                scenario.visitor_interval = Duration::from_secs(300);
                scenario.games = 1;
            }
            Self::NeedlessReopening
            | Self::ChatDropped
            | Self::JournalKept
            | Self::NoFirstMoveWait => {}
        }
        scenario
    }

    pub(super) fn change_settings(self, settings: &mut Settings, timings: &mut Timings) {
        match self {
            Self::NoFirstMoveWait => timings.first_move_wait = Duration::ZERO,
            Self::NoBudget => settings.lichess.pace_moves = false,
            Self::BudgetTooLarge => settings.lichess.requests_per_minute *= 3,
            Self::OverheadTooLarge => settings.engine.move_overhead = Duration::from_secs(30),
            _ => {}
        }
    }

    /// `is_early` says whether the input is a line that has come before its stream's `gameFull`.
    pub(super) fn change_input(self, mut input: Input, is_early: bool) -> Input {
        match (self, &mut input) {
            (Self::EarlyStateDropped, _) if is_early => return Input::Tick,
            (Self::NeedlessReopening, Input::Stream(_, item @ StreamItem::KeepAlive)) => {
                *item = StreamItem::End(None)
            }
            (Self::NoWatchdog, Input::Reply(_, Ok(Reply::Playing(games)))) => games
                .iter_mut()
                .for_each(|game| (game.fen, game.is_my_turn) = (None, None)),
            (Self::ShallowMoves, Input::SearchEnded(_, Ok(report))) => report.depth = FULL_DEPTH,
            (
                Self::ClaimWithoutZero,
                Input::Stream(
                    _,
                    StreamItem::Game(GameEvent::OpponentGone {
                        claim_in_seconds, ..
                    }),
                ),
            ) => *claim_in_seconds = Some(0),
            (Self::PauseIgnored, Input::Controls(controls)) => controls.paused = false,
            (Self::DiskErrorIgnored, Input::Stored(_, reply @ Err(_))) => {
                *reply = Ok(StoreReply::Done)
            }
            (Self::NoCatchUp, Input::Reply(_, Ok(Reply::Games(page)))) => page.games.clear(),
            (_, Input::Reply(_, Ok(Reply::Arena(Some(arena))))) => self.change_arena(arena),
            (_, Input::Stream(_, StreamItem::Event(event))) => self.change_event(event),
            _ => {}
        }
        input
    }

    fn change_arena(self, arena: &mut Arena) {
        match (self, &mut arena.me) {
            (Self::ArenaStartIgnored, _) => arena.seconds_to_start = None,
            (Self::ArenaSlotFreed, _) => arena.seconds_to_finish = None,
            (Self::NoRejoin, Some(me)) => me.has_withdrawn = false,
            (Self::JoinWaitIgnored, Some(me)) => me.pause_delay = None,
            _ => {}
        }
    }

    fn change_event(self, event: &mut Event) {
        match (self, event) {
            (Self::CrossingIgnored | Self::ReplacementIgnored, Event::Challenge { challenge }) => {
                challenge.challenger.take_if(|user| user.name != BOT_NAME);
            }
            (Self::ColorIgnored, Event::Challenge { challenge }) => challenge.color = None,
            (Self::CorrespondenceUrgent, Event::GameStart { game }) => game.speed = Speed::Unknown,
            _ => {}
        }
    }

    /// Returns the action to carry out, or else the input that stands for its outcome.
    pub(super) fn change_action(self, mut action: Action) -> Result<Action, Box<Input>> {
        let instead = match (self, &mut action) {
            (Self::NeedlessReopening, Action::Close(_)) => Input::Tick,
            (
                Self::ArenaKept,
                Action::Send {
                    call,
                    request: Request::WithdrawArena(_),
                    ..
                },
            )
            | (
                Self::ChatDropped,
                Action::Send {
                    call,
                    request: Request::Chat(..),
                    ..
                },
            ) => Input::Reply(*call, Ok(Reply::Done)),
            (Self::JournalKept, Action::Store(call, StoreRequest::RemoveFromJournal(_))) => {
                Input::Stored(*call, Ok(StoreReply::Done))
            }
            (
                Self::ShortTimeouts,
                Action::Send {
                    request: Request::Move { .. } | Request::GameStream(_),
                    timeout,
                    ..
                },
            ) => {
                *timeout = Duration::from_secs(1).min(*timeout);
                return Ok(action);
            }
            _ => return Ok(action),
        };
        Err(Box::new(instead))
    }
}
