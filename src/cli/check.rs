//! `dropmate check`: everything that could keep the bot from playing, each with its fix.

use super::failure::Failure;
use super::{connect, engine_files};
use crate::client::{Client, fetch_block_list, post_message};
use crate::lichess::{
    Account, Error, PLAY_SCOPE, how_to_get_a_token, how_to_get_listed, printable, token_link,
};
use crate::settings::{Settings, Sources};
use crate::store::separate_archive;
use std::fmt::Display;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const PINGS: usize = 3;
/// The gap between pings. A burst would count against the request limit of a bot that runs on this
/// host, now or right afterwards.
const PING_GAP: Duration = Duration::from_millis(300);
/// Bots get no lag compensation, and a game of 40 moves at this lag costs 12 s.
const SLOW_LAG: Duration = Duration::from_millis(300);
const EXPIRY_WARNING_DAYS: u64 = 30;
const MAX_LINE_CHARS: usize = 300;

pub(super) fn offline(settings: &Settings, sources: &Sources) -> Result<(), Failure> {
    say!("{}", settings.to_toml().trim_end());
    let files = engine_files::examine(settings);
    for warning in [settings.warnings(), files.warnings].concat() {
        super::journald::print(tracing::Level::WARN, &format!("warning: {warning}"));
    }
    let faults = [faults(settings, sources), files.faults].concat();
    if !faults.is_empty() {
        return Err(Failure::setup(faults.join("\n")));
    }
    connect::ensure_safe_route(settings)
}

/// What is wrong with the settings, although each of them is valid.
fn faults(settings: &Settings, sources: &Sources) -> Vec<String> {
    let exposed = exposure(
        settings.lichess.token_origin.settings_file.as_deref(),
        "a token",
    )
    .or_else(|| exposure(settings.notify.settings_file.as_deref(), "notify.url"));
    sources.ignored_file().into_iter().chain(exposed).collect()
}

/// What to say if every user of the machine can read `file`, which holds a `secret`.
fn exposure(file: Option<&Path>, secret: &str) -> Option<String> {
    #[cfg(unix)]
    let is_public = |file: &&Path| {
        use std::os::unix::fs::MetadataExt;
        file.metadata().is_ok_and(|file| file.mode() & 0o004 != 0)
    };
    #[cfg(not(unix))]
    let is_public = |_: &&Path| false;
    let name = file.filter(is_public)?.display();
    Some(format!(
        "{name} holds {secret}, and every user can read it\nRun: chmod o-r {name}"
    ))
}

pub(super) async fn online(
    settings: &Settings,
    sources: &Sources,
    sends_test: bool,
) -> Result<(), Failure> {
    let mut report = Checklist::default();
    match &sources.file {
        Some(file) => report.ok("settings", file.display()),
        None => report.ok("settings", "no file, so the defaults and the environment"),
    }
    for warning in settings.warnings() {
        report.warn("settings", warning);
    }
    for fault in faults(settings, sources) {
        report.fail("settings", fault);
    }
    let files = engine_files::examine(settings);
    (files.sound.iter()).for_each(|holds| report.ok("engine", holds));
    (files.warnings.iter()).for_each(|warning| report.warn("engine", warning));
    (files.faults.iter()).for_each(|fault| report.fail("engine", fault));
    // Only a warning: a container's secrets are world-readable, yet only the container can see
    // them.
    if let Some(exposed) = exposure(
        settings.lichess.token_origin.token_file.as_deref(),
        "a token",
    ) {
        report.warn("token", exposed);
    }
    check_storage(&mut report, "state", settings.state_directory.as_deref());
    if let Some(directory) = separate_archive(settings) {
        check_storage(&mut report, "archive", Some(directory));
    }
    check_block_lists(&mut report, settings).await;
    check_webhook(&mut report, settings, sends_test).await;
    let site = &settings.lichess.url;
    if settings.lichess.token.is_none() {
        let advice = how_to_get_a_token(site);
        report.fail("token", format!("there is none\n{advice}"));
    } else {
        let client = connect::client(settings)?;
        if let Some(account) = check_token(&mut report, &client, settings).await {
            check_scopes(&mut report, &client, site).await;
            check_title(&mut report, &account);
            if account.has_biography() {
                report.ok(
                    "profile",
                    "has a biography, so the bot is listed while it is online",
                );
            } else {
                report.warn("profile", how_to_get_listed(site));
            }
            check_games(&mut report, &client, site).await;
            check_lag(&mut report, &client, &account).await;
        }
    }
    if report.failed {
        return Err(Failure::setup("the bot is not ready; see above"));
    }
    say!("\nReady: `dropmate run` puts the bot online.");
    Ok(())
}

#[derive(Default)]
struct Checklist {
    failed: bool,
}

impl Checklist {
    fn ok(&self, subject: &str, text: impl Display) {
        Self::line("ok", subject, text);
    }

    /// Prints a finding that does not keep the bot from playing.
    fn warn(&self, subject: &str, text: impl Display) {
        Self::line("warn", subject, text);
    }

    fn fail(&mut self, subject: &str, text: impl Display) {
        self.failed = true;
        Self::line("FAIL", subject, text);
    }

    fn line(verdict: &str, subject: &str, text: impl Display) {
        let text = text.to_string().replace('\n', &format!("\n{:16}", ""));
        say!("{verdict:6}{subject:10}{text}");
    }
}

/// Tries a file in the directory, or in the nearest one above it that exists, and leaves nothing.
fn check_storage(report: &mut Checklist, section: &str, directory: Option<&Path>) {
    let fix = format!("The bot would keep nothing there. Set {section}.directory.");
    let Some(directory) = directory else {
        return report.fail(section, format!("there is no home directory\n{fix}"));
    };
    let existing = directory.ancestors().find(|path| path.exists());
    let name = directory.display();
    match tempfile::tempfile_in(existing.unwrap_or(Path::new("."))) {
        Ok(_) => report.ok(section, name),
        Err(error) => report.fail(section, format!("cannot write to {name}: {error}\n{fix}")),
    }
}

async fn check_block_lists(report: &mut Checklist, settings: &Settings) {
    for (number, url) in (1..).zip(&settings.challenge.block_list_urls) {
        let name = format!("list {number} of challenge.block_list_urls");
        match fetch_block_list(url).await {
            Ok(list) => match list.warning() {
                Some(warning) => report.warn("blocks", format!("{name}: {warning}")),
                None => report.ok("blocks", format!("users on {name}: {}", list.users())),
            },
            Err(error) => report.fail("blocks", format!("cannot read {name}: {error}")),
        }
    }
}

async fn check_webhook(report: &mut Checklist, settings: &Settings, sends_test: bool) {
    match (&settings.notify.url, sends_test) {
        (None, false) => {}
        (None, true) => report.fail("notify", "notify.url is not set"),
        (Some(_), false) => report.ok("notify", "is set; `dropmate check --notify` sends a test"),
        (Some(url), true) => match post_message(url, "dropmate: this is a test").await {
            Ok(()) => report.ok("notify", "the receiver has taken a test message"),
            Err(error) => report.fail("notify", format!("{error}\nCheck notify.url.")),
        },
    }
}

async fn check_token(
    report: &mut Checklist,
    client: &Client,
    settings: &Settings,
) -> Option<Account> {
    let (site, origin) = (
        &settings.lichess.url,
        &settings.lichess.token_origin.description,
    );
    match client.account().await {
        Ok(account) => {
            report.ok(
                "token",
                format!(
                    "belongs to {} at {site}\nIt is from {origin}.",
                    account.username
                ),
            );
            return Some(account);
        }
        Err(error @ (Error::Unauthorized(_) | Error::Forbidden(_))) => {
            let advice = how_to_get_a_token(site);
            report.fail("token", format!("{error}\nIt is from {origin}.\n{advice}"));
        }
        Err(error @ Error::RateLimited { .. }) => {
            report.fail(
                "server",
                format!("{error}\nWait a few minutes, and check again."),
            );
        }
        Err(error) => {
            let fix = "Check lichess.url, the network and any proxy (HTTPS_PROXY, ALL_PROXY).\n\
                       To trust a private certificate authority, name its file in SSL_CERT_FILE.";
            report.fail("server", format!("{site}: {error}\n{fix}"));
        }
    }
    None
}

async fn check_scopes(report: &mut Checklist, client: &Client, site: &str) {
    let renew = format!("Create a new token at {}", token_link(site, &[PLAY_SCOPE]));
    let info = match client.token_info().await {
        Ok(Some(info)) => info,
        Ok(None) => return report.fail("scopes", format!("the server knows of none\n{renew}")),
        Err(error) => return report.fail("scopes", format!("{error}\nCheck again in a minute.")),
    };
    if info.has_scope(PLAY_SCOPE) {
        report.ok("scopes", PLAY_SCOPE);
    } else {
        report.fail("scopes", format!("{PLAY_SCOPE} is missing\n{renew}"));
    }
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let days_left =
        (info.expires).map(|at| Duration::from_millis(at).saturating_sub(now).as_secs() / 86_400);
    if let Some(days) = days_left.filter(|&days| days < EXPIRY_WARNING_DAYS) {
        let plural = if days == 1 { "" } else { "s" };
        report.warn("token", format!("expires in {days} day{plural}\n{renew}"));
    }
}

fn check_title(report: &mut Checklist, account: &Account) {
    let fix = match account.games_played() {
        _ if account.is_bot() => return report.ok("account", "has the BOT title"),
        0 => "`dropmate upgrade` gives it that, for good.",
        _ => "It has played games, so it cannot get one. Make a new account for the bot.",
    };
    report.fail("account", format!("has no BOT title\n{fix}"));
}

/// An account that comes from another client may still have games that dropmate cannot play.
async fn check_games(report: &mut Checklist, client: &Client, site: &str) {
    let games = match client.playing().await {
        Ok(games) => games,
        Err(error) => return report.fail("games", format!("{error}\nCheck again in a minute.")),
    };
    let others = games.iter().filter(|game| !game.variant.is_crazyhouse());
    let others = String::from_iter(others.map(|game| {
        let (variant, opponent) = (game.variant.key(), &game.opponent.username);
        printable(
            &format!("{site}/{} is {variant}, against {opponent}", game.id),
            MAX_LINE_CHARS,
        ) + "\n"
    }));
    if others.is_empty() {
        report.ok("games", "none is running in another variant");
    } else {
        let fix = "dropmate plays only crazyhouse, so these would be lost on time.\n\
                   Finish them with the old client first, or resign them.";
        report.fail("games", others + fix);
    }
}

async fn check_lag(report: &mut Checklist, client: &Client, account: &Account) {
    let mut times = Vec::new();
    // The first ping is discarded, since it also opens the connection, which a move never has to.
    for _ in 0..=PINGS {
        tokio::time::sleep(PING_GAP).await;
        match client.ping(&account.id).await {
            Ok(time) => times.push(time),
            Err(error) => return report.fail("lag", format!("{error}\nCheck the network.")),
        }
    }
    times[1..].sort();
    let lag = times[1 + PINGS / 2];
    let text = format!("{} ms a move", lag.as_millis());
    if lag < SLOW_LAG {
        report.ok("lag", text);
    } else {
        let fix = "That is a lot for bullet. Set challenge.bullet_requires_increment = true,\n\
                   or run the bot nearer to the server.";
        report.warn("lag", format!("{text}\n{fix}"));
    }
}
