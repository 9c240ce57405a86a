//! All games that are on their way to the archive, and what they share: the state of the disk, one
//! export at a time, and the `gameFinish` events that came early.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tracing::{info, warn};

use super::life::{RecordedGame, WriteOutcome};
use super::shown::ShownGames;
use crate::context::SessionContext;
use crate::game::CompletedGame;
use crate::messages::{Action, StoreReply};
use crate::scoresheet::{GameResult, Scoresheet, StudyOutcome};
use crate::view::GameView;
use dropmate_core::engine::turning_point::TurningPoint;
use dropmate_lichess::{Error, ExportedGame, GameId, GameInfo, UserId};

/// How many `gameFinish` events are kept for games whose own streams have yet to end.
const MAX_FINISHES: usize = 64;

/// While the archive cannot be written, records beyond this many are dropped from memory, and wait
/// in the journal for the next run.
const MAX_RECORDS: usize = 500;

/// With this many games awaiting advice, a further one gets none: it would come after the player
/// has left.
const MAX_AWAITING_ADVICE: usize = 4;

/// The archive counts as failing while a write has taken this long.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(crate) struct Records {
    records: BTreeMap<GameId, RecordedGame>,
    shown: ShownGames,
    finishes: VecDeque<GameInfo>,
    /// Our account, known from the first step after login.
    me: Option<UserId>,
    has_journal: bool,
    is_fetching: bool,
    is_journal_failing: bool,
    archive_error: Option<String>,
    /// Whether a finished game's disk job has taken [`WRITE_TIMEOUT`], and is still pending.
    is_disk_stalled: bool,
    /// The rating change of the rated game that ended last. Catch-up brings games in any order.
    last_rated: Option<(Option<SystemTime>, i32)>,
}

impl Records {
    pub fn shown(&self) -> &ShownGames {
        &self.shown
    }

    pub fn archive_error(&self) -> Option<&str> {
        (self.archive_error.as_deref())
            .or(self.is_disk_stalled.then_some("the disk does not answer"))
    }

    pub fn last_rating_diff(&self) -> Option<i32> {
        self.last_rated.map(|(_, diff)| diff)
    }

    pub fn has_journal(&self) -> bool {
        self.has_journal
    }

    pub fn is_idle(&self) -> bool {
        self.records.values().all(RecordedGame::is_idle)
            && (self.has_journal || self.records.is_empty())
    }

    pub(super) fn is_journal_failing(&self) -> bool {
        self.is_journal_failing
    }

    pub(super) fn is_importing(&self) -> bool {
        self.records.values().any(RecordedGame::is_importing)
    }

    /// Notes that a game has got a state machine. Returns its earlier scoresheet, if there is one.
    pub fn started(&mut self, id: &GameId, cx: &SessionContext) -> Option<Arc<Scoresheet>> {
        let record = self.entry(id, cx);
        record.start();
        record.sheet().cloned()
    }

    pub fn played(&mut self, view: GameView) {
        if let Some(record) = self.records.get_mut(&view.id) {
            let sheet = record.update(Arc::unwrap_or_clone(view.sheet));
            self.shown.show(GameView { sheet, ..view });
        }
    }

    pub fn finished(&mut self, game: CompletedGame, cx: &mut SessionContext) {
        let advising = self
            .records
            .values()
            .filter(|record| record.awaits_advice.is_some());
        let has_room = advising.count() < MAX_AWAITING_ADVICE;
        let mut sheet = Arc::unwrap_or_clone(game.view.sheet);
        sheet.ended_at = Some(cx.wall_clock);
        let record = self.entry(&sheet.id, cx);
        let sheet = record.update(sheet);
        record.finish(cx);
        cx.count_game(&sheet);
        let has_won = sheet.result() == Some(GameResult::Won);
        if game.against_person && has_won && cx.settings.chat.turning_point && has_room {
            record.awaits_advice = Some(!game.in_arena);
            cx.act(Action::FindAdvice(Arc::clone(&sheet)));
        }
        self.shown.finish(GameView { sheet, ..game.view });
    }

    pub fn abandoned(&mut self, id: &GameId, cx: &SessionContext) {
        self.shown.remove(id);
        self.entry(id, cx).abandon(cx.now());
    }

    /// Takes the journal of earlier runs. Returns its scoresheets of the games that are being
    /// played.
    pub fn restore(
        &mut self,
        reply: Result<StoreReply, String>,
        cx: &SessionContext,
    ) -> Vec<Arc<Scoresheet>> {
        self.has_journal = true;
        let mut resumed = Vec::new();
        if let Ok(StoreReply::Journal(entries)) = reply {
            for (id, stored) in entries {
                let record = self.entry(&id, cx);
                resumed.extend(stored.clone().filter(|_| record.is_playing()).map(Arc::new));
                record.restore(stored);
            }
        }
        resumed
    }

    pub fn finish_announced(&mut self, game: &GameInfo) {
        self.finishes.truncate(MAX_FINISHES - 1);
        self.finishes.push_front(game.clone());
    }

    /// Records the turning point. Returns the chat line for the opponent, if they can see our chat.
    pub fn advised(&mut self, id: &GameId, point: Option<TurningPoint>) -> Option<String> {
        let record = self.records.get_mut(id)?;
        let sees_chat = record.awaits_advice.take()?;
        record.advise(point?);
        point?.describe(&record.sheet()?.game).filter(|_| sees_chat)
    }

    /// Returns whether the game still has a record, which will take the outcome to the archive.
    pub fn studied(&mut self, id: &GameId, outcome: StudyOutcome) -> bool {
        self.shown.studied(id, outcome);
        (self.records.get_mut(id)).is_some_and(|record| record.studied(outcome))
    }

    /// Imports a finished game that catch-up has found, unless it already has a record.
    pub(super) fn found(&mut self, export: ExportedGame, is_recent: bool, cx: &mut SessionContext) {
        if !self.records.contains_key(&export.id) {
            let record = self.entry(&export.id, cx);
            record.found(Box::new(export), is_recent);
            record.write_if_due(cx);
        }
    }

    pub fn exported(
        &mut self,
        id: &GameId,
        reply: Result<Box<ExportedGame>, Error>,
        cx: &SessionContext,
    ) {
        self.is_fetching = false;
        if let (Some(record), Some(me)) = (self.records.get_mut(id), &self.me) {
            record.exported(reply, me, cx);
        }
    }

    pub fn stored(
        &mut self,
        id: &GameId,
        reply: Result<StoreReply, String>,
        cx: &mut SessionContext,
    ) {
        let is_full = self.records.len() > MAX_RECORDS;
        let (Some(record), Some(me)) = (self.records.get_mut(id), &self.me) else {
            return;
        };
        match record.stored(reply, me, cx) {
            WriteOutcome::Journal(error) => {
                let was_failing = std::mem::replace(&mut self.is_journal_failing, error.is_some());
                if let Some(error) = error.filter(|_| !was_failing) {
                    warn!("a restart would lose the evaluations of running games: {error}");
                }
            }
            WriteOutcome::Archive(Some(error)) => {
                cx.counters.archive_failures += 1;
                self.archive_error = Some(error);
                if is_full && !record.is_importing() {
                    record.set_aside();
                }
            }
            WriteOutcome::Archive(None) if self.archive_error.take().is_some() => {
                info!("the archive can be written again");
                (self.records.values_mut()).for_each(|record| record.retry_archive(cx.now()));
            }
            WriteOutcome::Archive(None) | WriteOutcome::Nothing => {}
        }
    }

    pub fn advance(&mut self, me: &UserId, may_fetch: bool, cx: &mut SessionContext) {
        self.me.get_or_insert_with(|| me.clone());
        self.is_disk_stalled = false;
        for (id, record) in &mut self.records {
            if !record.is_playing() {
                record.report_if_due(self.finishes.iter().find(|finish| finish.id == *id), cx);
            }
            if self.has_journal {
                record.write_if_due(cx);
                self.is_fetching = self.is_fetching || (may_fetch && record.fetch_if_due(cx));
            }
            self.is_disk_stalled |=
                (record.archiving_since()).is_some_and(|since| cx.due(since + WRITE_TIMEOUT));
            let Some(sheet) = record.sheet() else {
                continue;
            };
            self.shown.refresh(sheet);
            if let Some(diff) = sheet.player(sheet.our_color).rating_diff
                && record.is_recent
                && self
                    .last_rated
                    .is_none_or(|(ended_at, _)| ended_at <= sheet.ended_at)
            {
                self.last_rated = Some((sheet.ended_at, diff));
            }
        }
        self.records.retain(|_, record| !record.is_done());
    }

    fn entry(&mut self, id: &GameId, cx: &SessionContext) -> &mut RecordedGame {
        (self.records.entry(id.clone())).or_insert_with(|| RecordedGame::new(id.clone(), cx.now()))
    }
}
