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

use std::collections::BTreeSet;
use std::time::Instant;

use tokio::sync::watch;

use self::network::NetworkConditions;
pub(crate) use self::network::deliver;
pub(crate) use self::outage::Port;
pub use self::requests::Fault;
use self::requests::FaultPlan;
pub use self::staging::FinishedGame;
pub use self::streams::StreamFault;
pub(crate) use self::streams::StreamState;
use crate::connection::ConnectionHandle;
use crate::routes::Call;
use crate::{Kind, Options, Player};

/// The faults that are in force or planned.
pub(crate) struct Faults {
    plan: FaultPlan,
    network: NetworkConditions,
    manual_time: Option<Instant>,
    is_token_revoked: bool,
    /// Whether the server accepts connections.
    up: watch::Sender<bool>,
    /// The ids of the players who are missing from the server's user cache after a restart.
    uncached: BTreeSet<String>,
}

impl Faults {
    pub fn new(options: &Options, start: Instant) -> Self {
        Self {
            plan: FaultPlan::default(),
            network: NetworkConditions::default(),
            manual_time: options.manual_time.then_some(start),
            is_token_revoked: false,
            up: watch::Sender::new(true),
            uncached: BTreeSet::new(),
        }
    }

    /// The present moment, if the test sets the time.
    pub fn manual_time(&self) -> Option<Instant> {
        self.manual_time
    }

    pub fn is_token_revoked(&self) -> bool {
        self.is_token_revoked
    }

    /// A player as a game shows them. After a restart, Lichess's first look-up misses its user
    /// cache, and gives the id as the name and no title.
    pub fn look_up(&mut self, player: Player) -> Player {
        match player.id().filter(|id| self.uncached.remove(id)) {
            Some(name) => Player {
                name,
                kind: Kind::Human,
                ..player
            },
            None => player,
        }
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
