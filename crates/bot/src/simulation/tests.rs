use super::*;

#[test]
fn hundreds_of_games_through_lag_outages_and_freezes_break_no_promise() {
    let mut all = Tally::default();
    (0..20).for_each(|seed| all += run(seed, None));
    assert_eq!(all.violations, []);
    assert!(all.games >= 400 && all.disturbances >= 100, "{all:?}");
}

#[test]
fn a_seed_replays_its_run() {
    assert_eq!(run(7, None), run(7, None));
    assert_ne!(run(7, None), run(8, None));
}

#[test]
fn each_fault_that_is_put_back_is_caught() {
    // The search starts at a seed that is known to catch it, since each run takes a while.
    for (regression, violation, first_seed) in [
        (Regression::NoBudget, Violation::OverBudget, 108),
        (Regression::NoBudget, Violation::RateLimited, 47),
        (Regression::NoAdmissionControl, Violation::Overloaded, 61),
        (
            Regression::ReopenOnTimer,
            Violation::HealthyStreamReopened,
            1,
        ),
        (Regression::NoWatchdog, Violation::AvoidableFlag, 17),
        (Regression::ShortTimeouts, Violation::AvoidableFlag, 2),
        (Regression::FreezeCountsAsLag, Violation::NoThinking, 2),
        (Regression::ShallowMoves, Violation::UnsearchedMove, 1),
        (Regression::EarlyStateDropped, Violation::StateIgnored, 5),
        (Regression::ClaimWithoutZero, Violation::FalseClaim, 0),
        (Regression::DutiesGivenUp, Violation::DutyLeftOver, 8),
        (Regression::IdleArenaKept, Violation::DutyLeftOver, 8),
        (Regression::ChatNotQueued, Violation::ChatDropped, 5),
        (Regression::NoFirstMoveWait, Violation::SentTooSoon, 0),
        (
            Regression::ChallengerIgnored,
            Violation::CrossedChallenges,
            2,
        ),
        (
            Regression::ChallengerIgnored,
            Violation::ReplacedChallengeKept,
            0,
        ),
        (
            Regression::CorrespondenceUrgent,
            Violation::CorrespondenceFirst,
            32,
        ),
    ] {
        let catches = |&seed: &u64| {
            (run(seed, Some(regression)).violations.iter()).any(|found| found.0 == violation)
        };
        let seed = (first_seed..first_seed + 200).find(catches);
        println!("{regression:?} is caught as {violation:?} by seed {seed:?}");
        assert!(seed.is_some(), "{regression:?} went unnoticed");
    }
}
