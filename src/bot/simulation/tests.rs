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
    for (regression, violation) in [
        (Regression::NoBudget, Violation::OverBudget),
        (Regression::NoBudget, Violation::RateLimited),
        (Regression::NoAdmissionControl, Violation::Overloaded),
        (Regression::ReopenOnTimer, Violation::HealthyStreamReopened),
        (Regression::NoWatchdog, Violation::AvoidableFlag),
        (Regression::ShortTimeouts, Violation::AvoidableFlag),
        (Regression::FreezeCountsAsLag, Violation::NoThinking),
        (Regression::ShallowMoves, Violation::UnsearchedMove),
        (Regression::EarlyStateDropped, Violation::StateIgnored),
        (Regression::ClaimWithoutZero, Violation::FalseClaim),
        (Regression::DutiesGivenUp, Violation::DutyLeftOver),
        (Regression::IdleArenaKept, Violation::DutyLeftOver),
        (Regression::ChatNotQueued, Violation::ChatDropped),
    ] {
        let catches = |&seed: &u64| {
            (run(seed, Some(regression)).violations.iter()).any(|found| found.0 == violation)
        };
        let seed = (0..200).find(catches);
        println!("{regression:?} is caught as {violation:?} by seed {seed:?}");
        assert!(seed.is_some(), "{regression:?} went unnoticed");
    }
}
