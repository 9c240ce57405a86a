//! The life of a game: each action goes to the referee, and what changed goes out on the streams.

use std::time::{Duration, Instant, SystemTime};

use tokio::sync::watch;

use super::world::{SharedWorld, World};
use super::{
    BotMove, Challenge, ChatLine, GameRecord, Kind, Referee, Refusal, Status, StreamTarget,
    opponent, wire,
};
use crate::rules::Color;

/// How often `opponentGone` is repeated.
const GONE_INTERVAL: Duration = Duration::from_secs(5);

const K_FACTOR: f64 = 16.0;

/// One of the two players.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Actor {
    Bot,
    Opponent,
}

/// A game as it stood when its stream was asked for.
pub(super) struct GameSnapshot {
    pub id: String,
    pub is_reopening: bool,
    full: serde_json::Value,
    position_since: Instant,
    was_live: bool,
}

impl World {
    pub fn game(&mut self, id: &str) -> Result<&mut GameRecord, Refusal> {
        self.record.games.get_mut(id).ok_or(Refusal::NoSuchGame)
    }

    pub fn start_game(&mut self, id: &str, terms: Challenge, bot_color: Color) {
        let now = Instant::now();
        if terms.player.kind == Kind::Bot {
            self.options.quotas.bot_games.spend(1, now);
        }
        let game = GameRecord {
            id: id.to_owned(),
            full_id: format!("{id}{}", self.random_id(4)),
            referee: Referee::new(&terms, now).expect("the handle has checked the terms"),
            terms,
            bot_color,
            created_at: epoch_millis(),
            ended_at: None,
            bot_rating: self.options.rating,
            rating_diff: None,
            chat: Vec::new(),
            dropped_chat: Vec::new(),
            bot_moves: Vec::new(),
            illegal_moves: Vec::new(),
            blind_moves: Vec::new(),
            untimely_moves: 0,
            stream_open: false,
            stream_opens: 0,
            claimable_at: None,
            rematch: None,
            shown: false,
        };
        self.send(
            StreamTarget::Events,
            &wire::game_event("gameStart", &game, now),
        );
        let (wake, seed) = (watch::Sender::new(()), self.rng.u64(..));
        self.spawn(|shared| run_timers(shared, id.to_owned(), wake.subscribe()));
        self.spawn(|shared| run_opponent(shared, id.to_owned(), wake.subscribe(), seed));
        self.record.games.insert(id.to_owned(), game);
        self.live.insert(id.to_owned(), wake);
        self.record.most_games = self.record.most_games.max(self.live.len());
    }

    /// The first step of opening a game's stream: it takes the snapshot, and closes the old stream.
    pub fn snapshot_game(&mut self, id: &str) -> Result<GameSnapshot, Refusal> {
        let bot = self.account();
        let game = self.game(id)?;
        game.stream_opens += 1;
        let snapshot = GameSnapshot {
            id: id.to_owned(),
            full: wire::game_full(game, &bot, Instant::now()),
            position_since: game.referee.last_move_at(),
            was_live: game.referee.is_live(),
            is_reopening: game.stream_opens > 1,
        };
        self.close(StreamTarget::Game(id));
        Ok(snapshot)
    }

    /// The last step: `gameFull` goes out on the new stream, however old it is by now. The stream
    /// of a finished game then closes.
    pub fn send_snapshot(&mut self, snapshot: &GameSnapshot) {
        let id = snapshot.id.as_str();
        if self.record.games[id].referee.last_move_at() == snapshot.position_since {
            self.show(id, &snapshot.full);
        } else {
            self.send(StreamTarget::Game(id), &snapshot.full);
        }
        if !self.live.contains_key(id) {
            if snapshot.was_live {
                self.show(
                    id,
                    &wire::game_state(&self.record.games[id], Instant::now()),
                );
            }
            self.close(StreamTarget::Game(id));
        }
    }

    /// Lets a player act on the referee. `act` says whether the players get a new state.
    pub fn act(
        &mut self,
        id: &str,
        actor: Actor,
        act: impl FnOnce(&mut Referee, Color, Instant) -> Result<bool, Refusal>,
    ) -> Result<(), Refusal> {
        let (game, now) = (self.game(id)?, Instant::now());
        let color = if actor == Actor::Bot {
            game.bot_color
        } else {
            !game.bot_color
        };
        let plies = game.referee.plies();
        let changed = act(&mut game.referee, color, now)?;
        // After a takeback, a move for the position before it may fairly be on its way.
        game.shown &= game.referee.plies() <= plies;
        if changed {
            self.publish(id, now);
        }
        Ok(())
    }

    pub fn play(&mut self, id: &str, actor: Actor, uci: &str) -> Result<(), Refusal> {
        let mut made = false;
        self.act(id, actor, |referee, color, now| {
            made = referee.play(color, uci, now)?;
            Ok(true)
        })?;
        self.act(id, actor, |referee, _, now| {
            Ok(made && referee.after_echo(now))
        })
    }

    /// Plays a move by the bot, and keeps the evidence.
    pub fn play_for_bot(&mut self, id: &str, uci: &str) -> Result<(), Refusal> {
        let (game, now) = (self.game(id)?, Instant::now());
        if game.is_bots_turn() && !game.shown {
            game.blind_moves.push(uci.to_owned());
        }
        let plies = game.referee.plies();
        let timing = BotMove {
            delay: now - game.referee.last_move_at(),
            left: game.referee.remaining(game.bot_color, now),
        };
        let result = self.play(id, Actor::Bot, uci);
        let game = self.game(id)?;
        match result {
            Ok(()) if game.referee.plies() > plies => game.bot_moves.push(timing),
            Ok(()) | Err(Refusal::NotYourTurn) => game.untimely_moves += 1,
            Err(_) => game.illegal_moves.push(uci.to_owned()),
        }
        result
    }

    pub fn abort(&mut self, id: &str, actor: Actor) -> Result<(), Refusal> {
        self.act(id, actor, |referee, _, now| {
            referee.abort(now).map(|()| true)
        })
    }

    pub fn resign(&mut self, id: &str, actor: Actor) -> Result<(), Refusal> {
        self.act(id, actor, |referee, color, now| {
            referee.resign(color, now).map(|()| true)
        })
    }

    pub fn draw(&mut self, id: &str, actor: Actor, yes: bool) -> Result<(), Refusal> {
        let human_or_bot = !matches!(self.game(id)?.terms.player.kind, Kind::Ai(_));
        self.act(id, actor, |referee, color, now| {
            Ok(human_or_bot && referee.draw(color, yes, now))
        })
    }

    pub fn takeback(&mut self, id: &str, actor: Actor, yes: bool) -> Result<(), Refusal> {
        self.act(id, actor, |referee, color, now| {
            Ok(referee.takeback(color, yes, now))
        })
    }

    pub fn chat(&mut self, id: &str, line: ChatLine) -> Result<(), Refusal> {
        let json = wire::chat_line(&line);
        self.game(id)?.chat.push(line);
        self.send(StreamTarget::Game(id), &json);
        Ok(())
    }

    /// The opponent leaves, and the win can be claimed after `wait`; or with `None` comes back.
    pub fn set_gone(&mut self, id: &str, wait: Option<Duration>) -> Result<(), Refusal> {
        let game = self.game(id)?;
        let noticed = game.terms.time.has_clock()
            && game.referee.is_under_way()
            && !matches!(game.terms.player.kind, Kind::Ai(_));
        if noticed {
            let now = Instant::now();
            let was_claimable = game.claimable_at.is_some_and(|at| now >= at);
            game.claimable_at = wait.map(|wait| now + wait);
            // After a shorter absence the countdown just stops.
            if wait.is_some() || was_claimable {
                self.send(StreamTarget::Game(id), &wire::opponent_gone(wait));
            }
            self.wake(id);
        }
        Ok(())
    }

    /// Sends the game's state, and closes the game if it is over.
    fn publish(&mut self, id: &str, now: Instant) {
        let state = wire::game_state(&self.record.games[id], now);
        self.show(id, &state);
        self.wake(id);
        if !self.record.games[id].referee.is_live() && self.live.remove(id).is_some() {
            self.record_result(id);
            let game = &self.record.games[id];
            let finish = wire::game_event("gameFinish", game, now);
            let forfeited = game.referee.status() == Status::NoStart
                && game.referee.winner() != Some(game.bot_color);
            if let Some(arena) = game.terms.tournament.clone().filter(|_| forfeited) {
                // The server also pauses a player who did not show up.
                self.record.arenas.retain(|joined| *joined != arena);
                self.record.forfeits += 1;
            }
            self.close(StreamTarget::Game(id));
            self.send(StreamTarget::Events, &finish);
            self.faults.forget(id);
        }
    }

    fn record_result(&mut self, id: &str) {
        let Ok(game) = self.game(id) else { return };
        (game.ended_at, game.rating_diff) = (Some(epoch_millis()), rating_diff(game));
        let diff = game.rating_diff.unwrap_or(0);
        self.options.rating = self.options.rating.saturating_add_signed(diff);
    }

    /// Sends a line that holds the present position.
    fn show(&mut self, id: &str, line: &serde_json::Value) {
        let sent = self.send(StreamTarget::Game(id), line);
        if let Ok(game) = self.game(id) {
            game.shown |= sent;
        }
    }

    fn wake(&self, id: &str) {
        if let Some(wake) = self.live.get(id) {
            wake.send_replace(());
        }
    }
}

fn epoch_millis() -> u64 {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    since_epoch.as_millis() as u64
}

/// Elo's update, which stands in for Lichess's Glicko-2.
fn rating_diff(game: &GameRecord) -> Option<i32> {
    let score = match game.referee.winner() {
        _ if !game.terms.rated || game.referee.status() == Status::Aborted => return None,
        Some(winner) => f64::from(winner == game.bot_color),
        None => 0.5,
    };
    let gap = f64::from(game.terms.player.rating) - f64::from(game.bot_rating);
    let expected = 1.0 / (1.0 + 10_f64.powf(gap / 400.0));
    Some((K_FACTOR * (score - expected)).round() as i32)
}

/// Notices a fallen flag, a little late as Lichess does, and counts down an absence.
async fn run_timers(shared: SharedWorld, id: String, mut wake: watch::Receiver<()>) {
    let (mut absence, mut reminded) = (None, Instant::now());
    loop {
        let (flag, claimable_at) = shared.read(|world| {
            let (game, grace) = (&world.record.games[&id], world.options.flag_grace);
            (
                game.referee.deadline().map(|at| at + grace),
                game.claimable_at,
            )
        });
        if std::mem::replace(&mut absence, claimable_at) != claimable_at {
            reminded = Instant::now();
        }
        let reminder = claimable_at.map(|claimable| match claimable > reminded {
            true => claimable.min(reminded + GONE_INTERVAL),
            false => reminded + GONE_INTERVAL,
        });
        tokio::select! {
            woken = wake.changed() => if woken.is_err() { return },
            () = sleep_until(flag) => {
                shared.update(|world| world.act(&id, Actor::Opponent, |referee, _, now| Ok(referee.check_time(now))).ok());
            }
            () = sleep_until(reminder) => shared.update(|world| {
                reminded = Instant::now();
                if let Some(claimable) = world.record.games[&id].claimable_at {
                    let wait = claimable.saturating_duration_since(reminded);
                    world.send(StreamTarget::Game(&id), &wire::opponent_gone(Some(wait)));
                }
            }),
        }
    }
}

/// Sleeps for ever if there is no such moment.
async fn sleep_until(at: Option<Instant>) {
    match at {
        Some(at) => tokio::time::sleep_until(at.into()).await,
        None => std::future::pending().await,
    }
}

/// Plays the opponent's side of one game to its end.
async fn run_opponent(shared: SharedWorld, id: String, mut wake: watch::Receiver<()>, seed: u64) {
    let terms = shared.read(|world| world.record.games[&id].terms.clone());
    let mut rng = fastrand::Rng::with_seed(seed);
    loop {
        let turn = shared.read(|world| {
            let game = &world.record.games[&id];
            turn_began(game).map(|began| (began, game.referee.game().clone()))
        });
        if let Some((began, game)) = turn {
            let resigns = terms
                .resign_at
                .is_some_and(|plies| game.moves().len() >= plies);
            let choice = if resigns {
                None
            } else {
                opponent::choose(&terms.opponent, game, &mut rng).await
            };
            if !terms.think.is_zero() {
                tokio::time::sleep_until((began + terms.think).into()).await;
            }
            shared.update(|world| match choice {
                _ if turn_began(&world.record.games[&id]) != Some(began) => None,
                Some(uci) => world.play(&id, Actor::Opponent, &uci).ok(),
                None if resigns => world.resign(&id, Actor::Opponent).ok(),
                None => None,
            });
        }
        if wake.changed().await.is_err() {
            return;
        }
    }
}

/// When the opponent's turn began, if it is at the board and to move.
fn turn_began(game: &GameRecord) -> Option<Instant> {
    (game.is_opponents_turn() && game.claimable_at.is_none()).then(|| game.referee.last_move_at())
}
