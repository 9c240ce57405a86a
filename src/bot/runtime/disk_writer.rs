//! The one thread that touches the disk. However slow or full that is, nothing waits for it.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};
use tracing::warn;

use crate::bot::policy::level::Levels;
use crate::bot::policy::matchmaking::Memory;
use crate::bot::store::{Archive, State, StateFile};
use crate::bot::view::GameView;
use crate::settings::Settings;

const MAX_WAITING: usize = 256;

type Chore = Box<dyn FnOnce() + Send>;

pub(super) struct Keeper {
    chores: mpsc::Sender<Chore>,
    settings: Arc<Settings>,
}

impl Keeper {
    pub fn start(settings: &Settings) -> io::Result<Self> {
        let (chores, mut waiting) = mpsc::channel::<Chore>(MAX_WAITING);
        std::thread::Builder::new()
            .name("store".to_owned())
            .spawn(move || {
                while let Some(chore) = waiting.blocking_recv() {
                    catch_unwind(AssertUnwindSafe(chore)).ok();
                }
            })?;
        let settings = Arc::new(settings.clone());
        Ok(Self { chores, settings })
    }

    /// Starts reading the state files.
    pub fn load(&self) -> oneshot::Receiver<(Memory, Levels)> {
        fn load<T: State>(settings: &Settings) -> T {
            StateFile::of(settings).map_or_else(T::default, |file| file.load())
        }
        let (reply, loaded) = oneshot::channel();
        self.add("reading the state".to_owned(), move |settings| {
            reply.send((load(settings), load(settings))).ok();
            Ok(())
        });
        loaded
    }

    pub fn save<T: State + Send + 'static>(&self, state: T) {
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
        self.chores.send(Box::new(move || drop(done))).await.ok();
        flushed.await.ok();
    }

    fn add(&self, what: String, work: impl FnOnce(&Settings) -> io::Result<()> + Send + 'static) {
        let Ok(place) = self.chores.try_reserve() else {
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
