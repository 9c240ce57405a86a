//! The control folder, through which commands reach the running bot. Only its owner can enter it.
//!
//! Apart from the files of `orders`, it holds only empty marker files, so that processes can make
//! changes at the same time:
//!
//! - `paused`, and `blocked.USER` for each blocked user;
//! - `lock`, on which a running bot holds an exclusive advisory lock, which even a kill frees;
//! - `sync.RANDOM`, which a command leaves after its change, and the bot deletes to acknowledge it.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::TempPath;

use super::atomic;
use super::orders::OrderFiles;
use crate::bot::policy::controls::Controls;
use crate::lichess::UserId;
use crate::settings::Settings;

const PAUSED: &str = "paused";
const BLOCKED: &str = "blocked.";
const LOCK: &str = "lock";
const SYNC: &str = "sync.";

#[derive(Clone, Debug)]
pub struct ControlFolder {
    state: PathBuf,
    directory: PathBuf,
}

impl ControlFolder {
    pub fn new(state_directory: &Path) -> Self {
        Self {
            state: state_directory.to_owned(),
            directory: state_directory.join("control"),
        }
    }

    /// `None` if the settings name no state folder.
    pub fn of(settings: &Settings) -> Option<Self> {
        settings.state_directory.as_deref().map(Self::new)
    }

    pub fn state_directory(&self) -> &Path {
        &self.state
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn orders(&self) -> OrderFiles<'_> {
        OrderFiles(&self.directory)
    }

    /// Files with other names are passed over.
    pub fn read(&self) -> io::Result<Controls> {
        let names = self.names()?;
        let user = |name: &String| name.strip_prefix(BLOCKED)?.parse().ok();
        Ok(Controls {
            paused: names.iter().any(|name| name == PAUSED),
            blocked: names.iter().filter_map(user).collect(),
            ..Controls::default()
        })
    }

    /// Adds `controls` to what the folder holds.
    pub fn restore(&self, controls: &Controls) -> io::Result<()> {
        if controls.paused {
            self.set_paused(true)?;
        }
        (controls.blocked.iter()).try_for_each(|user| self.set_blocked(user, true))
    }

    pub fn set_paused(&self, paused: bool) -> io::Result<()> {
        self.set(PAUSED, paused)
    }

    pub fn set_blocked(&self, user: &UserId, blocked: bool) -> io::Result<()> {
        self.set(&format!("{BLOCKED}{user}"), blocked)
    }

    /// Shows that a bot is running, for as long as the returned file is open. Fails with
    /// `WouldBlock` if another is.
    pub(super) fn lock(&self) -> io::Result<Handle> {
        self.create()?;
        let path = self.directory.join(LOCK);
        let open = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path);
        open.and_then(|file| Ok(file.try_lock().map(|()| file)?))
            .and_then(Handle::from_file)
            .map_err(|error| atomic::naming(&path, error))
    }

    /// Whether the file from [`Self::lock`] has been deleted or moved, so that its lock no longer
    /// excludes another bot.
    pub(super) fn has_lost(&self, lock: &Handle) -> bool {
        match Handle::from_path(self.directory.join(LOCK)) {
            Ok(current) => current != *lock,
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        }
    }

    pub fn has_running_bot(&self) -> bool {
        File::open(self.directory.join(LOCK))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The returned file vanishes once the bot has read all changes so far, or else when dropped.
    pub fn request_sync(&self) -> io::Result<TempPath> {
        let file = (tempfile::Builder::new().prefix(SYNC)).tempfile_in(&self.directory)?;
        Ok(file.into_temp_path())
    }

    /// Reads the controls, hands them to `apply`, and then acknowledges the commands that wait.
    pub fn sync(&self, apply: impl FnOnce(Controls)) -> io::Result<()> {
        // A directory listing is not atomic. List the sync requests first and read the markers
        // afterwards, so that no change is acknowledged before it has been read.
        let names = self.names()?;
        apply(self.read()?);
        // One request that cannot be removed must not hold up the others.
        let requests = names.iter().filter(|name| name.starts_with(SYNC));
        let outcomes = Vec::from_iter(requests.map(|name| self.set(name, false)));
        outcomes.into_iter().collect()
    }

    fn names(&self) -> io::Result<Vec<String>> {
        let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
        let names = fs::read_dir(&self.directory)
            .and_then(|entries| entries.map(|entry| entry.map(name)).collect());
        match names {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            names => names.map_err(|error| atomic::naming(&self.directory, error)),
        }
    }

    fn set(&self, marker: &str, present: bool) -> io::Result<()> {
        let path = self.directory.join(marker);
        if present {
            self.create().and_then(|()| atomic::write(&path, b""))
        } else {
            atomic::remove(&path).map_err(|error| atomic::naming(&path, error))
        }
    }

    fn create(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        match atomic::create_directory(&self.state).and_then(|()| builder.create(&self.directory)) {
            Ok(()) => atomic::give_to_parents_owner(&self.directory),
            Err(_) if self.directory.is_dir() => {}
            Err(error) => return Err(atomic::naming(&self.directory, error)),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_format_is_still_read() {
        let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats");
        let controls = ControlFolder::new(&formats).read().unwrap();
        assert!(controls.paused);
        assert_eq!(controls.blocked, ["ann".parse().unwrap()].into());
    }

    #[test]
    fn a_change_is_acknowledged_only_after_it_has_been_applied() {
        let state = tempfile::tempdir().unwrap();
        let folder = ControlFolder::new(&state.path().join("new"));
        folder.set_paused(false).unwrap();
        assert_eq!(folder.read().unwrap(), Controls::default());
        // Users may be named like the folder's other files.
        for name in ["Paused", "lock"] {
            folder.set_blocked(&name.parse().unwrap(), true).unwrap();
        }
        let request = folder.request_sync().unwrap();
        let mut seen = None;
        let apply = |controls: Controls| {
            seen = Some((controls.paused, controls.blocked.len(), request.exists()));
        };
        folder.sync(apply).unwrap();
        assert_eq!((seen, request.exists()), (Some((false, 2, true)), false));
    }

    #[test]
    fn a_request_that_cannot_be_removed_is_named_and_holds_up_no_other() {
        let state = tempfile::tempdir().unwrap();
        let folder = ControlFolder::new(state.path());
        fs::create_dir_all(folder.directory.join("sync.d")).unwrap();
        // Enough for one to be listed after it.
        let requests = [(); 50].map(|()| folder.request_sync().unwrap());
        let error = folder.sync(drop).unwrap_err().to_string();
        assert!(error.contains("sync.d"), "{error}");
        assert!(requests.iter().all(|request| !request.exists()));
    }

    #[cfg(unix)]
    #[test]
    fn only_the_owner_can_enter_the_folder() {
        use std::os::unix::fs::PermissionsExt;
        let state = tempfile::tempdir().unwrap();
        let folder = ControlFolder::new(state.path());
        folder.set_paused(true).unwrap();
        let mode = fs::metadata(&folder.directory)
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o700);
    }
}
