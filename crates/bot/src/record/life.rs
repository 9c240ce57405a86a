//! One game's whole life, from play to the archive.
//!
//! ```text
//! Playing ──► AwaitingRating ──► Reported ──► (gone, once the archive has all of it)
//!    │                              ▲
//!    ▼                              │
//! Unfinished ──► Found ──► CaughtUp ┘
//!    ▲             ▲
//! the journal   the list of games
//! ```
//!
//! A record has one scoresheet, and knows which version of it the journal and the archive have. Each
//! step writes whatever is behind. The journal holds the game until the archive has its last version
//! and the server has nothing to add, so a kill at any point loses nothing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{debug, info, warn};

use super::report::{describe_rating, describe_result};
use crate::budget::Priority;
use crate::context::{Caller, SessionContext, StoreCaller};
use crate::messages::{Action, StoreReply, StoreRequest};
use crate::scoresheet::{GameResult, Scoresheet, StudyOutcome};
use dropmate_core::engine::Level;
use dropmate_core::engine::turning_point::TurningPoint;
use dropmate_core::rules::Color;
use dropmate_lichess::{Error, ExportedGame, GameId, GameInfo, Request, UserId};

/// How often the server is asked about a running game that has no state machine.
const RUNNING_RECHECK: Duration = Duration::from_secs(15 * 60);

/// The longest back-off after a failed export or write.
pub(super) const MAX_RETRY: Duration = Duration::from_secs(5 * 60);

#[derive(Debug)]
enum RecordStage {
    /// The game has a state machine.
    Playing,
    /// The game has no state machine and we have not seen its end, so its export is fetched.
    Unfinished,
    /// The export shows that the game is over. The archive is asked whether it has the game.
    Found {
        export: Box<ExportedGame>,
        is_recent: bool,
    },
    /// The game comes from its export, and is logged and counted once the archive has it.
    CaughtUp { is_recent: bool },
    /// We saw the game end. Its log line waits for the rating changes, which only `gameFinish` has.
    AwaitingRating { until: Instant },
    /// The result has been logged. The export is fetched if a clock or a rating change is missing.
    Reported { needs_export: bool },
    /// There is nothing to keep.
    Discarded,
    /// The record cannot be completed in this run. The next run finds the game in the journal
    /// again.
    SetAside,
}

/// The disk job in flight for a record. Each record has at most one.
#[derive(Debug)]
enum DiskJob {
    LookUp,
    Journal,
    Archive(Arc<Scoresheet>),
}

/// The outcome of a write, with its error if any. `Records` tracks the disk's health by it.
#[derive(Debug, PartialEq)]
pub(super) enum WriteOutcome {
    Journal(Option<String>),
    Archive(Option<String>),
    Nothing,
}

/// Exponential back-off.
#[derive(Clone, Copy, Debug)]
pub(super) struct Retry {
    pub at: Instant,
    pub failures: u32,
}

impl Retry {
    pub fn at(moment: Instant) -> Self {
        Self {
            at: moment,
            failures: 0,
        }
    }

    /// Counts a failure and schedules the next try. Returns the wait until then.
    pub fn failed(&mut self, cx: &SessionContext) -> Duration {
        let wait = (cx.timings.game_retry_max * (1 << self.failures.min(16))).min(MAX_RETRY);
        self.at = cx.now() + wait;
        self.failures += 1;
        wait
    }
}

#[derive(Debug)]
pub(super) struct RecordedGame {
    id: GameId,
    stage: RecordStage,
    /// `None` before the game's first state, and if its journal file was damaged.
    sheet: Option<Arc<Scoresheet>>,
    is_in_journal: bool,
    journaled: Option<Arc<Scoresheet>>,
    archived: Option<Arc<Scoresheet>>,
    /// The disk job in flight, and when it was requested.
    disk_job: Option<(DiskJob, Instant)>,
    archive_retry: Retry,
    export_retry: Retry,
    /// Whether the game has yet to be passed to the book's learner.
    is_lesson_pending: bool,
    /// `Some` while the turning point is being searched for, with whether the opponent can see our
    /// chat.
    pub awaits_advice: Option<bool>,
    /// Whether the game's rating change belongs to this run's results.
    pub is_recent: bool,
}

impl RecordedGame {
    pub fn new(id: GameId, now: Instant) -> Self {
        Self {
            id,
            stage: RecordStage::Unfinished,
            sheet: None,
            is_in_journal: false,
            journaled: None,
            archived: None,
            disk_job: None,
            archive_retry: Retry::at(now),
            export_retry: Retry::at(now),
            is_lesson_pending: false,
            awaits_advice: None,
            is_recent: false,
        }
    }

    pub fn sheet(&self) -> Option<&Arc<Scoresheet>> {
        self.sheet.as_ref()
    }

    pub fn is_playing(&self) -> bool {
        matches!(self.stage, RecordStage::Playing)
    }

    /// Whether the server's copy is on its way into the archive.
    pub fn is_importing(&self) -> bool {
        matches!(
            self.stage,
            RecordStage::Found { .. } | RecordStage::CaughtUp { .. }
        )
    }

    /// Whether a stopping bot has nothing to wait for here.
    pub fn is_idle(&self) -> bool {
        self.disk_job.is_none()
            && self.awaits_advice.is_none()
            && !matches!(self.stage, RecordStage::AwaitingRating { .. })
    }

    /// When the pending disk job was requested, if the game is over.
    pub fn archiving_since(&self) -> Option<Instant> {
        let (_, since) = self.disk_job.as_ref()?;
        self.sheet.as_ref()?.result().map(|_| *since)
    }

    /// Whether the record has nothing left to do, and can be dropped.
    pub fn is_done(&self) -> bool {
        self.is_idle()
            && match self.stage {
                RecordStage::SetAside => true,
                _ => !self.needs_journal() && !self.is_in_journal && !self.is_lesson_pending,
            }
    }

    // During play.

    pub fn start(&mut self) {
        self.stage = RecordStage::Playing;
    }

    /// Takes the game's latest state. What we had noted before a restart is kept.
    pub fn update(&mut self, mut sheet: Scoresheet) -> Arc<Scoresheet> {
        if let Some(earlier) = &self.sheet {
            sheet.fill_from(earlier);
        }
        self.sheet.take_if(|earlier| **earlier != sheet);
        Arc::clone(self.sheet.get_or_insert_with(|| Arc::new(sheet)))
    }

    pub fn finish(&mut self, cx: &SessionContext) {
        self.stage = RecordStage::AwaitingRating {
            until: cx.now() + cx.timings.start_wait,
        };
        self.is_lesson_pending = true;
        self.is_recent = true;
    }

    /// Notes that the game's state machine has ended without a result.
    pub fn abandon(&mut self, now: Instant) {
        self.export_retry = Retry::at(now);
        self.stage = RecordStage::Unfinished;
    }

    /// Takes the scoresheet that an earlier run left in the journal. With a slow disk it comes
    /// after play has begun.
    pub fn restore(&mut self, stored: Option<Scoresheet>) {
        self.is_in_journal = true;
        match (&mut self.sheet, stored) {
            (Some(newer), Some(stored)) => Arc::make_mut(newer).fill_from(&stored),
            (None, Some(stored)) => {
                if stored.result().is_some() && !self.is_playing() {
                    self.stage = RecordStage::Reported {
                        needs_export: !stored.is_complete(),
                    };
                }
                self.sheet = Some(Arc::new(stored));
                self.journaled = self.sheet.clone();
            }
            (_, None) => {}
        }
    }

    // After the end: the rating changes, the advice and the export.

    /// Logs the result, once `finish` has the rating changes or they are overdue.
    pub fn report_if_due(&mut self, finish: Option<&GameInfo>, cx: &mut SessionContext) {
        let (RecordStage::AwaitingRating { until }, Some(sheet)) = (&self.stage, &mut self.sheet)
        else {
            return;
        };
        if sheet.lacks_rating_diff() {
            match finish {
                Some(finish) => {
                    let sheet = Arc::make_mut(sheet);
                    let (ours, theirs) = match sheet.our_color {
                        Color::White => (&mut sheet.white, &mut sheet.black),
                        Color::Black => (&mut sheet.black, &mut sheet.white),
                    };
                    ours.rating_diff = finish.rating_diff;
                    theirs.rating_diff = finish.opponent.rating_diff;
                }
                None if cx.due(*until) => {}
                None => return,
            }
        }
        info!(game = %self.id, "{}", describe_result(sheet));
        let needs_export = cx.settings.archive_directory.is_some() && !sheet.is_complete();
        self.stage = RecordStage::Reported { needs_export };
    }

    pub fn advise(&mut self, point: TurningPoint) {
        if let Some(sheet) = &mut self.sheet {
            Arc::make_mut(sheet).set_turning_point(point);
        }
    }

    /// Returns whether there is a scoresheet to note the outcome on.
    pub fn studied(&mut self, outcome: StudyOutcome) -> bool {
        if let Some(sheet) = &mut self.sheet {
            Arc::make_mut(sheet).study = Some(outcome);
        }
        self.sheet.is_some()
    }

    /// Requests the game's export if it is needed and due. Returns whether a request was sent.
    pub fn fetch_if_due(&self, cx: &mut SessionContext) -> bool {
        let request = || Request::ExportGame(self.id.clone());
        matches!(
            self.stage,
            RecordStage::Unfinished | RecordStage::Reported { needs_export: true }
        ) && cx.due(self.export_retry.at)
            && (cx.try_send(Caller::Record(self.id.clone()), request(), Priority::Low)).is_some()
    }

    pub fn exported(
        &mut self,
        reply: Result<Box<ExportedGame>, Error>,
        me: &UserId,
        cx: &SessionContext,
    ) {
        let export = match reply {
            Ok(export) => Some(export),
            // Lichess deletes aborted games after a while.
            Err(Error::NotFound(_) | Error::Server(404) | Error::ServerText(404, _)) => None,
            Err(error) => {
                let seconds = self.export_retry.failed(cx).as_secs_f64();
                return warn!(game = %self.id, "cannot fetch this game ({error}); trying again in {seconds:.1} s");
            }
        };
        match (&self.stage, export) {
            (RecordStage::Unfinished, Some(export)) if !export.variant.is_crazyhouse() => {
                self.stage = RecordStage::Discarded;
            }
            (RecordStage::Unfinished, Some(export)) if export.status.is_live() => {
                self.export_retry = Retry::at(cx.now() + RUNNING_RECHECK);
            }
            (RecordStage::Unfinished, Some(export)) => self.found(export, true),
            (RecordStage::Unfinished, None) => {
                debug!(game = %self.id, "the server does not know this game");
                self.stage = RecordStage::Discarded;
            }
            (RecordStage::Reported { .. }, export) => {
                self.stage = RecordStage::Reported {
                    needs_export: false,
                };
                export.inspect(|export| self.complete(export, me));
            }
            // The game has got a state machine again since the request.
            _ => {}
        }
    }

    /// `is_recent` is false for a game that may be years old, and so must not raise an alert.
    pub fn found(&mut self, export: Box<ExportedGame>, is_recent: bool) {
        self.stage = RecordStage::Found { export, is_recent };
    }

    fn complete(&mut self, export: &ExportedGame, me: &UserId) {
        let Some(sheet) = &mut self.sheet else { return };
        let lacked_rating_diff = sheet.lacks_rating_diff();
        if let Ok(exported) = Scoresheet::from_export(export, me, Some(sheet)) {
            Arc::make_mut(sheet).fill_from(&exported);
        }
        if let Some(rating) = describe_rating(sheet).filter(|_| lacked_rating_diff) {
            info!(game = %self.id, "{rating}");
            self.is_recent = true;
        }
    }

    // Writing to the journal and the archive.

    /// Gives the disk the next job, if there is one. Call it only once the journal has been read,
    /// since the journal may know more of the game, such as a lower level.
    pub fn write_if_due(&mut self, cx: &mut SessionContext) {
        if let Some(sheet) = self
            .sheet
            .as_ref()
            .filter(|_| std::mem::take(&mut self.is_lesson_pending))
            && sheet.lowest_level == Level::FULL
        {
            cx.act(Action::Learn(Arc::clone(sheet)));
        }
        if self.disk_job.is_some() {
            return;
        }
        // The server can give its copy again, so a game that has only been fetched is not journaled.
        let unjournaled = (self.sheet.clone()).filter(|_| {
            self.needs_journal() && !self.is_importing() && !is_same(&self.sheet, &self.journaled)
        });
        let (job, request) = if let Some(sheet) = unjournaled {
            self.is_in_journal = true;
            self.journaled = Some(Arc::clone(&sheet));
            (DiskJob::Journal, StoreRequest::SaveToJournal(sheet))
        } else if matches!(self.stage, RecordStage::Playing | RecordStage::Unfinished)
            && !self.is_in_journal
        {
            // Journal the id at once. Catch-up's high-water mark may move past this game before its
            // stream opens, and a restart would then never find it.
            self.is_in_journal = true;
            (
                DiskJob::Journal,
                StoreRequest::AddToJournal(self.id.clone()),
            )
        } else if let RecordStage::Found { export, .. } = &self.stage {
            (
                DiskJob::LookUp,
                StoreRequest::IsArchived(self.id.clone(), export.started_at()),
            )
        } else if let Some(sheet) = self.unarchived().cloned() {
            if !cx.due(self.archive_retry.at) {
                return;
            }
            (
                DiskJob::Archive(Arc::clone(&sheet)),
                StoreRequest::Archive(sheet),
            )
        } else if self.is_in_journal && !self.needs_journal() {
            self.is_in_journal = false;
            (
                DiskJob::Journal,
                StoreRequest::RemoveFromJournal(self.id.clone()),
            )
        } else {
            return;
        };
        self.disk_job = Some((job, cx.now()));
        cx.store(StoreCaller::Record(self.id.clone()), request);
    }

    pub fn stored(
        &mut self,
        reply: Result<StoreReply, String>,
        me: &UserId,
        cx: &mut SessionContext,
    ) -> WriteOutcome {
        match (self.disk_job.take().map(|(job, _)| job), reply) {
            (Some(DiskJob::Journal), reply) => return WriteOutcome::Journal(reply.err()),
            (Some(DiskJob::LookUp), reply) => {
                self.looked_up(matches!(reply, Ok(StoreReply::IsArchived(true))), me)
            }
            (Some(DiskJob::Archive(sheet)), Ok(_)) => {
                self.archived_as(sheet, cx);
                return WriteOutcome::Archive(None);
            }
            (Some(DiskJob::Archive(_)), Err(error)) => {
                if self.archive_retry.failures == 0 {
                    warn!(game = %self.id, "cannot archive the game for now: {error}");
                }
                self.archive_retry.failed(cx);
                // The journal's write may have failed too, so write the journal again.
                self.journaled = None;
                return WriteOutcome::Archive(Some(error));
            }
            (None, _) => {}
        }
        WriteOutcome::Nothing
    }

    /// Ends the archive's back-off, because another game has just been written.
    pub fn retry_archive(&mut self, now: Instant) {
        self.archive_retry.at = now;
    }

    pub fn set_aside(&mut self) {
        self.stage = RecordStage::SetAside;
    }

    fn looked_up(&mut self, is_archived: bool, me: &UserId) {
        let RecordStage::Found { export, is_recent } = &self.stage else {
            return;
        };
        if is_archived {
            self.stage = RecordStage::Discarded;
            return;
        }
        self.stage = match Scoresheet::from_export(export, me, self.sheet.as_deref()) {
            Ok(sheet) if sheet.result() == Some(GameResult::Aborted) => RecordStage::Discarded,
            Ok(sheet) => {
                self.sheet = Some(Arc::new(sheet));
                RecordStage::CaughtUp {
                    is_recent: *is_recent,
                }
            }
            Err(reason) => {
                warn!(game = %self.id, "cannot archive the server's copy of this game: {reason}");
                RecordStage::SetAside
            }
        };
    }

    fn archived_as(&mut self, sheet: Arc<Scoresheet>, cx: &mut SessionContext) {
        if let RecordStage::CaughtUp { is_recent } = self.stage {
            info!(game = %self.id, "caught up: {}", describe_result(&sheet));
            cx.counters.caught_up += 1;
            if is_recent {
                cx.count_game(&sheet);
            }
            self.is_recent = is_recent;
            self.stage = RecordStage::Reported {
                needs_export: false,
            };
        }
        self.archived = Some(sheet);
    }

    /// The final scoresheet, if the archive lacks this version. Aborted games are not kept.
    fn unarchived(&self) -> Option<&Arc<Scoresheet>> {
        let is_final = matches!(
            self.stage,
            RecordStage::CaughtUp { .. } | RecordStage::Reported { .. }
        );
        let is_behind = is_final && !is_same(&self.sheet, &self.archived);
        (self.sheet.as_ref())
            .filter(|sheet| is_behind && sheet.result() != Some(GameResult::Aborted))
    }

    /// Whether the game must stay in the journal. No other condition decides that.
    fn needs_journal(&self) -> bool {
        match self.stage {
            RecordStage::Discarded => false,
            RecordStage::Reported { needs_export } => needs_export || self.unarchived().is_some(),
            _ => true,
        }
    }
}

/// Whether two scoresheets are the same version, by pointer. Copy-on-write makes a new `Arc` for
/// any change while a written version is held.
fn is_same(one: &Option<Arc<Scoresheet>>, other: &Option<Arc<Scoresheet>>) -> bool {
    one.as_ref().map(Arc::as_ptr) == other.as_ref().map(Arc::as_ptr)
}
