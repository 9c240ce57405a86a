use super::*;
use dropmate_lichess::Error;
use std::time::UNIX_EPOCH;

const START: u64 = 1_800_000_000;

fn at(second: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(START + second)
}

fn settings(toml: &str) -> Settings {
    Settings::with(&format!("matchmaking.enabled = true\n{toml}"))
}

fn bot(user: &str, rating: u32, games: u32) -> Account {
    let perf = serde_json::json!({"rating": rating, "games": games});
    serde_json::from_value(serde_json::json!({"id": user, "perfs": {"crazyhouse": perf}})).unwrap()
}

fn choose(
    maker: &mut Matchmaker,
    settings: &Settings,
    bots: &[Account],
    now: u64,
) -> Option<Proposal> {
    let mut rng = fastrand::Rng::with_seed(now);
    let (controls, me) = (Controls::default(), bot("me", 2000, 9));
    (maker.choose(settings, &controls, &me, bots, &mut rng, at(now))).ok()
}

fn wait(maker: &Matchmaker, settings: &Settings, now: u64) -> u64 {
    let wait = maker.wait(&settings.matchmaking, Duration::MAX, at(now));
    wait.unwrap().as_secs()
}

fn offer(clock: &str, rated: bool) -> Proposal {
    let (user, clock) = ("rival".parse().unwrap(), clock.parse().unwrap());
    Proposal { user, clock, rated }
}

fn restarted(maker: &Matchmaker) -> Matchmaker {
    let saved = serde_json::to_string(maker.memory()).unwrap();
    Matchmaker::new(serde_json::from_str(&saved).unwrap())
}

#[test]
fn it_is_off_by_default_and_otherwise_waits_out_the_idle_time() {
    let (maker, idle) = (Matchmaker::default(), Duration::from_secs(100));
    assert_eq!(
        maker.wait(&Settings::with("").matchmaking, idle, at(0)),
        None
    );
    assert_eq!(
        maker.wait(&settings("").matchmaking, idle, at(0)),
        Some(2 * idle)
    );
}

#[test]
fn it_asks_only_crazyhouse_bots_near_our_rating() {
    let settings = settings("challenge = { block_list = ['Rude'], bot.block_list = ['other'] }");
    let mut bots = vec![
        bot("me", 2000, 9),
        bot("chessonly", 2000, 0),
        bot("strong", 2301, 9),
        bot("weak", 1699, 9),
        bot("rude", 2000, 9),
    ];
    let mut maker = Matchmaker::default();
    assert_eq!(choose(&mut maker, &settings, &bots, 0), None);
    assert_eq!(wait(&maker, &settings, 0), MIN_BACKOFF);
    bots.push(bot("rival", 2300, 1));
    assert_eq!(
        choose(&mut maker, &settings, &bots, 9),
        Some(offer("3+2", false))
    );
}

#[test]
fn a_decline_rules_out_what_its_reason_covers_even_after_a_restart() {
    let settings = settings(
        "matchmaking.clocks = ['1+0', '3+0', '5+0', '10+0']\nmatchmaking.modes = ['casual', 'rated']",
    );
    for (reason, clocks, modes) in [
        ("tooFast", "10+0", "false true"),
        ("tooslow", "1+0", "false true"),
        ("timecontrol", "1+0 10+0 5+0", "false true"),
        ("casual", "1+0 10+0 3+0 5+0", "false"),
        ("variant", "", ""),
        ("something new", "", ""),
    ] {
        let mut maker = Matchmaker::default();
        maker.answered(
            &offer("3+0", true),
            &ChallengeOutcome::Declined(Some(reason.to_owned().into())),
            at(0),
        );
        let mut maker = restarted(&maker);
        let offers: Vec<_> = (0..100)
            .filter_map(|now| choose(&mut maker, &settings, &[bot("rival", 2000, 9)], now))
            .collect();
        let seen = |part: fn(&Proposal) -> String| {
            let set: std::collections::BTreeSet<_> = offers.iter().map(part).collect();
            Vec::from_iter(set).join(" ")
        };
        assert_eq!(seen(|offer| offer.clock.to_string()), clocks, "{reason}");
        assert_eq!(seen(|offer| offer.rated.to_string()), modes, "{reason}");
    }
}

#[test]
fn a_refusal_is_forgotten_in_time() {
    for (answer, lasts) in [
        (ChallengeOutcome::Declined(Some(DeclineReason::Later)), HOUR),
        (ChallengeOutcome::Unanswered, 6 * HOUR),
        (ChallengeOutcome::Refused(None), DAY),
        (
            ChallengeOutcome::Refused(Some(Duration::from_secs(777))),
            777,
        ),
    ] {
        let (mut maker, bots) = (Matchmaker::default(), [bot("rival", 2000, 9)]);
        maker.answered(&offer("3+2", false), &answer, at(0));
        assert!(choose(&mut maker, &settings(""), &bots, lasts - 1).is_none());
        assert!(choose(&mut maker, &settings(""), &bots, lasts).is_some());
    }
}

#[test]
fn the_challenge_budget_holds_over_days_of_restarts() {
    let (settings, bots) = (settings(""), [bot("rival", 2000, 9)]);
    let (mut maker, mut now, mut sent) = (Matchmaker::default(), 0, Vec::new());
    while now < 3 * DAY {
        now += wait(&maker, &settings, now);
        choose(&mut maker, &settings, &bots, now).unwrap();
        sent.push(now);
        maker = restarted(&maker);
    }
    assert!(sent.len() > 3 * CHALLENGES_PER_DAY);
    assert!(sent.windows(26).all(|w| w[25] - w[0] >= 60));
    assert!(sent.windows(201).all(|w| w[200] - w[0] >= DAY));
}

#[test]
fn fruitless_tries_slow_down_until_one_is_accepted() {
    let (mut maker, settings) = (Matchmaker::default(), settings(""));
    let gaps = [0; 10].map(|now| {
        choose(&mut maker, &settings, &[], now);
        wait(&maker, &settings, now)
    });
    assert_eq!(gaps, [5, 10, 20, 40, 80, 160, 320, 640, 900, 900]);
    maker.answered(&offer("3+2", false), &ChallengeOutcome::Accepted, at(0));
    assert_eq!(wait(&maker, &settings, 0), 5);
}

#[test]
fn games_against_bots_count_once_towards_the_daily_cap() {
    let (mut maker, settings) = (
        Matchmaker::default(),
        settings("matchmaking.max_games_per_day = 2"),
    );
    maker.bot_game_started(&"first".parse().unwrap(), at(0));
    maker.bot_game_started(&"first".parse().unwrap(), at(10));
    assert_eq!(wait(&maker, &settings, 20), 0);
    maker.bot_game_started(&"second".parse().unwrap(), at(20));
    assert_eq!(wait(&restarted(&maker), &settings, 20), DAY - 20);
}

#[test]
fn a_429_pauses_for_as_long_as_it_says_or_for_longer_each_time() {
    let (mut maker, settings) = (Matchmaker::default(), settings(""));
    let pauses = [None, None, None, Some(Duration::from_secs(5000))].map(|said| {
        maker.answered(
            &offer("3+2", false),
            &ChallengeOutcome::RateLimited(said),
            at(0),
        );
        wait(&restarted(&maker), &settings, 0)
    });
    assert_eq!(pauses, [60, 240, 960, 5000]);
    maker.capped(Duration::from_secs(9000), at(0));
    assert_eq!(wait(&maker, &settings, 0), 9000);
}

#[test]
fn the_opponents_daily_cap_is_told_apart_from_ours() {
    let (message, wait) = (String::new, Some(Duration::from_secs(777)));
    let theirs = Error::Refused {
        message: message(),
        limit: wait,
    };
    let ours = Error::RateLimited {
        message: message(),
        wait,
        key: Some("bot.vsBot.day".into()),
    };
    assert_eq!(
        ChallengeOutcome::from(&theirs),
        ChallengeOutcome::Refused(wait)
    );
    assert_eq!(
        ChallengeOutcome::from(&ours),
        ChallengeOutcome::RateLimited(wait)
    );
    assert_eq!(
        ChallengeOutcome::from(&Error::TimedOut),
        ChallengeOutcome::Failed
    );
}

/// Whom `me` challenges among `bots`, or why nobody.
fn verdict(maker: &mut Matchmaker, toml: &str, me: &Account, bots: &[Account]) -> String {
    let (controls, mut rng) = (Controls::default(), fastrand::Rng::with_seed(1));
    let chosen = maker.choose(&settings(toml), &controls, me, bots, &mut rng, at(0));
    chosen.map_or_else(|why| why.to_string(), |offer| offer.user.to_string())
}

#[test]
fn finding_nobody_says_how_many_each_test_ruled_out() {
    let (mut maker, me) = (Matchmaker::default(), bot("me", 2000, 9));
    maker.answered(&offer("3+2", false), &ChallengeOutcome::Unanswered, at(0));
    let toml = "challenge = { block_list = ['rude'], allow_list = ['rival', 'strong', 'weak'] }";
    let bots = [
        me.clone(),
        bot("chessonly", 2000, 0),
        bot("strong", 2550, 9),
        bot("weak", 1000, 9),
        bot("rude", 2000, 9),
        bot("stranger", 2000, 9),
        bot("rival", 2000, 9),
    ];
    assert_eq!(
        verdict(&mut maker, toml, &me, &bots),
        "of 6 online, 1 with no rated crazyhouse games, 1 blocked, 1 not on the allow_list, \
         2 beyond matchmaking.rating_difference from our 2000, \
         1 that recently declined or did not answer"
    );
    assert_eq!(
        verdict(&mut maker, "", &me, &bots[..1]),
        "no other bot is online"
    );
}

#[test]
fn a_missing_or_provisional_rating_of_ours_sets_no_window() {
    let provisional = serde_json::json!({"crazyhouse": {"rating": 1500, "games": 2, "prov": true}});
    for perfs in [serde_json::json!({}), provisional] {
        let me = serde_json::from_value(serde_json::json!({"id": "me", "perfs": perfs})).unwrap();
        let bots = [bot("giant", 2550, 9)];
        assert_eq!(verdict(&mut Matchmaker::default(), "", &me, &bots), "giant");
    }
}

#[test]
fn the_jitter_covers_a_quarter_of_the_idle_time_within_its_limits() {
    for (idle_time, limit) in [(0, 2), (40, 10), (300, 30)] {
        let settings = settings(&format!("matchmaking.idle_time = {idle_time}"));
        let mut rng = fastrand::Rng::with_seed(1);
        let seconds = (0..500).map(|_| jitter(&settings.matchmaking, &mut rng).as_secs());
        let seen: std::collections::BTreeSet<_> = seconds.collect();
        assert_eq!(seen, (0..limit).collect());
    }
}

#[test]
fn the_strongest_can_be_preferred_and_a_bot_left_out() {
    let bots = [
        ("weak", 1900),
        ("top", 2290),
        ("strong", 2200),
        ("fair", 2000),
    ];
    let bots = bots.map(|(user, rating)| bot(user, rating, 5));
    let share = |toml: &str, user: &str| {
        let settings = settings(&format!("matchmaking.block_list = ['Top']\n{toml}"));
        let offers = (0..700).map(|now| choose(&mut Matchmaker::default(), &settings, &bots, now));
        offers
            .flatten()
            .filter(|offer| offer.user.as_str() == user)
            .count()
    };
    let strongest = "matchmaking.prefer = 'strongest'";
    assert_eq!((share("", "top"), share(strongest, "top")), (0, 0));
    assert!((190..280).contains(&share("", "strong")));
    assert!((350..450).contains(&share(strongest, "strong")));
    assert!((60..140).contains(&share(strongest, "weak")));
}
