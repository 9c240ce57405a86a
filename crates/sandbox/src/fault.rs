//! The things that can be made to go wrong.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Endpoint {
    TokenTest,
    Account,
    Upgrade,
    Playing,
    OnlineBots,
    UsersStatus,
    EventStream,
    GameStream,
    Move,
    Abort,
    Resign,
    Draw,
    Takeback,
    ClaimVictory,
    Chat,
    CreateChallenge,
    Accept,
    Decline,
    Cancel,
    ShowArena,
    JoinArena,
    LeaveArena,
    ExportGame,
    ExportGames,
    /// No such path.
    Unknown,
}

/// What happens to one request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An HTML page with this status, and no effect.
    Page(u16),
    /// It takes effect, but the reply is an HTML page with this status.
    PageAfter(u16),
    /// This status and body, and no effect.
    Reply(u16, String),
    /// The proxy's 429, with a `Retry-After` in seconds if one is given.
    TooManyRequests(Option<u64>),
    /// The connection is cut before it takes effect.
    Cut,
    /// It takes effect, then the connection is cut.
    CutAfter,
    /// No effect and no reply, on a connection that stays open.
    Hang,
    /// It takes effect, but no reply comes.
    HangAfter,
    /// It is held up on the way, and lost if the client hangs up meanwhile.
    Delay(Duration),
    /// For a game's stream: the opponent plays this move after the snapshot and before the new
    /// subscription, so that it reaches neither stream.
    MoveInGap(String),
    /// For a game's stream: the opponent plays this move after the subscription, so that its
    /// `gameState` comes before the older `gameFull`.
    MoveBeforeGameFull(String),
}

#[derive(Clone, Copy, Debug)]
pub enum StreamTarget<'a> {
    Events,
    Game(&'a str),
}

/// What happens to an open stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StreamFault {
    /// It ends in good order.
    End,
    /// Its connection is cut in the middle of a line.
    Break,
    /// It stays open and carries nothing more, not even keep-alives.
    Silence,
    /// The next line is lost, while keep-alives go on.
    SkipLine,
    /// The last line is sent again.
    Repeat,
    /// These bytes are sent as they are.
    Raw(Vec<u8>),
}

/// Faults that wait for their requests.
#[derive(Debug, Default)]
pub(super) struct FaultPlan(Vec<PlannedFault>);

#[derive(Debug)]
struct PlannedFault {
    endpoint: Endpoint,
    subject: Option<String>,
    fault: Fault,
    times: usize,
}

impl FaultPlan {
    pub fn add(&mut self, endpoint: Endpoint, subject: Option<&str>, fault: Fault, times: usize) {
        if times > 0 {
            self.0.push(PlannedFault {
                endpoint,
                subject: subject.map(str::to_owned),
                fault,
                times,
            });
        }
    }

    /// The oldest fault planned for such a request.
    pub fn take(&mut self, endpoint: Endpoint, subject: Option<&str>) -> Option<Fault> {
        let index = self.0.iter().position(|planned| {
            planned.endpoint == endpoint
                && (planned.subject.is_none() || planned.subject.as_deref() == subject)
        })?;
        self.0[index].times -= 1;
        Some(match self.0[index].times {
            0 => self.0.remove(index).fault,
            _ => self.0[index].fault.clone(),
        })
    }

    /// Drops the faults planned for one game.
    pub fn forget(&mut self, subject: &str) {
        self.0
            .retain(|planned| planned.subject.as_deref() != Some(subject));
    }
}
