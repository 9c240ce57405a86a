//! Priority queue of the challenges that wait for a slot: the priority list, then humans, then
//! bots, each in order of arrival.

use dropmate_lichess::{Challenge, ChallengeId, Player, UserId};
use dropmate_settings::ChallengeSettings;
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Priority,
    Human,
    Bot,
}

#[derive(Debug)]
struct QueueEntry {
    challenge: Challenge,
    rank: Rank,
    since: Instant,
    name_asked: bool,
}

/// Whether the server drops `older` for `newer`, which it does without an event: a player has one
/// open challenge to another at most. A rematch offer is not such a challenge.
pub fn replaces(newer: &Challenge, older: &Challenge) -> bool {
    newer.id != older.id
        && newer.challenger_id().is_some()
        && newer.challenger_id() == older.challenger_id()
        && newer.rematch_of.is_none()
        && older.rematch_of.is_none()
}

#[derive(Debug, Default)]
pub struct ChallengeQueue {
    /// The next to be served comes first.
    waiting: Vec<QueueEntry>,
}

impl ChallengeQueue {
    /// Adds a challenge that has no slot. A repeated challenge keeps its place, and a replacement
    /// takes the place of the challenge that it replaces. A full queue evicts and returns its last
    /// entry, which may be the new one.
    pub fn push(
        &mut self,
        settings: &ChallengeSettings,
        challenge: Challenge,
        now: Instant,
    ) -> Option<Challenge> {
        if self.iter().any(|known| known.id == challenge.id) {
            return None;
        }
        let mut waiting = self.waiting.iter_mut();
        if let Some(entry) = waiting.find(|entry| replaces(&challenge, &entry.challenge)) {
            (entry.challenge, entry.since, entry.name_asked) = (challenge, now, false);
            return None;
        }
        let is_listed = |id: &str| settings.priority_list.iter().any(|name| name == id);
        let rank = match challenge.challenger_id() {
            Some(id) if is_listed(id.as_str()) => Rank::Priority,
            _ if challenge.is_from_bot() => Rank::Bot,
            _ => Rank::Human,
        };
        let place = self.waiting.partition_point(|other| other.rank <= rank);
        let since = now;
        self.waiting.insert(
            place,
            QueueEntry {
                challenge,
                rank,
                since,
                name_asked: false,
            },
        );
        let is_over = self.waiting.len() > settings.queue_size;
        (self.waiting.pop_if(|_| is_over)).map(|last| last.challenge)
    }

    /// The challengers whose names have yet to be asked for. When the server's cache lacks a user,
    /// a challenge has the id in place of the name, and no title.
    pub fn unnamed(&self) -> impl Iterator<Item = &UserId> {
        let unasked = self.waiting.iter().filter(|entry| !entry.name_asked);
        unasked.filter_map(|entry| {
            let user = entry.challenge.challenger.as_ref()?;
            (user.id.as_ref()).filter(|id| user.title.is_none() && user.name == id.as_str())
        })
    }

    pub fn names_asked(&mut self) {
        (self.waiting.iter_mut()).for_each(|entry| entry.name_asked = true);
    }

    /// Fills in the name and title on the challenges of `user`, and ranks them as a bot's if the
    /// title says so.
    pub fn name(&mut self, user: &Player) {
        for entry in &mut self.waiting {
            let challenger = entry.challenge.challenger.as_mut();
            if let Some(challenger) = challenger.filter(|it| it.id.is_some() && it.id == user.id) {
                (challenger.name, challenger.title) = (user.name.clone(), user.title.clone());
                if user.is_bot() && entry.rank == Rank::Human {
                    entry.rank = Rank::Bot;
                }
            }
        }
        self.waiting.sort_by_key(|entry| entry.rank);
    }

    /// Takes out the first challenge that satisfies `wanted`, such as the first with a free slot.
    pub fn pop(&mut self, wanted: impl FnMut(&Challenge) -> bool) -> Option<Challenge> {
        let index = self.iter().position(wanted)?;
        Some(self.waiting.remove(index).challenge)
    }

    pub fn remove(&mut self, id: &ChallengeId) -> Option<Challenge> {
        self.pop(|challenge| challenge.id == *id)
    }

    /// Takes out those that have waited for `queue_time`.
    pub fn expire(&mut self, settings: &ChallengeSettings, now: Instant) -> Vec<Challenge> {
        let expired = (self.waiting).extract_if(.., |w| now >= w.since + settings.queue_time);
        expired.map(|waiting| waiting.challenge).collect()
    }

    /// When [`ChallengeQueue::expire`] next has something to do.
    pub fn next_expiry(&self, settings: &ChallengeSettings) -> Option<Instant> {
        (self.waiting.iter().map(|w| w.since + settings.queue_time)).min()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Challenge> {
        self.waiting.iter().map(|waiting| &waiting.challenge)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::challenge::tests::challenge;
    use dropmate_settings::Settings;
    use std::time::Duration;

    fn names<'a>(challenges: impl IntoIterator<Item = &'a Challenge>) -> Vec<&'a str> {
        challenges.into_iter().map(|c| c.id.as_str()).collect()
    }

    /// The queue after these arrivals, and those that it turned away.
    fn after(toml: &str, arrivals: &[&str]) -> (ChallengeQueue, Vec<Challenge>) {
        let (settings, mut queue) = (Settings::with(toml).challenge, ChallengeQueue::default());
        let push = |words: &&str| queue.push(&settings, challenge(words), Instant::now());
        let turned_away = arrivals.iter().filter_map(push).collect();
        (queue, turned_away)
    }

    #[test]
    fn the_priority_list_goes_first_then_humans_and_a_replay_changes_nothing() {
        let arrivals = ["abot", "ann", "bbot", "bob", "vipbot", "ann"];
        let (queue, _) = after("challenge.priority_list = ['VipBot']", &arrivals);
        assert_eq!(
            names(queue.iter()),
            ["vipbot", "ann", "bob", "abot", "bbot"]
        );
    }

    #[test]
    fn a_full_queue_turns_away_the_last() {
        let (queue, away) = after("challenge.queue_size = 2", &["abot", "ann", "bob", "cy"]);
        assert_eq!(names(queue.iter()), ["ann", "bob"]);
        assert_eq!(names(&away), ["abot", "cy"]);
        assert_eq!(
            names(&after("challenge.queue_size = 0", &["ann"]).1),
            ["ann"]
        );
    }

    #[test]
    fn one_that_cannot_start_does_not_hold_up_the_rest() {
        let (mut queue, _) = after("", &["ann 3d", "bob", "cy"]);
        assert_eq!(names(&queue.pop(|c| !c.is_correspondence())), ["bob"]);
        assert_eq!(names(&queue.remove(&"cy".parse().unwrap())), ["cy"]);
        assert_eq!(names(queue.iter()), ["ann"]);
    }

    #[test]
    fn nobody_waits_for_ever() {
        let settings = Settings::with("challenge.queue_time = 60").challenge;
        let (mut queue, start) = (ChallengeQueue::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        queue.push(&settings, challenge("abot"), at(0));
        queue.push(&settings, challenge("ann"), at(10));
        assert_eq!(queue.next_expiry(&settings), Some(at(60)));
        assert!(queue.expire(&settings, at(59)).is_empty());
        assert_eq!(names(&queue.expire(&settings, at(60))), ["abot"]);
    }
}
