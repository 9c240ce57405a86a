//! The open streams, and what each starts with.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::{Value, json};

use super::{ChallengeStatus, Output, Refusal, World, wire};

/// The event stream, or a game's stream by the game's id.
#[derive(Clone, Copy, Debug)]
pub enum StreamTarget<'a> {
    Events,
    Game(&'a str),
}

/// Tells a stream from older ones with the same target.
pub type StreamId = u64;

#[derive(Debug)]
pub struct Line {
    pub stream: StreamId,
    /// `None` on the event stream.
    pub game: Option<String>,
    pub json: Value,
    /// If the line has the game's present position: its number of plies.
    plies: Option<usize>,
}

/// A game as it stood when its stream was asked for.
///
/// Lichess opens a game's stream in three steps: it takes this snapshot and closes the old stream,
/// subscribes the new one ([`World::open`]), and sends the snapshot ([`World::send_snapshot`]). A move
/// before the second step reaches no stream, and one before the third overtakes the `gameFull`.
#[derive(Debug)]
pub struct GameSnapshot {
    pub id: String,
    full: Value,
    position_since: Instant,
    was_live: bool,
}

#[derive(Default)]
pub(crate) struct OpenStreams {
    events: Option<StreamId>,
    games: BTreeMap<String, StreamId>,
    last_id: StreamId,
}

impl World {
    /// The stream that is open for a target.
    pub fn stream(&self, target: StreamTarget) -> Option<StreamId> {
        match target {
            StreamTarget::Events => self.streams.events,
            StreamTarget::Game(id) => self.streams.games.get(id).copied(),
        }
    }

    /// Opens a stream in place of any older one.
    pub fn open(&mut self, target: StreamTarget) -> StreamId {
        self.streams.last_id += 1;
        self.replace_stream(target, Some(self.streams.last_id));
        self.streams.last_id
    }

    pub fn close(&mut self, target: StreamTarget) {
        self.replace_stream(target, None);
    }

    /// The client has closed a stream.
    pub fn hang_up(&mut self, stream: StreamId) {
        let game = self.streams.games.iter().find(|(_, open)| **open == stream);
        if let Some(id) = game.map(|(id, _)| id.clone()) {
            self.close(StreamTarget::Game(&id));
        } else if self.streams.events == Some(stream) {
            self.close(StreamTarget::Events);
        }
    }

    /// Notes that a line has left for the bot, so that a move in its position is not a blind one.
    pub fn mark_sent(&mut self, line: &Line) {
        if let (Some(id), Some(plies)) = (&line.game, line.plies)
            && let Ok(game) = self.game(id)
        {
            game.shown |= plies >= game.referee.plies();
        }
    }

    /// Opens the event stream. Like Lichess, it starts with the live games and the pending incoming
    /// challenges.
    pub(crate) fn open_events(&mut self) -> StreamId {
        let stream = self.open(StreamTarget::Events);
        let (bot, now) = (self.account(), self.now());
        let games = self
            .record
            .live_games()
            .map(|game| wire::game_event("gameStart", game, now));
        let challenges = self.record.challenges.values()
            .filter(|challenge| challenge.status == ChallengeStatus::Pending && challenge.is_incoming())
            .filter(|challenge| !challenge.is_offline(now))
            .map(|challenge| json!({"type": "challenge", "challenge": wire::challenge(challenge, &bot, now)}));
        for line in games.chain(challenges).collect::<Vec<_>>() {
            self.send(StreamTarget::Events, line);
        }
        stream
    }

    pub(crate) fn snapshot_game(&mut self, id: &str) -> Result<GameSnapshot, Refusal> {
        let opponent = self.game(id)?.terms.player.clone();
        let (bot, opponent) = (self.look_up(self.account()), self.look_up(opponent));
        let (now, game) = (self.now(), self.game(id)?);
        game.stream_opens += 1;
        let snapshot = GameSnapshot {
            id: id.to_owned(),
            full: wire::game_full(game, &bot, &opponent, now),
            position_since: game.referee.last_move_at(),
            was_live: game.referee.is_live(),
        };
        self.close(StreamTarget::Game(id));
        Ok(snapshot)
    }

    /// Whether the position has changed since the snapshot.
    pub fn is_outdated(&self, snapshot: &GameSnapshot) -> bool {
        self.record.games[&snapshot.id].referee.last_move_at() != snapshot.position_since
    }

    /// Sends the snapshot, even if a move has outdated it. The stream of a finished game then closes.
    pub fn send_snapshot(&mut self, stream: StreamId, snapshot: GameSnapshot) {
        let (id, is_outdated) = (snapshot.id.as_str(), self.is_outdated(&snapshot));
        if self.stream(StreamTarget::Game(id)) != Some(stream) {
            return;
        }
        if is_outdated {
            self.send(StreamTarget::Game(id), snapshot.full);
        } else {
            self.show(id, snapshot.full);
        }
        if !self.live.contains(id) {
            if snapshot.was_live {
                self.show(id, wire::game_state(&self.record.games[id], self.now()));
            }
            self.close(StreamTarget::Game(id));
        }
    }

    /// Sends a line, if the stream is open.
    pub(crate) fn send(&mut self, target: StreamTarget, json: Value) {
        self.push_line(target, json, None);
    }

    /// Sends a line that has the game's present position.
    pub(crate) fn show(&mut self, id: &str, json: Value) {
        let plies = self.record.games[id].referee.plies();
        self.push_line(StreamTarget::Game(id), json, Some(plies));
    }

    fn push_line(&mut self, target: StreamTarget, json: Value, plies: Option<usize>) {
        if let Some(stream) = self.stream(target) {
            let game = match target {
                StreamTarget::Events => None,
                StreamTarget::Game(id) => Some(id.to_owned()),
            };
            (self.outputs).push_back(Output::Line(Line {
                stream,
                game,
                json,
                plies,
            }));
        }
    }

    fn replace_stream(&mut self, target: StreamTarget, new: Option<StreamId>) {
        self.outputs.extend(self.stream(target).map(Output::Closed));
        match target {
            StreamTarget::Events => {
                self.streams.events = new;
                self.record.event_stream_open = new.is_some();
            }
            StreamTarget::Game(id) => {
                self.streams.games.remove(id);
                (self.streams.games).extend(new.map(|stream| (id.to_owned(), stream)));
                if let Ok(game) = self.game(id) {
                    game.stream_open = new.is_some();
                }
            }
        }
    }
}
