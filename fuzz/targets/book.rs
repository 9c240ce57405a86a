//! A book's file is refused with a message, or offers only legal moves and can be saved and read again.

#![no_main]

use dropmate::engine::book::{self, Book};

/// Where the header holds the CRC-32 of all that follows it.
const CHECKSUM: std::ops::Range<usize> = 16..20;
const MAX_PLIES: usize = 20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With a wrong checksum, hardly any input would get past the header.
    let mut bytes = bytes.to_vec();
    if let Some(body) = bytes.get(CHECKSUM.end..) {
        let checksum = crc32fast::hash(body).to_le_bytes();
        bytes[CHECKSUM].copy_from_slice(&checksum);
    }
    let book = match Book::default().with_bytes(&bytes) {
        Ok(book) => book,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let mut position = book::start();
    for _ in 0..MAX_PLIES {
        let (candidates, legal) = (book.candidates(&position), position.legal_moves());
        assert!(
            candidates
                .iter()
                .all(|candidate| legal.contains(&candidate.mv))
        );
        let Some(best) = candidates.first() else {
            break;
        };
        position = position.play(best.mv).unwrap();
    }
    let saved = book.to_bytes();
    let read_again = Book::default().with_bytes(&saved).unwrap();
    assert_eq!(read_again.to_bytes(), saved);
});
