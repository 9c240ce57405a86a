//! Cutting a byte stream into lines of JSON, wherever its chunks happen to end.

use serde::de::DeserializeOwned;
use tokio_util::bytes::BytesMut;
use tokio_util::codec::{AnyDelimiterCodec, Decoder};

/// The longest line that is read. The state of the longest possible game takes about 4 KiB.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// One line of a stream.
#[derive(Debug)]
pub enum NdjsonLine<T> {
    Item(T),
    /// An empty line, which shows that the connection is alive.
    KeepAlive,
    /// Not JSON, or not of the expected shape. Later lines are not affected.
    Unreadable(serde_json::Error),
    /// Reported as soon as the limit is passed. The rest of that line is thrown away.
    TooLong,
}

/// Takes chunks and gives lines. It holds at most one chunk and one unfinished line.
#[derive(Debug)]
pub struct LineReader {
    codec: AnyDelimiterCodec,
    buffer: BytesMut,
    has_ended: bool,
}

impl Default for LineReader {
    fn default() -> Self {
        Self {
            codec: AnyDelimiterCodec::new_with_max_length(vec![b'\n'], vec![], MAX_LINE_BYTES),
            buffer: BytesMut::new(),
            has_ended: false,
        }
    }
}

impl LineReader {
    pub fn push(&mut self, chunk: &[u8]) {
        self.buffer.extend_from_slice(chunk);
    }

    /// Marks the end of the stream, after which a last line needs no line break.
    pub fn finish(&mut self) {
        self.has_ended = true;
    }

    /// The next line, or `None` until more has been pushed.
    pub fn next_line<T: DeserializeOwned>(&mut self) -> Option<NdjsonLine<T>> {
        let line = if self.has_ended {
            self.codec.decode_eof(&mut self.buffer)
        } else {
            self.codec.decode(&mut self.buffer)
        };
        Some(match line.transpose()? {
            Ok(line) if line.trim_ascii().is_empty() => NdjsonLine::KeepAlive,
            Ok(line) => {
                serde_json::from_slice(&line).map_or_else(NdjsonLine::Unreadable, NdjsonLine::Item)
            }
            // The codec does no I/O, so it has no other error.
            Err(_) => NdjsonLine::TooLong,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;
    use crate::lichess::{Event, GameEvent};

    /// What the reader makes of `bytes` when they come in chunks of the given sizes, repeated.
    fn read(bytes: &[u8], sizes: &[usize]) -> Vec<Result<Value, &'static str>> {
        let (mut reader, mut lines, mut rest) = (LineReader::default(), Vec::new(), bytes);
        for &size in sizes.iter().cycle() {
            let (chunk, tail) = rest.split_at(size.min(rest.len()));
            reader.push(chunk);
            rest = tail;
            if rest.is_empty() {
                reader.finish();
            }
            lines.extend(
                std::iter::from_fn(|| reader.next_line()).map(|line| match line {
                    NdjsonLine::Item(value) => Ok(value),
                    NdjsonLine::KeepAlive => Err("keep-alive"),
                    NdjsonLine::Unreadable(_) => Err("unreadable"),
                    NdjsonLine::TooLong => Err("too long"),
                }),
            );
            assert!(reader.buffer.len() <= MAX_LINE_BYTES + size + 1);
            if rest.is_empty() {
                break;
            }
        }
        lines
    }

    #[test]
    fn a_bad_line_costs_only_itself() {
        let expected = [
            Ok(json!(1)),
            Err("keep-alive"),
            Err("unreadable"),
            Ok(json!(2)),
        ];
        assert_eq!(read(b"1\r\n\r\n<html>\xff\n2", &[3]), expected);
    }

    #[test]
    fn an_endless_line_is_reported_once_and_not_kept() {
        let bytes = [&vec![b'7'; 3 * MAX_LINE_BYTES][..], b"\n1\n"].concat();
        for size in [50_000, bytes.len()] {
            assert_eq!(read(&bytes, &[size]), [Err("too long"), Ok(json!(1))]);
        }
    }

    fn sizes() -> impl Strategy<Value = Vec<usize>> {
        prop::collection::vec(1..40_usize, 1..8)
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            ".{0,12}".prop_map(Value::from),
        ];
        leaf.prop_recursive(2, 8, 3, |inner| {
            let key = prop::sample::select(vec!["id", "name", "key", "type", "limit", "initial"]);
            prop::collection::vec((key, inner), 0..3).prop_map(Value::from_iter)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn lines_survive_any_chunking(
            lines in prop::collection::vec(prop::option::of(any_json()), 0..8),
            sizes in sizes(),
        ) {
            let write = |line: &Option<Value>| line.as_ref().map_or("\n".into(), |v| format!("{v}\n"));
            let text: String = lines.iter().map(write).collect();
            let expected: Vec<_> = lines.into_iter().map(|line| line.ok_or("keep-alive")).collect();
            prop_assert_eq!(read(text.as_bytes(), &sizes), expected);
        }

        #[test]
        fn noise_reads_the_same_in_any_chunks(
            bytes in prop::collection::vec(prop_oneof![any::<u8>(), Just(b'\n'), Just(b'1')], 0..200),
            sizes in sizes(),
        ) {
            prop_assert_eq!(read(&bytes, &sizes), read(&bytes, &[1000]));
        }

        #[test]
        fn no_value_of_an_optional_field_loses_the_line(value in any_json()) {
            let mut full = json!({"type": "gameFull", "state": {
                "moves": "e2e4", "wtime": 1, "btime": 1, "status": "started",
            }});
            for key in ["rated", "createdAt", "variant", "white", "initialFen", "clock", "tournamentId"] {
                full[key] = value.clone();
            }
            for key in ["winc", "winner", "wdraw", "btakeback", "expiration", "novelty"] {
                full["state"][key] = value.clone();
            }
            prop_assert!(matches!(serde_json::from_value(full), Ok(GameEvent::GameFull(_))));

            let mut start = json!({"type": "gameStart", "game": {"gameId": "abcd1234"}});
            for key in ["color", "opponent", "speed", "variant", "status", "tournamentId"] {
                start["game"][key] = value.clone();
            }
            let started = matches!(serde_json::from_value(start), Ok(Event::GameStart { .. }));
            prop_assert!(started);
        }
    }
}
