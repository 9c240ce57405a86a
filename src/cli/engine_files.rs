//! `dropmate check` on the net and the repertoire, which it reads in full.

use crate::driver::read_net;
use crate::repertoire::RepertoireFile;
use crate::settings::Settings;

#[derive(Default)]
pub(super) struct FileFindings {
    /// What each sound file holds.
    pub sound: Vec<String>,
    pub warnings: Vec<String>,
    pub faults: Vec<String>,
}

pub(super) fn examine(settings: &Settings) -> FileFindings {
    let mut found = FileFindings::default();
    if let Some(path) = &settings.net_file {
        match read_net(settings) {
            Ok(net) => (found.sound).push(format!("{} is net {:08x}", path.display(), net.id())),
            Err(fault) => found.faults.push(fault),
        }
    }
    for path in &settings.repertoire {
        let verified = RepertoireFile::open(path).and_then(|file| {
            found.warnings.extend(file.warnings());
            file.verify()
        });
        match verified {
            Ok(holds) => found.sound.push(holds),
            Err(fault) => found.faults.push(fault.to_string()),
        }
    }
    found
}
