//! Who has chosen which colour against us. Between equal engines White wins nine crazyhouse games in
//! ten, and Lichess lets a challenger choose White even in a rated game.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::challenge::DeclineCause;
use crate::unix_time::{DAY, seconds};
use dropmate_lichess::{Challenge, DeclineReason, GameId, Side, UserId};
use dropmate_settings::ChallengeSettings;

const REMEMBERED_DAYS: u64 = 30;
const MAX_CHOICES: usize = 5000;

/// The rated games of the last [`REMEMBERED_DAYS`] in which the challenger chose a colour, oldest
/// first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColorHistory {
    choices: Vec<ChosenColor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ChosenColor {
    user: UserId,
    game: GameId,
    color: Side,
    at: u64,
}

impl ChosenColor {
    fn is_recent(&self, now: SystemTime) -> bool {
        seconds(now) < self.at.saturating_add(REMEMBERED_DAYS * DAY)
    }
}

/// The challenger and their choice, if it counts. Lichess fixes the colours of a rematch itself.
fn choice(challenge: &Challenge) -> Option<(&UserId, Side)> {
    let counts = challenge.rated && challenge.rematch_of.is_none();
    (challenge.challenger_id().zip(challenge.color)).filter(|_| counts)
}

impl ColorHistory {
    /// Why `challenge` is declined, if it asks for White out of turn. `accepted` are the challenges
    /// whose games have yet to start.
    pub fn refusal<'a>(
        &self,
        settings: &ChallengeSettings,
        challenge: &Challenge,
        accepted: impl Iterator<Item = &'a Challenge>,
        now: SystemTime,
    ) -> Option<DeclineCause> {
        let filter = settings.filter(challenge.is_from_bot());
        let (user, Side::White) = choice(challenge).filter(|_| filter.balance_colors)? else {
            return None;
        };
        let count = |color| {
            let is_it =
                |it: &&ChosenColor| it.user == *user && it.color == color && it.is_recent(now);
            self.choices.iter().filter(is_it).count()
        };
        let pending = accepted.filter(|other| choice(other) == Some((user, Side::White)));
        let (white, black) = (count(Side::White) + pending.count(), count(Side::Black));
        (white > black).then(|| DeclineCause {
            reason: DeclineReason::Generic,
            setting: format!(
                "{}: they ask for White, and their choices of the last {REMEMBERED_DAYS} days are \
                 White {white}, Black {black}",
                filter.key("balance_colors")
            ),
        })
    }

    /// Notes that `challenge` has become a game. Returns whether that counts.
    pub fn game_started(&mut self, challenge: &Challenge, now: SystemTime) -> bool {
        let Some((user, color)) = choice(challenge) else {
            return false;
        };
        self.choices.retain(|choice| choice.is_recent(now));
        let excess = (self.choices.len() + 1).saturating_sub(MAX_CHOICES);
        self.choices.drain(..excess);
        self.choices.push(ChosenColor {
            user: user.clone(),
            game: challenge.id.game(),
            color,
            at: seconds(now),
        });
        true
    }

    /// Forgets an aborted game, or aborting as Black would earn a game as White. Returns whether it
    /// had counted.
    pub fn game_aborted(&mut self, game: &GameId) -> bool {
        let index = self.choices.iter().position(|choice| choice.game == *game);
        index.map(|index| self.choices.remove(index)).is_some()
    }

    /// Puts the history of earlier runs before this run's. Returns whether this run had any.
    pub fn restore(&mut self, earlier: Self) -> bool {
        let has_news = !self.choices.is_empty();
        self.choices.splice(..0, earlier.choices);
        has_news
    }
}
