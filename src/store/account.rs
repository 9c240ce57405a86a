//! The folders of one account on one server, named like `mybot@lichess.org`.
//!
//! The state directory has one for each account, and so has an archive that lies elsewhere.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, fs, io, thread};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;

use super::atomic;
use crate::lichess::UserId;
use crate::pgn::RawGame;
use crate::settings::Settings;

/// The archive's place in the state directory, unless the settings name another.
pub(super) const GAMES: &str = "games";
/// Holds the hash of the token with which the account last logged in.
const TOKEN_HASH: &str = "token.sha256";
const SANDBOX_ACCOUNT: &str = "dropmate";
const UNSAFE_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
const READ_TIMEOUT: Duration = Duration::from_secs(2);

/// An account on a server. It prints as the name of its folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AccountKey {
    pub user: UserId,
    /// As [`server_name`] gives it.
    pub server: String,
}

/// A URL's host, port and path as part of a file name: `lichess.org`, or `127.0.0.1_8080`.
pub fn server_name(url: &str) -> String {
    let name = Url::parse(url).map_or(url.to_owned(), |url| {
        let port = url.port().map(|port| format!("_{port}"));
        let path = url.path().trim_end_matches('/');
        [url.host_str(), port.as_deref(), Some(path)]
            .into_iter()
            .flatten()
            .collect()
    });
    utf8_percent_encode(&name, UNSAFE_IN_A_NAME).to_string()
}

impl AccountKey {
    pub fn new(url: &str, user: UserId) -> Self {
        let server = server_name(url);
        Self { user, server }
    }

    /// The account whose bot wrote a game, by the game's tags.
    pub fn of_game(game: &RawGame) -> Option<Self> {
        let side = match game.tags.get("DropmateColor")? {
            "white" => "White",
            "black" => "Black",
            _ => return None,
        };
        let (url, _) = game.tags.get("Site")?.rsplit_once('/')?;
        Some(Self::new(url, game.tags.get(side)?.parse().ok()?))
    }

    pub(super) fn of_folder(name: &str) -> Option<Self> {
        let (user, server) = name.split_once('@')?;
        let (user, server) = (user.parse().ok()?, server.to_owned());
        Some(Self { user, server })
    }

    /// The accounts that have a folder in `directory`, which need not exist.
    pub(super) fn all_in(directory: &Path) -> io::Result<Vec<Self>> {
        let entries = match fs::read_dir(directory) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| atomic::naming(directory, error))?,
        };
        let folders = entries.flatten().filter(|entry| entry.path().is_dir());
        Ok(Vec::from_iter(folders.filter_map(|entry| {
            Self::of_folder(entry.file_name().to_str()?)
        })))
    }

    pub(super) fn folder_in(&self, directory: &Path) -> PathBuf {
        directory.join(self.to_string())
    }

    /// `settings` with this account's state directory and archive directory.
    pub fn settings(&self, settings: &Settings) -> Settings {
        let mut own = settings.clone();
        if std::mem::replace(&mut own.has_own_directories, true) {
            return own;
        }
        own.state_directory = (settings.state_directory.as_deref()).map(|all| self.folder_in(all));
        own.archive_directory = match separate_archive(settings) {
            Some(all) => Some(self.folder_in(all)),
            None if settings.archive_directory.is_none() => None,
            None => own.state_directory.as_ref().map(|state| state.join(GAMES)),
        };
        own
    }

    /// Whether the server is at an address that the sandbox could have.
    pub(super) fn is_local(&self) -> bool {
        ["127.0.0.1_", "localhost_"]
            .iter()
            .any(|host| self.server.starts_with(host))
    }

    /// Whether this is the account of `dropmate sandbox`.
    pub(super) fn is_rehearsal(&self) -> bool {
        self.is_local() && self.user.as_str() == SANDBOX_ACCOUNT
    }

    /// `None` until a bot has logged in as this account, and has adopted what is its own.
    pub(super) fn token_hash(&self, settings: &Settings) -> Option<String> {
        let folder = self.folder_in(settings.state_directory.as_ref()?);
        fs::read_to_string(folder.join(TOKEN_HASH)).ok()
    }

    pub fn save_token_hash(&self, settings: &Settings) -> io::Result<()> {
        let (Some(state), Some(token)) = (&settings.state_directory, &settings.lichess.token)
        else {
            return Ok(());
        };
        if self.token_hash(settings) == Some(token.hash()) {
            return Ok(());
        }
        atomic::write(
            &self.folder_in(state).join(TOKEN_HASH),
            token.hash().as_bytes(),
        )
    }
}

impl fmt::Display for AccountKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.user, self.server)
    }
}

/// The archive's directory, if it is not the usual one in the state directory.
pub fn separate_archive(settings: &Settings) -> Option<&Path> {
    let usual = (settings.state_directory.as_ref()).map(|state| state.join(GAMES));
    (settings.archive_directory.as_deref()).filter(|archive| Some(*archive) != usual.as_deref())
}

/// The account that the settings' token logged in to in an earlier run, without asking the server.
pub fn account_of_token(settings: &Settings) -> Option<UserId> {
    find_token(settings, READ_TIMEOUT).ok()?
}

/// Like [`account_of_token`], but fails if the disk does not answer within `timeout`. The files are
/// read on a thread of their own.
pub(super) fn find_token(
    settings: &Settings,
    timeout: Duration,
) -> Result<Option<UserId>, mpsc::RecvTimeoutError> {
    let (settings, (reply, found)) = (settings.clone(), mpsc::channel());
    let find = move || {
        let server = server_name(&settings.lichess.url);
        let hash = settings.lichess.token.as_ref()?.hash();
        let mut accounts = AccountKey::all_in(settings.state_directory.as_ref()?).ok()?;
        accounts.retain(|account| {
            account.server == server && account.token_hash(&settings).as_ref() == Some(&hash)
        });
        let [account] = accounts.try_into().ok()?;
        Some(account.user)
    };
    thread::Builder::new()
        .spawn(move || reply.send(find()))
        .ok();
    found.recv_timeout(timeout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_has_one_name_which_is_safe_in_a_path() {
        for (url, name) in [
            ("https://lichess.org", "lichess.org"),
            ("HTTPS://ann:secret@Lichess.org:443/", "lichess.org"),
            ("http://127.0.0.1:8080", "127.0.0.1_8080"),
            ("http://[::1]:80/a/b/", "%5B%3A%3A1%5D%2Fa%2Fb"),
            ("../..", "..%2F.."),
        ] {
            assert_eq!(server_name(url), name);
        }
    }

    #[test]
    fn each_account_has_its_own_state_and_archive() {
        let account = AccountKey::new("https://lichess.org", "Ann".parse().unwrap());
        for (toml, archive) in [
            ("", Some("/state/ann@lichess.org/games")),
            ("archive.directory = '/pgn'", Some("/pgn/ann@lichess.org")),
            ("archive.enabled = false", None),
        ] {
            let own = account.settings(&Settings::with(&format!(
                "state.directory = '/state'\n{toml}"
            )));
            assert_eq!(own.state_directory, Some("/state/ann@lichess.org".into()));
            assert_eq!(own.archive_directory, archive.map(PathBuf::from));
        }
    }
}
