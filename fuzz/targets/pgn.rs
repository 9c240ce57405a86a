//! Each game of a PGN file is replayed, or refused with a message that fits on one line.

#![no_main]

use dropmate::pgn::{MAX_PLIES, RawGame, Reader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for (index, raw) in Reader::new(bytes).enumerate() {
        assert!(index <= bytes.len(), "the reader makes no progress");
        if let Ok(Ok(tree)) = raw.as_ref().map(RawGame::tree) {
            assert!(tree.moves.len() + tree.skipped.len() <= bytes.len());
        }
        match raw.and_then(|raw| Ok((raw.replay()?, raw))) {
            Ok((game, raw)) => {
                assert_eq!(game.moves().len(), raw.moves.len());
                assert!(game.moves().len() <= MAX_PLIES);
            }
            Err(error) => assert!(error.line >= 1 && !error.to_string().contains(['\n', '\r'])),
        }
    }
});
