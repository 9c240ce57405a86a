//! The arenas that the account has joined, so that a stopping bot can withdraw from them.
//!
//! Each is an empty marker file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::atomic;
use crate::lichess::ArenaId;
use crate::settings::Settings;

#[derive(Clone, Debug)]
pub struct JoinedArenas {
    directory: PathBuf,
}

impl JoinedArenas {
    pub fn new(state_directory: &Path) -> Self {
        let directory = state_directory.join("arenas");
        Self { directory }
    }

    /// `None` if the settings name no state folder.
    pub fn of(settings: &Settings) -> Option<Self> {
        settings.state_directory.as_deref().map(Self::new)
    }

    pub fn add(&self, id: &ArenaId) -> io::Result<()> {
        atomic::write(&self.marker(id), b"")
    }

    /// Succeeds also if the arena was not listed.
    pub fn remove(&self, id: &ArenaId) -> io::Result<()> {
        atomic::remove(&self.marker(id))
    }

    /// In order of id. Files whose names are not ids are passed over.
    pub fn list(&self) -> Vec<ArenaId> {
        let entries = match fs::read_dir(&self.directory) {
            Ok(entries) => entries,
            Err(error) => {
                if error.kind() != io::ErrorKind::NotFound {
                    tracing::warn!("cannot read {}: {error}", self.directory.display());
                }
                return Vec::new();
            }
        };
        let mut ids: Vec<ArenaId> = entries
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .collect();
        ids.sort();
        ids
    }

    fn marker(&self, id: &ArenaId) -> PathBuf {
        self.directory.join(id.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_handles_on_one_folder_see_each_others_changes() {
        let state = tempfile::tempdir().unwrap();
        let (command, bot) = (
            JoinedArenas::new(state.path()),
            JoinedArenas::new(state.path()),
        );
        let [first, second]: [ArenaId; 2] = ["Arena001", "arena002"].map(|id| id.parse().unwrap());
        assert_eq!(bot.list(), []);
        for id in [&second, &first, &first] {
            command.add(id).unwrap();
        }
        fs::write(state.path().join("arenas/.DS_Store"), "").unwrap();
        assert_eq!(bot.list(), [first.clone(), second.clone()]);
        bot.remove(&first).unwrap();
        bot.remove(&first).unwrap();
        assert_eq!(command.list(), [second]);
    }
}
