//! The model behind one lock. Taking the lock tells it the time, and each change is followed by
//! carrying out its outputs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Instant, SystemTime};

use axum::body::Body;
use tokio::runtime::Handle;
use tokio::sync::watch;

use super::connection::ConnectionHandle;
use super::faults::Faults;
use super::ndjson::StreamSender;
use super::tasks;
use crate::{Options, Output, StreamId, World};

/// A handle on the state for the server's tasks.
#[derive(Clone)]
pub(super) struct SharedWorld(Arc<Inner>);

struct Inner {
    server: Mutex<Server>,
    changed: watch::Sender<()>,
    runtime: Handle,
}

/// The model, and the connections and tasks that serve it.
pub(super) struct Server {
    pub world: World,
    pub faults: Faults,
    pub connections: Vec<Weak<ConnectionHandle>>,
    pub streams: HashMap<StreamId, StreamSender>,
    /// For each live game, the channel that wakes its timer and opponent tasks. Removing an entry
    /// ends both tasks.
    pub wakers: HashMap<String, watch::Sender<()>>,
    this: Weak<Inner>,
}

impl SharedWorld {
    pub fn new(options: Options) -> Self {
        Self(Arc::new_cyclic(|this| Inner {
            server: Mutex::new(Server {
                faults: Faults::new(&options),
                world: World::new(options, Instant::now(), SystemTime::now()),
                connections: Vec::new(),
                streams: HashMap::new(),
                wakers: HashMap::new(),
                this: this.clone(),
            }),
            changed: watch::Sender::new(()),
            runtime: Handle::current(),
        }))
    }

    pub fn read<T>(&self, read: impl FnOnce(&World) -> T) -> T {
        read(&self.lock().world)
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        self.update_server(|server| change(&mut server.world))
    }

    pub fn update_server<T>(&self, change: impl FnOnce(&mut Server) -> T) -> T {
        let mut server = self.lock();
        let result = change(&mut server);
        self.carry_out(&mut server);
        drop(server);
        self.0.changed.send_replace(());
        result
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.changed.subscribe()
    }

    /// Runs a task on the sandbox's runtime, whichever thread asks.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.runtime.spawn(task);
    }

    /// Ignores poisoning, so that a test whose closure panics shows that panic, and not the lock
    /// errors that would follow.
    pub fn lock(&self) -> MutexGuard<'_, Server> {
        let mut server = self.0.server.lock().unwrap_or_else(PoisonError::into_inner);
        if !server.faults.has_manual_time() {
            server.world.set_time(Instant::now());
        }
        server
    }

    fn carry_out(&self, server: &mut Server) {
        while let Some(output) = server.world.poll_output() {
            match output {
                Output::Line(line) => {
                    if let Some(sender) = server.streams.get_mut(&line.stream)
                        && server
                            .faults
                            .send(sender, format!("{}\n", line.json).into())
                    {
                        server.world.mark_sent(&line);
                    }
                }
                Output::Closed(stream) => _ = server.streams.remove(&stream),
                Output::GameStarted(id) => {
                    let (wake, seed) = (watch::Sender::new(()), server.world.rng.u64(..));
                    if !server.faults.has_manual_time() {
                        self.spawn(tasks::run_timers(
                            self.clone(),
                            id.clone(),
                            wake.subscribe(),
                        ));
                    }
                    self.spawn(tasks::run_opponent(
                        self.clone(),
                        id.clone(),
                        wake.subscribe(),
                        seed,
                    ));
                    server.wakers.insert(id, wake);
                }
                Output::GameChanged(id) => {
                    if let Some(wake) = server.wakers.get(&id) {
                        wake.send_replace(());
                    }
                }
                Output::GameEnded(id) => {
                    server.wakers.remove(&id);
                    server.faults.on_game_end(&id);
                }
            }
        }
    }
}

impl Server {
    /// The response body for a stream that the model has opened in this same update.
    pub fn attach(&mut self, stream: StreamId) -> Body {
        let guard = DisconnectGuard {
            server: self.this.clone(),
            stream,
        };
        let (sender, body) = StreamSender::open(stream, self.world.options.keep_alive, guard);
        self.streams.insert(stream, sender);
        body
    }

    pub fn cut_connections(&mut self) {
        for connection in self.connections.drain(..).filter_map(|weak| weak.upgrade()) {
            connection.cut();
        }
    }
}

/// Lives as long as a stream's reply, so that the server notices when the client hangs up.
struct DisconnectGuard {
    server: Weak<Inner>,
    stream: StreamId,
}

impl Drop for DisconnectGuard {
    fn drop(&mut self) {
        if let Some(inner) = self.server.upgrade() {
            SharedWorld(inner).update(|world| world.hang_up(self.stream));
        }
    }
}
