//! The flood check, which drops a person's line that is like one of their last two, in any game.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// The silence after which the flood check forgets a person's lines.
const FLOOD_MEMORY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct FloodCheck(HashMap<String, Speaker>);

struct Speaker {
    /// The lines that got through, newest first.
    recent: Vec<String>,
    last_attempt: Instant,
}

impl FloodCheck {
    pub fn admits(&mut self, name: &str, text: &str, now: Instant) -> bool {
        (self.0).retain(|_, speaker| now < speaker.last_attempt + FLOOD_MEMORY);
        let speaker = self.0.entry(name.to_lowercase()).or_insert(Speaker {
            recent: Vec::new(),
            last_attempt: now,
        });
        speaker.last_attempt = now;
        let is_new = !speaker.recent.iter().any(|line| are_alike(line, text));
        if is_new {
            speaker.recent.insert(0, text.to_owned());
            speaker.recent.truncate(2);
        }
        is_new
    }
}

/// Whether two lines are near-duplicates: their Levenshtein distance is under 2, or under an eighth
/// of the shorter line's length.
fn are_alike(one: &str, other: &str) -> bool {
    let shorter = one.chars().count().min(other.chars().count());
    strsim::levenshtein(one, other) < (shorter / 8).max(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_like_line_gets_through_after_two_others_or_a_silent_minute() {
        let (mut check, start) = (FloodCheck::default(), Instant::now());
        for (second, name, text, admitted) in [
            (0, "Ann", "!level 3", true),
            (1, "Ann", "!level 4", false),
            (2, "Bob", "!level 4", true),
            (3, "Ann", "!help", true),
            (4, "Ann", "!ping", true),
            (5, "Ann", "!level 4", true),
            (60, "Ann", "!level 4", false),
            (119, "Ann", "!level 4", false),
            (179, "Ann", "!level 4", true),
        ] {
            let now = start + Duration::from_secs(second);
            assert_eq!(check.admits(name, text, now), admitted, "at {second} s");
        }
    }

    #[test]
    fn long_lines_must_differ_by_more() {
        let pair = |length| ("a".repeat(length), "a".repeat(length - 2) + "bb");
        let ((short, short_other), (long, long_other)) = (pair(23), pair(24));
        assert!(!are_alike(&short, &short_other) && are_alike(&long, &long_other));
    }
}
