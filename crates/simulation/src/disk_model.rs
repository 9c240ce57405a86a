//! The disk: it takes jobs in order, and may be full or stand still for a while.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use dropmate_bot::scoresheet::Scoresheet;
use dropmate_bot::{CallId, StoreReply, StoreRequest, StoredState};
use dropmate_lichess::{ArenaId, GameId};

use super::event_queue::{BotEvent, EventQueue, Scheduled};

pub(super) struct DiskModel {
    pub archive: BTreeMap<GameId, Arc<Scoresheet>>,
    pub journal: BTreeMap<GameId, Option<Arc<Scoresheet>>>,
    arenas: BTreeSet<ArenaId>,
    pub mark: Option<u64>,
    pub state: StoredState,
    /// Until then, writes fail.
    pub full_until: Instant,
    /// When it will have done the jobs that it has been given.
    pub busy_until: Instant,
}

impl DiskModel {
    pub fn new(now: Instant) -> Self {
        Self {
            archive: BTreeMap::new(),
            journal: BTreeMap::new(),
            arenas: BTreeSet::new(),
            mark: None,
            state: StoredState::default(),
            full_until: now,
            busy_until: now,
        }
    }

    /// A job takes effect when it ends, so a kill loses those that wait.
    pub fn enqueue(&mut self, call: CallId, job: StoreRequest, queue: &mut EventQueue) {
        self.busy_until = self.busy_until.max(queue.now) + queue.seconds(0.0001, 0.01);
        queue.at(
            self.busy_until,
            Scheduled::Bot(BotEvent::DiskJob(call, job)),
        );
    }

    pub fn carry_out(&mut self, job: StoreRequest, now: Instant) -> Result<StoreReply, String> {
        match job {
            StoreRequest::Open(_) | StoreRequest::Lock => {}
            StoreRequest::LoadState => {
                return Ok(StoreReply::State(Box::new(StoredState {
                    joined_arenas: self.arenas.iter().cloned().collect(),
                    ..self.state.clone()
                })));
            }
            StoreRequest::LoadArenas => {
                return Ok(StoreReply::Arenas(self.arenas.iter().cloned().collect()));
            }
            StoreRequest::LoadJournal => {
                let games = self
                    .journal
                    .iter()
                    .map(|(id, sheet)| (id.clone(), sheet.as_deref().cloned()));
                return Ok(StoreReply::Journal(games.collect()));
            }
            StoreRequest::IsArchived(id, _) => {
                return Ok(StoreReply::IsArchived(self.archive.contains_key(&id)));
            }
            StoreRequest::LoadMark(latest) => {
                return Ok(StoreReply::Mark(*self.mark.get_or_insert(latest)));
            }
            StoreRequest::RemoveFromJournal(id) => _ = self.journal.remove(&id),
            StoreRequest::SetArena(id, false) => _ = self.arenas.remove(&id),
            _ if now < self.full_until => return Err("the disk is full".to_owned()),
            StoreRequest::SetArena(id, true) => _ = self.arenas.insert(id),
            StoreRequest::SaveMatchmaking(state) => self.state.matchmaking = state,
            StoreRequest::SaveLevels(levels) => self.state.levels = levels,
            StoreRequest::SaveColors(colors) => self.state.colors = colors,
            StoreRequest::SaveCalendar(calendar) => self.state.calendar = calendar,
            StoreRequest::SaveBlockLists(lists) => self.state.block_lists = lists,
            StoreRequest::AddToJournal(id) => _ = self.journal.insert(id, None),
            StoreRequest::SaveToJournal(sheet) => {
                _ = self.journal.insert(sheet.id.clone(), Some(sheet))
            }
            StoreRequest::Archive(sheet) => _ = self.archive.insert(sheet.id.clone(), sheet),
            StoreRequest::AddStudy(id, outcome) => {
                if let Some(sheet) = self.archive.get_mut(&id) {
                    Arc::make_mut(sheet).study = Some(outcome);
                }
            }
            StoreRequest::SaveMark(mark) => self.mark = Some(mark),
        }
        Ok(StoreReply::Done)
    }
}
