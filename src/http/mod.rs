//! The bot's HTTP server: health, metrics, a JSON summary, the page and play mode.
//!
//! It has a thread and a runtime to itself, reads only snapshots, and searches only through the
//! bot's queue, so no request can delay a move.

mod analysis;
mod connections;
mod frames;
mod listener;
mod metrics;
mod notation;
pub(crate) mod page;
pub(crate) mod play;
mod summary;

pub use summary::StatusSummary;

use crate::driver::Watch;
use crate::settings::Settings;
use crate::store::server_name;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::routing::get;
use axum::{Json, Router};
use listener::ConnectionLimits;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::time::Instant;
use tokio::sync::oneshot;

/// Where the [`StatusSummary`] is served.
pub const SUMMARY_PATH: &str = "/status.json";

/// A running listener. It stops when dropped.
#[derive(Debug)]
pub struct StatusServer {
    address: SocketAddr,
    _stop: oneshot::Sender<()>,
}

impl StatusServer {
    /// Listens where the settings say, if anywhere. `add_page` gets the bound address and the
    /// routes that need the host check, and returns them with the page's, all behind that check.
    pub fn start(
        settings: &Settings,
        watch: Watch,
        add_page: impl FnOnce(SocketAddr, Router) -> Router,
    ) -> io::Result<Option<StatusServer>> {
        let Some(wanted) = settings.status.listen else {
            return Ok(None);
        };
        let listener = TcpListener::bind(wanted)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let started = Instant::now();
        let server = server_name(&settings.lichess.url);
        let summary = move |State(watch): State<Watch>| async move {
            let mut summary = StatusSummary::of(&watch.snapshot(), started, Instant::now());
            summary.server = Some(server);
            Json(summary)
        };
        let host_checked = Router::new().route(SUMMARY_PATH, get(summary));
        let routes = Router::new()
            .route("/healthz", get(health))
            .route("/metrics", get(metrics))
            .with_state(watch.clone())
            .merge(add_page(address, host_checked.with_state(watch)));

        let games = settings.challenge.concurrency + settings.correspondence.concurrency;
        let limits = ConnectionLimits::new(connections::capacity(
            crate::settings::host::open_files(),
            games,
        ));
        let (stop, stopped) = oneshot::channel();
        std::thread::Builder::new()
            .name("status".into())
            .spawn(move || {
                if let Err(error) = serve(listener, routes, limits, stopped) {
                    tracing::warn!("the status listener has stopped: {error}");
                }
            })?;
        Ok(Some(StatusServer {
            address,
            _stop: stop,
        }))
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

fn serve(
    listener: TcpListener,
    routes: Router,
    limits: ConnectionLimits,
    stopped: oneshot::Receiver<()>,
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(2)
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        tokio::select! {
            never = listener::serve(listener, routes, limits) => match never {},
            _ = stopped => Ok(()),
        }
    })
}

async fn health(State(watch): State<Watch>) -> (StatusCode, String) {
    match watch.snapshot().fault() {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(fault) => (StatusCode::SERVICE_UNAVAILABLE, format!("{fault}\n")),
    }
}

async fn metrics(State(watch): State<Watch>) -> impl axum::response::IntoResponse {
    let kind = [(
        header::CONTENT_TYPE,
        "text/plain; version=0.0.4; charset=utf-8",
    )];
    (kind, metrics::render(&watch.snapshot()))
}
