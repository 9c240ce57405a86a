//! A player's puzzles, and when each is to be asked. No I/O, and the time is passed in.
//!
//! Spaced repetition, after Leitner: a puzzle that is solved at first sight is done. One that is
//! failed comes back after each of [`INTERVALS`] in turn, and starts over if it is failed again.

use serde::{Deserialize, Serialize};

use crate::puzzles::{Defence, Goal, Puzzle, SolutionMove};
use crate::rules::Position;
use crate::store::Persistent;

/// In seconds.
const INTERVALS: [u64; 3] = [10 * 60, 24 * 3600, 4 * 24 * 3600];
/// Beyond this many, the oldest puzzles that are done make room, and then the oldest new ones.
const MAX_CARDS: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Deck {
    /// Oldest first.
    cards: Vec<Card>,
    last_id: u64,
}

impl Persistent for Deck {
    const FILE: &'static str = "puzzles.json";
    const VERSION: u32 = 1;
}

/// A puzzle as it is stored. Moves are in UCI.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Card {
    pub id: u64,
    fen: String,
    rules: String,
    /// The square that the move before left, unless that was a drop, and the one that it reached.
    pub last_move: Option<(Option<String>, String)>,
    /// `None` if the goal is to win.
    mate_in: Option<u32>,
    solution: Vec<StoredAnswer>,
    pub theme: Option<String>,
    pub difficulty: u32,
    pub white: String,
    pub black: String,
    /// What was played in the game, in SAN.
    pub played: Option<String>,
    progress: CardState,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct StoredAnswer {
    uci: String,
    /// The reply, and the answers to that.
    defence: Option<(String, Vec<StoredAnswer>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum CardState {
    New,
    /// `due` is in seconds since the epoch. `solved` counts the solutions since the last failure.
    Failed {
        due: u64,
        solved: usize,
    },
    Done,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DeckCounts {
    pub due: usize,
    pub later: usize,
    pub done: usize,
    /// When the first of the later puzzles is due, in seconds since the epoch.
    pub next_due: Option<u64>,
}

impl Deck {
    /// Adds the puzzles whose positions are new. Returns how many that is.
    pub fn add(&mut self, puzzles: &[Puzzle]) -> usize {
        let before = self.last_id;
        for puzzle in puzzles {
            let card = Card::new(self.last_id + 1, puzzle);
            let is_known = (self.cards.iter()).any(|other| other.placement() == card.placement());
            if !is_known && self.make_room() {
                self.last_id = card.id;
                self.cards.push(card);
            }
        }
        (self.last_id - before) as usize
    }

    /// Returns whether there is room for a card.
    fn make_room(&mut self) -> bool {
        let oldest = |progress| self.cards.iter().position(|card| card.progress == progress);
        if self.cards.len() >= MAX_CARDS
            && let Some(index) = oldest(CardState::Done).or_else(|| oldest(CardState::New))
        {
            self.cards.remove(index);
        }
        self.cards.len() < MAX_CARDS
    }

    pub fn card(&self, id: u64) -> Option<&Card> {
        self.cards.iter().find(|card| card.id == id)
    }

    /// The failed puzzle that has been due longest, or else the easiest new one.
    pub fn next(&self, now: u64) -> Option<&Card> {
        let order = |card: &&Card| match card.progress {
            CardState::Failed { due, .. } => (due, 0),
            _ => (u64::MAX, card.difficulty),
        };
        let mut due = Vec::from_iter(self.cards.iter().filter(|card| card.is_due(now)));
        due.sort_by_key(order);
        due.into_iter().find(|card| card.parse().is_some())
    }

    pub fn fail(&mut self, id: u64, now: u64) {
        if let Some(card) = self.cards.iter_mut().find(|card| card.id == id) {
            let due = now + INTERVALS[0];
            card.progress = CardState::Failed { due, solved: 0 };
        }
    }

    /// A solution counts only while the puzzle is due, so not after a wrong move or a hint.
    pub fn solve(&mut self, id: u64, now: u64) {
        if let Some(card) = (self.cards.iter_mut()).find(|card| card.id == id && card.is_due(now)) {
            card.progress = match card.progress {
                CardState::Failed { solved, .. } if solved < INTERVALS.len() - 1 => {
                    CardState::Failed {
                        due: now + INTERVALS[solved + 1],
                        solved: solved + 1,
                    }
                }
                _ => CardState::Done,
            };
        }
    }

    pub fn counts(&self, now: u64) -> DeckCounts {
        let mut counts = DeckCounts::default();
        for card in &self.cards {
            match card.progress {
                CardState::Done => counts.done += 1,
                CardState::Failed { due, .. } if due > now => {
                    counts.later += 1;
                    counts.next_due = Some(counts.next_due.map_or(due, |first| first.min(due)));
                }
                _ => counts.due += 1,
            }
        }
        counts
    }
}

impl Card {
    fn new(id: u64, puzzle: &Puzzle) -> Card {
        let (position, source) = (&puzzle.position, &puzzle.source);
        Card {
            id,
            fen: position.fen(),
            rules: position.rules().to_string(),
            last_move: (puzzle.last_move)
                .map(|mv| (mv.from().map(|from| from.to_string()), mv.to().to_string())),
            mate_in: match puzzle.goal {
                Goal::Mate(moves) => Some(moves),
                Goal::Win => None,
            },
            solution: stored(&puzzle.solution),
            theme: puzzle.theme.map(|theme| theme.to_string()),
            difficulty: puzzle.difficulty.0,
            white: source.game.white.clone().unwrap_or_default(),
            black: source.game.black.clone().unwrap_or_default(),
            played: source.played.and_then(|mv| position.san(mv).ok()),
            progress: CardState::New,
        }
    }

    /// The FEN without its move counters.
    fn placement(&self) -> Option<&str> {
        self.fen.rsplitn(3, ' ').last()
    }

    fn is_due(&self, now: u64) -> bool {
        match self.progress {
            CardState::New => true,
            CardState::Failed { due, .. } => due <= now,
            CardState::Done => false,
        }
    }

    pub fn goal(&self) -> Goal {
        self.mate_in.map_or(Goal::Win, Goal::Mate)
    }

    /// The position and its solution; `None` if the file has been edited into nonsense.
    pub fn parse(&self) -> Option<(Position, Vec<SolutionMove>)> {
        let position = Position::from_fen(&self.fen, self.rules.parse().ok()?).ok()?;
        Some((position, parsed(&position, &self.solution)?))
    }
}

fn stored(answers: &[SolutionMove]) -> Vec<StoredAnswer> {
    let one = |answer: &SolutionMove| StoredAnswer {
        uci: answer.mv.to_string(),
        defence: (answer.defence.as_ref()).map(|it| (it.mv.to_string(), stored(&it.answers))),
    };
    answers.iter().map(one).collect()
}

fn parsed(position: &Position, answers: &[StoredAnswer]) -> Option<Vec<SolutionMove>> {
    let one = |answer: &StoredAnswer| {
        let mv = position.parse_uci(&answer.uci).ok()?;
        let after = position.play(mv).ok()?;
        let defence = match &answer.defence {
            None => None,
            Some((reply, answers)) => {
                let mv = after.parse_uci(reply).ok()?;
                let answers = parsed(&after.play(mv).ok()?, answers)?;
                Some(Defence { mv, answers })
            }
        };
        Some(SolutionMove { mv, defence })
    };
    answers.first()?;
    answers.iter().map(one).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;
    use crate::store::StateFile;

    const SAMPLE: &str = include_str!("../../../tests/formats/puzzles.json");
    /// When the sample's failed puzzle is due.
    const DUE: u64 = 1_800_000_600;

    /// Puzzle 1 is done, 2 is failed, and 3 is new.
    fn sample() -> Deck {
        let (directory, mut settings) = (tempfile::tempdir().unwrap(), Settings::with(""));
        settings.state_directory = Some(directory.path().to_owned());
        let (file, path) = (
            StateFile::of(&settings).unwrap(),
            directory.path().join(Deck::FILE),
        );
        std::fs::write(&path, SAMPLE).unwrap();
        let deck = file.load().unwrap();
        file.save(&deck).unwrap();
        assert_eq!(std::fs::read_to_string(path).unwrap(), SAMPLE);
        deck
    }

    fn next(deck: &Deck, now: u64) -> Option<u64> {
        deck.next(now).map(|card| card.id)
    }

    #[test]
    fn the_released_file_opens_and_a_failed_puzzle_comes_first_once_it_is_due() {
        let deck = sample();
        assert!(deck.cards.iter().all(|card| card.parse().is_some()));
        assert_eq!([next(&deck, DUE - 1), next(&deck, DUE)], [Some(3), Some(2)]);
        let counts = DeckCounts {
            due: 1,
            later: 1,
            done: 1,
            next_due: Some(DUE),
        };
        assert_eq!(deck.counts(DUE - 1), counts);
    }

    #[test]
    fn a_failed_puzzle_comes_back_until_it_is_solved_three_times_in_a_row() {
        let (mut deck, mut now) = (sample(), DUE);
        deck.solve(3, now);
        deck.solve(2, now);
        deck.fail(2, now);
        for interval in INTERVALS {
            deck.solve(2, now);
            assert_eq!(next(&deck, now + interval - 1), None);
            now += interval;
            assert_eq!(next(&deck, now), Some(2));
            deck.solve(2, now);
        }
        assert_eq!((next(&deck, u64::MAX), deck.counts(now).done), (None, 3));
    }

    #[test]
    fn a_full_deck_gives_up_what_is_done_then_what_is_new_and_never_what_was_failed() {
        let mut deck = sample();
        for left in [[2, 3], [2, 2]] {
            deck.cards.resize(MAX_CARDS, deck.card(2).unwrap().clone());
            assert!(deck.make_room());
            assert_eq!([deck.cards[0].id, deck.cards[1].id], left);
        }
        deck.cards.push(deck.cards[0].clone());
        assert!(!deck.make_room());
    }

    #[test]
    fn a_card_that_cannot_be_played_does_not_block_the_others() {
        let mut deck = sample();
        deck.cards[1].solution[0].uci = "a1a1".to_owned();
        assert_eq!(next(&deck, DUE), Some(3));
    }
}
