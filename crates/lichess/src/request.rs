//! Requests, replies and streamed lines as values, so that the code that decides needs no I/O.

use super::{
    Account, Arena, ArenaEntry, ArenaId, Challenge, ChallengeId, ChatLine, DeclineReason, Error,
    Event, ExportedGame, GameEvent, GameId, GameInfo, GamePage, NewChallenge, Player, Room,
    TeamEntry, TokenInfo, UserId,
};
use dropmate_core::rules::Move;

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Account,
    TokenInfo,
    /// A cheap request that keeps the connection for moves open.
    Ping(UserId),
    Playing,
    OnlineBots,
    /// The names and titles of these users.
    Users(Vec<UserId>),
    ExportGame(GameId),
    /// The newest `max` games that began from `since` to before `until`, in milliseconds since the
    /// Unix epoch.
    ExportGames {
        user: UserId,
        since: u64,
        until: Option<u64>,
        max: usize,
    },
    EventStream,
    GameStream(GameId),
    /// With `draw`, it first offers a draw or accepts a standing offer.
    Move {
        game: GameId,
        mv: Move,
        draw: bool,
    },
    Command(GameId, Command),
    Chat(GameId, Room, String),
    /// The player room of a game, with the lines that were written after its end.
    ReadChat(GameId),
    Accept(ChallengeId),
    Decline(ChallengeId, DeclineReason),
    Cancel(ChallengeId),
    CreateChallenge(UserId, NewChallenge),
    Arena(ArenaId),
    JoinArena(ArenaEntry),
    WithdrawArena(ArenaId),
    JoinTeam(TeamEntry),
}

/// Something to do in a game, other than a move. A 200 does not show that it took effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Abort,
    Resign,
    /// `true` accepts a standing offer, and otherwise makes one.
    Draw(bool),
    /// `true` accepts a standing proposal, and otherwise makes one.
    Takeback(bool),
    ClaimVictory,
}

impl Command {
    pub fn path(self) -> &'static str {
        match self {
            Self::Abort => "abort",
            Self::Resign => "resign",
            Self::Draw(true) => "draw/yes",
            Self::Draw(false) => "draw/no",
            Self::Takeback(true) => "takeback/yes",
            Self::Takeback(false) => "takeback/no",
            Self::ClaimVictory => "claim-victory",
        }
    }
}

/// What a request that succeeded gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// A plain 200, or the head of a stream.
    Done,
    Account(Box<Account>),
    /// `None` if the server does not know the token.
    TokenInfo(Option<TokenInfo>),
    Playing(Vec<GameInfo>),
    OnlineBots(Vec<Account>),
    Users(Vec<Player>),
    Chat(Vec<ChatLine>),
    Game(Box<ExportedGame>),
    Games(GamePage),
    Challenge(Box<Challenge>),
    /// `None` if there is no such arena.
    Arena(Option<Box<Arena>>),
}

macro_rules! expect {
    ($($method:ident: $variant:ident => $payload:ty,)*) => {
        impl Reply {
            $(pub fn $method(self) -> Result<$payload, Error> {
                match self {
                    Self::$variant(payload) => Ok(payload),
                    _ => Err(Error::Malformed("it answers another request".to_owned())),
                }
            })*
        }
    };
}

expect! {
    into_account: Account => Box<Account>,
    into_token_info: TokenInfo => Option<TokenInfo>,
    into_playing: Playing => Vec<GameInfo>,
    into_online_bots: OnlineBots => Vec<Account>,
    into_users: Users => Vec<Player>,
    into_chat: Chat => Vec<ChatLine>,
    into_game: Game => Box<ExportedGame>,
    into_games: Games => GamePage,
    into_challenge: Challenge => Box<Challenge>,
    into_arena: Arena => Option<Box<Arena>>,
}

/// What an open stream gives next.
#[derive(Clone, Debug, PartialEq)]
pub enum StreamItem {
    Event(Box<Event>),
    Game(GameEvent),
    KeepAlive,
    /// One line cannot be read. Later ones are not affected.
    Unreadable(Error),
    /// The server has closed the stream, or it broke with this error.
    End(Option<Error>),
}
