//! One game between two engines.

use std::{
    str::FromStr,
    time::{Duration, Instant},
};

use dropmate::{
    engine::Score,
    rules::{Color, Game, LICHESS_MAX_PLIES, Move},
};

use super::player::{EngineFailure, UciEngine};

/// How long an engine without a clock may take over a move.
const MOVE_TIMEOUT: Duration = Duration::from_secs(600);
/// Win adjudication: both engines in turn give the same side this many centipawns.
const DECISIVE_SCORE: i32 = 600;

/// A clock, written in seconds as `5+0.05`.
#[derive(Clone, Copy, Debug)]
pub struct MatchClock {
    base: Duration,
    increment: Duration,
}

impl MatchClock {
    /// Charges a move's time to the clock, and any overstep to `grace`.
    fn charge(&mut self, spent: Duration, grace: &mut Duration) -> Result<(), Forfeit> {
        let overstep = spent.saturating_sub(self.base);
        *grace = grace.checked_sub(overstep).ok_or(Forfeit::Time)?;
        self.base = self.base.saturating_sub(spent) + self.increment;
        Ok(())
    }
}

impl FromStr for MatchClock {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<MatchClock, Self::Err> {
        let seconds = |text: &str| {
            Duration::try_from_secs_f64(text.parse().ok().filter(|&seconds| seconds < 1e6)?).ok()
        };
        let (base, increment) = text.split_once('+').unwrap_or((text, "0"));
        let control = seconds(base)
            .zip(seconds(increment))
            .map(|(base, increment)| MatchClock { base, increment });
        control.ok_or("give seconds and an increment, such as 5+0.05")
    }
}

/// What limits an engine's searches.
#[derive(Clone, Copy, Debug)]
pub enum MoveLimit {
    Clock(MatchClock),
    Nodes(u64),
    Milliseconds(u64),
}

impl MoveLimit {
    pub fn times(self, factor: u16) -> MoveLimit {
        match self {
            MoveLimit::Clock(MatchClock { base, increment }) => MoveLimit::Clock(MatchClock {
                base: base * factor.into(),
                increment: increment * factor.into(),
            }),
            MoveLimit::Nodes(nodes) => MoveLimit::Nodes(nodes.saturating_mul(factor.into())),
            MoveLimit::Milliseconds(time) => {
                MoveLimit::Milliseconds(time.saturating_mul(factor.into()))
            }
        }
    }

    fn clock(self) -> MatchClock {
        match self {
            MoveLimit::Clock(clock) => clock,
            MoveLimit::Nodes(_) | MoveLimit::Milliseconds(_) => MatchClock {
                base: MOVE_TIMEOUT,
                increment: MOVE_TIMEOUT,
            },
        }
    }
}

/// A way to lose other than over the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forfeit {
    Crash,
    IllegalMove,
    Time,
}

impl Forfeit {
    pub const ALL: [Forfeit; 3] = [Forfeit::Crash, Forfeit::IllegalMove, Forfeit::Time];

    pub fn name(self) -> &'static str {
        ["crash", "illegal-move", "time"][self as usize]
    }
}

pub struct MatchGame {
    pub game: Game,
    pub winner: Option<Color>,
    /// How the loser forfeited, if it did.
    pub forfeit: Option<Forfeit>,
}

impl MatchGame {
    /// The value of the PGN `Termination` tag.
    pub fn termination(&self) -> &'static str {
        match self.forfeit {
            Some(forfeit) => forfeit.name(),
            None if self.winner.is_some() && self.game.outcome().is_none() => "adjudication",
            None => "normal",
        }
    }
}

/// One side of a game.
pub struct EngineSide<'a> {
    pub player: &'a mut UciEngine,
    pub move_limit: MoveLimit,
}

#[derive(Clone, Copy, Default)]
pub struct RefereeRules {
    /// By how much each side may overstep its clock in the whole game.
    pub grace: Duration,
    /// Whether a game ends once the engines agree that it is won.
    pub adjudicate: bool,
}

/// Plays on from `game`. `sides` are by colour.
pub fn play(mut game: Game, mut sides: [EngineSide<'_>; 2], rules: RefereeRules) -> MatchGame {
    for color in Color::ALL {
        if sides[color as usize].player.new_game().is_err() {
            return MatchGame {
                game,
                winner: Some(!color),
                forfeit: Some(Forfeit::Crash),
            };
        }
    }
    let mut clocks = sides.each_ref().map(|side| side.move_limit.clock());
    let mut graces = [rules.grace; 2];
    let mut last_leader = None;
    while game.outcome().is_none() && game.moves().len() <= LICHESS_MAX_PLIES {
        let turn = game.position().turn();
        let (side, grace) = (&mut sides[turn as usize], &mut graces[turn as usize]);
        let (winner, forfeit) = match take_turn(&mut game, side, &mut clocks, grace) {
            Err(forfeit) => (Some(!turn), Some(forfeit)),
            Ok(score) => {
                let leader = score.and_then(|score| leader(turn, score));
                let is_agreed = std::mem::replace(&mut last_leader, leader) == leader;
                (leader.filter(|_| rules.adjudicate && is_agreed), None)
            }
        };
        if winner.is_some() {
            return MatchGame {
                game,
                winner,
                forfeit,
            };
        }
    }
    MatchGame {
        winner: game.outcome().and_then(|outcome| outcome.winner()),
        game,
        forfeit: None,
    }
}

/// The side that has a decisive lead, by a score that `mover` gave.
fn leader(mover: Color, score: Score) -> Option<Color> {
    if score >= Score::Centipawns(DECISIVE_SCORE) {
        Some(mover)
    } else {
        (score <= Score::Centipawns(-DECISIVE_SCORE)).then_some(!mover)
    }
}

/// Plays one move, and gives the engine's score for it.
fn take_turn(
    game: &mut Game,
    side: &mut EngineSide<'_>,
    clocks: &mut [MatchClock; 2],
    grace: &mut Duration,
) -> Result<Option<Score>, Forfeit> {
    let moves: Vec<String> = game.moves().iter().map(Move::to_string).collect();
    let [(wtime, winc), (btime, binc)] =
        clocks.map(|clock| (clock.base.as_millis().max(1), clock.increment.as_millis()));
    let limit = match side.move_limit {
        MoveLimit::Clock(_) => format!("wtime {wtime} btime {btime} winc {winc} binc {binc}"),
        MoveLimit::Nodes(nodes) => format!("nodes {nodes}"),
        MoveLimit::Milliseconds(time) => format!("movetime {time}"),
    };
    let commands = format!(
        "position fen {} moves {}\ngo {limit}",
        game.positions()[0].fen(),
        moves.join(" ")
    );

    let clock = &mut clocks[game.position().turn() as usize];
    let started = Instant::now();
    let (text, score) = side
        .player
        .best_move(&commands, clock.base + *grace)
        .map_err(|failure| match failure {
            EngineFailure::Crashed => Forfeit::Crash,
            EngineFailure::TimedOut => Forfeit::Time,
        })?;
    clock.charge(started.elapsed(), grace)?;
    game.position()
        .parse_uci(&text)
        .and_then(|mv| game.play(mv))
        .map_err(|_| Forfeit::IllegalMove)?;
    Ok(score)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_is_decisive_from_six_pawns_or_a_mate() {
        let scores = [
            Score::Mate(-3),
            Score::Centipawns(-599),
            Score::Centipawns(600),
            Score::Mate(9),
        ];
        let leaders = scores.map(|score| leader(Color::Black, score));
        assert_eq!(
            leaders,
            [
                Some(Color::White),
                None,
                Some(Color::Black),
                Some(Color::Black)
            ]
        );
    }

    #[test]
    fn small_oversteps_add_up_to_a_loss() {
        let (mut clock, mut grace) = (
            "0.1+0.02".parse::<MatchClock>().unwrap(),
            Duration::from_millis(200),
        );
        let moves = [(); 4].map(|()| clock.charge(Duration::from_millis(100), &mut grace));
        assert_eq!(moves, [Ok(()), Ok(()), Ok(()), Err(Forfeit::Time)]);
    }
}
