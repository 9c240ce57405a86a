//! Stacks the layers and hands out checked values.
//!
//! A bad value is noted and a stand-in returned, so that one pass finds every fault.

use super::choices::Choice;
use super::error::{Fault, MAX_SHOWN, SettingsError, echo, holds_token, may_be_secret, nearest};
use super::layer::{self, DEFAULTS, DEFAULTS_ORIGIN, Layer};
use super::sources::Sources;
use config::{Config, Value, ValueKind};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

const MISPLACED_TOKEN: &str = "holds a token, which belongs in lichess.token alone";

pub(super) struct Reader<'a> {
    sources: &'a Sources,
    config: Config,
    faults: Vec<Fault>,
    shown: Vec<(String, toml::Value)>,
}

impl<'a> Reader<'a> {
    pub(super) fn open(sources: &'a Sources, text: Option<&str>) -> Result<Self, SettingsError> {
        let mut faults = Vec::new();
        let name = sources.file_name();
        let file = Layer::of_file(text.unwrap_or_default(), &name, &mut faults)?;
        let variables = Layer::of_variables(&sources.variables, &mut faults);
        let config = Config::builder()
            .add_source(DEFAULTS.clone())
            .add_source(file)
            .add_source(variables)
            .build()
            .map_err(|error| Fault::new(name, "", error.to_string()))?;
        Ok(Reader {
            sources,
            config,
            faults,
            shown: Vec::new(),
        })
    }

    /// Every key that was read, with its value; or every fault.
    pub(super) fn finish(self) -> Result<Vec<(String, toml::Value)>, SettingsError> {
        if self.faults.is_empty() {
            Ok(self.shown)
        } else {
            Err(SettingsError(self.faults))
        }
    }

    pub(super) fn sources(&self) -> &'a Sources {
        self.sources
    }

    /// Whether the file or a variable sets `key`.
    pub(super) fn is_set(&self, key: &str) -> bool {
        (self.find(key)).is_some_and(|value| value.origin() != Some(DEFAULTS_ORIGIN))
    }

    /// Whether a variable sets `key`.
    pub(super) fn is_from_variable(&self, key: &str) -> bool {
        let origin = self.find(key).and_then(Value::origin);
        origin.is_some_and(|name| self.sources.variables.contains_key(name))
    }

    /// The key that gives `key` its value: itself, or the one that it inherits from.
    pub(super) fn source_key(&self, key: &str) -> String {
        let inherited = layer::inherits_from(key).filter(|_| !self.is_set(key));
        inherited.unwrap_or_else(|| key.to_owned())
    }

    pub(super) fn refuse(&mut self, key: &str, problem: impl Into<String>) {
        let origin = self.value(key).origin().unwrap_or_default();
        let fault = Fault::new(origin, &self.source_key(key), problem);
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    /// Records how `key` is printed among the settings in effect.
    pub(super) fn show(&mut self, key: &str, value: impl Into<toml::Value>) {
        self.shown.push((key.to_owned(), value.into()));
    }

    pub(super) fn flag(&mut self, key: &str) -> bool {
        let text = self.raw(key);
        let flag = match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => true,
            "false" | "no" | "off" | "0" => false,
            _ => {
                self.refuse(key, format!("must be true or false, not `{}`", echo(&text)));
                false
            }
        };
        self.show(key, flag);
        flag
    }

    pub(super) fn number<T>(&mut self, key: &str, range: RangeInclusive<T>) -> T
    where
        T: Copy + Display + PartialOrd + TryFrom<i64>,
    {
        let text = self.raw(key);
        let whole = text.parse::<i64>().ok();
        self.show(key, whole.unwrap_or_default());
        let number = whole.and_then(|whole| T::try_from(whole).ok());
        number.filter(|n| range.contains(n)).unwrap_or_else(|| {
            let (min, max, found) = (range.start(), range.end(), echo(&text));
            let problem = format!("must be a whole number from {min} to {max}, not `{found}`");
            self.refuse(key, problem);
            *range.start()
        })
    }

    /// `min_NAME` and `max_NAME` of one section.
    pub(super) fn range(
        &mut self,
        section: &str,
        name: &str,
        allowed: RangeInclusive<u32>,
    ) -> RangeInclusive<u32> {
        let [low, high] = ["min", "max"].map(|end| format!("{section}.{end}_{name}"));
        let faults = self.faults.len();
        let min = self.number(&low, allowed.clone());
        let max = self.number(&high, allowed);
        let max_was_read = self.raw(&high) == max.to_string();
        if min > max && max_was_read && faults == self.faults.len() {
            let high = self.source_key(&high);
            self.refuse(&low, format!("{min} is above {high}, which is {max}"));
        }
        min..=max
    }

    pub(super) fn seconds(&mut self, key: &str, range: RangeInclusive<u64>) -> Duration {
        Duration::from_secs(self.number(key, range))
    }

    pub(super) fn millis(&mut self, key: &str, range: RangeInclusive<u64>) -> Duration {
        Duration::from_millis(self.number(key, range))
    }

    /// Text, as `parse` reads it.
    pub(super) fn parsed<T: Default>(
        &mut self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> T {
        let text = self.raw(key);
        self.show(key, text.as_str());
        parse(&text).unwrap_or_else(|problem| {
            self.refuse(key, problem);
            T::default()
        })
    }

    pub(super) fn choice<T: Choice>(&mut self, key: &str) -> T {
        let choice = choose(&self.raw(key)).unwrap_or_else(|problem| {
            self.refuse(key, problem);
            T::ALL[0].1
        });
        self.show(key, choice.to_string());
        choice
    }

    pub(super) fn choices<T: Choice>(&mut self, key: &str) -> Vec<T> {
        self.list(key, choose)
    }

    /// A TOML array, or text with commas between the items, which is how a variable gives a list.
    pub(super) fn list<T: Display>(
        &mut self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Vec<T> {
        let items: Vec<String> = match &self.value(key).kind {
            ValueKind::Array(items) => items.iter().map(as_text).collect(),
            _ => (self.raw(key).trim_matches(['[', ']']).split(','))
                .map(|item| item.trim().trim_matches(['"', '\'']).to_owned())
                .collect(),
        };
        let mut list = Vec::new();
        for item in items.iter().filter(|item| !item.is_empty()) {
            match parse(item) {
                _ if self.faults.len() > MAX_SHOWN => break,
                _ if holds_token(item) => self.refuse(key, MISPLACED_TOKEN),
                Ok(value) => list.push(value),
                Err(problem) => self.refuse(key, problem),
            }
        }
        self.show(key, list.iter().map(T::to_string).collect::<Vec<_>>());
        list
    }

    /// A path, or `default` for an empty one. `~` is the home directory, and a relative path in the
    /// file starts at the file's directory.
    pub(super) fn path_or(&mut self, key: &str, default: Option<PathBuf>) -> Option<PathBuf> {
        let text = self.raw(key);
        let base = (self.sources.file.as_deref().and_then(Path::parent))
            .filter(|_| !self.is_from_variable(key))
            .unwrap_or(Path::new(""));
        let path = match (text.strip_prefix("~/"), self.sources.home()) {
            _ if text.is_empty() => default,
            (Some(rest), Some(home)) => Some(home.join(rest)),
            _ => Some(base.join(&text)),
        };
        let shown = match &path {
            _ if may_be_secret(&text) && !text.contains(['/', '\\']) => echo(&text),
            Some(path) => path.display().to_string(),
            None => String::new(),
        };
        self.show(key, shown);
        path
    }

    /// A single value as trimmed text, not recorded for printing.
    pub(super) fn raw(&mut self, key: &str) -> String {
        let value = self.value(key);
        let text = as_text(value);
        let problem = match value.kind {
            ValueKind::Array(_) | ValueKind::Table(_) => {
                format!("must be a single value, not {text}")
            }
            _ if key != "lichess.token" && holds_token(&text) => MISPLACED_TOKEN.to_owned(),
            _ => return text,
        };
        self.refuse(key, problem);
        let key = layer::inherits_from(key).unwrap_or_else(|| key.to_owned());
        match &DEFAULTS.0[&key] {
            list if matches!(list.kind, ValueKind::Array(_)) => String::new(),
            default => as_text(default),
        }
    }

    fn value(&self, key: &str) -> &Value {
        (self.find(&self.source_key(key))).expect("config/default.toml has every key")
    }

    fn find(&self, key: &str) -> Option<&Value> {
        key.split('.')
            .try_fold(&self.config.cache, |value, name| match &value.kind {
                ValueKind::Table(table) => table.get(name),
                _ => None,
            })
    }
}

fn as_text(value: &Value) -> String {
    match &value.kind {
        ValueKind::Array(_) => "a list".into(),
        ValueKind::Table(_) => "a table".into(),
        kind => kind.to_string().trim().to_owned(),
    }
}

fn choose<T: Choice>(text: &str) -> Result<T, String> {
    let found = (T::ALL.iter()).find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = T::ALL.iter().map(|&(name, _)| name).collect();
        format!(
            "`{}` is not one of {}; did you mean `{}`?",
            echo(text),
            names.join(", "),
            nearest(text, names.iter().copied())
        )
    })
}
