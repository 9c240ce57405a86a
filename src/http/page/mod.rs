//! The web page: its files, the stream that keeps it up to date, and finished games.
//!
//! It only reads snapshots and the archive, so nothing that a viewer does reaches a game.

mod assets;
mod events;
mod games;
mod json;
mod security;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::routing::get;
use axum::{Router, middleware};
use tokio::sync::Semaphore;

use self::security::Guard;
use crate::bot::store::Archive;
use crate::bot::view::Watch;
use crate::rules::RuleSet;
use crate::settings::Settings;

/// Half of the listener's connections, so that viewers cannot crowd out `/healthz`.
const MAX_VIEWERS: usize = 64;

/// The page of one bot.
#[derive(Debug)]
pub(crate) struct Page {
    watch: Watch,
    archive: Option<Archive>,
    /// The server's URL.
    site: String,
    allowed_hosts: Vec<String>,
    /// Set if the bot's opponent sits at the page: the rule set to offer first.
    play: Option<RuleSet>,
    viewers: Arc<Semaphore>,
}

impl Page {
    /// A read-only page.
    pub(crate) fn new(settings: &Settings, watch: Watch) -> Self {
        Self {
            watch,
            archive: Archive::of(settings),
            site: settings.lichess.url.clone(),
            allowed_hosts: settings.status.allowed_hosts.clone(),
            play: None,
            viewers: Arc::new(Semaphore::new(MAX_VIEWERS)),
        }
    }

    /// Also shows the controls and legal moves of the bot's opponent. The routes behind those
    /// controls are the caller's to add.
    pub(crate) fn playable(self, rules: RuleSet) -> Self {
        let play = Some(rules);
        Self { play, ..self }
    }

    /// The page's routes and `others`, all for the hosts of the listener at `address` only.
    pub(crate) fn routes(self, address: SocketAddr, others: Router) -> Router {
        let guard = Arc::new(Guard::new(address, self.allowed_hosts.clone()));
        Router::new()
            .route("/events", get(events::subscribe))
            .route("/games", get(games::recent))
            .route("/games/{id}", get(games::one))
            .route("/games/{id}/pgn", get(games::download))
            .with_state(Arc::new(self))
            .merge(assets::routes())
            .merge(others)
            .layer(middleware::from_fn_with_state(guard, security::protect))
    }
}
