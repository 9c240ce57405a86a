//! `/api/challenge`.

use serde_json::json;

use super::call::Call;
use super::reply::Reply;
use crate::games::Actor;
use crate::world::World;
use crate::{Answer, Challenge, ChallengeStatus, Kind, Player, TimeControl, wire};
use dropmate_core::rules::Color;

/// The refusal for the daily cap on games between bots. Lichess's status is 429 if the caller has
/// reached the cap, and 400 if the other bot has.
fn daily_cap(status: u16, who: &str, seconds: u64) -> Reply {
    let text = format!("{who} played 100 games against other bots today, please wait.");
    Reply::Json(
        status,
        json!({"error": text, "ratelimit": {"key": "bot.vsBot.day", "seconds": seconds}}),
    )
}

fn check_own_cap(world: &mut World, opponent: Kind) -> Result<(), Reply> {
    let now = world.now();
    match world.options.quotas.bot_games.wait(1, now) {
        Some(wait) if opponent == Kind::Bot => Err(daily_cap(429, "You", wait.as_secs())),
        _ => Ok(()),
    }
}

pub(super) fn accept(world: &mut World, id: &str) -> Result<Reply, Reply> {
    let challenge = world
        .record
        .challenges
        .get(id)
        .filter(|challenge| !challenge.outgoing)
        .ok_or_else(Reply::not_found)?;
    match challenge.status {
        ChallengeStatus::Pending => {}
        _ if challenge.terms.rematch_of.is_some() => return Err(Reply::not_found()),
        ChallengeStatus::Accepted => return Err(Reply::not_found()),
        ChallengeStatus::Canceled => {
            return Err(Reply::error(400, "The challenge has been canceled."));
        }
        ChallengeStatus::Declined => {
            return Err(Reply::error(400, "The challenge has been declined."));
        }
    }
    if !wire::is_bot_compatible(&challenge.terms) {
        return Err(Reply::error(400, "Game incompatible with a BOT account"));
    }
    check_own_cap(world, challenge.terms.player.kind)?;
    world.accept_challenge(id);
    Ok(Reply::ok())
}

pub(super) fn decline(world: &mut World, call: &Call) -> Result<Reply, Reply> {
    let incoming = world
        .record
        .challenges
        .get(&call.subject)
        .is_some_and(|challenge| challenge.is_incoming());
    let declined = incoming
        && world.decline_challenge(&call.subject, call.field("reason").unwrap_or_default());
    declined.then(Reply::ok).ok_or_else(Reply::not_found)
}

pub(super) fn cancel(world: &mut World, id: &str) -> Result<Reply, Reply> {
    let challenge = world
        .record
        .challenges
        .get(id)
        .ok_or_else(Reply::not_found)?;
    let done = match (challenge.outgoing, challenge.game.clone()) {
        (true, Some(game)) => {
            world
                .abort(&game, Actor::Bot)
                .map_err(|_| Reply::error(400, "Missing opponentToken"))?;
            true
        }
        (true, None) => world.cancel_challenge(id),
        (false, _) => challenge.is_incoming() && world.decline_challenge(id, "generic"),
    };
    done.then(Reply::ok).ok_or_else(Reply::not_found)
}

pub(super) fn create(world: &mut World, call: &Call) -> Result<Reply, Reply> {
    let (name, bot) = (call.subject.to_lowercase(), world.account());
    if bot.id().as_ref() == Some(&name) {
        return Err(Reply::error(400, "You cannot challenge yourself"));
    }
    let Some((player, answer)) = world.users.get(&name).cloned() else {
        return Err(Reply::error(
            400,
            &format!("No such user: {}", call.subject),
        ));
    };
    let mut terms = read_terms(call, player)?;
    let (cost, now) = (
        if terms.player.kind == Kind::Bot { 1 } else { 5 },
        world.now(),
    );
    let quotas = &mut world.options.quotas;
    if !(quotas.challenges_a_minute.spend(cost, now) && quotas.challenges_a_day.spend(cost, now)) {
        return Err(Reply::too_many_requests());
    }
    check_own_cap(world, terms.player.kind)?;
    match &answer {
        Answer::Refuse(text) => return Err(Reply::error(400, text)),
        Answer::Capped(seconds) => return Err(daily_cap(400, &terms.player.name, *seconds)),
        Answer::Accept(opponent) => terms.opponent = opponent.clone(),
        Answer::Decline(_) | Answer::Ignore => {}
    }
    let id = world.create_challenge(terms, true);
    let mut created = wire::challenge(&world.record.challenges[&id], &bot, world.now());
    created["direction"] = "out".into();
    // The opponent answers before the reply is sent, so that the event can reach the bot first, as
    // it can on Lichess.
    match answer {
        Answer::Accept(_) => _ = world.accept_challenge(&id),
        Answer::Decline(reason) => _ = world.decline_challenge(&id, &reason),
        _ => {}
    }
    Ok(Reply::Json(200, created))
}

fn read_terms(call: &Call, player: Player) -> Result<Challenge, Reply> {
    if call.field("keepAliveStream") == Some("true") {
        return Err(Reply::error(
            501,
            "The sandbox does not speak keepAliveStream",
        ));
    }
    if call.field("rules").is_some() && player.kind == Kind::Bot {
        return Err(Reply::form_error(
            "rules",
            "Rules are not allowed against a bot",
        ));
    }
    let number = |key| {
        let parsed = call.field(key).map(str::parse::<u32>).transpose();
        parsed.map_err(|_| Reply::form_error(key, "Numeric value expected"))
    };
    let time = match (
        number("clock.limit")?,
        number("clock.increment")?,
        number("days")?,
    ) {
        (Some(limit), Some(increment), _) => {
            let listed = matches!(limit, 15 | 30 | 45 | 90) || (limit % 60 == 0 && limit <= 10_800);
            if !listed {
                return Err(Reply::form_error("clock.limit", "Invalid value"));
            }
            if increment > 180 {
                return Err(Reply::form_error("clock.increment", "Invalid value"));
            }
            if limit + increment == 0 {
                return Err(Reply::form_error("clock", "Invalid clock"));
            }
            TimeControl::Clock { limit, increment }
        }
        (None, None, Some(days @ (1 | 2 | 3 | 5 | 7 | 10 | 14))) => TimeControl::Days(days),
        (None, None, Some(_)) => return Err(Reply::form_error("days", "Invalid value")),
        (None, None, None) => TimeControl::Unlimited,
        _ => return Err(Reply::form_error("clock", "This field is required")),
    };
    if time.speed() == "ultraBullet" {
        return Err(Reply::form_error("global", "Invalid speed"));
    }
    let variant = call.field("variant").unwrap_or("standard");
    let rated = call.field("rated") == Some("true");
    if rated && variant != "standard" && !time.has_clock() {
        return Err(Reply::form_error("global", "can't be rated"));
    }
    let color = match call.field("color").unwrap_or("random") {
        "white" => Some(Color::Black),
        "black" => Some(Color::White),
        "random" => None,
        _ => return Err(Reply::form_error("color", "Invalid value")),
    };
    let rated = rated
        && time
            != TimeControl::Clock {
                limit: 0,
                increment: 1,
            };
    Ok(Challenge {
        time,
        rated,
        color,
        ..Challenge::by(player).variant(variant)
    })
}
