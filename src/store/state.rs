//! Small JSON files that carry the bot's state across restarts.

use super::atomic;
use crate::bot::policy::arena::ArenaCalendar;
use crate::bot::policy::block_list::BlockLists;
use crate::bot::policy::colors::ColorHistory;
use crate::bot::policy::learning::StudyQueue;
use crate::bot::policy::level::LevelChoices;
use crate::bot::policy::matchmaking::MatchmakingState;
use crate::settings::Settings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

/// The most that is read of a state file, far above what any grows to.
const MAX_BYTES: u64 = 16 << 20;

/// Something that is kept in a file of its own.
pub trait Persistent: Default + Serialize + DeserializeOwned {
    const FILE: &'static str;
    /// The format version, raised when an older file would be misread.
    const VERSION: u32;
    /// Whether it may hold a secret, so that only its owner may read the file.
    const IS_PRIVATE: bool = false;

    /// The file's folder; `None` keeps no file.
    fn directory(settings: &Settings) -> Option<&Path> {
        settings.state_directory.as_deref()
    }

    /// Converts the state of an older released version to today's format; `None` for any other
    /// version.
    fn migrate(_version: u32, _state: serde_json::Value) -> Option<serde_json::Value> {
        None
    }
}

impl Persistent for MatchmakingState {
    const FILE: &'static str = "matchmaking.json";
    const VERSION: u32 = 1;
}

impl Persistent for LevelChoices {
    const FILE: &'static str = "levels.json";
    const VERSION: u32 = 1;

    fn directory(settings: &Settings) -> Option<&Path> {
        (settings.level_directory.as_deref()).or(settings.state_directory.as_deref())
    }
}

impl Persistent for ColorHistory {
    const FILE: &'static str = "colors.json";
    const VERSION: u32 = 1;
}

impl Persistent for ArenaCalendar {
    const FILE: &'static str = "arenas.json";
    const VERSION: u32 = 1;
    const IS_PRIVATE: bool = true;
}

impl Persistent for BlockLists {
    const FILE: &'static str = "block-lists.json";
    const VERSION: u32 = 1;
    const IS_PRIVATE: bool = true;
}

impl Persistent for StudyQueue {
    const FILE: &'static str = "study.json";
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    state: T,
}

/// The file that holds a `T`.
#[derive(Clone, Debug)]
pub struct StateFile<T> {
    path: PathBuf,
    holds: PhantomData<fn() -> T>,
}

impl<T: Persistent> StateFile<T> {
    /// `None` if the settings keep no state.
    pub fn of(settings: &Settings) -> Option<Self> {
        let path = T::directory(settings)?.join(T::FILE);
        let holds = PhantomData;
        Some(StateFile { path, holds })
    }

    /// The saved state, or a fresh one. A file that is damaged, of another version or closed to us
    /// is renamed to `.json.unread` rather than overwritten.
    ///
    /// # Errors
    /// If there may be a file that has been neither read nor set aside. It must not be saved over.
    pub fn load(&self) -> io::Result<T> {
        let mut bytes = Vec::new();
        let read = File::open(&self.path).and_then(|f| f.take(MAX_BYTES).read_to_end(&mut bytes));
        let parsed = match read {
            Ok(_) => Self::parse(&bytes),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(T::default()),
                ErrorKind::PermissionDenied | ErrorKind::IsADirectory => Err(error.to_string()),
                _ => return Err(atomic::naming(&self.path, error)),
            },
        };
        parsed.or_else(|problem| {
            let (path, aside) = (
                self.path.display(),
                atomic::unused_name(&self.path, ".unread"),
            );
            fs::rename(&self.path, &aside).map_err(|error| {
                io::Error::other(format!(
                    "{path}: {problem}, and it cannot be set aside: {error}"
                ))
            })?;
            let aside = aside.display();
            tracing::warn!("starting without {path}: {problem}; it is kept as {aside}");
            Ok(T::default())
        })
    }

    pub fn save(&self, state: &T) -> io::Result<()> {
        let version = T::VERSION;
        let write = if T::IS_PRIVATE {
            atomic::write_private
        } else {
            atomic::write
        };
        write(
            &self.path,
            &serde_json::to_vec(&Versioned { version, state })?,
        )
    }

    fn parse(bytes: &[u8]) -> Result<T, String> {
        let damaged = |error| format!("it is damaged ({error})");
        let saved: Versioned<serde_json::Value> = serde_json::from_slice(bytes).map_err(damaged)?;
        let Versioned { version, mut state } = saved;
        if version != T::VERSION {
            state = T::migrate(version, state)
                .ok_or_else(|| format!("it has version {version}, not {}", T::VERSION))?;
        }
        serde_json::from_value(state).map_err(damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::policy::level::{GameLevel, LevelEvent};
    use crate::bot::policy::matchmaking::Matchmaker;
    use crate::engine::Level;
    use crate::store::CatchUpMarks;
    use std::time::{Duration, UNIX_EPOCH};

    fn file_in<T: Persistent>(directory: &tempfile::TempDir) -> StateFile<T> {
        let mut settings = Settings::with("");
        settings.state_directory = Some(directory.path().to_owned());
        StateFile::of(&settings).unwrap()
    }

    #[test]
    fn state_is_saved_with_its_version_and_read_back() {
        let directory = tempfile::tempdir().unwrap();
        let file = file_in::<LevelChoices>(&directory);
        let mut levels = file.load().unwrap();
        let chosen = LevelEvent::Chose(GameLevel::fixed(Level::new(3).unwrap()));
        levels.apply(&Settings::with("").levels, "ann", chosen);
        file.save(&levels).unwrap();
        let text = fs::read_to_string(directory.path().join("levels.json")).unwrap();
        assert_eq!(text, r#"{"version":1,"state":{"chosen":[["ann",3]]}}"#);
        assert_eq!(file.load().unwrap(), levels);
    }

    /// Loads `text` as the file of a `T`, and checks that saving it again changes nothing.
    fn reopen<T: Persistent>(text: &str) -> T {
        let directory = tempfile::tempdir().unwrap();
        let file = file_in::<T>(&directory);
        fs::write(&file.path, text).unwrap();
        let state = file.load().unwrap();
        file.save(&state).unwrap();
        assert_eq!(fs::read_to_string(&file.path).unwrap(), text);
        state
    }

    #[test]
    fn released_files_still_open() {
        let settings = Settings::with("matchmaking = { enabled = true, max_games_per_day = 1 }");
        let levels: LevelChoices = reopen(include_str!("../../tests/formats/levels.json"));
        let level = levels.at_start(&settings.levels, false, true, Some("ann"));
        assert_eq!(level, GameLevel::fixed(Level::new(3).unwrap()));
        let levels: LevelChoices = reopen(include_str!("../../tests/formats/levels-auto.json"));
        let auto = GameLevel::auto("4.5".parse().unwrap());
        assert_eq!(levels.remembered(Some("bob")), Some(auto));

        let matchmaker =
            Matchmaker::new(reopen(include_str!("../../tests/formats/matchmaking.json")));
        let (hour, game_start) = (
            Duration::from_secs(3600),
            Duration::from_secs(1_798_275_941),
        );
        let wait = matchmaker.wait(&settings.matchmaking, hour, UNIX_EPOCH + game_start + hour);
        assert_eq!(wait, Some(23 * hour));
    }

    #[test]
    fn the_colours_the_calendar_and_the_block_lists_still_open() {
        let colors: ColorHistory = reopen(include_str!("../../tests/formats/colors.json"));
        let calendar: ArenaCalendar = reopen(include_str!("../../tests/formats/arenas.json"));
        let lists: BlockLists = reopen(include_str!("../../tests/formats/block-lists.json"));
        assert_ne!(colors, ColorHistory::default());
        assert_eq!(calendar.arenas[0].entry.password.as_deref(), Some("sesame"));
        assert!(lists.contains(&"bob".parse().unwrap()));
    }

    #[test]
    fn a_game_that_waits_for_study_still_opens() {
        let queue: StudyQueue = reopen(include_str!("../../tests/formats/study.json"));
        assert!(queue.next().unwrap().study().is_some());
    }

    #[test]
    fn a_catch_up_mark_of_version_2_is_kept() {
        let mut marks: CatchUpMarks = reopen(include_str!("../../tests/formats/catch-up-2.json"));
        let me = "Dropmate".parse().unwrap();
        let mark = marks.of("https://lichess.org", &me, || Some(7), u64::MAX);
        assert_eq!(*mark, 1_800_000_000_000);
    }

    #[test]
    fn a_catch_up_mark_of_version_1_goes_back_to_the_first_game_once() {
        let directory = tempfile::tempdir().unwrap();
        let file = file_in::<CatchUpMarks>(&directory);
        let (released, now) = (include_str!("../../tests/formats/catch-up.json"), u64::MAX);
        let (site, me) = ("https://lichess.org", "Dropmate".parse().unwrap());
        fs::write(&file.path, released.replace("1800000000000", "0")).unwrap();
        assert_eq!(*file.load().unwrap().of(site, &me, || None, now), now);

        fs::write(&file.path, released).unwrap();
        assert_eq!(
            *file.load().unwrap().of(site, &me, || None, now),
            1_800_000_000_000
        );
        let mut marks = file.load().unwrap();
        assert_eq!(*marks.of("http://127.0.0.1:1", &me, || None, now), now);
        let mark = marks.of(site, &me, || Some(7), now);
        assert_eq!(std::mem::replace(mark, 9), 7);
        file.save(&marks).unwrap();
        assert_eq!(*file.load().unwrap().of(site, &me, || Some(7), now), 9);
    }

    #[test]
    fn a_file_that_can_be_neither_read_nor_set_aside_is_an_error() {
        let directory = tempfile::tempdir().unwrap();
        let mut file = file_in::<LevelChoices>(&directory);
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink(&file.path, &file.path).unwrap();
            assert!(file.load().is_err() && file.path.is_symlink());
        }
        // The longest name that a file can have leaves no room for an ending.
        file.path.set_file_name("a".repeat(255));
        fs::write(&file.path, "damaged").unwrap();
        assert!(file.load().is_err());
    }

    #[test]
    fn a_file_that_is_set_aside_does_not_replace_an_earlier_one() {
        let directory = tempfile::tempdir().unwrap();
        let file = file_in::<LevelChoices>(&directory);
        for text in ["first", "second"] {
            fs::write(&file.path, text).unwrap();
            file.load().unwrap();
        }
        let aside = ["levels.json.unread", "levels.json.unread.2"];
        let aside = aside.map(|name| fs::read_to_string(directory.path().join(name)).unwrap());
        assert_eq!(aside, ["first", "second"]);
    }

    #[test]
    fn a_damaged_or_newer_file_is_set_aside() {
        for text in [
            "",
            r#"{"version":1,"sta"#,
            r#"{"version":2,"state":{"chosen":[["ann",3]]}}"#,
        ] {
            let directory = tempfile::tempdir().unwrap();
            let file = file_in::<LevelChoices>(&directory);
            fs::write(&file.path, text).unwrap();
            assert_eq!(file.load().unwrap(), LevelChoices::default());
            file.save(&LevelChoices::default()).unwrap();
            let aside = directory.path().join("levels.json.unread");
            assert_eq!(fs::read_to_string(aside).unwrap(), text);
        }
    }
}
