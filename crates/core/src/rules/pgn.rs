//! Writing a game as PGN.

use std::{collections::BTreeMap, fmt};

use super::{Color, Game, Move, Position, RuleSet};

const LINE_WIDTH: usize = 80;

/// A game with tags and comments, which displays as PGN.
///
/// Tags and comments may hold anybody's text: it cannot break out of its place.
#[derive(Clone, Debug)]
pub struct Pgn<'a> {
    game: &'a Game,
    tags: Vec<(String, String)>,
    game_comment: Option<String>,
    annotations: BTreeMap<usize, Annotation>,
}

/// All that is written after a move.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotation {
    /// A suffix annotation, such as `?!`.
    pub suffix: &'static str,
    /// Numeric annotation glyphs (NAGs).
    pub glyphs: Vec<u8>,
    /// The comments after the move, which are written as one.
    pub comments: Vec<String>,
    pub variations: Vec<Variation>,
}

/// A line that is played instead of a move. It is written as far as it is legal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variation {
    /// The comments before the variation's first move.
    pub comments: Vec<String>,
    pub moves: Vec<(Move, Annotation)>,
}

impl Variation {
    /// A variation with no annotations.
    pub fn bare(line: &[Move]) -> Variation {
        Variation {
            comments: Vec::new(),
            moves: Vec::from_iter(line.iter().map(|&mv| (mv, Annotation::default()))),
        }
    }
}

impl<'a> Pgn<'a> {
    /// Starts with the seven standard tags, the variant, and the result that the moves show.
    pub fn new(game: &'a Game) -> Pgn<'a> {
        let mut pgn = Pgn {
            game,
            tags: Vec::new(),
            game_comment: None,
            annotations: BTreeMap::new(),
        };
        for (name, value) in [
            ("Event", "?"),
            ("Site", "?"),
            ("Date", "????.??.??"),
            ("Round", "?"),
            ("White", "?"),
            ("Black", "?"),
            ("Result", "*"),
            ("Variant", "Crazyhouse"),
        ] {
            pgn = pgn.tag(name, value);
        }
        let start = game.positions()[0];
        if start.rules() != RuleSet::Lichess {
            pgn = pgn.tag("Rules", start.rules());
        }
        if start != Position::start(start.rules()) {
            pgn = pgn.tag("SetUp", 1).tag("FEN", start.fen());
        }
        match game.outcome() {
            Some(outcome) => pgn.result(outcome.winner()),
            None => pgn,
        }
    }

    /// Sets a tag, in place of any earlier one of that name.
    #[must_use]
    pub fn tag(mut self, name: &str, value: impl fmt::Display) -> Self {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let value = one_line(&value.to_string())
            .replace('\\', "\\\\")
            .replace('"', "\\\"");
        match self.tags.iter_mut().find(|(known, _)| *known == name) {
            Some(tag) => tag.1 = value,
            None => self.tags.push((name, value)),
        }
        self
    }

    /// Sets the comment after the move with this index in [`Game::moves`].
    #[must_use]
    pub fn comment(mut self, index: usize, text: impl fmt::Display) -> Self {
        self.annotations.entry(index).or_default().comments = vec![text.to_string()];
        self
    }

    /// Sets the comment before the first move.
    #[doc(hidden)]
    #[must_use]
    pub fn game_comment(mut self, text: impl fmt::Display) -> Self {
        self.game_comment = Some(text.to_string());
        self
    }

    /// Sets all that follows the move with this index.
    #[doc(hidden)]
    #[must_use]
    pub fn annotation(mut self, index: usize, annotation: Annotation) -> Self {
        self.annotations.insert(index, annotation);
        self
    }

    /// Sets a move's suffix annotation, such as `?!`.
    #[doc(hidden)]
    #[must_use]
    pub fn suffix(mut self, index: usize, suffix: &'static str) -> Self {
        self.annotations.entry(index).or_default().suffix = suffix;
        self
    }

    /// Sets a line that is played instead of a move.
    #[doc(hidden)]
    #[must_use]
    pub fn variation(mut self, index: usize, line: &[Move]) -> Self {
        self.annotations.entry(index).or_default().variations = vec![Variation::bare(line)];
        self
    }

    /// Marks the game as won by `winner`, or as drawn.
    #[must_use]
    pub fn result(self, winner: Option<Color>) -> Self {
        self.tag(
            "Result",
            winner.map_or("1/2-1/2", |color| color.pick("1-0", "0-1")),
        )
    }

    /// The movetext, in pieces between which a line may break.
    fn tokens(&self) -> Vec<String> {
        let bare = Annotation::default();
        let moves = (self.game.moves().iter().enumerate())
            .map(|(index, &mv)| (mv, self.annotations.get(&index).unwrap_or(&bare)));
        let mut tokens = Vec::from_iter(braced(self.game_comment.as_slice()));
        tokens.extend(line_tokens(self.game.positions()[0], moves));
        let tagged = |result: &&str| {
            self.tags
                .iter()
                .any(|(name, value)| name == "Result" && value == result)
        };
        tokens.push(
            ["1-0", "0-1", "1/2-1/2"]
                .into_iter()
                .find(tagged)
                .unwrap_or("*")
                .to_owned(),
        );
        tokens
    }
}

/// Adds the move number. Black's move gets one only at the start, or after a comment or variation.
fn numbered(position: &Position, san: String, interrupted: bool) -> String {
    match position.turn() {
        Color::White => format!("{}. {san}", position.fullmove()),
        Color::Black if interrupted => format!("{}... {san}", position.fullmove()),
        Color::Black => san,
    }
}

fn line_tokens<'a>(
    mut position: Position,
    moves: impl Iterator<Item = (Move, &'a Annotation)>,
) -> Vec<String> {
    let (mut tokens, mut interrupted) = (Vec::new(), true);
    for (mv, annotation) in moves {
        let (Ok(san), Ok(next)) = (position.san(mv), position.play(mv)) else {
            break;
        };
        tokens.push(numbered(&position, san + annotation.suffix, interrupted));
        tokens.extend(annotation.glyphs.iter().map(|glyph| format!("${glyph}")));
        let before_remarks = tokens.len();
        tokens.extend(braced(&annotation.comments));
        for variation in &annotation.variations {
            tokens.extend(variation_tokens(position, variation));
        }
        interrupted = tokens.len() > before_remarks;
        position = next;
    }
    tokens
}

fn variation_tokens(start: Position, variation: &Variation) -> Vec<String> {
    let moves = variation
        .moves
        .iter()
        .map(|(mv, annotation)| (*mv, annotation));
    let mut tokens = Vec::from_iter(braced(&variation.comments));
    tokens.extend(line_tokens(start, moves));
    if let Some(last) = tokens.last_mut() {
        last.push(')');
        tokens[0].insert(0, '(');
    }
    tokens
}

fn braced(comments: &[String]) -> Option<String> {
    let text = one_line(&comments.join(" "));
    (!comments.is_empty()).then(|| format!("{{ {} }}", text.replace('{', "(").replace('}', ")")))
}

fn one_line(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'),
        " ",
    )
}

impl fmt::Display for Pgn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.tags {
            writeln!(f, "[{name} \"{value}\"]")?;
        }
        let mut width = LINE_WIDTH;
        for token in self.tokens() {
            let fits = width + 1 + token.len() < LINE_WIDTH;
            width = if fits { width + 1 } else { 0 } + token.len();
            write!(f, "{}{token}", if fits { ' ' } else { '\n' })?;
        }
        writeln!(f)
    }
}
