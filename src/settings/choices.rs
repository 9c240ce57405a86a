//! Values that settings choose among.

use crate::lichess::{Speed, TimeControl};
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// A closed set of names, matched in any letter case.
pub(super) trait Choice: Copy + fmt::Display + 'static {
    const ALL: &'static [(&'static str, Self)];
}

macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($variant),+ }

        impl Choice for $name {
            const ALL: &'static [(&'static str, Self)] = &[$(($text, Self::$variant)),+];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $text),+ })
            }
        }
    };
}

choice! {
    /// The kinds of time control that a bot may play, fastest first.
    Pace {
        Bullet = "bullet", Blitz = "blitz", Rapid = "rapid", Classical = "classical",
        Correspondence = "correspondence", Unlimited = "unlimited"
    }
}
choice! {
    /// Whether a game changes ratings.
    Mode { Casual = "casual", Rated = "rated" }
}
choice! {
    /// The shape of a log line.
    LogFormat { Text = "text", Json = "json" }
}
choice! {
    /// The least severe message that is logged.
    LogLevel { Error = "error", Warn = "warn", Info = "info", Debug = "debug", Trace = "trace" }
}

/// A clock that Lichess lets a bot ask for, written as `minutes+seconds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// Seconds at the start.
    pub base: u32,
    /// Seconds added after each move.
    pub increment: u32,
}

impl Pace {
    /// `None` for ultrabullet, which bots cannot play, and for a time control that we do not know.
    pub fn of(control: TimeControl) -> Option<Pace> {
        match control.speed() {
            _ if control == TimeControl::Unlimited => Some(Pace::Unlimited),
            Speed::UltraBullet | Speed::Unknown => None,
            Speed::Bullet => Some(Pace::Bullet),
            Speed::Blitz => Some(Pace::Blitz),
            Speed::Rapid => Some(Pace::Rapid),
            Speed::Correspondence if control.is_correspondence() => Some(Pace::Correspondence),
            Speed::Classical | Speed::Correspondence => Some(Pace::Classical),
        }
    }
}

impl Clock {
    pub fn pace(self) -> Option<Pace> {
        Pace::of(self.into())
    }
}

impl FromStr for Clock {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "a clock is minutes+seconds, such as 3+2 or 0.5+0";
        let (minutes, increment) = text.split_once('+').ok_or(SHAPE)?;
        let increment: u32 = increment.trim().parse().map_err(|_| SHAPE)?;
        let seconds = match minutes.trim() {
            "¼" | "1/4" => 15.0,
            "½" | "1/2" => 30.0,
            "¾" | "3/4" => 45.0,
            minutes => minutes.parse::<f64>().map_err(|_| SHAPE)? * 60.0,
        };
        let base = ([15, 30, 45, 90].into_iter())
            .chain((0..=10_800).step_by(60))
            .find(|&base| f64::from(base) == seconds)
            .ok_or("Lichess takes 0.25, 0.5, 0.75, 1.5 or a whole number of minutes up to 180")?;
        let clock = Clock { base, increment };
        if increment > 60 {
            Err("Lichess takes an increment of at most 60 seconds")
        } else if clock.pace().is_none() {
            Err("Lichess lets no bot play faster than 0.5+0")
        } else {
            Ok(clock)
        }
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", f64::from(self.base) / 60.0, self.increment)
    }
}

impl From<Clock> for TimeControl {
    fn from(clock: Clock) -> Self {
        TimeControl::Clock {
            limit: Duration::from_secs(clock.base.into()),
            increment: Duration::from_secs(clock.increment.into()),
        }
    }
}
