//! `/api/bot/game`.

use serde_json::json;

use super::call::Call;
use super::reply::Reply;
use crate::chat::{PLAYER_ROOM, SPECTATOR_ROOM};
use crate::games::Actor;
use crate::world::World;
use crate::{Endpoint, Status, wire};
use dropmate_lichess::MAX_CHAT_CHARS;

pub(super) fn open_stream(world: &mut World, id: &str) -> Result<Reply, Reply> {
    check_access(world, id)?;
    Ok(Reply::Snapshot(Box::new(world.snapshot_game(id)?)))
}

pub(super) fn read_chat(world: &mut World, id: &str) -> Result<Reply, Reply> {
    check_access(world, id)?;
    let lines = (world.game(id)?.chat.iter())
        .filter(|line| line.room == PLAYER_ROOM)
        .map(|line| json!({"text": line.text, "user": line.user}));
    Ok(Reply::Json(200, lines.collect()))
}

fn check_access(world: &mut World, id: &str) -> Result<(), Reply> {
    let refusal = if !world.record.is_bot {
        "This endpoint can only be used with a Bot account."
    } else if !wire::is_bot_compatible(&world.game(id)?.terms) {
        "This game cannot be played with the Bot API."
    } else {
        return Ok(());
    };
    Err(Reply::error(400, refusal))
}

pub(super) fn command(world: &mut World, call: &Call) -> Result<Reply, Reply> {
    let id = call.subject.as_str();
    check_access(world, id)?;
    let (now, game) = (world.now(), world.game(id)?);
    game.first_command_after.get_or_insert(now - game.started);
    let yes = matches!(call.argument.as_str(), "yes" | "true");
    match call.endpoint {
        Endpoint::Move => play(world, call)?,
        Endpoint::Abort => world.abort(id, Actor::Bot)?,
        Endpoint::Resign => world.resign(id, Actor::Bot)?,
        Endpoint::Draw => world.draw(id, Actor::Bot, yes)?,
        Endpoint::Takeback => world.takeback(id, Actor::Bot, yes)?,
        Endpoint::ClaimVictory => claim_victory(world, id)?,
        Endpoint::Chat => chat(world, call)?,
        _ => return Err(Reply::error(404, "No such command")),
    }
    Ok(Reply::ok())
}

fn play(world: &mut World, call: &Call) -> Result<(), Reply> {
    let id = call.subject.as_str();
    if call.query("offeringDraw") == Some("true") && world.game(id)?.is_bots_turn() {
        world.draw(id, Actor::Bot, true)?;
        if !world.game(id)?.referee.is_live() {
            return Ok(());
        }
    }
    Ok(world.play_for_bot(id, &call.argument)?)
}

fn claim_victory(world: &mut World, id: &str) -> Result<(), Reply> {
    let (now, game) = (world.now(), world.game(id)?);
    if game.is_bots_turn() {
        return Err(Reply::error(400, "This is not the time to claim victory"));
    }
    if !game.is_opponents_turn() || game.claimable_at.is_none_or(|at| now < at) {
        return Err(Reply::error(400, "You cannot claim victory in this game"));
    }
    Ok(world.act(id, Actor::Bot, |referee, bot, now| {
        referee.end(Status::Timeout, Some(bot), now);
        Ok(true)
    })?)
}

fn chat(world: &mut World, call: &Call) -> Result<(), Reply> {
    let Some(room @ (PLAYER_ROOM | SPECTATOR_ROOM)) = call.field("room") else {
        return Err(Reply::form_error("room", "Invalid value"));
    };
    let text = call.field("text").unwrap_or_default();
    if text.trim().is_empty() {
        return Err(Reply::form_error("text", "This field is required"));
    }
    if text.encode_utf16().count() > MAX_CHAT_CHARS {
        let fault = format!("Must be at most {MAX_CHAT_CHARS} characters long");
        return Err(Reply::form_error("text", &fault));
    }
    Ok(world.chat_for_bot(&call.subject, room, text)?)
}
