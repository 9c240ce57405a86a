//! The games that a command's arguments name: files, folders, `-`, and games of the archive or
//! the server.

use crate::cli::account::AccountSelection;
use crate::cli::{indexing, links};
use crate::client::{GameQuery, PublicClient};
use crate::history::{GameHistory, pgn_files};
use crate::lichess::{GameId, UserId, printable};
use crate::pgn::{RawGame, ReadError, Reader};
use crate::rules::Game;
use crate::settings::Settings;
use crate::store::{find_account, pgn};
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use tokio::runtime::Handle;

const MAX_MESSAGE_CHARS: usize = 1000;

pub(in crate::cli) struct InputGame {
    pub raw: RawGame,
    /// `raw`, replayed.
    pub game: Game,
    /// The file's name.
    pub source: String,
    /// Such as `game 3 (Ann - Bob)`.
    pub label: String,
}

/// An input that gives no game. Each variant holds a message that names the input.
#[derive(Debug, thiserror::Error)]
pub(in crate::cli) enum InputError {
    /// An input that could not be opened.
    #[error("{0}")]
    Unopened(String),
    /// A game, or the rest of a file, that could not be read.
    #[error("{0}")]
    LeftOut(String),
}

/// The games in order, with one file open and one game in memory at a time.
pub(in crate::cli) fn games<'a>(
    inputs: &'a [PathBuf],
    selection: AccountSelection<'a>,
) -> impl Iterator<Item = Result<InputGame, InputError>> + 'a {
    games_with_user(inputs, None, selection)
}

/// [`games`], and then so many of the newest games of a user of the server.
pub(super) fn games_with_user<'a>(
    inputs: &'a [PathBuf],
    user: Option<(UserId, usize)>,
    selection: AccountSelection<'a>,
) -> impl Iterator<Item = Result<InputGame, InputError>> + 'a {
    let client = None;
    let mut server = GameServer { selection, client };
    let files = inputs.iter().flat_map(|input| expand(input));
    let inputs =
        (files.map(GameSource::Path)).chain(user.map(|(name, last)| GameSource::User(name, last)));
    inputs.flat_map(move |input| {
        games_if_opened(match input {
            GameSource::Path(path) => path.and_then(|path| open(&path, &mut server)),
            GameSource::User(name, last) => open_user(name, last, &mut server),
        })
    })
}

enum GameSource {
    /// A file or a game's id, or else why a folder gave none.
    Path(Result<PathBuf, String>),
    User(UserId, usize),
}

fn open_user(
    name: UserId,
    last: usize,
    server: &mut GameServer,
) -> Result<(String, Box<dyn Read>), String> {
    let source = name.to_string();
    match server.fetch(&GameQuery::User { name, last }) {
        Ok(text) => Ok((source, Box::new(Cursor::new(text)))),
        Err(cause) => Err(format!("{source}: {cause}")),
    }
}

fn games_if_opened(
    opened: Result<(String, Box<dyn Read>), String>,
) -> Box<dyn Iterator<Item = Result<InputGame, InputError>>> {
    match opened {
        Ok((source, text)) => Box::new(games_in(source, text)),
        Err(message) => Box::new([Err(InputError::Unopened(message))].into_iter()),
    }
}

/// The server that the settings name. They are read only when a game is wanted from it.
struct GameServer<'a> {
    selection: AccountSelection<'a>,
    client: Option<PublicClient>,
}

impl GameServer<'_> {
    fn fetch(&mut self, query: &GameQuery) -> Result<String, String> {
        let client = match &self.client {
            Some(client) => client,
            None => {
                let settings = Settings::load(self.selection.sources)
                    .map_err(|error| format!("the settings do not name the server: {error}"))?;
                let client = PublicClient::new(&settings.lichess.url);
                self.client
                    .insert(client.map_err(|error| error.to_string())?)
            }
        };
        tokio::task::block_in_place(|| Handle::current().block_on(client.pgn(query)))
            .map_err(|error| error.to_string())
    }
}

/// A line on standard error, which may quote names and moves from a file.
pub(in crate::cli) fn tell(message: &str) {
    say_err!("{}", quotable(message));
}

pub(in crate::cli) fn quotable(message: &str) -> String {
    printable(message, MAX_MESSAGE_CHARS)
}

/// The PGN files of a folder, or else the input itself.
fn expand(input: &Path) -> Vec<Result<PathBuf, String>> {
    if input == Path::new("-") || !input.is_dir() {
        return vec![Ok(input.to_owned())];
    }
    let name = input.display();
    match pgn_files(input) {
        Err(error) => vec![Err(format!("{name}: cannot be read: {error}"))],
        Ok(files) if files.is_empty() => vec![Err(format!("{name}: holds no .pgn file"))],
        Ok(files) => Vec::from_iter(files.into_iter().map(|file| match file {
            Ok(path) => Ok(input.join(path)),
            Err(problem) => Err(input.join(problem.to_string()).display().to_string()),
        })),
    }
}

/// The input's name and text. A file comes before a game of the same name, and the archive before the
/// server.
fn open(input: &Path, server: &mut GameServer) -> Result<(String, Box<dyn Read>), String> {
    if input == Path::new("-") {
        return Ok(("standard input".into(), Box::new(io::stdin())));
    }
    let name = input.to_string_lossy().into_owned();
    match (File::open(input), GameQuery::game_id(&name)) {
        (Ok(file), _) => Ok((name, Box::new(file))),
        (Err(_), Some(id)) if !input.exists() => {
            let text = archived(&id, server.selection).or_else(|not_archived| {
                (server.fetch(&GameQuery::Game(id))).map_err(|not_fetched| {
                    format!("{name}: {not_fetched}; there is no such file, and {not_archived}")
                })
            })?;
            Ok((name, Box::new(Cursor::new(text))))
        }
        (Err(_), None) if links::is_link(&name) && !input.exists() => Err(format!(
            "{name}: is not the link to a game, such as lichess.org/sVzqR82A. \
             For a player's games, give `review` or `puzzles` the option --user NAME"
        )),
        (Err(error), _) => Err(format!("{name}: cannot be read: {error}")),
    }
}

fn games_in(
    source: String,
    text: impl Read,
) -> impl Iterator<Item = Result<InputGame, InputError>> {
    let mut raws = Reader::new(text).peekable();
    let no_game = (raws.peek().is_none()).then(|| Err(format!("{source}: holds no game in PGN")));
    let games = (1u64..).zip(raws).map(move |(number, raw)| {
        let label = |players: Option<String>| match players {
            Some(players) => format!("game {number} ({players})"),
            None => format!("game {number}"),
        };
        match raw.and_then(|raw| Ok((raw.replay()?, raw))) {
            Ok((game, raw)) => Ok(InputGame {
                label: label(raw.tags.players()),
                source: source.clone(),
                raw,
                game,
            }),
            Err(error) if error.cause.is_fatal() => Err(format!("{source}, {error}")),
            Err(ReadError {
                line,
                players,
                cause,
            }) => {
                let game = label(players);
                Err(format!(
                    "{source}, line {line}: {game} is left out: {cause}"
                ))
            }
        }
    });
    (no_game.into_iter().chain(games)).map(|game| game.map_err(InputError::LeftOut))
}

fn archived(id: &GameId, selection: AccountSelection) -> Result<String, String> {
    let settings = Settings::load(selection.sources)
        .map_err(|error| format!("the settings do not say where the archive is: {error}"))?;
    let files = find_account(&settings, selection.account).map_err(|error| error.to_string())?;
    let directory =
        (files.settings.archive_directory.as_ref()).ok_or("the settings keep no archive")?;
    let mut history = GameHistory::of_account(&files);
    let game = (history.read(indexing::progress(), |_| Ok(())))
        .and_then(|()| history.find(id))
        .map_err(|error| format!("the archive cannot be searched: {error}"))?
        .ok_or_else(|| format!("no such game in the archive at {}", directory.display()))?;
    Ok(pgn::write(&game, &settings.lichess.url))
}
