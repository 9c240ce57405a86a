//! The values that each key accepts.

use super::duration::{DAYS, DurationRule, MILLISECONDS, SECONDS};
use super::error::echo;
use super::hints::is_slip;
use super::keys;
use super::level::LevelChoice;
use super::notify::NotifyEvent;
use super::time_control::{ClockSetting, SpeedCategory};
use dropmate_lichess::MAX_CHAT_CHARS;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use toml::Value;

const DAY: u32 = 86_400;
const MAX_GAMES: i64 = 1000;
const MAX_RATING: i64 = 4000;

/// Validates a single value, or one item of a list, and returns its canonical form.
pub(super) fn value(key: &str, text: &str) -> Result<Value, String> {
    if let Some(rule) = duration_rule(key) {
        return rule.validate(text).map(Value::from);
    }
    let within = |range| whole_number(text, range);
    match key {
        "lichess.url" => server_url(text).map(|_| text.into()),
        "lichess.requests_per_minute" => within(30..=60_000),
        "challenge.concurrency" => within(1..=MAX_GAMES),
        "challenge.games_reserved_for_humans" | "challenge.queue_size" => within(0..=MAX_GAMES),
        "challenge.max_recent_bot_challenges" => within(0..=MAX_GAMES),
        "challenge.priority_list" | "challenge.block_list" | "challenge.allow_list" => {
            user_id(text)
        }
        "challenge.time_controls" => speed_or_clock(text),
        "notify.url" if text.is_empty() => Ok(text.into()),
        "notify.url" | "challenge.block_list_urls" => web_address(text),
        "notify.events" => one_of(text, &NotifyEvent::NAMES),
        "matchmaking.prefer" => one_of(text, &["random", "strongest"]),
        "matchmaking.block_list" => user_id(text),
        "challenge.modes" | "matchmaking.modes" => one_of(text, &["casual", "rated"]),
        "challenge.min_rating" | "challenge.max_rating" => within(0..=MAX_RATING),
        "challenge.rating_difference" | "matchmaking.rating_difference" => within(0..=MAX_RATING),
        "challenge.max_simultaneous_games_per_user" => within(1..=MAX_GAMES),
        "engine.threads" => within(0..=1024),
        "engine.hash_mb" => within(0..=65_536),
        "engine.study_nodes" => within(0..=1_000_000_000),
        "game.max_takebacks_accepted" => within(0..=1000),
        "correspondence.concurrency" => within(1..=200),
        "draw_or_resign.offer_draw_score" => within(0..=100_000),
        "draw_or_resign.offer_draw_moves" | "draw_or_resign.resign_moves" => within(1..=300),
        "draw_or_resign.offer_draw_after_move" => within(0..=300),
        "draw_or_resign.resign_score" => within(-100_000..=-1),
        "levels.default" => level(text),
        "matchmaking.clocks" => clock(text),
        "matchmaking.max_games_per_day" => within(1..=100),
        "status.listen" => listen_address(text).map(|_| text.into()),
        "status.allowed_hosts" => host(text),
        "log.level" => one_of(text, &["error", "warn", "info", "debug", "trace"]),
        "log.format" => one_of(text, &["text", "json"]),
        _ if key.starts_with("greeting.") => greeting(text),
        _ if keys::DEFAULTS[key].is_bool() => flag(text),
        _ => Ok(text.into()),
    }
}

pub(super) fn duration_rule(key: &str) -> Option<DurationRule> {
    let (unit, min, max, least_bare) = match key {
        "challenge.queue_time" | "challenge.recent_bot_challenge_age" => (SECONDS, 1, DAY, 0),
        "challenge.min_base" | "challenge.max_base" => (SECONDS, 0, DAY, 0),
        "challenge.min_increment" | "challenge.max_increment" => (SECONDS, 0, 3600, 0),
        "challenge.min_days" | "challenge.max_days" => (DAYS, 1, 365, 0),
        "engine.move_overhead" => (MILLISECONDS, 0, 10_000, 0),
        "engine.first_move_time" => (MILLISECONDS, 1, 1500, 10),
        "engine.max_move_time" => (MILLISECONDS, 0, 3_600_000, 10),
        "game.abort_time" | "game.abort_time_human" => (SECONDS, 1, 3600, 0),
        "correspondence.move_time" => (SECONDS, 1, 3600, 0),
        "matchmaking.idle_time" => (SECONDS, 0, DAY, 0),
        "matchmaking.answer_time" => (SECONDS, 1, 25, 0),
        _ => return None,
    };
    Some(DurationRule {
        unit,
        min,
        max,
        least_bare,
    })
}

/// Like [`value`] for `true` or `false`, which must not be taken as a name, a path or a chat line.
pub(super) fn boolean(key: &str, flag: bool) -> Result<Value, String> {
    let default = &keys::DEFAULTS[key];
    let can_be_off = key.starts_with("greeting.") || key == "status.listen";
    if can_be_off && !flag {
        Ok(if key == "status.listen" { "off" } else { "" }.into())
    } else if default.is_array() {
        Err(format!("must be a list of texts in quotes, not `{flag}`"))
    } else if default.is_str() && duration_rule(key).is_none() {
        Err(format!("must be text in quotes, not `{flag}`"))
    } else {
        value(key, &flag.to_string())
    }
}

pub(super) fn is_path(key: &str) -> bool {
    key.ends_with("directory") || key.ends_with("_file") || key == "engine.repertoire"
}

/// Rejects what the backslashes of a Windows path become between double quotes. A value that is not
/// a path may hold tabs and line breaks.
pub(super) fn no_control_characters(key: &str, text: &str) -> Result<(), String> {
    if is_path(key) && text.contains(char::is_control) {
        Err(
            "holds a control character, since a backslash between double quotes begins an \
             escape; put a Windows path in single quotes"
                .into(),
        )
    } else if text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        Err("holds a control character".into())
    } else {
        Ok(())
    }
}

fn flag(text: &str) -> Result<Value, String> {
    let flag = config::Value::from(text.strip_suffix(".0").unwrap_or(text)).into_bool();
    (flag.map(Value::from)).map_err(|_| format!("must be true or false, not `{}`", echo(text)))
}

fn whole_number(text: &str, range: RangeInclusive<i64>) -> Result<Value, String> {
    let digits = text.strip_suffix(".0").unwrap_or(text);
    let number = digits.parse().ok().filter(|number| range.contains(number));
    number.map(Value::Integer).ok_or_else(|| {
        let (min, max, found) = (range.start(), range.end(), echo(text));
        format!("must be a whole number from {min} to {max}, not `{found}`")
    })
}

fn level(text: &str) -> Result<Value, String> {
    match text.parse() {
        Ok(LevelChoice::Auto) => Ok("auto".into()),
        Ok(LevelChoice::Fixed(level)) => Value::try_from(level).map_err(|error| error.to_string()),
        Err(_) => Err(format!(
            "must be a number from 1 to 8 in steps of 0.1, or \"auto\", not `{}`",
            echo(text)
        )),
    }
}

fn one_of(text: &str, names: &[&str]) -> Result<Value, String> {
    let found = names.iter().find(|name| name.eq_ignore_ascii_case(text));
    found.map(|&name| name.into()).ok_or_else(|| {
        let (found, all) = (echo(text), names.join(", "));
        let meant = names
            .iter()
            .find(|name| is_slip(name, &text.to_lowercase()));
        let hint = meant.map_or(String::new(), |meant| format!("; did you mean `{meant}`?"));
        format!("`{found}` is not one of {all}{hint}")
    })
}

fn speed_or_clock(text: &str) -> Result<Value, String> {
    if text.contains('+') {
        clock(text)
    } else {
        one_of(text, &SpeedCategory::NAMES)
    }
}

/// The message does not quote `text`, which may be a secret.
fn web_address(text: &str) -> Result<Value, String> {
    match url::Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url.as_str().into()),
        _ => Err("must be a whole address, beginning with https://".into()),
    }
}

fn clock(text: &str) -> Result<Value, String> {
    let clock: ClockSetting = (text.parse()).map_err(|why| format!("`{}`: {why}", echo(text)))?;
    Ok(clock.to_string().into())
}

fn user_id(text: &str) -> Result<Value, String> {
    let name = text.trim_start_matches('@');
    let fits = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if !(1..=30).contains(&name.len()) || !name.chars().all(fits) {
        return Err(format!("`{}` is not a Lichess user name", echo(text)));
    }
    Ok(name.to_ascii_lowercase().into())
}

fn host(text: &str) -> Result<Value, String> {
    let lower = text.to_lowercase();
    let bare = lower.split_once("://").map_or(&*lower, |(_, rest)| rest);
    let bare = bare.trim_end_matches('/');
    let fits = |c: char| c.is_ascii_alphanumeric() || "-._:[]".contains(c);
    if bare.is_empty() || !bare.chars().all(fits) {
        let found = echo(text);
        return Err(format!("`{found}` is not a host such as bot.example.org"));
    }
    Ok(bare.into())
}

/// Rejects a chat line that Lichess would reject or silently drop.
fn greeting(text: &str) -> Result<Value, String> {
    let bare = text.replace("{me}", "").replace("{opponent}", "");
    let lower = text.to_lowercase();
    let has_domain = |suffix| {
        lower.match_indices(suffix).any(|(at, found): (_, &str)| {
            lower[..at].ends_with(char::is_alphanumeric)
                && !lower[at + found.len()..].starts_with(char::is_alphanumeric)
        })
    };
    if text.encode_utf16().count() > MAX_CHAT_CHARS {
        Err(format!(
            "is longer than the {MAX_CHAT_CHARS} characters that a chat line holds"
        ))
    } else if bare.contains('{') && bare.contains('}') {
        Err("has an unknown placeholder; use {me} or {opponent}".into())
    } else if lower.contains("://") || [".com", ".org", ".edu"].into_iter().any(has_domain) {
        Err("holds a link, and Lichess drops a bot's chat lines that do".into())
    } else {
        Ok(text.into())
    }
}

pub(super) fn server_url(text: &str) -> Result<String, String> {
    let url = url::Url::parse(text).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    });
    let url = url.ok_or("must be a plain address such as https://lichess.org")?;
    if url.scheme() == "http" && url.host_str() == Some("lichess.org") {
        return Err("must begin with https://, or the token would travel unencrypted".into());
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

pub(super) fn listen_address(text: &str) -> Result<Option<SocketAddr>, String> {
    let text = text.to_lowercase();
    if matches!(text.as_str(), "" | "off" | "false") {
        return Ok(None);
    }
    let port = text.strip_prefix("localhost:").unwrap_or(&text).parse();
    let local = port.map(|port| SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
    local.or_else(|_| text.parse()).map(Some).map_err(|_| {
        let found = echo(&text);
        format!("must be an IP address and a port, such as 127.0.0.1:9663, or off; not `{found}`")
    })
}
