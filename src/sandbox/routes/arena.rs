//! `/api/tournament`.

use std::time::Instant;

use serde_json::json;

use super::reply::Reply;
use crate::sandbox::world::World;

pub(super) fn show(world: &World, id: &str) -> Result<Reply, Reply> {
    let variant = (world.arenas.get(id)).ok_or_else(|| Reply::error(404, "Not found"))?;
    let arena = json!({"id": id, "variant": variant, "botsAllowed": true, "isStarted": true});
    Ok(Reply::json(200, &arena))
}

/// The server does not ask whether the bot can play the variant.
pub(super) fn join(world: &mut World, id: &str) -> Result<Reply, Reply> {
    if !world.options.quotas.arena_joins.spend(1, Instant::now()) {
        return Err(Reply::error(429, "Too many requests. Try again later."));
    }
    withdraw(world, id)?;
    world.record.arenas.push(id.to_owned());
    Ok(Reply::ok())
}

pub(super) fn withdraw(world: &mut World, id: &str) -> Result<Reply, Reply> {
    if !world.arenas.contains_key(id) {
        let text = "This tournament does not exist, or does not admit bots";
        return Err(Reply::error(400, text));
    }
    world.record.arenas.retain(|joined| joined != id);
    Ok(Reply::ok())
}
