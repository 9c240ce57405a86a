//! Writes a puzzle as one chapter of a Lichess study.

use super::{Origin, Puzzle, SolutionMove};
use crate::rules::{Annotation, Game, Move, Pgn, Variation};

/// The most chapters that a Lichess study holds.
pub const MAX_CHAPTERS: usize = 64;

/// The puzzle as PGN, with the other accepted moves as variations. An empty line follows, so that
/// chapters can be joined.
pub fn chapter(puzzle: &Puzzle, number: usize) -> String {
    let mut line = annotated(&puzzle.solution);
    if let Some((_, last)) = line.last_mut() {
        last.comments.push(afterword(puzzle));
    }
    let mut game = Game::new(puzzle.position);
    for &(mv, _) in &line {
        game.play(mv).expect("a solution's moves are legal");
    }
    // The name leaves the theme out, since that would give the solution away.
    let name = format!("Puzzle {number}: {} ({})", puzzle.goal, puzzle.difficulty);
    let mut pgn = (Pgn::new(&game).tag("Event", &name).tag("Result", "*"))
        .tag("ChapterName", &name)
        .tag("Orientation", puzzle.position.turn())
        .tag("Annotator", concat!("dropmate ", env!("CARGO_PKG_VERSION")))
        .game_comment(puzzle.task());
    let (source, theme) = (&puzzle.source.game, puzzle.theme.map(|it| it.to_string()));
    for (name, value) in [
        ("White", &source.white),
        ("Black", &source.black),
        ("Date", &source.date),
        ("Site", &source.site),
        ("Theme", &theme),
    ] {
        if let Some(value) = value {
            pgn = pgn.tag(name, value);
        }
    }
    for (index, (_, annotation)) in line.into_iter().enumerate() {
        pgn = pgn.annotation(index, annotation);
    }
    format!("{pgn}\n")
}

/// The line of the first answer, with the others as its variations.
fn annotated(answers: &[SolutionMove]) -> Vec<(Move, Annotation)> {
    let Some((first, others)) = answers.split_first() else {
        return Vec::new();
    };
    let variations = others.chunks(1).map(|other| {
        let mut moves = annotated(other);
        moves[0].1.comments.push("Just as good.".to_owned());
        let comments = Vec::new();
        Variation { comments, moves }
    });
    let annotation = Annotation {
        variations: variations.collect(),
        ..Annotation::default()
    };
    let mut line = vec![(first.mv, annotation)];
    if let Some(defence) = &first.defence {
        line.push((defence.mv, Annotation::default()));
        line.extend(annotated(&defence.answers));
    }
    line
}

/// The theme, and what happened in the game.
fn afterword(puzzle: &Puzzle) -> String {
    let played = (puzzle.source.played).and_then(|mv| Some((mv, puzzle.position.san(mv).ok()?)));
    let in_game = played.map(|(mv, san)| {
        if puzzle.solution.iter().any(|answer| answer.mv == mv) {
            format!("{san} was found in the game.")
        } else if puzzle.source.origin == Origin::Missed {
            format!("The game missed this, with {san}.")
        } else {
            format!("The game went on with {san}.")
        }
    });
    let theme = puzzle.theme.map(|theme| format!("{theme}."));
    let sentences = ["Solved.".to_owned()]
        .into_iter()
        .chain(theme)
        .chain(in_game);
    Vec::from_iter(sentences).join(" ")
}
