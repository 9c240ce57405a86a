//! The thread that reads and writes the account's files, so that a slow or full disk never delays a
//! move. It holds the lock on the account's folder, and does nothing while another bot has it.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use tokio::sync::oneshot;
use tracing::warn;

use super::inbox::{Inbox, Message};
use crate::bot::policy::controls::Controls;
use crate::bot::policy::orders::{OrderId, OrderOutcome};
use crate::bot::{BotError, CallId, Input, StoreReply, StoreRequest};
use crate::lichess::UserId;
use crate::settings::Settings;
use crate::store::{self, AccountKey, ControlFolder, StateLock};

type DiskClosure = Box<dyn FnOnce(&mut DiskWorker) + Send>;

/// A handle on the disk thread. Its queue needs no bound: the session has at most one job waiting
/// for each game and each file.
#[derive(Clone)]
pub(super) struct Disk(mpsc::Sender<DiskClosure>);

struct DiskWorker {
    /// The settings with the top directories, which hold a folder for each account.
    settings: Arc<Settings>,
    folder: Option<AccountFolder>,
    /// The pause and the blocks that were last read.
    controls: Controls,
    inbox: Inbox,
}

struct AccountFolder {
    user: UserId,
    /// The settings with the account's own directories.
    settings: Arc<Settings>,
    lock: StateLock,
    is_in_use: bool,
}

impl Disk {
    pub fn start(settings: Arc<Settings>, inbox: Inbox) -> io::Result<Self> {
        let (jobs, waiting) = mpsc::channel();
        let worker = DiskWorker {
            settings,
            folder: None,
            controls: Controls::default(),
            inbox,
        };
        (std::thread::Builder::new().name("store".to_owned()))
            .spawn(move || worker.run(waiting))?;
        Ok(Self(jobs))
    }

    pub fn store(&self, call: CallId, request: StoreRequest) {
        self.submit(move |worker| {
            let outcome = catch_unwind(AssertUnwindSafe(|| worker.carry_out(request)));
            let reply = outcome.unwrap_or_else(|_| Err("an internal error".to_owned()));
            worker.inbox.input(Input::Stored(call, reply));
        });
    }

    pub fn answer(&self, id: OrderId, outcome: OrderOutcome) {
        self.submit(move |worker| {
            let folder =
                (worker.folder.as_ref()).and_then(|folder| ControlFolder::of(&folder.settings));
            if let Some(Err(error)) = folder.map(|folder| folder.orders().answer(&id, &outcome)) {
                warn!("cannot answer a command: {error}");
            }
        });
    }

    /// Runs `work` on the disk thread, after all earlier jobs. `work` gets the last pause and
    /// blocks that were read, and must update them. Returns `None` if the thread has ended.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Controls) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, outcome) = oneshot::channel();
        self.submit(move |worker| drop(reply.send(work(&mut worker.controls))));
        outcome.await.ok()
    }

    fn submit(&self, job: impl FnOnce(&mut DiskWorker) + Send + 'static) {
        self.0.send(Box::new(job)).ok();
    }
}

impl DiskWorker {
    fn run(mut self, jobs: mpsc::Receiver<DiskClosure>) {
        let work = || {
            // An account that is known from an earlier run can be paused while the server is down.
            if let Some(user) = store::account_of_token(&self.settings) {
                self.open(user.clone())?;
                self.ensure_lock()?;
                self.inbox.input(Input::KnownAccount(user));
            }
            for job in jobs {
                self.ensure_lock()?;
                job(&mut self);
            }
            Ok(())
        };
        let outcome = catch_unwind(AssertUnwindSafe(work));
        if let Err(cause) =
            outcome.unwrap_or_else(|_| Err("the disk's thread has failed".to_owned()))
        {
            self.inbox.send(Message::Fatal(BotError::Internal(cause)));
        }
    }

    fn open(&mut self, user: UserId) -> Result<(), String> {
        self.folder.take_if(|folder| folder.user != user);
        if self.folder.is_none() {
            let settings =
                store::open_account(&self.settings, &user).map_err(|error| error.to_string())?;
            let lock = StateLock::of(&settings);
            self.folder = Some(AccountFolder {
                user,
                settings: Arc::new(settings),
                lock,
                is_in_use: false,
            });
        }
        Ok(())
    }

    /// Nothing else uses the folder until the lock has been taken, so a refused bot touches no file.
    fn ensure_lock(&mut self) -> Result<(), String> {
        if let Some(folder) = &mut self.folder {
            if folder.lock.ensure().map_err(|in_use| in_use.to_string())? {
                // A folder that is deleted or moved under the bot must not lift a pause or a block.
                warn!("the state directory has been deleted or moved, and is made anew");
                let controls = ControlFolder::of(&folder.settings);
                if let Some(Err(error)) = controls.map(|folder| folder.restore(&self.controls)) {
                    warn!("cannot store the pause and the blocks again: {error}");
                }
                let account = AccountKey::new(&self.settings.lichess.url, folder.user.clone());
                if let Err(error) = account.save_token_hash(&self.settings) {
                    warn!("cannot note the account in the new state directory: {error}");
                }
            }
            if !std::mem::replace(&mut folder.is_in_use, true) {
                self.inbox
                    .send(Message::Opened(Arc::clone(&folder.settings)));
            }
        }
        Ok(())
    }

    fn carry_out(&mut self, request: StoreRequest) -> Result<StoreReply, String> {
        match (request, &self.folder) {
            (StoreRequest::Open(user), _) => self.open(user).map(|()| StoreReply::Done),
            (request, Some(folder)) => store::carry_out(request, &folder.settings, &folder.user)
                .map_err(|error| error.to_string()),
            // Before login, the only request is a stop's `LoadArenas`. With no account known, the
            // list is empty.
            (_, None) => Ok(StoreReply::Arenas(Vec::new())),
        }
    }
}
