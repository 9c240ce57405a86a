//! Varied, roughly level openings, made from a seed.

use dropmate::{
    engine::{Control, Engine, Level, Limits, Score},
    rules::{Game, Position, RuleSet},
};
use fastrand::Rng;

/// What counts as level: a search of so many nodes scores it within so many centipawns.
#[derive(Clone, Copy)]
pub struct Balance {
    pub nodes: u64,
    pub max_edge: i32,
}

/// A generator for item `index` of the series that `seed` names.
pub fn rng_for(seed: u64, index: u64) -> Rng {
    Rng::with_seed(Rng::with_seed(seed).u64(..) ^ Rng::with_seed(!index).u64(..))
}

/// An opening of plausible moves with some random ones, which `engine` finds level. Either colour
/// may be to move.
pub fn generate(engine: &mut Engine, rng: &mut Rng, balance: Balance) -> Game {
    let weak = Level::new(2).expect("2 is a level");
    loop {
        let mut game = Game::new(Position::start(RuleSet::Lichess));
        for _ in 0..rng.u32(6..12) {
            let mv = if rng.u32(..4) == 0 {
                rng.choice(game.position().legal_moves())
            } else {
                engine
                    .search(
                        &game,
                        &Limits::default().level(weak, rng.u64(..)),
                        &Control::new(),
                        |_| {},
                    )
                    .best_move()
            };
            let Some(mv) = mv else { break };
            game.play(mv).expect("the move is legal");
        }
        let verdict = engine.search(
            &game,
            &Limits::default().nodes(balance.nodes),
            &Control::new(),
            |_| {},
        );
        if matches!(verdict.score(), Some(Score::Centipawns(edge)) if edge.abs() <= balance.max_edge)
        {
            return game;
        }
    }
}
