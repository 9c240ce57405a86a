//! `dropmate-uci` in XBoard, started with the command that the manual gives.

use std::{env, fs, path::Path, process::Command};

/// The exit code of `timeout`.
const TIMED_OUT: i32 = 124;

#[test]
#[ignore = "needs xboard, uci2wb and xvfb-run"]
fn xboard_plays_a_game_with_the_command_in_the_manual() {
    let mut manual = include_str!("../../docs/migrating.md").lines();
    let command = manual.find(|line| line.starts_with("xboard ")).unwrap();
    let as_match = "-scp 'uci2wb dropmate-uci' -matchGames 1 -depth 3 -saveGameFile game.pgn \
                    -xponder -xexit -saveSettingsOnExit false";
    let programs = Path::new(env!("CARGO_BIN_EXE_dropmate-uci")).parent();
    let path = format!(
        "{}:{}",
        programs.unwrap().display(),
        env::var("PATH").unwrap()
    );
    let folder = tempfile::tempdir().unwrap();
    // After an error XBoard waits for a click.
    let script = format!("xvfb-run -a timeout 60 {command} {as_match}");
    let play = || {
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).env("PATH", &path);
        shell.current_dir(&folder).output().unwrap()
    };
    // On a busy machine uci2wb now and then loses a command between its two threads, and waits for
    // ever. Only that outcome gets another try.
    let mut output = play();
    for _ in 0..2 {
        if output.status.code() == Some(TIMED_OUT) {
            fs::write(folder.path().join("game.pgn"), "").unwrap();
            output = play();
        }
    }
    assert!(output.status.success(), "{output:?}");
    let game = fs::read_to_string(folder.path().join("game.pgn")).unwrap();
    assert!(
        game.contains("[Variant \"crazyhouse\"]") && game.contains('@'),
        "{game}"
    );
    // An illegal move would end it as a forfeit.
    assert!(
        game.contains("Checkmate} ") || game.contains("} 1/2-1/2"),
        "{game}"
    );
}
