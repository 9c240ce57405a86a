//! The file format of self-play games. All numbers are little-endian.
//!
//! ```text
//! header  "DMGAMES" and the version byte, seed: u64, net id: u32, nodes a move: u32,
//!         the build's name: 32 bytes of text padded with zeros, leaves a move: u16,
//!         nodes a leaf: u16, CRC-32 of all that: u32
//! game    plies: u16, opening plies: u8, winner: u8 (0 draw, 1 White, 2 Black),
//!         variation plies: u16, for each ply (move: u16, score: i16),
//!         for each variation ply (parent: u16, move: u16, score: i16), CRC-32 of all that: u32
//! ```
//!
//! That is version 3. Version 2 has no leaves and no variations, and in version 1 the header also
//! ends after the nodes.
//!
//! Games begin at the start position. A move has its target in bits 0-5 and its origin in bits 6-11
//! (a1 is 0 and b1 is 1; a drop repeats its target; castling names the king's squares), and in bits
//! 12-15 its kind: 0 plain, 1 castling, 2 en passant, 4-7 promotion to N, B, R, Q, and 8-12 drop of
//! P, N, B, R, Q. A score is in centipawns for the side that makes the move, 32,000 either way for
//! a mate, and 0 in the opening.
//!
//! A variation ply is made in the position that `parent` numbers: first come those before each ply
//! of the game, then those after each variation ply. Its score is for the side to move after it, or
//! -32,768 if that position was not searched.
//!
//! A truncated file loses only its last game. Bad bytes count as truncation, not damage, if no
//! whole game follows them and they are no longer than a game. Trailing zeros are allowed beyond
//! that length, since a power cut leaves them in place of unwritten blocks.

mod game;
mod header;

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::files;
pub use game::{MATE_SCORE, MAX_VARIATION_PLIES, SelfPlayGame, VariationPly, stored_score};
pub use header::{ShardHeader, VERSION, this_build};

pub const EXTENSION: &str = "games";

pub struct Shard {
    /// None if the file ends within its header.
    pub header: Option<ShardHeader>,
    pub games: Vec<SelfPlayGame>,
    /// The byte offset at which the last whole game ends.
    end: usize,
}

impl Shard {
    pub fn read(path: &Path) -> Result<Shard> {
        let read = || {
            let bytes = fs::read(path)?;
            let (header, length) = ShardHeader::decode(&bytes)?.unzip();
            let version = header.as_ref().map_or(VERSION, |header| header.version);
            let mut shard = Shard {
                header,
                games: Vec::new(),
                end: length.unwrap_or(bytes.len()),
            };
            let mut rest = &bytes[shard.end..];
            while let Some((game, length)) = SelfPlayGame::decode(rest, version) {
                shard.games.push(game);
                shard.end += length;
                rest = &rest[length..];
            }
            ensure!(
                is_cut_short(rest, version),
                "the game at byte {} is damaged",
                shard.end
            );
            if shard.header.is_none() {
                eprintln!("{}: it ends within its header", path.display());
            } else if !rest.is_empty() {
                eprintln!(
                    "{}: the last {} bytes hold no whole game",
                    path.display(),
                    rest.len()
                );
            }
            anyhow::Ok(shard)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

/// Whether the bytes after the last whole game could be left by a write that was cut off.
fn is_cut_short(rest: &[u8], version: u8) -> bool {
    rest.iter()
        .skip(game::max_bytes(rest, version))
        .all(|&byte| byte == 0)
        && (0..rest.len()).all(|skip| SelfPlayGame::decode(&rest[skip..], version).is_none())
}

/// The shard files among `paths` and in the folders among them, sorted and without duplicates.
pub fn paths(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut shards = Vec::new();
    for path in paths {
        if path.is_dir() {
            for entry in
                fs::read_dir(path).with_context(|| format!("cannot list {}", path.display()))?
            {
                shards.extend(
                    Some(entry?.path())
                        .filter(|path| path.extension().is_some_and(|end| end == EXTENSION)),
                );
            }
        } else {
            shards.push(path.clone());
        }
    }
    shards.sort();
    shards.dedup();
    Ok(shards)
}

/// Appends games to a shard.
pub struct ShardWriter(File);

impl ShardWriter {
    /// Creates or resumes a shard that is to hold `games` games, and returns how many it holds
    /// already. Only the build named in its header may add games.
    pub fn open(path: &Path, header: &ShardHeader, games: u64) -> Result<(ShardWriter, u64)> {
        let file = files::open_to_append(path, &header.encode())?;
        let shard = Shard::read(path)?;
        let found = shard
            .header
            .as_ref()
            .context("the header was not written")?;
        ensure!(
            (found.version, &found.build) == (header.version, &header.build)
                || shard.games.len() as u64 >= games,
            "{} was begun by another build of the lab ({}): use that build, or another seed or folder",
            path.display(),
            found.build.as_deref().unwrap_or("0.1.0")
        );
        let moves = |header: &ShardHeader| (header.seed, header.net_id, header.nodes);
        let leaves = |header: &ShardHeader| (header.leaves, header.leaf_nodes);
        ensure!(
            moves(found) == moves(header) && (found.version < 3 || leaves(found) == leaves(header)),
            "{} was begun with net {:08x}, {} nodes a move and {} leaves of {} nodes: use those, or another seed or folder",
            path.display(),
            found.net_id,
            found.nodes,
            found.leaves,
            found.leaf_nodes
        );
        file.set_len(shard.end as u64)?;
        Ok((ShardWriter(file), shard.games.len() as u64))
    }

    pub fn append(&mut self, game: &SelfPlayGame) -> Result<()> {
        self.0
            .write_all(&game.encode())
            .context("cannot write a game")
    }
}

#[cfg(test)]
mod tests;
