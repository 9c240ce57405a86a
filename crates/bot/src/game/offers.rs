//! Applies the draw, resign and takeback policies to a game.

use std::time::Duration;

use super::board::Board;
use super::choice::Choice;
use super::context::GameContext;
use super::notes::GameNotes;
use crate::policy::draw::{self, DrawContext};
use crate::policy::takeback;
use dropmate_core::engine::Score;
use dropmate_lichess::Command;
use dropmate_settings::DrawResignSettings;

/// The least time on our clock for granting a takeback, which costs a round trip and a search.
const TAKEBACK_CLOCK: Duration = Duration::from_secs(5);

/// What is sent together with a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WithMove {
    Nothing,
    /// Offers a draw, or accepts the opponent's offer.
    Draw,
    Resignation,
}

#[derive(Debug, Default)]
pub(super) struct Offers {
    /// Offers in the present position that have had no answer yet.
    pub draw_pending: bool,
    pub takeback_pending: bool,
    /// The move number of our last draw offer.
    last_draw_offer: Option<u32>,
}

impl Offers {
    /// Answers a draw offer made on the opponent's turn. One that is open on our turn is answered
    /// with our move, so that the new search's score counts.
    pub fn answer_draw(&mut self, board: &Board, notes: &GameNotes, cx: &mut GameContext) {
        self.draw_pending &= board.draw_is_offered() && !board.is_our_turn();
        if self.draw_pending {
            let accept = consult(draw::accepts_draw, board, notes, None, cx);
            self.draw_pending = !cx.try_command(Command::Draw(accept));
        }
    }

    /// Returns whether a takeback has just been granted.
    pub fn answer_takeback(
        &mut self,
        board: &Board,
        notes: &mut GameNotes,
        cx: &mut GameContext,
    ) -> bool {
        self.takeback_pending &= board.takeback_is_asked();
        let accept = board.remaining(board.us, cx.now()) > TAKEBACK_CLOCK
            && takeback::accepts(&cx.settings.game, board.rated, notes.takebacks);
        let answered = self.takeback_pending && cx.try_command(Command::Takeback(accept));
        self.takeback_pending &= !answered;
        notes.takebacks += u32::from(answered && accept);
        answered && accept
    }

    pub fn with_move(
        &mut self,
        choice: &Choice,
        board: &Board,
        notes: &GameNotes,
        cx: &GameContext,
    ) -> WithMove {
        let latest = choice.searched.map(|searched| searched.score);
        let offers = |settings: &_, game: &DrawContext| {
            draw::offers_draw(settings, game, self.last_draw_offer)
        };
        if board.draw_is_offered() && consult(draw::accepts_draw, board, notes, latest, cx) {
            WithMove::Draw
        } else if latest.is_none() || board.awaits_first_move() {
            WithMove::Nothing
        } else if consult(draw::resigns, board, notes, latest, cx) {
            WithMove::Resignation
        } else if consult(offers, board, notes, latest, cx) {
            self.last_draw_offer = Some(board.game.position().fullmove());
            WithMove::Draw
        } else {
            WithMove::Nothing
        }
    }
}

/// Calls a draw or resign policy with the game's scores and clocks.
fn consult(
    policy: impl Fn(&DrawResignSettings, &DrawContext) -> bool,
    board: &Board,
    notes: &GameNotes,
    latest: Option<Score>,
    cx: &GameContext,
) -> bool {
    let scores: Vec<_> = notes.scores().chain(latest).collect();
    let clock = |color| board.remaining(color, cx.now());
    let standing = DrawContext {
        scores: &scores,
        fullmove: board.game.position().fullmove(),
        opponent_is_human: board.opponent.is_human(),
        clocks: (!board.is_correspondence()).then(|| (clock(board.us), clock(!board.us))),
    };
    policy(&cx.settings.draw_or_resign, &standing)
}
