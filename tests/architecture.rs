//! The layering that docs/architecture.md describes.

use std::fs;
use std::path::{Path, PathBuf};

/// The Rust files under `path`, without their tests.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.file_stem().is_some_and(|name| name == "tests") {
        Vec::new()
    } else if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect()
    } else {
        let text = fs::read_to_string(path).unwrap();
        let code = text.split("mod tests {").next().unwrap().lines();
        let code: Vec<_> = code
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        vec![(path.to_owned(), code.join("\n"))]
    }
}

#[test]
fn decisions_have_no_io_and_no_clock_of_their_own() {
    let bot = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bot");
    for part in [
        "game",
        "lobby",
        "policy",
        "budget.rs",
        "chat_queue.rs",
        "lag.rs",
        "reconnect.rs",
    ] {
        let files = sources(&bot.join(part));
        assert!(!files.is_empty(), "{part}");
        for (path, code) in files {
            for word in [
                "tokio",
                "reqwest",
                "fs::",
                "thread::",
                "runtime",
                "store::",
                "Instant::now",
                "SystemTime::now",
                ".elapsed()",
                "catch_unwind",
            ] {
                assert!(!code.contains(word), "{} uses {word}", path.display());
            }
        }
    }
}
