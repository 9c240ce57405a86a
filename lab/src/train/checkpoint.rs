//! The state of a training run between two passes, so that a killed run goes on.
//!
//! A line of text describes the run. Little-endian 32-bit numbers follow: the passes done, the
//! optimiser's steps, the weights, and the optimiser's means and squares.

use std::{fs, path::Path};

use anyhow::{Context, Result};

use super::{model::Model, optimizer::Optimizer};

pub struct TrainingState {
    pub passes: u32,
    pub model: Model,
    pub optimizer: Optimizer,
}

fn heading(description: &str) -> String {
    format!("dropmate checkpoint 1: {description}\n")
}

impl TrainingState {
    pub fn save(&self, path: &Path, description: &str) -> Result<()> {
        let floats = self
            .model
            .values
            .iter()
            .chain(&self.optimizer.means)
            .chain(&self.optimizer.squares);
        let words = [self.passes, self.optimizer.steps]
            .into_iter()
            .chain(floats.map(|value| value.to_bits()));
        let bytes: Vec<u8> = heading(description)
            .bytes()
            .chain(words.flat_map(u32::to_le_bytes))
            .collect();
        crate::files::write_atomically(path, &bytes)
    }

    /// Takes over the saved state, if there is one.
    pub fn resume(&mut self, path: &Path, description: &str) -> Result<()> {
        if !path.exists() {
            return Ok(());
        }
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let length = 4 * (2 + self.model.values.len() + 2 * self.optimizer.means.len());
        let body = bytes
            .strip_prefix(heading(description).as_bytes())
            .filter(|body| body.len() == length);
        let body = body.with_context(|| {
            format!(
                "{} is from other games or settings: delete it to start again",
                path.display()
            )
        })?;
        let mut words = body
            .as_chunks()
            .0
            .iter()
            .map(|word| u32::from_le_bytes(*word));
        [&mut self.passes, &mut self.optimizer.steps]
            .into_iter()
            .zip(&mut words)
            .for_each(|(count, word)| *count = word);
        let floats = self
            .model
            .values
            .iter_mut()
            .chain(&mut self.optimizer.means)
            .chain(&mut self.optimizer.squares);
        floats
            .zip(words)
            .for_each(|(value, word)| *value = f32::from_bits(word));
        Ok(())
    }
}
