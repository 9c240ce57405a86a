//! The engine's speed as ratios, all measured in one run: `cargo bench --profile compare --bench engine`.
//!
//! It needs `fairy-stockfish` on the PATH or in /usr/games. `DROPMATE_NATIVE` may name a
//! `dropmate-uci` built with `-C target-cpu=native`, and `DROPMATE_TEST_DATA` a folder with mates.tsv.

use std::{
    env,
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use dropmate::{
    engine::bench::MIDDLEGAMES,
    rules::{Position, RuleSet},
};
use shakmaty::{CastlingMode, fen::Fen, variant::Crazyhouse};

#[path = "../tests/common/mod.rs"]
mod common;

const OURS: &str = env!("CARGO_BIN_EXE_dropmate-uci");
const MILLIS_A_POSITION: u32 = 1000;
const PERFT_DEPTH: u8 = 4;

struct Uci {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Uci {
    fn start(program: &str, threads: u32) -> Option<Uci> {
        let mut child = Command::new(program)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok()?;
        let mut uci = Uci {
            output: BufReader::new(child.stdout.take()?).lines(),
            child,
        };
        uci.send("uci\nsetoption name UCI_Variant value crazyhouse\nsetoption name Hash value 64");
        uci.send(&format!("setoption name Threads value {threads}"));
        Some(uci)
    }

    fn send(&mut self, commands: &str) {
        writeln!(
            self.child.stdin.as_mut().expect("it is piped"),
            "{commands}"
        )
        .expect("the engine listens");
    }

    fn read_until(&mut self, last: &str) -> Vec<String> {
        self.output
            .by_ref()
            .map_while(Result::ok)
            .take_while(|line| !line.starts_with(last))
            .collect()
    }

    fn set_up(&mut self, fen: &str) {
        self.send(&format!("ucinewgame\nposition fen {fen}\nisready"));
        self.read_until("readyok");
    }

    /// The last line with a node count that a search of `fen` prints.
    fn search(&mut self, fen: &str) -> String {
        self.set_up(fen);
        self.send(&format!("go movetime {MILLIS_A_POSITION}"));
        self.read_until("bestmove")
            .into_iter()
            .rfind(|line| line.contains(" nodes "))
            .expect("it reports nodes")
    }
}

impl Drop for Uci {
    fn drop(&mut self) {
        self.send("quit");
        let _ = self.child.wait();
    }
}

fn field(line: &str, name: &str) -> f64 {
    let value = line.split(' ').skip_while(|word| *word != name).nth(1);
    value
        .and_then(|value| value.parse().ok())
        .unwrap_or_else(|| panic!("no {name} in {line}"))
}

fn search_speed() {
    let peer = ["fairy-stockfish", "/usr/games/fairy-stockfish"]
        .into_iter()
        .find_map(|program| Uci::start(program, 1));
    let ours = |threads| Uci::start(OURS, threads).expect("dropmate-uci starts");
    let mut engines = vec![
        ours(1),
        peer.expect("fairy-stockfish is installed"),
        ours(2),
    ];
    engines.extend(
        env::var("DROPMATE_NATIVE")
            .map(|program| Uci::start(&program, 1).expect("DROPMATE_NATIVE starts")),
    );
    // The engines take turns, so that a slow spell of the machine meets them all.
    let mut totals = vec![(0.0, 0.0); engines.len()];
    for fen in MIDDLEGAMES {
        for (engine, (nodes, millis)) in engines.iter_mut().zip(&mut totals) {
            let line = engine.search(fen);
            *nodes += field(&line, "nodes");
            *millis += field(&line, "time");
        }
    }
    let knps: Vec<f64> = totals
        .iter()
        .map(|(nodes, millis)| nodes / millis)
        .collect();
    println!(
        "one thread / Fairy-Stockfish:  {:.2}  ({:.0} and {:.0} knps)",
        knps[0] / knps[1],
        knps[0],
        knps[1]
    );
    println!("two threads / one thread:      {:.2}", knps[2] / knps[0]);
    if let Some(native) = knps.get(3) {
        println!("plain build / native build:    {:.2}", knps[0] / native);
    }
}

fn perft_speed() {
    let (mut ours, mut theirs) = (Duration::ZERO, Duration::ZERO);
    for fen in MIDDLEGAMES {
        let position = Position::from_fen(fen, RuleSet::Lichess).expect("the FEN is valid");
        let setup: Fen = fen.parse().expect("the FEN is valid");
        let oracle: Crazyhouse = setup
            .into_position(CastlingMode::Standard)
            .expect("the position is valid");
        let started = Instant::now();
        let count = position.perft(PERFT_DEPTH);
        let between = Instant::now();
        assert_eq!(count, shakmaty::perft(&oracle, PERFT_DEPTH.into()));
        ours += between - started;
        theirs += between.elapsed();
    }
    println!(
        "perft / shakmaty's:            {:.2}",
        theirs.div_duration_f64(ours)
    );
}

fn stop_delay() {
    let mut engine = Uci::start(OURS, 2).expect("dropmate-uci starts");
    let delay = |fen: &str| {
        engine.set_up(fen);
        engine.send("go infinite");
        thread::sleep(Duration::from_millis(100));
        let asked = Instant::now();
        engine.send("stop");
        engine.read_until("bestmove");
        asked.elapsed()
    };
    println!(
        "longest stop, two threads:     {:.1?}",
        MIDDLEGAMES
            .map(delay)
            .iter()
            .max()
            .expect("there are positions")
    );
}

fn mates() {
    let (mut engine, rows) = (
        Uci::start(OURS, 1).expect("dropmate-uci starts"),
        common::rows("mates.tsv"),
    );
    let millis_to_find = |row: &Vec<String>| {
        engine.set_up(&row[0]);
        engine.send(&format!("go mate {} movetime {MILLIS_A_POSITION}", row[1]));
        let found = engine
            .read_until("bestmove")
            .pop()
            .filter(|line| line.contains(&format!("score mate {} ", row[1])));
        found.map(|line| field(&line, "time"))
    };
    let times: Vec<f64> = rows.iter().filter_map(millis_to_find).collect();
    let slowest = times.iter().copied().fold(0.0, f64::max);
    println!(
        "shortest mates within 1 s:     {} of {} (slowest {slowest} ms)",
        times.len(),
        rows.len()
    );
}

fn main() {
    search_speed();
    perft_speed();
    stop_delay();
    if env::var_os("DROPMATE_TEST_DATA").is_some() {
        mates();
    }
}
