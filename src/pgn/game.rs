//! A game as it was written, and its replay by the rules.

use super::notation::{is_castling, parse_move, result};
use super::{Cause, ReadError};
use crate::rules::{Game, Position, RuleSet, excerpt};

/// A game's tags, moves and annotations. Its text is as the author wrote it, and may hold
/// control characters.
#[derive(Clone, Debug, Default)]
pub struct RawGame {
    /// The line on which the game begins, from 1.
    pub line: usize,
    pub tags: Tags,
    /// The comments before the first move.
    pub comments: Vec<String>,
    pub moves: Vec<RawMove>,
    /// The termination marker: `1-0`, `0-1`, `1/2-1/2` or `*`. A file cut short has none.
    pub result: Option<&'static str>,
    /// The number written before the first move.
    pub(super) first_number: Option<u32>,
    /// The line on which the main line's numbers go back to 1, as if a new game began.
    pub(super) restart_line: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct RawMove {
    pub san: String,
    pub line: usize,
    pub comments: Vec<String>,
    /// Glyphs and their symbols, where they stand apart from the move.
    pub(super) glyphs: Vec<String>,
    /// The variations, with their parentheses. Replaying a game does not play them.
    pub(super) variations: Vec<VariationToken>,
}

#[derive(Clone, Debug)]
pub(super) enum VariationToken {
    Open,
    Close,
    Comment(String),
    Word(String),
}

/// Tag pairs in the order written. Names are compared without regard to case.
#[derive(Clone, Debug, Default)]
pub struct Tags(pub(super) Vec<Tag>);

#[derive(Clone, Debug)]
pub(super) struct Tag {
    pub name: String,
    pub value: String,
    pub line: usize,
}

impl Tags {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.find(name).map(|tag| tag.value.as_str())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|tag| (&*tag.name, &*tag.value))
    }

    /// `White - Black`, short enough for a message.
    pub fn players(&self) -> Option<String> {
        let (white, black) = (self.get("White")?, self.get("Black")?);
        Some(format!("{} - {}", excerpt(white), excerpt(black)))
    }

    fn find(&self, name: &str) -> Option<&Tag> {
        self.0
            .iter()
            .rfind(|tag| tag.name.eq_ignore_ascii_case(name))
    }
}

impl RawGame {
    /// Plays the main line, as crazyhouse.
    pub fn replay(&self) -> Result<Game, ReadError> {
        self.require_crazyhouse()?;
        let mut game = Game::new(self.start()?);
        for RawMove { san, line, .. } in &self.moves {
            let number = game.position().fullmove();
            let played = parse_move(game.position(), san).and_then(|mv| game.play(mv));
            match played {
                Ok(()) => {}
                Err(_) if game.position().legal_moves().is_empty() => {
                    return Err(self.error(*line, Cause::AfterTheEnd(excerpt(san))));
                }
                Err(_) if is_castling(san) && self.has_960_castling(&game.positions()[0]) => {
                    return Err(self.error(*line, Cause::Crazyhouse960));
                }
                Err(cause) => return Err(self.error(*line, Cause::Move { number, cause })),
            }
        }
        Ok(game)
    }

    /// The win or draw that the `Result` tag states, or else the termination marker.
    pub fn stated_result(&self) -> Option<&'static str> {
        let tagged = self.tags.get("Result").and_then(|text| result(text.trim()));
        tagged
            .into_iter()
            .chain(self.result)
            .find(|result| *result != "*")
    }

    pub(super) fn error(&self, line: usize, cause: Cause) -> ReadError {
        ReadError {
            line,
            players: self.tags.players(),
            cause,
        }
    }

    /// The tag, unless it is empty or `?`, which many programs write for a value that they do not
    /// know.
    fn stated(&self, name: &str) -> Option<&Tag> {
        (self.tags.find(name)).filter(|tag| !matches!(tag.value.trim(), "" | "?"))
    }

    /// Whether the `FEN` tag gives castling rights to a king or a rook that is not on its usual square.
    fn has_960_castling(&self, start: &Position) -> bool {
        let rights = |fen: &str| {
            fen.split_whitespace()
                .nth(2)
                .map(|field| field.replace('-', "").len())
        };
        self.tags.get("FEN").and_then(rights) > rights(&start.fen())
    }

    pub(super) fn require_crazyhouse(&self) -> Result<(), ReadError> {
        let tag = |name| self.tags.get(name).unwrap_or_default();
        let has_pockets = tag("FEN").contains('[')
            || tag("FEN").matches('/').count() == 8
            || tag("FEN").split_whitespace().count() > 6;
        let has_drop = || self.moves.iter().any(|mv| mv.san.contains('@'));
        if let Some(Tag { value, line, .. }) = self.stated("Variant") {
            return match value.to_lowercase().replace([' ', '-'], "").as_str() {
                "crazyhouse" | "zh" => Ok(()),
                "crazyhouse960" | "zh960" => Err(self.error(*line, Cause::Crazyhouse960)),
                "chess960" | "fischerandom" | "fischerrandom" if has_pockets || has_drop() => {
                    Err(self.error(*line, Cause::Crazyhouse960))
                }
                _ => Err(self.error(*line, Cause::OtherVariant(excerpt(value)))),
            };
        }
        if has_pockets || has_drop() || tag("Event").to_lowercase().contains("crazyhouse") {
            return Ok(());
        }
        Err(self.error(self.line, Cause::NoVariant))
    }

    pub(super) fn start(&self) -> Result<Position, ReadError> {
        let rules = match self.stated("Rules") {
            Some(Tag { value, line, .. }) => {
                (value.trim().parse()).map_err(|cause| self.error(*line, Cause::Rules(cause)))?
            }
            None => RuleSet::Lichess,
        };
        match (self.stated("FEN"), self.first_number) {
            (Some(Tag { value, line, .. }), _) => Position::from_fen(value, rules)
                .map_err(|cause| self.error(*line, Cause::Fen(cause))),
            (None, Some(number @ 2..)) => {
                Err(self.error(self.line, Cause::NoStartPosition(number)))
            }
            (None, _) => Ok(Position::start(rules)),
        }
    }
}

/// The argument of an embedded command: `0:03:00` for `clk` in `[%clk 0:03:00]`.
pub fn command<'a>(comment: &'a str, name: &str) -> Option<&'a str> {
    split_at_command(comment, name).map(|[_, argument, _]| argument.trim())
}

/// The comment without any embedded command of this name.
pub fn without_command(mut comment: &str, name: &str) -> String {
    let mut kept = String::new();
    while let Some([before, _, after]) = split_at_command(comment, name) {
        kept.push_str(before);
        comment = after.trim_start();
    }
    (kept + comment).trim().to_owned()
}

/// The text before the command, its argument, and the text after it.
fn split_at_command<'a>(comment: &'a str, name: &str) -> Option<[&'a str; 3]> {
    let (before, rest) = comment.split_once(&format!("[%{name} "))?;
    let (argument, after) = rest.split_once(']')?;
    Some([before, argument, after])
}
