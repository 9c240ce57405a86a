//! When to accept a takeback.

use dropmate_settings::GameSettings;

/// Whether to grant a takeback in a game where `granted` have been given so far.
pub fn accepts(settings: &GameSettings, rated: bool, granted: u32) -> bool {
    !rated && granted < settings.max_takebacks_accepted
}

#[cfg(test)]
mod tests {
    use super::*;
    use dropmate_settings::Settings;

    #[test]
    fn the_allowance_runs_out_and_never_covers_rated_games() {
        let two = Settings::with("game.max_takebacks_accepted = 2").game;
        assert_eq!(
            [0, 1, 2].map(|n| accepts(&two, false, n)),
            [true, true, false]
        );
        assert!(!accepts(&two, true, 0));
        assert!(!accepts(&Settings::with("").game, false, 0));
    }
}
