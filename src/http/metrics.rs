//! A snapshot in Prometheus's text exposition format.

use crate::bot::view::{Histogram, Snapshot};
use std::fmt::Display;

pub(super) fn render(bot: &Snapshot) -> String {
    let total = &bot.counters;
    let mut text = Exposition::default();
    let version = [(env!("CARGO_PKG_VERSION"), 1)];
    text.labelled("build_info", "The running version.", "version", &version);
    text.single(
        "connected",
        "Whether the event stream is alive.",
        u8::from(bot.connected),
    );
    text.single(
        "healthy",
        "Whether the bot can play.",
        u8::from(bot.fault().is_none()),
    );
    text.single("paused", "Whether the bot is paused.", u8::from(bot.paused));
    text.single("games_running", "Games in progress.", bot.games.len());
    text.single("slots_used", "Real-time slots in use.", bot.slots.used);
    text.single(
        "slots_limit",
        "The limit on real-time slots.",
        bot.slots.limit,
    );
    text.single(
        "queue_length",
        "Challenges waiting for a slot.",
        bot.queue.len(),
    );
    let results = [
        ("won", total.won),
        ("lost", total.lost),
        ("drawn", total.drawn),
        ("aborted", total.aborted),
    ];
    text.labelled("games_total", "Finished games.", "result", &results);
    text.single(
        "games_lost_on_time_total",
        "Games in which our flag fell.",
        total.lost_on_time,
    );
    text.single(
        "games_caught_up_total",
        "Games that ended unseen, and were fetched.",
        total.caught_up,
    );
    let number = |value: Option<i32>| value.map_or(f64::NAN, f64::from);
    text.single("rating", "The crazyhouse rating.", number(bot.rating));
    text.single(
        "rating_change",
        "What the last rated game changed it by.",
        number(bot.rating_diff),
    );
    text.single(
        "archive_failing",
        "Whether the last write to the archive failed.",
        u8::from(bot.archive_error.is_some()),
    );
    text.single(
        "archive_failures_total",
        "Failed writes to the archive.",
        total.archive_failures,
    );
    let actions = [
        ("accepted", total.challenges_accepted),
        ("declined", total.challenges_declined),
        ("sent", total.challenges_sent),
    ];
    text.labelled("challenges_total", "Challenges.", "action", &actions);
    text.histogram(
        "move_delay_seconds",
        "From our turn to our move.",
        &total.move_delay,
    );
    text.single(
        "move_retries_total",
        "Moves sent again.",
        total.move_retries,
    );
    let lag = bot.lag.map_or(f64::NAN, |lag| lag.as_secs_f64());
    text.single(
        "lag_seconds",
        "What a move costs beyond its thinking time.",
        lag,
    );
    let streams = [
        ("event", total.event_reconnects),
        ("game", total.game_reconnects),
    ];
    text.labelled(
        "reconnects_total",
        "Attempts to reopen a stream.",
        "stream",
        &streams,
    );
    text.single(
        "rate_limited_total",
        "Replies with status 429.",
        total.rate_limited,
    );
    text.single("search_nodes_total", "Positions searched.", total.nodes);
    text.single(
        "search_seconds_total",
        "Time spent searching.",
        total.search_time.as_secs_f64(),
    );
    text.single(
        "search_nodes_per_second",
        "Speed of the latest search.",
        total.nodes_per_second,
    );
    text.0
}

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    /// By Prometheus's convention, counters and only counters end in `_total`.
    fn describe(&mut self, name: &str, help: &str) {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        self.describe_as(name, help, kind);
    }

    fn describe_as(&mut self, name: &str, help: &str, kind: &str) {
        self.0 += &format!("# HELP dropmate_{name} {help}\n# TYPE dropmate_{name} {kind}\n");
    }

    fn sample(&mut self, series: &str, value: impl Display) {
        self.0 += &format!("dropmate_{series} {value}\n");
    }

    fn single(&mut self, name: &str, help: &str, value: impl Display) {
        self.describe(name, help);
        self.sample(name, value);
    }

    fn labelled(&mut self, name: &str, help: &str, label: &str, values: &[(&str, u64)]) {
        self.describe(name, help);
        for (case, value) in values {
            self.sample(&format!("{name}{{{label}=\"{case}\"}}"), value);
        }
    }

    fn histogram(&mut self, name: &str, help: &str, histogram: &Histogram) {
        self.describe_as(name, help, "histogram");
        for (bound, count) in histogram.buckets() {
            self.sample(
                &format!("{name}_bucket{{le=\"{}\"}}", bound.as_secs_f64()),
                count,
            );
        }
        self.sample(&format!("{name}_bucket{{le=\"+Inf\"}}"), histogram.count);
        self.sample(&format!("{name}_sum"), histogram.sum.as_secs_f64());
        self.sample(&format!("{name}_count"), histogram.count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn counters_gauges_and_the_histogram_carry_their_values() {
        let mut bot = Snapshot {
            lag: Some(Duration::from_millis(150)),
            ..Snapshot::default()
        };
        (
            bot.counters.lost,
            bot.counters.game_reconnects,
            bot.counters.rate_limited,
        ) = (2, 3, 4);
        bot.counters.move_delay.record(Duration::from_millis(500));
        let text = render(&bot);
        for line in [
            "# TYPE dropmate_games_total counter",
            "dropmate_games_total{result=\"lost\"} 2",
            "dropmate_reconnects_total{stream=\"game\"} 3",
            "dropmate_rate_limited_total 4",
            "# TYPE dropmate_lag_seconds gauge",
            "dropmate_lag_seconds 0.15",
            "dropmate_move_delay_seconds_bucket{le=\"0.25\"} 0",
            "dropmate_move_delay_seconds_bucket{le=\"1\"} 1",
            "dropmate_move_delay_seconds_bucket{le=\"+Inf\"} 1",
            "dropmate_move_delay_seconds_sum 0.5",
        ] {
            assert!(text.lines().any(|found| found == line), "{line}\n{text}");
        }
    }
}
