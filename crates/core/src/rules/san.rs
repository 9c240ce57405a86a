//! Standard algebraic notation, in and out.

use super::{
    Move, MoveError, Position, Role, Square, attacks, bitboard::squares, excerpt,
    position::CASTLINGS,
};

/// What the SAN of a board move says about it.
struct Pattern {
    role: Role,
    from_file: Option<u8>,
    from_rank: Option<u8>,
    to: Square,
    promotion: Option<Role>,
}

impl Pattern {
    fn read(mut text: &[u8]) -> Option<Pattern> {
        let role_of = |letter: &u8| Role::from_letter(char::from(*letter));
        let role = text
            .first()
            .and_then(role_of)
            .inspect(|_| text = &text[1..])
            .unwrap_or(Role::Pawn);
        let promotion = text.last().and_then(role_of).inspect(|_| {
            text = &text[..text.len() - 1];
            text = text.strip_suffix(b"=").unwrap_or(text);
        });
        let (origin, [file, rank]) = text.split_last_chunk()?;
        let to = Square::from_ascii(*file, *rank)?;
        let (from_file, from_rank) = match *origin.strip_suffix(b"x").unwrap_or(origin) {
            // A pawn move without an origin file is a push on the target's file.
            [] => ((role == Role::Pawn).then_some(to.file()), None),
            [file @ b'a'..=b'h'] => (Some(file - b'a'), None),
            [rank @ b'1'..=b'8'] => (None, Some(rank - b'1')),
            [file @ b'a'..=b'h', rank @ b'1'..=b'8'] => (Some(file - b'a'), Some(rank - b'1')),
            _ => return None,
        };
        Some(Pattern {
            role,
            from_file,
            from_rank,
            to,
            promotion,
        })
    }

    fn fits(&self, from: Square) -> bool {
        self.from_file.is_none_or(|file| file == from.file())
            && self.from_rank.is_none_or(|rank| rank == from.rank())
    }
}

impl Position {
    /// Reads a legal move such as `Nf3`, `exd8=Q+`, `O-O`, `N@e5`, `P@e4` or `@e4`.
    /// The marks `+`, `#`, `!` and `?` are optional and not checked.
    ///
    /// # Errors
    /// If the text is not SAN, or names no legal move or more than one.
    pub fn parse_san(&self, text: &str) -> Result<Move, MoveError> {
        let not_san = || MoveError::NotSan(excerpt(text));
        let bare = text.trim_end_matches(['+', '#', '!', '?']);
        let drop = |letter: u8, file: u8, rank: u8| {
            Some(Move::drop(
                Role::from_letter(char::from(letter))?,
                Square::from_ascii(file, rank)?,
            ))
        };
        let mv = match bare.as_bytes() {
            b"O-O" | b"0-0" => Some(CASTLINGS[self.turn as usize * 2]),
            b"O-O-O" | b"0-0-0" => Some(CASTLINGS[self.turn as usize * 2 + 1]),
            [b'@', file, rank] => drop(b'P', *file, *rank),
            [letter, b'@', file, rank] => drop(*letter, *file, *rank),
            other => return self.only_match(&Pattern::read(other).ok_or_else(not_san)?, bare),
        };
        self.require_legal(mv.ok_or_else(not_san)?)
    }

    fn only_match(&self, pattern: &Pattern, text: &str) -> Result<Move, MoveError> {
        let illegal = |reason: String| {
            Err(MoveError::Illegal {
                text: text.to_owned(),
                reason,
            })
        };
        let mut moves = self.board_moves_to(pattern.role, pattern.to);
        moves.retain(|mv| pattern.fits(mv.origin()));
        if moves.is_empty() {
            return illegal(format!(
                "no such {} {} can legally move to {}",
                self.turn, pattern.role, pattern.to
            ));
        }
        moves.retain(|mv| mv.promotion() == pattern.promotion);
        match moves[..] {
            [] => illegal(
                "a pawn on the last rank, and nothing else, promotes to Q, R, B or N".to_owned(),
            ),
            [mv] => Ok(mv),
            _ => Err(MoveError::Ambiguous(text.to_owned())),
        }
    }

    fn board_moves_to(&self, role: Role, to: Square) -> Vec<Move> {
        let danger = self.king_danger();
        if role == Role::Pawn {
            let mut moves = Vec::with_capacity(64);
            self.generate::<true, true>(danger, &mut moves);
            moves.retain(|&mv| mv.to() == to && self.mover(mv) == role);
            return moves;
        }
        // A piece's attacks are symmetric, so those from the target find the origins.
        let origins =
            attacks::of(self.turn, role, to, self.occupied()) & self.pieces(self.turn, role);
        let moves = squares(origins).map(|from| Move::plain(from, to));
        moves.filter(|&mv| self.is_legal(mv, danger)).collect()
    }

    /// Writes a move, with `+` or `#` where due. A pawn drop is `P@e4`.
    ///
    /// # Errors
    /// If the move is not legal here.
    pub fn san(&self, mv: Move) -> Result<String, MoveError> {
        let next = self.play(mv)?;
        let mut text = if mv.is_drop() {
            mv.to_string()
        } else if mv.is_castle() {
            if mv.to().file() == 6 { "O-O" } else { "O-O-O" }.to_owned()
        } else {
            self.board_move_san(mv)
        };
        if next.is_check() {
            text.push(if next.legal_moves().is_empty() {
                '#'
            } else {
                '+'
            });
        }
        Ok(text)
    }

    fn board_move_san(&self, mv: Move) -> String {
        let (from, role, captures) = (mv.origin(), self.mover(mv), self.is_capture(mv));
        let mut text = String::new();
        if role == Role::Pawn {
            text.extend(captures.then_some(from.file_letter()));
        } else {
            text.push(role.letter());
            let origins = self
                .board_moves_to(role, mv.to())
                .into_iter()
                .map(Move::origin);
            let rivals: Vec<Square> = origins.filter(|&other| other != from).collect();
            let shares_file = rivals.iter().any(|other| other.file() == from.file());
            let shares_rank = rivals.iter().any(|other| other.rank() == from.rank());
            text.extend(
                (!rivals.is_empty() && (!shares_file || shares_rank)).then_some(from.file_letter()),
            );
            text.extend(shares_file.then_some(from.rank_digit()));
        }
        text.extend(captures.then_some('x'));
        text.push_str(&mv.to().to_string());
        if let Some(role) = mv.promotion() {
            text.extend(['=', role.letter()]);
        }
        text
    }
}
