//! The words of movetext, in the spellings that occur beside the standard's.

use crate::rules::{Move, MoveError, Position};

/// What the standard, and word processors, put between the two sides of a result or a castling.
const DASHES: [char; 5] = ['-', '‐', '‑', '–', '—'];
const DOTS: [char; 2] = ['.', '…'];

/// The game termination marker that `word` is, in its standard spelling.
pub(super) fn result(word: &str) -> Option<&'static str> {
    if !word.starts_with(['0', '1', '½', '*']) {
        return None;
    }
    match word.split_once(|c| DASHES.contains(&c) || c == ':') {
        Some(("1", "0")) => Some("1-0"),
        Some(("0", "1")) => Some("0-1"),
        Some(("1/2", "1/2") | ("½", "½") | ("0.5", "0.5")) => Some("1/2-1/2"),
        None if word == "1/2" => Some("1/2-1/2"),
        None if word == "*" => Some("*"),
        _ => None,
    }
}

/// Splits `12...Nf3` into its move number and the rest. A number counts only with its dot.
pub(super) fn split_number(word: &str) -> (Option<u32>, &str) {
    let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
    if !rest.starts_with(DOTS) {
        return (None, if rest.is_empty() { rest } else { word });
    }
    let number = word[..word.len() - rest.len()].parse().ok();
    (number, rest.trim_start_matches(DOTS))
}

/// Whether `word` only annotates a move: a numeric annotation glyph (NAG), its symbol, or `e.p.`.
pub(super) fn is_annotation(word: &str) -> bool {
    let is_nag = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_symbol = word.chars().all(|c| "!?+-−=/#±∓⩲⩱∞□,".contains(c));
    // `--` is a null move, which must not pass unnoticed.
    word.strip_prefix('$').is_some_and(is_nag) || word == "e.p." || (is_symbol && word != "--")
}

/// Reads SAN, or failing that figurines, long algebraic notation, UCI or a slip of the shift key.
pub(super) fn parse_move(position: &Position, word: &str) -> Result<Move, MoveError> {
    position.parse_san(word).or_else(|error| {
        let respelt = respell(word);
        match (position.parse_san(&respelt), error) {
            (Ok(mv), _) => Ok(mv),
            // Report the most specific error: an illegal move rather than unreadable notation.
            (Err(cause @ MoveError::Illegal { .. }), MoveError::NotSan(_)) | (_, cause) => {
                position.parse_uci(&respelt).map_err(|_| cause)
            }
        }
    })
}

pub(super) fn is_castling(word: &str) -> bool {
    respell(word).starts_with("O-O")
}

fn respell(word: &str) -> String {
    let bare = word.trim_end_matches(|c| "+#!?,".contains(c));
    let bare = bare.strip_suffix("e.p.").unwrap_or(bare);
    let letters = bare.chars().filter_map(|c| match c {
        '♔' | '♚' => Some('K'),
        '♕' | '♛' => Some('Q'),
        '♖' | '♜' => Some('R'),
        '♗' | '♝' => Some('B'),
        '♘' | '♞' => Some('N'),
        '♙' | '♟' => None,
        '×' | ':' => Some('x'),
        'o' | '0' => Some('O'),
        // A small b could be a file as well as a bishop, except in a drop or a promotion.
        'k' | 'q' | 'r' | 'n' | 'p' => Some(c.to_ascii_uppercase()),
        _ if DASHES.contains(&c) => None,
        _ => Some(c),
    });
    match String::from_iter(letters).as_str() {
        "OO" => "O-O".to_owned(),
        "OOO" => "O-O-O".to_owned(),
        other => other.replace("b@", "B@").replace("=b", "=B"),
    }
}
