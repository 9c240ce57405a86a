//! The summary as `dropmate status` prints it.

use super::{
    ArenaSummary, ChallengeSummary, GameSummary, ResultSummary, SlotSummary, StatusSummary,
};
use crate::lichess::printable;
use std::fmt;

impl StatusSummary {
    fn lines(&self) -> Vec<String> {
        let state = match (self.connected, self.stopping, self.paused) {
            (false, _, false) => "not connected",
            (false, _, true) => "paused and not connected",
            (true, true, _) => "finishing its games",
            (true, false, true) => "paused",
            (true, false, false) => "online",
        };
        let account = self.account.as_deref().unwrap_or("The bot");
        let (hours, minutes) = (self.uptime_seconds / 3600, self.uptime_seconds / 60 % 60);
        let SlotSummary {
            used,
            limit,
            correspondence,
        } = self.slots;
        let ResultSummary {
            won,
            lost,
            drawn,
            aborted,
        } = self.results;
        let mut lines = vec![
            format!(
                "{account} is {state} (dropmate {}, up {hours} h {minutes} min)",
                self.version
            ),
            format!("slots    {used} of {limit}, and {correspondence} by correspondence"),
            format!("results  {won} won, {lost} lost, {drawn} drawn, {aborted} aborted"),
        ];
        lines.extend(self.rating.map(|rating| format!("rating   {rating}")));
        if self.blocked > 0 {
            lines.push(format!(
                "blocked  {}, listed by `dropmate block`",
                self.blocked
            ));
        }
        let search_error = self.search_error.iter();
        lines.extend(search_error.map(|error| format!("search   FAILS: {error}")));
        let archive_error = self.archive_error.iter();
        lines.extend(archive_error.map(|error| format!("archive  CANNOT BE WRITTEN: {error}")));
        lines.extend(self.lag_ms.map(|lag| format!("lag      {lag} ms")));
        lines.extend(self.arenas.iter().map(|arena| format!("arena    {arena}")));
        lines.extend(self.games.iter().map(|game| format!("playing  {game}")));
        lines.extend(self.queue.iter().map(
            |ChallengeSummary {
                 challenger,
                 time_control,
                 rated,
             }| { format!("waiting  {challenger}, {time_control} {}", mode(*rated)) },
        ));
        lines
    }
}

impl fmt::Display for StatusSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self.lines().into_iter().map(|line| printable(&line, 300));
        f.write_str(&Vec::from_iter(lines).join("\n"))
    }
}

impl fmt::Display for ArenaSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            id,
            name,
            time_control,
            ..
        } = self;
        let time = |second| jiff::Timestamp::from_second(second).unwrap_or_default();
        let (start, end) = (
            time(self.starts_at).strftime("%F %R"),
            time(self.ends_at).strftime("%R"),
        );
        let state = if self.joined { "joined" } else { "scheduled" };
        write!(
            f,
            "{name} ({id}), {time_control}, {start} to {end} UTC, {state}"
        )
    }
}

impl fmt::Display for GameSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let GameSummary {
            id,
            opponent,
            color,
            time_control,
            move_number,
            ..
        } = self;
        let mode = mode(self.rated);
        write!(
            f,
            "{id} as {color} against {opponent}, {time_control} {mode}, move {move_number}"
        )?;
        if let Some((ours, theirs)) = self.our_clock_ms.zip(self.their_clock_ms) {
            write!(f, ", {} s to {} s", ours / 1000, theirs / 1000)?;
        }
        self.eval
            .as_ref()
            .map_or(Ok(()), |eval| write!(f, ", {eval} for White"))
    }
}

fn mode(rated: bool) -> &'static str {
    if rated { "rated" } else { "casual" }
}
