//! Applies the chat policy to a game: greetings, goodbyes and answers to commands.

use super::board::Board;
use super::context::GameContext;
use super::messages::GameAction;
use super::notes::GameNotes;
use crate::policy::chat::{self, ChatContext, CommandResponder};
use dropmate_core::rules::Color;
use dropmate_lichess::{ChatLine, Room, UserId};
use dropmate_settings::Settings;

type Template = fn(&Settings, Room, &str, &str) -> Option<String>;

/// Greets only before our first move, so that a game resumed after a restart is not greeted twice.
/// Returns whether it did.
pub(super) fn greet(board: &Board, cx: &mut GameContext) -> bool {
    let have_moved = board.plies() > usize::from(board.us == Color::Black);
    if !have_moved {
        say_in_both_rooms(chat::greeting, board, cx);
    }
    !have_moved
}

/// Tells the person their next automatic level. The game's stream has closed and brings no echo, so
/// the line is noted here.
pub(super) fn say_next_level(board: &Board, notes: &mut GameNotes, cx: &mut GameContext) {
    if let Some(text) = notes.level.finish(&notes.view(board), board, cx) {
        let (room, username) = (Room::Player, board.me.display_name());
        say(room, text.clone(), board, cx);
        notes.heard(ChatLine {
            room,
            username,
            text,
        });
    }
}

pub(super) fn say_goodbye(board: &Board, cx: &mut GameContext) {
    if !board.awaits_first_move() {
        say_in_both_rooms(chat::goodbye, board, cx);
    }
}

/// Answers a line if it is a command, which may change the level or ask for a hint in `notes`.
pub(super) fn answer(
    responder: &mut CommandResponder,
    line: &ChatLine,
    me: &UserId,
    board: &Board,
    notes: &mut GameNotes,
    cx: &mut GameContext,
) {
    let thinking = notes.thinking.as_ref();
    let queue: Vec<_> = (cx.queue.iter().map(|queued| queued.challenger.name.clone())).collect();
    let context = ChatContext {
        me,
        opponent: &board.opponent,
        rated: board.rated,
        level: notes.level.current,
        auto_level: notes.level.auto_level(board, cx),
        has_had_hint: notes.hint.found.is_some(),
        eval: thinking.map(|thinking| (thinking.eval, thinking.depth)),
        line: thinking.map_or(&[], |thinking| &thinking.line),
        queue: &queue,
        lag: cx.network.lag.measured(cx.now()),
    };
    let reply = responder.respond(cx.settings, line, &context, cx.now());
    if let Some(level) = reply.set_level {
        notes.level.choose(level, board, cx);
    }
    if reply.wants_hint {
        notes.hint.ask();
    }
    if let Some(text) = reply.text {
        say(line.room, text, board, cx);
    }
}

/// In an arena the opponent sees the arena's chat in place of the player room.
pub(super) fn say(room: Room, text: String, board: &Board, cx: &mut GameContext) {
    if room == Room::Spectator || board.arena.is_none() {
        cx.act(GameAction::Say(room, text));
    }
}

fn say_in_both_rooms(template: Template, board: &Board, cx: &mut GameContext) {
    let (me, opponent) = (board.me.display_name(), board.opponent.display_name());
    for room in [Room::Player, Room::Spectator] {
        if let Some(text) = template(cx.settings, room, &me, &opponent) {
            say(room, text, board, cx);
        }
    }
}
