//! A game's two chat rooms: which lines arrive, in what form, and who sees them.

use super::world::World;
use super::{ChatLine, Kind, Player, Refusal, StreamTarget, wire};

pub(super) const PLAYER_ROOM: &str = "player";
pub(super) const SPECTATOR_ROOM: &str = "spectator";

/// The author of the server's own notices.
const SERVER: &str = "lichess";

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
