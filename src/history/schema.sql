-- The index of the archive. Any change here, or to what a column means, raises VERSION in index.rs.

CREATE TABLE files (
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;

-- A checksum is the sum of the stamps of the folder's files.
CREATE TABLE folders (
    folder TEXT PRIMARY KEY,
    checksum INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE problems (
    path TEXT NOT NULL,
    cause TEXT NOT NULL
);
CREATE INDEX problems_by_path ON problems (path);

-- Times are seconds since the epoch. A column that names no side is about the bot.
-- The columns that every query reads come first, since SQLite decodes a row only as far as it must.
CREATE TABLE games (
    is_copy INTEGER NOT NULL,
    id TEXT NOT NULL,
    -- A ResultRow, packed.
    summary BLOB NOT NULL,
    name TEXT NOT NULL,
    title TEXT,
    opponent TEXT NOT NULL,
    opponent_title TEXT,
    opponent_rating INTEGER,
    opponent_rating_diff INTEGER,
    rated INTEGER NOT NULL,
    time_control TEXT NOT NULL,
    real_time INTEGER NOT NULL,
    ending TEXT NOT NULL,
    arena TEXT,
    arena_name TEXT,
    -- JSON.
    post_mortem TEXT,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    result TEXT NOT NULL,
    against_bot INTEGER NOT NULL,
    path TEXT NOT NULL
);
CREATE INDEX games_by_id ON games (id, path);
CREATE INDEX games_by_path ON games (path);
CREATE INDEX games_by_end ON games (ended, started, id);
CREATE INDEX games_by_arena ON games (arena, arena_name) WHERE arena IS NOT NULL;

-- Deduplication: of a game in several files the first by path counts, whichever was read first.
CREATE TRIGGER mark_copies AFTER INSERT ON games
WHEN EXISTS (SELECT 1 FROM games WHERE id = new.id AND rowid != new.rowid) BEGIN
    UPDATE games SET is_copy = 1
    WHERE id = new.id
        AND rowid != (SELECT rowid FROM games WHERE id = new.id ORDER BY path, rowid LIMIT 1);
END;
CREATE TRIGGER promote_copy AFTER DELETE ON games BEGIN
    UPDATE games SET is_copy = 0
    WHERE rowid = (SELECT rowid FROM games WHERE id = old.id ORDER BY path, rowid LIMIT 1);
END;
