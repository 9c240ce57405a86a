//! What the server has seen, for tests to judge the bot by.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::{Challenge, Endpoint, Fault, Referee};
use dropmate_core::rules::Color;

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// In order of arrival.
    pub requests: Vec<Request>,
    pub challenges: BTreeMap<String, ChallengeRecord>,
    pub games: BTreeMap<String, GameRecord>,
    /// Whether the account has the BOT title.
    pub is_bot: bool,
    /// The arenas that the bot is in.
    pub arenas: Vec<String>,
    /// The teams that the bot is a member of, and those that it has asked to join.
    pub teams: BTreeSet<String>,
    pub team_requests: BTreeSet<String>,
    /// Arena games in which the bot made no first move. Each counts towards a ban.
    pub forfeits: usize,
    pub event_stream_open: bool,
    /// TCP connections accepted so far.
    pub connections: usize,
    /// The most games that have been live at once.
    pub most_games: usize,
}

impl Record {
    pub fn requests_to(&self, endpoint: Endpoint) -> impl Iterator<Item = &Request> {
        self.requests
            .iter()
            .filter(move |request| request.endpoint == endpoint)
    }

    pub fn count(&self, endpoint: Endpoint) -> usize {
        self.requests_to(endpoint).count()
    }

    /// The requests that got a 429, for whatever reason.
    pub fn rate_limited(&self) -> impl Iterator<Item = &Request> {
        (self.requests.iter()).filter(|request| request.status == Some(429))
    }

    pub fn live_games(&self) -> impl Iterator<Item = &GameRecord> {
        self.games.values().filter(|game| game.referee.is_live())
    }

    /// The game that a challenge became, or the game with this id.
    pub fn game(&self, id: &str) -> Option<&GameRecord> {
        let started = self
            .challenges
            .get(id)
            .and_then(|challenge| challenge.game.as_deref());
        self.games.get(started.unwrap_or(id))
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub at: Instant,
    pub endpoint: Endpoint,
    /// The path and query, as sent.
    pub path: String,
    /// The game, challenge, user or arena that the path names.
    pub subject: Option<String>,
    pub user_agent: Option<String>,
    /// Which TCP connection carried it, counting from 1.
    pub connection: usize,
    pub fault: Option<Fault>,
    /// The reply's status. `None` while there is no reply, which a fault can prevent altogether.
    pub status: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChallengeStatus {
    Pending,
    Accepted,
    Declined,
    Canceled,
}

#[derive(Clone, Debug)]
pub struct ChallengeRecord {
    pub id: String,
    pub terms: Challenge,
    /// Sent by the bot.
    pub outgoing: bool,
    pub bot_color: Color,
    pub created: Instant,
    /// When the challenge's status turns `offline`, if it is still pending. It can be accepted
    /// after that.
    pub offline_at: Option<Instant>,
    pub status: ChallengeStatus,
    /// The reason key in lower case, as the server keeps it.
    pub decline_reason: Option<String>,
    /// The id of the newer challenge that cancelled it.
    pub replaced_by: Option<String>,
    /// The id of the game that it became.
    pub game: Option<String>,
}

impl ChallengeRecord {
    pub fn is_offline(&self, now: Instant) -> bool {
        let expired = self.offline_at.is_some_and(|at| now >= at);
        expired && self.status == ChallengeStatus::Pending
    }

    /// Whether it names the bot as its recipient, which an open challenge does not.
    pub fn is_incoming(&self) -> bool {
        !self.outgoing && !self.terms.open
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChatLine {
    /// `player` or `spectator`.
    pub room: String,
    pub user: String,
    pub text: String,
    pub by_bot: bool,
    /// The opponent sees the player room once its stream is open, and never in an arena.
    pub seen_by_opponent: bool,
}

/// A move by the bot that the referee accepted.
#[derive(Clone, Copy, Debug)]
pub struct BotMove {
    /// The time from the start of the bot's turn to the move's arrival.
    pub delay: Duration,
    /// The time left on the bot's clock, before the increment.
    pub left: Duration,
}

#[derive(Clone, Debug)]
pub struct GameRecord {
    pub id: String,
    /// The game's id followed by four characters that only the bot is told.
    pub full_id: String,
    pub terms: Challenge,
    pub bot_color: Color,
    pub referee: Referee,
    pub started: Instant,
    /// In epoch milliseconds, by the server's wall clock.
    pub created_at: u64,
    pub last_move_at: u64,
    pub ended_at: Option<u64>,
    /// The bot's rating at the start of the game.
    pub bot_rating: u32,
    /// What the bot gained, and its opponent lost, by a rated game that has a result.
    pub rating_diff: Option<i32>,
    pub chat: Vec<ChatLine>,
    /// The bot's lines that were dropped for holding a link.
    pub dropped_chat: Vec<String>,
    /// People's lines that the flood check dropped.
    pub flooded_chat: Vec<String>,
    /// From the start of the game to the bot's first move, chat line or other command.
    pub first_command_after: Option<Duration>,
    /// Whether the bot moved before the opponent's stream was open. The opponent then never sees
    /// the move, and never replies.
    pub opponent_missed_move: bool,
    pub bot_moves: Vec<BotMove>,
    /// Moves by the bot, on its turn, that were malformed or against the rules.
    pub illegal_moves: Vec<String>,
    /// Moves that arrived for a position which the server had not yet shown to the bot.
    pub blind_moves: Vec<String>,
    /// Moves that arrived on the opponent's turn or after the end.
    pub untimely_moves: usize,
    pub stream_open: bool,
    /// How often its stream has been opened.
    pub stream_opens: usize,
    /// When the win can be claimed, if the opponent has left.
    pub claimable_at: Option<Instant>,
    /// The id of an accepted rematch.
    pub rematch: Option<String>,
    /// Whether the bot has been sent the present position.
    pub(super) shown: bool,
    /// When `opponentGone` was last sent.
    pub(super) gone_announced_at: Instant,
}

impl GameRecord {
    pub fn is_bots_turn(&self) -> bool {
        self.referee.is_live() && self.referee.turn() == self.bot_color
    }

    pub fn is_opponents_turn(&self) -> bool {
        self.referee.is_live() && self.referee.turn() != self.bot_color
    }

    /// Whether the opponent's game stream is open, which takes `opponent_gap` from the start.
    pub fn is_opponent_connected(&self, now: Instant) -> bool {
        now >= self.started + self.terms.opponent_gap
    }

    /// What the bot has said, in either room.
    pub fn bot_chat(&self) -> impl Iterator<Item = &ChatLine> {
        self.chat.iter().filter(|line| line.by_bot)
    }
}
