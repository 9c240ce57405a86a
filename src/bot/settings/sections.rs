//! The sections of the settings, each with the limits of its values.

use super::choices::{Clock, LogFormat, LogLevel, Mode, Pace};
use super::error::{echo, may_be_secret};
use super::layer::FILTER_KEYS;
use super::reader::Reader;
use super::text;
use crate::lichess::Token;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::time::Duration;

const DAY: u64 = 86_400;
const MAX_GAMES: usize = 1000;
const MAX_RATING: u32 = 4000;

/// `[lichess]`
#[derive(Clone, Debug)]
pub struct LichessSettings {
    /// Without a trailing slash.
    pub url: String,
    /// From a variable, the file or `token_file`.
    pub token: Option<Token>,
    /// Whether long runs of instant moves are slowed to stay under the server's request limit.
    pub pace_moves: bool,
}

impl LichessSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        LichessSettings {
            url: r.parsed("lichess.url", server_url),
            token: read_token(r),
            pace_moves: r.flag("lichess.pace_moves"),
        }
    }
}

fn server_url(text: &str) -> Result<String, String> {
    let url = reqwest::Url::parse(text).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    });
    let url = url.ok_or("must be a plain address such as https://lichess.org")?;
    if url.scheme() == "http" && url.host_str() == Some("lichess.org") {
        return Err("must begin with https://, or the token would travel unencrypted".into());
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// A variable beats the file, whichever of the two keys each of them sets.
fn read_token(r: &mut Reader) -> Option<Token> {
    const INLINE: &str = "lichess.token";
    const FILE: &str = "lichess.token_file";
    let inline = r.raw(INLINE);
    let has_file = !r.raw(FILE).is_empty();
    let has_token = has_file || !inline.is_empty();
    r.show(INLINE, if has_token { "<hidden>" } else { "" });
    let path = r.path_or(FILE, None);
    let inline_wins = !inline.is_empty() && (r.is_from_variable(INLINE) || !has_file);
    let (key, text) = if inline_wins {
        (INLINE, Ok(inline))
    } else if !inline.is_empty() && !r.is_from_variable(FILE) {
        (FILE, Err("is set as well as `token`; keep one".to_owned()))
    } else {
        let path = path?;
        let name = match path.file_name().map(|name| name.to_string_lossy()) {
            Some(name) if may_be_secret(&name) => "the file (a token belongs in `token`)".into(),
            _ => path.display().to_string(),
        };
        (FILE, text::read(&path).map_err(|e| format!("{name} {e}")))
    };
    let token = text.and_then(|text| Token::new(text.trim()).map_err(|error| error.to_string()));
    token.map_err(|problem| r.refuse(key, problem)).ok()
}

/// `[challenge]`
#[derive(Clone, Debug)]
pub struct ChallengeSettings {
    /// Real-time games at once.
    pub concurrency: usize,
    /// Slots that bots never take.
    pub games_reserved_for_humans: usize,
    pub accept_bot: bool,
    pub only_bot: bool,
    pub queue_size: usize,
    /// How long a challenge may wait for a slot.
    pub queue_time: Duration,
    /// User ids that go to the front of the queue.
    pub priority_list: Vec<String>,
    pub human: Filter,
    pub bot: Filter,
}

impl ChallengeSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        let concurrency = r.number("challenge.concurrency", 1..=MAX_GAMES);
        let reserved = r.number("challenge.games_reserved_for_humans", 0..=concurrency);
        let accept_bot = r.flag("challenge.accept_bot");
        let only_bot = r.flag("challenge.only_bot");
        if only_bot && !accept_bot {
            let problem = "leaves nobody to play while challenge.accept_bot is false";
            r.refuse("challenge.only_bot", problem);
        }
        let queue_size = r.number("challenge.queue_size", 0..=MAX_GAMES);
        let queue_time = r.seconds("challenge.queue_time", 1..=DAY);
        let priority_list = r.list("challenge.priority_list", user_id);
        let [_, human, bot] =
            ["challenge", "challenge.human", "challenge.bot"].map(|name| Filter::read(r, name));
        ChallengeSettings {
            concurrency,
            games_reserved_for_humans: reserved,
            accept_bot,
            only_bot,
            queue_size,
            queue_time,
            priority_list,
            human,
            bot,
        }
    }

    /// The filter for one kind of opponent.
    pub fn filter(&self, is_bot: bool) -> &Filter {
        if is_bot { &self.bot } else { &self.human }
    }
}

/// What one kind of opponent may ask for: `[challenge]` with its own subsection on top.
#[derive(Clone, Debug)]
pub struct Filter {
    pub time_controls: Vec<Pace>,
    pub modes: Vec<Mode>,
    /// Seconds.
    pub base: RangeInclusive<u32>,
    /// Seconds.
    pub increment: RangeInclusive<u32>,
    pub bullet_requires_increment: bool,
    pub days: RangeInclusive<u32>,
    pub rating: RangeInclusive<u32>,
    pub rating_difference: u32,
    /// User ids.
    pub block_list: Vec<String>,
    /// User ids; if there are any, nobody else is played.
    pub allow_list: Vec<String>,
    pub max_simultaneous_games_per_user: usize,
    /// The full key behind each value.
    keys: Vec<String>,
}

impl Filter {
    fn read(r: &mut Reader, section: &str) -> Self {
        let key = |name: &str| format!("{section}.{name}");
        Filter {
            time_controls: r.choices(&key("time_controls")),
            modes: r.choices(&key("modes")),
            base: r.range(section, "base", 0..=DAY as u32),
            increment: r.range(section, "increment", 0..=3600),
            bullet_requires_increment: r.flag(&key("bullet_requires_increment")),
            days: r.range(section, "days", 1..=365),
            rating: r.range(section, "rating", 0..=MAX_RATING),
            rating_difference: r.number(&key("rating_difference"), 0..=MAX_RATING),
            block_list: r.list(&key("block_list"), user_id),
            allow_list: r.list(&key("allow_list"), user_id),
            max_simultaneous_games_per_user: r
                .number(&key("max_simultaneous_games_per_user"), 1..=MAX_GAMES),
            keys: FILTER_KEYS.map(|name| r.source_key(&key(name))).into(),
        }
    }

    /// The key that the operator would edit to change `name`, such as `challenge.bot.min_base`.
    pub fn key(&self, name: &str) -> String {
        let index = FILTER_KEYS.iter().position(|known| *known == name);
        index.map_or_else(|| format!("challenge.{name}"), |i| self.keys[i].clone())
    }
}

fn user_id(text: &str) -> Result<String, String> {
    let name = text.trim_start_matches('@');
    let fits = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if (1..=30).contains(&name.len()) && name.chars().all(fits) {
        Ok(name.to_ascii_lowercase())
    } else {
        Err(format!("`{}` is not a Lichess user name", echo(text)))
    }
}

/// `[engine]`
#[derive(Clone, Copy, Debug)]
pub struct EngineSettings {
    /// Search threads for the whole process; at least 1.
    pub threads: usize,
    /// Table memory for the whole process.
    pub hash_mb: usize,
    pub ponder: bool,
    pub book: bool,
    /// Kept back from each move on top of the measured lag.
    pub move_overhead: Duration,
    pub first_move_time: Duration,
    /// A cap on the search for any one move.
    pub max_move_time: Option<Duration>,
}

impl EngineSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        EngineSettings {
            threads: match r.number("engine.threads", 0..=1024) {
                0 => std::thread::available_parallelism().map_or(1, usize::from),
                threads => threads,
            },
            hash_mb: r.number("engine.hash_mb", 1..=65_536),
            ponder: r.flag("engine.ponder"),
            book: r.flag("engine.book"),
            move_overhead: r.millis("engine.move_overhead", 0..=10_000),
            first_move_time: r.millis("engine.first_move_time", 1..=1500),
            max_move_time: Some(r.millis("engine.max_move_time", 0..=3_600_000))
                .filter(|cap| !cap.is_zero()),
        }
    }
}

/// `[game]`
#[derive(Clone, Copy, Debug)]
pub struct GameSettings {
    /// How long a bot may take over its first move.
    pub abort_time: Duration,
    pub abort_time_human: Duration,
    pub max_takebacks_accepted: u32,
}

impl GameSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        GameSettings {
            abort_time: r.seconds("game.abort_time", 1..=3600),
            abort_time_human: r.seconds("game.abort_time_human", 1..=3600),
            max_takebacks_accepted: r.number("game.max_takebacks_accepted", 0..=1000),
        }
    }
}

/// `[correspondence]`, which covers unlimited games too.
#[derive(Clone, Copy, Debug)]
pub struct CorrespondenceSettings {
    pub concurrency: usize,
    pub move_time: Duration,
}

impl CorrespondenceSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        CorrespondenceSettings {
            concurrency: r.number("correspondence.concurrency", 1..=200),
            move_time: r.seconds("correspondence.move_time", 1..=3600),
        }
    }
}

/// `[draw_or_resign]`; scores are centipawns from our side.
#[derive(Clone, Copy, Debug)]
pub struct DrawResignSettings {
    pub accept_draw_enabled: bool,
    pub offer_draw_enabled: bool,
    pub offer_draw_score: i32,
    pub offer_draw_moves: usize,
    pub offer_draw_after_move: u32,
    pub resign_enabled: bool,
    pub resign_score: i32,
    pub resign_moves: usize,
    pub resign_to_humans: bool,
}

impl DrawResignSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        DrawResignSettings {
            accept_draw_enabled: r.flag("draw_or_resign.accept_draw_enabled"),
            offer_draw_enabled: r.flag("draw_or_resign.offer_draw_enabled"),
            offer_draw_score: r.number("draw_or_resign.offer_draw_score", 0..=100_000),
            offer_draw_moves: r.number("draw_or_resign.offer_draw_moves", 1..=300),
            offer_draw_after_move: r.number("draw_or_resign.offer_draw_after_move", 0..=300),
            resign_enabled: r.flag("draw_or_resign.resign_enabled"),
            resign_score: r.number("draw_or_resign.resign_score", -100_000..=-1),
            resign_moves: r.number("draw_or_resign.resign_moves", 1..=300),
            resign_to_humans: r.flag("draw_or_resign.resign_to_humans"),
        }
    }
}

/// `[greeting]`; an empty line is not sent.
#[derive(Clone, Debug)]
pub struct GreetingSettings {
    pub hello: String,
    pub goodbye: String,
    pub hello_spectators: String,
    pub goodbye_spectators: String,
}

impl GreetingSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        GreetingSettings {
            hello: r.parsed("greeting.hello", greeting),
            goodbye: r.parsed("greeting.goodbye", greeting),
            hello_spectators: r.parsed("greeting.hello_spectators", greeting),
            goodbye_spectators: r.parsed("greeting.goodbye_spectators", greeting),
        }
    }
}

/// Refuses what Lichess would refuse or drop without a word.
fn greeting(text: &str) -> Result<String, String> {
    let bare = text.replace("{me}", "").replace("{opponent}", "");
    let lower = text.to_lowercase();
    let ends_a_name = |suffix| {
        lower.match_indices(suffix).any(|(at, found): (_, &str)| {
            lower[..at].ends_with(char::is_alphanumeric)
                && !lower[at + found.len()..].starts_with(char::is_alphanumeric)
        })
    };
    if text.encode_utf16().count() > 140 {
        Err("is longer than the 140 characters that a chat line holds".into())
    } else if bare.contains('{') && bare.contains('}') {
        Err("has an unknown placeholder; use {me} or {opponent}".into())
    } else if lower.contains("://") || [".com", ".org", ".edu"].into_iter().any(ends_a_name) {
        Err("holds a link, and Lichess drops a bot's chat lines that do".into())
    } else {
        Ok(text.to_owned())
    }
}

/// `[chat]`
#[derive(Clone, Copy, Debug)]
pub struct ChatSettings {
    pub commands: bool,
    pub turning_point: bool,
}

impl ChatSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        ChatSettings {
            commands: r.flag("chat.commands"),
            turning_point: r.flag("chat.turning_point"),
        }
    }
}

/// `[levels]`
#[derive(Clone, Copy, Debug)]
pub struct LevelSettings {
    /// Whether a person may choose a level in a casual game.
    pub enabled: bool,
    /// The level, from 1 to 8, at which a casual game against a person starts.
    pub default: u8,
}

impl LevelSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        LevelSettings {
            enabled: r.flag("levels.enabled"),
            default: r.number("levels.default", 1..=8),
        }
    }
}

/// `[matchmaking]`
#[derive(Clone, Debug)]
pub struct MatchmakingSettings {
    pub enabled: bool,
    /// How long the bot is without a game before it looks for one.
    pub idle_time: Duration,
    /// How long our challenge stands before it is cancelled.
    pub answer_time: Duration,
    /// Not empty while matchmaking is enabled.
    pub clocks: Vec<Clock>,
    /// Not empty while matchmaking is enabled.
    pub modes: Vec<Mode>,
    pub rating_difference: u32,
    pub max_games_per_day: usize,
}

impl MatchmakingSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        let clock = |text: &str| (text.parse()).map_err(|why| format!("`{}`: {why}", echo(text)));
        let settings = MatchmakingSettings {
            enabled: r.flag("matchmaking.enabled"),
            idle_time: r.seconds("matchmaking.idle_time", 0..=DAY),
            answer_time: r.seconds("matchmaking.answer_time", 1..=25),
            clocks: r.list("matchmaking.clocks", clock),
            modes: r.choices("matchmaking.modes"),
            rating_difference: r.number("matchmaking.rating_difference", 0..=MAX_RATING),
            max_games_per_day: r.number("matchmaking.max_games_per_day", 1..=100),
        };
        for (key, is_empty) in [
            ("matchmaking.clocks", settings.clocks.is_empty()),
            ("matchmaking.modes", settings.modes.is_empty()),
        ] {
            if settings.enabled && is_empty {
                r.refuse(key, "needs a valid entry while matchmaking is enabled");
            }
        }
        settings
    }
}

/// `[status]`
#[derive(Clone, Debug)]
pub struct StatusSettings {
    /// `None` turns the listener off.
    pub listen: Option<SocketAddr>,
    /// Further values of the `Host` header, in lower case, each `name` or `name:port`.
    pub allowed_hosts: Vec<String>,
}

impl StatusSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        StatusSettings {
            listen: r.parsed("status.listen", listen_address),
            allowed_hosts: r.list("status.allowed_hosts", host),
        }
    }
}

fn listen_address(text: &str) -> Result<Option<SocketAddr>, String> {
    let text = text.to_lowercase();
    if matches!(text.as_str(), "" | "off" | "false") {
        return Ok(None);
    }
    let port = text.strip_prefix("localhost:").unwrap_or(&text).parse();
    let local = port.map(|port| SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), port));
    local.or_else(|_| text.parse()).map(Some).map_err(|_| {
        let found = echo(&text);
        format!("must be an IP address and a port, such as 127.0.0.1:9663, or off; not `{found}`")
    })
}

fn host(text: &str) -> Result<String, String> {
    let lower = text.to_lowercase();
    let bare = lower.split_once("://").map_or(&*lower, |(_, rest)| rest);
    let bare = bare.trim_end_matches('/');
    let fits = |c: char| c.is_ascii_alphanumeric() || "-._:[]".contains(c);
    if !bare.is_empty() && bare.chars().all(fits) {
        Ok(bare.to_owned())
    } else {
        let found = echo(text);
        Err(format!("`{found}` is not a host such as bot.example.org"))
    }
}

/// `[log]`
#[derive(Clone, Copy, Debug)]
pub struct LogSettings {
    pub level: LogLevel,
    pub format: LogFormat,
}

impl LogSettings {
    pub(super) fn read(r: &mut Reader) -> Self {
        LogSettings {
            level: r.choice("log.level"),
            format: r.choice("log.format"),
        }
    }
}
