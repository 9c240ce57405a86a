//! A mean host: tight limits, a slow disk, and a second bot.

#![cfg(unix)]

mod limits;
mod state;
