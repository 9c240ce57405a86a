//! A settings file is loaded, or refused with a message. Neither outcome shows the token.

#![no_main]

use dropmate::settings::{Settings, Sources};

const SECRET: &str = "Zq7Rk2Vw9Xc4Bn6Mj8Lh";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The fuzzer learns strings from comparisons, and a file may say what it likes.
    if String::from_utf8_lossy(bytes).contains(SECRET) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bot.toml");
    std::fs::write(&file, bytes).unwrap();
    let sources = Sources {
        file: Some(file),
        variables: [("LICHESS_BOT_TOKEN".into(), format!("lip_{SECRET}"))].into(),
    };
    let shown = match Settings::load(&sources) {
        Ok(settings) => format!("{settings:?}{}", settings.to_toml()),
        Err(error) => error.to_string(),
    };
    assert!(!shown.is_empty() && !shown.contains(SECRET));
});
