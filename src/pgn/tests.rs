use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::io::{self, Read};

const TAGS: &str =
    "[Event \"Club\"]\n[White \"Ann\"]\n[Black \"Bob\"]\n[Variant \"Crazyhouse\"]\n\n";
const MOVES: &str = "e4 d5 exd5 Nf6 P@e6 Nxd5 Nf3 P@e4 Bb5+ c6 O-O";

fn clean() -> String {
    format!("{TAGS}1. e4 d5 2. exd5 Nf6 3. P@e6 Nxd5\n4. Nf3 P@e4 5. Bb5+ c6 6. O-O 1-0\n\n")
}

/// Each game's moves in SAN, or its error.
fn read(input: impl AsRef<[u8]>) -> Vec<String> {
    let games = Reader::new(input.as_ref()).map(|game| game?.replay());
    games
        .map(|game| game.map_or_else(|error| error.to_string(), |game| game.sans().join(" ")))
        .collect()
}

fn only(input: impl AsRef<[u8]>) -> RawGame {
    let [game] = Vec::from_iter(Reader::new(input.as_ref()))
        .try_into()
        .unwrap();
    game.unwrap()
}

#[test]
fn movetext_is_read_as_people_type_it() {
    for movetext in [
        "1.e4 d5 2.exd5 Nf6 3.@e6 Nxd5 4.Nf3 @e4 5.Bb5 c6 6.0-0 1-0",
        "e4 d5 exd5 Nf6 @e6 Nd5 Nf3 @e4 Bb5+ c6 0-0",
        "1 e4 1 ... d5 2 exd5 2…Nf6 3. p@e6, nxd5, 4. ♘f3 ♟@e4 5. ♗b5+ c6 6. o–o ½–½",
        "1. e2-e4 d7-d5 2. e4xd5 Ng8-f6 3. P@e6 f6d5 4. g1f3 P@e4 5. f1b5 c7c6 6. e1g1*",
        "{ Start } 1.\u{a0}e4!? $1 d5$2 (1... e5 {a ) b} (1... c5 1-0) 2. Nf3) 2. exd5 +- Nf6?? ; x {\n\
         % not PGN\n3. P@e6{a\n\n[White \"b\"]\n}Nxd5 ± 4. Nf3 P@e4 5. Bb5+ c6 6. O-O 1-0 {resigns}",
    ] {
        assert_eq!(read(format!("{TAGS}{movetext}")), [MOVES], "{movetext}");
    }
}

#[test]
fn files_are_read_as_editors_save_them() {
    let two = clean().repeat(2);
    let utf16 = format!("\u{feff}{two}");
    for bytes in [
        format!("\u{feff}{}", clean()).repeat(2).into_bytes(),
        two.replace('\n', "\r\n").into(),
        two.replace('\n', "\r").into(),
        two.replace('\n', " ").into(),
        two.replace("1-0", "").into(),
        two.replace(TAGS, "").into(),
        two.replace("\"Crazyhouse\"", "“crazy house”").into(),
        format!("My games (26.12.2026)\n```\n{two}```\nBye\n\u{1a}").into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf16.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!(read(&bytes), [MOVES; 2], "{text}");
    }
}

#[test]
fn names_are_read_from_latin_1_and_from_utf_8() {
    let names = "Müller, Jürgen|José|Åsa|Ståhlberg|Ólafsson, Friðrik|Núñez|François|Søren|Weiß|\
                 João|Hübner|René|Zoë|Özil|Järvenpää|Étienne|Bjørn Æ|Niccolò|Þór|Réti";
    for name in names.split('|') {
        let text = format!("[White \"{name}\"]\n*");
        let latin_1 = Vec::from_iter(text.chars().map(|c| u8::try_from(c).unwrap()));
        assert_eq!(only(latin_1).tags.get("White"), Some(name));
        assert_eq!(only(text).tags.get("white"), Some(name));
    }
}

#[test]
fn tags_comments_and_the_result_are_kept() {
    let game = only(
        r#"[White "A \"B\" \\"] [Black "C "D" E"] {first} 1. e4 {a [%clk 0:01:00]} {b} (1. d4 {c}) 0-1"#,
    );
    assert_eq!(game.tags.players().unwrap(), r#"A "B" \ - C "D" E"#);
    assert_eq!(game.comments, ["first"]);
    assert_eq!(game.moves[0].comments, ["a [%clk 0:01:00]", "b"]);
    assert_eq!(game.result, Some("0-1"));
    assert_eq!(command(&game.moves[0].comments[0], "clk"), Some("0:01:00"));
    let pasted = only("1. e4 {[%clk\u{a0}0:01:00]} ;[%clk\t0:01:00]");
    assert_eq!(pasted.moves[0].comments, ["[%clk 0:01:00]"; 2]);
    assert_eq!(without_command("a [%x 1] [%y 2] [%x 3]", "x"), "a [%y 2]");
}

#[test]
fn a_fen_tag_gives_the_start_with_either_form_of_pocket() {
    for board in ["6rk/6pp/8/8/8/8/8/4K3[N]", "6rk/6pp/8/8/8/8/8/4K3/N"] {
        let text = format!("[FEN \"{board} b - - 0 30\"]\n30... Ra8 31. Kd2 *");
        assert_eq!(read(text), ["Ra8 Kd2"]);
    }
}

#[test]
fn crazyhouse960_is_named_however_the_game_shows_it() {
    let board = "rk4r1/8/8/8/8/8/8/RK4R1[] w";
    for game in [
        "[Variant \"Crazyhouse 960\"] 1. e4 *".to_owned(),
        format!("[Variant \"Chess960\"] [FEN \"{board} KQkq\"] *"),
        format!("[Variant \"Crazyhouse\"] [FEN \"{board} GAga\"] *"),
        format!("[Variant \"Crazyhouse\"] [FEN \"{board} KQkq\"] 1. 0-0-0 *"),
    ] {
        assert!(read(&game)[0].contains("crazyhouse960"), "{game}");
    }
    assert!(read(format!("[FEN \"{board} -\"] 1. O-O *"))[0].contains("at move 1"));
    assert_eq!(
        read("[FEN \"6rk/8/8/8/8/8/8/4K3 w - - 0 7 N\"] Kd2 *"),
        ["Kd2"]
    );
}

#[test]
fn a_faulty_game_is_named_with_its_line_and_the_others_are_read() {
    let with = |movetext: &str| format!("{TAGS}{movetext}\n\n");
    let shuffle = "Nf3 Nf6 Ng1 Ng8 ".repeat(MAX_PLIES / 4);
    let commented = clean().replace("1-0", "{ Resigns } 1-0");
    for (faulty, error) in [
        (with("1. e4 e5\n2. Ke3 *"), "15: at move 2, Ke3 is illegal"),
        (with("f3 e5 g4 Qh4\na3 *"), "15: a3 comes after checkmate"),
        (with("1. e4 -- 2. d4 *"), "14: at move 1, \"--\" is not"),
        (with("1. e4 [see] e5 *"), "14: \"[see] e5 *\" is not a tag"),
        (with("1. e4 { oops\ne5 *"), "14: this comment's"),
        (with("1. e4 (1. d4\nd5 *"), "14: this variation's"),
        (with("1. e4 ) *"), "14: a ) closes no"),
        (with("7. e4 *"), "9: the moves begin at move 7"),
        (with(&"(".repeat(MAX_NESTING + 1)), "14: variations nest"),
        (
            with(&format!("{shuffle} e4 *")),
            "14: more than the limit of 2000",
        ),
        (
            with(&"x".repeat(MAX_GAME_BYTES + 1)),
            "14: more than the limit of 1 MiB",
        ),
        (
            clean().replace("\"Ann\"", "Ann"),
            "10: \"[White Ann]\" is not a tag",
        ),
        (
            clean().replace("Crazyhouse", "Atomic"),
            "12: the variant is \"Atomic\"",
        ),
        (clean().replace("White", "FEN"), "10: in the FEN tag"),
        ("[Event \"No moves\"]\n\n".into(), "9: with no Variant tag"),
        ("1. e4 e5 1-0\n".into(), "9: with no Variant tag"),
    ] {
        for (last, line_end) in [(&clean(), "\n"), (&commented, "\r\n")] {
            let games = read(format!("{}{faulty}{last}", clean()).replace('\n', line_end));
            assert_eq!(games.len(), 3, "{error}: {games:?}");
            assert_eq!([&games[0], &games[2]], [MOVES; 2], "{error}");
            assert!(games[1].starts_with(&format!("line {error}")), "{games:?}");
        }
    }
}

#[test]
fn limits_hold_over_many_lines_too() {
    let tags = String::from_iter((0..=MAX_TAGS).map(|n| format!("[T{n} \"\"]\n")));
    assert!(read(tags)[0].contains("limit of 200 tags"));
    let line = "x".repeat(1024) + "\n";
    for comments in [
        format!("{{{line}}}").repeat(1024),
        format!("{{{}}}", line.repeat(1025)),
    ] {
        let games = read(format!("{TAGS}e4 {comments} *\n{}", clean()));
        assert!(games[0].contains("limit of 1 MiB"), "{games:?}");
        assert_eq!(games[1..], [MOVES]);
    }
}

#[test]
fn endless_input_is_read_a_game_at_a_time_and_binary_input_is_refused() {
    let game = clean();
    let mut games = Reader::new(game.as_bytes().chain(io::repeat(0)));
    assert_eq!(games.next().unwrap().unwrap().moves.len(), 11);
    assert!(matches!(
        games.next().unwrap().unwrap_err().cause,
        Cause::NotText
    ));
    assert!(games.next().is_none());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_to_one_game_spares_the_next(
        edits in prop::collection::vec((0..120usize, prop::sample::select(&b"{}()[]\"\\;%$*.@1 \n\xe9"[..])), 1..6)
    ) {
        let mut bytes = clean().repeat(2).into_bytes();
        for (at, byte) in edits {
            bytes[at] = byte;
        }
        prop_assert_eq!(read(bytes).pop().unwrap(), MOVES);
    }
}
