//! `dropmate status`: asks the running bot's listener.

use super::account::AccountSelection;
use super::failure::Failure;
use crate::http::{SUMMARY_PATH, StatusSummary};
use crate::lichess::printable;
use crate::settings::Settings;
use crate::store::AccountKey;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(4);
const MAX_NAME_CHARS: usize = 100;

pub(super) async fn run(selection: AccountSelection<'_>, as_json: bool) -> Result<(), Failure> {
    let settings = Settings::load(selection.sources)?;
    let listen = (settings.status.listen)
        .ok_or_else(|| Failure::setup("status.listen is off, so there is nothing to ask"))?;
    let address = reachable(listen);
    let summary = fetch(address).await.map_err(|error| {
        Failure::other(if error.is_connect() || error.is_timeout() {
            format!("nothing answers at {address} (status.listen). Is `dropmate run` running?")
        } else {
            format!("what answers at {address} (status.listen) is not this dropmate: {error}")
        })
    })?;
    ensure_own_bot(selection, &settings, &summary, address)?;
    if as_json {
        say!(
            "{}",
            serde_json::to_string_pretty(&summary).map_err(Failure::other)?
        );
    } else {
        say!("{summary}");
    }
    if !summary.connected {
        return Err(Failure::other("the bot is not connected to Lichess"));
    }
    if summary.search_error.is_some() {
        return Err(Failure::other("the bot cannot search"));
    }
    Ok(())
}

/// Checks that the bot that answered is this account's. Two bots may be set to one port, and then
/// the first to start has it.
fn ensure_own_bot(
    selection: AccountSelection,
    settings: &Settings,
    bot: &StatusSummary,
    address: SocketAddr,
) -> Result<(), Failure> {
    let Some(name) = &bot.account else {
        return Err(Failure::other(format!(
            "the bot at {address} is not connected to Lichess, and does not know its account yet"
        )));
    };
    let own = match selection.account {
        Some(user) => Some(AccountKey::new(&settings.lichess.url, user.clone())),
        None => selection.files_of_bot()?.account,
    };
    let name = printable(name, MAX_NAME_CHARS);
    match own {
        Some(own) if is_bot_of(bot, &own) => Ok(()),
        Some(own) => Err(Failure::other(format!(
            "the bot at {address} (status.listen) is {name}{}, not {own}.\nIf that one is \
             running, it has no listener: give each bot its own status.listen.",
            (bot.server.as_ref()).map_or(String::new(), |server| format!(
                "@{}",
                printable(server, MAX_NAME_CHARS)
            )),
        ))),
        None => Err(Failure::other(format!(
            "the bot at {address} (status.listen) is {name}, which does not run with this state \
             directory. To ask about it, pass its --config, or --account {name}."
        ))),
    }
}

fn is_bot_of(bot: &StatusSummary, account: &AccountKey) -> bool {
    let name = bot.account.as_deref().unwrap_or_default();
    name.eq_ignore_ascii_case(account.user.as_str()) && bot.server.as_ref() == Some(&account.server)
}

/// A listener on every interface is asked on loopback.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    address
}

async fn fetch(address: SocketAddr) -> reqwest::Result<StatusSummary> {
    let client = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(TIMEOUT)
        .build()?;
    let reply = client
        .get(format!("http://{address}{SUMMARY_PATH}"))
        .send()
        .await?;
    reply.error_for_status()?.json().await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listener_on_every_interface_is_asked_on_loopback() {
        let asked = |listen: &str| reachable(listen.parse().unwrap()).to_string();
        assert_eq!(asked("0.0.0.0:80"), "127.0.0.1:80");
        assert_eq!(asked("[::]:80"), "[::1]:80");
        assert_eq!(asked("127.0.0.2:80"), "127.0.0.2:80");
    }
}
