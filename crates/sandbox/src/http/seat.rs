//! The opponent's side of one game, driven from outside.

use std::time::Instant;

use super::server::SharedWorld;
use crate::chat::PLAYER_ROOM;
use crate::{Actor, Referee, Refusal, Status, World};
use dropmate_core::rules::Color;

/// Does what the bot's opponent could do, and a few things that only the server could.
#[derive(Clone)]
pub struct Seat {
    pub(super) shared: SharedWorld,
    /// The id of the game, or of the challenge that becomes it.
    pub(super) id: String,
}

impl Seat {
    pub fn play(&self, uci: &str) -> Result<(), Refusal> {
        self.with(|world, id| world.play(id, Actor::Opponent, uci))
    }

    /// Says something in the player room. It does not reach the bot from an anonymous player, from
    /// a person in an arena, or if the flood check drops it.
    pub fn chat(&self, text: &str) -> Result<(), Refusal> {
        self.with(|world, id| {
            let player = world.game(id)?.terms.player.clone();
            world.chat(id, &player, PLAYER_ROOM, text)
        })
    }

    /// Resigns, or aborts while that is still possible.
    pub fn resign(&self) -> Result<(), Refusal> {
        self.with(|world, id| world.resign(id, Actor::Opponent))
    }

    /// Loses the game by leaving it, or aborts it while that is still possible.
    pub fn forfeit(&self) -> Result<(), Refusal> {
        self.with(|world, id| world.forfeit(id))
    }

    /// Offers or accepts a draw, or with `false` declines one.
    pub fn draw(&self, yes: bool) -> Result<(), Refusal> {
        self.with(|world, id| world.draw(id, Actor::Opponent, yes))
    }

    /// Takes moves back to `ply`, an earlier turn of the opponent's, without asking the bot. It
    /// takes a ply and not a count of moves, so that the result is the same whether or not the bot
    /// has replied meanwhile. It also withdraws the opponent's draw offer.
    pub fn take_back_to(&self, ply: usize) -> Result<(), Refusal> {
        self.with(|world, id| {
            world.act(id, Actor::Opponent, |referee, color, now| {
                let position = referee.game().positions().get(ply);
                if !referee.is_live() || position.is_none_or(|earlier| earlier.turn() != color) {
                    return Err(Refusal::NotYourTurn);
                }
                let plies = referee.plies() - ply;
                if plies > 0 {
                    referee.take_back(plies, now);
                    referee.draw(!color, false, now);
                }
                Ok(plies > 0)
            })
        })
    }

    /// Ends the game by the server's decision.
    pub fn end(&self, status: Status, winner: Option<Color>) -> Result<(), Refusal> {
        self.overrule(|referee, _, now| referee.end(status, winner, now))
    }

    pub(super) fn overrule(
        &self,
        change: impl FnOnce(&mut Referee, Color, Instant),
    ) -> Result<(), Refusal> {
        self.with(|world, id| {
            world.act(id, Actor::Bot, |referee, bot, now| {
                if !referee.is_live() {
                    return Err(Refusal::NotYourTurn);
                }
                change(referee, bot, now);
                Ok(true)
            })
        })
    }

    pub(super) fn with<T>(
        &self,
        act: impl FnOnce(&mut World, &str) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.shared.update(|world| {
            let id = world
                .record
                .game(&self.id)
                .ok_or(Refusal::NoSuchGame)?
                .id
                .clone();
            act(world, &id)
        })
    }
}
