//! The checks that need the bot's side of the network: what it sends, and what it knew by then.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use dropmate_bot::view::GameView;
use dropmate_bot::{CallId, Session};
use dropmate_core::rules::Position;
use dropmate_lichess::{GameEvent, GameId, Request, StreamItem};

use super::environment::Environment;
use super::findings::{Findings, Violation};

/// A search that ends below this depth is to be repeated.
const MIN_DEPTH: u32 = 4;

/// The audit of one process of the bot. A restart gets a new one.
#[derive(Default)]
pub(super) struct ActionAudit {
    /// How deep each position has really been searched, by its key.
    depths: HashMap<u64, u32>,
    /// Game streams that have not sent their `gameFull`, with the most plies of the states before it.
    opening: BTreeMap<CallId, (GameId, usize)>,
    /// Games in which the bot has made its first move, and those in which it has spoken.
    begun: BTreeSet<GameId>,
    spoken: BTreeSet<GameId>,
}

impl ActionAudit {
    pub fn searched(&mut self, position: &Position, depth: u32) {
        let known = self.depths.entry(position.key()).or_default();
        *known = depth.max(*known);
    }

    pub fn sent(&mut self, call: CallId, request: &Request, limit: u32, env: &mut Environment) {
        let count = env.link.requests_in_last_minute(env.queue.now) + 1;
        let findings = &mut *env.findings;
        findings.requests += 1;
        findings.busiest_minute = findings.busiest_minute.max(count);
        findings.check(count < limit as usize, Violation::OverBudget, || {
            count.to_string()
        });
        match request {
            Request::GameStream(id) => _ = self.opening.insert(call, (id.clone(), 0)),
            Request::Chat(id, ..) => _ = self.spoken.insert(id.clone()),
            _ => {}
        }
    }

    /// A move is sent in the game's present position.
    pub fn moved(&mut self, game: &GameView, env: &mut Environment) {
        let (position, now) = (game.game.position(), env.queue.now);
        let in_hand = (game.clocks).map_or(Duration::MAX, |clocks| {
            clocks.remaining(game.our_color, now)
        });
        let depth = self.depths.entry(position.key()).or_default();
        let holds = *depth >= MIN_DEPTH
            || in_hand < Duration::from_secs(1) + env.link.usual_round_trip()
            || position.legal_moves().len() == 1;
        // A move that is sent again needs no new search.
        *depth = MIN_DEPTH;
        (env.findings).check(holds, Violation::UnsearchedMove, || game.id.to_string());
        if game.game.moves().len() < 2 {
            self.begun.insert(game.id.clone());
        }
    }

    pub fn closed(&mut self, call: CallId) {
        self.opening.remove(&call);
    }

    pub fn is_opening(&self, stream: CallId) -> bool {
        self.opening.contains_key(&stream)
    }

    /// For a `gameFull`, returns its game and the plies that the bot must know once it has read it.
    pub fn read(&mut self, stream: CallId, item: &StreamItem) -> Option<(GameId, usize)> {
        match item {
            StreamItem::Game(GameEvent::GameFull(_)) => self.opening.remove(&stream),
            StreamItem::Game(GameEvent::GameState(state)) => {
                let (_, plies) = self.opening.get_mut(&stream)?;
                *plies = state.moves.split_ascii_whitespace().count().max(*plies);
                None
            }
            _ => None,
        }
    }

    pub fn check_plies(session: &Session, id: &GameId, plies: usize, findings: &mut Findings) {
        let holds =
            plies == 0 || view(session, id).is_none_or(|game| game.game.moves().len() >= plies);
        findings.check(holds, Violation::StateIgnored, || id.to_string());
    }

    /// Once the bot is idle, it must have greeted every opponent.
    pub fn check_chat(&self, findings: &mut Findings) {
        for id in &self.begun {
            findings.check(self.spoken.contains(id), Violation::ChatDropped, || {
                id.to_string()
            });
        }
    }
}

pub(super) fn view(session: &Session, id: &GameId) -> Option<GameView> {
    let games = session.snapshot().games;
    games
        .iter()
        .find(|game| game.id == *id)
        .map(|game| GameView::clone(game))
}
