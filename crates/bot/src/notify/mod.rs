//! Notifications for the operator: `alerts` decides what to say, and `delivery` posts it to the
//! webhook, with retries.

mod alerts;
mod delivery;

pub(crate) use alerts::{Alerts, Health};
pub(crate) use delivery::Delivery;
