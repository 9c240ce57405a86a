//! A repertoire in PGN, held in memory as moves by position, so that transpositions are found.

use std::io::Read;

use super::error::{FileFault, quotable};
use crate::engine::book::RepertoireMark;
use crate::pgn::{Cause, RawGame, Reader, TreeMove};
use crate::rules::{Color, Move, Position};

pub(super) const MAX_BYTES: u64 = 4 << 20;
/// The most skipped moves and games that are named.
const MAX_NAMED: usize = 10;

#[derive(Debug, Default)]
pub(super) struct PgnRepertoire {
    /// Sorted by key, with each move of a position once.
    entries: Vec<PgnEntry>,
    /// Why the first few moves and games were skipped.
    named: Vec<String>,
    skipped: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PgnEntry {
    key: u64,
    pub mv: Move,
    pub mark: RepertoireMark,
    /// How many times the file has this move in this position.
    pub count: u32,
}

impl PgnRepertoire {
    pub fn read(input: impl Read) -> Result<PgnRepertoire, FileFault> {
        let mut repertoire = PgnRepertoire::default();
        for game in Reader::new(input) {
            repertoire.add(&game?)?;
        }
        let entries = &mut repertoire.entries;
        entries.sort_unstable_by_key(|entry| (entry.key, entry.mv.bits()));
        entries.dedup_by(|entry, kept| {
            let is_same = (entry.key, entry.mv) == (kept.key, kept.mv);
            if is_same {
                kept.mark = kept.mark.max(entry.mark);
                kept.count += entry.count;
            }
            is_same
        });
        entries.shrink_to_fit();
        if entries.is_empty() {
            let first = repertoire.named.into_iter().next();
            return Err(first.map_or(FileFault::NoMoves, FileFault::NoLegalMoves));
        }
        Ok(repertoire)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn moves(&self, position: &Position) -> impl Iterator<Item = &PgnEntry> {
        let key = position.key();
        let first = self.entries.partition_point(|entry| entry.key < key);
        let found = (self.entries[first..].iter()).take_while(move |entry| entry.key == key);
        // Only a collision of keys makes a stored move illegal.
        found.filter(|entry| position.play(entry.mv).is_ok())
    }

    /// What was skipped, one line each.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let total = (self.skipped > MAX_NAMED)
            .then(|| format!("{} moves or games are skipped in all", self.skipped));
        let named = self.named.iter().map(|why| format!("skipped {why}"));
        named.chain(total)
    }

    fn add(&mut self, game: &RawGame) -> Result<(), FileFault> {
        let tree = match game.tree() {
            Err(error) if matches!(error.cause, Cause::OtherVariant(_) | Cause::Crazyhouse960) => {
                self.skip(&error);
                return Ok(());
            }
            tree => tree?,
        };
        tree.skipped.iter().for_each(|error| self.skip(error));
        let side = side(game)?;
        let ours = (tree.moves.iter()).filter(|it| side.is_none_or(|side| side == it.mover));
        self.entries.extend(ours.filter_map(entry));
        Ok(())
    }

    fn skip(&mut self, why: &impl ToString) {
        self.skipped += 1;
        if self.skipped <= MAX_NAMED {
            self.named.push(quotable(why));
        }
    }
}

/// The only side whose moves count, if the game names one, as a Lichess study's chapter can.
fn side(game: &RawGame) -> Result<Option<Color>, FileFault> {
    let tag = game.tags.get("Orientation").unwrap_or_default();
    match tag.trim().to_lowercase().as_str() {
        "" | "?" => Ok(None),
        "white" => Ok(Some(Color::White)),
        "black" => Ok(Some(Color::Black)),
        _ => Err(FileFault::Orientation(game.line)),
    }
}

/// `None` for a move marked `?!`, which is neither recommended nor banned.
fn entry(played: &TreeMove) -> Option<PgnEntry> {
    let has = |symbols: &[&str]| {
        let mut glyphs = symbols
            .iter()
            .filter_map(|symbol| crate::pgn::glyph(symbol));
        glyphs.any(|glyph| played.glyphs.contains(&glyph))
    };
    let mark = match &played.glyphs[..] {
        [] => RepertoireMark::Plain,
        _ if has(&["?", "??"]) => RepertoireMark::Banned,
        _ if has(&["!", "!!"]) => RepertoireMark::Forced,
        _ if has(&["?!"]) => return None,
        _ => RepertoireMark::Plain,
    };
    Some(PgnEntry {
        key: played.key,
        mv: played.mv,
        mark,
        count: 1,
    })
}
