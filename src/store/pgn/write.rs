//! Writes a game as PGN.

use crate::bot::scoresheet::{GameResult, MoveNote, Scoresheet, StudyOutcome};
use crate::engine::Score;
use crate::engine::turning_point::TurningPoint;
use crate::lichess::{Status, TimeControl};
use crate::rules::{Color, Game, Pgn};
use jiff::Timestamp;
use std::time::SystemTime;

/// The version of our own tags, all of which begin with `Dropmate`.
pub(super) const FORMAT: &str = "1";
/// The name of a chat line's tag, which its number follows.
pub(super) const CHAT_TAG: &str = "DropmateChat";
pub(super) const SECONDS_A_DAY: u64 = 86_400;

/// The game, followed by an empty line, so that files can be joined. `site` is the server's URL.
pub fn write(sheet: &Scoresheet, site: &str) -> String {
    let start = timestamp(sheet.created_at);
    let mode = if sheet.rated { "Rated" } else { "Casual" };
    let arena_name = sheet.arena.as_ref().and_then(|arena| arena.name.clone());
    let has_arena_name = arena_name.is_some();
    let event = arena_name.unwrap_or_else(|| format!("{mode} Crazyhouse game"));
    let mut pgn = Pgn::new(&sheet.game)
        .tag("Event", event)
        .tag("Site", format!("{site}/{}", sheet.id))
        .tag("Date", start.strftime("%Y.%m.%d"))
        .tag("Round", "-")
        .tag("GameId", &sheet.id)
        .tag("UTCDate", start.strftime("%Y.%m.%d"))
        .tag("UTCTime", start.strftime("%H:%M:%S"))
        .tag("TimeControl", time_control(sheet.time_control))
        .tag("Termination", termination(sheet.status));
    if let Some(end) = sheet.ended_at.map(timestamp) {
        pgn = pgn
            .tag("EndDate", end.strftime("%Y.%m.%d"))
            .tag("EndTime", end.strftime("%H:%M:%S"));
    }
    for (side, color) in [("White", Color::White), ("Black", Color::Black)] {
        let player = sheet.player(color);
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
        .tag("DropmateColor", sheet.our_color)
        .tag("DropmateLevel", sheet.level)
        .tag("DropmateStatus", sheet.status.key());
    if sheet.lowest_level != sheet.level {
        pgn = pgn.tag("DropmateLowestLevel", sheet.lowest_level);
    }
    if sheet.level_since > 0 {
        pgn = pgn.tag("DropmateLevelSince", sheet.level_since);
    }
    if sheet.is_auto_level {
        pgn = pgn.tag("DropmateLevelMode", "auto");
    }
    if sheet.hints > 0 {
        pgn = pgn.tag("DropmateHints", sheet.hints);
    }
    if sheet.takebacks > 0 {
        pgn = pgn.tag("DropmateTakebacks", sheet.takebacks);
    }
    if let Some(arena) = &sheet.arena {
        pgn = pgn.tag("DropmateArena", &arena.id);
    }
    if has_arena_name {
        pgn = pgn.tag("DropmateMode", mode);
    }
    if let Some(outcome) = sheet.study {
        pgn = pgn.tag("DropmateStudy", study(outcome));
    }
    // Chat goes into tags, since a program would take a `[%clk]` in a comment for a command.
    for (line, number) in sheet.chat.iter().zip(1..) {
        let text = format!("{} {}: {}", line.room.key(), line.username, line.text);
        pgn = pgn.tag(&format!("{CHAT_TAG}{number}"), text);
    }
    pgn = match sheet.result() {
        None | Some(GameResult::Aborted) => pgn.tag("Result", "*"),
        Some(_) => pgn.result(sheet.winner),
    };
    for (index, text) in sheet.notes.iter().map(comment).enumerate() {
        if !text.is_empty() {
            pgn = pgn.comment(index, text);
        }
    }
    if let Some(point) = sheet.turning_point()
        && let Some(text) = advice(point, &sheet.game)
    {
        let text = format!("{} {text}", comment(&sheet.notes[point.ply]));
        pgn = (pgn.comment(point.ply, text.trim_start()))
            .suffix(point.ply, "?")
            .variation(point.ply, &[point.better]);
    }
    format!("{pgn}\n")
}

/// The advice as an embedded `[%advice]` command, which `read` parses, and a sentence for people.
fn advice(point: TurningPoint, game: &Game) -> Option<String> {
    let ([_, better], sentence) = (point.sans(game)?, point.describe(game)?);
    let outcome = if point.mates { "wins" } else { "holds" };
    Some(format!("[%advice {better},{outcome}] {sentence}"))
}

/// `unchanged`, `ply 14` or `ply 14: g1f3`, with plies counted from 1.
fn study(outcome: StudyOutcome) -> String {
    match outcome {
        StudyOutcome::Unchanged => "unchanged".to_owned(),
        StudyOutcome::Deviates { ply, instead } => {
            let instead = instead.map_or(String::new(), |mv| format!(": {mv}"));
            format!("ply {}{instead}", ply + 1)
        }
    }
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
    let book = note.is_book.then(|| "[%book]".to_owned());
    Vec::from_iter([book, eval, clock].into_iter().flatten()).join(" ")
}
