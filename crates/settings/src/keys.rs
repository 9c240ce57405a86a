//! The known keys, written with dots as in `engine.threads`: their defaults and inheritance.

use std::sync::LazyLock;

/// The sections that inherit the challenge filter from `[challenge]`.
const SUBSECTIONS: [&str; 2] = ["challenge.human", "challenge.bot"];

/// Every key with its default, in the order of `crates/settings/default.toml`.
pub(super) static DEFAULTS: LazyLock<toml::Table> = LazyLock::new(|| {
    let file = include_str!("../default.toml").parse::<toml::Table>();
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
        || ["engine.threads", "engine.hash_mb", "engine.net_file"].contains(&key)
}
