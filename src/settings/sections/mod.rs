//! The sections of the settings, each with the limits of its values.

mod lichess;
mod monitoring;
mod opponents;
mod play;
mod talk;

pub use lichess::LichessSettings;
pub use monitoring::{LogSettings, StatusSettings};
pub use opponents::{ChallengeSettings, Filter, MatchmakingSettings};
pub use play::{
    CorrespondenceSettings, DrawResignSettings, EngineSettings, GameSettings, LevelSettings,
};
pub use talk::{ChatSettings, GreetingSettings};
