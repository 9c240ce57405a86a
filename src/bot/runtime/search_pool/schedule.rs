//! Preemptive priority scheduling: which searches run, on how many threads, and which must stop.
//!
//! Moves come before background work, and that before pondering. When more moves are wanted than
//! there are threads, each gets a slice short enough for all that wait to start on time.

use std::time::{Duration, Instant};

use crate::bot::alarm::Alarm;
use crate::bot::search::Urgency;

/// A search that is still running this long after a stop counts as hung, and frees its threads.
const HUNG_AFTER: Duration = Duration::from_secs(1);

/// Enough for a search to see a mate in one.
const MIN_SLICE: Duration = Duration::from_millis(2);

pub(super) type SearchId = u64;

/// The priority, lowest value first. Among moves it is earliest deadline first (EDF).
fn rank(urgency: Urgency) -> (u8, Option<Instant>) {
    match urgency {
        Urgency::Move { start_by } => (0, Some(start_by)),
        Urgency::Background { .. } => (1, None),
        Urgency::Ponder => (2, None),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScheduleAction {
    Start { id: SearchId, threads: usize },
    Stop(SearchId),
}

#[derive(Debug)]
struct ScheduledSearch {
    id: SearchId,
    urgency: Urgency,
    threads: usize,
    started: Instant,
    stopped: Option<Instant>,
}

#[derive(Debug)]
pub(super) struct Schedule {
    threads: usize,
    /// Real-time games, among which the threads are divided.
    pub games: usize,
    waiting: Vec<(SearchId, Urgency)>,
    running: Vec<ScheduledSearch>,
}

impl Schedule {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            games: 0,
            waiting: Vec::new(),
            running: Vec::new(),
        }
    }

    pub fn add(&mut self, id: SearchId, urgency: Urgency) {
        self.waiting.push((id, urgency));
    }

    /// Turns a pondering search into the search for a move. Returns `false` if it has not begun,
    /// and then forgets it.
    pub fn ponder_hit(&mut self, id: SearchId, now: Instant) -> bool {
        self.waiting.retain(|&(other, _)| other != id);
        let job = self.running.iter_mut().find(|job| job.id == id);
        job.map(|job| (job.urgency, job.started) = (Urgency::Move { start_by: now }, now))
            .is_some()
    }

    /// Forgets a waiting search, or notes that a running one has been told to stop.
    pub fn cancel(&mut self, id: SearchId, now: Instant) {
        self.waiting.retain(|&(other, _)| other != id);
        if let Some(job) = self.running.iter_mut().find(|job| job.id == id) {
            job.stopped.get_or_insert(now);
        }
    }

    /// Frees the threads of a search that has ended. Returns whether it had been stopped.
    pub fn finished(&mut self, id: SearchId) -> bool {
        let mut ended = self.running.extract_if(.., |job| job.id == id);
        ended.next().is_none_or(|job| job.stopped.is_some())
    }

    pub fn step(&mut self, alarm: &mut Alarm) -> Vec<ScheduleAction> {
        let mut actions = Vec::new();
        self.running
            .retain(|job| job.stopped.is_none_or(|at| !alarm.due(at + HUNG_AFTER)));
        for (_, urgency) in &mut self.waiting {
            if let Urgency::Background {
                urgent_from: Some(start_by),
            } = *urgency
                && alarm.due(start_by)
            {
                *urgency = Urgency::Move { start_by };
            }
        }
        self.waiting.sort_by_key(|(_, urgency)| rank(*urgency));
        self.start_what_fits(alarm.now, &mut actions);
        self.preempt(alarm, &mut actions);
        actions
    }

    fn start_what_fits(&mut self, now: Instant, actions: &mut Vec<ScheduleAction>) {
        let share = self.threads.div_ceil(self.games.max(1));
        let mut free = self.threads - self.running.iter().map(|job| job.threads).sum::<usize>();
        while free > 0 && !self.waiting.is_empty() {
            let (id, urgency) = self.waiting.remove(0);
            let threads = share.min(free);
            free -= threads;
            actions.push(ScheduleAction::Start { id, threads });
            self.running.push(ScheduledSearch {
                id,
                urgency,
                threads,
                started: now,
                stopped: None,
            });
        }
    }

    /// Preemption: stops one running search for each waiting one of higher priority. A move yields
    /// to another move only when its time slice is over.
    fn preempt(&mut self, alarm: &mut Alarm, actions: &mut Vec<ScheduleAction>) {
        let lanes = self.running.len() as u32;
        let leaving = self
            .running
            .iter()
            .filter(|job| job.stopped.is_some())
            .count();
        for first in leaving..self.waiting.len() {
            let waiting = &self.waiting[first..];
            let staying = self.running.iter_mut().filter(|job| job.stopped.is_none());
            let Some(job) = staying.min_by_key(|job| (u8::MAX - rank(job.urgency).0, job.started))
            else {
                return;
            };
            let must_go = match (job.urgency, waiting[0].1) {
                (Urgency::Move { .. }, Urgency::Move { .. }) => {
                    alarm.due(job.started + slice(job.started, waiting, lanes))
                }
                (running, next) => rank(next).0 < rank(running).0,
            };
            if !must_go {
                return;
            }
            job.stopped = Some(alarm.now);
            actions.push(ScheduleAction::Stop(job.id));
        }
    }
}

/// The longest slice that lets every waiting move start on time, if all get the same.
fn slice(started: Instant, waiting: &[(SearchId, Urgency)], lanes: u32) -> Duration {
    let deadlines = waiting.iter().filter_map(|(_, urgency)| rank(*urgency).1);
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

    fn step(schedule: &mut Schedule, now: Instant) -> Vec<ScheduleAction> {
        schedule.step(&mut Alarm::new(now))
    }

    fn start(id: SearchId, threads: usize) -> ScheduleAction {
        ScheduleAction::Start { id, threads }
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
        assert_eq!(step(&mut schedule, now), [ScheduleAction::Stop(1)]);
        assert_eq!(step(&mut schedule, now), [], "one thread is enough");
        assert!(schedule.finished(1));
        schedule.add(3, Urgency::Move { start_by });
        assert_eq!(
            step(&mut schedule, now),
            [start(2, 1), ScheduleAction::Stop(0)]
        );
    }

    #[test]
    fn a_ponder_hit_is_no_longer_displaced_at_once() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(1));
        schedule.add(0, Urgency::Ponder);
        schedule.add(1, Urgency::Ponder);
        step(&mut schedule, now);
        assert_eq!([0, 1].map(|id| schedule.ponder_hit(id, now)), [true, false]);
        let start_by = now + 1000 * MS;
        schedule.add(2, Urgency::Move { start_by });
        assert_eq!(step(&mut schedule, now + 499 * MS), []);
        assert_eq!(
            step(&mut schedule, now + 500 * MS),
            [ScheduleAction::Stop(0)]
        );
    }

    #[test]
    fn fifty_moves_on_two_threads_all_start_on_time_with_fair_slices() {
        let (begin, mut schedule) = (Instant::now(), Schedule::new(2));
        let start_by = begin + 1000 * MS;
        schedule.games = 50;
        (0..50).for_each(|id| schedule.add(id, Urgency::Move { start_by }));
        let (mut started, mut now) = (Vec::new(), begin);
        while started.len() < 50 {
            for action in step(&mut schedule, now) {
                match action {
                    ScheduleAction::Start { .. } => started.push(now),
                    ScheduleAction::Stop(id) => {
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
        assert_eq!(
            step(&mut schedule, now + 110 * MS),
            [ScheduleAction::Stop(0)]
        );
    }

    #[test]
    fn a_search_that_hangs_gives_up_its_threads() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(1));
        schedule.add(0, Urgency::Ponder);
        step(&mut schedule, now);
        schedule.cancel(0, now);
        schedule.add(1, IDLE);
        assert_eq!(step(&mut schedule, now), []);
        assert_eq!(step(&mut schedule, now + HUNG_AFTER), [start(1, 1)]);
    }
}
