//! Setting a bot up and running it.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::view::{Publisher, Watch};
use super::{BotError, Handle, Timings};
use crate::bot::runtime::handle::Order;
use crate::lichess::{Client, GameId};
use crate::rules::{Game, RuleSet};
use crate::settings::Settings;

/// How one game is to be played. Only the sandbox has use for anything but the default.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GameSetup {
    pub rules: RuleSet,
    /// From 1 to 8; `None` leaves it to the settings. Rated games ignore it.
    pub level: Option<u8>,
}

pub(super) type SetupSource = Arc<dyn Fn(&GameId) -> GameSetup + Send + Sync>;

pub(super) type SearchHook = Arc<dyn Fn(&Game) + Send + Sync>;

/// A crazyhouse bot for one Lichess account.
pub struct Bot {
    pub(super) settings: Settings,
    pub(super) client: Client,
    pub(super) timings: Timings,
    pub(super) setup: SetupSource,
    pub(super) before_search: Option<SearchHook>,
    pub(super) publisher: Publisher,
    pub(super) handle: Handle,
    pub(super) orders: mpsc::UnboundedReceiver<Order>,
}

impl Bot {
    /// Prepares a bot, without connecting yet.
    ///
    /// # Errors
    /// If the settings have no token or no usable URL.
    pub fn new(settings: Settings) -> Result<Self, BotError> {
        let token = settings.lichess.token.clone().ok_or_else(|| {
            BotError::Settings(format!(
                "there is no token; {}",
                how_to_get_a_token(&settings.lichess.url)
            ))
        })?;
        let client = Client::new(&settings.lichess.url, token)
            .map_err(|error| BotError::Settings(error.to_string()))?;
        let (sender, orders) = mpsc::unbounded_channel();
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
            orders,
        })
    }

    /// Plays every game by these rules.
    #[doc(hidden)]
    pub fn rules(self, rules: RuleSet) -> Self {
        self.game_setup(move |_| GameSetup { rules, level: None })
    }

    /// Asks `setup` about each game as it starts. It must answer at once.
    #[doc(hidden)]
    pub fn game_setup(self, setup: impl Fn(&GameId) -> GameSetup + Send + Sync + 'static) -> Self {
        let setup = Arc::new(setup);
        Self { setup, ..self }
    }

    #[doc(hidden)]
    pub fn timings(self, timings: Timings) -> Self {
        Self { timings, ..self }
    }

    /// Runs `hook` on the search thread before each search, so that a test can panic or hang there.
    #[doc(hidden)]
    pub fn before_search(mut self, hook: impl Fn(&Game) + Send + Sync + 'static) -> Self {
        self.before_search = Some(Arc::new(hook));
        self
    }

    /// A handle with which to stop the bot or change its settings.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    #[doc(hidden)]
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
    /// If the server refuses the token, the account is not a bot, or memory is short.
    pub async fn run(self) -> Result<(), BotError> {
        super::runtime::run(self).await
    }
}

pub(super) fn how_to_get_a_token(url: &str) -> String {
    format!(
        "log in as the bot, create one at {url}/account/oauth/token/create?scopes[]=bot:play and \
         put it in LICHESS_BOT_TOKEN or in `token` under [lichess]"
    )
}
