//! Forsyth-Edwards notation with pockets and promoted marks, in and out.

use std::{fmt, str::FromStr};

use super::{
    Color, Piece, Position, Role, RuleSet, Square,
    bitboard::{BACK_RANKS, first, forward},
    excerpt,
    position::CASTLINGS,
};

/// The most pieces that a FEN may put in one pocket, so that a pocket count fits a byte after any
/// captures.
const MAX_POCKET: usize = 64;
const CASTLING_LETTERS: &str = "KQkq";
/// The same rights in Shredder-FEN, which names each rook's file.
const ROOK_FILES: &str = "HAha";

/// Why a FEN was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FenError {
    #[error(
        "a FEN has 2 to 6 fields (board, side to move, castling, en passant, two counters) before \
         any pockets, not {0}"
    )]
    FieldCount(usize),
    #[error("the board has {0} ranks, not 8")]
    RankCount(usize),
    #[error("rank {0} does not have 8 squares")]
    RankLength(u8),
    #[error("{0:?} on the board is not a piece letter or a count from 1 to 8")]
    BoardCharacter(char),
    #[error("the promoted mark ~ must follow a knight, bishop, rook or queen")]
    PromotedMark,
    #[error("the pocket's [ has no ] at the end of the board field")]
    UnclosedPocket,
    #[error("{0:?} cannot be in a pocket: use PNBRQ or pnbrq")]
    PocketCharacter(char),
    #[error("the pocket of {0} holds more than {MAX_POCKET} pieces")]
    PocketTooLarge(Color),
    #[error("{text:?} is not a valid {field}")]
    Field { field: &'static str, text: String },
    #[error("{color} has {count} kings, not 1")]
    KingCount { color: Color, count: u32 },
    #[error("a pawn stands on {0}, a back rank")]
    PawnOnBackRank(Square),
    #[error("{0} is in check but not to move")]
    WrongSideInCheck(Color),
    #[error("there are pockets both in the board field and after the move number")]
    PocketsTwice,
    #[error("{0} is listed as promoted, and has no knight, bishop, rook or queen")]
    PromotedSquare(Square),
    #[error("these castling rights are those of crazyhouse960, which is not supported")]
    Crazyhouse960,
}

fn bad_field(field: &'static str, text: &str) -> FenError {
    FenError::Field {
        field,
        text: excerpt(text),
    }
}

impl Position {
    /// The position that a game starts from.
    pub fn start(rules: RuleSet) -> Position {
        Position::from_fen(
            "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR[] w KQkq - 0 1",
            rules,
        )
        .expect("the start position is valid")
    }

    /// Reads a FEN whose pockets are in brackets, in a ninth rank, after the move number, or left
    /// out. The squares of promoted pieces may come last.
    ///
    /// Fields after the side to move are optional. Castling rights and an en passant square that
    /// the board does not bear out are dropped. A pocket holds up to 64 pieces.
    ///
    /// # Errors
    /// If the text is malformed, a side has not exactly one king, a pawn stands on a back rank,
    /// or the side that is not to move is in check.
    pub fn from_fen(fen: &str, rules: RuleSet) -> Result<Position, FenError> {
        let fields: Vec<&str> = fen.split_ascii_whitespace().collect();
        if fields.len() < 2 {
            return Err(FenError::FieldCount(fields.len()));
        }
        let field =
            |index: usize, default: &'static str| fields.get(index).copied().unwrap_or(default);
        let mut position = Position::empty(rules);
        let (board, pockets) = split_off_pockets(fields[0])?;
        position.read_board(board)?;
        position.read_pockets(pockets)?;
        position.read_after_move_number(fields.get(6..).unwrap_or_default())?;
        position.check_pieces()?;
        position.read_turn(fields[1])?;
        position.read_castling(field(2, "-"))?;
        position.read_en_passant(field(3, "-"))?;
        position.halfmove_clock = read_counter("halfmove clock", field(4, "0"))?;
        position.fullmove = read_counter::<u32>("move number", field(5, "1"))?.max(1);
        Ok(position)
    }

    fn read_board(&mut self, board: &str) -> Result<(), FenError> {
        let count = board.split('/').count();
        if count != 8 {
            return Err(FenError::RankCount(count));
        }
        (0..8)
            .rev()
            .zip(board.split('/'))
            .try_for_each(|(rank, text)| self.read_rank(rank, text))
    }

    fn read_rank(&mut self, rank: u8, text: &str) -> Result<(), FenError> {
        let mut file = 0;
        let mut letters = text.chars().peekable();
        while let Some(letter) = letters.next() {
            let square = Square::at(file, rank).ok_or(FenError::RankLength(rank + 1))?;
            match letter {
                '1'..='8' => file += letter as u8 - b'0',
                '~' => return Err(FenError::PromotedMark),
                _ => {
                    let piece =
                        Piece::from_letter(letter).ok_or(FenError::BoardCharacter(letter))?;
                    self.put(piece.color, piece.role, square);
                    file += 1;
                    if letters.next_if_eq(&'~').is_some() {
                        if matches!(piece.role, Role::Pawn | Role::King) {
                            return Err(FenError::PromotedMark);
                        }
                        self.mark_promoted(square);
                    }
                }
            }
        }
        if file == 8 {
            Ok(())
        } else {
            Err(FenError::RankLength(rank + 1))
        }
    }

    fn read_pockets(&mut self, text: &str) -> Result<(), FenError> {
        if text == "-" {
            return Ok(());
        }
        let mut sizes = [0; 2];
        for letter in text.chars() {
            let piece = Piece::from_letter(letter).filter(|piece| piece.role != Role::King);
            let Piece { color, role } = piece.ok_or(FenError::PocketCharacter(letter))?;
            sizes[color as usize] += 1;
            if sizes[color as usize] > MAX_POCKET {
                return Err(FenError::PocketTooLarge(color));
            }
            self.add_to_pocket(color, role);
        }
        Ok(())
    }

    /// Reads the optional fields after the move number: pockets, and then the squares of promoted
    /// pieces, with or without commas.
    fn read_after_move_number(&mut self, fields: &[&str]) -> Result<(), FenError> {
        let has_square = |field: &&str| field.contains(|c: char| c.is_ascii_digit());
        let first_square = fields.iter().position(has_square).unwrap_or(fields.len());
        let (pockets, squares) = fields.split_at(first_square);
        let pockets = pockets.concat().replace(['[', ']', '-'], "");
        if !pockets.is_empty() && !self.pocket_letters(Role::DROPPABLE.into_iter()).is_empty() {
            return Err(FenError::PocketsTwice);
        }
        self.read_pockets(&pockets)?;
        let names = squares.concat().replace(',', "");
        for name in names.split_inclusive(|c: char| c.is_ascii_digit()) {
            let square: Square = (name.parse())
                .map_err(|_| bad_field("list of promoted squares", &squares.join(" ")))?;
            match self.piece_at(square).map(|piece| piece.role) {
                None | Some(Role::Pawn | Role::King) => {
                    return Err(FenError::PromotedSquare(square));
                }
                Some(_) if self.is_promoted(square) => {}
                Some(_) => self.mark_promoted(square),
            }
        }
        Ok(())
    }

    fn check_pieces(&self) -> Result<(), FenError> {
        for color in Color::ALL {
            let count = self.pieces(color, Role::King).count_ones();
            if count != 1 {
                return Err(FenError::KingCount { color, count });
            }
        }
        match self.all(Role::Pawn) & BACK_RANKS {
            0 => Ok(()),
            pawns => Err(FenError::PawnOnBackRank(first(pawns))),
        }
    }

    fn read_turn(&mut self, text: &str) -> Result<(), FenError> {
        match text {
            "w" => self.find_checks_and_pins(),
            "b" => self.make_null(),
            _ => return Err(bad_field("side to move (w or b)", text)),
        }
        if self.attackers(self.king(!self.turn), self.occupied()) & self.side(self.turn) != 0 {
            return Err(FenError::WrongSideInCheck(!self.turn));
        }
        Ok(())
    }

    fn read_castling(&mut self, text: &str) -> Result<(), FenError> {
        if text == "-" {
            return Ok(());
        }
        for letter in text.chars() {
            let is_rook_file = matches!(letter, 'A'..='H' | 'a'..='h');
            let index = match CASTLING_LETTERS.find(letter).or(ROOK_FILES.find(letter)) {
                Some(index) => index,
                None if is_rook_file => return Err(FenError::Crazyhouse960),
                None => return Err(bad_field("castling field (KQkq or -)", text)),
            };
            let (color, castle) = (Color::ALL[index / 2], CASTLINGS[index]);
            if is_rook_file && self.king(color) != castle.origin() {
                return Err(FenError::Crazyhouse960);
            }
            let rooks = self.pieces(color, Role::Rook) & !self.promoted;
            if self.king(color) == castle.origin() && rooks & castle.castling_rook().0.bit() != 0 {
                self.set_castling(self.castling | 1 << index);
            }
        }
        Ok(())
    }

    fn read_en_passant(&mut self, text: &str) -> Result<(), FenError> {
        if text == "-" {
            return Ok(());
        }
        let square: Square = text
            .parse()
            .map_err(|_| bad_field("en passant square", text))?;
        let us = self.turn;
        let path = square.bit() | forward(us, square.bit());
        if square.relative_to(us).rank() == 5
            && path & self.occupied() == 0
            && forward(!us, square.bit()) & self.pieces(!us, Role::Pawn) != 0
        {
            self.set_en_passant(square);
        }
        Ok(())
    }

    /// The FEN with pockets in brackets, as UCI engines write it.
    ///
    /// FEN cannot say which pawns were dropped, which matters under the strict rules.
    pub fn fen(&self) -> String {
        let pockets = self.pocket_letters(Role::DROPPABLE.into_iter().rev());
        format!("{}[{pockets}] {}", self.board_field(), self.state_fields())
    }

    /// The FEN with pockets as a ninth rank, as Lichess writes it.
    pub fn lichess_fen(&self) -> String {
        let pockets = self.pocket_letters(Role::DROPPABLE.into_iter());
        format!("{}/{pockets} {}", self.board_field(), self.state_fields())
    }

    fn board_field(&self) -> String {
        let ranks: Vec<String> = (0..8).rev().map(|rank| self.rank_text(rank)).collect();
        ranks.join("/")
    }

    fn rank_text(&self, rank: u8) -> String {
        let (mut text, mut gap) = (String::new(), 0);
        let gap_digit = |gap: u8| (gap > 0).then_some(char::from(b'0' + gap));
        for square in (0..8).filter_map(|file| Square::at(file, rank)) {
            let Some(piece) = self.piece_at(square) else {
                gap += 1;
                continue;
            };
            text.extend(gap_digit(std::mem::take(&mut gap)));
            text.push(piece.letter());
            text.extend(self.is_promoted(square).then_some('~'));
        }
        text.extend(gap_digit(gap));
        text
    }

    pub(super) fn pocket_letters(&self, order: impl Iterator<Item = Role> + Clone) -> String {
        let pieces = Color::ALL
            .into_iter()
            .flat_map(|color| order.clone().map(move |role| Piece { color, role }));
        pieces
            .flat_map(|piece| {
                std::iter::repeat_n(piece.letter(), self.pocket(piece.color, piece.role).into())
            })
            .collect()
    }

    fn state_fields(&self) -> String {
        let held = CASTLING_LETTERS
            .char_indices()
            .filter(|(index, _)| self.castling >> index & 1 == 1);
        let rights: String = held.map(|(_, letter)| letter).collect();
        format!(
            "{} {} {} {} {}",
            self.turn.pick('w', 'b'),
            if rights.is_empty() { "-" } else { &rights },
            self.en_passant
                .map_or_else(|| "-".to_owned(), |square| square.to_string()),
            self.halfmove_clock,
            self.fullmove
        )
    }
}

fn split_off_pockets(field: &str) -> Result<(&str, &str), FenError> {
    if let Some((board, rest)) = field.split_once('[') {
        return Ok((
            board,
            rest.strip_suffix(']').ok_or(FenError::UnclosedPocket)?,
        ));
    }
    let ninth_rank = field
        .rsplit_once('/')
        .filter(|_| field.matches('/').count() == 8);
    Ok(ninth_rank.unwrap_or((field, "")))
}

fn read_counter<T: FromStr>(field: &'static str, text: &str) -> Result<T, FenError> {
    text.parse().map_err(|_| bad_field(field, text))
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Position({}, {})", self.fen(), self.rules)
    }
}
