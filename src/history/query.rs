//! Questions to the index.

use std::ops::Range;

use jiff::Timestamp;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{OptionalExtension, Result, Row, named_params};
use serde::Deserialize;
use serde::de::value::{Error as ValueError, StrDeserializer};

use super::rating::RatedGame;
use super::{Entry, Index, Problem, RatingHistory, Tally};
use crate::bot::view::{GameResult, PlayerView};
use crate::lichess::{GameId, Speed};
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
}

const MATCHING: &str = "
    FROM history
    WHERE (:since IS NULL OR ended >= :since)
        AND (:until IS NULL OR ended < :until)
        AND (:opponent IS NULL OR opponent = :opponent COLLATE NOCASE)
        AND (:part IS NULL OR instr(lower(opponent), lower(:part)))
        AND (:rated IS NULL OR rated = :rated)
        AND (:bots IS NULL OR against_bot = :bots)";

impl Index {
    /// Visits these places in the list of matching games, which has the latest end first.
    pub fn visit(
        &self,
        filter: &Filter,
        places: Range<u32>,
        mut visit: impl FnMut(Entry),
    ) -> Result<()> {
        let (limit, offset) = (places.len(), places.start);
        let select = format!(
            "SELECT * {MATCHING} ORDER BY ended DESC, started DESC, id DESC \
             LIMIT {limit} OFFSET {offset}"
        );
        self.each_row(&select, filter, |row| entry(row).map(&mut visit))
    }

    pub fn tally(&self, filter: &Filter) -> Result<Tally> {
        let mut tally = Tally::default();
        self.each_row(&format!("SELECT result {MATCHING}"), filter, |row| {
            row.get(0).map(|result| tally.count(Some(result)))
        })?;
        Ok(tally)
    }

    /// The rating of the account that played last. Another's, such as the sandbox's in a
    /// rehearsal, is no part of its course.
    pub fn ratings(&self) -> Result<RatingHistory> {
        let mut select = self.connection.prepare(
            "SELECT started, ended, rating, rating_diff FROM history
             WHERE rating IS NOT NULL AND name COLLATE NOCASE =
                 (SELECT name FROM history ORDER BY ended DESC, started DESC, id DESC LIMIT 1)",
        )?;
        let games = select.query_map([], |row| {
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

    pub(super) fn problems(&self) -> Result<Vec<Problem>> {
        let mut select =
            (self.connection).prepare("SELECT path, cause FROM problems ORDER BY path, rowid")?;
        let rows = select.query_map([], |row| {
            let (path, cause) = (row.get(0)?, row.get(1)?);
            Ok(Problem { path, cause })
        })?;
        rows.collect()
    }

    fn each_row(
        &self,
        select: &str,
        filter: &Filter,
        mut take: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let mut select = self.connection.prepare(select)?;
        let mut rows = select.query(named_params! {
            ":since": filter.since.map(Timestamp::as_second),
            ":until": filter.until.map(Timestamp::as_second),
            ":opponent": filter.opponent,
            ":part": filter.opponent_contains,
            ":rated": filter.rated,
            ":bots": filter.against_bots,
        })?;
        while let Some(row) = rows.next()? {
            take(row)?;
        }
        Ok(())
    }
}

/// Columns are taken by their place in `schema.sql`, as a look-up by name is a linear search.
fn entry(row: &Row) -> Result<Entry> {
    let player = |first: usize| -> Result<PlayerView> {
        Ok(PlayerView {
            name: row.get(first)?,
            title: row.get(first + 1)?,
            rating: row.get(first + 2)?,
            rating_diff: row.get(first + 3)?,
        })
    };
    Ok(Entry {
        id: row.get(0)?,
        our_color: if row.get(1)? {
            Color::White
        } else {
            Color::Black
        },
        us: player(2)?,
        opponent: player(6)?,
        rated: row.get(10)?,
        time_control: row.get(11)?,
        speed: row.get(12)?,
        real_time: row.get(13)?,
        started: timestamp(row, 14)?,
        ended: timestamp(row, 15)?,
        result: Some(row.get(16)?),
        ending: row.get(17)?,
        out_of_time: row.get(18)?,
        opening: row.get(19)?,
    })
}

fn timestamp(row: &Row, column: usize) -> Result<Timestamp> {
    let seconds = row.get(column)?;
    Timestamp::from_second(seconds)
        .map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, seconds))
}

impl FromSql for GameId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str()?.parse().map_err(FromSqlError::other)
    }
}

impl FromSql for Speed {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Speed::deserialize(StrDeserializer::<ValueError>::new(value.as_str()?))
            .map_err(FromSqlError::other)
    }
}

impl FromSql for GameResult {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        match value.as_str()? {
            "won" => Ok(Self::Won),
            "drawn" => Ok(Self::Drawn),
            "lost" => Ok(Self::Lost),
            _ => Err(FromSqlError::InvalidType),
        }
    }
}
