//! Tuning the search's parameters all at once, by simultaneous perturbation (SPSA).
//!
//! Each pair of games is between two copies of the engine whose parameters are moved a step in
//! opposite random directions. Every parameter then moves a little towards the winner's.

use std::{fmt::Write, fs, path::PathBuf, sync::Mutex};

use anyhow::{Context, Result, ensure};
use dropmate::{engine::tunable, rules::Color};
use rayon::prelude::*;

use crate::{
    files,
    matches::{
        openings::OpeningSuite,
        player::UciEngine,
        referee::{self, EngineSide, MoveLimit, RefereeRules},
        spec::{BUILT_IN, EngineSpec},
    },
    progress::Progress,
    seed::rng_for,
};

/// Tune the search's parameters. The lab must be built with `--features tune`.
#[derive(clap::Args)]
pub struct Args {
    /// The file for the values, from which the same command goes on after being killed
    #[arg(long)]
    state: PathBuf,
    /// Pairs of games
    #[arg(long, default_value_t = 10_000)]
    pairs: u64,
    /// Milliseconds a move. A limit in nodes would hide what a parameter costs in speed
    #[arg(long, default_value_t = 25)]
    move_time: u64,
    /// Nodes a move in place of that, for a busy machine
    #[arg(long, conflicts_with = "move_time")]
    nodes: Option<u64>,
    /// The part of its step that a parameter moves for a won game, at first; it falls to a fifth
    #[arg(long, default_value_t = 0.02)]
    rate: f64,
    /// Tune only these parameters, separated by commas. Each adds noise, so tune few with few games
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
}

/// How many steps a parameter may stray from the engine's own value.
const MAX_STEPS: f64 = 5.0;

struct Param {
    name: &'static str,
    start: f64,
    value: f64,
    step: f64,
}

impl Param {
    /// The value moved by `steps`, within bounds. One that starts two steps or more above zero
    /// stays positive: a negative window or depth would break the search.
    fn moved(&self, steps: f64) -> f64 {
        let reach = MAX_STEPS * self.step;
        let floor = if self.start >= 2.0 * self.step {
            1.0
        } else {
            f64::MIN
        };
        (self.value + steps * self.step).clamp(floor.max(self.start - reach), self.start + reach)
    }
}

struct SpsaState {
    pairs: u64,
    params: Vec<Param>,
}

impl SpsaState {
    fn encode(&self) -> String {
        self.params
            .iter()
            .fold(format!("pairs {}\n", self.pairs), |mut text, param| {
                let _ = writeln!(text, "{} {:.3}", param.name, param.value);
                text
            })
    }

    fn resume(&mut self, text: &str) -> Option<()> {
        for line in text.lines() {
            match line.split_once(' ')? {
                ("pairs", pairs) => self.pairs = pairs.parse().ok()?,
                (name, value) => {
                    self.params
                        .iter_mut()
                        .find(|param| param.name == name)?
                        .value = value.parse().ok()?
                }
            }
        }
        Some(())
    }

    /// The engine with each parameter moved by `side` times its direction.
    fn perturbed(&self, directions: &[f64], side: f64) -> EngineSpec {
        let option = |(param, direction): (&Param, &f64)| {
            (
                param.name.to_owned(),
                param.moved(side * direction).round().to_string(),
            )
        };
        EngineSpec {
            program: BUILT_IN.to_owned(),
            options: self.params.iter().zip(directions).map(option).collect(),
        }
    }
}

/// Those of the engine's parameters that are named in `only`, or all if it is empty.
fn chosen(tunable: &[(&'static str, i32, i32)], only: &[String]) -> Result<Vec<Param>> {
    ensure!(
        !tunable.is_empty(),
        "the parameters are constants in this build: build with --features tune"
    );
    for wanted in only {
        ensure!(
            tunable.iter().any(|(name, ..)| name == wanted),
            "no parameter with a tuning step is called {wanted:?}"
        );
    }
    let params = tunable
        .iter()
        .filter(|(name, ..)| only.is_empty() || only.iter().any(|wanted| wanted == name))
        .map(|&(name, value, step)| Param {
            name,
            start: value.into(),
            value: value.into(),
            step: step.into(),
        });
    Ok(params.collect())
}

pub fn run(args: &Args) -> Result<()> {
    let mut state = SpsaState {
        pairs: 0,
        params: chosen(&tunable(), &args.only)?,
    };
    if args.state.exists() {
        let text = fs::read_to_string(&args.state)?;
        state.resume(&text).with_context(|| {
            format!(
                "{} is not a state of these parameters",
                args.state.display()
            )
        })?;
    }
    let move_limit = args
        .nodes
        .map_or(MoveLimit::Milliseconds(args.move_time), MoveLimit::Nodes);
    let (resumed, count) = (state.pairs, state.params.len());
    let shared = Mutex::new((state, Progress::new("pairs", resumed, args.pairs)));
    let lock = || shared.lock().expect("no thread panicked");

    (resumed..args.pairs).par_bridge().try_for_each(|pair| {
        let mut rng = rng_for(2, pair);
        let directions: Vec<f64> = (0..count)
            .map(|_| if rng.bool() { 1.0 } else { -1.0 })
            .collect();
        let specs = [1.0, -1.0].map(|side| lock().0.perturbed(&directions, side));
        let lead = play_pair(&specs, pair, move_limit)?;

        let (state, progress) = &mut *lock();
        let rate = args.rate * (1.0 - 0.8 * state.pairs as f64 / args.pairs as f64);
        for (param, direction) in state.params.iter_mut().zip(directions) {
            param.value = param.moved(rate * lead * direction);
        }
        state.pairs += 1;
        progress.show(state.pairs, args.state.display());
        files::write_atomically(&args.state, state.encode().as_bytes())
    })?;
    print!("{}", lock().0.encode());
    Ok(())
}

/// The first engine's wins less its losses.
fn play_pair(specs: &[EngineSpec; 2], pair: u64, move_limit: MoveLimit) -> Result<f64> {
    let opening = OpeningSuite::Generated { seed: 2 }.get(pair)?;
    let mut players = [UciEngine::start(&specs[0])?, UciEngine::start(&specs[1])?];
    let mut lead = 0.0;
    for color in Color::ALL {
        let mut sides = players
            .each_mut()
            .map(|player| EngineSide { player, move_limit });
        sides.rotate_left(color as usize);
        let end = referee::play(
            opening.clone(),
            sides,
            RefereeRules {
                adjudicate: true,
                ..RefereeRules::default()
            },
        );
        ensure!(
            end.forfeit.is_none(),
            "a game was forfeited between {} and {}",
            specs[0],
            specs[1]
        );
        lead += end
            .winner
            .map_or(0.0, |winner| if winner == color { 1.0 } else { -1.0 });
    }
    Ok(lead)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_stays_near_its_start_and_keeps_a_clear_sign() {
        let param = |start| Param {
            name: "margin",
            start,
            value: start,
            step: 10.0,
        };
        let reached = |start| [-9.0, 1.0, 9.0].map(|steps| param(start).moved(steps));
        assert_eq!(reached(20.0), [1.0, 30.0, 70.0]);
        assert_eq!(reached(10.0), [-40.0, 20.0, 60.0]);
    }

    #[test]
    fn only_the_named_parameters_are_tuned_and_a_wrong_name_is_refused() {
        let names = |only: &[&str]| {
            let only: Vec<String> = only.iter().map(ToString::to_string).collect();
            let params = chosen(&[("margin", 5, 1), ("depth", 3, 1)], &only)?;
            anyhow::Ok(params.iter().map(|param| param.name).collect::<Vec<_>>())
        };
        assert_eq!(names(&[]).unwrap(), ["margin", "depth"]);
        assert_eq!(names(&["depth"]).unwrap(), ["depth"]);
        assert!(
            names(&["dept"])
                .unwrap_err()
                .to_string()
                .contains("\"dept\"")
        );
    }
}
