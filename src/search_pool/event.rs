//! What the search threads and the analyses report to the pool.

use std::sync::{Arc, mpsc};

use crate::bot::{SearchFailure, SearchId, Urgency};
use crate::engine::{Control, Engine, Report};

/// Takes an event from any thread to `SearchPool::receive`. It must not block.
pub(crate) type PoolSender = Arc<dyn Fn(PoolEvent) + Send + Sync>;

pub(crate) enum PoolEvent {
    Progress(SearchId, Report),
    Ended(SearchId, Result<(Report, Box<Engine>), SearchFailure>),
    /// The pages of the full-size table have been faulted in.
    TableReady,
    /// Why no thread can be started, or `None` once one can.
    Threads(Option<String>),
    /// An analysis asks for a core. Its `Control` is sent through the channel when its turn comes.
    CoreWanted(SearchId, Urgency, mpsc::Sender<Control>),
    CoreReturned(SearchId),
}
