//! Which connections the listener keeps, so that nobody can use up the sockets that games need or
//! shut `/healthz` out.
//!
//! LRU eviction: when it is full, a newcomer replaces the connection that has gone longest without
//! a request. Viewers, whose response is an endless stream, get half of the places. The kernel's
//! buffers hide for hours that a viewer does not read, so each has a lease, after which a newcomer
//! may replace it. A browser then reconnects by itself.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

const MAX_CONNECTIONS: usize = 128;
const MIN_CONNECTIONS: usize = 4;
/// Open files that the bot needs when idle, and for each game's stream, moves and chat.
const FILES_AT_REST: usize = 32;
const FILES_PER_GAME: usize = 3;

/// A new connection has this long to get its answer before it can be evicted.
const GRACE: Duration = Duration::from_millis(250);
const VIEWER_LEASE: Duration = Duration::from_secs(30);

/// The connection limit: half of the open files that `games` leave over. The other half is for
/// further games that a reload may allow.
pub(super) fn capacity(open_files: Option<usize>, games: usize) -> usize {
    let spare = |limit: usize| limit.saturating_sub(FILES_AT_REST + games * FILES_PER_GAME);
    (open_files.map_or(usize::MAX, spare) / 2).clamp(MIN_CONNECTIONS, MAX_CONNECTIONS)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ConnectionId(u64);

/// Resolves when its connection is to be closed.
pub(super) type Evicted = oneshot::Receiver<()>;

struct Connection {
    opened: Instant,
    last_request: Instant,
    is_viewer: bool,
    _evict_on_drop: oneshot::Sender<()>,
}

pub(super) struct Connections {
    open: BTreeMap<ConnectionId, Connection>,
    capacity: usize,
    admitted: u64,
}

impl Connections {
    pub fn new(capacity: usize) -> Self {
        Self {
            open: BTreeMap::new(),
            capacity,
            admitted: 0,
        }
    }

    pub fn max_viewers(&self) -> usize {
        self.capacity / 2
    }

    /// Makes room for a new connection, or says when to ask again.
    pub fn admit(&mut self, now: Instant) -> Result<(ConnectionId, Evicted), Instant> {
        if self.open.len() >= self.capacity
            && !self.evict(|other| !other.is_viewer && now >= other.opened + GRACE)
        {
            let others = self.open.values().filter(|other| !other.is_viewer);
            return Err(others.map(|other| other.opened).min().unwrap_or(now) + GRACE);
        }
        self.admitted += 1;
        let (id, (evict, evicted)) = (ConnectionId(self.admitted), oneshot::channel());
        let connection = Connection {
            opened: now,
            last_request: now,
            is_viewer: false,
            _evict_on_drop: evict,
        };
        self.open.insert(id, connection);
        Ok((id, evicted))
    }

    pub fn requested(&mut self, id: ConnectionId, now: Instant) {
        if let Some(connection) = self.open.get_mut(&id) {
            (connection.last_request, connection.is_viewer) = (now, false);
        }
    }

    /// Whether the connection may stream.
    pub fn admit_viewer(&mut self, id: ConnectionId, now: Instant) -> bool {
        let viewers = self.open.values().filter(|other| other.is_viewer).count();
        let has_room = viewers < self.max_viewers()
            || self.evict(|other| other.is_viewer && now >= other.last_request + VIEWER_LEASE);
        if let Some(connection) = self.open.get_mut(&id) {
            connection.is_viewer = has_room;
        }
        has_room
    }

    pub fn closed(&mut self, id: ConnectionId) {
        self.open.remove(&id);
    }

    /// Evicts the least recently used of the connections that pass `test`, if there is one.
    fn evict(&mut self, test: impl Fn(&Connection) -> bool) -> bool {
        let candidates = self.open.iter().filter(|(_, other)| test(other));
        let oldest = candidates.min_by_key(|(_, other)| other.last_request);
        let id = oldest.map(|(&id, _)| id);
        id.and_then(|id| self.open.remove(&id)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::sync::oneshot::error::TryRecvError;

    fn evicted<const N: usize>(all: &mut [(ConnectionId, Evicted); N]) -> [bool; N] {
        (all.each_mut()).map(|(_, evicted)| evicted.try_recv() == Err(TryRecvError::Closed))
    }

    #[test]
    fn the_capacity_leaves_open_files_for_games() {
        let cases = [(None, 7), (Some(1024), 7), (Some(128), 7), (Some(128), 40)];
        let capacities = cases.map(|(files, games)| capacity(files, games));
        assert_eq!(capacities, [128, 128, 37, 4]);
    }

    #[test]
    fn a_newcomer_replaces_the_longest_idle_but_no_viewer_and_none_just_opened() {
        let (mut connections, start) = (Connections::new(4), Instant::now());
        let mut all = [(); 4].map(|()| connections.admit(start).unwrap());
        assert!(connections.admit_viewer(all[0].0, start));
        connections.requested(all[1].0, start + GRACE / 2);
        assert_eq!(connections.admit(start).err(), Some(start + GRACE));
        connections.admit(start + GRACE).unwrap();
        assert_eq!(evicted(&mut all), [false, false, true, false]);
    }

    #[test]
    fn a_viewer_makes_room_by_leaving_or_once_its_lease_is_over() {
        let (mut connections, start) = (Connections::new(5), Instant::now());
        let mut all = [(); 5].map(|()| connections.admit(start).unwrap());
        let admitted = [0, 1, 2].map(|index| connections.admit_viewer(all[index].0, start));
        assert_eq!(admitted, [true, true, false]);
        connections.closed(all[0].0);
        connections.requested(all[2].0, start + GRACE);
        assert!(connections.admit_viewer(all[2].0, start + GRACE));
        connections.requested(all[3].0, start + VIEWER_LEASE);
        assert!(connections.admit_viewer(all[3].0, start + VIEWER_LEASE));
        assert!(!connections.admit_viewer(all[4].0, start + VIEWER_LEASE));
        assert_eq!(evicted(&mut all), [true, true, false, false, false]);
    }
}
