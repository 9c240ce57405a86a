//! The bot's sparring partners.

use std::time::Instant;

use tokio::sync::watch;

use super::GameRecord;
use super::games::Actor;
use super::world::Shared;
use crate::engine::{Control, Engine, Limits, Table};
use crate::rules::{Game, Move};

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

/// Plays the opponent's side of one game to its end.
pub(super) async fn spar(shared: Shared, id: String, mut wake: watch::Receiver<()>, seed: u64) {
    let terms = shared.read(|world| world.record.games[&id].terms.clone());
    let mut rng = fastrand::Rng::with_seed(seed);
    loop {
        let turn = shared.read(|world| {
            let game = &world.record.games[&id];
            turn_began(game).map(|began| (began, game.referee.game().clone()))
        });
        if let Some((began, game)) = turn {
            let resigns = terms
                .resign_at
                .is_some_and(|plies| game.moves().len() >= plies);
            let choice = if resigns {
                None
            } else {
                choose(&terms.opponent, game, &mut rng).await
            };
            if !terms.think.is_zero() {
                tokio::time::sleep_until((began + terms.think).into()).await;
            }
            shared.update(|world| match choice {
                _ if turn_began(&world.record.games[&id]) != Some(began) => None,
                Some(uci) => world.play(&id, Actor::Opponent, &uci).ok(),
                None if resigns => world.resign(&id, Actor::Opponent).ok(),
                None => None,
            });
        }
        if wake.changed().await.is_err() {
            return;
        }
    }
}

/// When the opponent's turn began, if it is at the board and to move.
fn turn_began(game: &GameRecord) -> Option<Instant> {
    (game.is_opponents_turn() && game.claimable_at.is_none()).then(|| game.referee.last_move_at())
}

async fn choose(opponent: &Opponent, game: Game, rng: &mut fastrand::Rng) -> Option<String> {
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
