//! The accept loop. Unlike `axum::serve`, it limits connections and times them out.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use futures::TryFutureExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_io_timeout::TimeoutWriter;

use super::connections::{ConnectionId, Connections, Evicted};

#[derive(Clone, Copy)]
pub(super) struct ConnectionLimits {
    connections: usize,
    /// For a request's head to arrive, from the connection's start or the previous response.
    request_timeout: Duration,
    /// For a write to a peer that has stopped reading.
    write_timeout: Duration,
}

impl ConnectionLimits {
    pub fn new(connections: usize) -> Self {
        Self {
            connections,
            request_timeout: Duration::from_secs(15),
            write_timeout: Duration::from_secs(60),
        }
    }
}

pub(super) async fn serve(
    mut listener: TcpListener,
    routes: Router,
    limits: ConnectionLimits,
) -> Infallible {
    let connections = Arc::new(Mutex::new(Connections::new(limits.connections)));
    let mut tasks = JoinSet::new();
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        let (id, evicted) = loop {
            while tasks.try_join_next().is_some() {}
            let retry_at = match lock(&connections).admit(Instant::now()) {
                Ok(admitted) => break admitted,
                Err(retry_at) => retry_at,
            };
            (tokio::time::timeout_at(retry_at.into(), tasks.join_next()).await).ok();
        };
        let connections = Arc::clone(&connections);
        let guard = ConnectionGuard { id, connections };
        tasks.spawn(serve_connection(
            stream,
            routes.clone(),
            limits,
            guard,
            evicted,
        ));
        // An evicted connection is closed before the next one is opened.
        while tasks.len() > limits.connections {
            tasks.join_next().await;
        }
    }
}

async fn serve_connection(
    stream: TcpStream,
    routes: Router,
    limits: ConnectionLimits,
    guard: ConnectionGuard,
    end: Evicted,
) {
    stream.set_nodelay(true).ok();
    let (routes, guard) = (TowerToHyperService::new(routes), &guard);
    let service = service_fn(move |request| {
        lock(&guard.connections).requested(guard.id, Instant::now());
        (routes.call(request)).map_ok(|response| guard.limit_viewers(response))
    });
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(limits.write_timeout));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.request_timeout)
        .serve_connection(TokioIo::new(Box::pin(stream)), service);
    tokio::select! {
        _ = connection => {}
        _ = end => {}
    }
}

/// Removes a connection from the table when dropped, however the connection's task ends.
struct ConnectionGuard {
    id: ConnectionId,
    connections: Arc<Mutex<Connections>>,
}

impl ConnectionGuard {
    fn limit_viewers(&self, response: Response) -> Response {
        let kind = response.headers().get(header::CONTENT_TYPE);
        let is_stream = kind.is_some_and(|kind| kind == "text/event-stream");
        let mut connections = lock(&self.connections);
        if !is_stream || connections.admit_viewer(self.id, Instant::now()) {
            return response;
        }
        let text = format!(
            "The page already has {} viewers.\n",
            connections.max_viewers()
        );
        (StatusCode::SERVICE_UNAVAILABLE, text).into_response()
    }
}

impl Drop for ConnectionGuard {
    fn drop(&mut self) {
        lock(&self.connections).closed(self.id);
    }
}

fn lock(connections: &Mutex<Connections>) -> MutexGuard<'_, Connections> {
    connections.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use axum::body::{Body, Bytes};
    use axum::routing::get;
    use futures::{StreamExt, stream};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    const SHORT: Duration = Duration::from_millis(10);
    const NEVER: Duration = Duration::from_secs(3600);

    /// Sends each text on a connection of its own, and returns what the first hears before it ends.
    async fn heard_by_first(limits: ConnectionLimits, texts: &[&str]) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let mut clients = Vec::new();
        for text in texts {
            let mut client = TcpStream::connect(address).await.unwrap();
            client.write_all(text.as_bytes()).await.unwrap();
            clients.push(client);
        }
        tokio::spawn(serve(listener, Router::new(), limits));
        let mut heard = String::new();
        let end = clients[0].read_to_string(&mut heard);
        let end = tokio::time::timeout(Duration::from_secs(60), end).await;
        end.expect("the connection to be closed").ok();
        heard
    }

    #[tokio::test]
    async fn connections_end_by_eviction_and_when_no_request_comes() {
        let limits = |request_timeout| ConnectionLimits {
            connections: 2,
            request_timeout,
            write_timeout: NEVER,
        };
        let answered = "GET /missing HTTP/1.1\r\n\r\n";
        for (limits, texts) in [
            (limits(NEVER), &["", "", ""][..]),
            (limits(SHORT), &[""]),
            (limits(SHORT), &["GET / HT"]),
            (limits(SHORT), &[answered]),
        ] {
            let heard = heard_by_first(limits, texts).await;
            assert!(heard.is_empty() || texts == [answered], "{heard}");
        }
    }

    #[tokio::test]
    async fn a_response_that_nobody_reads_is_dropped() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap())
            .await
            .unwrap();
        client.write_all(b"GET / HTTP/1.1\r\n\r\n").await.unwrap();
        let (bodies, mut sent) = tokio::sync::mpsc::unbounded_channel();
        let endless = get(async move || {
            let (alive, dropped) = tokio::sync::oneshot::channel::<()>();
            bodies.send(dropped).unwrap();
            let chunks = stream::repeat(Bytes::from(vec![0; 1 << 16]));
            Body::from_stream(chunks.map(move |chunk| {
                let _held_by_the_body = &alive;
                Ok::<_, Infallible>(chunk)
            }))
        });
        let limits = ConnectionLimits {
            connections: 2,
            request_timeout: NEVER,
            write_timeout: SHORT,
        };
        tokio::spawn(serve(listener, Router::new().route("/", endless), limits));
        let dropped = sent.recv().await.unwrap();
        let end = tokio::time::timeout(Duration::from_secs(60), dropped).await;
        end.expect("the response to be dropped").unwrap_err();
    }
}
