//! The book's file, which can be probed in place by binary search. Numbers are little-endian.
//!
//! | Part | Bytes |
//! | --- | --- |
//! | Header | `dropbook`, version (4), number of positions (4), CRC-32 of all that follows (4) |
//! | Each position, in order of keys | Zobrist key (8), moves up to and including its own (4), last use (4), backed-up value (2), coverage (1) |
//! | Each position again, from version 2 on | Its search's nodes (30 bits), and above them whether it is sound and whether it was studied |
//! | Each move, in order of positions | The move (2), its score (2), its losses less its wins in quarters of a loss (7 bits, signed) and above them whether it ended a lost game |
//! | Each move again, from version 3 on | What its losses exceed those whole quarters by, in 144ths of a loss (1) |
//!
//! A missing score or value is -32,768. Coverage is 0 for unsearched, 1 for scanned, and otherwise
//! 1 more than the number of lines searched.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    path::Path,
};

use super::{
    balance::Balance,
    effort::{Effort, MAX_NODES},
    entry::{BookEntry, BookMove, Coverage},
};
use crate::rules::Move;

const MAGIC: &[u8; 8] = b"dropbook";
const VERSION: u32 = 3;
const HEADER_BYTES: usize = 20;
const POSITION_BYTES: usize = 19;
const EFFORT_BYTES: usize = 4;
const MOVE_BYTES: usize = 5;
const MISSING: i16 = i16::MIN;
const IS_LOST: u8 = 0x80;
const IS_SOUND: u32 = 1 << 30;
const IS_STUDIED: u32 = 1 << 31;
/// The effort assumed for a version 1 file, which records none and backs up every search. A study
/// with the default nodes is backed up too, and a default growth can replace it.
const VERSION_1_SEARCH: Effort = Effort::study(3_000_000);
/// The highest valid move encoding, a queen dropped on h8.
const MAX_MOVE_BITS: u16 = 0xcfff;
const MAX_FILE_BYTES: u64 = 32 << 20;

/// Why a book cannot be loaded or saved.
#[derive(Debug, thiserror::Error)]
pub enum BookError {
    #[error("cannot read the book: {0}")]
    Io(#[from] io::Error),
    #[error("cannot write the book: {0}")]
    Write(io::Error),
    #[error("it is not a dropmate book")]
    NotABook,
    #[error("the book has version {0}, and this dropmate reads versions up to {VERSION}")]
    Version(u32),
    #[error("the book is damaged or cut short")]
    Damaged,
    #[error("the book is larger than {} MB", MAX_FILE_BYTES >> 20)]
    TooLarge,
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, BookError> {
    let mut bytes = Vec::new();
    (File::open(path)?.take(MAX_FILE_BYTES + 1)).read_to_end(&mut bytes)?;
    match bytes.len() as u64 {
        ..=MAX_FILE_BYTES => Ok(bytes),
        _ => Err(BookError::TooLarge),
    }
}

pub(super) fn pack(
    entries: &BTreeMap<u64, BookEntry>,
    value: impl Fn(u64) -> Option<i16>,
) -> Vec<u8> {
    let (mut body, mut moves, mut remainders) = (Vec::new(), Vec::new(), Vec::new());
    for (&key, entry) in entries {
        for known in &entry.moves {
            moves.extend(known.mv.bits().to_le_bytes());
            moves.extend(known.score.unwrap_or(MISSING).to_le_bytes());
            let (quarters, remainder) = known.balance.to_quarters();
            let flag = if known.is_lost { IS_LOST } else { 0 };
            moves.push(quarters.cast_unsigned() & !IS_LOST | flag);
            remainders.push(remainder);
        }
        body.extend(key.to_le_bytes());
        body.extend(((moves.len() / MOVE_BYTES) as u32).to_le_bytes());
        body.extend(entry.used.to_le_bytes());
        body.extend(value(key).unwrap_or(MISSING).to_le_bytes());
        body.push(match entry.coverage {
            Coverage::Unsearched => 0,
            Coverage::Scanned => 1,
            Coverage::Searched(lines) => lines + 1,
        });
    }
    for BookEntry { effort, .. } in entries.values() {
        let flags =
            u32::from(effort.is_sound) * IS_SOUND + u32::from(effort.is_studied) * IS_STUDIED;
        body.extend((effort.nodes | flags).to_le_bytes());
    }
    body.extend(moves);
    body.extend(remainders);
    let header = [VERSION, entries.len() as u32, crc32fast::hash(&body)].map(u32::to_le_bytes);
    [MAGIC, header.as_flattened(), &body].concat()
}

/// A view of a file's bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Packed<'a> {
    positions: &'a [[u8; POSITION_BYTES]],
    /// Empty in version 1.
    efforts: &'a [[u8; EFFORT_BYTES]],
    moves: &'a [[u8; MOVE_BYTES]],
    /// Empty before version 3.
    remainders: &'a [u8],
}

impl<'a> Packed<'a> {
    /// Checks only the header. Probing may panic if the rest is damaged.
    pub fn unchecked(bytes: &'a [u8]) -> Result<Packed<'a>, BookError> {
        if !bytes.starts_with(MAGIC) {
            return Err(BookError::NotABook);
        }
        let (header, body) = (bytes.split_at_checked(HEADER_BYTES)).ok_or(BookError::Damaged)?;
        let [version, count] = [8, 12].map(|at| u32::from_le_bytes(field(header, at)));
        if !(1..=VERSION).contains(&version) {
            return Err(BookError::Version(version));
        }
        let split = |bytes: &'a [u8], each: usize| {
            let length = (count as usize).saturating_mul(each);
            bytes.split_at_checked(length).ok_or(BookError::Damaged)
        };
        let (positions, rest) = split(body, POSITION_BYTES)?;
        let (efforts, rest) = split(rest, if version == 1 { 0 } else { EFFORT_BYTES })?;
        let remainder_bytes = if version < 3 {
            0
        } else {
            rest.len() / (MOVE_BYTES + 1)
        };
        let (moves, remainders) = rest.split_at(rest.len() - remainder_bytes);
        let (moves, []) = moves.as_chunks() else {
            return Err(BookError::Damaged);
        };
        Ok(Packed {
            positions: positions.as_chunks().0,
            efforts: efforts.as_chunks().0,
            moves,
            remainders,
        })
    }

    pub fn checked(bytes: &'a [u8]) -> Result<Packed<'a>, BookError> {
        let packed = Packed::unchecked(bytes)?;
        let Packed {
            positions, moves, ..
        } = packed;
        let is_sound = crc32fast::hash(&bytes[HEADER_BYTES..]).to_le_bytes() == field(bytes, 16)
            && positions.is_sorted_by(|a, b| key(a) < key(b) && moves_end(a) <= moves_end(b))
            && positions.last().map_or(0, moves_end) == moves.len()
            && (moves.iter()).all(|record| unpack_move(record, 0).mv.bits() <= MAX_MOVE_BITS);
        is_sound.then_some(packed).ok_or(BookError::Damaged)
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn has(&self, key: u64) -> bool {
        self.find(key).is_some()
    }

    pub fn entry(&self, key: u64) -> Option<BookEntry> {
        self.find(key).map(|index| self.entry_at(index))
    }

    pub fn value(&self, key: u64) -> Option<i16> {
        optional(field(&self.positions[self.find(key)?], 16))
    }

    pub fn entries(&self) -> impl Iterator<Item = (u64, BookEntry)> {
        (0..self.len()).map(|index| (key(&self.positions[index]), self.entry_at(index)))
    }

    fn find(&self, wanted: u64) -> Option<usize> {
        self.positions.binary_search_by_key(&wanted, key).ok()
    }

    fn entry_at(&self, index: usize) -> BookEntry {
        let record = &self.positions[index];
        let first = self.positions[..index].last().map_or(0, moves_end);
        let remainder = |at| self.remainders.get(at).copied().unwrap_or(0);
        let moves =
            (first..moves_end(record)).map(|at| unpack_move(&self.moves[at], remainder(at)));
        let (coverage, version_1_effort) = match record[18] {
            0 => (Coverage::Unsearched, Effort::default()),
            1 => (Coverage::Scanned, Effort::SCAN),
            code => (Coverage::Searched(code - 1), VERSION_1_SEARCH),
        };
        BookEntry {
            coverage,
            effort: (self.efforts.get(index)).map_or(version_1_effort, unpack_effort),
            moves: moves.collect(),
            used: u32::from_le_bytes(field(record, 12)),
        }
    }
}

fn key(record: &[u8; POSITION_BYTES]) -> u64 {
    u64::from_le_bytes(field(record, 0))
}

fn moves_end(record: &[u8; POSITION_BYTES]) -> usize {
    u32::from_le_bytes(field(record, 8)) as usize
}

fn unpack_effort(record: &[u8; EFFORT_BYTES]) -> Effort {
    let bits = u32::from_le_bytes(*record);
    Effort {
        nodes: bits & MAX_NODES,
        is_sound: bits & IS_SOUND != 0,
        is_studied: bits & IS_STUDIED != 0,
    }
}

fn unpack_move(record: &[u8; MOVE_BYTES], remainder: u8) -> BookMove {
    BookMove {
        mv: Move::from_bits(u16::from_le_bytes(field(record, 0))),
        score: optional(field(record, 2)),
        // The shifts extend the sign.
        balance: Balance::from_quarters((record[4] << 1).cast_signed() >> 1, remainder),
        is_lost: record[4] & IS_LOST != 0,
    }
}

fn optional(bytes: [u8; 2]) -> Option<i16> {
    Some(i16::from_le_bytes(bytes)).filter(|&number| number != MISSING)
}

fn field<const N: usize>(record: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|index| record[at + index])
}
