//! The file format of self-play games. All numbers are little-endian.
//!
//! ```text
//! header  "DMGAMES" and the version byte, seed: u64, net id: u32, nodes a move: u32
//! game    plies: u16, opening plies: u8, winner: u8 (0 draw, 1 White, 2 Black),
//!         for each ply (move: u16, score: i16), CRC-32 of all that: u32
//! ```
//!
//! Games begin at the start position. A score is in centipawns for the side that makes the move,
//! and 0 in the opening. A file that was cut short loses only its last game.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use dropmate::rules::{Color, Move};

pub const EXTENSION: &str = "games";
const MAGIC: &[u8; 7] = b"DMGAMES";
const VERSION: u8 = 1;
const HEADER_BYTES: usize = 24;
/// Mates are stored as plus or minus this.
pub const MATE_SCORE: i16 = 32_000;

/// All that a shard's games depend on, besides the engine's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub seed: u64,
    pub net_id: u32,
    pub nodes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The first plies, which were not searched.
    pub opening_plies: u8,
    pub winner: Option<Color>,
    pub plies: Vec<(Move, i16)>,
}

impl Header {
    fn encode(&self) -> Vec<u8> {
        [
            &MAGIC[..],
            &[VERSION],
            &self.seed.to_le_bytes(),
            &self.net_id.to_le_bytes(),
            &self.nodes.to_le_bytes(),
        ]
        .concat()
    }

    fn decode(bytes: &[u8]) -> Result<Header> {
        ensure!(
            bytes.starts_with(MAGIC) && bytes.len() >= HEADER_BYTES,
            "it is not a self-play shard"
        );
        ensure!(
            bytes[7] == VERSION,
            "it has format version {}, and this build reads {VERSION}",
            bytes[7]
        );
        Ok(Header {
            seed: u64::from_le_bytes(bytes[8..16].try_into()?),
            net_id: u32::from_le_bytes(bytes[16..20].try_into()?),
            nodes: u32::from_le_bytes(bytes[20..24].try_into()?),
        })
    }
}

impl Record {
    fn encode(&self) -> Vec<u8> {
        let mut bytes = (self.plies.len() as u16).to_le_bytes().to_vec();
        bytes.extend([
            self.opening_plies,
            self.winner.map_or(0, |color| color as u8 + 1),
        ]);
        for (mv, score) in &self.plies {
            bytes.extend(
                mv.bits()
                    .to_le_bytes()
                    .into_iter()
                    .chain(score.to_le_bytes()),
            );
        }
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// The game at the start of `bytes` and its length in bytes; none if it is not all there.
    fn decode(bytes: &[u8]) -> Result<Option<(Record, usize)>> {
        let Some(&[low, high, opening_plies, winner]) = bytes.first_chunk() else {
            return Ok(None);
        };
        let length = 8 + 4 * usize::from(u16::from_le_bytes([low, high]));
        let Some((body, checksum)) = bytes.get(..length).and_then(<[u8]>::split_last_chunk) else {
            return Ok(None);
        };
        ensure!(
            crc32fast::hash(body) == u32::from_le_bytes(*checksum),
            "its checksum is wrong"
        );
        let ply = |b: &[u8]| {
            (
                Move::from_bits(u16::from_le_bytes([b[0], b[1]])),
                i16::from_le_bytes([b[2], b[3]]),
            )
        };
        let winner = winner
            .checked_sub(1)
            .map(|index| Color::ALL[usize::from(index & 1)]);
        Ok(Some((
            Record {
                opening_plies,
                winner,
                plies: body[4..].chunks(4).map(ply).collect(),
            },
            length,
        )))
    }
}

pub struct Shard {
    pub header: Header,
    pub games: Vec<Record>,
    /// Where the last whole game ends.
    end: usize,
}

impl Shard {
    pub fn read(path: &Path) -> Result<Shard> {
        let read = || {
            let bytes = fs::read(path)?;
            let mut shard = Shard {
                header: Header::decode(&bytes)?,
                games: Vec::new(),
                end: HEADER_BYTES,
            };
            while let Some((game, length)) = Record::decode(&bytes[shard.end..])
                .with_context(|| format!("the game at byte {} is damaged", shard.end))?
            {
                shard.games.push(game);
                shard.end += length;
            }
            anyhow::Ok(shard)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

/// Appends games to a shard.
pub struct Writer(File);

impl Writer {
    /// Starts a shard or goes on with it, and says how many games it holds.
    pub fn open(path: &Path, header: Header) -> Result<(Writer, u64)> {
        if !path.exists() {
            crate::files::write_atomically(path, &header.encode())?;
        }
        let file = File::options()
            .append(true)
            .open(path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        file.try_lock()
            .with_context(|| format!("another run is writing {}", path.display()))?;
        let shard = Shard::read(path)?;
        if shard.header != header {
            bail!(
                "{} was begun with {:?}, not {header:?}: use another seed or folder",
                path.display(),
                shard.header
            );
        }
        file.set_len(shard.end as u64)?;
        Ok((Writer(file), shard.games.len() as u64))
    }

    pub fn append(&mut self, game: &Record) -> Result<()> {
        self.0
            .write_all(&game.encode())
            .context("cannot write a game")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: Header = Header {
        seed: 5,
        net_id: 6,
        nodes: 7,
    };

    fn two_games(path: &Path) -> Record {
        let game = Record {
            opening_plies: 1,
            winner: Some(Color::Black),
            plies: vec![(Move::from_bits(796), -30); 3],
        };
        let (mut writer, _) = Writer::open(path, HEADER).unwrap();
        writer
            .append(&game)
            .and_then(|()| writer.append(&game))
            .unwrap();
        game
    }

    #[test]
    fn a_shard_cut_anywhere_in_its_last_game_loses_only_that() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.games");
        let game = two_games(&path);
        let whole = fs::read(&path).unwrap();
        for cut in 1..=game.encode().len() {
            fs::write(&path, &whole[..whole.len() - cut]).unwrap();
            assert_eq!(
                Shard::read(&path).unwrap().games,
                std::slice::from_ref(&game)
            );
            let (mut writer, games) = Writer::open(&path, HEADER).unwrap();
            writer.append(&game).unwrap();
            assert_eq!((games, fs::read(&path).unwrap()), (1, whole.clone()));
        }
    }

    #[test]
    fn damage_and_foreign_shards_are_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.games");
        two_games(&path);
        let refusal = |header| format!("{:#}", Writer::open(&path, header).err().unwrap());
        assert!(
            refusal(Header {
                net_id: 9,
                ..HEADER
            })
            .contains("was begun with")
        );
        let mut bytes = fs::read(&path).unwrap();
        bytes[HEADER_BYTES + 5] ^= 1;
        fs::write(&path, &bytes).unwrap();
        assert!(refusal(HEADER).contains("byte 24 is damaged"));
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}
