//! The file format of self-play games. All numbers are little-endian.
//!
//! ```text
//! header  "DMGAMES" and the version byte, seed: u64, net id: u32, nodes a move: u32,
//!         the build's name: 32 bytes of text padded with zeros, CRC-32 of all that: u32
//! game    plies: u16, opening plies: u8, winner: u8 (0 draw, 1 White, 2 Black),
//!         for each ply (move: u16, score: i16), CRC-32 of all that: u32
//! ```
//!
//! That is version 2. In version 1, which is still read, the header ends after the nodes.
//!
//! Games begin at the start position. A move has its target in bits 0-5 and its origin in bits 6-11
//! (a1 is 0 and b1 is 1; a drop repeats its target; castling names the king's squares), and in bits
//! 12-15 its kind: 0 plain, 1 castling, 2 en passant, 4-7 promotion to N, B, R, Q, and 8-12 drop of
//! P, N, B, R, Q. A score is in centipawns for the side that makes the move, 32,000 either way for
//! a mate, and 0 in the opening.
//!
//! A truncated file loses only its last game. Bad bytes count as truncation, not damage, if no
//! whole game follows them and they are no longer than a game. Trailing zeros are allowed beyond
//! that length, since a power cut leaves them in place of unwritten blocks.

use std::{
    env,
    fs::{self, File},
    io::Write,
    iter,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use dropmate::rules::{Color, LICHESS_MAX_PLIES, Move, Position, RuleSet};

use crate::files;

pub const EXTENSION: &str = "games";
const MAGIC: &[u8; 7] = b"DMGAMES";
const V1_HEADER_BYTES: usize = 24;
const BUILD_BYTES: usize = 32;
const V2_HEADER_BYTES: usize = V1_HEADER_BYTES + BUILD_BYTES + 4;
const MAX_GAME_BYTES: usize = 8 + 4 * (LICHESS_MAX_PLIES + 1);
/// Mates are stored as plus or minus this.
pub const MATE_SCORE: i16 = 32_000;

/// All that a shard's games depend on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShardHeader {
    pub seed: u64,
    pub net_id: u32,
    pub nodes: u32,
    /// The build that made the shard, as [`this_build`] names it; none in version 1.
    pub build: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SelfPlayGame {
    /// The number of opening plies, which were not searched.
    pub opening_plies: u8,
    pub winner: Option<Color>,
    pub plies: Vec<(Move, i16)>,
}

/// The name of the running lab: the engine's version, and the checksum of its program file.
pub fn this_build() -> Result<String> {
    let checksum = files::fingerprint(&env::current_exe()?)?;
    Ok(format!("{} {checksum}", dropmate::engine::VERSION))
}

impl ShardHeader {
    fn encode(&self) -> Vec<u8> {
        let version = if self.build.is_some() { 2 } else { 1 };
        let mut bytes = [
            &MAGIC[..],
            &[version],
            &self.seed.to_le_bytes(),
            &self.net_id.to_le_bytes(),
            &self.nodes.to_le_bytes(),
        ]
        .concat();
        if let Some(build) = &self.build {
            bytes.extend(build.bytes().chain(iter::repeat(0)).take(BUILD_BYTES));
            bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        }
        bytes
    }

    /// The header and its length in bytes; none if the file was cut short within it.
    fn decode(bytes: &[u8]) -> Result<Option<(ShardHeader, usize)>> {
        ensure!(
            bytes.starts_with(MAGIC) || MAGIC.starts_with(bytes),
            "it is not a self-play shard"
        );
        let length = match bytes.get(MAGIC.len()) {
            None => return Ok(None),
            Some(1) => V1_HEADER_BYTES,
            Some(2) => V2_HEADER_BYTES,
            Some(version) => bail!("it has format version {version}, and this build reads 1 and 2"),
        };
        let Some(bytes) = bytes.get(..length) else {
            return Ok(None);
        };
        let build = bytes.get(V1_HEADER_BYTES..V1_HEADER_BYTES + BUILD_BYTES);
        let header = ShardHeader {
            seed: u64::from_le_bytes(bytes[8..16].try_into()?),
            net_id: u32::from_le_bytes(bytes[16..20].try_into()?),
            nodes: u32::from_le_bytes(bytes[20..24].try_into()?),
            build: build.map(|name| {
                String::from_utf8_lossy(name)
                    .trim_end_matches('\0')
                    .to_owned()
            }),
        };
        ensure!(header.encode() == bytes, "its header is damaged");
        Ok(Some((header, length)))
    }
}

impl SelfPlayGame {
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
    fn decode(bytes: &[u8]) -> Option<(SelfPlayGame, usize)> {
        let &[low, high, opening_plies, winner] = bytes.first_chunk()?;
        let plies = usize::from(u16::from_le_bytes([low, high]));
        let length = 8 + 4 * plies;
        let (body, checksum) = bytes.get(..length)?.split_last_chunk()?;
        if length > MAX_GAME_BYTES || crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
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
            SelfPlayGame {
                opening_plies,
                winner,
                plies: body[4..].chunks(4).map(ply).collect(),
            },
            length,
        ))
    }
}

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
            let mut shard = Shard {
                header,
                games: Vec::new(),
                end: length.unwrap_or(bytes.len()),
            };
            let mut rest = &bytes[shard.end..];
            while let Some((game, length)) = SelfPlayGame::decode(rest) {
                shard.games.push(game);
                shard.end += length;
                rest = &rest[length..];
            }
            ensure!(
                is_cut_short(rest),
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
fn is_cut_short(rest: &[u8]) -> bool {
    rest.iter().skip(MAX_GAME_BYTES).all(|&byte| byte == 0)
        && (0..rest.len()).all(|skip| SelfPlayGame::decode(&rest[skip..]).is_none())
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
        let inputs = |header: &ShardHeader| (header.seed, header.net_id, header.nodes);
        ensure!(
            shard.header.as_ref().map(inputs) == Some(inputs(header)),
            "{} was begun with another net or node count than net {:08x} at {} nodes: use another seed or folder",
            path.display(),
            header.net_id,
            header.nodes
        );
        if let Some(build) = shard.header.and_then(|found| found.build) {
            ensure!(
                header.build.as_ref() == Some(&build) || shard.games.len() as u64 >= games,
                "{} was begun by another build of the lab ({build}): use that build, or another seed or folder",
                path.display()
            );
        }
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
mod tests {
    use dropmate::rules::Game;

    use super::*;

    fn header(build: Option<&str>) -> ShardHeader {
        ShardHeader {
            seed: 5,
            net_id: 6,
            nodes: 7,
            build: build.map(str::to_owned),
        }
    }

    fn open(path: &Path) -> Result<(ShardWriter, u64)> {
        ShardWriter::open(path, &header(Some("ours")), u64::MAX)
    }

    fn two_games(path: &Path) -> SelfPlayGame {
        let game = SelfPlayGame {
            opening_plies: 1,
            winner: Some(Color::Black),
            plies: vec![(Move::from_bits(796), -30); 3],
        };
        let (mut writer, _) = open(path).unwrap();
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
            let (mut writer, games) = open(&path).unwrap();
            writer.append(&game).unwrap();
            assert_eq!((games, fs::read(&path).unwrap()), (1, whole.clone()));
        }
    }

    #[test]
    fn damage_and_foreign_shards_are_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.games");
        let game = two_games(&path);
        let refusal = |header| format!("{:#}", ShardWriter::open(&path, &header, 3).err().unwrap());
        assert!(
            refusal(ShardHeader {
                net_id: 9,
                ..header(Some("ours"))
            })
            .contains("was begun with")
        );
        assert!(refusal(header(Some("theirs"))).contains("another build of the lab (ours)"));
        assert_eq!(
            ShardWriter::open(&path, &header(Some("theirs")), 2)
                .unwrap()
                .1,
            2
        );
        let whole = fs::read(&path).unwrap();
        for bit in 0..8 * (V2_HEADER_BYTES + game.encode().len()) {
            let mut bytes = whole.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            fs::write(&path, &bytes).unwrap();
            let cause = match bit / 8 {
                0..7 => "not a self-play shard",
                7 => "format version",
                8..V2_HEADER_BYTES => "its header is damaged",
                _ => "byte 60 is damaged",
            };
            assert!(refusal(header(Some("ours"))).contains(cause), "{bit}");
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
        for (bytes, games) in [
            (&whole[..0], 0),
            (&whole[..13], 0),
            (&whole[..26], 0),
            (&zeroed, 1),
        ] {
            fs::write(&path, bytes).unwrap();
            assert_eq!(Shard::read(&path).unwrap().games.len() as u64, games);
            assert_eq!(open(&path).unwrap().1, games);
            assert!(whole.starts_with(&fs::read(&path).unwrap()));
        }
    }

    #[test]
    fn a_bad_tail_longer_than_a_game_is_damage() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.games");
        two_games(&path);
        let whole = fs::read(&path).unwrap();
        let read_with = |bad_bytes| {
            fs::write(&path, [&whole[..], &vec![7; bad_bytes]].concat()).unwrap();
            Shard::read(&path).map(|shard| shard.games.len())
        };
        assert_eq!(read_with(MAX_GAME_BYTES).unwrap(), 2);
        let error = format!("{:#}", read_with(MAX_GAME_BYTES + 1).unwrap_err());
        assert!(error.contains("byte 100 is damaged"), "{error}");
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
        let start = b"DMGAMES\x01\x05\0\0\0\0\0\0\0\x06\0\0\0\x07\0\0\0";
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(
            &file,
            [&start[..], &game, &crc32fast::hash(&game).to_le_bytes()].concat(),
        )
        .unwrap();

        let played = Game::from_uci(
            Position::start(RuleSet::Lichess),
            &moves.map(|(uci, _)| uci).join(" "),
        )
        .unwrap();
        let expected = SelfPlayGame {
            opening_plies: 2,
            winner: Some(Color::Black),
            plies: played.moves().iter().map(|&mv| (mv, -30)).collect(),
        };
        let shard = Shard::read(file.path()).unwrap();
        assert_eq!(
            (shard.header, shard.games),
            (Some(header(None)), vec![expected])
        );
    }

    /// The fixture holds three games of `lab selfplay --seed 1 --nodes 50` from dropmate 0.1.1.
    #[test]
    fn a_shard_of_version_2_opens() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/version-2.games");
        let shard = Shard::read(Path::new(path)).unwrap();
        let header = ShardHeader {
            seed: 1,
            net_id: 0xd2ed_df55,
            nodes: 50,
            build: Some("0.1.1 a16ce70a".to_owned()),
        };
        assert_eq!(shard.header, Some(header));
        let summary = |game: &SelfPlayGame| {
            let (_, last_score) = *game.plies.last().unwrap();
            (
                game.plies.len(),
                game.opening_plies,
                game.winner,
                last_score,
            )
        };
        assert_eq!(
            shard.games.iter().map(summary).collect::<Vec<_>>(),
            [
                (53, 9, Some(Color::White), 1025),
                (30, 21, Some(Color::Black), 815),
                (29, 26, Some(Color::White), 916),
            ]
        );
    }
}
