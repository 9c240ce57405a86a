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
            let end = world.faults.manual_time.expect("`manual_time` is set") + time;
            while let Some((at, id)) = (world.live.keys())
                .filter_map(|id| Some((world.next_timer(id)?, id.clone())))
                .min()
                .filter(|(at, _)| *at <= end)
            {
                world.faults.manual_time = Some(at.max(world.now()));
                world.fire_timers(&id);
            }
            world.faults.manual_time = Some(end);
        });
    }
}
