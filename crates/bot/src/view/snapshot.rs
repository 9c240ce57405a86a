//! The whole bot at one moment.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::counters::Counters;
use super::game::GameView;
use crate::scoresheet::Participant;
use dropmate_lichess::{ArenaId, GameId, TimeControl};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// Our user name, once the server has confirmed it.
    pub account: Option<String>,
    /// Whether the account lacks the biography without which Lichess lists no bot.
    pub is_unlisted: bool,
    /// Whether the event stream is alive.
    pub connected: bool,
    /// While the event stream is down: when it was last heard, or else when the bot started.
    pub offline_since: Option<Instant>,
    /// Whether the bot is finishing its games in order to stop.
    pub stopping: bool,
    /// Whether `dropmate pause` keeps the bot from taking new games.
    pub paused: bool,
    /// How many users `dropmate block` has named.
    pub blocked: usize,
    /// Our crazyhouse rating, if the account has one.
    pub rating: Option<i32>,
    /// Our rating change in the last rated game.
    pub rating_diff: Option<i32>,
    /// Why the last write to the archive failed, until one succeeds.
    pub archive_error: Option<String>,
    /// Why the bot cannot search, while it cannot.
    pub search_error: Option<String>,
    pub slots: Slots,
    /// Challenges that wait for a slot, the next one first.
    pub queue: Vec<Queued>,
    /// The arenas that are scheduled or pair us, the earliest first.
    pub arenas: Vec<ArenaView>,
    /// What a move costs beyond its thinking time, once that has been measured.
    pub lag: Option<Duration>,
    /// Running games, oldest first. A game that has not changed keeps its `Arc`.
    pub games: Vec<Arc<GameView>>,
    /// The running games whose streams are down, each with the time of its stream's last line.
    pub unheard: Vec<(GameId, Instant)>,
    /// The last few finished games, oldest first.
    pub finished: Vec<Arc<GameView>>,
    /// Searches that are running now, pondering included.
    pub searches: usize,
    pub counters: Counters,
}

impl Snapshot {
    /// Why the bot cannot play, if it cannot.
    pub fn fault(&self) -> Option<&str> {
        let offline = (!self.connected).then_some("the event stream is down");
        offline.or(self.search_error.as_deref())
    }

    /// When the server was last heard in a running game, if its stream has been lost since.
    pub fn unheard_since(&self, id: &GameId) -> Option<Instant> {
        let found = self.unheard.iter().find(|(game, _)| game == id);
        found.map(|&(_, since)| since)
    }

    /// A running or recently finished game.
    pub fn game(&self, id: &GameId) -> Option<&Arc<GameView>> {
        self.games
            .iter()
            .chain(&self.finished)
            .find(|game| game.id == *id)
    }
}

/// Running games, together with challenges that are about to become games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots {
    /// The real-time slots in use. It exceeds `limit` if the server started games unasked, as an
    /// arena does.
    pub used: usize,
    pub limit: usize,
    pub correspondence: usize,
}

/// A challenge that waits for a slot.
#[derive(Clone, Debug, PartialEq)]
pub struct Queued {
    pub challenger: Participant,
    pub time_control: TimeControl,
    pub rated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArenaView {
    pub id: ArenaId,
    /// As its creator wrote it, but without control characters.
    pub name: String,
    pub time_control: TimeControl,
    pub starts_at: SystemTime,
    pub ends_at: SystemTime,
    /// Whether the server pairs us.
    pub is_joined: bool,
}
