//! A game from its start to its end: opens the stream, finds our colour, and then delegates to
//! `ActiveGame`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{debug, info, warn};

use super::active::{ActiveGame, StateSource};
use super::board::{self, Board};
use super::context::{GameContext, RetryTiming};
use super::level::LevelState;
use super::messages::{GameAction, GameEnd, GameInput, GameUpdate};
use super::quiet_start::QuietStart;
use super::stream::StreamState;
use super::time;
use crate::scoresheet::{Participant, Scoresheet};
use crate::view::GameView;
use dropmate_core::rules::{Color, Position, RuleSet};
use dropmate_lichess::{
    Error, GameEvent, GameFull, GameId, GameInfo, GameState, Player, Speed, UserId, printable,
};
use dropmate_settings::LevelChoice;

/// The time assumed on our clock until the first `gameFull`.
const UNKNOWN_CLOCK: Duration = Duration::from_secs(10);

/// Until the first `gameFull`, a longer clock counts as this long.
const LONG_CLOCK: Duration = Duration::from_secs(3600);

/// A game is given up after this many refused opens or unreplayable snapshots in a row, if they
/// span at least `Timings::overdue`.
const MAX_REJECTIONS: u32 = 5;

/// A 403 ends the game only once this many attempts to open its first stream have failed.
const MAX_FORBIDDEN: u32 = 3;

/// The rules and the level of one game. Only games on the sandbox depart from the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GameSetup {
    pub rules: RuleSet,
    /// `None` leaves it to the person and the settings. Rated games ignore it.
    pub level: Option<LevelChoice>,
}

#[derive(Debug)]
pub(crate) struct GameMachine {
    info: GameInfo,
    me: UserId,
    setup: GameSetup,
    seed: u64,
    created: Instant,
    stream: StreamState,
    /// `None` until the first `gameFull`.
    play: Option<ActiveGame>,
    /// When to abort a game that we cannot play. The abort waits for the end of the `QuietStart`.
    abort_at: Option<Instant>,
    /// The scoresheet from before a restart or a panic, held until play begins.
    earlier: Option<Arc<Scoresheet>>,
    /// The game of which this is a rematch, held until play begins.
    rematch_of: Option<GameId>,
    rejections: u32,
    rejected_since: Option<Instant>,
    dormant: bool,
}

impl GameMachine {
    pub fn new(info: GameInfo, me: UserId, setup: GameSetup, seed: u64, now: Instant) -> Self {
        Self {
            info,
            me,
            setup,
            seed,
            created: now,
            stream: StreamState::new(now),
            play: None,
            abort_at: None,
            earlier: None,
            rematch_of: None,
            rejections: 0,
            rejected_since: None,
            dormant: false,
        }
    }

    pub fn view(&self) -> Option<GameView> {
        self.play.as_ref().map(ActiveGame::view)
    }

    /// When the stream's last line arrived, if the stream is down or silent.
    pub fn unheard_since(&self, silence: Duration, now: Instant) -> Option<Instant> {
        self.stream.unheard_since(silence, now)
    }

    /// Takes one input. After [`GameAction::End`] the machine is not to be used again.
    pub fn handle(&mut self, input: GameInput, cx: &mut GameContext) {
        if self.abort_at.is_none()
            && let Err(ending) = self.apply(input, cx)
        {
            return cx.act(GameAction::End(ending));
        }
        if let Some(at) = self.abort_at {
            if cx.due(at) {
                cx.act(GameAction::Update(GameUpdate::NeedsAbort));
                cx.act(GameAction::End(GameEnd::Unplayable));
            }
            return;
        }
        let dormant = match &mut self.play {
            Some(play) => {
                if let Some(earlier) = self.rematch_of.take() {
                    play.set_rematch_of(earlier, cx);
                }
                play.advance(&mut self.stream, cx)
            }
            // A game that has no stream yet is dormant only if opening keeps failing. Time spent
            // waiting for a token does not count.
            None => self.stream.failing_for() >= UNKNOWN_CLOCK + cx.timings.overdue,
        };
        if std::mem::replace(&mut self.dormant, dormant) != dormant {
            cx.act(GameAction::Update(GameUpdate::Dormant(dormant)));
        }
        self.stream.advance(self.retry_timing(cx), cx);
    }

    fn retry_timing(&self, cx: &GameContext) -> RetryTiming {
        if let Some(play) = &self.play {
            return play.retry_timing(cx);
        }
        // An unlimited game has the speed `correspondence`, and no `secondsLeft`.
        let is_correspondence = self.info.speed == Speed::Correspondence;
        let clock = (self.info.seconds_left.map(Duration::from_secs))
            .or(is_correspondence.then_some(LONG_CLOCK))
            .map(|clock| clock.min(LONG_CLOCK));
        let flag = self.created + clock.unwrap_or(UNKNOWN_CLOCK);
        let mut timing = time::retry_timing(&cx.network.lag, flag, is_correspondence, cx.now());
        // An unmeasured link may be slow, so lengthen the time-out as far as the clock allows.
        if cx.network.lag.measured(cx.now()).is_none() {
            let clock = clock.unwrap_or(Duration::MAX);
            let usual = cx.timings.game_timeout;
            timing.shortest_timeout = (clock / 3).clamp(usual, cx.timings.unmeasured_timeout());
        }
        timing
    }

    fn apply(&mut self, input: GameInput, cx: &mut GameContext) -> Result<(), GameEnd> {
        let (game, now) = (&self.info.id, cx.now());
        match (input, &mut self.play) {
            #[cfg(test)]
            (GameInput::Panic, _) => panic!("a test's fault"),
            (GameInput::Opened { full, early }, _) => self.opened(*full, early, cx)?,
            (GameInput::OpenFailed(error), play) => {
                warn!(%game, "cannot open the game's stream: {error}");
                self.stream.open_failed(&error, now);
                match error {
                    Error::Refused { .. } if play.is_none() => {
                        self.reject(GameEnd::Unplayable, cx)?
                    }
                    Error::NotFound(_) | Error::Refused { .. } => {
                        self.reject(GameEnd::GivenUp, cx)?
                    }
                    Error::Forbidden(_)
                        if play.is_none() && self.stream.failures() >= MAX_FORBIDDEN =>
                    {
                        return Err(GameEnd::Forbidden(error));
                    }
                    _ => {}
                }
            }
            (GameInput::Line(line), _) => {
                self.stream.heard(now);
                line.map_or(Ok(()), |line| self.line(line, cx))?;
            }
            (GameInput::StreamLost(error), _) => {
                match error {
                    Some(error) => warn!(%game, "lost the game's stream: {error}"),
                    None => debug!(%game, "the game's stream has ended"),
                }
                self.stream.lost(now);
            }
            (GameInput::Listed { asked, entry }, Some(play)) => {
                play.listed(asked, entry.as_deref(), now)
            }
            (GameInput::Resumed(earlier), Some(play)) => play.resume(&earlier, cx),
            (GameInput::Resumed(earlier), None) => self.earlier = Some(earlier),
            (GameInput::RematchOf(earlier), _) => self.rematch_of = Some(earlier),
            (GameInput::EarlierChat(lines), Some(play)) => play.earlier_chat(lines, &self.me, cx),
            (GameInput::MayBeOver, Some(play)) => play.may_be_over(cx),
            (GameInput::Search(id, event), Some(play)) => play.search_event(id, event, cx),
            (GameInput::MoveAnswered(id, result), Some(play)) => play.move_answered(id, result, cx),
            (GameInput::CommandFailed(command, error), Some(play)) => {
                warn!(%game, "{} failed: {error}", command.path());
                play.command_failed(command, &error);
            }
            (GameInput::Tick, _) | (_, None) => {}
        }
        Ok(())
    }

    /// Handles a new stream. The server builds `gameFull` asynchronously, so a `gameState` that
    /// arrived before it can be the newer of the two.
    fn opened(
        &mut self,
        full: GameFull,
        early: Vec<GameEvent>,
        cx: &mut GameContext,
    ) -> Result<(), GameEnd> {
        let source = match (self.stream.opened(cx.now()), &self.play) {
            (_, None) => {
                match self.our_side(&full) {
                    Ok((us, start)) => {
                        let play = self.play.insert(self.begin(&full, us, start, cx));
                        self.earlier
                            .take()
                            .inspect(|earlier| play.resume(earlier, cx));
                    }
                    Err(reason) => return self.leave(&full.state, &reason, cx),
                }
                StateSource::First
            }
            (true, _) => StateSource::OvertakenSnapshot,
            (false, _) => StateSource::Snapshot,
        };
        let (mut newest, mut others) = (full.state, Vec::new());
        for line in early {
            match line {
                GameEvent::GameState(state) if supersedes(&state, &newest) => newest = state,
                GameEvent::GameState(_) => {}
                other => others.push(other),
            }
        }
        self.update(newest, source, cx)?;
        others.into_iter().try_for_each(|line| self.line(line, cx))
    }

    fn line(&mut self, line: GameEvent, cx: &mut GameContext) -> Result<(), GameEnd> {
        match (line, &mut self.play) {
            (GameEvent::GameState(state), _) => self.update(state, StateSource::Live, cx)?,
            (GameEvent::GameFull(full), _) => self.update(full.state, StateSource::Live, cx)?,
            (GameEvent::ChatLine(line), Some(play)) => play.chat_line(line, &self.me, cx),
            (
                GameEvent::OpponentGone {
                    gone,
                    claim_in_seconds,
                },
                Some(play),
            ) => {
                play.opponent_gone(claim_in_seconds.filter(|_| gone), cx.now());
            }
            (GameEvent::Unknown, _) | (_, None) => {}
        }
        Ok(())
    }

    /// Aborts the game if that is still possible. Resigning could throw away a game that the
    /// operator means to play by other means.
    fn leave(&mut self, state: &GameState, reason: &str, cx: &GameContext) -> Result<(), GameEnd> {
        warn!(game = %self.info.id, "leaving this game alone: {reason}");
        if state.moves.split_ascii_whitespace().count() >= 2 || !state.status.is_live() {
            return Err(GameEnd::Unplayable);
        }
        self.abort_at = Some(QuietStart::new(state, cx).map_or(cx.now(), |quiet| quiet.until));
        Ok(())
    }

    fn begin(
        &self,
        full: &GameFull,
        us: Color,
        start: Position,
        cx: &mut GameContext,
    ) -> ActiveGame {
        let mut board = Board::new(self.info.id.clone(), full, us, start, cx.now());
        // A server that has just restarted gives a player's id without the title.
        if self.info.opponent.is_bot() {
            board.opponent.title = Some("BOT".to_owned());
        }
        let (opponent, time_control) = (&board.opponent, board.time_control);
        let (name, mode) = (
            Participant::from(opponent),
            if full.rated { "rated" } else { "casual" },
        );
        info!(game = %self.info.id, "playing {name} as {us}, {time_control} {mode}");
        cx.act(GameAction::Update(GameUpdate::Identified {
            time_control,
            against_bot: opponent.is_bot(),
        }));
        let quiet_start = QuietStart::new(&full.state, cx);
        let level = LevelState::at_start(self.setup.level, &board, cx);
        ActiveGame::new(board, quiet_start, level, self.seed, cx)
    }

    /// Our colour and the start position, or why we cannot play the game.
    fn our_side(&self, full: &GameFull) -> Result<(Color, Position), String> {
        let variant = &full.variant;
        if !variant.is_crazyhouse() && !self.info.variant.is_crazyhouse() {
            return Err(format!("its variant is `{}`", variant.key()));
        }
        let is_me = |player: &Player| player.id.as_ref() == Some(&self.me);
        let us = match (is_me(&full.white), is_me(&full.black)) {
            (true, false) => Color::White,
            (false, true) => Color::Black,
            _ => board::color(self.info.color.ok_or("we are neither of its players")?),
        };
        let start = match full.initial_fen() {
            Some(fen) => Position::from_fen(fen, self.setup.rules).map_err(|error| {
                printable(&format!("its first position is unplayable: {error}"), 200)
            })?,
            None => Position::start(self.setup.rules),
        };
        Ok((us, start))
    }

    fn update(
        &mut self,
        state: GameState,
        source: StateSource,
        cx: &mut GameContext,
    ) -> Result<(), GameEnd> {
        let Some(play) = &mut self.play else {
            return Ok(());
        };
        match play.update(state, source, &mut self.stream, cx) {
            Ok(()) => (self.rejections, self.rejected_since) = (0, None),
            Err(error) => {
                warn!(game = %self.info.id, "{}", printable(&error.to_string(), 200));
                // One bad line only causes a resync. A bad snapshot counts towards giving up.
                return match source {
                    StateSource::Live => Ok(()),
                    _ => self.reject(GameEnd::GivenUp, cx),
                };
            }
        }
        play.ending(cx).map_or(Ok(()), Err)
    }

    fn reject(&mut self, ending: GameEnd, cx: &GameContext) -> Result<(), GameEnd> {
        self.rejections += 1;
        let since = *self.rejected_since.get_or_insert(cx.now());
        if self.rejections < MAX_REJECTIONS || cx.now() < since + cx.timings.overdue {
            return Ok(());
        }
        warn!(game = %self.info.id, "giving up on this game");
        Err(ending)
    }
}

/// Whether `state` is later than `other`: it adds moves, or ends the game.
fn supersedes(state: &GameState, other: &GameState) -> bool {
    let added = state.moves.strip_prefix(&other.moves);
    other.status.is_live()
        && added.is_some_and(|added| !added.is_empty() || !state.status.is_live())
}
