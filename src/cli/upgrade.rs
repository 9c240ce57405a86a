//! `dropmate upgrade`: makes the account a BOT.

use super::connect;
use super::failure::Failure;
use crate::lichess::{Account, Error, PLAY_SCOPE, how_to_get_listed};
use crate::settings::Settings;
use std::io::{self, BufRead, Read};

pub(super) async fn run(settings: &Settings, confirmed: bool) -> Result<(), Failure> {
    let client = connect::client(settings)?;
    let account = connect::account(&client, settings).await?;
    let name = &account.username;
    if account.is_bot() {
        say!("{name} is already a BOT.");
        ask_for_biography(&account, settings);
        return Ok(());
    }
    if account.games_played() > 0 {
        return Err(Failure::setup(format!(
            "{name} has played games, so it cannot become a BOT. Make a new account for the bot."
        )));
    }
    say_err!(
        "This turns {name} into a BOT account. It cannot be undone:\n\
         no person can ever play on that account again."
    );
    if !confirmed && !confirms().await {
        return Err(Failure::other(
            "not confirmed, so nothing has changed (--yes skips the question)",
        ));
    }
    client.upgrade().await.map_err(|error| match error {
        Error::Refused { .. } | Error::NotFound(_) => {
            Failure::setup(format!("cannot upgrade {name}: {error}"))
        }
        _ => connect::explain("cannot upgrade", &error, settings, &[PLAY_SCOPE]),
    })?;
    say!("{name} is now a BOT. `dropmate run` puts it online.");
    ask_for_biography(&account, settings);
    Ok(())
}

fn ask_for_biography(account: &Account, settings: &Settings) {
    if !account.has_biography() {
        say!(
            "\nOne more step. {}",
            how_to_get_listed(&settings.lichess.url)
        );
    }
}

async fn confirms() -> bool {
    say_err!("Type yes to go on:");
    let answer = tokio::task::spawn_blocking(|| {
        let mut answer = String::new();
        io::stdin().lock().take(100).read_line(&mut answer).ok();
        answer.trim().to_lowercase()
    });
    matches!(answer.await.as_deref(), Ok("yes" | "y"))
}
