//! The lab's commands, run as a user runs them, at a tiny scale.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    thread,
};

use dropmate::engine::{
    nnue::Net,
    policy::{BASE_WEIGHTS, POLICY_WEIGHTS},
};

const BUILT_IN_NET: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../core/src/engine/nnue/dropmate.net"
);

/// Runs the lab in `folder`, and gives its output, or its complaint if it failed.
fn lab(folder: &Path, arguments: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_lab"))
        .current_dir(folder)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        Ok(text(output.stdout))
    } else {
        Err(text(output.stderr))
    }
}

#[test]
fn a_shard_depends_only_on_its_seed_however_often_it_was_resumed() {
    let folder = tempfile::tempdir().unwrap();
    for arguments in [
        "a --seed 1 --games 4",
        "b --seed 1 --games 1",
        "b --seed 1 --games 4",
        "b --seed 2 --games 4",
    ] {
        lab(
            folder.path(),
            &format!("selfplay --nodes 100 --out {arguments}"),
        )
        .unwrap();
    }
    let games = |name: &str| fs::read(folder.path().join(name)).unwrap().split_off(64);
    assert_eq!(games("a/1.games"), games("b/1.games"));
    assert_ne!(games("b/1.games"), games("b/2.games"));
}

#[test]
fn a_shard_names_the_build_that_made_it() {
    let folder = tempfile::tempdir().unwrap();
    lab(
        folder.path(),
        "selfplay --out . --seed 1 --games 1 --nodes 50",
    )
    .unwrap();
    let program = crc32fast::hash(&fs::read(env!("CARGO_BIN_EXE_lab")).unwrap());
    let name = format!("{} {program:08x}\0", dropmate::engine::VERSION);
    assert!(fs::read(folder.path().join("1.games")).unwrap()[24..].starts_with(name.as_bytes()));
}

/// The fixture holds three games of `lab selfplay --seed 1 --nodes 50` from dropmate 0.1.0.
#[test]
fn a_released_shard_is_trained_on_and_refused_once_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("1.games");
    let mut bytes = include_bytes!("version-1.games").to_vec();
    fs::write(&path, &bytes).unwrap();
    assert!(lab(folder.path(), "wdl .").unwrap().contains(" of 3 games"));
    lab(folder.path(), "train . --out a.net --passes 1").unwrap();

    bytes[40] ^= 1;
    fs::write(&path, &bytes).unwrap();
    let error = lab(folder.path(), "train . --out b.net").unwrap_err();
    assert!(
        error.contains("1.games") && error.contains("byte 24 is damaged"),
        "{error}"
    );
}

#[test]
fn a_generation_replaces_a_net_that_it_beats_and_is_not_repeated() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| lab(folder.path(), arguments).unwrap();
    // Games of the built-in net to learn from, and a current net that knows nothing.
    run("selfplay --out data/old --seed 1 --games 400 --nodes 50 --leaves 0");
    run("train data/old --out best.net --passes 1 --rate 1e-9");
    let ignorant = fs::read(folder.path().join("best.net")).unwrap();

    let generation = "generation 1 --data data --net best.net --shards 2 --shard-games 2 --shard-nodes 50 \
                      --passes 3 --batch 256 --rate 0.002 --nodes 300 --games 60";
    let first = run(generation);
    assert!(
        first.contains("on held-out games") && first.contains("is now best.net"),
        "{first}"
    );
    assert_ne!(fs::read(folder.path().join("best.net")).unwrap(), ignorant);
    let second = run(generation);
    assert!(
        !second.contains("held-out") && second.contains("has been replaced since"),
        "{second}"
    );
}

fn kill_at_checkpoint(folder: &Path, arguments: &str) {
    let mut child = Command::new(env!("CARGO_BIN_EXE_lab"))
        .current_dir(folder)
        .args(arguments.split(' '))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while !folder.join("cut.checkpoint").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        thread::yield_now();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
}

#[test]
fn killed_training_goes_on_to_the_same_net_but_not_with_other_games() {
    assert_training_resumes("--passes 20");
}

#[test]
fn killed_training_with_replay_goes_on_to_the_same_net() {
    assert_training_resumes("--from start.net --replay 1 --passes 20");
}

fn assert_training_resumes(recipe: &str) {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| lab(folder.path(), arguments);
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    run("selfplay --out a --seed 1 --games 3 --nodes 50").unwrap();
    run("selfplay --out b --seed 2 --games 3 --nodes 50").unwrap();
    fs::copy(BUILT_IN_NET, folder.path().join("start.net")).unwrap();
    let train = |games, out| format!("train {games} --out {out} {recipe}");
    kill_at_checkpoint(folder.path(), &train("a", "cut.net"));

    assert!(
        run(&train("b", "cut.net"))
            .unwrap_err()
            .contains("other games")
    );
    assert!(!run(&train("a", "cut.net")).unwrap().contains("pass 1:"));
    run(&train("a", "whole.net")).unwrap();
    assert!(read("cut.net") == read("whole.net"));
}

#[test]
fn the_pruning_net_is_trained_further_and_keeps_its_layout() {
    let folder = tempfile::tempdir().unwrap();
    lab(
        folder.path(),
        "pruning --out new.net --rounds 1 --games 2 --nodes 2000",
    )
    .unwrap();
    let built_in = include_bytes!("../../core/src/engine/pruning_net/pruning.net");
    let trained = fs::read(folder.path().join("new.net")).unwrap();
    assert_eq!(trained.len(), built_in.len());
    assert!(trained != built_in);
    assert!(!folder.path().join("new.checkpoint").exists());
}

#[test]
fn killed_pruning_goes_on_to_the_same_net_but_not_with_other_settings() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| lab(folder.path(), arguments);
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    let train = |rest| format!("pruning --rounds 8 --games 1 --nodes 1000 --out {rest}");
    kill_at_checkpoint(folder.path(), &train("cut.net"));
    for other in ["cut.net --seed 2", "cut.net --from-scratch"] {
        let error = run(&train(other)).unwrap_err();
        assert!(error.contains("other games or settings"), "{error}");
    }
    run(&train("cut.net")).unwrap();
    run(&train("whole.net")).unwrap();
    assert!(read("cut.net") == read("whole.net"));
}

#[test]
fn training_refits_the_move_policy_unless_told_to_keep_it() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(BUILT_IN_NET, folder.path().join("a.net")).unwrap();
    fs::write(
        folder.path().join("1.games"),
        include_bytes!("version-1.games"),
    )
    .unwrap();
    for flags in [
        "--passes 1 --out kept.net --keep-policy",
        "--passes 1 --out refitted.net",
        "--passes 0 --out residual.net --keep-base-policy",
    ] {
        lab(folder.path(), &format!("train . --from a.net {flags}")).unwrap();
    }
    let [start, kept, refitted, residual] = ["a.net", "kept.net", "refitted.net", "residual.net"]
        .map(|name| Net::read(&folder.path().join(name)).unwrap());
    assert_ne!(kept.id(), start.id());
    assert!(kept.policy_weights() == start.policy_weights());
    let changed = |net: &Net| {
        [0..BASE_WEIGHTS, BASE_WEIGHTS..POLICY_WEIGHTS]
            .map(|part| net.policy_weights()[part.clone()] != start.policy_weights()[part])
    };
    assert_eq!(changed(&refitted), [true, true]);
    assert_eq!(changed(&residual), [false, true]);
    assert!(residual.weights().eq(start.weights()));
}

#[test]
fn bad_flags_are_refused_before_any_work() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(BUILT_IN_NET, folder.path().join("a.net")).unwrap();
    fs::write(folder.path().join("1.games"), "DMGAMES").unwrap();
    for (arguments, cause) in [
        ("train . --out 1.games", "may replace only a net"),
        ("train . --out .", "may replace only a net"),
        ("train . --out b.net --width 4224", "--width must"),
        ("train . --out b.net --replay 1", "--replay must"),
        (
            "train . --out b.net --from a.net --replay nan",
            "--replay must",
        ),
        ("train . --out b.net --decay 1 --decay-to-start", "--from"),
        (
            "train . --out b.net --from a.net --decay-to-start",
            "--decay above",
        ),
        ("pruning --out a.net", "may replace only a pruning net"),
        ("pruning --out b.net --rate nan", "--rate must"),
        ("pruning --out b.checkpoint", "cannot end in .checkpoint"),
        (
            "generation 1 --data d --net a.net --width 100",
            "--width must",
        ),
        (
            "generation 1 --data d --net a.net --openings o",
            "cannot read o",
        ),
    ] {
        let error = lab(folder.path(), arguments).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_match_finds_the_stronger_side_and_writes_its_games() {
    let folder = tempfile::tempdir().unwrap();
    let output = lab(
        folder.path(),
        "match self self,Level=1 --nodes 2000 --games 200 --sprt 0,50 --pgn m.pgn",
    )
    .unwrap();
    assert!(
        output.contains("SPRT passed") && output.contains("crash 0:0 illegal-move 0:0 time 0:0"),
        "{output}"
    );
    let games = fs::read_to_string(folder.path().join("m.pgn"))
        .unwrap()
        .matches("[Result ")
        .count();
    assert!((10..200).contains(&games), "{games}");
    assert!(
        lab(folder.path(), "match self self,Hush=1")
            .unwrap_err()
            .contains("no option \"Hush\"")
    );
}

#[test]
fn adjudication_ends_won_games_early_and_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let play = |name: &str, flags: &str| {
        let arguments = format!("match self self --games 8 --pgn {name} {flags}");
        lab(folder.path(), &arguments).unwrap();
        let pgn = fs::read_to_string(folder.path().join(name)).unwrap();
        (
            pgn.matches("\"adjudication\"").count(),
            pgn.matches('#').count(),
        )
    };
    let (adjudicated, mates) = play("a.pgn", "--nodes 1000");
    assert!(adjudicated == 0 && mates >= 6, "{adjudicated} {mates}");
    let (adjudicated, mates) = play("b.pgn", "--nodes 1000 --adjudicate");
    assert!(adjudicated >= 6 && mates <= 2, "{adjudicated} {mates}");
    let (_, mates) = play("c.pgn", "--move-time 2");
    assert!(mates > 0);
}

#[test]
fn a_match_goes_on_from_its_journal_but_not_with_another_net() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| lab(folder.path(), arguments);
    let play = |flags| {
        run(&format!(
            "match self,EvalFile=a.net self --nodes 200 {flags}"
        ))
    };
    fs::copy(BUILT_IN_NET, folder.path().join("a.net")).unwrap();
    play("--games 2 --journal j --pgn m.pgn").unwrap();
    assert_eq!(
        play("--games 6 --journal j --pgn m.pgn").unwrap(),
        play("--games 6").unwrap()
    );
    let pgn = fs::read_to_string(folder.path().join("m.pgn")).unwrap();
    assert_eq!(pgn.matches("[Result ").count(), 6);

    run("selfplay --out games --seed 1 --games 3 --nodes 50").unwrap();
    run("train games --out a.net --passes 1").unwrap();
    assert!(
        play("--games 6 --journal j")
            .unwrap_err()
            .contains("other engines, nets")
    );
}

#[test]
fn openings_that_would_repeat_or_are_over_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (openings, cause) in [
        (
            "4k3/8/8/8/8/8/8/4K3[Q] w;\n4k3/8/8/8/8/8/8/4K3[Q] w",
            "only 2 games",
        ),
        ("6rk/5Npp/8/8/8/8/8/4K3[] b", "line 1: the game is over"),
    ] {
        fs::write(folder.path().join("o"), openings).unwrap();
        let error = lab(folder.path(), "match self self --games 4 --openings o").unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn crashes_illegal_moves_and_time_losses_are_counted_apart() {
    for (fault, counts) in [
        ("crash", "crash 0:2 illegal-move 0:0 time 0:0"),
        ("cheat", "crash 0:0 illegal-move 0:2 time 0:0"),
        ("sleep", "crash 0:0 illegal-move 0:0 time 0:2"),
    ] {
        let arguments = format!(
            "match self tests/faulty-engine,Fault={fault} --clock 0.1 --grace 2000 --games 2"
        );
        let output = lab(Path::new(env!("CARGO_MANIFEST_DIR")), &arguments).unwrap();
        assert!(
            output.contains("+2 =0 -0") && output.contains(counts),
            "{output}"
        );
    }
}

#[test]
fn a_book_grows_further_from_its_file_alone_and_gets_deeper() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| lab(folder.path(), arguments);
    // One thread, since two would grow a different book each time.
    let grow = |positions| {
        run(&format!(
            "book --out book --nodes 2000 --threads 1 --positions {positions}"
        ))
    };
    let depth = || run("book-depth self --book book --games 3 --reply-nodes 500").unwrap();
    assert!(grow(1).unwrap().starts_with("1 positions"));
    let shallow = depth();
    assert!(
        shallow.contains("White: median 1 ") && shallow.contains("Black: median 0 "),
        "{shallow}"
    );
    assert!(grow(25).unwrap().starts_with("25 positions"));
    assert!(grow(5).unwrap().starts_with("25 positions"));
    assert!(!depth().contains("median 0 "));

    fs::write(folder.path().join("book"), "a2a3 | e7e5:59").unwrap();
    assert!(grow(30).unwrap_err().contains("not a dropmate book"));
    assert_eq!(fs::read(folder.path().join("book")).unwrap().len(), 14);
}

#[test]
fn the_books_worth_is_measured_from_the_start_position() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "book-worth --games 2 --nodes 100 --reply-nodes 500 --pgn games";
    let output = lab(folder.path(), arguments).unwrap();
    assert!(output.starts_with("self,OwnBook=true against self,OwnBook=false: +"));
    let games = fs::read_to_string(folder.path().join("games")).unwrap();
    assert_eq!(
        (games.matches("\n1. ").count(), games.contains("[FEN")),
        (2, false)
    );
}

#[test]
fn a_replayed_loss_is_repeated_only_without_learning() {
    let arguments = "book-learning --lines 2 --nodes 100 --opponent-nodes 600 --study-nodes 20000";
    let output = lab(Path::new("."), arguments).unwrap();
    assert!(
        output.contains("without learning: +0 =0 -2, 2 lost move for move"),
        "{output}"
    );
    assert_eq!(output.matches(", 0 lost move for move").count(), 2);
}

#[test]
fn tuning_moves_the_parameters_and_goes_on_from_its_state() {
    let folder = tempfile::tempdir().unwrap();
    let tune = |pairs| {
        lab(
            folder.path(),
            &format!("tune --state state --nodes 200 --rate 1 --pairs {pairs}"),
        )
    };
    if !cfg!(feature = "tune") {
        assert!(tune(1).unwrap_err().contains("--features tune"));
        return;
    }
    let values = |state: &str| state.split_once('\n').unwrap().1.to_owned();
    let (start, tuned) = (tune(0).unwrap(), tune(12).unwrap());
    assert!(tuned.starts_with("pairs 12\n"), "{tuned}");
    assert_ne!(values(&start), values(&tuned));
    assert_eq!(tune(12).unwrap(), tuned);
}

#[test]
fn levels_are_measured_alike_however_often_it_was_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let levels = |flags: &str| {
        let common = "levels --levels 1 --people people --positions 4";
        lab(folder.path(), &format!("{common} {flags}"))
    };
    let people = |text| fs::write(folder.path().join("people"), text).unwrap();
    people("source\tmoves\nfics\te2e4 e2e4\n");
    let refusal = levels("--journal a").unwrap_err();
    assert!(refusal.contains("people, line 2"), "{refusal}");

    people("\u{feff}moves\tsource\r\ne2e4 d7d5 e4d5 d8d5\tfics\r\n");
    levels("--pairs 1 --journal a").unwrap();
    let resumed = levels("--pairs 2 --journal a").unwrap();
    assert_eq!(resumed, levels("--pairs 2 --journal b").unwrap());
    assert!(resumed.starts_with("level 1 against the novice: Elo"));
    assert!(resumed.contains("people, 4 positions: the person's move 100.0%"));
}

#[test]
fn the_analysis_is_fitted_to_even_rows_and_measured_on_odd_ones() {
    let folder = tempfile::tempdir().unwrap();
    let row = "fics\t0-1\tmate\tf2f3 e7e5 g2g4 d8h4\n";
    let table = format!("source\tresult\tend\tmoves\n{}", row.repeat(3));
    fs::write(folder.path().join("games.tsv"), table).unwrap();
    for (arguments, expected) in [
        ("chances --journal a", "from 2 positions of 2 games"),
        ("marks --journal b", "still ? or ??: 1 of 1"),
        (
            "puzzles --journal c --check-nodes 2000",
            "mates that hold: 1 of 1",
        ),
    ] {
        let output = lab(
            folder.path(),
            &format!("{arguments} --nodes 2000 games.tsv"),
        )
        .unwrap();
        assert!(output.contains(expected), "{output}");
    }
}
