//! A Lichess bot and UCI engine for crazyhouse.
