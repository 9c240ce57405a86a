//! Numbered trials that run on all cores, and resume from a journal after a kill.

use std::{collections::HashMap, fs::File, io::Write, path::Path, sync::Mutex};

use anyhow::Result;
use rayon::prelude::*;

use crate::{files, progress::Progress};

/// The results of numbered trials, in named series. They belong to one build, since the net and the
/// levels are part of it.
pub struct Trials {
    file: Mutex<File>,
    known: HashMap<(String, u64), Vec<i32>>,
}

impl Trials {
    pub fn open(path: &Path, conditions: &str) -> Result<Trials> {
        let build = files::fingerprint(&std::env::current_exe()?)?;
        let parse = |line: &str| {
            let mut fields = line.split('\t');
            let key = (fields.next()?.to_owned(), fields.next()?.parse().ok()?);
            let numbers = fields.next()?.split_whitespace().map(|it| it.parse().ok());
            Some((key, numbers.collect::<Option<_>>()?))
        };
        let heading = format!("{conditions}, build {build}");
        let refusal = "is from another build or other conditions";
        let (file, known) = files::open_journal(path, &heading, refusal, parse)?;
        Ok(Trials {
            file: Mutex::new(file),
            known: known.into_iter().collect(),
        })
    }

    /// The first `count` results of a series. Those that are missing are made, on all cores.
    pub fn collect(
        &self,
        series: &str,
        count: u64,
        trial: impl Fn(u64) -> Result<Vec<i32>> + Sync,
    ) -> Result<Vec<Vec<i32>>> {
        let known = |index| self.known.get(&(series.to_owned(), index));
        let resumed = (0..count).filter_map(known).count() as u64;
        let progress = Mutex::new((resumed, Progress::new("trials", resumed, count)));
        let result = |index| {
            if let Some(numbers) = known(index) {
                return Ok(numbers.clone());
            }
            let numbers = trial(index)?;
            let text = Vec::from_iter(numbers.iter().map(i32::to_string)).join(" ");
            let line = format!("{series}\t{index}\t{text}\n");
            (self.file.lock().expect("no writer panics")).write_all(line.as_bytes())?;
            let (done, progress) = &mut *progress.lock().expect("no writer panics");
            *done += 1;
            progress.show(*done, series);
            Ok(numbers)
        };
        (0..count).into_par_iter().map(result).collect()
    }
}
