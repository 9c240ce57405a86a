//! The operator's openings: the files of `engine.repertoire`, which come before the book.
//!
//! This module only reads them. The session says whether a search uses them, and
//! [`RepertoireMoves`] chooses among a position's moves.

mod error;
mod file;
mod pgn;
mod polyglot;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use tracing::{info, warn};

pub use error::RepertoireError;
pub use file::RepertoireFile;

use crate::engine::book::{Refutation, RepertoireMoves};
use crate::rules::{Game, Move, Position};

/// Once so many warnings are remembered, they are forgotten and may be repeated.
const MAX_WARNINGS: usize = 10_000;

#[derive(Debug, Default)]
pub struct Repertoire {
    files: Vec<RepertoireFile>,
    warned: Mutex<HashSet<WarningSubject>>,
}

/// What has been warned of. A popular line would otherwise fill the log.
#[derive(Debug, PartialEq, Eq, Hash)]
enum WarningSubject {
    Unreadable { file: usize },
    Refuted { key: u64, mv: Move },
}

impl Repertoire {
    pub fn open(paths: &[PathBuf]) -> Result<Repertoire, RepertoireError> {
        let files = paths.iter().map(|path| RepertoireFile::open(path));
        Ok(Repertoire {
            files: files.collect::<Result<_, _>>()?,
            warned: Mutex::default(),
        })
    }

    pub fn files(&self) -> &[RepertoireFile] {
        &self.files
    }

    /// Logs the files, and what was skipped in them.
    pub fn log(&self) {
        for file in &self.files {
            info!("playing from the repertoire {}", file.path().display());
            (file.warnings().iter()).for_each(|warning| warn!("{warning}"));
        }
    }

    /// What the files have for the game's last position. A file that can no longer be read has
    /// nothing, and draws a warning.
    pub fn moves(&self, game: &Game) -> RepertoireMoves {
        let mut moves = Vec::new();
        for (file, contents) in self.files.iter().enumerate() {
            match contents.moves(game, file) {
                Ok(found) => moves.extend(found),
                Err(error) if self.is_new(WarningSubject::Unreadable { file }) => {
                    warn!("playing on without a file that has changed: {error}");
                }
                Err(_) => {}
            }
        }
        RepertoireMoves(moves)
    }

    pub fn warn_of(&self, position: &Position, refutation: &Refutation) {
        let (key, mv) = (position.key(), refutation.refuted.mv);
        if self.is_new(WarningSubject::Refuted { key, mv }) {
            warn!(
                "{}: skipped {}, which a short search refutes: it scores {} and the best move {} in {}",
                self.files[refutation.refuted.file].path().display(),
                position.san(mv).unwrap_or_default(),
                refutation.score,
                refutation.best_score,
                position.fen()
            );
        }
    }

    fn is_new(&self, subject: WarningSubject) -> bool {
        let mut warned = self.warned.lock().unwrap_or_else(PoisonError::into_inner);
        if warned.len() >= MAX_WARNINGS {
            warned.clear();
        }
        warned.insert(subject)
    }
}
