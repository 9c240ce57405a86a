//! Mutation testing: faults that the simulation must be able to catch.

/// A fault that the driver puts in, by tampering with what goes into or comes out of the state
/// machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Regression {
    /// Requests are not paid from a budget.
    NoBudget,
    /// Games are admitted whatever their moves ask of the budget.
    NoAdmissionControl,
    /// A quiet stream is reopened, in place of a look at the list.
    ReopenOnTimer,
    /// A quiet stream is never checked.
    NoWatchdog,
    /// Requests in a game are given up after a second, however slow the link.
    ShortTimeouts,
    /// After a freeze, 30 s are kept back for lag for ever.
    FreezeCountsAsLag,
    /// The first search's move is played, however shallow.
    ShallowMoves,
    /// Lines before `gameFull` are dropped.
    EarlyStateDropped,
    /// Any countdown ends in a claim.
    ClaimWithoutZero,
    /// A cancel, decline or withdrawal is given up when it fails.
    DutiesGivenUp,
    /// A stop leaves only the arenas in which a game is running.
    IdleArenaKept,
    /// Chat that cannot go at once is dropped.
    ChatNotQueued,
    /// The greeting and the first move go out at once.
    NoFirstMoveWait,
    /// A challenge is answered with no regard to others between the same players.
    ChallengerIgnored,
    /// A correspondence game's first stream is as urgent as any other.
    CorrespondenceUrgent,
}
