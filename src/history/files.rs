//! The games in one of the archive's files.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::Path;

use super::IndexedGame;
use crate::bot::scoresheet::Scoresheet;
use crate::lichess::GameId;
use crate::pgn::{RawGame, Reader, offset_of_game};
use crate::store::pgn;

/// What one file holds.
#[derive(Debug, Default)]
pub(super) struct Contents {
    pub games: Vec<IndexedGame>,
    /// Why anything in it is left out.
    pub faults: Vec<String>,
}

impl Contents {
    pub fn of(path: &Path, is_wanted: impl Fn(&RawGame) -> bool) -> io::Result<Self> {
        let (mut contents, mut is_empty) = (Contents::default(), true);
        for raw in Reader::new(File::open(path)?) {
            is_empty = false;
            match raw {
                Ok(raw) if !is_wanted(&raw) => {}
                Ok(raw) => match pgn::from_raw(&raw) {
                    Some(sheet) => contents.games.push(IndexedGame::of(&sheet)),
                    None => contents.faults.push(why_unread(&raw)),
                },
                Err(error) => match error.cause {
                    crate::pgn::Cause::Io(error) => return Err(error),
                    _ => contents.faults.push(error.to_string()),
                },
            }
        }
        if is_empty {
            contents.faults.push("holds no game".to_owned());
        }
        Ok(contents)
    }
}

pub(super) fn find_game(path: &Path, id: &GameId) -> Option<Scoresheet> {
    let read_from = |offset| {
        let mut file = File::open(path).ok()?;
        file.seek(SeekFrom::Start(offset)).ok()?;
        (Reader::new(file).flatten())
            .filter(|raw| raw.tags.get("GameId") == Some(id.as_str()))
            .find_map(|raw| pgn::from_raw(&raw))
    };
    let offset = offset_of_game(File::open(path).ok()?, "GameId", id.as_str());
    offset.and_then(read_from).or_else(|| read_from(0))
}

fn why_unread(raw: &RawGame) -> String {
    let cause = match raw.replay() {
        _ if raw.result.is_none() => "the game is cut short",
        _ if raw.tags.get("DropmateFormat").is_none() => "the game was not written by dropmate",
        Err(error) => return error.to_string(),
        Ok(_) => "a tag is missing or altered, or a later dropmate wrote the game",
    };
    format!("line {}: {cause}", raw.line)
}
