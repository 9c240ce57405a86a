//! The lock that keeps a second bot out of the state folder. Other commands do not take it.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use same_file::Handle;

use super::ControlFolder;
use crate::settings::Settings;

const RETRY_INTERVAL: Duration = Duration::from_millis(20);
/// The wait before a lost lock is taken again. Taking it at once would recreate a folder that is
/// being deleted, and make the deletion fail.
const DELETION_TIME: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
#[error(
    "another bot is running with the state directory {}; stop it first",
    .0.display()
)]
pub struct FolderInUse(PathBuf);

/// The lock on an account's folder. Once taken, it is held until this is dropped.
#[derive(Debug)]
pub struct StateLock {
    folder: Option<ControlFolder>,
    file: Option<Handle>,
    has_warned: bool,
}

impl StateLock {
    /// How long to wait for another holder of the lock, which may be a bot that has just been
    /// killed, or a command that is checking for a running bot.
    pub const PATIENCE: Duration = Duration::from_secs(3);

    pub fn of(settings: &Settings) -> Self {
        Self {
            folder: ControlFolder::of(settings),
            file: None,
            has_warned: false,
        }
    }

    /// Takes the lock unless it is held, and again if the folder has been deleted or moved.
    /// A folder that cannot be locked at all, such as a read-only one, costs a warning, and is tried
    /// again at the next call. Returns whether the folder had been lost.
    pub fn ensure(&mut self) -> Result<bool, FolderInUse> {
        let Some(folder) = &self.folder else {
            return Ok(false);
        };
        let was_lost = self.file.take_if(|file| folder.has_lost(file)).is_some();
        if was_lost {
            std::thread::sleep(DELETION_TIME);
        }
        if self.file.is_some() {
            return Ok(false);
        }
        let deadline = Instant::now() + Self::PATIENCE;
        let locked = loop {
            match folder.lock() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                locked => break locked,
            }
            if Instant::now() >= deadline {
                return Err(FolderInUse(folder.state_directory().to_owned()));
            }
            std::thread::sleep(RETRY_INTERVAL);
        };
        match locked {
            Ok(file) => self.file = Some(file),
            Err(_) if self.has_warned => {}
            Err(error) => {
                tracing::warn!("the state directory is not locked against a second bot: {error}");
                self.has_warned = true;
            }
        }
        Ok(was_lost)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_cannot_be_locked_at_first_is_locked_once_it_can() {
        let directory = tempfile::tempdir().unwrap();
        let (mut settings, state) = (Settings::with(""), directory.path().join("state"));
        std::fs::write(&state, "a file in the way").unwrap();
        settings.state_directory = Some(state.clone());
        let (mut lock, folder) = (StateLock::of(&settings), ControlFolder::new(&state));
        lock.ensure().unwrap();
        assert!(!folder.has_running_bot());
        std::fs::remove_file(&state).unwrap();
        lock.ensure().unwrap();
        assert!(folder.has_running_bot());
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_is_deleted_or_moved_is_locked_again_unless_another_bot_was_first() {
        let directory = tempfile::tempdir().unwrap();
        let (mut settings, state) = (Settings::with(""), directory.path().join("state"));
        settings.state_directory = Some(state.clone());
        let (mut lock, folder) = (StateLock::of(&settings), ControlFolder::new(&state));
        lock.ensure().unwrap();
        std::fs::remove_dir_all(&state).unwrap();
        lock.ensure().unwrap();
        assert!(folder.has_running_bot());
        std::fs::rename(&state, directory.path().join("moved")).unwrap();
        lock.ensure().unwrap();
        assert!(folder.has_running_bot());

        std::fs::remove_dir_all(&state).unwrap();
        let _other = folder.lock().unwrap();
        assert!(lock.ensure().is_err());
    }
}
