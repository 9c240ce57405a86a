//! The hand-written evaluation: material on the board and in hand, placement, and king danger.

use super::{
    exchange::worth,
    score::{MAX_EVAL, Value},
    tactics::{Reach, Tactics},
};
use crate::rules::{
    Color, Position, Role, attacks,
    bitboard::{Bitboard, forward, relative_rank},
};

const TEMPO: Value = 50;
const IN_HAND_BONUS: [Value; 5] = [15, 25, 5, 10, 10];
/// How much an enemy piece in hand adds to king danger.
const HAND_DANGER: [Value; 5] = [6, 18, 10, 14, 28];
const SAFE_CHECK_DANGER: [Value; 5] = [22, 40, 22, 34, 34];
const CENTRE: Bitboard = 0x0000_3c3c_3c3c_0000;
const CORE: Bitboard = 0x0000_0018_1800_0000;
const CASTLED: Bitboard = 0xc700_0000_0000_00c7;

#[inline(always)]
pub(super) fn evaluate(position: &Position, tactics: &Tactics) -> Value {
    let us = position.turn();
    let ours = side(position, us, &tactics.ours, &tactics.theirs);
    let theirs = side(position, !us, &tactics.theirs, &tactics.ours);
    (ours - theirs + TEMPO).clamp(-MAX_EVAL, MAX_EVAL)
}

#[inline(always)]
fn count(set: Bitboard) -> Value {
    set.count_ones() as Value
}

#[inline(always)]
fn side(position: &Position, color: Color, own: &Reach, enemy: &Reach) -> Value {
    let mut material = 0;
    for role in Role::DROPPABLE {
        material += worth(role) * count(position.pieces(color, role))
            + (worth(role) + IN_HAND_BONUS[role as usize])
                * Value::from(position.pocket(color, role));
    }
    material + placement(position, color, own, enemy) - king_danger(position, color, own, enemy)
}

#[inline(always)]
fn placement(position: &Position, color: Color, own: &Reach, enemy: &Reach) -> Value {
    let (men, pawns) = (position.side(color), position.pieces(color, Role::Pawn));
    let minors = men & (position.all(Role::Knight) | position.all(Role::Bishop));
    let pieces = men & !pawns & !position.all(Role::King);
    let enemy_camp = color.pick(0xffff_ff00_0000_0000, 0x00ff_ffff);
    // A knight in the enemy's hand forks king and queen from a square that both are a leap from.
    let fork_spots =
        enemy.checks[Role::Knight as usize] & attacks::knights(position.pieces(color, Role::Queen));
    let forkable = position.pocket(!color, Role::Knight) > 0
        && fork_spots & !own.all() & !position.occupied() != 0;
    2 * count(own.by_pieces)
        + 4 * count(own.by_pieces & enemy_camp & !enemy.by_pieces)
        + 14 * count(minors & CENTRE)
        - 18 * count(minors & relative_rank(color, 0))
        + 18 * count(pawns & CORE)
        + 25 * count(pawns & (relative_rank(color, 5) | relative_rank(color, 6)))
        - 45 * count(pieces & enemy.by_pawns)
        - 25 * count(men & enemy.by_pieces & !own.all())
        - 60 * Value::from(forkable)
}

#[inline(always)]
fn king_danger(position: &Position, color: Color, own: &Reach, enemy: &Reach) -> Value {
    let king = position.king(color);
    let (ring, empty) = (own.by_king, !position.occupied());
    let spots = enemy.untouchable(own) & empty;
    let mut danger = 12 * count(ring & enemy.all())
        + 20 * count(ring & enemy.all() & !own.by_pieces)
        + 5 * count(ring & empty)
        + 3 * count(forward(color, ring) & !ring & enemy.all());
    for role in Role::DROPPABLE {
        let checks = spots & enemy.checks[role as usize];
        if position.pocket(!color, role) > 0 {
            danger += HAND_DANGER[role as usize]
                + if checks != 0 {
                    SAFE_CHECK_DANGER[role as usize]
                } else {
                    0
                };
        } else if checks != 0 {
            danger += SAFE_CHECK_DANGER[role as usize] / 4;
        }
    }
    let shield =
        ring & position.side(color) & !position.all(Role::Rook) & !position.all(Role::Queen);
    (danger * danger / 64).min(1200) + 55 * Value::from(king.relative_to(color).rank().min(4))
        - 14 * count(shield)
        - 45 * count(king.bit() & CASTLED)
}
