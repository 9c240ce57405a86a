//! Fetches anybody's finished games as PGN. This client has no token, so it cannot send one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use reqwest::header::ACCEPT;
use reqwest::{RequestBuilder, Response, StatusCode, Url};
use tokio::sync::Mutex;

use super::transport::{Transport, proxy_error, transport_error};
use super::{LineReader, NdjsonLine};
use crate::lichess::{Error, ExportedGame, GameId, Side, Status, TimeControl, UserId, printable};
use crate::rules::{Color, Pgn, RuleSet};

/// The most games of a user that are fetched at once. The server sends 20 a second.
pub const MAX_FETCHED_GAMES: usize = 300;
/// How many of a user's newest games, of any variant, are looked through before the search index.
const UNFILTERED_GAMES: usize = 60;
const TIMEOUT: Duration = Duration::from_secs(60);
/// Lichess asks for this pause after a 429.
const PAUSE: Duration = Duration::from_secs(60);

/// Which games to fetch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GameQuery {
    Game(GameId),
    /// The newest crazyhouse games of a user, up to [`MAX_FETCHED_GAMES`].
    User {
        name: UserId,
        last: usize,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("the server has no such {0}")]
    NotFound(&'static str),
    #[error("the server lists no finished crazyhouse game of this user")]
    NoGames,
    #[error("the server limits requests; try again in a minute")]
    RateLimited,
    #[error("game {0} is still being played")]
    Running(GameId),
    #[error("game {0} is {1}, not crazyhouse")]
    OtherVariant(GameId, String),
    #[error("game {0} cannot be replayed: {1}")]
    Illegal(GameId, String),
    #[error("{0}")]
    Proxy(String),
    #[error(transparent)]
    Request(#[from] Error),
}

/// Clones share the server's limits: one request at a time, and a pause after a 429.
#[derive(Clone, Debug)]
pub struct PublicClient {
    base: Url,
    pool: reqwest::Client,
    /// When the server last answered 429. The mutex is held during a request, which serialises
    /// requests.
    limited_at: Arc<Mutex<Option<Instant>>>,
}

impl GameQuery {
    /// The game that an id or a link names. A link may end in the side from which the game is
    /// shown, and a player's own link has four more characters after the id.
    ///
    /// A link's host is ignored, so that no text can choose the server that is asked.
    pub fn game_id(text: &str) -> Option<GameId> {
        let text = text.trim();
        let id = match text.split_once("://").map(|(_, rest)| rest) {
            None if !text.trim_start_matches("www.").starts_with("lichess.org/") => text,
            link => {
                let path = link.unwrap_or(text).split(['?', '#']).next()?;
                let parts = (path.split('/').skip(1))
                    .filter(|&part| !matches!(part, "" | "white" | "black"));
                // The name of a user, a study or an arena can look like a game's id.
                match Vec::from_iter(parts)[..] {
                    [id] | ["game", "export", id] | ["embed", .., id] => id,
                    _ => return None,
                }
            }
        };
        let is_id = matches!(id.len(), 8 | 12) && id.bytes().all(|it| it.is_ascii_alphanumeric());
        is_id.then(|| id[..8].parse().ok())?
    }
}

impl PublicClient {
    pub fn new(url: &str) -> Result<PublicClient, FetchError> {
        let base = Url::parse(url.trim()).map_err(|error| Error::Url(error.to_string()))?;
        if let Some(error) = proxy_error(url) {
            return Err(FetchError::Proxy(error));
        }
        Ok(PublicClient {
            pool: Transport::new(&base).pool(1)?,
            limited_at: Arc::default(),
            base,
        })
    }

    /// The games as one PGN text, newest first.
    pub async fn pgn(&self, query: &GameQuery) -> Result<String, FetchError> {
        let mut limited_at = self.limited_at.lock().await;
        if limited_at.is_some_and(|at| at.elapsed() < PAUSE) {
            return Err(FetchError::RateLimited);
        }
        let games = match query {
            GameQuery::Game(id) => self.game(id).await,
            GameQuery::User { name, last } => self.newest_games(name, *last).await,
        };
        if matches!(games, Err(FetchError::RateLimited)) {
            *limited_at = Some(Instant::now());
        }
        let games = games?;
        if games.is_empty() {
            return Err(FetchError::NoGames);
        }
        // The address goes into the games' tags, and may hold a proxy's password.
        let site = self.base.origin().ascii_serialization();
        games.iter().map(|game| as_pgn(game, &site)).collect()
    }

    async fn game(&self, id: &GameId) -> Result<Vec<ExportedGame>, FetchError> {
        let request = self.get(&format!("game/export/{id}"), "application/json");
        read_games(send(request, "game").await?, 1, |_| true).await
    }

    /// The server filters by variant only in a search index, which is minutes to days behind. So the
    /// newest games come from the unfiltered list, and only the older ones from the index.
    async fn newest_games(
        &self,
        name: &UserId,
        last: usize,
    ) -> Result<Vec<ExportedGame>, FetchError> {
        let last = last.clamp(1, MAX_FETCHED_GAMES);
        let list = || self.get(&format!("api/games/user/{name}"), "application/x-ndjson");
        let unfiltered = send(list().query(&[("max", UNFILTERED_GAMES)]), "user").await?;
        let mut games = read_games(unfiltered, last, is_finished_crazyhouse).await?;
        if games.len() < last {
            let request = list().query(&[("perfType", "crazyhouse"), ("max", &last.to_string())]);
            let is_new = |game: &ExportedGame| {
                is_finished_crazyhouse(game) && games.iter().all(|known| known.id != game.id)
            };
            let older = read_games(send(request, "user").await?, last - games.len(), is_new);
            let older = older.await?;
            games.extend(older);
        }
        Ok(games)
    }

    fn get(&self, path: &str, accept: &'static str) -> RequestBuilder {
        let site = self.base.as_str().trim_end_matches('/');
        let request = self.pool.get(format!("{site}/{path}"));
        (request.header(ACCEPT, accept).query(&[("clocks", true)])).timeout(TIMEOUT)
    }
}

/// `subject` is what a 404 says is missing.
async fn send(request: RequestBuilder, subject: &'static str) -> Result<Response, FetchError> {
    let response = request.send().await.map_err(transport_error)?;
    match response.status() {
        StatusCode::OK => Ok(response),
        StatusCode::NOT_FOUND => Err(FetchError::NotFound(subject)),
        StatusCode::TOO_MANY_REQUESTS => Err(FetchError::RateLimited),
        status => Err(Error::Server(status.as_u16()).into()),
    }
}

fn is_finished_crazyhouse(game: &ExportedGame) -> bool {
    let is_unfinished = matches!(
        game.status,
        Status::Created | Status::Started | Status::Aborted | Status::NoStart
    );
    game.variant.is_crazyhouse() && !is_unfinished
}

/// Stops after `wanted` games that `keep` accepts, however many the server goes on to send.
async fn read_games(
    mut response: Response,
    wanted: usize,
    keep: impl Fn(&ExportedGame) -> bool,
) -> Result<Vec<ExportedGame>, FetchError> {
    let (mut lines, mut games, mut has_ended) = (LineReader::default(), Vec::new(), false);
    while games.len() < wanted {
        match lines.next_line() {
            Some(NdjsonLine::Item(game)) if keep(&game) => games.push(game),
            Some(NdjsonLine::Item(_) | NdjsonLine::KeepAlive) => {}
            Some(_) => return Err(Error::Malformed("it is not a game".to_owned()).into()),
            None if has_ended => break,
            None => match response.chunk().await.map_err(transport_error)? {
                Some(chunk) => lines.push(&chunk),
                None => {
                    lines.finish();
                    has_ended = true;
                }
            },
        }
    }
    Ok(games)
}

fn as_pgn(export: &ExportedGame, site: &str) -> Result<String, FetchError> {
    let id = export.id.clone();
    if !export.variant.is_crazyhouse() {
        return Err(FetchError::OtherVariant(
            id,
            export.variant.key().to_owned(),
        ));
    }
    // An engine's help in a running game would be cheating.
    if matches!(export.status, Status::Created | Status::Started) {
        return Err(FetchError::Running(id));
    }
    let game = export
        .replay(RuleSet::Lichess)
        .map_err(|error| FetchError::Illegal(id.clone(), printable(&error.to_string(), 200)))?;
    let mode = if export.rated { "Rated" } else { "Casual" };
    let start = Timestamp::try_from(export.started_at()).unwrap_or_default();
    let mut pgn = (Pgn::new(&game).tag("Event", format!("{mode} Crazyhouse game")))
        .tag("Site", format!("{site}/{id}"))
        .tag("Date", start.strftime("%Y.%m.%d"))
        .tag("GameId", &id);
    pgn = match (export.winner, export.status) {
        (Some(Side::White), _) => pgn.result(Some(Color::White)),
        (Some(Side::Black), _) => pgn.result(Some(Color::Black)),
        (None, Status::Aborted | Status::NoStart) => pgn,
        (None, _) => pgn.result(None),
    };
    for (side, player) in ["White", "Black"].into_iter().zip(export.players()) {
        let player = crate::bot::scoresheet::Participant::from(&player.player());
        pgn = pgn.tag(side, &player.name);
        if let Some(rating) = player.rating {
            pgn = pgn.tag(&format!("{side}Elo"), rating);
        }
    }
    if let TimeControl::Clock { limit, increment } = export.time_control() {
        pgn = pgn.tag(
            "TimeControl",
            format!("{}+{}", limit.as_secs(), increment.as_secs()),
        );
    }
    for ply in 0..game.moves().len() {
        if let Some(left) = export.clock_after(ply).map(|time| time.as_secs()) {
            let (hours, minutes, seconds) = (left / 3600, left / 60 % 60, left % 60);
            pgn = pgn.comment(ply, format!("[%clk {hours}:{minutes:02}:{seconds:02}]"));
        }
    }
    Ok(format!("{pgn}\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_is_named_by_its_id_or_any_of_its_links() {
        for text in [
            " sVzqR82A ",
            "sVzqR82Awxyz",
            "lichess.org/sVzqR82A",
            "www.lichess.org/sVzqR82A/",
            "https://lichess.org/sVzqR82Awxyz?a=b/c",
            "http://127.0.0.1:1/sVzqR82A/black#3",
            "https://lichess.org/game/export/sVzqR82A?evals=0",
            "https://lichess.org/embed/game/sVzqR82A",
        ] {
            assert_eq!(GameQuery::game_id(text), "sVzqR82A".parse().ok(), "{text}");
        }
        for text in [
            "",
            "games",
            "game.pgn",
            "a/sVzqR82A",
            "http://abcdefgh",
            "https://lichess.org/@/Zugzwang",
            "https://lichess.org/study/wBild87a/qjfLnydw",
            "lichess.org/tournament/Arena123",
            "éééé",
        ] {
            assert_eq!(GameQuery::game_id(text), None, "{text}");
        }
    }
}
