//! People's games, from a table with the columns `source` and `moves` (UCI), and perhaps `result`
//! and `end`.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use dropmate::rules::{Color, Game, Position, RuleSet};

pub struct People {
    /// A checksum of the games, which identifies them in a journal.
    pub id: u32,
    pub games: Vec<PlayedGame>,
}

pub struct PlayedGame {
    /// The row's index in the table, from 0.
    pub row: usize,
    pub game: Game,
    /// Who won by mate or resignation.
    pub winner: Option<Color>,
}

impl People {
    /// The games whose source begins with `source`.
    pub fn read(path: &Path, source: &str) -> Result<People> {
        let name = path.display();
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
        let lines = text.trim_start_matches('\u{feff}').lines();
        let mut rows = lines.map(|line| Vec::from_iter(line.split('\t').map(str::trim)));
        let header = rows.next().unwrap_or_default();
        let column = |title| header.iter().position(|&it| it == title);
        for title in ["source", "moves"] {
            ensure!(column(title).is_some(), "{name} has no column `{title}`");
        }
        let mut games = Vec::new();
        for (row, fields) in rows.enumerate() {
            let field = |title| {
                column(title)
                    .and_then(|at| fields.get(at))
                    .map_or("", |it| it)
            };
            if !field("source").starts_with(source) || field("moves").is_empty() {
                continue;
            }
            let game = Game::from_uci(Position::start(RuleSet::Lichess), field("moves"));
            let game = game.with_context(|| format!("{name}, line {}", row + 2))?;
            let winner = match (field("end"), field("result")) {
                ("mate" | "resign", "1-0") => Some(Color::White),
                ("mate" | "resign", "0-1") => Some(Color::Black),
                _ => None,
            };
            games.push(PlayedGame { row, game, winner });
        }
        ensure!(!games.is_empty(), "{name} has no game from `{source}`");
        let id = crc32fast::hash(format!("{source}\n{text}").as_bytes());
        Ok(People { id, games })
    }
}
