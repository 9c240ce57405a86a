//! What the client's types must hold, given the JSON that they were read from. The types forgive
//! a field that they cannot read, so only its value shows that they have read it.

use std::time::{Duration, SystemTime};

use dropmate::lichess::{
    Account, Arena, Challenge, Event, ExportedGame, GameEvent, GameInfo, GameState, Player, Side,
    TimeControl, TokenInfo,
};
use serde_json::{Value, json};

use super::conversation::text;

/// Compares each value with the JSON at a pointer. An absent key is null, or for a flag false.
macro_rules! fields {
    ($json:expr, $($pointer:literal => $value:expr),+ $(,)?) => {$({
        let read = json!($value);
        let absent = if read.is_boolean() { json!(false) } else { Value::Null };
        assert_eq!(&read, $json.pointer($pointer).unwrap_or(&absent), "{} of {}", $pointer, $json);
    })+};
}

fn side(side: Option<Side>) -> Option<&'static str> {
    side.map(|side| {
        if side == Side::White {
            "white"
        } else {
            "black"
        }
    })
}

fn id(id: &Option<impl ToString>) -> Option<String> {
    id.as_ref().map(ToString::to_string)
}

/// `limit` and `increment` are in units of `unit`.
fn time_control(limit: &Value, increment: &Value, unit: Duration, days: &Value) -> TimeControl {
    let number = |value: &Value| value.as_u64().map(|number| number as u32);
    match (number(limit).zip(number(increment)), number(days)) {
        (Some((limit, increment)), _) => TimeControl::Clock {
            limit: unit * limit,
            increment: unit * increment,
        },
        (None, Some(days)) => TimeControl::Correspondence { days },
        (None, None) => TimeControl::Unlimited,
    }
}

pub fn token(token: Option<&TokenInfo>, json: &Value) {
    assert_eq!(token.is_none(), json.is_null());
    if let Some(token) = token {
        fields!(json, "/userId" => id(&token.user_id), "/expires" => token.expires);
        assert_eq!(token.has_scope("bot:play"), json["scopes"] == "bot:play");
    }
}

pub fn account(account: &Account, json: &Value) {
    let perf = account.crazyhouse();
    fields!(json,
        "/id" => account.id.as_str(),
        "/username" => account.username,
        "/title" => account.is_bot().then_some("BOT"),
        "/perfs/crazyhouse/rating" => perf.map(|perf| perf.rating),
        "/perfs/crazyhouse/games" => perf.map(|perf| perf.games),
        "/perfs/crazyhouse/prov" => perf.is_some_and(|perf| perf.provisional),
    );
    assert_eq!(account.has_biography(), json["profile"]["bio"].is_string());
    assert_eq!(
        u64::from(account.games_played()),
        json["count"]["all"].as_u64().unwrap_or(0)
    );
}

pub fn arena(arena: Option<&Arena>, json: &Value) {
    assert_eq!(arena.is_none(), json.is_null());
    if let Some(arena) = arena {
        fields!(json,
            "/variant" => arena.variant.key(),
            "/isFinished" => arena.is_finished,
            "/botsAllowed" => arena.bots_allowed,
            "/fullName" => arena.name,
            "/private" => arena.is_private,
            "/nbPlayers" => arena.players,
            "/secondsToStart" => arena.seconds_to_start,
            "/secondsToFinish" => arena.seconds_to_finish,
            "/minutes" => arena.minutes,
            "/clock/limit" => arena.clock.limit,
            "/clock/increment" => arena.clock.increment,
            "/me/rank" => arena.me.map(|me| me.rank),
            "/me/withdraw" => arena.me.is_some_and(|me| me.has_withdrawn),
            "/me/pauseDelay" => arena.me.and_then(|me| me.pause_delay),
            "/teamBattle/joinWith" => arena.team_battle.as_ref().map(|battle| &battle.our_teams),
        );
    }
}

fn player(player: &Player, json: &Value) {
    fields!(json,
        "/id" => id(&player.id),
        "/name" => Some(&player.name).filter(|name| !name.is_empty()),
        "/title" => player.is_bot().then_some("BOT"),
        "/rating" => player.rating,
        "/provisional" => player.provisional,
        "/aiLevel" => player.ai_level,
    );
}

pub fn challenge(challenge: &Challenge, json: &Value) {
    fields!(json,
        "/id" => challenge.id.as_str(),
        "/variant/key" => challenge.variant.key(),
        "/rated" => challenge.rated,
        "/speed" => challenge.speed,
        "/speed" => challenge.time_control.speed(),
        "/rematchOf" => id(&challenge.rematch_of),
        "/color" => side(challenge.color).unwrap_or("random"),
        "/declineReasonKey" => challenge.decline_reason.map(|reason| reason.key().to_lowercase()),
    );
    for (user, key) in [
        (&challenge.challenger, "challenger"),
        (&challenge.dest_user, "destUser"),
    ] {
        assert_eq!(user.is_none(), json[key].is_null());
        player(&user.clone().unwrap_or_default(), &json[key]);
    }
    let (time, second) = (&json["timeControl"], Duration::from_secs(1));
    let time = time_control(
        &time["limit"],
        &time["increment"],
        second,
        &time["daysPerTurn"],
    );
    assert_eq!(challenge.time_control, time);
}

pub fn game_info(game: &GameInfo, json: &Value) {
    fields!(json,
        "/gameId" => game.id.as_str(),
        "/color" => side(game.color),
        "/opponent/id" => id(&game.opponent.id),
        "/opponent/username" => game.opponent.username,
        "/opponent/ratingDiff" => game.opponent.rating_diff,
        "/speed" => game.speed,
        "/variant/key" => game.variant.key(),
        "/status/name" => game.status.map(|status| status.key()),
        "/tournamentId" => id(&game.tournament_id),
        "/isMyTurn" => game.is_my_turn,
        "/fen" => game.fen,
        "/secondsLeft" => game.seconds_left,
        "/ratingDiff" => game.rating_diff,
    );
}

pub fn event(event: &Event, json: &Value) {
    match (text(&json["type"]), event) {
        ("challenge", Event::Challenge { challenge: read })
        | ("challengeCanceled", Event::ChallengeCanceled { challenge: read })
        | ("challengeDeclined", Event::ChallengeDeclined { challenge: read }) => {
            challenge(read, &json["challenge"]);
        }
        ("gameStart", Event::GameStart { game }) | ("gameFinish", Event::GameFinish { game }) => {
            game_info(game, &json["game"]);
        }
        _ => panic!("{json} is read as {event:?}"),
    }
}

fn game_state(state: &GameState, json: &Value) {
    fields!(json,
        "/moves" => state.moves,
        "/wtime" => state.wtime.as_millis(),
        "/btime" => state.btime.as_millis(),
        "/winc" => state.winc.as_millis(),
        "/binc" => state.binc.as_millis(),
        "/status" => state.status.key(),
        "/winner" => side(state.winner),
        "/wdraw" => state.wdraw,
        "/bdraw" => state.bdraw,
        "/wtakeback" => state.wtakeback,
        "/btakeback" => state.btakeback,
    );
    let millis = |key| json["expiration"][key].as_u64().map(Duration::from_millis);
    let left = (millis("millisToMove").zip(millis("idleMillis"))).map(|(all, idle)| all - idle);
    assert_eq!(
        state.expiration.map(|expiration| expiration.time_left()),
        left
    );
}

pub fn game_event(event: &GameEvent, json: &Value) {
    match (text(&json["type"]), event) {
        ("gameFull", GameEvent::GameFull(full)) => {
            fields!(json,
                "/rated" => full.rated,
                "/createdAt" => full.created_at,
                "/variant/key" => full.variant.key(),
                "/initialFen" => full.initial_fen().unwrap_or("startpos"),
                "/tournamentId" => id(&full.tournament_id),
            );
            player(&full.white, &json["white"]);
            player(&full.black, &json["black"]);
            let (clock, milli) = (&json["clock"], Duration::from_millis(1));
            let time = time_control(
                &clock["initial"],
                &clock["increment"],
                milli,
                &json["daysPerTurn"],
            );
            assert_eq!(full.time_control(), time);
            game_state(&full.state, &json["state"]);
        }
        ("gameState", GameEvent::GameState(state)) => game_state(state, json),
        ("chatLine", GameEvent::ChatLine(line)) => {
            fields!(json, "/room" => line.room, "/username" => line.username);
            assert_eq!(line.text, text(&json["text"]).replace('\n', " "));
        }
        (
            "opponentGone",
            GameEvent::OpponentGone {
                gone,
                claim_in_seconds,
            },
        ) => {
            fields!(json, "/gone" => gone, "/claimWinInSeconds" => claim_in_seconds);
        }
        _ => panic!("{json} is read as {event:?}"),
    }
}

pub fn export(game: &ExportedGame, json: &Value) {
    let centis = |ply| game.clock_after(ply).map(|time| time.as_millis() / 10);
    fields!(json,
        "/id" => game.id.as_str(),
        "/rated" => game.rated,
        "/variant" => game.variant.key(),
        "/createdAt" => game.created_at,
        "/status" => game.status.key(),
        "/winner" => side(game.winner),
        "/initialFen" => game.initial_fen,
        "/moves" => game.moves,
        "/clocks" => (0..).map_while(centis).collect::<Vec<_>>(),
    );
    for (read, color) in game.players().into_iter().zip(["white", "black"]) {
        let player = read.player();
        fields!(json["players"][color],
            "/user/id" => id(&player.id),
            "/user/name" => player.name,
            "/user/title" => player.title,
            "/rating" => player.rating,
            "/ratingDiff" => read.rating_diff,
        );
    }
    let (clock, second) = (&json["clock"], Duration::from_secs(1));
    let time = time_control(
        &clock["initial"],
        &clock["increment"],
        second,
        &json["daysPerTurn"],
    );
    assert_eq!(game.time_control(), time);
    let last_move =
        SystemTime::UNIX_EPOCH + Duration::from_millis(json["lastMoveAt"].as_u64().unwrap());
    let after_it = game.ended_at().unwrap().duration_since(last_move).unwrap();
    assert_eq!(
        after_it.is_zero(),
        json["status"] == "mate",
        "the end of {json}"
    );
}
