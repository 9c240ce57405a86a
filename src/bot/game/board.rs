//! The game as the server last described it.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::bot::view::{Clocks, GameView, MoveNote};
use crate::engine::Level;
use crate::lichess::{GameFull, GameId, GameState, Player, Side, TimeControl};
use crate::rules::{Color, Game, MoveListError, Position};

/// The longest move list that is read. Lichess ends a game at 600.
const MAX_PLIES: usize = 2000;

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
    pub view: GameView,
    pub opponent: Player,
    pub in_tournament: bool,
    pub state: GameState,
    /// When `state` arrived.
    pub confirmed: Instant,
    /// When this position first did.
    pub turn_began: Instant,
    /// The longer clock at that moment. One flag or the other falls within it, heard or not.
    pub longest_clock: Duration,
    clocks: Clocks,
}

impl Board {
    /// A board with no moves yet; [`Board::adopt`] brings it up to date.
    pub fn new(id: GameId, full: &GameFull, us: Color, start: Position, now: Instant) -> Self {
        let created = full.created_at.map(Duration::from_millis);
        let view = GameView {
            id,
            white: (&full.white).into(),
            black: (&full.black).into(),
            our_color: us,
            rated: full.rated,
            time_control: full.time_control(),
            created_at: (created.and_then(|since| SystemTime::UNIX_EPOCH.checked_add(since)))
                .unwrap_or(SystemTime::UNIX_EPOCH),
            level: Level::FULL.get(),
            game: Arc::new(Game::new(start)),
            notes: Arc::default(),
            clocks: None,
            thinking: None,
            chat: Arc::default(),
            status: full.state.status,
            winner: None,
        };
        Self {
            view,
            opponent: of(!us, &full.white, &full.black).clone(),
            in_tournament: full.tournament_id.is_some(),
            state: GameState {
                moves: String::new(),
                ..full.state.clone()
            },
            confirmed: now,
            turn_began: now,
            longest_clock: full.state.wtime.max(full.state.btime),
            clocks: Clocks {
                white: full.state.wtime,
                black: full.state.btime,
                running: None,
                at: now,
            },
        }
    }

    /// Replays a move list, from where we stand if it continues ours.
    pub fn replay(&self, moves: &str) -> Result<(Arc<Game>, Change), MovesError> {
        if moves == self.state.moves {
            return Ok((Arc::clone(self.game()), Change::Same));
        }
        if moves.split_ascii_whitespace().nth(MAX_PLIES).is_some() {
            return Err(MovesError::TooMany);
        }
        let rest = moves
            .strip_prefix(&self.state.moves)
            .filter(|rest| rest.starts_with(' '));
        let game = match rest.and_then(|rest| self.continued(rest)) {
            Some(game) => game,
            None => Game::from_uci(self.game().positions()[0], moves)?,
        };
        let change = match game.moves().strip_prefix(self.game().moves()) {
            Some([]) => Change::Same,
            Some(_) => Change::Extended,
            None => Change::Rewound,
        };
        Ok((Arc::new(game), change))
    }

    fn continued(&self, rest: &str) -> Option<Game> {
        let mut game = Game::clone(self.game());
        for text in rest.split_ascii_whitespace() {
            game.play(game.position().parse_uci(text).ok()?).ok()?;
        }
        Some(game)
    }

    pub fn adopt(&mut self, game: Arc<Game>, change: Change, state: GameState, now: Instant) {
        let estimate = self.remaining(self.us(), now);
        let both = game.moves().iter().zip(self.game().moves());
        let (kept, plies) = (both.take_while(|(a, b)| a == b).count(), game.moves().len());
        let turn = game.position().turn();
        self.clocks = Clocks {
            white: state.wtime,
            black: state.btime,
            running: (plies >= 2 && state.status.is_live()).then_some(turn),
            at: now,
        };
        if change == Change::Same && self.clocks.running == Some(self.us()) {
            // A repeated state has an old clock, and must not make us think that we have more time.
            let ours = of(self.us(), &mut self.clocks.white, &mut self.clocks.black);
            *ours = estimate.min(*ours);
        }
        let has_clock = self.view.time_control != TimeControl::Unlimited;
        if change != Change::Same {
            self.turn_began = now;
            self.longest_clock = state.wtime.max(state.btime);
            let notes = Arc::make_mut(&mut self.view.notes);
            notes.truncate(kept);
            notes.resize(plies, MoveNote::default());
            if let Some(last) = notes[kept..].last_mut() {
                last.clock = has_clock.then_some(of(!turn, state.wtime, state.btime));
            }
        }
        self.view.game = game;
        self.view.clocks = has_clock.then_some(self.clocks);
        self.view.status = state.status;
        self.view.winner = state.winner.map(color);
        self.state = state;
        self.confirmed = now;
    }

    pub fn game(&self) -> &Arc<Game> {
        &self.view.game
    }

    pub fn plies(&self) -> usize {
        self.game().moves().len()
    }

    pub fn us(&self) -> Color {
        self.view.our_color
    }

    pub fn is_our_turn(&self) -> bool {
        self.game().position().turn() == self.us()
    }

    /// Whether a side has yet to move. Until then no clock runs, and the game can be aborted.
    pub fn is_opening(&self) -> bool {
        self.plies() < 2
    }

    pub fn is_correspondence(&self) -> bool {
        self.view.time_control.is_correspondence()
    }

    pub fn level(&self) -> Level {
        Level::new(self.view.level).unwrap_or(Level::FULL)
    }

    pub fn remaining(&self, color: Color, now: Instant) -> Duration {
        self.clocks.remaining(color, now)
    }

    pub fn increment(&self) -> Duration {
        of(self.us(), self.state.winc, self.state.binc)
    }

    /// The earliest that our flag can fall. On the opponent's turn, that is if they moved just
    /// after the last state and we have not heard.
    pub fn flag(&self) -> Instant {
        let expiration = self.state.expiration.filter(|_| self.is_opening());
        let left = expiration.map(|expiration| expiration.time_left());
        self.confirmed + left.unwrap_or(self.remaining(self.us(), self.confirmed))
    }

    pub fn draw_is_offered(&self) -> bool {
        of(!self.us(), self.state.wdraw, self.state.bdraw)
    }

    pub fn takeback_is_asked(&self) -> bool {
        of(!self.us(), self.state.wtakeback, self.state.btakeback)
    }
}

pub(super) fn color(side: Side) -> Color {
    match side {
        Side::White => Color::White,
        Side::Black => Color::Black,
    }
}

fn of<T>(color: Color, white: T, black: T) -> T {
    match color {
        Color::White => white,
        Color::Black => black,
    }
}
