//! The SQLite database, and how rows get into it.

use std::collections::HashMap;
use std::time::Duration;

use rusqlite::{Connection, Result, TransactionBehavior, ffi, params};

use super::IndexedGame;
use super::files::{Contents, Stamp};
use crate::rules::Color;

/// The schema's version. An index of any other is rebuilt.
const VERSION: i32 = 1;
/// The bot and `dropmate stats` may write at once, and each holds the lock for one batch.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// The view that queries read: the archive's games, and the unarchived ones from
/// [`Index::include`], which only this connection sees.
const TEMPORARY_SCHEMA: &str = "
    PRAGMA temp_store = MEMORY;
    CREATE TEMP TABLE unarchived AS SELECT * FROM games WHERE FALSE;
    CREATE TEMP VIEW history AS
        SELECT * FROM games WHERE NOT is_copy AND id NOT IN (SELECT id FROM unarchived)
        UNION ALL
        SELECT * FROM unarchived;";

#[derive(Debug)]
pub struct Index {
    pub(super) connection: Connection,
    /// Whether the database was created by this open.
    pub(super) is_new: bool,
}

impl Index {
    /// Fails if the database is anything but empty or an index of this version.
    pub(super) fn new(mut connection: Connection) -> Result<Self> {
        connection.busy_timeout(BUSY_TIMEOUT)?;
        let is_empty = |connection: &Connection| -> Result<bool> {
            match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
                0 => Ok(true),
                VERSION => Ok(false),
                other => Err(rusqlite::Error::SqliteFailure(
                    ffi::Error::new(ffi::SQLITE_SCHEMA),
                    Some(format!("it has version {other}, not {VERSION}")),
                )),
            }
        };
        let is_new = is_empty(&connection)?;
        if is_new {
            // Double-checked locking: another process may be creating it too.
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if is_empty(&transaction)? {
                transaction.execute_batch(include_str!("schema.sql"))?;
                transaction.pragma_update(None, "user_version", VERSION)?;
            }
            transaction.commit()?;
        }
        connection.execute_batch(TEMPORARY_SCHEMA)?;
        Ok(Index { connection, is_new })
    }

    /// Each indexed file's stamp from when it was read.
    pub(super) fn stamps(&self) -> Result<HashMap<String, Stamp>> {
        let mut select = (self.connection).prepare("SELECT path, size, modified FROM files")?;
        let rows = select.query_map([], |row| {
            let (size, modified) = (row.get(1)?, row.get(2)?);
            Ok((row.get(0)?, Stamp { size, modified }))
        })?;
        // From a `Vec`, so that the map is sized once.
        Ok(HashMap::from_iter(rows.collect::<Result<Vec<_>>>()?))
    }

    /// Replaces all that is known of these files, in one transaction. `None` forgets a file.
    pub(super) fn replace<'a>(
        &mut self,
        files: impl IntoIterator<Item = (&'a str, Option<(Stamp, Contents)>)>,
    ) -> Result<()> {
        let transaction =
            (self.connection).transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (path, file) in files {
            for table in ["files", "problems", "games"] {
                let delete = format!("DELETE FROM {table} WHERE path = ?");
                transaction.prepare_cached(&delete)?.execute([path])?;
            }
            let Some((stamp, contents)) = file else {
                continue;
            };
            let mut add_file = transaction.prepare_cached("INSERT INTO files VALUES (?, ?, ?)")?;
            add_file.execute((path, stamp.size, stamp.modified))?;
            for cause in &contents.faults {
                let mut add = transaction.prepare_cached("INSERT INTO problems VALUES (?, ?)")?;
                add.execute((path, cause))?;
            }
            for game in &contents.games {
                insert(&transaction, "games", game, path)?;
            }
        }
        transaction.commit()
    }

    /// Makes queries count these games too, in place of the archive's copies. They go into a
    /// temporary table.
    pub fn include(&self, games: &[IndexedGame]) -> Result<()> {
        self.connection.execute("DELETE FROM unarchived", [])?;
        (games.iter().filter(|game| game.has_result()))
            .try_for_each(|game| insert(&self.connection, "unarchived", game, ""))
    }
}

fn insert(connection: &Connection, table: &str, game: &IndexedGame, path: &str) -> Result<()> {
    let values = params![
        game.id.as_str(),
        game.our_color == Color::White,
        game.us.name,
        game.us.title,
        game.us.rating,
        game.us.rating_diff,
        game.opponent.name,
        game.opponent.title,
        game.opponent.rating,
        game.opponent.rating_diff,
        game.rated,
        game.time_control,
        game.speed.to_string(),
        game.real_time,
        game.started.as_second(),
        game.ended.as_second(),
        game.result.map(|result| result.to_string()),
        game.ending,
        game.out_of_time,
        game.opening,
        game.is_against_bot(),
        path,
    ];
    let marks = "?, ".repeat(values.len());
    let insert = format!("INSERT INTO {table} VALUES ({marks}FALSE)");
    connection.prepare_cached(&insert)?.execute(values)?;
    Ok(())
}
