//! The known keys, written with dots as in `engine.threads`: their defaults and inheritance, and
//! hints for unknown ones.

use super::error::nearest;
use std::sync::LazyLock;

/// The sections that inherit the challenge filter from `[challenge]`.
const SUBSECTIONS: [&str; 2] = ["challenge.human", "challenge.bot"];

/// Other clients' names for our keys, where edit distance would suggest the wrong one.
const FOREIGN_NAMES: [(&str, &str); 10] = [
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

/// Every key with its default, in the order of `config/default.toml`.
pub(super) static DEFAULTS: LazyLock<toml::Table> = LazyLock::new(|| {
    let file = include_str!("../../config/default.toml").parse::<toml::Table>();
    let mut defaults = toml::Table::new();
    for (section, table) in file.expect("the defaults are TOML") {
        let entries = || table.as_table().into_iter().flatten();
        defaults.extend(entries().map(|(name, v)| (format!("{section}.{name}"), v.clone())));
        for subsection in SUBSECTIONS.iter().filter(|_| section == "challenge") {
            let filter = entries().skip_while(|(name, _)| *name != "time_controls");
            defaults.extend(filter.map(|(name, v)| (format!("{subsection}.{name}"), v.clone())));
        }
    }
    defaults
});

pub(super) fn all() -> impl Iterator<Item = &'static str> {
    DEFAULTS.keys().map(String::as_str)
}

/// A key's section and name.
pub(super) fn split(key: &str) -> (&str, &str) {
    key.rsplit_once('.').unwrap_or(("", key))
}

/// The key of `[challenge]` that `key` inherits from, if any.
pub(super) fn parent(key: &str) -> Option<String> {
    let (section, name) = split(key);
    (SUBSECTIONS.contains(&section)).then(|| format!("challenge.{name}"))
}

pub(super) fn needs_restart(key: &str) -> bool {
    ["lichess", "archive", "state", "status", "log"].contains(&split(key).0)
        || ["engine.threads", "engine.hash_mb"].contains(&key)
}

/// For another client's key that has no counterpart here, the reason why none is needed.
pub(super) fn why_unneeded(typed: &str) -> Option<&'static str> {
    match split(typed).1 {
        "variants" => Some("only crazyhouse is played"),
        "sort_by" => Some("challenge.priority_list goes first, then humans"),
        "quit_after_all_games_finish" => Some("games are always finished"),
        _ => None,
    }
}

/// The key that was most likely meant: the same name in another section, or else the nearest.
pub(super) fn suggest(typed: &str) -> &'static str {
    let name = split(typed).1;
    let namesakes = || all().filter(|key| split(key).1 == name);
    match FOREIGN_NAMES.iter().find(|(foreign, _)| *foreign == name) {
        Some((_, key)) => key,
        None if namesakes().next().is_some() => nearest(typed, namesakes()),
        None => nearest(typed, all()),
    }
}
