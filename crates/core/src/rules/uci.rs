//! Reading moves in UCI notation. [`Move`] writes it.

use super::{Move, MoveError, Position, Role, Square, excerpt, position::CASTLINGS};

impl Position {
    /// Reads a legal move such as `e2e4`, `e7e8q` or `N@f3`. Castling is `e1g1` or `e1h1`.
    ///
    /// # Errors
    /// If the text is not UCI, or the move is not legal here.
    pub fn parse_uci(&self, text: &str) -> Result<Move, MoveError> {
        let mv = self
            .read_uci(text.as_bytes())
            .ok_or_else(|| MoveError::NotUci(excerpt(text)))?;
        self.require_legal(mv)
    }

    fn read_uci(&self, text: &[u8]) -> Option<Move> {
        let to = Square::from_ascii(*text.get(2)?, *text.get(3)?)?;
        if let [letter, b'@', _, _] = *text {
            return Some(Move::drop(Role::from_letter(char::from(letter))?, to));
        }
        let from = Square::from_ascii(text[0], text[1])?;
        match text[4..] {
            [] => Some(self.board_move(from, to)),
            [letter] if b"nbrq".contains(&letter.to_ascii_lowercase()) => Some(Move::promote(
                from,
                to,
                Role::from_letter(char::from(letter.to_ascii_uppercase()))?,
            )),
            _ => None,
        }
    }

    /// What moving from one square to another means here, legal or not.
    fn board_move(&self, from: Square, to: Square) -> Move {
        let castling = CASTLINGS.into_iter().find(|castle| {
            castle.origin() == from && (castle.to() == to || castle.castling_rook().0 == to)
        });
        match (self.role_at(from), castling) {
            (Some(Role::King), Some(castle)) => castle,
            (Some(Role::Pawn), _) if self.en_passant == Some(to) => Move::en_passant(from, to),
            _ => Move::plain(from, to),
        }
    }
}
