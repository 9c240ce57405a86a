//! Creating, accepting, declining and cancelling challenges, both to the bot and from it.

use serde_json::json;

use super::world::World;
use super::{Challenge, ChallengeRecord, ChallengeStatus, Start, StreamTarget, wire};
use dropmate_core::rules::Color;

const DECLINE_REASONS: [&str; 11] = [
    "generic",
    "later",
    "toofast",
    "tooslow",
    "timecontrol",
    "rated",
    "casual",
    "variant",
    "standard",
    "nobot",
    "onlybot",
];

impl World {
    /// The id and the bot's colour for a new challenge or game.
    pub(crate) fn assign_id_and_color(&mut self, terms: &Challenge) -> (String, Color) {
        let id = terms.id.clone().unwrap_or_else(|| self.random_id(8));
        let random = if self.rng.bool() {
            Color::White
        } else {
            Color::Black
        };
        (id, !terms.color.or(terms.drawn_color).unwrap_or(random))
    }

    /// Starts a game without a challenge, and returns its id.
    pub fn pair(&mut self, terms: Challenge) -> String {
        let (id, bot_color) = self.assign_id_and_color(&terms);
        self.start_game(&id, terms, bot_color);
        id
    }

    pub fn create_challenge(&mut self, terms: Challenge, outgoing: bool) -> String {
        let (id, bot_color) = self.assign_id_and_color(&terms);
        let created = self.now();
        let expires = terms.time.has_clock() && (outgoing || !terms.kept_alive);
        let record = ChallengeRecord {
            id: id.clone(),
            terms,
            outgoing,
            bot_color,
            created,
            offline_at: expires.then(|| created + self.options.challenge_expiry),
            status: ChallengeStatus::Pending,
            decline_reason: None,
            replaced_by: None,
            game: None,
        };
        for older in self.record.challenges.values_mut() {
            if replaces(&record, older) {
                older.status = ChallengeStatus::Canceled;
                older.replaced_by = Some(id.clone());
            }
        }
        if !record.terms.open {
            let event = json!({
                "type": "challenge",
                "challenge": wire::challenge(&record, &self.account(), created),
                "compat": wire::compat(&record.terms),
            });
            self.send(StreamTarget::Events, event);
        }
        self.record.challenges.insert(id.clone(), record);
        id
    }

    /// Accepts a challenge, and says whether it was still pending.
    pub fn accept_challenge(&mut self, id: &str) -> bool {
        let Some(challenge) = self.settle(id, ChallengeStatus::Accepted) else {
            return false;
        };
        let (terms, bot_color) = (challenge.terms.clone(), challenge.bot_color);
        let game = match terms.start {
            Start::SameId => id.to_owned(),
            Start::OtherId => self.random_id(8),
            Start::Never => return true,
        };
        if let Some(previous) = terms
            .rematch_of
            .as_ref()
            .and_then(|id| self.record.games.get_mut(id))
        {
            previous.rematch = Some(game.clone());
        }
        self.start_game(&game, terms, bot_color);
        self.record
            .challenges
            .entry(id.to_owned())
            .and_modify(|challenge| challenge.game = Some(game));
        true
    }

    /// Declines a challenge, and says whether it was still pending.
    pub fn decline_challenge(&mut self, id: &str, reason: &str) -> bool {
        let Some(challenge) = self.settle(id, ChallengeStatus::Declined) else {
            return false;
        };
        let known = DECLINE_REASONS
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(reason));
        challenge.decline_reason = Some(known.unwrap_or("generic").to_owned());
        if challenge.terms.rematch_of.is_none() {
            self.announce("challengeDeclined", id);
        }
        true
    }

    /// Withdraws a challenge, and says whether it was still pending.
    pub fn cancel_challenge(&mut self, id: &str) -> bool {
        let pending = self.settle(id, ChallengeStatus::Canceled).is_some();
        if pending {
            self.announce("challengeCanceled", id);
        }
        pending
    }

    fn settle(&mut self, id: &str, status: ChallengeStatus) -> Option<&mut ChallengeRecord> {
        let challenge = self.record.challenges.get_mut(id)?;
        (challenge.status == ChallengeStatus::Pending).then(|| {
            challenge.status = status;
            challenge
        })
    }

    fn announce(&mut self, kind: &str, id: &str) {
        let record = &self.record.challenges[id];
        if !record.terms.open {
            let challenge = wire::challenge(record, &self.account(), self.now());
            let mut event = json!({"type": kind, "challenge": challenge});
            let is_rematch = record.terms.rematch_of.is_some();
            wire::add(
                &mut event,
                "compat",
                is_rematch.then(|| wire::compat(&record.terms)),
            );
            self.send(StreamTarget::Events, event);
        }
    }
}

/// A second challenge from one account to another cancels the first, with no event.
fn replaces(newer: &ChallengeRecord, older: &ChallengeRecord) -> bool {
    let route = |challenge: &ChallengeRecord| {
        let terms = &challenge.terms;
        let is_direct = !terms.open && terms.rematch_of.is_none();
        Some((terms.player.id()?, challenge.outgoing)).filter(|_| is_direct)
    };
    older.status == ChallengeStatus::Pending
        && route(older).is_some_and(|same| route(newer) == Some(same))
}
