//! The web page: its files, the stream that keeps it up to date, finished games and their reviews.
//!
//! It changes nothing of the bot's, so nothing that a viewer does reaches a game.

mod assets;
mod events;
mod games;
mod history;
mod imports;
mod json;
mod review;
mod reviews;
mod security;
mod state;

pub(super) use games::KnownGame;
pub(super) use imports::{Import, MAX_GAMES};
pub(crate) use state::Page;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};

use self::security::HostCheck;

impl Page {
    /// The page's routes and `others`, all behind the host check for a listener at `address`.
    pub(crate) fn routes(self: Arc<Self>, address: SocketAddr, others: Router) -> Router {
        let hosts = Arc::new(HostCheck::new(address, self.allowed_hosts.clone()));
        Router::new()
            .route("/events", get(events::subscribe))
            .route("/games", get(history::recent))
            .route("/games/{id}", get(games::one))
            .route("/games/{id}/pgn", get(games::download))
            .route("/games/{id}/review", post(review::poll))
            .route("/unfinished", get(games::unfinished))
            .route("/history", get(history::list))
            .route("/rating", get(history::rating))
            .with_state(self)
            .merge(assets::routes())
            .merge(others)
            .layer(middleware::from_fn_with_state(hosts, security::enforce))
    }
}
