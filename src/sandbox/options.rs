//! What a sandbox is started with.

use std::time::Duration;

use super::{Quotas, RequestLimit};

/// The bot's account and the server's habits. The default is a BOT account on Lichess's terms.
#[derive(Clone, Debug)]
pub struct Options {
    pub name: String,
    pub token: String,
    pub rating: u32,
    pub is_bot: bool,
    /// An account that has played cannot be upgraded.
    pub has_games: bool,
    /// The token's scopes, separated by commas.
    pub scopes: String,
    pub request_limit: Option<RequestLimit>,
    pub quotas: Quotas,
    /// The time between a stream's empty lines.
    pub keep_alive: Duration,
    /// How long a fallen flag goes unnoticed if no move comes.
    pub flag_grace: Duration,
    /// When a game's stream is reopened, the time from the snapshot to the new subscription. A move
    /// in between reaches neither stream.
    pub reopen_gap: Duration,
    /// After this long, the bot's unanswered real-time challenge turns `offline`.
    pub challenge_expiry: Duration,
    /// Decides ids, random colours and the opponents' choices.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            name: "Dropmate".to_owned(),
            token: "lip_sandbox0nlyT0kenXyZ".to_owned(),
            rating: 2000,
            is_bot: true,
            has_games: false,
            scopes: "bot:play".to_owned(),
            request_limit: Some(RequestLimit::default()),
            quotas: Quotas::default(),
            keep_alive: Duration::from_secs(7),
            flag_grace: Duration::from_secs(2),
            reopen_gap: Duration::from_millis(10),
            challenge_expiry: Duration::from_secs(20),
            seed: 0,
        }
    }
}
