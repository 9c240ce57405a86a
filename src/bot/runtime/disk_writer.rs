//! The thread that reads and writes state files and the archive, so that a slow or full disk never
//! delays a move.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tracing::warn;

use crate::bot::policy::level::LevelChoices;
use crate::bot::policy::matchmaking::MatchmakingState;
use crate::bot::store::{Archive, Arenas, Persistent, StateFile};
use crate::bot::view::GameView;
use crate::lichess::ArenaId;
use crate::settings::Settings;

const MAX_WAITING: usize = 256;

/// A disk that does not answer must not keep us from playing, or from stopping.
const READ_TIMEOUT: Duration = Duration::from_secs(2);

type DiskJob = Box<dyn FnOnce() + Send>;

pub(super) struct DiskWriter {
    jobs: mpsc::Sender<DiskJob>,
    settings: Arc<Settings>,
}

impl DiskWriter {
    pub fn start(settings: &Settings) -> io::Result<Self> {
        let (jobs, mut waiting) = mpsc::channel::<DiskJob>(MAX_WAITING);
        std::thread::Builder::new()
            .name("store".to_owned())
            .spawn(move || {
                while let Some(job) = waiting.blocking_recv() {
                    catch_unwind(AssertUnwindSafe(job)).ok();
                }
            })?;
        let settings = Arc::new(settings.clone());
        Ok(Self { jobs, settings })
    }

    /// Starts reading the state files.
    pub fn load_state(&self) -> impl Future<Output = (MatchmakingState, LevelChoices)> + use<> {
        fn load<T: Persistent>(settings: &Settings) -> T {
            StateFile::of(settings).map_or_else(T::default, |file| file.load())
        }
        self.read("the state", |settings| (load(settings), load(settings)))
    }

    pub fn load_arenas(&self) -> impl Future<Output = Vec<ArenaId>> + use<> {
        self.read("the joined arenas", |settings| {
            Arenas::of(settings).map_or(Vec::new(), |arenas| arenas.list())
        })
    }

    pub fn add_arena(&self, id: ArenaId) {
        self.add(format!("noting arena {id}"), move |settings| {
            Arenas::of(settings).map_or(Ok(()), |arenas| arenas.add(&id))
        });
    }

    pub fn remove_arena(&self, id: ArenaId) {
        self.add(format!("forgetting arena {id}"), move |settings| {
            Arenas::of(settings).map_or(Ok(()), |arenas| arenas.remove(&id))
        });
    }

    pub fn save<T: Persistent + Send + 'static>(&self, state: T) {
        self.add(format!("saving {}", T::FILE), move |settings| {
            StateFile::of(settings).map_or(Ok(()), |file| file.save(&state))
        });
    }

    pub fn archive(&self, game: Arc<GameView>) {
        self.add(format!("archiving game {}", game.id), move |settings| {
            Archive::of(settings).map_or(Ok(()), |archive| archive.save(&game))
        });
    }

    /// Waits until everything so far has been dealt with.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel::<()>();
        self.jobs.send(Box::new(move || drop(done))).await.ok();
        flushed.await.ok();
    }

    fn read<T: Default + Send + 'static>(
        &self,
        what: &str,
        read: fn(&Settings) -> T,
    ) -> impl Future<Output = T> + use<T> {
        let (reply, loaded) = oneshot::channel();
        self.add(format!("reading {what}"), move |settings| {
            reply.send(read(settings)).ok();
            Ok(())
        });
        async {
            let loaded = tokio::time::timeout(READ_TIMEOUT, loaded).await;
            loaded.ok().and_then(Result::ok).unwrap_or_default()
        }
    }

    fn add(&self, what: String, work: impl FnOnce(&Settings) -> io::Result<()> + Send + 'static) {
        let Ok(place) = self.jobs.try_reserve() else {
            return warn!("{what} is skipped: the disk is not keeping up");
        };
        let settings = Arc::clone(&self.settings);
        place.send(Box::new(move || {
            if let Err(error) = work(&settings) {
                warn!("{what} failed: {error}");
            }
        }));
    }
}
