//! What runs have counted, and what they have found wrong.

use std::ops::AddAssign;

/// An invariant that the bot has broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Violation {
    /// A game lost on time that instant replies would have saved.
    AvoidableFlag,
    /// An undisturbed game was aborted or forfeited for want of the bot's first move.
    NoFirstMove,
    /// A minute with as many requests as the budget, or more.
    OverBudget,
    /// A 429 that the bot's own request rate caused.
    RateLimited,
    /// More games at once than `challenge.concurrency`.
    OverConcurrency,
    /// A third game of 30 s + 0 at once, whose moves the limit cannot carry.
    Overloaded,
    HealthyStreamReopened,
    /// The bot ignored a `gameState` that arrived before its stream's `gameFull`.
    StateIgnored,
    /// A win was claimed although the countdown had not reached 0.
    FalseClaim,
    /// A move that was hardly searched, with time in hand.
    UnsearchedMove,
    /// An undisturbed game was played with next to no thinking.
    NoThinking,
    /// Something was sent in a new game before the opponent's stream had opened.
    SentTooSoon,
    /// Two crossed challenges made no game, or two.
    CrossedChallenges,
    /// A challenge was accepted or cancelled long after a newer one had replaced it.
    ReplacedChallengeKept,
    /// A correspondence game's stream was opened while a real-time game waited for its own.
    CorrespondenceFirst,
    ChatDropped,
    /// A slot was held with no game and no challenge behind it.
    SlotLeftOver,
    /// A challenge, a game or an arena was left open.
    LeftOpen,
    /// A challenge was accepted or sent during a pause.
    GameWhilePaused,
    /// An arena was joined before its start, when a kill would leave the bot to forfeit its games.
    JoinedTooSoon,
    /// The server refused a join, as it does during the wait after a withdrawal.
    JoinRefused,
    /// The bot stayed out of a running arena that the operator had named.
    ArenaNotJoined,
    /// The bot stayed in an arena through a pause.
    PausedInArena,
    /// A challenger who had chosen White more often than Black got White again in a rated game.
    WhiteOutOfTurn,
    /// A finished game is missing from the archive, or differs from the server's.
    GameNotArchived,
    /// The journal still has a game that the archive has.
    JournalLeftOver,
    /// The bot exited unasked or with an error, or did not exit when asked.
    WrongExit,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub games: u64,
    pub moves: u64,
    pub requests: u64,
    pub disturbances: u64,
    /// The part of `disturbances` in which the bot was killed and started again.
    pub kills: u64,
    /// Games that reached the archive from the server's export.
    pub caught_up: u64,
    /// The most requests in any minute.
    pub busiest_minute: usize,
    pub flags: u64,
    /// The part of `flags` that the lag would have caused with no disturbance and no thinking.
    pub flags_by_lag_alone: u64,
    /// The part of `flags` in which a long game had used up the request limit.
    pub flags_by_budget: u64,
    /// Move requests that the bot had abandoned, and the server played in a later position.
    pub late_moves: u64,
    /// With the seed and the details.
    pub violations: Vec<(Violation, String)>,
}

impl Findings {
    pub(super) fn check(
        &mut self,
        holds: bool,
        violation: Violation,
        details: impl FnOnce() -> String,
    ) {
        if !holds {
            let details = details();
            tracing::error!("{violation:?}: {details}");
            self.violations.push((violation, details));
        }
    }
}

impl AddAssign for Findings {
    fn add_assign(&mut self, other: Self) {
        self.games += other.games;
        self.moves += other.moves;
        self.requests += other.requests;
        self.disturbances += other.disturbances;
        self.busiest_minute = self.busiest_minute.max(other.busiest_minute);
        self.kills += other.kills;
        self.caught_up += other.caught_up;
        self.flags += other.flags;
        self.flags_by_lag_alone += other.flags_by_lag_alone;
        self.flags_by_budget += other.flags_by_budget;
        self.late_moves += other.late_moves;
        self.violations.extend(other.violations);
    }
}
