//! A game's timers: the loss on time, and the `opponentGone` countdown.

use std::time::{Duration, Instant};

use super::games::Actor;
use super::world::World;
use super::{GameRecord, Kind, Output, Refusal, StreamTarget, wire};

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

    /// Does what has fallen due in a game, if anything.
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
            self.send(StreamTarget::Game(id), wire::opponent_gone(wait));
            self.outputs.push_back(Output::GameChanged(id.to_owned()));
        }
    }

    /// With `Some(wait)` the opponent leaves, and the win can be claimed after `wait`. With `None`
    /// the opponent comes back.
    pub fn set_gone(&mut self, id: &str, wait: Option<Duration>) -> Result<(), Refusal> {
        let (now, game) = (self.now(), self.game(id)?);
        let noticed = game.terms.time.has_clock()
            && game.referee.is_under_way()
            && !matches!(game.terms.player.kind, Kind::Ai(_));
        if noticed {
            game.gone_announced_at = now;
            let was_claimable = game.claimable_at.is_some_and(|at| now >= at);
            game.claimable_at = wait.map(|wait| now + wait);
            // Lichess announces a return only once the win could be claimed. Before that, it just
            // stops sending `opponentGone`.
            if wait.is_some() || was_claimable {
                self.send(StreamTarget::Game(id), wire::opponent_gone(wait));
            }
            self.outputs.push_back(Output::GameChanged(id.to_owned()));
        }
        Ok(())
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
