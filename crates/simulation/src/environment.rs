//! The state that the simulated server and the bot's process share.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use dropmate_bot::CallId;
use dropmate_sandbox::StreamTarget;
use dropmate_sandbox::{StreamId, World};

use super::disk_model::DiskModel;
use super::event_queue::EventQueue;
use super::findings::Findings;
use super::link_model::LinkModel;
use super::oracle::{Calm, Disturbance};
use super::scenario::Scenario;

/// The time for which a disturbance has effects after its end.
pub(super) const SETTLING: Duration = Duration::from_secs(30);

pub(super) struct Environment<'a> {
    pub scenario: &'a Scenario,
    pub queue: &'a mut EventQueue,
    pub link: &'a mut LinkModel,
    pub disk: &'a mut DiskModel,
    pub findings: &'a mut Findings,
    pub world: &'a mut World,
    /// The call that each of the server's open streams answers.
    pub streams: BTreeMap<StreamId, CallId>,
    /// The latest disturbance that affects games, and when it ends.
    pub disturbance: Option<(Disturbance, Instant)>,
    /// Until then, new game streams get a 429.
    pub refuses_streams_until: Instant,
    /// Until then, the bot may turn any challenge down.
    pub paused_until: Instant,
}

impl Environment<'_> {
    /// The call whose reply is this stream, if the server has it open.
    pub fn call_of(&self, target: StreamTarget) -> Option<CallId> {
        self.streams.get(&self.world.stream(target)?).copied()
    }

    /// Whether a line on this stream would reach the bot.
    pub fn is_heard(&self, target: StreamTarget) -> bool {
        (self.call_of(target)).is_some_and(|call| self.link.is_open(call))
    }

    /// A checkpoint, for testing later whether the bot has been undisturbed since now.
    pub fn calm(&self) -> Calm {
        let now = self.queue.now;
        let is_calm = self.is_heard(StreamTarget::Events)
            && !self.link.is_unsteady(now)
            && now >= self.paused_until
            && (self.disturbance).is_none_or(|(_, until)| now >= until + SETTLING)
            && (self.findings.disturbances == 0 || now >= self.refuses_streams_until + SETTLING);
        Calm::new(is_calm, self.findings)
    }

    /// Whether the bot, undisturbed, has heard of what happened at `moment`, and its request has had
    /// time to arrive. The event, a new connection and the request take 3.6 round trips at most.
    pub fn has_had_time_to_act(&self, moment: Instant, calm: Calm) -> bool {
        calm.has_lasted(self.findings) && self.queue.now > moment + 4 * self.link.usual_round_trip()
    }
}
