//! One layer of settings as dotted keys, each of them known and spelled in lower case.

use super::error::{Fault, MAX_SHOWN, echo, nearest};
use super::sources::TOKEN_VARIABLE;
use config::{ConfigError, Map, Source, Value, ValueKind};
use std::collections::BTreeMap;
use std::sync::LazyLock;

const PREFIX: &str = "DROPMATE_";
pub(super) const DEFAULTS_ORIGIN: &str = "the defaults";

/// The keys of `[challenge]` that `[challenge.human]` and `[challenge.bot]` can override.
pub(super) const FILTER_KEYS: [&str; 15] = [
    "time_controls",
    "modes",
    "min_base",
    "max_base",
    "min_increment",
    "max_increment",
    "bullet_requires_increment",
    "min_days",
    "max_days",
    "min_rating",
    "max_rating",
    "rating_difference",
    "block_list",
    "allow_list",
    "max_simultaneous_games_per_user",
];

/// Names that people bring from elsewhere, where spelling alone would suggest the wrong key.
const HINTS: [(&str, &str); 10] = [
    ("pgn_directory", "archive.directory"),
    ("allow_matchmaking", "matchmaking.enabled"),
    ("challenge_timeout", "matchmaking.idle_time"),
    ("challenge_initial_time", "matchmaking.clocks"),
    ("challenge_increment", "matchmaking.clocks"),
    ("challenge_mode", "matchmaking.modes"),
    ("blacklist", "challenge.block_list"),
    ("whitelist", "challenge.allow_list"),
    ("speeds", "challenge.time_controls"),
    ("port", "status.listen"),
];

/// Keys of other clients that have no counterpart, where the nearest name would mislead.
const NEEDLESS: [(&str, &str); 3] = [
    ("variants", "only crazyhouse is played"),
    ("sort_by", "challenge.priority_list goes first, then humans"),
    ("quit_after_all_games_finish", "games are always finished"),
];

pub(super) static DEFAULTS: LazyLock<Layer> = LazyLock::new(|| {
    let table = include_str!("../../config/default.toml").parse();
    let mut entries = Vec::new();
    flatten("", table.expect("the defaults are TOML"), &mut entries);
    let entry = |(key, value)| (key, convert(value, DEFAULTS_ORIGIN));
    Layer(entries.into_iter().map(entry).collect())
});

#[derive(Clone, Debug, Default)]
pub(super) struct Layer(pub(super) BTreeMap<String, Value>);

impl Layer {
    /// Fails if `text` is not TOML; faults in single keys are added to `faults`.
    pub(super) fn of_file(text: &str, file: &str, faults: &mut Vec<Fault>) -> Result<Self, Fault> {
        // Text copied from a web page has no-break spaces, which TOML takes only inside quotes.
        let is_odd_space = |c: char| !c.is_ascii() && (c.is_whitespace() || c == '\u{200b}');
        let table = text.parse().or_else(|_| {
            let plain = text.replace(is_odd_space, " ");
            let plain: String = plain.split_inclusive('\n').map(lower_flag).collect();
            (plain.parse()).map_err(|error| syntax_fault(&plain, file, &error))
        })?;
        let mut entries = Vec::new();
        flatten("", table, &mut entries);
        let mut layer = Layer::default();
        for (typed, value) in entries {
            let key = typed.to_lowercase();
            let is_empty_section = value.is_table() && is_section(&key);
            if faults.len() > MAX_SHOWN {
                break;
            } else if is_empty_section {
                continue;
            } else if !is_key(&key) {
                let what = if value.is_table() { "section" } else { "key" };
                let problem = match NEEDLESS.iter().find(|(name, _)| *name == name_of(&key)) {
                    Some((_, why)) => format!("unknown {what}; remove it, since {why}"),
                    None => format!("unknown {what}; did you mean `{}`?", suggest(&key)),
                };
                faults.push(Fault::new(file, &echo(&typed), problem));
            } else if layer.0.insert(key.clone(), convert(value, file)).is_some() {
                faults.push(Fault::new(file, &key, "is set twice"));
            }
        }
        Ok(layer)
    }

    /// Reads `DROPMATE_SECTION__KEY` and the token's variable. A name without a double underscore
    /// is not a setting.
    pub(super) fn of_variables(all: &BTreeMap<String, String>, faults: &mut Vec<Fault>) -> Self {
        let mut layer = Layer::default();
        for (name, value) in all {
            let upper = name.to_ascii_uppercase();
            let Some(rest) = upper.strip_prefix(PREFIX).filter(|r| r.contains("__")) else {
                continue;
            };
            let key = rest.to_lowercase().replace("__", ".");
            // Compose files and units pass an unset secret on as an empty variable.
            if key.starts_with("lichess.token") && value.trim().is_empty() {
                continue;
            }
            if is_key(&key) {
                layer.0.insert(key, Value::new(Some(name), value.as_str()));
            } else {
                let meant = suggest(&key).to_uppercase().replace('.', "__");
                let problem = format!("unknown setting; did you mean {PREFIX}{meant}?");
                faults.push(Fault::new(echo(name), "", problem));
            }
        }
        if let Some((name, token)) = all.get_key_value(TOKEN_VARIABLE)
            && !token.trim().is_empty()
        {
            let token = Value::new(Some(name), token.as_str());
            layer.0.insert("lichess.token".into(), token);
        }
        layer
    }
}

impl Source for Layer {
    fn clone_into_box(&self) -> Box<dyn Source + Send + Sync> {
        Box::new(self.clone())
    }

    fn collect(&self) -> Result<Map<String, Value>, ConfigError> {
        Ok(self.0.clone().into_iter().collect())
    }
}

/// For a key of `[challenge.human]` or `[challenge.bot]`, the key that gives its default.
pub(super) fn inherits_from(key: &str) -> Option<String> {
    let name = (key.strip_prefix("challenge.human.")).or(key.strip_prefix("challenge.bot."))?;
    (FILTER_KEYS.contains(&name)).then(|| format!("challenge.{name}"))
}

fn is_key(key: &str) -> bool {
    DEFAULTS.0.contains_key(key) || inherits_from(key).is_some()
}

fn all_keys() -> impl Iterator<Item = String> {
    let overrides = |kind| FILTER_KEYS.map(|name| format!("challenge.{kind}.{name}"));
    (DEFAULTS.0.keys().cloned()).chain(["human", "bot"].into_iter().flat_map(overrides))
}

fn section_of(key: &str) -> &str {
    key.rsplit_once('.').map_or("", |(section, _)| section)
}

fn name_of(key: &str) -> &str {
    key.rsplit_once('.').map_or(key, |(_, name)| name)
}

fn is_section(name: &str) -> bool {
    all_keys().any(|key| section_of(&key) == name)
}

/// The key that was most likely meant: the same name in another section, or else the nearest.
fn suggest(typed: &str) -> String {
    let name = name_of(typed);
    if let Some((_, key)) = HINTS.iter().find(|(foreign, _)| *foreign == name) {
        return (*key).to_owned();
    }
    let keys: Vec<String> = all_keys().collect();
    let keys = || keys.iter().map(String::as_str);
    let meant = if keys().any(|key| name_of(key) == name) {
        nearest(typed, keys().filter(|key| name_of(key) == name))
    } else {
        nearest(typed, keys())
    };
    meant.to_owned()
}

/// The line with a bare `True` or `FALSE`, which YAML allows, in the lower case that TOML needs.
fn lower_flag(line: &str) -> String {
    let value = line.split_once('=').map_or("", |(_, value)| value);
    let value = value.split('#').next().unwrap_or_default().trim();
    if value.eq_ignore_ascii_case("true") || value.eq_ignore_ascii_case("false") {
        line.to_ascii_lowercase()
    } else {
        line.to_owned()
    }
}

/// Lists every value under its dotted key. An empty table stays, so that its name is checked too.
fn flatten(prefix: &str, table: toml::Table, entries: &mut Vec<(String, toml::Value)>) {
    for (name, value) in table {
        let key = format!("{prefix}{}", name.trim());
        match value {
            toml::Value::Table(inner) if !inner.is_empty() => flatten(&(key + "."), inner, entries),
            value => entries.push((key, value)),
        }
    }
}

fn convert(value: toml::Value, origin: &str) -> Value {
    let kind = match value {
        toml::Value::String(text) => ValueKind::String(text),
        toml::Value::Integer(number) => ValueKind::I64(number),
        toml::Value::Float(number) => ValueKind::Float(number),
        toml::Value::Boolean(flag) => ValueKind::Boolean(flag),
        toml::Value::Datetime(date) => ValueKind::String(date.to_string()),
        toml::Value::Array(items) => {
            ValueKind::Array(items.into_iter().map(|v| convert(v, origin)).collect())
        }
        toml::Value::Table(_) => ValueKind::Table(Map::new()),
    };
    Value::new(Some(&origin.to_owned()), kind)
}

/// The parser's own report quotes the line, which may hold the token; this one only points at it.
fn syntax_fault(text: &str, file: &str, error: &toml::de::Error) -> Fault {
    let offset = error.span().map_or(0, |span| span.start);
    let before = text.get(..offset).unwrap_or(text);
    let number = before.matches('\n').count() + 1;
    let line = text.lines().nth(number - 1).unwrap_or_default();
    let key = line
        .split_once(['=', ':'])
        .map_or("", |(key, _)| key.trim());
    let is_known = all_keys().any(|known| name_of(&known).eq_ignore_ascii_case(key));
    let hint = if line.contains(['“', '”', '‘', '’']) {
        "; use straight quotes"
    } else if line.starts_with("```") {
        "; remove the Markdown fences"
    } else if line.contains(':') && !line.contains('=') {
        "; this file is TOML, not YAML: write `key = value`"
    } else if key.eq_ignore_ascii_case("token") {
        "; write token = \"...\", with the token between the quotes"
    } else if line.contains('\\') {
        "; put a Windows path in single quotes"
    } else {
        ""
    };
    let words = error.message().split_whitespace().map(echo);
    let problem = format!("{}{hint}", words.collect::<Vec<_>>().join(" "));
    let key = if is_known { key } else { "" };
    Fault::new(format!("{file}, line {number}"), key, problem)
}
