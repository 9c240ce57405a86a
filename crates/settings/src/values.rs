//! Merges the layers into one validated value for each key.
//!
//! A bad value is recorded and replaced by the default, so that one run finds every problem.

use super::error::{
    InvalidSetting, InvalidSettings, SettingsError, echo, holds_token, may_be_secret,
};
use super::keys::{self, DEFAULTS};
use super::layers::{self, Layer};
use super::sources::Sources;
use super::{duration, validate};
use config::{Config, ValueKind};
use serde::de::DeserializeOwned;
use std::error::Error;
use std::path::PathBuf;

/// The copies of all lists must fit into one state file.
const MAX_BLOCK_LISTS: usize = 8;

pub(super) struct Values<'a> {
    pub sources: &'a Sources,
    /// Every key with its value in canonical form.
    pub by_key: toml::Table,
    file: Layer,
    variables: Layer,
    problems: InvalidSettings,
}

impl<'a> Values<'a> {
    /// A key's value comes from a variable, the file, its parent key or the defaults, in that order.
    pub fn merge(sources: &'a Sources, file: &str) -> Result<Self, SettingsError> {
        let mut problems = InvalidSettings::default();
        let mut values = Values {
            sources,
            by_key: DEFAULTS.clone(),
            file: layers::of_file(file, &sources.file_name(), &mut problems)?,
            variables: layers::of_variables(&sources.variables, &mut problems),
            problems,
        };
        for key in keys::all() {
            let given = values.given(key).cloned();
            let valid = given.and_then(|given| values.validate(key, &given));
            let inherited = || keys::parent(key).map(|parent| values.by_key[&parent].clone());
            if let Some(value) = valid.or_else(inherited) {
                values.by_key[key] = value;
            }
        }
        values.check_combinations();
        Ok(values)
    }

    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, InvalidSetting> {
        let typed = || -> Result<T, Box<dyn Error>> {
            // Key by key, because `Config::try_from` drops empty lists.
            let mut config = Config::builder();
            for (key, value) in self.by_key.clone() {
                config = config.set_override(key, value.try_into::<config::Value>()?)?;
            }
            Ok(config.build()?.try_deserialize()?)
        };
        typed()
            .map_err(|error| InvalidSetting::new(&self.sources.file_name(), "", error.to_string()))
    }

    pub fn finish(self) -> Result<toml::Table, SettingsError> {
        self.problems.into_result().map(|()| self.by_key)
    }

    /// Whether the file or a variable sets `key`.
    pub fn is_set(&self, key: &str) -> bool {
        self.given(key).is_some()
    }

    pub fn is_from_variable(&self, key: &str) -> bool {
        self.variables.contains_key(key)
    }

    /// The variable that sets `key`, if one does.
    pub fn variable(&self, key: &str) -> Option<&str> {
        self.variables.get(key)?.origin()
    }

    /// Whether the file gives `key` some text, even if a variable beats it.
    pub fn has_text_in_file(&self, key: &str) -> bool {
        (self.file.get(key)).is_some_and(|value| !value.to_string().trim().is_empty())
    }

    pub fn keys_set_in(&self, section: &str) -> Vec<String> {
        let set = keys::all().filter(|key| keys::split(key).0 == section && self.is_set(key));
        set.map(str::to_owned).collect()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.by_key[key].as_bool() == Some(true)
    }

    pub fn text(&self, key: &str) -> String {
        self.by_key[key].as_str().unwrap_or_default().to_owned()
    }

    /// The path that `key` names, or `default` if it is empty. That path is what gets printed.
    pub fn resolve_path(&mut self, key: &str, default: Option<PathBuf>) -> Option<PathBuf> {
        let text = self.text(key);
        let path = match text.as_str() {
            "" => default,
            text => Some(self.sources.resolve(text, self.is_from_variable(key))),
        };
        self.by_key[key] = match &path {
            _ if may_be_secret(&text) && !text.contains(['/', '\\']) => echo(&text).into(),
            Some(path) => path.display().to_string().into(),
            None => "".into(),
        };
        path
    }

    /// The paths that the list `key` names. Those paths are what gets printed.
    pub fn resolve_paths(&mut self, key: &str) -> Vec<PathBuf> {
        let texts = self.by_key[key].as_array().into_iter().flatten();
        let resolve = |text| self.sources.resolve(text, self.is_from_variable(key));
        let paths = Vec::from_iter(texts.filter_map(toml::Value::as_str).map(resolve));
        self.by_key[key] = Vec::from_iter(paths.iter().map(|it| it.display().to_string())).into();
        paths
    }

    /// Records a problem under the key, and the file or variable, that the operator must edit.
    pub fn reject(&mut self, key: &str, message: impl Into<String>) {
        let key = self.defining_key(key);
        let origin = self.given(&key).and_then(config::Value::origin);
        let origin = origin.unwrap_or("the defaults").to_owned();
        self.problems.add(&origin, &key, message);
    }

    fn given(&self, key: &str) -> Option<&config::Value> {
        self.variables.get(key).or(self.file.get(key))
    }

    /// The key that gives `key` its value: itself, or its parent.
    fn defining_key(&self, key: &str) -> String {
        (keys::parent(key).filter(|_| !self.is_set(key))).unwrap_or_else(|| key.to_owned())
    }

    /// A list is a TOML array, or text with commas between the items, as a variable gives it.
    fn validate(&mut self, key: &str, given: &config::Value) -> Option<toml::Value> {
        let is_list = DEFAULTS[key].is_array();
        let items: Vec<config::Value> = match &given.kind {
            ValueKind::Array(items) if is_list => items.clone(),
            ValueKind::String(text) if is_list => (text.trim().trim_matches(['[', ']']).split(','))
                .map(|item| item.trim().trim_matches(['"', '\'']).into())
                .collect(),
            _ if is_list => vec![given.clone()],
            _ => return self.validate_one(key, given),
        };
        let items = items
            .iter()
            .filter(|item| !item.to_string().trim().is_empty());
        let valid = items.filter_map(|item| self.validate_one(key, item));
        Some(toml::Value::Array(valid.collect()))
    }

    fn validate_one(&mut self, key: &str, given: &config::Value) -> Option<toml::Value> {
        if self.problems.is_full() {
            return None;
        }
        let parent = keys::parent(key);
        let rule = parent.as_deref().unwrap_or(key);
        let result = match &given.kind {
            ValueKind::Array(_) => Err("must be a single value, not a list".into()),
            ValueKind::Table(_) => Err("must be a single value, not a table".into()),
            ValueKind::Boolean(flag) => validate::boolean(rule, *flag),
            // `Debug` keeps the point of `5.0`.
            ValueKind::Float(number) => validate::value(rule, &format!("{number:?}")),
            kind => match kind.to_string() {
                text if key != "lichess.token" && holds_token(&text) => {
                    Err("holds a token, which belongs in lichess.token alone".into())
                }
                text => validate::no_control_characters(rule, &text)
                    .and_then(|()| validate::value(rule, text.trim())),
            },
        };
        result.map_err(|message| self.reject(key, message)).ok()
    }

    /// Finds values that are valid alone but contradict one another.
    fn check_combinations(&mut self) {
        const RESERVED: &str = "challenge.games_reserved_for_humans";
        self.check_order(RESERVED, "challenge.concurrency");
        for min in keys::all().filter(|key| key.contains(".min_")) {
            self.check_order(min, &min.replace(".min_", ".max_"));
        }
        let lists = self.by_key["challenge.block_list_urls"].as_array();
        if lists.is_some_and(|urls| urls.len() > MAX_BLOCK_LISTS) {
            let message = format!("may have at most {MAX_BLOCK_LISTS} addresses");
            self.reject("challenge.block_list_urls", message);
        }
        if self.flag("challenge.only_bot") && !self.flag("challenge.accept_bot") {
            let message = "leaves nobody to play while challenge.accept_bot is false";
            self.reject("challenge.only_bot", message);
        }
        if self.flag("matchmaking.enabled") {
            for key in ["matchmaking.clocks", "matchmaking.modes"] {
                if self.by_key[key].as_array().is_some_and(Vec::is_empty) {
                    self.reject(key, "needs a valid entry while matchmaking is enabled");
                }
            }
            if self.by_key[RESERVED] == self.by_key["challenge.concurrency"] {
                self.reject(RESERVED, "leaves no slot for matchmaking, which is enabled");
            }
        }
    }

    fn check_order(&mut self, low: &str, high: &str) {
        let (low, high) = (self.defining_key(low), self.defining_key(high));
        let (min, max) = (&self.by_key[&low], &self.by_key[&high]);
        // A rejected value has been replaced by its default, which would make a misleading message.
        let both_valid = !self.problems.names(&low) && !self.problems.names(&high);
        if both_valid && magnitude(min) > magnitude(max) {
            self.reject(&low, format!("{min} is above {high}, which is {max}"));
        }
    }
}

/// A whole number, or a duration's milliseconds.
fn magnitude(value: &toml::Value) -> Option<i64> {
    let millis = |text| duration::parse(text)?.as_millis().try_into().ok();
    value.as_integer().or_else(|| millis(value.as_str()?))
}
