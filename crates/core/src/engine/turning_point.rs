//! The move at which a beaten player's game turned, and what would have held. A review finds it.

use crate::rules::{Game, Move};

/// A move that lost a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TurningPoint {
    /// The index of the losing move in [`Game::moves`].
    pub ply: usize,
    pub better: Move,
    /// Whether `better` forces mate.
    pub mates: bool,
}

impl TurningPoint {
    /// The move that was played and the better one, in SAN; `None` if they are not of this game.
    pub fn sans(&self, game: &Game) -> Option<[String; 2]> {
        let (played, position) = (*game.moves().get(self.ply)?, game.positions()[self.ply]);
        Some([position.san(played).ok()?, position.san(self.better).ok()?])
    }

    /// The played move and the better one, each with its number.
    pub fn numbered_sans(&self, game: &Game) -> Option<[String; 2]> {
        let (sans, position) = (self.sans(game)?, game.positions()[self.ply]);
        let (number, dots) = (position.fullmove(), position.turn().pick(".", "..."));
        Some(sans.map(|san| format!("{number}{dots} {san}")))
    }

    /// One sentence for the player.
    pub fn describe(&self, game: &Game) -> Option<String> {
        let [played, better] = self.numbered_sans(game)?;
        let verb = if self.mates { "won" } else { "held" };
        Some(format!(
            "The game turned at {played}; {better} would have {verb}."
        ))
    }
}
