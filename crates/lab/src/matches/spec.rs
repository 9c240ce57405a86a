//! Which engine plays: a program and its options.

use std::{
    env, fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::Result;

use crate::files;

/// The program name that stands for the engine inside this binary.
pub const BUILT_IN: &str = "self";

/// A program and its options, written `PROGRAM,Name=value,...`.
#[derive(Clone, Debug)]
pub struct EngineSpec {
    pub program: String,
    pub options: Vec<(String, String)>,
}

impl EngineSpec {
    pub(super) fn path(&self) -> Result<PathBuf> {
        Ok(if self.program == BUILT_IN {
            env::current_exe()?
        } else {
            PathBuf::from(&self.program)
        })
    }

    /// The engine with each file that it names replaced by a checksum, so that a rebuilt program
    /// or a retrained net counts as another engine, and a moved one as the same.
    pub fn identity(&self) -> Result<EngineSpec> {
        let by_content = |path: &Path, name: &String| {
            if path.is_file() {
                files::fingerprint(path)
            } else {
                Ok(name.clone())
            }
        };
        let option = |(name, value): &(String, String)| {
            let value = if name.ends_with("File") {
                by_content(Path::new(value), value)?
            } else {
                value.clone()
            };
            Ok((name.clone(), value))
        };
        Ok(EngineSpec {
            program: by_content(&self.path()?, &self.program)?,
            options: self.options.iter().map(option).collect::<Result<_>>()?,
        })
    }
}

impl FromStr for EngineSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<EngineSpec, String> {
        let mut parts = text.split(',');
        let program = parts.next().unwrap_or_default().to_owned();
        let option = |part: &str| match part.split_once('=') {
            Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
            None => Err(format!("{part:?} is not of the form Name=value")),
        };
        Ok(EngineSpec {
            program,
            options: parts.map(option).collect::<Result<_, _>>()?,
        })
    }
}

impl fmt::Display for EngineSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.program)?;
        self.options
            .iter()
            .try_for_each(|(name, value)| write!(f, ",{name}={value}"))
    }
}
