//! Writes a review as PGN, in the form in which Lichess exports its own analysis.

use super::judgement::MAX_LINE_PLIES;
use super::{MoveReview, Review};
use crate::engine::Score;
use crate::lichess::printable;
use crate::pgn::{RawGame, glyph, without_command};
use crate::rules::{Annotation, Color, Game, Move, Pgn, Position, Variation};
use std::ops::RangeInclusive;

/// Tags that are written from the game itself, in their standard form.
const REWRITTEN_TAGS: [&str; 6] = ["Result", "Variant", "Rules", "SetUp", "FEN", "Annotator"];
/// The rest of the seven tag roster, which other readers find only in this spelling.
const ROSTER: [&str; 6] = ["Event", "Site", "Date", "Round", "White", "Black"];
/// How a verdict begins, in our comments and in Lichess's, and the marks that go with it.
const VERDICTS: [(&str, &[&str]); 6] = [
    ("Inaccuracy.", &["?!"]),
    ("Mistake.", &["?"]),
    ("Blunder.", &["??"]),
    ("Checkmate is now unavoidable.", &["?!", "?", "??"]),
    ("Lost forced checkmate sequence.", &["?!", "?", "??"]),
    ("Not the best checkmate sequence.", &["?!"]),
];
/// How our sentences on a mate begin. A number and a full stop follow.
const MATE_VERDICTS: [&str; 2] = ["Missed mate in ", "Allows mate in "];
const REFUTATION: &str = "Punished by ";
/// How the sentences of the summary begin, and how each can end.
const SUMMARY: [(&str, &[&str]); 3] = [
    ("White's play: ", &["."]),
    ("Black's play: ", &["."]),
    ("The game turned at ", &["have held.", "have won."]),
];
/// The glyphs that judge a move, of which it has at most one.
const MOVE_GLYPHS: RangeInclusive<u8> = 1..=6;

/// The game with its tags and annotations, and with `review` in place of any earlier analysis.
/// `game` is `raw` replayed. An empty line follows, so that games can be joined.
pub fn annotate(raw: &RawGame, game: &Game, review: &Review) -> String {
    let mut pgn = Pgn::new(game);
    for (name, value) in raw.tags.iter() {
        if is_importable_tag(name)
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
    let annotators = raw.tags.get("Annotator").unwrap_or_default();
    pgn = pgn.tag("Annotator", with_us(annotators));
    let introduction = raw.comments.join(" ");
    let introduction = format!(
        "{} {}",
        summary(raw, game, review),
        after_summary(&introduction)
    );
    pgn = pgn.game_comment(printable(introduction.trim(), usize::MAX));
    // Lichess's variations are longer than ours. In our own earlier review, a longer variation has
    // been extended by the user, and must stay.
    let longest_line = if annotators.contains("dropmate") {
        MAX_LINE_PLIES
    } else {
        usize::MAX
    };
    let is_by_engine = annotators.contains("dropmate") || annotators.contains("lichess.org");
    let has_evaluation = |comment: &String| comment.contains("[%eval") || comment.contains('→');
    for (index, (written, reviewed)) in raw.moves.iter().zip(&review.moves).enumerate() {
        let position = &game.positions()[index];
        let mut annotation = written.annotation(position);
        // A person may write a verdict in an engine's words.
        if is_by_engine || annotation.comments.iter().any(has_evaluation) {
            remove_earlier_review(&mut annotation, position, longest_line);
        }
        add_review(&mut annotation, position, game.moves()[index], reviewed);
        pgn = pgn.annotation(index, annotation);
    }
    format!("{pgn}\n")
}

/// A Lichess study refuses a whole game for one tag with a digit in its name.
fn is_importable_tag(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn summary(raw: &RawGame, game: &Game, review: &Review) -> String {
    let sides = (SUMMARY.iter().zip(Color::ALL))
        .map(|((start, _), side)| format!("{start}{}.", review.summary(game, side)));
    let winner = match raw.stated_result() {
        Some("1-0") => Some(Color::White),
        Some("0-1") => Some(Color::Black),
        _ => game.outcome().and_then(|outcome| outcome.winner()),
    };
    let turned = winner.and_then(|winner| review.turning_point(game, !winner)?.describe(game));
    Vec::from_iter(sides.chain(turned)).join(" ")
}

/// The game's comment without an earlier review's summary.
fn after_summary(comment: &str) -> &str {
    let mut rest = comment.trim_start();
    for (index, (start, endings)) in SUMMARY.into_iter().enumerate() {
        let sentence = rest.strip_prefix(start).unwrap_or_default();
        let ends = endings.iter().filter_map(|end| sentence.split_once(end));
        match ends.min_by_key(|(text, _)| text.len()) {
            Some((_, after)) => rest = after.trim_start(),
            // Without both sides' sentences, the words are a person's.
            None if index < Color::ALL.len() => return comment.trim_start(),
            None => {}
        }
    }
    rest
}

/// The people among `annotators`, and then this program.
fn with_us(annotators: &str) -> String {
    let is_person =
        |name: &&str| !matches!(*name, "" | "?" | "lichess.org") && !name.starts_with("dropmate ");
    let people = annotators.split(',').map(str::trim).filter(is_person);
    let names = people.chain([concat!("dropmate ", env!("CARGO_PKG_VERSION"))]);
    printable(&Vec::from_iter(names).join(", "), usize::MAX)
}

/// Removes an earlier review's evaluation and verdict, with the verdict's suffix and variation. A
/// variation that has annotations of its own is the user's, and stays.
fn remove_earlier_review(annotation: &mut Annotation, position: &Position, longest_line: usize) {
    for comment in &mut annotation.comments {
        *comment = without_command(comment, "eval");
        let Some(verdict) = EarlierVerdict::starting(comment) else {
            continue;
        };
        if verdict.suffixes.contains(&annotation.suffix) {
            annotation.suffix = "";
        }
        let best = position.parse_san(verdict.best).ok();
        let is_its_line = |variation: &Variation| {
            let line = Vec::from_iter(variation.moves.iter().map(|&(mv, _)| mv));
            line.first() == best.as_ref()
                && line.len() <= longest_line
                && *variation == Variation::bare(&line)
        };
        if let Some(index) = annotation.variations.iter().position(is_its_line) {
            annotation.variations.remove(index);
        }
        *comment = verdict.rest.to_owned();
    }
    annotation.comments.retain(|comment| !comment.is_empty());
}

/// The review's comment and line come first, where the next review looks for them.
fn add_review(
    annotation: &mut Annotation,
    position: &Position,
    played: Move,
    reviewed: &MoveReview,
) {
    let ours = [eval_command(reviewed), verdict(position, played, reviewed)];
    annotation.comments.splice(..0, ours.into_iter().flatten());
    let Some(mistake) = &reviewed.mistake else {
        return;
    };
    (annotation.variations).insert(0, Variation::bare(&mistake.better));
    let suffix = mistake.mark.suffix();
    let has_move_glyph = (annotation.glyphs.iter()).any(|glyph| MOVE_GLYPHS.contains(glyph));
    if annotation.suffix == suffix {
        // The user's mark becomes a glyph, since the next review would take the suffix for ours and
        // remove it.
        annotation.glyphs.splice(..0, glyph(suffix));
        annotation.suffix = "";
    } else if annotation.suffix.is_empty() && !has_move_glyph {
        annotation.suffix = suffix;
    }
}

fn eval_command(reviewed: &MoveReview) -> Option<String> {
    Some(match reviewed.eval? {
        Score::Centipawns(score) => format!("[%eval {:.2}]", f64::from(score) / 100.0),
        Score::Mate(moves) => format!("[%eval #{moves}]"),
    })
}

fn verdict(position: &Position, played: Move, reviewed: &MoveReview) -> Option<String> {
    let mistake = reviewed.mistake.as_ref()?;
    let best = position.san(*mistake.better.first()?).ok()?;
    let mut text = format!("{} {best} was best.", mistake.headline());
    let mut refutation = Game::new(position.play(played).ok()?);
    (mistake.refutation.iter())
        .try_for_each(|&mv| refutation.play(mv))
        .ok()?;
    if !mistake.refutation.is_empty() {
        text += &format!(" {REFUTATION}{}.", refutation.sans().join(" "));
    }
    Some(text)
}

/// `Blunder. Nf6 was best.` or `(0.70 → 1.99) Mistake. Best move was Nf6.`, but not a person's own
/// `Blunder. I forgot the pin.`
struct EarlierVerdict<'a> {
    suffixes: &'static [&'static str],
    /// In SAN.
    best: &'a str,
    /// The text that follows the verdict in the comment.
    rest: &'a str,
}

impl EarlierVerdict<'_> {
    fn starting(comment: &str) -> Option<EarlierVerdict<'_>> {
        let scores = comment
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(") "));
        let rest = scores.map_or(comment, |(_, rest)| rest);
        let (rest, suffixes) = (VERDICTS.iter())
            .find_map(|&(start, suffixes)| Some((rest.strip_prefix(start)?, suffixes)))?;
        let rest = (MATE_VERDICTS.iter()).fold(rest.trim_start(), |rest, start| {
            after_sentence(rest, start, |word| word.parse::<u32>().is_ok())
        });
        let (sentence, rest) = rest.split_once('.')?;
        // Every move has a square's rank or a castling's dash, which a person's words seldom do.
        let is_move = |word: &str| word.contains(|c: char| c.is_ascii_digit() || c == '-');
        match Vec::from_iter(sentence.split_whitespace())[..] {
            [best, "was", "best"] | ["Best", "move", "was", best] => Some(EarlierVerdict {
                suffixes,
                best,
                rest: after_sentence(rest.trim_start(), REFUTATION, is_move),
            }),
            _ => None,
        }
    }
}

/// `text` without its first sentence, if that is `start` and then only words that `fit`.
fn after_sentence<'a>(text: &'a str, start: &str, fit: impl Fn(&str) -> bool) -> &'a str {
    match (text.strip_prefix(start)).and_then(|rest| rest.split_once('.')) {
        Some((words, rest)) if words.split_whitespace().all(fit) => rest.trim_start(),
        _ => text,
    }
}
