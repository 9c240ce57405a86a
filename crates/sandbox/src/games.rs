//! The life of a game: each action goes to the referee, and what changed goes out on the streams.

use std::time::Instant;

use super::world::World;
use super::{
    BotMove, Challenge, GameRecord, Kind, Output, Referee, Refusal, Status, StreamTarget, wire,
};
use dropmate_core::rules::Color;

const K_FACTOR: f64 = 16.0;

/// One of the two players.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    Bot,
    Opponent,
}

impl Actor {
    pub fn color(self, game: &GameRecord) -> Color {
        match self {
            Self::Bot => game.bot_color,
            Self::Opponent => !game.bot_color,
        }
    }
}

/// A game that the account played before, or while the bot was off.
#[derive(Clone, Debug)]
pub struct FinishedGame {
    /// With all of its moves.
    pub terms: Challenge,
    /// In epoch milliseconds, by the server's wall clock.
    pub created_at: u64,
    pub last_move_at: u64,
    pub status: Status,
    pub winner: Option<Color>,
}

impl World {
    pub fn game(&mut self, id: &str) -> Result<&mut GameRecord, Refusal> {
        self.record.games.get_mut(id).ok_or(Refusal::NoSuchGame)
    }

    pub(crate) fn new_game(&mut self, id: &str, terms: Challenge, bot_color: Color) -> GameRecord {
        let now = self.now();
        let created_at = (self.time.epoch_millis(now)).saturating_sub(terms.age.as_millis() as u64);
        GameRecord {
            id: id.to_owned(),
            full_id: format!("{id}{}", self.random_id(4)),
            referee: Referee::new(&terms, now).expect("the handle has checked the terms"),
            terms,
            bot_color,
            started: now,
            created_at,
            last_move_at: created_at,
            ended_at: None,
            bot_rating: self.options.rating,
            rating_diff: None,
            chat: Vec::new(),
            dropped_chat: Vec::new(),
            flooded_chat: Vec::new(),
            first_command_after: None,
            opponent_missed_move: false,
            bot_moves: Vec::new(),
            illegal_moves: Vec::new(),
            blind_moves: Vec::new(),
            untimely_moves: 0,
            stream_open: false,
            stream_opens: 0,
            claimable_at: None,
            rematch: None,
            shown: false,
            gone_announced_at: now,
        }
    }

    pub(crate) fn start_game(&mut self, id: &str, terms: Challenge, bot_color: Color) {
        let game = self.new_game(id, terms, bot_color);
        let now = game.started;
        if game.terms.player.kind == Kind::Bot {
            self.options.quotas.bot_games.spend(1, now);
        }
        self.send(
            StreamTarget::Events,
            wire::game_event("gameStart", &game, now),
        );
        self.outputs.push_back(Output::GameStarted(id.to_owned()));
        self.record.games.insert(id.to_owned(), game);
        self.live.insert(id.to_owned());
        self.record.most_games = self.record.most_games.max(self.live.len());
    }

    /// Adds a game with no event and no change of rating, and returns its id.
    pub fn add_finished_game(&mut self, finished: FinishedGame) -> String {
        let (id, bot_color) = self.assign_id_and_color(&finished.terms);
        let mut game = self.new_game(&id, finished.terms, bot_color);
        game.referee
            .end(finished.status, finished.winner, game.started);
        game.created_at = finished.created_at;
        game.last_move_at = finished.last_move_at;
        game.ended_at = Some(finished.last_move_at);
        game.rating_diff = rating_diff(&game);
        self.record.games.insert(id.clone(), game);
        id
    }

    /// Applies a player's action to the referee. If `act` returns true, a `gameState` is sent.
    pub(crate) fn act(
        &mut self,
        id: &str,
        actor: Actor,
        act: impl FnOnce(&mut Referee, Color, Instant) -> Result<bool, Refusal>,
    ) -> Result<(), Refusal> {
        let (now, game) = (self.now(), self.game(id)?);
        let color = actor.color(game);
        let plies = game.referee.plies();
        let changed = act(&mut game.referee, color, now)?;
        // A new move makes a position that the bot has not been sent. A takeback keeps `shown`,
        // because a move that the bot sent before it is not a blind move.
        game.shown &= game.referee.plies() <= plies;
        if game.referee.plies() > plies {
            game.opponent_missed_move = actor == Actor::Bot && !game.is_opponent_connected(now);
            self.game(id)?.last_move_at = self.time.epoch_millis(now);
        }
        if changed {
            self.publish(id, now);
        }
        Ok(())
    }

    pub fn play(&mut self, id: &str, actor: Actor, uci: &str) -> Result<(), Refusal> {
        let mut made = false;
        self.act(id, actor, |referee, color, now| {
            made = referee.play(color, uci, now)?;
            Ok(true)
        })?;
        let game = self.game(id)?;
        let mover = actor.color(game);
        if game.referee.draw_offer() == Some(!mover) {
            self.announce_side(id, mover, "declines draw")?;
        }
        self.act(id, actor, |referee, _, now| {
            Ok(made && referee.after_echo(now))
        })
    }

    /// Plays a move by the bot, and records its timing and whether it was blind, illegal or out of
    /// turn.
    pub(crate) fn play_for_bot(&mut self, id: &str, uci: &str) -> Result<(), Refusal> {
        let (now, game) = (self.now(), self.game(id)?);
        if game.is_bots_turn() && !game.shown {
            game.blind_moves.push(uci.to_owned());
        }
        let plies = game.referee.plies();
        let timing = BotMove {
            delay: now - game.referee.last_move_at(),
            left: game.referee.remaining(game.bot_color, now),
        };
        let result = self.play(id, Actor::Bot, uci);
        let game = self.game(id)?;
        match result {
            Ok(()) if game.referee.plies() > plies => game.bot_moves.push(timing),
            Ok(()) | Err(Refusal::NotYourTurn) => game.untimely_moves += 1,
            Err(_) => game.illegal_moves.push(uci.to_owned()),
        }
        result
    }

    pub fn abort(&mut self, id: &str, actor: Actor) -> Result<(), Refusal> {
        self.act(id, actor, |referee, _, now| {
            referee.abort(now).map(|()| true)
        })
    }

    pub fn resign(&mut self, id: &str, actor: Actor) -> Result<(), Refusal> {
        self.act(id, actor, |referee, color, now| {
            referee.concede(Status::Resign, color, now).map(|()| true)
        })
    }

    /// Ends the game as if the opponent had left and the bot had claimed it, or aborts it while
    /// that is still possible.
    pub fn forfeit(&mut self, id: &str) -> Result<(), Refusal> {
        self.act(id, Actor::Opponent, |referee, color, now| {
            referee.concede(Status::Timeout, color, now).map(|()| true)
        })
    }

    /// Sends the game's state, and closes the game if it is over.
    fn publish(&mut self, id: &str, now: Instant) {
        let game = &self.record.games[id];
        let state = wire::game_state(game, now);
        let forfeited = game.referee.status() == Status::NoStart
            && game.referee.winner() != Some(game.bot_color);
        if forfeited {
            let name = &self.options.name;
            let warning =
                format!("Warning, {name}. Failing to start games may lead to a play ban.");
            self.warn_players(id, &warning).ok();
        }
        self.show(id, state);
        self.outputs.push_back(Output::GameChanged(id.to_owned()));
        if !self.record.games[id].referee.is_live() && self.live.remove(id) {
            self.record_result(id);
            let game = &self.record.games[id];
            let finish = wire::game_event("gameFinish", game, now);
            if let Some(arena) = game.terms.tournament.clone().filter(|_| forfeited) {
                // The server also pauses a player who did not show up.
                self.record.arenas.retain(|joined| *joined != arena);
                self.record.forfeits += 1;
            }
            self.close(StreamTarget::Game(id));
            self.send(StreamTarget::Events, finish);
            self.outputs.push_back(Output::GameEnded(id.to_owned()));
        }
    }

    fn record_result(&mut self, id: &str) {
        let end = self.time.epoch_millis(self.now());
        let Ok(game) = self.game(id) else { return };
        game.ended_at = Some(end);
        game.rating_diff = rating_diff(game);
        let diff = game.rating_diff.unwrap_or(0);
        self.options.rating = self.options.rating.saturating_add_signed(diff);
    }
}

/// Elo's update, which stands in for Lichess's Glicko-2.
fn rating_diff(game: &GameRecord) -> Option<i32> {
    let score = match game.referee.winner() {
        _ if !game.terms.rated || game.referee.status() == Status::Aborted => return None,
        Some(winner) => f64::from(winner == game.bot_color),
        None => 0.5,
    };
    let gap = f64::from(game.terms.player.rating) - f64::from(game.bot_rating);
    let expected = 1.0 / (1.0 + 10_f64.powf(gap / 400.0));
    Some((K_FACTOR * (score - expected)).round() as i32)
}
