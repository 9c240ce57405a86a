//! A level's number, and how it is written.

use std::{fmt, str::FromStr};

use serde_core::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

/// A playing strength from 1 to 8 in steps of a tenth. Level 8 is full strength and the default.
///
/// It is printed, parsed and serialized as a number, such as `3` or `3.5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level {
    tenths: u8,
}

/// The error for a number or a text that is not a [`Level`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a level is a number from 1 to 8, in steps of 0.1")]
pub struct LevelError;

impl Level {
    /// Level 1.
    pub const LOWEST: Level = Level { tenths: 10 };
    /// No handicap.
    pub const FULL: Level = Level { tenths: 80 };

    /// The whole level with this number, from 1 to 8.
    pub const fn new(number: u8) -> Option<Level> {
        match number {
            1..=8 => Some(Level {
                tenths: 10 * number,
            }),
            _ => None,
        }
    }

    /// The level's number, rounded down.
    pub fn get(self) -> u8 {
        self.tenths / 10
    }

    /// The level this many tenths higher, but no further than 1 or 8.
    #[must_use]
    pub fn plus_tenths(self, tenths: i8) -> Level {
        let sum = self.tenths.saturating_add_signed(tenths);
        Level { tenths: sum }.clamp(Level::LOWEST, Level::FULL)
    }
}

impl Default for Level {
    fn default() -> Level {
        Level::FULL
    }
}

impl From<Level> for f64 {
    fn from(level: Level) -> f64 {
        f64::from(level.tenths) / 10.0
    }
}

impl TryFrom<f64> for Level {
    type Error = LevelError;

    fn try_from(number: f64) -> Result<Level, LevelError> {
        let tenths = (10.0 * number).round() as u8;
        let nearest = Level { tenths }.clamp(Level::LOWEST, Level::FULL);
        let is_exact = (f64::from(nearest) - number).abs() < 1e-9;
        is_exact.then_some(nearest).ok_or(LevelError)
    }
}

impl FromStr for Level {
    type Err = LevelError;

    fn from_str(text: &str) -> Result<Level, LevelError> {
        text.parse::<f64>().map_err(|_| LevelError)?.try_into()
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f64::from(*self).fmt(f)
    }
}

impl Serialize for Level {
    /// A whole level is an integer, since JSON would print a float as `3.0`.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.tenths.is_multiple_of(10) {
            serializer.serialize_u8(self.get())
        } else {
            serializer.serialize_f64((*self).into())
        }
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Level, D::Error> {
        Level::try_from(f64::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
