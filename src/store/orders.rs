//! How `dropmate challenge` and `dropmate join` hand their requests to the running bot.
//!
//! A command leaves `order.ID` in the control folder. The bot takes it by deleting it, and later
//! leaves `answer.ID`. A command that gives up takes its order back the same way, so exactly one of
//! the two ever has it. The command locks its order while it waits, and the bot drops an order that is
//! not locked: its command has been interrupted.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::atomic;
use crate::bot::policy::orders::{Order, OrderId, OrderOutcome};

const ORDER: &str = "order.";
const ANSWER: &str = "answer.";

/// An answer of this age has nobody waiting for it.
const STALE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub struct OrderFiles<'a>(pub(super) &'a Path);

impl OrderFiles<'_> {
    /// The order stands for as long as the returned file is open.
    pub fn place(self, order: &Order) -> io::Result<(OrderId, File)> {
        let id = OrderId(fastrand::u64(..));
        let mut file = tempfile::NamedTempFile::new_in(self.0)?;
        file.write_all(&serde_json::to_vec(order)?)?;
        make_readable(file.path());
        file.as_file().lock_shared()?;
        Ok((id, file.persist(self.path(ORDER, &id))?))
    }

    /// Returns `false` if the bot has taken the order.
    pub fn take_back(self, id: &OrderId) -> bool {
        fs::remove_file(self.path(ORDER, id)).is_ok()
    }

    /// Takes the orders that wait, and deletes what interrupted commands have left.
    pub fn take_all(self) -> Vec<(OrderId, Order)> {
        let order = |file: fs::DirEntry| {
            let (name, path) = (file.file_name().into_string().ok()?, file.path());
            if name.starts_with(ANSWER)
                && file.metadata().ok()?.modified().ok()?.elapsed().ok()? > STALE
            {
                fs::remove_file(&path).ok();
            }
            let id = OrderId(name.strip_prefix(ORDER)?.parse().ok()?);
            let is_awaited = matches!(
                File::open(&path).ok()?.try_lock(),
                Err(TryLockError::WouldBlock)
            );
            Some((id, take(&path)?)).filter(|_| is_awaited)
        };
        let files = fs::read_dir(self.0).into_iter().flatten().flatten();
        files.filter_map(order).collect()
    }

    pub fn answer(self, id: &OrderId, outcome: &OrderOutcome) -> io::Result<()> {
        let path = self.path(ANSWER, id);
        atomic::write_unsynced(&path, &serde_json::to_vec(outcome)?)?;
        make_readable(&path);
        Ok(())
    }

    pub fn take_answer(self, id: &OrderId) -> Option<OrderOutcome> {
        take(&self.path(ANSWER, id))
    }

    fn path(self, prefix: &str, id: &OrderId) -> PathBuf {
        self.0.join(format!("{prefix}{}", id.0))
    }
}

/// Sets mode 644, so that the bot can read an order that root wrote under `sudo`, and the command
/// can read the answer. The control folder's mode 700 keeps other users out.
fn make_readable(_path: &Path) {
    #[cfg(unix)]
    fs::set_permissions(_path, std::os::unix::fs::PermissionsExt::from_mode(0o644)).ok();
}

fn take<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    fs::remove_file(path).ok()?;
    serde_json::from_slice(&bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_goes_to_the_bot_or_back_to_its_command_and_an_interrupted_one_to_neither() {
        let folder = tempfile::tempdir().unwrap();
        let files = OrderFiles(folder.path());
        let order = Order::Leave("arena001".parse().unwrap());
        let [(taken_back, _first), (taken, _second), interrupted] =
            [(); 3].map(|()| files.place(&order).unwrap());
        drop(interrupted);
        assert!(files.take_back(&taken_back));
        assert_eq!(files.take_all(), [(taken, order)]);
        assert!(!files.take_back(&taken) && files.take_answer(&taken).is_none());
        files.answer(&taken, &OrderOutcome::Done).unwrap();
        assert_eq!(files.take_answer(&taken), Some(OrderOutcome::Done));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
