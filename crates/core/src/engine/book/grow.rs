//! Growing a book best-first, by drop-out expansion: the next position to be searched is the one
//! that is cheapest to reach, where a move costs more the more it gives away against the best.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, HashSet},
    io,
    sync::{Condvar, Mutex, PoisonError},
    thread,
};

use super::{
    Book, Variety,
    backup::IncrementalBackup,
    choice::{Candidate, within},
    effort::Effort,
    entry::{BookEntry, Coverage, MATE},
};
use crate::{
    engine::{Control, Engine, Limits, Report, Table, search_thread, threads_that_fit},
    rules::{Color, Game, Move, Position},
};

/// The MultiPV width where we are to move, and where the opponent is.
const OUR_WIDTH: u8 = 3;
const THEIR_WIDTH: u8 = 6;
/// A position is searched for more moves, up to `MAX_WIDTH`, once all of its moves have fallen this
/// many centipawns below the lowest score. A move that was left out may then be the best.
const WIDEN_MARGIN: i32 = 20;
const MAX_WIDTH: u8 = 12;

/// Softmax temperatures in centipawns, for our moves and the opponent's: a move that is this much
/// worse is e times less likely. A move's cost is minus the logarithm of its probability.
const OUR_TEMPERATURE: f64 = 10.0;
const THEIR_TEMPERATURE: f64 = 35.0;
/// The probability of a random move by the opponent, so that growth also reaches moves that the
/// search left out.
const RANDOM_MOVE_CHANCE: f64 = 0.06;
/// A fixed cost for every move, so that forced lines end too.
const PLY_COST: f64 = 0.1;
/// Moves cost an extra `DECIDED_COST` once a side is this many centipawns ahead, since preparation
/// matters little there.
const DECIDED: i16 = 400;
const DECIDED_COST: f64 = 1.0;

const TABLE_MB: usize = 32;
/// Finding leaves walks much of the book, so they are found in batches, with this many search nodes
/// for each position walked. One step of the walk costs about as much as ten nodes.
const NODES_PER_STEP: u64 = 100;

/// A line from the start position to grow from, and the side whose repertoire it is.
#[derive(Clone, Debug)]
pub struct Root {
    pub line: Game,
    pub us: Color,
    /// How likely the line is to be played, up to 1.
    pub chance: f64,
}

impl Root {
    pub fn for_both_sides(line: Game, chance: f64) -> [Root; 2] {
        Color::ALL.map(|us| Root {
            line: line.clone(),
            us,
            chance,
        })
    }
}

/// A position that is due for a search.
struct Leaf {
    line: Game,
    width: u8,
}

/// Where to grow a book, and how deeply.
#[derive(Clone, Debug)]
pub struct Grower {
    pub roots: Vec<Root>,
    /// The most nodes for one position. No new depth is begun after half of them.
    pub nodes: u64,
    /// Whether `nodes` is enough for the bot to play the moves without a search of its own.
    pub is_sound: bool,
}

/// What the threads of [`Grower::run`] share.
struct GrowthState<'a, F> {
    book: &'a mut Book,
    backup: IncrementalBackup,
    /// The next leaves, the cheapest last.
    queue: Vec<Leaf>,
    /// The positions that are being searched.
    busy: HashSet<u64>,
    searched: F,
}

impl Grower {
    /// Searches the cheapest leaf for a study. Returns `None` if there is none, or `search` gave up.
    pub(super) fn step(
        &self,
        book: &mut Book,
        search: impl FnOnce(&Game, &Limits) -> Option<Report>,
    ) -> Option<()> {
        let effort = Effort::study(self.nodes);
        let leaf = self.leaves(book, effort, |_| 1, &HashSet::new()).pop()?;
        let entry = self.search(&leaf, effort, search)?;
        book.store(&leaf.line, &entry);
        Some(())
    }

    /// How many of `wanted` threads there is room for.
    pub fn threads(wanted: usize) -> usize {
        threads_that_fit(wanted, TABLE_MB)
    }

    fn effort(&self) -> Effort {
        Effort::growth(self.nodes, self.is_sound)
    }

    /// Searches leaves on `threads` threads until `control` is stopped, or no leaf is left.
    /// `searched` is called for each line that has been added.
    pub fn run(
        &self,
        book: &mut Book,
        threads: usize,
        control: &Control,
        searched: impl FnMut(&Book, &Game) + Send,
    ) -> io::Result<()> {
        let engines = (0..threads).map(|_| Table::new(TABLE_MB).map(Engine::new));
        let engines: Vec<Engine> = engines
            .collect::<Result<_, _>>()
            .map_err(io::Error::other)?;
        let work = Mutex::new(GrowthState {
            backup: IncrementalBackup::new(book),
            book,
            queue: Vec::new(),
            busy: HashSet::new(),
            searched,
        });
        let (work, changed) = (&work, &Condvar::new());
        thread::scope(|scope| {
            for mut engine in engines {
                let worker = move || {
                    let mut shared = work.lock().unwrap_or_else(PoisonError::into_inner);
                    while !control.is_stopped() {
                        if let Some(leaf) = shared.take(self, threads) {
                            drop(shared);
                            let entry = self.search(&leaf, self.effort(), |game, limits| {
                                Some(engine.search(game, limits, control, |_| {}))
                            });
                            shared = work.lock().unwrap_or_else(PoisonError::into_inner);
                            shared.finish(&leaf, entry.filter(|_| !control.is_stopped()));
                            changed.notify_all();
                        } else if shared.busy.is_empty() {
                            break;
                        } else {
                            shared = changed.wait(shared).unwrap_or_else(PoisonError::into_inner);
                        }
                    }
                };
                let spawned = search_thread().spawn_scoped(scope, worker);
                spawned.inspect_err(|_| control.stop())?;
            }
            Ok(())
        })
    }

    fn search(
        &self,
        leaf: &Leaf,
        effort: Effort,
        search: impl FnOnce(&Game, &Limits) -> Option<Report>,
    ) -> Option<BookEntry> {
        let limits = Limits::default()
            .soft_nodes(self.nodes / 2)
            .nodes(self.nodes);
        // Search without the line's history, since other lines transpose to this position.
        let game = Game::new(*leaf.line.position());
        let report = search(&game, &limits.multi_pv(leaf.width.into()))?;
        Some(BookEntry::from_search(
            Coverage::Searched(leaf.width),
            effort,
            &report.lines,
        ))
    }

    /// The cheapest leaves that are not `busy`, by Dijkstra's algorithm. `count` says how many, given
    /// the number of positions walked.
    fn leaves(
        &self,
        book: &Book,
        effort: Effort,
        count: impl Fn(usize) -> usize,
        busy: &HashSet<u64>,
    ) -> Vec<Leaf> {
        // The search tree: each step holds its parent step's index and the move from there, or a
        // root's index and no move.
        let mut steps: Vec<(usize, Option<Move>)> = Vec::new();
        let mut positions: Vec<(Position, Color)> = Vec::new();
        // Costs are non-negative floats, so their bit patterns sort in the same order.
        let mut frontier: BinaryHeap<_> = (self.roots.iter().enumerate())
            .map(|(index, root)| Reverse((root.chance.ln().abs().to_bits(), index, None)))
            .collect();
        let (mut seen, mut leaves) = (HashSet::new(), Vec::<Leaf>::new());
        let mut leaf_indices = HashMap::<u64, usize>::new();
        while leaves.len() < count(self.roots.len() + steps.len())
            && let Some(Reverse((cost, from, mv))) = frontier.pop()
        {
            let mv = mv.map(Move::from_bits);
            let (mut position, us) = match mv {
                Some(_) => positions[from],
                None => (*self.roots[from].line.position(), self.roots[from].us),
            };
            mv.into_iter().for_each(|mv| position.make(mv));
            let key = position.key();
            if busy.contains(&key) || !seen.insert((key, us)) {
                continue;
            }
            let index = steps.len();
            steps.push((from, mv));
            positions.push((position, us));
            let (candidates, is_ours) = (book.candidates(&position), position.turn() == us);
            let Some(width) = book.width_due(&position, &candidates, is_ours, effort) else {
                for (mv, price) in move_costs(&position, &candidates, is_ours) {
                    let cost = (f64::from_bits(cost) + price).to_bits();
                    frontier.push(Reverse((cost, index, Some(mv.bits()))));
                }
                continue;
            };
            let next_index = leaves.len();
            match leaves.get_mut(*leaf_indices.entry(key).or_insert(next_index)) {
                Some(leaf) => leaf.width = leaf.width.max(width),
                None => leaves.push(Leaf {
                    line: self.line_to(&steps, index),
                    width,
                }),
            }
        }
        leaves
    }

    fn line_to(&self, steps: &[(usize, Option<Move>)], index: usize) -> Game {
        let (from, mv) = steps[index];
        let Some(mv) = mv else {
            return self.roots[from].line.clone();
        };
        let mut line = self.line_to(steps, from);
        line.play(mv).expect("only legal moves are followed");
        line
    }
}

impl<F: FnMut(&Book, &Game)> GrowthState<'_, F> {
    fn take(&mut self, grower: &Grower, threads: usize) -> Option<Leaf> {
        if self.queue.is_empty() {
            // At least two steps for each leaf, or a round of tiny searches would never be full.
            let steps_per_leaf = (grower.nodes / NODES_PER_STEP).max(2);
            let count = |steps| threads.max((steps as u64 / steps_per_leaf) as usize);
            self.queue = grower.leaves(self.book, grower.effort(), count, &self.busy);
            self.queue.reverse();
        }
        let leaf = self.queue.pop()?;
        self.busy.insert(leaf.line.position().key());
        Some(leaf)
    }

    fn finish(&mut self, leaf: &Leaf, entry: Option<BookEntry>) {
        self.busy.remove(&leaf.line.position().key());
        if let Some(entry) = entry {
            self.book.link(&leaf.line).add_searches(&entry);
            self.backup.update(self.book, &leaf.line);
            (self.searched)(self.book, &leaf.line);
        }
    }
}

impl Book {
    /// Adds a search of the last position of `line`, and backs it up.
    pub(super) fn store(&mut self, line: &Game, entry: &BookEntry) {
        self.link(line).add_searches(entry);
        self.back_up();
    }

    /// The MultiPV width at which a position needs a search with `effort`; none if it needs no
    /// search. Growth repeats shallower searches and leaves deeper ones alone. A study accepts any
    /// sound search, and at most widens it.
    fn width_due(
        &self,
        position: &Position,
        candidates: &[Candidate],
        is_ours: bool,
        effort: Effort,
    ) -> Option<u8> {
        let entry = self.entry(position.key()).unwrap_or_default();
        let searched = match entry.coverage {
            Coverage::Searched(width) => width,
            _ => 0,
        };
        let is_replaced = if effort.is_studied {
            !entry.effort.is_sound
        } else if entry.effort.depth() > effort.depth() {
            return None;
        } else {
            entry.effort.depth() < effort.depth()
        };
        let has_fallen = (candidates.first().zip(entry.floor()))
            .is_some_and(|(best, floor)| i32::from(best.value) < i32::from(floor) - WIDEN_MARGIN);
        let wanted = match is_ours {
            true if has_fallen => searched.saturating_add(OUR_WIDTH).min(MAX_WIDTH),
            true => OUR_WIDTH,
            false => THEIR_WIDTH,
        };
        let kept = if is_replaced { 0 } else { searched };
        (wanted > kept && position.legal_moves().len() > kept.into())
            .then_some(wanted.max(searched))
    }
}

/// The moves to follow from a searched position, each with its cost: those that we may play, or
/// all of the opponent's.
fn move_costs(position: &Position, candidates: &[Candidate], is_ours: bool) -> Vec<(Move, f64)> {
    let Some(best) = candidates.first().filter(|best| best.value.abs() < MATE) else {
        return Vec::new();
    };
    let chances = if is_ours {
        let playable = within(candidates, Variety::Wide.margin());
        let gaps = playable.iter().map(|(known, gap)| (known.mv, *gap));
        softmax(gaps, OUR_TEMPERATURE)
    } else {
        // A prepared opponent chooses by minimax values, and any other by search scores, so the
        // smaller gap counts.
        let best_score = candidates.iter().filter_map(|known| known.score).max();
        let gap = |known: &Candidate| {
            let gaps = [Some((best.value, known.value)), best_score.zip(known.score)];
            let gaps = gaps.into_iter().flatten();
            let least = gaps
                .map(|(best, own)| i32::from(best) - i32::from(own))
                .min();
            (known.mv, least.unwrap_or_default())
        };
        let likely = softmax(candidates.iter().map(gap), THEIR_TEMPERATURE);
        let legal = position.legal_moves();
        let chance = |&mv: &Move| {
            let listed = likely.iter().find(|(other, _)| *other == mv);
            let chosen = (1.0 - RANDOM_MOVE_CHANCE) * listed.map_or(0.0, |(_, chance)| *chance);
            (mv, chosen + RANDOM_MOVE_CHANCE / legal.len() as f64)
        };
        legal.iter().map(chance).collect()
    };
    let fixed_cost = PLY_COST
        + if best.value.abs() >= DECIDED {
            DECIDED_COST
        } else {
            0.0
        };
    let cost = |(mv, chance): (Move, f64)| (mv, fixed_cost - chance.ln());
    chances.into_iter().map(cost).collect()
}

/// The chance of each move, from the centipawns that it gives away.
fn softmax(gaps: impl Iterator<Item = (Move, i32)> + Clone, temperature: f64) -> Vec<(Move, f64)> {
    let weight = |gap: i32| (-f64::from(gap) / temperature).exp();
    let total: f64 = gaps.clone().map(|(_, gap)| weight(gap)).sum();
    gaps.map(|(mv, gap)| (mv, weight(gap) / total)).collect()
}
