-- The index of the archive. Any change here, or to what a column means, raises VERSION in index.rs.

CREATE TABLE files (
    path TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE problems (
    path TEXT NOT NULL,
    cause TEXT NOT NULL
);
CREATE INDEX problems_by_path ON problems (path);

-- Times are seconds since the epoch. A column that names no side is about the bot.
CREATE TABLE games (
    id TEXT NOT NULL,
    as_white INTEGER NOT NULL,
    name TEXT NOT NULL,
    title TEXT,
    rating INTEGER,
    rating_diff INTEGER,
    opponent TEXT NOT NULL,
    opponent_title TEXT,
    opponent_rating INTEGER,
    opponent_rating_diff INTEGER,
    rated INTEGER NOT NULL,
    time_control TEXT NOT NULL,
    speed TEXT NOT NULL,
    real_time INTEGER NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    result TEXT NOT NULL,
    ending TEXT NOT NULL,
    out_of_time INTEGER NOT NULL,
    opening TEXT,
    against_bot INTEGER NOT NULL,
    path TEXT NOT NULL,
    is_copy INTEGER NOT NULL
);
CREATE INDEX games_by_id ON games (id, path);
CREATE INDEX games_by_path ON games (path);
CREATE INDEX games_by_end ON games (ended, started, id);

-- Deduplication: of a game in several files the first by path counts, whichever was read first.
CREATE TRIGGER mark_copies AFTER INSERT ON games BEGIN
    UPDATE games SET is_copy = 1
    WHERE id = new.id
        AND rowid != (SELECT rowid FROM games WHERE id = new.id ORDER BY path, rowid LIMIT 1);
END;
CREATE TRIGGER promote_copy AFTER DELETE ON games BEGIN
    UPDATE games SET is_copy = 0
    WHERE rowid = (SELECT rowid FROM games WHERE id = old.id ORDER BY path, rowid LIMIT 1);
END;
