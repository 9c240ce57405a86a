//! Word for the operator: `alerts` decides what to say, and `delivery` sees that it arrives.

mod alerts;
mod delivery;

pub(crate) use alerts::{Alerts, Health};
pub(crate) use delivery::Delivery;
