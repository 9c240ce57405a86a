//! `/api/tournament`, and joining a team.

use std::time::Instant;

use serde_json::{Map, Value, json};

use super::account::has_token;
use super::call::Call;
use super::reply::Reply;
use crate::arena::{ArenaState, JoinRefusal};
use crate::wire::{add, flag, variant_name};
use crate::world::World;
use crate::{Restriction, Team};

impl From<JoinRefusal> for Reply {
    fn from(refusal: JoinRefusal) -> Self {
        Self::error(400, &refusal.to_string())
    }
}

/// An unknown arena is a 200 with `null`.
pub(super) fn show(world: &World, call: &Call) -> Reply {
    let (id, now) = (&call.subject, world.now());
    let Some(arena) = world.arenas.get(id) else {
        return Reply::Json(200, Value::Null);
    };
    let terms = &arena.terms;
    let (condition, verdict) = if terms.bots_allowed {
        ("Bot players are allowed", "ok")
    } else {
        ("Bot players are not allowed", "Bot players are not allowed")
    };
    let mut json = json!({
        "id": id,
        "fullName": terms.name,
        "system": "arena",
        "nbPlayers": u32::from(arena.has_entered),
        "startsAt": world.time.timestamp(arena.starts_at).to_string(),
        "minutes": terms.length.as_secs() / 60,
        "variant": terms.variant,
        "perf": {"key": terms.variant, "name": variant_name(&terms.variant)},
        "clock": {"limit": terms.clock.0, "increment": terms.clock.1},
        "rated": terms.rated,
        "verdicts": {
            "list": [{"condition": condition, "verdict": verdict}],
            "accepted": terms.bots_allowed,
        },
    });
    flag(&mut json, "botsAllowed", terms.bots_allowed);
    flag(&mut json, "private", terms.password.is_some());
    if arena.is_finished(now) {
        json["isFinished"] = true.into();
    } else if arena.is_running(now) {
        json["isStarted"] = true.into();
        json["secondsToFinish"] = (arena.ends_at - now).as_secs().into();
    } else {
        json["secondsToStart"] = (arena.starts_at - now).as_secs().into();
    }
    if !terms.teams.is_empty() {
        let named = |team: &String| (team.clone(), json!([team, null]));
        let ours = terms
            .teams
            .iter()
            .filter(|team| world.record.teams.contains(*team));
        json["teamBattle"] = json!({
            "teams": terms.teams.iter().map(named).collect::<Map<_, _>>(),
            "nbLeaders": 1,
            "joinWith": ours.collect::<Vec<_>>(),
        });
    }
    if arena.has_entered && has_token(world, call) {
        json["me"] = standing(world, id, arena, now);
    }
    Reply::Json(200, json)
}

/// The `me` object of an arena. The sandbox keeps no scores, so the bot's rank is always 1.
fn standing(world: &World, id: &String, arena: &ArenaState, now: Instant) -> Value {
    let mut me = json!({"rank": 1});
    if !arena.is_finished(now) {
        flag(&mut me, "withdraw", !world.record.arenas.contains(id));
        add(
            &mut me,
            "pauseDelay",
            arena.pause_left(now).map(|left| left.as_secs()),
        );
    }
    let mut games = world.record.live_games();
    if let Some(game) = games.find(|game| game.terms.tournament.as_ref() == Some(id)) {
        me["gameId"] = game.id.as_str().into();
        me["fullId"] = game.full_id.as_str().into();
    }
    me
}

/// Joins an arena. Like Lichess, it does not check that the bot can play the variant.
pub(super) fn join(world: &mut World, call: &Call) -> Result<Reply, Reply> {
    let (id, now) = (&call.subject, world.now());
    match world.restriction {
        Some(Restriction::PlayBan { minutes }) => {
            let text = format!("Banned from playing for {minutes} minutes.");
            return Err(Reply::Json(403, json!({"error": text, "minutes": minutes})));
        }
        Some(Restriction::Marked) => return Err(Reply::Page(403)),
        None => {}
    }
    let quotas = &mut world.options.quotas;
    if !quotas.arena_joins.spend(1, now) {
        return Err(Reply::too_many_requests());
    }
    let arena = world
        .arenas
        .get_mut(id)
        .filter(|arena| !arena.is_finished(now));
    let arena = arena.ok_or(JoinRefusal::Gone)?;
    let is_within_quota = arena.has_entered
        || (quotas.first_joins_an_hour.spend(1, now) && quotas.first_joins_a_day.spend(1, now));
    if !is_within_quota {
        return Err(JoinRefusal::TooMany.into());
    }
    let is_member = |team: &&str| world.record.teams.contains(*team);
    arena.join(
        call.field("password"),
        call.field("team").filter(is_member),
        now,
    )?;
    if !world.record.arenas.contains(id) {
        world.record.arenas.push(id.clone());
    }
    Ok(Reply::ok())
}

pub(super) fn withdraw(world: &mut World, id: &String) -> Result<Reply, Reply> {
    let now = world.now();
    let arena = world.arenas.get_mut(id).ok_or_else(Reply::not_found)?;
    if world.record.arenas.contains(id) {
        arena.withdraw(world.options.arena_pause, now);
        world.record.arenas.retain(|joined| joined != id);
    }
    Ok(Reply::ok())
}

/// The reply is the same whether the bot has become a member or has only filed a request.
pub(super) fn join_team(world: &mut World, call: &Call) -> Result<Reply, Reply> {
    let (id, record) = (&call.subject, &mut world.record);
    let refusal = |field: &str, text: &str| Reply::Json(400, json!({"error": {field: [text]}}));
    let list = match world.teams.get(id).ok_or_else(Reply::not_found)? {
        _ if record.teams.contains(id) => return Ok(Reply::ok()),
        Team::Password(password) if call.field("password") != Some(password) => {
            return Err(refusal("password", "Incorrect entry code."));
        }
        Team::OnRequest if call.field("message").is_none() => {
            return Err(refusal("message", "Request message required"));
        }
        Team::OnRequest => &mut record.team_requests,
        Team::Open | Team::Password(_) => &mut record.teams,
    };
    list.insert(id.clone());
    Ok(Reply::ok())
}
