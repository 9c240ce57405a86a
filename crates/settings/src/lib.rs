//! The operator's settings: built-in defaults, then a file, then the environment.
//!
//! `layers` parses the file and the variables, `values` merges them and applies `validate` to each
//! value, and serde reads the result into the structs of `sections`.
//!
//! A new setting needs a default in `crates/settings/default.toml`, a field in `sections`, and, unless it is
//! a flag or free text, a line in `validate`.

mod address;
mod duration;
mod encoding;
mod error;
mod hints;
pub mod host;
mod keys;
mod layers;
mod level;
mod notify;
mod sections;
mod sizing;
mod sources;
#[cfg(test)]
mod tests;
mod text;
mod time_control;
mod token;
mod validate;
mod values;
mod warnings;

pub use address::{is_loopback, is_unencrypted};
pub use duration::parse as parse_duration;
pub use encoding::decode;
pub use error::SettingsError;
pub use error::holds_token;
pub use level::LevelChoice;
pub use notify::{NotifyEvent, NotifySettings, WebhookUrl};
pub use sections::*;
pub use sizing::default_threads;
pub use sources::{DEFAULT_FILE, Sources};
pub use time_control::{ClockSetting, SpeedCategory, TimeControlFilter};
pub use token::TokenOrigin;

use dropmate_lichess::Token;
use serde::Deserialize;
use std::path::PathBuf;
use values::Values;

/// Every setting, validated.
#[derive(Clone, Debug, Deserialize)]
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
    pub notify: NotifySettings,
    /// The files of `engine.repertoire`, in order.
    #[serde(skip)]
    pub repertoire: Vec<PathBuf>,
    /// `engine.net_file`; `None` uses the built-in net.
    #[serde(skip)]
    pub net_file: Option<PathBuf>,
    /// Where finished games go; `None` keeps no archive.
    #[serde(skip)]
    pub archive_directory: Option<PathBuf>,
    /// Where state files go; `None` remembers nothing across restarts.
    #[serde(skip)]
    pub state_directory: Option<PathBuf>,
    /// Where people's levels go, for a bot that keeps no other state.
    #[serde(skip)]
    pub level_directory: Option<PathBuf>,
    /// Whether the archive and state directories belong to one account. After loading they hold a
    /// folder for each account, and `store::open_account` narrows them to one.
    #[serde(skip)]
    pub has_own_directories: bool,
    pub status: StatusSettings,
    pub log: LogSettings,
    /// The same settings by dotted key, with the token hidden, for printing and comparing.
    #[serde(skip)]
    by_key: toml::Table,
}

/// The result of [`Settings::reload`].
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
    /// Reads and validates all layers, and reports every problem that it finds.
    pub fn load(sources: &Sources) -> Result<Self, SettingsError> {
        let text = sources.read_file()?;
        let mut settings = Self::from_values(Values::merge(sources, &text)?)?;
        // A token that has been commented out can be read all the same.
        if holds_token(&text) {
            settings
                .lichess
                .token_origin
                .settings_file
                .clone_from(&sources.file);
        }
        Ok(settings)
    }

    /// Settings for a bot that leaves no trace, as in the demo: the defaults with `toml` on top,
    /// no environment, and no archive, state or status listener unless `toml` says where.
    pub fn isolated(url: &str, token: Token, toml: &str) -> Result<Self, SettingsError> {
        let sources = Sources::default();
        let values = Values::merge(&sources, toml)?;
        let listens = values.is_set("status.listen");
        let mut settings = Self::from_values(values)?;
        settings.lichess.url = url.trim_end_matches('/').to_owned();
        settings.lichess.token = Some(token);
        settings.status.listen = settings.status.listen.filter(|_| listens);
        Ok(settings)
    }

    /// The defaults with `toml` on top.
    #[cfg(any(test, feature = "test-support"))]
    pub fn with(toml: &str) -> Self {
        (Values::merge(&Sources::default(), toml).and_then(Self::from_values))
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// Takes from `new` what can change while the bot runs, and keeps the rest.
    pub fn reload(&self, mut new: Settings) -> Reload {
        let (mut changed, mut need_restart) = (Vec::new(), Vec::new());
        let token_differs = self.lichess.token != new.lichess.token;
        for (key, value) in &mut new.by_key {
            let old = &self.by_key[key];
            let differs = value != old
                || (key == "lichess.token" && token_differs)
                || (key == notify::URL && self.notify.url != new.notify.url);
            if differs && keys::needs_restart(key) {
                need_restart.push(key.clone());
                value.clone_from(old);
            } else if differs && keys::parent(key).is_none_or(|key| !changed.contains(&key)) {
                changed.push(key.clone());
            }
        }
        new.lichess = self.lichess.clone();
        new.engine.threads = self.engine.threads;
        new.engine.hash_mb = self.engine.hash_mb;
        new.net_file = self.net_file.clone();
        new.archive_directory = self.archive_directory.clone();
        new.state_directory = self.state_directory.clone();
        new.level_directory = self.level_directory.clone();
        new.has_own_directories = self.has_own_directories;
        new.status = self.status.clone();
        new.log = self.log;
        Reload {
            settings: new,
            changed,
            need_restart,
        }
    }

    /// The settings as loaded, as TOML, with the secrets hidden. `[challenge.human]` and
    /// `[challenge.bot]` list only where they depart from `[challenge]`.
    pub fn to_toml(&self) -> String {
        let (mut text, mut current) = (String::new(), "");
        for (key, value) in &self.by_key {
            if keys::parent(key).is_some_and(|parent| self.by_key[&parent] == *value) {
                continue;
            }
            let (section, name) = keys::split(key);
            if section != current {
                text += &format!("\n[{section}]\n");
                current = section;
            }
            let value = match value.as_array() {
                // The address of a private list holds a secret.
                Some(urls) if key == "challenge.block_list_urls" => {
                    &vec!["<hidden>"; urls.len()].into()
                }
                _ => value,
            };
            text += &format!("{name} = {value}\n");
        }
        text.trim_start().to_owned()
    }

    fn from_values(mut values: Values) -> Result<Self, SettingsError> {
        let (token, token_origin) = token::resolve(&mut values);
        let state = values.resolve_path("state.directory", values.sources.state_directory());
        let games = state.as_ref().map(|state| state.join("games"));
        let archive = values.resolve_path("archive.directory", games);

        let mut settings: Settings = values.deserialize()?;
        settings.notify.take_url(&mut values);
        settings.lichess.token = token;
        settings.lichess.token_origin = token_origin;
        settings.engine.fit(host::cores(), host::memory_mb());
        settings.challenge.human.overrides = values.keys_set_in("challenge.human");
        settings.challenge.bot.overrides = values.keys_set_in("challenge.bot");
        settings.archive_directory = archive.filter(|_| values.flag("archive.enabled"));
        settings.state_directory = state;
        settings.repertoire = values.resolve_paths("engine.repertoire");
        settings.net_file = values.resolve_path("engine.net_file", None);
        settings.by_key = values.finish()?;
        Ok(settings)
    }
}
