//! Questions to the index.

use std::ops::Range;

use jiff::Timestamp;
use rusqlite::types::{FromSqlError, Value};
use rusqlite::{OptionalExtension, Result, Row, params_from_iter};

use super::rating::RatedGame;
use super::{Index, IndexedGame, Opening, RatingHistory, ResultCounts, ResultRow, SkippedInput};
use crate::bot::scoresheet::{GameArena, GameResult, Participant};
use crate::lichess::GameId;

/// Matches by id, and by name with or without the word that Lichess adds to it. Going through the
/// ids also finds the games that were archived without their arena's name.
const IN_ARENA: &str = "arena IN (
    SELECT arena FROM games, (SELECT ? AS wanted) WHERE arena IS NOT NULL
        AND (arena = wanted OR arena_name COLLATE NOCASE IN (wanted, wanted || ' Arena')))";

/// The name in what a user gives for an opponent: `Ann`, `@Ann`, `BOT Ann` or a profile's link.
pub fn opponent_name(text: &str) -> &str {
    let text = text.trim();
    match text.split_once("/@/") {
        Some((_, path)) => path.split(['/', '?', '#']).next().unwrap_or(path),
        None => text.trim_start_matches("BOT ").trim_start_matches('@'),
    }
}

/// Which games to count. The default is all of them. Names are compared without regard to case.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Games that ended at this time or later.
    pub since: Option<Timestamp>,
    /// Games that ended before this time.
    pub until: Option<Timestamp>,
    pub opponent: Option<String>,
    /// An arena's id or name.
    pub arena: Option<String>,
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
            (IN_ARENA, self.arena.clone().into()),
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
        self.each_row("summary", filter, "", |row| summary(row, 0).map(&mut visit))
    }

    pub fn tally(&self, filter: &Filter) -> Result<ResultCounts> {
        let mut tally = ResultCounts::default();
        self.summarise(filter, |game| tally.count(Some(game.result)))?;
        Ok(tally)
    }

    /// Up to `count` opponents whose names contain `part` and more, the most frequent first.
    pub fn opponents_like(&self, part: &str, count: u32) -> Result<Vec<String>> {
        let mut select = self.connection.prepare(
            "SELECT opponent FROM history
             WHERE instr(lower(opponent), lower(?1)) AND opponent != ?1 COLLATE NOCASE
             GROUP BY opponent COLLATE NOCASE ORDER BY count(*) DESC, opponent LIMIT ?2",
        )?;
        select.query_map((part, count), |row| row.get(0))?.collect()
    }

    /// The rating history of the account that played last. Games of any other account, such as the
    /// sandbox's, are left out.
    pub fn ratings(&self) -> Result<RatingHistory> {
        let mut account = String::new();
        self.visit(&Filter::default(), 0..1, |game| account = game.us.name)?;
        self.ratings_of(&account)
    }

    pub fn ratings_of(&self, account: &str) -> Result<RatingHistory> {
        let select = "SELECT summary FROM history WHERE name COLLATE NOCASE = ?";
        let mut select = self.connection.prepare(select)?;
        let (mut rows, mut games) = (select.query([account])?, Vec::new());
        while let Some(row) = rows.next()? {
            let game = summary(row, 0)?;
            games.extend(game.rating.map(|before| RatedGame {
                started: game.started,
                ended: game.ended,
                before,
                change: game.rating_diff,
            }));
        }
        Ok(RatingHistory::of(&games))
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
    let summary = summary(row, 2)?;
    let arena = match row.get_ref(13)?.as_str_or_null()? {
        Some(id) => Some(GameArena {
            id: id.parse().map_err(FromSqlError::other)?,
            name: row.get(14)?,
        }),
        None => None,
    };
    let post_mortem = row.get_ref(15)?.as_str_or_null()?.map(serde_json::from_str);
    Ok(IndexedGame {
        id: (row.get_ref(1)?.as_str()?.parse()).map_err(FromSqlError::other)?,
        our_color: summary.our_color,
        us: Participant {
            name: row.get(3)?,
            title: row.get(4)?,
            rating: summary.rating,
            rating_diff: summary.rating_diff,
        },
        opponent: Participant {
            name: row.get(5)?,
            title: row.get(6)?,
            rating: row.get(7)?,
            rating_diff: row.get(8)?,
        },
        rated: row.get(9)?,
        arena,
        time_control: row.get(10)?,
        speed: summary.speed,
        real_time: row.get(11)?,
        started: summary.started,
        ended: summary.ended,
        result: Some(summary.result),
        ending: row.get(12)?,
        out_of_time: summary.out_of_time,
        opening: Opening {
            keys: summary.opening_keys,
            moves: summary.opening_moves.to_owned(),
        },
        post_mortem: post_mortem.transpose().map_err(FromSqlError::other)?,
    })
}

fn summary<'a>(row: &'a Row, column: usize) -> Result<ResultRow<'a>> {
    Ok(ResultRow::unpack(row.get_ref(column)?.as_blob()?).ok_or(FromSqlError::InvalidType)?)
}
