//! The network: lag with jitter, connections that cost a handshake, outages and dead streams.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::event_queue::{BotEvent, EventQueue, Scheduled, ServerEvent};
use super::oracle::{BURST, TOKEN_RATE};
use dropmate_bot::CallId;
use dropmate_lichess::{Error, GameId};
use dropmate_lichess::{Reply, Request, StreamItem};

/// The client closes a connection that has been idle for this long.
const MAX_IDLE: Duration = Duration::from_secs(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outage {
    /// Connections are closed, and new ones refused.
    Refusing,
    /// Every packet is lost, so nothing tells the bot.
    BlackHole,
}

/// The client's connection pools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pool {
    Moves,
    General,
}

pub(super) struct LinkModel {
    usual: Duration,
    /// A temporary round-trip time, and when it ends.
    slow_spell: Option<(Duration, Instant)>,
    outage: Option<(Outage, Instant)>,
    /// Whether the next move vanishes on the way.
    pub loses_next_move: bool,
    /// Whether a move has just been lost, which the run has yet to count as a disturbance.
    pub has_lost_a_move: bool,
    /// When the bot's process sent its latest requests.
    sent: VecDeque<Instant>,
    /// What each game's last move spent on a new connection because the others were all in use.
    forced_handshakes: BTreeMap<GameId, Duration>,
    /// When each idle connection was last used.
    idle: Vec<(Pool, Instant)>,
    /// Requests whose reply the bot waits for. A stream belongs to no pool.
    awaited: BTreeMap<CallId, Option<Pool>>,
    /// Streams that work, each with the arrival of its last line, which no later line overtakes.
    streams: BTreeMap<CallId, Instant>,
}

impl LinkModel {
    pub fn new(round_trip: Duration) -> Self {
        Self {
            usual: round_trip,
            slow_spell: None,
            outage: None,
            loses_next_move: false,
            has_lost_a_move: false,
            sent: VecDeque::new(),
            forced_handshakes: BTreeMap::new(),
            idle: Vec::new(),
            awaited: BTreeMap::new(),
            streams: BTreeMap::new(),
        }
    }

    pub fn usual_round_trip(&self) -> Duration {
        self.usual
    }

    pub fn round_trip(&self, now: Instant) -> Duration {
        let spell = self.slow_spell.filter(|&(_, until)| now < until);
        spell.map_or(self.usual, |(round_trip, _)| round_trip.max(self.usual))
    }

    pub fn slow_down(&mut self, round_trip: Duration, until: Instant) {
        self.slow_spell = Some((round_trip, until));
    }

    pub fn fail(&mut self, outage: Outage, until: Instant, queue: &mut EventQueue) {
        if outage == Outage::Refusing {
            for stream in self.streams.keys().copied().collect::<Vec<_>>() {
                self.line(stream, StreamItem::End(None), queue);
            }
        }
        self.streams.clear();
        self.idle.clear();
        self.outage = Some((outage, until));
    }

    /// The bot's process dies, and is away until then.
    pub fn disconnect(&mut self, until: Instant, queue: &mut EventQueue) {
        self.fail(Outage::Refusing, until, queue);
        self.awaited.clear();
        self.sent.clear();
    }

    pub fn requests_in_last_minute(&mut self, now: Instant) -> usize {
        while (self.sent.front()).is_some_and(|&sent| sent + Duration::from_secs(60) < now) {
            self.sent.pop_front();
        }
        self.sent.len()
    }

    /// Whether the requests since some moment have taken all but two of the tokens that a full
    /// bucket and its refill gave.
    pub fn is_out_of_tokens(&self, now: Instant) -> bool {
        (self.sent.iter().rev().zip(1..)).any(|(&since, count)| {
            let tokens = BURST + (now - since).as_secs_f64() * TOKEN_RATE;
            tokens - f64::from(count) < 2.0
        })
    }

    pub fn take_forced_handshake(&mut self, game: &GameId) -> Duration {
        self.forced_handshakes.remove(game).unwrap_or_default()
    }

    /// Whether a slow spell or an outage may have bunched up the requests that arrive now.
    pub fn is_unsteady(&self, now: Instant) -> bool {
        let ends = [
            self.slow_spell.map(|spell| spell.1),
            self.outage.map(|outage| outage.1),
        ];
        ends.into_iter()
            .flatten()
            .any(|end| now < end + Duration::from_secs(7))
    }

    pub fn outage(&self, now: Instant) -> Option<Outage> {
        (self.outage.filter(|&(_, until)| now < until)).map(|(outage, _)| outage)
    }

    /// Sends a request. Once it is on the wire it arrives, whether or not the bot still waits.
    pub fn request(
        &mut self,
        call: CallId,
        request: Request,
        ply: usize,
        timeout: Duration,
        queue: &mut EventQueue,
    ) {
        queue.for_bot(timeout, BotEvent::Reply(call, Err(Error::TimedOut)));
        let now = queue.now;
        let pool = match request {
            Request::EventStream | Request::GameStream(_) => None,
            Request::Move { .. } | Request::Ping(_) => Some(Pool::Moves),
            _ => Some(Pool::General),
        };
        self.idle.retain(|&(_, used)| now < used + MAX_IDLE);
        let warm = self
            .idle
            .iter()
            .rposition(|&(other, _)| Some(other) == pool);
        // TCP and TLS take a round trip each.
        let handshake = match warm.map(|index| self.idle.remove(index)) {
            Some(_) => Duration::ZERO,
            None => (0..4).map(|_| self.one_way(queue)).sum(),
        };
        if let Request::Move { game, .. } = &request
            && self.awaited.values().any(|&other| other == pool)
        {
            self.forced_handshakes.insert(game.clone(), handshake);
        }
        self.sent.push_back(now);
        self.awaited.insert(call, pool);
        let is_lost =
            matches!(request, Request::Move { .. }) && std::mem::take(&mut self.loses_next_move);
        self.has_lost_a_move |= is_lost;
        match self.outage(now) {
            Some(Outage::Refusing) => {
                let refused = Err(Error::Unreachable("connection refused".to_owned()));
                queue.for_bot(self.round_trip(now), BotEvent::Reply(call, refused));
            }
            None if !is_lost && handshake < timeout => {
                let delay = handshake + self.one_way(queue);
                queue.for_server(delay, ServerEvent::Request(call, request, ply));
            }
            _ => {}
        }
    }

    /// A reply or a time-out reaches the bot. Returns whether the bot still waited for it.
    pub fn deliver(&mut self, call: CallId, reply: &Result<Reply, Error>, now: Instant) -> bool {
        let Some(pool) = self.awaited.remove(&call) else {
            return false;
        };
        match (pool, reply) {
            (Some(Pool::Moves), Err(Error::TimedOut)) => {
                self.idle.retain(|&(pool, _)| pool != Pool::Moves)
            }
            (None, Err(_)) => self.kill(call),
            (_, Err(Error::TimedOut | Error::Unreachable(_))) | (None, _) => {}
            (Some(pool), _) => self.idle.push((pool, now)),
        }
        true
    }

    /// The bot abandons a request, or closes a stream.
    pub fn close(&mut self, call: CallId) {
        self.awaited.remove(&call);
        self.kill(call);
    }

    pub fn reply(&mut self, call: CallId, reply: Result<Reply, Error>, queue: &mut EventQueue) {
        if self.outage(queue.now).is_none() {
            let delay = self.one_way(queue);
            queue.for_bot(delay, BotEvent::Reply(call, reply));
        }
    }

    /// Replies with the head of a stream.
    pub fn open(&mut self, stream: CallId, queue: &mut EventQueue) {
        if self.outage(queue.now).is_none() && self.awaited.contains_key(&stream) {
            let delay = self.one_way(queue);
            self.streams.insert(stream, queue.now + delay);
            queue.for_bot(delay, BotEvent::Reply(stream, Ok(Reply::Done)));
        }
    }

    pub fn line(&mut self, stream: CallId, line: StreamItem, queue: &mut EventQueue) {
        let (arrival, ends) = (
            queue.now + self.one_way(queue),
            matches!(line, StreamItem::End(None)),
        );
        if let Some(last) = self.streams.get_mut(&stream) {
            *last = arrival.max(*last);
            queue.at(*last, Scheduled::Bot(BotEvent::Line(stream, line)));
        }
        if ends {
            self.streams.remove(&stream);
        }
    }

    pub fn is_open(&self, stream: CallId) -> bool {
        self.streams.contains_key(&stream)
    }

    /// Ends a stream without a word to the bot.
    pub fn kill(&mut self, stream: CallId) {
        self.streams.remove(&stream);
    }

    fn one_way(&self, queue: &mut EventQueue) -> Duration {
        self.round_trip(queue.now)
            .mul_f64(0.4 + 0.2 * queue.rng.f64())
    }
}
