//! The games that a player has opened from PGN. They are kept in memory only.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::json;
use crate::bot::scoresheet::{MoveNote, Participant};
use crate::http::frames;
use crate::lichess::{GameId, UserId, printable};
use crate::pgn::{RawGame, RawMove, ReadError, Reader, command};
use crate::rules::{Color, Game};
use crate::store::pgn::clock;

/// The most games that are read from one text, and the most that are kept.
pub(in crate::http) const MAX_GAMES: usize = 200;
/// The most faults that are named for one text.
const MAX_FAULTS: usize = 5;
const MAX_TAG_CHARS: usize = 60;
const MAX_FAULT_CHARS: usize = 300;

pub(in crate::http) struct ImportedGame {
    /// A hash of the tags and moves, so that a game opened again keeps its review.
    pub id: GameId,
    pub raw: RawGame,
    pub game: Arc<Game>,
    /// The side of the person at the page, where that can be told.
    pub player: Option<Color>,
}

/// What one text holds.
#[derive(Default)]
pub(in crate::http) struct Import {
    pub games: Vec<ImportedGame>,
    /// A sentence for each thing that was left out.
    pub faults: Vec<String>,
}

impl Import {
    /// The person is `user`, or else the one player who is in every game.
    pub(in crate::http) fn read(text: &[u8], user: Option<&UserId>) -> Import {
        let (mut import, mut left_out) = (Import::default(), 0);
        let mut raws = (1..).zip(Reader::new(text));
        while import.games.len() < MAX_GAMES
            && let Some((number, raw)) = raws.next()
        {
            match raw.and_then(ImportedGame::of) {
                Ok(game) => import.games.push(game),
                Err(_) if import.faults.len() == MAX_FAULTS => left_out += 1,
                Err(error) => import.faults.push(fault(number, &error)),
            }
        }
        if left_out > 0 {
            import
                .faults
                .push(format!("{left_out} more could not be read."));
        }
        if raws.next().is_some() {
            import
                .faults
                .push(format!("Only the first {MAX_GAMES} games are opened."));
        }
        let name = user
            .map(UserId::to_string)
            .or_else(|| import.common_player());
        for game in &mut import.games {
            game.player = name.as_deref().and_then(|name| game.side_of(name));
        }
        import
    }

    fn common_player(&self) -> Option<String> {
        let first = self.games.first()?;
        let names = Color::ALL.map(|side| first.participant(side).name);
        let mut common = (names.into_iter())
            .filter(|name| self.games.iter().all(|game| game.side_of(name).is_some()));
        common.next().filter(|_| common.next().is_none())
    }
}

fn fault(number: usize, error: &ReadError) -> String {
    let ReadError { line, cause, .. } = error;
    let players = (error.players.as_ref()).map_or(String::new(), |names| format!(" ({names})"));
    let text = if cause.is_fatal() {
        format!("Line {line}: {cause}.")
    } else {
        format!("Line {line}: game {number}{players} is left out: {cause}.")
    };
    printable(&text, MAX_FAULT_CHARS)
}

impl ImportedGame {
    fn of(raw: RawGame) -> Result<ImportedGame, ReadError> {
        let game = raw.replay()?;
        let mut hasher = DefaultHasher::new();
        (Vec::from_iter(raw.tags.iter()), game.moves()).hash(&mut hasher);
        let id = format!("pgn-{:016x}", hasher.finish());
        Ok(ImportedGame {
            id: id.parse().expect("letters, digits and a dash"),
            game: Arc::new(game),
            player: None,
            raw,
        })
    }

    /// The tag, unless it says that its value is not known.
    fn tag(&self, name: &str) -> Option<String> {
        let value = printable(self.raw.tags.get(name)?.trim(), MAX_TAG_CHARS);
        (!value.is_empty() && !value.starts_with('?')).then_some(value)
    }

    pub(super) fn participant(&self, side: Color) -> Participant {
        let side = match side {
            Color::White => "White",
            Color::Black => "Black",
        };
        Participant {
            name: self.tag(side).unwrap_or_else(|| side.to_owned()),
            title: None,
            rating: self
                .tag(&format!("{side}Elo"))
                .and_then(|elo| elo.parse().ok()),
            rating_diff: None,
        }
    }

    fn side_of(&self, name: &str) -> Option<Color> {
        (Color::ALL.into_iter())
            .find(|&side| self.participant(side).name.eq_ignore_ascii_case(name))
    }

    /// What a list shows of the game.
    pub(in crate::http) fn header(&self) -> Value {
        json!({
            "id": self.id,
            "white": json::player(&self.participant(Color::White)),
            "black": json::player(&self.participant(Color::Black)),
            "imported": {
                "score": self.raw.stated_result(),
                "date": self.tag("Date"),
                "player": self.player.map(|side| side.to_string()),
            },
        })
    }

    /// The game in the form of a finished one of the bot's, with the person's opponent for the bot.
    pub(super) fn json(&self, is_reviewed: bool) -> Value {
        let note = |mv: &RawMove| MoveNote {
            clock: (mv.comments.iter()).find_map(|text| clock(command(text, "clk")?)),
            ..MoveNote::default()
        };
        let notes = Vec::from_iter(self.raw.moves.iter().map(note));
        let mut game = self.header();
        game["bot"] = json!((!self.player.unwrap_or(Color::White)).to_string());
        game["result"] = json!("imported");
        game["rules"] = json!(self.game.position().rules().to_string());
        game["reviewed"] = json!(is_reviewed);
        game["kept"] = json!(0);
        game["frames"] = frames::from_ply(&self.game, &notes, 0);
        game["legal"] = json!([]);
        for absent in [
            "level",
            "autoLevel",
            "hint",
            "link",
            "clocks",
            "lastSeen",
            "flagged",
            "thinking",
            "advice",
            "chat",
        ] {
            game[absent] = Value::Null;
        }
        game
    }
}

/// The games that were opened last come first.
#[derive(Default)]
pub(in crate::http) struct ImportedGames(Mutex<Vec<Arc<ImportedGame>>>);

impl ImportedGames {
    pub(in crate::http) fn add(&self, games: Vec<ImportedGame>) {
        let mut kept = self.lock();
        for game in games.into_iter().rev() {
            kept.retain(|earlier| earlier.id != game.id);
            kept.insert(0, Arc::new(game));
        }
        kept.truncate(MAX_GAMES);
    }

    pub(in crate::http) fn all(&self) -> Vec<Arc<ImportedGame>> {
        self.lock().clone()
    }

    pub(super) fn get(&self, id: &GameId) -> Option<Arc<ImportedGame>> {
        self.lock().iter().find(|game| game.id == *id).cloned()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Arc<ImportedGame>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pgn(white: &str, black: &str) -> String {
        format!("[Variant \"Crazyhouse\"]\n[White \"{white}\"]\n[Black \"{black}\"]\n\n1. e4 *\n\n")
    }

    fn players(text: &str, user: Option<&str>) -> Vec<Option<Color>> {
        let user = user.map(|name| name.parse().unwrap());
        let games = Import::read(text.as_bytes(), user.as_ref()).games;
        games.iter().map(|game| game.player).collect()
    }

    #[test]
    fn the_person_is_the_named_user_or_the_one_player_of_every_game() {
        let (white, black) = (Some(Color::White), Some(Color::Black));
        let first = pgn("Ann", "Bob");
        assert_eq!(players(&first, None), [None]);
        assert_eq!(players(&first, Some("bob")), [black]);
        assert_eq!(
            players(&(first.clone() + &pgn("Cy", "ann")), None),
            [white, black]
        );
        assert_eq!(players(&(first + &pgn("Bob", "Ann")), None), [None, None]);
    }

    #[test]
    fn a_text_gives_only_so_many_games_and_faults() {
        let text = "1. e4 *\n".repeat(MAX_FAULTS + 2) + &pgn("Ann", "Bob").repeat(MAX_GAMES + 1);
        let import = Import::read(text.as_bytes(), None);
        assert_eq!(import.games.len(), MAX_GAMES);
        let last = [
            "2 more could not be read.",
            "Only the first 200 games are opened.",
        ];
        assert_eq!(import.faults[MAX_FAULTS..], last);
        let kept = ImportedGames::default();
        kept.add(import.games);
        assert_eq!(kept.all().len(), 1, "they are all the same game");
    }
}
