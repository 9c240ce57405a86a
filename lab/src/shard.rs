//! The file format of self-play games. All numbers are little-endian.
//!
//! ```text
//! header  "DMGAMES" and the version byte, seed: u64, net id: u32, nodes a move: u32
//! game    plies: u16, opening plies: u8, winner: u8 (0 draw, 1 White, 2 Black),
//!         for each ply (move: u16, score: i16), CRC-32 of all that: u32
//! ```
//!
//! Games begin at the start position. A move has its target in bits 0-5 and its origin in bits 6-11
//! (a1 is 0 and b1 is 1; a drop repeats its target; castling names the king's squares), and in bits
//! 12-15 its kind: 0 plain, 1 castling, 2 en passant, 4-7 promotion to N, B, R, Q, and 8-12 drop of
//! P, N, B, R, Q. A score is in centipawns for the side that makes the move, 32,000 either way for a
//! mate, and 0 in the opening.
//!
//! A file that was cut short loses only its last game. Bad bytes count as such a cut only if no
//! whole game follows them.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use dropmate::rules::{Color, LICHESS_MAX_PLIES, Move, Position, RuleSet};

pub const EXTENSION: &str = "games";
const MAGIC: &[u8; 7] = b"DMGAMES";
const VERSION: u8 = 1;
const HEADER_BYTES: usize = 24;
/// Mates are stored as plus or minus this.
pub const MATE_SCORE: i16 = 32_000;

/// All that a shard's games depend on, besides the engine's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShardHeader {
    pub seed: u64,
    pub net_id: u32,
    pub nodes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GameRecord {
    /// The first plies, which were not searched.
    pub opening_plies: u8,
    pub winner: Option<Color>,
    pub plies: Vec<(Move, i16)>,
}

impl ShardHeader {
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

    /// None if the file was cut short within its header.
    fn decode(bytes: &[u8]) -> Result<Option<ShardHeader>> {
        ensure!(
            bytes.starts_with(MAGIC) || MAGIC.starts_with(bytes),
            "it is not a self-play shard"
        );
        if bytes.len() < HEADER_BYTES {
            return Ok(None);
        }
        ensure!(
            bytes[7] == VERSION,
            "it has format version {}, and this build reads {VERSION}",
            bytes[7]
        );
        Ok(Some(ShardHeader {
            seed: u64::from_le_bytes(bytes[8..16].try_into()?),
            net_id: u32::from_le_bytes(bytes[16..20].try_into()?),
            nodes: u32::from_le_bytes(bytes[20..24].try_into()?),
        }))
    }
}

impl GameRecord {
    /// Each position with the move made there and its score, up to any illegal move.
    #[inline(always)]
    pub fn replay(&self) -> impl Iterator<Item = (Position, Move, i16)> {
        let start = Position::start(RuleSet::Lichess);
        self.plies.iter().scan(start, |position, &(mv, score)| {
            let next = position.play(mv).ok()?;
            Some((std::mem::replace(position, next), mv, score))
        })
    }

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

    /// The game at the start of `bytes` and its length in bytes; none unless it is whole and sound.
    fn decode(bytes: &[u8]) -> Option<(GameRecord, usize)> {
        let &[low, high, opening_plies, winner] = bytes.first_chunk()?;
        let plies = usize::from(u16::from_le_bytes([low, high]));
        let length = 8 + 4 * plies;
        let (body, checksum) = bytes.get(..length)?.split_last_chunk()?;
        if plies > LICHESS_MAX_PLIES + 1 || crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let ply = |b: &[u8]| {
            (
                Move::from_bits(u16::from_le_bytes([b[0], b[1]])),
                i16::from_le_bytes([b[2], b[3]]),
            )
        };
        let winner = winner
            .checked_sub(1)
            .map(|index| Color::ALL[usize::from(index & 1)]);
        Some((
            GameRecord {
                opening_plies,
                winner,
                plies: body[4..].chunks(4).map(ply).collect(),
            },
            length,
        ))
    }
}

pub struct Shard {
    /// None if the file was cut short within it.
    pub header: Option<ShardHeader>,
    pub games: Vec<GameRecord>,
    /// Where the last whole game ends.
    end: usize,
}

impl Shard {
    pub fn read(path: &Path) -> Result<Shard> {
        let read = || {
            let bytes = fs::read(path)?;
            let mut shard = Shard {
                header: ShardHeader::decode(&bytes)?,
                games: Vec::new(),
                end: HEADER_BYTES,
            };
            let mut rest = bytes.get(HEADER_BYTES..).unwrap_or_default();
            while let Some((game, length)) = GameRecord::decode(rest) {
                shard.games.push(game);
                shard.end += length;
                rest = &rest[length..];
            }
            ensure!(
                (0..rest.len()).all(|skip| GameRecord::decode(&rest[skip..]).is_none()),
                "the game at byte {} is damaged",
                shard.end
            );
            if !rest.is_empty() {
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

/// Appends games to a shard.
pub struct ShardWriter(File);

impl ShardWriter {
    /// Starts a shard or goes on with it, and says how many games it holds.
    pub fn open(path: &Path, header: ShardHeader) -> Result<(ShardWriter, u64)> {
        let file = crate::files::open_to_append(path, &header.encode())?;
        let shard = Shard::read(path)?;
        ensure!(
            shard.header == Some(header),
            "{} was begun with another net or node count than {header:?}: use another seed or folder",
            path.display()
        );
        file.set_len(shard.end as u64)?;
        Ok((ShardWriter(file), shard.games.len() as u64))
    }

    pub fn append(&mut self, game: &GameRecord) -> Result<()> {
        self.0
            .write_all(&game.encode())
            .context("cannot write a game")
    }
}

#[cfg(test)]
mod tests {
    use dropmate::rules::Game;

    use super::*;

    const HEADER: ShardHeader = ShardHeader {
        seed: 5,
        net_id: 6,
        nodes: 7,
    };

    fn two_games(path: &Path) -> GameRecord {
        let game = GameRecord {
            opening_plies: 1,
            winner: Some(Color::Black),
            plies: vec![(Move::from_bits(796), -30); 3],
        };
        let (mut writer, _) = ShardWriter::open(path, HEADER).unwrap();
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
            let (mut writer, games) = ShardWriter::open(&path, HEADER).unwrap();
            writer.append(&game).unwrap();
            assert_eq!((games, fs::read(&path).unwrap()), (1, whole.clone()));
        }
    }

    #[test]
    fn damage_and_foreign_shards_are_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.games");
        let game = two_games(&path);
        let refusal = |header| format!("{:#}", ShardWriter::open(&path, header).err().unwrap());
        assert!(
            refusal(ShardHeader {
                net_id: 9,
                ..HEADER
            })
            .contains("was begun with")
        );
        let whole = fs::read(&path).unwrap();
        for bit in 0..8 * game.encode().len() {
            let mut bytes = whole.clone();
            bytes[HEADER_BYTES + bit / 8] ^= 1 << (bit % 8);
            fs::write(&path, &bytes).unwrap();
            assert!(refusal(HEADER).contains("byte 24 is damaged"));
            assert_eq!(fs::read(&path).unwrap(), bytes);
        }
    }

    #[test]
    fn a_cut_header_or_a_tail_of_zeros_is_only_a_cut() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.games");
        two_games(&path);
        let whole = fs::read(&path).unwrap();
        let zeroed = [&whole[..whole.len() - 6], &[0; 4096]].concat();
        for (bytes, games) in [(&whole[..0], 0), (&whole[..13], 0), (&zeroed, 1)] {
            fs::write(&path, bytes).unwrap();
            assert_eq!(Shard::read(&path).unwrap().games.len() as u64, games);
            assert_eq!(ShardWriter::open(&path, HEADER).unwrap().1, games);
            assert!(whole.starts_with(&fs::read(&path).unwrap()));
        }
    }

    /// The bytes are spelt out from the layout above, with a move of every kind.
    #[test]
    fn a_shard_of_version_1_opens() {
        let moves = [
            ("e2e4", 0x031c),
            ("g8f6", 0x0fad),
            ("e4e5", 0x0724),
            ("d7d5", 0x0ce3),
            ("e5d6", 0x292b),
            ("e7e6", 0x0d2c),
            ("d6c7", 0x0af2),
            ("f8e7", 0x0f74),
            ("c7b8n", 0x4cb9),
            ("e8g8", 0x1f3e),
            ("N@a3", 0x9410u16),
        ];
        let mut game = vec![11, 0, 2, 2];
        for (_, bits) in moves {
            game.extend(bits.to_le_bytes().into_iter().chain([0xe2, 0xff]));
        }
        let header = b"DMGAMES\x01\x05\0\0\0\0\0\0\0\x06\0\0\0\x07\0\0\0";
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(
            &file,
            [&header[..], &game, &crc32fast::hash(&game).to_le_bytes()].concat(),
        )
        .unwrap();

        let played = Game::from_uci(
            Position::start(RuleSet::Lichess),
            &moves.map(|(uci, _)| uci).join(" "),
        )
        .unwrap();
        let expected = GameRecord {
            opening_plies: 2,
            winner: Some(Color::Black),
            plies: played.moves().iter().map(|&mv| (mv, -30)).collect(),
        };
        let shard = Shard::read(file.path()).unwrap();
        assert_eq!((shard.header, shard.games), (Some(HEADER), vec![expected]));
    }
}
