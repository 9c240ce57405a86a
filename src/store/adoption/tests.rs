use std::collections::BTreeMap;
use std::path::PathBuf;

use super::*;
use crate::history::{Filter, GameHistory};
use crate::store::{ControlFolder, find_account};

type Files = BTreeMap<PathBuf, Vec<u8>>;

fn contents(folder: &Path) -> Files {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let read = |path: &Path| {
        (
            path.strip_prefix(folder).unwrap().to_owned(),
            fs::read(path).unwrap(),
        )
    };
    files.map(|entry| read(entry.path())).collect()
}

fn has(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

/// A copy of a release's state directory, in which RealBot has played, and then a rehearsal.
struct Release {
    home: tempfile::TempDir,
    stored: Files,
    toml: String,
}

impl Release {
    fn new(version: &str) -> Self {
        let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats");
        let release = Self {
            home: tempfile::tempdir().unwrap(),
            stored: contents(&formats.join(format!("state-{version}"))),
            toml: String::new(),
        };
        release.restore();
        release
    }

    fn restore(&self) {
        for (path, bytes) in &self.stored {
            atomic::write_unsynced(&self.top().join(path), bytes).unwrap();
        }
    }

    fn top(&self) -> PathBuf {
        self.home.path().join("state")
    }

    fn games_of(&self, name: &str) -> Files {
        let mut games = self.stored.clone();
        games.retain(|path, bytes| {
            path.extension() == Some("pgn".as_ref()) && has(bytes, &format!("\"{name}\""))
        });
        games
    }

    /// The server on which `name` has played.
    fn url_of(&self, name: &str) -> String {
        let text = self.games_of(name).into_values().next().unwrap();
        let game = Reader::new(&text[..]).next().unwrap().unwrap();
        game.tags
            .get("Site")
            .unwrap()
            .rsplit_once('/')
            .unwrap()
            .0
            .to_owned()
    }

    fn settings(&self, url: &str, name: &str) -> Settings {
        let toml = format!(
            "state.directory = '{}'\n{}",
            self.top().display(),
            self.toml
        );
        Settings::isolated(url, format!("lip_{name}").parse().unwrap(), &toml).unwrap()
    }

    /// Opens an account, and returns its state folder.
    fn open(&self, url: &str, name: &str) -> Result<PathBuf, OpenError> {
        let own = open_account(&self.settings(url, name), &name.parse().unwrap())?;
        Ok(own.state_directory.unwrap())
    }

    fn open_real(&self) -> PathBuf {
        self.open(&self.url_of("RealBot"), "RealBot").unwrap()
    }

    fn games_counted(&self, url: &str, name: &str) -> u32 {
        let files = find_account(&self.settings(url, name), Some(&name.parse().unwrap())).unwrap();
        let tally = GameHistory::of_account(&files)
            .read(|_, _| {}, |index| index.tally(&Filter::default()));
        tally.unwrap().games()
    }
}

/// Checks that `folder` has all but the rehearsal's, byte for byte.
fn assert_whole(release: &Release, folder: &Path) {
    let (mut expected, mut adopted) = (release.stored.clone(), contents(folder));
    expected.retain(|path, _| !release.games_of("Dropmate").contains_key(path));
    expected.insert(LOCK.into(), Vec::new());
    if expected.remove(Path::new(MARKS)).is_some() {
        let marks = adopted.remove(Path::new(MARKS)).unwrap();
        assert!(has(&marks, "/@/realbot") && !has(&marks, "/@/dropmate"));
    }
    adopted.remove(Path::new("token.sha256")).unwrap();
    assert_eq!(adopted, expected);
}

#[test]
fn each_account_adopts_its_own_and_the_real_one_the_rest_in_either_order() {
    for (version, is_real_first) in [
        ("0.1.0", true),
        ("0.1.0", false),
        ("0.1.1", true),
        ("0.1.1", false),
    ] {
        let release = Release::new(version);
        if is_real_first {
            release.open_real();
        }
        let rehearsal = release
            .open(&release.url_of("Dropmate"), "Dropmate")
            .unwrap();
        let newcomer = release.open("https://lichess.org", "Newcomer").unwrap();
        assert_whole(&release, &release.open_real());

        let own = |folder: &Path| {
            let mut files = contents(folder);
            files.retain(|path, _| {
                ![LOCK, MARKS, "token.sha256"]
                    .map(Path::new)
                    .contains(&&**path)
            });
            files
        };
        assert_eq!(own(&rehearsal), release.games_of("Dropmate"));
        assert_eq!(own(&newcomer), Files::new());
        assert_eq!(fs::read_dir(release.top()).unwrap().count(), 3);
    }
}

#[test]
fn an_adoption_that_stops_at_any_file_is_finished_by_the_next() {
    let sample = Release::new("0.1.1");
    let url = sample.url_of("RealBot");
    let account = AccountKey::new(&url, "RealBot".parse().unwrap());
    let is_taken = |path: &&PathBuf| {
        *path != Path::new(LOCK) && !sample.games_of("Dropmate").contains_key(*path)
    };
    for path in sample.stored.keys().filter(is_taken) {
        let release = Release::new("0.1.1");
        let obstacle = account.folder_in(&release.top()).join(path);
        fs::create_dir_all(&obstacle).unwrap();
        assert!(
            matches!(release.open(&url, "RealBot"), Err(OpenError::Adoption(_))),
            "{path:?}"
        );
        // Meanwhile a rehearsal must not get what is left.
        release
            .open(&release.url_of("Dropmate"), "Dropmate")
            .unwrap();
        fs::remove_dir(obstacle).unwrap();
        assert_whole(&release, &release.open_real());
    }
}

#[test]
fn two_real_accounts_both_keep_what_they_shared_and_get_it_only_once() {
    let release = Release::new("0.1.1");
    let url = release.url_of("RealBot");
    let game = release.games_of("RealBot").into_values().next().unwrap();
    let game = String::from_utf8(game)
        .unwrap()
        .replace("RealBot", "Second");
    fs::write(release.top().join("games/second.pgn"), game).unwrap();
    let first = release.open_real();
    assert_whole(&release, &first);
    ControlFolder::new(&first).set_paused(false).unwrap();
    release.open_real();
    let second = release.open(&url, "Second").unwrap();
    let paused = [first, second].map(|folder| ControlFolder::new(&folder).read().unwrap().paused);
    assert_eq!(paused, [false, true]);
    assert!(!release.top().join(CONTROL).exists());
    assert_eq!(release.games_counted(&url, "Second"), 1);
}

#[test]
fn what_only_a_rehearsal_has_used_goes_to_it_or_to_a_real_bot_but_not_to_another_rehearsal() {
    for is_real in [false, true] {
        let release = Release::new("0.1.0");
        for path in release.games_of("RealBot").keys() {
            fs::remove_file(release.top().join(path)).unwrap();
        }
        let gets_it = |url: &str, name| {
            release
                .open(url, name)
                .unwrap()
                .join("levels.json")
                .exists()
        };
        assert!(!gets_it("http://127.0.0.1:1", "Dropmate"));
        if is_real {
            assert!(gets_it("https://lichess.org", "Newcomer"));
        } else {
            assert!(gets_it(&release.url_of("Dropmate"), "Dropmate"));
        }
    }
}

#[test]
fn a_separate_archive_is_sorted_by_account_and_keeps_what_is_not_ours() {
    let mut release = Release::new("0.1.1");
    let archive = release.home.path().join("pgn");
    release.toml = format!("archive.directory = '{}'", archive.display());
    fs::rename(release.top().join("games"), &archive).unwrap();
    let (url, mut own) = (release.url_of("RealBot"), release.games_of("RealBot"));
    // One game is only in a file that has the rehearsal's too.
    let (path, game) = own.pop_first().unwrap();
    fs::remove_file(archive.join(path.strip_prefix("games").unwrap())).unwrap();
    let rehearsed = release.games_of("Dropmate").into_values().next().unwrap();
    fs::write(archive.join("all.pgn"), [game, rehearsed].concat()).unwrap();
    fs::write(archive.join("theirs.pgn"), "[White \"RealBot\"]\n\n1. e4 *").unwrap();

    assert_eq!(release.games_counted(&url, "RealBot"), 2);
    let folder = archive.join(release.open_real().file_name().unwrap());
    assert_eq!(release.games_counted(&url, "RealBot"), 2);
    assert_eq!(
        release.games_counted(&release.url_of("Dropmate"), "Dropmate"),
        1
    );
    assert!(folder.join(path.strip_prefix("games").unwrap()).exists());
    assert!(archive.join("all.pgn").exists() && archive.join("theirs.pgn").exists());
}

#[cfg(unix)]
#[test]
fn games_behind_a_link_are_copied_and_left_where_they_are() {
    let release = Release::new("0.1.0");
    let (games, backup) = (
        release.top().join("games"),
        release.home.path().join("backup"),
    );
    fs::rename(&games, &backup).unwrap();
    fs::create_dir(&games).unwrap();
    std::os::unix::fs::symlink(&backup, games.join("earlier")).unwrap();
    let before = contents(&backup);
    release.open_real();
    assert_eq!(
        release.games_counted(&release.url_of("RealBot"), "RealBot"),
        2
    );
    assert_eq!(contents(&backup), before);
}

#[test]
fn after_a_return_to_the_old_release_no_file_is_overwritten() {
    let release = Release::new("0.1.1");
    let folder = release.open_real();
    fs::write(folder.join("levels.json"), "newer").unwrap();
    release.restore();
    release.open_real();
    let files = contents(&folder);
    assert_eq!(files[Path::new("levels.json")], b"newer");
    assert_eq!(
        files[Path::new("levels.json.old")],
        release.stored[Path::new("levels.json")]
    );
    assert!(!release.top().join("levels.json").exists());
}
