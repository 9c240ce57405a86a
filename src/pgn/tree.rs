//! Plays a game's whole tree of variations, as a repertoire needs.

use super::annotation::{add_glyph, glyph, with_suffix_of};
use super::game::VariationToken::{Close, Comment, Open, Word};
use super::notation::{is_annotation, parse_move, result, split_number};
use super::{Cause, RawGame, ReadError};
use crate::rules::{Annotation, Color, Move, Position};

/// A legal move of the main line or of a variation.
#[derive(Clone, Debug)]
pub struct TreeMove {
    /// The key of the position in which the move is played.
    pub key: u64,
    pub mover: Color,
    pub mv: Move,
    /// Its numeric annotation glyphs, those that were written as symbols included.
    pub glyphs: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct MoveTree {
    pub moves: Vec<TreeMove>,
    /// The moves that cannot be played. Each takes the rest of its line with it.
    pub skipped: Vec<ReadError>,
}

/// How far a line has been played.
#[derive(Clone, Copy, Default)]
struct Cursor {
    /// Where a variation that opens now begins. Both positions are `None` past a skipped move.
    before: Option<Position>,
    after: Option<Position>,
    /// The index of the line's last move in [`MoveTree::moves`].
    last: Option<usize>,
}

impl Cursor {
    fn at(start: Option<Position>) -> Cursor {
        Cursor {
            before: start,
            after: start,
            last: None,
        }
    }
}

impl RawGame {
    /// Plays the main line and every variation. A game that states no variant is taken for
    /// crazyhouse. A fault in a variation has the line of the move that the variation replaces.
    pub fn tree(&self) -> Result<MoveTree, ReadError> {
        match self.require_crazyhouse() {
            Err(error) if !matches!(error.cause, Cause::NoVariant) => return Err(error),
            _ => {}
        }
        if let Some(line) = self.restart_line {
            return Err(self.error(line, Cause::Restart));
        }
        let (mut tree, mut cursor) = (MoveTree::default(), Cursor::at(Some(self.start()?)));
        let mut outer = Vec::new();
        for raw in &self.moves {
            let mut add = |cursor: &mut Cursor, word: &str| {
                if let Err(cause) = tree.add(cursor, word) {
                    tree.skipped.push(self.error(raw.line, cause));
                }
            };
            add(&mut cursor, &raw.san);
            raw.glyphs.iter().for_each(|word| add(&mut cursor, word));
            for token in &raw.variations {
                match token {
                    Open => {
                        outer.push(cursor);
                        cursor = Cursor::at(cursor.before);
                    }
                    Close => cursor = outer.pop().unwrap_or_default(),
                    Word(word) if result(word).is_none() => add(&mut cursor, split_number(word).1),
                    Word(_) | Comment(_) => {}
                }
            }
        }
        Ok(tree)
    }
}

impl MoveTree {
    /// Adds a move or a glyph to the line at `cursor`.
    fn add(&mut self, cursor: &mut Cursor, word: &str) -> Result<(), Cause> {
        if is_annotation(word) || word.is_empty() {
            let mut annotation = Annotation::default();
            add_glyph(&mut annotation, word);
            if let Some(last) = cursor.last {
                self.moves[last].glyphs.extend(annotation.glyphs);
            }
            return Ok(());
        }
        (cursor.before, cursor.last) = (cursor.after.take(), None);
        let Some(position) = &cursor.before else {
            return Ok(());
        };
        let played = parse_move(position, word).and_then(|mv| Ok((mv, position.play(mv)?)));
        let number = position.fullmove();
        let (mv, next) = played.map_err(|cause| Cause::Move { number, cause })?;
        (cursor.after, cursor.last) = (Some(next), Some(self.moves.len()));
        self.moves.push(TreeMove {
            key: position.key(),
            mover: position.turn(),
            mv,
            glyphs: Vec::from_iter(glyph(with_suffix_of(word).suffix)),
        });
        Ok(())
    }
}
