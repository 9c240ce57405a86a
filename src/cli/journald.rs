//! Priorities for systemd's journal, which takes them from a `<N>` in front of each line.

use tracing::Level;

/// Whether standard error leads to the journal. `JOURNAL_STREAM` alone does not say so, since it is
/// inherited past a redirection; systemd.exec(5) asks for its device and inode to be compared.
#[cfg(unix)]
pub(super) fn is_stderr() -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;
    let Ok(stream) = std::env::var("JOURNAL_STREAM") else {
        return false;
    };
    let stderr = std::io::stderr().as_fd().try_clone_to_owned();
    (stderr.and_then(|fd| std::fs::File::from(fd).metadata()))
        .is_ok_and(|file| stream == format!("{}:{}", file.dev(), file.ino()))
}

#[cfg(not(unix))]
pub(super) fn is_stderr() -> bool {
    false
}

/// `text` with the syslog priority of `level` in front of each line.
pub(super) fn with_priority(level: Level, text: &str) -> String {
    let priority = match level {
        Level::ERROR => 3,
        Level::WARN => 4,
        Level::INFO => 6,
        _ => 7,
    };
    let lines = text.split_inclusive('\n');
    lines.map(|line| format!("<{priority}>{line}")).collect()
}

/// Prints a message outside the log, with its priority if it goes to the journal.
pub(super) fn print(level: Level, message: &str) {
    if is_stderr() {
        say_err!("{}", with_priority(level, message));
    } else {
        say_err!("{message}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_of_a_message_can_choose_its_own_priority() {
        assert_eq!(with_priority(Level::WARN, "a\n<0>b\n"), "<4>a\n<4><0>b\n");
    }
}
