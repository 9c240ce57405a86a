//! A loopback port that can be taken down.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;

use super::connection::{Connection, ConnectionHandle};
use super::world::SharedWorld;

const BACKLOG: u32 = 1024;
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
    address: SocketAddr,
    listening: Option<TcpListener>,
    up: watch::Receiver<bool>,
    shared: SharedWorld,
}

impl Listener {
    pub fn bind(shared: SharedWorld) -> io::Result<Self> {
        let listening = reserve((Ipv4Addr::LOCALHOST, 0).into())?.listen(BACKLOG)?;
        let up = shared.read(|world| world.up.subscribe());
        Ok(Self {
            address: listening.local_addr()?,
            listening: Some(listening),
            up,
            shared,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Waits for a connection, or for the server to go down or come up.
    async fn next_connection(&mut self) -> io::Result<Option<(TcpStream, SocketAddr)>> {
        let Some(listening) = &self.listening else {
            // Bound but not listening: connections are refused, and nobody else gets the port.
            let socket = reserve(self.address)?;
            self.up.wait_for(|up| *up).await.map_err(io::Error::other)?;
            self.listening = Some(socket.listen(BACKLOG)?);
            return Ok(None);
        };
        tokio::select! {
            biased;
            _ = self.up.wait_for(|up| !up) => {}
            accepted = listening.accept() => return accepted.map(Some),
        }
        self.listening = None;
        Ok(None)
    }
}

fn reserve(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket)
}

impl axum::serve::Listener for Listener {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        let (stream, from) = loop {
            match self.next_connection().await {
                Ok(Some(accepted)) => break accepted,
                Ok(None) => {}
                Err(_) => tokio::time::sleep(RETRY).await,
            }
        };
        stream.set_nodelay(true).ok();
        let handle = self.shared.update(|world| {
            world.record.connections += 1;
            let ready_at = Instant::now() + world.network.handshake;
            let handle = Arc::new(ConnectionHandle::new(world.record.connections, ready_at));
            if !*world.up.borrow() {
                handle.cut();
            }
            (world.connections).retain(|handle| Weak::strong_count(handle) > 0);
            world.connections.push(Arc::downgrade(&handle));
            handle
        });
        (Connection { stream, handle }, from)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}
