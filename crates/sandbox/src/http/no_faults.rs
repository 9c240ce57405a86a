//! The `faults` module of a build without the `faults` feature: the hooks that the server calls,
//! each of which does the ordinary thing.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use axum::body::{Body, Bytes};
use axum::response::Response;
use tokio::net::{TcpListener, TcpStream};

use crate::connection::ConnectionHandle;
use crate::ndjson::StreamSender;
use crate::routes::{self, Call, Reply};
use crate::world::{SharedWorld, World};
use crate::{Options, Player};

/// Has no values, because this build injects no faults.
#[derive(Clone, Debug)]
pub enum Fault {}

impl Fault {
    pub(crate) async fn apply(&self, _: &SharedWorld, _: &Call, _: &ConnectionHandle) -> Reply {
        match *self {}
    }

    pub(crate) fn open_game_stream(&self, _: &mut World, _: &str) -> Body {
        match *self {}
    }
}

pub(crate) struct Faults;

impl Faults {
    pub fn new(_: &Options, _start: Instant) -> Self {
        Self
    }

    pub fn manual_time(&self) -> Option<Instant> {
        None
    }

    pub fn is_token_revoked(&self) -> bool {
        false
    }

    pub fn look_up(&mut self, player: Player) -> Player {
        player
    }

    pub fn on_connect(&self, _: &mut ConnectionHandle) {}

    pub fn on_request(&mut self, _: &Call, _is_limited: bool) -> Option<Fault> {
        None
    }

    pub fn on_game_end(&mut self, _id: &str) {}

    pub fn send(&self, stream: &mut StreamSender, line: Bytes) -> bool {
        stream.push(Instant::now(), futures::stream::iter([Ok(line)]))
    }
}

pub(crate) async fn deliver(
    shared: SharedWorld,
    call: Call,
    connection: Arc<ConnectionHandle>,
) -> Response {
    routes::respond(&shared, &call, &connection).await
}

pub(crate) struct Port(TcpListener);

impl Port {
    pub async fn bind(_: &SharedWorld) -> io::Result<Self> {
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map(Self)
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    pub async fn accept(&mut self) -> io::Result<(TcpStream, SocketAddr)> {
        self.0.accept().await
    }
}
