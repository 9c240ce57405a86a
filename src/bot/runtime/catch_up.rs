//! Catch-up: brings into the archive the games whose end we did not see.
//!
//! Pending games are fetched one by one. Games that also began without us, as in an arena, are found
//! by paging through the account's games back to a high-water mark. One request is made at a time,
//! at the budget's lowest priority.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use tokio::time::{sleep, timeout};
use tracing::{debug, warn};

use super::disk_writer::DiskWriter;
use super::shared::Shared;
use crate::bot::budget::{Priority, RequestKind};
use crate::bot::store::{Archive, CatchUpMarks, StateFile};
use crate::bot::view::{GameResult, GameView};
use crate::lichess::{Client, Error, ExportedGame, GameId};
use crate::settings::Settings;

/// The server sends 60 of our own games a second.
const PAGE_SIZE: usize = 100;

/// How often the account's games are listed. It also bounds what a restart has to list again.
const LIST_INTERVAL: Duration = Duration::from_secs(15 * 60);

/// The longest back-off after a failure.
const MAX_RETRY: Duration = Duration::from_secs(5 * 60);

/// The mark stays this far behind the server's clock, since a game may be listed a little late.
const MARK_LAG: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, thiserror::Error)]
enum CatchUpError {
    #[error(transparent)]
    Server(#[from] Error),
    #[error(transparent)]
    Disk(#[from] io::Error),
}

/// A pass through the account's games, newest first. Times are milliseconds since the Unix epoch.
#[derive(Clone)]
struct Listing {
    /// It has yet to list the games that began from `since` to before `until`.
    since: u64,
    until: Option<u64>,
    /// The mark once it has listed them all.
    next_mark: u64,
}

pub(super) struct CatchUp {
    shared: Arc<Shared>,
    disk: DiskWriter,
    started: SystemTime,
}

impl CatchUp {
    pub fn new(shared: Arc<Shared>, disk: DiskWriter) -> Self {
        let started = shared.api.server_time();
        Self {
            shared,
            disk,
            started,
        }
    }

    pub async fn run(self) {
        let timings = self.shared.timings;
        // Stored at once, so that a first run that is killed leaves a mark for the second.
        let mut mark = self.stored_mark(None).await.ok();
        // Running games come first: they are claimed as the event stream replays them.
        self.shared
            .publisher
            .watch()
            .until(|bot| bot.connected)
            .await;
        sleep(timings.start_wait).await;

        let (mut list_at, mut retry) = (Instant::now(), timings.game_retry_max);
        let mut listing = None;
        loop {
            let mut outcome = self.finish_pending().await;
            if Instant::now() >= list_at {
                match self.list_page(&mut listing, &mut mark).await {
                    Ok(()) if listing.is_some() => list_at = Instant::now() + timings.command_retry,
                    Ok(()) => list_at = Instant::now() + LIST_INTERVAL,
                    Err(error) => outcome = outcome.and(Err(error)),
                }
            }
            let wait = match outcome {
                Ok(()) => {
                    retry = timings.game_retry_max;
                    list_at.saturating_duration_since(Instant::now())
                }
                Err(error) => {
                    let seconds = retry.as_secs_f64();
                    warn!("the archive may lack games ({error}); trying again in {seconds:.1} s");
                    // A page that fails for good must not hide newer games.
                    listing.take_if(|_| retry == MAX_RETRY);
                    let next = (2 * retry).min(MAX_RETRY);
                    std::mem::replace(&mut retry, next)
                }
            };
            timeout(wait, self.shared.recorder.work_left.notified())
                .await
                .ok();
        }
    }

    /// One game that the server fails on does not hold up the others.
    async fn finish_pending(&self) -> Result<(), CatchUpError> {
        let mut outcome = Ok(());
        for (id, earlier) in self.shared.recorder.unclaimed() {
            match self.finish(&id, earlier).await {
                Err(error @ CatchUpError::Disk(_)) => return Err(error),
                result => outcome = outcome.and(result),
            }
        }
        outcome
    }

    async fn finish(
        &self,
        id: &GameId,
        earlier: Option<Arc<GameView>>,
    ) -> Result<(), CatchUpError> {
        let recorder = &self.shared.recorder;
        if let Some(game) = earlier.as_ref().filter(|game| game.result().is_some()) {
            return self.complete(game).await;
        }
        match self.export(id).await? {
            Some(export) if export.status.is_live() => return Ok(()),
            Some(export) => {
                if !self.add(&export, earlier.as_deref(), true).await? {
                    recorder.set_aside(id);
                    return Ok(());
                }
            }
            // Lichess deletes aborted games after a while.
            None => debug!(game = %id, "the server does not know this game"),
        }
        recorder.forget(id);
        Ok(())
    }

    /// Archives a game whose result we have told, with what the server can add to it.
    async fn complete(&self, told: &Arc<GameView>) -> Result<(), CatchUpError> {
        let recorder = &self.shared.recorder;
        let export = match told.is_complete() {
            true => Ok(None),
            false => self.export(&told.id).await,
        };
        let mut game = GameView::clone(told);
        if let Ok(Some(export)) = &export
            && let Ok(exported) = GameView::from_export(export, &self.shared.me, Some(told))
        {
            game.fill_from(&exported);
        }
        let game = recorder.note(game);
        if told.lacks_rating_diff() {
            recorder.rated_late(&game);
        }
        // Even if the export has failed, since the game may not be in the archive at all.
        recorder.archive(game).await?;
        export?;
        recorder.forget(&told.id);
        Ok(())
    }

    /// Archives what the archive lacks of the next page of `listing`, or of a new one that reaches
    /// back to `mark`. The last page ends the listing and moves the mark; a failure leaves both.
    async fn list_page(
        &self,
        listing: &mut Option<Listing>,
        mark: &mut Option<u64>,
    ) -> Result<(), CatchUpError> {
        let Listing {
            since,
            until,
            next_mark,
        } = match listing {
            Some(listing) => listing.clone(),
            None => self.new_listing(*mark).await?,
        };
        let page = self
            .fetch(|client| client.export_games(&self.shared.me, since, until, PAGE_SIZE))
            .await?;
        for line in &page.games {
            match line {
                Ok(export) if export.status.is_live() || !export.variant.is_crazyhouse() => {}
                Ok(export) if self.shared.recorder.knows(&export.id) => {}
                Ok(export) => {
                    let ended_in_this_run = export.ended_at() >= Some(self.started);
                    self.add(export, None, ended_in_this_run).await?;
                }
                Err(error) => warn!("a game in the server's list cannot be archived: {error}"),
            }
        }
        *listing = (page.oldest.filter(|_| page.games.len() == PAGE_SIZE))
            // Pages overlap by a millisecond, in which more than one game may have begun.
            .map(|oldest| oldest.saturating_add(1).min(until.unwrap_or(u64::MAX) - 1))
            .filter(|&until| until > since)
            .map(|until| Listing {
                since,
                until: Some(until),
                next_mark,
            });
        if listing.is_none() {
            *mark = Some(next_mark);
            self.stored_mark(*mark).await?;
        }
        Ok(())
    }

    async fn new_listing(&self, mark: Option<u64>) -> io::Result<Listing> {
        let since = match mark {
            Some(mark) => mark,
            None => self.stored_mark(None).await?,
        };
        let next_mark = self.latest_mark();
        Ok(Listing {
            since: since.min(next_mark),
            until: None,
            next_mark,
        })
    }

    fn latest_mark(&self) -> u64 {
        epoch_millis(self.shared.api.server_time()).saturating_sub(MARK_LAG.as_millis() as u64)
    }

    /// Archives and tells a finished game, unless the archive has it. Returns `false` if the game
    /// cannot be read. `is_recent` is as for the recorder's `caught_up`.
    async fn add(
        &self,
        export: &ExportedGame,
        earlier: Option<&GameView>,
        is_recent: bool,
    ) -> io::Result<bool> {
        let (id, start) = (export.id.clone(), export.started_at());
        let contains = move |archive: Archive| archive.contains(&id, start);
        if self
            .disk
            .run(|settings| Ok(Archive::of(settings).is_some_and(contains)))
            .await?
        {
            return Ok(true);
        }
        match GameView::from_export(export, &self.shared.me, earlier).map(Arc::new) {
            Ok(game) if game.result() == Some(GameResult::Aborted) => {}
            Ok(game) => {
                self.shared.recorder.archive(Arc::clone(&game)).await?;
                self.shared.recorder.caught_up(&game, is_recent);
            }
            Err(reason) => {
                warn!(game = %export.id, "cannot archive the server's copy of this game: {reason}");
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `None` if the server has no such game.
    async fn export(&self, id: &GameId) -> Result<Option<ExportedGame>, Error> {
        match self.fetch(|client| client.export_game(id)).await {
            Err(Error::NotFound(_) | Error::Server(404) | Error::ServerText(404, _)) => Ok(None),
            reply => reply.map(Some),
        }
    }

    async fn fetch<'a, T, F>(&'a self, request: impl FnOnce(&'a Client) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let api = &self.shared.api;
        api.acquire(RequestKind::Export, Priority::Low).await;
        api.call(RequestKind::Export, request).await
    }

    /// The account's mark, after setting it to any `new` one. The first mark is where the archive
    /// begins, or for an empty archive the present: older games were not played by this bot.
    async fn stored_mark(&self, new: Option<u64>) -> io::Result<u64> {
        let (me, latest) = (self.shared.me.clone(), self.latest_mark());
        let update = move |settings: &Settings| {
            let file = StateFile::<CatchUpMarks>::of(settings);
            let mut marks = file
                .as_ref()
                .map(StateFile::load)
                .transpose()?
                .unwrap_or_default();
            let first_game = || Some(epoch_millis(Archive::of(settings)?.first_start()?));
            let stored = marks.of(&settings.lichess.url, &me, first_game, latest);
            let mark = new.unwrap_or(*stored);
            *stored = mark;
            // Without it the next run only has more to list.
            if let Some(Err(error)) = file.map(|file| file.save(&marks)) {
                warn!("cannot note how far the archive is complete: {error}");
            }
            Ok(mark)
        };
        self.disk.run(update).await
    }
}

fn epoch_millis(time: SystemTime) -> u64 {
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
    since_epoch.map_or(0, |since| since.as_millis() as u64)
}
