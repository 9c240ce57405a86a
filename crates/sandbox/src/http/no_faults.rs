//! The `faults` module of a build without the `faults` feature: the hooks that the server calls,
//! each of which does the ordinary thing.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use axum::body::Bytes;
use axum::response::Response;
use tokio::net::{TcpListener, TcpStream};

use super::connection::ConnectionHandle;
use super::ndjson::StreamSender;
use super::server::SharedWorld;
use super::service;
use crate::{Call, Fault, Options, StreamId, World};

impl Fault {
    pub(super) async fn apply(&self, _: &SharedWorld, _: &Call, _: &ConnectionHandle) -> Response {
        match *self {}
    }

    pub(super) fn open_game_stream(&self, _: &mut World, _: &str) -> StreamId {
        match *self {}
    }
}

pub(super) struct Faults;

impl Faults {
    pub fn new(_: &Options) -> Self {
        Self
    }

    pub fn has_manual_time(&self) -> bool {
        false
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

pub(super) async fn deliver(
    shared: SharedWorld,
    call: Call,
    connection: Arc<ConnectionHandle>,
) -> Response {
    service::respond(&shared, &call, &connection).await
}

pub(super) struct Port(TcpListener);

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
