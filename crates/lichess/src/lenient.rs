//! Field readers for an API that changes without notice: a field that we can do without never
//! makes its whole payload unreadable.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::printable;

const MAX_TEXT_CHARS: usize = 400;

/// The longest time that a payload can state, so that adding it to an `Instant` cannot overflow.
const MAX_TIME: Duration = Duration::from_secs(365 * 24 * 3600);

/// The value, or its default if it is null or of another shape.
pub(super) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned + Default,
{
    Ok(T::deserialize(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// Text that is safe to log, or nothing.
pub(super) fn optional_text<'de, D: Deserializer<'de>>(d: D) -> Result<Option<String>, D::Error> {
    let text: Option<String> = or_default(d)?;
    Ok(text.map(|text| printable(&text, MAX_TEXT_CHARS)))
}

/// Text that is safe to log, or an empty one.
pub(super) fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(optional_text(deserializer)?.unwrap_or_default())
}

/// A number of milliseconds; a negative one is zero.
pub(super) fn millis<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    Ok(from_millis(f64::deserialize(deserializer)?))
}

/// A number of milliseconds, or zero for anything else.
pub(super) fn millis_or_zero<'de, D: Deserializer<'de>>(d: D) -> Result<Duration, D::Error> {
    Ok(from_millis(or_default(d)?))
}

pub(super) fn from_millis(millis: f64) -> Duration {
    Duration::from_millis(millis as u64).min(MAX_TIME)
}

pub(super) fn from_seconds(seconds: f64) -> Duration {
    from_millis(seconds * 1000.0)
}

/// A name that comes either bare or as `field` of an object.
pub(super) fn name<'a>(value: &'a Value, field: &str) -> &'a str {
    value.get(field).unwrap_or(value).as_str().unwrap_or("")
}
