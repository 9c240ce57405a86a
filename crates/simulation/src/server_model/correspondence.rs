//! Correspondence games in which the opponent never moves. All that they need is a stream.

use serde_json::{from_value, json};

use crate::game_model::Environment;
use dropmate_bot::CallId;
use dropmate_lichess::StreamItem;
use dropmate_lichess::{ExportedGame, GameEvent, GameFull, GameInfo};

const THREE_DAYS_MS: u64 = 3 * 24 * 3600 * 1000;
const UNLIMITED_MS: u64 = i32::MAX as u64;

#[derive(Debug)]
pub(super) struct IdleGame {
    pub info: GameInfo,
    full: GameFull,
    pub stream: Option<CallId>,
}

impl IdleGame {
    /// Every second game is unlimited.
    pub fn new(number: u32) -> Self {
        let has_clock = number.is_multiple_of(2);
        let ms = if has_clock {
            THREE_DAYS_MS
        } else {
            UNLIMITED_MS
        };
        let opponent = json!({"id": format!("penpal{number}")});
        let info = json!({
            "gameId": format!("days{number:04}"), "speed": "correspondence", "color": "white",
            "opponent": opponent, "isMyTurn": false, "secondsLeft": has_clock.then_some(ms / 1000),
        });
        let full = json!({
            "variant": {"key": "crazyhouse"}, "daysPerTurn": has_clock.then_some(3),
            "white": {"id": "me", "title": "BOT"}, "black": opponent,
            "state": {"moves": "e2e4 e7e5 g1f3", "wtime": ms, "btime": ms, "status": "started"},
        });
        Self {
            info: from_value(info).expect("a game's event"),
            full: from_value(full).expect("a gameFull"),
            stream: None,
        }
    }

    pub fn export(&self) -> ExportedGame {
        let game = json!({"id": self.info.id.as_str(), "variant": "crazyhouse", "createdAt": 0, "status": "started", "players": {}});
        from_value(game).expect("an exported game")
    }

    pub fn open_stream(&mut self, call: CallId, env: &mut Environment) {
        if let Some(old) = self.stream.replace(call) {
            env.link.line(old, StreamItem::End(None), env.queue);
        }
        let full = GameEvent::GameFull(Box::new(self.full.clone()));
        env.link.open(call, [full], env.queue);
    }
}
