//! What to say about a key that is not ours: a typing slip, or a key of lichess-bot or BotLi.

use super::error::nearest;
use super::keys::{self, split};
use Counterpart::{Absent, Key, KeyWithNote};

/// The least similarity, from 0 to 1, at which one name is taken for a slip of another.
const MIN_SIMILARITY: f64 = 0.65;

#[derive(Clone, Copy)]
enum Counterpart {
    Key(&'static str),
    /// The value cannot be carried over as it is, for this reason.
    KeyWithNote(&'static str, &'static str),
    /// There is none, for this reason.
    Absent(&'static str),
}

/// Other clients' keys and sections, for which edit distance would mislead. Each row has names
/// separated by spaces, and the first row that matches counts.
#[rustfmt::skip]
const FOREIGN: &[(&str, Counterpart)] = &[
    // Challenges.
    ("variants challenge_variant", Absent("only crazyhouse is played")),
    ("sort_by preference", Absent("challenge.priority_list goes first, then humans")),
    ("max_recent_bot_challenges", Key("challenge.max_recent_bot_challenges")),
    ("recent_bot_challenge_age", Key("challenge.recent_bot_challenge_age")),
    ("online_block_list online_blacklists", Absent(
        "lists are not fetched by URL; put the names in challenge.block_list")),
    ("blacklist", Key("challenge.block_list")),
    ("whitelist always_allow_users", KeyWithNote("challenge.priority_list",
        "No list skips the filter, and challenge.allow_list would shut out everybody else.")),
    ("speeds", Key("challenge.time_controls")),
    ("min_rating_diff max_rating_diff", KeyWithNote("challenge.rating_difference",
        "It is the largest gap, above or below the bot's own rating.")),
    ("min_initial", Key("challenge.min_base")),
    ("max_initial", Key("challenge.max_base")),
    ("bot_modes", Key("challenge.bot.modes")),
    ("human_modes", Key("challenge.human.modes")),
    ("bullet_with_increment_only", Key("challenge.bullet_requires_increment")),
    ("bullet_requires_increment", KeyWithNote("challenge.bot.bullet_requires_increment",
        "lichess-bot's is for bots only; challenge.bullet_requires_increment is for people too.")),
    ("min_estimated_game_duration max_estimated_game_duration", Absent(
        "a game's length is limited by its speed, in challenge.time_controls")),
    // Matchmaking.
    ("allow_matchmaking", Key("matchmaking.enabled")),
    ("challenge_timeout", KeyWithNote("matchmaking.idle_time", "It is in seconds, not minutes.")),
    ("matchmaking.delay", Key("matchmaking.idle_time")),
    ("matchmaking.timeout", Key("matchmaking.answer_time")),
    ("challenge_initial_time challenge_increment matchmaking.types", KeyWithNote("matchmaking.clocks",
        "A clock is minutes+seconds, such as \"3+2\".")),
    ("challenge_mode", Key("matchmaking.modes")),
    ("opponent_rating_difference", Key("matchmaking.rating_difference")),
    ("opponent_min_rating opponent_max_rating", KeyWithNote("matchmaking.rating_difference",
        "It is a distance from the bot's own rating, not a rating.")),
    ("challenge_days", Absent("matchmaking offers only games with a clock")),
    ("challenge_filter", Absent("a bot that declines is always left alone for a while")),
    ("include_challenge_block_list", Absent("matchmaking always heeds challenge.block_list")),
    ("rating_preference matchmaking.selection", Absent(
        "matchmaking picks a bot at random within matchmaking.rating_difference")),
    ("matchmaking.overrides", Absent("matchmaking has one set of terms")),
    // The engine.
    ("fake_think_time", Absent("at full strength no pause is added; for lower levels, see levels.human_pace")),
    ("rate_limiting_delay", Absent("lichess.pace_moves keeps moves within the request limit")),
    ("uci_options.threads", Key("engine.threads")),
    ("hash", Key("engine.hash_mb")),
    ("uci_ponder", Key("engine.ponder")),
    ("move_overhead", KeyWithNote("engine.move_overhead",
        "It is added to the measured lag, so do not carry 2000 over.")),
    ("move_overhead_multiplier", Absent("the lag is measured, and engine.move_overhead is added to it")),
    ("polyglot opening_books books online_moves", Absent("the only books are the built-in one and the learnt one, engine.book")),
    ("lichess_bot_tbs syzygy gaviota", Absent("crazyhouse has no endgame tablebases")),
    ("engines engine.dir engine.name engine.protocol engine.interpreter working_dir", Absent(
        "the engine is built in")),
    ("uci_options xboard_options engine_options go_commands", Absent(
        "the engine is built in, and the keys under [engine] set it up")),
    // Games.
    ("max_takebacks", Key("game.max_takebacks_accepted")),
    ("offer_draw_pieces", Absent("in crazyhouse the pieces never leave the game")),
    ("correspondence.ponder", Absent("correspondence games are never pondered")),
    ("checkin_period disconnect_time", Absent("correspondence games need no schedule")),
    ("offer_draw", KeyWithNote("draw_or_resign.offer_draw_enabled", "The keys after it say when.")),
    ("resign", KeyWithNote("draw_or_resign.resign_enabled", "The keys after it say when.")),
    ("messages.greeting", Key("greeting.hello")),
    ("greeting_spectators", Key("greeting.hello_spectators")),
    // The process.
    ("quit_after_all_games_finish", Absent("games are always finished")),
    ("pgn_directory", Key("archive.directory")),
    ("pgn_file_grouping", Absent("the archive has a file for each game")),
    ("port", Key("status.listen")),
];

/// Advice on an unknown key in lower case. `spell` writes one of our keys as the operator would.
pub(super) fn hint(typed: &str, spell: impl Fn(&str) -> String) -> String {
    match foreign(typed).or_else(|| slip_of(typed).map(Key)) {
        Some(Key(key)) => format!("did you mean {}?", spell(key)),
        Some(KeyWithNote(key, note)) => format!("did you mean {}? {note}", spell(key)),
        Some(Absent(why)) => format!("remove it, since {why}"),
        None => "no setting has a name like it; docs/settings.md lists them all".into(),
    }
}

/// A name matches whole parts of the key, so a section's row covers every key in it.
fn foreign(typed: &str) -> Option<Counterpart> {
    let dotted = format!(".{typed}.");
    let matches = |name| dotted.contains(&format!(".{name}."));
    let row = FOREIGN
        .iter()
        .find(|(names, _)| names.split(' ').any(matches));
    row.map(|&(_, counterpart)| counterpart)
}

/// The same name in another section, a section's switch, or else the nearest key that is similar.
fn slip_of(typed: &str) -> Option<&'static str> {
    let name = split(typed).1;
    let is_similar = |ours: &str, theirs: &str| {
        // Edit distance is quadratic, and no slip doubles a name's length.
        theirs.len() <= 2 * ours.len()
            && strsim::normalized_damerau_levenshtein(ours, theirs) >= MIN_SIMILARITY
    };
    nearest_where(typed, |_, ours| ours == name)
        .or_else(|| nearest_where(typed, |section, ours| section == typed && ours == "enabled"))
        .or_else(|| {
            nearest_where(typed, |section, ours| {
                is_similar(ours, name)
                    || ours.starts_with(name)
                    || is_similar(section, typed)
                    || is_similar(&format!("{section}_{ours}"), name)
            })
        })
}

/// The nearest of the keys whose section and name pass `test`.
fn nearest_where(typed: &str, test: impl Fn(&str, &str) -> bool) -> Option<&'static str> {
    let candidates = Vec::from_iter(keys::all().filter(|key| test(split(key).0, split(key).1)));
    (!candidates.is_empty()).then(|| nearest(typed, candidates.into_iter()))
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
                assert!(keys::DEFAULTS.contains_key(key), "{key}");
            }
        }
    }

    #[test]
    fn other_clients_keys_get_their_counterpart_or_the_reason_for_none() {
        for (typed, expected) in [
            ("token", "lichess.token?"),
            ("url", "lichess.url?"),
            ("concurrency", "challenge.concurrency?"),
            ("challenge.variants", "only crazyhouse"),
            ("time_controls", "challenge.time_controls?"),
            ("modes", "challenge.modes?"),
            ("min_increment", "challenge.min_increment?"),
            ("max_increment", "challenge.max_increment?"),
            ("min_base", "challenge.min_base?"),
            ("max_base", "challenge.max_base?"),
            ("accept_bot", "challenge.accept_bot?"),
            ("only_bot", "challenge.only_bot?"),
            ("challenge.sort_by", "priority_list goes first"),
            ("block_list", "challenge.block_list?"),
            ("matchmaking.block_list", "challenge.block_list?"),
            ("allow_list", "challenge.allow_list?"),
            ("ponder", "engine.ponder?"),
            ("matchmaking", "matchmaking.enabled?"),
            ("abort_time", "game.abort_time?"),
            ("move_overhead", "engine.move_overhead? It is added"),
            ("bullet_requires_increment", "for bots only"),
            ("matchmaking.rating_preference", "remove it"),
            ("engine.go_commands.nodes", "the engine is built in"),
            ("max_takebacks_accepted", "game.max_takebacks_accepted?"),
            ("hello", "greeting.hello?"),
            ("messages.goodbye", "greeting.goodbye?"),
            ("pgn_directory", "archive.directory?"),
            ("quit_after_all_games_finish", "always finished"),
            ("fake_think_time", "remove it"),
            ("challenge.min_rating_diff", "challenge.rating_difference?"),
            (
                "challenge.bot.max_recent_bot_challenges",
                "challenge.max_recent_bot_challenges?",
            ),
            ("challenge.preference", "then humans"),
            (
                "matchmaking.opponent_min_rating",
                "difference? It is a distance",
            ),
            ("matchmaking.challenge_timeout", "seconds, not minutes"),
            ("whitelist", "shut out everybody else"),
            ("engine.polyglot.enabled", "built-in one"),
            ("engine.uci_options.hash", "engine.hash_mb?"),
            (
                "engine.draw_or_resign.resign_score",
                "draw_or_resign.resign_score?",
            ),
            ("archive.dir", "archive.directory?"),
            ("log_level", "log.level?"),
            ("engine.silence_stderr", "no setting has a name like it"),
        ] {
            let hint = hint(typed, str::to_owned);
            assert!(hint.contains(expected), "{typed}: {hint}");
        }
    }
}
