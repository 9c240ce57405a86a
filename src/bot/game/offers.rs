//! Chat, draws, resigning and takebacks: where the policies meet a game.

use std::sync::Arc;

use tracing::info;

use super::board::Board;
use super::turn::Choice;
use super::{Action, News, Step};
use crate::bot::guard::guarded;
use crate::bot::policy::chat::{self, Context, Responder};
use crate::bot::policy::draw::{self, Standing};
use crate::bot::policy::takeback;
use crate::bot::view::Eval;
use crate::engine::Score;
use crate::lichess::{ChatLine, Command, Room, UserId};
use crate::rules::Color;
use crate::settings::Settings;

/// How many lines of chat viewers get.
const CHAT_LINES: usize = 50;

/// What goes with a move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Gesture {
    #[default]
    None,
    /// Offers a draw, or accepts the opponent's offer.
    Draw,
    Resign,
}

type Words = fn(&Settings, Room, &str, &str) -> Option<String>;

#[derive(Debug, Default)]
pub(super) struct Manners {
    responder: Responder,
    /// The move number of our last draw offer.
    last_offer: Option<u32>,
    takebacks: u32,
}

impl Manners {
    /// A game picked up after a restart has had its greeting.
    pub fn greet(board: &Board, step: &mut Step) {
        let have_moved = board.plies() > usize::from(board.us() == Color::Black);
        if !have_moved {
            say_in_both_rooms(chat::greeting, board, step);
        }
    }

    pub fn say_goodbye(board: &Board, step: &mut Step) {
        if !board.is_opening() {
            say_in_both_rooms(chat::goodbye, board, step);
        }
    }

    pub fn hear(&mut self, line: ChatLine, me: &UserId, board: &mut Board, step: &mut Step) {
        let thinking = board.view.thinking.as_ref();
        let queue = step.status.queue.iter();
        let queue: Vec<_> = queue.map(|queued| queued.challenger.name.clone()).collect();
        let context = Context {
            me,
            opponent: &board.opponent,
            rated: board.view.rated,
            over: !board.view.status.is_live(),
            level: board.level(),
            eval: thinking.map(|thinking| (score(thinking.eval, Color::White), thinking.depth)),
            line: thinking.map_or(&[], |thinking| &thinking.line),
            queue: &queue,
            lag: step.status.lag,
        };
        let reply = guarded(|| {
            self.responder
                .respond(step.settings, &line, &context, step.now())
        });
        if let Some(reply) = reply {
            if let Some(level) = reply.set_level {
                info!(game = %board.view.id, "playing at level {}", level.get());
                board.view.level = level.get();
                if let Some(user) = board.opponent.id.clone() {
                    step.act(Action::Tell(News::LevelChosen(user, level)));
                }
            }
            step.act(Action::Say(reply.room, reply.text));
        }
        let lines = Arc::make_mut(&mut board.view.chat);
        if lines.len() == CHAT_LINES {
            lines.remove(0);
        }
        lines.push(line);
    }

    /// Answers a draw offer made on the opponent's turn. One that stands on our turn is answered
    /// with our move, when the search has had its say.
    pub fn answer_draw(board: &Board, step: &mut Step) {
        let accept = judge(board, None, step, draw::accepts_draw);
        step.act(Action::Command(Command::Draw(accept)));
    }

    /// Returns whether the takeback was granted.
    pub fn answer_takeback(&mut self, affordable: bool, board: &Board, step: &mut Step) -> bool {
        let allowed = || takeback::accepts(&step.settings.game, board.view.rated, self.takebacks);
        let accept = affordable && guarded(allowed);
        self.takebacks += u32::from(accept);
        step.act(Action::Command(Command::Takeback(accept)));
        accept
    }

    pub fn gesture(&mut self, choice: &Choice, board: &Board, step: &Step) -> Gesture {
        let latest = choice.verdict.map(|(score, _)| score);
        let offers =
            |settings: &_, game: &Standing| draw::offers_draw(settings, game, self.last_offer);
        if board.draw_is_offered() && judge(board, latest, step, draw::accepts_draw) {
            Gesture::Draw
        } else if latest.is_none() || board.is_opening() {
            Gesture::None
        } else if !step.is_paused() && judge(board, latest, step, draw::resigns) {
            Gesture::Resign
        } else if judge(board, latest, step, offers) {
            self.last_offer = Some(board.game().position().fullmove());
            Gesture::Draw
        } else {
            Gesture::None
        }
    }
}

fn say_in_both_rooms(words: Words, board: &Board, step: &mut Step) {
    let (me, opponent) = (board.view.player(board.us()), board.view.opponent());
    for room in [Room::Player, Room::Spectator] {
        if let Some(text) = guarded(|| words(step.settings, room, &me.name, &opponent.name)) {
            step.act(Action::Say(room, text));
        }
    }
}

/// Puts a question to a draw or resign policy.
fn judge(
    board: &Board,
    latest: Option<Score>,
    step: &Step,
    policy: impl Fn(&crate::settings::DrawResignSettings, &Standing) -> bool,
) -> bool {
    let us = board.us();
    let earlier = board.view.notes.iter().filter_map(|note| note.eval);
    let scores: Vec<_> = earlier.map(|eval| score(eval, us)).chain(latest).collect();
    let clock = |color| board.remaining(color, step.now());
    let standing = Standing {
        scores: &scores,
        fullmove: board.game().position().fullmove(),
        opponent_is_human: board.opponent.is_human(),
        clocks: (!board.is_correspondence()).then(|| (clock(us), clock(!us))),
    };
    guarded(|| policy(&step.settings.draw_or_resign, &standing))
}

/// An evaluation, seen from `side`.
fn score(eval: Eval, side: Color) -> Score {
    let score = match eval {
        Eval::Centipawns(score) => Score::Centipawns(score),
        Eval::Mate(moves) => Score::Mate(moves),
    };
    if side == Color::White { score } else { -score }
}
