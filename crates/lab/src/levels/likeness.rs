//! How like people the levels play, in positions from people's games.

use anyhow::{Context, Result};
use dropmate::{
    engine::{Control, Engine, Limits, Score, exchange_value, is_recapture},
    review::score_of,
    rules::{Game, Move},
};

use super::player::{LevelPlayer, material_outcome, new_engine};
use crate::{people::People, seed::rng_for, trials::Trials};

/// The least that a knight or a bishop is worth to its captor, by static exchange evaluation.
const PIECE: i32 = 440;
/// A move hangs a piece, rather than sacrificing it, if a search of `JUDGE_NODES` finds it `LOSS`
/// centipawns worse than the best move.
const JUDGE_NODES: u64 = 5_000;
const LOSS: i32 = 150;

impl People {
    /// Prints a line for the people themselves, and one for each player.
    pub fn compare(&self, players: &[LevelPlayer], positions: u64, trials: &Trials) -> Result<()> {
        for player in [None].into_iter().chain(players.iter().copied().map(Some)) {
            let name = player.map_or("people".to_owned(), |player| player.to_string());
            let series = format!("moves of {name} in {:08x}", self.id);
            let positions = player.map_or(positions, |player| player.share_of(positions));
            let results = trials.collect(&series, positions, |index| self.trial(player, index))?;
            let count = |at| results.iter().filter(|it| it.get(at) == Some(&1)).count();
            let percent = |at| 100.0 * count(at) as f64 / positions.max(1) as f64;
            println!(
                "{name}, {positions} positions: the person's move {:.1}%, hangs a piece {:.1}%, takes back {} of {}",
                percent(0),
                percent(1),
                count(3),
                count(2)
            );
        }
        Ok(())
    }

    /// Plays one position, as a journal row of four flags: the move is the person's, it hangs a
    /// piece, the person recaptured a piece, and the move recaptures too.
    fn trial(&self, player: Option<LevelPlayer>, index: u64) -> Result<Vec<i32>> {
        let mut rng = rng_for(2, index);
        let mut game = self.games[rng.usize(..self.games.len())].game.clone();
        let undone = (0..rng.usize(1..=game.moves().len())).filter_map(|_| game.undo());
        let theirs = undone.last().context("a game has no move")?;
        let mut engine = new_engine()?;
        let mv = player.map_or(Ok(theirs), |it| it.choose(&mut engine, &game, &mut rng))?;
        let is_plain =
            is_recapture(&game, theirs) && exchange_value(game.position(), theirs) >= PIECE;
        let facts = [
            mv == theirs,
            hangs_a_piece(&mut engine, &game, mv),
            is_plain,
            is_plain && is_recapture(&game, mv),
        ];
        Ok(facts.map(i32::from).into())
    }
}

fn hangs_a_piece(engine: &mut Engine, game: &Game, mv: Move) -> bool {
    if material_outcome(game.position(), mv) > -PIECE {
        return false;
    }
    engine.reset();
    let mut search =
        |game: &Game, limits: &Limits| Some(engine.search(game, limits, &Control::new(), |_| {}));
    let played = score_of(game, mv, JUDGE_NODES, &mut search);
    let best = search(game, &Limits::default().nodes(JUDGE_NODES));
    let best = best.and_then(|it| it.best_move().zip(it.score()));
    match (best, played) {
        (Some((best, _)), _) if best == mv => false,
        (Some((_, Score::Centipawns(best))), Some(played)) => {
            played <= Score::Centipawns(best - LOSS)
        }
        (Some((_, Score::Mate(1..))), Some(played)) => !matches!(played, Score::Mate(1..)),
        _ => false,
    }
}
