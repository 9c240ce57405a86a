//! A match: games against one opponent, one challenge at a time, with the colours alternating.

use std::fmt;

use super::orders::ChallengeEnd;
use dropmate_lichess::{DeclineReason, Side};

/// A match is given up after this many challenges in a row that were aborted or put off. Lichess
/// counts constant aborting against an account.
const MAX_MISSES: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub struct Match {
    games: u32,
    /// Our colour in the next game.
    color: Side,
    won: u32,
    drawn: u32,
    lost: u32,
    misses: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchStep {
    NextGame,
    /// The same game is asked for again, after a pause.
    Retry,
    Complete,
    Abandoned,
}

impl Match {
    pub fn new(games: u32, first_color: Side) -> Self {
        Self {
            games,
            color: first_color,
            won: 0,
            drawn: 0,
            lost: 0,
            misses: 0,
        }
    }

    pub fn next_color(&self) -> Side {
        self.color
    }

    pub fn played(&self) -> u32 {
        self.won + self.drawn + self.lost
    }

    pub fn record(&mut self, end: &ChallengeEnd) -> MatchStep {
        match end {
            ChallengeEnd::Won => self.won += 1,
            ChallengeEnd::Drawn => self.drawn += 1,
            ChallengeEnd::Lost => self.lost += 1,
            ChallengeEnd::Declined(reason) if reason != DeclineReason::Later.key() => {
                return MatchStep::Abandoned;
            }
            ChallengeEnd::Declined(_) | ChallengeEnd::Aborted | ChallengeEnd::NoGame => {
                self.misses += 1;
                return if self.misses < MAX_MISSES {
                    MatchStep::Retry
                } else {
                    MatchStep::Abandoned
                };
            }
        }
        self.misses = 0;
        self.color = self.color.opposite();
        if self.played() < self.games {
            MatchStep::NextGame
        } else {
            MatchStep::Complete
        }
    }
}

/// The score from our side, such as `2.5-1.5 (2 won, 1 drawn, 1 lost)`.
impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            won, drawn, lost, ..
        } = *self;
        let points = |wins| f64::from(wins) + f64::from(drawn) / 2.0;
        write!(
            f,
            "{}-{} ({won} won, {drawn} drawn, {lost} lost)",
            points(won),
            points(lost)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::ChallengeEnd::*;
    use super::MatchStep::*;
    use super::*;

    #[test]
    fn colours_alternate_over_the_games_that_are_played() {
        let mut series = Match::new(3, Side::Black);
        for (color, end, step) in [
            (Side::Black, Won, NextGame),
            (Side::White, Aborted, Retry),
            (Side::White, Declined("later".into()), Retry),
            (Side::White, Drawn, NextGame),
            (Side::Black, NoGame, Retry),
            (Side::Black, Won, Complete),
        ] {
            assert_eq!((series.next_color(), series.record(&end)), (color, step));
        }
        assert_eq!(series.to_string(), "2.5-0.5 (2 won, 1 drawn, 0 lost)");
    }

    #[test]
    fn an_opponent_who_will_not_play_is_not_pestered() {
        let new = || Match::new(9, Side::White);
        assert_eq!(new().record(&Declined("generic".into())), Abandoned);
        let mut series = new();
        assert_eq!(
            [Aborted, NoGame, Aborted].map(|end| series.record(&end)),
            [Retry, Retry, Abandoned]
        );
    }
}
