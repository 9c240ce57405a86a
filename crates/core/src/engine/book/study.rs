//! Learning from a game, after Buro's "Toward opening book learning".
//!
//! The game goes into the book move by move, each position with its best untried move. Minimax then
//! deviates from the game where an untried move is better than what followed. A lost game's last
//! move ranks below every other, so there always is such a deviation.
//!
//! Every value comes from our own searches of both sides' moves, so bad play teaches nothing false.

use super::{
    Book, Grower, Root, Stakes, Variety,
    effort::Effort,
    entry::{BookEntry, Coverage},
    results::our_plies,
    start,
};
use crate::{
    engine::{Limits, Report},
    rules::{Color, Game, Move, Position},
};

/// The scan gets `1 / SCAN_SHARE` of a study's nodes, and the extension the rest.
const SCAN_SHARE: u64 = 4;
/// The most positions that the extension searches.
const MAX_EXTENSIONS: u64 = 10;

/// What a game's result says about our moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StudyResult {
    /// Lost on the board.
    Lost,
    /// A draw, or a loss on time or by disconnection, which says nothing about our moves.
    Inconclusive,
}

/// A game to learn from.
#[derive(Clone, Debug)]
pub struct Study {
    game: Game,
    us: Color,
    result: StudyResult,
    /// The ply of our move that gave most away, once a review has found it.
    turning_point: Option<usize>,
}

impl Study {
    /// `None` for a game that did not begin at the start position, or in which we never moved.
    pub fn new(game: &Game, us: Color, result: StudyResult) -> Option<Study> {
        let is_usable = game.positions()[0] == start() && our_plies(game, us).next().is_some();
        let game = game.clone();
        is_usable.then_some(Study {
            game,
            us,
            result,
            turning_point: None,
        })
    }

    /// Has [`Study::extend`] look into the move that `find` names, given the game and our colour.
    pub fn find_turning_point(&mut self, find: impl FnOnce(&Game, Color) -> Option<usize>) {
        self.turning_point = find(&self.game, self.us);
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The first step of a study, which puts the game into `book`. `nodes` is the budget of the
    /// whole study, which the scan shares with the [`Study::extensions`]. Returns `None` if
    /// `search` gave up.
    pub fn scan(
        &self,
        book: &mut Book,
        nodes: u64,
        mut search: impl FnMut(&Game, &Limits) -> Option<Report>,
    ) -> Option<()> {
        book.link(&self.game);
        let positions = self.game.positions();
        let limits = Limits::default().nodes(nodes / SCAN_SHARE / positions.len() as u64);
        // Scan backwards, so that the transposition table already holds each move's consequences.
        for (ply, position) in positions.iter().enumerate().rev() {
            let played = self.game.moves().get(ply).copied();
            // A move that ends the game has no next position with a value, so the search must score
            // it.
            let played = played.filter(|_| !positions[ply + 1].legal_moves().is_empty());
            let Some(search_moves) = book.moves_to_scan(position, played) else {
                // An earlier search covers this position. Mark it as studied, so that its value is
                // always backed up.
                book.own
                    .entry(position.key())
                    .or_default()
                    .effort
                    .is_studied = true;
                continue;
            };
            let mut found = BookEntry::from_search(Coverage::Scanned, Effort::SCAN, &[]);
            if !search_moves.is_empty() {
                let limits = Limits {
                    search_moves,
                    ..limits.clone()
                };
                let report = search(&Game::new(*position), &limits)?;
                found = BookEntry::from_search(Coverage::Scanned, Effort::SCAN, &report.lines);
            }
            book.own
                .entry(position.key())
                .or_default()
                .add_searches(&found);
        }
        book.back_up();
        Some(())
    }

    /// Counts a loss against our moves. It needs no search, and must be called once for each game.
    pub fn record(&self, book: &mut Book, stakes: Stakes) {
        if self.result == StudyResult::Lost {
            book.record_loss(&self.game, self.us, stakes);
        }
    }

    /// The nodes for each call of [`Study::extend`] in a study of `nodes`. A small study makes
    /// fewer searches rather than searches below `least` nodes, since games trust the resulting
    /// book moves without a search.
    pub fn extensions(nodes: u64, least: u64) -> impl Iterator<Item = u64> {
        let nodes = nodes - nodes / SCAN_SHARE;
        let count = (nodes / least.max(1)).min(MAX_EXTENSIONS);
        (0..count).map(move |_| nodes / count)
    }

    /// One search of a study's second step, which grows the book at the deviation from the game and
    /// at the turning point. The deviation may move as the book grows. Returns `None` if there is nothing to
    /// search, or `search` gave up.
    pub fn extend(
        &self,
        book: &mut Book,
        nodes: u64,
        search: impl FnOnce(&Game, &Limits) -> Option<Report>,
    ) -> Option<()> {
        let plies = [self.deviation(book), self.turning_point];
        let roots = Vec::from_iter(plies.into_iter().flatten().map(|ply| self.root(ply)));
        let grower = Grower {
            roots,
            nodes,
            is_sound: true,
        };
        grower.step(book, search)
    }

    /// The first ply at which we would no longer play as we did.
    pub fn deviation(&self, book: &Book) -> Option<usize> {
        self.deviations(book).next()
    }

    /// The plies at which the book would no longer play as we did.
    pub fn deviations(&self, book: &Book) -> impl Iterator<Item = usize> {
        our_plies(&self.game, self.us).filter(|&ply| {
            let (position, played) = (&self.game.positions()[ply], self.game.moves()[ply]);
            match &book.playable(position, Variety::Wide)[..] {
                [] => book.refuted(position).contains(&played),
                lines => lines.iter().all(|line| line.moves[0] != played),
            }
        })
    }

    fn root(&self, ply: usize) -> Root {
        let mut line = self.game.clone();
        while line.moves().len() > ply {
            line.undo();
        }
        Root {
            line,
            us: self.us,
            chance: 1.0,
        }
    }
}

impl Book {
    /// The untried moves that a scan must search; none if the book has a scored untried move or a
    /// deep search already.
    fn moves_to_scan(&self, position: &Position, played: Option<Move>) -> Option<Vec<Move>> {
        // The scan replaces an unsound search, so that search's moves do not count as tried.
        let is_sound = self.is_sound(position);
        let mut candidates = self.candidates(position);
        candidates.retain(|known| {
            is_sound || (known.continues && self.is_sound_after(position, known.mv))
        });
        let tried = (candidates.iter().filter(|known| known.continues)).map(|known| known.mv);
        let tried: Vec<Move> = tried.chain(played).collect();
        let has_untried = (candidates.iter())
            .any(|known| known.score == Some(known.value) && !tried.contains(&known.mv));
        let mut moves = position.legal_moves();
        moves.retain(|mv| !tried.contains(mv));
        let is_covered = has_untried || self.plays_from(position);
        (!is_covered).then_some(moves)
    }

    fn is_sound_after(&self, position: &Position, mv: Move) -> bool {
        (position.play(mv)).is_ok_and(|next| self.is_sound(&next))
    }

    fn is_sound(&self, position: &Position) -> bool {
        (self.entry(position.key())).is_some_and(|entry| entry.effort.is_sound)
    }
}
