//! Checks the turning points that the bot would name against a far deeper search.

use std::path::PathBuf;

use anyhow::{Context, Result};
use dropmate::{
    engine::{Level, Score, turning_point::TurningPoint},
    review::{DEFAULT_NODES, Mark, Verdict, game_until, score_of},
    rules::{Color, Game, Position, RuleSet},
};

use super::{checker, review, share, to_number};
use crate::{
    levels::player::{self, LevelPlayer},
    seed::rng_for,
    trials::Trials,
};

/// The least score of a move that is rightly said to hold.
const HOLDS: Score = Score::Centipawns(-300);
/// The levels that lose the games, in turn. Each plays the level above it.
const LOSERS: [u8; 4] = [3, 4, 5, 6];

/// Check the advice on games lost by levels 3 to 6 against a far deeper search.
#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 100)]
    games: u64,
    /// Check the advice in only the first so many games, since a check takes seconds
    #[arg(long)]
    checked_games: Option<u64>,
    /// The nodes of the checking search, for the move that was played and again for the better one
    #[arg(long, default_value_t = 5_000_000)]
    nodes: u64,
    /// Decides the games
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// A file of results so far; the same build goes on from it after being killed
    #[arg(long)]
    journal: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let trials = Trials::open(&args.journal, &format!("advice, seed {}", args.seed))?;
    let found = trials.collect("advice", args.games, |index| {
        let (game, loser) = lost_game(args.seed, index)?;
        advise(&game, loser)
    })?;
    let said = found.iter().filter(|it| it.len() > 1).count();
    let nodes: i64 = found
        .iter()
        .flat_map(|it| it.first())
        .map(|&it| i64::from(it))
        .sum();
    let (games, mean) = (args.games, nodes / found.len().max(1) as i64);
    println!("advice in {said} of {games} games, for {mean} thousand nodes a game");

    let series = format!("checks at {} nodes", args.nodes);
    let checked = args.checked_games.map_or(games, |it| it.min(games));
    let checks = trials.collect(&series, checked, |index| match found[index as usize][..] {
        [_, ply, better, mates] => {
            let (game, _) = lost_game(args.seed, index)?;
            let position = game.positions().get(ply as usize);
            let better = position.and_then(|it| it.legal_moves().get(better as usize).copied());
            let advice = TurningPoint {
                ply: ply as usize,
                better: better.context("the journal has a bad result")?,
                mates: mates == 1,
            };
            check(&game, advice, args.nodes)
        }
        _ => Ok(Vec::new()),
    })?;
    let verdicts = Vec::from_iter(checks.iter().flat_map(|it| it.first()));
    let stood = verdicts.iter().filter(|&&&it| it == 1).count();
    println!(
        "{} stood at {} nodes",
        share(stood, verdicts.len()),
        args.nodes
    );
    Ok(())
}

/// Finds the turning point, as a journal row: the thousands of nodes spent and, if there is advice, its ply, the
/// better move's index among the legal moves, and whether that move mates.
fn advise(game: &Game, loser: Color) -> Result<Vec<i32>> {
    let (review, spent) = review(game, DEFAULT_NODES)?;
    let advice = review.turning_point(game, loser);
    let mut numbers = vec![spent];
    if let Some(TurningPoint { ply, better, mates }) = advice {
        let moves = game.positions()[ply].legal_moves();
        let place = moves.iter().position(|&mv| mv == better);
        let place = place.context("the advice is illegal")?;
        numbers.extend([ply as i32, place as i32, mates.into()]);
    }
    Ok(numbers)
}

/// Checks the advice, as a journal row: whether it stands, and the scores of the played move and of
/// the better one.
fn check(game: &Game, advice: TurningPoint, nodes: u64) -> Result<Vec<i32>> {
    let (before, mut search) = (game_until(game, advice.ply), checker()?);
    let mut score = |mv| score_of(&before, mv, nodes, &mut search).context("a search has no move");
    let (played, better) = (score(game.moves()[advice.ply])?, score(advice.better)?);
    let stands = better >= HOLDS
        && Verdict::new(better, played).mark(nodes) >= Some(Mark::Mistake)
        && (!advice.mates || matches!(better, Score::Mate(1..)));
    Ok(vec![stands.into(), to_number(played), to_number(better)])
}

fn lost_game(seed: u64, index: u64) -> Result<(Game, Color)> {
    let mut rng = rng_for(seed, index);
    let number = LOSERS[index as usize % LOSERS.len()];
    let at = |number| LevelPlayer::at(Level::new(number).expect("it is a level"), u64::MAX);
    let (loser, players) = match (index as usize / LOSERS.len()) % 2 {
        0 => (Color::White, [at(number), at(number + 1)]),
        _ => (Color::Black, [at(number + 1), at(number)]),
    };
    loop {
        let start = Game::new(Position::start(RuleSet::Lichess));
        let game = player::play(start, players, &mut rng)?;
        if game.outcome().and_then(|outcome| outcome.winner()) == Some(!loser) {
            return Ok((game, loser));
        }
    }
}
