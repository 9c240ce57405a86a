//! Connection limit and idle timeout, so that viewers cannot use up the sockets that games need.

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
/// A connection to which nothing could be written for this long is closed.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct LimitedListener {
    listener: TcpListener,
    permits: Arc<Semaphore>,
    idle_timeout: Duration,
}

impl LimitedListener {
    pub(super) fn new(listener: TcpListener) -> Self {
        LimitedListener {
            listener,
            permits: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            idle_timeout: IDLE_TIMEOUT,
        }
    }
}

impl Listener for LimitedListener {
    type Io = IdleTimeoutStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (IdleTimeoutStream, SocketAddr) {
        let permit = Arc::clone(&self.permits).acquire_owned().await;
        let (stream, peer) = Listener::accept(&mut self.listener).await;
        stream.set_nodelay(true).ok();
        let connection = IdleTimeoutStream {
            stream,
            idle_timeout: self.idle_timeout,
            deadline: Box::pin(sleep(self.idle_timeout)),
            _permit: permit.expect("the semaphore is never closed"),
        };
        (connection, peer)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

pub(super) struct IdleTimeoutStream {
    stream: TcpStream,
    idle_timeout: Duration,
    deadline: Pin<Box<Sleep>>,
    _permit: OwnedSemaphorePermit,
}

impl IdleTimeoutStream {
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

impl AsyncRead for IdleTimeoutStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buf: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(cx, buf);
        self.or_time_out(cx, poll)
    }
}

impl AsyncWrite for IdleTimeoutStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write(cx, buf);
        if poll.is_ready() {
            let deadline = Instant::now() + self.idle_timeout;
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
        let mut limited = LimitedListener {
            listener: TcpListener::bind("127.0.0.1:0").await.unwrap(),
            permits: Arc::new(Semaphore::new(1)),
            idle_timeout: Duration::from_millis(10),
        };
        let address = limited.local_addr().unwrap();
        let _silent = TcpStream::connect(address).await.unwrap();
        let (mut first, _) = limited.accept().await;
        let next = TcpStream::connect(address).await.unwrap();

        assert_eq!(
            first.read_u8().await.unwrap_err().kind(),
            io::ErrorKind::TimedOut
        );
        assert!(limited.accept().now_or_never().is_none());
        drop(first);
        assert_eq!(limited.accept().await.1, next.local_addr().unwrap());
    }
}
