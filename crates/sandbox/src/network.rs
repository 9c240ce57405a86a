//! The network between the server and the bot.

use std::time::Duration;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NetworkConditions {
    /// The delay in each direction.
    pub one_way: Duration,
    /// What a move takes to arrive, on top of that.
    pub move_delay: Duration,
    /// What a new connection takes before it can carry a request.
    pub handshake: Duration,
    /// Whether lines are cut into chunks at random bytes.
    pub split_lines: bool,
}
