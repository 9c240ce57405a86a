//! What the book learns from a finished game, and the queue of games to study.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::scoresheet::{GameResult, Scoresheet};
use dropmate_core::engine::Score;
use dropmate_core::engine::book::{self, Stakes, Study, StudyResult};
use dropmate_core::rules::{Color, Game, Move};
use dropmate_lichess::Status;

/// With more games waiting than this, the oldest is dropped.
const MAX_WAITING: usize = 50;

/// From this many centipawns ahead, a side is taken to be winning.
const WINNING: i32 = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lesson {
    Study(WaitingGame),
    /// A win by mate or resignation, with the ply from which our score was winning.
    Won {
        decided_ply: usize,
    },
}

/// The lesson of a game that was played at full strength, if it has one.
pub fn lesson(sheet: &Scoresheet) -> Option<Lesson> {
    if sheet.game.positions()[0] != book::start() {
        return None;
    }
    let by_mate_or_resignation = matches!(sheet.status, Status::Mate | Status::Resign);
    match sheet.result()? {
        GameResult::Won => by_mate_or_resignation.then(|| Lesson::Won {
            decided_ply: decided_ply(sheet),
        }),
        GameResult::Aborted => None,
        result => {
            let moves: Vec<String> = sheet.game.moves().iter().map(Move::to_string).collect();
            Some(Lesson::Study(WaitingGame {
                id: sheet.id.to_string(),
                moves: moves.join(" "),
                as_white: sheet.our_color == Color::White,
                lost_on_the_board: result == GameResult::Lost && was_beaten(sheet),
                is_casual: !sheet.rated,
            }))
        }
    }
}

pub fn stakes(is_rated: bool) -> Stakes {
    if is_rated {
        Stakes::Rated
    } else {
        Stakes::Casual
    }
}

/// Whether a lost game was lost on the board. An operator may resign a sound position, which says
/// nothing against the moves that led to it.
fn was_beaten(sheet: &Scoresheet) -> bool {
    let last_eval = sheet.notes.iter().rev().find_map(|note| note.eval);
    match sheet.status {
        Status::Mate => true,
        Status::Resign => last_eval.is_some_and(|eval| is_winning(eval, !sheet.our_color)),
        _ => false,
    }
}

/// The first ply with a winning score. The win is no evidence for the moves after it.
fn decided_ply(sheet: &Scoresheet) -> usize {
    let is_decided = |eval| is_winning(eval, sheet.our_color);
    let decided = (sheet.notes.iter()).position(|note| note.eval.is_some_and(is_decided));
    decided.unwrap_or(sheet.game.moves().len())
}

fn is_winning(eval: Score, side: Color) -> bool {
    let sign = if side == Color::White { 1 } else { -1 };
    match eval {
        Score::Centipawns(score) => sign * score >= WINNING,
        Score::Mate(moves) => sign * moves > 0,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitingGame {
    pub id: String,
    /// In UCI, from the start position.
    moves: String,
    as_white: bool,
    lost_on_the_board: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_casual: bool,
}

impl WaitingGame {
    pub fn stakes(&self) -> Stakes {
        stakes(!self.is_casual)
    }

    /// `None` if there is nothing to study.
    pub fn study(&self) -> Option<Study> {
        let game = Game::from_uci(book::start(), &self.moves).ok()?;
        let us = if self.as_white {
            Color::White
        } else {
            Color::Black
        };
        let ending = if self.lost_on_the_board {
            StudyResult::Lost
        } else {
            StudyResult::Inconclusive
        };
        Study::new(&game, us, ending)
    }
}

/// Oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StudyQueue {
    games: VecDeque<WaitingGame>,
}

impl StudyQueue {
    pub fn push(&mut self, game: WaitingGame) {
        self.remove(&game);
        self.games.push_back(game);
        self.games
            .drain(..self.games.len().saturating_sub(MAX_WAITING));
    }

    /// The latest game, since it is the likeliest to be played again soon.
    pub fn next(&self) -> Option<&WaitingGame> {
        self.games.back()
    }

    pub fn remove(&mut self, game: &WaitingGame) {
        self.games.retain(|other| other.id != game.id);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::scoresheet::MoveNote;
    use crate::scoresheet::finished_game;

    /// We have White.
    fn ended(status: Status, winner: Option<Color>) -> Scoresheet {
        let game = Game::from_uci(book::start(), "e2e4 e7e5 g1f3 d8h4 f3h4 a7a6").unwrap();
        let mut notes = vec![MoveNote::default(); 6];
        (notes[2].eval, notes[4].eval) =
            (Some(Score::Centipawns(-400)), Some(Score::Centipawns(900)));
        Scoresheet {
            game: Arc::new(game),
            notes: Arc::new(notes),
            our_color: Color::White,
            status,
            winner,
            ..finished_game()
        }
    }

    #[test]
    fn only_results_on_the_board_count_but_every_loss_and_draw_is_studied() {
        let (won, lost) = (Some(Color::White), Some(Color::Black));
        for (status, winner, expected) in [
            (Status::Mate, lost, "study, counts"),
            (Status::Resign, lost, "study"),
            (Status::OutOfTime, lost, "study"),
            (Status::Left, lost, "study"),
            (Status::Draw, None, "study"),
            (Status::Resign, won, "won from ply 4"),
            (Status::OutOfTime, won, ""),
            (Status::Left, won, ""),
            (Status::Aborted, None, ""),
        ] {
            let found = match lesson(&ended(status, winner)) {
                Some(Lesson::Study(game)) if game.lost_on_the_board => "study, counts".to_owned(),
                Some(Lesson::Study(_)) => "study".to_owned(),
                Some(Lesson::Won { decided_ply }) => format!("won from ply {decided_ply}"),
                None => String::new(),
            };
            assert_eq!(found, expected, "{status} {winner:?}");
        }
    }

    #[test]
    fn a_resignation_counts_only_if_our_last_search_found_the_game_lost() {
        for (our_color, last_eval, counts) in [
            (Color::White, Some(Score::Centipawns(-300)), true),
            (Color::White, Some(Score::Mate(-4)), true),
            (Color::White, Some(Score::Centipawns(-299)), false),
            (Color::White, None, false),
            (Color::Black, Some(Score::Centipawns(300)), true),
            (Color::Black, Some(Score::Mate(-4)), false),
        ] {
            let mut notes = vec![MoveNote::default(); 6];
            notes[0].eval = last_eval.map(|_| Score::Centipawns(-900));
            notes[4].eval = last_eval;
            let sheet = Scoresheet {
                our_color,
                notes: Arc::new(notes),
                ..ended(Status::Resign, Some(!our_color))
            };
            let Some(Lesson::Study(game)) = lesson(&sheet) else {
                panic!("a loss is studied");
            };
            assert_eq!(
                game.lost_on_the_board, counts,
                "{our_color:?} {last_eval:?}"
            );
        }
    }

    #[test]
    fn a_waiting_game_keeps_its_stakes_through_a_restart() {
        for (rated, expected) in [(true, Stakes::Rated), (false, Stakes::Casual)] {
            let lost = ended(Status::Mate, Some(Color::Black));
            let Some(Lesson::Study(game)) = lesson(&Scoresheet { rated, ..lost }) else {
                panic!("a loss is studied");
            };
            let stored = serde_json::to_string(&game).unwrap();
            let read: WaitingGame = serde_json::from_str(&stored).unwrap();
            assert_eq!(read.stakes(), expected);
        }
    }

    #[test]
    fn the_queue_is_bounded_and_serves_the_latest_game_first() {
        let mut queue = StudyQueue::default();
        for id in (0..100).chain([99]) {
            let Some(Lesson::Study(game)) = lesson(&ended(Status::Draw, None)) else {
                panic!("a draw is studied");
            };
            let id = id.to_string();
            queue.push(WaitingGame { id, ..game });
        }
        assert_eq!(
            (&*queue.games[0].id, &*queue.next().unwrap().id),
            ("50", "99")
        );
    }
}
