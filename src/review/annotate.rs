//! Writes a review as PGN, in the form in which Lichess exports its own analysis.

use super::{Mark, MoveReview, Review};
use crate::engine::Score;
use crate::lichess::printable;
use crate::pgn::{RawGame, without_command};
use crate::rules::{Game, Pgn, Position};

/// Tags that are written from the game itself, in their standard form.
const REWRITTEN_TAGS: [&str; 6] = ["Result", "Variant", "Rules", "SetUp", "FEN", "Annotator"];
/// The rest of the seven tag roster, which other readers find only in this spelling.
const ROSTER: [&str; 6] = ["Event", "Site", "Date", "Round", "White", "Black"];
/// How a verdict begins, in our comments and in Lichess's.
const VERDICTS: [&str; 6] = [
    "Inaccuracy.",
    "Mistake.",
    "Blunder.",
    "Checkmate is now unavoidable.",
    "Lost forced checkmate sequence.",
    "Not the best checkmate sequence.",
];

/// The game with its tags and comments, and with `review` in place of any earlier analysis.
/// `game` is `raw` replayed. An empty line follows, so that games can be joined.
pub fn annotate(raw: &RawGame, game: &Game, review: &Review) -> String {
    let mut pgn = Pgn::new(game);
    for (name, value) in raw.tags.iter() {
        // A Lichess study refuses a whole game for one tag with a digit in its name.
        if name.bytes().all(|byte| byte.is_ascii_alphabetic())
            && !REWRITTEN_TAGS
                .iter()
                .any(|ours| ours.eq_ignore_ascii_case(name))
        {
            let standard = ROSTER.iter().find(|known| known.eq_ignore_ascii_case(name));
            pgn = pgn.tag(standard.unwrap_or(&name), printable(value, usize::MAX));
        }
    }
    if let Some(result) = raw.stated_result() {
        pgn = pgn.tag("Result", result);
    }
    pgn = pgn.tag("Annotator", concat!("dropmate ", env!("CARGO_PKG_VERSION")));
    if let Some(text) = join(raw.comments.iter().cloned()) {
        pgn = pgn.game_comment(text);
    }
    for (index, (written, reviewed)) in raw.moves.iter().zip(&review.moves).enumerate() {
        let kept = (written.comments.iter())
            .map(|text| without_verdict(&without_command(text, "eval")).to_owned());
        let ours = [
            eval_command(reviewed),
            verdict(&game.positions()[index], reviewed),
        ];
        if let Some(text) = join(ours.into_iter().flatten().chain(kept)) {
            pgn = pgn.comment(index, text);
        }
        if let Some(mistake) = &reviewed.mistake {
            let (_, suffix) = spelling(mistake.mark);
            pgn = pgn.suffix(index, suffix).variation(index, &mistake.better);
        }
    }
    format!("{pgn}\n")
}

fn spelling(mark: Mark) -> (&'static str, &'static str) {
    match mark {
        Mark::Inaccuracy => ("Inaccuracy", "?!"),
        Mark::Mistake => ("Mistake", "?"),
        Mark::Blunder => ("Blunder", "??"),
    }
}

fn eval_command(reviewed: &MoveReview) -> Option<String> {
    Some(match reviewed.eval? {
        Score::Centipawns(score) => format!("[%eval {:.2}]", f64::from(score) / 100.0),
        Score::Mate(moves) => format!("[%eval #{moves}]"),
    })
}

fn verdict(position: &Position, reviewed: &MoveReview) -> Option<String> {
    let mistake = reviewed.mistake.as_ref()?;
    let (name, _) = spelling(mistake.mark);
    let best = position.san(*mistake.better.first()?).ok()?;
    Some(format!("{name}. {best} was best."))
}

/// Removes a leading `Blunder. Nf6 was best.` or `(0.70 → 1.99) Mistake. Best move was Nf6.`,
/// which would contradict the new review. A person's own `Blunder. I forgot the pin.` stays.
fn without_verdict(comment: &str) -> &str {
    let after_verdict = || {
        let scores = comment
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(") "));
        let rest = scores.map_or(comment, |(_, rest)| rest);
        let rest = VERDICTS.iter().find_map(|start| rest.strip_prefix(start))?;
        let (sentence, rest) = rest.split_once('.')?;
        match Vec::from_iter(sentence.split_whitespace())[..] {
            [_, "was", "best"] | ["Best", "move", "was", _] => Some(rest.trim_start()),
            _ => None,
        }
    };
    after_verdict().unwrap_or(comment)
}

fn join(comments: impl Iterator<Item = String>) -> Option<String> {
    let text = Vec::from_iter(comments.filter(|text| !text.is_empty())).join(" ");
    (!text.is_empty()).then(|| printable(&text, usize::MAX))
}
