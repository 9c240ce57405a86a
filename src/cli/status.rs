//! `dropmate status`: asks the running bot's listener.

use super::failure::Failure;
use crate::http::{SUMMARY_PATH, Summary};
use crate::lichess::UserId;
use crate::settings::Settings;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(4);

pub(super) async fn run(settings: &Settings, as_json: bool) -> Result<(), Failure> {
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

/// Whether this account's bot takes new games, as far as the listener shows; `None` if it is off.
pub(super) async fn takes_games(settings: &Settings, account: &UserId) -> Option<bool> {
    let summary = fetch(reachable(settings.status.listen?)).await;
    Some(summary.is_ok_and(|bot| {
        let is_ours = (bot.account).is_some_and(|name| name.eq_ignore_ascii_case(account.as_str()));
        is_ours && bot.connected && !bot.stopping
    }))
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

async fn fetch(address: SocketAddr) -> reqwest::Result<Summary> {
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
