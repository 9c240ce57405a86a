//! A loopback port that can be taken down, and connections that can be cut.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use futures::task::AtomicWaker;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;

use super::world::Shared;

const BACKLOG: u32 = 1024;
/// The pause after a failure to listen or accept, such as running out of file descriptors.
const RETRY: Duration = Duration::from_millis(20);

/// The switch on one connection.
#[derive(Debug, Default)]
pub(super) struct Line {
    pub number: usize,
    cut: AtomicBool,
    waker: AtomicWaker,
}

impl Line {
    pub fn cut(&self) {
        self.cut.store(true, Ordering::SeqCst);
        self.waker.wake();
    }

    fn check(&self, context: &Context) -> io::Result<()> {
        self.waker.register(context.waker());
        match self.cut.load(Ordering::SeqCst) {
            true => Err(io::ErrorKind::ConnectionReset.into()),
            false => Ok(()),
        }
    }
}

/// A request's way to the connection that carries it.
#[derive(Clone, Debug)]
pub(super) struct Peer(pub Arc<Line>);

impl Connected<IncomingStream<'_, Listener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, Listener>) -> Self {
        Self(stream.io().line.clone())
    }
}

pub(super) struct Listener {
    address: SocketAddr,
    listening: Option<TcpListener>,
    up: watch::Receiver<bool>,
    shared: Shared,
}

impl Listener {
    pub fn bind(shared: Shared) -> io::Result<Self> {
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
    async fn step(&mut self) -> io::Result<Option<(TcpStream, SocketAddr)>> {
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
            match self.step().await {
                Ok(Some(accepted)) => break accepted,
                Ok(None) => {}
                Err(_) => tokio::time::sleep(RETRY).await,
            }
        };
        stream.set_nodelay(true).ok();
        let line = self.shared.update(|world| {
            world.record.connections += 1;
            let line = Arc::new(Line {
                number: world.record.connections,
                ..Line::default()
            });
            if !*world.up.borrow() {
                line.cut();
            }
            world.lines.retain(|line| Weak::strong_count(line) > 0);
            world.lines.push(Arc::downgrade(&line));
            line
        });
        (Connection { stream, line }, from)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

pub(super) struct Connection {
    stream: TcpStream,
    line: Arc<Line>,
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        self.line.check(context)?;
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.line.check(context)?;
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.line.check(context)?;
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
