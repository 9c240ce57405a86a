//! The game as the server last described it.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use dropmate_core::rules::{Color, Game, MoveListError, Position};
use dropmate_lichess::{
    ArenaId, GameFull, GameId, GameInfo, GameState, MAX_PLIES, Player, Side, TimeControl,
};

#[derive(Debug, thiserror::Error)]
pub(super) enum MovesError {
    #[error("the game has more than {MAX_PLIES} plies")]
    TooMany,
    #[error("its moves cannot be replayed: {0}")]
    Illegal(#[from] MoveListError),
}

/// How a move list relates to the one that we had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Same,
    Extended,
    /// A takeback, or an old state sent again.
    Rewound,
}

#[derive(Debug)]
pub(super) struct Board {
    pub id: GameId,
    pub us: Color,
    pub me: Player,
    pub opponent: Player,
    pub rated: bool,
    pub time_control: TimeControl,
    pub arena: Option<ArenaId>,
    pub created_at: SystemTime,
    pub game: Arc<Game>,
    /// The last `gameState`. Its clocks are the readings at `confirmed`.
    pub state: GameState,
    /// When `state` arrived.
    pub confirmed: Instant,
    /// When the current position first arrived.
    pub turn_began: Instant,
    /// The larger of the two clocks at `turn_began`. Within that time someone must move or lose on
    /// time, even if we miss the event.
    pub longest_clock: Duration,
}

impl Board {
    /// A board with no moves yet; [`Board::adopt`] brings it up to date.
    pub fn new(id: GameId, full: &GameFull, us: Color, start: Position, now: Instant) -> Self {
        let created = full.created_at.map(Duration::from_millis);
        Self {
            id,
            us,
            me: by_color(us, &full.white, &full.black).clone(),
            opponent: by_color(!us, &full.white, &full.black).clone(),
            rated: full.rated,
            time_control: full.time_control(),
            arena: full.tournament_id.clone(),
            created_at: (created.and_then(|since| SystemTime::UNIX_EPOCH.checked_add(since)))
                .unwrap_or(SystemTime::UNIX_EPOCH),
            game: Arc::new(Game::new(start)),
            state: GameState {
                moves: String::new(),
                ..full.state.clone()
            },
            confirmed: now,
            turn_began: now,
            longest_clock: full.state.wtime.max(full.state.btime),
        }
    }

    /// Replays a move list. If it extends ours, only the new moves are played.
    pub fn replay(&self, moves: &str) -> Result<(Arc<Game>, Change), MovesError> {
        if moves == self.state.moves {
            return Ok((Arc::clone(&self.game), Change::Same));
        }
        if moves.split_ascii_whitespace().nth(MAX_PLIES).is_some() {
            return Err(MovesError::TooMany);
        }
        let rest = moves
            .strip_prefix(&self.state.moves)
            .filter(|rest| rest.starts_with(' '));
        let game = match rest.and_then(|rest| self.continued(rest)) {
            Some(game) => game,
            None => Game::from_uci(self.game.positions()[0], moves)?,
        };
        let change = match game.moves().strip_prefix(self.game.moves()) {
            Some([]) => Change::Same,
            Some(_) => Change::Extended,
            None => Change::Rewound,
        };
        Ok((Arc::new(game), change))
    }

    fn continued(&self, rest: &str) -> Option<Game> {
        let mut game = Game::clone(&self.game);
        for text in rest.split_ascii_whitespace() {
            game.play(game.position().parse_uci(text).ok()?).ok()?;
        }
        Some(game)
    }

    pub fn adopt(&mut self, game: Arc<Game>, change: Change, state: GameState, now: Instant) {
        let estimate = self.remaining(self.us, now);
        (self.game, self.state, self.confirmed) = (game, state, now);
        if change != Change::Same {
            self.turn_began = now;
            self.longest_clock = self.state.wtime.max(self.state.btime);
        } else if self.running_clock() == Some(self.us) {
            // A repeated state has an old clock, and must not make us think that we have more time.
            self.limit_our_clock(estimate);
        }
    }

    pub fn limit_our_clock(&mut self, most: Duration) {
        let ours = by_color(self.us, &mut self.state.wtime, &mut self.state.btime);
        *ours = most.min(*ours);
    }

    /// Whether an entry in the list of our games shows our position, if it shows enough to tell.
    pub fn matches(&self, entry: &GameInfo) -> Option<bool> {
        // Compares the board alone, since pockets and the marks of promoted pieces have several
        // spellings in FEN.
        fn placement(fen: &str) -> impl Iterator<Item = char> {
            let ranks = fen
                .split([' ', '['])
                .next()
                .unwrap_or("")
                .split('/')
                .take(8);
            ranks.flat_map(str::chars).filter(|&c| c != '~')
        }
        let ours = self.game.position().fen();
        let same_board = |fen: &str| placement(fen).eq(placement(&ours));
        Some(entry.is_my_turn? == self.is_our_turn() && entry.fen.as_deref().is_none_or(same_board))
    }

    pub fn plies(&self) -> usize {
        self.game.moves().len()
    }

    pub fn is_live(&self) -> bool {
        self.state.status.is_live()
    }

    pub fn is_our_turn(&self) -> bool {
        self.game.position().turn() == self.us
    }

    /// Whether either side has yet to make its first move. Until both have, no clock runs and the
    /// game can be aborted.
    pub fn awaits_first_move(&self) -> bool {
        self.plies() < 2
    }

    pub fn is_correspondence(&self) -> bool {
        self.time_control.is_correspondence()
    }

    pub fn running_clock(&self) -> Option<Color> {
        (!self.awaits_first_move() && self.is_live()).then(|| self.game.position().turn())
    }

    pub fn remaining(&self, color: Color, now: Instant) -> Duration {
        let time = by_color(color, self.state.wtime, self.state.btime);
        if self.running_clock() == Some(color) {
            time.saturating_sub(now.saturating_duration_since(self.confirmed))
        } else {
            time
        }
    }

    pub fn increment(&self, color: Color) -> Duration {
        by_color(color, self.state.winc, self.state.binc)
    }

    /// The earliest moment at which we can lose on time. On the opponent's turn it assumes the
    /// worst case: they moved right after the last state, and we missed the event.
    pub fn flag_fall_at(&self) -> Instant {
        let expiration = self.state.expiration.filter(|_| self.awaits_first_move());
        let left = expiration.map(|expiration| expiration.time_left());
        self.confirmed + left.unwrap_or(self.remaining(self.us, self.confirmed))
    }

    pub fn draw_is_offered(&self) -> bool {
        by_color(!self.us, self.state.wdraw, self.state.bdraw)
    }

    pub fn takeback_is_asked(&self) -> bool {
        by_color(!self.us, self.state.wtakeback, self.state.btakeback)
    }
}

pub(super) fn color(side: Side) -> Color {
    match side {
        Side::White => Color::White,
        Side::Black => Color::Black,
    }
}

pub(super) fn by_color<T>(color: Color, white: T, black: T) -> T {
    match color {
        Color::White => white,
        Color::Black => black,
    }
}
