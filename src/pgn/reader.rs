//! Gathers tokens into games.

use super::game::{Tag, VariationToken};
use super::lexer::{Lexer, PgnToken};
use super::notation::{is_annotation, result, split_number};
use super::{Cause, MAX_GAME_BYTES, MAX_NESTING, MAX_PLIES, MAX_TAGS, RawGame, RawMove, ReadError};
use crate::rules::{Position, RuleSet};
use std::io::Read;

/// The games of a file or stream, one in memory at a time. Text between games is skipped.
pub struct Reader<R> {
    lexer: Lexer<R>,
    /// The token that showed that the last game was over.
    peeked: Option<(usize, PgnToken)>,
    failed: bool,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> Self {
        Reader {
            lexer: Lexer::new(input),
            peeked: None,
            failed: false,
        }
    }

    fn token(&mut self) -> Option<(usize, PgnToken)> {
        if self.failed {
            return None;
        }
        self.peeked.take().or_else(|| self.lexer.next())
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<RawGame, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut first = self.token()?;
        while !begins_game(&first.1) {
            first = self.token()?;
        }
        let mut builder = Builder::default();
        builder.game.line = first.0;
        self.peeked = Some(first);
        while builder.game.result.is_none()
            && let Some((line, token)) = self.token()
        {
            match token {
                PgnToken::Error(cause) if cause.is_fatal() => {
                    self.failed = true;
                    return Some(Err(builder.game.error(line, cause)));
                }
                token if builder.is_ended_by(line, &token) => {
                    self.peeked = Some((line, token));
                    break;
                }
                token => builder.add(line, token),
            }
        }
        Some(builder.finish())
    }
}

/// Whether `token` begins a game: a tag or, in a game without tags, a move. An error counts too, so
/// that it is never skipped.
fn begins_game(token: &PgnToken) -> bool {
    match token {
        PgnToken::Tag { .. } | PgnToken::Error(_) => true,
        PgnToken::Word(word) if result(word).is_some() => false,
        PgnToken::Word(word) => match split_number(word) {
            // A digit after the dot makes it a date or a version.
            (Some(_), rest) => !rest.starts_with(|c: char| c.is_ascii_digit()),
            (None, rest) => Position::start(RuleSet::Lichess).parse_san(rest).is_ok(),
        },
        PgnToken::Comment(_) | PgnToken::Open | PgnToken::Close => false,
    }
}

/// The game being read. After its first error the builder stores no more moves, and only looks for
/// the game's end.
#[derive(Default)]
struct Builder {
    game: RawGame,
    fault: Option<(usize, Cause)>,
    bytes: usize,
    in_movetext: bool,
    /// The line of the latest token.
    last_line: usize,
    /// How many variations are open, and where the outermost began.
    depth: usize,
    variation_line: usize,
    /// The variations written before the first move, which are alternatives to it.
    early_variations: Vec<VariationToken>,
}

impl Builder {
    /// Whether `token` belongs to the next game, although this one has had no result.
    fn is_ended_by(&self, line: usize, token: &PgnToken) -> bool {
        match token {
            // A repeat of the first tag begins the next game, after a game with no movetext.
            PgnToken::Tag { name, .. } => {
                self.in_movetext || (self.game.tags.0.first()).is_some_and(|tag| tag.name == *name)
            }
            PgnToken::Error(Cause::MalformedTag(_)) => self.in_movetext && line > self.last_line,
            _ => false,
        }
    }

    fn add(&mut self, line: usize, token: PgnToken) {
        self.last_line = line;
        self.bytes += match &token {
            PgnToken::Tag { name, value } => name.len() + value.len(),
            PgnToken::Comment(text) | PgnToken::Word(text) => text.len() + 1,
            _ => 1,
        };
        self.check(self.bytes <= MAX_GAME_BYTES, line, Cause::TooLarge);
        self.in_movetext |= !matches!(
            token,
            PgnToken::Tag { .. } | PgnToken::Comment(_) | PgnToken::Error(Cause::MalformedTag(_))
        );
        match token {
            PgnToken::Tag { name, value } => {
                // Kept after a fault too, so that the message can name the players.
                let has_room = self.game.tags.0.len() < MAX_TAGS;
                if has_room && self.bytes <= MAX_GAME_BYTES {
                    self.game.tags.0.push(Tag { name, value, line });
                }
                self.check(has_room, line, Cause::TooManyTags);
            }
            PgnToken::Open => {
                if self.depth == 0 {
                    self.variation_line = line;
                }
                self.depth += 1;
                self.add_to_variations(VariationToken::Open);
                self.check(self.depth <= MAX_NESTING, line, Cause::TooDeep);
            }
            PgnToken::Close => {
                self.check(self.depth > 0, line, Cause::UnopenedVariation);
                self.depth = self.depth.saturating_sub(1);
                self.add_to_variations(VariationToken::Close);
            }
            PgnToken::Error(cause) => self.check(false, line, cause),
            PgnToken::Word(word) if self.depth > 0 => {
                self.add_to_variations(VariationToken::Word(word))
            }
            PgnToken::Comment(text) if self.depth > 0 => {
                self.add_to_variations(VariationToken::Comment(text))
            }
            PgnToken::Word(word) if result(&word).is_some() => self.game.result = result(&word),
            _ if self.fault.is_some() => {}
            PgnToken::Word(word) => self.add_word(line, &word),
            PgnToken::Comment(text) => match self.game.moves.last_mut() {
                Some(last) => last.comments.push(text),
                None => self.game.comments.push(text),
            },
        }
    }

    fn add_word(&mut self, line: usize, word: &str) {
        let (number, san) = split_number(word);
        if self.game.moves.is_empty() {
            self.game.first_number = number.or(self.game.first_number);
        } else if number == Some(1) && self.game.moves.len() >= 2 {
            self.game.restart_line.get_or_insert(line);
        }
        if san.is_empty() {
            return;
        }
        if !is_annotation(san) {
            self.check(self.game.moves.len() < MAX_PLIES, line, Cause::TooManyPlies);
            self.game.moves.push(RawMove {
                san: san.to_owned(),
                line,
                comments: Vec::new(),
                glyphs: Vec::new(),
                variations: std::mem::take(&mut self.early_variations),
            });
        } else if let Some(last) = self.game.moves.last_mut() {
            last.glyphs.push(san.to_owned());
        }
    }

    fn add_to_variations(&mut self, token: VariationToken) {
        match self.game.moves.last_mut() {
            _ if self.fault.is_some() => {}
            Some(last) => last.variations.push(token),
            None => self.early_variations.push(token),
        }
    }

    fn check(&mut self, holds: bool, line: usize, cause: Cause) {
        if !holds {
            self.fault.get_or_insert((line, cause));
        }
    }

    fn finish(mut self) -> Result<RawGame, ReadError> {
        self.check(
            self.depth == 0,
            self.variation_line,
            Cause::UnclosedVariation,
        );
        match self.fault {
            Some((line, cause)) => Err(self.game.error(line, cause)),
            None => Ok(self.game),
        }
    }
}
