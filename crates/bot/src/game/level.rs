//! A game's level: where it starts, how it is changed, and what the result does to it.

use dropmate_core::engine::Level;
use dropmate_lichess::{GameId, Room, UserId};
use dropmate_settings::LevelChoice;
use tracing::info;

use super::board::Board;
use super::chat::say;
use super::context::GameContext;
use super::messages::{GameAction, GameUpdate};
use crate::budget::{Priority, RequestKind};
use crate::policy::chat;
use crate::policy::level::{self, GameLevel, LevelEvent, MAX_PLIES_BEFORE_CHOICE};
use crate::scoresheet::Scoresheet;

/// Where a game's level comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LevelSource {
    /// The settings, the game's setup or the journal.
    Given,
    Remembered,
    /// The opponent has set it since this machine started, after this many plies.
    Chosen {
        plies: usize,
    },
}

#[derive(Debug)]
pub(super) struct LevelState {
    pub current: GameLevel,
    source: LevelSource,
    /// The lowest level at which this machine has searched a move.
    pub lowest: Level,
    /// The game of which this is a rematch, until its chat has been asked for.
    pub rematch_of: Option<GameId>,
}

impl LevelState {
    /// `setup` overrides the settings and what is remembered, except in a rated game.
    pub fn at_start(setup: Option<LevelChoice>, board: &Board, cx: &mut GameContext) -> Self {
        let (settings, user) = (&cx.settings.levels, user(board));
        let mut source = LevelSource::Given;
        let current = if let Some(choice) = setup.filter(|_| !board.rated) {
            let level = cx.levels.resolve(choice, user, None);
            if level.is_auto {
                remember(LevelEvent::Chose(level), board, cx);
            }
            level
        } else {
            let level =
                (cx.levels).at_start(settings, board.rated, board.opponent.is_human(), user);
            if may_choose(board, cx) && cx.levels.remembered(user).is_some() {
                source = LevelSource::Remembered;
                remember(LevelEvent::Returned, board, cx);
            }
            level
        };
        Self {
            current,
            source,
            lowest: Level::FULL,
            rematch_of: None,
        }
    }

    pub fn get(&self) -> Level {
        self.current.level
    }

    pub fn is_chosen(&self) -> bool {
        matches!(self.source, LevelSource::Chosen { .. })
    }

    /// Where `!level auto` would start.
    pub fn auto_level(&self, board: &Board, cx: &GameContext) -> Level {
        (cx.levels
            .resolve(LevelChoice::Auto, user(board), Some(self.get())))
        .level
    }

    /// Tells a person who has come back at what level they play, unless that is the default.
    pub fn remind(&self, board: &Board, cx: &mut GameContext) {
        let is_default = cx.settings.levels.default == LevelChoice::Fixed(self.get());
        if self.source == LevelSource::Remembered && (self.current.is_auto || !is_default) {
            say(Room::Player, chat::level_reminder(self.current), board, cx);
        }
    }

    pub fn choose(&mut self, level: GameLevel, board: &Board, cx: &mut GameContext) {
        info!(game = %board.id, "playing at level {}", level.level);
        // Choosing the same level again leaves the game as good a test of it as it was.
        if level.level != self.get() {
            let plies = board.plies();
            self.source = LevelSource::Chosen { plies };
        } else if !self.is_chosen() {
            self.source = LevelSource::Chosen { plies: 0 };
        }
        self.current = level;
        remember(LevelEvent::Chose(level), board, cx);
    }

    /// Takes the level from before a restart, unless one has been chosen since.
    pub fn resume(&mut self, earlier: &Scoresheet) {
        if !self.is_chosen() {
            self.current = GameLevel {
                level: earlier.level,
                is_auto: earlier.is_auto_level,
            };
        }
    }

    /// Asks for the chat of the game before a rematch. That game's stream closed at its end, so a
    /// level that was chosen afterwards is to be found only there.
    pub fn read_earlier_chat(&mut self, board: &Board, cx: &mut GameContext) {
        self.rematch_of.take_if(|_| !may_choose(board, cx));
        let is_paid = |_: &mut _| cx.try_spend(RequestKind::Chat, Priority::Normal);
        if let Some(earlier) = self.rematch_of.take_if(is_paid) {
            cx.act(GameAction::ReadChat(earlier));
        }
    }

    /// Moves an automatic level by the game's result, and says where it now is.
    pub fn finish(&self, sheet: &Scoresheet, board: &Board, cx: &mut GameContext) {
        let Some((user, result)) = user(board).zip(sheet.result()) else {
            return;
        };
        if !self.current.is_auto || board.awaits_first_move() {
            return;
        }
        let is_late =
            matches!(self.source, LevelSource::Chosen { plies } if plies > MAX_PLIES_BEFORE_CHOICE);
        let next = level::counted_win(result, sheet.hints, is_late).and_then(|has_won| {
            let level = self.get();
            let event = LevelEvent::Finished { level, has_won };
            remember(event, board, cx);
            cx.levels.auto_level_after(&cx.settings.levels, user, event)
        });
        say(Room::Player, chat::next_level(next), board, cx);
    }
}

fn user(board: &Board) -> Option<&str> {
    board.opponent.id.as_ref().map(UserId::as_str)
}

fn may_choose(board: &Board, cx: &GameContext) -> bool {
    let is_human = board.opponent.is_human();
    level::may_choose(&cx.settings.levels, board.rated, is_human).is_ok()
}

fn remember(event: LevelEvent, board: &Board, cx: &mut GameContext) {
    if let Some(user) = board.opponent.id.clone() {
        cx.act(GameAction::Update(GameUpdate::Level(user, event)));
    }
}
