//! Readiness, status and the watchdog for a `Type=notify` unit. Without systemd it does nothing.

#[cfg(unix)]
pub(super) use notify::report;

#[cfg(not(unix))]
pub(super) async fn report(_: crate::driver::Handle, _: crate::driver::Watch) {}

#[cfg(unix)]
mod notify {
    use crate::bot::view::Snapshot;
    use crate::driver::Handle;
    use crate::driver::Watch;
    use std::os::unix::net::{SocketAddr, UnixDatagram};
    use std::time::Duration;
    use std::{env, io};

    /// Readiness waits for the connection, so that `systemctl start` fails on a bad token, but no
    /// longer than this: a server that is down is waited for, and must not hold up the boot.
    const READY_AT_THE_LATEST: Duration = Duration::from_secs(20);

    pub(in crate::cli) async fn report(bot: Handle, watch: Watch) {
        if env::var_os("NOTIFY_SOCKET").is_some() {
            tokio::join!(report_state(watch), feed_watchdog(bot));
        }
    }

    async fn report_state(mut watch: Watch) {
        let connected = watch.until(|bot| bot.connected);
        if let Ok(None) = tokio::time::timeout(READY_AT_THE_LATEST, connected).await {
            return;
        }
        send("READY=1").await;
        let mut status = "";
        while let Some(bot) = watch.until(|bot| describe(bot) != status).await {
            status = describe(&bot);
            send(&format!("STATUS={status}")).await;
            if bot.stopping {
                send("STOPPING=1").await;
            }
        }
    }

    fn describe(bot: &Snapshot) -> &'static str {
        match (bot.stopping, bot.connected, bot.games.is_empty()) {
            (true, ..) => "Finishing the running games",
            (_, false, _) => "Waiting for Lichess",
            _ if bot.search_error.is_some() => "Cannot search; see the log",
            _ if bot.paused => "Paused",
            (.., false) => "Playing",
            _ => "Waiting for a challenge",
        }
    }

    /// The watchdog is fed only while the bot's main loop answers. Being disconnected does not
    /// starve it, since a restart would not bring Lichess back.
    async fn feed_watchdog(bot: Handle) {
        let Some(limit) = watchdog_limit() else {
            return;
        };
        while bot.ping().await {
            send("WATCHDOG=1").await;
            tokio::time::sleep(limit / 3).await;
        }
    }

    /// As sd_watchdog_enabled(3): the limit may be meant for another process.
    fn watchdog_limit() -> Option<Duration> {
        let is_ours =
            env::var("WATCHDOG_PID").map_or(true, |pid| pid.parse() == Ok(std::process::id()));
        let micros = env::var("WATCHDOG_USEC").ok()?.parse().ok()?;
        (is_ours && micros > 0).then(|| Duration::from_micros(micros))
    }

    /// A datagram to a full socket blocks, so it is sent off the threads that carry moves. The
    /// `sd-notify` crate is not used, because it cannot reach an abstract socket.
    async fn send(state: &str) {
        let line = format!("{state}\n");
        let send = move || UnixDatagram::unbound()?.send_to_addr(line.as_bytes(), &address()?);
        if let Ok(Err(error)) = tokio::task::spawn_blocking(send).await {
            tracing::warn!("cannot notify systemd: {error}");
        }
    }

    fn address() -> io::Result<SocketAddr> {
        let socket = env::var_os("NOTIFY_SOCKET").unwrap_or_default();
        #[cfg(target_os = "linux")]
        if let Some(name) = socket.as_encoded_bytes().strip_prefix(b"@") {
            use std::os::linux::net::SocketAddrExt;
            return SocketAddr::from_abstract_name(name);
        }
        SocketAddr::from_pathname(socket)
    }
}
