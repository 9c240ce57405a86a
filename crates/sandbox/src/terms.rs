//! Who plays, and on what terms.

use std::time::Duration;

use dropmate_core::rules::{Color, RuleSet};

/// The kind of player, which decides how the API shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Human,
    Bot,
    /// Null in challenges and `{}` in games.
    Anonymous,
    /// The site's own engine, at a level.
    Ai(u8),
}

/// An account on the sandbox.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Player {
    pub name: String,
    pub kind: Kind,
    pub rating: u32,
    /// Rated crazyhouse games played. With none, the account shows no crazyhouse rating.
    pub games: u32,
    /// The biography in the profile. A bot without one is missing from the list of online bots.
    pub bio: Option<String>,
    pub online: bool,
}

impl Player {
    fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            rating: 2000,
            games: 100,
            bio: (kind == Kind::Bot).then(|| "A sparring partner.".to_owned()),
            online: true,
        }
    }

    pub fn human(name: &str) -> Self {
        Self::new(name, Kind::Human)
    }

    pub fn bot(name: &str) -> Self {
        Self::new(name, Kind::Bot)
    }

    pub fn anonymous() -> Self {
        Self::new("Anon.", Kind::Anonymous)
    }

    pub fn ai(level: u8) -> Self {
        Self::new(&format!("Stockfish level {level}"), Kind::Ai(level))
    }

    pub fn rating(self, rating: u32) -> Self {
        Self { rating, ..self }
    }

    pub fn games(self, games: u32) -> Self {
        Self { games, ..self }
    }

    pub fn bio(self, bio: Option<&str>) -> Self {
        Self {
            bio: bio.map(str::to_owned),
            ..self
        }
    }

    pub fn offline(self) -> Self {
        Self {
            online: false,
            ..self
        }
    }

    /// The user id, which only registered players have.
    pub fn id(&self) -> Option<String> {
        matches!(self.kind, Kind::Human | Kind::Bot).then(|| self.name.to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeControl {
    /// Both in seconds.
    Clock {
        limit: u32,
        increment: u32,
    },
    Days(u32),
    Unlimited,
}

impl TimeControl {
    /// The API's name for the speed.
    pub fn speed(self) -> &'static str {
        let Self::Clock { limit, increment } = self else {
            return "correspondence";
        };
        match u64::from(limit) + 40 * u64::from(increment) {
            0..30 => "ultraBullet",
            30..180 => "bullet",
            180..480 => "blitz",
            480..1500 => "rapid",
            1500..21600 => "classical",
            _ => "correspondence",
        }
    }

    pub fn has_clock(self) -> bool {
        matches!(self, Self::Clock { .. })
    }

    /// The time allowed for a first move in an arena.
    pub(super) fn first_move_allowance(self) -> Duration {
        Duration::from_secs(match self.speed() {
            "ultraBullet" | "bullet" => 16,
            "blitz" => 21,
            "rapid" => 25,
            _ => 30,
        })
    }
}

/// Where the opponent's moves come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opponent {
    /// Moves come through its `Seat`. Without such calls the opponent never moves.
    Manual,
    /// Any legal move, at almost no cost.
    Random,
    /// The built-in engine, with this many nodes a move.
    Engine { nodes: u64 },
    /// The opponent's moves in UCI, separated by spaces. After the last one it stops moving.
    Script(String),
}

/// What follows when the bot accepts a challenge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// A game under the challenge's id.
    SameId,
    /// A game under a new id, as after a rematch.
    OtherId,
    /// A 200, and no game.
    Never,
}

/// The terms of a game between the bot and somebody else, and how that somebody plays.
#[derive(Clone, Debug)]
pub struct Challenge {
    /// The bot's opponent.
    pub player: Player,
    /// The opponent's colour; `None` is random.
    pub color: Option<Color>,
    /// Fixes the opponent's colour in a challenge with random colours. With `None`, the seed
    /// decides.
    pub drawn_color: Option<Color>,
    pub time: TimeControl,
    pub rated: bool,
    pub variant: String,
    pub rules: RuleSet,
    pub fen: Option<String>,
    /// UCI moves already played when the game starts.
    pub moves: String,
    pub opponent: Opponent,
    /// The least time the opponent takes over a move.
    pub think: Duration,
    /// The opponent resigns once this many plies are played.
    pub resign_at: Option<usize>,
    pub tournament: Option<String>,
    /// The time allowed for each side's first move.
    pub expiration: Option<Duration>,
    pub rematch_of: Option<String>,
    pub id: Option<String>,
    pub start: Start,
    /// Whether the challenge is open: it has no recipient, sends no event, and anybody with its
    /// link may accept it.
    pub open: bool,
    /// Whether its sender keeps it from turning `offline`, as the site's page does.
    pub kept_alive: bool,
    /// How long the opponent's stream takes to open. It misses what the bot sends until then.
    pub opponent_gap: Duration,
    /// How long before the present the game was created.
    pub age: Duration,
}

impl Challenge {
    /// A casual 3+2 crazyhouse challenge with random colours. The opponent moves only through its
    /// `Seat`.
    pub fn by(player: Player) -> Self {
        Self {
            player,
            color: None,
            drawn_color: None,
            time: TimeControl::Clock {
                limit: 180,
                increment: 2,
            },
            rated: false,
            variant: "crazyhouse".to_owned(),
            rules: RuleSet::Lichess,
            fen: None,
            moves: String::new(),
            opponent: Opponent::Manual,
            think: Duration::ZERO,
            resign_at: None,
            tournament: None,
            expiration: None,
            rematch_of: None,
            id: None,
            start: Start::SameId,
            open: false,
            kept_alive: true,
            opponent_gap: Duration::ZERO,
            age: Duration::ZERO,
        }
    }

    /// Both in seconds.
    pub fn clock(self, limit: u32, increment: u32) -> Self {
        Self {
            time: TimeControl::Clock { limit, increment },
            ..self
        }
    }

    pub fn days(self, days: u32) -> Self {
        Self {
            time: TimeControl::Days(days),
            ..self
        }
    }

    pub fn unlimited(self) -> Self {
        Self {
            time: TimeControl::Unlimited,
            ..self
        }
    }

    pub fn rated(self) -> Self {
        Self {
            rated: true,
            ..self
        }
    }

    /// The opponent's colour.
    pub fn color(self, color: Color) -> Self {
        Self {
            color: Some(color),
            ..self
        }
    }

    /// Sets the variant that the API reports. The referee plays crazyhouse whatever it is.
    pub fn variant(self, key: &str) -> Self {
        Self {
            variant: key.to_owned(),
            ..self
        }
    }

    pub fn rules(self, rules: RuleSet) -> Self {
        Self { rules, ..self }
    }

    /// A custom start, which Lichess does not offer for crazyhouse.
    pub fn fen(self, fen: &str) -> Self {
        Self {
            fen: Some(fen.to_owned()),
            ..self
        }
    }

    pub fn moves(self, moves: &str) -> Self {
        Self {
            moves: moves.to_owned(),
            ..self
        }
    }

    pub fn opponent(self, opponent: Opponent) -> Self {
        Self { opponent, ..self }
    }

    pub fn think(self, think: Duration) -> Self {
        Self { think, ..self }
    }

    pub fn resign_at(self, plies: usize) -> Self {
        Self {
            resign_at: Some(plies),
            ..self
        }
    }

    /// An arena game: it cannot be aborted, and first moves have a deadline. Set the clock first.
    pub fn arena(self, id: &str) -> Self {
        let expiration = Some(self.time.first_move_allowance());
        Self {
            tournament: Some(id.to_owned()),
            expiration,
            ..self
        }
    }

    /// Replaces the first-move deadline; `None` takes it away.
    pub fn expiration(self, expiration: Option<Duration>) -> Self {
        Self { expiration, ..self }
    }

    /// Uses this id, well-formed or not, in place of a random one.
    pub fn id(self, id: &str) -> Self {
        Self {
            id: Some(id.to_owned()),
            ..self
        }
    }

    pub fn start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    pub fn open(self) -> Self {
        Self { open: true, ..self }
    }

    pub fn opponent_gap(self, opponent_gap: Duration) -> Self {
        Self {
            opponent_gap,
            ..self
        }
    }

    pub fn age(self, age: Duration) -> Self {
        Self { age, ..self }
    }
}

/// How an account answers the bot's challenges.
#[derive(Clone, Debug)]
pub enum Answer {
    Accept(Opponent),
    /// With this reason key, such as `tooFast`.
    Decline(String),
    /// Leaves the challenge pending.
    Ignore,
    /// The challenge is not created: 400 with this text.
    Refuse(String),
    /// The account has reached its daily cap on games against bots, for this many more seconds.
    Capped(u64),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speed_counts_forty_increments() {
        for (limit, increment, speed) in [
            (15, 0, "ultraBullet"),
            (30, 0, "bullet"),
            (0, 1, "bullet"),
            (120, 1, "bullet"),
            (180, 0, "blitz"),
            (300, 5, "rapid"),
            (1500, 0, "classical"),
        ] {
            assert_eq!(TimeControl::Clock { limit, increment }.speed(), speed);
        }
        assert_eq!(TimeControl::Days(1).speed(), "correspondence");
    }
}
