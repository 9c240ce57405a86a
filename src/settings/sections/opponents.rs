//! Whom the bot plays: challenge filters and matchmaking.

use crate::settings::choices::{Clock, Mode, Pace};
use crate::settings::error::echo;
use crate::settings::layer::FILTER_KEYS;
use crate::settings::reader::Reader;
use std::ops::RangeInclusive;
use std::time::Duration;

const DAY: u64 = 86_400;
const MAX_GAMES: usize = 1000;
const MAX_RATING: u32 = 4000;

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
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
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
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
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
