//! The opening book: for each position it knows, several moves that deep searches found sound.
//!
//! It is text, so that a change can be read. A line is the moves from the start, a `|`, and the
//! choices there as `move:centipawns`, best first.

use std::{collections::HashMap, sync::LazyLock};

use super::{Line, Score};
use crate::rules::{Game, Move, Position, RuleSet};

/// A move that is this many centipawns worse is e times less likely.
const TEMPERATURE: f64 = 50.0;

type Book = HashMap<u64, Vec<(Move, i32)>>;

static BOOK: LazyLock<Book> =
    LazyLock::new(|| parse(include_str!("book.txt")).expect("the embedded book is valid"));

fn parse(text: &str) -> Option<Book> {
    let start = Position::start(RuleSet::Lichess);
    let entry = |line: &str| {
        let (moves, choices) = line.split_once('|')?;
        let position = *Game::from_uci(start, moves).ok()?.position();
        let choice = |text: &str| {
            let (mv, centipawns) = text.split_once(':')?;
            Some((position.parse_uci(mv).ok()?, centipawns.parse().ok()?))
        };
        Some((
            position.key(),
            choices
                .split_whitespace()
                .map(choice)
                .collect::<Option<_>>()?,
        ))
    };
    text.lines().map(entry).collect()
}

/// One of the book's moves, if it knows the position. It knows none under the strict rules.
pub(super) fn probe(position: &Position, seed: u64) -> Option<Line> {
    let line = |&(mv, centipawns): &(Move, i32)| Line {
        score: Score::Centipawns(centipawns),
        moves: vec![mv],
    };
    let mut lines: Vec<Line> = BOOK.get(&position.key())?.iter().map(line).collect();
    super::level::sample_to_front(&mut lines, TEMPERATURE, seed ^ position.key());
    lines
        .into_iter()
        .next()
        .filter(|line| position.play(line.moves[0]).is_ok())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn seeds_lead_through_the_book_along_many_lines() {
        let walk = |seed| {
            let mut game = Game::new(Position::start(RuleSet::Lichess));
            while let Some(line) = probe(game.position(), seed).filter(|_| game.outcome().is_none())
            {
                game.play(line.moves[0]).unwrap();
            }
            game.moves().to_vec()
        };
        let lines: HashSet<Vec<Move>> = (0..200).map(walk).collect();
        assert!(
            lines.len() >= 30 && lines.iter().all(|line| line.len() >= 2),
            "{lines:?}"
        );
    }

    #[test]
    fn no_choice_crowds_out_the_others() {
        for choices in BOOK.values() {
            let gap = f64::from(choices[0].1 - choices[choices.len() - 1].1);
            assert!((gap / TEMPERATURE).exp() < 4.0, "{choices:?}");
        }
    }

    #[test]
    fn every_first_move_has_an_answer() {
        let start = Position::start(RuleSet::Lichess);
        for mv in start.legal_moves() {
            assert!(probe(&start.play(mv).unwrap(), 1).is_some(), "{mv}");
        }
    }
}
