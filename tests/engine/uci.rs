//! The real `dropmate-uci`, driven as a GUI drives it.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

/// `DROPMATE_UCI_BINARY` names another build, or a script that runs one under an emulator.
fn program() -> Command {
    let own = || env!("CARGO_BIN_EXE_dropmate-uci").into();
    Command::new(std::env::var_os("DROPMATE_UCI_BINARY").unwrap_or_else(own))
}

struct Gui {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Gui {
    fn start() -> Gui {
        let mut child = program()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Gui {
            output: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
        }
    }

    /// Sends lines, and gives the answer up to the line that starts with `last`.
    fn ask(&mut self, commands: &str, last: &str) -> String {
        writeln!(self.child.stdin.as_mut().unwrap(), "{commands}").unwrap();
        let mut answer = String::new();
        loop {
            let line = self
                .output
                .next()
                .unwrap_or_else(|| panic!("no {last} after {answer}"))
                .unwrap();
            answer += &format!("{line}\n");
            if line.starts_with(last) {
                return answer;
            }
        }
    }
}

impl Drop for Gui {
    fn drop(&mut self) {
        let _ = self.child.kill();
        self.child.wait().unwrap();
    }
}

#[test]
fn the_options_are_declared_and_taken() {
    let mut gui = Gui::start();
    let greeting = gui.ask("uci", "uciok");
    for (name, value) in [
        ("Hash", "2"),
        ("Threads", "2"),
        ("Move Overhead", "100"),
        ("Ponder", "true"),
        ("MultiPV", "3"),
        ("UCI_Variant", "crazyhouse"),
        ("UCI_ShowWDL", "false"),
        ("Rules", "strict"),
        ("Level", "8"),
        ("OwnBook", "false"),
        ("BookFile", "<empty>"),
        ("BookVariety", "wide"),
        ("EvalFile", "<empty>"),
    ] {
        assert!(
            greeting.contains(&format!("option name {name} type")),
            "{name}"
        );
        assert_eq!(
            gui.ask(
                &format!("setoption name {name} value {value}\nisready"),
                "readyok"
            ),
            "readyok\n"
        );
    }
    assert!(
        gui.ask("go depth 3", "bestmove")
            .contains("info depth 3 multipv 3 score cp ")
    );
    assert!(
        !gui.ask("setoption name Level value 1.5\ngo depth 1", "bestmove")
            .contains("multipv 4")
    );
    let from_book = gui.ask("setoption name MultiPV value 1\nsetoption name Level value 8\nsetoption name Rules value lichess\nsetoption name OwnBook value true\ngo depth 9", "bestmove");
    assert!(from_book.starts_with("info depth 0 "), "{from_book}");
    for analysis in [
        "go mate 1 depth 2",
        "setoption name MultiPV value 2\ngo depth 2",
    ] {
        let searched = gui.ask(analysis, "bestmove");
        assert!(searched.starts_with("info depth 1 "), "{searched}");
    }
}

#[test]
fn every_kind_of_limit_ends_in_a_move() {
    let mut gui = Gui::start();
    for limit in [
        "depth 4",
        "mate 0",
        "nodes 2000",
        "movetime 20",
        "movetime 20.5",
        "wtime 300.25 btime 300.0 winc 0.5 binc 0.5",
        "wtime 300 btime 300 winc 5 binc 5 movestogo 9",
        "wtime -1 btime 0",
    ] {
        let answer = gui.ask(
            &format!("ucinewgame\nposition startpos moves e2e4 e7e5\ngo {limit}"),
            "bestmove",
        );
        assert!(
            [" score ", " nodes ", " nps ", " pv "]
                .iter()
                .all(|field| answer.contains(field)),
            "{answer}"
        );
    }
    let answer = gui.ask(
        "position fen 6rk/6pp/8/8/8/8/8/4K3/N w - - 0 1\ngo mate 1",
        "bestmove",
    );
    assert!(
        answer.contains("score mate 1 ") && answer.ends_with("bestmove N@f7\n"),
        "{answer}"
    );
}

#[test]
fn infinite_and_ponder_hold_the_move_back_even_when_nothing_is_left_to_find() {
    let mut gui = Gui::start();
    for (go, release) in [
        ("infinite", "stop"),
        ("ponder wtime 50 btime 50", "ponderhit"),
        ("ponder wtime 50", "stop"),
    ] {
        gui.ask(
            &format!("position fen 6rk/6pp/8/8/8/8/8/4K3[N] w\ngo {go}"),
            "info depth 100",
        );
        assert!(!gui.ask("isready", "readyok").contains("bestmove"));
        assert!(gui.ask(release, "bestmove").ends_with("bestmove N@f7\n"));
    }
}

#[test]
fn stop_is_heard_behind_a_command_that_waits_for_the_search() {
    for (waiting, searches) in [
        ("go depth 99", 2),
        ("setoption name Hash value 2", 1),
        ("ucinewgame", 1),
    ] {
        let mut gui = Gui::start();
        gui.ask("go depth 99", "info depth 2");
        let answer = gui.ask(&format!("{waiting}\nstop\nisready"), "readyok");
        for _ in answer.matches("bestmove").count()..searches {
            gui.ask("", "bestmove");
        }
        // The stop is used up.
        assert!(gui.ask("go depth 6", "bestmove").contains("info depth 6 "));
    }
}

#[test]
fn without_a_stop_queued_searches_run_to_their_end() {
    let mut gui = Gui::start();
    let first = gui.ask("go depth 8\nucinewgame\ngo depth 7", "bestmove");
    assert!(first.contains("info depth 8 "), "{first}");
    assert!(gui.ask("", "bestmove").contains("info depth 7 "));
}

#[test]
fn quit_waits_its_turn_unless_a_stop_comes_first() {
    for commands in ["go depth 8\nquit", "go depth 8\nucinewgame\nquit"] {
        let script = Gui::start().ask(commands, "bestmove");
        assert!(script.contains("info depth 8 "), "{script}");
    }
    Gui::start().ask("go infinite\nquit", "bestmove");
    let mut gui = Gui::start();
    gui.ask("go depth 99\nucinewgame\nstop\nquit", "bestmove");
    assert!(gui.child.wait().unwrap().success());
}

#[test]
fn unknown_words_before_a_command_are_skipped() {
    let answer = Gui::start().ask("joho debug on\nxyz abc isready", "readyok");
    assert_eq!(answer, "readyok\n");
}

#[test]
#[cfg(target_os = "linux")]
fn threads_that_do_not_fit_the_address_space_are_not_started() {
    let script = "ulimit -v 1000000 && \
        printf 'setoption name Threads value 256\\ngo depth 6\\ngo depth 7\\n' | \"$0\"";
    let output = Command::new("/bin/sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_dropmate-uci")])
        .output()
        .unwrap();
    let answer = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{output:?}");
    assert!(answer.contains("info depth 7 "), "{answer}");
}

#[test]
fn a_score_just_before_a_mate_is_the_mate_or_an_evaluation() {
    const GAME: &str = "d2d4 d7d5 c2c4 c7c6 c4d5 c6d5 b1c3 e7e6 c1f4 f8b4 e2e3 b4c3 b2c3 g8f6 f4g5 \
        N@e4 g5f6 d8f6 g1f3 e4c3 d1c2 P@b4 N@c7 e8f8 B@d6 P@e7 d6b4 c3e4 c7a8 b8c6 a2a3 g7g5 P@b5 \
        c6b4 R@d8 f8g7 P@h6 g7h6 a3b4 h8d8 N@g4 h6g6 g4f6 B@c3 Q@d2 c3d2 f3d2 e7f6 c2e4 d5e4 N@h4 \
        g5h4 B@g5 N@c2 e1e2 P@d3 e2d1 c2a1 f1d3 Q@c2 d1e1 c2d3 P@h5 g6g5 f2f4 g5h5 d2f3 d3e3 e1f1 \
        R@c1 f3e1";
    let moves = Vec::from_iter(GAME.split(' '));
    let (mut gui, mut scores) = (Gui::start(), Vec::<i32>::new());
    for nodes in [2000, 5000, 10_000] {
        gui.ask(
            "setoption name Hash value 1\nucinewgame\nisready",
            "readyok",
        );
        for plies in (moves.len() - 12..=moves.len()).rev() {
            let moves = moves[..plies].join(" ");
            let go = format!("position startpos moves {moves}\ngo nodes {nodes}");
            let answer = gui.ask(&go, "bestmove");
            let after_cp = answer.split(" cp ").skip(1);
            scores.extend(
                after_cp.map(|rest| rest.split(' ').next().unwrap().parse::<i32>().unwrap()),
            );
        }
    }
    let largest = scores.iter().map(|score| score.abs()).max();
    assert!(matches!(largest, Some(..6000)), "{largest:?}");
}

#[test]
fn only_a_search_that_ends_during_a_fail_high_reports_a_lower_bound() {
    let (mut gui, mut bounded) = (Gui::start(), 0);
    // Where a search fails high depends on the net, so many positions are tried.
    let positions = dropmate::engine::bench::MIDDLEGAMES.iter().cycle();
    for (fen, nodes) in positions.zip((256..12_000).step_by(96)) {
        let answer = gui.ask(
            &format!("ucinewgame\nposition fen {fen}\ngo nodes {nodes}"),
            "bestmove",
        );
        let infos: Vec<&str> = answer
            .lines()
            .filter(|line| line.starts_with("info"))
            .collect();
        let (last, finished) = infos.split_last().unwrap();
        assert!(
            finished.iter().all(|line| !line.contains("bound")),
            "{answer}"
        );
        bounded += usize::from(last.contains(" lowerbound nodes "));
    }
    assert!((1..40).contains(&bounded), "{bounded}");
}

#[test]
fn wdl_is_shown_on_request() {
    let mut gui = Gui::start();
    let mate = "position fen 6rk/6pp/8/8/8/8/8/4K3[N] w\ngo depth 1";
    assert!(!gui.ask(mate, "bestmove").contains("wdl"));
    let answer = gui.ask(
        &format!("setoption name UCI_ShowWDL value true\n{mate}"),
        "bestmove",
    );
    assert!(answer.contains("score mate 1 wdl 1000 0 0 "), "{answer}");
}

#[test]
fn castling_is_read_in_both_forms_and_written_as_the_kings_move() {
    let mut gui = Gui::start();
    let board = "position fen r3k2r/8/8/8/8/8/8/R3K2R[Pn] w KQkq - 0 1";
    assert!(
        gui.ask(&format!("{board} moves e1h1 e8c8\nd"), "Fen")
            .ends_with("Fen: 2kr3r/8/8/8/8/8/8/R4RK1[Pn] w - - 2 2\n")
    );
    assert!(
        gui.ask(&format!("{board}\ngo depth 1 searchmoves e1h1"), "bestmove")
            .contains("bestmove e1g1")
    );
}

#[test]
fn perft_lists_each_move_and_follows_the_rules_option() {
    let mut gui = Gui::start();
    let answer = gui.ask("go perft 3", "Nodes searched");
    assert!(
        answer.contains("e2e4: 600\n") && answer.ends_with("\nNodes searched: 8902\n"),
        "{answer}"
    );
    assert!(
        gui.ask(
            "position fen 7k/8/8/8/8/8/8/K7[P] w moves P@e2 h8h7\ngo perft 1",
            "Nodes"
        )
        .contains("e2e4: 1")
    );
    assert!(
        !gui.ask("setoption name Rules value strict\ngo perft 1", "Nodes")
            .contains("e2e4")
    );
}

#[test]
fn bad_input_is_named_and_survived() {
    let mut gui = Gui::start();
    let endless = "x".repeat(3 << 20);
    for (command, cause) in [
        ("dance", "unknown command \"dance\""),
        (&endless, "longer than"),
        ("setoption name Hash value 0", "Hash must be from 1 to"),
        (
            "setoption name UCI_Variant value atomic",
            "must be crazyhouse",
        ),
        ("setoption name Colour value red", "unknown option"),
        (
            "setoption name EvalFile value no-such.net",
            "cannot read the net",
        ),
        ("position fen 8/8 w", "2 ranks"),
        (
            "position startpos moves e2e4 e2e4",
            "ply 2: e2e4 is illegal",
        ),
    ] {
        let answer = gui.ask(&format!("{command}\nisready"), "readyok");
        assert!(
            answer.starts_with("info string error: ") && answer.contains(cause),
            "{answer}"
        );
    }
    assert!(
        gui.ask("go depth 1", "bestmove")
            .ends_with("bestmove (none)\n")
    );
    let answer = gui.ask("position startpos\ngo depth many\nisready", "readyok");
    assert!(
        answer.contains("bestmove (none)") && answer.contains("depth must be a whole number"),
        "{answer}"
    );
    assert!(
        gui.ask("go fast depth 1", "bestmove")
            .starts_with("info string ignoring \"fast\"")
    );
    assert!(
        gui.ask("position startpos\ngo depth 1", "bestmove")
            .contains(" pv ")
    );
}

#[test]
fn a_refused_go_is_answered_in_its_turn_and_with_the_cause_first() {
    let mut gui = Gui::start();
    let search = gui.ask("go infinite\ngo movetime 100,5", "bestmove");
    assert!(!search.contains("(none)"), "{search}");
    let refusal = gui.ask("isready", "bestmove");
    assert!(
        refusal.starts_with("info string error: ") && refusal.ends_with("bestmove (none)\n"),
        "{refusal}"
    );
}

#[test]
fn a_go_that_is_refused_on_the_command_line_exits_with_2() {
    let output = program().args(["go", "depth", "many"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(output.stdout, b"bestmove (none)\n");
    assert_eq!(
        String::from_utf8(output.stderr).unwrap(),
        "error: depth must be a whole number, not \"many\"\n"
    );
}

#[test]
fn a_net_of_version_1_loads_through_eval_file_unless_it_is_damaged() {
    // The header for weights that are all zero.
    let mut net = b"DROPNET\x01\xc5\x1f\x80\x00\xf8\x64\x3b\x43".to_vec();
    net.resize(2_141_200, 0);
    let (mut gui, file) = (Gui::start(), tempfile::NamedTempFile::new().unwrap());
    let mut load = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        gui.ask(
            &format!(
                "setoption name EvalFile value {}\nisready",
                file.path().display()
            ),
            "readyok",
        )
    };
    assert_eq!(load(&net), "readyok\n");
    let refusal = "info string error: the net is damaged or cut short\nreadyok\n";
    assert_eq!(load(&net[..net.len() - 1]), refusal);
    net[5000] ^= 1;
    assert_eq!(load(&net), refusal);
}

/// The bench signature. A change that is meant to alter the search or the net updates it.
#[test]
fn the_bench_searches_the_pinned_number_of_nodes() {
    let output = program().arg("bench").output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    assert!(output.contains("Nodes searched  : 535710\n"), "{output}");
}
