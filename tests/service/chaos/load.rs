//! Drives many games at once through random faults. The seed fixes the choices; the order in which
//! they meet the bot depends on the scheduler.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, ChallengeStatus, Opponent, Player, Record, Sandbox, Start};
use fastrand::Rng;

use super::fault_injector::FaultInjector;

const TICK: Duration = Duration::from_millis(20);
/// With no game ending for this long, the run is given up, and the audit says what is stuck.
const STALLED: Duration = Duration::from_secs(150);
/// In units of `second`: how long a challenger waits for an answer.
const CHALLENGER_PATIENCE: u32 = 45;

pub struct Load {
    pub seed: u64,
    /// How many games to play out; aborted ones come on top.
    pub games: usize,
    /// The bot's `concurrency`.
    pub slots: usize,
    /// The unit of the load's own waits: a real second, or less for a bot with shortened timings.
    pub second: Duration,
    /// The opponents' usual time for a move.
    pub think: Duration,
    /// The most faults aimed at one game. With no limit, they pile up on a game that is held up.
    pub faults_per_game: usize,
}

/// The server's state at one tick.
struct ServerState {
    live: Vec<String>,
    pending: Vec<(String, Instant)>,
    played: usize,
}

impl ServerState {
    fn of(record: &Record) -> Self {
        let pending = record
            .challenges
            .values()
            .filter(|challenge| challenge.status == ChallengeStatus::Pending);
        let played = record
            .games
            .values()
            .filter(|game| !game.referee.is_live() && game.referee.is_under_way());
        Self {
            live: record.live_games().map(|game| game.id.clone()).collect(),
            pending: pending
                .map(|challenge| (challenge.id.clone(), challenge.created))
                .collect(),
            played: played.count(),
        }
    }
}

impl Load {
    /// Runs until enough games are over, and returns how often each fault was set. `progress` is
    /// called on every tick with the number of games played.
    pub async fn run(
        &self,
        sandbox: &Sandbox,
        mut progress: impl FnMut(usize),
    ) -> BTreeMap<String, usize> {
        let mut rng = Rng::with_seed(self.seed);
        let mut fault_injector = FaultInjector::new(rng.fork(), self.second, self.faults_per_game);
        let mut last_end = (0, Instant::now());
        loop {
            tokio::time::sleep(TICK).await;
            let state = sandbox.read(ServerState::of);
            progress(state.played);
            if state.played > last_end.0 {
                last_end = (state.played, Instant::now());
            }
            let enough = state.played + state.live.len() >= self.games;
            for (id, created) in &state.pending {
                if enough || created.elapsed() > self.second * CHALLENGER_PATIENCE {
                    sandbox.cancel(id);
                }
            }
            if (enough && state.live.is_empty() && state.pending.is_empty())
                || last_end.1.elapsed() > STALLED
            {
                return fault_injector.finish(sandbox);
            }
            if !enough && state.pending.len() < 6 && state.live.len() <= self.slots {
                self.arrive(sandbox, &mut rng, &mut fault_injector);
            }
            fault_injector.tick(sandbox, &state.live, TICK);
        }
    }

    /// Somebody comes to play, or only seems to.
    fn arrive(&self, sandbox: &Sandbox, rng: &mut Rng, fault_injector: &mut FaultInjector) {
        let name = format!("Guest{}", rng.u32(..));
        let player = match rng.u8(..100) {
            0..4 => Player::anonymous(),
            // Few enough to stay under the daily cap on games between bots.
            4..7 => Player::bot(&name),
            _ => Player::human(&name),
        };
        let (limit, increment) = rng
            .choice([(30, 0), (60, 0), (60, 1), (120, 1), (180, 2)])
            .unwrap();
        let terms = Challenge::by(player)
            .clock(limit, increment)
            .opponent(Opponent::Random)
            .think(self.think.mul_f32(2.0 * rng.f32()))
            .resign_at(120);
        let (kind, terms) = match rng.u8(..100) {
            0..8 => {
                sandbox.start_game(terms.arena("arena001").expiration(None));
                return fault_injector.count("arrival: pairing");
            }
            8..11 => {
                sandbox.cancel(&sandbox.challenge(terms));
                return fault_injector.count("arrival: withdrawn at once");
            }
            11..16 if terms.player.id().is_some() => {
                ("starts under another id", terms.start(Start::OtherId))
            }
            16..18 => ("never starts", terms.start(Start::Never)),
            18..20 => (
                "no-show",
                terms.opponent(Opponent::Manual).color(Color::White),
            ),
            20..23 => ("wrong variant", terms.variant("atomic")),
            _ => ("ordinary", terms),
        };
        sandbox.challenge(terms);
        fault_injector.count(&format!("arrival: {kind}"));
    }
}
