//! Finds the move at which a beaten player's game turned, and what would have held.
//!
//! Backward analysis: short searches go from the last move back and list the suspected blunders.
//! Far deeper searches then try to confirm one, the costliest first. The scores from the game
//! itself are unreliable: the horizon effect shows a loss late, and a lower level sees little.

use super::{Report, Score, uci::wdl::WdlModel};
use crate::rules::{Color, Game, Move};

const SCAN_NODES: u64 = 8_000;
const CONFIRM_NODES: u64 = 300_000;
/// The most suspected blunders that get a deep search, which bounds the work on one game.
const MAX_SUSPECTS: usize = 5;
/// After this many sound moves in a row, an earlier mistake is not what lost the game.
const SOUND_MOVES: usize = 4;
/// A mate, in centipawns.
const MATE: i32 = 100_000;

/// What makes a move a turning point, in centipawns for the side that played it.
#[derive(Clone, Copy, Debug)]
pub struct Criteria {
    /// The least score of the better move.
    holds: i32,
    /// The greatest score of the move that was played.
    loses: i32,
    /// The least difference between the two.
    gap: i32,
}

impl Criteria {
    /// The thresholds that the advice to the player claims to meet.
    pub const CLAIMED: Criteria = Criteria {
        holds: -300,
        loses: -150,
        gap: 150,
    };
    /// The thresholds of the deep search: those of `CLAIMED`, with a margin for that search's own
    /// error.
    const CONFIRMED: Criteria = Criteria {
        holds: -220,
        loses: -190,
        gap: 190,
    };
    /// The thresholds of the short search, for a move to be worth a deep one.
    const SUSPECTED: Criteria = Criteria {
        holds: -280,
        loses: -100,
        gap: 90,
    };

    pub fn are_met(self, played: Score, better: Score) -> bool {
        let (played, better) = (centipawns(played), centipawns(better));
        better >= self.holds && played <= self.loses && better - played >= self.gap
    }
}

/// A move that lost a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TurningPoint {
    /// The index of the losing move in [`Game::moves`].
    pub ply: usize,
    pub better: Move,
    /// Whether `better` forces mate.
    pub mates: bool,
}

impl TurningPoint {
    /// The move that was played and the better one, in SAN; `None` if they are not of this game.
    pub fn sans(&self, game: &Game) -> Option<[String; 2]> {
        let (played, position) = (*game.moves().get(self.ply)?, game.positions()[self.ply]);
        Some([position.san(played).ok()?, position.san(self.better).ok()?])
    }

    /// One sentence for the player.
    pub fn describe(&self, game: &Game) -> Option<String> {
        let ([played, better], position) = (self.sans(game)?, game.positions()[self.ply]);
        let (number, dots) = (position.fullmove(), position.turn().pick(".", "..."));
        let verb = if self.mates { "won" } else { "held" };
        Some(format!(
            "The game turned at {number}{dots} {played}; {number}{dots} {better} would have {verb}."
        ))
    }
}

/// Where `loser` went wrong; `None` unless one move clearly lost the game.
///
/// `search` must search the given number of nodes, or until its report [`is_conclusive`]; it
/// returns `None` to give up. It should keep its transposition table between calls.
pub fn find(
    game: &Game,
    loser: Color,
    mut search: impl FnMut(&Game, u64) -> Option<Report>,
) -> Option<TurningPoint> {
    let mut suspects = scan(game, loser, &mut search)?;
    suspects.sort_by(|a, b| b.lost_chance.total_cmp(&a.lost_chance));
    for Suspect { game, played, .. } in suspects.iter().take(MAX_SUSPECTS) {
        let (better, score) = best_of(&search(game, CONFIRM_NODES)?)?;
        if better == *played || centipawns(score) < Criteria::CONFIRMED.holds {
            continue;
        }
        let played_score = score_of(game, *played, CONFIRM_NODES, &mut search)?;
        let confirms = |score| Criteria::CONFIRMED.are_met(played_score, score);
        // A maximum over many noisy scores is biased upwards, so the better move gets a search of
        // its own.
        if confirms(score) && confirms(score_of(game, better, CONFIRM_NODES, &mut search)?) {
            return Some(TurningPoint {
                ply: game.moves().len(),
                better,
                mates: matches!(score, Score::Mate(_)),
            });
        }
    }
    None
}

/// A move that a short search takes for a turning point.
struct Suspect {
    /// The game up to the position before the move.
    game: Game,
    played: Move,
    /// How much the move lowered the chance of a win.
    lost_chance: f64,
}

/// Lists the suspects from the last move back, so that the transposition table already holds each
/// move's consequences.
fn scan(
    game: &Game,
    loser: Color,
    search: &mut impl FnMut(&Game, u64) -> Option<Report>,
) -> Option<Vec<Suspect>> {
    let (mut game, mut suspects) = (game.clone(), Vec::new());
    // If the last move was sound, the game was lost on time or resigned, and the scan ends at once.
    let mut sound = SOUND_MOVES - 1;
    while let Some(played) = game.undo().filter(|_| sound < SOUND_MOVES) {
        if game.position().turn() != loser {
            continue;
        }
        let played_score = score_of(&game, played, SCAN_NODES, search)?;
        if centipawns(played_score) > Criteria::SUSPECTED.loses {
            sound += 1;
            continue;
        }
        sound = 0;
        let (best, best_score) = best_of(&search(&game, SCAN_NODES)?)?;
        if best != played && Criteria::SUSPECTED.are_met(played_score, best_score) {
            suspects.push(Suspect {
                game: game.clone(),
                played,
                lost_chance: win_chance(best_score) - win_chance(played_score),
            });
        }
    }
    Some(suspects)
}

fn win_chance(score: Score) -> f64 {
    WdlModel::FITTED.chances(centipawns(score).into())[0]
}

/// Whether a search may stop early: it has found a mate, and more nodes could only shorten it.
pub fn is_conclusive(report: &Report) -> bool {
    matches!(report.score(), Some(Score::Mate(_)))
}

fn best_of(report: &Report) -> Option<(Move, Score)> {
    report.best_move().zip(report.score())
}

/// The score of `mv` for the side that plays it, by a search of the position after it.
pub fn score_of(
    game: &Game,
    mv: Move,
    nodes: u64,
    search: &mut impl FnMut(&Game, u64) -> Option<Report>,
) -> Option<Score> {
    let mut next = game.clone();
    next.play(mv).ok()?;
    Some(match next.outcome().map(|outcome| outcome.winner()) {
        Some(Some(_)) => Score::Mate(1),
        Some(None) => Score::Centipawns(0),
        None => -search(&next, nodes)?.score()?,
    })
}

/// A score in centipawns, with all mates at one value.
pub fn centipawns(score: Score) -> i32 {
    match score {
        Score::Centipawns(centipawns) => centipawns,
        Score::Mate(moves) => moves.signum() * MATE,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Line;
    use crate::rules::{Position, RuleSet};

    const SCHOLARS_MATE: &str = "e2e4 e7e5 f1c4 b8c6 d1h5 g8f6 h5f7";

    /// For one of Black's turns: the best move, its score, and the score of any other move.
    type Verdict = (&'static str, i32, i32);
    const SOUND: [Verdict; 3] = [("d5", -40, -60), ("Nf6", -40, -60), ("g6", -40, -60)];

    /// The advice for Black, from searches that answer as scripted.
    fn advice(moves: &str, scan: [Verdict; 3], deep: [Verdict; 3]) -> Option<String> {
        let game = Game::from_uci(Position::start(RuleSet::Lichess), moves).unwrap();
        let search = |game: &Game, nodes| {
            let script = if nodes == SCAN_NODES { scan } else { deep };
            let turn = (game.moves().len() - 1) / 2;
            let (san, best_score, other_score) = script[turn];
            let best = game.positions()[2 * turn + 1].parse_san(san).unwrap();
            let score = match game.moves().get(2 * turn + 1) {
                None => best_score,
                Some(&mv) if mv == best => -best_score,
                Some(_) => -other_score,
            };
            let (score, moves) = (Score::Centipawns(score), vec![best]);
            Some(Report {
                lines: vec![Line { score, moves }],
                ..Report::default()
            })
        };
        find(&game, Color::Black, search)?.describe(&game)
    }

    fn ending(second: Verdict, third: Verdict) -> [Verdict; 3] {
        [SOUND[0], second, third]
    }

    #[test]
    fn it_names_the_move_that_threw_most_away() {
        let script = ending(("Nf6", -40, -600), ("g6", -200, -2000));
        assert_eq!(
            advice(SCHOLARS_MATE, script, script).unwrap(),
            "The game turned at 2... Nc6; 2... Nf6 would have held."
        );
        let script = ending(("Nf6", -40, -600), ("g6", 20, -900));
        assert_eq!(
            advice(SCHOLARS_MATE, script, script).unwrap(),
            "The game turned at 3... Nf6; 3... g6 would have held."
        );
    }

    #[test]
    fn it_looks_further_back_when_the_deeper_search_finds_that_nothing_held() {
        let scan = ending(("Nf6", -40, -600), ("g6", 20, -900));
        let deep = ending(("Nf6", -40, -600), ("g6", -700, -900));
        assert_eq!(
            advice(SCHOLARS_MATE, scan, deep).unwrap(),
            "The game turned at 2... Nc6; 2... Nf6 would have held."
        );
    }

    #[test]
    fn it_says_nothing_that_the_deeper_search_does_not_confirm() {
        let scan = ending(SOUND[1], ("g6", 20, -900));
        for deep in [
            ("g6", -500, -900),
            ("g6", -180, -320),
            ("g6", 400, 0),
            ("Nf6", 20, -900),
        ] {
            let deep = ending(SOUND[1], deep);
            assert_eq!(advice(SCHOLARS_MATE, scan, deep), None, "{deep:?}");
        }
    }

    #[test]
    fn a_game_given_up_in_a_sound_position_has_no_turning_point() {
        let recovered = ending(("Nf6", -40, -600), SOUND[2]);
        let moves = SCHOLARS_MATE.strip_suffix(" h5f7").unwrap();
        assert_eq!(advice(moves, recovered, recovered), None);
        assert_eq!(advice("", SOUND, SOUND), None);
    }
}
