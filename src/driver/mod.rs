//! The driver: gives a [`Session`](crate::bot::Session) its inputs and the time, and carries out its
//! actions. It decides nothing.
//!
//! One loop owns the session. It never blocks: requests are tasks, and the disk, the searches and
//! the analyses have threads, all of which report back through its inbox.

mod advice;
mod bot;
mod calls;
mod control_poller;
mod disk;
mod engine_files;
mod event_loop;
mod inbox;
mod learner;
mod watch;

pub use bot::{Bot, Handle};
pub use engine_files::read_net;
pub use watch::Watch;
