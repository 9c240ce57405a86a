//! One game of self-play, from a given start to its adjudication.

use dropmate::{
    engine::{Engine, Limits, Score},
    rules::{Game, LICHESS_MAX_PLIES},
};

use super::leaves::SearchTree;
use crate::shard::{SelfPlayGame, stored_score};

/// Win adjudication: a game ends once one side leads by this score for `ADJUDICATION_PLIES` plies
/// in a row. Later positions cost as much to search, and teach little.
pub const ADJUDICATION_SCORE: i16 = 750;
const ADJUDICATION_PLIES: usize = 2;

/// Plays on from `game`, and also gives each move's search. With `to_mate` there is no adjudication
/// by score, so that the net sees mating attacks.
pub fn play(
    engine: &mut Engine,
    mut game: Game,
    limits: &Limits,
    to_mate: bool,
) -> (SelfPlayGame, Vec<SearchTree>) {
    let mut searches = Vec::new();
    let mut plies: Vec<_> = game.moves().iter().map(|&mv| (mv, 0)).collect();
    let opening_plies = plies.len() as u8;
    let winner = loop {
        if game.repetitions() >= 3 || plies.len() > LICHESS_MAX_PLIES {
            break None;
        }
        let turn = game.position().turn();
        let (report, leaves) = engine.search_with_leaves(&game, limits);
        let (Some(mv), Some(score)) = (report.best_move(), report.score()) else {
            break game.position().is_check().then_some(!turn);
        };
        let is_over = matches!(score, Score::Mate(moves) if !to_mate || moves.abs() <= 2);
        let score = stored_score(score);
        searches.push(SearchTree {
            root: *game.position(),
            number: plies.len() as u16,
            score,
            leaves,
        });
        plies.push((mv, score));
        if is_over || (!to_mate && is_adjudicated(&plies)) {
            break Some(if score > 0 { turn } else { !turn });
        }
        game.play(mv).expect("the engine plays legal moves");
    };
    let played = SelfPlayGame {
        opening_plies,
        winner,
        plies,
        variations: Vec::new(),
    };
    (played, searches)
}

/// Whether the last scores all give the same side a decisive lead.
fn is_adjudicated<M>(plies: &[(M, i16)]) -> bool {
    plies
        .last_chunk::<ADJUDICATION_PLIES>()
        .is_some_and(|last| {
            last.iter()
                .all(|(_, score)| score.abs() >= ADJUDICATION_SCORE)
                && last
                    .windows(2)
                    .all(|pair| pair[0].1.signum() != pair[1].1.signum())
        })
}
