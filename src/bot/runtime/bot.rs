//! Setting a bot up, and starting its tasks.

use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use futures::future::{OptionFuture, join4};
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tracing::{info, warn};

use super::api::Api;
use super::catch_up::CatchUp;
use super::chat_sender::ChatSender;
use super::control_poller::ControlPoller;
use super::disk_writer::{DiskWriter, READ_TIMEOUT};
use super::event_stream::EventStream;
use super::handle::{BotCommand, Handle};
use super::learner::Learner;
use super::login::{self, Login};
use super::main_loop::{MainLoop, SetupSource};
use super::recorder::Recorder;
use super::search_pool::{SearchHook, SearchPool};
use super::shared::Shared;
use super::{timer, token_watch};
use crate::bot::error::BotError;
use crate::bot::game::GameSetup;
use crate::bot::lobby::{Lobby, LobbyInput};
use crate::bot::network::Network;
use crate::bot::policy::controls::Controls;
use crate::bot::reconnect::Reconnect;
use crate::bot::store::{self, ControlFolder, FolderInUse, StateLock};
use crate::bot::timings::Timings;
use crate::bot::view::{Publisher, Watch};
use crate::lichess::{Client, GameId, UserId, how_to_get_a_token};
use crate::rules::RuleSet;
use crate::settings::Settings;

/// Backpressure: the stream is not read while this many events wait for the main loop.
const EVENT_BUFFER: usize = 64;

/// A crazyhouse bot for one Lichess account.
pub struct Bot {
    settings: Settings,
    client: Client,
    timings: Timings,
    setup: SetupSource,
    before_search: Option<SearchHook>,
    publisher: Publisher,
    handle: Handle,
    commands: mpsc::UnboundedReceiver<BotCommand>,
}

impl Bot {
    /// Prepares a bot, without connecting yet.
    ///
    /// # Errors
    /// If the settings have no token or no usable URL.
    pub fn new(settings: Settings) -> Result<Self, BotError> {
        let url = &settings.lichess.url;
        let token = (settings.lichess.token.clone()).ok_or_else(|| {
            BotError::Settings(format!("there is no token; {}", how_to_get_a_token(url)))
        })?;
        let client =
            Client::new(url, token).map_err(|error| BotError::Settings(error.to_string()))?;
        let (sender, commands) = mpsc::unbounded_channel();
        let publisher = Publisher::default();
        publisher.update(|all| all.slots.limit = settings.challenge.concurrency);
        Ok(Self {
            settings,
            client,
            timings: Timings::default(),
            setup: Arc::new(|_| GameSetup::default()),
            before_search: None,
            publisher,
            handle: Handle(sender),
            commands,
        })
    }

    /// Plays every game by these rules.
    pub fn rules(self, rules: RuleSet) -> Self {
        self.game_setup(move |_| GameSetup { rules, level: None })
    }

    /// Asks `setup` about each game as it starts. It must answer at once.
    pub fn game_setup(self, setup: impl Fn(&GameId) -> GameSetup + Send + Sync + 'static) -> Self {
        let setup = Arc::new(setup);
        Self { setup, ..self }
    }

    /// For a sandbox whose opponents have no stream to open, and so cannot miss a first move.
    pub(crate) fn without_first_move_wait(mut self) -> Self {
        self.timings.first_move_wait = std::time::Duration::ZERO;
        self
    }

    #[cfg(feature = "test-support")]
    pub fn timings(self, timings: Timings) -> Self {
        Self { timings, ..self }
    }

    /// Runs `hook` on the search thread before each search, so that a test can panic or hang there.
    #[cfg(feature = "test-support")]
    pub fn before_search(
        mut self,
        hook: impl Fn(&crate::rules::Game) + Send + Sync + 'static,
    ) -> Self {
        self.before_search = Some(Arc::new(hook));
        self
    }

    /// A handle with which to stop the bot or change its settings.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    pub fn watch(&self) -> Watch {
        self.publisher.watch()
    }

    /// Plays until [`Handle::stop`] has been called and the real-time games are over. A server
    /// that is down is waited for.
    ///
    /// Dropping the future leaves at once, and stops every task and search. The games go on at
    /// the server, and the next run picks them up.
    ///
    /// # Errors
    /// If the server refuses the token, the account is not a bot, memory is short, or another bot
    /// has the state folder.
    pub async fn run(mut self) -> Result<(), BotError> {
        let _offline = OfflineOnDrop(self.publisher.clone());
        let timings = self.timings;
        // An account that is known from an earlier run can be paused while the server is down.
        let mut store = match store::account_of_token(&self.settings) {
            Some(user) => Some(self.open_store(user).await?),
            None => None,
        };
        let client = self.client.clone().with_timeout(timings.request_timeout);
        let network = Network::new(&self.settings.lichess, timings, Instant::now());
        let api = Arc::new(Api::new(client, network, self.publisher.clone()));
        let Some((login, first_input)) = self.log_in(&api, store.as_ref()).await? else {
            return Ok(());
        };
        let Login {
            account,
            has_checked_scope,
        } = login;
        let lichess = &self.settings.lichess;
        let (url, origin) = (&lichess.url, &lichess.token_origin.description);
        info!(
            "logged in to {url} as {}, with the token from {origin}",
            account.username
        );
        store.take_if(|store| store.user != account.id);
        let AccountStore {
            settings,
            disk,
            refusal,
            mut controls,
            tasks: mut optional,
            ..
        } = match store {
            Some(store) => store,
            None => self.open_store(account.id.clone()).await?,
        };
        let (learner, mut book) = Learner::start(&settings);
        let pool = SearchPool::new(
            self.settings.engine,
            book.clone(),
            self.before_search.take(),
            self.publisher.clone(),
        )
        .map_err(|error| BotError::Settings(format!("{error}; lower engine.hash_mb")))?;
        let name = Some(account.username.clone()).filter(|name| !name.is_empty());
        (self.publisher).update(|all| all.account = name.or(Some(account.id.to_string())));
        login::show_listing(&account, &self.settings.lichess.url, &self.publisher);

        // What is stored, such as a pause, should be known before the first challenge. If the disk
        // is slow, clocks may be running, so it is taken in when it comes.
        let archive_disk = (self.settings.archive_directory.is_some()).then(|| disk.clone());
        let state = disk.clone().load_state().shared();
        let journal =
            OptionFuture::from(archive_disk.clone().map(DiskWriter::load_journal)).shared();
        let first_controls = async { drop(controls.wait_for(Option::is_some).await) };
        let stored = join4(
            state.clone(),
            journal.clone(),
            first_controls,
            book.changed(),
        );
        if timeout(READ_TIMEOUT, stored).await.is_err() {
            warn!("playing without the stored state until the disk gives it");
        }
        controls.mark_changed();
        let now = Instant::now();
        let recorder = Recorder::new(archive_disk.clone(), self.publisher.clone());
        let (chat, chat_task) = ChatSender::new(Arc::clone(&api));
        let shared = Arc::new(Shared {
            me: account.id.clone(),
            has_checked_scope,
            api,
            timings,
            searches: pool.searches(),
            chat,
            recorder,
            learner: learner.clone(),
            publisher: self.publisher,
            settings: watch::Sender::new(Arc::new(self.settings)),
            levels: watch::Sender::default(),
        });
        let (lobby, events) = mpsc::channel(EVENT_BUFFER);
        let reopen = Arc::new(Notify::new());
        let event_stream = EventStream {
            shared: Arc::clone(&shared),
            lobby,
            reopen: Arc::clone(&reopen),
            reconnect: Reconnect::new(timings, fastrand::Rng::new(), now),
        };
        let mut vital = JoinSet::new();
        vital.spawn(event_stream.run());
        vital.spawn(token_watch::run(Arc::clone(&shared)));
        vital.spawn(async {
            pool.run().await;
            BotError::Internal("the search threads have stopped".to_owned())
        });
        optional.spawn(chat_task);
        optional.spawn(learner.steer(shared.publisher.watch(), shared.settings.subscribe()));
        if let Some(disk) = archive_disk {
            let shared = Arc::clone(&shared);
            optional.spawn(async move {
                let journal = journal.await.unwrap_or_default();
                shared.recorder.restore(shared.me.as_str(), journal);
                CatchUp::new(shared, disk).run().await;
            });
        }

        let lobby = Lobby::new(account, fastrand::Rng::new(), now);
        let main_loop = MainLoop::new(shared, lobby, disk, self.setup, reopen);
        tokio::select! {
            result = main_loop.run(first_input, events, self.commands, controls, state) => result,
            Ok(in_use) = refusal => Err(BotError::Internal(in_use.to_string())),
            Some(ended) = vital.join_next() => {
                Err(ended.unwrap_or_else(|panic| BotError::Internal(format!("internal error: {panic}"))))
            }
        }
    }

    /// Opens and locks the account's files. That comes before the event stream, since a second one
    /// would end another bot's.
    async fn open_store(&mut self, user: UserId) -> Result<AccountStore, BotError> {
        let (all, id, mut held) = (self.settings.clone(), user.clone(), Vec::new());
        let mut opening = tokio::task::spawn_blocking(move || store::open_account(&all, &id));
        // Adopting a large archive may outlast the watchdog's patience.
        let opened = loop {
            tokio::select! {
                opened = &mut opening => break opened.map_err(internal)?,
                Some(command) = self.commands.recv() => match command {
                    BotCommand::Ping(reply) => drop(reply.send(())),
                    command => held.push(command),
                },
            }
        };
        held.into_iter()
            .for_each(|command| drop(self.handle.0.send(command)));
        let settings = opened.map_err(internal)?;
        let (disk, mut refusal) = DiskWriter::start(&settings)
            .map_err(|error| BotError::Internal(format!("cannot start a thread: {error}")))?;
        (timeout(StateLock::PATIENCE + READ_TIMEOUT, disk.flush()).await).ok();
        if let Ok(in_use) = refusal.try_recv() {
            return Err(internal(in_use));
        }
        (self.publisher).update(|all| all.account = Some(user.to_string()));
        let (mut tasks, (sender, controls)) = (JoinSet::new(), watch::channel(None));
        // Without a state folder the sender is dropped, and so nothing waits for it.
        if let Some(folder) = ControlFolder::of(&settings) {
            let poller = ControlPoller {
                folder,
                publisher: self.publisher.clone(),
                controls: sender,
            };
            tasks.spawn(poller.run(disk.clone()));
        }
        Ok(AccountStore {
            user,
            settings,
            disk,
            refusal,
            controls,
            tasks,
        })
    }

    /// Logs in, and serves the [`Handle`]'s commands meanwhile. A stop becomes the lobby's first
    /// input, since games may be running. Returns `None` for a stop while the server is down.
    async fn log_in(
        &mut self,
        api: &Api,
        store: Option<&AccountStore>,
    ) -> Result<Option<(Login, LobbyInput)>, BotError> {
        let (url, (stop, stopping)) = (self.settings.lichess.url.clone(), watch::channel(false));
        let mut login = std::pin::pin!(login::log_in(api, &url, self.timings, stopping));
        let (mut give_up_at, mut arenas) = (None, Vec::new());
        loop {
            tokio::select! {
                account = &mut login => {
                    let input = give_up_at.map_or(LobbyInput::Tick, |_| LobbyInput::Stop);
                    return Ok(account?.map(|account| (account, input)));
                }
                Some(command) = self.commands.recv() => match command {
                    BotCommand::Stop => {
                        // An arena would go on pairing us, so the server is given longer to come back.
                        if let Some(store) = store {
                            arenas = store.disk.clone().load_arenas().await;
                        }
                        let patience = self.timings.request_timeout * if arenas.is_empty() { 1 } else { 3 };
                        give_up_at.get_or_insert(Instant::now() + patience);
                        stop.send_replace(arenas.is_empty());
                    }
                    BotCommand::Reload(settings) => self.settings = *settings,
                    BotCommand::Ping(reply) => drop(reply.send(())),
                },
                () = timer::sleep(give_up_at) => {
                    for arena in arenas {
                        warn!("the server does not answer; arena {arena} may go on pairing us");
                    }
                    return Ok(None);
                }
            }
        }
    }
}

/// One account's files, locked, with the task that reads its controls.
struct AccountStore {
    user: UserId,
    /// With the account's own directories.
    settings: Settings,
    disk: DiskWriter,
    refusal: oneshot::Receiver<FolderInUse>,
    controls: watch::Receiver<Option<Controls>>,
    tasks: JoinSet<()>,
}

fn internal(error: impl ToString) -> BotError {
    BotError::Internal(error.to_string())
}

/// Shows the bot as offline, however it ends.
struct OfflineOnDrop(Publisher);

impl Drop for OfflineOnDrop {
    fn drop(&mut self) {
        self.0.update(|all| all.connected = false);
    }
}
