//! Chat that waits for room in the request budget.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tracing::debug;

use super::alarm::Alarm;
use super::budget::{Priority, RequestBudget, RequestKind};
use dropmate_lichess::{Error, GameId, Room};

const MAX_WAITING: usize = 256;

/// Priority aging: after this long a line goes before the moves of games that have time in hand.
const AGING: Duration = Duration::from_secs(2);

/// A line that has waited this long is stale, and is dropped.
const MAX_AGE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ChatMessage {
    pub game: GameId,
    pub room: Room,
    pub text: String,
    pub written: Instant,
}

/// Lines go out one at a time, so that they arrive in order.
#[derive(Debug, Default)]
pub(super) struct ChatQueue {
    waiting: VecDeque<ChatMessage>,
    is_sending: bool,
}

impl ChatQueue {
    pub fn say(&mut self, game: GameId, room: Room, text: String, now: Instant) {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(ChatMessage {
                game,
                room,
                text,
                written: now,
            });
        }
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && !self.is_sending
    }

    /// The next line to send, once the budget has paid for it.
    pub fn next(&mut self, budget: &mut RequestBudget, alarm: &mut Alarm) -> Option<ChatMessage> {
        (self.waiting).retain(|message| alarm.now < message.written + MAX_AGE);
        let first = self.waiting.front().filter(|_| !self.is_sending)?;
        let has_aged = alarm.due(first.written + AGING);
        let priority = if has_aged {
            Priority::High
        } else {
            Priority::Low
        };
        self.is_sending = budget.try_spend(RequestKind::Chat, priority, alarm);
        self.is_sending.then(|| self.waiting.pop_front())?
    }

    /// Handles the server's reply, and requeues a line that got a 429. After any other failure the
    /// line may have arrived, and a lost line is better than a doubled one.
    pub fn answered(&mut self, message: ChatMessage, error: Option<Error>) {
        self.is_sending = false;
        match error {
            Some(Error::RateLimited { .. }) => self.waiting.push_front(message),
            Some(error) => debug!(game = %message.game, "a line of chat was not sent: {error}"),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timings::Timings;
    use dropmate_settings::Settings;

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
        queue.say(
            message.game.clone(),
            message.room,
            message.text.clone(),
            start,
        );
        let scramble = Priority::deadline(Duration::from_secs(1));
        let sent = (0..400).find_map(|tenths| {
            let mut alarm = Alarm::new(start + Duration::from_millis(100 * tenths));
            while tenths < 300 && budget.try_spend(RequestKind::Move, scramble, &mut alarm) {}
            Some((tenths, queue.next(&mut budget, &mut alarm)?))
        });
        assert!(matches!(sent, Some((300..330, line)) if line == message));
    }
}
