//! The PGN archive: a directory for each month, and a file for each game.
//!
//! No file is ever appended to, so a failed write cannot damage another game.

use super::{atomic, pgn};
use crate::bot::scoresheet::{GameResult, Scoresheet, StudyOutcome};
use crate::lichess::GameId;
use crate::settings::Settings;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The format of the game's start time, with which a file's name begins.
const START: &str = "%Y-%m-%d_%H%M%S";
/// The most that is read of a file, far above the longest game that Lichess allows.
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Archive {
    directory: PathBuf,
    site: String,
}

impl Archive {
    /// `None` if the settings keep no archive.
    pub fn of(settings: &Settings) -> Option<Self> {
        Some(Archive {
            directory: settings.archive_directory.clone()?,
            site: settings.lichess.url.clone(),
        })
    }

    /// Keeps a finished game, unless it was aborted. Saving it again replaces its file.
    pub fn save(&self, game: &Scoresheet) -> io::Result<()> {
        if game.result() == Some(GameResult::Aborted) {
            return Ok(());
        }
        let text = pgn::write(game, &self.site);
        atomic::write(&self.path_of(&game.id, game.created_at), text.as_bytes())
    }

    /// Adds the outcome of its study to a game's file. A file that has been moved or edited since
    /// is left alone.
    pub fn add_study(&self, id: &GameId, outcome: StudyOutcome) -> io::Result<()> {
        let ending = format!("_{id}.pgn");
        let mut files = dated_entries(&self.directory).flat_map(|month| dated_entries(&month));
        let found = files.find(|path| path.to_str().is_some_and(|path| path.ends_with(&ending)));
        let unedited = found.and_then(|path| {
            let text = read_text(&path)?;
            let game = pgn::read(&text).filter(|game| pgn::write(game, &self.site) == text)?;
            Some((path, game))
        });
        let Some((path, mut game)) = unedited else {
            return Ok(());
        };
        game.study = Some(outcome);
        atomic::write(&path, pgn::write(&game, &self.site).as_bytes())
    }

    /// Whether the game that began at `start` has its file. An emptied one does not count.
    pub fn contains(&self, id: &GameId, start: SystemTime) -> bool {
        fs::metadata(self.path_of(id, start)).is_ok_and(|file| file.is_file() && file.len() > 0)
    }

    /// When the oldest game began, to the second.
    pub fn first_start(&self) -> Option<SystemTime> {
        let start = |path: PathBuf| {
            let name = path.file_name()?.to_str()?;
            let (time, _) = jiff::fmt::strtime::BrokenDownTime::parse_prefix(START, name).ok()?;
            let start = jiff::tz::Offset::UTC.to_timestamp(time.to_datetime().ok()?);
            start.ok()?.try_into().ok()
        };
        let months = Vec::from_iter(dated_entries(&self.directory));
        (months.iter().rev()).find_map(|month| dated_entries(month).filter_map(start).min())
    }

    fn path_of(&self, id: &GameId, start: SystemTime) -> PathBuf {
        let start = pgn::timestamp(start);
        let month = start.strftime("%Y-%m").to_string();
        let name = format!("{}_{id}.pgn", start.strftime(START));
        self.directory.join(month).join(name)
    }
}

/// The entries whose names begin with a digit, latest first.
fn dated_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> = (fs::read_dir(directory).into_iter().flatten().flatten())
        .filter(|entry| {
            entry
                .file_name()
                .as_encoded_bytes()
                .first()
                .is_some_and(u8::is_ascii_digit)
        })
        .map(|entry| entry.path())
        .collect();
    paths.sort_unstable();
    paths.into_iter().rev()
}

pub(super) fn read(path: &Path) -> Option<Scoresheet> {
    pgn::read(&read_text(path)?)
}

fn read_text(path: &Path) -> Option<String> {
    io::read_to_string(File::open(path).ok()?.take(MAX_FILE_BYTES)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::scoresheet::finished_game;
    use crate::lichess::Status;
    use std::time::Duration;

    fn archive_in(directory: &Path) -> Archive {
        let (directory, site) = (directory.to_owned(), "https://lichess.org".into());
        Archive { directory, site }
    }

    fn game(id: &str, days_later: u64) -> Scoresheet {
        let mut game = finished_game();
        game.id = id.parse().unwrap();
        game.created_at += Duration::from_secs(days_later * 86_400);
        game
    }

    #[test]
    fn a_game_has_one_file_unless_it_was_aborted() {
        let directory = tempfile::tempdir().unwrap();
        let archive = archive_in(directory.path());
        for (id, day) in [("second", 1), ("third", 40), ("first", 0), ("second", 1)] {
            archive.save(&game(id, day)).unwrap();
        }
        let aborted = Scoresheet {
            status: Status::Aborted,
            winner: None,
            ..game("aborted", 2)
        };
        archive.save(&aborted).unwrap();
        let month = directory.path().join("2027-01");
        assert!(month.join("2027-01-15_080000_first.pgn").is_file());
        assert_eq!(fs::read_dir(month).unwrap().count(), 2);
    }

    #[test]
    fn a_study_is_added_to_its_game_unless_the_file_was_edited() {
        let directory = tempfile::tempdir().unwrap();
        let archive = archive_in(directory.path());
        let games = [game("old", 0), game("edited", 1), game("new", 40)];
        games.iter().for_each(|game| archive.save(game).unwrap());
        let paths = games.map(|game| archive.path_of(&game.id, game.created_at));
        let text = fs::read_to_string(&paths[1]).unwrap();
        let edited = text.replace("1. e4", "1. e4 { Best by test }");
        fs::write(&paths[1], &edited).unwrap();
        for id in ["old", "edited", "unknown"] {
            (archive.add_study(&id.parse().unwrap(), StudyOutcome::Unchanged)).unwrap();
        }
        assert_eq!(fs::read_to_string(&paths[1]).unwrap(), edited);
        let studies = paths.map(|path| read(&path).unwrap().study);
        assert_eq!(studies, [Some(StudyOutcome::Unchanged), None, None]);
    }

    #[test]
    fn a_released_game_is_read_and_written_again_unchanged() {
        let released = include_str!("../../tests/formats/game.pgn");
        let directory = tempfile::tempdir().unwrap();
        let path = directory
            .path()
            .join("2026-12/2026-12-26_090541_sVzqR82A.pgn");
        atomic::write(&path, released.as_bytes()).unwrap();
        let archive = Archive {
            site: "http://127.0.0.1:33631".into(),
            ..archive_in(directory.path())
        };
        let game = read(&path).unwrap();
        assert_eq!(game.result(), Some(GameResult::Won));
        assert_eq!(game.game.sans().last().unwrap(), "Q@f7#");

        fs::remove_file(&path).unwrap();
        archive.save(&game).unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), released);
    }

    #[test]
    fn the_archive_knows_which_games_it_has_and_when_the_first_began() {
        let directory = tempfile::tempdir().unwrap();
        let archive = archive_in(directory.path());
        assert_eq!(archive.first_start(), None);
        let games = [game("late", 40), game("first", 0), game("second", 1)];
        for game in &games {
            assert!(!archive.contains(&game.id, game.created_at));
            archive.save(game).unwrap();
            assert!(archive.contains(&game.id, game.created_at));
        }
        fs::create_dir(directory.path().join("2001-01")).unwrap();
        assert_eq!(archive.first_start(), Some(games[1].created_at));
    }

    #[test]
    fn a_directory_that_cannot_be_made_is_an_error_that_names_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let archive = archive_in(file.path());
        let error = archive.save(&game("first", 0)).unwrap_err().to_string();
        assert!(error.contains(file.path().to_str().unwrap()), "{error}");
    }
}
