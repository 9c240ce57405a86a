//! The state machine of a game: what the stream says goes in here, and is passed on to `Play`.

use std::time::{Duration, Instant};

use tracing::{debug, info, warn};

use super::board::{self, Board};
use super::play::{Play, Source};
use super::stream::Link;
use super::{Action, Ending, Input, News, Step};
use crate::bot::GameSetup;
use crate::bot::traffic::Lag;
use crate::bot::view::GameView;
use crate::engine::Level;
use crate::lichess::{Command, Error, GameEvent, GameFull, GameInfo, GameState, Player, UserId};
use crate::rules::{Color, Position};

/// The time that we assume to have until the stream has told us.
const UNKNOWN_CLOCK: Duration = Duration::from_secs(10);

/// How many answers in a row, over at least `Timings::overdue`, must say that the game cannot be
/// followed before we believe it.
const MAX_REJECTIONS: u32 = 5;

/// The server waits this long, on our clock, before it takes a move against its own engine.
const AI_DELAY: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(in crate::bot) struct Machine {
    info: GameInfo,
    me: UserId,
    setup: GameSetup,
    seed: u64,
    created: Instant,
    link: Link,
    /// The lag measured elsewhere, from which this game's own measure starts.
    lag: Lag,
    /// `None` until the first `gameFull`.
    play: Option<Play>,
    rejections: u32,
    rejected_since: Option<Instant>,
    dormant: bool,
}

impl Machine {
    pub fn new(
        info: GameInfo,
        me: UserId,
        setup: GameSetup,
        lag: Lag,
        seed: u64,
        now: Instant,
    ) -> Self {
        Self {
            info,
            me,
            setup,
            seed,
            created: now,
            link: Link::new(now),
            lag,
            play: None,
            rejections: 0,
            rejected_since: None,
            dormant: false,
        }
    }

    pub fn view(&self) -> Option<&GameView> {
        self.play.as_ref().map(|play| &play.board.view)
    }

    /// Takes one input. After [`Action::End`] the machine is not to be used again.
    pub fn handle(&mut self, input: Input, step: &mut Step) {
        self.fit_link(step.now());
        if let Err(ending) = self.take(input, step) {
            return step.act(Action::End(ending));
        }
        self.fit_link(step.now());
        let dormant = match &mut self.play {
            Some(play) => play.advance(&mut self.link, step),
            None => step.due(self.created + UNKNOWN_CLOCK + step.timings.overdue),
        };
        if std::mem::replace(&mut self.dormant, dormant) != dormant {
            step.act(Action::Tell(News::Dormant(dormant)));
        }
        self.link.advance(step);
    }

    /// Once the flag has fallen the distance to it grows again, and retries slow down with it.
    fn fit_link(&mut self, now: Instant) {
        let (flag, lag) = match &self.play {
            Some(play) => (play.board.flag(), &play.lag),
            None => (self.created + UNKNOWN_CLOCK, &self.lag),
        };
        self.link.slack = flag.max(now) - flag.min(now);
        self.link.lag = lag.typical();
    }

    fn take(&mut self, input: Input, step: &mut Step) -> Result<(), Ending> {
        let game = &self.info.id;
        match (input, &mut self.play) {
            (Input::Opened(full), play) => {
                let source = match (self.link.opened(step.now()), play) {
                    (_, None) => return self.begin(*full, step),
                    (true, _) => Source::Doubtful,
                    (false, _) => Source::Fresh,
                };
                return self.update(full.state, source, step);
            }
            (Input::OpenFailed(error), play) => {
                warn!(%game, "cannot open the game's stream: {error}");
                self.link.open_failed(&error, step);
                match error {
                    Error::Refused { .. } if play.is_none() => {
                        self.reject(Ending::Unplayable, step)?
                    }
                    Error::NotFound(_) | Error::Refused { .. } => {
                        self.reject(Ending::Lost, step)?
                    }
                    _ => {}
                }
            }
            (Input::Line(line), Some(play)) => {
                self.link.heard(step.now());
                match line {
                    Some(GameEvent::GameState(state)) => self.update(state, Source::Live, step)?,
                    Some(GameEvent::GameFull(full)) => {
                        self.update(full.state, Source::Live, step)?
                    }
                    Some(GameEvent::ChatLine(line)) => play.hear(line, &self.me, step),
                    Some(GameEvent::OpponentGone {
                        gone,
                        claim_in_seconds,
                    }) => {
                        play.absence
                            .gone(claim_in_seconds.filter(|_| gone), step.now());
                    }
                    Some(GameEvent::Unknown) | None => {}
                }
            }
            (Input::StreamLost(error), _) => {
                match error {
                    Some(error) => warn!(%game, "lost the game's stream: {error}"),
                    None => debug!(%game, "the game's stream has ended"),
                }
                self.link.suspect(step);
            }
            (Input::Recheck, Some(play)) => play.recheck(step),
            (Input::Found(ticket, finding), Some(play)) => play.found(ticket, finding, step),
            (Input::MoveAnswered(ticket, result), Some(play)) => {
                play.move_answered(ticket, result, &self.link, step);
            }
            (Input::CommandFailed(command, error), Some(play)) => {
                warn!(%game, "{} failed: {error}", command.path());
                play.absence.command_failed(command, &error);
            }
            (Input::Tick, _) | (_, None) => {}
        }
        Ok(())
    }

    fn begin(&mut self, full: GameFull, step: &mut Step) -> Result<(), Ending> {
        let (us, start) = self.seat(&full).map_err(|reason| {
            // Resigning could throw away a game that the operator means to play by other means.
            warn!(game = %self.info.id, "leaving this game alone: {reason}");
            let plies = full.state.moves.split_ascii_whitespace().count();
            if plies < 2 && full.state.status.is_live() {
                step.act(Action::Command(Command::Abort));
            }
            Ending::Unplayable
        })?;
        let mut board = Board::new(self.info.id.clone(), &full, us, start, step.now());
        let opponent = &board.opponent;
        let user = opponent.id.as_ref().map(UserId::as_str);
        let usual =
            (step.levels).at_start(&step.settings.levels, full.rated, opponent.is_human(), user);
        let level = self
            .setup
            .level
            .filter(|_| !full.rated)
            .and_then(Level::new);
        board.view.level = level.unwrap_or(usual).get();
        let mode = if full.rated { "rated" } else { "casual" };
        let (control, name) = (board.view.time_control, board.view.opponent());
        info!(game = %self.info.id, "playing {name} as {us}, {control} {mode}");
        step.act(Action::Tell(News::Identified {
            correspondence: board.is_correspondence(),
            against_bot: board.opponent.is_bot(),
        }));
        let mut lag = self.lag.clone();
        if board.opponent.ai_level.is_some() {
            lag = Lag::default();
            lag.record(self.lag.typical() + AI_DELAY);
        }
        self.play = Some(Play::new(board, lag, self.seed));
        self.update(full.state, Source::First, step)
    }

    /// Our colour and the first position, or why there are none.
    fn seat(&self, full: &GameFull) -> Result<(Color, Position), String> {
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
                crate::lichess::printable(
                    &format!("its first position is unplayable: {error}"),
                    200,
                )
            })?,
            None => Position::start(self.setup.rules),
        };
        Ok((us, start))
    }

    fn update(&mut self, state: GameState, source: Source, step: &mut Step) -> Result<(), Ending> {
        let Some(play) = &mut self.play else {
            return Ok(());
        };
        match play.update(state, source, &mut self.link, step) {
            Ok(()) => (self.rejections, self.rejected_since) = (0, None),
            Err(error) => {
                warn!(game = %self.info.id, "{}", crate::lichess::printable(&error.to_string(), 200));
                // Only a new stream can show that it is more than one bad line.
                return match source {
                    Source::Live => Ok(()),
                    _ => self.reject(Ending::Lost, step),
                };
            }
        }
        play.ending(step).map_or(Ok(()), Err)
    }

    fn reject(&mut self, ending: Ending, step: &Step) -> Result<(), Ending> {
        self.rejections += 1;
        let since = *self.rejected_since.get_or_insert(step.now());
        if self.rejections < MAX_REJECTIONS || step.now() < since + step.timings.overdue {
            return Ok(());
        }
        warn!(game = %self.info.id, "giving up on this game");
        Err(ending)
    }
}
