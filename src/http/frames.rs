//! Positions and legal moves, spelt out so that the page needs no rules. A frame is one position,
//! with the move that led to it.

use serde_json::{Map, Value, json};

use super::notation::{evaluation, millis};
use crate::bot::scoresheet::MoveNote;
use crate::rules::{Color, Game, Position, Role, Square};

/// The frames from the position after `first` plies. `notes` may stop short of the game's end.
pub(super) fn from_ply(game: &Game, notes: &[MoveNote], first: usize) -> Value {
    (first..game.positions().len())
        .map(|ply| frame(game, notes, ply))
        .collect()
}

/// In UCI. Castling is listed in both forms, so that the king can also be put on its rook.
pub(super) fn legal_moves(position: &Position) -> Vec<String> {
    let moves = position.legal_moves().into_iter();
    let mut moves =
        Vec::from_iter(moves.flat_map(|legal| [legal.to_string(), legal.lichess_uci()]));
    moves.dedup();
    moves
}

fn frame(game: &Game, notes: &[MoveNote], ply: usize) -> Value {
    let position = &game.positions()[ply];
    let checked = position.is_check().then(|| position.king(position.turn()));
    json!({
        "pieces": pieces(position),
        "pockets": {"white": pocket(position, Color::White), "black": pocket(position, Color::Black)},
        "turn": position.turn().to_string(),
        "check": checked.map(|square| square.to_string()),
        "fen": Game::new(*position).outcome().is_none().then(|| position.fen()),
        "move": ply.checked_sub(1).map(|index| played_move(game, notes, index)),
    })
}

fn pieces(position: &Position) -> Map<String, Value> {
    let code = |square: Square| {
        let piece = position.piece_at(square)?;
        let letter = match piece.color {
            Color::White => piece.role.letter(),
            Color::Black => piece.role.letter().to_ascii_lowercase(),
        };
        let mark = if position.is_promoted(square) {
            "~"
        } else {
            ""
        };
        Some((square.to_string(), format!("{letter}{mark}").into()))
    };
    Square::all().filter_map(code).collect()
}

fn pocket(position: &Position, color: Color) -> Map<String, Value> {
    (Role::DROPPABLE.into_iter())
        .map(|role| (role, position.pocket(color, role)))
        .filter(|&(_, count)| count > 0)
        .map(|(role, count)| (role.letter().to_string(), count.into()))
        .collect()
}

fn played_move(game: &Game, notes: &[MoveNote], index: usize) -> Value {
    let (before, played) = (&game.positions()[index], game.moves()[index]);
    let note = notes.get(index).copied().unwrap_or_default();
    json!({
        "san": before.san(played).unwrap_or_else(|_| played.to_string()),
        "number": before.fullmove(),
        "from": played.from().map(|square| square.to_string()),
        "to": played.to().to_string(),
        "clock": note.clock.map(millis),
        "eval": note.eval.map(evaluation),
        "depth": note.depth,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    fn game(fen: &str, moves: &str) -> Game {
        Game::from_uci(Position::from_fen(fen, RuleSet::Lichess).unwrap(), moves).unwrap()
    }

    #[test]
    fn a_frame_spells_out_marks_pockets_and_check() {
        let game = game("r3k3/1P6/8/8/8/8/8/4K3[nn] w - - 0 9", "b7a8q N@d8");
        let (promotion, drop) = (frame(&game, &[], 1), frame(&game, &[], 2));
        assert_eq!(
            promotion["pieces"],
            json!({"a8": "Q~", "e8": "k", "e1": "K"})
        );
        assert_eq!(
            promotion["pockets"],
            json!({"white": {"R": 1}, "black": {"N": 2}})
        );
        assert_eq!(promotion["check"], "e8");
        assert_eq!(promotion["move"]["san"], "bxa8=Q+");
        assert_eq!(drop["move"]["from"], Value::Null);
        assert_eq!(drop["move"]["number"], 9);
        assert_eq!(drop["check"], Value::Null);
    }

    #[test]
    fn a_frame_has_a_fen_only_if_a_game_can_start_from_it() {
        let fen = "6k1/5ppp/8/8/8/8/8/R3K3[N] w - - 0 9";
        let game = game(fen, "a1a8");
        assert_eq!(frame(&game, &[], 0)["fen"], fen);
        assert_eq!(frame(&game, &[], 1)["fen"], Value::Null);
    }
}
