//! The checkpoint from which a killed training run resumes: a line of text that describes the run,
//! and then the run's state.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::files;

pub struct Checkpoint {
    path: PathBuf,
    heading: String,
}

impl Checkpoint {
    /// The checkpoint of a run that writes `out`. `description` names all that the run depends on.
    pub fn beside(out: &Path, description: &str) -> Result<Checkpoint> {
        let path = out.with_extension("checkpoint");
        ensure!(
            path != out,
            "--out cannot end in .checkpoint, which is the name of the run's checkpoint"
        );
        let heading = format!("dropmate checkpoint 1: {description}\n");
        Ok(Checkpoint { path, heading })
    }

    pub fn save(&self, state: &[u8]) -> Result<()> {
        files::write_atomically(&self.path, &[self.heading.as_bytes(), state].concat())
    }

    /// What `decode` makes of the saved state, if there is one.
    pub fn load<T>(&self, decode: impl FnOnce(&[u8]) -> Option<T>) -> Result<Option<T>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let name = self.path.display();
        let bytes = fs::read(&self.path).with_context(|| format!("cannot read {name}"))?;
        let state = bytes
            .strip_prefix(self.heading.as_bytes())
            .with_context(|| {
                format!("{name} is from other games or settings: delete it to start again")
            })?;
        let state = decode(state)
            .with_context(|| format!("{name} is damaged: delete it to start again"))?;
        Ok(Some(state))
    }

    pub fn remove(self) -> Result<()> {
        fs::remove_file(&self.path)
            .with_context(|| format!("cannot remove {}", self.path.display()))
    }
}
