//! When to accept a draw, offer one, or resign.
//!
//! Material never leaves a crazyhouse game, so piece counts say nothing: only a score that has
//! held for several moves does. And since running out of time always loses, no game is resigned or
//! drawn while the opponent is about to run out of time.

use dropmate_core::engine::Score;
use dropmate_settings::DrawResignSettings;
use std::time::Duration;

/// An opponent with less than this, and less than we have, may well lose on time.
const TIME_TROUBLE: Duration = Duration::from_secs(10);
/// A draw is accepted at any stage once the score has been this bad for this many moves.
const BAD_SCORE: Score = Score::Centipawns(-500);
const BAD_MOVES: usize = 2;
/// Lichess ignores an offer within this many moves of our last.
const MOVES_BETWEEN_OFFERS: u32 = 10;

/// What the draw and resign decisions know about a game.
#[derive(Clone, Copy, Debug)]
pub struct DrawContext<'a> {
    /// Our score at each move that we searched, oldest first.
    pub scores: &'a [Score],
    pub fullmove: u32,
    pub opponent_is_human: bool,
    /// Our time and the opponent's; `None` without a real-time clock.
    pub clocks: Option<(Duration, Duration)>,
}

impl DrawContext<'_> {
    fn has_held(&self, moves: usize, test: impl Fn(Score) -> bool) -> bool {
        self.scores.len() >= moves && self.scores.iter().rev().take(moves).all(|&s| test(s))
    }

    fn opponent_may_flag(&self) -> bool {
        (self.clocks).is_some_and(|(ours, theirs)| theirs < TIME_TROUBLE && theirs < ours)
    }
}

/// Whether to take the opponent's offer.
pub fn accepts_draw(settings: &DrawResignSettings, game: &DrawContext) -> bool {
    let ceiling = Score::Centipawns(settings.offer_draw_score);
    let long_and_not_ahead = game.fullmove > settings.offer_draw_after_move
        && game.has_held(settings.offer_draw_moves, |score| score <= ceiling);
    let losing = game.has_held(BAD_MOVES, |score| score <= BAD_SCORE);
    settings.accept_draw_enabled && (long_and_not_ahead || losing) && !game.opponent_may_flag()
}

/// Whether to offer a draw with this move; `last_offer` is the move number of our last offer.
pub fn offers_draw(
    settings: &DrawResignSettings,
    game: &DrawContext,
    last_offer: Option<u32>,
) -> bool {
    let margin = settings.offer_draw_score;
    let level = Score::Centipawns(-margin)..=Score::Centipawns(margin);
    settings.offer_draw_enabled
        && (settings.offer_draw_to_humans || !game.opponent_is_human)
        && game.fullmove > settings.offer_draw_after_move
        && last_offer.is_none_or(|last| game.fullmove > last + MOVES_BETWEEN_OFFERS)
        && game.has_held(settings.offer_draw_moves, |score| level.contains(&score))
        && !game.opponent_may_flag()
}

/// Whether to resign instead of moving.
pub fn resigns(settings: &DrawResignSettings, game: &DrawContext) -> bool {
    let floor = Score::Centipawns(settings.resign_score);
    settings.resign_enabled
        && (settings.resign_to_humans || !game.opponent_is_human)
        && game.has_held(settings.resign_moves, |score| score <= floor)
        && !game.opponent_may_flag()
}

#[cfg(test)]
mod tests {
    use super::*;
    use Score::{Centipawns, Mate};
    use dropmate_settings::Settings;

    const FLAGGING: Option<(Duration, Duration)> =
        Some((Duration::from_secs(30), Duration::from_secs(4)));

    fn settings(toml: &str) -> DrawResignSettings {
        Settings::with(&format!("[draw_or_resign]\n{toml}")).draw_or_resign
    }

    fn at(fullmove: u32, scores: &[Score]) -> DrawContext<'_> {
        DrawContext {
            scores,
            fullmove,
            opponent_is_human: false,
            clocks: None,
        }
    }

    #[test]
    fn offers_can_be_for_bots_only() {
        let level = [Centipawns(0); 10];
        for (to_humans, opponent_is_human, offers) in [
            (true, true, true),
            (false, true, false),
            (false, false, true),
        ] {
            let toml = format!("offer_draw_enabled = true\noffer_draw_to_humans = {to_humans}");
            let game = DrawContext {
                opponent_is_human,
                ..at(41, &level)
            };
            assert_eq!(offers_draw(&settings(&toml), &game, None), offers);
        }
    }

    #[test]
    fn a_draw_is_accepted_when_long_level_or_losing() {
        let (on, level) = (settings(""), [Centipawns(5); 10]);
        assert!(accepts_draw(&on, &at(41, &level)));
        assert!(!accepts_draw(&on, &at(40, &level)));
        assert!(!accepts_draw(&on, &at(41, &level[1..])));
        assert!(!accepts_draw(&on, &at(41, &[Mate(9); 10])));
        assert!(accepts_draw(&on, &at(12, &[Centipawns(-600), Mate(-5)])));
        assert!(!accepts_draw(
            &on,
            &at(12, &[Centipawns(0), Centipawns(-600)])
        ));
        assert!(!accepts_draw(
            &settings("accept_draw_enabled = false"),
            &at(41, &level)
        ));
    }

    #[test]
    fn a_draw_is_offered_only_when_level_and_not_again_soon() {
        let (on, level) = (settings("offer_draw_enabled = true"), [Centipawns(-20); 10]);
        assert!(offers_draw(&on, &at(41, &level), None));
        assert!(!offers_draw(&on, &at(51, &level), Some(41)));
        assert!(offers_draw(&on, &at(52, &level), Some(41)));
        assert!(!offers_draw(&on, &at(41, &[Centipawns(-21); 10]), None));
        assert!(!offers_draw(&settings(""), &at(41, &level), None));
    }

    #[test]
    fn it_resigns_a_lasting_loss_but_lets_a_person_finish() {
        let on = settings("resign_enabled = true");
        let lost = [Centipawns(-2500), Mate(-7), Mate(-6)];
        assert!(resigns(&on, &at(30, &lost)));
        assert!(!resigns(&on, &at(30, &lost[1..])));
        assert!(!resigns(&settings(""), &at(30, &lost)));
        let person = DrawContext {
            opponent_is_human: true,
            ..at(30, &lost)
        };
        assert!(!resigns(&on, &person));
        assert!(resigns(
            &DrawResignSettings {
                resign_to_humans: true,
                ..on
            },
            &person
        ));
    }

    #[test]
    fn nothing_is_given_away_to_an_opponent_about_to_flag() {
        let on = settings("resign_enabled = true\noffer_draw_enabled = true");
        let lost = DrawContext {
            clocks: FLAGGING,
            ..at(50, &[Mate(-9); 10])
        };
        let level = DrawContext {
            clocks: FLAGGING,
            ..at(50, &[Centipawns(0); 10])
        };
        assert!(!resigns(&on, &lost) && !accepts_draw(&on, &lost));
        assert!(!offers_draw(&on, &level, None));
    }
}
