//! What dropmate 0.1 stored, and which account owns it. Nothing here writes.
//!
//! That release kept the files of all accounts together, at the top of the state directory and of
//! the archive. Games and catch-up marks name their account. The other files name none, so each
//! account that used them inherits them; the sandbox's account does so only if no real account used
//! them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::account::{AccountKey, GAMES, separate_archive};
use crate::pgn::Reader;
use crate::settings::Settings;

pub(super) const MARKS: &str = "catch-up.json";
pub(super) const CONTROL: &str = "control";
pub(super) const LOCK: &str = "control/lock";
/// The prefixes of the state files' names, which also match copies that were set aside.
const STATE_FILES: [&str; 6] = [
    MARKS,
    "index.sqlite",
    "learnt.book",
    "levels.json",
    "matchmaking.json",
    "study.json",
];
/// As deep as the archive's index looks.
const MAX_DEPTH: usize = 5;

/// `catch-up.json` at version 1.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Marks {
    pub version: u32,
    /// By the link to the account's profile.
    pub state: BTreeMap<String, u64>,
}

impl Marks {
    pub fn account(link: &str) -> Option<AccountKey> {
        let (url, user) = link.rsplit_once("/@/")?;
        Some(AccountKey::new(url, user.parse().ok()?))
    }

    fn read(state: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(state.join(MARKS)).ok()?).ok()
    }
}

#[derive(Debug)]
pub(super) struct GameFile {
    /// The state directory or the separate archive.
    pub root: PathBuf,
    /// The path relative to `root`.
    pub path: PathBuf,
    pub accounts: BTreeSet<AccountKey>,
    /// False if the file holds the games of several accounts, or lies behind a symbolic link.
    pub is_movable: bool,
}

#[derive(Debug, Default)]
pub(super) struct OldLayout {
    pub games: Vec<GameFile>,
    pub marks: Marks,
    /// The files that name no account, by path from the state directory.
    pub shared: Vec<PathBuf>,
    /// The accounts that have games or a mark left to adopt.
    pub accounts: BTreeSet<AccountKey>,
    /// The accounts that the state directory itself names. A separate archive may serve several
    /// state directories.
    pub in_state: BTreeSet<AccountKey>,
}

impl OldLayout {
    /// Reads the tags of every game. What cannot be read is passed over, and so stays where it is.
    pub fn survey(settings: &Settings) -> Self {
        let mut old = Self::default();
        if let Some(state) = &settings.state_directory {
            old.marks = Marks::read(state).unwrap_or_default();
            old.shared = shared_files(state);
            for folder in [GAMES, "journal"] {
                let unnamed = old.add_games(state, folder);
                old.shared.extend(unnamed);
            }
            old.in_state = old.named(settings);
        }
        if let Some(archive) = separate_archive(settings) {
            // In a separate archive, a file that names no account is another program's.
            old.add_games(archive, "");
        }
        old.accounts = old.named(settings);
        old
    }

    /// Whether the files that name no account are `account`'s too.
    pub fn is_heir(&self, account: &AccountKey, settings: &Settings) -> bool {
        let has_real_user = self.accounts.iter().any(|user| !user.is_rehearsal());
        if self.accounts.contains(account) {
            !account.is_rehearsal() || !has_real_user
        } else if has_real_user || account.token_hash(settings).is_some() {
            false
        } else if self.accounts.is_empty() {
            !account.is_rehearsal()
        } else {
            // If only the sandbox's account has played, the blocks and a grown book were meant for
            // the first real bot.
            !account.is_local()
        }
    }

    pub fn has_games_of(&self, account: &AccountKey) -> bool {
        self.games
            .iter()
            .any(|file| file.accounts.contains(account))
    }

    /// The accounts that the games and the marks name. A file that cannot be moved stays after
    /// adoption, so it does not count for an account that has adopted.
    fn named(&self, settings: &Settings) -> BTreeSet<AccountKey> {
        let named_by = |is_movable| {
            let files = self
                .games
                .iter()
                .filter(|file| file.is_movable == is_movable);
            BTreeSet::from_iter(files.flat_map(|file| file.accounts.iter().cloned()))
        };
        let mut accounts = named_by(false);
        accounts.retain(|account| account.token_hash(settings).is_none());
        accounts.extend(named_by(true));
        accounts.extend(
            self.marks
                .state
                .keys()
                .filter_map(|link| Marks::account(link)),
        );
        accounts
    }

    /// Adds the games under `root/folder`, and returns the files that name no account.
    fn add_games(&mut self, root: &Path, folder: &str) -> Vec<PathBuf> {
        let (top, mut unnamed) = (root.join(folder), Vec::new());
        let real_top = fs::canonicalize(&top).unwrap_or_default();
        let is_old = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_account = entry.file_type().is_dir() && AccountKey::of_folder(&name).is_some();
            !name.starts_with('.') && !is_account
        };
        let entries = WalkDir::new(&top)
            .min_depth(1)
            .max_depth(MAX_DEPTH)
            .follow_links(true);
        let entries = entries.into_iter().filter_entry(is_old).flatten();
        for entry in entries.filter(|entry| entry.file_type().is_file()) {
            let inner = entry
                .path()
                .strip_prefix(&top)
                .expect("a path under the top");
            let is_linked = fs::canonicalize(entry.path()).ok() != Some(real_top.join(inner));
            let (path, accounts) = (Path::new(folder).join(inner), accounts_in(entry.path()));
            if !accounts.is_empty() {
                self.games.push(GameFile {
                    root: root.to_owned(),
                    path,
                    is_movable: accounts.len() == 1 && !is_linked,
                    accounts,
                });
            } else if !is_linked {
                unnamed.push(path);
            }
        }
        unnamed
    }
}

fn accounts_in(path: &Path) -> BTreeSet<AccountKey> {
    let is_pgn = path
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("pgn"));
    let file = is_pgn.then(|| File::open(path).ok()).flatten();
    let games = file.into_iter().flat_map(Reader::new).flatten();
    games
        .filter_map(|game| AccountKey::of_game(&game))
        .collect()
}

/// The state files, the controls and the arenas, by path from `state`.
pub(super) fn shared_files(state: &Path) -> Vec<PathBuf> {
    let names = |folder: &'static str| {
        let entries = fs::read_dir(state.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        let files = entries.filter(|entry| entry.path().is_file());
        files.map(move |entry| Path::new(folder).join(entry.file_name()))
    };
    let is_shared = |path: &PathBuf| match &*path.to_string_lossy() {
        MARKS => Marks::read(state).is_none(),
        name => STATE_FILES.iter().any(|file| name.starts_with(file)),
    };
    let files = names("").filter(is_shared);
    files.chain(names(CONTROL)).chain(names("arenas")).collect()
}
