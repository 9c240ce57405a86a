use std::collections::HashSet;

use super::{
    Stakes::{Casual, Rated},
    backup::IncrementalBackup,
    effort::Effort,
    entry::BookMove,
    *,
};
use crate::{
    engine::{Control, Engine, Limits, Line, Report, Score, Table},
    rules::{Color, Move},
};

fn line(moves: &str) -> Game {
    Game::from_uci(start(), moves).unwrap()
}

/// A book from rows such as `e2e4 | e7e5:-20 d7d5:-50`.
fn book(rows: &[&str]) -> Book {
    with_searches(Book::default(), Effort::study(MIN_SOUND_NODES), rows)
}

fn grown(book: Book, nodes: u64, rows: &[&str]) -> Book {
    with_searches(book, Effort::growth(nodes, nodes >= MIN_SOUND_NODES), rows)
}

fn grower(roots: Vec<Root>, nodes: u64) -> Grower {
    Grower {
        roots,
        nodes,
        is_sound: false,
    }
}

fn with_searches(mut book: Book, effort: Effort, rows: &[&str]) -> Book {
    for row in rows {
        let (moves, choices) = row.split_once('|').unwrap();
        let line = line(moves);
        let choice = |text: &str| {
            let (mv, score) = text.split_once(':').unwrap();
            BookMove::new(line.position().parse_uci(mv).unwrap(), score.parse().ok())
        };
        let entry = BookEntry {
            coverage: Coverage::Searched(3),
            effort,
            moves: choices.split_whitespace().map(choice).collect(),
            used: 0,
        };
        book.store(&line, &entry);
    }
    book
}

/// `top`'s own layer, over `base` as the built-in one.
fn laid_over(base: &Book, top: &Book) -> Book {
    let base = Book {
        base: Packed::checked(base.to_bytes().leak()).unwrap(),
        ..Book::default()
    };
    base.with_bytes(&top.to_bytes()).unwrap()
}

fn values(book: &Book, moves: &str) -> String {
    let candidates = book.candidates(line(moves).position());
    let show = |known: &Candidate| format!("{}:{}", known.mv, known.value);
    candidates.iter().map(show).collect::<Vec<_>>().join(" ")
}

fn first_moves(book: &Book, variety: Variety) -> String {
    let chosen = (0..100).filter_map(|seed| book.choose(&start(), variety, seed));
    let moves: std::collections::BTreeSet<_> =
        chosen.map(|line| line.moves[0].to_string()).collect();
    Vec::from_iter(moves).join(" ")
}

fn searcher() -> impl FnMut(&Game, &Limits) -> Option<Report> {
    let mut engine = Engine::new(Table::new(1).unwrap());
    move |game, limits| Some(engine.search(game, limits, &Control::new(), |_| {}))
}

/// A search that finds every move equally good, and so changes no value.
fn white_leads_by_50(game: &Game, limits: &Limits) -> Option<Report> {
    let score = Score::Centipawns([50, -50][game.position().turn() as usize]);
    let moves = game.position().legal_moves().into_iter();
    let lines = moves.take(limits.multi_pv).map(|mv| Line {
        score,
        moves: vec![mv],
    });
    Some(Report {
        lines: lines.collect(),
        ..Report::default()
    })
}

fn study(book: &mut Book, moves: &str, us: Color, result: StudyResult) -> Study {
    let (study, mut search) = (Study::new(&line(moves), us, result).unwrap(), searcher());
    study.scan(book, 40_000, &mut search).unwrap();
    study.record(book, Rated);
    for nodes in Study::extensions(10_000, 500) {
        study.extend(book, nodes, &mut search);
    }
    study
}

const SCHOLARS_MATE: &str = "e2e4 e7e5 f1c4 b8c6 d1h5 g8f6 h5f7";

#[test]
fn the_built_in_book_is_sound_small_and_backed_up() {
    let bytes = include_bytes!("dropmate.book");
    assert!(bytes.len() <= MAX_BUILT_IN_BYTES);
    let alone = Book::default().with_bytes(bytes).unwrap();
    assert_eq!(
        Graph::of(&alone).keys().count(),
        Book::built_in().built_in_positions()
    );
    let stored = Book::built_in();
    assert!((alone.own.keys()).all(|&key| alone.value(key) == stored.value(key)));
}

#[test]
fn every_first_move_has_an_answer() {
    for mv in start().legal_moves() {
        let position = start().play(mv).unwrap();
        assert!(
            Book::built_in()
                .choose(&position, Variety::Tight, 1)
                .is_some(),
            "{mv}"
        );
    }
}

#[test]
fn seeds_lead_through_the_built_in_book_along_several_lines() {
    let walk = |seed| {
        let mut game = line("");
        while let BookProbe::Play(line) = Book::built_in().probe(&game, Variety::Wide, seed, &[]) {
            game.play(line.moves[0]).unwrap();
        }
        game.moves().to_vec()
    };
    let lines: HashSet<_> = (0..200).map(walk).collect();
    assert!(
        lines.len() >= 10 && lines.iter().all(|line| line.len() >= 2),
        "{lines:?}"
    );
}

#[test]
fn a_refutation_is_backed_up_through_every_move_order() {
    let book = book(&[
        "| g1f3:50 b1c3:45 e2e4:10",
        "g1f3 | d7d5:-50",
        "b1c3 | d7d5:-45",
        "g1f3 d7d5 | b1c3:50 h2h3:-70",
        "b1c3 d7d5 | g1f3:45 h2h3:-90",
        "g1f3 d7d5 b1c3 | d5d4:200",
    ]);
    assert_eq!(values(&book, ""), "e2e4:10 g1f3:-70 b1c3:-90");
}

#[test]
fn a_cycle_is_a_draw_unless_a_side_gains_by_leaving_it() {
    let root_value = |white: i16, black: i16| {
        let book = book(&[
            &format!("| g1f3:70 e2e4:{white}"),
            "g1f3 | g8f6:-70",
            "g1f3 g8f6 | f3g1:70",
            &format!("g1f3 g8f6 f3g1 | f6g8:-70 e7e5:{black}"),
        ]);
        book.value(start().key()).unwrap()
    };
    let exits = [(-30, -30), (30, -30), (-30, 20), (-30, 90)];
    assert_eq!(
        exits.map(|(white, black)| root_value(white, black)),
        [0, 30, -20, -30]
    );
}

#[test]
fn a_wide_choice_gives_away_more_than_a_tight_one() {
    let book = book(&["| e2e4:50 d2d4:40 g1f3:39 b1c3:9"]);
    assert_eq!(first_moves(&book, Variety::Tight), "d2d4 e2e4");
    assert_eq!(first_moves(&book, Variety::Wide), "d2d4 e2e4 g1f3");
}

#[test]
fn growth_follows_few_of_our_moves_and_many_of_the_opponents() {
    let grown = |us| {
        let mut book = book(&["| e2e4:50 d2d4:5 g1f3:0"]);
        book.own
            .values_mut()
            .for_each(|entry| entry.coverage = Coverage::Searched(6));
        let roots = vec![Root {
            line: line(""),
            us,
            chance: 1.0,
        }];
        let grower = grower(roots, 1000);
        (0..15).for_each(|_| grower.step(&mut book, white_leads_by_50).unwrap());
        ["e2e4", "d2d4", "g1f3"].map(|mv| book.coverage(line(mv).position()))
    };
    assert_eq!(
        grown(Color::White),
        [Some(Coverage::Searched(6)), None, None]
    );
    assert!(
        grown(Color::Black)
            .iter()
            .all(|coverage| *coverage >= Some(Coverage::Searched(3)))
    );
}

#[test]
fn growth_follows_a_refuted_move_that_looks_good_to_an_opponent() {
    let mut book = book(&["| e2e4:50 d2d4:50 g1f3:0", "d2d4 | d7d5:200"]);
    book.link(&line("")).coverage = Coverage::Searched(6);
    let [_, as_black] = Root::for_both_sides(line(""), 1.0);
    let grower = grower(vec![as_black], 1000);
    (0..2).for_each(|_| grower.step(&mut book, white_leads_by_50).unwrap());
    assert!(book.coverage(line("d2d4 d7d5").position()).is_some());
}

#[test]
fn a_position_whose_moves_have_all_fallen_is_searched_for_more() {
    let mut book = book(&["| e2e4:50", "e2e4 | d7d5:100"]);
    let roots = vec![Root {
        line: line(""),
        us: Color::White,
        chance: 1.0,
    }];
    grower(roots, 2000).step(&mut book, searcher()).unwrap();
    assert!(book.candidates(&start()).len() >= 6);
}

#[test]
fn a_lost_game_is_left_before_the_end_whatever_lies_under_the_learnt_book() {
    let mut learnt = Book::clone(&Book::built_in());
    let study = study(&mut learnt, SCHOLARS_MATE, Color::Black, StudyResult::Lost);
    let fond_of_it = book(&[
        "e2e4 | e7e5:900 d7d5:0",
        "e2e4 e7e5 f1c4 | b8c6:900 g8f6:0",
        "e2e4 e7e5 f1c4 b8c6 d1h5 | g8f6:900",
    ]);
    let blunder = line("e2e4 e7e5 f1c4 b8c6 d1h5");
    for book in [
        &learnt,
        &laid_over(&Book::default(), &learnt),
        &laid_over(&fond_of_it, &learnt),
    ] {
        assert!(study.deviation(book).is_some());
        assert_eq!(
            book.refuted(blunder.position()),
            [line(SCHOLARS_MATE).moves()[5]]
        );
    }
}

#[test]
fn a_search_leaves_out_the_move_that_lost() {
    let before = line("e2e4 d7d5 e4d5 d8d5 b1c3 g8f6");
    let best = |book: &Book| {
        let limits =
            Limits::default()
                .depth(3)
                .book_from(Arc::new(book.clone()), Variety::Tight, 1);
        searcher()(&before, &limits)
            .unwrap()
            .best_move()
            .unwrap()
            .to_string()
    };
    let mut book = Book::default();
    assert_eq!(best(&book), "c3d5");
    let resigned = line("e2e4 d7d5 e4d5 d8d5 b1c3 g8f6 c3d5");
    Study::new(&resigned, Color::White, StudyResult::Lost)
        .unwrap()
        .record(&mut book, Rated);
    assert_ne!(best(&book), "c3d5");
}

#[test]
fn a_forced_last_move_passes_the_loss_back() {
    let (game, mut book) = (line("f2f4 e7e6 a2a3 d8h4 g2g3"), Book::default());
    assert_eq!(game.positions()[4].legal_moves().len(), 1);
    let study = Study::new(&game, Color::White, StudyResult::Lost).unwrap();
    study.scan(&mut book, 10_000, searcher()).unwrap();
    study.record(&mut book, Rated);
    assert_eq!(book.refuted(&game.positions()[2]), [game.moves()[2]]);
}

#[test]
fn an_opponent_who_plays_badly_does_not_make_a_line_look_good() {
    // Black gives the queen away, and White then loses on time.
    let mut book = Book::default();
    study(
        &mut book,
        "a2a3 e7e6 g1f3 d8h4 f3h4",
        Color::White,
        StudyResult::Inconclusive,
    );
    let value = |moves| book.value(line(moves).position().key()).unwrap();
    assert!(value("a2a3 e7e6 g1f3 d8h4") > 400);
    assert!(value("a2a3 e7e6").abs() < 200);
    let mut moves = book.own.values().flat_map(|entry| &entry.moves);
    assert!(moves.all(|known| known.balance.losses() == 0 && !known.is_lost));
}

#[test]
fn a_move_that_keeps_losing_is_avoided_until_contested_wins_make_up_for_it() {
    let mut book = book(&["| e2e4:80 d2d4:20 a2a3:-50"]);
    let game = line(SCHOLARS_MATE);
    let (loss, mut seen) = (
        Study::new(&game, Color::White, StudyResult::Lost).unwrap(),
        Vec::new(),
    );
    for _ in 0..5 {
        loss.record(&mut book, Rated);
        seen.push(first_moves(&book, Variety::Tight));
    }
    assert_eq!(seen, ["e2e4", "e2e4", "e2e4", "d2d4 e2e4", "d2d4"]);

    let before = book.to_bytes();
    assert!(
        !book.record_win(&game, Color::White, Rated, 15),
        "thrown too early"
    );
    assert!(
        !book.record_win(&line("g1f3 d7d5"), Color::White, Rated, 99),
        "not in the book"
    );
    assert_eq!(book.to_bytes(), before);
    while book.record_win(&game, Color::White, Rated, 16) {}
    assert_eq!(values(&book, ""), "e2e4:80 d2d4:20 a2a3:-50");
    while book.record_win(&line("d2d4 d7d5"), Color::White, Rated, 99) {}
    assert_eq!(first_moves(&book, Variety::Tight), "e2e4");
    let reread = Book::default().with_bytes(&book.to_bytes()).unwrap();
    assert_eq!(reread.own, book.own);
}

/// The share of 20 runs of 300 games in which `us` opens with the best move, where it and a move 50
/// centipawns worse win with these chances.
fn share_of_best_move(us: Color, wins_after_best: f64, wins_after_other: f64) -> f64 {
    let (mut rng, mut count, ply) = (fastrand::Rng::with_seed(1), 0, us as usize);
    let best = line("e2e4 e7e5 g1f3 b8c6");
    let other = line(us.pick("d2d4 d7d5 g1f3", "e2e4 d7d5 g1f3 b8c6"));
    for _ in 0..20 {
        let mut book = book(&["| e2e4:80 d2d4:30", "e2e4 | e7e5:-80 d7d5:-130"]);
        for _ in 0..300 {
            let chosen = book.choose(&best.positions()[ply], Variety::Tight, rng.u64(..));
            let is_best = chosen.unwrap().moves[0] == best.moves()[ply];
            let (game, chance) =
                [(&other, wins_after_other), (&best, wins_after_best)][usize::from(is_best)];
            if rng.f64() < chance {
                book.record_win(game, us, Rated, 99);
            } else {
                book.record_loss(game, us, Rated);
            }
            count += u32::from(is_best);
        }
    }
    f64::from(count) / 6000.0
}

#[test]
fn bad_luck_and_strong_opponents_do_not_drive_out_the_best_move_but_losing_alone_does() {
    let shares = [(0.55, 0.55), (0.3, 0.3), (0.0, 0.0), (0.0, 0.55)]
        .map(|(best, other)| share_of_best_move(Color::White, best, other));
    assert!(
        shares[0] > 0.98 && shares[1] > 0.9 && shares[2] > 0.95 && shares[3] < 0.15,
        "{shares:?}"
    );
}

#[test]
fn the_usual_score_with_black_does_not_drive_out_the_best_move_but_losing_alone_does() {
    let shares =
        [(0.1, 0.1), (0.0, 0.3)].map(|(best, other)| share_of_best_move(Color::Black, best, other));
    assert!(shares[0] > 0.98 && shares[1] < 0.35, "{shares:?}");
}

#[test]
fn a_study_keeps_within_its_nodes() {
    let (mut search, mut book, mut nodes) = (searcher(), Book::default(), 0);
    let mut counted = |game: &Game, limits: &Limits| {
        nodes += limits.nodes.unwrap();
        search(game, limits)
    };
    let study = Study::new(&line(SCHOLARS_MATE), Color::Black, StudyResult::Lost).unwrap();
    study.scan(&mut book, 20_000, &mut counted).unwrap();
    for nodes in Study::extensions(20_000, 1000) {
        study.extend(&mut book, nodes, &mut counted);
    }
    assert!((15_000..=20_000).contains(&nodes), "{nodes}");
}

#[test]
fn a_small_study_makes_fewer_searches_rather_than_shallow_ones() {
    let searches = |nodes| Vec::from_iter(Study::extensions(nodes, 1000));
    assert_eq!(searches(40_000), [3000; 10]);
    assert_eq!(searches(3200), [1200; 2]);
    assert_eq!(searches(1300), []);
}

#[test]
fn a_wider_search_adds_moves_below_those_of_the_built_in_one() {
    let mut learnt = book(&["| a2a3:300 e2e4:200 g1f3:-80 d2d4:10"]);
    learnt.link(&line("")).coverage = Coverage::Searched(6);
    let built_in = grown(Book::default(), 4_000_000, &["| e2e4:60 g1f3:30"]);
    let book = laid_over(&built_in, &learnt);
    assert_eq!(values(&book, ""), "e2e4:60 g1f3:30 a2a3:30 d2d4:10");
}

#[test]
fn a_newer_built_in_search_replaces_a_learnt_one() {
    let learnt = book(&["| e2e4:50 d2d4:90", "e2e4 | e7e5:-10"]);
    let book = laid_over(&book(&["| g1f3:30 e2e4:60"]), &learnt);
    assert_eq!(values(&book, ""), "g1f3:30 e2e4:10");
}

#[test]
fn absorbing_a_working_copy_keeps_the_results_that_came_meanwhile() {
    let mut saved = book(&["| e2e4:50"]);
    Study::new(&line("e2e4 e7e5 d1h5"), Color::White, StudyResult::Lost)
        .unwrap()
        .record(&mut saved, Rated);
    saved.absorb(&book(&["| e2e4:50", "e2e4 | d7d5:-5"]));
    let first = saved.candidates(&start())[0];
    assert_eq!((first.value, first.losses), (5, 1));
}

#[test]
fn the_line_unused_for_longest_is_forgotten_from_its_end() {
    let mut book = book(&[
        "| e2e4:1",
        "d2d4 | d7d5:2",
        "d2d4 g8f6 | c2c4:3",
        "e2e4 | e7e5:4",
    ]);
    let known = |book: &Book| {
        ["e2e4", "d2d4", "d2d4 g8f6"].map(|moves| book.coverage(line(moves).position()).is_some())
    };
    book.forget_beyond(3);
    assert_eq!(known(&book), [true, true, false]);
    book.forget_beyond(2);
    assert_eq!(known(&book), [true, false, false]);
    assert_eq!(book.own[&start().key()].moves.len(), 1);
}

#[test]
fn a_shallow_growth_never_evicts_a_sound_search() {
    let sound = grown(Book::default(), 1_000_000, &["a2a3 h7h6 | e2e4:79"]);
    let mut book = grown(sound, 1000, &["e2e4 | e7e5:1", "d2d4 | d7d5:2"]);
    book.forget_beyond(4);
    let is_known = |moves| book.coverage(line(moves).position()).is_some();
    assert_eq!(
        ["a2a3 h7h6", "e2e4", "d2d4"].map(is_known),
        [true, false, true]
    );
}

#[test]
fn a_damaged_file_is_refused_and_never_panics() {
    let bytes = book(&["| e2e4:50 d2d4:40", "e2e4 | e7e5:-10"]).to_bytes();
    let load = |bytes: &[u8]| Book::default().with_bytes(bytes);
    for at in 0..bytes.len() {
        assert!(load(&bytes[..at]).is_err(), "cut at {at}");
        for flip in [1, 0x80, 0xff] {
            let mut damaged = bytes.clone();
            damaged[at] ^= flip;
            assert!(load(&damaged).is_err(), "byte {at}");
            // With a checksum that fits, it may be another sound book.
            let checksum = crc32fast::hash(&damaged[20..]).to_le_bytes();
            damaged[16..20].copy_from_slice(&checksum);
            load(&damaged)
                .iter()
                .for_each(|book| drop(book.probe(&line(""), Variety::Wide, 1, &[])));
        }
    }
    let newer = [&bytes[..8], &[4], &bytes[9..]].concat();
    assert!(matches!(load(&newer), Err(BookError::Version(4))));
}

#[test]
fn the_stored_format_is_still_read() {
    let book = Book::default()
        .with_bytes(include_bytes!("../../../../../tests/formats/learnt.book"))
        .unwrap();
    assert_eq!(values(&book, ""), "d2d4:40 e2e4:10");
    assert_eq!(values(&book, "e2e4 d7d5 e4d5 d8d5"), "P@e4:-20 d1h5:-32000");
    assert_eq!(book.candidates(&start())[1].losses, 1);
}

#[test]
fn a_shallower_search_changes_nothing_that_a_deeper_one_found() {
    let deep = grown(
        Book::default(),
        4_000_000,
        &["| e2e4:60 d2d4:30", "d2d4 | d7d5:-20"],
    );
    let rows = [
        "| a2a3:900",
        "e2e4 | e7e5:300",
        "g1f3 | d7d5:-500",
        "d2d4 d7d5 | c2c4:700",
    ];
    for nodes in [1000, 3_999_999] {
        let shallow = grown(Book::default(), nodes, &rows);
        let (mut absorbed, mut absorbing) = (deep.clone(), shallow.clone());
        absorbed.absorb(&shallow);
        absorbing.absorb(&deep);
        for book in [&absorbed, &absorbing, &laid_over(&deep, &shallow)] {
            assert_eq!(values(book, ""), "e2e4:60 d2d4:20");
            assert_eq!(book.value(start().key()), Some(60));
            assert_eq!(values(book, "e2e4"), "e7e5:300");
            assert_eq!(book.plays_from(line("e2e4").position()), nodes > 1000);
        }
    }
}

#[test]
fn a_deeper_search_replaces_a_shallower_one_in_either_layer() {
    let shallow = grown(
        Book::default(),
        1_000_000,
        &["| a2a3:90 e2e4:10", "e2e4 | e7e5:300"],
    );
    let deep = grown(Book::default(), 8_000_000, &["| e2e4:60"]);
    let replaced = grown(shallow.clone(), 8_000_000, &["| e2e4:60"]);
    for book in [&replaced, &laid_over(&shallow, &deep)] {
        assert_eq!(values(book, ""), "e2e4:60");
    }
    let extended = grown(replaced, 8_000_000, &["e2e4 | e7e5:-45"]);
    assert_eq!(values(&extended, ""), "e2e4:45");
}

#[test]
fn a_study_is_backed_up_through_deeper_searches_and_past_unsound_ones() {
    let rows = ["| e2e4:60", "e2e4 | e7e5:-60", "e2e4 e7e5 | f1c4:60"];
    let mut book = grown(Book::default(), 8_000_000, &rows[..1]);
    book = grown(book, 2_000_000, &rows[1..2]);
    book = grown(book, 1000, &rows[2..]);
    study(&mut book, SCHOLARS_MATE, Color::Black, StudyResult::Lost);
    for moves in ["", "e2e4"] {
        assert!(
            book.candidates(line(moves).position())
                .iter()
                .any(|known| known.continues)
        );
    }
    let learnt = values(&book, "e2e4 e7e5");
    assert!(
        learnt.contains(' '),
        "the scan found no untried move: {learnt}"
    );
    let rows = ["e2e4 e7e5 | a2a3:900", "e2e4 e7e5 h2h3 | a7a6:-900"];
    assert_eq!(values(&grown(book, 1000, &rows), "e2e4 e7e5"), learnt);
}

/// Grows a copy of `book` by `count` positions, and gives their lines too.
fn grow_by(book: &Book, nodes: u64, count: usize) -> (Book, Vec<Game>) {
    let (mut book, mut lines, control) = (book.clone(), Vec::new(), Control::new());
    let grower = grower(Root::for_both_sides(line(""), 1.0).into(), nodes);
    let note = |_: &Book, line: &Game| {
        lines.push(line.clone());
        if lines.len() == count {
            control.stop();
        }
    };
    grower.run(&mut book, 1, &control, note).unwrap();
    (book, lines)
}

#[test]
fn shallow_growth_leaves_every_built_in_choice_as_it_was() {
    let built_in = Book::built_in();
    let (book, lines) = grow_by(&built_in, 1000, 100);
    assert_eq!(lines.len(), 100);
    for position in lines.iter().flat_map(Game::positions) {
        let playable = |book: &Book| book.playable(position, Variety::Wide);
        assert_eq!(playable(&book), playable(&built_in), "{position:?}");
    }
}

#[test]
fn deeper_growth_searches_again_and_keeps_the_values_of_a_whole_back_up() {
    let (shallow, _) = grow_by(&Book::default(), 1000, 150);
    let (deeper, lines) = grow_by(&shallow, 2000, 30);
    assert_eq!(lines[0].moves(), []);
    for book in [shallow, deeper] {
        let mut whole = book.clone();
        whole.back_up();
        assert!(book.values == whole.values);
    }
}

#[test]
fn a_new_position_is_backed_up_through_its_ancestors_alone() {
    let mut book = Book::clone(&Book::built_in());
    let mut backup = IncrementalBackup::new(&mut book);
    let new = line("h2h4 a7a5 h4h5");
    book.link(&new);
    assert!(backup.update(&mut book, &new) < book.built_in_positions() / 100);

    let mut book = self::book(&["| g1f3:5 b1c3:5", "b1c3 | d7d5:-5", "b1c3 d7d5 | g1f3:5"]);
    let mut backup = IncrementalBackup::new(&mut book);
    let transposed = "g1f3 d7d5 b1c3";
    let found = self::book(&[&format!("{transposed} | d5d4:200")]);
    let transposed = line(transposed);
    (book.link(&transposed)).add_searches(&found.own[&transposed.position().key()]);
    backup.update(&mut book, &transposed);
    assert_eq!(values(&book, ""), "g1f3:5 b1c3:-200");
}

#[test]
fn the_format_with_efforts_is_still_read() {
    let stored = include_bytes!("../../../../../tests/formats/learnt-2.book");
    let book = Book::default().with_bytes(stored).unwrap();
    assert_eq!(values(&book, ""), "e2e4:60 d2d4:20");
    assert!(book.plays_from(&start()) && !book.plays_from(line("e2e4").position()));
}

#[test]
fn the_format_with_fractions_of_a_loss_is_still_read() {
    let stored = include_bytes!("../../../../../tests/formats/learnt-3.book");
    let mut book = Book::default().with_bytes(stored).unwrap();
    assert_eq!(book.to_bytes(), stored);
    // It holds nine rated losses with Black and a casual one, which is just over one loss.
    let losses = |book: &Book| book.candidates(line("e2e4").position())[0].losses;
    assert_eq!(
        (values(&book, "e2e4"), losses(&book)),
        ("e7e5:-50 d7d5:-105".into(), 2)
    );
    book.record_win(&line(SCHOLARS_MATE), Color::Black, Casual, 99);
    assert_eq!(losses(&book), 1);
}

#[test]
fn losses_count_less_with_black_and_in_casual_games() {
    // How many losses in a row bring in a move that is 55 centipawns worse.
    let losses_until_change = |us: Color, stakes| {
        let mut book = book(&["| e2e4:80 d2d4:25", "e2e4 | e7e5:-80 d7d5:-135"]);
        let game = line(SCHOLARS_MATE);
        let (position, played) = (game.positions()[us as usize], game.moves()[us as usize]);
        (1..200).find(|_| {
            book.record_loss(&game, us, stakes);
            (book.playable(&position, Variety::Tight).iter()).any(|line| line.moves[0] != played)
        })
    };
    let counts =
        Color::ALL.map(|us| [Rated, Casual].map(|it| losses_until_change(us, it).unwrap()));
    assert_eq!(counts, [[4, 13], [28, 109]]);
}

#[test]
fn a_banned_move_gives_way_to_the_next_best_and_is_not_searched_either() {
    let book = Arc::new(book(&["| e2e4:80 d2d4:20 a2a3:-50"]));
    let best = |limits: Limits, banned: &[Move]| {
        let report = searcher()(&line(""), &limits.depth(3).banning(banned.to_vec())).unwrap();
        (report.best_move().unwrap(), report.depth)
    };
    let with_book = || Limits::default().book_from(Arc::clone(&book), Variety::Tight, 1);
    let [e4, d4] = ["e2e4", "d2d4"].map(|mv| line(mv).moves()[0]);
    assert_eq!(best(with_book(), &[e4]), (d4, 0));
    assert_eq!(best(with_book(), &[e4, d4]).1, 3);
    let mut others = start().legal_moves();
    let last = others.pop().unwrap();
    assert_eq!(best(Limits::default(), &others), (last, 3));
}

#[test]
fn a_forgotten_line_takes_its_results_and_what_only_it_leads_to() {
    let base = book(&[
        "| e2e4:50 d2d4:40",
        "e2e4 | e7e5:-50 d7d5:-60",
        "e2e4 e7e5 | f1c4:50",
    ]);
    let mut learnt = book(&[
        "d2d4 | d7d5:-5",
        "e2e4 e7e5 | f1c4:90",
        "e2e4 e7e5 f1c4 | b8c6:-300",
    ]);
    learnt.record_loss(&line(SCHOLARS_MATE), Color::Black, Rated);
    let mut book = laid_over(&base, &learnt);
    assert!(book.forget_line(&line("e2e4 e7e5")));
    assert_eq!(book.own_positions(), 3);
    assert_eq!(
        book.candidates(line("e2e4").position()),
        base.candidates(line("e2e4").position())
    );
    assert_eq!(values(&book, ""), "e2e4:50 d2d4:5");
    assert!(!book.forget_line(&line("e2e4 e7e5")) && !book.forget_line(&line("")));
}
