//! What an operator does and sees, through the real binary.

mod accounts;
mod arenas;
mod book;
mod challenges;
mod chat_and_offers;
mod commands;
mod control;
mod crossing;
mod deployment;
mod habits;
mod host;
mod journald;
mod ladder;
mod record;
mod repertoire;
mod review;
mod running;
mod setup;
mod stats;

use crate::harness::{Home, Output, Process, Wait, sandbox};
use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, Player, Sandbox};

/// A sandbox, and a bot that is online there with `toml` as its settings file.
async fn online(toml: &str) -> (Sandbox, Home, Process) {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    home.write("bot.toml", toml);
    let bot = home.spawn(&["run"]);
    sandbox.online().await;
    (sandbox, home, bot)
}

/// A challenge from a person who takes Black, and whose moves are left to the test.
fn from(name: &str) -> Challenge {
    Challenge::by(Player::human(name)).color(Color::Black)
}

/// A challenge in which the bot mates at once.
fn quick_win(name: &str) -> Challenge {
    from(name).moves("e2e4 e7e5 f1c4 b8c6 d1h5 g8f6")
}

#[track_caller]
fn assert_ends(output: &Output, code: i32, phrases: &[&str]) {
    assert_eq!(output.code, Some(code), "{}", output.text());
    for phrase in phrases {
        assert!(
            output.text().contains(phrase),
            "no {phrase:?} in\n{}",
            output.text()
        );
    }
}
