//! The signals that stop the process or reload its settings. Away from Unix there is only Ctrl-C.

use super::failure::Failure;
#[cfg(unix)]
use tokio::signal::unix::{self, SignalKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Signal {
    Stop,
    #[cfg_attr(not(unix), allow(dead_code))]
    Reload,
}

/// Makes a write beyond `ulimit -f` fail as on a full disk, where SIGXFSZ would kill the process.
/// tokio's handler stays in place after its stream is dropped.
pub(super) fn survive_file_size_limit() -> Result<(), Failure> {
    #[cfg(unix)]
    drop(
        unix::signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))
            .map_err(Failure::other)?,
    );
    Ok(())
}

#[cfg(unix)]
pub(super) struct SignalListener {
    interrupt: unix::Signal,
    terminate: unix::Signal,
    hangup: unix::Signal,
}

#[cfg(unix)]
impl SignalListener {
    pub(super) fn listen() -> Result<Self, Failure> {
        let listen = |kind| unix::signal(kind).map_err(Failure::other);
        Ok(SignalListener {
            interrupt: listen(SignalKind::interrupt())?,
            terminate: listen(SignalKind::terminate())?,
            hangup: listen(SignalKind::hangup())?,
        })
    }

    pub(super) async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::Stop,
            _ = self.terminate.recv() => Signal::Stop,
            _ = self.hangup.recv() => Signal::Reload,
        }
    }
}

#[cfg(not(unix))]
pub(super) struct SignalListener;

#[cfg(not(unix))]
impl SignalListener {
    pub(super) fn listen() -> Result<Self, Failure> {
        Ok(SignalListener)
    }

    pub(super) async fn next(&mut self) -> Signal {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending::<()>().await;
        }
        Signal::Stop
    }
}
