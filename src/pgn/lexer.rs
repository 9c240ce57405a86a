//! Splits PGN into tags, comments, parentheses and words.

use super::lines::Lines;
use super::{Cause, MAX_GAME_BYTES};
use crate::rules::excerpt;
use std::collections::VecDeque;
use std::io::Read;

pub(super) enum PgnToken {
    Tag {
        name: String,
        value: String,
    },
    Comment(String),
    Open,
    Close,
    /// A move, a move number, a glyph or a result.
    Word(String),
    Error(Cause),
}

pub(super) struct Lexer<R> {
    lines: Lines<R>,
    /// Lines that were taken for part of a comment, and are to be read again.
    unread: VecDeque<(usize, String)>,
    line: String,
    number: usize,
    /// How much of `line` has been used.
    offset: usize,
}

impl<R: Read> Lexer<R> {
    pub fn new(input: R) -> Self {
        Lexer {
            lines: Lines::new(input),
            unread: VecDeque::new(),
            line: String::new(),
            number: 0,
            offset: 0,
        }
    }

    /// The next token, with the line on which it begins.
    pub fn next(&mut self) -> Option<(usize, PgnToken)> {
        let first = loop {
            let rest = self.rest().trim_start_matches(is_space);
            let (first, left) = (rest.chars().next(), rest.len());
            self.offset = self.line.len() - left;
            match first {
                // A % in the first column is the standard's escape: the line is not PGN.
                Some(first) if (first, self.offset) != ('%', 0) => break first,
                _ => match self.next_line() {
                    Ok(true) => {}
                    Ok(false) => return None,
                    Err(cause) => return Some((self.lines.number, PgnToken::Error(cause))),
                },
            }
        };
        let (number, rest) = (self.number, self.rest());
        let (token, used) = match first {
            '{' => return Some((number, self.comment().unwrap_or_else(PgnToken::Error))),
            ';' => (comment_token(&rest[1..]), rest.len()),
            '(' => (PgnToken::Open, 1),
            ')' => (PgnToken::Close, 1),
            '[' if rest[1..].trim_start().starts_with(char::is_alphabetic) => tag(rest)
                .unwrap_or_else(|| {
                    (
                        PgnToken::Error(Cause::MalformedTag(excerpt(rest))),
                        rest.len(),
                    )
                }),
            _ => {
                let ends_word = |&(_, c): &(usize, char)| {
                    is_space(c) || matches!(c, '{' | ';' | '(' | ')' | '[' | '$' | '*')
                };
                let end = rest.char_indices().skip(1).find(ends_word);
                let end = end.map_or(rest.len(), |(end, _)| end);
                (PgnToken::Word(rest[..end].to_owned()), end)
            }
        };
        self.offset += used;
        Some((number, token))
    }

    fn rest(&self) -> &str {
        &self.line[self.offset..]
    }

    /// False at the end of the input.
    fn next_line(&mut self) -> Result<bool, Cause> {
        self.offset = self.line.len();
        (self.number, self.line) = match self.unread.pop_front() {
            Some(line) => line,
            None => match self.lines.next()? {
                Some(line) => (self.lines.number, line),
                None => return Ok(false),
            },
        };
        self.offset = 0;
        Ok(true)
    }

    /// Reads from a `{` to its `}`.
    ///
    /// Error recovery: a missing `}` would swallow the games that follow. So from the first line
    /// that begins with a tag the lines are kept, and read again if a `{` comes before any `}`.
    fn comment(&mut self) -> Result<PgnToken, Cause> {
        self.offset += 1;
        let (mut text, mut kept) = (String::new(), VecDeque::new());
        let cause = loop {
            let rest = self.rest();
            let end = rest.find('}');
            let inside = &rest[..end.unwrap_or(rest.len())];
            if !kept.is_empty() || (self.offset == 0 && tag(rest.trim_start()).is_some()) {
                kept.push_back((self.number, self.line.clone()));
                if inside.contains('{') {
                    break Cause::UnclosedComment;
                }
            }
            if let Some(end) = end {
                let token = if text.is_empty() {
                    comment_token(inside)
                } else {
                    comment_token(&(text + inside))
                };
                self.offset += end + 1;
                return Ok(token);
            }
            text.push_str(inside);
            text.push(' ');
            if text.len() > MAX_GAME_BYTES && kept.is_empty() {
                break Cause::TooLarge;
            }
            if text.len() > MAX_GAME_BYTES {
                break Cause::UnclosedComment;
            }
            match self.next_line() {
                Ok(true) => {}
                Ok(false) => break Cause::UnclosedComment,
                Err(cause) => break cause,
            }
        };
        self.offset = self.line.len();
        while let Some(line) = kept.pop_back() {
            self.unread.push_front(line);
        }
        Err(cause)
    }
}

/// A tab or a no-break space becomes a plain one, so that `[%clk 0:01:00]` stays a command.
fn comment_token(text: &str) -> PgnToken {
    let text = text.trim();
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    PgnToken::Comment(if is_plain {
        text.to_owned()
    } else {
        text.replace(char::is_whitespace, " ")
    })
}

/// Joined files bring their byte order marks along, and web pages their zero-width spaces.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// The tag pair at the start of `text`, and its length in bytes.
///
/// The value ends at the first quote before a `]`, since many programs do not escape quotes.
fn tag(text: &str) -> Option<(PgnToken, usize)> {
    let inside = text.strip_prefix('[')?.trim_start();
    let name_end = inside.find(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c))?;
    let (name, quoted) = inside.split_at(name_end);
    let mut chars = quoted.trim_start().chars();
    let closing = match chars.next()? {
        '"' => '"',
        '“' => '”',
        _ => return None,
    };
    let mut value = String::with_capacity(quoted.len().min(64));
    loop {
        let c = chars.next()?;
        if c == '\\' && chars.as_str().starts_with(['\\', '"']) {
            value.extend(chars.next());
        } else if c == closing
            && let Some(after) = chars.as_str().trim_start().strip_prefix(']')
        {
            let name = name.to_owned();
            return Some((PgnToken::Tag { name, value }, text.len() - after.len()));
        } else {
            value.push(c);
        }
    }
}
