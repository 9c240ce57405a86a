//! The keys and moves of Polyglot opening books, as python-chess reads them for crazyhouse.
//!
//! The format was made for chess, so a key leaves out the pockets and which pieces are promoted.

mod random;

use super::{Color, Game, Move, Position, Role, Square, bitboard::sideways};
use random::RANDOM;

/// Where each part of a key begins in [`RANDOM`]. The pieces come first.
const CASTLING: usize = 768;
const EN_PASSANT: usize = 772;
const WHITE_TO_MOVE: usize = 780;

/// The key of the game's last position.
pub fn key(game: &Game) -> u64 {
    let position = game.position();
    let pieces = Square::all().filter_map(|square| {
        let piece = position.piece_at(square)?;
        let kind = 2 * piece.role as usize + usize::from(piece.color == Color::White);
        Some(64 * kind + square.index())
    });
    let rights = (0..4).filter(|right| position.castling >> right & 1 == 1);
    pieces
        .chain(rights.map(|right| CASTLING + right))
        .chain(en_passant_file(game).map(|file| EN_PASSANT + usize::from(file)))
        .chain((position.turn() == Color::White).then_some(WHITE_TO_MOVE))
        .fold(0, |key, index| key ^ RANDOM[index])
}

/// The file of a double step that ended beside an enemy pawn. The format counts it even if the
/// capture is illegal, which a `Position` does not record, so it is read from the last move.
fn en_passant_file(game: &Game) -> Option<u8> {
    let position = game.position();
    let Some(&last) = game.moves().last() else {
        return position.en_passant.map(Square::file);
    };
    let is_double_step = position.role_at(last.to()) == Some(Role::Pawn)
        && last.from()?.rank().abs_diff(last.to().rank()) == 2;
    let neighbours = sideways(last.to().bit()) & position.pieces(position.turn(), Role::Pawn);
    (is_double_step && neighbours != 0).then_some(last.to().file())
}

/// The legal move that an entry's 16 bits stand for, if any.
///
/// From the lowest bit on they hold the target (6 bits), the origin (6) and a piece from 1 for a
/// knight to 4 for a queen (3). A drop names its square twice. Piece 0 means none, so a pawn drop
/// has no code. Castling may name the rook's square or the king's target.
pub fn decode(position: &Position, bits: u16) -> Option<Move> {
    let [to, from] = [bits, bits >> 6].map(|square| Square::from_index(u32::from(square & 63)));
    let role = match usize::from(bits >> 12 & 7) {
        0 => None,
        piece => Some(*Role::DROPPABLE.get(piece)?),
    };
    position
        .legal_moves()
        .into_iter()
        .find(|mv| match mv.dropped() {
            Some(dropped) => from == to && mv.to() == to && role == Some(dropped),
            None => {
                let takes_own_rook = mv.is_castle() && mv.castling_rook().0 == to;
                mv.origin() == from && (mv.to() == to || takes_own_rook) && mv.promotion() == role
            }
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    #[test]
    fn keys_are_the_examples_of_the_specification() {
        for (moves, expected) in [
            ("", 0x463b96181691fc9c_u64),
            ("e2e4", 0x823c9b50fd114196),
            ("e2e4 d7d5 e4e5 f7f5", 0x22a48b5a8e47ff78),
            ("e2e4 d7d5 e4e5 f7f5 e1e2 e8f7", 0x00fdd303c946bdd9),
            ("a2a4 b7b5 h2h4 b5b4 c2c4", 0x3c8123ea7b067637),
            // Black has a pawn in the pocket.
            ("a2a4 b7b5 h2h4 b5b4 c2c4 b4c3 a1a3", 0x5c3f9b829b279560),
        ] {
            let game = Game::from_uci(Position::start(RuleSet::Lichess), moves).unwrap();
            assert_eq!(key(&game), expected, "{moves}");
        }
    }

    #[test]
    fn drops_castling_and_promotions_are_decoded_if_they_are_legal() {
        let fen = "4k3/P7/8/8/8/8/8/R3K2R[PN] w K";
        let position = Position::from_fen(fen, RuleSet::Lichess).unwrap();
        for (bits, expected) in [
            (0o12424, "N@e3"),
            (0o22424, ""),
            (0o02424, ""),
            (0o52424, ""),
            (0o00407, "e1g1"),
            (0o00406, "e1g1"),
            (0o00400, ""),
            (0o46070, "a7a8q"),
            (0o06070, ""),
        ] {
            let found = decode(&position, bits).map_or(String::new(), |mv| mv.to_string());
            assert_eq!(found, expected, "{bits:o}");
        }
    }
}
