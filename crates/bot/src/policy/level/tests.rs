use super::*;
use crate::scoresheet::finished_game;
use dropmate_core::rules::{Color, Game};
use dropmate_settings::Settings;

fn level(number: f64) -> Level {
    number.try_into().unwrap()
}

fn fixed(number: f64) -> GameLevel {
    GameLevel::fixed(level(number))
}

fn auto(number: f64) -> GameLevel {
    GameLevel::auto(level(number))
}

fn won_at(number: f64) -> LevelEvent {
    let (level, has_won) = (level(number), true);
    LevelEvent::Finished { level, has_won }
}

/// What is remembered after these events of Ann's.
fn remembering(events: &[LevelEvent]) -> LevelChoices {
    let (settings, mut levels) = (Settings::with("").levels, LevelChoices::default());
    (events.iter()).for_each(|&event| levels.apply(&settings, "ann", event));
    levels
}

fn casual_start(levels: &LevelChoices, toml: &str, user: Option<&str>) -> GameLevel {
    levels.at_start(&Settings::with(toml).levels, false, true, user)
}

#[test]
fn each_person_starts_at_their_own_level() {
    let levels = remembering(&[LevelEvent::Chose(fixed(3.5)), LevelEvent::Returned]);
    assert_eq!(casual_start(&levels, "", Some("ann")), fixed(3.5));
    assert_eq!(casual_start(&levels, "", Some("bob")), fixed(8.0));
    assert_eq!(
        casual_start(&levels, "levels.default = 2", None),
        fixed(2.0)
    );
}

#[test]
fn rated_games_and_bots_always_meet_full_strength() {
    let settings = Settings::with("levels.default = 'auto'").levels;
    let levels = remembering(&[LevelEvent::Chose(auto(3.0))]);
    for (rated, is_human) in [(true, true), (false, false)] {
        assert_eq!(
            levels.at_start(&settings, rated, is_human, Some("ann")),
            fixed(8.0)
        );
    }
}

#[test]
fn without_the_command_only_the_default_counts() {
    let mut levels = remembering(&[LevelEvent::Chose(fixed(2.0))]);
    let toml = "levels = { default = 5, enabled = false }";
    assert_eq!(casual_start(&levels, toml, Some("ann")), fixed(5.0));
    let toml = "levels = { default = 'auto', enabled = false }";
    assert_eq!(casual_start(&levels, toml, Some("ann")), auto(2.0));
    levels.apply(&Settings::with(toml).levels, "ann", won_at(2.0));
    assert_eq!(casual_start(&levels, toml, Some("ann")), auto(3.0));
}

#[test]
fn an_automatic_default_follows_all_but_anonymous_players() {
    let (levels, toml) = (remembering(&[won_at(3.0)]), "levels.default = 'auto'");
    let starts = [Some("ann"), Some("bob"), None].map(|user| casual_start(&levels, toml, user));
    assert_eq!(starts, [auto(4.0), auto(3.0), fixed(3.0)]);
}

#[test]
fn auto_starts_from_a_lower_level_and_is_not_reset_by_being_chosen_again() {
    let chosen = |levels: &LevelChoices, current| {
        levels.resolve(LevelChoice::Auto, Some("ann"), Some(level(current)))
    };
    assert_eq!(chosen(&remembering(&[]), 5.5), auto(5.5));
    assert_eq!(chosen(&remembering(&[]), 8.0), auto(3.0));
    let again = LevelEvent::Chose(auto(5.5));
    assert_eq!(
        chosen(&remembering(&[again, won_at(5.5), again]), 2.0),
        auto(6.5)
    );
}

#[test]
fn a_game_that_ends_late_does_not_undo_a_fixed_choice() {
    let events = [auto(3.0), fixed(6.0)].map(LevelEvent::Chose);
    let levels = remembering(&[events[0], events[1], won_at(3.0)]);
    assert_eq!(levels.remembered(Some("ann")), Some(fixed(6.0)));
}

#[test]
fn only_a_decisive_game_of_the_persons_own_counts() {
    // We are White, and our last score is a mate.
    let counted = |change: fn(&mut Scoresheet)| {
        let mut sheet = finished_game();
        change(&mut sheet);
        counted_win(&sheet)
    };
    assert_eq!(
        counted(|it| (it.hints, it.level_since) = (2, 10)),
        Some(false)
    );
    assert_eq!(counted(|it| it.winner = Some(Color::Black)), Some(true));
    assert_eq!(counted(|it| it.status = Status::Left), Some(false));
    let changes: [fn(&mut Scoresheet); 6] = [
        |it| it.hints = 3,
        |it| it.level_since = 11,
        |it| (it.status, it.winner) = (Status::Draw, None),
        |it| (it.status, it.winner) = (Status::Aborted, None),
        |it| it.game = Game::new(*it.game.position()).into(),
        |it| (it.status, it.notes) = (Status::Left, it.notes[..12].to_vec().into()),
    ];
    assert_eq!(changes.map(counted), [None; 6]);
}

#[test]
fn each_name_gets_past_the_servers_flood_check_after_any_other() {
    for (number, name) in (1..).zip(NAMES) {
        assert_eq!(parse(name), Level::new(number).map(LevelChoice::Fixed));
        let earlier = &NAMES[..usize::from(number) - 1];
        assert!((earlier.iter()).all(|other| strsim::levenshtein(name, other) > 1));
    }
}

#[test]
fn the_memory_is_bounded_and_keeps_those_who_come_back() {
    let settings = Settings::with("").levels;
    let mut levels = remembering(&[LevelEvent::Chose(fixed(2.0))]);
    for number in 0..MAX_REMEMBERED {
        levels.apply(&settings, "ann", LevelEvent::Returned);
        levels.apply(
            &settings,
            &number.to_string(),
            LevelEvent::Chose(fixed(4.0)),
        );
    }
    assert_eq!(levels.chosen.len(), MAX_REMEMBERED);
    let known = ["ann", "0", "1"].map(|user| levels.remembered(Some(user)).is_some());
    assert_eq!(known, [true, false, true]);
}
