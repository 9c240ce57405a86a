//! A game's two chat rooms: which lines arrive, in what form, and who sees them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::world::World;
use super::{ChatLine, Kind, Player, Refusal, StreamTarget, wire};

pub(super) const PLAYER_ROOM: &str = "player";
pub(super) const SPECTATOR_ROOM: &str = "spectator";

/// The author of the server's own notices.
const SERVER: &str = "lichess";
/// The silence after which the flood check forgets a person's lines.
const FLOOD_MEMORY: Duration = Duration::from_secs(60);

/// The flood check, which drops a person's line that is like one of their last two, in any game.
#[derive(Default)]
pub(super) struct FloodCheck(HashMap<String, Speaker>);

struct Speaker {
    /// The lines that got through, newest first.
    recent: Vec<String>,
    last_attempt: Instant,
}

impl FloodCheck {
    fn admits(&mut self, name: &str, text: &str, now: Instant) -> bool {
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

impl World {
    /// Adds a line by the opponent or a spectator. A line that Lichess would drop is dropped
    /// without an error.
    pub fn chat(
        &mut self,
        id: &str,
        speaker: &Player,
        room: &str,
        text: &str,
    ) -> Result<(), Refusal> {
        let (is_person, now) = (speaker.kind == Kind::Human, self.now());
        // In an arena the site gives a person the tournament's chat in place of the player room.
        let is_elsewhere = self.game(id)?.terms.tournament.is_some() && room == PLAYER_ROOM;
        if speaker.id().is_none() || (is_person && is_elsewhere) {
            return Ok(());
        }
        if is_person && self.options.flood_check && !self.flood.admits(&speaker.name, text, now) {
            self.game(id)?.flooded_chat.push(text.to_owned());
            return Ok(());
        }
        self.add_line(id, room, &speaker.name, text, false)
    }

    pub fn chat_for_bot(&mut self, id: &str, room: &str, text: &str) -> Result<(), Refusal> {
        if has_link(text) {
            self.game(id)?.dropped_chat.push(text.to_owned());
            return Ok(());
        }
        self.add_line(id, room, &self.options.name.clone(), &tidy(text), true)
    }

    /// A notice from the server, in both rooms.
    pub fn announce_in_game(&mut self, id: &str, text: &str) -> Result<(), Refusal> {
        self.warn_players(id, text)?;
        self.add_line(id, SPECTATOR_ROOM, SERVER, text, false)
    }

    /// A notice from the server, in the player room alone.
    pub fn warn_players(&mut self, id: &str, text: &str) -> Result<(), Refusal> {
        self.add_line(id, PLAYER_ROOM, SERVER, text, false)
    }

    /// Records a line, and sends it on the game's stream. After the game that stream is closed, and
    /// the line is only recorded.
    fn add_line(
        &mut self,
        id: &str,
        room: &str,
        user: &str,
        text: &str,
        by_bot: bool,
    ) -> Result<(), Refusal> {
        let now = self.now();
        let game = self.game(id)?;
        let line = ChatLine {
            room: room.to_owned(),
            user: user.to_owned(),
            text: text.to_owned(),
            by_bot,
            seen_by_opponent: room == PLAYER_ROOM
                && game.terms.tournament.is_none()
                && game.is_opponent_connected(now),
        };
        let json = wire::chat_line(&line);
        game.chat.push(line);
        self.send(StreamTarget::Game(id), json);
        Ok(())
    }
}

/// Removes chess figures and emoji, and puts a line that is mostly capitals in lower case.
fn tidy(text: &str) -> String {
    let is_picture = |c: &char| matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}');
    let text: String = text.chars().filter(|c| !is_picture(c)).collect();
    let capitals = text.chars().filter(char::is_ascii_uppercase).count();
    if 2 * capitals > text.chars().count() {
        text.trim().to_lowercase()
    } else {
        text.trim().to_owned()
    }
}

fn has_link(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut names = text
        .split(|c: char| !c.is_alphanumeric() && c != '.')
        .map(|name| name.trim_matches('.'));
    text.contains("http://")
        || text.contains("https://")
        || names.any(|name| {
            [".com", ".org", ".edu"]
                .iter()
                .any(|end| name.ends_with(end))
        })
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
