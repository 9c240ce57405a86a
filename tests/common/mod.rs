//! The outside test data, found through `DROPMATE_TEST_DATA`.

use std::{env, fs, path::Path};

/// The rows of a tab-separated file, without its header.
pub fn rows(name: &str) -> Vec<Vec<String>> {
    let folder = env::var("DROPMATE_TEST_DATA").expect("DROPMATE_TEST_DATA names the data folder");
    let text = fs::read_to_string(Path::new(&folder).join(name)).unwrap();
    text.lines()
        .skip(1)
        .map(|line| line.split('\t').map(str::to_owned).collect())
        .collect()
}
