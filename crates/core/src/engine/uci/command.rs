//! Reading a line of UCI.

use std::{iter::Peekable, str::SplitWhitespace, time::Duration};

use crate::{
    engine::{TableError, bench, book::BookError, nnue::NetError},
    rules::{FenError, MoveError, MoveListError, excerpt},
};

/// Why a command was not carried out.
#[derive(Debug, thiserror::Error)]
pub enum UciError {
    #[error(
        "unknown command {0:?}; try uci, isready, setoption, position, go, stop, d, bench or quit"
    )]
    UnknownCommand(String),
    #[error("the line is longer than {0} bytes")]
    LineTooLong(u64),
    #[error("usage: {0}")]
    Usage(&'static str),
    #[error("{name} must be {expected}, not {text:?}")]
    BadValue {
        name: String,
        expected: String,
        text: String,
    },
    #[error("unknown option {0:?}; `uci` lists them")]
    UnknownOption(String),
    #[error("there is no position, since the last one was refused")]
    NoPosition,
    #[error("bad FEN: {0}")]
    Fen(#[from] FenError),
    #[error(transparent)]
    MoveList(#[from] MoveListError),
    #[error(transparent)]
    Move(#[from] MoveError),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(transparent)]
    Net(#[from] NetError),
    #[error(transparent)]
    Book(#[from] BookError),
}

impl UciError {
    pub(super) fn bad_value(name: &str, expected: impl Into<String>, text: &str) -> UciError {
        UciError::BadValue {
            name: name.to_owned(),
            expected: expected.into(),
            text: excerpt(text),
        }
    }
}

#[derive(Debug)]
pub enum UciCommand {
    /// An empty line, or a command that has no effect here.
    Nothing,
    Uci,
    IsReady,
    NewGame,
    SetOption {
        name: String,
        value: String,
    },
    /// The words after `position`. The session parses them, since it knows the rule set.
    Position(String),
    /// A `go` that cannot be read is still a command, since the GUI waits for its answer.
    Go(Result<Box<Go>, UciError>),
    Perft(u8),
    Stop,
    PonderHit,
    Display,
    Bench(u32),
    Quit,
}

/// The arguments of `go`. The arrays are indexed by colour.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Go {
    pub(super) time: [Option<Duration>; 2],
    pub(super) increment: [Duration; 2],
    pub(super) moves_to_go: Option<u32>,
    pub(super) move_time: Option<Duration>,
    pub(super) depth: Option<u32>,
    pub(super) nodes: Option<u64>,
    pub(super) mate: Option<u32>,
    pub(super) search_moves: Vec<String>,
    pub(super) infinite: bool,
    pub(super) ponder: bool,
    /// The first unknown word. UCI says to skip such words.
    pub(super) unknown: Option<String>,
}

type Tokens<'a> = Peekable<SplitWhitespace<'a>>;

impl UciCommand {
    /// Skips unknown words before the command, as UCI says to.
    pub fn parse(line: &str) -> Result<UciCommand, UciError> {
        let mut words = line
            .trim_start_matches('\u{feff}')
            .split_whitespace()
            .peekable();
        let Some(&first) = words.peek() else {
            return Ok(UciCommand::Nothing);
        };
        while let Some(word) = words.next() {
            return Ok(match word {
                "debug" | "register" => UciCommand::Nothing,
                "uci" => UciCommand::Uci,
                "isready" => UciCommand::IsReady,
                "ucinewgame" => UciCommand::NewGame,
                "setoption" => set_option(words)?,
                "position" => UciCommand::Position(join(words)),
                "go" if words.next_if_eq(&"perft").is_some() => {
                    UciCommand::Perft(perft_depth(&mut words)?)
                }
                "go" => UciCommand::Go(go(words).map(Box::new)),
                "stop" => UciCommand::Stop,
                "ponderhit" => UciCommand::PonderHit,
                "d" => UciCommand::Display,
                "bench" if words.peek().is_none() => UciCommand::Bench(bench::DEFAULT_DEPTH),
                "bench" => UciCommand::Bench(count("the depth of bench", &mut words)?),
                "quit" => UciCommand::Quit,
                _ => continue,
            });
        }
        Err(UciError::UnknownCommand(excerpt(first)))
    }
}

fn join<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.collect::<Vec<_>>().join(" ")
}

fn set_option(mut words: Tokens<'_>) -> Result<UciCommand, UciError> {
    words
        .next_if_eq(&"name")
        .ok_or(UciError::Usage("setoption name NAME value VALUE"))?;
    let name = join(words.by_ref().take_while(|word| *word != "value"));
    Ok(UciCommand::SetOption {
        name,
        value: join(words),
    })
}

fn go(mut words: Tokens<'_>) -> Result<Go, UciError> {
    let mut go = Go::default();
    while let Some(word) = words.next() {
        match word {
            "wtime" => go.time[0] = Some(millis(word, &mut words)?),
            "btime" => go.time[1] = Some(millis(word, &mut words)?),
            "winc" => go.increment[0] = millis(word, &mut words)?,
            "binc" => go.increment[1] = millis(word, &mut words)?,
            "movetime" => go.move_time = Some(millis(word, &mut words)?),
            "movestogo" => {
                go.moves_to_go = Some(count(word, &mut words)?).filter(|&moves| moves > 0)
            }
            "depth" => go.depth = Some(count(word, &mut words)?),
            "mate" => go.mate = Some(count(word, &mut words)?),
            "nodes" => go.nodes = Some(number(word, &mut words)?),
            "infinite" => go.infinite = true,
            "ponder" => go.ponder = true,
            "searchmoves" => {
                // Every move holds a digit, and no keyword does.
                while let Some(mv) =
                    words.next_if(|word| word.contains(|c: char| c.is_ascii_digit()))
                {
                    go.search_moves.push(mv.to_owned());
                }
            }
            _ => _ = go.unknown.get_or_insert_with(|| excerpt(word)),
        }
    }
    Ok(go)
}

/// Reads the next word as an integer. A negative one counts as 0.
fn number(name: &str, words: &mut Tokens<'_>) -> Result<u64, UciError> {
    let text = words.next().unwrap_or_default();
    let number: i128 = text
        .parse()
        .map_err(|_| UciError::bad_value(name, "a whole number", text))?;
    Ok(number.clamp(0, u64::MAX.into()) as u64)
}

/// Reads the next word as milliseconds. Some GUIs send fractions, and some match runners a negative
/// clock.
fn millis(name: &str, words: &mut Tokens<'_>) -> Result<Duration, UciError> {
    let text = words.next().unwrap_or_default();
    let millis = text.parse::<f64>().ok().filter(|millis| millis.is_finite());
    let millis =
        millis.ok_or_else(|| UciError::bad_value(name, "a number of milliseconds", text))?;
    // The cast saturates at both ends.
    Ok(Duration::from_micros((millis * 1000.0).round() as u64))
}

fn count(name: &str, words: &mut Tokens<'_>) -> Result<u32, UciError> {
    number(name, words).map(|number| number.try_into().unwrap_or(u32::MAX))
}

fn perft_depth(words: &mut Tokens<'_>) -> Result<u8, UciError> {
    let text = words.next().unwrap_or_default();
    let depth = text.parse().ok().filter(|depth| (1..=20).contains(depth));
    depth.ok_or_else(|| UciError::bad_value("the depth of perft", "from 1 to 20", text))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn go_reads_its_arguments_in_any_order() {
        let expected = Go {
            time: [Some(Duration::ZERO), Some(Duration::from_secs(2))],
            search_moves: vec!["e2e4".to_owned(), "N@f3".to_owned()],
            ponder: true,
            ..Go::default()
        };
        let read = UciCommand::parse("go  searchmoves e2e4 N@f3 btime 2000\tponder wtime -30\r\n")
            .unwrap();
        assert!(matches!(read, UciCommand::Go(Ok(go)) if *go == expected));
    }

    #[test]
    fn a_time_may_have_a_fraction_but_must_be_a_number() {
        let move_time = |text| match UciCommand::parse(&format!("go movetime {text}")) {
            Ok(UciCommand::Go(go)) => go.ok().and_then(|go| go.move_time),
            other => panic!("{other:?}"),
        };
        assert_eq!(move_time("1000.5"), Some(Duration::from_micros(1_000_500)));
        assert_eq!(move_time("-0.5"), Some(Duration::ZERO));
        assert_eq!(move_time("1e300"), Some(Duration::from_micros(u64::MAX)));
        assert_eq!(["nan", "inf", "1,5", ""].map(move_time), [None; 4]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn an_error_about_any_line_is_one_short_line(
            line in "(go|setoption|bench|.{0,99})( (name|value|perft|wtime|depth|nodes|-?[0-9]{1,45}|.{0,99})){0,6}"
        ) {
            if let Err(error) | Ok(UciCommand::Go(Err(error))) = UciCommand::parse(&line) {
                let text = error.to_string();
                prop_assert!(text.len() < 600 && !text.contains(char::is_control), "{}", text);
            }
        }
    }
}
