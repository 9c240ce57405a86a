//! Questions to the index.

use std::ops::Range;

use jiff::Timestamp;
use rusqlite::types::{FromSqlError, Value};
use rusqlite::{OptionalExtension, Result, Row, params_from_iter};
use serde::de::DeserializeOwned;
use serde::de::value::{Error as ValueError, StrDeserializer};

use super::rating::RatedGame;
use super::{Index, IndexedGame, RatingHistory, ResultCounts, ResultRow, SkippedInput};
use crate::bot::scoresheet::{GameResult, Participant};
use crate::lichess::GameId;
use crate::rules::Color;

/// Which games to count. The default is all of them. Names are compared without regard to case.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Games that ended at this time or later.
    pub since: Option<Timestamp>,
    /// Games that ended before this time.
    pub until: Option<Timestamp>,
    pub opponent: Option<String>,
    /// Any part of the opponent's name.
    pub opponent_contains: Option<String>,
    pub rated: Option<bool>,
    pub against_bots: Option<bool>,
    pub result: Option<GameResult>,
}

impl Filter {
    /// The conditions that are set, each with its parameter. Leaving out the others lets SQLite use
    /// its index for a period.
    fn conditions(&self) -> (Vec<&'static str>, Vec<Value>) {
        let seconds = |time: Option<Timestamp>| Value::from(time.map(Timestamp::as_second));
        let result = self.result.map(|result| result.to_string());
        let all = [
            ("ended >= ?", seconds(self.since)),
            ("ended < ?", seconds(self.until)),
            ("opponent = ? COLLATE NOCASE", self.opponent.clone().into()),
            (
                "instr(lower(opponent), lower(?))",
                self.opponent_contains.clone().into(),
            ),
            ("rated = ?", self.rated.into()),
            ("against_bot = ?", self.against_bots.into()),
            ("result = ?", result.into()),
        ];
        all.into_iter()
            .filter(|(_, value)| *value != Value::Null)
            .unzip()
    }
}

impl Index {
    /// Visits the matching games at the offsets `places`, with the game that ended last at offset
    /// 0.
    pub fn visit(
        &self,
        filter: &Filter,
        places: Range<u32>,
        mut visit: impl FnMut(IndexedGame),
    ) -> Result<()> {
        let (limit, offset) = (places.len(), places.start);
        let order =
            format!("ORDER BY ended DESC, started DESC, id DESC LIMIT {limit} OFFSET {offset}");
        self.each_row("*", filter, &order, |row| entry(row).map(&mut visit))
    }

    /// Visits all matching games, in no order. For many games it is far faster than [`Self::visit`].
    pub fn summarise(&self, filter: &Filter, mut visit: impl FnMut(ResultRow<'_>)) -> Result<()> {
        let columns = "as_white, rating_diff, opponent, against_bot, speed, ended, result, \
                       out_of_time, opening";
        self.each_row(columns, filter, "", |row| {
            visit(ResultRow {
                our_color: color(row, 0)?,
                rating_diff: row.get(1)?,
                opponent: row.get_ref(2)?.as_str()?,
                against_bot: row.get(3)?,
                speed: from_text(row, 4)?,
                ended: timestamp(row, 5)?,
                result: result(row, 6)?,
                out_of_time: row.get(7)?,
                opening: row.get_ref(8)?.as_str_or_null()?,
            });
            Ok(())
        })
    }

    pub fn tally(&self, filter: &Filter) -> Result<ResultCounts> {
        let mut tally = ResultCounts::default();
        self.each_row("result", filter, "", |row| {
            result(row, 0).map(|result| tally.count(Some(result)))
        })?;
        Ok(tally)
    }

    /// The rating history of the account that played last. Games of any other account, such as the
    /// sandbox's, are left out.
    pub fn ratings(&self) -> Result<RatingHistory> {
        let mut account = String::new();
        self.visit(&Filter::default(), 0..1, |game| account = game.us.name)?;
        self.ratings_of(&account)
    }

    pub fn ratings_of(&self, account: &str) -> Result<RatingHistory> {
        let mut select = self.connection.prepare(
            "SELECT started, ended, rating, rating_diff FROM history
             WHERE rating IS NOT NULL AND name COLLATE NOCASE = ?",
        )?;
        let games = select.query_map([account], |row| {
            Ok(RatedGame {
                started: timestamp(row, 0)?,
                ended: timestamp(row, 1)?,
                before: row.get(2)?,
                change: row.get(3)?,
            })
        })?;
        Ok(RatingHistory::of(&games.collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn path_of(&self, id: &GameId) -> Result<Option<String>> {
        let select = "SELECT path FROM games WHERE id = ? AND NOT is_copy";
        (self
            .connection
            .query_row(select, [id.as_str()], |row| row.get(0)))
        .optional()
    }

    pub(super) fn problems(&self) -> Result<Vec<SkippedInput>> {
        let mut select =
            (self.connection).prepare("SELECT path, cause FROM problems ORDER BY path, rowid")?;
        let rows = select.query_map([], |row| {
            let (path, cause) = (row.get(0)?, row.get(1)?);
            Ok(SkippedInput { path, cause })
        })?;
        rows.collect()
    }

    fn each_row(
        &self,
        columns: &str,
        filter: &Filter,
        order: &str,
        mut take: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let (conditions, values) = filter.conditions();
        let matching = [&["TRUE"], &conditions[..]].concat().join(" AND ");
        let select = format!("SELECT {columns} FROM history WHERE {matching} {order}");
        let mut select = self.connection.prepare(&select)?;
        let mut rows = select.query(params_from_iter(values))?;
        while let Some(row) = rows.next()? {
            take(row)?;
        }
        Ok(())
    }
}

/// Columns are taken by their place in `schema.sql`, as a look-up by name is a linear search.
fn entry(row: &Row) -> Result<IndexedGame> {
    let player = |first: usize| -> Result<Participant> {
        Ok(Participant {
            name: row.get(first)?,
            title: row.get(first + 1)?,
            rating: row.get(first + 2)?,
            rating_diff: row.get(first + 3)?,
        })
    };
    Ok(IndexedGame {
        id: from_text(row, 0)?,
        our_color: color(row, 1)?,
        us: player(2)?,
        opponent: player(6)?,
        rated: row.get(10)?,
        time_control: row.get(11)?,
        speed: from_text(row, 12)?,
        real_time: row.get(13)?,
        started: timestamp(row, 14)?,
        ended: timestamp(row, 15)?,
        result: Some(result(row, 16)?),
        ending: row.get(17)?,
        out_of_time: row.get(18)?,
        opening: row.get(19)?,
    })
}

fn color(row: &Row, as_white: usize) -> Result<Color> {
    Ok(if row.get(as_white)? {
        Color::White
    } else {
        Color::Black
    })
}

fn timestamp(row: &Row, column: usize) -> Result<Timestamp> {
    let seconds = row.get(column)?;
    Timestamp::from_second(seconds)
        .map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, seconds))
}

/// A value that is stored as the text that serde gives it.
fn from_text<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    let text = row.get_ref(column)?.as_str()?;
    T::deserialize(StrDeserializer::<ValueError>::new(text))
        .map_err(|error| FromSqlError::other(error).into())
}

fn result(row: &Row, column: usize) -> Result<GameResult> {
    match row.get_ref(column)?.as_str()? {
        "won" => Ok(GameResult::Won),
        "drawn" => Ok(GameResult::Drawn),
        "lost" => Ok(GameResult::Lost),
        _ => Err(FromSqlError::InvalidType.into()),
    }
}
