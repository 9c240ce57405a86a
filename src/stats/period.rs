//! The times that `--since` and `--until` take.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, ToSpan};

const EXPECTED: &str = "expected a day such as 2027-01-15, a month such as 2027-01, a time such as \
                        2027-01-15T08:00Z, or a time ago such as 12h, 7d or 4w";

/// A day or a month in UTC, or a single moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub start: Timestamp,
    /// The first moment after a day or a month.
    pub end: Timestamp,
}

impl Period {
    pub fn parse(text: &str, now: Timestamp) -> Result<Self, &'static str> {
        let text = text.trim();
        let moment = text.parse().ok().or_else(|| ago(text, now));
        let moment = moment.map(|start| Period { start, end: start });
        // PGN writes dates with dots.
        let date = text.replace(['.', '/'], "-");
        moment
            .or_else(|| calendar(&date, 1.day()))
            .or_else(|| calendar(&format!("{date}-01"), 1.month()))
            .ok_or(EXPECTED)
    }
}

fn calendar(first_day: &str, length: Span) -> Option<Period> {
    // `%Y` takes a short year too, which would turn 01-02-27 into the year 1.
    let first = Date::strptime("%Y-%m-%d", first_day)
        .ok()
        .filter(|day| day.year() >= 1000)?;
    let midnight = |day: Date| Some(day.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp());
    Some(Period {
        start: midnight(first)?,
        end: midnight(first.checked_add(length).ok()?)?,
    })
}

/// Minutes are refused, because `3m` is as likely to mean months.
fn ago(text: &str, now: Timestamp) -> Option<Timestamp> {
    let span: Span = text
        .parse()
        .ok()
        .filter(|span: &Span| span.get_minutes() == 0)?;
    let length = span.abs().to_duration(SpanRelativeTo::days_are_24_hours());
    now.checked_sub(length.ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<String> {
        let period = Period::parse(text, "2027-03-10T12:00Z".parse().unwrap()).ok()?;
        let [start, end] = [period.start, period.end].map(|time| time.strftime("%F %H"));
        Some(format!("{start}, {end}"))
    }

    #[test]
    fn days_months_moments_and_spans_are_read() {
        for (text, expected) in [
            ("2027-01-31", "2027-01-31 00, 2027-02-01 00"),
            (" 2027.1.5", "2027-01-05 00, 2027-01-06 00"),
            ("2026-12", "2026-12-01 00, 2027-01-01 00"),
            ("2027-01-15T08:00+02:00", "2027-01-15 06, 2027-01-15 06"),
            ("12h", "2027-03-10 00, 2027-03-10 00"),
            ("7d", "2027-03-03 12, 2027-03-03 12"),
            ("1 week ago", "2027-03-03 12, 2027-03-03 12"),
        ] {
            assert_eq!(parse(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_or_impossible_is_refused() {
        for text in [
            "",
            "7",
            "3m",
            "01/02/2027",
            "01/02/27",
            "2027-02-30",
            "9999999d",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
