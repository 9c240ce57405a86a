//! Carries out the session's jobs for the disk.

use std::io;

use super::{Archive, CatchUpMarks, JoinedArenas, Journal, Persistent, StateFile};
use crate::bot::{StoreReply, StoreRequest, StoredState};
use crate::lichess::UserId;
use crate::settings::Settings;

/// `settings` has the directories of `account`, which the caller has opened and locked.
pub fn carry_out(
    request: StoreRequest,
    settings: &Settings,
    account: &UserId,
) -> io::Result<StoreReply> {
    let (archive, arenas, journal) = (
        Archive::of(settings),
        JoinedArenas::of(settings),
        Journal::of(settings),
    );
    let written = match request {
        StoreRequest::LoadState => {
            return Ok(StoreReply::State(Box::new(StoredState {
                matchmaking: load(settings)?,
                levels: load(settings)?,
                colors: load(settings)?,
                calendar: load(settings)?,
                joined_arenas: arenas.map_or(Vec::new(), |arenas| arenas.list()),
                block_lists: load(settings)?,
            })));
        }
        StoreRequest::LoadArenas => {
            return Ok(StoreReply::Arenas(
                arenas.map_or(Vec::new(), |arenas| arenas.list()),
            ));
        }
        StoreRequest::LoadJournal => {
            return Ok(StoreReply::Journal(
                journal.map_or(Vec::new(), |journal| journal.load()),
            ));
        }
        StoreRequest::IsArchived(id, start) => {
            let has_it = archive.is_some_and(|archive| archive.contains(&id, start));
            return Ok(StoreReply::IsArchived(has_it));
        }
        StoreRequest::LoadMark(latest) => {
            let mut marks: CatchUpMarks = load(settings)?;
            let first_game = || {
                let start = archive?
                    .first_start()?
                    .duration_since(std::time::UNIX_EPOCH);
                start.ok()?.as_millis().try_into().ok()
            };
            let mark = *marks.of(&settings.lichess.url, account, first_game, latest);
            // A mark that cannot be saved only leaves the next run more to list.
            save(settings, &marks).ok();
            return Ok(StoreReply::Mark(mark));
        }
        StoreRequest::SaveMark(mark) => {
            let mut marks: CatchUpMarks = load(settings)?;
            *marks.of(&settings.lichess.url, account, || None, mark) = mark;
            Some(save(settings, &marks))
        }
        StoreRequest::Open(_) | StoreRequest::Lock => None,
        StoreRequest::SaveMatchmaking(state) => Some(save(settings, &state)),
        StoreRequest::SaveLevels(levels) => Some(save(settings, &levels)),
        StoreRequest::SaveColors(colors) => Some(save(settings, &colors)),
        StoreRequest::SaveCalendar(calendar) => Some(save(settings, &calendar)),
        StoreRequest::SaveBlockLists(lists) => Some(save(settings, &lists)),
        StoreRequest::SetArena(id, true) => arenas.map(|arenas| arenas.add(&id)),
        StoreRequest::SetArena(id, false) => arenas.map(|arenas| arenas.remove(&id)),
        StoreRequest::AddToJournal(id) => journal.map(|journal| journal.add(&id)),
        StoreRequest::SaveToJournal(game) => journal.map(|journal| journal.save(&game)),
        StoreRequest::RemoveFromJournal(id) => journal.map(|journal| journal.remove(&id)),
        StoreRequest::AddStudy(id, outcome) => {
            archive.map(|archive| archive.add_study(&id, outcome))
        }
        StoreRequest::Archive(game) => archive.map(|archive| archive.save(&game)),
    };
    written.transpose().map(|_| StoreReply::Done)
}

fn load<T: Persistent>(settings: &Settings) -> io::Result<T> {
    StateFile::of(settings).map_or(Ok(T::default()), |file| file.load())
}

fn save<T: Persistent>(settings: &Settings, state: &T) -> io::Result<()> {
    StateFile::of(settings).map_or(Ok(()), |file| file.save(state))
}
