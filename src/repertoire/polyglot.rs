//! A Polyglot book, probed on disk by binary search.
//!
//! An entry has 16 big-endian bytes: a key (8), a move (2), a weight (2), and 4 that are not used.
//! The entries are sorted by key. The file is read and not mapped, since touching the mapping of a
//! file that has been cut short would kill the process.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error::FileFault;
use crate::rules::{Game, Move, polyglot};

pub(super) const MAX_BYTES: u64 = 4 << 30;
const ENTRY_BYTES: u64 = 16;
/// How many evenly spaced entries are checked when the book is opened.
const SAMPLES: u64 = 64;
/// The most entries that are read for one key. No position has that many moves.
const MAX_ENTRIES_PER_KEY: usize = 1024;
const UNSORTED: FileFault = FileFault::NotPolyglot("its entries are not sorted by key");

#[derive(Debug)]
pub(super) struct PolyglotBook(Mutex<File>);

struct PolyglotEntry {
    key: u64,
    bits: u16,
    weight: u16,
}

impl PolyglotBook {
    /// Checks the size and a sample of the keys, which takes the same time for any book.
    pub fn open(mut file: File) -> Result<PolyglotBook, FileFault> {
        let last = count(&file)? - 1;
        let sampled = |sample| Ok(entry_at(&mut file, last * sample / SAMPLES)?.key);
        let keys: Vec<u64> = (0..=SAMPLES).map(sampled).collect::<io::Result<_>>()?;
        if !keys.is_sorted() {
            return Err(UNSORTED);
        }
        if keys.last() == Some(&0) {
            return Err(FileFault::NotPolyglot("all of its keys are zero"));
        }
        Ok(PolyglotBook(Mutex::new(file)))
    }

    /// Checks the order of every entry, and returns how many there are.
    pub fn verify(&self) -> Result<u64, FileFault> {
        let mut file = self.file();
        let count = count(&file)?;
        file.rewind()?;
        let (mut reader, mut previous) = (BufReader::with_capacity(1 << 16, &mut *file), 0);
        for _ in 0..count {
            let key = read_entry(&mut reader)?.key;
            if key < std::mem::replace(&mut previous, key) {
                return Err(UNSORTED);
            }
        }
        Ok(count)
    }

    /// The legal moves for the game's last position with their weights, in the file's order. A
    /// weight of 0 marks a deleted entry.
    pub fn moves(&self, game: &Game) -> Result<Vec<(Move, u16)>, FileFault> {
        let (mut file, key) = (self.file(), polyglot::key(game));
        // The size is read each time, since the file may have been overwritten in place.
        let count = count(&file)?;
        let (mut low, mut high) = (0, count);
        while low < high {
            let middle = low.midpoint(high);
            if entry_at(&mut file, middle)?.key < key {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        let mut moves = Vec::new();
        for index in (low..count).take(MAX_ENTRIES_PER_KEY) {
            let entry = entry_at(&mut file, index)?;
            if entry.key != key {
                break;
            }
            let mv = polyglot::decode(game.position(), entry.bits).filter(|_| entry.weight > 0);
            moves.extend(mv.map(|mv| (mv, entry.weight)));
        }
        Ok(moves)
    }

    /// Every use seeks first, so a panic leaves nothing to repair.
    fn file(&self) -> MutexGuard<'_, File> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The number of entries, which is at least 1.
fn count(file: &File) -> Result<u64, FileFault> {
    match file.metadata()?.len() {
        0 => Err(FileFault::NoMoves),
        bytes if bytes % ENTRY_BYTES == 0 => Ok(bytes / ENTRY_BYTES),
        _ => Err(FileFault::NotPolyglot(
            "its size is no multiple of 16 bytes",
        )),
    }
}

fn entry_at(file: &mut File, index: u64) -> io::Result<PolyglotEntry> {
    file.seek(SeekFrom::Start(index * ENTRY_BYTES))?;
    read_entry(file)
}

fn read_entry(reader: &mut impl Read) -> io::Result<PolyglotEntry> {
    let mut bytes = [0; ENTRY_BYTES as usize];
    reader.read_exact(&mut bytes)?;
    let entry = u128::from_be_bytes(bytes);
    Ok(PolyglotEntry {
        key: (entry >> 64) as u64,
        bits: (entry >> 48) as u16,
        weight: (entry >> 32) as u16,
    })
}
