//! Durations as the operator writes them: `"500ms"`, `"5s"`, `"1h 30m"`, or a bare number.

use super::error::echo;
use jiff::{Span, SpanRelativeTo};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Unit {
    length: Duration,
    symbol: &'static str,
    name: &'static str,
}

pub(super) const MILLISECONDS: Unit = unit(1, "ms", "milliseconds");
pub(super) const SECONDS: Unit = unit(1000, "s", "seconds");
const MINUTES: Unit = unit(60_000, "m", "minutes");
const HOURS: Unit = unit(3_600_000, "h", "hours");
pub(super) const DAYS: Unit = unit(86_400_000, "d", "days");

const fn unit(millis: u64, symbol: &'static str, name: &'static str) -> Unit {
    Unit {
        length: Duration::from_millis(millis),
        symbol,
        name,
    }
}

/// Reads a duration that has its unit.
pub fn parse(text: &str) -> Option<Duration> {
    // jiff takes a comma for a decimal point, which would make "1,000ms" one millisecond.
    if text.contains(',') {
        return None;
    }
    let span: Span = text.to_lowercase().parse().ok()?;
    let signed = span.to_duration(SpanRelativeTo::days_are_24_hours());
    signed.ok()?.try_into().ok()
}

/// The canonical form, in the largest unit that divides the duration.
fn format(duration: Duration) -> String {
    let unit = [DAYS, HOURS, MINUTES, SECONDS]
        .into_iter()
        .find(|unit| unit.divides(duration) && unit.length <= duration.max(SECONDS.length))
        .unwrap_or(MILLISECONDS);
    format!("{}{}", unit.count(duration), unit.symbol)
}

impl Unit {
    /// How many whole units fit into `duration`.
    pub fn count(self, duration: Duration) -> u128 {
        duration.as_nanos() / self.length.as_nanos()
    }

    fn divides(self, duration: Duration) -> bool {
        duration.as_nanos().is_multiple_of(self.length.as_nanos())
    }
}

/// What a duration setting accepts: a whole number of `unit`, from `min` to `max`. A bare number
/// counts in `unit` too.
pub(super) struct DurationRule {
    pub unit: Unit,
    pub min: u32,
    pub max: u32,
    /// A bare number above 0 and below this is refused, since it was surely meant in a larger unit.
    pub least_bare: u32,
}

impl DurationRule {
    /// Returns the canonical form.
    pub fn validate(&self, text: &str) -> Result<String, String> {
        let (unit, found) = (self.unit, echo(text));
        let (min, max) = (unit.length * self.min, unit.length * self.max);
        let range = format!("from \"{}\" to \"{}\"", format(min), format(max));
        let bare = text.parse::<f64>().ok().filter(|number| number.is_finite());
        if bare.is_some_and(|number| self.looks_like_seconds(number, text)) {
            return Err(format!(
                "a bare `{found}` counts {}; give the unit, as in \"{found}s\" or \"{found}ms\"",
                unit.name
            ));
        }
        let duration = match bare {
            Some(number) => parse(&format!("{number}{}", unit.symbol)),
            None => parse(text),
        };
        match duration.filter(|duration| (min..=max).contains(duration)) {
            Some(duration) if unit.divides(duration) => Ok(format(duration)),
            Some(_) => Err(format!("must be whole {}, not `{found}`", unit.name)),
            None if bare.is_some() => Err(format!(
                "must be a duration {range}, not `{found}`, which counts {} as it has no unit",
                unit.name
            )),
            None => Err(format!(
                "must be a duration {range}, in ms, s, m, h or d, not `{found}`"
            )),
        }
    }

    /// Other clients count seconds, often with a decimal point, where we count milliseconds.
    fn looks_like_seconds(&self, number: f64, text: &str) -> bool {
        const LEAST_WITH_A_POINT: f64 = 100.0;
        let has_point = self.unit == MILLISECONDS && text.contains('.');
        let least = if has_point {
            LEAST_WITH_A_POINT
        } else {
            self.least_bare.into()
        };
        0.0 < number && number < least
    }
}
