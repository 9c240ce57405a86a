//! The operator's settings: built-in defaults, then a file, then the environment.
//!
//! `text` decodes a file, `layer` turns it and the variables into checked keys, `reader` stacks the
//! layers and checks each value, and `sections` holds the typed result.

mod choices;
mod error;
mod layer;
mod reader;
mod sections;
mod sources;
#[cfg(test)]
mod tests;
mod text;

pub use choices::{Clock, LogFormat, LogLevel, Mode, Pace};
pub use error::SettingsError;
pub(crate) use error::holds_token;
pub use sections::*;
pub use sources::{DEFAULT_FILE, Sources, TOKEN_VARIABLE};

use crate::lichess::Token;
use reader::Reader;
use std::path::PathBuf;

/// Keys, by prefix, that only a restart can change.
const FIXED_WHILE_RUNNING: [&str; 7] = [
    "lichess.",
    "engine.threads",
    "engine.hash_mb",
    "archive.",
    "state.",
    "status.",
    "log.",
];

fn is_fixed_while_running(key: &str) -> bool {
    FIXED_WHILE_RUNNING
        .iter()
        .any(|prefix| key.starts_with(prefix))
}

/// Every setting, checked.
#[derive(Clone, Debug)]
pub struct Settings {
    pub lichess: LichessSettings,
    pub challenge: ChallengeSettings,
    pub engine: EngineSettings,
    pub game: GameSettings,
    pub correspondence: CorrespondenceSettings,
    pub draw_or_resign: DrawResignSettings,
    pub greeting: GreetingSettings,
    pub chat: ChatSettings,
    pub levels: LevelSettings,
    pub matchmaking: MatchmakingSettings,
    /// Where finished games go; `None` keeps no archive.
    pub archive_directory: Option<PathBuf>,
    /// Where state files go; `None` remembers nothing across restarts.
    pub state_directory: Option<PathBuf>,
    pub status: StatusSettings,
    pub log: LogSettings,
    /// Each key with its value as loaded, in the order of the sections; the token is hidden.
    shown: Vec<(String, toml::Value)>,
}

/// What [`Settings::reload`] found.
#[derive(Debug)]
pub struct Reload {
    /// The settings to run with from now on.
    pub settings: Settings,
    /// Keys whose new value is in force.
    pub changed: Vec<String>,
    /// Keys whose new value waits for a restart.
    pub need_restart: Vec<String>,
}

impl Settings {
    /// Reads and checks all layers, and reports every fault that it finds.
    pub fn load(sources: &Sources) -> Result<Self, SettingsError> {
        Self::read(Reader::open(sources, sources.read_file()?.as_deref())?)
    }

    /// Settings for a bot that leaves no trace, as in the demo: the defaults with `toml` on top,
    /// no environment, and no archive, state or status listener unless `toml` says where.
    pub fn isolated(url: &str, token: Token, toml: &str) -> Result<Self, SettingsError> {
        let sources = Sources::default();
        let reader = Reader::open(&sources, Some(toml))?;
        let listens = reader.is_set("status.listen");
        let mut settings = Self::read(reader)?;
        settings.lichess.url = url.trim_end_matches('/').to_owned();
        settings.lichess.token = Some(token);
        settings.status.listen = settings.status.listen.filter(|_| listens);
        Ok(settings)
    }

    /// The defaults with `toml` on top.
    #[cfg(test)]
    pub(crate) fn with(toml: &str) -> Self {
        let sources = Sources::default();
        Reader::open(&sources, Some(toml))
            .and_then(Self::read)
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// Takes from `new` what can change while the bot runs, and keeps the rest.
    pub fn reload(&self, new: Settings) -> Reload {
        let (mut changed, mut need_restart) = (Vec::new(), Vec::new());
        let mut shown = new.shown;
        for ((key, value), (_, old)) in shown.iter_mut().zip(&self.shown) {
            let differs =
                value != old || (key == "lichess.token" && self.lichess.token != new.lichess.token);
            if differs && is_fixed_while_running(key) {
                need_restart.push(key.clone());
                value.clone_from(old);
            } else if differs && layer::inherits_from(key).is_none_or(|k| !changed.contains(&k)) {
                changed.push(key.clone());
            }
        }
        let settings = Settings {
            lichess: self.lichess.clone(),
            engine: EngineSettings {
                threads: self.engine.threads,
                hash_mb: self.engine.hash_mb,
                ..new.engine
            },
            archive_directory: self.archive_directory.clone(),
            state_directory: self.state_directory.clone(),
            status: self.status.clone(),
            log: self.log,
            shown,
            ..new
        };
        Reload {
            settings,
            changed,
            need_restart,
        }
    }

    /// The settings as loaded, as TOML, with the token hidden. `[challenge.human]` and
    /// `[challenge.bot]` list only where they depart from `[challenge]`.
    pub fn to_toml(&self) -> String {
        let mut text = String::new();
        let mut current = "";
        for (key, value) in &self.shown {
            let inherited = layer::inherits_from(key)
                .is_some_and(|from| self.shown.iter().any(|(k, v)| *k == from && v == value));
            let Some((section, name)) = key.rsplit_once('.').filter(|_| !inherited) else {
                continue;
            };
            if section != current {
                text += &format!("\n[{section}]\n");
                current = section;
            }
            text += &format!("{name} = {value}\n");
        }
        text.trim_start().to_owned()
    }

    fn read(mut reader: Reader) -> Result<Self, SettingsError> {
        let r = &mut reader;
        let mut settings = Settings {
            lichess: LichessSettings::read(r),
            challenge: ChallengeSettings::read(r),
            engine: EngineSettings::read(r),
            game: GameSettings::read(r),
            correspondence: CorrespondenceSettings::read(r),
            draw_or_resign: DrawResignSettings::read(r),
            greeting: GreetingSettings::read(r),
            chat: ChatSettings::read(r),
            levels: LevelSettings::read(r),
            matchmaking: MatchmakingSettings::read(r),
            archive_directory: None,
            state_directory: None,
            status: StatusSettings::read(r),
            log: LogSettings::read(r),
            shown: Vec::new(),
        };
        let slots = &settings.challenge;
        if settings.matchmaking.enabled && slots.games_reserved_for_humans == slots.concurrency {
            let problem = "leaves no slot for matchmaking, which is enabled";
            r.refuse("challenge.games_reserved_for_humans", problem);
        }
        let state = r.path_or("state.directory", r.sources().default_state_directory());
        let keeps_games = r.flag("archive.enabled");
        let archive = r.path_or("archive.directory", state.as_ref().map(|s| s.join("games")));
        settings.archive_directory = archive.filter(|_| keeps_games);
        settings.state_directory = state;
        settings.shown = reader.finish()?;
        Ok(settings)
    }
}
