//! How the bot's opponents choose their moves.

use dropmate_core::engine::{Control, Engine, Limits, Table};
use dropmate_core::rules::{Game, Move};

use crate::Opponent;

pub(super) async fn choose(
    opponent: &Opponent,
    game: Game,
    rng: &mut fastrand::Rng,
) -> Option<String> {
    let chosen = match *opponent {
        Opponent::Manual => None,
        Opponent::Script(ref moves) => {
            return moves
                .split_whitespace()
                .nth(game.moves().len() / 2)
                .map(str::to_owned);
        }
        Opponent::Random => rng.choice(game.position().legal_moves()),
        Opponent::Engine { nodes } => {
            let seed = rng.u64(..);
            tokio::task::spawn_blocking(move || search(&game, nodes, seed))
                .await
                .ok()?
        }
    };
    chosen.map(|chosen| chosen.to_string())
}

/// Searches with a new engine for each move, so that no hash table stays allocated between moves.
fn search(game: &Game, nodes: u64, seed: u64) -> Option<Move> {
    let limits = Limits::default().nodes(nodes).book(seed);
    Engine::new(Table::new(1).ok()?)
        .search(game, &limits, &Control::new(), |_| {})
        .best_move()
}
