//! Draw and takeback offers, each with the notice that the server puts in the chat.

use super::games::Actor;
use super::world::World;
use super::{Kind, Refusal};
use dropmate_core::rules::Color;

impl World {
    pub fn draw(&mut self, id: &str, actor: Actor, yes: bool) -> Result<(), Refusal> {
        let game = self.game(id)?;
        if matches!(game.terms.player.kind, Kind::Ai(_)) {
            return Ok(());
        }
        let (color, before) = (actor.color(game), game.referee.draw_offer());
        // Accepting a draw ends the game and closes its stream, so the notice is sent first.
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

    pub fn announce_side(&mut self, id: &str, color: Color, deed: &str) -> Result<(), Refusal> {
        let side = if color == Color::White {
            "White"
        } else {
            "Black"
        };
        self.announce_in_game(id, &format!("{side} {deed}"))
    }
}
