//! The standing of a match, and the journal from which a killed match goes on.
//!
//! The journal is text: a line that describes the match, then a line for each finished pair with
//! its number and, for both games, the first engine's half points and any forfeit.

use std::{collections::BTreeSet, fmt, fs, io::Write, path::Path};

use anyhow::{Context, Result};

use super::{
    referee::Forfeit,
    stats::{Pentanomial, Sprt},
};

/// The result of one game, from the first engine's side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatchGameResult {
    pub half_points: usize,
    pub forfeit: Option<Forfeit>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct MatchScore {
    pub played: BTreeSet<u64>,
    pub pairs: Pentanomial,
    /// Losses, draws and wins of the first engine.
    games: [u64; 3],
    /// Forfeit counts, by the engine that forfeited and by kind.
    forfeits: [[u64; 3]; 2],
}

impl MatchScore {
    pub fn add(&mut self, pair: u64, games: [MatchGameResult; 2]) {
        self.played.insert(pair);
        self.pairs.0[games[0].half_points + games[1].half_points] += 1;
        for MatchGameResult {
            half_points,
            forfeit,
        } in games
        {
            self.games[half_points] += 1;
            if let Some(forfeit) = forfeit {
                self.forfeits[half_points / 2][forfeit as usize] += 1;
            }
        }
    }

    /// Whether the first engine is shown to be stronger: by the SPRT if there is one, or else by a
    /// 95% interval wholly above 0. Any forfeit makes the answer no.
    pub fn proves_gain(&self, sprt: Option<Sprt>) -> bool {
        let [elo, at_least, _] = self.pairs.elo();
        let passed = sprt.map_or(at_least > 0.0, |sprt| {
            sprt.verdict(&self.pairs) == Some(true)
        });
        passed && elo > 0.0 && self.forfeits == [[0; 3]; 2]
    }
}

impl fmt::Display for MatchScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [losses, draws, wins] = self.games;
        write!(f, "+{wins} ={draws} -{losses}, {}, forfeits", self.pairs)?;
        Forfeit::ALL.into_iter().try_for_each(|kind| {
            write!(
                f,
                " {} {}:{}",
                kind.name(),
                self.forfeits[0][kind as usize],
                self.forfeits[1][kind as usize]
            )
        })
    }
}

pub struct MatchJournal(fs::File);

impl MatchJournal {
    /// Starts a journal, or reads the pairs that it holds. A last line that was cut short is
    /// dropped.
    pub fn open(path: &Path, description: &str) -> Result<(MatchJournal, MatchScore)> {
        let heading = format!("dropmate match 1: {description}");
        let refusal =
            "is the journal of other engines, nets, openings or terms: move it away to start again";
        let (file, pairs) = crate::files::open_journal(path, &heading, refusal, parse)?;
        let mut tally = MatchScore::default();
        for (pair, games) in pairs {
            tally.add(pair, games);
        }
        Ok((MatchJournal(file), tally))
    }

    pub fn append(&mut self, pair: u64, games: [MatchGameResult; 2]) -> Result<()> {
        let [first, second] = games.map(|game| {
            format!(
                "{} {}",
                game.half_points,
                game.forfeit.map_or("-", Forfeit::name)
            )
        });
        self.0
            .write_all(format!("{pair} {first} {second}\n").as_bytes())
            .context("cannot write the journal")
    }
}

fn parse(line: &str) -> Option<(u64, [MatchGameResult; 2])> {
    let mut words = line.split(' ');
    let pair = words.next()?.parse().ok()?;
    let mut game = || {
        let (half_points, forfeit) = (
            words.next()?.parse().ok().filter(|&points| points <= 2)?,
            words.next()?,
        );
        Some(MatchGameResult {
            half_points,
            forfeit: Forfeit::ALL.into_iter().find(|kind| kind.name() == forfeit),
        })
    };
    Some((pair, [game()?, game()?]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_journal_brings_back_results_and_forfeits() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let (mut journal, _) = MatchJournal::open(&path, "a v b").unwrap();
        let game = |half_points, forfeit| MatchGameResult {
            half_points,
            forfeit,
        };
        journal
            .append(
                3,
                [game(2, Some(Forfeit::Time)), game(0, Some(Forfeit::Crash))],
            )
            .unwrap();
        journal.0.write_all(b"4 2 -").unwrap();
        let refusal = MatchJournal::open(&path, "a v b").err().unwrap();
        assert!(refusal.to_string().contains("another run"));
        drop(journal);

        let (_, tally) = MatchJournal::open(&path, "a v b").unwrap();
        assert_eq!(tally.played, BTreeSet::from([3]));
        assert!(
            tally
                .to_string()
                .ends_with("pairs [0, 0, 1, 0, 0], forfeits crash 1:0 illegal-move 0:0 time 0:1")
        );
        assert!(MatchJournal::open(&path, "a v c").is_err());
    }

    #[test]
    fn only_a_clear_and_clean_lead_proves_a_gain() {
        let tally = |pairs, crashes| MatchScore {
            pairs: Pentanomial(pairs),
            forfeits: [[0; 3], [crashes, 0, 0]],
            ..MatchScore::default()
        };
        assert!(tally([20, 0, 50, 0, 40], 0).proves_gain(None));
        assert!(!tally([20, 0, 50, 0, 40], 0).proves_gain("0,5".parse().ok()));
        assert!(!tally([20, 0, 50, 0, 40], 1).proves_gain(None));
        assert!(!tally([20, 0, 50, 0, 25], 0).proves_gain(None));
    }
}
