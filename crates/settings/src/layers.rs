//! Parses the settings file and the environment, each into a layer of known keys.

use super::error::{InvalidSetting, InvalidSettings, echo};
use super::hints::hint;
use super::keys::{self, DEFAULTS};
use super::{duration, validate};
use config::{FileFormat, Format, Map, Value, ValueKind};
use dropmate_lichess::TOKEN_VARIABLE;
use std::collections::BTreeMap;
use std::error::Error;

const PREFIX: &str = "DROPMATE_";

/// Values by lower-case dotted key. The `origin` of each is its file or variable.
pub(super) type Layer = Map<String, Value>;

/// Fails if `text` is not TOML; unknown and repeated keys are added to `problems`.
pub(super) fn of_file(
    text: &str,
    file: &str,
    problems: &mut InvalidSettings,
) -> Result<Layer, InvalidSetting> {
    let table = FileFormat::Toml.parse(Some(&file.to_owned()), text);
    let table = table.map_err(|error| syntax_problem(&*error, text, file))?;
    let mut layer = Layer::new();
    for (typed, value) in flatten("", table) {
        let key = typed.to_lowercase();
        let is_table = matches!(value.kind, ValueKind::Table(_));
        if problems.is_full() {
            break;
        } else if DEFAULTS.contains_key(&key) {
            if layer.insert(key.clone(), value).is_some() {
                problems.add(file, &key, "is set twice");
            }
        } else if !(is_table && keys::all().any(|known| keys::split(known).0 == key)) {
            let what = if is_table { "section" } else { "key" };
            let hint = hint(&key, |meant| format!("`{meant}`"));
            let message = format!("unknown {what}; {hint}");
            problems.add(file, &echo(&typed), message);
        }
    }
    Ok(layer)
}

/// Reads `DROPMATE_SECTION__KEY` and the token's variable; a name without `__` is not a setting.
/// Unlike `config::Environment`, this keeps each variable's name for error messages.
pub(super) fn of_variables(
    variables: &BTreeMap<String, String>,
    problems: &mut InvalidSettings,
) -> Layer {
    let mut layer = Layer::new();
    for (name, value) in variables {
        let upper = name.to_ascii_uppercase();
        let Some(rest) = upper.strip_prefix(PREFIX).filter(|r| r.contains("__")) else {
            continue;
        };
        let key = rest.to_lowercase().replace("__", ".");
        if key.starts_with("lichess.token") && value.trim().is_empty() {
            // Compose files and systemd units pass an unset secret on as an empty variable.
        } else if DEFAULTS.contains_key(&key) {
            layer.insert(key, variable_value(name, value));
        } else {
            let variable =
                |meant: &str| PREFIX.to_owned() + &meant.to_uppercase().replace('.', "__");
            let message = format!("unknown setting; {}", hint(&key, variable));
            problems.add(&echo(name), "", message);
        }
    }
    if let Some((name, token)) = variables.get_key_value(TOKEN_VARIABLE)
        && !token.trim().is_empty()
    {
        layer.insert("lichess.token".into(), variable_value(name, token));
    }
    layer
}

/// Lists every value under its dotted key. An empty table stays, so that its name is checked too.
fn flatten(prefix: &str, table: Map<String, Value>) -> Vec<(String, Value)> {
    let sorted = BTreeMap::from_iter(table);
    let entries = sorted.into_iter().flat_map(|(name, value)| {
        let key = format!("{prefix}{}", name.trim());
        match value.kind {
            ValueKind::Table(inner) if !inner.is_empty() => flatten(&(key + "."), inner),
            _ => vec![(key, value)],
        }
    });
    entries.collect()
}

/// A variable has no type, so `true` and `false` count as what they are in the file.
fn variable_value(name: &String, text: &str) -> Value {
    match text.trim().to_ascii_lowercase().parse::<bool>() {
        Ok(flag) => Value::new(Some(name), flag),
        Err(_) => Value::new(Some(name), text.trim()),
    }
}

/// Names the line and the cause. The parser's own report is not used, because it quotes the line,
/// which may hold the token.
fn syntax_problem(error: &(dyn Error + 'static), text: &str, file: &str) -> InvalidSetting {
    // Any other error is `config`'s own, and comes with no position.
    let Some(error) = error.downcast_ref::<toml::de::Error>() else {
        return InvalidSetting::new(file, "", "holds a number that is too large");
    };
    let offset = error.span().map_or(0, |span| span.start);
    let number = text.get(..offset).unwrap_or(text).matches('\n').count() + 1;
    let line = text.lines().nth(number - 1).unwrap_or_default();
    let (name, value) = line.split_once(['=', ':']).unwrap_or_default();
    let (name, value) = (name.trim(), value.split('#').next().unwrap_or(value).trim());
    let is_known = keys::all().any(|key| keys::split(key).1.eq_ignore_ascii_case(name));
    let is_unicode_space =
        |c: char| !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
    let unquoted = line.split(['"', '\'', '#']).next().unwrap_or(line);
    let at_error = text.get(offset..).unwrap_or_default();
    let hint = if error.message().starts_with("duplicate") {
        ""
    } else if unquoted.contains(is_unicode_space) || at_error.starts_with(is_unicode_space) {
        "; the line holds a no-break or invisible space, as from a web page: type it again"
    } else if unquoted.contains(['“', '”', '„', '‘', '’']) {
        "; use straight quotes"
    } else if line.starts_with("```") {
        "; remove the Markdown fences"
    } else if !unquoted.contains('=') && (unquoted.contains(": ") || unquoted.ends_with(':')) {
        "; this file is TOML, not YAML: write `key = value`"
    } else if name.eq_ignore_ascii_case("token") {
        "; write token = \"...\", with the token between the quotes"
    } else if value.parse::<bool>().is_err() && value.to_lowercase().parse::<bool>().is_ok() {
        "; write true and false in lower case"
    } else if duration::parse(value).is_some() {
        "; put a duration in quotes, such as \"5s\""
    } else if value.contains('\\') && !value.starts_with('\'') && validate::is_path(name) {
        "; put a Windows path in single quotes"
    } else {
        ""
    };
    let cause = Vec::from_iter(error.message().split_whitespace().map(echo)).join(" ");
    let key = if is_known { name } else { "" };
    InvalidSetting::new(&format!("{file}, line {number}"), key, cause + hint)
}
