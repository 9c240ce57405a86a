//! The page's routes, through the real binary. `web/test` covers what a browser makes of them.

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, Player, Sandbox};
use reqwest::{Client, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::harness::{Home, LOCKED, Process, Wait, sandbox, within};

/// A running binary, and the address of its page.
struct Site {
    #[cfg_attr(not(unix), allow(dead_code))]
    process: Process,
    host: String,
    client: Client,
}

impl Site {
    async fn of(process: Process, announcement: &str) -> Self {
        let line = process.line_with(announcement).await;
        let host = line.split("http://").nth(1).unwrap().trim_end_matches('/');
        let client = Client::builder().no_proxy().build().unwrap();
        Self {
            host: host.to_owned(),
            process,
            client,
        }
    }

    async fn of_bot(sandbox: &Sandbox) -> Self {
        let home = Home::of(sandbox)
            .env("DROPMATE_STATUS__LISTEN", "127.0.0.1:0")
            .env("DROPMATE_STATUS__ALLOWED_HOSTS", "bot.example");
        Self::of(home.spawn(&["run"]), "page is at").await
    }

    async fn of_play() -> Self {
        Self::of(Home::new().spawn(&["play"]), "Play the bot at").await
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("http://{}{path}", self.host))
    }

    fn post(&self, path: &str, body: Value) -> RequestBuilder {
        self.client
            .post(format!("http://{}{path}", self.host))
            .json(&body)
    }

    /// Reads a new event stream until it has said `text`, and returns all that it said.
    async fn stream_until(&self, text: &str) -> String {
        let (mut stream, mut said) = (send(self.get("/events")).await, String::new());
        while !said.contains(text) {
            let chunk = within(text, stream.chunk()).await.unwrap().unwrap();
            said += &String::from_utf8_lossy(&chunk);
        }
        said
    }
}

async fn send(request: RequestBuilder) -> Response {
    within("the page's answer", request.send()).await.unwrap()
}

async fn answer(request: RequestBuilder) -> (u16, String) {
    let response = send(request).await;
    (response.status().as_u16(), response.text().await.unwrap())
}

/// A game in which it is the person's move, and which cannot end by accident.
fn quiet_game() -> Challenge {
    let terms = Challenge::by(Player::human("Alice")).color(Color::White);
    terms.clock(1800, 0).fen(LOCKED)
}

#[tokio::test]
async fn only_health_and_metrics_answer_to_other_hosts_and_origins() {
    let sandbox = sandbox().await;
    let site = Site::of_bot(&sandbox).await;
    site.stream_until(r#""connected":true"#).await;
    for (path, for_strangers) in [
        ("/", 403),
        ("/assets/main.js", 403),
        ("/events", 403),
        ("/games", 403),
        ("/status.json", 403),
        ("/healthz", 200),
        ("/metrics", 200),
    ] {
        for (header, value, expected) in [
            ("host", site.host.as_str(), 200),
            ("host", "bot.example", 200),
            ("origin", "https://bot.example", 200),
            ("host", "other.example", for_strangers),
            ("origin", "https://other.example", for_strangers),
        ] {
            let status = send(site.get(path).header(header, value)).await.status();
            assert_eq!(status, expected, "{path} with {header} {value}");
        }
    }
    let (_, refusal) = answer(site.get("/").header("host", "other.example")).await;
    assert!(refusal.contains("`other.example`") && refusal.contains("allowed_hosts"));
    let page = send(site.get("/")).await;
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'"), "{policy}");
}

#[tokio::test]
async fn the_page_of_a_running_bot_is_read_only_and_keeps_its_secrets() {
    let sandbox = sandbox().await;
    let site = Site::of_bot(&sandbox).await;
    let id = sandbox.start_game(quiet_game());
    let full_id = sandbox.joined(&id).await.full_id;
    let mut shown = site.stream_until("Alice").await;
    assert!(shown.contains(r#""legal":[]"#), "{shown}");
    for action in ["move", "takeback", "draw", "resign", "rematch", "chat"] {
        let request = site.post(&format!("/play/{id}/{action}"), json!({"uci": "e1e2"}));
        assert_eq!(answer(request).await.0, 404, "{action}");
    }
    let retry = format!("/games/{id}/retry/0");
    for path in [
        "/play",
        "/imports",
        "/imports/lichess",
        "/puzzles/1",
        &retry,
    ] {
        assert_eq!(answer(site.post(path, json!({}))).await.0, 404, "{path}");
    }

    sandbox.seat(&id).play("e1e2").unwrap();
    sandbox.moved(&id, 1).await;
    sandbox.seat(&id).resign().unwrap();
    shown += &site.stream_until(r#""won":1"#).await;
    for path in [
        "/games",
        &format!("/games/{id}"),
        &format!("/games/{id}/pgn"),
    ] {
        let (status, text) = answer(site.get(path)).await;
        assert!(status == 200 && text.contains(&id), "{path}: {text}");
        shown += &text;
    }
    assert!(full_id.len() > id.len() && !shown.contains(&full_id));
    assert!(!shown.contains(sandbox.token()));
    assert_eq!(answer(site.get("/games/unknown")).await.0, 404);
    assert_eq!(answer(site.get("/games/..%2Fstate/pgn")).await.0, 400);
}

#[tokio::test]
async fn viewers_that_stop_reading_hold_up_neither_moves_nor_other_viewers() {
    let sandbox = sandbox().await;
    let site = Site::of_bot(&sandbox).await;
    let id = sandbox.start_game(quiet_game());
    sandbox.joined(&id).await;
    let mut stuck = Vec::new();
    // The pages come to more than the sockets' buffers hold.
    for (path, times) in [("/events", 1), ("/", 1500)] {
        let mut viewer = TcpStream::connect(&site.host).await.unwrap();
        let request = format!("GET {path} HTTP/1.1\r\nHost: {}\r\n\r\n", site.host);
        viewer
            .write_all(request.repeat(times).as_bytes())
            .await
            .unwrap();
        viewer.readable().await.unwrap();
        stuck.push(viewer);
    }
    for (count, uci) in (1..).zip(["e1e2", "e2e3", "e3d3"]) {
        sandbox.seat(&id).play(uci).unwrap();
        sandbox.moved(&id, count).await;
    }
    site.stream_until(r#""san":"Kd3""#).await;
}

#[tokio::test]
async fn play_judges_moves_by_the_chosen_rules() {
    let site = Site::of_play().await;
    let mut earlier = None;
    for (rules, double_step) in [("strict", 400), ("lichess", 204)] {
        let fen = "7k/8/8/8/8/8/8/K7[P] w - - 0 1";
        let form = json!({"color": "white", "level": 2, "rules": rules, "fen": fen});
        let (_, started) = answer(site.post("/play", form)).await;
        let started: Value = serde_json::from_str(&started).unwrap();
        let id = started["id"].as_str().unwrap().to_owned();
        let play =
            |ply, uci| site.post(&format!("/play/{id}/move"), json!({"ply": ply, "uci": uci}));

        let stranger = play(0, "P@c2").header("origin", "https://other.example");
        assert_eq!(answer(stranger).await.0, 403);
        for illegal in ["P@c8", "a1a3", "h8h7", "nonsense"] {
            assert_eq!(answer(play(0, illegal)).await.0, 400, "{illegal}");
        }
        assert_eq!(answer(play(0, "P@c2")).await.0, 204);
        if let Some(earlier) = earlier.replace(id.clone()) {
            site.stream_until(r#""won":1"#).await;
            let (_, game) = answer(site.get(&format!("/games/{earlier}"))).await;
            assert!(game.contains("a player left"), "{game}");
        }
        let said = site.stream_until(r#""c2c3""#).await;
        assert!(said.contains(r#""level":2"#), "{said}");
        assert_eq!(said.contains(r#""c2c4""#), rules == "lichess");
        // A request that comes twice is played once, and one that comes late not at all.
        assert_eq!(answer(play(0, "P@c2")).await.0, 204);
        assert_eq!(answer(play(0, "a1a2")).await.0, 400);
        assert_eq!(answer(play(2, "c2c4")).await.0, double_step, "{rules}");
    }
}

#[tokio::test]
async fn play_takes_back_only_to_a_turn_of_the_persons_and_reviews_only_finished_games() {
    let site = Site::of_play().await;
    let form = json!({"color": "white", "level": 1, "rules": "lichess", "fen": LOCKED});
    let started: Value = send(site.post("/play", form)).await.json().await.unwrap();
    let id = started["id"].as_str().unwrap();
    let post = |action, body| answer(site.post(&format!("/play/{id}/{action}"), body));

    // The bot may be thinking, sending its reply, or done with it.
    assert_eq!(post("move", json!({"ply": 0, "uci": "e1e2"})).await.0, 204);
    for (ply, status) in [(1, 400), (4, 400), (-2, 422), (0, 204), (0, 204)] {
        let (answered, _) = post("takeback", json!({ "ply": ply })).await;
        assert_eq!(answered, status, "{ply}");
    }
    let too_soon = (400, "You can offer a draw in 1 move.".to_owned());
    assert_eq!(post("draw", json!({})).await, too_soon);
    assert_eq!(post("move", json!({"ply": 0, "uci": "e1d1"})).await.0, 204);
    let said = site.stream_until(r#""d1e1""#).await;
    assert!(said.contains(r#""san":"Kd1""#), "{said}");

    let review = site.post(&format!("/games/{id}/review"), json!({}));
    assert!(answer(review).await.1.contains("once it is over"));
    assert_eq!(post("resign", json!({})).await.0, 204);
    assert_eq!(post("takeback", json!({"ply": 0})).await.0, 400);
    assert_eq!(post("draw", json!({})).await.0, 400);
    for action in ["takeback", "draw", "rematch"] {
        let request = site.post(&format!("/play/unknown/{action}"), json!({"ply": 0}));
        assert_eq!(answer(request).await.0, 404, "{action}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn play_keeps_its_games_apart_from_any_bots_and_offers_them_after_a_restart() {
    let home = Home::new();
    let play = || home.spawn(&["play", "--instant", "--listen", "127.0.0.1:0"]);
    let site = Site::of(play(), "Play the bot at").await;
    let form = json!({"color": "white", "level": 2, "rules": "strict", "fen": LOCKED});
    let started: Value = send(site.post("/play", form)).await.json().await.unwrap();
    let id = started["id"].as_str().unwrap();
    send(site.post(
        &format!("/play/{id}/move"),
        json!({"ply": 0, "uci": "e1d1"}),
    ))
    .await;
    site.stream_until(r#""d1e1""#).await;
    // The game is still running, and has no clock.
    site.process.signal("INT");
    assert_eq!(site.process.exit().await.code, Some(0));
    assert!(home.path().join("state/dropmate/demo").is_dir());
    assert!(home.run(&["stats"]).await.stdout.contains("no games yet"));

    let site = Site::of(play(), "Play the bot at").await;
    site.stream_until(r#""connected":true"#).await;
    let listed: Value = send(site.get("/history")).await.json().await.unwrap();
    assert_eq!(listed["games"][0]["id"], id, "{listed}");
    let post = |action| answer(site.post(&format!("/play/{id}/{action}"), json!({})));
    let review = site.post(&format!("/games/{id}/review"), json!({}));
    assert_eq!(answer(review).await.0, 200);
    let rematch: Value = serde_json::from_str(&post("rematch").await.1).unwrap();
    let (_, pgn) =
        answer(site.get(&format!("/games/{}/pgn", rematch["id"].as_str().unwrap()))).await;
    for tag in [
        r#"Black "Guest""#,
        r#"DropmateLevel "2""#,
        r#"Rules "strict""#,
        "4kb2/8",
    ] {
        assert!(pgn.contains(tag), "{pgn}");
    }
}

#[tokio::test]
async fn two_players_find_a_port_each() {
    let (first, second) = (Site::of_play().await, Site::of_play().await);
    assert_ne!(first.host, second.host);
}

#[tokio::test]
async fn play_says_so_if_its_port_is_taken() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let output = Home::new().run(&["play", "--listen", &address]).await;
    assert_eq!(output.code, Some(1));
    assert!(
        output
            .stderr
            .contains(&format!("cannot listen on {address}"))
    );
}
