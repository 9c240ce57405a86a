//! What to say about a key that is not ours: a typing slip, or a key of lichess-bot or BotLi.

use super::keys::{self, DEFAULTS, split};
use Counterpart::{Absent, Key, KeyWithNote};

/// Key names that are ambiguous without their section.
const VAGUE_NAMES: [&str; 5] = ["enabled", "default", "level", "format", "move_time"];

#[derive(Clone, Copy)]
enum Counterpart {
    Key(&'static str),
    /// Our key, with a note on why the value cannot be copied unchanged.
    KeyWithNote(&'static str, &'static str),
    /// We have no such setting, for this reason.
    Absent(&'static str),
}

/// Other clients' keys and sections. Each row has patterns separated by spaces, and the first row
/// that matches counts.
///
/// An `Absent` pattern matches anywhere in a key, so it covers a whole section. Any other matches
/// the key's end. If it is a single name, the key must have no section or that of the counterpart,
/// since `min_initial` means one thing for challenges and another for matchmaking. `*.name` matches
/// in any section.
#[rustfmt::skip]
const FOREIGN: &[(&str, Counterpart)] = &[
    // Sections whose keys have names that mean something else outside them.
    ("matchmaking.overrides matchmaking.types", Absent(
        "matchmaking has one set of terms: matchmaking.clocks, matchmaking.modes and matchmaking.rating_difference")),
    ("polyglot opening_books books", Absent("Polyglot books go in the list engine.repertoire")),
    ("online_moves", Absent("no book is fetched from the network; files go in engine.repertoire")),
    ("lichess_bot_tbs syzygy gaviota", Absent("crazyhouse has no endgame tablebases")),
    // Challenges.
    ("variants challenge_variant", Absent("only crazyhouse is played")),
    ("challenge.sort_by challenge.preference", Absent("challenge.priority_list goes first, then humans")),
    ("*.online_block_list *.online_blacklists", Key("challenge.block_list_urls")),
    ("blacklist", Key("challenge.block_list")),
    ("whitelist always_allow_users", Absent(
        "no list skips the filter: challenge.priority_list only goes first, and challenge.allow_list would shut out everybody else")),
    ("speeds", Key("challenge.time_controls")),
    ("min_rating_diff", Absent("no opponent is too near to the bot's own rating")),
    ("max_rating_diff", KeyWithNote("challenge.rating_difference",
        "It is the largest gap, above or below the bot's own rating.")),
    ("min_initial", Key("challenge.min_base")),
    ("max_initial", Key("challenge.max_base")),
    ("bot_modes", Key("challenge.bot.modes")),
    ("human_modes", Key("challenge.human.modes")),
    ("bot_time_controls", Key("challenge.bot.time_controls")),
    ("human_time_controls", Key("challenge.human.time_controls")),
    ("bullet_with_increment_only", Key("challenge.bullet_requires_increment")),
    ("bullet_requires_increment", KeyWithNote("challenge.bot.bullet_requires_increment",
        "lichess-bot's is for bots only; challenge.bullet_requires_increment is for people too.")),
    ("min_estimated_game_duration max_estimated_game_duration", Absent(
        "a game's length is limited by its speed, in challenge.time_controls")),
    // Matchmaking.
    ("allow_matchmaking", Key("matchmaking.enabled")),
    ("challenge_timeout", KeyWithNote("matchmaking.idle_time",
        "lichess-bot counts minutes, so give the unit, as in \"30m\".")),
    ("matchmaking.delay", Key("matchmaking.idle_time")),
    ("matchmaking.timeout", Key("matchmaking.answer_time")),
    ("challenge_initial_time challenge_increment matchmaking.time_controls", KeyWithNote("matchmaking.clocks",
        "A clock is minutes+seconds, such as \"3+2\".")),
    ("challenge_mode", Key("matchmaking.modes")),
    ("opponent_rating_difference matchmaking.max_rating_diff", Key("matchmaking.rating_difference")),
    ("opponent_min_rating opponent_max_rating matchmaking.min_rating matchmaking.max_rating", Absent(
        "matchmaking goes by the distance from the bot's own rating, matchmaking.rating_difference")),
    ("challenge_days", Absent("matchmaking offers only games with a clock")),
    ("challenge_filter", Absent("a bot that declines is always left alone for a while")),
    ("include_challenge_block_list", Absent("matchmaking always heeds challenge.block_list")),
    ("rating_preference matchmaking.selection", KeyWithNote("matchmaking.prefer", "It is random or strongest.")),
    // The engine.
    ("correspondence.ponder correspondence.uci_ponder", Absent("correspondence games are never pondered")),
    ("fake_think_time", Absent("at full strength no pause is added; for lower levels, see levels.human_pace")),
    ("rate_limiting_delay", Absent("lichess.pace_moves keeps moves within the request limit")),
    ("*.threads", KeyWithNote("engine.threads", "It is for all games together.")),
    ("*.hash *.hash_mb hash_gb", KeyWithNote("engine.hash_mb", "It is in megabytes, for all games together.")),
    ("uci_ponder", Key("engine.ponder")),
    ("move_overhead", KeyWithNote("engine.move_overhead",
        "It is added to the measured lag, so do not carry 2000 over.")),
    ("move_overhead_multiplier", Absent("the lag is measured, and engine.move_overhead is added to it")),
    ("go_commands.movetime", Key("engine.max_move_time")),
    ("engines engine.dir engine.name engine.protocol engine.interpreter working_dir", Absent(
        "the engine is built in")),
    ("uci_options xboard_options engine_options go_commands", Absent(
        "the engine is built in, and the keys under [engine] set it up")),
    // Games.
    ("max_takebacks", Key("game.max_takebacks_accepted")),
    ("checkin_period disconnect_time", Absent("correspondence games need no schedule")),
    ("offer_draw_pieces", Absent("in crazyhouse the pieces never leave the game")),
    ("offer_draw.min_rating resign.min_rating draw_or_resign.min_rating", Absent(
        "draws and resigning do not depend on the opponent's rating")),
    ("offer_draw offer_draw.enabled", Key("draw_or_resign.offer_draw_enabled")),
    ("offer_draw.against_humans", Key("draw_or_resign.offer_draw_to_humans")),
    ("offer_draw.score", Key("draw_or_resign.offer_draw_score")),
    ("offer_draw.consecutive_moves", Key("draw_or_resign.offer_draw_moves")),
    ("offer_draw.min_game_length", Key("draw_or_resign.offer_draw_after_move")),
    ("resign resign.enabled", Key("draw_or_resign.resign_enabled")),
    ("resign.score", Key("draw_or_resign.resign_score")),
    ("resign.consecutive_moves", Key("draw_or_resign.resign_moves")),
    ("resign.against_humans", Key("draw_or_resign.resign_to_humans")),
    ("messages.greeting", Key("greeting.hello")),
    ("messages.goodbye", Key("greeting.goodbye")),
    ("*.greeting_spectators", Key("greeting.hello_spectators")),
    ("messages.goodbye_spectators", Key("greeting.goodbye_spectators")),
    // The process.
    ("url", Key("lichess.url")),
    ("quit_after_all_games_finish", Absent("games are always finished")),
    ("*.pgn_directory archive.dir", Key("archive.directory")),
    ("state.dir", Key("state.directory")),
    ("pgn_file_grouping", Absent("the archive has a file for each game")),
    ("status.port", Key("status.listen")),
];

/// Advice on an unknown key in lower case. `spell` writes one of our keys as the operator would.
///
/// A wrong hint does more harm than none, so nothing is suggested for being merely similar.
pub(super) fn hint(typed: &str, spell: impl Fn(&str) -> String) -> String {
    match foreign(typed) {
        Some(Key(key)) => format!("did you mean {}?", spell(&for_opponent(key, typed))),
        Some(KeyWithNote(key, note)) => {
            format!("did you mean {}? {note}", spell(&for_opponent(key, typed)))
        }
        Some(Absent(why)) => format!("remove it, since {why}"),
        None => match Vec::from_iter(meant_keys(typed).map(spell)) {
            keys if keys.is_empty() => "docs/settings.md lists all settings".into(),
            keys => format!("did you mean {}?", keys.join(" or ")),
        },
    }
}

fn foreign(typed: &str) -> Option<Counterpart> {
    let dotted = format!(".{typed}.");
    let top = |key: &str| key.split_once('.').map(|(top, _)| top.to_owned());
    let matches = |pattern: &str, counterpart| match counterpart {
        Absent(_) => dotted.contains(&format!(".{pattern}.")),
        Key(key) | KeyWithNote(key, _) => {
            dotted.ends_with(&format!(".{}.", pattern.trim_start_matches("*.")))
                && (pattern.contains('.') || top(typed).is_none() || top(typed) == top(key))
        }
    };
    let row = FOREIGN.iter().find(|&&(patterns, counterpart)| {
        (patterns.split(' ')).any(|pattern| matches(pattern, counterpart))
    });
    row.map(|&(_, counterpart)| counterpart)
}

/// `key`, or its form for one kind of opponent if the operator wrote in that subsection.
fn for_opponent(key: &str, typed: &str) -> String {
    let own = format!("{}.{}", split(typed).0, split(key).1);
    if DEFAULTS.contains_key(&own) && keys::parent(&own).as_deref() == Some(key) {
        own
    } else {
        key.to_owned()
    }
}

/// Our keys that `typed` may mean: by a typo, or by naming the key without its section or in a
/// nested one.
fn meant_keys(typed: &str) -> impl Iterator<Item = &'static str> {
    let (typed_section, typed_name) = split(typed);
    keys::all().filter(move |key| {
        let (section, name) = split(key);
        let lacks_section =
            typed_section.is_empty() && keys::parent(key).is_none() && !VAGUE_NAMES.contains(&name);
        let has_section = is_slip(section, typed_section) || split(typed_section).1 == section;
        is_slip(key, typed) || ((lacks_section || has_section) && is_slip(name, typed_name))
    })
}

/// Whether `typed` is `ours` but for separators and one wrong, missing, extra or swapped letter.
/// Two letters would turn `min` into `max`, and `rated` into `unrated`.
pub(super) fn is_slip(ours: &str, typed: &str) -> bool {
    let letters = |text: &str| text.replace(['.', '_', '-', ' '], "");
    // The length comes first, because edit distance is quadratic.
    typed.len() <= 2 * ours.len()
        && strsim::damerau_levenshtein(&letters(ours), &letters(typed)) <= 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_that_a_hint_names_exists() {
        for (_, counterpart) in FOREIGN {
            let (key, text) = match *counterpart {
                Key(key) => (key, ""),
                KeyWithNote(key, note) => (key, note),
                Absent(why) => ("", why),
            };
            let words = text
                .split(' ')
                .map(|word| word.trim_end_matches(['.', ',', ';']));
            for key in words.chain([key]).filter(|word| word.contains('.')) {
                assert!(DEFAULTS.contains_key(key), "{key}");
            }
        }
    }

    #[test]
    fn other_clients_keys_get_their_counterpart_or_the_reason_for_none() {
        for (typed, expected) in [
            ("token", "lichess.token?"),
            ("url", "lichess.url?"),
            (
                "concurrency",
                "challenge.concurrency or correspondence.concurrency?",
            ),
            ("challenge.variants", "only crazyhouse"),
            ("time_controls", "challenge.time_controls?"),
            ("modes", "challenge.modes or matchmaking.modes?"),
            ("min_increment", "challenge.min_increment?"),
            ("max_increment", "challenge.max_increment?"),
            ("min_base", "challenge.min_base?"),
            ("max_base", "challenge.max_base?"),
            ("accept_bot", "challenge.accept_bot?"),
            ("only_bot", "challenge.only_bot?"),
            ("challenge.sort_by", "priority_list goes first"),
            (
                "block_list",
                "challenge.block_list or matchmaking.block_list?",
            ),
            ("challenge.online_block_list", "challenge.block_list_urls?"),
            ("allow_list", "challenge.allow_list?"),
            ("ponder", "engine.ponder?"),
            ("abort_time", "game.abort_time?"),
            ("move_overhead", "engine.move_overhead? It is added"),
            ("bullet_requires_increment", "for bots only"),
            ("matchmaking.rating_preference", "matchmaking.prefer?"),
            ("engine.go_commands.nodes", "the engine is built in"),
            ("max_takebacks_accepted", "game.max_takebacks_accepted?"),
            ("hello", "greeting.hello?"),
            ("messages.goodbye", "greeting.goodbye?"),
            ("pgn_directory", "archive.directory?"),
            ("quit_after_all_games_finish", "always finished"),
            ("fake_think_time", "remove it"),
            ("challenge.max_rating_diff", "challenge.rating_difference?"),
            ("challenge.bot.speeds", "challenge.bot.time_controls?"),
            (
                "matchmaking.max_rating_diff",
                "matchmaking.rating_difference?",
            ),
            ("matchmaking.time_controls", "matchmaking.clocks?"),
            ("resign.score", "draw_or_resign.resign_score?"),
            (
                "offer_draw.min_rating",
                "do not depend on the opponent's rating",
            ),
            ("log.threads", "engine.threads?"),
            ("engine.hash-mb", "engine.hash_mb?"),
            ("challenge.preference", "then humans"),
            ("matchmaking.opponent_min_rating", "goes by the distance"),
            ("matchmaking.challenge_timeout", "counts minutes"),
            ("whitelist", "shut out everybody else"),
            ("engine.polyglot.enabled", "engine.repertoire"),
            ("engine.uci_options.hash", "engine.hash_mb?"),
            (
                "engine.draw_or_resign.resign_score",
                "draw_or_resign.resign_score?",
            ),
            ("archive.dir", "archive.directory?"),
            ("log_level", "log.level?"),
        ] {
            let hint = hint(typed, str::to_owned);
            assert!(hint.contains(expected), "{typed}: {hint}");
        }
    }

    #[test]
    fn no_key_is_suggested_that_would_do_something_else() {
        for typed in [
            "draw_or_resign.min_rating",
            "engine.draw_or_resign.min_rating",
            "offer_draw.min_rating",
            "resign.min_rating",
            "matchmaking.min_rating",
            "matchmaking.allow_list",
            "matchmaking.min_initial",
            "matchmaking.types.bullet.max_rating_diff",
            "matchmaking.overrides.easy.challenge_mode",
            "challenge.min_rating_diff",
            "challenge.bot.concurrency",
            "correspondence.uci_ponder",
            "engine.min_move_time",
            "engine.move_time",
            "engine.level",
            "engine.silence_stderr",
            "archive.format",
            "status.url",
            "lichess.port",
            "levels",
            "level",
        ] {
            let hint = hint(typed, str::to_owned);
            assert!(!hint.contains("did you mean"), "{typed}: {hint}");
        }
    }
}
