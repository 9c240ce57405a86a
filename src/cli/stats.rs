//! `dropmate stats`: the bot's record, from the archive.

use super::failure::Failure;
use super::{indexing, links};
use crate::bot::scoresheet::GameResult;
use crate::history::{Filter, GameHistory, Index, SkippedInput, opponent_name};
use crate::stats::{Collector, Latest, Period, StatsReport};
use crate::store::AccountFiles;
use clap::Args;
use jiff::Timestamp;
use serde::Serialize;

const NAMED_PROBLEMS: usize = 5;

#[derive(Debug, Args)]
pub(super) struct StatsOptions {
    /// Only games that ended then or later: 2027-01-15, 2027-01 (both UTC), or 12h, 7d, 4w ago
    #[arg(long, value_name = "WHEN", value_parser = period)]
    since: Option<Period>,
    /// Only games that ended by then; a day or a month is included
    #[arg(long, value_name = "WHEN", value_parser = period)]
    until: Option<Period>,
    /// Only games against this user
    #[arg(long, value_name = "USER")]
    opponent: Option<String>,
    /// Only games in this arena: its id, its link or its name
    #[arg(long, value_name = "ARENA", value_parser = arena)]
    arena: Option<String>,
    /// Only rated games
    #[arg(long, conflicts_with = "casual")]
    rated: bool,
    /// Only casual games
    #[arg(long)]
    casual: bool,
    /// Only games against people
    #[arg(long, conflicts_with = "bots")]
    people: bool,
    /// Only games against bots
    #[arg(long)]
    bots: bool,
    /// How many opponents, openings and losses to list
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn period(text: &str) -> Result<Period, &'static str> {
    Period::parse(text, Timestamp::now())
}

/// The id in a link. Any other text may be an id or a name.
fn arena(text: &str) -> Result<String, String> {
    match links::arena(text) {
        Ok(id) => Ok(id.to_string()),
        Err(error) if text.contains("://") => Err(error),
        Err(_) => Ok(text.trim().to_owned()),
    }
}

impl StatsOptions {
    fn filter(&self) -> Result<Filter, Failure> {
        let since = self.since.map(|period| period.start);
        let until = self.until.map(|period| period.end);
        if since
            .zip(until)
            .is_some_and(|(since, until)| since >= until)
        {
            return Err(Failure::usage("--since must be earlier than --until"));
        }
        Ok(Filter {
            since,
            until,
            opponent: (self.opponent.as_deref()).map(|text| opponent_name(text).to_owned()),
            arena: self.arena.clone(),
            rated: (self.rated || self.casual).then_some(self.rated),
            against_bots: (self.bots || self.people).then_some(self.bots),
            result: None,
        })
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    report: &'a StatsReport,
    left_out: &'a [SkippedInput],
}

fn latest(index: &Index, filter: &Filter, losses: usize) -> rusqlite::Result<Latest> {
    let mut latest = Latest::default();
    index.visit(filter, 0..1, |game| latest.game = Some(game))?;
    let lost = Filter {
        result: Some(GameResult::Lost),
        ..filter.clone()
    };
    let places = 0..losses.try_into().unwrap_or(u32::MAX);
    index.visit(&lost, places, |game| latest.losses.push(game))?;
    Ok(latest)
}

pub(super) fn run(files: &AccountFiles, options: &StatsOptions) -> Result<(), Failure> {
    let directory = files.settings.archive_directory.as_ref().ok_or_else(|| {
        Failure::setup("the settings keep no archive; see archive.enabled and archive.directory")
    })?;
    let (filter, now) = (options.filter()?, Timestamp::now());
    let mut history = GameHistory::of_account(files);
    let outcome = history.read(indexing::progress(), |index| {
        let mut collector = Collector::new(options.top);
        index.summarise(&filter, |game| collector.add(game))?;
        let latest = latest(index, &filter, options.top)?;
        let ratings = match &latest.game {
            Some(game) => index.ratings_of(&game.us.name)?,
            None => index.ratings()?,
        };
        let end = filter.until.map_or(now, |until| until.min(now));
        let ratings = ratings.until(filter.until);
        let report = collector.finish(latest, ratings, filter.since, end);
        let is_empty = report.games() == 0 && index.tally(&Filter::default())?.games() == 0;
        Ok((report, is_empty))
    });
    let (report, is_empty) = outcome.map_err(Failure::other)?;
    let left_out = history.left_out();
    if options.json {
        let json = Json {
            report: &report,
            left_out,
        };
        say!(
            "{}",
            serde_json::to_string_pretty(&json).map_err(Failure::other)?
        );
    } else if is_empty {
        say!("The archive at {} has no games yet.", directory.display());
    } else if report.games() == 0 {
        say!("No game in the archive passes these filters.");
    } else {
        say!("{report}");
    }
    for problem in left_out.iter().take(NAMED_PROBLEMS) {
        say_err!("warning: left out {}/{problem}", directory.display());
    }
    if let Some(more @ 1..) = left_out.len().checked_sub(NAMED_PROBLEMS) {
        say_err!("warning: left out {more} more; --json lists them all");
    }
    if let Some(error) = history.file_error() {
        say_err!("warning: every run reads the whole archive, because {error}");
    }
    Ok(())
}
