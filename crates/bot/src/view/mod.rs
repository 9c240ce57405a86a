//! A read-only view of the running bot.
//!
//! Readers get immutable snapshots, and hold no lock while they look at them. A reader that is
//! slow or stuck therefore only misses some states; it cannot delay the bot.

mod counters;
mod game;
mod snapshot;

pub use counters::{Counters, Histogram};
pub use game::{Clocks, GameView, Thinking};
pub use snapshot::{ArenaView, Queued, Slots, Snapshot};
