//! The openings of some games, as the lines to grow a book from.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use crate::cli::account::AccountSelection;
use crate::cli::failure::Failure;
use crate::cli::review::input::{InputError, InputGame, games, quotable, tell};
use crate::engine::book::{self, Root};
use crate::rules::Game;

/// The most skipped games that are named. An account's export may hold thousands of games of other
/// variants.
const MAX_NAMED_GAMES: usize = 10;

/// Counts the games that reach each position.
struct Openings {
    /// For each position's hash key: a line that leads there, and how many games reach it.
    lines: HashMap<u64, (Game, u32)>,
    games: u32,
    capacity: usize,
}

impl Openings {
    fn new(capacity: usize) -> Openings {
        Openings {
            lines: HashMap::new(),
            games: 0,
            capacity,
        }
    }

    /// Lossy counting: when there is no room, the rarer half goes, so a line that is popular only
    /// late in the file still gets in.
    fn add(&mut self, game: &Game, plies: usize) {
        if self.lines.len() + plies > self.capacity {
            let kept = self.take_most_played().into_iter().take(self.capacity / 2);
            self.lines = kept.map(|line| (line.0.position().key(), line)).collect();
        }
        self.games += 1;
        let mut line = Game::new(book::start());
        for &mv in game.moves().iter().take(plies) {
            line.play(mv).expect("it was played before");
            (self.lines.entry(line.position().key()))
                .and_modify(|(_, count)| *count += u32::from(line.repetitions() == 1))
                .or_insert_with(|| (line.clone(), 1));
        }
    }

    /// Of positions that are played equally often, the earlier comes first.
    fn take_most_played(&mut self) -> Vec<(Game, u32)> {
        let mut lines = Vec::from_iter(self.lines.drain().map(|(_, line)| line));
        lines.sort_by_key(|(line, count)| (Reverse(*count), line.moves().len()));
        lines
    }
}

/// Up to `capacity` positions of the games' first `plies`, with the share of the games that reach each.
pub(super) fn read(
    inputs: &[PathBuf],
    selection: AccountSelection,
    plies: usize,
    capacity: usize,
) -> Result<Vec<Root>, Failure> {
    let (mut openings, mut skipped) = (Openings::new(capacity), 0);
    for input in games(inputs, selection) {
        let message = match input {
            Ok(input) if input.game.positions()[0] == book::start() => {
                openings.add(&input.game, plies);
                continue;
            }
            Ok(InputGame {
                raw, source, label, ..
            }) => format!(
                "{source}, line {}: {label} is left out: it does not begin at the start position",
                raw.line
            ),
            Err(InputError::LeftOut(message)) => message,
            Err(InputError::Unopened(message)) => return Err(Failure::data(quotable(&message))),
        };
        skipped += 1;
        if skipped <= MAX_NAMED_GAMES {
            tell(&message);
        }
    }
    if skipped > MAX_NAMED_GAMES {
        say_err!("{skipped} games are left out in all");
    }
    let (lines, played) = (openings.take_most_played(), openings.games);
    if lines.is_empty() {
        return Err(Failure::data(
            "--pgn gives no crazyhouse game from the start position",
        ));
    }
    say_err!("{} positions in the openings; games: {played}", lines.len());
    let roots = |(line, count): (Game, u32)| {
        Root::for_both_sides(line, f64::from(count) / f64::from(played))
    };
    Ok(lines.into_iter().flat_map(roots).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_popular_only_after_the_room_ran_out_comes_first() {
        let (mut rng, mut openings) = (fastrand::Rng::with_seed(1), Openings::new(100));
        for _ in 0..60 {
            let mut game = Game::new(book::start());
            for _ in 0..4 {
                let mv = rng.choice(game.position().legal_moves()).unwrap();
                game.play(mv).unwrap();
            }
            openings.add(&game, 4);
            assert!(openings.lines.len() <= 100);
        }
        let french = Game::from_uci(book::start(), "e2e4 e7e6 d2d4 d7d5").unwrap();
        (0..30).for_each(|_| openings.add(&french, 4));
        let (line, count) = &openings.take_most_played()[3];
        assert_eq!((line.moves(), *count), (french.moves(), 30));
    }
}
