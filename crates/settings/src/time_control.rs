//! Time controls as the settings name them: by speed category, or as `minutes+seconds`.

use dropmate_lichess::{Speed, TimeControl};
use serde::Deserialize;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// Lichess's speeds that a bot may play, fastest first, with unlimited games as one of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SpeedCategory {
    Bullet,
    Blitz,
    Rapid,
    Classical,
    Correspondence,
    Unlimited,
}

impl SpeedCategory {
    pub(super) const NAMES: [&str; 6] = [
        "bullet",
        "blitz",
        "rapid",
        "classical",
        "correspondence",
        "unlimited",
    ];

    /// `None` for ultrabullet, which bots cannot play, and for a time control that we do not know.
    pub fn of(control: TimeControl) -> Option<Self> {
        match control.speed() {
            _ if control == TimeControl::Unlimited => Some(Self::Unlimited),
            Speed::UltraBullet | Speed::Unknown => None,
            Speed::Bullet => Some(Self::Bullet),
            Speed::Blitz => Some(Self::Blitz),
            Speed::Rapid => Some(Self::Rapid),
            Speed::Correspondence if control.is_correspondence() => Some(Self::Correspondence),
            Speed::Classical | Speed::Correspondence => Some(Self::Classical),
        }
    }
}

/// An entry of `challenge.time_controls`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged)]
pub enum TimeControlFilter {
    Speed(SpeedCategory),
    Clock(ClockSetting),
}

impl TimeControlFilter {
    pub fn matches(self, control: TimeControl) -> bool {
        match self {
            Self::Speed(speed) => SpeedCategory::of(control) == Some(speed),
            Self::Clock(clock) => control == clock.into(),
        }
    }

    pub fn speed_category(self) -> Option<SpeedCategory> {
        match self {
            Self::Speed(speed) => Some(speed),
            Self::Clock(clock) => clock.speed_category(),
        }
    }
}

/// A clock that Lichess lets a bot ask for, written as `minutes+seconds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct ClockSetting {
    /// Seconds at the start.
    pub base: u32,
    /// Seconds added after each move.
    pub increment: u32,
}

impl ClockSetting {
    pub fn speed_category(self) -> Option<SpeedCategory> {
        SpeedCategory::of(self.into())
    }
}

impl FromStr for ClockSetting {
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
        let clock = ClockSetting { base, increment };
        if increment > 60 {
            Err("Lichess takes an increment of at most 60 seconds")
        } else if clock.speed_category().is_none() {
            Err("Lichess lets no bot play faster than 0.5+0")
        } else {
            Ok(clock)
        }
    }
}

impl TryFrom<String> for ClockSetting {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for ClockSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", f64::from(self.base) / 60.0, self.increment)
    }
}

impl From<ClockSetting> for TimeControl {
    fn from(clock: ClockSetting) -> Self {
        TimeControl::Clock {
            limit: Duration::from_secs(clock.base.into()),
            increment: Duration::from_secs(clock.increment.into()),
        }
    }
}
