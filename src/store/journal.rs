//! The journal: a PGN file for each game that has begun and is not yet fully in the archive.
//!
//! It carries clocks and evaluations over a restart, and its file names tell the next run which
//! results to ask the server for.

use std::path::PathBuf;
use std::time::SystemTime;
use std::{fs, io};

use super::{archive, atomic, pgn};
use crate::bot::scoresheet::Scoresheet;
use crate::lichess::GameId;
use crate::settings::Settings;

#[derive(Clone, Debug)]
pub struct Journal {
    directory: PathBuf,
    site: String,
}

impl Journal {
    /// `None` if the settings name no state folder.
    pub fn of(settings: &Settings) -> Option<Self> {
        Some(Self {
            directory: settings.state_directory.as_ref()?.join("journal"),
            site: settings.lichess.url.clone(),
        })
    }

    pub fn save(&self, game: &Scoresheet) -> io::Result<()> {
        let text = pgn::write(game, &self.site);
        atomic::write_unsynced(&self.path_of(&game.id), text.as_bytes())
    }

    /// Notes a game by its id alone, in an empty file.
    pub fn add(&self, id: &GameId) -> io::Result<()> {
        atomic::write_unsynced(&self.path_of(id), b"")
    }

    pub fn remove(&self, id: &GameId) -> io::Result<()> {
        atomic::remove(&self.path_of(id))
    }

    /// Every game, with `None` for one whose file is empty or damaged.
    pub fn load(&self) -> Vec<(GameId, Option<Scoresheet>)> {
        let entry = |file: fs::DirEntry| {
            let id: GameId = file
                .file_name()
                .to_str()?
                .strip_suffix(".pgn")?
                .parse()
                .ok()?;
            let game = archive::read(&file.path()).filter(|game| game.id == id);
            Some((id, game))
        };
        let files = fs::read_dir(&self.directory)
            .into_iter()
            .flatten()
            .flatten();
        files.filter_map(entry).collect()
    }

    /// When the game's entry was last written.
    pub fn saved_at(&self, id: &GameId) -> io::Result<SystemTime> {
        fs::metadata(self.path_of(id))?.modified()
    }

    fn path_of(&self, id: &GameId) -> PathBuf {
        self.directory.join(format!("{id}.pgn"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_entry_opens_and_a_damaged_one_still_names_its_game() {
        let released = include_str!("../../tests/formats/journal.pgn");
        let directory = tempfile::tempdir().unwrap();
        let journal = Journal {
            directory: directory.path().to_owned(),
            site: "https://lichess.org".into(),
        };
        for (name, text) in [("abcd1234.pgn", released), ("empty.pgn", ""), (".tmp1", "")] {
            fs::write(directory.path().join(name), text).unwrap();
        }
        let mut entries = journal.load();
        entries.sort_by_key(|(id, _)| id.clone());
        let [(id, Some(game)), (empty, None)] = &entries[..] else {
            panic!("{entries:?}");
        };
        assert_eq!((game.result(), empty.as_str()), (None, "empty"));

        journal.remove(id).unwrap();
        assert_eq!(journal.load().len(), 1);
        journal.save(game).unwrap();
        assert_eq!(fs::read_to_string(journal.path_of(id)).unwrap(), released);
    }
}
