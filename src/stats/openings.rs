//! Groups the games of one colour by opening.
//!
//! As with ECO codes, a game belongs to the deepest known position that it reaches, by any order of
//! moves. Here a position is known if enough of these games reach it, so main lines are told apart
//! and rare ones stay together.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;

use super::report::Performance;
use crate::bot::scoresheet::GameResult;
use crate::history::{OPENING_PLIES, OpeningKeys, ResultRow};

/// A position is known if this many games reach it, and one in `RARE` of all.
const MIN_GAMES: usize = 3;
const RARE: usize = 100;

#[derive(Debug, Default)]
pub(super) struct OpeningGroups {
    games: Vec<OpeningGame>,
    /// Every game's moves, end to end, which spares an allocation for each.
    moves: String,
}

#[derive(Debug)]
struct OpeningGame {
    keys: OpeningKeys,
    moves: Range<usize>,
    ended: Timestamp,
    result: GameResult,
    rating_diff: Option<i32>,
}

impl OpeningGroups {
    pub fn add(&mut self, game: &ResultRow<'_>) {
        let start = self.moves.len();
        self.moves.push_str(game.opening_moves);
        self.games.push(OpeningGame {
            keys: game.opening_keys,
            moves: start..self.moves.len(),
            ended: game.ended,
            result: game.result,
            rating_diff: game.rating_diff,
        });
    }

    /// Each group's results, and the numbered moves by which its latest game got there.
    pub fn finish(&self) -> Vec<(String, Performance)> {
        let enough = MIN_GAMES.max(self.games.len().div_ceil(RARE));
        let (mut remaining, mut rows) = (Vec::from_iter(&self.games), Vec::new());
        for (depth, plies) in OPENING_PLIES.into_iter().enumerate().rev() {
            let known = frequent_keys(&remaining, depth, if depth == 0 { 1 } else { enough });
            let mut groups = BTreeMap::new();
            remaining.retain(|&game| {
                let Ok(group) = known.binary_search(&game.keys[depth]) else {
                    return true;
                };
                let this = (game.ended, &self.moves[game.moves.clone()]);
                let (latest, score) = groups
                    .entry(group)
                    .or_insert((this, Performance::default()));
                *latest = this.max(*latest);
                score.add(game.result, game.rating_diff);
                false
            });
            let groups = groups.into_values();
            rows.extend(groups.map(|((_, moves), score)| (numbered(moves, plies), score)));
        }
        rows
    }
}

/// The keys that at least `enough` games have at this depth, in order.
fn frequent_keys(games: &[&OpeningGame], depth: usize, enough: usize) -> Vec<u64> {
    let mut keys = Vec::from_iter(games.iter().map(|game| game.keys[depth]));
    keys.sort_unstable();
    let runs = keys.chunk_by(|a, b| a == b);
    let frequent = runs.filter(|run| run.len() >= enough && run[0] != 0);
    frequent.map(|run| run[0]).collect()
}

fn numbered(moves: &str, plies: usize) -> String {
    let sans = moves.split(' ').take(plies).enumerate();
    let words = sans.map(|(ply, san)| match ply % 2 {
        0 => format!("{}. {san}", ply / 2 + 1),
        _ => san.to_owned(),
    });
    Vec::from_iter(words).join(" ")
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::bot::scoresheet::finished_game;
    use crate::history::IndexedGame;
    use crate::rules::{Game, Position, RuleSet};

    #[test]
    fn transpositions_join_and_main_lines_part_and_rare_lines_stay_together() {
        let mut groups = OpeningGroups::default();
        for (count, moves) in [
            (2, "e4 e5 Nf3 Nc6 Bc4 Bc5 Nc3 Nf6 d3 d6 a3 a6"),
            (1, "Nf3 Nc6 e4 e5 Nc3 Nf6 Bc4 Bc5 h3"),
            (3, "e4 e5 Nf3 Nc6 Bc4 Be7 d4 d6"),
            (1, "e4 e5 Nf3 Nc6 a3 a6 b3 b6"),
            (1, "e4 e5 Nf3 Nc6 h3"),
            (3, "e4 e5"),
        ] {
            let mut game = Game::new(Position::start(RuleSet::Lichess));
            for san in moves.split(' ') {
                game.play(game.position().parse_san(san).unwrap()).unwrap();
            }
            let mut sheet = finished_game();
            sheet.game = Arc::new(game);
            (0..count).for_each(|_| groups.add(&IndexedGame::of(&sheet).summary().unwrap()));
        }
        let rows = groups.finish().into_iter();
        let mut rows =
            Vec::from_iter(rows.map(|(moves, score)| format!("{moves}: {}", score.games)));
        rows.sort();
        let expected = [
            "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. Nc3 Nf6: 3",
            "1. e4 e5 2. Nf3 Nc6 3. Bc4 Be7 4. d4 d6: 3",
            "1. e4 e5 2. Nf3 Nc6: 2",
        ];
        assert_eq!(rows, expected);
    }
}
