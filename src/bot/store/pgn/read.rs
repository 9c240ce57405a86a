//! Reads back what `write` wrote. It is not a general PGN reader.

use super::write::{FORMAT, SECONDS_A_DAY};
use crate::bot::view::{Eval, GameView, MoveNote, PlayerView};
use crate::lichess::{Status, TimeControl, printable};
use crate::rules::{Color, Game, Position, RuleSet};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

const MAX_TAG_CHARS: usize = 255;

pub(in crate::bot::store) fn read(text: &str) -> Option<GameView> {
    let mut lines = text.lines();
    let tags: HashMap<&str, String> = lines.by_ref().map_while(tag_pair).collect();
    let tag = |name: &str| tags.get(name).map(String::as_str);
    if tag("DropmateFormat")? != FORMAT {
        return None;
    }
    let rules = tag("Rules").map_or(Ok(RuleSet::Lichess), str::parse).ok()?;
    let start = match tag("FEN") {
        Some(fen) => Position::from_fen(fen, rules).ok()?,
        None => Position::start(rules),
    };
    let (game, notes) = movetext(start, &Vec::from_iter(lines).join(" "), tag("Result")?)?;
    let player = |side: &str| {
        Some(PlayerView {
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
    let our_color = tag("DropmateColor")?;
    Some(GameView {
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
        level: tag("DropmateLevel")?.parse().ok()?,
        game: Arc::new(game),
        notes: Arc::new(notes),
        clocks: None,
        thinking: None,
        chat: Arc::default(),
        status: Status::try_from(serde_json::Value::from(tag("DropmateStatus")?)).ok()?,
        winner: match tag("Result")? {
            "1-0" => Some(Color::White),
            "0-1" => Some(Color::Black),
            _ => None,
        },
    })
}

fn tag_pair(line: &str) -> Option<(&str, String)> {
    let (name, escaped) = line
        .strip_prefix('[')?
        .strip_suffix("\"]")?
        .split_once(" \"")?;
    let pieces = escaped
        .split("\\\\")
        .map(|piece| piece.replace("\\\"", "\""));
    Some((
        name,
        printable(&Vec::from_iter(pieces).join("\\"), MAX_TAG_CHARS),
    ))
}

/// Fails unless the text ends with the result, which detects a truncated file.
fn movetext(start: Position, text: &str, result: &str) -> Option<(Game, Vec<MoveNote>)> {
    let (mut game, mut notes) = (Game::new(start), Vec::new());
    for piece in text.trim_end().strip_suffix(result)?.split('}') {
        let (moves, comment) = piece.split_once('{').unwrap_or((piece, ""));
        for san in moves.split_whitespace().filter(|word| !word.ends_with('.')) {
            game.play(game.position().parse_san(san).ok()?).ok()?;
            notes.push(MoveNote::default());
        }
        if let Some(note) = notes.last_mut().filter(|_| !comment.is_empty()) {
            let command = |name| Some(comment.split_once(name)?.1.split_once(']')?.0);
            let mut search = command("[%eval ").unwrap_or_default().split(',');
            note.eval = search.next().and_then(eval);
            note.depth = search.next().and_then(|depth| depth.parse().ok());
            note.clock = command("[%clk ").and_then(clock);
        }
    }
    Some((game, notes))
}

fn eval(text: &str) -> Option<Eval> {
    match text.strip_prefix('#') {
        Some(moves) => moves.parse().ok().map(Eval::Mate),
        None => text.replace('.', "").parse().ok().map(Eval::Centipawns),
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
