use super::{group::FeatureGroup, *};
use crate::rules::{
    Color::{self, Black, White},
    RuleSet,
};

/// The digits of each feature of `group` that is active for `color`.
fn active(group: FeatureGroup, fen: &str, color: Color) -> Vec<Vec<usize>> {
    let position = Position::from_fen(fen, RuleSet::Lichess).unwrap();
    let (radices, mut active) = (GROUP_RADICES[group as usize], Vec::new());
    let values = |from: usize| radices[from..].iter().product::<usize>();
    for_each_feature(&position, |side, row| {
        let number = row.wrapping_sub(group.first_row());
        if side == usize::from(color != position.turn()) && number < values(0) {
            let digit = |place: usize| number / values(place + 1) % radices[place];
            active.push((0..radices.len()).map(digit).collect());
        }
    });
    active
}

#[test]
fn a_fork_counts_double_when_its_piece_is_held() {
    // A knight on c7 would fork king and rook, and a pawn on g5 the knight and the bishop.
    let fen = "r3k3/8/5n1b/8/7P/8/8/4K3[N] w";
    assert_eq!(
        active(FeatureGroup::Forks, fen, Black),
        [[2, 0, 1, 1, 0, 0]]
    );
}

#[test]
fn pins_and_promotions_are_seen() {
    let fen = "k3r3/8/8/8/8/8/1p2N~3/4K3 w";
    assert_eq!(
        active(FeatureGroup::Pins, fen, White),
        [[0, 1, 0, 0, 0, 0, 1, 1]]
    );
}

#[test]
fn each_attacked_piece_is_described() {
    // A loose rook under a bishop, and a knight by the enemy king that a pawn guards against a
    // pawn and a rook.
    let fen = "5rk1/6p1/5N2/b3P3/8/8/3R4/7K b";
    assert_eq!(
        active(FeatureGroup::Threat, fen, White),
        [[3, 2, 0, 0, 0, 0], [1, 0, 2, 1, 0, 1]]
    );
    assert_eq!(
        active(FeatureGroup::AttackedPiece, fen, White),
        [[0, 3, 11], [1, 1, 45]]
    );
    assert_eq!(active(FeatureGroup::Threat, fen, Black), [[0; 6]; 0]);
}

#[test]
fn each_attacked_square_by_the_king_is_described() {
    // The knight attacks f2, which the rook guards, and with the queen h2, which no piece does.
    let fen = "k7/8/8/7q/6n1/8/5PPP/5RK1 b";
    assert_eq!(
        active(FeatureGroup::RingSquare, fen, White),
        [[6, 1, 1, 1], [8, 1, 2, 0]]
    );
}

#[test]
fn a_check_on_the_board_counts_the_battery_behind_it() {
    // The queen takes on h2 with the bishop behind her, and only the knight can take back.
    let fen = "k7/2b5/3q4/8/8/5N2/5PPP/5RK1 b";
    assert_eq!(
        active(FeatureGroup::BoardCheck, fen, White),
        [[4, 1, 1, 0, 1, 1]]
    );
}

#[test]
fn a_pawn_checks_by_a_push_or_a_capture_only() {
    // The f-pawn can push to f2. It attacks no piece, and the g-pawn's h2 is empty.
    let fen = "k7/8/8/8/8/5pp1/8/6K1 b";
    assert_eq!(
        active(FeatureGroup::BoardCheck, fen, White),
        [[0, 0, 1, 1, 1, 0]]
    );
}

#[test]
fn a_drop_with_check_counts_only_if_it_is_held_and_sound() {
    // A knight on f2 would smother the king. On g3 a pawn takes it, and nothing takes back.
    let board = "k7/8/8/8/8/8/6PP/6RK";
    let drops = |pocket| {
        active(
            FeatureGroup::DropCheck,
            &format!("{board}[{pocket}] b"),
            White,
        )
    };
    assert_eq!(drops("n"), [[1, 0, 0, 0, 0]]);
    assert_eq!(drops("bN"), [[0; 5]; 0]);
}

#[test]
fn the_squares_that_bear_on_a_weak_square_are_counted() {
    // Only the king guards g1 and h2. A pawn attacks one soundly from f2, and a knight from e2 or
    // g4, which the one on f6 reaches.
    let fen = "k7/8/5n2/8/8/8/6PP/6RK b";
    assert_eq!(
        active(FeatureGroup::RingApproaches, fen, White),
        [[1, 2, 1, 0]]
    );
}
