//! One file of the repertoire, of either format.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::error::{FileFault, RepertoireError};
use super::pgn::{self, PgnRepertoire};
use super::polyglot::{self, PolyglotBook};
use crate::engine::book::{RepertoireMark, RepertoireMove};
use crate::rules::Game;

#[derive(Debug)]
pub struct RepertoireFile {
    path: PathBuf,
    contents: FileContents,
}

#[derive(Debug)]
enum FileContents {
    Pgn(PgnRepertoire),
    Polyglot(PolyglotBook),
}

impl RepertoireFile {
    /// Reads PGN if the name ends in `.pgn`, and otherwise opens a Polyglot book.
    pub fn open(path: &Path) -> Result<RepertoireFile, RepertoireError> {
        let is_pgn = (path.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("pgn"));
        let read = || {
            Ok(if is_pgn {
                let file = open_within(path, "PGN", pgn::MAX_BYTES)?;
                FileContents::Pgn(PgnRepertoire::read(file.take(pgn::MAX_BYTES))?)
            } else {
                let file = open_within(path, "a Polyglot book", polyglot::MAX_BYTES)?;
                FileContents::Polyglot(PolyglotBook::open(file)?)
            })
        };
        Ok(RepertoireFile {
            contents: read().map_err(|fault| error(path, fault))?,
            path: path.to_owned(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Checks the whole file, which opening a Polyglot book does not, and says what it holds.
    pub fn verify(&self) -> Result<String, RepertoireError> {
        let holds = match &self.contents {
            FileContents::Pgn(moves) => format!("PGN; moves: {}", moves.len()),
            FileContents::Polyglot(book) => {
                let count = book.verify().map_err(|fault| error(&self.path, fault))?;
                format!("a Polyglot book; entries: {count}")
            }
        };
        Ok(format!("{} is {holds}", self.path.display()))
    }

    /// What was skipped in reading the file, one line each.
    pub fn warnings(&self) -> Vec<String> {
        let named = |warning| format!("{}: {warning}", self.path.display());
        match &self.contents {
            FileContents::Pgn(moves) => moves.warnings().map(named).collect(),
            FileContents::Polyglot(_) => Vec::new(),
        }
    }

    /// The legal moves for the game's last position. `file` is this file's place in the list.
    pub(super) fn moves(
        &self,
        game: &Game,
        file: usize,
    ) -> Result<Vec<RepertoireMove>, RepertoireError> {
        let known = |mv, mark, weight| RepertoireMove {
            mv,
            mark,
            weight,
            file,
        };
        Ok(match &self.contents {
            FileContents::Pgn(moves) => (moves.moves(game.position()))
                .map(|entry| known(entry.mv, entry.mark, entry.count))
                .collect(),
            FileContents::Polyglot(book) => {
                let moves = book.moves(game).map_err(|fault| error(&self.path, fault))?;
                (moves.into_iter())
                    .map(|(mv, weight)| known(mv, RepertoireMark::Plain, weight.into()))
                    .collect()
            }
        })
    }
}

fn open_within(path: &Path, kind: &'static str, limit: u64) -> Result<File, FileFault> {
    // Looked at first, since opening a pipe would wait for a writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(FileFault::NotAFile);
    }
    if metadata.len() > limit {
        return Err(FileFault::TooLarge { kind, limit });
    }
    Ok(File::open(path)?)
}

fn error(path: &Path, fault: FileFault) -> RepertoireError {
    let path = path.to_owned();
    RepertoireError { path, fault }
}
