//! The options that `setoption` sets.

use std::{ops::RangeInclusive, path::Path, sync::Arc, time::Duration};

use super::UciError;
use crate::{
    engine::{
        Level,
        book::{Book, Variety},
        nnue::Net,
        table::MAX_MEGABYTES,
    },
    rules::{RuleSet, excerpt},
};

const HASH: RangeInclusive<usize> = 1..=MAX_MEGABYTES;
const THREADS: RangeInclusive<usize> = 1..=256;
const OVERHEAD: RangeInclusive<usize> = 0..=60_000;
const MULTI_PV: RangeInclusive<usize> = 1..=500;
/// How UCI writes an empty string.
const NO_FILE: &str = "<empty>";
const LEVEL: RangeInclusive<usize> = 1..=8;

#[derive(Clone)]
pub(super) struct UciOptions {
    pub(super) net: Arc<Net>,
    pub(super) hash_mb: usize,
    pub(super) threads: usize,
    pub(super) overhead: Duration,
    pub(super) multi_pv: usize,
    pub(super) rules: RuleSet,
    pub(super) level: Level,
    pub(super) own_book: bool,
    pub(super) book: Arc<Book>,
    pub(super) book_variety: Variety,
    pub(super) show_wdl: bool,
}

impl Default for UciOptions {
    fn default() -> UciOptions {
        UciOptions {
            net: Net::embedded(),
            hash_mb: 16,
            threads: 1,
            overhead: Duration::from_millis(10),
            multi_pv: 1,
            rules: RuleSet::Lichess,
            level: Level::FULL,
            own_book: false,
            book: Book::built_in(),
            book_variety: Variety::Tight,
            show_wdl: false,
        }
    }
}

impl UciOptions {
    /// What follows `option name` for each option.
    pub(super) fn declarations() -> Vec<String> {
        let default = UciOptions::default();
        let spin = |name: &str, default: usize, range: RangeInclusive<usize>| {
            format!(
                "{name} type spin default {default} min {} max {}",
                range.start(),
                range.end()
            )
        };
        let options = [
            spin("Hash", default.hash_mb, HASH),
            spin("Threads", default.threads, THREADS),
            spin(
                "Move Overhead",
                default.overhead.as_millis() as usize,
                OVERHEAD,
            ),
            "Ponder type check default false".to_owned(),
            spin("MultiPV", default.multi_pv, MULTI_PV),
            "UCI_Variant type combo default crazyhouse var crazyhouse".to_owned(),
            "UCI_ShowWDL type check default false".to_owned(),
            "Rules type combo default lichess var lichess var strict".to_owned(),
            spin("Level", default.level.get().into(), LEVEL),
            "OwnBook type check default false".to_owned(),
            format!("BookFile type string default {NO_FILE}"),
            "BookVariety type combo default tight var tight var wide".to_owned(),
            format!("EvalFile type string default {NO_FILE}"),
        ];
        options.into_iter().chain(tuning::declarations()).collect()
    }

    /// These options with one of them changed.
    pub(super) fn with(mut self, name: &str, value: &str) -> Result<UciOptions, UciError> {
        let bad = |expected: &str| UciError::bad_value(name, expected, value);
        let spin = |range: RangeInclusive<usize>| {
            let number = value.parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| bad(&format!("from {} to {}", range.start(), range.end())))
        };
        let check = || {
            value
                .to_ascii_lowercase()
                .parse::<bool>()
                .map_err(|_| bad("true or false"))
        };
        match name.to_ascii_lowercase().as_str() {
            "hash" => self.hash_mb = spin(HASH)?,
            "threads" => self.threads = spin(THREADS)?,
            "move overhead" => self.overhead = Duration::from_millis(spin(OVERHEAD)? as u64),
            "multipv" => self.multi_pv = spin(MULTI_PV)?,
            // UCI has no type for a fraction, so the option is declared with its whole values.
            "level" => {
                self.level = (value.parse()).map_err(|_| bad("from 1 to 8, in steps of 0.1"))?
            }
            "evalfile" if value.is_empty() || value == NO_FILE => self.net = Net::embedded(),
            "evalfile" => self.net = Arc::new(Net::read(Path::new(value))?),
            "ownbook" => self.own_book = check()?,
            "bookfile" if value.is_empty() || value == NO_FILE => self.book = Book::built_in(),
            "bookfile" => self.book = Arc::new(Book::read_over_built_in(Path::new(value))?),
            "bookvariety" if value.eq_ignore_ascii_case("tight") => {
                self.book_variety = Variety::Tight
            }
            "bookvariety" if value.eq_ignore_ascii_case("wide") => {
                self.book_variety = Variety::Wide
            }
            "bookvariety" => return Err(bad("tight or wide")),
            "uci_showwdl" => self.show_wdl = check()?,
            "rules" => self.rules = value.parse().map_err(|_| bad("lichess or strict"))?,
            // `Ponder` has no effect: declaring it tells the GUI that `go ponder` is understood.
            "ponder" => _ = check()?,
            "uci_variant" if value.eq_ignore_ascii_case("crazyhouse") => {}
            "uci_variant" => return Err(bad("crazyhouse")),
            _ if tuning::set(name, value) => {}
            _ => return Err(UciError::UnknownOption(excerpt(name))),
        }
        Ok(self)
    }
}

/// The search's parameters as options.
#[cfg(feature = "tune")]
mod tuning {
    use std::sync::atomic::Ordering::Relaxed;

    use crate::engine::params::tune::ALL;

    pub(super) fn declarations() -> impl Iterator<Item = String> {
        ALL.iter().map(|(name, value)| {
            format!(
                "{name} type spin default {} min -99999 max 99999",
                value.load(Relaxed)
            )
        })
    }

    pub(super) fn set(name: &str, value: &str) -> bool {
        let param = ALL.iter().find(|(known, _)| *known == name);
        param
            .zip(value.parse().ok())
            .map(|((_, param), value)| param.store(value, Relaxed))
            .is_some()
    }
}

#[cfg(not(feature = "tune"))]
mod tuning {
    pub(super) fn declarations() -> impl Iterator<Item = String> {
        std::iter::empty()
    }

    pub(super) fn set(_: &str, _: &str) -> bool {
        false
    }
}
