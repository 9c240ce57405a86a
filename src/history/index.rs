//! The SQLite database, and how rows get into it.

use std::collections::HashMap;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, Result, Statement, ToSql, TransactionBehavior, ffi};

use super::IndexedGame;
use super::files::Contents;
use super::listing::Stamp;

/// The schema's version. An index of any other is rebuilt.
const VERSION: i32 = 2;
/// The bot and `dropmate stats` may write at once, and each holds the lock for one batch.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// The columns of `games` after `is_copy`.
const GAME_COLUMNS: usize = 20;
/// Four times SQLite's default, so that a scan of all games makes fewer system calls.
const PAGE_BYTES: u32 = 16_384;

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
            connection.pragma_update(None, "page_size", PAGE_BYTES)?;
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

    /// The checksum of each folder that has an indexed file.
    pub(super) fn checksums(&self) -> Result<HashMap<String, i64>> {
        let select = "SELECT folder, checksum FROM folders WHERE checksum != 0";
        let mut select = self.connection.prepare(select)?;
        select.query_map([], |row| row.try_into())?.collect()
    }

    /// The stamps that a folder's files had when they were read, by name.
    pub(super) fn stamps(&self, folder: &str) -> Result<HashMap<String, Stamp>> {
        let select = "SELECT name, stamp FROM files WHERE folder = ?";
        let mut select = self.connection.prepare_cached(select)?;
        select.query_map([folder], |row| row.try_into())?.collect()
    }

    /// Replaces all that is known of these files, in one transaction. `None` forgets a file.
    pub(super) fn replace<'a>(
        &mut self,
        files: impl IntoIterator<Item = (&'a str, Option<(Stamp, Contents)>)>,
    ) -> Result<()> {
        let mut files = files.into_iter().peekable();
        if files.peek().is_none() {
            return Ok(());
        }
        let transaction =
            (self.connection).transaction_with_behavior(TransactionBehavior::Immediate)?;
        replace_files(&transaction, files)?;
        transaction.commit()
    }

    /// Makes queries count these games too, in place of the archive's copies. They go into a
    /// temporary table.
    pub fn include(&self, games: &[IndexedGame]) -> Result<()> {
        self.connection.execute("DELETE FROM unarchived", [])?;
        let mut insert = prepare_insert(&self.connection, "unarchived")?;
        (games.iter()).try_for_each(|game| insert_game(&mut insert, game, ""))
    }
}

fn replace_files<'a>(
    connection: &Connection,
    files: impl Iterator<Item = (&'a str, Option<(Stamp, Contents)>)>,
) -> Result<()> {
    let mut find_file =
        connection.prepare("SELECT stamp FROM files WHERE folder = ? AND name = ?")?;
    let mut add_file = connection.prepare("INSERT INTO files VALUES (?, ?, ?)")?;
    let mut add_problem = connection.prepare("INSERT INTO problems VALUES (?, ?)")?;
    let mut add_game = prepare_insert(connection, "games")?;
    let mut checksum_changes: HashMap<&str, i64> = HashMap::new();
    for (path, file) in files {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let change = checksum_changes.entry(folder).or_default();
        let known = find_file.query_row((folder, name), |row| row.get::<_, Stamp>(0));
        if let Some(stamp) = known.optional()? {
            *change -= stamp;
            let delete = |statement| connection.prepare_cached(statement);
            delete("DELETE FROM files WHERE folder = ? AND name = ?")?.execute((folder, name))?;
            delete("DELETE FROM problems WHERE path = ?")?.execute([path])?;
            delete("DELETE FROM games WHERE path = ?")?.execute([path])?;
        }
        let Some((stamp, contents)) = file else {
            continue;
        };
        *change += stamp;
        add_file.execute((folder, name, stamp))?;
        for cause in &contents.faults {
            add_problem.execute((path, cause))?;
        }
        for game in &contents.games {
            insert_game(&mut add_game, game, path)?;
        }
    }
    let mut add_to_checksum = connection.prepare(
        "INSERT INTO folders VALUES (?1, ?2) ON CONFLICT DO UPDATE SET checksum = checksum + ?2",
    )?;
    (checksum_changes.into_iter()).try_for_each(|change| add_to_checksum.execute(change).map(drop))
}

/// `OR FAIL` spares SQLite a journal for each statement. A failure ends the whole transaction.
fn prepare_insert<'a>(connection: &'a Connection, table: &str) -> Result<Statement<'a>> {
    let marks = ", ?".repeat(GAME_COLUMNS);
    connection.prepare(&format!(
        "INSERT OR FAIL INTO {table} VALUES (FALSE{marks})"
    ))
}

/// A game without a result gets no row.
fn insert_game(insert: &mut Statement, game: &IndexedGame, path: &str) -> Result<()> {
    let Some(summary) = game.summary() else {
        return Ok(());
    };
    let post_mortem = game.post_mortem.as_ref().map(serde_json::to_string);
    let values: [&dyn ToSql; GAME_COLUMNS] = [
        &game.id.as_str(),
        &summary.pack(),
        &game.us.name,
        &game.us.title,
        &game.opponent.name,
        &game.opponent.title,
        &game.opponent.rating,
        &game.opponent.rating_diff,
        &game.rated,
        &game.time_control,
        &game.real_time,
        &game.ending,
        &game.arena.as_ref().map(|arena| arena.id.as_str()),
        &game.arena.as_ref().and_then(|arena| arena.name.as_deref()),
        &post_mortem.and_then(|json| json.ok()),
        &game.started.as_second(),
        &game.ended.as_second(),
        &summary.result.to_string(),
        &summary.against_bot,
        &path,
    ];
    insert.execute(&values[..]).map(drop)
}
