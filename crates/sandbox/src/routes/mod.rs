//! Request handling. A call is authorised, and then passed to its endpoint's handler.

mod account;
mod arena;
mod call;
mod challenge;
mod export;
mod game;
mod game_list;
mod reply;

use std::time::Duration;

pub use self::call::Call;
pub use self::reply::Reply;
use super::{Endpoint, Kind, World};

/// The pause that the server makes before a claim, or a move against its AI.
const PAUSE: Duration = Duration::from_millis(500);

impl World {
    /// How long the driver must wait before it has a call answered.
    pub fn delay(&self, call: &Call) -> Duration {
        let pauses = match call.endpoint {
            Endpoint::ClaimVictory => true,
            Endpoint::Move => (self.record.games.get(&call.subject))
                .is_some_and(|game| matches!(game.terms.player.kind, Kind::Ai(_))),
            _ => false,
        };
        PAUSE * u32::from(pauses)
    }

    /// Carries out a call that the proxy has admitted.
    pub fn answer(&mut self, call: &Call) -> Reply {
        account::authorize(self, call)
            .and_then(|()| dispatch(self, call))
            .unwrap_or_else(|refusal| refusal)
    }
}

fn dispatch(world: &mut World, call: &Call) -> Result<Reply, Reply> {
    match call.endpoint {
        Endpoint::TokenTest => Ok(account::test_tokens(world, call)),
        Endpoint::Account => account::show(world),
        Endpoint::Upgrade => account::upgrade(world),
        Endpoint::Playing => Ok(account::playing(world, call)),
        Endpoint::OnlineBots => Ok(account::online_bots(world, call)),
        Endpoint::UsersStatus => Ok(account::users_status(world, call)),
        Endpoint::EventStream => account::events(world),
        Endpoint::ShowArena => Ok(arena::show(world, call)),
        Endpoint::JoinArena => arena::join(world, call),
        Endpoint::JoinTeam => arena::join_team(world, call),
        Endpoint::LeaveArena => arena::withdraw(world, &call.subject),
        Endpoint::ExportGame => export::game(world, call),
        Endpoint::ExportGames => export::games_of_user(world, call),
        Endpoint::CreateChallenge => challenge::create(world, call),
        Endpoint::Accept => challenge::accept(world, &call.subject),
        Endpoint::Decline => challenge::decline(world, call),
        Endpoint::Cancel => challenge::cancel(world, &call.subject),
        Endpoint::ReadChat => game::read_chat(world, &call.subject),
        Endpoint::GameStream => game::open_stream(world, &call.subject),
        Endpoint::Move
        | Endpoint::Abort
        | Endpoint::Resign
        | Endpoint::Draw
        | Endpoint::Takeback
        | Endpoint::ClaimVictory
        | Endpoint::Chat => game::command(world, call),
        Endpoint::Unknown if call.path.starts_with("/api/bot/game/") => {
            Err(Reply::error(404, "No such command"))
        }
        Endpoint::Unknown => Err(Reply::Page(404)),
    }
}
