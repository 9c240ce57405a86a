//! Readiness, status and the watchdog for a `Type=notify` unit. Without systemd it does nothing.

#[cfg(unix)]
pub(super) use notify::report;

#[cfg(not(unix))]
pub(super) async fn report(_: crate::bot::Handle, _: crate::bot::view::Watch) {}

#[cfg(unix)]
mod notify {
    use crate::bot::Handle;
    use crate::bot::view::{Snapshot, Watch};
    use sd_notify::NotifyState;
    use std::time::Duration;

    /// Readiness waits for the connection, so that `systemctl start` fails on a bad token, but no
    /// longer than this: a server that is down is waited for, and must not hold up the boot.
    const READY_AT_THE_LATEST: Duration = Duration::from_secs(20);

    pub(in crate::cli) async fn report(bot: Handle, watch: Watch) {
        if std::env::var_os("NOTIFY_SOCKET").is_some() {
            tokio::join!(report_state(watch), feed_watchdog(bot));
        }
    }

    async fn report_state(mut watch: Watch) {
        let connected = watch.until(|bot| bot.connected);
        if let Ok(None) = tokio::time::timeout(READY_AT_THE_LATEST, connected).await {
            return;
        }
        send(NotifyState::Ready).await;
        let mut told = "";
        while let Some(bot) = watch.until(|bot| describe(bot) != told).await {
            told = describe(&bot);
            send(NotifyState::Status(told)).await;
            if bot.stopping {
                send(NotifyState::Stopping).await;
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
        let Some(limit) = sd_notify::watchdog_enabled() else {
            return;
        };
        while bot.ping().await {
            send(NotifyState::Watchdog).await;
            tokio::time::sleep(limit / 3).await;
        }
    }

    /// A datagram to a full socket blocks, so it is sent off the threads that carry moves.
    async fn send(state: NotifyState<'static>) {
        let sent = tokio::task::spawn_blocking(|| sd_notify::notify(&[state])).await;
        if let Ok(Err(error)) = sent {
            tracing::debug!("cannot notify systemd: {error}");
        }
    }
}
