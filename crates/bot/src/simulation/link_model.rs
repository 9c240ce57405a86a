//! The network: lag with jitter, connections that cost a handshake, outages and dead streams.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::agenda::{Agenda, BotEvent, Scheduled, ServerEvent};
use super::wire::{CallId, WireLine, WireReply, WireRequest};
use dropmate_lichess::Error;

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
    /// Another round trip, until this moment.
    slow_spell: Option<(Duration, Instant)>,
    outage: Option<(Outage, Instant)>,
    /// Whether the next move vanishes on the way.
    pub loses_next_move: bool,
    /// Whether one just has.
    pub has_lost_a_move: bool,
    /// When each idle connection was last used.
    idle: Vec<(Pool, Instant)>,
    busy: BTreeMap<CallId, Pool>,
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
            idle: Vec::new(),
            busy: BTreeMap::new(),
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

    pub fn fail(&mut self, outage: Outage, until: Instant, agenda: &mut Agenda) {
        if outage == Outage::Refusing {
            for stream in self.streams.keys().copied().collect::<Vec<_>>() {
                self.line(stream, WireLine::End, agenda);
            }
        }
        self.streams.clear();
        self.idle.clear();
        self.outage = Some((outage, until));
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
        request: WireRequest,
        timeout: Duration,
        agenda: &mut Agenda,
    ) {
        agenda.for_bot(timeout, BotEvent::Reply(call, Err(Error::TimedOut)));
        let now = agenda.now;
        let pool = match request {
            WireRequest::OpenEvents | WireRequest::OpenGame(_) => None,
            WireRequest::Move(..) | WireRequest::Ping => Some(Pool::Moves),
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
            None => (0..4).map(|_| self.one_way(agenda)).sum(),
        };
        self.busy.extend(pool.map(|pool| (call, pool)));
        let is_lost =
            matches!(request, WireRequest::Move(..)) && std::mem::take(&mut self.loses_next_move);
        self.has_lost_a_move |= is_lost;
        match self.outage(now) {
            Some(Outage::Refusing) => {
                let refused = Err(Error::Unreachable("connection refused".to_owned()));
                agenda.for_bot(self.round_trip(now), BotEvent::Reply(call, refused));
            }
            None if !is_lost && handshake < timeout => {
                let delay = handshake + self.one_way(agenda);
                agenda.for_server(delay, ServerEvent::Request(call, request));
            }
            _ => {}
        }
    }

    /// The bot has had the end of a call, or with `None` has cut it off.
    pub fn finished(
        &mut self,
        call: CallId,
        reply: Option<&Result<WireReply, Error>>,
        now: Instant,
    ) {
        match (self.busy.remove(&call), reply) {
            (Some(Pool::Moves), Some(Err(Error::TimedOut))) => {
                self.idle.retain(|&(pool, _)| pool != Pool::Moves)
            }
            (_, None | Some(Err(Error::TimedOut | Error::Unreachable(_)))) | (None, _) => {}
            (Some(pool), Some(_)) => self.idle.push((pool, now)),
        }
    }

    pub fn reply(&mut self, call: CallId, reply: Result<WireReply, Error>, agenda: &mut Agenda) {
        if self.outage(agenda.now).is_none() {
            let delay = self.one_way(agenda);
            agenda.for_bot(delay, BotEvent::Reply(call, reply));
        }
    }

    /// Replies with the head of a stream.
    pub fn open(&mut self, stream: CallId, reply: WireReply, agenda: &mut Agenda) {
        if self.outage(agenda.now).is_none() {
            let delay = self.one_way(agenda);
            self.streams.insert(stream, agenda.now + delay);
            agenda.for_bot(delay, BotEvent::Reply(stream, Ok(reply)));
        }
    }

    pub fn line(&mut self, stream: CallId, line: WireLine, agenda: &mut Agenda) {
        let (arrival, ends) = (
            agenda.now + self.one_way(agenda),
            matches!(line, WireLine::End),
        );
        if let Some(last) = self.streams.get_mut(&stream) {
            *last = arrival.max(*last);
            agenda.at(*last, Scheduled::Bot(BotEvent::Line(stream, line)));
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

    fn one_way(&self, agenda: &mut Agenda) -> Duration {
        self.round_trip(agenda.now)
            .mul_f64(0.4 + 0.2 * agenda.rng.f64())
    }
}
