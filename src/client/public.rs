//! Fetches anybody's finished games as PGN. This client has no token, so it cannot send one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use reqwest::header::ACCEPT;
use reqwest::{Response, StatusCode, Url};
use tokio::sync::Mutex;

use super::transport::{Transport, proxy_error, transport_error};
use super::{LineReader, NdjsonLine};
use crate::lichess::{Error, ExportedGame, GameId, Side, Status, TimeControl, UserId, printable};
use crate::rules::{Color, Pgn, RuleSet};

/// The most games of a user that are fetched at once. The server sends 20 a second.
pub const MAX_FETCHED_GAMES: usize = 300;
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
                let mut parts = path.split_once('/')?.1.rsplit('/');
                parts.find(|&part| !matches!(part, "" | "white" | "black"))?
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
        let site = self.base.as_str().trim_end_matches('/');
        let (request, wanted, subject) = match query {
            GameQuery::Game(id) => {
                let request = self.pool.get(format!("{site}/game/export/{id}"));
                (request.header(ACCEPT, "application/json"), 1, "game")
            }
            GameQuery::User { name, last } => {
                let last = (*last).clamp(1, MAX_FETCHED_GAMES);
                let request = (self.pool.get(format!("{site}/api/games/user/{name}")))
                    .header(ACCEPT, "application/x-ndjson")
                    .query(&[("perfType", "crazyhouse"), ("max", &last.to_string())]);
                (request, last, "user")
            }
        };
        let request = request.query(&[("clocks", true)]).timeout(TIMEOUT);
        let response = request.send().await.map_err(transport_error)?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Err(FetchError::NotFound(subject)),
            StatusCode::TOO_MANY_REQUESTS => {
                *limited_at = Some(Instant::now());
                return Err(FetchError::RateLimited);
            }
            status => return Err(Error::Server(status.as_u16()).into()),
        }
        let games = read_games(response, wanted).await?;
        if games.is_empty() {
            return Err(FetchError::NoGames);
        }
        // The address goes into the games' tags, and may hold a proxy's password.
        let site = self.base.origin().ascii_serialization();
        games.iter().map(|game| as_pgn(game, &site)).collect()
    }
}

/// Stops after `wanted` games, since the server rounds a filtered list up to a whole page.
async fn read_games(mut response: Response, wanted: usize) -> Result<Vec<ExportedGame>, Error> {
    let (mut lines, mut games, mut has_ended) = (LineReader::default(), Vec::new(), false);
    while games.len() < wanted {
        match lines.next_line() {
            Some(NdjsonLine::Item(game)) => games.push(game),
            Some(NdjsonLine::KeepAlive) => {}
            Some(_) => return Err(Error::Malformed("it is not a game".to_owned())),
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
        ] {
            assert_eq!(GameQuery::game_id(text), "sVzqR82A".parse().ok(), "{text}");
        }
        for text in [
            "",
            "games",
            "game.pgn",
            "a/sVzqR82A",
            "http://abcdefgh",
            "éééé",
        ] {
            assert_eq!(GameQuery::game_id(text), None, "{text}");
        }
    }
}
