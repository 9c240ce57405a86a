//! What the bot says: greetings, and answers to `!` commands.
//!
//! No answer repeats what was typed, so nobody can make the bot say their text.

mod flood;
mod levels;
#[cfg(test)]
mod tests;

pub use levels::{level_reminder, next_level, unanswered_level_commands};

use self::flood::{Forms, RecentLines};
use super::level::{self, GameLevel};
use dropmate_core::engine::{Level, Score};
use dropmate_core::rules::{Move, Position};
use dropmate_lichess::TokenBucket;
use dropmate_lichess::{ChatLine, MAX_CHAT_CHARS, Player, Room, UserId};
use dropmate_settings::Settings;
use std::time::{Duration, Instant};

/// Rate limit for each `Allowance` of a game: this many answers at once, then one for each interval.
const BURST: u32 = 8;
const INTERVAL: Duration = Duration::from_secs(5);

const HINT: Forms = ["hint", "tip", "clue"];

/// The game in which a line was typed.
#[derive(Clone, Copy, Debug)]
pub struct ChatContext<'a> {
    pub me: &'a UserId,
    pub opponent: &'a Player,
    pub rated: bool,
    pub level: GameLevel,
    /// Where `!level auto` would start.
    pub auto_level: Level,
    /// Whether a hint has been found for the present position.
    pub has_had_hint: bool,
    /// The latest score, from White's side, and its depth.
    pub eval: Option<(Score, u32)>,
    /// The latest best line, in SAN.
    pub line: &'a [String],
    /// Who is waiting for a game, first in line first.
    pub queue: &'a [String],
    pub lag: Option<Duration>,
}

/// What to do about a line. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChatReply {
    /// The answer, for the line's room. It is `None` beyond the rate limit, where a new level still
    /// applies.
    pub text: Option<String>,
    /// The level to play at from now on.
    pub set_level: Option<GameLevel>,
    pub wants_hint: bool,
}

/// The line for the start of a game, if any.
pub fn greeting(settings: &Settings, room: Room, me: &str, opponent: &str) -> Option<String> {
    match room {
        Room::Player => fill_template(&settings.greeting.hello, me, opponent),
        Room::Spectator => fill_template(&settings.greeting.hello_spectators, me, opponent),
    }
}

/// The line for the end of a game, if any.
pub fn goodbye(settings: &Settings, room: Room, me: &str, opponent: &str) -> Option<String> {
    match room {
        Room::Player => fill_template(&settings.greeting.goodbye, me, opponent),
        Room::Spectator => fill_template(&settings.greeting.goodbye_spectators, me, opponent),
    }
}

/// The line that tells a person that their game is about to be aborted.
pub fn abort_warning(left: Duration) -> String {
    let left = match left.as_secs() {
        ..2 => "a moment".to_owned(),
        seconds @ ..120 => format!("{seconds} seconds"),
        seconds @ ..7200 => format!("{} minutes", seconds / 60),
        seconds => format!("{} hours", seconds / 3600),
    };
    format!("It is your move. Without a first move I will abort the game in {left}.")
}

fn fill_template(template: &str, me: &str, opponent: &str) -> Option<String> {
    (!template.is_empty()).then(|| template.replace("{me}", me).replace("{opponent}", opponent))
}

/// Answers the commands of one game.
#[derive(Debug, Default)]
pub struct CommandResponder {
    /// A token bucket for each `Allowance`.
    buckets: [Option<TokenBucket>; 3],
    recent: RecentLines,
}

/// The kinds of answer that are rate limited apart, so that none can use up another's tokens.
#[derive(Clone, Copy, Debug)]
enum Allowance {
    PlayerRoom,
    SpectatorRoom,
    /// The answers to the opponent's `!level`.
    Levels,
}

impl CommandResponder {
    pub fn respond(
        &mut self,
        settings: &Settings,
        line: &ChatLine,
        game: &ChatContext,
        now: Instant,
    ) -> ChatReply {
        let is_opponent = (game.opponent.id.as_ref())
            .is_some_and(|id| id.as_str().eq_ignore_ascii_case(&line.username));
        if is_opponent {
            self.recent.heard(&line.text);
        }
        let is_ours = line.username.eq_ignore_ascii_case(game.me.as_str());
        let mut reply = ChatReply::default();
        let Some((command, argument)) = split_command(&line.text).filter(|_| !is_ours) else {
            return reply;
        };
        let text = match command.as_str() {
            "level" if settings.chat.commands || settings.levels.enabled => {
                let text;
                (text, reply.set_level) =
                    levels::change(settings, game, is_opponent, &argument, &self.recent);
                text
            }
            _ if !settings.chat.commands => return reply,
            "help" | "commands" => help(settings, game),
            "name" => concat!(
                "dropmate ",
                env!("CARGO_PKG_VERSION"),
                ", a crazyhouse engine."
            )
            .into(),
            "eval" => withhold_analysis(line, game, is_opponent).unwrap_or_else(|| eval(game)),
            "pv" => withhold_analysis(line, game, is_opponent).unwrap_or_else(|| best_line(game)),
            "queue" => queue(game.queue),
            "ping" => ping(game.lag),
            word if HINT.contains(&word) => match withhold_hint(settings, game) {
                Some(refusal) => refusal.into(),
                None if !is_opponent || line.room != Room::Player => {
                    "Hints are for my opponent, in the players' room.".into()
                }
                // The first hint in a position takes no token, so that every move can have one.
                None => {
                    reply.wants_hint =
                        !game.has_had_hint || self.take_token(Allowance::PlayerRoom, now);
                    return reply;
                }
            },
            _ => return reply,
        };
        let allowance = match line.room {
            _ if is_opponent && command == "level" => Allowance::Levels,
            Room::Player => Allowance::PlayerRoom,
            Room::Spectator => Allowance::SpectatorRoom,
        };
        reply.text = self.take_token(allowance, now).then_some(text);
        reply
    }

    /// The line that gives `mv` as a hint, and the commands that will get through for the next.
    pub fn hint(&self, position: &Position, mv: Option<Move>) -> String {
        let next = self.recent.free_forms("!", HINT).join(" or ");
        let number = position.fullmove();
        match mv.and_then(|mv| position.san(mv).ok()) {
            Some(san) => format!("Hint for move {number}: {san}. For the next, type {next}."),
            None => format!("I have no hint for move {number}. To ask again, type {next}."),
        }
    }

    fn take_token(&mut self, allowance: Allowance, now: Instant) -> bool {
        let bucket = &mut self.buckets[allowance as usize];
        (bucket.get_or_insert(TokenBucket::new(BURST, INTERVAL, now))).take(now)
    }
}

/// A command's word and the rest of its line, both in lower case.
fn split_command(text: &str) -> Option<(String, String)> {
    let mut command = text.trim().strip_prefix('!')?.to_lowercase();
    let end = command.find(|c: char| !c.is_alphabetic());
    let argument = command.split_off(end.unwrap_or(command.len()));
    Some((command, argument))
}

fn help(settings: &Settings, game: &ChatContext) -> String {
    let mut text = "Commands: !help, !name, !eval, !pv, !queue, !ping".to_owned();
    let may_choose =
        level::may_choose(&settings.levels, game.rated, game.opponent.is_human()).is_ok();
    if withhold_hint(settings, game).is_none() {
        text += ", !hint (or !tip, !clue)";
    } else if may_choose && settings.levels.hints {
        text += ", !hint (below level 8)";
    }
    text += ".";
    if may_choose {
        text += " Set my strength: !level 1 to 8, such as 3.5, or !level auto.";
    }
    text
}

/// The refusal to give if this game has no hints.
fn withhold_hint(settings: &Settings, game: &ChatContext) -> Option<&'static str> {
    if game.rated {
        Some("I give no hints in a rated game.")
    } else if !settings.levels.hints || !game.opponent.is_human() {
        Some("I give no hints in this game.")
    } else if game.level.level == Level::FULL {
        Some("I give hints only below full strength, which is level 8.")
    } else {
        None
    }
}

/// The refusal to give if an answer about the position could reach the opponent.
fn withhold_analysis(line: &ChatLine, game: &ChatContext, is_opponent: bool) -> Option<String> {
    if game.rated {
        // Anybody can read the spectators' room, without logging in.
        Some("In a rated game I keep that to myself.".into())
    } else if is_opponent || line.room == Room::Player {
        Some("I don't tell my opponent that.".into())
    } else if game.opponent.is_bot() {
        // A bot's game stream carries both rooms.
        Some("My opponent is a bot and can read this room, so I keep that to myself.".into())
    } else {
        None
    }
}

fn eval(game: &ChatContext) -> String {
    match game.eval {
        Some((score, depth)) => format!("Evaluation: {score} from White's side, at depth {depth}."),
        None => "I have no evaluation yet.".into(),
    }
}

fn best_line(game: &ChatContext) -> String {
    match game.line {
        [] => "I have no line yet.".into(),
        moves => as_many_as_fit("Best line:".into(), moves, ""),
    }
}

fn queue(names: &[String]) -> String {
    match names.len() {
        0 => "Nobody is waiting.".into(),
        count => as_many_as_fit(format!("{count} waiting:"), names, ","),
    }
}

fn ping(lag: Option<Duration>) -> String {
    match lag {
        Some(lag) => format!("My lag is {} ms.", lag.as_millis()),
        None => "I have not measured my lag yet.".into(),
    }
}

/// Appends whole items while the line stays within the chat's limit.
fn as_many_as_fit(mut text: String, items: &[String], separator: &str) -> String {
    for (index, item) in items.iter().enumerate() {
        let next = format!("{} {item}", if index == 0 { "" } else { separator });
        if text.len() + next.len() > MAX_CHAT_CHARS {
            break;
        }
        text += &next;
    }
    text
}
