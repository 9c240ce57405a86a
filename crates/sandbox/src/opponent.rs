//! How the bot's opponents choose their moves.

use dropmate_core::engine::{Control, Engine, Limits, Table};
use dropmate_core::rules::{Game, Move};

/// Where the opponent's moves come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opponent {
    /// From outside, through its [`Seat`](super::Seat). Left alone, it is a no-show.
    Manual,
    /// Any legal move, at almost no cost.
    Random,
    /// The built-in engine, with this many nodes a move.
    Engine { nodes: u64 },
    /// Its own moves in UCI, separated by spaces. It falls silent at the end of them.
    Script(String),
}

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

/// A fresh engine for each move keeps nothing alive between moves or games.
fn search(game: &Game, nodes: u64, seed: u64) -> Option<Move> {
    let limits = Limits::default().nodes(nodes).book(seed);
    Engine::new(Table::new(1).ok()?)
        .search(game, &limits, &Control::new(), |_| {})
        .best_move()
}
