//! One game as the server judges it: moves, clocks, offers and endings, with no I/O.

use std::time::{Duration, Instant};

use super::Challenge;
use super::clock::{Clock, side};
use dropmate_core::rules::{
    Color, Game, LICHESS_MAX_PLIES, Move, Outcome, Position, Role, RuleSet, Square,
};

/// Plies that must pass between two draw offers by one side.
const DRAW_OFFER_GAP: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Started,
    Aborted,
    Mate,
    Resign,
    Stalemate,
    /// A player left.
    Timeout,
    Draw,
    /// A flag fell.
    OutOfTime,
    NoStart,
    /// Any other ending, by its name on the wire.
    Other(&'static str),
}

impl Status {
    /// The API's number and name.
    pub fn wire(self) -> (u8, &'static str) {
        match self {
            Self::Started => (20, "started"),
            Self::Aborted => (25, "aborted"),
            Self::Mate => (30, "mate"),
            Self::Resign => (31, "resign"),
            Self::Stalemate => (32, "stalemate"),
            Self::Timeout => (33, "timeout"),
            Self::Draw => (34, "draw"),
            Self::OutOfTime => (35, "outoftime"),
            Self::NoStart => (37, "noStart"),
            Self::Other(name) => (99, name),
        }
    }
}

/// Why the server would not do something. The texts are those of its 400 replies.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("No such game")]
    NoSuchGame,
    #[error("Invalid UCI: {0}")]
    InvalidUci(String),
    #[error("Not your turn, or game already over")]
    NotYourTurn,
    #[error("{0}")]
    Illegal(String),
    #[error("This game can no longer be aborted")]
    CannotAbort,
    #[error("This game cannot be resigned")]
    CannotResign,
}

#[derive(Clone, Debug)]
pub struct Referee {
    game: Game,
    clock: Clock,
    /// The mover's time after each move.
    clock_history: Vec<Duration>,
    status: Status,
    winner: Option<Color>,
    tournament: bool,
    expiration: Option<Duration>,
    last_move_at: Instant,
    draw_offer: Option<Color>,
    /// The ply of each side's last draw offer.
    draw_offered_at: [Option<usize>; 2],
    takeback_offer: Option<Color>,
}

impl Referee {
    /// Fails, with the cause, on a start position or opening moves that cannot be played.
    pub(super) fn new(terms: &Challenge, now: Instant) -> Result<Self, String> {
        let start = match &terms.fen {
            Some(fen) => Position::from_fen(fen, terms.rules).map_err(|e| e.to_string())?,
            None => Position::start(terms.rules),
        };
        let mut referee = Self {
            game: Game::from_uci(start, &terms.moves).map_err(|e| e.to_string())?,
            clock: Clock::new(terms.time),
            clock_history: Vec::new(),
            status: Status::Started,
            winner: None,
            tournament: terms.tournament.is_some(),
            expiration: terms.expiration,
            last_move_at: now,
            draw_offer: None,
            draw_offered_at: [None; 2],
            takeback_offer: None,
        };
        referee.clock_history = vec![referee.remaining(Color::White, now); referee.plies()];
        referee.begin_turn(now);
        Ok(referee)
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    pub fn plies(&self) -> usize {
        self.game.moves().len()
    }

    pub fn turn(&self) -> Color {
        self.game.position().turn()
    }

    pub fn status(&self) -> Status {
        self.status
    }

    pub fn is_live(&self) -> bool {
        self.status == Status::Started
    }

    pub fn winner(&self) -> Option<Color> {
        self.winner
    }

    pub fn remaining(&self, color: Color, now: Instant) -> Duration {
        self.clock.remaining(color, now)
    }

    pub fn clock_history(&self) -> &[Duration] {
        &self.clock_history
    }

    pub fn increment(&self) -> Duration {
        self.clock.increment()
    }

    /// The side whose draw offer stands.
    pub fn draw_offer(&self) -> Option<Color> {
        self.draw_offer
    }

    /// How many more plies must be played before `color` may offer a draw.
    pub fn plies_until_draw_offer(&self, color: Color) -> usize {
        let earliest = self.draw_offered_at[side(color)].map_or(2, |ply| ply + DRAW_OFFER_GAP);
        earliest.saturating_sub(self.plies())
    }

    /// The side whose takeback offer stands.
    pub fn takeback_offer(&self) -> Option<Color> {
        self.takeback_offer
    }

    /// When the game began or its position last changed.
    pub fn last_move_at(&self) -> Instant {
        self.last_move_at
    }

    /// Whether both sides have moved, which starts the clock and ends the right to abort.
    pub fn is_under_way(&self) -> bool {
        self.plies() >= 2
    }

    /// The time that the side to move has for its first move, if that is still to come and has a
    /// deadline.
    pub(super) fn expiration(&self) -> Option<Duration> {
        self.expiration
            .filter(|_| self.is_live() && !self.is_under_way())
    }

    /// When the side to move runs out of time.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let expires = self
            .expiration()
            .map(|allowance| self.last_move_at + allowance);
        expires.or(self.clock.deadline())
    }

    /// Ends the game if the side to move is out of time, and says whether it did.
    pub(super) fn check_time(&mut self, now: Instant) -> bool {
        let late = self.deadline().is_some_and(|deadline| now >= deadline);
        if late {
            let status = if self.is_under_way() {
                Status::OutOfTime
            } else {
                Status::NoStart
            };
            self.end(status, Some(!self.turn()), now);
        }
        late
    }

    /// Plays a move. Returns false if the game ends instead, on time or at the ply limit, which
    /// Lichess does not treat as an error.
    pub(super) fn play(&mut self, color: Color, uci: &str, now: Instant) -> Result<bool, Refusal> {
        if !is_uci(uci) {
            return Err(Refusal::InvalidUci(uci.to_owned()));
        }
        if !self.is_live() || self.turn() != color {
            return Err(Refusal::NotYourTurn);
        }
        if self.check_time(now) {
            return Ok(false);
        }
        if self.rules() == RuleSet::Lichess && self.plies() > LICHESS_MAX_PLIES {
            self.end(Status::Draw, None, now);
            return Ok(false);
        }
        let chosen = self.read_move(uci)?;
        self.game
            .play(chosen)
            .map_err(|e| Refusal::Illegal(e.to_string()))?;
        self.clock.press(now);
        self.clock_history.push(self.remaining(color, now));
        self.begin_turn(now);
        match self.game.outcome() {
            Some(Outcome::Checkmate { winner }) => self.end(Status::Mate, Some(winner), now),
            Some(Outcome::Stalemate) => self.end(Status::Stalemate, None, now),
            Some(_) if self.rules() == RuleSet::Strict || self.game.repetitions() >= 5 => {
                self.end(Status::Draw, None, now);
            }
            _ => {}
        }
        Ok(true)
    }

    /// What Lichess does after it has sent the `gameState` of a move: it declines the other side's
    /// offers, and draws a threefold repetition unless a drop completed it. Returns true if that
    /// ends the game.
    pub(super) fn after_echo(&mut self, now: Instant) -> bool {
        let waiting = self.turn();
        self.draw_offer.take_if(|by| *by == waiting);
        self.takeback_offer = None;
        let on_board = self
            .game
            .moves()
            .last()
            .is_some_and(|last| last.dropped().is_none());
        let claimed = self.is_live() && on_board && self.game.repetitions() >= 3;
        if claimed {
            self.end(Status::Draw, None, now);
        }
        claimed
    }

    pub(super) fn abort(&mut self, now: Instant) -> Result<(), Refusal> {
        if !self.is_live() || self.is_under_way() || self.tournament {
            return Err(Refusal::CannotAbort);
        }
        self.end(Status::Aborted, None, now);
        Ok(())
    }

    /// Ends the game as a loss for `color`, or aborts it if it can still be aborted.
    pub(super) fn concede(
        &mut self,
        status: Status,
        color: Color,
        now: Instant,
    ) -> Result<(), Refusal> {
        if !self.is_live() {
            return Err(Refusal::CannotResign);
        }
        if self.abort(now).is_err() {
            self.end(status, Some(!color), now);
        }
        Ok(())
    }

    /// Handles `draw/yes` or `draw/no`. Returns true if a `gameState` must be sent.
    pub(super) fn draw(&mut self, color: Color, yes: bool, now: Instant) -> bool {
        if !self.is_live() {
            return false;
        }
        if !yes {
            self.draw_offer.take_if(|by| *by != color);
            return false;
        }
        let may_offer = self.plies_until_draw_offer(color) == 0;
        if self.draw_offer == Some(!color) || (may_offer && self.game.repetitions() >= 3) {
            self.end(Status::Draw, None, now);
            return true;
        }
        if may_offer {
            self.draw_offer = Some(color);
            self.draw_offered_at[side(color)] = Some(self.plies());
        }
        may_offer
    }

    /// Handles `takeback/yes` or `takeback/no`. Returns true if a `gameState` must be sent.
    pub(super) fn takeback(&mut self, color: Color, yes: bool, now: Instant) -> bool {
        if !self.is_live() || self.tournament || !self.is_under_way() {
            return false;
        }
        match (self.takeback_offer == Some(!color), yes) {
            (true, true) => self.take_back(if self.turn() == color { 1 } else { 2 }, now),
            (true, false) => self.takeback_offer = None,
            (false, true) => self.takeback_offer = Some(color),
            (false, false) => return false,
        }
        true
    }

    pub(super) fn take_back(&mut self, plies: usize, now: Instant) {
        for _ in 0..plies {
            self.game.undo();
            self.clock_history.pop();
        }
        self.takeback_offer = None;
        self.clock.stop(now);
        self.begin_turn(now);
    }

    #[cfg(feature = "faults")]
    pub(super) fn set_clock(&mut self, color: Color, remaining: Duration, now: Instant) {
        self.clock.set(color, remaining, now);
    }

    pub(super) fn end(&mut self, status: Status, winner: Option<Color>, now: Instant) {
        self.clock.stop(now);
        self.status = status;
        self.winner = winner;
        self.draw_offer = None;
        self.takeback_offer = None;
    }

    fn rules(&self) -> RuleSet {
        self.game.position().rules()
    }

    fn begin_turn(&mut self, now: Instant) {
        self.last_move_at = now;
        if self.is_under_way() {
            self.clock.start(self.turn(), now);
        }
    }

    /// Parses a well-formed UCI move as Lichess does: a pawn promotes to a queen unless the letter
    /// is `n`, `b` or `r`.
    fn read_move(&self, uci: &str) -> Result<Move, Refusal> {
        let position = self.game.position();
        let (squares, letter) = uci.split_at(4);
        let mover = squares[..2]
            .parse::<Square>()
            .ok()
            .and_then(|from| position.piece_at(from));
        let promotes =
            mover.is_some_and(|piece| piece.role == Role::Pawn) && squares.ends_with(['1', '8']);
        let letter = match letter {
            _ if !promotes => "",
            "n" | "b" | "r" => letter,
            _ => "q",
        };
        position
            .parse_uci(&format!("{squares}{letter}"))
            .map_err(|e| Refusal::Illegal(e.to_string()))
    }
}

fn is_uci(text: &str) -> bool {
    let square =
        |file: &u8, rank: &u8| (b'a'..=b'h').contains(file) && (b'1'..=b'8').contains(rank);
    match text.as_bytes() {
        [role, b'@', file, rank] => b"PNBRQ".contains(role) && square(file, rank),
        [a, b, c, d] => square(a, b) && square(c, d),
        [a, b, c, d, letter] => square(a, b) && square(c, d) && letter.is_ascii_alphabetic(),
        _ => false,
    }
}

#[cfg(test)]
mod tests;
