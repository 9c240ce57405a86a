//! Starting a sandbox, and controlling it from outside.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::faults::Port;
use super::listener::{Listener, Peer};
use super::server::SharedWorld;
use super::{Seat, service};
use crate::{Answer, Arena, Challenge, Options, Player, Record, Referee};

/// A running sandbox. It stops when the last clone is dropped.
#[derive(Clone)]
pub struct Sandbox(pub(super) Arc<Running>);

pub(super) struct Running {
    pub shared: SharedWorld,
    url: String,
    token: String,
    task: JoinHandle<io::Result<()>>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.task.abort();
        self.shared.update_server(|server| {
            server.cut_connections();
            server.wakers.clear();
            server.world.arenas.clear();
        });
    }
}

impl Sandbox {
    /// Listens on a free loopback port, on the current runtime.
    pub async fn start(options: Options) -> io::Result<Self> {
        let token = options.token.clone();
        let shared = SharedWorld::new(options);
        let port = Port::bind(&shared).await?;
        let url = format!("http://{}", port.address()?);
        let listener = Listener {
            port,
            shared: shared.clone(),
        };
        let service = service::router(shared.clone()).into_make_service_with_connect_info::<Peer>();
        let task = tokio::spawn(axum::serve(listener, service).into_future());
        Ok(Self(Arc::new(Running {
            shared,
            url,
            token,
            task,
        })))
    }

    pub fn url(&self) -> &str {
        &self.0.url
    }

    pub fn token(&self) -> &str {
        &self.0.token
    }

    /// Challenges the bot, and returns the challenge's id. An earlier one from the same player is
    /// cancelled, with no event.
    ///
    /// # Panics
    /// If the start position or the opening moves cannot be played.
    pub fn challenge(&self, terms: Challenge) -> String {
        check(&terms);
        self.0
            .shared
            .update(|world| world.create_challenge(terms, false))
    }

    /// Starts a game without asking the bot, as a pairing does, and returns its id.
    ///
    /// # Panics
    /// If the start position or the opening moves cannot be played.
    pub fn start_game(&self, terms: Challenge) -> String {
        check(&terms);
        self.0.shared.update(|world| world.pair(terms))
    }

    /// The opponent's seat in a game, by the game's id or its challenge's.
    pub fn seat(&self, id: &str) -> Seat {
        Seat {
            shared: self.0.shared.clone(),
            id: id.to_owned(),
        }
    }

    /// Adds or replaces an account that the bot can challenge.
    pub fn add_user(&self, player: Player, answer: Answer) {
        self.0.shared.update(|world| {
            world
                .users
                .insert(player.name.to_lowercase(), (player, answer))
        });
    }

    /// Adds a crazyhouse arena that admits bots. Pair the bot in it with [`Self::start_game`].
    pub fn add_arena(&self, id: &str) {
        (self.0.shared).update(|world| world.set_arena(id, Arena::default()));
    }

    /// Looks at the record. `read` must not call the sandbox.
    pub fn read<T>(&self, read: impl FnOnce(&Record) -> T) -> T {
        self.0.shared.read(|world| read(&world.record))
    }

    /// Waits until `find` finds something in the record. It must not call the sandbox.
    pub async fn until<T>(&self, mut find: impl FnMut(&Record) -> Option<T>) -> T {
        let mut changes = self.changes();
        loop {
            if let Some(found) = self.read(&mut find) {
                return found;
            }
            changes
                .changed()
                .await
                .expect("this handle keeps the sender alive");
        }
    }

    /// Signals whenever the record may have changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.shared.changes()
    }
}

pub(super) fn check(terms: &Challenge) {
    if let Err(cause) = Referee::new(terms, Instant::now()) {
        panic!("the sandbox cannot start this game: {cause}");
    }
}
