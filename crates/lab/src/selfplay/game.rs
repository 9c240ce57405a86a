//! One game of self-play, from a given start to its adjudication.

use dropmate::{
    engine::{Control, Engine, Limits, Score},
    rules::{Game, LICHESS_MAX_PLIES},
};

use crate::shard::{MATE_SCORE, SelfPlayGame};

/// A search is cut off at this many times its soft limit.
const HARD_NODES_FACTOR: u64 = 8;
/// Win adjudication: a game ends once one side leads by this score for `ADJUDICATION_PLIES` plies
/// in a row. Later positions cost as much to search, and teach little.
pub const ADJUDICATION_SCORE: i16 = 750;
const ADJUDICATION_PLIES: usize = 2;

/// Plays on from `game`. With `to_mate` there is no adjudication by score, so that the net sees
/// mating attacks.
pub fn play(engine: &mut Engine, mut game: Game, nodes: u64, to_mate: bool) -> SelfPlayGame {
    let limits = Limits::default()
        .soft_nodes(nodes)
        .nodes(nodes * HARD_NODES_FACTOR)
        .prune_root();
    let control = Control::new();
    let mut plies: Vec<_> = game.moves().iter().map(|&mv| (mv, 0)).collect();
    let opening_plies = plies.len() as u8;
    let winner = loop {
        if game.repetitions() >= 3 || plies.len() > LICHESS_MAX_PLIES {
            break None;
        }
        let turn = game.position().turn();
        let report = engine.search(&game, &limits, &control, |_| {});
        let (Some(mv), Some(score)) = (report.best_move(), report.score()) else {
            break game.position().is_check().then_some(!turn);
        };
        let (score, is_over) = match score {
            Score::Centipawns(centipawns) => (centipawns as i16, false),
            Score::Mate(moves) => (
                moves.signum() as i16 * MATE_SCORE,
                !to_mate || moves.abs() <= 2,
            ),
        };
        plies.push((mv, score));
        if is_over || (!to_mate && is_adjudicated(&plies)) {
            break Some(if score > 0 { turn } else { !turn });
        }
        game.play(mv).expect("the engine plays legal moves");
    };
    SelfPlayGame {
        opening_plies,
        winner,
        plies,
    }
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
