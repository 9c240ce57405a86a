//! Writing a game as PGN.

use std::{collections::BTreeMap, fmt};

use super::{Color, Game, Position, RuleSet};

const LINE_WIDTH: usize = 80;

/// A game with tags and comments, which displays as PGN.
///
/// Tags and comments may hold anybody's text: it cannot break out of its place.
#[derive(Clone, Debug)]
pub struct Pgn<'a> {
    game: &'a Game,
    tags: Vec<(String, String)>,
    comments: BTreeMap<usize, String>,
}

impl<'a> Pgn<'a> {
    /// Starts with the seven standard tags, the variant, and the result that the moves show.
    pub fn new(game: &'a Game) -> Pgn<'a> {
        let mut pgn = Pgn {
            game,
            tags: Vec::new(),
            comments: BTreeMap::new(),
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
        self.comments.insert(
            index,
            one_line(&text.to_string())
                .replace('{', "(")
                .replace('}', ")"),
        );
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
        let mut tokens = Vec::new();
        let mut interrupted = true;
        for (index, (san, position)) in self
            .game
            .sans()
            .into_iter()
            .zip(self.game.positions())
            .enumerate()
        {
            tokens.push(match position.turn() {
                Color::White => format!("{}. {san}", position.fullmove()),
                Color::Black if interrupted => format!("{}... {san}", position.fullmove()),
                Color::Black => san,
            });
            let comment = self.comments.get(&index);
            tokens.extend(comment.map(|text| format!("{{ {text} }}")));
            interrupted = comment.is_some();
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
