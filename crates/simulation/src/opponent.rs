//! How an opponent behaves in a game.

use std::time::Duration;

use dropmate_sandbox::Actor;
use dropmate_sandbox::GameRecord;

use super::engine_model::likely_move;
use super::environment::Environment;
use super::event_queue::{EventQueue, OpponentStep, ServerEvent};
use super::scenario::Style;

/// The longest game, in the bot's moves: in general, and against an opponent who never thinks.
const MAX_MOVES: f64 = 90.0;
const MAX_PREMOVED_MOVES: usize = 40;

/// How long an opponent waits for the bot's first move.
const PATIENCE: Duration = Duration::from_secs(60);

/// The time from leaving the board until the win can be claimed.
const COUNTDOWN: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub(super) struct Opponent {
    pub style: Style,
    /// It gives up after this many of the bot's moves.
    pub length: usize,
}

impl Opponent {
    pub fn draw(id: &str, env: &mut Environment) -> Self {
        let (game, queue) = (env.world.game(id).expect("a game"), &mut *env.queue);
        game.terms.opponent_gap = queue.log_seconds(0.005, 1.0);
        let style = env.scenario.style.unwrap_or(match queue.rng.u8(..50) {
            0 => Style::NoShow,
            1 => Style::Quitter,
            2..8 => Style::Premoves,
            8..20 => Style::Person,
            _ => Style::Engine,
        });
        // About log-normal, with a median of 40.
        let spread: f64 = (0..3).map(|_| queue.rng.f64() - 0.5).sum();
        let length = (40.0 * (0.7 * spread).exp()).min(MAX_MOVES) as usize;
        let length = match style {
            Style::Premoves => length.min(MAX_PREMOVED_MOVES),
            _ => length,
        };
        Self { style, length }
    }

    /// Plans what to do in a new position.
    pub fn begin_turn(self, game: &GameRecord, queue: &mut EventQueue) {
        let (referee, moves) = (&game.referee, game.bot_moves.len());
        let plan = |step, delay, queue: &mut EventQueue| {
            let event = ServerEvent::Opponent(game.id.clone(), referee.plies(), step);
            queue.for_server(delay, event);
        };
        if game.is_bots_turn() {
            if !referee.is_under_way() {
                plan(OpponentStep::Abort, PATIENCE, queue);
            }
            return;
        }
        let clock = referee.remaining(!game.bot_color, queue.now);
        let (seconds, increment) = (clock.as_secs_f64(), referee.increment().as_secs_f64());
        let think = match self.style {
            Style::NoShow => return,
            Style::Quitter if moves >= self.length => {
                return plan(OpponentStep::Leave, Duration::ZERO, queue);
            }
            Style::Premoves => Duration::ZERO,
            _ if !referee.is_under_way() => queue.log_seconds(0.1, 3.0),
            Style::Person => queue.log_seconds(0.1, 0.3 + seconds / 8.0 + 2.0 * increment),
            Style::Engine | Style::Quitter => {
                let spare = (seconds - 0.15 * (MAX_MOVES - moves as f64)).max(0.0);
                queue.seconds(0.15, 0.16 + spare / 10.0 + 1.5 * increment)
            }
        };
        // It never loses on time, so that a game lasts as long as it was meant to.
        let think = think.min(clock / 2);
        if think > COUNTDOWN && queue.chance(0.2) {
            plan(OpponentStep::Leave, Duration::ZERO, queue);
            plan(OpponentStep::Return, COUNTDOWN / 3, queue);
        }
        plan(OpponentStep::Move, think, queue);
    }

    /// Takes a step that was planned at `ply`, unless the game has gone on or ended since.
    pub fn act(self, id: &str, ply: usize, step: OpponentStep, env: &mut Environment) {
        let (world, rng) = (&mut *env.world, &mut env.queue.rng);
        let game = &world.record.games[id];
        if game.referee.plies() != ply {
            return;
        }
        let outcome = match step {
            OpponentStep::Move => match likely_move(game.referee.game().position(), rng.u64(..2)) {
                Some(mv) if game.bot_moves.len() < self.length => {
                    world.play(id, Actor::Opponent, &mv.to_string())
                }
                _ => world.resign(id, Actor::Opponent),
            },
            OpponentStep::Leave => world.set_gone(id, Some(COUNTDOWN)),
            OpponentStep::Return => world.set_gone(id, None),
            OpponentStep::Abort => world.abort(id, Actor::Opponent),
        };
        outcome.unwrap_or_else(|refusal| tracing::debug!("{step:?} in {id}: {refusal}"));
    }
}
