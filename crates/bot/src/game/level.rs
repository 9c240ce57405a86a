//! A game's level: where it starts, how it is changed, and what the result does to it.

use dropmate_core::engine::Level;
use dropmate_lichess::UserId;
use dropmate_settings::LevelChoice;
use tracing::info;

use super::board::Board;
use super::context::GameContext;
use super::messages::{GameAction, GameUpdate};
use crate::policy::chat;
use crate::policy::level::{self, GameLevel, LevelEvent};
use crate::scoresheet::Scoresheet;

/// Where a game's level comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LevelSource {
    /// The game's setup, or a rule such as that for rated games.
    Given,
    /// What is remembered of the person, or else `levels.default`.
    Usual,
    /// The opponent has set it since this machine started.
    Chosen,
}

#[derive(Debug)]
pub(super) struct LevelState {
    pub current: GameLevel,
    source: LevelSource,
    /// How many plies had been played when the level was last changed.
    pub since: usize,
    /// The lowest level at which this machine has played a move.
    pub lowest: Level,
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
            if may_choose(board, cx) {
                source = LevelSource::Usual;
                if cx.levels.remembered(user).is_some() {
                    remember(LevelEvent::Returned, board, cx);
                }
            }
            level
        };
        Self {
            current,
            source,
            since: 0,
            lowest: Level::FULL,
        }
    }

    pub fn get(&self) -> Level {
        self.current.level
    }

    pub fn is_chosen(&self) -> bool {
        self.source == LevelSource::Chosen
    }

    /// Where `!level auto` would start.
    pub fn auto_level(&self, board: &Board, cx: &GameContext) -> Level {
        (cx.levels
            .resolve(LevelChoice::Auto, user(board), Some(self.get())))
        .level
    }

    /// The line that tells a person their level, unless they have just chosen it. A fixed default
    /// level is named only if they may expect another.
    pub fn reminder(&self, may_expect_another: bool, cx: &GameContext) -> Option<String> {
        let is_default = cx.settings.levels.default == LevelChoice::Fixed(self.get());
        let is_news = self.current.is_auto || !is_default || may_expect_another;
        (self.source == LevelSource::Usual && is_news).then(|| chat::level_reminder(self.current))
    }

    pub fn choose(&mut self, level: GameLevel, board: &Board, cx: &mut GameContext) {
        info!(game = %board.id, "playing at level {}", level.level);
        let mut event = LevelEvent::Chose(level);
        // Choosing the same level again leaves the game as good a test of it as it was.
        if level.level != self.get() {
            self.since = board.plies();
            if level.is_auto && self.current.is_auto {
                event = LevelEvent::Nudged(level.level);
            }
        }
        (self.current, self.source) = (level, LevelSource::Chosen);
        remember(event, board, cx);
    }

    /// Takes the level from before a restart, unless one has been chosen since.
    pub fn resume(&mut self, earlier: &Scoresheet) {
        self.since = self.since.max(earlier.level_since);
        if !self.is_chosen() {
            self.current = GameLevel {
                level: earlier.level,
                is_auto: earlier.is_auto_level,
            };
        }
    }

    /// Moves an automatic level by the game's result. Returns the line that says where it now is.
    pub fn finish(
        &self,
        sheet: &Scoresheet,
        board: &Board,
        cx: &mut GameContext,
    ) -> Option<String> {
        let user = user(board).filter(|_| self.current.is_auto && !board.awaits_first_move())?;
        let next = level::counted_win(sheet).and_then(|has_won| {
            let level = self.get();
            let event = LevelEvent::Finished { level, has_won };
            remember(event, board, cx);
            cx.levels.auto_level_after(&cx.settings.levels, user, event)
        });
        Some(chat::next_level(next))
    }
}

fn user(board: &Board) -> Option<&str> {
    board.opponent.id.as_ref().map(UserId::as_str)
}

pub(super) fn may_choose(board: &Board, cx: &GameContext) -> bool {
    let is_human = board.opponent.is_human();
    level::may_choose(&cx.settings.levels, board.rated, is_human).is_ok()
}

fn remember(event: LevelEvent, board: &Board, cx: &mut GameContext) {
    if let Some(user) = board.opponent.id.clone() {
        cx.act(GameAction::Update(GameUpdate::Level(user, event)));
    }
}
