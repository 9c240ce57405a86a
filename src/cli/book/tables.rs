//! What the repertoire and the book have for a position, as tables.

use crate::engine::Score;
use crate::engine::book::{
    Book, Candidate, MATE, RepertoireMark, RepertoireMove, RepertoireMoves, Variety,
};
use crate::repertoire::Repertoire;
use crate::rules::{Game, Move, Position};

const MAX_LINE_PLIES: usize = 10;

pub(super) fn describe(book: &Book, repertoire: &Repertoire, line: &Game) -> String {
    let (position, moves) = (line.position(), repertoire.moves(line));
    let mut text = format!("{}\n", position.fen());
    let offered = moves.in_order(0);
    if !moves.0.is_empty() {
        text += &repertoire_table(repertoire, position, &moves);
    }
    let when = if offered.is_empty() {
        "The bot"
    } else {
        "Otherwise it"
    };
    text + &book_table(book, position, &moves.banned(), when)
}

fn repertoire_table(
    repertoire: &Repertoire,
    position: &Position,
    moves: &RepertoireMoves,
) -> String {
    let mut known = moves.0.clone();
    known.sort_by_key(|it| {
        (
            it.mark == RepertoireMark::Banned,
            it.rank(),
            std::cmp::Reverse(it.weight),
        )
    });
    let (banned, first) = (moves.banned(), moves.in_order(0).first().copied());
    let is_drawn = |it: &&RepertoireMove| {
        first.is_some_and(|first| first.rank() == it.rank()) && !banned.contains(&it.mv)
    };
    let total: f64 = (known.iter().filter(is_drawn))
        .map(|it| f64::from(it.weight))
        .sum();
    let mut text = match first {
        Some(_) => "The bot plays a move of the repertoire, unless a short search refutes it.\n\n",
        None => "The repertoire only bans moves here.\n\n",
    }
    .to_owned();
    let row =
        |[mv, chance, mark, file]: [&str; 4]| format!("{mv:<8}{chance:>7}  {mark:<8}{file}\n");
    text += &row(["Move", "Chance", "RepertoireMark", "From"]);
    for it in &known {
        let share = if is_drawn(&it) {
            f64::from(it.weight) / total
        } else {
            0.0
        };
        let mark = match it.mark {
            RepertoireMark::Plain => "",
            RepertoireMark::Forced => "forced",
            RepertoireMark::Banned => "banned",
        };
        text += &row([
            &position.san(it.mv).unwrap_or_default(),
            &format!("{:.0}%", 100.0 * share),
            mark,
            &repertoire.files()[it.file].path().to_string_lossy(),
        ]);
    }
    text + "\n"
}

/// `subject` begins the sentence that says what the bot does.
fn book_table(book: &Book, position: &Position, banned: &[Move], subject: &str) -> String {
    let candidates = book.candidates(position);
    if candidates.is_empty() {
        return "The book does not know this position.".to_owned();
    }
    let playable = |variety| book.playable_except(position, variety, banned);
    let state = if playable(Variety::Wide).is_empty() {
        "searches here, and leaves out the moves marked avoided or banned."
    } else {
        "plays a move marked tight, or one marked wide in a casual game with a person."
    };
    let mut text = format!(
        "{subject} {state}\nScores are for {:?}.\n\n",
        position.turn()
    );
    let row = |[mv, value, score, losses, choice, from, line]: [&str; 7]| {
        let row = format!("{mv:<8}{value:>7}{score:>8}{losses:>8}  {choice:<9}{from:<10}{line}");
        format!("{}\n", row.trim_end())
    };
    text += &row([
        "Move", "Value", "Search", "Losses", "Choice", "From", "Line",
    ]);
    let refuted = book.refuted(position);
    let is_playable = |mv: Move, variety| playable(variety).iter().any(|line| line.moves[0] == mv);
    for candidate in candidates {
        let choice = match candidate.mv {
            mv if banned.contains(&mv) => "banned",
            mv if is_playable(mv, Variety::Tight) => "tight",
            mv if is_playable(mv, Variety::Wide) => "wide",
            mv if refuted.contains(&mv) => "avoided",
            _ => "",
        };
        let sans = best_line(book, position, candidate);
        text += &row([
            &sans[0],
            &pawns(candidate.value),
            &candidate.score.map_or(String::new(), pawns),
            &candidate.losses.to_string(),
            choice,
            if book.is_built_in(position, &candidate) {
                "built-in"
            } else {
                "learnt"
            },
            &sans[1..].join(" "),
        ]);
    }
    text.trim_end().to_owned()
}

/// `first` and both sides' best moves after it, in SAN, as far as they decide its value.
fn best_line(book: &Book, position: &Position, first: Candidate) -> Vec<String> {
    let (mut game, mut next) = (Game::new(*position), Some(first));
    while let Some(Candidate { mv, continues, .. }) =
        next.filter(|_| game.moves().len() < MAX_LINE_PLIES)
    {
        game.play(mv).expect("a candidate is legal");
        next = (book.candidates(game.position()).first().copied()).filter(|_| continues);
    }
    game.sans()
}

fn pawns(value: i16) -> String {
    match value {
        MATE.. => "wins".to_owned(),
        _ if value <= -MATE => "loses".to_owned(),
        _ => Score::Centipawns(value.into()).to_string(),
    }
}
