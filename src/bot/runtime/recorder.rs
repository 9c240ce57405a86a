//! Takes each game from its first move to the archive, and tells its result.
//!
//! A game is *pending* from when we first see it until the archive has all of it. Pending games are
//! kept here and mirrored in the journal. Whatever is left pending, by a restart, a failed write or
//! a missing rating change, is `catch_up`'s to finish.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use tokio::sync::{Notify, watch};
use tracing::{info, warn};

use super::disk_writer::DiskWriter;
use crate::bot::store::Archive;
use crate::bot::view::{GameResult, GameView, Publisher};
use crate::lichess::{GameId, GameInfo};
use crate::rules::Color;

/// How many `gameFinish` events are kept for games whose own streams have yet to end.
const MAX_FINISHES: usize = 64;

/// While the archive cannot be written, games beyond this many are left to the journal.
const MAX_PENDING: usize = 500;

#[derive(Default)]
struct Games {
    /// `None` if the game's journal file was damaged.
    pending: BTreeMap<GameId, Option<Arc<GameView>>>,
    /// Those that a game's task or [`Recorder::finish`] is working on.
    claimed: HashSet<GameId>,
    /// When the game ended whose rating change is shown. Catch-up brings games in any order.
    last_rated: Option<SystemTime>,
    /// Whether the journal has been read, which on a slow disk comes after play has begun.
    is_restored: bool,
}

pub(super) struct Recorder {
    /// `None` if the settings keep no archive.
    disk: Option<DiskWriter>,
    publisher: Publisher,
    games: Mutex<Games>,
    finishes: watch::Sender<VecDeque<GameInfo>>,
    /// Signals that there is work for `catch_up`.
    pub work_left: Notify,
}

impl Recorder {
    pub fn new(disk: Option<DiskWriter>, publisher: Publisher) -> Self {
        Self {
            disk,
            publisher,
            games: Mutex::default(),
            finishes: watch::Sender::default(),
            work_left: Notify::new(),
        }
    }

    /// Takes in what an earlier run left pending. Entries of the `journal` that another account has
    /// played, as in a rehearsal, are left alone.
    pub fn restore(&self, account: &str, journal: Vec<(GameId, Option<GameView>)>) {
        let is_ours = |game: &GameView| {
            game.player(game.our_color)
                .name
                .eq_ignore_ascii_case(account)
        };
        let ours = (journal.into_iter()).filter(|(_, game)| game.as_ref().is_none_or(is_ours));
        let mut games = self.games();
        games.is_restored = true;
        for (id, stored) in ours {
            match (games.pending.entry(id).or_default(), stored, &self.disk) {
                (Some(newer), Some(stored), Some(disk)) => {
                    Arc::make_mut(newer).fill_from(&stored);
                    disk.save_to_journal(Arc::clone(newer));
                }
                (Some(_), ..) => {}
                (entry, stored, _) => *entry = stored.map(Arc::new),
            }
        }
    }

    /// Keeps `catch_up` away from a game until [`Self::release`].
    pub fn claim(&self, id: GameId) {
        self.games().claimed.insert(id);
    }

    pub fn release(&self, id: &GameId) {
        let mut games = self.games();
        games.claimed.remove(id);
        if games.pending.contains_key(id) {
            self.work_left.notify_one();
        }
    }

    /// Whether the game is claimed or pending, and so will reach the archive anyway.
    pub fn knows(&self, id: &GameId) -> bool {
        let games = self.games();
        games.claimed.contains(id) || games.pending.contains_key(id)
    }

    /// The pending games that nobody is working on.
    pub fn unclaimed(&self) -> Vec<(GameId, Option<Arc<GameView>>)> {
        let games = self.games();
        let unclaimed = (games.pending.iter()).filter(|(id, _)| !games.claimed.contains(id));
        unclaimed
            .map(|(id, game)| (id.clone(), game.clone()))
            .collect()
    }

    /// Takes a game's latest state, and returns it with the notes from before a restart.
    pub fn note(&self, mut game: GameView) -> Arc<GameView> {
        let Some(disk) = &self.disk else {
            return Arc::new(game);
        };
        let mut games = self.games();
        let earlier = games.pending.entry(game.id.clone()).or_default();
        if let Some(earlier) = earlier {
            game.fill_from(earlier);
        }
        let game = Arc::new(game);
        let is_unchanged = earlier.replace(Arc::clone(&game)).is_some_and(|earlier| {
            game.status.is_live() && earlier.game.moves() == game.game.moves()
        });
        if !is_unchanged {
            disk.save_to_journal(Arc::clone(&game));
        }
        game
    }

    /// Takes a `gameFinish`, which has the rating changes that the game's own stream lacks.
    pub fn finish_announced(&self, game: &GameInfo) {
        self.finishes.send_modify(|finishes| {
            finishes.truncate(MAX_FINISHES - 1);
            finishes.push_front(game.clone());
        });
    }

    /// Logs, archives and releases a game that has just ended. A rated one first waits up to
    /// `patience` for its `gameFinish`.
    pub async fn finish(&self, mut game: Arc<GameView>, patience: Duration) {
        if game.lacks_rating_diff()
            && let Ok(Some(diffs)) = tokio::time::timeout(patience, self.rating_diffs(&game)).await
        {
            let mut rated = GameView::clone(&game);
            [rated.white.rating_diff, rated.black.rating_diff] = diffs;
            game = self.note(rated);
            self.show_rating_diff(&game);
        }
        info!(game = %game.id, "{}", describe_result(&game));
        match self.archive(Arc::clone(&game)).await {
            Ok(()) if game.is_complete() && self.has_nothing_to_add(&game) => self.forget(&game.id),
            Ok(()) => {}
            Err(error) => {
                warn!(game = %game.id, "cannot archive the game for now: {error}");
                let mut games = self.games();
                if games.pending.len() > MAX_PENDING {
                    games.pending.remove(&game.id);
                }
            }
        }
        self.release(&game.id);
    }

    /// Logs and counts a game whose end we did not see. Only a recent one, which we were playing or
    /// which ended in this run, is among this run's results: any other may be years old, and must
    /// not raise an alert.
    pub fn caught_up(&self, game: &Arc<GameView>, is_recent: bool) {
        info!(game = %game.id, "caught up: {}", describe_result(game));
        if is_recent {
            self.show_rating_diff(game);
        }
        self.publisher.update(|all| {
            if is_recent {
                all.counters.count_game(game);
            }
            all.counters.caught_up += 1;
        });
    }

    /// Logs and shows a rating change that was missing when the game's result was told.
    pub fn rated_late(&self, game: &Arc<GameView>) {
        if let Some(rating) = describe_rating(game) {
            info!(game = %game.id, "{rating}");
            self.show_rating_diff(game);
        }
    }

    /// Writes a game to the archive, and shows whether that worked.
    pub async fn archive(&self, game: Arc<GameView>) -> io::Result<()> {
        let Some(disk) = &self.disk else {
            return Ok(());
        };
        // Nothing is written for it, so it says nothing about the disk.
        if game.result() == Some(GameResult::Aborted) {
            return Ok(());
        }
        let save = move |archive: Archive| archive.save(&game);
        let saved = disk
            .run(|settings| Archive::of(settings).map_or(Ok(()), save))
            .await;
        self.publisher.update(|all| {
            all.counters.archive_failures += u64::from(saved.is_err());
            let error = saved.as_ref().err().map(io::Error::to_string);
            if std::mem::replace(&mut all.archive_error, error).is_some() && saved.is_ok() {
                info!("the archive can be written again");
            }
        });
        saved
    }

    /// The game is pending no more.
    pub fn forget(&self, id: &GameId) {
        if let Some(disk) = &self.disk
            && self.games().pending.remove(id).is_some()
        {
            disk.remove_from_journal(id.clone());
        }
    }

    /// Gives up on a pending game until the next run, which finds it in the journal again.
    pub fn set_aside(&self, id: &GameId) {
        self.games().pending.remove(id);
    }

    /// Whether the journal, if it is read late, can have nothing that `game` lacks.
    fn has_nothing_to_add(&self, game: &Arc<GameView>) -> bool {
        let games = self.games();
        let latest = games.pending.get(&game.id).and_then(Option::as_ref);
        games.is_restored && latest.is_none_or(|latest| Arc::ptr_eq(latest, game))
    }

    /// White's and Black's, once the game's `gameFinish` has come.
    async fn rating_diffs(&self, game: &GameView) -> Option<[Option<i32>; 2]> {
        let is_it = |finish: &&GameInfo| finish.id == game.id;
        let mut finishes = self.finishes.subscribe();
        let finishes = finishes
            .wait_for(|all| all.iter().any(|finish| is_it(&finish)))
            .await
            .ok()?;
        let finish = finishes.iter().find(is_it)?;
        let (ours, theirs) = (finish.rating_diff, finish.opponent.rating_diff);
        Some(match game.our_color {
            Color::White => [ours, theirs],
            Color::Black => [theirs, ours],
        })
    }

    fn show_rating_diff(&self, game: &Arc<GameView>) {
        let mut games = self.games();
        let diff = game.player(game.our_color).rating_diff;
        let latest = diff.filter(|_| game.ended_at >= games.last_rated);
        if latest.is_some() {
            games.last_rated = game.ended_at;
        }
        self.publisher.update(|all| {
            all.rating_diff = latest.or(all.rating_diff);
            if let Some(shown) = all.finished.iter_mut().find(|shown| shown.id == game.id) {
                *shown = Arc::clone(game);
            }
        });
    }

    fn games(&self) -> MutexGuard<'_, Games> {
        self.games.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Such as `won against Ann (1900): checkmate, 24 moves, rating 2006 (+6)`.
fn describe_result(game: &GameView) -> String {
    let result = game.result().unwrap_or(GameResult::Aborted);
    let moves = game.game.moves().len().div_ceil(2);
    let rating = describe_rating(game).map_or(String::new(), |rating| format!(", {rating}"));
    let plural = if moves == 1 { "" } else { "s" };
    format!(
        "{result} against {}: {}, {moves} move{plural}{rating}",
        game.opponent(),
        game.status
    )
}

fn describe_rating(game: &GameView) -> Option<String> {
    let us = game.player(game.our_color);
    let diff = us.rating_diff?;
    Some(format!(
        "rating {} ({diff:+})",
        us.rating?.saturating_add(diff)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::store::pgn::tests::finished_game;

    #[test]
    fn the_rating_change_shown_is_that_of_the_rated_game_that_ended_last() {
        let publisher = Publisher::default();
        let recorder = Recorder::new(None, publisher.clone());
        for (end, diff) in [(20, Some(5)), (40, None), (30, Some(-7)), (10, Some(9))] {
            let mut game = finished_game();
            game.ended_at = Some(SystemTime::UNIX_EPOCH + Duration::from_secs(end));
            game.white.rating_diff = diff;
            recorder.caught_up(&Arc::new(game), true);
        }
        assert_eq!(publisher.snapshot().rating_diff, Some(-7));
    }
}
