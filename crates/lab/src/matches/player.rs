//! A UCI engine in a child process.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use dropmate::engine::Score;

use super::spec::{BUILT_IN, EngineSpec};

const START_UP_TIMEOUT: Duration = Duration::from_secs(30);

/// UCI options that are set for every engine that has them. Fairy-Stockfish's own defaults would
/// add 20 ms to each move and hold back most of a short clock.
const FAIR_SETTINGS: [(&str, &str); 5] = [
    ("UCI_Variant", "crazyhouse"),
    ("Minimum Thinking Time", "0"),
    ("Move Overhead", "5"),
    ("Threads", "1"),
    ("Hash", "16"),
];

/// Why an engine gave no answer.
#[derive(Clone, Copy, Debug)]
pub enum EngineFailure {
    Crashed,
    TimedOut,
}

pub struct UciEngine {
    /// The engine's UCI `id name`.
    pub name: String,
    child: Child,
    input: ChildStdin,
    output: Receiver<String>,
}

impl UciEngine {
    pub fn start(spec: &EngineSpec) -> Result<UciEngine> {
        let mut player =
            UciEngine::spawn(spec).with_context(|| format!("cannot start {}", spec.program))?;
        player
            .configure(spec)
            .with_context(|| format!("cannot set up {spec}"))?;
        Ok(player)
    }

    fn spawn(spec: &EngineSpec) -> Result<UciEngine> {
        let mut child = Command::new(spec.path()?)
            .args((spec.program == BUILT_IN).then_some("uci"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (input, stdout) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .expect("both are piped");
        let (sender, output) = mpsc::channel();
        // Without MultiPV, only the last `info depth` line of a search is passed on, since the
        // others would slow a match.
        let wants_lines = spec.options.iter().any(|(name, _)| name == "MultiPV");
        thread::spawn(move || {
            let mut held = None;
            let mut lines = BufReader::new(stdout).lines().map_while(Result::ok);
            lines.try_for_each(|line| {
                if wants_lines || !line.starts_with("info depth") {
                    let mut due = held.take().into_iter().chain([line]);
                    return due.try_for_each(|line| sender.send(line));
                }
                held = Some(line);
                Ok(())
            })
        });
        Ok(UciEngine {
            name: spec.program.clone(),
            child,
            input,
            output,
        })
    }

    fn configure(&mut self, spec: &EngineSpec) -> Result<()> {
        let Ok(greeting) = self.ask("uci", "uciok", START_UP_TIMEOUT) else {
            bail!("it does not speak UCI")
        };
        if let Some(name) = greeting
            .iter()
            .find_map(|line| line.strip_prefix("id name "))
        {
            name.trim().clone_into(&mut self.name);
        }
        let has = |name: &str| {
            greeting
                .iter()
                .any(|line| line.starts_with(&format!("option name {name} type")))
        };
        if let Some((name, _)) = spec.options.iter().find(|(name, _)| !has(name)) {
            bail!("it has no option {name:?}");
        }
        let own = spec
            .options
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let options = FAIR_SETTINGS
            .into_iter()
            .filter(|(name, _)| has(name))
            .chain(own);
        let commands: Vec<String> = options
            .map(|(name, value)| format!("setoption name {name} value {value}\n"))
            .collect();
        let Ok(replies) = self.ask(
            &(commands.concat() + "isready"),
            "readyok",
            START_UP_TIMEOUT,
        ) else {
            bail!("it stopped answering")
        };
        match replies
            .iter()
            .find_map(|line| line.strip_prefix("info string error: "))
        {
            Some(error) => bail!("{error}"),
            None => Ok(()),
        }
    }

    pub fn new_game(&mut self) -> Result<(), EngineFailure> {
        self.ask("ucinewgame\nisready", "readyok", START_UP_TIMEOUT)
            .map(drop)
    }

    /// Sends `commands` that end in a `go`, and gives the move that the engine names, and its last
    /// score.
    pub fn best_move(
        &mut self,
        commands: &str,
        timeout: Duration,
    ) -> Result<(String, Option<Score>), EngineFailure> {
        let mut lines = self.ask(commands, "bestmove", timeout)?;
        let answer = lines.pop().unwrap_or_default();
        let mv = answer.split_whitespace().nth(1).unwrap_or_default();
        Ok((
            mv.to_owned(),
            lines.iter().rev().find_map(|line| score(line)),
        ))
    }

    /// Sends `commands`, and gives the lines up to the one that starts with `last`.
    pub fn ask(
        &mut self,
        commands: &str,
        last: &str,
        timeout: Duration,
    ) -> Result<Vec<String>, EngineFailure> {
        let deadline = Instant::now() + timeout;
        self.input
            .write_all(format!("{commands}\n").as_bytes())
            .map_err(|_| EngineFailure::Crashed)?;
        let mut lines: Vec<String> = Vec::new();
        while !lines.last().is_some_and(|line| line.starts_with(last)) {
            match self
                .output
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Ok(line) => lines.push(line),
                Err(RecvTimeoutError::Timeout) => return Err(EngineFailure::TimedOut),
                Err(RecvTimeoutError::Disconnected) => return Err(EngineFailure::Crashed),
            }
        }
        Ok(lines)
    }
}

/// The score in an `info` line.
pub fn score(line: &str) -> Option<Score> {
    let mut words = line.split_whitespace().skip_while(|&word| word != "score");
    match (words.nth(1)?, words.next()?.parse().ok()?) {
        ("cp", centipawns) => Some(Score::Centipawns(centipawns)),
        ("mate", moves) => Some(Score::Mate(moves)),
        _ => None,
    }
}

impl Drop for UciEngine {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
