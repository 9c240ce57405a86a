//! Where settings come from: one file and a copy of the environment.

use super::error::InvalidSetting;
use super::text;
use dropmate_lichess::TOKEN_VARIABLE;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The file that is read when none is named.
pub const DEFAULT_FILE: &str = "bot.toml";

/// Where lichess-bot and BotLi keep their settings.
const OTHER_CLIENTS_FILES: [&str; 2] = ["config.yml", "config.yaml"];

/// The inputs of [`Settings::load`](super::Settings::load).
// No `Debug`: the variables hold the token.
#[derive(Clone, Default)]
pub struct Sources {
    pub file: Option<PathBuf>,
    pub variables: BTreeMap<String, String>,
}

impl Sources {
    /// This process's environment, and `file` or else `bot.toml` if there is one.
    pub fn of_process(file: Option<&Path>) -> Self {
        // A dangling link counts as a file, so that it is reported rather than ignored.
        let default = Path::new(DEFAULT_FILE);
        let file = file.or(default.symlink_metadata().is_ok().then_some(default));
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Sources {
            file: file.map(Path::to_owned),
            variables: std::env::vars_os()
                .map(|(name, value)| (lossy(name), lossy(value)))
                .collect(),
        }
    }

    /// Whether the operator has begun to set a bot up: there is a file or a token.
    pub fn is_set_up(&self) -> bool {
        self.file.is_some()
            || self.variables.iter().any(|(name, value)| {
                let name = name.to_ascii_uppercase();
                (name == TOKEN_VARIABLE || name.starts_with("DROPMATE_LICHESS__TOKEN"))
                    && !value.trim().is_empty()
            })
    }

    /// What to say if the only settings file here is another client's, whose filters and block list
    /// the operator may believe to be in force.
    pub fn ignored_file(&self) -> Option<String> {
        let other = (OTHER_CLIENTS_FILES.iter()).find(|name| Path::new(name).is_file());
        other.filter(|_| self.file.is_none()).map(|other| {
            format!(
                "{other} is not read, so its token, filters and block list do not \
                 apply. Carry them over to {DEFAULT_FILE}, which `dropmate init` writes; \
                 docs/migrating.md has the keys"
            )
        })
    }

    pub(super) fn file_name(&self) -> String {
        self.file
            .as_ref()
            .map_or("the settings".into(), |file| file.display().to_string())
    }

    /// The file's text, which is empty if there is no file.
    pub(super) fn read_file(&self) -> Result<String, InvalidSetting> {
        let text = self.file.as_deref().map_or(Ok(String::new()), text::read);
        text.map_err(|message| InvalidSetting::new(&self.file_name(), "", message))
    }

    /// Expands `~/`. A relative path starts at the file's directory, unless a variable gave it.
    pub(super) fn resolve(&self, path: &str, is_from_variable: bool) -> PathBuf {
        let base = self.file.as_deref().and_then(Path::parent);
        match (path.strip_prefix("~/").zip(self.home()), base) {
            (Some((rest, home)), _) => home.join(rest),
            (None, Some(base)) if !is_from_variable => base.join(path),
            _ => path.into(),
        }
    }

    /// The default of `state.directory`, after the XDG Base Directory specification. `etcetera`
    /// would move it: that crate ignores `LOCALAPPDATA`, and finds a home where `HOME` is unset.
    pub fn state_directory(&self) -> Option<PathBuf> {
        let base = (self.directory("XDG_STATE_HOME"))
            .or(self.directory("LOCALAPPDATA"))
            .or(self.home().map(|home| home.join(".local/state")))?;
        Some(base.join("dropmate"))
    }

    fn home(&self) -> Option<PathBuf> {
        self.directory("HOME").or(self.directory("USERPROFILE"))
    }

    /// The XDG specification says to ignore a relative path.
    fn directory(&self, variable: &str) -> Option<PathBuf> {
        (self.variables.get(variable).map(PathBuf::from)).filter(|path| path.is_absolute())
    }
}
