//! The state of a training run between two passes, as its checkpoint holds it.
//!
//! It is little-endian 32-bit numbers: the passes done, the optimiser's steps, the weights, and the
//! optimiser's means and squares.

use super::{model::NnueModel, optimizer::Optimizer};

pub struct TrainingState {
    pub passes: u32,
    pub model: NnueModel,
    pub optimizer: Optimizer,
}

impl TrainingState {
    pub fn encode(&self) -> Vec<u8> {
        let floats = self
            .model
            .values
            .iter()
            .chain(&self.optimizer.means)
            .chain(&self.optimizer.squares);
        [self.passes, self.optimizer.steps]
            .into_iter()
            .chain(floats.map(|value| value.to_bits()))
            .flat_map(u32::to_le_bytes)
            .collect()
    }

    /// Takes over a saved state; none if it has another length.
    pub fn restore(&mut self, bytes: &[u8]) -> Option<()> {
        let length = 4 * (2 + self.model.values.len() + 2 * self.optimizer.means.len());
        if bytes.len() != length {
            return None;
        }
        let mut words = bytes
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
        Some(())
    }
}
