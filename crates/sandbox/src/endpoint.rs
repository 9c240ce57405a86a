//! The routes of the API, by which requests are dispatched and recorded.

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
    ReadChat,
    CreateChallenge,
    Accept,
    Decline,
    Cancel,
    ShowArena,
    JoinArena,
    LeaveArena,
    JoinTeam,
    ExportGame,
    ExportGames,
    /// No such path.
    Unknown,
}
