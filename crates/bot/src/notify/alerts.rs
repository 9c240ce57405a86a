//! What the operator is told about the bot's health and its results.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tracing::warn;

use super::NotificationQueue;
use crate::context::SessionContext;
use crate::scoresheet::{GameResult, Scoresheet};
use crate::unix_time::{DAY, HOUR, seconds, until};
use crate::view::Counters;
use dropmate_core::engine::Level;
use dropmate_lichess::Status;
use dropmate_settings::NotifyEvent;

const OFFLINE_TIME: Duration = Duration::from_secs(300);
/// An archive that fails on and off is reported at most this often.
const ARCHIVE_INTERVAL: Duration = Duration::from_secs(3600);
/// A losing streak is reported at this length, and each time that it has doubled.
const STREAK: u32 = 3;
const MAX_STREAKS: usize = 1000;

/// The state of the session's other parts that alerts are raised on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Health<'a> {
    pub is_connected: bool,
    pub archive_error: Option<&'a str>,
    pub rating: Option<i32>,
}

#[derive(Debug)]
pub(crate) struct Alerts {
    /// Since when the event stream is down, and whether that has been reported.
    offline: Option<(Instant, bool)>,
    is_archive_reported: bool,
    archive_reported_at: Option<Instant>,
    /// The losses in a row to each opponent, by name.
    streaks: BTreeMap<String, u32>,
    day: Day,
}

/// The period of the daily line, which ends at midnight UTC.
#[derive(Debug)]
struct Day {
    since: u64,
    before: Counters,
    /// Our first known rating in the period.
    rating: Option<i32>,
}

impl Day {
    fn starting(cx: &SessionContext) -> Self {
        Self {
            since: seconds(cx.wall_clock),
            before: cx.counters,
            rating: None,
        }
    }
}

impl Alerts {
    pub fn new(cx: &SessionContext) -> Self {
        Self {
            offline: None,
            is_archive_reported: false,
            archive_reported_at: None,
            streaks: BTreeMap::new(),
            day: Day::starting(cx),
        }
    }

    pub fn advance(
        &mut self,
        health: Health,
        out: &mut NotificationQueue,
        cx: &mut SessionContext,
    ) {
        for game in std::mem::take(&mut cx.results) {
            self.game_ended(&game, out, cx);
        }
        if cx.settings.notify.url.is_some() {
            self.watch_connection(health.is_connected, out, cx);
            self.watch_archive(health.archive_error, out, cx);
            self.report_day(health.rating, out, cx);
        }
    }

    fn game_ended(&mut self, game: &Scoresheet, out: &mut NotificationQueue, cx: &SessionContext) {
        let (opponent, link) = (
            game.opponent(),
            format!("{}/{}", cx.settings.lichess.url, game.id),
        );
        match game.result() {
            Some(GameResult::Lost) => {}
            Some(GameResult::Won | GameResult::Drawn) => {
                self.streaks.remove(&opponent.name);
                return;
            }
            Some(GameResult::Aborted) | None => return,
        }
        if matches!(
            game.status,
            Status::OutOfTime | Status::Left | Status::NoStart
        ) {
            let lag = cx.network.lag.latest();
            let lag = lag.map_or(String::new(), |lag| {
                format!(", with {} ms of lag", lag.as_millis())
            });
            let how = if game.status == Status::OutOfTime {
                "on time"
            } else {
                "by absence"
            };
            let text = format!(
                "lost {how} against {opponent} at {}{lag}: {link}",
                game.time_control
            );
            warn!(game = %game.id, "{text}");
            out.push(NotifyEvent::LossOnTime, text, cx);
        }
        // The lower levels are meant to lose, so their losses do not count towards a streak.
        if game.lowest_level < Level::FULL {
            return;
        }
        if self.streaks.len() >= MAX_STREAKS {
            self.streaks.pop_first();
        }
        let streak = self.streaks.entry(opponent.name.clone()).or_default();
        *streak += 1;
        if streak.is_multiple_of(STREAK) && (*streak / STREAK).is_power_of_two() {
            let text = format!("lost {streak} games in a row to {opponent}: {link}");
            out.push(NotifyEvent::LosingStreak, text, cx);
        }
    }

    fn watch_connection(
        &mut self,
        is_connected: bool,
        out: &mut NotificationQueue,
        cx: &mut SessionContext,
    ) {
        if is_connected {
            if let Some((since, true)) = self.offline.take() {
                let minutes = (cx.now() - since).as_secs() / 60;
                out.push(
                    NotifyEvent::Offline,
                    format!("back online after {minutes} minutes"),
                    cx,
                );
            }
            return;
        }
        let (since, is_reported) = self.offline.get_or_insert((cx.now(), false));
        if !*is_reported && cx.due(*since + OFFLINE_TIME) {
            *is_reported = true;
            let text = format!("offline for {} minutes", OFFLINE_TIME.as_secs() / 60);
            out.push(NotifyEvent::Offline, text, cx);
        }
    }

    fn watch_archive(
        &mut self,
        error: Option<&str>,
        out: &mut NotificationQueue,
        cx: &mut SessionContext,
    ) {
        match error {
            None => self.is_archive_reported = false,
            Some(_) if self.is_archive_reported => {}
            Some(error) => {
                if (self.archive_reported_at).is_none_or(|at| cx.due(at + ARCHIVE_INTERVAL)) {
                    self.is_archive_reported = true;
                    self.archive_reported_at = Some(cx.now());
                    out.push(
                        NotifyEvent::Archive,
                        format!("cannot write the archive: {error}"),
                        cx,
                    );
                }
            }
        }
    }

    fn report_day(
        &mut self,
        rating: Option<i32>,
        out: &mut NotificationQueue,
        cx: &mut SessionContext,
    ) {
        let midnight = |day: &Day| (day.since / DAY + 1) * DAY;
        if until(midnight(&self.day), cx.wall_clock).is_zero() {
            let Day {
                since,
                before,
                rating: first,
            } = std::mem::replace(&mut self.day, Day::starting(cx));
            let (now, hours) = (&cx.counters, (self.day.since - since + HOUR / 2) / HOUR);
            let rating = rating.zip(first).map_or(String::new(), |(rating, first)| {
                format!("; rating {rating} ({:+})", rating.saturating_sub(first))
            });
            let text = format!(
                "{} won, {} drawn and {} lost in the last {} h{rating}",
                now.won - before.won,
                now.drawn - before.drawn,
                now.lost - before.lost,
                hours.max(1),
            );
            out.push(NotifyEvent::Daily, text, cx);
        }
        self.day.rating = self.day.rating.or(rating);
        cx.due(cx.now() + until(midnight(&self.day), cx.wall_clock));
    }
}
