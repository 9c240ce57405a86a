//! Notifications for the operator: `alerts` decides what to say, and `queue` posts it to the
//! webhook, with retries.

mod alerts;
mod queue;

pub(crate) use alerts::{Alerts, Health};
pub(crate) use queue::NotificationQueue;
