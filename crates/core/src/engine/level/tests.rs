use super::*;
use crate::{
    engine::{Control, Engine, Table},
    rules::{Position, RuleSet},
};

fn after(moves: &str) -> Game {
    Game::from_uci(Position::start(RuleSet::Lichess), moves).unwrap()
}

/// What a level plays with each of so many seeds.
fn plays(level: u8, game: &Game, limits: &Limits, seeds: u64) -> Vec<Move> {
    let mut engine = Engine::new(Table::new(1).unwrap());
    let play = |seed| {
        let limits = limits.clone().level(Level::new(level).unwrap(), seed);
        let report = engine.search(game, &limits, &Control::new(), |_| {});
        assert_eq!(report.lines.len(), limits.multi_pv.max(1));
        report.best_move().unwrap()
    };
    (0..seeds).map(play).collect()
}

#[test]
fn a_beginner_takes_back() {
    for moves in [
        "e2e4 b8c6 g1f3 e7e6 b1c3 f8e7 f1b5 a7a6 b5c6",
        "e2e4 e7e5 g1f3 b8c6 d2d4 e5d4 f3d4 c6d4",
        "d2d4 d7d5 c1g5 g8f6 g5f6",
    ] {
        let game = after(moves);
        let played = plays(1, &game, &Limits::default(), 200);
        let taken = played.iter().filter(|&&mv| is_recapture(&game, mv)).count();
        assert!(taken >= 170, "{taken} after {moves}");
    }
}

#[test]
fn a_beginner_overlooks_a_threat_of_mate_and_a_club_player_does_not() {
    let game = after("e2e4 e7e5 f1c4 b8c6 d1h5");
    let mated = |level, seeds| {
        let allows_mate = |mv: &Move| {
            let next = game.position().play(*mv).unwrap();
            let mut replies = next.legal_moves().into_iter();
            replies.any(|reply| next.play(reply).unwrap().is_checkmate())
        };
        let played = plays(level, &game, &Limits::default(), seeds);
        played.into_iter().filter(allows_mate).count()
    };
    assert!(mated(1, 40) >= 10);
    assert_eq!(mated(6, 10), 0);
}

#[test]
fn asking_for_more_lines_does_not_show_a_level_more_moves() {
    let game = after("e2e4 e7e5 f1c4 b8c6 d1h5");
    let limits = Limits::default().multi_pv(8);
    for (seed, mv) in (0..).zip(plays(1, &game, &limits, 20)) {
        let limits = Limits::default().level(Level::LOWEST, seed);
        let drawn = LevelCandidates::draw(&game, &limits, &Net::embedded()).unwrap();
        assert!(drawn.moves[..drawn.count].contains(&mv));
    }
}

#[test]
fn a_level_keeps_to_the_moves_that_it_is_given() {
    let game = after("e2e4 d7d5 e4d5");
    let search_moves = vec![game.position().parse_uci("h7h5").unwrap()];
    let limits = Limits {
        search_moves,
        ..Limits::default()
    };
    assert_eq!(plays(2, &game, &limits, 1), limits.search_moves);
}

#[test]
fn a_finished_game_has_no_move_at_any_level() {
    let (game, table) = (after("f2f3 e7e5 g2g4 d8h4"), Table::new(1).unwrap());
    let limits = Limits::default().level(Level::LOWEST, 0);
    let report = Engine::new(table).search(&game, &limits, &Control::new(), |_| {});
    assert_eq!(report.best_move(), None);
}

#[test]
fn only_near_equals_are_drawn_from_and_a_seen_mate_is_never_passed_up() {
    let second_picks = |scores: [Score; 2]| {
        let picks_second = |&seed: &u64| {
            let mut lines = scores.map(|score| Line {
                score,
                moves: Vec::new(),
            });
            sample_to_front(&mut lines, CHOICE_TEMPERATURE, seed);
            lines[0].score == scores[1]
        };
        (0..1000).filter(picks_second).count()
    };
    assert!((200..500).contains(&second_picks([0, -10].map(Score::Centipawns))));
    assert_eq!(second_picks([0, -200].map(Score::Centipawns)), 0);
    assert_eq!(second_picks([Score::Mate(2), Score::Centipawns(900)]), 0);
}

fn every_level() -> impl Iterator<Item = Level> {
    (0..=70).map(|tenths| Level::LOWEST.plus_tenths(tenths))
}

#[test]
fn a_level_reads_back_as_it_is_printed() {
    for level in every_level() {
        assert_eq!(level.to_string().parse(), Ok(level));
    }
    let printed = ["3", "3.0", "3.5", "7.9"].map(|text| text.parse::<Level>().unwrap().to_string());
    assert_eq!(printed, ["3", "3", "3.5", "7.9"]);
    for text in [
        "", "0", "0.9", "8.1", "3.55", "-3", "259", "NaN", "inf", "x",
    ] {
        assert_eq!(text.parse::<Level>(), Err(LevelError), "{text}");
    }
    assert_eq!(Level::FULL.plus_tenths(i8::MAX), Level::FULL);
    assert_eq!(Level::FULL.plus_tenths(i8::MIN), Level::LOWEST);
}

#[test]
fn every_step_up_overlooks_less_and_a_whole_level_has_its_own_handicap() {
    let handicaps = Vec::from_iter(every_level().map_while(Handicap::of));
    assert_eq!(handicaps.len(), 70);
    for (lower, higher) in handicaps.iter().zip(&handicaps[1..]) {
        assert!(higher.single_move_chance <= lower.single_move_chance);
        assert!(higher.candidates > lower.candidates && higher.nodes >= lower.nodes);
    }
    assert!(handicaps.iter().step_by(10).eq(&HANDICAPS[..7]));
}
