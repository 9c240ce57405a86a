//! How `dropmate challenge` and `dropmate join` hand their requests to the running bot.
//!
//! A command leaves `order.ID` in the control folder. The bot takes it by deleting it, and later
//! leaves `answer.ID`. A command that gives up takes its order back the same way, so exactly one of
//! the two ever has it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::atomic;
use crate::bot::policy::controls::{Order, OrderId, OrderOutcome};

const ORDER: &str = "order.";
const ANSWER: &str = "answer.";

#[derive(Clone, Copy, Debug)]
pub struct OrderFiles<'a>(pub(super) &'a Path);

impl OrderFiles<'_> {
    pub fn place(self, order: &Order) -> io::Result<OrderId> {
        let id = OrderId(fastrand::u64(..));
        write(&self.path(ORDER, &id), order).map(|()| id)
    }

    /// Returns `false` if the bot has taken the order.
    pub fn take_back(self, id: &OrderId) -> bool {
        fs::remove_file(self.path(ORDER, id)).is_ok()
    }

    /// Takes the orders that wait.
    pub fn take_all(self) -> Vec<(OrderId, Order)> {
        let order = |file: fs::DirEntry| {
            let id = file
                .file_name()
                .to_str()?
                .strip_prefix(ORDER)?
                .parse()
                .ok()?;
            Some((OrderId(id), take(&file.path())?))
        };
        let files = fs::read_dir(self.0).into_iter().flatten().flatten();
        files.filter_map(order).collect()
    }

    pub fn answer(self, id: &OrderId, outcome: &OrderOutcome) -> io::Result<()> {
        write(&self.path(ANSWER, id), outcome)
    }

    pub fn take_answer(self, id: &OrderId) -> Option<OrderOutcome> {
        take(&self.path(ANSWER, id))
    }

    fn path(self, prefix: &str, id: &OrderId) -> PathBuf {
        self.0.join(format!("{prefix}{}", id.0))
    }
}

fn write(path: &Path, content: &impl Serialize) -> io::Result<()> {
    atomic::write_unsynced(path, &serde_json::to_vec(content)?)?;
    // Under `sudo` the file is root's, and the bot must read it. The folder keeps others out.
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o644)).ok();
    Ok(())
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
    fn an_order_goes_to_the_bot_or_back_to_its_command_and_never_to_both() {
        let folder = tempfile::tempdir().unwrap();
        let files = OrderFiles(folder.path());
        let (user, clock) = ("ann".parse().unwrap(), (180, 2));
        let order = Order::Challenge {
            user,
            clock,
            rated: true,
        };
        let [taken_back, taken] = [(); 2].map(|()| files.place(&order).unwrap());
        assert!(files.take_back(&taken_back));
        assert_eq!(files.take_all(), [(taken, order)]);
        assert!(!files.take_back(&taken) && files.take_answer(&taken).is_none());
        files.answer(&taken, &OrderOutcome::Joined).unwrap();
        assert_eq!(files.take_answer(&taken), Some(OrderOutcome::Joined));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
