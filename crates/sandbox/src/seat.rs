//! The opponent's side of one game, driven from outside.

use std::time::{Duration, Instant};

use super::chat::{PLAYER_ROOM, SPECTATOR_ROOM};
use super::games::Actor;
use super::world::{SharedWorld, World};
use super::{Challenge, Player, Referee, Refusal, Start, Status};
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

    pub fn spectator_chat(&self, name: &str, text: &str) -> Result<(), Refusal> {
        self.with(|world, id| world.chat(id, &Player::human(name), SPECTATOR_ROOM, text))
    }

    pub fn abort(&self) -> Result<(), Refusal> {
        self.with(|world, id| world.abort(id, Actor::Opponent))
    }

    /// Adds 15 s to the bot's clock, if its preferences allow that.
    pub fn give_time(&self) -> Result<(), Refusal> {
        self.with(|world, id| world.give_time(id))
    }

    /// Resigns, or aborts while that is still possible.
    pub fn resign(&self) -> Result<(), Refusal> {
        self.with(|world, id| world.resign(id, Actor::Opponent))
    }

    /// Offers or accepts a draw, or with `false` declines one.
    pub fn draw(&self, yes: bool) -> Result<(), Refusal> {
        self.with(|world, id| world.draw(id, Actor::Opponent, yes))
    }

    /// Proposes or accepts a takeback, or with `false` declines one.
    pub fn takeback(&self, yes: bool) -> Result<(), Refusal> {
        self.with(|world, id| world.takeback(id, Actor::Opponent, yes))
    }

    /// Leaves the board. As on Lichess, that counts only in a clock game after both have moved.
    pub fn leave(&self, claim_in: Duration) -> Result<(), Refusal> {
        self.with(|world, id| world.set_gone(id, Some(claim_in)))
    }

    pub fn come_back(&self) -> Result<(), Refusal> {
        self.with(|world, id| world.set_gone(id, None))
    }

    /// Offers a rematch with colours swapped, and returns the challenge's id. The game starts
    /// under another one, as it can on the live site.
    pub fn rematch(&self) -> Result<String, Refusal> {
        self.rematch_with(Start::OtherId)
    }

    pub fn rematch_with(&self, start: Start) -> Result<String, Refusal> {
        self.with(|world, id| {
            let game = world.game(id)?;
            let terms = Challenge {
                rematch_of: Some(id.to_owned()),
                id: None,
                open: false,
                kept_alive: true,
                age: Duration::ZERO,
                ..game.terms.clone()
            };
            let terms = terms.color(game.bot_color).start(start);
            Ok(world.create_challenge(terms, false))
        })
    }

    /// Takes moves back without asking the bot, as the site's AI games allow.
    pub fn force_takeback(&self, plies: usize) -> Result<(), Refusal> {
        self.overrule(|referee, _, now| referee.take_back(plies, now))
    }

    /// Goes back to an earlier turn of the opponent's, without asking the bot. Naming the ply makes
    /// it mean the same whether or not the bot's reply has arrived meanwhile.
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
                }
                Ok(plies > 0)
            })
        })
    }

    /// Takes back the opponent's last move and the bot's answer, but only on the opponent's turn,
    /// when no move by the bot can be on its way.
    pub fn retract(&self) -> Result<(), Refusal> {
        self.with(|world, id| {
            world.act(id, Actor::Opponent, |referee, color, now| {
                if !referee.is_live() || referee.turn() != color || referee.plies() < 4 {
                    return Err(Refusal::NotYourTurn);
                }
                referee.take_back(2, now);
                Ok(true)
            })
        })
    }

    /// Sets the bot's clock and announces it, as when time is added.
    pub fn set_bot_clock(&self, remaining: Duration) -> Result<(), Refusal> {
        self.overrule(|referee, bot, now| referee.set_clock(bot, remaining, now))
    }

    /// Ends the game by the server's decision.
    pub fn end(&self, status: Status, winner: Option<Color>) -> Result<(), Refusal> {
        self.overrule(|referee, _, now| referee.end(status, winner, now))
    }

    fn overrule(&self, change: impl FnOnce(&mut Referee, Color, Instant)) -> Result<(), Refusal> {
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

    fn with<T>(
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
