//! Reads back what `write` wrote.

use super::write::{CHAT_TAG, FORMAT, SECONDS_A_DAY};
use crate::bot::scoresheet::{
    BetterMove, GameArena, MAX_CHAT_LINES, MoveNote, Participant, Scoresheet, StudyOutcome,
};
use crate::engine::Score;
use crate::lichess::{ChatLine, Room, Status, TimeControl, printable};
use crate::pgn::{RawGame, RawMove, Reader};
use crate::rules::{Color, Game, Position};
use std::sync::Arc;
use std::time::Duration;

const MAX_TAG_CHARS: usize = 255;

pub(in crate::store) fn read(text: &str) -> Option<Scoresheet> {
    from_raw(&Reader::new(text.as_bytes()).next()?.ok()?)
}

/// `None` unless `write` wrote the game, and it is whole.
pub fn from_raw(raw: &RawGame) -> Option<Scoresheet> {
    let tag = |name: &str| raw.tags.get(name);
    let text = |name: &str| Some(printable(tag(name)?, MAX_TAG_CHARS));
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
            name: text(side)?,
            title: text(&format!("{side}Title")),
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
    // If there is a `DropmateMode` tag, `Event` is the arena's name. Otherwise `Event` says whether
    // the game was rated.
    let mode = tag("DropmateMode");
    let arena = tag("DropmateArena").and_then(|id| {
        let (id, name) = (id.parse().ok()?, mode.and_then(|_| text("Event")));
        Some(GameArena { id, name })
    });
    let chat = (raw.tags.iter())
        .filter(|(name, _)| name.starts_with(CHAT_TAG))
        .filter_map(|(_, line)| chat_line(line));
    Some(Scoresheet {
        id: tag("GameId")?.parse().ok()?,
        white: player("White")?,
        black: player("Black")?,
        our_color: Color::ALL
            .into_iter()
            .find(|color| color.to_string() == our_color)?,
        rated: mode.or(tag("Event"))?.starts_with("Rated"),
        arena,
        time_control: time_control(tag("TimeControl")?).unwrap_or_default(),
        created_at: moment("UTCDate", "UTCTime")?,
        ended_at: moment("EndDate", "EndTime"),
        level,
        lowest_level: tag("DropmateLowestLevel").map_or(Some(level), |text| text.parse().ok())?,
        level_since: tag("DropmateLevelSince").map_or(Some(0), |text| text.parse().ok())?,
        is_auto_level: tag("DropmateLevelMode") == Some("auto"),
        hints: tag("DropmateHints").map_or(Some(0), |text| text.parse().ok())?,
        takebacks: tag("DropmateTakebacks").map_or(Some(0), |text| text.parse().ok())?,
        chat: Arc::new(chat.take(MAX_CHAT_LINES).collect()),
        study: tag("DropmateStudy").and_then(|text| study(text, &game)),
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

fn chat_line(line: &str) -> Option<ChatLine> {
    let (room, line) = line.split_once(' ')?;
    let (username, text) = line.split_once(": ")?;
    let rooms = [Room::Player, Room::Spectator];
    Some(ChatLine {
        room: rooms.into_iter().find(|known| known.key() == room)?,
        username: printable(username, MAX_TAG_CHARS),
        text: printable(text, MAX_TAG_CHARS),
    })
}

fn study(text: &str, game: &Game) -> Option<StudyOutcome> {
    if text == "unchanged" {
        return Some(StudyOutcome::Unchanged);
    }
    let mut parts = text.strip_prefix("ply ")?.split(": ");
    let ply = parts.next()?.parse::<usize>().ok()?.checked_sub(1)?;
    let position = game.positions()[..game.moves().len()].get(ply)?;
    let instead = parts.next().and_then(|uci| position.parse_uci(uci).ok());
    Some(StudyOutcome::Deviates { ply, instead })
}

/// Reads the embedded commands in one pass, since an archive has millions of them.
fn note((mv, position): (&RawMove, &Position)) -> MoveNote {
    let mut note = MoveNote::default();
    let commands = (mv.comments.iter().flat_map(|text| text.split(['['])))
        .filter_map(|text| Some(cut(text.strip_prefix('%')?, b']')?.0));
    for command in commands {
        let (name, argument) = cut(command, b' ').unwrap_or((command, ""));
        let argument = argument.trim();
        match name {
            "book" => note.is_book = true,
            "clk" => note.clock = clock(argument),
            "eval" => {
                let (score, depth) = cut(argument, b',').unwrap_or((argument, ""));
                (note.eval, note.depth) = (eval(score), depth.parse().ok());
            }
            "advice" => note.advice = advice(argument, position),
            _ => {}
        }
    }
    note
}

/// Like `str::split_once` for an ASCII separator, but several times as fast on short texts.
fn cut(text: &str, separator: u8) -> Option<(&str, &str)> {
    let place = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..place], &text[place + 1..]))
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
        None => (text.parse::<f64>().ok())
            .map(|pawns| Score::Centipawns((100.0 * pawns).round() as i32)),
    }
}

/// The argument of a `[%clk]` command.
pub fn clock(text: &str) -> Option<Duration> {
    let add = |sum: f64, part: &str| Some(sum * 60.0 + part.parse::<f64>().ok()?);
    let seconds = text.split([':']).try_fold(0.0, add)?;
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
