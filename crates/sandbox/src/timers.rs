//! A game's timers: the loss on time, and the `opponentGone` countdown.

use std::time::{Duration, Instant};

use super::games::Actor;
use super::world::World;
use super::{GameRecord, StreamTarget, wire};

/// How often `opponentGone` is repeated.
const GONE_INTERVAL: Duration = Duration::from_secs(5);

impl World {
    /// When [`Self::fire_timers`] next has something to do for a game.
    pub fn next_timer(&self, id: &str) -> Option<Instant> {
        let game = Some(&self.record.games[id]).filter(|game| game.referee.is_live())?;
        self.flag_noticed_at(game)
            .into_iter()
            .chain(next_reminder(game))
            .min()
    }

    pub fn fire_timers(&mut self, id: &str) {
        let (game, now) = (&self.record.games[id], self.now());
        let is_due = |at: Option<Instant>| game.referee.is_live() && at.is_some_and(|at| at <= now);
        if is_due(self.flag_noticed_at(game)) {
            self.act(id, Actor::Opponent, |referee, _, now| {
                Ok(referee.check_time(now))
            })
            .ok();
        } else if is_due(next_reminder(game))
            && let Ok(game) = self.game(id)
        {
            game.gone_announced_at = now;
            let wait = game
                .claimable_at
                .map(|at| at.saturating_duration_since(now));
            self.send(StreamTarget::Game(id), &wire::opponent_gone(wait));
        }
    }

    /// Lichess notices a fallen flag a little late.
    fn flag_noticed_at(&self, game: &GameRecord) -> Option<Instant> {
        Some(game.referee.deadline()? + self.options.flag_grace)
    }
}

fn next_reminder(game: &GameRecord) -> Option<Instant> {
    let (claimable, last) = (game.claimable_at?, game.gone_announced_at);
    Some(if claimable > last {
        claimable.min(last + GONE_INTERVAL)
    } else {
        last + GONE_INTERVAL
    })
}
