//! Small JSON files that carry the bot's state across restarts.

use super::atomic;
use crate::bot::policy::level::LevelChoices;
use crate::bot::policy::matchmaking::MatchmakingState;
use crate::settings::Settings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::marker::PhantomData;
use std::path::PathBuf;

/// Far above what any state grows to.
const MAX_BYTES: u64 = 16 << 20;

/// Something that is kept in a file of its own.
pub trait Persistent: Default + Serialize + DeserializeOwned {
    const FILE: &'static str;
    /// The format version, raised when an older file would be misread.
    const VERSION: u32;
}

impl Persistent for MatchmakingState {
    const FILE: &'static str = "matchmaking.json";
    const VERSION: u32 = 1;
}

impl Persistent for LevelChoices {
    const FILE: &'static str = "levels.json";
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
        let path = settings.state_directory.as_ref()?.join(T::FILE);
        let holds = PhantomData;
        Some(StateFile { path, holds })
    }

    /// The saved state, or a fresh one. A file that is damaged or of another version is renamed to
    /// `.json.unread` rather than overwritten.
    pub fn load(&self) -> T {
        let path = self.path.display();
        match File::open(&self.path).map(Self::parse) {
            Ok(Ok(state)) => return state,
            Ok(Err(problem)) => {
                let aside = self.path.with_extension("json.unread");
                let outcome = match fs::rename(&self.path, &aside) {
                    Ok(()) => format!("it is kept as {}", aside.display()),
                    Err(error) => format!("it cannot be set aside: {error}"),
                };
                tracing::warn!("starting without {path}: {problem}; {outcome}");
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => tracing::warn!("starting without {path}: {error}"),
        }
        T::default()
    }

    pub fn save(&self, state: &T) -> io::Result<()> {
        let version = T::VERSION;
        atomic::write(
            &self.path,
            &serde_json::to_vec(&Versioned { version, state })?,
        )
    }

    fn parse(file: File) -> Result<T, String> {
        let damaged = |error| format!("it is damaged ({error})");
        let saved: Versioned<serde_json::Value> =
            serde_json::from_reader(BufReader::new(file.take(MAX_BYTES))).map_err(damaged)?;
        if saved.version != T::VERSION {
            return Err(format!(
                "it has version {}, not {}",
                saved.version,
                T::VERSION
            ));
        }
        serde_json::from_value(saved.state).map_err(damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::policy::matchmaking::Matchmaker;
    use crate::bot::store::CatchUpMarks;
    use crate::engine::Level;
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
        let mut levels = file.load();
        levels.choose("ann", Level::new(3).unwrap());
        file.save(&levels).unwrap();
        let text = fs::read_to_string(directory.path().join("levels.json")).unwrap();
        assert_eq!(text, r#"{"version":1,"state":{"chosen":[["ann",3]]}}"#);
        assert_eq!(file.load(), levels);
    }

    /// Loads `text` as the file of a `T`, and checks that saving it again changes nothing.
    fn reopen<T: Persistent>(text: &str) -> T {
        let directory = tempfile::tempdir().unwrap();
        let file = file_in::<T>(&directory);
        fs::write(&file.path, text).unwrap();
        let state = file.load();
        file.save(&state).unwrap();
        assert_eq!(fs::read_to_string(&file.path).unwrap(), text);
        state
    }

    #[test]
    fn released_files_still_open() {
        let settings = Settings::with("matchmaking = { enabled = true, max_games_per_day = 1 }");
        let levels: LevelChoices = reopen(include_str!("../../../tests/formats/levels.json"));
        let level = levels.at_start(&settings.levels, false, true, Some("ann"));
        assert_eq!(level.get(), 3);

        let matchmaker = Matchmaker::new(reopen(include_str!(
            "../../../tests/formats/matchmaking.json"
        )));
        let (hour, game_start) = (
            Duration::from_secs(3600),
            Duration::from_secs(1_798_275_941),
        );
        let wait = matchmaker.wait(&settings.matchmaking, hour, UNIX_EPOCH + game_start + hour);
        assert_eq!(wait, Some(23 * hour));
    }

    #[test]
    fn each_account_on_each_server_has_its_own_catch_up_mark() {
        let mut marks: CatchUpMarks = reopen(include_str!("../../../tests/formats/catch-up.json"));
        let mut mark = |site, account: &str| *marks.of(site, &account.parse().unwrap(), || 7);
        assert_eq!(mark("https://lichess.org", "Dropmate"), 1_800_000_000_000);
        assert_eq!(mark("https://lichess.org", "other"), 7);
        assert_eq!(mark("http://127.0.0.1:1", "dropmate"), 7);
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
            assert_eq!(file.load(), LevelChoices::default());
            file.save(&LevelChoices::default()).unwrap();
            let aside = directory.path().join("levels.json.unread");
            assert_eq!(fs::read_to_string(aside).unwrap(), text);
        }
    }
}
