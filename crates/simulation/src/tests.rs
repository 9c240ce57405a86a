use super::*;

#[test]
fn hundreds_of_games_through_lag_outages_and_freezes_break_no_promise() {
    let mut all = Findings::default();
    (0..20).for_each(|seed| all += run(seed, None));
    assert_eq!(all.violations, []);
    assert!(all.games >= 400 && all.disturbances >= 100, "{all:?}");
    assert!(all.kills >= 5 && all.caught_up >= 5, "{all:?}");
}

#[test]
fn a_seed_replays_its_run() {
    assert_eq!(run(7, None), run(7, None));
    assert_ne!(run(7, None), run(8, None));
}

#[test]
fn each_mutation_is_caught_by_a_seed_that_is_clean_without_it() {
    // The search starts at a seed that is known to catch it, since each run takes a while.
    for (mutation, violation, first_seed) in [
        (Mutation::NoBudget, Violation::OverBudget, 0),
        (Mutation::NoBudget, Violation::RateLimited, 0),
        (Mutation::BudgetTooLarge, Violation::Overloaded, 0),
        (
            Mutation::NeedlessReopening,
            Violation::HealthyStreamReopened,
            0,
        ),
        (Mutation::NoWatchdog, Violation::AvoidableFlag, 0),
        (Mutation::ShortTimeouts, Violation::AvoidableFlag, 0),
        (Mutation::OverheadTooLarge, Violation::NoThinking, 0),
        (Mutation::ShallowMoves, Violation::UnsearchedMove, 0),
        (Mutation::EarlyStateDropped, Violation::StateIgnored, 0),
        (Mutation::ClaimWithoutZero, Violation::FalseClaim, 0),
        (Mutation::ArenaKept, Violation::LeftOpen, 0),
        (Mutation::ChatDropped, Violation::ChatDropped, 0),
        (Mutation::PauseIgnored, Violation::GameWhilePaused, 0),
        (Mutation::DiskErrorIgnored, Violation::GameNotArchived, 0),
        (Mutation::NoCatchUp, Violation::GameNotArchived, 0),
        (Mutation::JournalKept, Violation::JournalLeftOver, 0),
        (Mutation::NoFirstMoveWait, Violation::SentTooSoon, 0),
        (Mutation::ChallengerIgnored, Violation::CrossedChallenges, 0),
        (
            Mutation::ChallengerIgnored,
            Violation::ReplacedChallengeKept,
            0,
        ),
        (
            Mutation::CorrespondenceUrgent,
            Violation::CorrespondenceFirst,
            0,
        ),
    ] {
        let catches = |&seed: &u64| {
            (run(seed, Some(mutation)).violations.iter()).any(|found| found.0 == violation)
        };
        let seed = (first_seed..first_seed + 200).find(catches);
        let seed = seed.unwrap_or_else(|| panic!("{mutation:?} went unnoticed"));
        println!("{mutation:?} is caught as {violation:?} by seed {seed}");
        assert_eq!(
            run(seed, None).violations,
            [],
            "the control for {mutation:?}"
        );
    }
}
