//! Published perft counts and real games.

use std::{collections::HashMap, thread};

use dropmate::rules::{Color, Game, Outcome, Position, RuleSet};

use crate::{common::rows, position};

#[test]
fn perft_of_the_start_and_of_full_pockets() {
    assert_eq!(Position::start(RuleSet::Lichess).perft(5), 4_888_832);
    assert_eq!(
        position("7k/8/8/8/8/8/4K3/8[PNBRQ] w - - 0 1").perft(1),
        303
    );
    assert_eq!(
        position("3Q4/1Q4Q1/4Q3/2Q4R/Q4Q2/3Q4/1Q4Rp/1K1BBNNk[QRBNP] w - - 0 1").perft(1),
        439
    );
}

#[test]
#[ignore = "needs perft.tsv in DROPMATE_TEST_DATA"]
fn every_published_perft_count() {
    let rows = rows("perft.tsv");
    assert_eq!(rows.len(), 62);
    thread::scope(|scope| {
        for row in &rows {
            scope.spawn(move || {
                let depth = row[1].parse().unwrap();
                let count = hashed_perft(&position(&row[0]), depth, &mut HashMap::new());
                assert_eq!(count.to_string(), row[2], "{row:?}");
            });
        }
    });
}

/// Perft that counts each transposition once, since the published counts add up to 21 billion.
fn hashed_perft(position: &Position, depth: u8, known: &mut HashMap<(u64, u8), u64>) -> u64 {
    if let Some(&count) = known.get(&(position.key(), depth)) {
        return count;
    }
    let count = if depth <= 2 {
        position.perft(depth)
    } else {
        let moves = position.legal_moves().into_iter();
        moves
            .map(|mv| hashed_perft(&position.play(mv).unwrap(), depth - 1, known))
            .sum()
    };
    known.insert((position.key(), depth), count);
    count
}

#[test]
#[ignore = "needs games.tsv in DROPMATE_TEST_DATA"]
fn every_recorded_game_replays_to_its_end() {
    let rows = rows("games.tsv");
    assert_eq!(rows.len(), 1359);
    let mut refused_by_strict = Vec::new();
    for (line, row) in (2..).zip(rows) {
        let game = Game::from_uci(Position::start(RuleSet::Lichess), &row[4]).unwrap();
        assert_eq!(game.position().fen(), row[3], "line {line}");
        let winner = if row[1] == "1-0" {
            Color::White
        } else {
            Color::Black
        };
        let expected = match row[2].as_str() {
            "mate" => Some(Outcome::Checkmate { winner }),
            "repetition" => Some(Outcome::Repetition),
            _ => None,
        };
        assert_eq!(game.outcome(), expected, "line {line}");
        for ((before, &mv), san) in game.positions().iter().zip(game.moves()).zip(game.sans()) {
            assert_eq!(before.parse_san(&san), Ok(mv), "line {line}");
        }
        if let Err(error) = Game::from_uci(Position::start(RuleSet::Strict), &row[4]) {
            refused_by_strict.push((line, error.ply));
        }
    }
    assert_eq!(refused_by_strict, [(196, 37), (201, 66)]);
}
