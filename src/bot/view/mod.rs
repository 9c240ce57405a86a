//! A read-only view of the running bot.
//!
//! Readers get immutable snapshots, and hold no lock while they look at them. A reader that is
//! slow or stuck therefore only misses some states; it cannot delay the bot.

mod counters;
mod export;
mod game;
mod snapshot;
mod watch;

pub use counters::{Counters, Histogram};
pub use game::{BetterMove, Clocks, Eval, GameResult, GameView, MoveNote, PlayerView, Thinking};
pub use snapshot::{Queued, Slots, Snapshot};
pub(crate) use watch::Publisher;
pub use watch::Watch;
