//! What only tests and benchmarks do to the server: faults, network delays, outages, manual time
//! and staging.
//!
//! The server calls this module through a few hooks, which `no_faults.rs` repeats for the shipped
//! build.

mod manual_time;
mod network;
mod outage;
mod requests;
mod seat;
mod staging;
mod streams;

use tokio::sync::watch;

use self::network::NetworkConditions;
pub(in crate::http) use self::network::deliver;
pub(in crate::http) use self::outage::Port;
use self::requests::FaultPlan;
pub use self::streams::StreamFault;
pub(in crate::http) use self::streams::StreamState;
use super::connection::ConnectionHandle;
use crate::{Call, Fault, Options};

/// The faults that are in force or planned.
pub(in crate::http) struct Faults {
    plan: FaultPlan,
    network: NetworkConditions,
    has_manual_time: bool,
    /// Whether the server accepts connections.
    up: watch::Sender<bool>,
}

impl Faults {
    pub fn new(options: &Options) -> Self {
        Self {
            plan: FaultPlan::default(),
            network: NetworkConditions::default(),
            has_manual_time: options.manual_time,
            up: watch::Sender::new(true),
        }
    }

    /// Whether the test sets the time.
    pub fn has_manual_time(&self) -> bool {
        self.has_manual_time
    }

    /// Adds the handshake's delay to a new connection, and cuts it if the server has just gone down.
    pub fn on_connect(&self, connection: &mut ConnectionHandle) {
        connection.ready_at += self.network.handshake;
        if !*self.up.borrow() {
            connection.cut();
        }
    }

    /// The fault to record for a request. A request that the proxy's limit refuses uses up no
    /// planned fault.
    pub fn on_request(&mut self, call: &Call, is_limited: bool) -> Option<Fault> {
        if is_limited {
            Some(Fault::TooManyRequests(None))
        } else {
            self.plan.take(call.endpoint, &call.subject)
        }
    }

    pub fn on_game_end(&mut self, id: &str) {
        self.plan.forget(id);
    }
}
