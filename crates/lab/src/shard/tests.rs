use dropmate::rules::{Color, Game, Move, Position, RuleSet};

use super::{header::HEADER_BYTES, *};

fn header(build: &str) -> ShardHeader {
    ShardHeader {
        version: VERSION,
        seed: 5,
        net_id: 6,
        nodes: 7,
        build: Some(build.to_owned()),
        leaves: 8,
        leaf_nodes: 9,
    }
}

fn fixture(version: u8) -> Shard {
    let path = format!(
        "{}/tests/version-{version}.games",
        env!("CARGO_MANIFEST_DIR")
    );
    Shard::read(Path::new(&path)).unwrap()
}

fn open(path: &Path) -> Result<(ShardWriter, u64)> {
    ShardWriter::open(path, &header("ours"), u64::MAX)
}

fn two_games(path: &Path) -> SelfPlayGame {
    let game = SelfPlayGame {
        opening_plies: 1,
        winner: Some(Color::Black),
        plies: vec![(Move::from_bits(796), -30); 3],
        variations: [None, Some(45)]
            .map(|score| VariationPly::new(2, Move::from_bits(7), score))
            .into(),
    };
    let (mut writer, _) = open(path).unwrap();
    writer
        .append(&game)
        .and_then(|()| writer.append(&game))
        .unwrap();
    game
}

#[test]
fn a_shard_cut_anywhere_in_its_last_game_loses_only_that() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.games");
    let game = two_games(&path);
    let whole = fs::read(&path).unwrap();
    for cut in 1..=game.encode().len() {
        fs::write(&path, &whole[..whole.len() - cut]).unwrap();
        assert_eq!(
            Shard::read(&path).unwrap().games,
            std::slice::from_ref(&game)
        );
        let (mut writer, games) = open(&path).unwrap();
        writer.append(&game).unwrap();
        assert_eq!((games, fs::read(&path).unwrap()), (1, whole.clone()));
    }
}

#[test]
fn damage_and_foreign_shards_are_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.games");
    let game = two_games(&path);
    let refusal = |header| format!("{:#}", ShardWriter::open(&path, &header, 3).err().unwrap());
    assert!(
        refusal(ShardHeader {
            net_id: 9,
            ..header("ours")
        })
        .contains("was begun with")
    );
    let fewer_leaves = ShardHeader {
        leaves: 1,
        ..header("ours")
    };
    assert!(refusal(fewer_leaves).contains("7 nodes a move and 8 leaves of 9 nodes"));
    assert!(refusal(header("theirs")).contains("another build of the lab (ours)"));
    assert_eq!(ShardWriter::open(&path, &header("theirs"), 2).unwrap().1, 2);
    let whole = fs::read(&path).unwrap();
    for bit in 0..8 * (HEADER_BYTES[2] + game.encode().len()) {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        fs::write(&path, &bytes).unwrap();
        let cause = match bit / 8 {
            0..7 => "not a self-play shard",
            7 if bit % 8 == 0 => "its header is damaged",
            // This bit makes it version 1, which has no checksum in its header.
            7 if bit % 8 == 1 => "another build",
            7 => "format version",
            8..64 => "its header is damaged",
            _ => "byte 64 is damaged",
        };
        assert!(refusal(header("ours")).contains(cause), "{bit}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn a_cut_header_or_a_tail_of_zeros_is_only_a_cut() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.games");
    two_games(&path);
    let whole = fs::read(&path).unwrap();
    let zeroed = [&whole[..whole.len() - 6], &[0; 4096]].concat();
    for (bytes, games) in [
        (&whole[..0], 0),
        (&whole[..13], 0),
        (&whole[..26], 0),
        (&zeroed, 1),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(Shard::read(&path).unwrap().games.len() as u64, games);
        assert_eq!(open(&path).unwrap().1, games);
        assert!(whole.starts_with(&fs::read(&path).unwrap()));
    }
}

#[test]
fn a_bad_tail_longer_than_a_game_is_damage() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.games");
    two_games(&path);
    let whole = fs::read(&path).unwrap();
    let read_with = |bad_bytes| {
        fs::write(&path, [&whole[..], &vec![7; bad_bytes]].concat()).unwrap();
        Shard::read(&path).map(|shard| shard.games.len())
    };
    assert_eq!(read_with(game::MAX_GAME_BYTES).unwrap(), 2);
    let error = format!("{:#}", read_with(game::MAX_GAME_BYTES + 1).unwrap_err());
    assert!(error.contains("byte 132 is damaged"), "{error}");
}

#[test]
fn two_bad_games_at_the_end_are_damage_however_long_their_variations() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut game = fixture(3).games.remove(0);
    game.variations = game.variations.repeat(10);
    let mut bad = game.encode();
    bad[20] ^= 1;
    let read_with = |bad_games| {
        fs::write(
            &file,
            [
                header("ours").encode(),
                game.encode(),
                bad.repeat(bad_games),
            ]
            .concat(),
        )
        .unwrap();
        Shard::read(file.path()).map(|shard| shard.games.len())
    };
    assert_eq!(read_with(1).unwrap(), 1);
    assert!(format!("{:#}", read_with(2).unwrap_err()).contains("is damaged"));
}

#[test]
fn a_finished_shard_of_version_2_is_accepted_whatever_the_leaves() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, include_bytes!("../../tests/version-2.games")).unwrap();
    let wanted = ShardHeader {
        seed: 1,
        net_id: 0xd2ed_df55,
        nodes: 50,
        ..header("ours")
    };
    let open = |games| ShardWriter::open(file.path(), &wanted, games).map(|(_, games)| games);
    assert_eq!(open(3).unwrap(), 3);
    assert!(open(4).unwrap_err().to_string().contains("another build"));
}

/// The bytes are spelt out from the layout above, with a move of every kind.
#[test]
fn a_shard_of_version_1_opens() {
    let moves = [
        ("e2e4", 0x031c),
        ("g8f6", 0x0fad),
        ("e4e5", 0x0724),
        ("d7d5", 0x0ce3),
        ("e5d6", 0x292b),
        ("e7e6", 0x0d2c),
        ("d6c7", 0x0af2),
        ("f8e7", 0x0f74),
        ("c7b8n", 0x4cb9),
        ("e8g8", 0x1f3e),
        ("N@a3", 0x9410u16),
    ];
    let mut game = vec![11, 0, 2, 2];
    for (_, bits) in moves {
        game.extend(bits.to_le_bytes().into_iter().chain([0xe2, 0xff]));
    }
    let start = b"DMGAMES\x01\x05\0\0\0\0\0\0\0\x06\0\0\0\x07\0\0\0";
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &file,
        [&start[..], &game, &crc32fast::hash(&game).to_le_bytes()].concat(),
    )
    .unwrap();

    let played = Game::from_uci(
        Position::start(RuleSet::Lichess),
        &moves.map(|(uci, _)| uci).join(" "),
    )
    .unwrap();
    let expected = SelfPlayGame {
        opening_plies: 2,
        winner: Some(Color::Black),
        plies: played.moves().iter().map(|&mv| (mv, -30)).collect(),
        variations: Vec::new(),
    };
    let shard = Shard::read(file.path()).unwrap();
    let header = ShardHeader {
        version: 1,
        build: None,
        leaves: 0,
        leaf_nodes: 0,
        ..header("")
    };
    assert_eq!((shard.header, shard.games), (Some(header), vec![expected]));
}

/// The fixture holds three games of `lab selfplay --seed 1 --nodes 50` from dropmate 0.1.1.
#[test]
fn a_shard_of_version_2_opens() {
    let shard = fixture(2);
    let header = ShardHeader {
        version: 2,
        seed: 1,
        net_id: 0xd2ed_df55,
        nodes: 50,
        build: Some("0.1.1 a16ce70a".to_owned()),
        leaves: 0,
        leaf_nodes: 0,
    };
    assert_eq!(shard.header, Some(header));
    let summary = |game: &SelfPlayGame| {
        let (_, last_score) = *game.plies.last().unwrap();
        (
            game.plies.len(),
            game.opening_plies,
            game.winner,
            last_score,
        )
    };
    assert_eq!(
        shard.games.iter().map(summary).collect::<Vec<_>>(),
        [
            (53, 9, Some(Color::White), 1025),
            (30, 21, Some(Color::Black), 815),
            (29, 26, Some(Color::White), 916),
        ]
    );
}

/// The fixture holds two games of `lab selfplay --seed 1 --nodes 50 --leaves 2` from dropmate 0.2.0.
#[test]
fn a_shard_of_version_3_opens() {
    let shard = fixture(3);
    let header = shard.header.unwrap();
    assert_eq!(
        (
            header.version,
            header.nodes,
            header.leaves,
            header.leaf_nodes
        ),
        (3, 50, 2, 80)
    );
    let last_leaf = |game: &SelfPlayGame| {
        let position = game.positions().unwrap().pop().unwrap();
        (position.fen(), game.variations.last().unwrap().score())
    };
    let expected = [
        (
            "r1b1RQ2/pp5k/2p1n1p1/6n1/P7/6Pp/1PP1PPBP/R4RK1[QBPPbnnpp] b - - 0 30",
            -668,
        ),
        (
            "r1b2r2/pp3pkp/2p2pp1/4Q3/P2p4/6PN/1PP1PPBP/R4RK1[Nqbbnnp] w - - 0 20",
            147,
        ),
    ];
    assert_eq!(
        shard.games.iter().map(last_leaf).collect::<Vec<_>>(),
        expected.map(|(fen, score)| (fen.to_owned(), Some(score)))
    );
}

#[test]
fn a_variation_must_be_legal_and_follow_its_parent() {
    let start = Position::start(RuleSet::Lichess);
    let line = Game::from_uci(start, "e2e4 e7e5 g1f3").unwrap();
    let &[e4, e5, knight] = line.moves() else {
        unreachable!()
    };
    let end = |variations: &[(u16, Move)]| {
        let game = SelfPlayGame {
            opening_plies: 0,
            winner: None,
            plies: vec![(e4, 0), (e5, 0)],
            variations: (variations.iter())
                .map(|&(parent, mv)| VariationPly::new(parent, mv, None))
                .collect(),
        };
        game.positions()?.pop()
    };
    assert_eq!(end(&[(1, e5), (2, knight)]), Some(*line.position()));
    assert_eq!(end(&[(1, knight)]), None);
    assert_eq!(end(&[(2, e5)]), None);
}
