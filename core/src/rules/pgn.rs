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
    comments: BTreeMap<usize, String>,
    suffixes: BTreeMap<usize, &'static str>,
    variations: BTreeMap<usize, Vec<Move>>,
}

impl<'a> Pgn<'a> {
    /// Starts with the seven standard tags, the variant, and the result that the moves show.
    pub fn new(game: &'a Game) -> Pgn<'a> {
        let mut pgn = Pgn {
            game,
            tags: Vec::new(),
            game_comment: None,
            comments: BTreeMap::new(),
            suffixes: BTreeMap::new(),
            variations: BTreeMap::new(),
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
        self.comments.insert(index, braced(text));
        self
    }

    /// Sets the comment before the first move.
    #[doc(hidden)]
    #[must_use]
    pub fn game_comment(mut self, text: impl fmt::Display) -> Self {
        self.game_comment = Some(braced(text));
        self
    }

    /// Sets a move's suffix annotation, such as `?!`.
    #[doc(hidden)]
    #[must_use]
    pub fn suffix(mut self, index: usize, suffix: &'static str) -> Self {
        self.suffixes.insert(index, suffix);
        self
    }

    /// Sets a line that is played instead of a move. It is written as far as it is legal.
    #[doc(hidden)]
    #[must_use]
    pub fn variation(mut self, index: usize, line: &[Move]) -> Self {
        self.variations.insert(index, line.to_vec());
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
        let mut tokens = Vec::from_iter(self.game_comment.clone());
        let mut interrupted = true;
        for (index, (san, position)) in self
            .game
            .sans()
            .into_iter()
            .zip(self.game.positions())
            .enumerate()
        {
            let suffix = self.suffixes.get(&index).unwrap_or(&"");
            tokens.push(numbered(position, san + suffix, interrupted));
            let before_remarks = tokens.len();
            tokens.extend(self.comments.get(&index).cloned());
            if let Some(line) = self.variations.get(&index) {
                tokens.extend(variation_tokens(*position, line));
            }
            interrupted = tokens.len() > before_remarks;
        }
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

/// Black's move has a number only where something has come between it and White's.
fn numbered(position: &Position, san: String, interrupted: bool) -> String {
    match position.turn() {
        Color::White => format!("{}. {san}", position.fullmove()),
        Color::Black if interrupted => format!("{}... {san}", position.fullmove()),
        Color::Black => san,
    }
}

fn variation_tokens(start: Position, line: &[Move]) -> Vec<String> {
    let mut game = Game::new(start);
    for &mv in line {
        if game.play(mv).is_err() {
            break;
        }
    }
    let played = game.positions().iter().zip(game.sans()).enumerate();
    let mut tokens =
        Vec::from_iter(played.map(|(index, (position, san))| numbered(position, san, index == 0)));
    if let Some(last) = tokens.last_mut() {
        last.push(')');
        tokens[0].insert(0, '(');
    }
    tokens
}

fn braced(text: impl fmt::Display) -> String {
    let text = one_line(&text.to_string());
    format!("{{ {} }}", text.replace('{', "(").replace('}', ")"))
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
