//! Which challenges to take, and whether there is a slot for one now.

use dropmate_lichess::{Challenge, DeclineReason, Speed, TimeControl};
use dropmate_settings::{ChallengeFilter, ChallengeSettings, Mode, Settings, SpeedCategory};
use std::fmt;
use std::ops::RangeInclusive;

/// Why a challenge is declined. It displays as the cause, for the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclineCause {
    /// The reason that is sent to the challenger.
    pub reason: DeclineReason,
    /// The key of the setting that caused the decline, or an explanation where no setting would
    /// help.
    pub setting: String,
}

impl fmt::Display for DeclineCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.reason, self.setting)
    }
}

/// The game slots in use, by games and by challenges that are about to become games.
#[derive(Clone, Copy, Debug, Default)]
pub struct SlotUsage {
    pub realtime: usize,
    /// Those of `realtime` that are against bots.
    pub realtime_bots: usize,
    pub correspondence: usize,
}

/// Whether the filters let `challenge` through. `with_user` counts the challenger's games with us,
/// and their other challenges that we have accepted or queued.
pub fn check_filters(
    settings: &Settings,
    challenge: &Challenge,
    our_rating: Option<i32>,
    with_user: usize,
) -> Result<(), DeclineCause> {
    if !challenge.variant.is_crazyhouse() {
        return refuse(DeclineReason::Variant, "only crazyhouse is played");
    }
    let filter = settings.challenge.filter(challenge.is_from_bot());
    check_opponent_kind(&settings.challenge, challenge)?;
    let blocked_by = |user| settings.challenge.blocked_by(user, challenge.is_from_bot());
    if let Some(key) = challenge.challenger_id().and_then(blocked_by) {
        return refuse(DeclineReason::Generic, key);
    }
    check_allow_list_and_rating(filter, challenge, our_rating)?;
    check_time_control(filter, challenge.time_control)?;
    let (asked, other, ask_for_other) = if challenge.rated {
        (Mode::Rated, Mode::Casual, DeclineReason::Casual)
    } else {
        (Mode::Casual, Mode::Rated, DeclineReason::Rated)
    };
    if !filter.modes.contains(&asked) {
        let reason = filter.modes.contains(&other).then_some(ask_for_other);
        return refuse(
            reason.unwrap_or(DeclineReason::Generic),
            filter.key("modes"),
        );
    }
    if with_user >= filter.max_simultaneous_games_per_user {
        return refuse(
            DeclineReason::Later,
            filter.key("max_simultaneous_games_per_user"),
        );
    }
    Ok(())
}

/// Whether `challenge` can start now.
pub fn has_free_slot(settings: &Settings, challenge: &Challenge, load: SlotUsage) -> bool {
    if challenge.is_correspondence() {
        load.correspondence < settings.correspondence.concurrency
    } else if challenge.is_from_bot() {
        has_free_slot_for_bot(settings, load)
    } else {
        load.realtime < settings.challenge.concurrency
    }
}

/// Whether a real-time game against a bot can start now, whoever challenges.
pub fn has_free_slot_for_bot(settings: &Settings, load: SlotUsage) -> bool {
    let slots = settings.challenge.concurrency;
    let for_bots = slots.saturating_sub(settings.challenge.games_reserved_for_humans);
    load.realtime < slots && load.realtime_bots < for_bots
}

fn refuse(reason: DeclineReason, setting: impl Into<String>) -> Result<(), DeclineCause> {
    let setting = setting.into();
    Err(DeclineCause { reason, setting })
}

fn check_opponent_kind(
    settings: &ChallengeSettings,
    challenge: &Challenge,
) -> Result<(), DeclineCause> {
    let all_reserved = settings.games_reserved_for_humans >= settings.concurrency;
    match challenge.is_from_bot() {
        false if settings.only_bot => refuse(DeclineReason::OnlyBot, "challenge.only_bot"),
        true if !settings.accept_bot => refuse(DeclineReason::NoBot, "challenge.accept_bot"),
        true if all_reserved && !challenge.is_correspondence() => {
            refuse(DeclineReason::NoBot, "challenge.games_reserved_for_humans")
        }
        _ => Ok(()),
    }
}

/// A challenger without a rating passes the rating filters, and one without a name is on no list.
fn check_allow_list_and_rating(
    filter: &ChallengeFilter,
    challenge: &Challenge,
    ours: Option<i32>,
) -> Result<(), DeclineCause> {
    let id = challenge.challenger_id().map(|id| id.as_str());
    let is_on = |list: &[String]| list.iter().any(|name| Some(name.as_str()) == id);
    let theirs = challenge.challenger.as_ref().and_then(|user| user.rating);
    let gap = theirs.zip(ours).map_or(0, |(a, b)| a.abs_diff(b));
    let name = match theirs.map(|rating| rating.max(0).unsigned_abs()) {
        _ if !filter.allow_list.is_empty() && !is_on(&filter.allow_list) => "allow_list",
        Some(rating) if rating < filter.min_rating => "min_rating",
        Some(rating) if rating > filter.max_rating => "max_rating",
        _ if gap > filter.rating_difference => "rating_difference",
        _ => return Ok(()),
    };
    refuse(DeclineReason::Generic, filter.key(name))
}

fn check_time_control(filter: &ChallengeFilter, control: TimeControl) -> Result<(), DeclineCause> {
    let Some(speed) = SpeedCategory::of(control) else {
        return match control.speed() {
            Speed::UltraBullet => refuse(DeclineReason::TooFast, "bots may not play ultrabullet"),
            _ => refuse(DeclineReason::TimeControl, "the time control is unknown"),
        };
    };
    let played = &filter.time_controls;
    if !played.iter().any(|entry| entry.matches(control)) {
        let speeds = || played.iter().filter_map(|entry| entry.speed_category());
        let reason = match (speeds().min(), speeds().max()) {
            (Some(fastest), _) if speed < fastest => DeclineReason::TooFast,
            (_, Some(slowest)) if speed > slowest && !control.is_correspondence() => {
                DeclineReason::TooSlow
            }
            _ => DeclineReason::TimeControl,
        };
        return refuse(reason, filter.key("time_controls"));
    }
    let within = |value: u64, range: RangeInclusive<u32>, name: &str| {
        if value < u64::from(*range.start()) {
            refuse(DeclineReason::TooFast, filter.key(&format!("min_{name}")))
        } else if value > u64::from(*range.end()) {
            refuse(DeclineReason::TooSlow, filter.key(&format!("max_{name}")))
        } else {
            Ok(())
        }
    };
    match control {
        TimeControl::Clock { limit, increment } => {
            within(limit.as_secs(), filter.min_base..=filter.max_base, "base")?;
            within(
                increment.as_secs(),
                filter.min_increment..=filter.max_increment,
                "increment",
            )?;
            if filter.bullet_requires_increment
                && speed == SpeedCategory::Bullet
                && increment.is_zero()
            {
                return refuse(
                    DeclineReason::TooFast,
                    filter.key("bullet_requires_increment"),
                );
            }
            Ok(())
        }
        TimeControl::Correspondence { days } => {
            within(days.into(), filter.min_days..=filter.max_days, "days")
        }
        TimeControl::Unlimited | TimeControl::Unknown => Ok(()),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use serde_json::json;

    /// A crazyhouse challenge from words: a name (a bot if it ends in `bot`), then in any order
    /// `rated`, `chess`, `unlimited`, days as `3d`, or seconds as `180+2`, which is the default.
    pub(in crate::policy) fn challenge(words: &str) -> Challenge {
        let name = words.split(' ').next().unwrap();
        let mut json = json!({
            "id": name,
            "challenger": {"id": name, "rating": 1800, "title": name.ends_with("bot").then_some("BOT")},
            "variant": {"key": "crazyhouse"},
            "timeControl": {"type": "clock", "limit": 180, "increment": 2},
        });
        let number = |text: &str| text.parse::<u32>().unwrap();
        for word in words.split(' ') {
            match (word, word.split_once('+')) {
                ("anonymous", _) => json["challenger"] = json!(null),
                ("rated", _) => json["rated"] = json!(true),
                ("chess", _) => json["variant"] = json!({"key": "standard"}),
                ("unlimited", _) => json["timeControl"] = json!({"type": "unlimited"}),
                ("3d", _) => {
                    json["timeControl"] = json!({"type": "correspondence", "daysPerTurn": 3})
                }
                (_, Some((limit, increment))) => {
                    json["timeControl"]["limit"] = json!(number(limit));
                    json["timeControl"]["increment"] = json!(number(increment));
                }
                _ => {}
            }
        }
        serde_json::from_value(json).unwrap()
    }

    fn verdict(toml: &str, words: &str, with_user: usize) -> String {
        let settings = Settings::with(&format!("[challenge]\n{toml}"));
        let verdict = check_filters(&settings, &challenge(words), Some(2000), with_user);
        verdict.map_or_else(|refusal| refusal.to_string(), |()| "yes".into())
    }

    #[test]
    fn by_default_anyone_gets_bullet_to_classical() {
        for words in [
            "ann",
            "abot rated",
            "anonymous",
            "ann 30+0",
            "ann 0+1",
            "ann 10800+180",
        ] {
            assert_eq!(verdict("", words, 4), "yes", "{words}");
        }
        assert_eq!(
            verdict("", "ann chess", 0),
            "variant (only crazyhouse is played)"
        );
        assert_eq!(
            verdict("", "ann 15+0", 0),
            "tooFast (bots may not play ultrabullet)"
        );
        assert_eq!(
            verdict("", "ann 3d", 0),
            "timeControl (challenge.time_controls)"
        );
        assert_eq!(
            verdict("", "ann unlimited", 0),
            "timeControl (challenge.time_controls)"
        );
        assert_eq!(
            verdict("", "ann", 5),
            "later (challenge.max_simultaneous_games_per_user)"
        );
    }

    #[test]
    fn exact_clocks_stand_beside_speeds() {
        for (clock, expected) in [
            ("180+2", "yes"),
            ("600+5", "yes"),
            ("180+0", "timeControl"),
            ("60+0", "tooFast"),
            ("1800+0", "tooSlow"),
        ] {
            let verdict = verdict(
                "time_controls = ['3 + 2', 'rapid']",
                &format!("ann {clock}"),
                0,
            );
            assert!(verdict.starts_with(expected), "{clock}: {verdict}");
        }
    }

    #[test]
    fn block_lists_add_up_and_the_log_names_the_one_that_holds_the_user() {
        let toml = "block_list = ['abot', 'ann']\nbot.block_list = ['bbot', 'bob']\n\
                    human.block_list = []";
        for (user, expected) in [
            ("abot", "generic (challenge.block_list)"),
            ("ann", "generic (challenge.block_list)"),
            ("bbot", "generic (challenge.bot.block_list)"),
            ("bob", "yes"),
        ] {
            assert_eq!(verdict(toml, user, 0), expected, "{user}");
        }
    }

    #[test]
    fn each_filter_gives_its_reason_and_names_its_key() {
        for (toml, refused, reason, passes) in [
            ("accept_bot = false", "abot", "noBot", "ann"),
            ("only_bot = true", "anonymous", "onlyBot", "abot"),
            ("games_reserved_for_humans = 2", "abot", "noBot", "ann"),
            ("block_list = ['Ann']", "ann", "generic", "anonymous"),
            ("allow_list = ['ann']", "anonymous", "generic", "ann"),
            ("min_rating = 1801", "ann", "generic", "anonymous"),
            ("max_rating = 1799", "ann", "generic", "anonymous"),
            ("rating_difference = 199", "ann", "generic", "anonymous"),
            ("time_controls = ['blitz']", "ann 60+0", "tooFast", "ann"),
            ("time_controls = ['blitz']", "ann 600+0", "tooSlow", "ann"),
            (
                "time_controls = ['bullet', 'rapid']",
                "ann",
                "timeControl",
                "ann 60+0",
            ),
            (
                "time_controls = ['correspondence']",
                "ann unlimited",
                "timeControl",
                "ann 3d",
            ),
            (
                "time_controls = ['unlimited']",
                "ann 3d",
                "tooFast",
                "ann unlimited",
            ),
            ("min_base = 180", "ann 120+2", "tooFast", "ann"),
            ("max_base = 180", "ann 240+2", "tooSlow", "ann"),
            ("min_increment = 2", "ann 180+1", "tooFast", "ann"),
            ("max_increment = 2", "ann 180+3", "tooSlow", "ann"),
            (
                "bullet_requires_increment = true",
                "ann 60+0",
                "tooFast",
                "ann 180+0",
            ),
            (
                "max_days = 2\ntime_controls = 'blitz,correspondence'",
                "ann 3d",
                "tooSlow",
                "ann",
            ),
            ("modes = ['casual']", "ann rated", "casual", "ann"),
            ("modes = ['rated']", "ann", "rated", "ann rated"),
            ("bot.modes = []", "abot", "generic", "ann"),
            ("human.min_base = 300", "ann", "tooFast", "abot"),
        ] {
            let key = toml.split(' ').next().unwrap();
            assert_eq!(
                verdict(toml, refused, 0),
                format!("{reason} (challenge.{key})")
            );
            assert_eq!(verdict(toml, passes, 0), "yes", "{toml}");
        }
    }

    #[test]
    fn slots_are_kept_for_humans_and_correspondence_has_its_own() {
        let settings = Settings::with("challenge.games_reserved_for_humans = 1");
        let room = |realtime, realtime_bots, correspondence| {
            let load = SlotUsage {
                realtime,
                realtime_bots,
                correspondence,
            };
            ["ann", "abot", "ann 3d"].map(|words| has_free_slot(&settings, &challenge(words), load))
        };
        assert_eq!(room(1, 0, 5), [true, true, false]);
        assert_eq!(room(1, 1, 0), [true, false, true]);
        assert_eq!(room(2, 0, 4), [false, false, true]);
    }
}
