//! The sandbox itself, over plain HTTP: the other tests are only as good as it is.

use std::time::Duration;

use dropmate::rules::Color;
use dropmate::sandbox::{
    Answer, Challenge, ChallengeStatus, Endpoint, Fault, FinishedGame, Opponent, Options, Player,
    Quota, Quotas, RequestLimit, Restriction, Sandbox, Status, StreamFault, StreamTarget,
};
use reqwest::{Client, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::harness::{Wait, options, sandbox, sandbox_with, within};

fn request(sandbox: &Sandbox, method: &str, path: &str) -> RequestBuilder {
    let client = Client::builder().no_proxy().build().unwrap();
    client
        .request(
            method.parse().unwrap(),
            format!("{}/api/{path}", sandbox.url()),
        )
        .bearer_auth(sandbox.token())
}

/// The status, and the body if it is JSON.
async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (
        response.status().as_u16(),
        response.json().await.unwrap_or_default(),
    )
}

async fn post(sandbox: &Sandbox, path: &str, form: &[(&str, &str)]) -> (u16, Value) {
    send(request(sandbox, "POST", path).form(form)).await
}

struct Lines(Response, Vec<u8>);

impl Lines {
    async fn open(sandbox: &Sandbox, path: &str) -> Self {
        Self(
            request(sandbox, "GET", path).send().await.unwrap(),
            Vec::new(),
        )
    }

    /// The next line that is not empty; null at the end, and `"broken"` after a cut.
    async fn next(&mut self) -> Value {
        loop {
            match self.1.iter().position(|byte| *byte == b'\n') {
                Some(0) => _ = self.1.remove(0),
                Some(end) => {
                    return serde_json::from_slice(self.1.drain(..end).as_slice()).unwrap();
                }
                None => match within("a line", self.0.chunk()).await {
                    Ok(Some(chunk)) => self.1.extend(chunk),
                    Ok(None) => return Value::Null,
                    Err(_) => return "broken".into(),
                },
            }
        }
    }
}

/// The bot has White.
fn terms() -> Challenge {
    Challenge::by(Player::human("Guest")).color(Color::Black)
}

#[tokio::test]
async fn a_game_goes_from_challenge_to_mate() {
    let sandbox = sandbox().await;
    sandbox.split_lines(true);
    let id = sandbox.challenge(terms().opponent(Opponent::Script("e7e5 d8h4".into())));
    let mut events = Lines::open(&sandbox, "stream/event").await;
    let replayed = events.next().await;
    assert_eq!(replayed["challenge"]["timeControl"]["limit"], 180);
    assert_eq!(replayed["compat"], Value::Null);
    assert_eq!(
        post(&sandbox, &format!("challenge/{id}/accept"), &[])
            .await
            .0,
        200
    );
    assert_eq!(
        post(&sandbox, &format!("challenge/{id}/accept"), &[])
            .await
            .0,
        404
    );
    let start = events.next().await;
    assert_eq!(
        start["game"]["status"],
        json!({"id": 20, "name": "started"})
    );
    assert_eq!(
        start["game"]["fen"],
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR/ w KQkq - 0 1"
    );

    let mut game = Lines::open(&sandbox, &format!("bot/game/stream/{id}")).await;
    assert_eq!(game.next().await["clock"]["initial"], 180_000);
    for (uci, status) in [("f2f3", "started"), ("g2g4", "mate")] {
        assert_eq!(
            post(&sandbox, &format!("bot/game/{id}/move/{uci}"), &[])
                .await
                .0,
            200
        );
        assert!(game.next().await["moves"].as_str().unwrap().ends_with(uci));
        assert_eq!(game.next().await["status"], status);
    }
    assert_eq!(game.next().await, Value::Null);
    assert_eq!(events.next().await["game"]["winner"], "black");

    let mut again = Lines::open(&sandbox, &format!("bot/game/stream/{id}")).await;
    assert_eq!(again.next().await["state"]["status"], "mate");
    assert_eq!(again.next().await, Value::Null);
}

#[tokio::test]
async fn castling_is_echoed_as_king_takes_rook() {
    let sandbox = sandbox().await;
    let id = sandbox.start_game(terms().moves("e2e4 e7e5 g1f3 b8c6 f1c4 f8c5"));
    let mut game = Lines::open(&sandbox, &format!("bot/game/stream/{id}")).await;
    game.next().await;
    post(&sandbox, &format!("bot/game/{id}/move/e1g1"), &[]).await;
    assert!(
        game.next().await["moves"]
            .as_str()
            .unwrap()
            .ends_with(" e1h1")
    );
}

#[tokio::test]
async fn the_record_catches_illegal_blind_and_late_moves() {
    let sandbox = sandbox().await;
    let id = sandbox.start_game(terms());
    let play = async |uci| {
        post(&sandbox, &format!("bot/game/{id}/move/{uci}"), &[])
            .await
            .0
    };
    let _open = Lines::open(&sandbox, &format!("bot/game/stream/{id}")).await;
    assert_eq!(
        [play("e2e5").await, play("e2e4").await, play("d2d4").await],
        [400, 200, 400]
    );
    sandbox.disturb(StreamTarget::Game(&id), StreamFault::Silence);
    sandbox.seat(&id).play("e7e5").unwrap();
    assert_eq!(play("d2d4").await, 200);
    sandbox.seat(&id).play("e5d4").unwrap();
    sandbox
        .seat(&id)
        .set_bot_clock(Duration::from_millis(10))
        .unwrap();

    let game = sandbox.finished(&id).await;
    assert_eq!(game.illegal_moves, ["e2e5"]);
    assert_eq!(game.blind_moves, ["d2d4"]);
    assert_eq!(game.untimely_moves, 1);
    assert_eq!(
        (game.referee.status(), game.referee.winner()),
        (Status::OutOfTime, Some(Color::Black))
    );
}

#[tokio::test]
async fn tokens_are_checked() {
    let sandbox = sandbox().await;
    assert_eq!(
        send(request(&sandbox, "GET", "account")).await.1["title"],
        "BOT"
    );
    let test = request(&sandbox, "POST", "token/test").body(format!("{},wrong", sandbox.token()));
    let (_, verdicts) = send(test).await;
    assert_eq!(verdicts[sandbox.token()]["scopes"], "bot:play");
    assert_eq!(verdicts.get("wrong"), Some(&Value::Null));
    sandbox.revoke_token();
    assert_eq!(send(request(&sandbox, "GET", "account")).await.0, 401);
}

#[tokio::test]
async fn a_new_event_stream_closes_the_old_one_until_the_opens_run_out() {
    let quotas = Quotas {
        event_streams: Quota::new(2, Duration::from_secs(600)),
        ..Quotas::default()
    };
    let sandbox = sandbox_with(Options {
        quotas,
        ..options()
    })
    .await;
    let mut old = Lines::open(&sandbox, "stream/event").await;
    let new = Lines::open(&sandbox, "stream/event").await;
    assert_eq!(old.next().await, Value::Null);
    assert_eq!(send(request(&sandbox, "GET", "stream/event")).await.0, 429);
    assert!(sandbox.read(|record| record.event_stream_open));
    drop(new);
    sandbox
        .wait("the hang-up", |record| !record.event_stream_open)
        .await;
}

#[tokio::test]
async fn the_proxy_refuses_a_burst_with_a_page() {
    let request_limit = Some(RequestLimit::new(1, 1));
    let sandbox = sandbox_with(Options {
        request_limit,
        ..options()
    })
    .await;
    assert_eq!(send(request(&sandbox, "GET", "account")).await.0, 200);
    assert_eq!(
        send(request(&sandbox, "GET", "account")).await,
        (429, Value::Null)
    );
}

#[tokio::test]
async fn playing_lists_nine_games_unless_asked() {
    let sandbox = sandbox().await;
    (0..12).for_each(|_| _ = sandbox.start_game(terms()));
    for (path, count) in [("account/playing", 9), ("account/playing?nb=50", 12)] {
        let (_, reply) = send(request(&sandbox, "GET", path)).await;
        assert_eq!(reply["nowPlaying"].as_array().unwrap().len(), count);
    }
}

#[tokio::test]
async fn outgoing_challenges_are_checked_answered_and_capped() {
    let quotas = Quotas {
        bot_games: Quota::new(1, Duration::from_secs(600)),
        ..Quotas::default()
    };
    let sandbox = sandbox_with(Options {
        quotas,
        ..options()
    })
    .await;
    sandbox.add_user(Player::bot("Picky"), Answer::Decline("tooFast".into()));
    sandbox.add_user(Player::bot("Tired"), Answer::Capped(99));
    sandbox.add_user(Player::bot("Keen"), Answer::Accept(Opponent::Manual));
    let mut events = Lines::open(&sandbox, "stream/event").await;
    let create = async |user, limit| {
        let form = [
            ("variant", "crazyhouse"),
            ("clock.limit", limit),
            ("clock.increment", "0"),
        ];
        post(&sandbox, &format!("challenge/{user}"), &form).await
    };
    assert_eq!(
        create("keen", "61").await.1["error"],
        json!({"clock.limit": ["Invalid value"]})
    );
    assert_eq!(create("picky", "60").await.1["direction"], "out");
    assert_eq!(
        events.next().await["challenge"]["challenger"]["id"],
        "dropmate"
    );
    assert_eq!(
        events.next().await["challenge"]["declineReasonKey"],
        "toofast"
    );
    let (status, reply) = create("tired", "60").await;
    assert_eq!((status, &reply["ratelimit"]["seconds"]), (400, &json!(99)));

    let id = create("keen", "60").await.1["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let (status, reply) = create("keen", "60").await;
    assert_eq!(
        (status, &reply["ratelimit"]["key"]),
        (429, &json!("bot.vsBot.day"))
    );
    assert_eq!(
        post(&sandbox, &format!("challenge/{id}/cancel"), &[])
            .await
            .0,
        200
    );
    assert_eq!(
        sandbox.finished(&id).await.referee.status(),
        Status::Aborted
    );
}

#[tokio::test]
async fn a_chat_line_with_a_link_vanishes() {
    let sandbox = sandbox().await;
    let id = sandbox.start_game(terms());
    let long = "x".repeat(141);
    for (text, status) in [
        ("See lichess.org/abc", 200),
        ("Hello.", 200),
        (&long, 400),
        ("", 400),
    ] {
        let form = [("room", "player"), ("text", text)];
        assert_eq!(
            post(&sandbox, &format!("bot/game/{id}/chat"), &form)
                .await
                .0,
            status
        );
    }
    let chat = sandbox.read(|record| record.games[&id].chat.clone());
    assert_eq!(
        Vec::from_iter(chat.iter().map(|line| &line.text)),
        ["Hello."]
    );
}

#[tokio::test]
async fn a_fault_strikes_before_or_after_the_effect() {
    let sandbox = sandbox().await;
    for (fault, status, lands) in [
        (Fault::Page(502), Some(502), false),
        (Fault::PageAfter(504), Some(504), true),
        (Fault::Cut, None, false),
        (Fault::CutAfter, None, true),
    ] {
        let id = sandbox.start_game(terms());
        sandbox.inject(Endpoint::Move, fault, 1);
        let reply = request(&sandbox, "POST", &format!("bot/game/{id}/move/e2e4")).send();
        assert_eq!(
            within("a reply", reply)
                .await
                .ok()
                .map(|reply| reply.status().as_u16()),
            status
        );
        assert_eq!(
            sandbox.read(|record| record.games[&id].referee.plies() == 1),
            lands
        );
    }
}

#[tokio::test]
async fn a_server_that_is_down_refuses_connections_and_keeps_its_games() {
    let sandbox = sandbox().await;
    let id = sandbox.start_game(terms());
    let mut events = Lines::open(&sandbox, "stream/event").await;
    events.next().await;
    sandbox.go_down();
    assert_eq!(events.next().await, "broken");
    assert!(request(&sandbox, "GET", "account").send().await.is_err());
    sandbox.come_up();
    tokio::task::yield_now().await;
    assert_eq!(
        Lines::open(&sandbox, "stream/event").await.next().await["game"]["gameId"],
        id
    );
}

#[tokio::test]
async fn a_move_in_the_gap_of_a_reopening_reaches_neither_stream() {
    let sandbox = sandbox_with(Options {
        stream_gap: Duration::from_secs(1),
        ..options()
    })
    .await;
    let id = sandbox.start_game(terms().moves("e2e4"));
    let path = format!("bot/game/stream/{id}");
    let mut old = Lines::open(&sandbox, &path).await;
    old.next().await;
    let in_the_gap = async {
        sandbox
            .game(&id, "the gap", |game| game.stream_opens == 2)
            .await;
        sandbox.seat(&id).play("e7e5").unwrap();
    };
    let (mut new, ()) = tokio::join!(Lines::open(&sandbox, &path), in_the_gap);
    assert_eq!(old.next().await, Value::Null);
    assert_eq!(new.next().await["state"]["moves"], "e2e4");
    sandbox.seat(&id).chat("next").unwrap();
    assert_eq!(new.next().await["type"], "chatLine");
    let (_, listed) = send(request(&sandbox, "GET", "account/playing")).await;
    assert_eq!(listed["nowPlaying"][0]["isMyTurn"], true);
}

#[tokio::test]
async fn a_move_can_be_placed_in_the_gap_or_before_an_older_game_full() {
    let sandbox = sandbox().await;
    for (fault, expected) in [
        (
            Fault::MoveInGap("e7e5".into()),
            &["gameFull", "chatLine"][..],
        ),
        (
            Fault::MoveBeforeGameFull("e7e5".into()),
            &["gameState", "gameFull", "chatLine"],
        ),
    ] {
        let id = sandbox.start_game(terms().moves("e2e4"));
        sandbox.inject(Endpoint::GameStream, fault, 1);
        let mut game = Lines::open(&sandbox, &format!("bot/game/stream/{id}")).await;
        sandbox.seat(&id).chat(&id).unwrap();
        for kind in expected {
            let line = game.next().await;
            assert_eq!(line["type"], *kind);
            assert!(*kind != "gameFull" || line["state"]["moves"] == "e2e4");
        }
        assert!(sandbox.read(|record| record.games[&id].is_bots_turn()));
    }
}

#[tokio::test]
async fn a_return_is_announced_only_once_the_win_could_be_claimed() {
    let sandbox = sandbox().await;
    let id = sandbox.start_game(terms().moves("e2e4 e7e5 g1f3"));
    let mut game = Lines::open(&sandbox, &format!("bot/game/stream/{id}")).await;
    game.next().await;
    let seat = sandbox.seat(&id);
    for seconds in [8, 0] {
        seat.leave(Duration::from_secs(seconds)).unwrap();
        seat.come_back().unwrap();
    }
    assert_eq!(game.next().await["claimWinInSeconds"], 8);
    assert_eq!(game.next().await["claimWinInSeconds"], 0);
    assert_eq!(game.next().await["gone"], false);
}

#[tokio::test]
async fn challenges_turn_offline_without_an_event_and_can_still_be_accepted() {
    let sandbox = sandbox_with(Options {
        challenge_expiry: Duration::ZERO,
        ..options()
    })
    .await;
    sandbox.add_user(Player::bot("Slow"), Answer::Ignore);
    let mut events = Lines::open(&sandbox, "stream/event").await;
    let theirs = sandbox.challenge(terms().opponent(Opponent::Random));
    assert_eq!(events.next().await["challenge"]["status"], "created");
    let online = async || {
        send(request(&sandbox, "GET", "users/status?ids=guest"))
            .await
            .1[0]["online"]
            .take()
    };
    assert_eq!(online().await, true);
    let clock = [("clock.limit", "60"), ("clock.increment", "0")];
    post(&sandbox, "challenge/slow", &clock).await;
    let ours = events.next().await["challenge"]["id"].take();
    assert!(sandbox.abandon(&theirs));
    assert_eq!(online().await, Value::Null);
    for id in [&theirs, ours.as_str().unwrap()] {
        assert!(sandbox.read(|record| record.challenges[id].is_offline(std::time::Instant::now())));
    }

    assert!(sandbox.accept(ours.as_str().unwrap()));
    assert_eq!(events.next().await["game"]["gameId"], ours);
    post(&sandbox, &format!("challenge/{theirs}/accept"), &[]).await;
    assert_eq!(events.next().await["game"]["gameId"], theirs);
    let opponent = sandbox.read(|record| record.games[&theirs].terms.opponent.clone());
    assert_eq!(opponent, Opponent::Manual);
}

#[tokio::test]
async fn an_arena_pairs_a_bot_that_is_off_and_pauses_it_after_the_forfeit() {
    let sandbox = sandbox().await;
    let terms = terms().expiration(Some(Duration::from_millis(20)));
    sandbox.run_arena("arena001", terms, Duration::ZERO);
    let (_, arena) = send(request(&sandbox, "GET", "tournament/arena001")).await;
    assert_eq!(arena["variant"], "crazyhouse");
    assert!(sandbox.read(|record| record.games.is_empty()));
    for forfeits in [1, 2] {
        assert_eq!(post(&sandbox, "tournament/arena001/join", &[]).await.0, 200);
        sandbox
            .wait("a forfeit", |record| record.forfeits == forfeits)
            .await;
        assert!(sandbox.read(|record| record.arenas.is_empty() && record.games.len() == forfeits));
    }
}

#[tokio::test]
async fn the_scope_for_boards_opens_events_and_accepts_but_cannot_play() {
    let sandbox = sandbox_with(Options {
        scopes: "board:play".into(),
        ..options()
    })
    .await;
    let id = sandbox.challenge(terms());
    for (method, path, status) in [
        ("GET", "stream/event".to_owned(), 200),
        ("POST", format!("challenge/{id}/accept"), 200),
        ("GET", format!("bot/game/stream/{id}"), 403),
        ("POST", format!("bot/game/{id}/move/e2e4"), 403),
    ] {
        let reply = request(&sandbox, method, &path).send().await.unwrap();
        assert_eq!(reply.status(), status, "{path}");
    }
}

#[tokio::test]
async fn a_slow_move_arrives_even_if_the_client_has_hung_up() {
    let sandbox = sandbox().await;
    let (id, delay) = (sandbox.start_game(terms()), Duration::from_secs(2));
    sandbox.set_move_delay(delay);
    let play = request(&sandbox, "POST", &format!("bot/game/{id}/move/e2e4"));
    assert!(
        play.timeout(delay / 2)
            .send()
            .await
            .unwrap_err()
            .is_timeout()
    );
    assert!(sandbox.moved(&id, 1).await.bot_moves[0].delay >= delay);
}

#[tokio::test]
async fn only_a_new_connection_pays_for_the_handshake() {
    let sandbox = sandbox().await;
    let (client, url) = (
        Client::builder().no_proxy().build().unwrap(),
        format!("{}/api/users/status", sandbox.url()),
    );
    let (handshake, began) = (Duration::from_secs(1), std::time::Instant::now());
    sandbox.set_handshake(handshake);
    send(client.get(&url)).await;
    assert!(began.elapsed() >= handshake);
    // A request that paid for this handshake would not be answered while the test lasts.
    sandbox.set_handshake(Duration::from_secs(3600));
    send(client.get(&url)).await;
    assert_eq!(sandbox.read(|record| record.connections), 1);
}

#[tokio::test]
async fn export_must_be_asked_for_json_and_keeps_a_live_game_three_moves_behind() {
    let sandbox = sandbox().await;
    let start = |name| {
        let terms = Challenge::by(Player::human(name))
            .color(Color::Black)
            .rated();
        sandbox.start_game(terms.moves("e2e4 e7e5 g1f3 b8c6"))
    };
    let (over, live) = (start("Ann"), start("Bob"));
    sandbox.seat(&over).resign().unwrap();
    let get = async |path: String, accept: &str| {
        let client = Client::builder().no_proxy().build().unwrap();
        let request = client.get(format!("{}/{path}", sandbox.url()));
        let reply = request.header("Accept", accept).send().await.unwrap();
        (reply.status().as_u16(), reply.text().await.unwrap())
    };

    assert_eq!(get(format!("game/export/{over}"), "*/*").await.0, 501);
    let (_, json) = get(
        format!("game/export/{live}?clocks=true"),
        "application/json",
    )
    .await;
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        (&json["moves"], &json["clocks"]),
        (&json!("e4"), &json!([18000]))
    );
    assert_eq!(get("game/export/missing1".into(), "*/*").await.0, 404);
    for (query, games) in [
        ("", 1),
        ("vs=ann", 1),
        ("vs=bob", 0),
        ("rated=false", 0),
        ("until=9", 0),
    ] {
        let (_, list) = get(
            format!("api/games/user/Dropmate?{query}"),
            "application/x-ndjson",
        )
        .await;
        assert_eq!(list.lines().count(), games, "{query}");
    }
}

#[tokio::test]
async fn a_filter_switches_the_list_of_games_to_a_lagging_index() {
    let sandbox = sandbox_with(Options {
        request_limit: None,
        ..Options::default()
    })
    .await;
    let add = |id: &str, variant, created_at, last_move_at| {
        sandbox.add_finished_games([FinishedGame {
            terms: terms().id(id).variant(variant),
            created_at,
            last_move_at,
            status: Status::Draw,
            winner: None,
        }]);
    };
    add("slow", "crazyhouse", 1_000, 9_900);
    add("quick", "crazyhouse", 2_000, 3_100);
    add("atomic", "atomic", 3_000, 4_000);
    add("recent", "crazyhouse", 4_000, sandbox.epoch_millis());
    let list = async |query: &str| {
        let list = request(&sandbox, "GET", &format!("games/user/dropmate?{query}"));
        let reply = list.header("Accept", "application/x-ndjson").send().await;
        let body = reply.unwrap().text().await.unwrap();
        let id = |line| serde_json::from_str::<Value>(line).unwrap()["id"].take();
        body.lines().map(id).collect::<Vec<_>>()
    };
    for (query, ids) in [
        ("", &["recent", "atomic", "quick", "slow"][..]),
        ("since=2000&until=4000", &["atomic", "quick"]),
        ("max=1", &["recent"]),
        ("perfType=crazyhouse", &["slow", "quick"]),
        ("color=white&since=3900&until=4000", &["atomic", "quick"]),
        ("rated=false&max=1", &["slow", "atomic", "quick"]),
    ] {
        assert_eq!(list(query).await, ids, "{query}");
    }
    (0..130).for_each(|number| add(&number.to_string(), "crazyhouse", 0, 0));
    assert_eq!(list("rated=false&max=100").await.len(), 120);
}

#[tokio::test]
async fn dates_go_by_the_servers_own_clock_and_the_user_agent_is_kept() {
    let sandbox = sandbox_with(Options {
        clock_offset_millis: -3_600_000,
        manual_time: true,
        ..options()
    })
    .await;
    let start = sandbox.epoch_millis();
    assert!(start as i64 <= jiff::Timestamp::now().as_millisecond() - 3_600_000);
    let id = sandbox.start_game(terms().moves("e2e4"));
    sandbox.advance(Duration::from_secs(2));
    sandbox.seat(&id).play("e7e5").unwrap();
    sandbox.advance(Duration::from_secs(3));
    sandbox.seat(&id).resign().unwrap();
    let list = request(&sandbox, "GET", "games/user/dropmate").header("User-Agent", "tester");
    let reply = list
        .header("Accept", "application/x-ndjson")
        .send()
        .await
        .unwrap();
    let date = jiff::fmt::rfc2822::parse(reply.headers()["date"].to_str().unwrap()).unwrap();
    assert_eq!(date.timestamp().as_second() as u64, start / 1000 + 5);
    let game: Value = reply.json().await.unwrap();
    assert_eq!(
        [&game["createdAt"], &game["lastMoveAt"]],
        [start, start + 2000]
    );
    let agent = sandbox.read(|record| record.requests[0].user_agent.clone());
    assert_eq!(agent.as_deref(), Some("tester"));
}

#[tokio::test]
async fn an_opponent_misses_what_comes_in_its_gap_and_the_player_room_of_an_arena() {
    let sandbox = sandbox_with(Options {
        manual_time: true,
        ..options()
    })
    .await;
    let gap = Duration::from_millis(500);
    let slow = terms().opponent_gap(gap);
    for (terms, wait, missed_move, saw_chat) in [
        (slow.clone(), gap / 2, true, false),
        (slow.clone(), gap, false, true),
        (slow.arena("arena001"), gap, false, false),
    ] {
        let id = sandbox.start_game(terms);
        sandbox.advance(wait);
        let greeting = [("room", "player"), ("text", "Hello")];
        post(&sandbox, &format!("bot/game/{id}/chat"), &greeting).await;
        post(&sandbox, &format!("bot/game/{id}/move/e2e4"), &[]).await;
        let game = sandbox.moved(&id, 1).await;
        assert_eq!(game.first_command_after, Some(wait));
        assert_eq!(game.opponent_missed_move, missed_move);
        assert_eq!(game.chat[0].seen_by_opponent, saw_chat);
    }
}

#[tokio::test]
async fn crossed_challenges_both_stand_and_an_open_one_is_known_only_by_its_link() {
    let sandbox = sandbox().await;
    sandbox.add_user(Player::human("Guest"), Answer::Ignore);
    let mut events = Lines::open(&sandbox, "stream/event").await;
    let open = sandbox.challenge(terms().open());
    let theirs = sandbox.challenge(terms());
    assert_eq!(events.next().await["challenge"]["id"], theirs);
    let ours = post(&sandbox, "challenge/guest", &[]).await.1["id"].take();
    for id in [&theirs, ours.as_str().unwrap()] {
        let status = sandbox.read(|record| record.challenges[id].status);
        assert_eq!(status, ChallengeStatus::Pending);
    }

    for (answer, status) in [("decline", 404), ("accept", 200)] {
        let path = format!("challenge/{open}/{answer}");
        assert_eq!(post(&sandbox, &path, &[]).await.0, status);
    }
    assert!(sandbox.read(|record| record.game(&open).is_some()));
}

#[tokio::test]
async fn a_play_ban_and_a_mark_refuse_a_join_with_403() {
    let sandbox = sandbox().await;
    sandbox.add_arena("arena001");
    for (restriction, status, minutes) in [
        (Some(Restriction::PlayBan { minutes: 25 }), 403, json!(25)),
        (Some(Restriction::Marked), 403, Value::Null),
        (None, 200, Value::Null),
    ] {
        sandbox.restrict(restriction);
        let reply = post(&sandbox, "tournament/arena001/join", &[]).await;
        assert_eq!((reply.0, &reply.1["minutes"]), (status, &minutes));
        assert_eq!(reply.1.is_null(), restriction == Some(Restriction::Marked));
    }
}

#[tokio::test]
async fn the_bot_is_listed_while_it_is_online_and_has_a_biography() {
    let sandbox = sandbox().await;
    let listed = async || {
        Lines::open(&sandbox, "bot/online")
            .await
            .0
            .text()
            .await
            .unwrap()
    };
    assert_eq!(listed().await, "");
    let _events = Lines::open(&sandbox, "stream/event").await;
    assert!(listed().await.contains("dropmate"));
    sandbox.set_bio(None);
    assert_eq!(listed().await, "");
}
