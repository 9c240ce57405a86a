//! Decides which positions to search next, so that the nodes go where a mark is in doubt.
//!
//! Every position gets a short search. The positions that a suspected mistake rests on get a deeper
//! one, and the deepest if its loss is still near a threshold. A new score may move the blame to
//! another move, so this repeats until nothing is in doubt.

use super::chances::winning_chances;
use super::judgement::{Mark, Verdict, margin};
use super::tree::{ScoredLine, Tree, backed_up};
use crate::engine::Score;
use crate::rules::Game;

/// How deeply a position has been searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SearchStage {
    Scan,
    Check,
    Full,
}

/// A move gets a second search if it loses this much less than a mark needs,
const SUSPECT_MARGIN: f64 = 0.04;
/// and the full one if it still loses this much less,
const DOUBT_MARGIN: f64 = 0.01;
/// unless it loses this much more than a blunder, which is beyond the second search's error.
const CLEAR_MARGIN: f64 = 0.15;
/// An alternative this near the best move may overtake it in a deeper search.
const RIVAL: f64 = 0.03;
/// The scan finds the shortest form of a mate of up to this many moves.
const SHORTEST_MATE: i32 = 2;

impl SearchStage {
    /// `full` is the nodes of the deepest search.
    pub fn nodes(self, full: u64) -> u64 {
        let share = match self {
            SearchStage::Scan => 16,
            SearchStage::Check => 4,
            SearchStage::Full => 1,
        };
        full.div_ceil(share)
    }

    fn after(done: Option<SearchStage>) -> SearchStage {
        match done {
            None => SearchStage::Scan,
            Some(SearchStage::Scan) => SearchStage::Check,
            Some(_) => SearchStage::Full,
        }
    }
}

/// The analysis of one game, between its searches.
pub(super) struct Deepening<'a> {
    pub tree: Tree<'a>,
    /// For each position. One that needs no search counts as fully searched.
    done: Vec<Option<SearchStage>>,
    /// The nodes of a full search.
    nodes: u64,
}

impl<'a> Deepening<'a> {
    pub fn new(game: &'a Game, nodes: u64) -> Deepening<'a> {
        let tree = Tree::new(game);
        let done = (0..game.positions().len())
            .map(|ply| (!tree.needs_search(ply)).then_some(SearchStage::Full))
            .collect();
        Deepening { tree, done, nodes }
    }

    /// The next round of searches, which do not depend on each other. Empty at the end.
    pub fn pending(&self) -> Vec<(usize, SearchStage)> {
        let mut wanted = vec![SearchStage::Scan; self.done.len()];
        if self.done.iter().all(Option::is_some) {
            let scores = self.tree.scores();
            for ply in 0..self.tree.game.moves().len() {
                let stage = self.stage_for(&scores, ply);
                if stage > SearchStage::Scan {
                    (self.evidence(&scores, ply)).for_each(|at| wanted[at] = wanted[at].max(stage));
                }
            }
        }
        let next = (self.done.iter().zip(wanted).enumerate())
            .filter(|&(_, (&done, wanted))| done < Some(wanted))
            .map(|(ply, (&done, _))| (ply, SearchStage::after(done)));
        let mut next = Vec::from_iter(next);
        // The cheaper searches come first, since they may settle the doubt.
        let least = next.iter().map(|&(_, stage)| stage).min();
        next.retain(|&(_, stage)| Some(stage) == least);
        next
    }

    pub fn record(&mut self, ply: usize, stage: SearchStage, alternative: Option<ScoredLine>) {
        // A mate is proven, and more nodes could only shorten it.
        let is_final = match alternative.as_ref().map(|line| line.score) {
            Some(Score::Mate(moves)) => stage > SearchStage::Scan || moves.abs() <= SHORTEST_MATE,
            _ => false,
        };
        self.done[ply] = Some(if is_final { SearchStage::Full } else { stage });
        self.tree.alternatives[ply] = alternative;
    }

    /// The stage that the judgement of a move needs.
    fn stage_for(&self, scores: &[Score], ply: usize) -> SearchStage {
        let verdict = Verdict::new(scores[ply], backed_up(scores[ply + 1]));
        let beyond = |mark: Mark| verdict.loss() - mark.least_loss() - margin(self.nodes);
        let is_marked = verdict.mark(self.nodes).is_some();
        if beyond(Mark::Blunder) >= CLEAR_MARGIN {
            SearchStage::Check
        } else if is_marked || beyond(Mark::Inaccuracy) >= -DOUBT_MARGIN {
            SearchStage::Full
        } else if beyond(Mark::Inaccuracy) >= -SUSPECT_MARGIN {
            SearchStage::Check
        } else {
            SearchStage::Scan
        }
    }

    /// The positions whose searches decide a move's loss: its own, the one from which the played
    /// move has its score, and those between in which the mover may yet have had better.
    fn evidence(&self, scores: &[Score], ply: usize) -> impl Iterator<Item = usize> {
        let departure = self.tree.departure(scores, ply + 1);
        let has_rival = move |&at: &usize| {
            (self.tree.alternatives[at].as_ref()).is_some_and(|alternative| {
                winning_chances(scores[at]) - winning_chances(alternative.score) < RIVAL
                    && !matches!(alternative.score, Score::Mate(..=0))
            })
        };
        let rivals = (ply + 2..departure).step_by(2).filter(has_rival);
        rivals.chain([ply, departure])
    }
}
