//! A TCP connection that the server can cut.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use futures::task::AtomicWaker;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// The part of a connection that its requests and the server's state share, through which either
/// can cut it.
#[derive(Debug)]
pub(super) struct ConnectionHandle {
    /// The connection's number in order of arrival, from 1.
    pub number: usize,
    /// When its simulated TCP and TLS handshakes are over.
    #[cfg(feature = "faults")]
    pub ready_at: std::time::Instant,
    cut: AtomicBool,
    waker: AtomicWaker,
}

impl ConnectionHandle {
    pub fn new(number: usize) -> Self {
        Self {
            number,
            #[cfg(feature = "faults")]
            ready_at: std::time::Instant::now(),
            cut: AtomicBool::new(false),
            waker: AtomicWaker::new(),
        }
    }

    pub fn is_cut(&self) -> bool {
        self.cut.load(Ordering::SeqCst)
    }

    pub fn cut(&self) {
        self.cut.store(true, Ordering::SeqCst);
        self.waker.wake();
    }

    fn check(&self, context: &Context) -> io::Result<()> {
        self.waker.register(context.waker());
        if self.is_cut() {
            Err(io::ErrorKind::ConnectionReset.into())
        } else {
            Ok(())
        }
    }
}

pub(super) struct Connection {
    pub stream: TcpStream,
    pub handle: Arc<ConnectionHandle>,
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        self.handle.check(context)?;
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.handle.check(context)?;
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.handle.check(context)?;
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
