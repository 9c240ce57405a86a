//! `dropmate-uci` in XBoard, started with the command that the manual gives.

use std::{env, fs, path::Path, process::Command};

#[test]
#[ignore = "needs xboard, uci2wb and xvfb-run"]
fn xboard_plays_a_game_with_the_command_in_the_manual() {
    let mut manual = include_str!("../../docs/migrating.md").lines();
    let command = manual.find(|line| line.starts_with("xboard ")).unwrap();
    let as_match = "-scp 'uci2wb dropmate-uci' -matchGames 1 -depth 3 -saveGameFile game.pgn \
                    -xponder -xanimate -xexit -saveSettingsOnExit false \
                    -debug -nameOfDebugFile xboard.debug";
    let programs = Path::new(env!("CARGO_BIN_EXE_dropmate-uci")).parent();
    let path = format!(
        "{}:{}",
        programs.unwrap().display(),
        env::var("PATH").unwrap()
    );
    let folder = tempfile::tempdir().unwrap();
    // After an error XBoard waits for a click.
    let script = format!("xvfb-run -a timeout 60 {command} {as_match}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).env("PATH", &path);
    let output = shell.current_dir(&folder).output().unwrap();
    // After a hang, the protocol's log shows which program owed an answer.
    let log = fs::read_to_string(folder.path().join("xboard.debug")).unwrap_or_default();
    assert!(output.status.success(), "{output:?}\n{log}");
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
