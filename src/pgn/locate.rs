//! Finds a game in a large file by a search of its bytes, which is far quicker than reading games.

use memchr::memmem;
use std::io::Read;

const CHUNK_BYTES: u64 = 256 << 10;
/// How much of a chunk is searched again with the next. It is far more than a game's tags.
const OVERLAP_BYTES: usize = 8 << 10;

/// Where the first game with this tag pair begins. It finds only the standard's export format, in
/// which `Event` is the first tag, and not in UTF-16. So `None` does not mean that there is none.
pub fn offset_of_game(mut input: impl Read, name: &str, value: &str) -> Option<u64> {
    let tag = format!("[{name} \"{value}\"]");
    let (mut window, mut offset) = (Vec::new(), 0);
    while (input.by_ref().take(CHUNK_BYTES).read_to_end(&mut window)).ok()? > 0 {
        if let Some(at) = memmem::find(&window, tag.as_bytes()) {
            return Some(offset + memmem::rfind(&window[..at], b"[Event \"")? as u64);
        }
        let passed = window.len().saturating_sub(OVERLAP_BYTES);
        window.drain(..passed);
        offset += passed as u64;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_is_found_wherever_a_chunk_ends_in_it() {
        let game = |id| format!("[Event \"?\"]\n[GameId \"{id}\"]\n\n*\n\n");
        let others = game("other").repeat(20_000);
        let first = 2 * CHUNK_BYTES as usize - game("wanted").len();
        for start in first..=2 * CHUNK_BYTES as usize {
            let file = [&others[..start], &game("wanted"), &game("last")].concat();
            let find = |id| offset_of_game(file.as_bytes(), "GameId", id);
            assert_eq!((find("wanted"), find("want")), (Some(start as u64), None));
        }
    }
}
