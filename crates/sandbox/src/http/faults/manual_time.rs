//! Time that passes only when a test says so.

use std::time::Duration;

use crate::Sandbox;

impl Sandbox {
    /// Moves the server's time forward, and fires each timer on the way at its own moment.
    ///
    /// # Panics
    /// Unless [`Options::manual_time`](crate::Options::manual_time) is set.
    pub fn advance(&self, time: Duration) {
        self.0.shared.update(|world| {
            assert!(world.options.manual_time, "`manual_time` is not set");
            let end = world.now() + time;
            while let Some((at, id)) = (world.live.iter())
                .filter_map(|id| Some((world.next_timer(id)?, id.clone())))
                .min()
                .filter(|(at, _)| *at <= end)
            {
                world.set_time(at);
                world.fire_timers(&id);
            }
            world.set_time(end);
        });
    }
}
