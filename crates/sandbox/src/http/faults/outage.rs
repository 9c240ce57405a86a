//! Taking the server down, and restarting it on the same port.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;

use crate::Sandbox;
use crate::http::server::SharedWorld;

const BACKLOG: u32 = 1024;
/// What a server restart gives back to each clock.
const RESTART_BONUS: Duration = Duration::from_secs(10);

impl Sandbox {
    /// Cuts every connection and refuses new ones. The clocks run on.
    pub fn go_down(&self) {
        self.0.shared.update_server(|server| {
            server.faults.up.send_replace(false);
            server.cut_connections();
        });
    }

    /// Listens again on the same port and, like a restarted Lichess, adds time to the clocks.
    pub fn come_up(&self) {
        self.0.shared.update_server(|server| {
            if server.faults.up.send_replace(true) {
                return;
            }
            let (now, world) = (server.world.now(), &mut server.world);
            let opponents = world.record.live_games().map(|game| game.terms.player.id());
            world.uncached = opponents.chain([world.account().id()]).flatten().collect();
            for game in world.record.games.values_mut() {
                if game.referee.is_live() && game.terms.time.has_clock() {
                    for color in [game.bot_color, !game.bot_color] {
                        let left = game.referee.remaining(color, now);
                        game.referee.set_clock(color, left + RESTART_BONUS, now);
                    }
                }
            }
        });
    }
}

/// A loopback port that refuses connections while the server is down.
pub(in crate::http) struct Port {
    address: SocketAddr,
    listening: Option<TcpListener>,
    up: watch::Receiver<bool>,
}

impl Port {
    pub async fn bind(shared: &SharedWorld) -> io::Result<Self> {
        let listening = reserve((Ipv4Addr::LOCALHOST, 0).into())?.listen(BACKLOG)?;
        Ok(Self {
            address: listening.local_addr()?,
            listening: Some(listening),
            up: shared.lock().faults.up.subscribe(),
        })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }

    pub async fn accept(&mut self) -> io::Result<(TcpStream, SocketAddr)> {
        loop {
            let Some(listening) = &self.listening else {
                // A socket that is bound but not listening refuses connections, and keeps the port.
                let socket = reserve(self.address)?;
                self.up.wait_for(|up| *up).await.map_err(io::Error::other)?;
                self.listening = Some(socket.listen(BACKLOG)?);
                continue;
            };
            tokio::select! {
                biased;
                _ = self.up.wait_for(|up| !up) => {}
                accepted = listening.accept() => return accepted,
            }
            self.listening = None;
        }
    }
}

fn reserve(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket)
}
