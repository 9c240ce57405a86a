//! The thread that reads and writes state files and the archive, so that a slow or full disk never
//! delays a move.

use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tracing::warn;

use crate::bot::policy::level::LevelChoices;
use crate::bot::policy::matchmaking::MatchmakingState;
use crate::bot::store::{Arenas, Journal, Persistent, StateFile};
use crate::bot::view::GameView;
use crate::lichess::{ArenaId, GameId};
use crate::settings::Settings;

const MAX_WAITING: usize = 256;

/// A disk that does not answer must not keep us from playing, or from stopping.
pub(super) const READ_TIMEOUT: Duration = Duration::from_secs(2);

/// A job whose outcome matters counts as failed after this long.
const JOB_TIMEOUT: Duration = Duration::from_secs(30);

type DiskJob = Box<dyn FnOnce() + Send>;

/// Write coalescing: each game has at most one job waiting, which writes its latest state.
#[derive(Default)]
struct JournalWrites {
    waiting: HashMap<GameId, Arc<GameView>>,
    /// So that a broken disk costs one warning, and not one a move.
    is_failing: bool,
}

#[derive(Clone)]
pub(super) struct DiskWriter {
    jobs: mpsc::Sender<DiskJob>,
    settings: Arc<Settings>,
    journal: Arc<Mutex<JournalWrites>>,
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
        Ok(Self {
            jobs,
            settings,
            journal: Arc::default(),
        })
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

    pub fn load_journal(&self) -> impl Future<Output = Vec<(GameId, Option<GameView>)>> + use<> {
        self.read("the journal", |settings| {
            Journal::of(settings).map_or(Vec::new(), |journal| journal.load())
        })
    }

    /// Skipped while the disk is not keeping up, since the game's next move writes it again.
    pub fn save_to_journal(&self, game: Arc<GameView>) {
        let (Ok(place), Some(journal)) = (self.jobs.try_reserve(), Journal::of(&self.settings))
        else {
            return;
        };
        let (id, writes) = (game.id.clone(), Arc::clone(&self.journal));
        if lock(&writes).waiting.insert(id.clone(), game).is_some() {
            return;
        }
        place.send(Box::new(move || {
            let game = lock(&writes).waiting.remove(&id);
            let error = game.and_then(|game| journal.save(&game).err());
            let was_failing = std::mem::replace(&mut lock(&writes).is_failing, error.is_some());
            if let Some(error) = error.filter(|_| !was_failing) {
                warn!("a restart would lose the evaluations of running games: {error}");
            }
        }));
    }

    pub fn remove_from_journal(&self, id: GameId) {
        self.add(
            format!("taking game {id} off the journal"),
            move |settings| Journal::of(settings).map_or(Ok(()), |journal| journal.remove(&id)),
        );
    }

    /// Does `work` after all earlier jobs, and returns its outcome.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Settings) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let ((reply, outcome), settings) = (oneshot::channel(), Arc::clone(&self.settings));
        let job = Box::new(move || drop(reply.send(work(&settings))));
        let done = async {
            self.jobs.send(job).await.ok()?;
            outcome.await.ok()
        };
        let outcome = tokio::time::timeout(JOB_TIMEOUT, done).await;
        (outcome.ok().flatten())
            .unwrap_or_else(|| Err(io::Error::other("the disk does not answer")))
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

fn lock(writes: &Mutex<JournalWrites>) -> MutexGuard<'_, JournalWrites> {
    writes.lock().unwrap_or_else(PoisonError::into_inner)
}
