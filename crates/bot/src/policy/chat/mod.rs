//! What the bot says: greetings, and answers to `!` commands.
//!
//! No answer repeats what was typed, so nobody can make the bot say their text.

#[cfg(test)]
mod tests;

use super::level::{self, LevelLock};
use dropmate_core::engine::{Level, Score};
use dropmate_lichess::TokenBucket;
use dropmate_lichess::{ChatLine, MAX_CHAT_CHARS, Player, Room, UserId};
use dropmate_settings::Settings;
use std::time::{Duration, Instant};

/// Rate limit for each room of a game: this many answers at once, then one for each interval.
const BURST: u32 = 8;
const INTERVAL: Duration = Duration::from_secs(5);

/// The game in which a line was typed.
#[derive(Clone, Copy, Debug)]
pub struct ChatContext<'a> {
    pub me: &'a UserId,
    pub opponent: &'a Player,
    pub rated: bool,
    pub level: Level,
    /// The latest score, from White's side, and its depth.
    pub eval: Option<(Score, u32)>,
    /// The latest best line, in SAN.
    pub line: &'a [String],
    /// Who is waiting for a game, first in line first.
    pub queue: &'a [String],
    pub lag: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChatReply {
    pub room: Room,
    pub text: String,
    /// The level to play at from now on.
    pub set_level: Option<Level>,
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
    /// A token bucket for each room, so that spectators cannot use up the opponent's answers.
    buckets: [Option<TokenBucket>; 2],
}

impl CommandResponder {
    pub fn respond(
        &mut self,
        settings: &Settings,
        line: &ChatLine,
        game: &ChatContext,
        now: Instant,
    ) -> Option<ChatReply> {
        if line.username.eq_ignore_ascii_case(game.me.as_str()) {
            return None;
        }
        let typed = line.text.trim().strip_prefix('!')?.to_lowercase();
        let end = typed.find(|c: char| !c.is_alphabetic());
        let (command, argument) = typed.split_at(end.unwrap_or(typed.len()));
        let is_opponent = (game.opponent.id.as_ref())
            .is_some_and(|id| id.as_str().eq_ignore_ascii_case(&line.username));
        let mut set_level = None;
        let text = match command {
            "level" if settings.chat.commands || settings.levels.enabled => {
                let text;
                (text, set_level) = change_level(settings, game, is_opponent, argument.trim());
                text
            }
            _ if !settings.chat.commands => return None,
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
            _ => return None,
        };
        let room = line.room;
        self.take_token(room, now).then_some(ChatReply {
            room,
            text,
            set_level,
        })
    }

    fn take_token(&mut self, room: Room, now: Instant) -> bool {
        let bucket = &mut self.buckets[usize::from(room == Room::Spectator)];
        (bucket.get_or_insert(TokenBucket::new(BURST, INTERVAL, now))).take(now)
    }
}

fn help(settings: &Settings, game: &ChatContext) -> String {
    let mut text = "Commands: !help, !name, !eval, !pv, !queue, !ping.".to_owned();
    if level::may_choose(&settings.levels, game.rated, game.opponent.is_human()).is_ok() {
        text += &format!(" Set my strength: {}.", level_commands());
    }
    text
}

fn level_commands() -> String {
    let [others @ .., last] = level::NAMES;
    format!("!level {} or {last}", others.join(", "))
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

fn change_level(
    settings: &Settings,
    game: &ChatContext,
    is_opponent: bool,
    argument: &str,
) -> (String, Option<Level>) {
    let current = game.level.get();
    let asked = argument.split_whitespace().next().and_then(level::parse);
    let allowed = level::may_choose(&settings.levels, game.rated, game.opponent.is_human());
    let text = match (allowed, asked) {
        (Err(LevelLock::Rated), _) => "I always play rated games at full strength.".into(),
        (Err(LevelLock::NotAPerson), _) => "I always play bots at full strength.".into(),
        (Err(LevelLock::Disabled), _) => {
            format!("I play at level {current} of 8, and that is fixed.")
        }
        _ if !is_opponent => format!("I play at level {current} of 8. My opponent chooses it."),
        (_, None) => format!(
            "I play at level {current} of 8. To change it, type {}.",
            level_commands()
        ),
        (_, Some(level)) => {
            let text = format!(
                "Level {} it is, in rematches too. To change it again, use a name: {}.",
                level.get(),
                level_commands()
            );
            return (text, Some(level));
        }
    };
    (text, None)
}
