//! What the results of games say against a move.
//!
//! Sound moves lose often too, and more so with Black. So the balance of a move rises only while it
//! loses more than four games in five, and a move that is avoided is tried again in the end.

/// A loss, in the units of a [`Balance`].
pub(super) const LOSS: i8 = 4;
pub(super) const WIN: i8 = -4 * LOSS;
/// Enough for a move's losses to outweigh any difference that results may overrule. The same
/// limit on the wins keeps thrown games from shielding a move for long.
const LIMIT: i8 = 8 * LOSS;

/// A move's losses less its wins, in quarters of a loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Balance(pub i8);

impl Balance {
    /// The losses that nothing has made up for.
    pub fn losses(self) -> u8 {
        self.0.max(0).unsigned_abs().div_ceil(LOSS.unsigned_abs())
    }

    /// Returns whether that changed it.
    pub fn add(&mut self, quarters: i8) -> bool {
        let new = self.0.saturating_add(quarters).clamp(-LIMIT, LIMIT);
        std::mem::replace(&mut self.0, new) != new
    }
}
