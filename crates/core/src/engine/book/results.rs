//! Counting the results of games for and against our moves.

use super::{Book, balance::Stakes, entry::BookMove};
use crate::rules::{Color, Game, Move, Position};

/// A win counts for a move only if the game stayed undecided for this many plies after it.
const CONTESTED_PLIES: usize = 16;

impl Book {
    /// Counts a lost game against all of our moves, and marks the last one.
    pub(super) fn record_loss(&mut self, game: &Game, us: Color, stakes: Stakes) {
        self.link(game);
        let loss = stakes.loss(us);
        let mut plies = our_plies(game, us).peekable();
        while let Some(ply) = plies.next() {
            let (position, mv) = (&game.positions()[ply], game.moves()[ply]);
            self.forgive_better_moves(position, mv, loss);
            if let Some(played) = self.own_move(position, mv) {
                played.balance.add(loss);
                played.is_lost |= plies.peek().is_none();
            }
        }
        self.back_up();
    }

    /// Counts a win for each of our stored moves that came at least `CONTESTED_PLIES` before
    /// `decided_ply`. A win adds no position and raises no value, so a thrown game cannot make a
    /// line look better than our searches say. Returns whether anything changed.
    pub fn record_win(
        &mut self,
        game: &Game,
        us: Color,
        stakes: Stakes,
        decided_ply: usize,
    ) -> bool {
        let mut has_changed = false;
        for ply in our_plies(game, us).filter(|ply| ply + CONTESTED_PLIES <= decided_ply) {
            if let Some(played) = self.own_move(&game.positions()[ply], game.moves()[ply]) {
                has_changed |= played.balance.add(stakes.win());
            }
        }
        has_changed
    }

    /// Takes a quarter of `loss` off each move that is better than `lost`, the move that just lost.
    /// An avoided move can win no games, so without this it would never be tried again.
    fn forgive_better_moves(&mut self, position: &Position, lost: Move, loss: i16) {
        let candidates = self.candidates(position);
        let better = candidates.iter().take_while(|known| known.mv != lost);
        for candidate in better.filter(|known| known.losses > 0) {
            if let Some(known) = self.own_move(position, candidate.mv) {
                known.balance.add(-loss / 4);
            }
        }
    }

    pub(super) fn own_move(&mut self, position: &Position, mv: Move) -> Option<&mut BookMove> {
        let entry = self.own.get_mut(&position.key())?;
        entry.moves.iter_mut().find(|known| known.mv == mv)
    }
}

/// The indices of our moves.
pub(super) fn our_plies(game: &Game, us: Color) -> impl Iterator<Item = usize> {
    (0..game.moves().len()).filter(move |&ply| game.positions()[ply].turn() == us)
}
