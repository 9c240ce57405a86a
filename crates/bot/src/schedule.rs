//! Preemptive priority scheduling: which searches run, on how many threads, and which must stop.
//!
//! The order is real-time moves, correspondence moves, hints, advice and reviews, pondering, and
//! study. When more moves are wanted than there are threads, each gets a slice short enough for all
//! that wait to start on time.

use std::time::{Duration, Instant};

use crate::alarm::Alarm;
use crate::search::{SearchId, Urgency};

/// A search that is still running this long after a stop counts as hung, and frees its threads.
const HUNG_AFTER: Duration = Duration::from_secs(1);

/// The shortest time slice, which is enough for a search to see a mate in one.
const MIN_SLICE: Duration = Duration::from_millis(2);

/// The priority, lowest value first. Among moves it is earliest deadline first (EDF).
fn rank(urgency: Urgency) -> (u8, Option<Instant>) {
    match urgency {
        Urgency::Move { start_by } => (0, Some(start_by)),
        Urgency::Correspondence { .. } => (1, None),
        Urgency::Hint => (2, None),
        Urgency::Analysis => (3, None),
        Urgency::Ponder => (4, None),
        Urgency::Study => (5, None),
    }
}

/// Whether a search runs on a thread outside the pool. Such a search takes one core, and the search
/// that preempts it starts without waiting for it to stop.
fn has_own_thread(urgency: Urgency) -> bool {
    matches!(urgency, Urgency::Analysis | Urgency::Study)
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

    /// Turns a ponder search into the search for a move. Returns `false`, and drops the search, if
    /// it had not started.
    pub fn ponder_hit(&mut self, id: SearchId, now: Instant) -> bool {
        self.waiting.retain(|&(other, _)| other != id);
        let job = self.running.iter_mut().find(|job| job.id == id);
        job.map(|job| (job.urgency, job.started) = (Urgency::Move { start_by: now }, now))
            .is_some()
    }

    /// Drops a search if it is waiting. Returns whether it is running, in which case the caller
    /// must stop it.
    pub fn cancel(&mut self, id: SearchId, now: Instant) -> bool {
        self.waiting.retain(|&(other, _)| other != id);
        let job = self.running.iter_mut().find(|job| job.id == id);
        job.map(|job| job.stopped.get_or_insert(now)).is_some()
    }

    /// Frees the threads of a search that has ended. Returns whether it had been stopped.
    pub fn finished(&mut self, id: SearchId) -> bool {
        self.waiting.retain(|&(other, _)| other != id);
        let mut ended = self.running.extract_if(.., |job| job.id == id);
        ended.next().is_none_or(|job| job.stopped.is_some())
    }

    /// How many searches are running.
    pub fn running(&self) -> usize {
        self.running.iter().filter(|job| job.threads > 0).count()
    }

    pub fn step(&mut self, alarm: &mut Alarm) -> Vec<ScheduleAction> {
        let mut actions = Vec::new();
        self.running
            .retain(|job| job.stopped.is_none_or(|at| !alarm.due(at + HUNG_AFTER)));
        for (_, urgency) in &mut self.waiting {
            if let Urgency::Correspondence {
                urgent_from: start_by,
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
        while let Some(&(id, urgency)) = self.waiting.first() {
            let wanted = if has_own_thread(urgency) { 1 } else { share };
            self.displace_analyses(urgency, wanted, now, actions);
            let threads = wanted.min(self.free());
            if threads == 0 || (urgency == Urgency::Study && !self.running.is_empty()) {
                return;
            }
            self.waiting.remove(0);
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

    fn free(&self) -> usize {
        self.threads - self.running.iter().map(|job| job.threads).sum::<usize>()
    }

    /// Stops any study, and as many analyses as a more urgent search needs to get its `wanted`
    /// threads.
    fn displace_analyses(
        &mut self,
        urgency: Urgency,
        wanted: usize,
        now: Instant,
        actions: &mut Vec<ScheduleAction>,
    ) {
        let mut free = self.free();
        for job in &mut self.running {
            let is_in_the_way = job.urgency == Urgency::Study || free < wanted;
            if has_own_thread(job.urgency)
                && job.threads > 0
                && is_in_the_way
                && rank(urgency) < rank(job.urgency)
            {
                free += std::mem::take(&mut job.threads);
                job.stopped = Some(now);
                actions.push(ScheduleAction::Stop(job.id));
            }
        }
    }

    /// Preemption: stops one running search for each waiting one of higher priority. A move yields
    /// to another move only when its time slice is over.
    fn preempt(&mut self, alarm: &mut Alarm, actions: &mut Vec<ScheduleAction>) {
        let lanes = self.running() as u32;
        let leaving = self
            .running
            .iter()
            .filter(|job| job.stopped.is_some() && job.threads > 0)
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

/// The longest time slice that lets every waiting move start on time, if all get the same. `lanes`
/// is the number of running searches.
fn slice(started: Instant, waiting: &[(SearchId, Urgency)], lanes: u32) -> Duration {
    let deadlines = waiting.iter().filter_map(|(_, urgency)| rank(*urgency).1);
    let slices = (deadlines.zip(1..)).map(|(start_by, place)| {
        start_by.saturating_duration_since(started) * lanes / (lanes + place)
    });
    slices.min().unwrap_or_default().max(MIN_SLICE)
}

#[cfg(test)]
mod tests {
    use super::SearchId::Game;
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    fn correspondence(now: Instant) -> Urgency {
        let urgent_from = now + 1_000_000 * MS;
        Urgency::Correspondence { urgent_from }
    }

    fn step(schedule: &mut Schedule, now: Instant) -> Vec<ScheduleAction> {
        schedule.step(&mut Alarm::new(now))
    }

    fn start(id: u64, threads: usize) -> ScheduleAction {
        let id = Game(id);
        ScheduleAction::Start { id, threads }
    }

    #[test]
    fn one_game_gets_every_thread_and_several_share_them() {
        let now = Instant::now();
        for (games, expected) in [(1, vec![start(0, 3)]), (2, vec![start(0, 2), start(1, 1)])] {
            let mut schedule = Schedule::new(3);
            schedule.games = games;
            (0..games as u64)
                .for_each(|id| schedule.add(Game(id), Urgency::Move { start_by: now }));
            assert_eq!(step(&mut schedule, now), expected);
        }
    }

    #[test]
    fn a_move_displaces_pondering_first_and_background_work_next() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(2));
        let start_by = now + 9000 * MS;
        schedule.games = 4;
        schedule.add(Game(0), correspondence(now));
        schedule.add(Game(1), Urgency::Ponder);
        step(&mut schedule, now);
        schedule.add(Game(2), Urgency::Move { start_by });
        assert_eq!(step(&mut schedule, now), [ScheduleAction::Stop(Game(1))]);
        assert_eq!(step(&mut schedule, now), [], "one thread is enough");
        assert!(schedule.finished(Game(1)));
        schedule.add(Game(3), Urgency::Move { start_by });
        assert_eq!(
            step(&mut schedule, now),
            [start(2, 1), ScheduleAction::Stop(Game(0))]
        );
    }

    #[test]
    fn a_move_gets_all_its_threads_at_once_from_an_analysis_or_the_study() {
        for urgency in [Urgency::Analysis, Urgency::Study] {
            let (now, mut schedule) = (Instant::now(), Schedule::new(4));
            schedule.add(Game(0), urgency);
            assert_eq!(step(&mut schedule, now), [start(0, 1)]);
            schedule.add(Game(1), Urgency::Move { start_by: now });
            assert_eq!(
                step(&mut schedule, now),
                [ScheduleAction::Stop(Game(0)), start(1, 4)]
            );
            assert!(schedule.finished(Game(0)));
            schedule.add(Game(2), urgency);
            assert_eq!(step(&mut schedule, now), []);
            schedule.finished(Game(1));
            assert_eq!(step(&mut schedule, now), [start(2, 1)]);
        }
    }

    #[test]
    fn an_analysis_takes_a_spare_core_and_the_study_does_not() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(4));
        schedule.games = 2;
        schedule.add(Game(0), Urgency::Ponder);
        schedule.add(Game(1), Urgency::Study);
        schedule.add(Game(2), Urgency::Analysis);
        assert_eq!(step(&mut schedule, now), [start(2, 1), start(0, 2)]);
    }

    #[test]
    fn a_hint_displaces_pondering_and_yields_to_every_move() {
        let now = Instant::now();
        let start_by = now + 9000 * MS;
        for urgency in [Urgency::Move { start_by }, correspondence(now)] {
            let mut schedule = Schedule::new(1);
            schedule.add(Game(0), Urgency::Ponder);
            step(&mut schedule, now);
            for (id, urgency) in [(1, Urgency::Hint), (2, urgency)] {
                schedule.add(Game(id), urgency);
                assert_eq!(
                    step(&mut schedule, now),
                    [ScheduleAction::Stop(Game(id - 1))]
                );
                schedule.finished(Game(id - 1));
                assert_eq!(step(&mut schedule, now), [start(id, 1)]);
            }
            schedule.add(Game(3), Urgency::Hint);
            assert_eq!(step(&mut schedule, now + 9000 * MS), []);
        }
    }

    #[test]
    fn a_ponder_hit_is_no_longer_displaced_at_once() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(1));
        schedule.add(Game(0), Urgency::Ponder);
        schedule.add(Game(1), Urgency::Ponder);
        step(&mut schedule, now);
        assert_eq!(
            [0, 1].map(|id| schedule.ponder_hit(Game(id), now)),
            [true, false]
        );
        let start_by = now + 1000 * MS;
        schedule.add(Game(2), Urgency::Move { start_by });
        assert_eq!(step(&mut schedule, now + 499 * MS), []);
        assert_eq!(
            step(&mut schedule, now + 500 * MS),
            [ScheduleAction::Stop(Game(0))]
        );
    }

    #[test]
    fn fifty_moves_on_two_threads_all_start_on_time_with_fair_slices() {
        let (begin, mut schedule) = (Instant::now(), Schedule::new(2));
        let start_by = begin + 1000 * MS;
        schedule.games = 50;
        (0..50).for_each(|id| schedule.add(Game(id), Urgency::Move { start_by }));
        let (mut started, mut now) = (Vec::new(), begin);
        while started.len() < 50 {
            for action in step(&mut schedule, now) {
                match action {
                    ScheduleAction::Start { .. } => started.push(now),
                    ScheduleAction::Stop(Game(id)) => {
                        assert!(now - started[id as usize] >= 30 * MS);
                        schedule.finished(Game(id));
                    }
                    ScheduleAction::Stop(other) => panic!("{other:?}"),
                }
            }
            assert!(schedule.running.len() <= 2 && now <= start_by);
            now += MS;
        }
    }

    #[test]
    fn background_work_is_not_starved_for_ever() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(1));
        let urgent_from = now + 100 * MS;
        schedule.add(Game(0), Urgency::Move { start_by: now });
        schedule.add(Game(1), Urgency::Correspondence { urgent_from });
        assert_eq!(step(&mut schedule, now + 99 * MS), [start(0, 1)]);
        assert_eq!(
            step(&mut schedule, now + 110 * MS),
            [ScheduleAction::Stop(Game(0))]
        );
    }

    #[test]
    fn a_search_that_hangs_gives_up_its_threads() {
        let (now, mut schedule) = (Instant::now(), Schedule::new(1));
        schedule.add(Game(0), Urgency::Ponder);
        step(&mut schedule, now);
        schedule.cancel(Game(0), now);
        schedule.add(Game(1), correspondence(now));
        assert_eq!(step(&mut schedule, now), []);
        assert_eq!(step(&mut schedule, now + HUNG_AFTER), [start(1, 1)]);
    }
}
