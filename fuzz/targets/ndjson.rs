//! Both streams read the same however their bytes are cut into chunks.

#![no_main]

use dropmate::client::LineReader;
use dropmate::lichess::{Event, GameEvent};

/// What `next` makes of `bytes` in chunks of `size`.
fn read(bytes: &[u8], size: usize, next: fn(&mut LineReader) -> Option<String>) -> Vec<String> {
    let (mut reader, mut lines) = (LineReader::default(), Vec::new());
    for chunk in bytes.chunks(size) {
        reader.push(chunk);
        lines.extend(std::iter::from_fn(|| next(&mut reader)));
    }
    reader.finish();
    lines.extend(std::iter::from_fn(|| next(&mut reader)));
    lines
}

fn event(reader: &mut LineReader) -> Option<String> {
    reader.next_line::<Event>().map(|line| format!("{line:?}"))
}

fn game_event(reader: &mut LineReader) -> Option<String> {
    reader
        .next_line::<GameEvent>()
        .map(|line| format!("{line:?}"))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let size = bytes.len() % 61 + 1;
    for next in [event, game_event] {
        assert_eq!(read(bytes, size, next), read(bytes, usize::MAX, next));
    }
});
