//! One game between two engines.

use std::{
    str::FromStr,
    time::{Duration, Instant},
};

use dropmate::rules::{Color, Game, LICHESS_MAX_PLIES, Move};

use super::player::{EngineFailure, UciEngine};

/// How long an engine may take over a fixed number of nodes.
const NODES_TIMEOUT: Duration = Duration::from_secs(600);

/// A clock, written in seconds as `5+0.05`.
#[derive(Clone, Copy, Debug)]
pub struct TimeControl {
    base: Duration,
    increment: Duration,
}

impl TimeControl {
    /// Takes a move's time from the clock, and what the clock lacks from `grace`.
    fn charge(&mut self, spent: Duration, grace: &mut Duration) -> Result<(), Forfeit> {
        let overstep = spent.saturating_sub(self.base);
        *grace = grace.checked_sub(overstep).ok_or(Forfeit::Time)?;
        self.base = self.base.saturating_sub(spent) + self.increment;
        Ok(())
    }
}

impl FromStr for TimeControl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<TimeControl, Self::Err> {
        let seconds = |text: &str| {
            Duration::try_from_secs_f64(text.parse().ok().filter(|&seconds| seconds < 1e6)?).ok()
        };
        let (base, increment) = text.split_once('+').unwrap_or((text, "0"));
        let control = seconds(base)
            .zip(seconds(increment))
            .map(|(base, increment)| TimeControl { base, increment });
        control.ok_or("give seconds and an increment, such as 5+0.05")
    }
}

/// What limits an engine's searches.
#[derive(Clone, Copy, Debug)]
pub enum MoveLimit {
    Clock(TimeControl),
    Nodes(u64),
}

impl MoveLimit {
    pub fn times(self, factor: u16) -> MoveLimit {
        match self {
            MoveLimit::Clock(TimeControl { base, increment }) => MoveLimit::Clock(TimeControl {
                base: base * factor.into(),
                increment: increment * factor.into(),
            }),
            MoveLimit::Nodes(nodes) => MoveLimit::Nodes(nodes.saturating_mul(factor.into())),
        }
    }

    fn clock(self) -> TimeControl {
        match self {
            MoveLimit::Clock(clock) => clock,
            MoveLimit::Nodes(_) => TimeControl {
                base: NODES_TIMEOUT,
                increment: NODES_TIMEOUT,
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

pub struct FinishedGame {
    pub game: Game,
    pub winner: Option<Color>,
    /// The loser's.
    pub forfeit: Option<Forfeit>,
}

/// One side of a game.
pub struct Side<'a> {
    pub player: &'a mut UciEngine,
    pub move_limit: MoveLimit,
}

/// Plays on from `game`. `sides` are by colour, and each may overstep its clock by `grace`
/// in the whole game.
pub fn play(mut game: Game, mut sides: [Side<'_>; 2], grace: Duration) -> FinishedGame {
    for color in Color::ALL {
        if sides[color as usize].player.new_game().is_err() {
            return FinishedGame {
                game,
                winner: Some(!color),
                forfeit: Some(Forfeit::Crash),
            };
        }
    }
    let mut clocks = sides.each_ref().map(|side| side.move_limit.clock());
    let mut graces = [grace; 2];
    while game.outcome().is_none() && game.moves().len() <= LICHESS_MAX_PLIES {
        let turn = game.position().turn();
        if let Err(forfeit) = take_turn(
            &mut game,
            &mut sides[turn as usize],
            &mut clocks,
            &mut graces[turn as usize],
        ) {
            return FinishedGame {
                game,
                winner: Some(!turn),
                forfeit: Some(forfeit),
            };
        }
    }
    FinishedGame {
        winner: game.outcome().and_then(|outcome| outcome.winner()),
        game,
        forfeit: None,
    }
}

fn take_turn(
    game: &mut Game,
    side: &mut Side<'_>,
    clocks: &mut [TimeControl; 2],
    grace: &mut Duration,
) -> Result<(), Forfeit> {
    let moves: Vec<String> = game.moves().iter().map(Move::to_string).collect();
    let [(wtime, winc), (btime, binc)] =
        clocks.map(|clock| (clock.base.as_millis().max(1), clock.increment.as_millis()));
    let limit = match side.move_limit {
        MoveLimit::Clock(_) => format!("wtime {wtime} btime {btime} winc {winc} binc {binc}"),
        MoveLimit::Nodes(nodes) => format!("nodes {nodes}"),
    };
    let commands = format!(
        "position fen {} moves {}\ngo {limit}",
        game.positions()[0].fen(),
        moves.join(" ")
    );

    let clock = &mut clocks[game.position().turn() as usize];
    let started = Instant::now();
    let text = side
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
        .map_err(|_| Forfeit::IllegalMove)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_oversteps_add_up_to_a_loss() {
        let (mut clock, mut grace) = (
            "0.1+0.02".parse::<TimeControl>().unwrap(),
            Duration::from_millis(200),
        );
        let moves = [(); 4].map(|()| clock.charge(Duration::from_millis(100), &mut grace));
        assert_eq!(moves, [Ok(()), Ok(()), Ok(()), Err(Forfeit::Time)]);
    }
}
