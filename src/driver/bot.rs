//! Setting a bot up, and controlling it from outside while it runs.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;

use super::calls::Calls;
use super::disk::Disk;
use super::engine_files::{read_net, read_repertoire};
use super::event_loop::{self, EventLoop};
use super::inbox::{Inbox, Message};
use super::watch::Watch;
use crate::bot::view::Snapshot;
use crate::bot::{BotError, GameSetup, GameSetups, Input, Session, Timings};
use crate::client::Client;
use crate::lichess::{GameId, how_to_get_a_token};
use crate::rules::RuleSet;
use crate::search_pool::{CoreQueue, PoolSender, SearchHook, SearchPool};
use crate::settings::Settings;

/// A crazyhouse bot for one Lichess account.
pub struct Bot {
    settings: Arc<Settings>,
    client: Client,
    timings: Timings,
    game_setup: GameSetups,
    before_search: Option<SearchHook>,
    snapshots: watch::Sender<Arc<Snapshot>>,
    inbox: Inbox,
    messages: mpsc::UnboundedReceiver<Message>,
    to_pool: PoolSender,
    cores: CoreQueue,
}

impl Bot {
    /// Prepares a bot, without connecting yet.
    ///
    /// # Errors
    /// If the settings have no token or no usable URL.
    pub fn new(settings: Settings) -> Result<Self, BotError> {
        let url = &settings.lichess.url;
        let token = (settings.lichess.token.clone()).ok_or_else(|| {
            BotError::Settings(format!("there is no token. {}", how_to_get_a_token(url)))
        })?;
        let client =
            Client::new(url, token).map_err(|error| BotError::Settings(error.to_string()))?;
        let (inbox, messages) = Inbox::new();
        let sender = inbox.clone();
        let to_pool: PoolSender = Arc::new(move |event| _ = sender.send(Message::Pool(event)));
        Ok(Self {
            settings: Arc::new(settings),
            client,
            timings: Timings::default(),
            game_setup: Arc::new(|_| GameSetup::default()),
            before_search: None,
            snapshots: watch::Sender::default(),
            inbox,
            messages,
            cores: CoreQueue::new(Arc::clone(&to_pool)),
            to_pool,
        })
    }

    /// Plays every game by these rules.
    pub fn rules(self, rules: RuleSet) -> Self {
        self.game_setup(move |_| GameSetup { rules, level: None })
    }

    /// Calls `setup` for each game's rules and level as the game starts. `setup` must not block.
    pub fn game_setup(self, setup: impl Fn(&GameId) -> GameSetup + Send + Sync + 'static) -> Self {
        let game_setup = Arc::new(setup);
        Self { game_setup, ..self }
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
        Handle(self.inbox.clone())
    }

    pub fn watch(&self) -> Watch {
        Watch(self.snapshots.subscribe())
    }

    /// The queue in which an analysis waits for a core, behind this bot's moves.
    pub fn cores(&self) -> CoreQueue {
        self.cores.clone()
    }

    /// Plays until [`Handle::stop`] has been called and the real-time games are over. A server
    /// that is down is waited for.
    ///
    /// Dropping the future leaves at once, and stops every task and search. The games go on at
    /// the server, and the next run picks them up.
    ///
    /// # Errors
    /// If the server refuses the token, the account is not a bot, memory is short, the net or the
    /// repertoire cannot be read, or another bot has the account's folder.
    pub async fn run(self) -> Result<(), BotError> {
        let Self {
            settings,
            client,
            inbox,
            ..
        } = self;
        let net = read_net(&settings).map_err(BotError::Settings)?;
        if let Some(path) = &settings.net_file {
            tracing::info!(
                "playing with {}, which is net {:08x}",
                path.display(),
                net.id()
            );
        }
        let repertoire = (read_repertoire(&settings).await).map_err(BotError::Settings)?;
        let pool = SearchPool::start(
            settings.engine,
            net,
            repertoire,
            self.before_search,
            self.to_pool,
        )
        .map_err(|error| BotError::Settings(format!("{error}; lower engine.hash_mb")))?;
        let disk = Disk::start(Arc::clone(&settings), inbox.clone())
            .map_err(|error| BotError::Internal(format!("cannot start a thread: {error}")))?;
        let (seed, now) = (fastrand::u64(..), event_loop::now(&client));
        let event_loop = EventLoop {
            session: Session::new(
                Arc::clone(&settings),
                self.timings,
                self.game_setup,
                seed,
                now,
            ),
            settings,
            calls: Calls::new(client.clone()),
            client,
            disk,
            pool,
            cores: self.cores,
            learner: None,
            control_poller: JoinSet::new(),
            inbox,
            messages: self.messages,
            snapshots: self.snapshots,
        };
        event_loop.run().await
    }
}

/// Stops a [`Bot`] or changes its settings. Dropping every handle does neither.
#[derive(Clone, Debug)]
pub struct Handle(Inbox);

impl Handle {
    /// Takes no new games, and ends the bot once its real-time games are over.
    pub fn stop(&self) {
        self.0.input(Input::Stop);
    }

    /// Puts new settings in force, in running games too. The server, the token, the thread and
    /// memory budgets and the directories stay as they were.
    pub fn reload(&self, settings: Settings) {
        self.0.input(Input::Reload(Arc::new(settings)));
    }

    /// Reads the files of `engine.repertoire`, and plays from them from the next search on.
    ///
    /// # Errors
    /// If a file cannot be used. The old repertoire then stays in force.
    pub async fn reload_repertoire(&self, settings: &Settings) -> Result<(), String> {
        self.0
            .send(Message::Repertoire(read_repertoire(settings).await?));
        Ok(())
    }

    /// Waits for the bot's event loop to answer, as a watchdog needs. Returns `false` if the bot has
    /// ended.
    pub async fn ping(&self) -> bool {
        let (reply, answer) = oneshot::channel();
        self.0.send(Message::Ping(reply)) && answer.await.is_ok()
    }
}
