//! Chat that waits for room in the request budget.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::alarm::Alarm;
use super::budget::{Priority, RequestBudget, RequestKind};
use crate::lichess::{Error, GameId, Room};

pub(super) const MAX_WAITING: usize = 256;

/// Priority aging: after this long a line goes before the moves of games that have time in hand.
const AGING: Duration = Duration::from_secs(2);

/// By then nobody is waiting for the line.
const MAX_AGE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ChatMessage {
    pub game: GameId,
    pub room: Room,
    pub text: String,
    pub written: Instant,
}

#[derive(Debug, Default)]
pub(super) struct ChatQueue(VecDeque<ChatMessage>);

impl ChatQueue {
    pub fn push(&mut self, message: ChatMessage) {
        if self.0.len() < MAX_WAITING {
            self.0.push_back(message);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next line, once the budget has paid for it.
    pub fn next(&mut self, budget: &mut RequestBudget, alarm: &mut Alarm) -> Option<ChatMessage> {
        self.0
            .retain(|message| alarm.now < message.written + MAX_AGE);
        let priority = match alarm.due(self.0.front()?.written + AGING) {
            true => Priority::High,
            false => Priority::Low,
        };
        (budget.try_spend(RequestKind::Chat, priority, alarm)).then(|| self.0.pop_front())?
    }

    /// Takes back a line that the rate limit refused. After any other failure it may have arrived,
    /// and a lost line is better than a doubled one.
    pub fn failed(&mut self, message: ChatMessage, error: &Error) {
        if matches!(error, Error::RateLimited { .. }) {
            self.0.push_front(message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::timings::Timings;
    use crate::settings::Settings;

    #[test]
    fn a_line_waits_out_a_scramble_and_is_sent_after_it() {
        let start = Instant::now();
        let mut budget = RequestBudget::new(&Settings::with("").lichess, Timings::default(), start);
        let mut queue = ChatQueue::default();
        let message = ChatMessage {
            game: "game0001".parse().unwrap(),
            room: Room::Player,
            text: "Good luck".to_owned(),
            written: start,
        };
        queue.push(message.clone());
        let scramble = Priority::deadline(Duration::from_secs(1));
        let sent = (0..400).find_map(|tenths| {
            let mut alarm = Alarm::new(start + Duration::from_millis(100 * tenths));
            while tenths < 300 && budget.try_spend(RequestKind::Move, scramble, &mut alarm) {}
            Some((tenths, queue.next(&mut budget, &mut alarm)?))
        });
        assert!(matches!(sent, Some((300..330, line)) if line == message));
    }
}
