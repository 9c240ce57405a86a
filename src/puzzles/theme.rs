//! Names the idea of a solution, where the moves themselves show it.

use super::Goal;
use crate::engine::exchange_value;
use crate::rules::{Move, Position, Role, Square};
use std::fmt;

/// What a move must lose by static exchange to be a sacrifice, or gain to win a piece. It is more
/// than a pawn, and less than a knight.
const PIECE: i32 = 300;

/// It displays as its name, such as `Fork by a drop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    SmotheredMate,
    MateByDrop,
    ForkByDrop,
    Fork,
    Promotion,
    Sacrifice,
    HangingPiece,
}

impl Theme {
    /// `line` is the main line of the solution.
    pub(super) fn of(position: Position, line: &[Move], goal: Goal) -> Option<Theme> {
        let (&first, &last) = (line.first()?, line.last()?);
        let end = (line.iter()).try_fold(position, |at, &mv| at.play(mv).ok())?;
        let (mates, forks) = (
            end.is_checkmate(),
            goal == Goal::Win && forks(&position, line),
        );
        let wins_piece = position.is_capture(first) && exchange_value(&position, first) >= PIECE;
        let themes = [
            (mates && is_smothered(&end, last.to()), Theme::SmotheredMate),
            (mates && last.dropped().is_some(), Theme::MateByDrop),
            (forks && first.dropped().is_some(), Theme::ForkByDrop),
            (forks, Theme::Fork),
            (first.promotion().is_some(), Theme::Promotion),
            (is_sacrifice(&position, first), Theme::Sacrifice),
            (!mates && line.len() == 1 && wins_piece, Theme::HangingPiece),
        ];
        (themes.into_iter()).find_map(|(applies, theme)| applies.then_some(theme))
    }
}

pub(super) fn is_sacrifice(position: &Position, mv: Move) -> bool {
    exchange_value(position, mv) <= -PIECE
}

/// Whether a knight on `checker` mates a king that its own men surround.
fn is_smothered(end: &Position, checker: Square) -> bool {
    let is_own = |square| (end.piece_at(square)).is_some_and(|piece| piece.color == end.turn());
    end.piece_at(checker)
        .is_some_and(|piece| piece.role == Role::Knight)
        && end.attacked_from(end.king(end.turn())).all(is_own)
}

/// Whether the first move attacks two men that must move away, and the solution either ends there
/// or goes on to take one of them.
fn forks(position: &Position, line: &[Move]) -> bool {
    let (square, Ok(after)) = (line[0].to(), position.play(line[0])) else {
        return false;
    };
    let worth = |square| after.piece_at(square).map(|piece| worth(piece.role));
    let is_enemy = |square| (after.piece_at(square)).is_some_and(|it| it.color == after.turn());
    let attacked = after.attacked_from(square);
    let targets = Vec::from_iter(attacked.filter(|&at| is_enemy(at) && worth(at) > worth(square)));
    let takes_one = |mv: &Move| mv.from() == Some(square) && targets.contains(&mv.to());
    targets.len() >= 2
        && line
            .get(2)
            .map_or(!is_sacrifice(position, line[0]), takes_one)
}

fn worth(role: Role) -> u8 {
    match role {
        Role::Pawn => 0,
        Role::Knight | Role::Bishop => 1,
        Role::Rook => 2,
        Role::Queen => 3,
        Role::King => 4,
    }
}

impl fmt::Display for Theme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Theme::SmotheredMate => "Smothered mate",
            Theme::MateByDrop => "Mate by a drop",
            Theme::ForkByDrop => "Fork by a drop",
            Theme::Fork => "Fork",
            Theme::Promotion => "Promotion",
            Theme::Sacrifice => "Sacrifice",
            Theme::HangingPiece => "Hanging piece",
        })
    }
}
