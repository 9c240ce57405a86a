//! What only tests do from the opponent's seat.

use std::time::Duration;

use crate::chat::SPECTATOR_ROOM;
use crate::games::Actor;
use crate::world::World;
use crate::{Challenge, Player, Refusal, Seat, Start};

const ADDED_TIME: Duration = Duration::from_secs(15);

impl Seat {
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
}

impl World {
    /// The opponent adds time to the bot's clock, if the bot's preferences allow that.
    fn give_time(&mut self, id: &str) -> Result<(), Refusal> {
        let is_allowed = self.options.allows_takebacks;
        let game = self.game(id)?;
        if !is_allowed || !game.referee.is_live() || !game.terms.time.has_clock() {
            return Ok(());
        }
        let bot = game.bot_color;
        self.act(id, Actor::Bot, |referee, bot, now| {
            referee.set_clock(bot, referee.remaining(bot, now) + ADDED_TIME, now);
            Ok(true)
        })?;
        self.announce_side(id, bot, &format!("+ {} seconds", ADDED_TIME.as_secs()))
    }
}
