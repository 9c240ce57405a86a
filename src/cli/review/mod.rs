//! `dropmate review`: games in, annotated PGN out. `dropmate puzzles` takes the same games.

mod batches;
pub(super) mod input;
pub(super) mod puzzles;

pub(super) use batches::ReviewOptions;

use super::account::AccountSelection;
use super::failure::Failure;
use crate::review::annotate;
use std::io::{self, Write};

pub(super) fn run(options: &ReviewOptions, selection: AccountSelection) -> Result<(), Failure> {
    batches::conclude(batches::review_all(
        options,
        selection,
        |_, games, reviews| {
            let mut output = io::stdout().lock();
            for (input, review) in games.iter().zip(reviews) {
                output.write_all(annotate(&input.raw, &input.game, review).as_bytes())?;
            }
            output.flush()
        },
    ))
}
