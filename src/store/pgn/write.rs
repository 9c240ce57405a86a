//! Writes a game as PGN.

use crate::bot::record::{GameResult, MoveNote, Scoresheet};
use crate::engine::Score;
use crate::engine::turning_point::TurningPoint;
use crate::lichess::{Status, TimeControl};
use crate::rules::{Color, Game, Pgn};
use jiff::Timestamp;
use std::time::SystemTime;

/// The version of our own tags, all of which begin with `Dropmate`.
pub(super) const FORMAT: &str = "1";
pub(super) const SECONDS_A_DAY: u64 = 86_400;

/// The game, followed by an empty line, so that files can be joined. `site` is the server's URL.
pub fn write(view: &Scoresheet, site: &str) -> String {
    let start = timestamp(view.created_at);
    let mode = if view.rated { "Rated" } else { "Casual" };
    let mut pgn = Pgn::new(&view.game)
        .tag("Event", format!("{mode} Crazyhouse game"))
        .tag("Site", format!("{site}/{}", view.id))
        .tag("Date", start.strftime("%Y.%m.%d"))
        .tag("Round", "-")
        .tag("GameId", &view.id)
        .tag("UTCDate", start.strftime("%Y.%m.%d"))
        .tag("UTCTime", start.strftime("%H:%M:%S"))
        .tag("TimeControl", time_control(view.time_control))
        .tag("Termination", termination(view.status));
    if let Some(end) = view.ended_at.map(timestamp) {
        pgn = pgn
            .tag("EndDate", end.strftime("%Y.%m.%d"))
            .tag("EndTime", end.strftime("%H:%M:%S"));
    }
    for (side, color) in [("White", Color::White), ("Black", Color::Black)] {
        let player = view.player(color);
        pgn = pgn.tag(side, &player.name);
        if let Some(rating) = player.rating {
            pgn = pgn.tag(&format!("{side}Elo"), rating);
        }
        if let Some(diff) = player.rating_diff {
            pgn = pgn.tag(&format!("{side}RatingDiff"), format!("{diff:+}"));
        }
        if let Some(title) = &player.title {
            pgn = pgn.tag(&format!("{side}Title"), title);
        }
    }
    pgn = pgn
        .tag("DropmateFormat", FORMAT)
        .tag("DropmateColor", view.our_color)
        .tag("DropmateLevel", view.level)
        .tag("DropmateStatus", view.status.key());
    if view.lowest_level != view.level {
        pgn = pgn.tag("DropmateLowestLevel", view.lowest_level);
    }
    if view.takebacks > 0 {
        pgn = pgn.tag("DropmateTakebacks", view.takebacks);
    }
    pgn = match view.result() {
        None | Some(GameResult::Aborted) => pgn.tag("Result", "*"),
        Some(_) => pgn.result(view.winner),
    };
    for (index, text) in view.notes.iter().map(comment).enumerate() {
        if !text.is_empty() {
            pgn = pgn.comment(index, text);
        }
    }
    if let Some(point) = view.turning_point()
        && let Some(text) = advice(point, &view.game)
    {
        let text = format!("{} {text}", comment(&view.notes[point.ply]));
        pgn = (pgn.comment(point.ply, text.trim_start()))
            .suffix(point.ply, "?")
            .variation(point.ply, &[point.better]);
    }
    format!("{pgn}\n")
}

/// A command to read back, and a sentence for people.
fn advice(point: TurningPoint, game: &Game) -> Option<String> {
    let ([_, better], sentence) = (point.sans(game)?, point.describe(game)?);
    let outcome = if point.mates { "wins" } else { "holds" };
    Some(format!("[%advice {better},{outcome}] {sentence}"))
}

pub(in crate::store) fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::try_from(time).unwrap_or_default()
}

fn time_control(control: TimeControl) -> String {
    match control {
        TimeControl::Clock { limit, increment } => {
            format!("{}+{}", limit.as_secs(), increment.as_secs())
        }
        TimeControl::Correspondence { days } => format!("1/{}", u64::from(days) * SECONDS_A_DAY),
        TimeControl::Unlimited => "-".into(),
        TimeControl::Unknown => "?".into(),
    }
}

fn termination(status: Status) -> &'static str {
    match status {
        Status::Created | Status::Started => "Unterminated",
        Status::Mate | Status::Resign | Status::Stalemate | Status::Draw => "Normal",
        Status::OutOfTime => "Time forfeit",
        Status::Aborted | Status::Left | Status::NoStart => "Abandoned",
        Status::Cheat => "Rules infraction",
        Status::Other => "Adjudication",
    }
}

fn comment(note: &MoveNote) -> String {
    let eval = note.eval.map(|eval| {
        let depth = note
            .depth
            .map_or(String::new(), |depth| format!(",{depth}"));
        match eval {
            Score::Centipawns(score) => format!("[%eval {:.2}{depth}]", f64::from(score) / 100.0),
            Score::Mate(moves) => format!("[%eval #{moves}{depth}]"),
        }
    });
    let clock = note.clock.map(|time| {
        let (seconds, tenths) = (time.as_secs(), time.subsec_millis() / 100);
        let (hours, minutes, seconds) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        format!("[%clk {hours}:{minutes:02}:{seconds:02}.{tenths}]")
    });
    Vec::from_iter(eval.into_iter().chain(clock)).join(" ")
}
