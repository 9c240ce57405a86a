//! The report for a terminal.

use std::fmt::{self, Formatter};
use std::iter;

use super::report::{Loss, Performance, Rating, StatsReport};

const SPARKLINE: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// A table's heading and rows.
type Section = (&'static str, Vec<TableRow>);
/// A label, its figures, and any text that follows them.
type TableRow = (String, Performance, String);

impl fmt::Display for StatsReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Some(account), Some(first), Some(last)) =
            (&self.account, &self.first_game, &self.last_game)
        else {
            return f.write_str("No games.");
        };
        let Performance { games, tally, .. } = self.score;
        let noun = if games == 1 { "game" } else { "games" };
        let (first, last) = (minute(first), minute(last));
        writeln!(f, "{account}: {games} {noun}, {first} to {last} UTC\n")?;
        let (points, percent) = (tally.points(), self.score.percent().unwrap_or_default());
        write!(
            f,
            "Score    {points} of {games} ({percent:.1}%): {} won, {} drawn, {} lost ({} on time)",
            tally.won, tally.drawn, tally.lost, self.lost_on_time
        )?;
        if let Some(rating) = &self.rating {
            write!(f, "\n{rating}")?;
        }
        write_tables(f, &self.sections())?;
        write_losses(f, &self.latest_losses)
    }
}

impl StatsReport {
    fn sections(&self) -> [Section; 4] {
        let speeds =
            (self.speeds.iter()).map(|row| (row.speed.to_string(), row.score, String::new()));
        let opponents = self.opponents.iter().flat_map(|row| {
            let kind = if row.bot { " (bot)" } else { "" };
            let total = (format!("{}{kind}", row.name), row.score, String::new());
            iter::once(total).chain(by_color("  as ", row.white, row.black))
        });
        let openings = (self.openings.iter()).map(|row| {
            (
                format!("as {}", row.color),
                row.score,
                format!("  {}", row.moves),
            )
        });
        [
            ("Colour", by_color("", self.white, self.black).collect()),
            ("Speed", speeds.collect()),
            ("Most frequent opponents", opponents.collect()),
            ("Openings that cost most", openings.collect()),
        ]
    }
}

fn by_color(
    prefix: &str,
    white: Performance,
    black: Performance,
) -> impl Iterator<Item = TableRow> {
    let colors = [("white", white), ("black", black)].into_iter();
    (colors.filter(|(_, score)| score.games > 0))
        .map(move |(color, score)| (format!("{prefix}{color}"), score, String::new()))
}

impl fmt::Display for Rating {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (low, high) = (i64::from(self.lowest), i64::from(self.highest));
        write!(
            f,
            "Rating   {} ({:+} in 7 days, {:+} in 30), lowest {low}, highest {high}",
            self.latest, self.change_7_days, self.change_30_days
        )?;
        if low == high {
            return Ok(());
        }
        let bars = self.trend.iter().map(|point| {
            let height =
                (i64::from(point.rating) - low) * SPARKLINE.len() as i64 / (high - low + 1);
            SPARKLINE[height as usize]
        });
        let bars = String::from_iter(bars);
        write!(f, "\nTrend    {} {bars} {}", self.first, self.latest)
    }
}

/// The tables share their columns.
fn write_tables(f: &mut Formatter<'_>, sections: &[Section]) -> fmt::Result {
    let labels = sections.iter().flat_map(|(_, rows)| rows);
    let headings = sections.iter().map(|(heading, _)| heading.len());
    let width = (labels
        .map(|(label, ..)| label.chars().count() + 2)
        .chain(headings))
    .max();
    let width = width.unwrap_or_default();
    for (heading, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        write!(
            f,
            "\n\n{heading:width$}   Games     Won   Drawn    Lost   Score  Rating"
        )?;
        for (label, score, after) in rows {
            let (label, Performance { games, tally, .. }) = (format!("  {label}"), score);
            let percent = score.percent().unwrap_or_default();
            let change = (score.rating_change).map_or("-".into(), |change| format!("{change:+}"));
            write!(
                f,
                "\n{label:width$} {games:7} {:7} {:7} {:7} {percent:6.1}% {change:>7}{after}",
                tally.won, tally.drawn, tally.lost
            )?;
        }
    }
    Ok(())
}

fn write_losses(f: &mut Formatter<'_>, losses: &[Loss]) -> fmt::Result {
    if !losses.is_empty() {
        write!(f, "\n\nLatest losses, with scores from the bot's side")?;
    }
    for loss in losses {
        write!(
            f,
            "\n  {}  {}  {}",
            minute(&loss.ended),
            loss.id,
            loss.opponent
        )?;
        if let Some(rating) = loss.opponent_rating {
            write!(f, " ({rating})")?;
        }
        let mode = if loss.rated { "rated" } else { "casual" };
        write!(
            f,
            ", as {}, {} {mode}, {}",
            loss.color, loss.time_control, loss.ending
        )?;
        if let Some(change) = loss.rating_change {
            write!(f, ", {change:+}")?;
        }
        if let Some(id) = &loss.arena {
            match &loss.arena_name {
                Some(name) => write!(f, ", in {name}")?,
                None => write!(f, ", in arena {id}")?,
            }
        }
        if let Some(why) = &loss.why {
            write!(f, "\n    {why}")?;
        }
    }
    Ok(())
}

/// `2027-01-15 08:00`, of a time in RFC 3339.
fn minute(time: &str) -> String {
    let without_seconds = time.rsplit_once(':').map_or(time, |(start, _)| start);
    without_seconds.replace('T', " ")
}
