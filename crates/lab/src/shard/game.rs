//! One game of a shard, with its variations.

use dropmate::{
    engine::Score,
    rules::{Color, LICHESS_MAX_PLIES, Move, Position, RuleSet},
};

/// Mates are stored as plus or minus this.
pub const MATE_SCORE: i16 = 32_000;
const UNSEARCHED: i16 = i16::MIN;
/// The longest game without its variations.
pub(super) const MAX_GAME_BYTES: usize = 10 + 4 * (LICHESS_MAX_PLIES + 1);
/// A game's positions are numbered in 16 bits.
pub const MAX_VARIATION_PLIES: usize = u16::MAX as usize - (LICHESS_MAX_PLIES + 1);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SelfPlayGame {
    /// The number of opening plies, which were not searched.
    pub opening_plies: u8,
    pub winner: Option<Color>,
    pub plies: Vec<(Move, i16)>,
    /// The lines from the game to leaves of its searches.
    pub variations: Vec<VariationPly>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariationPly {
    /// The position in which the move is made. Those before each ply of the game are numbered
    /// first, then those after each variation ply.
    pub parent: u16,
    pub mv: Move,
    score: i16,
}

impl VariationPly {
    /// `score` is for the side to move after `mv`, if that position was searched.
    pub fn new(parent: u16, mv: Move, score: Option<i16>) -> VariationPly {
        let score = score.unwrap_or(UNSEARCHED);
        VariationPly { parent, mv, score }
    }

    pub fn score(self) -> Option<i16> {
        (self.score != UNSEARCHED).then_some(self.score)
    }
}

pub fn stored_score(score: Score) -> i16 {
    match score {
        Score::Centipawns(centipawns) => centipawns as i16,
        Score::Mate(moves) => moves.signum() as i16 * MATE_SCORE,
    }
}

/// The most bytes that a game which starts with `bytes` can take. Its count of variation plies is
/// believed only after a possible count of plies, since junk would claim hundreds of games' worth.
pub(super) fn max_bytes(bytes: &[u8], version: u8) -> usize {
    match bytes.as_chunks().0 {
        [plies, _, variations, ..] if version >= 3 && count(plies) <= LICHESS_MAX_PLIES + 1 => {
            MAX_GAME_BYTES + 6 * count(variations)
        }
        _ => MAX_GAME_BYTES,
    }
}

fn count(word: &[u8; 2]) -> usize {
    u16::from_le_bytes(*word).into()
}

impl SelfPlayGame {
    /// Each position with the move made there and its score, up to any illegal move.
    #[inline(always)]
    pub fn replay(&self) -> impl Iterator<Item = (Position, Move, i16)> {
        let start = Position::start(RuleSet::Lichess);
        self.plies.iter().scan(start, |position, &(mv, score)| {
            let next = position.play(mv).ok()?;
            Some((std::mem::replace(position, next), mv, score))
        })
    }

    /// All positions, as [`VariationPly::parent`] numbers them; none if a move is illegal.
    #[inline(always)]
    pub fn positions(&self) -> Option<Vec<Position>> {
        let mut positions = Vec::with_capacity(self.plies.len() + self.variations.len());
        positions.extend(self.replay().map(|(position, ..)| position));
        if positions.len() < self.plies.len() {
            return None;
        }
        for ply in &self.variations {
            positions.push(positions.get(usize::from(ply.parent))?.play(ply.mv).ok()?);
        }
        Some(positions)
    }

    /// The game in today's version of the format.
    pub(super) fn encode(&self) -> Vec<u8> {
        let winner = self.winner.map_or(0, |color| color as u8 + 1);
        let mut words = vec![
            self.plies.len() as u16,
            u16::from_le_bytes([self.opening_plies, winner]),
            self.variations.len() as u16,
        ];
        for (mv, score) in &self.plies {
            words.extend([mv.bits(), score.cast_unsigned()]);
        }
        for ply in &self.variations {
            words.extend([ply.parent, ply.mv.bits(), ply.score.cast_unsigned()]);
        }
        let mut bytes: Vec<u8> = words.into_iter().flat_map(u16::to_le_bytes).collect();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// The game at the start of `bytes` and its length in bytes; none unless it is whole and sound.
    pub(super) fn decode(bytes: &[u8], version: u8) -> Option<(SelfPlayGame, usize)> {
        let ([plies, [opening_plies, winner]], rest) = bytes.as_chunks().0.split_first_chunk()?;
        let (variations, rest) = match version {
            ..3 => (&[0; 2], rest),
            _ => rest.split_first()?,
        };
        let (plies, rest) = rest.split_at_checked(2 * count(plies))?;
        let (variations, rest) = rest.split_at_checked(3 * count(variations))?;
        let body = &bytes[..2 * (bytes.len() / 2 - rest.len())];
        let length = body.len() + 4;
        if length > max_bytes(bytes, version)
            || crc32fast::hash(body).to_le_bytes() != rest.get(..2)?.as_flattened()
        {
            return None;
        }
        let mv = |word| Move::from_bits(u16::from_le_bytes(word));
        let game = SelfPlayGame {
            opening_plies: *opening_plies,
            winner: (winner.checked_sub(1)).map(|index| Color::ALL[usize::from(index & 1)]),
            plies: (plies.as_chunks().0.iter())
                .map(|&[bits, score]| (mv(bits), i16::from_le_bytes(score)))
                .collect(),
            variations: (variations.as_chunks().0.iter())
                .map(|&[parent, bits, score]| VariationPly {
                    parent: u16::from_le_bytes(parent),
                    mv: mv(bits),
                    score: i16::from_le_bytes(score),
                })
                .collect(),
        };
        Some((game, length))
    }
}
