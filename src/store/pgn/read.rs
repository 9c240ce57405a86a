//! Reads back what `write` wrote.

use super::write::{FORMAT, SECONDS_A_DAY};
use crate::bot::scoresheet::{BetterMove, MoveNote, Participant, Scoresheet};
use crate::engine::Score;
use crate::lichess::{Status, TimeControl, printable};
use crate::pgn::{RawGame, RawMove, Reader, command};
use crate::rules::{Color, Position};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

const MAX_TAG_CHARS: usize = 255;

pub(in crate::store) fn read(text: &str) -> Option<Scoresheet> {
    from_raw(&Reader::new(text.as_bytes()).next()?.ok()?)
}

/// `None` unless `write` wrote the game, and it is whole.
pub fn from_raw(raw: &RawGame) -> Option<Scoresheet> {
    let tags: HashMap<&str, String> = (raw.tags.iter())
        .map(|(name, value)| (name, printable(value, MAX_TAG_CHARS)))
        .collect();
    let tag = |name: &str| tags.get(name).map(String::as_str);
    if tag("DropmateFormat")? != FORMAT {
        return None;
    }
    // A file that was cut short does not end with its result.
    if raw.result? != tag("Result")? {
        return None;
    }
    let game = raw.replay().ok()?;
    let notes = raw.moves.iter().zip(game.positions()).map(note).collect();
    let player = |side: &str| {
        Some(Participant {
            name: tag(side)?.to_owned(),
            title: tag(&format!("{side}Title")).map(str::to_owned),
            rating: tag(&format!("{side}Elo")).and_then(|elo| elo.parse().ok()),
            rating_diff: tag(&format!("{side}RatingDiff")).and_then(|diff| diff.parse().ok()),
        })
    };
    let moment = |date: &str, time: &str| {
        let text = format!("{}T{}Z", tag(date)?.replace('.', "-"), tag(time)?);
        text.parse::<jiff::Timestamp>().ok()?.try_into().ok()
    };
    let level = tag("DropmateLevel")?.parse().ok()?;
    let our_color = tag("DropmateColor")?;
    Some(Scoresheet {
        id: tag("GameId")?.parse().ok()?,
        white: player("White")?,
        black: player("Black")?,
        our_color: Color::ALL
            .into_iter()
            .find(|color| color.to_string() == our_color)?,
        rated: tag("Event")?.starts_with("Rated"),
        time_control: time_control(tag("TimeControl")?).unwrap_or_default(),
        created_at: moment("UTCDate", "UTCTime")?,
        ended_at: moment("EndDate", "EndTime"),
        level,
        lowest_level: tag("DropmateLowestLevel").map_or(Some(level), |text| text.parse().ok())?,
        takebacks: tag("DropmateTakebacks").map_or(Some(0), |text| text.parse().ok())?,
        game: Arc::new(game),
        notes: Arc::new(notes),
        status: Status::try_from(serde_json::Value::from(tag("DropmateStatus")?)).ok()?,
        winner: match tag("Result")? {
            "1-0" => Some(Color::White),
            "0-1" => Some(Color::Black),
            _ => None,
        },
    })
}

fn note((mv, position): (&RawMove, &Position)) -> MoveNote {
    let argument = |name| mv.comments.iter().find_map(|text| command(text, name));
    let mut search = argument("eval").unwrap_or_default().split(',');
    MoveNote {
        eval: search.next().and_then(eval),
        depth: search.next().and_then(|depth| depth.parse().ok()),
        clock: argument("clk").and_then(clock),
        advice: argument("advice").and_then(|text| advice(text, position)),
    }
}

fn advice(text: &str, position: &Position) -> Option<BetterMove> {
    let (san, outcome) = text.split_once(',')?;
    Some(BetterMove {
        mv: position.parse_san(san).ok()?,
        mates: outcome == "wins",
    })
}

fn eval(text: &str) -> Option<Score> {
    match text.strip_prefix('#') {
        Some(moves) => moves.parse().ok().map(Score::Mate),
        None => text.replace('.', "").parse().ok().map(Score::Centipawns),
    }
}

fn clock(text: &str) -> Option<Duration> {
    let add = |sum: f64, part: &str| Some(sum * 60.0 + part.parse::<f64>().ok()?);
    let seconds = text.split(':').try_fold(0.0, add)?;
    Some(Duration::from_millis((seconds * 1000.0).round() as u64))
}

fn time_control(text: &str) -> Option<TimeControl> {
    if text == "-" {
        return Some(TimeControl::Unlimited);
    }
    if let Some(seconds) = text.strip_prefix("1/") {
        let days = (seconds.parse::<u64>().ok()? / SECONDS_A_DAY)
            .try_into()
            .ok()?;
        return Some(TimeControl::Correspondence { days });
    }
    let seconds = |text: &str| Some(Duration::from_secs(text.parse::<u32>().ok()?.into()));
    let (limit, increment) = text.split_once('+')?;
    let (limit, increment) = (seconds(limit)?, seconds(increment)?);
    Some(TimeControl::Clock { limit, increment })
}
