use super::*;
use crate::{
    cpu::Portable,
    engine::{
        attack_maps::AttackMaps,
        policy::{BASE_WEIGHTS, POLICY_WEIGHTS, for_each_quiet, for_each_quiet_residual},
        score::MAX_PLY,
    },
    rules::{Color, Position, RuleSet},
};

/// Pseudo-random weights, large enough to reach both ends of the clamp. A fixed hash makes them,
/// since a library's generator might change.
fn scattered(count: usize) -> Vec<i16> {
    let weight =
        |index: u64| ((index.pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % 121) as i16 - 60;
    (0..count as u64).map(weight).collect()
}

/// The output weights are scaled up, so that they use their fraction bits and some sums saturate.
fn random_weights() -> Vec<i16> {
    let mut weights = scattered(ROWS * 2 * BLOCK);
    for (row, weights) in weights.chunks_mut(2 * BLOCK).enumerate() {
        if row > BIAS_ROW && row != OUTPUT_BIAS_ROW {
            weights.iter_mut().for_each(|weight| *weight *= 201);
        }
    }
    weights
}

fn file_of(weights: &[i16]) -> Vec<u8> {
    Net::encode(weights, &scattered(POLICY_WEIGHTS))
}

const VERSION_1_ROWS: usize = 8133;

fn version_1_file(weights: &[i16]) -> Vec<u8> {
    released_file(1, VERSION_1_ROWS, weights, BASE_WEIGHTS)
}

/// A file spelt out from its layout, so that it stays the same when [`Net::encode`] changes.
fn released_file(version: u8, rows: usize, weights: &[i16], policy_weights: usize) -> Vec<u8> {
    let words = [weights, &scattered(policy_weights)].concat();
    let body: Vec<u8> = words.into_iter().flat_map(i16::to_le_bytes).collect();
    [
        &b"DROPNET"[..],
        &[version],
        &(rows as u16).to_le_bytes(),
        &((weights.len() / rows) as u16).to_le_bytes(),
        &crc32fast::hash(&body).to_le_bytes(),
        &body,
    ]
    .concat()
}

fn random_net() -> Net {
    Net::from_bytes(&file_of(&random_weights())).unwrap()
}

/// Walks random lines forwards and back, scoring only now and then, as a search does.
fn assert_updates_match_portable_sums(cpu: impl Simd) {
    let (net, mut rng) = (random_net(), fastrand::Rng::with_seed(2));
    for fen in [
        "r3k2r/1P4p1/8/2pP4/8/8/1p4P1/R3K2R[Nn] w KQkq c6",
        "r3k2r/8/8/8/8/8/8/R3K2R[QQQQNNNNNNPqqqp] w KQkq",
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq",
    ] {
        let mut line = vec![Position::from_fen(fen, RuleSet::Lichess).unwrap()];
        let mut stack = AccumulatorStack::new();
        stack.start(&net, &line[0]);
        for _ in 0..3000 {
            let (ply, parent) = (line.len() - 1, line[line.len() - 1]);
            let board_only = rng.bool();
            let moves: Vec<_> = parent
                .legal_moves()
                .into_iter()
                .filter(|mv| !(board_only && mv.is_drop()))
                .collect();
            let Some(mv) = rng
                .choice(moves)
                .filter(|_| ply < MAX_PLY - 1 && rng.u8(..30) > 0)
            else {
                line.truncate(if rng.bool() {
                    1
                } else {
                    rng.usize(1..=line.len())
                });
                continue;
            };
            let mv = Some(mv).filter(|_| parent.is_check() || rng.u8(..10) > 0);
            let mut child = parent;
            match mv {
                Some(mv) => child.make(mv),
                None => child.make_null(),
            }
            stack.push(ply, &parent, mv, &child);
            line.push(child);
            if rng.u8(..3) == 0 {
                let score = stack.evaluate(cpu, &net, &child, &AttackMaps::new(&child), ply + 1);
                assert_eq!(
                    score,
                    net.evaluate_from_scratch(Portable, &child),
                    "{child:?}"
                );
            }
        }
    }
}

#[test]
fn every_simd_version_of_this_processor_updates_to_the_same_bits() {
    assert_updates_match_portable_sums(Portable);
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    assert_updates_match_portable_sums(crate::cpu::Neon);
    #[cfg(target_arch = "x86_64")]
    if let Some(cpu) = crate::cpu::Avx2::detect() {
        assert_updates_match_portable_sums(cpu);
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(cpu) = crate::cpu::Avx512::detect() {
        assert_updates_match_portable_sums(cpu);
    }
}

#[test]
fn swapping_colours_or_wings_changes_nothing() {
    let (net, mut rng) = (random_net(), fastrand::Rng::with_seed(3));
    let mut position = Position::start(RuleSet::Lichess);
    for _ in 0..400 {
        position = rng
            .choice(position.legal_moves())
            .map_or(Position::start(RuleSet::Lichess), |mv| {
                position.play(mv).unwrap()
            });
        let fen = position.fen().replace('~', "");
        let (board, pockets) = fen[..fen.find(']').unwrap()].split_once('[').unwrap();
        let score = |ranks: Vec<String>, pockets: &str, turn: Color| {
            let fen = format!("{}[{pockets}] {}", ranks.join("/"), turn.pick('w', 'b'));
            net.centipawns(&Position::from_fen(&fen, RuleSet::Lichess).unwrap())
        };
        let swap_case = |text: &str| -> String {
            text.chars()
                .map(|c| {
                    if c.is_uppercase() {
                        c.to_ascii_lowercase()
                    } else {
                        c.to_ascii_uppercase()
                    }
                })
                .collect()
        };
        let mirrored = score(
            board
                .split('/')
                .map(|rank| rank.chars().rev().collect())
                .collect(),
            pockets,
            position.turn(),
        );
        let swapped = score(
            board.rsplit('/').map(swap_case).collect(),
            &swap_case(pockets),
            !position.turn(),
        );
        let plain = score(
            board.split('/').map(str::to_owned).collect(),
            pockets,
            position.turn(),
        );
        assert_eq!([mirrored, swapped], [plain; 2], "{position:?}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let good = file_of(&random_weights());
    let changed = |at: usize| {
        let mut bytes = good.clone();
        bytes[at] ^= 2;
        bytes
    };
    let mut huge = scattered(VERSION_1_ROWS * 2 * BLOCK);
    huge[(VERSION_1_ROWS - 1) * 2 * BLOCK - 1] = 128;
    for (bytes, cause) in [
        (Vec::new(), "not a dropmate net"),
        (changed(0), "not a dropmate net"),
        (changed(7), "version 0"),
        ([b"DROPNET\x03", &good[8..]].concat(), "version 3"),
        ([b"DROPNET\x01", &good[8..]].concat(), "it needs 8133"),
        (changed(10), "rows of 258"),
        (changed(999), "damaged"),
        (good[..12].to_vec(), "cut short"),
        (good[..999].to_vec(), "cut short"),
        (version_1_file(&huge), "output weight"),
    ] {
        let error = Net::from_bytes(&bytes).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// Pins the meaning of version 1. If this test fails, stored nets would play differently: add a
/// format version instead.
#[test]
fn version_1_keeps_its_meaning() {
    let file = version_1_file(&scattered(VERSION_1_ROWS * 2 * BLOCK));
    assert_eq!(
        fingerprint(&Net::from_bytes(&file).unwrap()),
        (2_548_181_242, -233_484, [-2_378_398, 0])
    );
}

#[test]
fn version_2_keeps_its_meaning() {
    let file = released_file(2, 10_047, &random_weights(), POLICY_WEIGHTS);
    assert!(file == file_of(&random_weights()));
    assert_eq!(
        fingerprint(&Net::from_bytes(&file).unwrap()),
        (1_598_027_323, -1_971_048, [-2_378_398, -2_590_471])
    );
}

/// A net's id, and the sums of its scores and of its base and residual policies along some games.
fn fingerprint(net: &Net) -> (u32, i32, [i32; 2]) {
    let start = Position::start(RuleSet::Lichess);
    let (mut position, mut last_targets) = (start, [None; 2]);
    let (mut scores, mut policies) = (0, [0; 2]);
    let sum = |places: &[usize]| -> i32 {
        places
            .iter()
            .map(|&place| i32::from(net.policy_weights()[place]))
            .sum()
    };
    for pick in scattered(5000) {
        scores += net.centipawns(&position);
        for_each_quiet(&position, |_, places| policies[0] += sum(&places));
        for_each_quiet_residual(&position, last_targets, |places| {
            policies[1] += sum(&places)
        });
        let mut moves = position.legal_moves();
        moves.sort_by_key(|mv| mv.bits());
        let mv = moves.iter().cycle().nth((pick + 60) as usize);
        last_targets = [mv.map(|mv| mv.to()), last_targets[0]];
        position = mv.map_or(start, |&mv| position.play(mv).unwrap());
    }
    (net.id(), scores, policies)
}
