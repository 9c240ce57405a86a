//! Bounds the listener's connections, so that viewers cannot use up the sockets that games need.

use axum::serve::Listener;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Sleep, sleep};

/// Further ones wait in the kernel's backlog.
const MAX_CONNECTIONS: usize = 128;
/// A connection that takes no byte of an answer for this long gives up its place.
const MAX_IDLE: Duration = Duration::from_secs(60);

pub(super) struct Bounded {
    listener: TcpListener,
    places: Arc<Semaphore>,
    max_idle: Duration,
}

impl Bounded {
    pub(super) fn new(listener: TcpListener) -> Self {
        Bounded {
            listener,
            places: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            max_idle: MAX_IDLE,
        }
    }
}

impl Listener for Bounded {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        let place = Arc::clone(&self.places).acquire_owned().await;
        let (stream, peer) = Listener::accept(&mut self.listener).await;
        stream.set_nodelay(true).ok();
        let connection = Connection {
            stream,
            max_idle: self.max_idle,
            deadline: Box::pin(sleep(self.max_idle)),
            _place: place.expect("the semaphore is never closed"),
        };
        (connection, peer)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

pub(super) struct Connection {
    stream: TcpStream,
    max_idle: Duration,
    deadline: Pin<Box<Sleep>>,
    _place: OwnedSemaphorePermit,
}

impl Connection {
    fn or_time_out<T>(
        &mut self,
        cx: &mut Context,
        poll: Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if poll.is_ready() {
            return poll;
        }
        ready!(self.deadline.as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buf: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(cx, buf);
        self.or_time_out(cx, poll)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write(cx, buf);
        if poll.is_ready() {
            let deadline = Instant::now() + self.max_idle;
            self.deadline.as_mut().reset(deadline);
        }
        self.or_time_out(cx, poll)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures::FutureExt;
    use tokio::io::AsyncReadExt;

    #[tokio::test]
    async fn a_silent_connection_times_out_and_makes_room_for_the_next() {
        let mut bounded = Bounded {
            listener: TcpListener::bind("127.0.0.1:0").await.unwrap(),
            places: Arc::new(Semaphore::new(1)),
            max_idle: Duration::from_millis(10),
        };
        let address = bounded.local_addr().unwrap();
        let _silent = TcpStream::connect(address).await.unwrap();
        let (mut first, _) = bounded.accept().await;
        let next = TcpStream::connect(address).await.unwrap();

        assert_eq!(
            first.read_u8().await.unwrap_err().kind(),
            io::ErrorKind::TimedOut
        );
        assert!(bounded.accept().now_or_never().is_none());
        drop(first);
        assert_eq!(bounded.accept().await.1, next.local_addr().unwrap());
    }
}
