//! Draws, takebacks and added time, each with the notice that the server puts in the chat.

use std::time::Duration;

use super::games::Actor;
use super::world::World;
use super::{Kind, Refusal};
use dropmate_core::rules::Color;

const ADDED_TIME: Duration = Duration::from_secs(15);

impl World {
    pub fn draw(&mut self, id: &str, actor: Actor, yes: bool) -> Result<(), Refusal> {
        let game = self.game(id)?;
        if matches!(game.terms.player.kind, Kind::Ai(_)) {
            return Ok(());
        }
        let (color, before) = (actor.color(game), game.referee.draw_offer());
        // An acceptance closes the stream, so its notice goes first.
        if before == Some(!color) && yes {
            self.announce_in_game(id, "Draw offer accepted")?;
        } else if before == Some(!color) {
            self.announce_side(id, color, "declines draw")?;
        }
        self.act(id, actor, |referee, color, now| {
            Ok(referee.draw(color, yes, now))
        })?;
        if before.is_none() && self.game(id)?.referee.draw_offer().is_some() {
            self.announce_side(id, color, "offers draw")?;
        }
        Ok(())
    }

    pub fn takeback(&mut self, id: &str, actor: Actor, yes: bool) -> Result<(), Refusal> {
        let is_allowed = self.options.allows_takebacks;
        let game = self.game(id)?;
        if !is_allowed && !matches!(game.terms.player.kind, Kind::Ai(_)) {
            return Ok(());
        }
        let (color, before) = (actor.color(game), game.referee.takeback_offer());
        self.act(id, actor, |referee, color, now| {
            Ok(referee.takeback(color, yes, now))
        })?;
        let deed = match (before, self.game(id)?.referee.takeback_offer()) {
            (None, Some(_)) => "proposes takeback",
            (Some(_), None) if yes => "accepts takeback",
            (Some(_), None) => "declines takeback",
            _ => return Ok(()),
        };
        self.announce_side(id, color, deed)
    }

    /// The opponent adds time to the bot's clock, if the bot's preferences allow that.
    pub fn give_time(&mut self, id: &str) -> Result<(), Refusal> {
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

    pub fn announce_side(&mut self, id: &str, color: Color, deed: &str) -> Result<(), Refusal> {
        let side = if color == Color::White {
            "White"
        } else {
            "Black"
        };
        self.announce_in_game(id, &format!("{side} {deed}"))
    }
}
