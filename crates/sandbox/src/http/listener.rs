//! Accepts connections for axum, and keeps a handle on each so that the server can cut it.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;

use super::connection::{Connection, ConnectionHandle};
use super::faults::Port;
use super::server::SharedWorld;

/// The pause after a failure to listen or accept, such as running out of file descriptors.
const RETRY: Duration = Duration::from_millis(20);

/// The connection that carries a request, as axum hands it to the route.
#[derive(Clone, Debug)]
pub(super) struct Peer(pub Arc<ConnectionHandle>);

impl Connected<IncomingStream<'_, Listener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, Listener>) -> Self {
        Self(stream.io().handle.clone())
    }
}

pub(super) struct Listener {
    pub port: Port,
    pub shared: SharedWorld,
}

impl axum::serve::Listener for Listener {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        let (stream, from) = loop {
            match self.port.accept().await {
                Ok(accepted) => break accepted,
                Err(_) => tokio::time::sleep(RETRY).await,
            }
        };
        stream.set_nodelay(true).ok();
        let handle = self.shared.update_server(|server| {
            server.world.record.connections += 1;
            let mut handle = ConnectionHandle::new(server.world.record.connections);
            server.faults.on_connect(&mut handle);
            let handle = Arc::new(handle);
            (server.connections).retain(|handle| Weak::strong_count(handle) > 0);
            server.connections.push(Arc::downgrade(&handle));
            handle
        });
        (Connection { stream, handle }, from)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.port.address()
    }
}
