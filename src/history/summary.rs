//! The part of a game that is added up over all games, and its packed form.
//!
//! Fetching a column from SQLite costs more than adding up a game, so these fields share one.

use jiff::Timestamp;

use super::OpeningKeys;
use crate::bot::scoresheet::GameResult;
use crate::lichess::Speed;
use crate::rules::Color;

/// Stands for a rating or a change that is not known.
const UNKNOWN: i32 = i32::MIN;

/// A part of an [`IndexedGame`](super::IndexedGame). It borrows from the index's row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResultRow<'a> {
    pub our_color: Color,
    pub result: GameResult,
    pub speed: Speed,
    pub against_bot: bool,
    pub out_of_time: bool,
    pub rating: Option<i32>,
    pub rating_diff: Option<i32>,
    pub started: Timestamp,
    pub ended: Timestamp,
    pub opening_keys: OpeningKeys,
    pub opening_moves: &'a str,
    pub opponent: &'a str,
}

impl<'a> ResultRow<'a> {
    pub(super) fn pack(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(256);
        bytes.extend([
            self.our_color as u8,
            self.result as u8,
            self.speed as u8,
            self.against_bot.into(),
            self.out_of_time.into(),
            // An opening has at most 20 moves of 7 letters and a space.
            self.opening_moves.len() as u8,
        ]);
        for number in [self.rating, self.rating_diff] {
            bytes.extend_from_slice(&number.unwrap_or(UNKNOWN).to_le_bytes());
        }
        for time in [self.started, self.ended] {
            bytes.extend_from_slice(&time.as_second().to_le_bytes());
        }
        for key in self.opening_keys {
            bytes.extend_from_slice(&key.to_le_bytes());
        }
        bytes.extend_from_slice(self.opening_moves.as_bytes());
        bytes.extend_from_slice(self.opponent.as_bytes());
        bytes
    }

    /// `None` if the bytes are damaged.
    pub(super) fn unpack(mut bytes: &'a [u8]) -> Option<Self> {
        let bytes = &mut bytes;
        let [color, result, speed, against_bot, out_of_time, moves_length] = take(bytes)?;
        let mut number = || take(bytes).map(i32::from_le_bytes);
        let [rating, rating_diff] = [number()?, number()?];
        let mut time = || Timestamp::from_second(i64::from_le_bytes(take(bytes)?)).ok();
        let (started, ended) = (time()?, time()?);
        let mut opening_keys = OpeningKeys::default();
        for key in &mut opening_keys {
            *key = u64::from_le_bytes(take(bytes)?);
        }
        let text = str::from_utf8(bytes).ok()?;
        let (opening_moves, opponent) = text.split_at_checked(moves_length.into())?;
        Some(ResultRow {
            our_color: *Color::ALL.get(usize::from(color))?,
            result: *RESULTS.get(usize::from(result))?,
            speed: *SPEEDS.get(usize::from(speed))?,
            against_bot: against_bot != 0,
            out_of_time: out_of_time != 0,
            rating: (rating != UNKNOWN).then_some(rating),
            rating_diff: (rating_diff != UNKNOWN).then_some(rating_diff),
            started,
            ended,
            opening_keys,
            opening_moves,
            opponent,
        })
    }
}

/// Each variant at the place of its discriminant.
const RESULTS: [GameResult; 3] = [GameResult::Won, GameResult::Lost, GameResult::Drawn];
const SPEEDS: [Speed; 7] = [
    Speed::UltraBullet,
    Speed::Bullet,
    Speed::Blitz,
    Speed::Rapid,
    Speed::Classical,
    Speed::Correspondence,
    Speed::Unknown,
];

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::scoresheet::finished_game;
    use crate::history::IndexedGame;

    #[test]
    fn a_row_unpacks_as_it_was_packed_and_a_short_one_not_at_all() {
        let game = IndexedGame::of(&finished_game());
        let variants = SPEEDS.iter().zip(RESULTS.iter().cycle());
        for ((&speed, &result), &our_color) in variants.zip(Color::ALL.iter().cycle()) {
            let row = ResultRow {
                our_color,
                result,
                speed,
                rating_diff: None,
                ..game.summary().unwrap()
            };
            assert_eq!(ResultRow::unpack(&row.pack()), Some(row));
            assert_eq!(ResultRow::unpack(&row.pack()[..80]), None);
        }
    }
}
