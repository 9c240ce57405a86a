//! What reaches systemd's journal.

#![cfg(unix)]

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::process::Command;

/// What `dropmate` writes to standard error, a file that `JOURNAL_STREAM` names if `is_journal`.
fn stderr_of(arguments: &[&str], variables: &[(&str, &str)], is_journal: bool) -> String {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("stderr");
    let stderr = File::create(&path).unwrap();
    let file = stderr.metadata().unwrap();
    let inode = file.ino() + u64::from(!is_journal);
    Command::new(env!("CARGO_BIN_EXE_dropmate"))
        .args(arguments)
        .current_dir(&home)
        .env_clear()
        .env("JOURNAL_STREAM", format!("{}:{inode}", file.dev()))
        .env("DROPMATE_STATUS__LISTEN", "off")
        .env("DROPMATE_ENGINE__MOVE_OVERHEAD", "2000")
        .envs(variables.iter().copied())
        .stderr(stderr)
        .output()
        .unwrap();
    fs::read_to_string(path).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn log_lines_have_their_priority_and_no_time_stamp_only_in_the_journal() {
    let sandbox = crate::harness::sandbox().await;
    let run = |format, is_journal| {
        let variables = [
            ("DROPMATE_LICHESS__URL", sandbox.url()),
            ("LICHESS_BOT_TOKEN", "lip_wrong"),
            ("DROPMATE_LOG__FORMAT", format),
        ];
        stderr_of(&["run"], &variables, is_journal)
    };
    let (text, json, elsewhere) = (run("text", true), run("json", true), run("text", false));
    for start in ["<6> INFO dropmate", "<4> WARN engine.", "<3>ERROR "] {
        assert!(text.lines().any(|line| line.starts_with(start)), "{text}");
    }
    let last = json.lines().last().unwrap().strip_prefix("<3>").unwrap();
    let last: serde_json::Value = serde_json::from_str(last).unwrap();
    assert_eq!(last["level"], "ERROR");
    assert!(elsewhere.starts_with("20"), "{elsewhere}");
}

#[test]
fn messages_from_before_the_log_starts_have_their_priority_on_each_line() {
    let faults = [("DROPMATE_A__B", "1"), ("DROPMATE_C__D", "1")];
    let errors = stderr_of(&["run"], &faults, true);
    let with_priority = errors.lines().filter(|line| line.starts_with("<3>"));
    assert_eq!(with_priority.count(), 2, "{errors}");
    let warning = stderr_of(&["check", "--offline"], &[], true);
    assert!(warning.starts_with("<4>warning: "), "{warning}");
}
