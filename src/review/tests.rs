use super::deepening::{Deepening, SearchStage};
use super::judgement::judge;
use super::tree::Tree;
use super::*;
use crate::engine::Score::{self, Centipawns, Mate};
use crate::pgn::Reader;
use crate::rules::{Color, Game, Position, RuleSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const SCHOLARS_MATE: &str = "e2e4 e7e5 f1c4 b8c6 d1h5 g8f6 h5f7";

fn game(moves: &str) -> Game {
    Game::from_uci(Position::start(RuleSet::Lichess), moves).unwrap()
}

/// Judges `game` by the score and the line, in UCI, of each position's best alternative.
fn judge_with(game: &Game, script: &[(Score, &str)]) -> Review {
    let mut tree = Tree::new(game);
    for (ply, &(score, line)) in script.iter().enumerate() {
        let line = Game::from_uci(game.positions()[ply], line).unwrap();
        let moves = line.moves().to_vec();
        tree.alternatives[ply] = Some(ScoredLine { score, moves });
    }
    judge(&tree, DEFAULT_NODES)
}

#[test]
fn a_move_is_marked_by_the_winning_chances_that_it_gives_away_or_by_a_mate() {
    // The scores of 1. d4 for White, and of Black's best reply to 1. e4.
    for (other, reply, verdict) in [
        (Centipawns(0), Centipawns(230), ""),
        (Centipawns(0), Centipawns(250), "?! Inaccuracy."),
        (Centipawns(0), Centipawns(390), "? Mistake."),
        (Centipawns(0), Centipawns(540), "?? Blunder."),
        (Centipawns(0), Centipawns(-500), ""),
        (Centipawns(3000), Centipawns(-2000), ""),
        (Centipawns(0), Mate(2), "?? Blunder. Allows mate in 2."),
        (Centipawns(-4000), Mate(1), "? Mistake. Allows mate in 1."),
        (
            Centipawns(-4000),
            Mate(5),
            "?! Inaccuracy. Allows mate in 5.",
        ),
        (Centipawns(-4000), Mate(9), ""),
        (Mate(-3), Mate(1), ""),
        (Mate(2), Mate(-4), ""),
        (Mate(1), Mate(-9), "? Mistake. Missed mate in 1."),
        (Mate(3), Centipawns(-4000), "? Mistake. Missed mate in 3."),
        (Mate(9), Centipawns(0), "?? Blunder. Missed mate in 9."),
        (
            Mate(2),
            Mate(1),
            "?? Blunder. Missed mate in 2. Allows mate in 1.",
        ),
    ] {
        let review = judge_with(&game("e2e4"), &[(other, "d2d4"), (reply, "e7e5")]);
        let said = (review.moves[0].mistake.as_ref())
            .map(|mistake| format!("{} {}", mistake.mark.suffix(), mistake.headline()));
        assert_eq!(said.unwrap_or_default(), verdict, "{other} {reply}");
    }
}

#[test]
fn a_deeper_review_trusts_a_smaller_loss() {
    let verdict = Verdict::new(Centipawns(0), Centipawns(-200));
    let marks = [1, DEFAULT_NODES, 10 * DEFAULT_NODES].map(|nodes| verdict.mark(nodes));
    assert_eq!(marks, [None, None, Some(Mark::Inaccuracy)]);
}

/// The scholar's mate, with Black's alternatives scoring so and White's far less than the game.
fn scholars_mate(black: [i32; 3]) -> (Game, Review) {
    let script = (0..7).map(|ply| match ply % 2 {
        0 => (Centipawns(-5000), "a2a3"),
        _ => (Centipawns(black[ply / 2]), "a7a6"),
    });
    let game = game(SCHOLARS_MATE);
    let review = judge_with(&game, &Vec::from_iter(script));
    (game, review)
}

#[test]
fn the_turning_point_is_the_graphs_largest_fall_from_a_sound_position() {
    for (black, advice) in [
        ([-40, -40, -900], Some("2... Nc6; 2... a6 would have held.")),
        ([-40, -40, -40], Some("3... Nf6; 3... a6 would have held.")),
        (
            [2000, -200, -200],
            Some("1... e5; 1... a6 would have held."),
        ),
        ([-500, -900, -900], None),
    ] {
        let (game, review) = scholars_mate(black);
        let point = review.turning_point(&game, Color::Black);
        let expected = advice.map(|it| format!("The game turned at {it}"));
        assert_eq!(point.and_then(|it| it.describe(&game)), expected);
        let studied = review.ply_to_study(&game, Color::Black).unwrap();
        assert!(point.is_none_or(|point| point.ply == studied));
        assert!(review.moves[studied].mistake.is_some());
        assert_eq!(review.turning_point(&game, Color::White), None);
    }
}

#[test]
fn a_mistake_that_the_opponent_gave_back_is_no_turning_point() {
    let game = game("e2e4 e7e5 g1f3 b8c6");
    let script = |last| {
        let scores = [0, 0, 2000, 0, last].map(Centipawns);
        Vec::from_iter(scores.into_iter().zip(["a2a3", "a7a6"].into_iter().cycle()))
    };
    let turned = |last| judge_with(&game, &script(last)).turning_point(&game, Color::Black);
    assert_eq!(turned(400).map(|point| point.ply), Some(3));
    assert_eq!(turned(0), None);
}

#[test]
fn only_the_positions_of_a_doubtful_mark_are_searched_deeply() {
    use SearchStage::{Check, Full};
    let game = game("e2e4 e7e5 g1f3 b8c6 f1c4");
    // What 2. Nf3 loses at each effort, and the searches after the scan. Its score comes from
    // the last position, since every later move was the best.
    for (losses, expected) in [
        ([0, 0, 0], &[][..]),
        ([300, 0, 0], &[(2, Check), (5, Check)]),
        (
            [300, 300, 300],
            &[(2, Check), (5, Check), (2, Full), (5, Full)],
        ),
    ] {
        let (mut analysis, mut deeper) = (Deepening::new(&game, DEFAULT_NODES), Vec::new());
        while let round @ [_, ..] = &analysis.pending()[..] {
            for &(ply, effort) in round {
                let score = Centipawns(match ply {
                    2 => losses[effort as usize],
                    5 => 0,
                    _ => -1000,
                });
                let moves = game.positions()[ply].legal_moves()[..1].to_vec();
                analysis.record(ply, effort, Some(ScoredLine { score, moves }));
                deeper.extend((effort > SearchStage::Scan).then_some((ply, effort)));
            }
        }
        assert_eq!(deeper, expected);
    }
}

/// `text` holds the fool's mate, which is annotated by scripted scores.
fn annotate_fools_mate(text: &str) -> String {
    let raw = Reader::new(text.as_bytes()).next().unwrap().unwrap();
    let game = raw.replay().unwrap();
    let script = [
        (Centipawns(40), "e2e4 e7e5"),
        (Centipawns(210), "d7d5 d2d4 g8f6"),
        (Centipawns(210), "e2e4"),
        (Centipawns(0), "a7a6"),
    ];
    annotate(&raw, &game, &judge_with(&game, &script))
}

#[test]
fn a_persons_verdict_in_an_engines_words_is_kept() {
    let written = annotate_fools_mate(
        "[Variant \"zh\"] [Annotator \"Coach\"] 1. f3 e5 2. g4?! { Inaccuracy. Nc3 was best. } (2. Nc3 d5) Qh4 0-1",
    );
    let text = written.replace('\n', " ");
    for part in ["2. g4?!", "Inaccuracy. Nc3 was best.", "(2. Nc3 d5)"] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    assert_eq!(annotate_fools_mate(&written), written);
}

#[test]
fn a_review_replaces_earlier_analysis_and_keeps_the_rest() {
    let written = annotate_fools_mate(
        "[white \"A\u{1b}[2J \\\"\"] [Variant \"zh\"] [Result \"?\"] [ECO \"A00\"] {Intro}
         1. f3! {[%eval 9.9] [%clk 0:01:00]} e5 { (0.1 → 0.9) Mistake. Best move was a6. } (1... a6)
         2. g4 {Blunder. I forgot.} Qh4 ; a } b\n0-1",
    );
    let (tags, movetext) = written.split_once("\n\n").unwrap();
    for tag in [
        r#"[White "A [2J \""]"#,
        r#"[Variant "Crazyhouse"]"#,
        r#"[Result "0-1"]"#,
        r#"[ECO "A00"]"#,
    ] {
        assert!(tags.lines().any(|line| line == tag), "{tag} in {tags}");
    }
    assert_eq!(
        movetext.trim_end().replace('\n', " "),
        "{ White's play: 1 blunder, 1 inaccuracy, 1 mate allowed. Black's play: 1 mistake. \
         The game turned at 2. g4; 2. e4 would have held. Intro } \
         1. f3! { [%eval -2.10] Inaccuracy. e4 was best. Punished by d5 d4 Nf6. [%clk 0:01:00] } (1. e4 e5) \
         1... e5? { [%eval 2.10] Mistake. d5 was best. Punished by e4. } (1... d5 2. d4 Nf6) \
         2. g4?? { [%eval #-1] Blunder. Allows mate in 1. e4 was best. Punished by Qh4#. Blunder. I forgot. } (2. e4) \
         2... Qh4# { a ) b } 0-1"
    );
    assert_eq!(annotate_fools_mate(&written), written);
}

/// The movetext after the summary, on one line.
fn movetext(pgn: &str) -> String {
    pgn.split_once('}').unwrap().1.trim().replace('\n', " ")
}

#[test]
fn the_users_variations_comments_and_marks_outlast_any_number_of_reviews() {
    let written = annotate_fools_mate(
        "[Variant \"zh\"] [Annotator \"Ann\"] (1.c4) 1. f3 $5 = e5? (1... d5) ({ or } 1... e6 { my plan }
         2. d4!! $14 (2.♘h3 ((2. a3)) -- 3. b3 { pass } (x)) d5) 2. g4 (see move 12) Qh4#!!! 0-1",
    );
    assert_eq!(
        movetext(&written),
        "1. f3 $5 $10 { [%eval -2.10] Inaccuracy. e4 was best. Punished by d5 d4 Nf6. } (1. e4 e5) (1. c4) \
         1... e5 $2 { [%eval 2.10] Mistake. d5 was best. Punished by e4. } (1... d5 2. d4 Nf6) (1... d5) \
         ({ or } 1... e6 { my plan } 2. d4!! $14 (2. Nh3 { -- 3. b3 pass (x) } (2. a3)) 2... d5) \
         2. g4?? { [%eval #-1] Blunder. Allows mate in 1. e4 was best. Punished by Qh4#. (see move 12) } (2. e4) 2... Qh4# { !!! } 0-1"
    );
    assert!(written.contains("[Annotator \"Ann, dropmate "), "{written}");
    assert_eq!(annotate_fools_mate(&written), written);
}

#[test]
fn a_review_that_finds_no_mistake_takes_back_only_what_the_last_one_added() {
    let users = "1. f3! e5? (1... d5) 2. g4 { Oh. } Qh4# 0-1";
    let reviewed = annotate_fools_mate(&format!("[Variant \"zh\"] {users}"));
    let edited = reviewed.replace("(2. e4)", "(2. e4 { I see })");
    let raw = Reader::new(edited.as_bytes()).next().unwrap().unwrap();
    let nothing = MoveReview {
        eval: None,
        verdict: Verdict::new(Centipawns(0), Centipawns(0)),
        mistake: None,
    };
    let moves = vec![nothing; 4];
    assert_eq!(
        movetext(&annotate(&raw, &raw.replay().unwrap(), &Review { moves })),
        "1. f3! e5 $2 (1... d5) 2. g4 { Oh. } (2. e4 { I see }) 2... Qh4# 0-1"
    );
}

#[test]
fn the_engine_finds_a_mate_allowed_and_the_same_on_any_number_of_threads() {
    let mated = game("e2e4 e7e5 f1c4 b8c6 a2a3 a7a6 d1h5 g8f6 h5f7");
    let drawn = game(&"g1f3 g8f6 f3g1 f6g8 ".repeat(2));
    let (games, searched) = ([&mated, &game(""), &drawn], AtomicUsize::new(0));
    let [one, three] = [1, 3].map(|threads| {
        let count = || _ = searched.fetch_add(1, Relaxed);
        Analyser::new(2000, threads)
            .unwrap()
            .review(&games, count)
            .unwrap()
    });
    assert_eq!(one, three);
    assert_eq!(searched.into_inner(), 2 * (10 + 1 + 9));

    let [.., blunder, mate] = &one[0].moves[..] else {
        panic!("{one:?}");
    };
    assert_eq!((blunder.eval, mate.eval), (Some(Mate(1)), None));
    let mistake = blunder.mistake.as_ref().unwrap();
    assert_eq!(
        (mistake.mark, mistake.allowed_mate),
        (Mark::Blunder, Some(1))
    );
    assert_eq!(mistake.refutation, mated.moves()[8..]);
    assert_eq!(analyse(&mated, 2000, search_now).as_ref(), Some(&one[0]));
    assert_eq!(one[2].moves[7].eval, Some(Centipawns(0)));
}

#[test]
fn a_search_that_gives_up_gives_no_review() {
    let game = game(SCHOLARS_MATE);
    assert_eq!(analyse(&game, 100, |_, _, _| None), None);
    let give_up = |_: &mut _, _: &_, _: &_| None;
    let mut analyser = Analyser::new(100, 2).unwrap();
    assert!(analyser.review_with(&[&game], || {}, give_up).is_err());
}

#[test]
fn a_very_long_game_gets_fewer_nodes_in_the_background() {
    assert_eq!(background_nodes(&game(SCHOLARS_MATE)), DEFAULT_NODES);
    let long = game(&"g1f3 g8f6 f3g1 f6g8 ".repeat(100));
    assert!(background_nodes(&long) < DEFAULT_NODES / 2);
}

#[test]
fn a_study_pays_for_its_review_and_takes_its_turning_point() {
    use crate::engine::book::{Study, StudyResult};
    let (game, mut spent) = (game(SCHOLARS_MATE), 0);
    let mut study = Study::new(&game, Color::Black, StudyResult::Lost).unwrap();
    let extensions = plan_extensions(&mut study, 400_000, 10_000, |engine, game, limits| {
        search_now(engine, game, limits).inspect(|report| spent += report.nodes)
    });
    let total = spent + extensions.iter().sum::<u64>();
    assert!(
        spent > 0 && (299_000..=300_000).contains(&total),
        "{spent} {total}"
    );
    assert!(format!("{study:?}").contains("turning_point: Some(5)"));
    assert_eq!(
        plan_extensions(&mut study, 400_000, 10_000, |_, _, _| None),
        [0; 0]
    );
}
