//! The runtime: tokio tasks and threads that feed the state machines and carry out their actions.
//!
//! Structured concurrency: every lasting task belongs to a `JoinSet`, so none outlives the bot, and
//! a panic is caught at the edge of its task.

mod api;
mod bot;
mod catch_up;
mod chat_sender;
mod control_poller;
mod disk_writer;
mod event_stream;
mod folder_watch;
mod game_task;
mod handle;
mod learner;
mod login;
mod main_loop;
mod post_game;
mod recorder;
mod requests;
mod search_pool;
mod shared;
mod timer;
mod token_watch;

pub use bot::Bot;
pub use handle::Handle;
