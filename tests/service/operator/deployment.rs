//! The systemd unit and the notifications that it relies on.

#![cfg(target_os = "linux")]

use super::assert_ends;
use crate::harness::{Home, Wait, sandbox, within};
use std::process::Command;
use tokio::net::UnixDatagram;

const UNIT: &str = include_str!("../../../deploy/dropmate.service");

/// A home whose bot notifies the returned socket, as under systemd.
fn supervised(home: Home) -> (Home, UnixDatagram) {
    let path = home.path().join("notify");
    let socket = UnixDatagram::bind(&path).unwrap();
    let home = home.env("NOTIFY_SOCKET", path.to_str().unwrap());
    (home.env("WATCHDOG_USEC", "150000"), socket)
}

async fn expect_notice(socket: &UnixDatagram, state: &str) {
    within(state, async {
        let mut buffer = [0; 256];
        loop {
            let length = socket.recv(&mut buffer).await.unwrap();
            if buffer[..length].starts_with(state.as_bytes()) {
                return;
            }
        }
    })
    .await;
}

#[tokio::test]
async fn systemd_hears_of_readiness_life_and_stopping() {
    let sandbox = sandbox().await;
    let (home, socket) = supervised(Home::of(&sandbox));
    let bot = home.spawn(&["run"]);
    expect_notice(&socket, "READY=1").await;
    assert!(sandbox.read(|seen| seen.event_stream_open));
    expect_notice(&socket, "WATCHDOG=1").await;
    expect_notice(&socket, "WATCHDOG=1").await;

    let id = sandbox.challenge(super::from("Ann"));
    expect_notice(&socket, "STATUS=Playing").await;
    sandbox.moved(&id, 1).await;
    bot.signal("TERM");
    expect_notice(&socket, "STOPPING=1").await;
    sandbox.seat(&id).resign().unwrap();
    assert_ends(&bot.exit().await, 0, &[]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn systemd_is_reached_through_an_abstract_socket_too() {
    use std::os::{linux::net::SocketAddrExt, unix::net};
    let name = format!("dropmate-test-{}", std::process::id());
    let address = net::SocketAddr::from_abstract_name(&name).unwrap();
    let socket = net::UnixDatagram::bind_addr(&address).unwrap();
    socket.set_nonblocking(true).unwrap();
    let socket = UnixDatagram::from_std(socket).unwrap();
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox).env("NOTIFY_SOCKET", &format!("@{name}"));
    let _bot = home.spawn(&["run"]);
    expect_notice(&socket, "READY=1").await;
}

#[tokio::test]
async fn the_watchdog_is_fed_while_the_server_is_waited_for() {
    let sandbox = sandbox().await;
    sandbox.go_down();
    let (home, socket) = supervised(Home::of(&sandbox));
    let bot = home.spawn(&["run"]);
    expect_notice(&socket, "WATCHDOG=1").await;
    expect_notice(&socket, "WATCHDOG=1").await;
    bot.signal("TERM");
    assert_ends(&bot.exit().await, 0, &[]);
}

#[tokio::test]
async fn a_setup_error_is_told_at_once_and_the_exit_waits_for_the_delay_or_a_signal() {
    let sandbox = sandbox().await;
    sandbox.revoke_token();
    for home in [Home::of(&sandbox), Home::new()] {
        let mut bot = home.spawn(&["run", "--setup-error-delay", "3600"]);
        bot.line_with("exiting in 3600 s").await;
        assert!(bot.text().contains("token"), "{}", bot.text());
        let brief = home.run(&["run", "--setup-error-delay", "1"]).await;
        assert_ends(&brief, 78, &["exiting in 1 s"]);
        assert!(bot.is_running());
        bot.signal("TERM");
        assert_ends(&bot.exit().await, 78, &[]);
    }
}

#[test]
fn the_units_reload_checks_the_file_without_the_credential() {
    let home = Home::new();
    let line = (UNIT.lines()).find_map(|line| line.strip_prefix("ExecReload=/bin/sh -c '"));
    for (toml, code) in [("challenge.concurrency = 3", 0), ("concurency = 3", 78)] {
        let file = home.write("bot.toml", toml);
        let script = (line.unwrap().trim_end_matches('\''))
            .replace("/usr/local/bin/dropmate", env!("CARGO_BIN_EXE_dropmate"))
            .replace("/etc/dropmate/bot.toml", file.to_str().unwrap());
        let output = Command::new("/bin/sh")
            .args(["-c", &script])
            .env_clear()
            .env("DROPMATE_LICHESS__TOKEN_FILE", home.path().join("hidden"))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        assert!(output.stdout.is_empty(), "it would fill the journal");
    }
}

#[test]
#[ignore = "needs systemd-analyze"]
fn systemd_finds_no_fault_in_the_unit() {
    let home = Home::new();
    let unit = UNIT.replace("/usr/local/bin/dropmate", env!("CARGO_BIN_EXE_dropmate"));
    let path = home.write("dropmate.service", unit);
    let output = Command::new("systemd-analyze")
        .arg("verify")
        .arg(&path)
        .output()
        .unwrap();
    // An unknown key is only a warning, so the exit code is not enough.
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !complaints.contains("dropmate.service"),
        "{complaints}"
    );
}

#[tokio::test]
async fn dropmatectl_reaches_the_bot_that_the_unit_runs() {
    let sandbox = sandbox().await;
    let home = Home::new().without("DROPMATE_LICHESS__URL");
    let root = home.path().to_str().unwrap();
    let in_home = |text: &str| {
        text.replace("/usr/local/bin/dropmate", env!("CARGO_BIN_EXE_dropmate"))
            .replace("/etc/dropmate", root)
            .replace("%d", root)
            .replace("%S", "/var/lib")
            .replace("/var/lib", &format!("{root}/lib"))
    };
    home.write("token", sandbox.token());
    let toml = format!(
        "lichess.url = '{}'\nengine = {{ threads = 1, hash_mb = 4 }}",
        sandbox.url()
    );
    home.write("bot.toml", toml);
    let unit = in_home(UNIT);
    let variables = unit
        .lines()
        .filter_map(|line| line.strip_prefix("Environment=")?.split_once('='));
    let service = variables.fold(home.clone(), |home, (name, value)| home.env(name, value));
    let bot = service.spawn(&["run"]);
    sandbox.online().await;

    home.write("ctl", in_home(include_str!("../../../deploy/dropmatectl")));
    let shell = home.clone().binary("/bin/sh".as_ref());
    assert_ends(&shell.run(&["ctl", "pause"]).await, 0, &["Paused"]);
    bot.line_with("paused").await;
    assert_ends(&shell.run(&["ctl", "upgrade"]).await, 0, &["already a BOT"]);
}
