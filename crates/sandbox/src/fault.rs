//! The faults that a test can inject into a request, as the record names them. `http/faults` carries
//! them out.

#[cfg(feature = "faults")]
use std::time::Duration;

/// Has no values, because this build injects no faults.
#[cfg(not(feature = "faults"))]
#[derive(Clone, Debug)]
pub enum Fault {}

/// What happens to one request.
#[cfg(feature = "faults")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The reply is an HTML page with this status, and the request has no effect.
    Page(u16),
    /// The request takes effect, but the reply is an HTML page with this status.
    PageAfter(u16),
    /// The reply has this status and body, and the request has no effect.
    Reply(u16, String),
    /// The proxy's 429, with a `Retry-After` in seconds if one is given.
    TooManyRequests(Option<u64>),
    /// The connection is cut before the request takes effect.
    Cut,
    /// The request takes effect, then the connection is cut.
    CutAfter,
    /// No effect and no reply, on a connection that stays open.
    Hang,
    /// The request takes effect, but no reply comes.
    HangAfter,
    /// The request is delayed, and is lost if the client hangs up meanwhile.
    Delay(Duration),
    /// For a game's stream: the opponent plays this move after the snapshot and before the new
    /// subscription, so that it reaches neither stream.
    MoveInGap(String),
    /// For a game's stream: the opponent plays this move after the subscription, so that its
    /// `gameState` comes before the older `gameFull`.
    MoveBeforeGameFull(String),
}
