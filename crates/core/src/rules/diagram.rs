//! A position as a plain-text diagram.

use std::fmt;

use super::{Position, Role, Square};

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pockets = self.pocket_letters(Role::DROPPABLE.into_iter().rev());
        let (white, black): (String, String) = pockets.chars().partition(char::is_ascii_uppercase);
        for rank in (0..8).rev() {
            write!(f, "{} ", rank + 1)?;
            for square in (0..8).filter_map(|file| Square::at(file, rank)) {
                let letter = self.piece_at(square).map_or('.', |piece| piece.letter());
                write!(
                    f,
                    " {letter}{}",
                    if self.is_promoted(square) { '~' } else { ' ' }
                )?;
            }
            match rank {
                7 => writeln!(f, " [{black}]")?,
                0 => writeln!(f, " [{white}]")?,
                _ => writeln!(f)?,
            }
        }
        write!(f, "   a  b  c  d  e  f  g  h")
    }
}
