//! What holds a slot: games, and challenges on their way to becoming games.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use crate::bot::policy::challenge::Load;
use crate::bot::policy::matchmaking::Offer;
use crate::lichess::{Challenge, ChallengeId, GameId, GameInfo, Player, UserId};

/// How many answered challenges, and how many finished games, are remembered.
const REMEMBERED: usize = 1000;

/// Who has a slot, and of what kind.
#[derive(Clone, Debug)]
pub(super) struct Holder {
    pub user: Option<UserId>,
    pub is_bot: bool,
    pub correspondence: bool,
}

impl Holder {
    pub fn new(player: Option<&Player>, challenge: &Challenge) -> Self {
        Self {
            user: player.and_then(|player| player.id.clone()),
            is_bot: player.is_some_and(Player::is_bot),
            correspondence: challenge.is_correspondence(),
        }
    }
}

/// A game that has a task, or is about to get one again.
#[derive(Debug)]
pub(super) struct Seat {
    pub info: GameInfo,
    pub holder: Holder,
    pub dormant: bool,
    pub panics: u32,
    pub restart_at: Option<Instant>,
}

#[derive(Debug)]
pub(super) struct Reservation {
    /// `None` until the server has named the challenge that we are creating.
    pub id: Option<ChallengeId>,
    pub holder: Holder,
    pub kind: Kind,
    pub expires: Instant,
    /// When to ask the server whether the game has started without our hearing of it.
    pub check_at: Instant,
}

#[derive(Debug)]
pub(super) enum Kind {
    Incoming {
        challenge: Box<Challenge>,
        retry_at: Option<Instant>,
        /// Whether an accept may have arrived although it seemed to fail.
        in_doubt: bool,
    },
    /// With the offer behind it, if it comes from matchmaking.
    Outgoing(Option<Offer>),
}

#[derive(Debug, Default)]
pub(super) struct Slots {
    pub seats: BTreeMap<GameId, Seat>,
    /// Oldest first.
    pub reservations: Vec<Reservation>,
}

impl Slots {
    pub fn load(&self) -> Load {
        let mut load = Load::default();
        for holder in self.holders() {
            load.correspondence += usize::from(holder.correspondence);
            load.realtime += usize::from(!holder.correspondence);
            load.realtime_bots += usize::from(!holder.correspondence && holder.is_bot);
        }
        load
    }

    pub fn active_games(&self) -> usize {
        let is_active = |seat: &&Seat| !seat.dormant && !seat.holder.correspondence;
        self.seats.values().filter(is_active).count()
    }

    /// Anonymous players count as one user.
    pub fn held_by(&self, user: Option<&UserId>) -> usize {
        self.holders()
            .filter(|holder| holder.user.as_ref() == user)
            .count()
    }

    pub fn is_reserved(&self, id: &ChallengeId) -> bool {
        self.reservations
            .iter()
            .any(|held| held.id.as_ref() == Some(id))
    }

    pub fn take(&mut self, wanted: impl FnMut(&Reservation) -> bool) -> Option<Reservation> {
        let index = self.reservations.iter().position(wanted)?;
        Some(self.reservations.remove(index))
    }

    /// The reservation that has become `game`: the one with its id or, since a rematch can start
    /// under another, the oldest for that opponent.
    pub fn take_for(&mut self, game: &GameInfo) -> Option<Reservation> {
        self.take(|held| held.id.as_ref().is_some_and(|id| id.game() == game.id))
            .or_else(|| self.take(|held| held.holder.user == game.opponent.id))
    }

    fn holders(&self) -> impl Iterator<Item = &Holder> {
        let games = self.seats.values().filter(|seat| !seat.dormant);
        (games.map(|seat| &seat.holder)).chain(self.reservations.iter().map(|held| &held.holder))
    }
}

/// The last few of something, so that a repeated event can be told from a new one.
#[derive(Debug)]
pub(super) struct Recent<T>(VecDeque<T>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: PartialEq> Recent<T> {
    pub fn insert(&mut self, item: T) {
        if self.0.len() == REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back(item);
    }

    pub fn contains(&self, item: &T) -> bool {
        self.0.contains(item)
    }
}
