//! Starting a sandbox, and controlling it from outside.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::arena::ArenaState;
use super::fault::FaultPlan;
use super::listener::{Listener, Peer};
use super::world::SharedWorld;
use super::{
    Answer, Arena, Challenge, Endpoint, Fault, FinishedGame, Options, Player, Record, Referee,
    Restriction, Seat, StreamFault, StreamTarget, routes, tasks,
};

/// What a server restart gives back to each clock.
const RESTART_BONUS: Duration = Duration::from_secs(10);

/// A running sandbox. It stops when the last clone is dropped.
#[derive(Clone)]
pub struct Sandbox(Arc<Server>);

struct Server {
    shared: SharedWorld,
    url: String,
    token: String,
    task: JoinHandle<io::Result<()>>,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
        self.shared.update(|world| {
            world.go_down();
            world.live.clear();
            world.arenas.clear();
        });
    }
}

impl Sandbox {
    /// Listens on a free loopback port, on the current runtime.
    pub async fn start(options: Options) -> io::Result<Self> {
        let token = options.token.clone();
        let shared = SharedWorld::new(options);
        let listener = Listener::bind(shared.clone())?;
        let url = format!("http://{}", listener.address());
        let service = routes::router(shared.clone()).into_make_service_with_connect_info::<Peer>();
        let task = tokio::spawn(axum::serve(listener, service).into_future());
        Ok(Self(Arc::new(Server {
            shared,
            url,
            token,
            task,
        })))
    }

    pub fn url(&self) -> &str {
        &self.0.url
    }

    pub fn token(&self) -> &str {
        &self.0.token
    }

    /// Challenges the bot, and returns the challenge's id. An earlier one from the same player is
    /// cancelled, with no event.
    ///
    /// # Panics
    /// If the start position or the opening moves cannot be played.
    pub fn challenge(&self, terms: Challenge) -> String {
        check(&terms);
        self.0
            .shared
            .update(|world| world.create_challenge(terms, false))
    }

    /// Starts a game without asking the bot, as a pairing does, and returns its id.
    ///
    /// # Panics
    /// If the start position or the opening moves cannot be played.
    pub fn start_game(&self, terms: Challenge) -> String {
        check(&terms);
        self.0.shared.update(|world| world.pair(terms))
    }

    /// Adds games to the account's past, with no event, and returns their ids.
    ///
    /// # Panics
    /// If a start position or the moves cannot be played.
    pub fn add_finished_games(&self, games: impl IntoIterator<Item = FinishedGame>) -> Vec<String> {
        let add = |game: FinishedGame| {
            check(&game.terms);
            self.0.shared.update(|world| world.add_finished_game(game))
        };
        games.into_iter().map(add).collect()
    }

    /// Withdraws a challenge, and says whether it was still pending.
    pub fn cancel(&self, challenge: &str) -> bool {
        self.0
            .shared
            .update(|world| world.cancel_challenge(challenge))
    }

    /// The sender of a challenge closes its page. The challenge turns `offline` with no event,
    /// and accepting it starts a game that nobody plays. Says whether it was still pending.
    pub fn abandon(&self, challenge: &str) -> bool {
        (self.0.shared).update(|world| world.abandon_challenge(challenge))
    }

    /// Accepts one of the bot's challenges, and says whether it was still pending.
    pub fn accept(&self, challenge: &str) -> bool {
        self.0
            .shared
            .update(|world| world.accept_challenge(challenge))
    }

    /// Declines one of the bot's challenges, and says whether it was still pending.
    pub fn decline(&self, challenge: &str, reason: &str) -> bool {
        (self.0.shared).update(|world| world.decline_challenge(challenge, reason))
    }

    /// The opponent's seat in a game, by the game's id or its challenge's.
    pub fn seat(&self, id: &str) -> Seat {
        Seat {
            shared: self.0.shared.clone(),
            id: id.to_owned(),
        }
    }

    /// Adds or replaces an account that the bot can challenge.
    pub fn add_user(&self, player: Player, answer: Answer) {
        self.0.shared.update(|world| {
            world
                .users
                .insert(player.name.to_lowercase(), (player, answer))
        });
    }

    /// Adds a crazyhouse arena that admits bots. Pair the bot in it with [`Self::start_game`].
    pub fn add_arena(&self, id: &str) {
        self.set_arena(id, Arena::default());
    }

    /// Adds or replaces an arena on any terms.
    pub fn set_arena(&self, id: &str, arena: Arena) {
        self.0.shared.update(|world| {
            let arena = ArenaState::new(arena, world.now());
            world.arenas.insert(id.to_owned(), arena);
        });
    }

    /// Ends an arena before its time.
    pub fn end_arena(&self, id: &str) {
        self.0.shared.update(|world| {
            let now = world.now();
            if let Some(arena) = world.arenas.get_mut(id) {
                arena.ends_at = now;
            }
            world.record.arenas.retain(|joined| joined != id);
        });
    }

    /// Makes the account a member of a team, as its operator would on the site.
    pub fn join_team(&self, id: &str) {
        (self.0.shared).update(|world| world.record.teams.insert(id.to_owned()));
    }

    /// Bars the account from joining arenas, or with `None` lifts that.
    pub fn restrict(&self, restriction: Option<Restriction>) {
        (self.0.shared).update(|world| world.restriction = restriction);
    }

    /// Writes or deletes the biography in the account's profile.
    pub fn set_bio(&self, bio: Option<&str>) {
        (self.0.shared).update(|world| world.options.bio = bio.map(str::to_owned));
    }

    /// The time by the server's calendar, as in `createdAt` and the `Date` header.
    pub fn epoch_millis(&self) -> u64 {
        (self.0.shared).read(|world| world.time.epoch_millis(world.now()))
    }

    /// Lets time pass on the server.
    ///
    /// # Panics
    /// Unless [`Options::manual_time`] is set.
    pub fn advance(&self, time: Duration) {
        self.0.shared.update(|world| world.advance(time));
    }

    /// Runs an arena, and adds one of the variant in `terms` if there is none. While the bot is in
    /// it, online or not, it is paired on those terms, `pause` after joining and after each game.
    ///
    /// # Panics
    /// If the start position or the opening moves cannot be played.
    pub fn run_arena(&self, id: &str, terms: Challenge, pause: Duration) {
        check(&terms);
        // A first-move deadline in the terms replaces the usual one.
        let expiration = terms.expiration.or(Some(terms.time.first_move_allowance()));
        let terms = terms.arena(id).expiration(expiration);
        self.0.shared.update(|world| {
            let arena = Arena {
                variant: terms.variant.clone(),
                ..Arena::default()
            };
            let arena = ArenaState::new(arena, world.now());
            world.arenas.entry(id.to_owned()).or_insert(arena);
            world.spawn(|shared| tasks::run_pairings(shared, id.to_owned(), terms, pause));
        });
    }

    /// Looks at the record. `read` must not call the sandbox.
    pub fn read<T>(&self, read: impl FnOnce(&Record) -> T) -> T {
        self.0.shared.read(|world| read(&world.record))
    }

    /// Waits until `find` finds something in the record. It must not call the sandbox.
    pub async fn until<T>(&self, mut find: impl FnMut(&Record) -> Option<T>) -> T {
        let mut changes = self.changes();
        loop {
            if let Some(found) = self.read(&mut find) {
                return found;
            }
            changes
                .changed()
                .await
                .expect("this handle keeps the sender alive");
        }
    }

    /// Signals whenever the record may have changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.shared.changes()
    }

    /// Spoils the next `times` requests to an endpoint, after any faults planned earlier.
    pub fn inject(&self, endpoint: Endpoint, fault: Fault, times: usize) {
        self.0
            .shared
            .update(|world| world.faults.add(endpoint, None, fault, times));
    }

    /// The same, for one game or challenge.
    pub fn inject_in(&self, id: &str, endpoint: Endpoint, fault: Fault, times: usize) {
        self.0
            .shared
            .update(|world| world.faults.add(endpoint, Some(id), fault, times));
    }

    /// Drops the faults that have not struck yet.
    pub fn clear_faults(&self) {
        self.0
            .shared
            .update(|world| world.faults = FaultPlan::default());
    }

    /// Spoils a stream, and says whether it was open.
    pub fn disturb(&self, stream: StreamTarget, fault: StreamFault) -> bool {
        self.0.shared.update(|world| world.disturb(stream, fault))
    }

    /// Delays requests, replies and stream lines by half of `round_trip` each.
    pub fn set_lag(&self, round_trip: Duration) {
        self.0
            .shared
            .update(|world| world.network.one_way = round_trip / 2);
    }

    /// Makes each move take this much longer to arrive. It arrives even if the bot has hung up.
    pub fn set_move_delay(&self, delay: Duration) {
        (self.0.shared).update(|world| world.network.move_delay = delay);
    }

    /// Makes each new connection wait this long before it carries a request. TCP with TLS 1.3
    /// takes two round trips.
    pub fn set_handshake(&self, time: Duration) {
        (self.0.shared).update(|world| world.network.handshake = time);
    }

    /// Cuts stream lines into chunks at random bytes.
    pub fn split_lines(&self, split: bool) {
        self.0
            .shared
            .update(|world| world.network.split_lines = split);
    }

    /// Answers new requests with 401. Open streams live on.
    pub fn revoke_token(&self) {
        self.0.shared.update(|world| world.token_valid = false);
    }

    /// Cuts every connection and refuses new ones. The clocks run on.
    pub fn go_down(&self) {
        self.0.shared.update(|world| world.go_down());
    }

    /// Listens again on the same port and, like a restarted Lichess, adds time to the clocks.
    pub fn come_up(&self) {
        self.0.shared.update(|world| {
            let now = world.now();
            if world.up.send_replace(true) {
                return;
            }
            let opponents = world.record.live_games().map(|game| game.terms.player.id());
            world.uncached = opponents.chain([world.account().id()]).flatten().collect();
            for game in world.record.games.values_mut() {
                if game.referee.is_live() && game.terms.time.has_clock() {
                    for color in [game.bot_color, !game.bot_color] {
                        let left = game.referee.remaining(color, now);
                        game.referee.set_clock(color, left + RESTART_BONUS, now);
                    }
                }
            }
        });
    }
}

fn check(terms: &Challenge) {
    if let Err(cause) = Referee::new(terms, Instant::now()) {
        panic!("the sandbox cannot start this game: {cause}");
    }
}
