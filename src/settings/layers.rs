//! Parses the settings file and the environment, each into a layer of known keys.

use super::error::{Problem, Problems, echo};
use super::hints::hint;
use super::keys::{self, DEFAULTS};
use crate::lichess::TOKEN_VARIABLE;
use config::{FileFormat, Format, Map, Value, ValueKind};
use std::collections::BTreeMap;

const PREFIX: &str = "DROPMATE_";

/// Values by lower-case dotted key. The `origin` of each is its file or variable.
pub(super) type Layer = Map<String, Value>;

/// Fails if `text` is not TOML; unknown and repeated keys are added to `problems`.
pub(super) fn of_file(text: &str, file: &str, problems: &mut Problems) -> Result<Layer, Problem> {
    let parse = |text: &str| FileFormat::Toml.parse(Some(&file.to_owned()), text);
    let table = parse(text).or_else(|_| {
        let repaired: String = text.split_inclusive('\n').map(repair_line).collect();
        parse(&repaired).map_err(|_| syntax_problem(&repaired, file))
    })?;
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
pub(super) fn of_variables(variables: &BTreeMap<String, String>, problems: &mut Problems) -> Layer {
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
            layer.insert(key, Value::new(Some(name), value.as_str()));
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
        layer.insert("lichess.token".into(), Value::new(Some(name), &**token));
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

/// Repairs two common slips that TOML rejects: no-break spaces, as copied from a web page, and
/// YAML's `True` and `FALSE`.
fn repair_line(line: &str) -> String {
    let is_unicode_space = |c: char| !c.is_ascii() && (c.is_whitespace() || c == '\u{200b}');
    let line = line.replace(is_unicode_space, " ");
    let value = line.split_once('=').map_or("", |(_, value)| value);
    let value = value.split('#').next().unwrap_or_default().trim();
    if value.eq_ignore_ascii_case("true") || value.eq_ignore_ascii_case("false") {
        line.to_ascii_lowercase()
    } else {
        line
    }
}

/// Names the line and the likely cause. The parser's own report is not used, because it quotes the
/// line, which may hold the token.
fn syntax_problem(text: &str, file: &str) -> Problem {
    // Parsed again, as `config` drops the position of some errors.
    let Err(error) = text.parse::<toml::Table>() else {
        return Problem::new(file, "", "is not valid TOML");
    };
    let offset = error.span().map_or(0, |span| span.start);
    let number = text.get(..offset).unwrap_or(text).matches('\n').count() + 1;
    let line = text.lines().nth(number - 1).unwrap_or_default();
    let name = (line.split_once(['=', ':'])).map_or("", |(name, _)| name.trim());
    let hint = if line.contains(['“', '”', '‘', '’']) {
        "; use straight quotes"
    } else if line.starts_with("```") {
        "; remove the Markdown fences"
    } else if line.contains(':') && !line.contains('=') {
        "; this file is TOML, not YAML: write `key = value`"
    } else if name.eq_ignore_ascii_case("token") {
        "; write token = \"...\", with the token between the quotes"
    } else if line.contains('\\') {
        "; put a Windows path in single quotes"
    } else {
        ""
    };
    let cause = Vec::from_iter(error.message().split_whitespace().map(echo)).join(" ");
    let is_known = keys::all().any(|key| keys::split(key).1.eq_ignore_ascii_case(name));
    let key = if is_known { name } else { "" };
    Problem::new(&format!("{file}, line {number}"), key, cause + hint)
}
