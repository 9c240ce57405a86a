//! The thread that reads and writes state files and the archive, so that a slow or full disk never
//! delays a move. It holds the lock on the state folder, and does nothing while another bot has it.

use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tracing::warn;

use crate::bot::policy::level::LevelChoices;
use crate::bot::policy::matchmaking::MatchmakingState;
use crate::bot::store::{Arenas, FolderInUse, Journal, Persistent, StateFile, StateLock};
use crate::bot::view::GameView;
use crate::lichess::{ArenaId, GameId};
use crate::settings::Settings;

const MAX_WAITING: usize = 256;

/// A disk that does not answer must not keep us from playing.
pub(super) const READ_TIMEOUT: Duration = Duration::from_secs(2);

/// Nor from stopping, though an arena that is not left costs forfeits.
const ARENAS_TIMEOUT: Duration = Duration::from_secs(10);

const READ_RETRY: Duration = Duration::from_secs(5);

/// A job whose outcome matters counts as failed after this long.
const JOB_TIMEOUT: Duration = Duration::from_secs(30);

const NO_ANSWER: &str = "the disk does not answer";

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
    /// The receiver hears if another bot has the state folder; the thread then ends.
    pub fn start(settings: &Settings) -> io::Result<(Self, oneshot::Receiver<FolderInUse>)> {
        let (jobs, mut waiting) = mpsc::channel::<DiskJob>(MAX_WAITING);
        let (mut lock, (refuse, refusal)) = (StateLock::of(settings), oneshot::channel());
        std::thread::Builder::new()
            .name("store".to_owned())
            .spawn(move || {
                while let Some(job) = waiting.blocking_recv() {
                    if let Err(in_use) = lock.ensure() {
                        return drop(refuse.send(in_use));
                    }
                    catch_unwind(AssertUnwindSafe(job)).ok();
                }
            })?;
        let writer = Self {
            jobs,
            settings: Arc::new(settings.clone()),
            journal: Arc::default(),
        };
        Ok((writer, refusal))
    }

    /// Reads the state files, however long and however many tries that takes.
    pub async fn load_state(self) -> (MatchmakingState, LevelChoices) {
        fn load<T: Persistent>(settings: &Settings) -> io::Result<T> {
            StateFile::of(settings).map_or(Ok(T::default()), |file| file.load())
        }
        let mut has_warned = false;
        loop {
            match self
                .call(|settings| Ok((load(settings)?, load(settings)?)))
                .await
            {
                Ok(state) => return state,
                Err(error) if !has_warned => warn!("cannot read the state for now: {error}"),
                Err(_) => {}
            }
            has_warned = true;
            tokio::time::sleep(READ_RETRY).await;
        }
    }

    pub async fn load_arenas(self) -> Vec<ArenaId> {
        let list = |settings: &_| Ok(Arenas::of(settings).map_or(Vec::new(), |all| all.list()));
        let listed = tokio::time::timeout(ARENAS_TIMEOUT, self.call(list)).await;
        listed.ok().and_then(Result::ok).unwrap_or_else(|| {
            warn!("{NO_ANSWER}, so an arena that was joined may go on pairing us");
            Vec::new()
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

    /// Waits for as long as the disk takes.
    pub async fn load_journal(self) -> Vec<(GameId, Option<GameView>)> {
        let load = |settings: &_| Ok(Journal::of(settings).map_or(Vec::new(), |all| all.load()));
        self.call(load).await.unwrap_or_default()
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
        let outcome = tokio::time::timeout(JOB_TIMEOUT, self.call(work)).await;
        outcome.unwrap_or_else(|_| Err(io::Error::other(NO_ANSWER)))
    }

    /// Waits until everything so far has been dealt with.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel::<()>();
        self.jobs.send(Box::new(move || drop(done))).await.ok();
        flushed.await.ok();
    }

    /// [`Self::run`] with no timeout.
    async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Settings) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let ((reply, outcome), settings) = (oneshot::channel(), Arc::clone(&self.settings));
        let job = Box::new(move || drop(reply.send(work(&settings))));
        self.jobs.send(job).await.ok();
        (outcome.await).unwrap_or_else(|_| Err(io::Error::other(NO_ANSWER)))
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
