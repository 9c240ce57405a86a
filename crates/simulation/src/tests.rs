use std::time::Duration;

use super::run::run_scenario;
use super::scenario::Scenario;
use super::*;

/// The seed's scenario cut short, with its disturbances closer together, for an unoptimised build.
fn short_run(seed: u64) -> Findings {
    let draw = |queue: &mut _| {
        let drawn = Scenario::draw(queue);
        Scenario {
            games: 6,
            correspondence_games: drawn.correspondence_games.min(5),
            disturbance_interval: Duration::from_secs(100),
            ..drawn
        }
    };
    run_scenario(seed, draw, None)
}

#[test]
fn games_through_lag_outages_and_freezes_break_no_promise() {
    let mut all = Findings::default();
    (0..25).for_each(|seed| all += short_run(seed));
    assert_eq!(all.violations, []);
    assert!(all.games >= 150 && all.disturbances >= 80, "{all:?}");
    assert!(all.kills >= 3 && all.caught_up >= 3, "{all:?}");
}

#[test]
fn a_seed_replays_its_run() {
    let findings = short_run(7);
    assert_eq!(findings, short_run(7));
    assert_ne!(findings, short_run(8));
}

#[test]
fn each_mutation_is_caught_by_a_seed_that_is_clean_without_it() {
    for (mutation, violation) in [
        (Mutation::NoBudget, Violation::OverBudget),
        (Mutation::NoBudget, Violation::RateLimited),
        (Mutation::BudgetTooLarge, Violation::Overloaded),
        (
            Mutation::NeedlessReopening,
            Violation::HealthyStreamReopened,
        ),
        (Mutation::NoWatchdog, Violation::AvoidableFlag),
        (Mutation::ShortTimeouts, Violation::NoFirstMove),
        (Mutation::OverheadTooLarge, Violation::NoThinking),
        (Mutation::ShallowMoves, Violation::UnsearchedMove),
        (Mutation::EarlyStateDropped, Violation::StateIgnored),
        (Mutation::ClaimWithoutZero, Violation::FalseClaim),
        (Mutation::ArenaKept, Violation::LeftOpen),
        (Mutation::ArenaKept, Violation::PausedInArena),
        (Mutation::ArenaStartIgnored, Violation::JoinedTooSoon),
        (Mutation::ArenaSlotFreed, Violation::OverConcurrency),
        (Mutation::NoRejoin, Violation::ArenaNotJoined),
        (Mutation::JoinWaitIgnored, Violation::JoinRefused),
        (Mutation::ColorIgnored, Violation::WhiteOutOfTurn),
        (Mutation::ChatDropped, Violation::ChatDropped),
        (Mutation::PauseIgnored, Violation::GameWhilePaused),
        (Mutation::DiskErrorIgnored, Violation::GameNotArchived),
        (Mutation::NoCatchUp, Violation::GameNotArchived),
        (Mutation::JournalKept, Violation::JournalLeftOver),
        (Mutation::NoFirstMoveWait, Violation::SentTooSoon),
        (Mutation::CrossingIgnored, Violation::CrossedChallenges),
        (
            Mutation::ReplacementIgnored,
            Violation::ReplacedChallengeKept,
        ),
        (
            Mutation::CorrespondenceUrgent,
            Violation::CorrespondenceFirst,
        ),
    ] {
        let catches = |&seed: &u64| {
            let findings = provoke(seed, mutation, false);
            findings.violations.iter().any(|found| found.0 == violation)
        };
        let seed = (0..40).find(catches);
        let seed = seed.unwrap_or_else(|| panic!("{mutation:?} went unnoticed"));
        println!("{mutation:?} is caught as {violation:?} by seed {seed}");
        let control = provoke(seed, mutation, true);
        assert_eq!(control.violations, [], "the control for {mutation:?}");
    }
}
