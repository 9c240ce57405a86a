//! A move's marks, comments and variations, in the form that the writer takes.
//!
//! What is not PGN, such as a variation from its first illegal move on, is kept as a comment.

use super::RawMove;
use super::game::VariationToken::{self, Close, Comment, Open, Word};
use super::notation::{is_annotation, parse_move, split_number};
use crate::lichess::printable;
use crate::rules::{Annotation, Position, Variation};
use std::slice::Iter;

/// The symbols of the numeric annotation glyphs. The first six may be a move's suffix.
#[rustfmt::skip]
const SYMBOLS: [(&str, u8); 22] = [
    ("!", 1), ("?", 2), ("!!", 3), ("??", 4), ("!?", 5), ("?!", 6),
    ("□", 7), ("=", 10), ("∞", 13),
    ("⩲", 14), ("+=", 14), ("+/=", 14), ("⩱", 15), ("=+", 15), ("=/+", 15),
    ("±", 16), ("+/-", 16), ("∓", 17), ("-/+", 17), ("+-", 18), ("-+", 19), ("=/=", 10),
];

/// The glyph that a suffix or another symbol stands for.
pub fn glyph(symbol: &str) -> Option<u8> {
    let found = SYMBOLS.iter().find(|(known, _)| *known == symbol);
    found.map(|&(_, glyph)| glyph)
}

impl RawMove {
    /// `before` is the position in which the move is played.
    pub fn annotation(&self, before: &Position) -> Annotation {
        let mut annotation = with_suffix_of(&self.san);
        (self.glyphs.iter()).for_each(|word| add_glyph(&mut annotation, word));
        (self.comments.iter()).for_each(|text| add_comment(&mut annotation.comments, text));
        let mut tokens = self.variations.iter();
        while let Some(Open) = tokens.next() {
            read_variation(&mut tokens, before, &mut annotation);
        }
        annotation
    }
}

pub(super) fn with_suffix_of(san: &str) -> Annotation {
    let ending = &san[san.trim_end_matches(['!', '?', '+', '#', ',']).len()..];
    let marks = ending.replace(['+', '#', ','], "");
    let mut annotation = Annotation::default();
    match SYMBOLS.iter().find(|(known, _)| *known == marks) {
        Some((suffix, _)) => annotation.suffix = suffix,
        None => add_comment(&mut annotation.comments, &marks),
    }
    annotation
}

pub(super) fn add_glyph(annotation: &mut Annotation, word: &str) {
    let word = word.trim_end_matches(',').replace('−', "-");
    let numeric = word
        .strip_prefix('$')
        .and_then(|digits| digits.parse().ok());
    match numeric.or(glyph(&word)) {
        Some(glyph) => annotation.glyphs.push(glyph),
        // Check, mate and en passant marks belong to the move's SAN, which is regenerated.
        None if matches!(&*word, "+" | "++" | "#" | "e.p.") => {}
        None => add_comment(&mut annotation.comments, &word),
    }
}

fn add_comment(comments: &mut Vec<String>, text: &str) {
    comments.extend((!text.is_empty()).then(|| printable(text, usize::MAX)));
}

/// Reads from after a `(` up to its `)`, and adds the variation to `parent`.
fn read_variation(tokens: &mut Iter<VariationToken>, start: &Position, parent: &mut Annotation) {
    let (mut variation, mut before, mut position) = (Variation::default(), *start, *start);
    // A move number that stands apart, and whose move has not come yet.
    let mut number = "";
    while let Some(token) = tokens.next() {
        let last = variation.moves.last_mut().map(|(_, annotation)| annotation);
        let word = match (token, last) {
            (Close, _) => break,
            (Open, last) => {
                read_variation(tokens, &before, last.unwrap_or(parent));
                continue;
            }
            (Comment(text), _) => {
                add_comment(last_comments(&mut variation), text);
                continue;
            }
            (Word(word), _) if split_number(word).1.is_empty() => {
                number = word;
                continue;
            }
            (Word(word), Some(last)) if is_annotation(word) => {
                add_glyph(last, word);
                continue;
            }
            (Word(word), _) => word,
        };
        let san = split_number(word).1;
        let played = parse_move(&position, san).and_then(|mv| Ok((mv, position.play(mv)?)));
        let Ok((mv, next)) = played else {
            let text = format!("{number} {word}{}", rest_as_text(tokens));
            add_comment(last_comments(&mut variation), text.trim_start());
            break;
        };
        variation.moves.push((mv, with_suffix_of(san)));
        before = std::mem::replace(&mut position, next);
        number = "";
    }
    if !variation.moves.is_empty() {
        parent.variations.push(variation);
    } else if !variation.comments.is_empty() {
        (parent.comments).push(format!("({})", variation.comments.join(" ")));
    }
}

fn last_comments(variation: &mut Variation) -> &mut Vec<String> {
    match variation.moves.last_mut() {
        Some((_, annotation)) => &mut annotation.comments,
        None => &mut variation.comments,
    }
}

/// The tokens up to the `)` of the current variation, each after a space.
fn rest_as_text(tokens: &mut Iter<VariationToken>) -> String {
    let mut text = String::new();
    loop {
        text += &match tokens.next() {
            None | Some(Close) => return text,
            Some(Open) => format!(" ({})", rest_as_text(tokens).trim_start()),
            Some(Comment(words) | Word(words)) => format!(" {words}"),
        };
    }
}
