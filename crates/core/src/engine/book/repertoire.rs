//! Choosing among the moves that an operator's repertoire has for a position.
//!
//! Each move is verified by a short search before it is played. A file may hold a slip, and a
//! Polyglot entry may be meant for the same board with other pockets.

use std::cmp::Reverse;

use fastrand::Rng;

use super::{Book, Variety};
use crate::{
    engine::{Limits, Line, Report, Score},
    rules::{Game, Move},
};

/// The most nodes for one search of a verification, which take some 50 ms.
pub const MAX_VERIFICATION_NODES: u64 = 30_000;
/// A move is refuted if it scores this many centipawns below the best, which is about what a hung
/// piece costs in the opening. The King's Gambit gives away some 550.
const REFUTATION_MARGIN: i32 = 600;
/// The most moves that are tried in one turn, which bounds the time that a bad file can cost.
const MAX_TRIES: usize = 3;

/// What a file says of a move. Where it says several things, the last of these counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RepertoireMark {
    Plain,
    /// Comes before the plain moves of every file.
    Forced,
    /// Not played, whether another file, the book or the search would choose it.
    Banned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RepertoireMove {
    pub mv: Move,
    pub mark: RepertoireMark,
    /// The move's chance against the others with its file and mark; at least 1.
    pub weight: u32,
    /// The place of its file in the operator's list. An earlier file comes first.
    pub file: usize,
}

impl RepertoireMove {
    /// Moves of a lower rank are tried first, and those of one rank are drawn by weight.
    pub fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.mark), self.file)
    }
}

/// A move that failed its verification.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refutation {
    pub refuted: RepertoireMove,
    pub score: Score,
    pub best_score: Score,
}

#[derive(Debug, Default)]
pub struct RepertoireChoice {
    /// The move to play, in the form of a book move: with no depth, no nodes and no time.
    pub report: Option<Report>,
    pub refutations: Vec<Refutation>,
}

/// The legal moves that the repertoire's files have for one position.
#[derive(Clone, Debug, Default)]
pub struct RepertoireMoves(pub Vec<RepertoireMove>);

impl RepertoireMoves {
    pub fn banned(&self) -> Vec<Move> {
        let banned = self
            .0
            .iter()
            .filter(|known| known.mark == RepertoireMark::Banned);
        banned.map(|known| known.mv).collect()
    }

    /// The moves that may be played, each once, in the order in which they are tried.
    pub fn in_order(&self, seed: u64) -> Vec<RepertoireMove> {
        let mut rng = Rng::with_seed(seed);
        // Weighted sampling without replacement: sort by an exponential variate over the weight.
        let draw = |known: &RepertoireMove| (*known, -rng.f64().ln() / f64::from(known.weight));
        let mut drawn = Vec::from_iter(self.0.iter().map(draw));
        drawn.sort_by(|a, b| a.0.rank().cmp(&b.0.rank()).then(a.1.total_cmp(&b.1)));
        let (mut seen, mut order) = (self.banned(), Vec::new());
        for (known, _) in drawn {
            if !seen.contains(&known.mv) {
                seen.push(known.mv);
                order.push(known);
            }
        }
        order
    }

    /// Finds the first move that passes its verification, with at most `nodes` for each search.
    /// There is no move if `search` gives up.
    pub fn choose(
        &self,
        game: &Game,
        book: &Book,
        (seed, nodes): (u64, u64),
        mut search: impl FnMut(&Limits) -> Option<Report>,
    ) -> RepertoireChoice {
        let (position, mut refutations) = (game.position(), Vec::new());
        let order = self.in_order(seed ^ position.key());
        let mut best_line = |search_moves| {
            let limits = Limits {
                search_moves,
                ..Limits::default().nodes(nodes)
            };
            search(&limits)?.lines.into_iter().next()
        };
        let mut first_sound = || {
            let mut best = None;
            for &candidate in order.iter().take(MAX_TRIES) {
                let (mv, in_book) = (candidate.mv, book.playable(position, Variety::Wide));
                // The book's searches are far deeper than a verification.
                if let Some(line) = in_book.iter().find(|line| line.moves[0] == mv) {
                    return Some((mv, line.score));
                }
                if best.is_none() {
                    best = best_line(Vec::new());
                }
                let best = best.as_ref()?;
                let score = if best.moves[0] == mv {
                    best.score
                } else {
                    best_line(vec![mv])?.score
                };
                if !refutes(best.score, score) {
                    return Some((mv, score));
                }
                refutations.push(Refutation {
                    refuted: candidate,
                    score,
                    best_score: best.score,
                });
            }
            None
        };
        // A file ignores the game's history, so in a repeated position it would keep repeating.
        let chosen = (game.repetitions() == 1).then(&mut first_sound).flatten();
        let report = chosen.map(|(mv, score)| {
            Report::from_book(Line {
                score,
                moves: vec![mv],
            })
        });
        RepertoireChoice {
            report,
            refutations,
        }
    }
}

/// Whether a move with `score` is far worse than the `best`. Missing a mate, or a shorter one, is.
fn refutes(best: Score, score: Score) -> bool {
    match (best, score) {
        (Score::Centipawns(best), Score::Centipawns(score)) => best - score >= REFUTATION_MARGIN,
        _ => score < best,
    }
}

#[cfg(test)]
mod tests {
    use super::{RepertoireMark::*, *};
    use crate::engine::{Control, Engine, Table, book::start};

    fn repertoire(game: &Game, moves: &[(&str, RepertoireMark, u32, usize)]) -> RepertoireMoves {
        let known =
            |&(mv, mark, weight, file): &(&str, RepertoireMark, u32, usize)| RepertoireMove {
                mv: game.position().parse_san(mv).unwrap(),
                mark,
                weight,
                file,
            };
        RepertoireMoves(moves.iter().map(known).collect())
    }

    /// The chosen move and then the refuted ones, for a repertoire with one move in each file.
    fn outcome(line: &str, moves: &[&str]) -> String {
        let game = Game::from_uci(start(), line).unwrap();
        let moves = (moves.iter().enumerate()).map(|(file, &mv)| (mv, Plain, 1, file));
        let mut engine = Engine::new(Table::new(1).unwrap());
        let search = |limits: &Limits| Some(engine.search(&game, limits, &Control::new(), |_| {}));
        let choice = repertoire(&game, &Vec::from_iter(moves)).choose(
            &game,
            &Book::default(),
            (1, MAX_VERIFICATION_NODES),
            search,
        );
        let san = |mv| game.position().san(mv).unwrap();
        let chosen = choice.report.map(|report| {
            assert_eq!((report.depth, report.nodes), (0, 0));
            san(report.best_move().unwrap())
        });
        let refuted = (choice.refutations.iter()).map(|it| format!(" -{}", san(it.refuted.mv)));
        chosen.unwrap_or_default() + &String::from_iter(refuted)
    }

    #[test]
    fn forced_moves_come_first_then_each_file_and_a_ban_beats_all() {
        let moves = [
            ("e4", Plain, 9, 0),
            ("d4", Forced, 9, 0),
            ("Nf3", Plain, 1, 0),
            ("c4", Plain, 900, 1),
            ("e4", Plain, 1, 1),
            ("d4", Banned, 1, 2),
            ("b3", Forced, 1, 2),
        ];
        let moves = repertoire(&Game::new(start()), &moves);
        let order = |seed| {
            let sans = moves.in_order(seed).into_iter();
            Vec::from_iter(sans.map(|known| start().san(known.mv).unwrap())).join(" ")
        };
        let count = |wanted| (0..1000).filter(|&seed| order(seed) == wanted).count();
        let (usual, rare) = (count("b3 e4 Nf3 c4"), count("b3 Nf3 e4 c4"));
        assert!(usual + rare == 1000 && (70..130).contains(&rare), "{rare}");
    }

    #[test]
    fn blunders_are_refuted_and_gambits_are_not() {
        for (line, moves, expected) in [
            ("e2e4 e7e5 g1f3", &["Qh4", "Nc6"][..], "Nc6 -Qh4"),
            ("f2f3 e7e5", &["g4"], " -g4"),
            ("f2f3 e7e5 g2g4", &["Nc6"], " -Nc6"),
            ("e2e4 e7e5", &["Ba6", "f4"], "f4 -Ba6"),
            ("d2d4", &["e5"], "e5"),
            ("e2e4 e7e5 g1f3 b8c6 f1c4 f8c5", &["b4"], "b4"),
            ("g1f3 g8f6 f3g1 f6g8", &["Nf3"], ""),
        ] {
            assert_eq!(outcome(line, moves), expected, "{line}");
        }
    }

    #[test]
    fn a_move_of_the_book_needs_no_search_and_no_other_is_played_without_one() {
        let (game, book) = (Game::new(start()), Book::built_in());
        let known = book.choose(&start(), Variety::Tight, 1).unwrap().moves[0];
        let plays = |mv: &str| {
            let moves = repertoire(&game, &[(mv, Forced, 1, 0)]);
            let choice = moves.choose(&game, &book, (1, 1000), |_| None);
            choice.report.is_some()
        };
        assert!(plays(&start().san(known).unwrap()) && !plays("g4"));
    }
}
