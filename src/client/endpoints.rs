//! The endpoints, one method each.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use reqwest::header::{ACCEPT, CONTENT_TYPE, DATE, RETRY_AFTER, USER_AGENT};
use reqwest::{Method, RequestBuilder, Response, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::server_clock::ServerClock;
use super::transport::{PROGRAM, Transport, transport_error};
use super::{MAX_LINE_BYTES, Stream};
use crate::lichess::{
    Account, Arena, ArenaId, Challenge, ChallengeId, ChatLine, Command, DeclineReason, Error,
    ErrorReply, Event, ExportedGame, GameEvent, GameId, GameInfo, GamePage, NewChallenge, Player,
    Room, TeamEntry, Token, TokenInfo, UserId, chat_line,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// The most that the server lists of our games, and of online bots.
const MAX_PLAYING: usize = 50;
const MAX_BOTS: usize = 512;

/// The earliest `since` that the game export takes, in milliseconds since the Unix epoch.
const MIN_SINCE: u64 = 1_356_998_400_070;

/// A connection to one server with one token. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Client {
    base: Url,
    token: Token,
    timeout: Duration,
    transport: Transport,
    general: reqwest::Client,
    /// Moves have a pool to themselves, so that no stream or chat line takes their warm connection.
    moves: Arc<Mutex<reqwest::Client>>,
    /// Streams never reuse a connection: a stream is often reopened because connections have died.
    streams: reqwest::Client,
    /// Lichess asks for a User-Agent that names the account, which is known once it has been read.
    user_agent: Arc<OnceLock<String>>,
    clock: Arc<ServerClock>,
}

impl Client {
    pub fn new(url: &str, token: Token) -> Result<Self, Error> {
        let base = Url::parse(url.trim()).map_err(|error| Error::Url(error.to_string()))?;
        if !matches!(base.scheme(), "http" | "https") {
            return Err(Error::Url(
                "it must start with https:// or http://".to_owned(),
            ));
        }
        let transport = Transport::new(&base);
        Ok(Self {
            token,
            timeout: DEFAULT_TIMEOUT,
            general: transport.pool(4)?,
            moves: Arc::new(Mutex::new(transport.pool(usize::MAX)?)),
            streams: transport.pool(0)?,
            user_agent: Arc::default(),
            clock: Arc::default(),
            transport,
            base,
        })
    }

    /// Sets the time limit of the requests that do not take their own.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub async fn account(&self) -> Result<Account, Error> {
        let account: Account = self.json(self.get("account")).await?;
        let name = Some(account.username.as_str())
            .filter(|name| name.eq_ignore_ascii_case(account.id.as_str()))
            .unwrap_or(account.id.as_str());
        (self.user_agent).get_or_init(|| format!("{PROGRAM} user:{name}"));
        Ok(account)
    }

    /// The time of day, by the server's last reply if the machine's clock is wrong.
    pub fn server_time(&self) -> SystemTime {
        self.clock.now()
    }

    /// What the token may do, or `None` if the server does not know it.
    pub async fn token_info(&self) -> Result<Option<TokenInfo>, Error> {
        let request = (self.post("token/test").header(CONTENT_TYPE, "text/plain"))
            .body(self.token.secret().to_owned());
        let mut tokens: HashMap<String, Option<TokenInfo>> = self.json(request).await?;
        Ok(tokens.remove(self.token.secret()).flatten())
    }

    /// Makes the account a bot, which cannot be undone.
    pub async fn upgrade(&self) -> Result<(), Error> {
        self.confirm(self.post("bot/account/upgrade")).await
    }

    /// Times a cheap request on the connection that moves use, which also keeps it warm.
    pub async fn ping(&self, user: &UserId) -> Result<Duration, Error> {
        let request = self.request(&self.move_pool(), Method::GET, "users/status");
        let request = request.query(&[("ids", user.as_str())]);
        let start = Instant::now();
        self.json::<Value>(request.timeout(self.timeout)).await?;
        Ok(start.elapsed())
    }

    /// The names and titles of the first 100 of these users. Unknown ones are left out.
    pub async fn users(&self, ids: &[UserId]) -> Result<Vec<Player>, Error> {
        let ids: Vec<_> = ids.iter().take(100).map(UserId::as_str).collect();
        let request = self.get("users/status").query(&[("ids", ids.join(","))]);
        self.json(request).await
    }

    /// Our running games: the 50 most urgent, if there are more.
    pub async fn playing(&self) -> Result<Vec<GameInfo>, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Playing {
            now_playing: Vec<Value>,
        }
        let request = self.get("account/playing").query(&[("nb", MAX_PLAYING)]);
        let games = self.json::<Playing>(request).await?.now_playing.into_iter();
        Ok(games
            .filter_map(|game| GameInfo::deserialize(game).ok())
            .collect())
    }

    pub async fn online_bots(&self) -> Result<Vec<Account>, Error> {
        let request = self.get("bot/online").query(&[("nb", MAX_BOTS)]);
        let bots = self.list(request, MAX_BOTS).await?;
        Ok(bots.into_iter().flatten().collect())
    }

    /// One game, with its clocks.
    pub async fn export_game(&self, id: &GameId) -> Result<ExportedGame, Error> {
        let request = (self.general.get(self.url(&format!("game/export/{id}"))))
            .header(ACCEPT, "application/json")
            .query(&[("clocks", true)]);
        self.json(request.timeout(self.timeout)).await
    }

    /// The newest `max` of a user's finished games, of every variant, that began at `since` or
    /// later and before any `until`. Both are in milliseconds since the Unix epoch.
    ///
    /// A filter such as `perfType` would switch the server to a search index, which lags and goes
    /// by the last move.
    pub async fn export_games(
        &self,
        user: &UserId,
        since: u64,
        until: Option<u64>,
        max: usize,
    ) -> Result<GamePage, Error> {
        let request = (self.get(&format!("games/user/{user}")))
            .header(ACCEPT, "application/x-ndjson")
            .query(&[("clocks", true)])
            .query(&[("since", Some(since.max(MIN_SINCE))), ("until", until)])
            .query(&[("max", max)]);
        let lines = self.list(request, max).await?;
        Ok(GamePage::read(lines, &self.token))
    }

    /// Opens the event stream, which closes any other that is open with this token.
    pub async fn events(&self) -> Result<Stream<Event>, Error> {
        self.open("stream/event", self.timeout).await
    }

    /// Opens a game's stream, waiting at most `timeout` for the head of the reply.
    pub async fn game(&self, id: &GameId, timeout: Duration) -> Result<Stream<GameEvent>, Error> {
        self.open(&format!("bot/game/stream/{id}"), timeout).await
    }

    /// Sends a move once. With `draw`, it first offers a draw or accepts a standing offer.
    pub async fn play(
        &self,
        id: &GameId,
        uci: &str,
        draw: bool,
        timeout: Duration,
    ) -> Result<(), Error> {
        let path = format!("bot/game/{id}/move/{uci}");
        let mut request = self.request(&self.move_pool(), Method::POST, &path);
        if draw {
            request = request.query(&[("offeringDraw", true)]);
        }
        let result = self.confirm(request.timeout(timeout)).await;
        // Replace the pool: whatever silently killed one idle connection has probably killed the
        // others.
        if result == Err(Error::TimedOut)
            && let Ok(fresh) = self.transport.pool(usize::MAX)
        {
            *self.moves.lock().unwrap_or_else(PoisonError::into_inner) = fresh;
        }
        result
    }

    pub async fn command(&self, id: &GameId, command: Command) -> Result<(), Error> {
        let path = format!("bot/game/{id}/{}", command.path());
        self.confirm(self.post(&path)).await
    }

    /// Says a line, cut to the length that the server takes.
    pub async fn chat(&self, id: &GameId, room: Room, text: &str) -> Result<(), Error> {
        let form = [("room", room.key()), ("text", &chat_line(text))];
        let request = self.post(&format!("bot/game/{id}/chat")).form(&form);
        self.confirm(request).await
    }

    /// The lines of a game's player room, oldest first.
    pub async fn read_chat(&self, id: &GameId) -> Result<Vec<ChatLine>, Error> {
        self.json(self.get(&format!("bot/game/{id}/chat"))).await
    }

    pub async fn accept(&self, id: &ChallengeId) -> Result<(), Error> {
        self.confirm(self.post(&format!("challenge/{id}/accept")))
            .await
    }

    pub async fn decline(&self, id: &ChallengeId, reason: DeclineReason) -> Result<(), Error> {
        let request = self.post(&format!("challenge/{id}/decline"));
        self.confirm(request.form(&[("reason", reason.key())]))
            .await
    }

    /// Withdraws our challenge. If it has just been accepted, this aborts the game.
    pub async fn cancel(&self, id: &ChallengeId) -> Result<(), Error> {
        self.confirm(self.post(&format!("challenge/{id}/cancel")))
            .await
    }

    pub async fn create_challenge(
        &self,
        user: &UserId,
        challenge: &NewChallenge,
    ) -> Result<Challenge, Error> {
        let request = self.post(&format!("challenge/{user}"));
        self.json(request.form(&challenge.form())).await
    }

    /// `None` if there is no such arena.
    pub async fn arena(&self, id: &ArenaId) -> Result<Option<Arena>, Error> {
        self.json(self.get(&format!("tournament/{id}"))).await
    }

    /// Joins an arena, or resumes after a pause. From then on a bot is paired, online or not.
    pub async fn join_arena(
        &self,
        id: &ArenaId,
        password: Option<&str>,
        team: Option<&str>,
    ) -> Result<(), Error> {
        let mut form = Vec::new();
        form.extend(password.map(|password| ("password", password)));
        form.extend(team.map(|team| ("team", team)));
        let request = self.post(&format!("tournament/{id}/join"));
        self.confirm(request.form(&form)).await
    }

    pub async fn withdraw_arena(&self, id: &ArenaId) -> Result<(), Error> {
        self.confirm(self.post(&format!("tournament/{id}/withdraw")))
            .await
    }

    /// Joins a team, or files a request if it takes members on request. The reply is the same.
    pub async fn join_team(&self, entry: &TeamEntry) -> Result<(), Error> {
        let form = [("password", &entry.password), ("message", &entry.message)];
        let request = self
            .general
            .post(self.url(&format!("team/{}/join", entry.team)));
        let request = request.bearer_auth(self.token.secret()).form(&form);
        self.confirm(request.timeout(self.timeout)).await
    }

    fn move_pool(&self) -> reqwest::Client {
        (self.moves.lock().unwrap_or_else(PoisonError::into_inner)).clone()
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.request(&self.general, Method::GET, path)
            .timeout(self.timeout)
    }

    fn post(&self, path: &str) -> RequestBuilder {
        self.request(&self.general, Method::POST, path)
            .timeout(self.timeout)
    }

    fn request(&self, pool: &reqwest::Client, method: Method, path: &str) -> RequestBuilder {
        let url = self.url(&format!("api/{path}"));
        pool.request(method, url).bearer_auth(self.token.secret())
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}/{path}",
            self.base.path().trim_end_matches('/')
        ));
        url
    }

    /// Up to `max` lines of a finite NDJSON reply, each of which may be unreadable by itself.
    async fn list<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
        max: usize,
    ) -> Result<Vec<Result<T, Error>>, Error> {
        let response = self.send(request.timeout(3 * self.timeout)).await?;
        let mut stream = Stream::new(response, self.token.clone());
        let mut items = Vec::new();
        while items.len() < max {
            match stream.next().await {
                Some(Err(error)) if !matches!(error, Error::Malformed(_)) => return Err(error),
                Some(line) => items.extend(line.transpose()),
                None => break,
            }
        }
        Ok(items)
    }

    async fn open<T: DeserializeOwned>(
        &self,
        path: &str,
        timeout: Duration,
    ) -> Result<Stream<T>, Error> {
        // reqwest's own time-out would also end the stream, so only the head is timed here.
        let reply = self.send(self.request(&self.streams, Method::GET, path));
        let reply = tokio::time::timeout(timeout, reply).await;
        let response = reply.map_err(|_| Error::TimedOut)??;
        let kind = response.headers().get(CONTENT_TYPE);
        if kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html")) {
            return Err(Error::Malformed(
                "a web page came in place of a stream".to_owned(),
            ));
        }
        Ok(Stream::new(response, self.token.clone()))
    }

    /// Sends a request that returns only "ok". The body is still read, which frees the connection
    /// and distinguishes the API's 200 from a proxy's.
    async fn confirm(&self, request: RequestBuilder) -> Result<(), Error> {
        self.json::<Value>(request).await.map(drop)
    }

    async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Error> {
        let body = read_body(self.send(request).await?).await?;
        serde_json::from_slice(&body).map_err(|cause| Error::malformed(&cause, &self.token))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        let request = match self.user_agent.get() {
            Some(agent) => request.header(USER_AGENT, agent),
            None => request,
        };
        let response = request.send().await.map_err(transport_error)?;
        let status = response.status();
        if status.is_success() {
            if let Some(date) = response.headers().get(DATE) {
                self.clock.set(date.to_str().unwrap_or_default());
            }
            return Ok(response);
        }
        let headers = response.headers().clone();
        let body = read_body(response).await.unwrap_or_default();
        let header = |name| headers.get(name)?.to_str().ok();
        let reply = ErrorReply {
            status: status.as_u16(),
            content_type: header(CONTENT_TYPE),
            retry_after: header(RETRY_AFTER),
            body: &body,
        };
        Err(Error::from_reply(&reply, &self.token))
    }
}

pub(super) async fn read_body(mut response: Response) -> Result<Vec<u8>, Error> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(transport_error)? {
        if body.len() + chunk.len() > MAX_LINE_BYTES {
            return Err(Error::Malformed(format!(
                "it is longer than {MAX_LINE_BYTES} bytes"
            )));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(url: &str) -> Result<Client, Error> {
        Client::new(url, Token::new("lip_secret").unwrap())
    }

    #[test]
    fn paths_go_under_the_base_url() {
        for (base, expected) in [
            ("http://127.0.0.1:1", "http://127.0.0.1:1/api/move/P@e4"),
            (
                " http://127.0.0.1:1/proxy/ ",
                "http://127.0.0.1:1/proxy/api/move/P@e4",
            ),
        ] {
            let request = client(base).unwrap().post("move/P@e4").build().unwrap();
            assert_eq!(request.url().as_str(), expected);
            assert!(!format!("{request:?}").contains("lip_secret"));
        }
    }

    #[test]
    fn only_web_addresses_are_servers() {
        for url in ["", "lichess.org", "localhost:8080", "ftp://127.0.0.1"] {
            assert!(matches!(client(url), Err(Error::Url(_))), "{url}");
        }
    }
}
