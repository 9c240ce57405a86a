//! The token, the account and other users.

use serde_json::{Map, Value, json};

use super::call::Call;
use super::reply::Reply;
use crate::world::World;
use crate::{Endpoint, Kind, Player, wire};

const NO_POLLING: &str = "Please don't poll this endpoint, it is intended to be streamed.";

pub(super) fn authorize(world: &World, call: &Call) -> Result<(), Reply> {
    // The token needs any one of these scopes.
    let scopes: &[&str] = match call.endpoint {
        Endpoint::TokenTest
        | Endpoint::OnlineBots
        | Endpoint::UsersStatus
        | Endpoint::ShowArena
        | Endpoint::ExportGame
        | Endpoint::ExportGames
        | Endpoint::Unknown => return Ok(()),
        Endpoint::Account | Endpoint::Playing => &[],
        Endpoint::EventStream => &["challenge:read", "bot:play", "board:play"],
        Endpoint::CreateChallenge | Endpoint::Accept | Endpoint::Decline | Endpoint::Cancel => {
            &["challenge:write", "bot:play", "board:play"]
        }
        Endpoint::JoinArena | Endpoint::LeaveArena => &["tournament:write", "bot:play"],
        Endpoint::JoinTeam => &["team:write"],
        _ => &["bot:play"],
    };
    if !has_token(world, call) {
        return Err(Reply::error(401, "No such token"));
    }
    let mut held = world.options.scopes.split(',');
    if scopes.is_empty() || held.any(|held| scopes.contains(&held)) {
        return Ok(());
    }
    let text = format!("Missing scope: {}", scopes.join(" || "));
    Err(Reply::error(403, &text))
}

pub(super) fn has_token(world: &World, call: &Call) -> bool {
    (call.token.as_ref()).is_some_and(|token| is_valid(world, token))
}

fn is_valid(world: &World, token: &str) -> bool {
    !world.is_token_revoked && token == world.options.token
}

pub(super) fn test_tokens(world: &World, call: &Call) -> Reply {
    let about = json!({
        "userId": world.account().id(),
        "scopes": world.options.scopes,
        "expires": world.options.token_expires,
    });
    let verdict = |token: &str| {
        (
            token.to_owned(),
            is_valid(world, token).then(|| about.clone()).into(),
        )
    };
    Reply::Json(
        200,
        call.body
            .split(',')
            .map(verdict)
            .collect::<Map<_, _>>()
            .into(),
    )
}

pub(super) fn show(world: &mut World) -> Result<Reply, Reply> {
    let now = world.now();
    if !world.options.quotas.account_reads.spend(1, now) {
        return Err(Reply::error(429, NO_POLLING));
    }
    let mut account = wire::user(&world.account());
    account["count"] =
        json!({"all": world.record.games.len() + usize::from(world.options.has_games)});
    Ok(Reply::Json(200, account))
}

pub(super) fn upgrade(world: &mut World) -> Result<Reply, Reply> {
    if world.options.has_games || !world.record.games.is_empty() {
        return Err(Reply::error(
            400,
            "You already have games played. Make a new account.",
        ));
    }
    world.record.is_bot = true;
    world.options.allows_takebacks = false;
    Ok(Reply::ok())
}

pub(super) fn events(world: &mut World) -> Result<Reply, Reply> {
    let now = world.now();
    if !world.options.quotas.event_streams.spend(1, now) {
        return Err(Reply::error(429, NO_POLLING));
    }
    Ok(Reply::Stream(world.open_events()))
}

pub(super) fn playing(world: &mut World, call: &Call) -> Reply {
    let now = world.now();
    let mut games: Vec<_> = world.record.live_games().collect();
    games.sort_by_key(|game| {
        (
            !game.is_bots_turn(),
            game.referee.remaining(game.bot_color, now),
        )
    });
    let games: Vec<_> = (games.iter().take(call.count(9, 50)))
        .map(|game| (game.id.clone(), game.terms.player.clone()))
        .collect();
    let summary = |(id, opponent): (String, Player)| {
        let opponent = world.look_up(opponent);
        wire::game_summary(&world.record.games[&id], &opponent, now)
    };
    let listed: Vec<Value> = games.into_iter().map(summary).collect();
    Reply::Json(200, json!({"nowPlaying": listed}))
}

/// Only bots with a biography are listed, the bot itself among them.
pub(super) fn online_bots(world: &World, call: &Call) -> Reply {
    let own = world.account();
    let bots = std::iter::once(&own)
        .chain(world.users.values().map(|(player, _)| player))
        .filter(|player| player.kind == Kind::Bot && player.online && player.bio.is_some());
    Reply::List {
        items: bots.take(call.count(100, 512)).map(wire::user).collect(),
        ends_last_line: false,
    }
}

pub(super) fn users_status(world: &World, call: &Call) -> Reply {
    let ids = call.query("ids").unwrap_or_default().split(',').take(100);
    let statuses = ids.filter_map(|id| {
        let id = Some(id.to_lowercase());
        let player = find_user(world, &id)?;
        let playing = (world.record.live_games()).any(|game| game.terms.player.id() == id);
        Some(wire::user_status(&player, playing))
    });
    Reply::Json(200, statuses.collect())
}

/// Finds a user by id. A challenger's details come from their latest challenge.
fn find_user(world: &World, id: &Option<String>) -> Option<Player> {
    if world.account().id() == *id {
        return Some(world.account());
    }
    let challenges = world.record.challenges.values();
    let latest = challenges
        .filter(|challenge| !challenge.outgoing && challenge.terms.player.id() == *id)
        .max_by_key(|challenge| challenge.created);
    match latest {
        Some(challenge) => Some(challenge.terms.player.clone()),
        None => Some(world.users.get(id.as_ref()?)?.0.clone()),
    }
}
