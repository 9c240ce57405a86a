//! An opponent whose openings vary: a UCI engine that picks at random among its best moves.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use dropmate::{
    engine::Score,
    rules::{Move, Position},
};

use crate::matches::{
    player::{self, UciEngine},
    spec::EngineSpec,
};

const TIMEOUT: Duration = Duration::from_secs(600);
const MATE: i32 = 100_000;

#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Replies {
    /// Nodes for each of the opponent's random replies
    #[arg(long, default_value_t = 150_000)]
    reply_nodes: u64,
    /// The opponent picks among the moves within this many centipawns of its best
    #[arg(long, default_value_t = 30)]
    margin: u16,
    /// How many moves the opponent considers, as MultiPV
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u8).range(2..))]
    lines: u8,
}

pub struct MultiPvOpponent {
    engine: UciEngine,
    replies: Replies,
    /// A cache of the opponent's moves by position key. Each position is searched once, from a
    /// cleared transposition table.
    known: HashMap<u64, Vec<Move>>,
}

impl MultiPvOpponent {
    pub fn start(spec: &EngineSpec, replies: Replies) -> Result<MultiPvOpponent> {
        let mut spec = spec.clone();
        (spec.options).push(("MultiPV".to_owned(), replies.lines.to_string()));
        Ok(MultiPvOpponent {
            engine: UciEngine::start(&spec)?,
            replies,
            known: HashMap::new(),
        })
    }

    /// The moves that the opponent picks among, best first. There is at least one.
    pub fn moves(&mut self, position: &Position) -> Result<&[Move]> {
        if !self.known.contains_key(&position.key()) {
            let (fen, nodes) = (position.fen(), self.replies.reply_nodes);
            let commands = format!("ucinewgame\nposition fen {fen}\ngo nodes {nodes}");
            let output = (self.engine.ask(&commands, "bestmove", TIMEOUT))
                .map_err(|failure| anyhow!("the opponent gave no move in {fen}: {failure:?}"))?;
            let moves = best_moves(position, &output, self.replies.margin.into())
                .with_context(|| format!("the opponent gave no line with a score in {fen}"))?;
            self.known.insert(position.key(), moves);
        }
        Ok(&self.known[&position.key()])
    }
}

/// The moves within `margin` of the best, by the last `info` of each `multipv`.
fn best_moves(position: &Position, output: &[String], margin: i32) -> Option<Vec<Move>> {
    let read = |line: &String| {
        let after = |name: &str| {
            line.split_whitespace()
                .skip_while(|&word| word != name)
                .nth(1)
        };
        let number = |name: &str| after(name)?.parse::<i32>().ok();
        let score = match player::score(line)? {
            Score::Centipawns(centipawns) => centipawns,
            Score::Mate(moves) => moves.signum() * MATE,
        };
        let mv = position.parse_uci(after("pv")?).ok()?;
        Some((number("multipv").unwrap_or(1), (score, mv)))
    };
    let last: BTreeMap<i32, (i32, Move)> = output.iter().filter_map(read).collect();
    let best = last.values().map(|&(score, _)| score).max()?;
    let mut moves = Vec::new();
    for (score, mv) in last.into_values() {
        if best - score <= margin && !moves.contains(&mv) {
            moves.push(mv);
        }
    }
    Some(moves)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_word_on_each_line_counts() {
        let output = [
            "info depth 1 multipv 1 score cp 500 pv a2a3",
            "info depth 2 multipv 1 score cp 50 nodes 9 pv e2e4 e7e5",
            "info depth 2 multipv 2 score cp 20 pv d2d4",
            "info depth 2 multipv 3 score cp 19 pv g1f3",
            "info depth 2 multipv 4 score mate -3 pv f2f3",
            "bestmove e2e4",
        ];
        let start = dropmate::engine::book::start();
        let moves = best_moves(&start, &output.map(String::from), 30).unwrap();
        assert_eq!(format!("{moves:?}"), "[e2e4, d2d4]");
    }
}
