//! The files that the engine's settings name: the net and the repertoire.

use std::sync::Arc;

use crate::engine::nnue::Net;
use crate::repertoire::Repertoire;
use crate::settings::Settings;

/// The net of `engine.net_file`, or the built-in one. An error is a message for the operator.
pub fn read_net(settings: &Settings) -> Result<Arc<Net>, String> {
    match &settings.net_file {
        Some(path) => (Net::read(path).map(Arc::new))
            .map_err(|error| format!("engine.net_file: {}: {error}", path.display())),
        None => Ok(Net::embedded()),
    }
}

/// Reads the repertoire away from the runtime's workers, and logs what it holds.
pub(super) async fn read_repertoire(settings: &Settings) -> Result<Arc<Repertoire>, String> {
    if settings.repertoire.is_empty() {
        return Ok(Arc::default());
    }
    let paths = settings.repertoire.clone();
    let read = tokio::task::spawn_blocking(move || Repertoire::open(&paths)).await;
    let repertoire = read.map_err(|error| error.to_string())?;
    let repertoire = repertoire.map_err(|error| error.to_string())?;
    repertoire.log();
    Ok(Arc::new(repertoire))
}
