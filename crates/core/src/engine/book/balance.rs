//! The loss balance of a book move: its lost games, offset by its won games.
//!
//! Sound moves lose often too, and more so with Black. So a win offsets four losses, and a move's
//! balance rises only while it loses more than four games in five.

/// A loss, in the units of a [`Balance`].
pub(super) const LOSS: i8 = 4;
pub(super) const WIN: i8 = -4 * LOSS;
/// The cap on a balance, either way. Eight losses outweigh any difference in value that results may
/// overrule, and the cap on wins keeps thrown games from shielding a move for long.
const LIMIT: i8 = 8 * LOSS;

/// A move's losses, offset by its wins, in quarters of a loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Balance(pub i8);

impl Balance {
    /// The net number of losses, rounded up; 0 if the wins outweigh them.
    pub fn losses(self) -> u8 {
        self.0.max(0).unsigned_abs().div_ceil(LOSS.unsigned_abs())
    }

    /// Adds `quarters`, and returns whether the balance changed.
    pub fn add(&mut self, quarters: i8) -> bool {
        let new = self.0.saturating_add(quarters).clamp(-LIMIT, LIMIT);
        std::mem::replace(&mut self.0, new) != new
    }
}
