//! What a sandbox is started with.

use std::time::Duration;

use super::{Quotas, RequestLimit};

/// The bot's account and the server's behaviour. The default is a BOT account, with Lichess's
/// limits and delays.
#[derive(Clone, Debug)]
pub struct Options {
    pub name: String,
    pub token: String,
    pub rating: u32,
    /// Rated crazyhouse games played. With none, the rating is provisional.
    pub rated_games: u32,
    pub is_bot: bool,
    /// An account that has played cannot be upgraded.
    pub has_games: bool,
    /// The biography in the profile. A bot without one is missing from the list of online bots.
    pub bio: Option<String>,
    /// Whether the preferences allow takebacks and added time. An upgrade turns both off.
    pub allows_takebacks: bool,
    /// When the token says that it expires, in epoch milliseconds.
    pub token_expires: Option<u64>,
    /// The token's scopes, separated by commas.
    pub scopes: String,
    pub request_limit: Option<RequestLimit>,
    pub quotas: Quotas,
    /// The time between a stream's empty lines.
    pub keep_alive: Duration,
    /// How long after a clock runs out the server ends the game, if no move comes first.
    pub flag_grace: Duration,
    /// The time between taking a game's `gameFull` and subscribing its new stream. A move made in
    /// this gap is sent on no stream.
    pub stream_gap: Duration,
    /// After this long, an unanswered real-time challenge that nobody keeps alive turns `offline`.
    pub challenge_expiry: Duration,
    /// Whether a person's chat line is dropped if it is like one of their last two.
    pub flood_check: bool,
    /// How long a finished game takes to reach the search index.
    pub index_lag: Duration,
    /// How long `join` is refused after a first withdrawal from a running arena.
    pub arena_pause: Duration,
    /// How far the server's wall clock is ahead of the machine's.
    pub clock_offset_millis: i64,
    /// Whether the server's time stands still, except in [`Sandbox::advance`](super::Sandbox::advance).
    #[cfg(feature = "faults")]
    pub manual_time: bool,
    /// Decides ids, random colours and the opponents' choices.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            name: "Dropmate".to_owned(),
            token: "lip_sandbox0nlyT0kenXyZ".to_owned(),
            rating: 2000,
            rated_games: 100,
            is_bot: true,
            has_games: false,
            bio: Some("Plays crazyhouse.".to_owned()),
            allows_takebacks: false,
            token_expires: None,
            scopes: "bot:play".to_owned(),
            request_limit: Some(RequestLimit::default()),
            quotas: Quotas::default(),
            keep_alive: Duration::from_secs(7),
            flag_grace: Duration::from_secs(2),
            stream_gap: Duration::from_millis(10),
            challenge_expiry: Duration::from_secs(20),
            flood_check: true,
            index_lag: Duration::from_secs(300),
            arena_pause: Duration::from_secs(10),
            clock_offset_millis: 0,
            #[cfg(feature = "faults")]
            manual_time: false,
            seed: 0,
        }
    }
}
