//! Matches between two UCI engines.

pub mod openings;
pub mod player;
pub mod referee;
pub mod spec;
pub mod stats;
mod tally;

use std::{
    fs::File,
    io::Write,
    path::PathBuf,
    sync::{Mutex, mpsc},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use dropmate::rules::{Color, Game, Pgn};

use crate::{files, progress::Progress};
use openings::OpeningSuite;
use player::UciEngine;
use referee::{EngineSide, MatchClock, MoveLimit, RefereeRules};
use spec::EngineSpec;
use stats::Sprt;
use tally::{MatchGameResult, MatchJournal, MatchScore};

/// Play two UCI engines against each other, every opening with both colours.
#[derive(clap::Args)]
pub struct Args {
    /// The engine under test, as PROGRAM,Option=value,... (`self` is the built-in one)
    pub first: EngineSpec,
    /// Its opponent, in the same form
    pub second: EngineSpec,
    #[command(flatten)]
    pub conditions: MatchConditions,
    /// A file to append the games to
    #[arg(long)]
    pub pgn: Option<PathBuf>,
    /// A file of results so far; the same command goes on from it after being killed
    #[arg(long)]
    pub journal: Option<PathBuf>,
}

impl Args {
    /// Describes everything that the results depend on, for the journal's heading.
    fn description(&self) -> Result<String> {
        let conditions = &self.conditions;
        Ok(format!(
            "{} against {}, {:?}, grace {}, openings {:?} {}{}",
            self.first.identity()?,
            self.second.identity()?,
            conditions.move_limits(),
            conditions.grace,
            conditions
                .openings
                .as_deref()
                .map(files::fingerprint)
                .transpose()?,
            conditions.opening_seed,
            if conditions.adjudicate {
                ", adjudicated"
            } else {
                ""
            }
        ))
    }
}

#[derive(clap::Args, Clone)]
pub struct MatchConditions {
    /// Seconds for the game, and the increment
    #[arg(long, default_value = "2+0.02")]
    clock: MatchClock,
    /// Nodes a move, in place of a clock
    #[arg(long, conflicts_with = "clock")]
    nodes: Option<u64>,
    /// Milliseconds a move, in place of a clock
    #[arg(long, conflicts_with_all = ["clock", "nodes"])]
    move_time: Option<u64>,
    /// End a game once both engines give the same side 600 centipawns
    #[arg(long)]
    adjudicate: bool,
    /// The second engine gets this many times the time or the nodes
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    odds: u16,
    /// The most games to play, rounded up to pairs
    #[arg(long, default_value_t = 400, value_parser = clap::value_parser!(u64).range(1..))]
    games: u64,
    /// Stop as soon as one of two Elo differences is accepted, such as 0,10
    #[arg(long, allow_hyphen_values = true)]
    pub sprt: Option<Sprt>,
    /// A file of FENs to start from [default: generated openings]
    #[arg(long)]
    pub openings: Option<PathBuf>,
    /// Decides the openings, or their order
    #[arg(long, default_value_t = 1)]
    pub opening_seed: u64,
    /// Games at once
    #[arg(long, default_value_t = cores(), value_parser = clap::value_parser!(u16).range(1..))]
    concurrency: u16,
    /// Milliseconds by which an engine may overstep its clock in one game
    #[arg(long, default_value_t = 200)]
    grace: u32,
}

impl MatchConditions {
    fn move_limits(&self) -> [MoveLimit; 2] {
        let move_limit = (self.nodes.map(MoveLimit::Nodes))
            .or(self.move_time.map(MoveLimit::Milliseconds))
            .unwrap_or(MoveLimit::Clock(self.clock));
        [move_limit, move_limit.times(self.odds)]
    }

    pub fn pairs(&self) -> u64 {
        self.games.div_ceil(2)
    }

    pub fn openings(&self) -> Result<OpeningSuite> {
        let seed = self.opening_seed;
        match &self.openings {
            Some(path) => OpeningSuite::read(path, seed, self.pairs()),
            None => Ok(OpeningSuite::Generated { seed }),
        }
    }
}

pub fn cores() -> u16 {
    thread::available_parallelism().map_or(1, |cores| cores.get().try_into().unwrap_or(u16::MAX))
}

struct PlayedPair {
    number: u64,
    results: [MatchGameResult; 2],
    pgn: String,
}

/// Plays the match, prints its result and returns it.
pub fn run(args: &Args) -> Result<MatchScore> {
    let openings = args.conditions.openings()?;
    play(args, "", |pair| {
        openings.get(pair).map(|game| [game.clone(), game])
    })
}

/// Plays a match from `openings`, which gives a pair's two games: the first engine as White, then
/// as Black. `terms` is added to the journal's heading, for conditions that `args` does not show.
pub fn play(
    args: &Args,
    terms: &str,
    openings: impl Fn(u64) -> Result<[Game; 2]> + Sync,
) -> Result<MatchScore> {
    let conditions = &args.conditions;
    let mut log = MatchLog::open(args, terms)?;
    let total = conditions.pairs();
    let done = log.tally.played.clone();
    let decided = |tally: &MatchScore| conditions.sprt.and_then(|sprt| sprt.verdict(&tally.pairs));
    let end = if decided(&log.tally).is_some() {
        0
    } else {
        total
    };
    let waiting = Mutex::new((0..end).filter(|pair| !done.contains(pair)));
    let mut progress = Progress::new("pairs", done.len() as u64, total);

    thread::scope(|scope| {
        let (sender, played) = mpsc::channel();
        for _ in 0..conditions.concurrency {
            let (sender, waiting, openings) = (sender.clone(), &waiting, &openings);
            scope.spawn(move || {
                let mut engines = EnginePair {
                    args,
                    players: None,
                };
                let numbers = std::iter::from_fn(|| waiting.lock().ok()?.next());
                numbers
                    .map(|number| engines.play_pair(number, &openings(number)?))
                    .try_for_each(|pair| sender.send(pair))
                    .ok()
            });
        }
        drop(sender);
        for pair in played {
            log.record(&pair?)?;
            progress.show(log.tally.pairs.count(), &log.tally);
            if decided(&log.tally).is_some() {
                break;
            }
        }
        anyhow::Ok(())
    })?;

    println!("{} against {}: {}", args.first, args.second, log.tally);
    if let Some(sprt) = conditions.sprt {
        let verdict =
            decided(&log.tally).map_or(
                "undecided",
                |higher| if higher { "passed" } else { "failed" },
            );
        println!(
            "SPRT {verdict}, log-likelihood ratio {:.2}",
            sprt.ratio(&log.tally.pairs)
        );
    }
    Ok(log.tally)
}

/// The score so far, and the files that record it.
struct MatchLog {
    tally: MatchScore,
    journal: Option<MatchJournal>,
    pgn: Option<File>,
}

impl MatchLog {
    fn open(args: &Args, terms: &str) -> Result<MatchLog> {
        let (journal, tally) = args
            .journal
            .as_ref()
            .map(|path| MatchJournal::open(path, &(args.description()? + terms)))
            .transpose()?
            .unzip();
        let append = |path: &PathBuf| {
            File::options()
                .append(true)
                .create(true)
                .open(path)
                .with_context(|| format!("cannot write {}", path.display()))
        };
        Ok(MatchLog {
            tally: tally.unwrap_or_default(),
            journal,
            pgn: args.pgn.as_ref().map(append).transpose()?,
        })
    }

    fn record(&mut self, pair: &PlayedPair) -> Result<()> {
        self.tally.add(pair.number, pair.results);
        if let Some(file) = &mut self.pgn {
            file.write_all(pair.pgn.as_bytes())
                .context("cannot write the PGN")?;
        }
        self.journal
            .as_mut()
            .map_or(Ok(()), |journal| journal.append(pair.number, pair.results))
    }
}

/// The two engine processes of one worker thread.
struct EnginePair<'a> {
    args: &'a Args,
    /// The engine processes. They are started on demand, and again after a forfeit, which may leave
    /// one dead or still searching.
    players: Option<[UciEngine; 2]>,
}

impl EnginePair<'_> {
    fn play_pair(&mut self, number: u64, openings: &[Game; 2]) -> Result<PlayedPair> {
        let (first, first_pgn) = self.play(number, &openings[0], Color::White)?;
        let (second, second_pgn) = self.play(number, &openings[1], Color::Black)?;
        Ok(PlayedPair {
            number,
            results: [first, second],
            pgn: format!("{first_pgn}\n{second_pgn}\n"),
        })
    }

    /// One game, in which the first engine has `color`.
    fn play(
        &mut self,
        number: u64,
        opening: &Game,
        color: Color,
    ) -> Result<(MatchGameResult, String)> {
        let Args {
            first,
            second,
            conditions,
            ..
        } = self.args;
        let mut players = match self.players.take() {
            Some(players) => players,
            None => [UciEngine::start(first)?, UciEngine::start(second)?],
        };
        let ([one, other], [for_one, for_other]) = (&mut players, conditions.move_limits());
        let mut names = [
            format!("{} ({first})", one.name),
            format!("{} ({second})", other.name),
        ];
        let mut sides = [
            EngineSide {
                player: one,
                move_limit: for_one,
            },
            EngineSide {
                player: other,
                move_limit: for_other,
            },
        ];
        sides.rotate_left(color as usize);
        names.rotate_left(color as usize);

        let end = referee::play(
            opening.clone(),
            sides,
            RefereeRules {
                grace: Duration::from_millis(conditions.grace.into()),
                adjudicate: conditions.adjudicate,
            },
        );
        self.players = end.forfeit.is_none().then_some(players);
        let pgn = Pgn::new(&end.game)
            .tag("Round", number + 1)
            .tag("White", &names[0])
            .tag("Black", &names[1])
            .tag("Termination", end.termination())
            .result(end.winner);
        let half_points = end
            .winner
            .map_or(1, |winner| 2 * usize::from(winner == color));
        Ok((
            MatchGameResult {
                half_points,
                forfeit: end.forfeit,
            },
            pgn.to_string(),
        ))
    }
}
