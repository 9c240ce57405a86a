//! Why a game was lost, by what the bot noted while it played. Field names are those of `--json`.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::bot::scoresheet::{GameResult, Scoresheet, StudyOutcome};
use crate::engine::Score;
use crate::engine::uci::wdl::expected_points;
use crate::lichess::{Status, TimeControl};
use crate::rules::{Color, Move};

/// The least fall in expected points that counts as a turn.
const MIN_FALL: f64 = 0.05;

/// It displays as one line. Moves are numbered, as in `8... Nf6`, and scores are from the bot's side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PostMortem {
    /// `None` if no move is marked as a book move.
    pub book_end: Option<BookEnd>,
    pub turning_point: Option<ScoreFall>,
    /// The least time that the bot had after a move, or 0 if its flag fell.
    pub lowest_clock_ms: Option<u64>,
    /// `None` if the game has not been studied.
    pub study: Option<StudyChange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BookEnd {
    pub last_move: String,
    /// The score of the first search after it.
    pub score: Option<BotScore>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScoreFall {
    pub played: String,
    /// The scores of that move's search and of the next.
    pub before: BotScore,
    pub after: BotScore,
}

/// Both are `None` if the study changed no move.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StudyChange {
    pub avoids: Option<String>,
    pub plays: Option<String>,
}

/// A [`Score`] in JSON: `{"centipawns": -85}` or `{"mate": -3}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BotScore(#[serde(with = "ScoreJson")] Score);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Score", rename_all = "lowercase")]
enum ScoreJson {
    Centipawns(i32),
    Mate(i32),
}

impl PostMortem {
    /// `None` unless the bot lost.
    pub fn of(sheet: &Scoresheet) -> Option<Self> {
        let scores =
            (sheet.result()? == GameResult::Lost).then(|| Vec::from_iter(sheet.our_scores()))?;
        Some(PostMortem {
            book_end: book_end(sheet, &scores),
            turning_point: turning_point(sheet, &scores),
            lowest_clock_ms: lowest_clock(sheet).map(|clock| clock.as_millis() as u64),
            study: sheet.study.map(|outcome| match outcome {
                StudyOutcome::Unchanged => StudyChange::default(),
                StudyOutcome::Deviates { ply, instead } => StudyChange {
                    avoids: played(sheet, ply),
                    plays: instead.and_then(|mv| numbered(sheet, ply, mv)),
                },
            }),
        })
    }
}

fn book_end(sheet: &Scoresheet, scores: &[(usize, Score)]) -> Option<BookEnd> {
    let last = sheet.notes.iter().rposition(|note| note.is_book)?;
    let first_search = scores.iter().find(|(ply, _)| *ply > last);
    Some(BookEnd {
        last_move: played(sheet, last)?,
        score: first_search.map(|&(_, score)| BotScore(score)),
    })
}

/// The move after which our expected points fell furthest for good, and stayed below a half.
fn turning_point(sheet: &Scoresheet, scores: &[(usize, Score)]) -> Option<ScoreFall> {
    // A mate on the board stands in for the search after our last one.
    let plies_left = sheet.notes.len() - scores.last()?.0;
    let mated = Score::Mate(-((plies_left / 2) as i32));
    let mut next = (sheet.status == Status::Mate).then_some(mated);
    let (mut best_later, mut largest, mut found) = (0.0, MIN_FALL, None);
    for &(ply, score) in scores.iter().rev() {
        let points = expected_points(score);
        if let Some(after) = next.replace(score)
            && best_later < 0.5
            && points - best_later > largest
        {
            largest = points - best_later;
            found = Some((ply, score, after));
        }
        best_later = points.max(best_later);
    }
    let (ply, before, after) = found?;
    Some(ScoreFall {
        played: played(sheet, ply)?,
        before: BotScore(before),
        after: BotScore(after),
    })
}

fn lowest_clock(sheet: &Scoresheet) -> Option<Duration> {
    let plies = sheet.game.positions().iter().zip(sheet.notes.iter());
    let ours = plies.filter(|(before, _)| before.turn() == sheet.our_color);
    match (sheet.time_control, sheet.status) {
        (TimeControl::Clock { .. }, Status::OutOfTime) => Some(Duration::ZERO),
        (TimeControl::Clock { .. }, _) => ours.filter_map(|(_, note)| note.clock).min(),
        _ => None,
    }
}

fn played(sheet: &Scoresheet, ply: usize) -> Option<String> {
    numbered(sheet, ply, *sheet.game.moves().get(ply)?)
}

fn numbered(sheet: &Scoresheet, ply: usize, mv: Move) -> Option<String> {
    let position = sheet.game.positions().get(ply)?;
    let dots = match position.turn() {
        Color::White => ".",
        Color::Black => "...",
    };
    let san = position.san(mv).ok()?;
    Some(format!("{}{dots} {san}", position.fullmove()))
}

impl fmt::Display for PostMortem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(BookEnd { last_move, score }) = &self.book_end {
            write!(f, "book ended with {last_move}")?;
            if let Some(BotScore(score)) = score {
                write!(f, " at {score}")?;
            }
            f.write_str("; ")?;
        }
        match &self.turning_point {
            Some(fall) => {
                let (before, after) = (fall.before.0, fall.after.0);
                write!(f, "turned at {} ({before} to {after})", fall.played)?;
            }
            None => f.write_str("no turn in the scores")?,
        }
        if let Some(millis) = self.lowest_clock_ms {
            let (seconds, tenths) = (millis / 1000, millis / 100 % 10);
            let (minutes, seconds) = (seconds / 60, seconds % 60);
            write!(f, "; lowest clock {minutes}:{seconds:02}.{tenths}")?;
        }
        match (self.study.as_ref()).map(|study| (&study.avoids, &study.plays)) {
            None => f.write_str("; no study noted"),
            Some((None, _)) => f.write_str("; the study changed no move"),
            Some((Some(old), None)) => write!(f, "; the study ruled out {old}"),
            Some((Some(old), Some(new))) => write!(f, "; the study replaced {old} with {new}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::bot::scoresheet::{MoveNote, finished_game};

    /// We have Black, play `1... d5` from the book, and resign. `scores` are ours from move 2 on.
    fn lost(scores: &[i32]) -> Scoresheet {
        let mut notes = vec![MoveNote::default(); 13];
        notes[1].is_book = true;
        notes[0].clock = Some(Duration::from_secs(1));
        notes[3].clock = Some(Duration::from_millis(61_250));
        notes[5].clock = Some(Duration::from_secs(70));
        for (note, &score) in notes[3..].iter_mut().step_by(2).zip(scores) {
            note.eval = Some(Score::Centipawns(-score));
        }
        Scoresheet {
            our_color: Color::Black,
            notes: Arc::new(notes),
            ..finished_game()
        }
    }

    fn line(sheet: &Scoresheet) -> String {
        PostMortem::of(sheet).unwrap().to_string()
    }

    #[test]
    fn a_loss_is_told_in_one_line_from_our_side() {
        let mut sheet = lost(&[-85, -120, -450, -900, -2000]);
        let instead = sheet.game.positions()[3].parse_san("Qxd5").ok();
        sheet.study = Some(StudyOutcome::Deviates { ply: 3, instead });
        assert_eq!(
            line(&sheet),
            "book ended with 1... d5 at -0.85; turned at 3... Nxd5 (-1.20 to -4.50); \
             lowest clock 1:01.2; the study replaced 2... Nf6 with 2... Qxd5"
        );
        assert_eq!(PostMortem::of(&finished_game()), None);
    }

    #[test]
    fn the_turn_is_the_largest_fall_that_lasts() {
        for (scores, status, expected) in [
            (
                &[400, -400, 100, -150, -900][..],
                Status::Resign,
                "at 4... Kd7",
            ),
            (
                &[900, 50, 60],
                Status::OutOfTime,
                "no turn in the scores; lowest clock 0:00.0",
            ),
            (&[-600, -900, -3000], Status::Mate, "at -6.00; no turn"),
            (
                &[10, 20, 30, 40, 50],
                Status::Mate,
                "at 6... c6 (+0.50 to #-1)",
            ),
            (&[], Status::Resign, "with 1... d5; no turn"),
        ] {
            let line = line(&Scoresheet {
                status,
                ..lost(scores)
            });
            assert!(line.contains(expected), "{line}");
        }
    }
}
