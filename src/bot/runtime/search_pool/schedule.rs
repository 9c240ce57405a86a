//! Which searches run, on how many threads, and which must make way.
//!
//! Moves come before background work, and that before pondering. When more moves are wanted than
//! there are threads, each gets a slice short enough for all that wait to start on time.

use std::time::{Duration, Instant};

use crate::bot::alarm::Alarm;

/// A search that has not ended this long after being stopped no longer counts against the budget.
const WRITE_OFF: Duration = Duration::from_secs(1);

/// Enough for a search to see a mate in one.
const MIN_SLICE: Duration = Duration::from_millis(2);

pub(super) type JobId = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::bot) enum Urgency {
    /// A clock is running, and the search should begin by then.
    Move {
        start_by: Instant,
    },
    /// Runs when no move needs the thread, but counts as a move from `urgent_from`.
    Background {
        urgent_from: Option<Instant>,
    },
    Ponder,
}

impl Urgency {
    fn rank(self) -> (u8, Option<Instant>) {
        match self {
            Self::Move { start_by } => (0, Some(start_by)),
            Self::Background { .. } => (1, None),
            Self::Ponder => (2, None),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Start { id: JobId, threads: usize },
    Stop(JobId),
}

#[derive(Debug)]
struct Running {
    id: JobId,
    urgency: Urgency,
    threads: usize,
    started: Instant,
    stopped: Option<Instant>,
}

#[derive(Debug)]
pub(super) struct Schedule {
    budget: usize,
    /// Real-time games, among which the budget is divided.
    pub games: usize,
    waiting: Vec<(JobId, Urgency)>,
    running: Vec<Running>,
}

impl Schedule {
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            games: 0,
            waiting: Vec::new(),
            running: Vec::new(),
        }
    }

    pub fn add(&mut self, id: JobId, urgency: Urgency) {
        self.waiting.push((id, urgency));
    }

    /// Turns a pondering search into the search for a move. Returns `false` if it has not begun,
    /// and then forgets it.
    pub fn hit(&mut self, id: JobId, now: Instant) -> bool {
        self.waiting.retain(|&(other, _)| other != id);
        let job = self.running.iter_mut().find(|job| job.id == id);
        job.map(|job| (job.urgency, job.started) = (Urgency::Move { start_by: now }, now))
            .is_some()
    }

    /// Forgets a waiting search, or notes that a running one has been told to stop.
    pub fn cancel(&mut self, id: JobId, now: Instant) {
        self.waiting.retain(|&(other, _)| other != id);
        if let Some(job) = self.running.iter_mut().find(|job| job.id == id) {
            job.stopped.get_or_insert(now);
        }
    }

    /// Frees the threads of a search that has ended. Returns whether it had been stopped.
    pub fn finished(&mut self, id: JobId) -> bool {
        let mut ended = self.running.extract_if(.., |job| job.id == id);
        ended.next().is_none_or(|job| job.stopped.is_some())
    }

    pub fn step(&mut self, alarm: &mut Alarm) -> Vec<Order> {
        let mut orders = Vec::new();
        self.running
            .retain(|job| job.stopped.is_none_or(|at| !alarm.due(at + WRITE_OFF)));
        for (_, urgency) in &mut self.waiting {
            if let Urgency::Background {
                urgent_from: Some(start_by),
            } = *urgency
                && alarm.due(start_by)
            {
                *urgency = Urgency::Move { start_by };
            }
        }
        self.waiting.sort_by_key(|(_, urgency)| urgency.rank());
        self.start_what_fits(alarm.now, &mut orders);
        self.make_way(alarm, &mut orders);
        orders
    }

    fn start_what_fits(&mut self, now: Instant, orders: &mut Vec<Order>) {
        let share = self.budget.div_ceil(self.games.max(1));
        let mut free = self.budget - self.running.iter().map(|job| job.threads).sum::<usize>();
        while free > 0 && !self.waiting.is_empty() {
            let (id, urgency) = self.waiting.remove(0);
            let threads = share.min(free);
            free -= threads;
            orders.push(Order::Start { id, threads });
            self.running.push(Running {
                id,
                urgency,
                threads,
                started: now,
                stopped: None,
            });
        }
    }

    /// Stops one running search for each waiting one that has a better claim.
    fn make_way(&mut self, alarm: &mut Alarm, orders: &mut Vec<Order>) {
        let lanes = self.running.len() as u32;
        let leaving = self
            .running
            .iter()
            .filter(|job| job.stopped.is_some())
            .count();
        for first in leaving..self.waiting.len() {
            let waiting = &self.waiting[first..];
            let staying = self.running.iter_mut().filter(|job| job.stopped.is_none());
            let Some(job) = staying.min_by_key(|job| (u8::MAX - job.urgency.rank().0, job.started))
            else {
                return;
            };
            let must_go = match (job.urgency, waiting[0].1) {
                (Urgency::Move { .. }, Urgency::Move { .. }) => {
                    alarm.due(job.started + slice(job.started, waiting, lanes))
                }
                (running, next) => next.rank().0 < running.rank().0,
            };
            if !must_go {
                return;
            }
            job.stopped = Some(alarm.now);
            orders.push(Order::Stop(job.id));
        }
    }
}

/// The longest slice that lets every waiting move start on time, if all get the same.
fn slice(started: Instant, waiting: &[(JobId, Urgency)], lanes: u32) -> Duration {
    let deadlines = waiting.iter().filter_map(|(_, urgency)| urgency.rank().1);
    let slices = (deadlines.zip(1..)).map(|(start_by, place)| {
        start_by.saturating_duration_since(started) * lanes / (lanes + place)
    });
    slices.min().unwrap_or_default().max(MIN_SLICE)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);
    const IDLE: Urgency = Urgency::Background { urgent_from: None };

    fn step(schedule: &mut Schedule, now: Instant) -> Vec<Order> {
        schedule.step(&mut Alarm::new(now))
    }

    fn start(id: JobId, threads: usize) -> Order {
        Order::Start { id, threads }
    }

    #[test]
    fn one_game_gets_every_thread_and_several_share_them() {
        let now = Instant::now();
        for (games, expected) in [(1, vec![start(0, 3)]), (2, vec![start(0, 2), start(1, 1)])] {
            let mut schedule = Schedule::new(3);
            schedule.games = games;
            (0..games as u64).for_each(|id| schedule.add(id, Urgency::Move { start_by: now }));
            assert_eq!(step(&mut schedule, now), expected);
        }
    }

    #[test]
    fn a_move_displaces_pondering_first_and_background_work_next() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(2));
        let start_by = now + 9000 * MS;
        schedule.games = 4;
        schedule.add(0, IDLE);
        schedule.add(1, Urgency::Ponder);
        step(&mut schedule, now);
        schedule.add(2, Urgency::Move { start_by });
        assert_eq!(step(&mut schedule, now), [Order::Stop(1)]);
        assert_eq!(step(&mut schedule, now), [], "one thread is enough");
        assert!(schedule.finished(1));
        schedule.add(3, Urgency::Move { start_by });
        assert_eq!(step(&mut schedule, now), [start(2, 1), Order::Stop(0)]);
    }

    #[test]
    fn a_ponder_hit_is_no_longer_displaced_at_once() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(1));
        schedule.add(0, Urgency::Ponder);
        schedule.add(1, Urgency::Ponder);
        step(&mut schedule, now);
        assert_eq!([0, 1].map(|id| schedule.hit(id, now)), [true, false]);
        let start_by = now + 1000 * MS;
        schedule.add(2, Urgency::Move { start_by });
        assert_eq!(step(&mut schedule, now + 499 * MS), []);
        assert_eq!(step(&mut schedule, now + 500 * MS), [Order::Stop(0)]);
    }

    #[test]
    fn fifty_moves_on_two_threads_all_start_on_time_with_fair_slices() {
        let (begin, mut schedule) = (Instant::now(), Schedule::new(2));
        let start_by = begin + 1000 * MS;
        schedule.games = 50;
        (0..50).for_each(|id| schedule.add(id, Urgency::Move { start_by }));
        let (mut started, mut now) = (Vec::new(), begin);
        while started.len() < 50 {
            for order in step(&mut schedule, now) {
                match order {
                    Order::Start { .. } => started.push(now),
                    Order::Stop(id) => {
                        assert!(now - started[id as usize] >= 30 * MS);
                        schedule.finished(id);
                    }
                }
            }
            assert!(schedule.running.len() <= 2 && now <= start_by);
            now += MS;
        }
    }

    #[test]
    fn background_work_is_not_starved_for_ever() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(1));
        let urgent_from = Some(now + 100 * MS);
        schedule.add(0, Urgency::Move { start_by: now });
        schedule.add(1, Urgency::Background { urgent_from });
        assert_eq!(step(&mut schedule, now + 99 * MS), [start(0, 1)]);
        assert_eq!(step(&mut schedule, now + 110 * MS), [Order::Stop(0)]);
    }

    #[test]
    fn a_search_that_hangs_is_written_off() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(1));
        schedule.add(0, Urgency::Ponder);
        step(&mut schedule, now);
        schedule.cancel(0, now);
        schedule.add(1, IDLE);
        assert_eq!(step(&mut schedule, now), []);
        assert_eq!(step(&mut schedule, now + WRITE_OFF), [start(1, 1)]);
    }
}
