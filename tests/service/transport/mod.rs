//! The way from the real binary to the server: proxies, TLS and a real front proxy, all on loopback.

mod forward_proxy;
mod nginx;

use std::time::Duration;

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, Endpoint, Fault, Opponent, Options, Player, Status};
use futures::future::join_all;

use self::forward_proxy::ForwardProxy;
use self::nginx::Nginx;
use crate::harness::{Home, LOCKED, Output, Wait, play_until, sandbox, sandbox_with};

const URL: &str = "DROPMATE_LICHESS__URL";
const PLAIN_HTTP: &str = "DROPMATE_LICHESS__ALLOW_PLAIN_HTTP";

/// The same server under an address that the bot does not take for loopback. A connection to the
/// unspecified address stays on this machine, and needs no name to be looked up.
fn as_remote(url: &str) -> String {
    url.replace("127.0.0.1", "0.0.0.0")
}

fn guest(name: &str) -> Challenge {
    Challenge::by(Player::human(name)).color(Color::Black)
}

/// A command that makes one request, and exits with 0 if that is answered.
async fn log_in(home: &Home) -> Output {
    home.run(&["upgrade"]).await
}

#[tokio::test]
async fn a_game_is_played_through_an_http_or_a_socks_proxy() {
    for (variable, scheme, protocol) in [
        ("HTTP_PROXY", "http", "HTTP"),
        ("http_proxy", "http", "HTTP"),
        ("ALL_PROXY", "socks5", "SOCKS5"),
        ("all_proxy", "socks5h", "SOCKS5"),
    ] {
        let sandbox = sandbox().await;
        let proxy = ForwardProxy::to(sandbox.url()).await;
        let home = Home::of(&sandbox).env(URL, &as_remote(sandbox.url()));
        let _bot = home
            .env(PLAIN_HTTP, "true")
            .env(variable, &proxy.url(scheme))
            .spawn(&["run"]);
        sandbox.moved(&sandbox.challenge(guest("Ann")), 1).await;
        let direct_or_not = sandbox.read(|record| record.connections);
        let carried = proxy.protocols();
        assert!(carried.len() >= direct_or_not, "{variable}: {carried:?}");
        assert!(carried.iter().all(|spoken| *spoken == protocol));
    }
}

#[tokio::test]
async fn loopback_and_the_hosts_in_no_proxy_are_reached_directly() {
    let sandbox = sandbox().await;
    let proxy = ForwardProxy::to(sandbox.url()).await;
    let local = Home::of(&sandbox).env("ALL_PROXY", &proxy.url("socks5"));
    let remote = local
        .clone()
        .env(URL, &as_remote(sandbox.url()))
        .env(PLAIN_HTTP, "true");
    for (home, carried) in [
        (local, 0),
        (remote.clone().env("NO_PROXY", "0.0.0.0"), 0),
        (remote, 1),
    ] {
        assert_eq!(log_in(&home).await.code, Some(0));
        assert_eq!(proxy.protocols().len(), carried);
    }
}

#[tokio::test]
async fn plain_http_beyond_loopback_is_refused_before_any_connection_unless_it_is_meant() {
    let sandbox = sandbox().await;
    let remote = Home::of(&sandbox).env(URL, &as_remote(sandbox.url()));
    for command in [
        "",
        "run",
        "check",
        "check --offline",
        "upgrade",
        "challenge Ann",
        "join Arena123",
        "join Arena123 --leave",
    ] {
        let output = remote
            .run(&Vec::from_iter(command.split_whitespace()))
            .await;
        assert_eq!(output.code, Some(78), "{command}: {output:?}");
        assert!(
            output.stderr.contains("lichess.allow_plain_http"),
            "{output:?}"
        );
    }
    assert_eq!(sandbox.read(|record| record.connections), 0);
    assert_eq!(remote.run(&["stats"]).await.code, Some(0));
    let output = log_in(&remote.env(PLAIN_HTTP, "true")).await;
    assert_eq!((output.code, &*output.stderr), (Some(0), ""));
}

#[tokio::test]
async fn a_proxy_that_cannot_be_used_is_not_bypassed() {
    let sandbox = sandbox().await;
    let remote = Home::of(&sandbox)
        .env(URL, &as_remote(sandbox.url()))
        .env(PLAIN_HTTP, "true");
    let unknown_scheme = "socks://ann:secret@127.0.0.1:1";
    let with = |variable, url| remote.clone().env(variable, url);
    for (variable, url, command) in [
        ("all_proxy", unknown_scheme, "upgrade"),
        ("HTTP_PROXY", unknown_scheme, "run"),
        (
            "http_proxy",
            "http://ann:secret word@127.0.0.1:1",
            "upgrade",
        ),
    ] {
        let output = with(variable, url).run(&[command]).await;
        assert_eq!(output.code, Some(78), "{output:?}");
        assert!(output.stderr.contains(variable) && !output.text().contains("secret"));
    }
    assert_eq!(sandbox.read(|record| record.connections), 0);
    assert_eq!(
        log_in(&with("HTTPS_PROXY", unknown_scheme)).await.code,
        Some(0)
    );
}

#[tokio::test]
async fn a_certificate_file_that_cannot_be_used_earns_a_warning() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox)
        .env(URL, &as_remote(sandbox.url()))
        .env(PLAIN_HTTP, "true");
    home.write("empty.pem", "");
    for file in ["empty.pem", "missing.pem"] {
        let output = log_in(&home.clone().env("SSL_CERT_FILE", file)).await;
        assert_eq!(output.code, Some(0), "{output:?}");
        for phrase in ["SSL_CERT_FILE is ignored", file] {
            assert!(output.stderr.contains(phrase), "{output:?}");
        }
    }
}

#[tokio::test]
#[ignore = "needs nginx and openssl"]
async fn a_private_authority_is_trusted_only_once_it_is_named() {
    let sandbox = sandbox().await;
    let nginx = Nginx::in_front_of(&sandbox).await;
    let home = Home::of(&sandbox).env(URL, nginx.url());
    let refused = log_in(&home).await;
    assert!(refused.stderr.contains("UnknownIssuer"), "{refused:?}");
    assert!(sandbox.read(|record| record.requests.is_empty()));

    let file = nginx.authority();
    let folder = file.parent().unwrap();
    for (variable, path) in [("SSL_CERT_FILE", &*file), ("SSL_CERT_DIR", folder)] {
        let output = log_in(&home.clone().env(variable, path.to_str().unwrap())).await;
        assert_eq!((output.code, &*output.stderr), (Some(0), ""), "{variable}");
    }
}

#[tokio::test]
#[ignore = "needs nginx and openssl"]
async fn tls_is_tunnelled_through_an_http_or_a_socks_proxy() {
    let sandbox = sandbox().await;
    let nginx = Nginx::in_front_of(&sandbox).await;
    let proxy = ForwardProxy::to(nginx.url()).await;
    let home = nginx.trusted_by(Home::of(&sandbox));
    let home = home.env(URL, &as_remote(nginx.url()));
    for scheme in ["http", "socks5h"] {
        let output = log_in(&home.clone().env("HTTPS_PROXY", &proxy.url(scheme))).await;
        assert_eq!((output.code, &*output.stderr), (Some(0), ""), "{scheme}");
    }
    assert_eq!(proxy.protocols(), ["CONNECT", "SOCKS5"]);
}

#[tokio::test]
#[ignore = "needs nginx and openssl"]
async fn the_pool_that_follows_a_time_out_reads_no_certificates() {
    let sandbox = sandbox().await;
    let nginx = Nginx::in_front_of(&sandbox).await;
    let _bot = nginx.trusted_by(Home::of(&sandbox)).spawn(&["run"]);
    sandbox.online().await;
    std::fs::remove_file(nginx.authority()).unwrap();
    sandbox.inject(Endpoint::Move, Fault::Hang, 1);
    sandbox.moved(&sandbox.challenge(guest("Ann")), 1).await;
    assert_eq!(sandbox.read(|record| record.count(Endpoint::Move)), 2);
}

/// The main job.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs nginx and openssl, and plays for about a minute"]
async fn two_bullet_games_behind_nginx_end_with_no_flag_and_no_429() {
    // The only limit on requests is nginx's.
    let sandbox = sandbox_with(Options {
        request_limit: None,
        ..Options::default()
    })
    .await;
    sandbox.set_lag(Duration::from_millis(150));
    let nginx = Nginx::in_front_of(&sandbox).await;
    let bot = nginx
        .trusted_by(Home::with_defaults(&sandbox))
        .spawn(&["run"]);
    sandbox.online().await;
    let bullet = |name| guest(name).clock(30, 0);
    // Opponents who answer at once make the most requests.
    let real = [bullet("Ann").color(Color::White), bullet("Bob")];
    let real =
        real.map(|terms| sandbox.challenge(terms.opponent(Opponent::Engine { nodes: 1000 })));
    for id in &real {
        let game = sandbox.finished(id).await;
        let (status, moves) = (game.referee.status(), game.bot_moves.len());
        println!(
            "{status:?} after {moves} moves: {:?}",
            game.bot_moves.last()
        );
        let played_out = matches!(status, Status::Mate | Status::Draw | Status::Stalemate);
        assert!(played_out, "{status:?}");
    }
    // Such games are short, so two follow that are as long as the median one between top bots.
    let long = ["Cy", "Di"].map(|name| sandbox.challenge(bullet(name).fen(LOCKED)));
    let think = Duration::from_millis(200);
    for game in join_all(long.iter().map(|id| play_until(&sandbox, id, 40, think))).await {
        println!(
            "{} moves: {:?}",
            game.bot_moves.len(),
            game.bot_moves.last()
        );
        assert_eq!(game.bot_moves.len(), 40, "{:?}", game.referee.status());
        sandbox.seat(&game.id).resign().unwrap();
    }
    assert_eq!(sandbox.read(|record| record.most_games), 2);
    bot.signal("TERM");
    assert_eq!(bot.exit().await.code, Some(0));

    let moves = sandbox.read(|record| record.games.values().map(|game| game.bot_moves.len()).sum());
    println!("{} requests in nginx's log", nginx.logged("").await);
    assert!(nginx.logged("/move/").await >= moves);
    assert_eq!(nginx.logged("429 ").await, 0);

    // The same log does show a client that breaks the limit.
    let refused = nginx.flood(60).await;
    assert!(refused >= 20, "only {refused} of 60 were refused");
    assert_eq!(nginx.logged("429 ").await, refused);
}
