use super::judgement::{Evaluation, judge};
use super::*;
use crate::engine::Score::{self, Centipawns, Mate};
use crate::pgn::Reader;
use crate::rules::{Game, Position, RuleSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn game(moves: &str) -> Game {
    Game::from_uci(Position::start(RuleSet::Lichess), moves).unwrap()
}

/// Judges `game` by a score and a line in UCI for each position.
fn judge_with(game: &Game, script: &[(Score, &str)]) -> Review {
    let evaluations = game
        .positions()
        .iter()
        .zip(script)
        .map(|(&start, &(score, line))| {
            let line = Game::from_uci(start, line).unwrap().moves().to_vec();
            Evaluation { score, line }
        });
    judge(game, &Vec::from_iter(evaluations))
}

#[test]
fn a_move_is_marked_by_the_winning_chances_that_it_gives_away() {
    // White's score before 1. e4, and Black's after it.
    for (before, after, mark) in [
        (Centipawns(0), Centipawns(50), None),
        (Centipawns(0), Centipawns(60), Some(Mark::Inaccuracy)),
        (Centipawns(0), Centipawns(120), Some(Mark::Mistake)),
        (Centipawns(0), Centipawns(180), Some(Mark::Blunder)),
        (Centipawns(0), Centipawns(-500), None),
        (Centipawns(2000), Centipawns(-1200), None),
        (Centipawns(0), Mate(2), Some(Mark::Blunder)),
        (Centipawns(-2000), Mate(2), None),
        (Mate(2), Mate(-5), None),
        (Mate(1), Mate(0), None),
        (Mate(2), Centipawns(-2000), Some(Mark::Inaccuracy)),
        (Mate(2), Centipawns(0), Some(Mark::Blunder)),
    ] {
        let marked = |best| {
            let review = judge_with(&game("e2e4"), &[(before, best), (after, "")]);
            review.moves[0].mistake.as_ref().map(|mistake| mistake.mark)
        };
        assert_eq!(marked("d2d4"), mark, "{before} {after}");
        assert_eq!(marked("e2e4"), None);
    }
}

/// `text` holds the fool's mate, which is annotated by scripted scores.
fn annotate_fools_mate(text: &str) -> String {
    let raw = Reader::new(text.as_bytes()).next().unwrap().unwrap();
    let game = raw.replay().unwrap();
    let script = [
        (Centipawns(30), "e2e4 e7e5"),
        (Centipawns(40), "d7d5 d2d4 g8f6"),
        (Centipawns(75), "e2e4"),
        (Mate(1), "d8h4"),
        (Mate(0), ""),
    ];
    annotate(&raw, &game, &judge_with(&game, &script))
}

#[test]
fn a_persons_verdict_in_an_engines_words_is_kept() {
    let written = annotate_fools_mate(
        "[Annotator \"Coach\"] 1. f3 e5 2. g4?! { Inaccuracy. Nc3 was best. } (2. Nc3 d5) Qh4 0-1",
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
        "{ Intro } 1. f3! { [%eval -0.40] Inaccuracy. e4 was best. [%clk 0:01:00] } (1. e4 e5) \
         1... e5? { [%eval 0.75] Mistake. d5 was best. } (1... d5 2. d4 Nf6) \
         2. g4?? { [%eval #-1] Blunder. e4 was best. Blunder. I forgot. } (2. e4) \
         2... Qh4# { a ) b } 0-1"
    );
    assert_eq!(annotate_fools_mate(&written), written);
}

/// The movetext on one line.
fn movetext(pgn: &str) -> String {
    pgn.split_once("\n\n")
        .unwrap()
        .1
        .trim_end()
        .replace('\n', " ")
}

#[test]
fn the_users_variations_comments_and_marks_outlast_any_number_of_reviews() {
    let written = annotate_fools_mate(
        "[Variant \"zh\"] [Annotator \"Ann\"] (1.c4) 1. f3 $5 = e5? (1... d5) ({ or } 1... e6 { my plan }
         2. d4!! $14 (2.♘h3 ((2. a3)) -- 3. b3 { pass } (x)) d5) 2. g4 (see move 12) Qh4#!!! 0-1",
    );
    assert_eq!(
        movetext(&written),
        "1. f3 $5 $10 { [%eval -0.40] Inaccuracy. e4 was best. } (1. e4 e5) (1. c4) \
         1... e5 $2 { [%eval 0.75] Mistake. d5 was best. } (1... d5 2. d4 Nf6) (1... d5) \
         ({ or } 1... e6 { my plan } 2. d4!! $14 (2. Nh3 { -- 3. b3 pass (x) } (2. a3)) 2... d5) \
         2. g4?? { [%eval #-1] Blunder. e4 was best. (see move 12) } (2. e4) 2... Qh4# { !!! } 0-1"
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
    assert_eq!(blunder.mistake.as_ref().unwrap().mark, Mark::Blunder);
    assert_eq!(one[2].moves[7].eval, Some(Centipawns(0)));
}
