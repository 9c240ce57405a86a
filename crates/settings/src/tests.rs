use super::*;
use dropmate_lichess::TOKEN_VARIABLE;
use error::InvalidSettings;
use std::path::Path;
use std::time::Duration;

const TOKEN: &str = "lip_Zq7Vw3Kx9Tb2Mn5Rc8Hd";

fn load_in(dir: &Path, file: &[u8], variables: &[(&str, &str)]) -> Result<Settings, String> {
    let path = dir.join("bot.toml");
    std::fs::write(&path, file).unwrap();
    let sources = Sources {
        file: Some(path),
        variables: (variables.iter().map(|&(k, v)| (k.into(), v.into()))).collect(),
    };
    let prefix = format!("{}{}", dir.display(), std::path::MAIN_SEPARATOR);
    Settings::load(&sources).map_err(|error| error.to_string().replace(&prefix, ""))
}

fn load(file: impl AsRef<[u8]>, variables: &[(&str, &str)]) -> Result<Settings, String> {
    load_in(
        tempfile::tempdir().unwrap().path(),
        file.as_ref(),
        variables,
    )
}

fn problems(file: &str) -> String {
    load(file, &[]).unwrap_err()
}

fn token(text: &str) -> Option<Token> {
    Some(Token::new(text).unwrap())
}

#[test]
fn the_defaults_are_printed_as_they_are_written() {
    let printed: toml::Table = Settings::with("").to_toml().parse().unwrap();
    let defaults: toml::Table = (include_str!("../default.toml").parse()).unwrap();
    assert_eq!(printed, defaults);
}

#[test]
fn a_released_file_keeps_its_meaning() {
    let released = include_str!("../../../tests/formats/settings.toml");
    let settings = Settings::with(released);
    let released_keys = layers::of_file(released, "", &mut InvalidSettings::default()).unwrap();
    for (key, value) in released_keys {
        if validate::duration_rule(keys::parent(&key).as_deref().unwrap_or(&key)).is_none() {
            assert_eq!(
                settings.by_key[&key],
                value.try_deserialize().unwrap(),
                "{key}"
            );
        }
    }

    let Settings {
        challenge,
        engine,
        game,
        matchmaking,
        ..
    } = &settings;
    let seconds = [
        challenge.queue_time,
        game.abort_time,
        game.abort_time_human,
        settings.correspondence.move_time,
        matchmaking.idle_time,
        matchmaking.answer_time,
    ];
    assert_eq!(
        seconds.map(|time| time.as_secs()),
        [45, 20, 90, 10, 120, 15]
    );
    let millis = [
        engine.move_overhead,
        engine.first_move_time,
        engine.max_move_time.unwrap(),
    ];
    assert_eq!(millis.map(|time| time.as_millis()), [80, 700, 3000]);
    assert_eq!(
        (challenge.human.min_base, challenge.bot.min_base),
        (60, 180)
    );
    assert_eq!(challenge.human.modes, [Mode::Casual]);
    assert_eq!(
        (matchmaking.clocks[0].base, matchmaking.clocks[0].increment),
        (30, 1)
    );
    assert_eq!(settings.status.listen, "0.0.0.0:8081".parse().ok());
    assert_eq!(settings.archive_directory, Some("/srv/games".into()));
}

/// serde ignores a key that has no field, so this is what finds a forgotten one.
#[test]
fn every_key_reaches_a_field() {
    let fields = |toml: &str| {
        let by_key = toml::Table::new();
        format!(
            "{:?}",
            Settings {
                by_key,
                ..Settings::with(toml)
            }
        )
    };
    let others = Settings::with(include_str!("../../../tests/formats/settings.toml")).by_key;
    let defaults = fields("");
    for (key, default) in keys::DEFAULTS.iter() {
        let other = match (key.as_str(), default) {
            // These have tests of their own, as they need a file or a second key.
            ("lichess.token" | "lichess.token_file" | "archive.enabled", _) => continue,
            ("engine.repertoire" | "engine.net_file", _) => "a.file".into(),
            ("challenge.block_list_urls" | "notify.url", _) => "https://example.invalid/".into(),
            ("notify.events", _) => "daily".into(),
            ("matchmaking.prefer", _) => "strongest".into(),
            ("matchmaking.block_list", _) => "ann".into(),
            (_, toml::Value::Boolean(flag)) => (!flag).into(),
            (_, toml::Value::Integer(number)) if others[key] == *default => (number + 1).into(),
            _ if others[key] == *default && key.ends_with("_age") => "2h".into(),
            _ => others[key].clone(),
        };
        assert_ne!(fields(&format!("{key} = {other}")), defaults, "{key}");
    }
}

#[test]
fn every_number_has_a_range_and_every_choice_a_variant() {
    for (key, _) in keys::DEFAULTS
        .iter()
        .filter(|(key, value)| value.is_integer() && *key != "levels.default")
    {
        let message = problems(&format!("{key} = 4000000000"));
        assert!(message.contains("must be a whole number from"), "{message}");
    }
    for key in [
        "challenge.time_controls",
        "challenge.modes",
        "matchmaking.prefer",
        "notify.events",
        "log.level",
        "log.format",
    ] {
        let message = problems(&format!("{key} = '?'"));
        let names = message.split_once("one of ").unwrap().1.to_owned();
        for name in names.split(", ") {
            assert!(load(format!("{key} = '{name}'"), &[]).is_ok(), "{name}");
        }
    }
}

#[test]
fn variables_beat_the_file_which_beats_the_defaults() {
    let variables = [
        ("DROPMATE_ENGINE__THREADS", "5"),
        ("DROPMATE_ENGINE__PONDER", "False"),
        ("DROPMATE_CHALLENGE__BOT__MODES", "rated"),
        ("DROPMATE_CHALLENGE__BLOCK_LIST", "Ann, bob"),
        ("DROPMATE_TEST_DATA", "not a setting"),
    ];
    let settings = load("[engine]\nthreads = 3\nhash_mb = 7", &variables).unwrap();
    let engine = settings.engine;
    assert_eq!((engine.threads, engine.hash_mb), (5, 7));
    assert_eq!((engine.ponder, engine.book), (false, true));
    assert_eq!(settings.challenge.bot.modes, [Mode::Rated]);
    assert_eq!(settings.challenge.human.block_list, ["ann", "bob"]);
}

#[test]
fn a_subsection_overrides_the_common_filter_and_names_its_key() {
    let challenge =
        Settings::with("[challenge]\nmin_base = 60\n[challenge.bot]\nmin_base = 180").challenge;
    assert_eq!(
        (challenge.human.min_base, challenge.bot.min_base),
        (60, 180)
    );
    assert_eq!(challenge.bot.max_base, 10800);
    assert_eq!(challenge.human.key("min_base"), "challenge.min_base");
    assert_eq!(challenge.bot.key("min_base"), "challenge.bot.min_base");
}

#[test]
fn an_unknown_key_is_rejected_with_the_nearest_name() {
    assert_eq!(
        problems("[challenge]\nconcurency = 2"),
        "bot.toml: challenge.concurency: unknown key; did you mean `challenge.concurrency`?"
    );
    for (file, meant) in [
        ("[egnine]\nthreads = 2", "engine.threads"),
        ("url = 'x'", "lichess.url"),
        ("[engine]\nhash = 2", "engine.hash_mb"),
        ("[challenge.bots]\nmodes = []", "challenge.bot.modes"),
        ("pgn_directory = 'x'", "archive.directory"),
    ] {
        assert!(problems(file).contains(&format!("`{meant}`")), "{file}");
    }
    assert_eq!(
        load("", &[("DROPMATE_ENGINE__THREAD", "1")]).unwrap_err(),
        "DROPMATE_ENGINE__THREAD: unknown setting; did you mean DROPMATE_ENGINE__THREADS?"
    );
}

#[test]
fn a_bad_value_is_rejected_once_with_its_file_and_key() {
    for (key, value, problem) in [
        ("challenge.concurrency", "0", "from 1 to 1000, not `0`"),
        ("engine.threads", "1.5", "whole number"),
        ("engine.threads", "[1]", "single value"),
        ("engine.ponder", "'maybe'", "true or false"),
        ("challenge.modes", "['ratde']", "did you mean `rated`?"),
        ("challenge.max_base", "-1", "counts seconds"),
        ("challenge.min_days", "20", "above challenge.max_days"),
        (
            "challenge.games_reserved_for_humans",
            "3",
            "above challenge.concurrency",
        ),
        ("challenge.block_list", "['a b']", "user name"),
        ("matchmaking.clocks", "['0.25+0']", "faster than"),
        ("levels.default", "8.1", "from 1 to 8 in steps of 0.1"),
        ("levels.default", "3.55", "from 1 to 8 in steps of 0.1"),
        ("levels.default", "'easy'", "or \"auto\""),
        ("greeting.hello", "'see example.org!'", "link"),
        ("greeting.hello", "'hi {oponent}'", "placeholder"),
        ("status.listen", "'here'", "127.0.0.1:9663"),
        ("lichess.url", "'lichess.org'", "https://lichess.org"),
        ("lichess.url", "'http://lichess.org'", "unencrypted"),
    ] {
        let message = problems(&format!("{key} = {value}"));
        assert!(
            message.starts_with(&format!("bot.toml: {key}: ")),
            "{message}"
        );
        assert!(message.contains(problem), "{message}");
        assert_eq!(message.lines().count(), 1, "{message}");
    }
}

#[test]
fn the_default_level_is_whole_a_step_between_or_auto() {
    for (written, printed) in [
        ("3", "3"),
        ("3.0", "3"),
        ("'3.5'", "3.5"),
        ("'Auto'", "\"auto\""),
    ] {
        let settings = Settings::with(&format!("levels.default = {written}"));
        assert_eq!(
            Ok(settings.levels.default),
            printed.trim_matches('"').parse()
        );
        assert!(
            settings
                .to_toml()
                .contains(&format!("default = {printed}\n"))
        );
    }
}

#[test]
fn a_minimum_is_compared_with_its_maximum_however_they_are_written() {
    for range in [
        "min_base = 90, max_base = '060'",
        "min_base = '2m', max_base = '90s'",
        "min_rating = 2000, max_rating = '+1500'",
    ] {
        let message = problems(&format!("challenge.bot = {{ {range} }}"));
        assert!(message.contains("is above challenge.bot.max_"), "{message}");
    }
    assert!(load("challenge = { min_base = '90s', max_base = '2m' }", &[]).is_ok());
}

#[test]
fn a_duration_has_a_unit_or_counts_in_that_of_its_key() {
    for (text, millis) in [
        ("5s", 5000),
        ("5 Seconds", 5000),
        ("1.5s", 1500),
        ("5ms", 5),
        ("1m 30s", 90_000),
        ("10", 10),
        ("3000.0", 3000),
    ] {
        let from_file = load(format!("engine.max_move_time = '{text}'"), &[]);
        let from_variable = load("", &[("DROPMATE_ENGINE__MAX_MOVE_TIME", text)]);
        for settings in [from_file.unwrap(), from_variable.unwrap()] {
            let expected = Some(Duration::from_millis(millis));
            assert_eq!(settings.engine.max_move_time, expected, "{text}");
            let printed = Settings::with(&settings.to_toml());
            assert_eq!(printed.engine.max_move_time, expected, "{text}");
        }
    }
    let challenge = Settings::with("challenge = { min_base = '3m', max_days = '1w' }").challenge;
    assert_eq!((challenge.bot.min_base, challenge.bot.max_days), (180, 7));
}

#[test]
fn a_duration_that_cannot_be_meant_is_refused_with_its_unit() {
    for (line, expected) in [
        ("engine.max_move_time = 5.0", "`5.0` counts milliseconds"),
        ("engine.max_move_time = 30.0", "as in \"30.0s\""),
        ("engine.max_move_time = 5", "as in \"5s\""),
        ("engine.first_move_time = 1", "counts milliseconds"),
        ("engine.move_overhead = 0.5", "counts milliseconds"),
        ("game.abort_time = 30000", "counts seconds"),
        ("game.abort_time = '2h'", "from \"1s\" to \"1h\""),
        ("game.abort_time = '-5s'", "must be a duration"),
        ("game.abort_time = false", "must be a duration"),
        ("engine.max_move_time = '1,000ms'", "must be a duration"),
        ("challenge.min_increment = '500ms'", "whole seconds"),
        ("challenge.max_days = '36h'", "whole days"),
    ] {
        let message = problems(line);
        assert!(message.contains(expected), "{line}: {message}");
    }
}

#[test]
fn the_bare_numbers_that_init_wrote_keep_their_meaning() {
    let released = include_str!("../../../tests/formats/settings-0.1.1.toml");
    let settings = Settings::with(released);
    for (key, value) in [
        ("challenge.queue_time", "90s"),
        ("challenge.recent_bot_challenge_age", "1h"),
        ("challenge.max_base", "3h"),
        ("challenge.max_increment", "3m"),
        ("challenge.max_days", "14d"),
        ("engine.move_overhead", "50ms"),
        ("engine.first_move_time", "1s"),
        ("engine.max_move_time", "0s"),
        ("matchmaking.idle_time", "5m"),
    ] {
        assert_eq!(settings.by_key[key].as_str(), Some(value), "{key}");
    }
}

#[test]
fn a_windows_path_in_double_quotes_is_refused() {
    for key in ["archive.directory", "state.directory", "lichess.token_file"] {
        for path in [r"D:\bot\records", r"D:\new", r"\temp"] {
            let message = problems(&format!("{key} = \"{path}\""));
            assert!(message.contains("single quotes"), "{message}");
        }
    }
    let settings = load("", &[("DROPMATE_ARCHIVE__DIRECTORY", "games\r")]).unwrap();
    assert_eq!(settings.archive_directory, Some("games".into()));
    assert!(problems(r#"greeting.hello = "a\b""#).contains("control character"));
}

#[test]
fn a_boolean_is_never_taken_as_text() {
    let settings = load(
        "greeting.hello = false\ngreeting.hello_spectators = 'True'\nstatus.listen = false",
        &[("DROPMATE_GREETING__GOODBYE", "False")],
    );
    let Settings {
        greeting, status, ..
    } = settings.unwrap();
    assert_eq!([greeting.hello, greeting.goodbye], ["", ""]);
    assert_eq!((&*greeting.hello_spectators, status.listen), ("True", None));
    for line in [
        "greeting.hello = true",
        "archive.directory = false",
        "lichess.token = false",
        "challenge.allow_list = false",
        "challenge.bot.block_list = [true]",
    ] {
        assert!(problems(line).contains("in quotes, not `"), "{line}");
    }
    assert!(load("", &[("DROPMATE_STATE__DIRECTORY", "false")]).is_err());
}

#[test]
fn a_choice_gets_a_hint_only_for_a_slip() {
    for line in [
        "challenge.time_controls = ['ultrabullet']",
        "challenge.modes = ['unrated']",
        "log.level = 'off'",
    ] {
        assert!(!problems(line).contains("did you mean"), "{line}");
    }
}

#[test]
fn all_problems_are_reported_together() {
    let message = problems("[engine]\nthreads = -1\nponderr = true\n[log]\nformat = 'xml'");
    assert_eq!(message.lines().count(), 3, "{message}");
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let clean = "[greeting]\nhello = \"Grüß dich – hi\"\n[log]\nformat = \"json\"\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        text.encode_utf16().flat_map(bytes).collect()
    };
    let marked = format!("\u{feff}{clean}");
    for saved in [
        marked.clone().into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(clean).0.into_owned(),
        "[Greeting]\nHELLO = \"Grüß dich – hi\"\n[LOG]\nFormat = \" Json \"".into(),
    ] {
        let settings = load(&saved, &[]).unwrap();
        assert_eq!(settings.greeting.hello, "Grüß dich – hi");
        assert_eq!(settings.log.format, LogFormat::Json);
    }
    let unmarked = load(utf16(clean, u16::to_le_bytes), &[]).unwrap_err();
    assert!(unmarked.contains("save it as UTF-8"), "{unmarked}");
    for hello in [
        "Bonne chance à toi, déjà prêt ?",
        "¡Hola! ¿Qué tal?",
        "Lycka till, Åsa",
        "Olá, João",
        "Let’s play…",
        "“Hi” for £1 or 1 €",
        "Viel Glück",
    ] {
        let file = format!("greeting.hello = '{hello}'");
        let settings = load(encoding_rs::WINDOWS_1252.encode(&file).0, &[]).unwrap();
        assert_eq!(settings.greeting.hello, hello);
    }
    assert!(problems("[log]\nlevel = 'info'\n[LOG]\nLevel = 'warn'").contains("set twice"));
}

#[test]
fn a_file_that_is_not_toml_is_rejected_with_its_line_and_the_likely_cause() {
    for (line, hint) in [
        ("concurrency: 2", "not YAML"),
        ("hello = “Hi”", "straight quotes"),
        (r#"directory = "C:\Users""#, "single quotes"),
        ("```toml", "Markdown"),
        ("ponder = True # yes", "lower case"),
        ("threads\u{a0}= 2", "no-break"),
        ("hello = 'Hi'\u{a0}", "no-break"),
        ("max_move_time = 5s", "duration in quotes"),
        (r#"token = ""lip_pasted"#, "between the quotes"),
    ] {
        let message = problems(&format!("# mine\n{line}\n"));
        assert!(
            message.starts_with("bot.toml, line 2: ") && message.contains(hint),
            "{message}"
        );
    }
}

#[test]
fn a_syntax_error_gets_no_hint_that_does_not_fit() {
    for file in [
        "token = 'a'\ntoken = 'b'",
        "directory = 'C:\\a'\ndirectory = \"C:\\\\b\"",
        "hello = \"It’s me",
        "https://lichess.org",
    ] {
        assert!(!problems(file).contains(';'), "{}", problems(file));
    }
}

#[test]
fn matchmaking_needs_a_slot_that_bots_may_take() {
    let file = "matchmaking.enabled = true\nchallenge.games_reserved_for_humans";
    assert!(Settings::with(&format!("{file} = 1")).matchmaking.enabled);
    assert!(problems(&format!("{file} = 2")).contains("no slot for matchmaking"));
}

#[test]
fn a_flood_of_problems_is_cut_short() {
    let keys: String = (0..50_000).map(|n| format!("key{n} = 1\n")).collect();
    let items: String = (0..50_000).map(|n| format!("'mode{n}',")).collect();
    for file in [keys, format!("challenge.modes = [{items}]")] {
        let error =
            (Values::merge(&Sources::default(), &file).and_then(Values::finish)).unwrap_err();
        assert_eq!(error.0.len(), error::MAX_SHOWN + 1);
        assert!(error.to_string().ends_with("\nand more"));
    }
}

#[test]
fn a_damaged_file_never_causes_a_panic_or_shows_the_token() {
    let clean =
        include_str!("../../../config/sparring.toml").replace("\"\"", &format!("'{TOKEN}'"));
    let (start, mut rng) = (clean.find(TOKEN).unwrap(), fastrand::Rng::with_seed(1));
    let (head, tail) = (
        &clean.as_bytes()[..start],
        &clean.as_bytes()[start + TOKEN.len()..],
    );
    for _ in 0..500 {
        let mut parts = [head.to_vec(), TOKEN.into(), tail.to_vec()];
        for _ in 0..rng.usize(1..4) {
            let part = &mut parts[2 * rng.usize(..2)];
            let at = rng.usize(..=part.len());
            let end = (at + rng.usize(..12)).min(part.len());
            part.splice(
                at..end,
                rng.choice(b"[]{}=.,'\"#\\\n \0\xe9-9".iter().copied()),
            );
        }
        let shown =
            load(parts.concat(), &[]).map_or_else(|error| error, |settings| settings.to_toml());
        assert!(
            !shown.to_lowercase().contains(&TOKEN[4..].to_lowercase()),
            "{shown}"
        );
    }
}

#[test]
fn an_oversized_file_is_rejected() {
    assert!(problems(&"#".repeat(text::MAX_BYTES as usize + 1)).contains("1 MiB"));
}

#[test]
fn the_token_comes_from_the_variable_then_the_file_or_a_token_file() {
    let dir = tempfile::tempdir().unwrap();
    let secret = dir.path().join("secret");
    std::fs::write(&secret, "\u{feff}lip_secret\r\n").unwrap();
    let read = |file: &str, variables: &[(&str, &str)]| {
        load_in(dir.path(), file.as_bytes(), variables).map(|settings| settings.lichess.token)
    };
    let inline = "[lichess]\ntoken = ' lip_file '";
    assert_eq!(read("", &[]), Ok(None));
    assert_eq!(read(inline, &[(TOKEN_VARIABLE, "")]), Ok(token("lip_file")));
    assert_eq!(
        read(inline, &[(TOKEN_VARIABLE, " lip_env\n")]),
        Ok(token("lip_env"))
    );
    assert_eq!(
        read("lichess.token_file = 'secret'", &[]),
        Ok(token("lip_secret"))
    );
    let by_variable = [("DROPMATE_LICHESS__TOKEN_FILE", secret.to_str().unwrap())];
    assert_eq!(read(inline, &by_variable), Ok(token("lip_secret")));
    let both = format!("{inline}\ntoken_file = 'secret'");
    assert!(read(&both, &[]).unwrap_err().contains("keep one"));
    let missing = read("lichess.token_file = 'gone'", &[]).unwrap_err();
    assert!(missing.contains("gone cannot be read"), "{missing}");
}

#[test]
fn the_token_is_never_repeated_wherever_it_was_pasted() {
    for file in [
        "TOKEN",
        "TOKEN = 1",
        "[TOKEN]",
        "token: TOKEN",
        "token = 'TOKEN'",
        "[lichess]\ntoken = TOKEN",
        "[lichess]\ntoken = \"TOKEN",
        "[lichess]\ntoken = ['TOKEN']",
        "[lichess]\ntoken = 'TOKEN TOKEN'",
        "[lichess]\ntoken_file = 'TOKEN'",
        "[lichess]\nurl = 'TOKEN'",
        "[engine]\nthreads = 'TOKEN'",
        "[log]\nlevel = 'TOKEN'",
        "[greeting]\nhello = 'Hi TOKEN'",
        "[challenge]\nblock_list = ['TOKEN']",
        "[status]\nallowed_hosts = 'TOKEN'",
    ] {
        let message = problems(&file.replace("TOKEN", TOKEN)).to_lowercase();
        assert!(!message.contains(&TOKEN[4..].to_lowercase()), "{message}");
    }
    let settings = load("", &[(TOKEN_VARIABLE, TOKEN)]).unwrap();
    assert!(!format!("{settings:?}{}", settings.to_toml()).contains(&TOKEN[4..]));
}

#[test]
fn the_engines_files_start_at_the_settings_folder_and_only_the_net_needs_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let file = b"[engine]\nrepertoire = ['a, b.pgn', 'c.bin']\nnet_file = 'd.net'";
    let settings = load_in(folder.path(), file, &[]).unwrap();
    let paths = ["a, b.pgn", "c.bin", "d.net"].map(|name| folder.path().join(name));
    assert_eq!(settings.net_file.as_ref(), Some(&paths[2]));
    let reload = Settings::with("").reload(settings);
    assert_eq!(reload.settings.repertoire, paths[..2]);
    assert_eq!(reload.settings.net_file, None);
    assert_eq!(reload.need_restart, ["engine.net_file"]);
}

#[cfg(unix)]
#[test]
fn state_follows_the_xdg_convention() {
    let archive = |file, variables| load(file, variables).unwrap().archive_directory;
    let home = [("HOME", "/h"), ("XDG_STATE_HOME", "relative")];
    assert_eq!(
        archive("", &home),
        Some("/h/.local/state/dropmate/games".into())
    );
    assert_eq!(
        archive("", &[("XDG_STATE_HOME", "/s")]),
        Some("/s/dropmate/games".into())
    );
    assert_eq!(
        archive("archive.directory = '~/pgn'", &home),
        Some("/h/pgn".into())
    );
    assert_eq!(archive("archive.enabled = false", &home), None);
}

#[test]
fn isolated_settings_touch_nothing_unless_told_to() {
    let isolated = |toml| Settings::isolated("http://127.0.0.1:1/", token("t").unwrap(), toml);
    let quiet = isolated("").unwrap();
    assert_eq!(
        (quiet.archive_directory, quiet.state_directory),
        (None, None)
    );
    assert_eq!(quiet.status.listen, None);
    let listening = isolated("status.listen = 'localhost:0'").unwrap();
    assert_eq!(listening.status.listen, "127.0.0.1:0".parse().ok());
}

#[test]
fn a_reload_keeps_what_needs_a_restart() {
    let new = "challenge.min_base = 60\nengine.hash_mb = 1\nengine.move_overhead = 9";
    let reload = Settings::with("").reload(Settings::with(new));
    assert_eq!(
        reload.changed,
        ["challenge.min_base", "engine.move_overhead"]
    );
    assert_eq!(reload.need_restart, ["engine.hash_mb"]);
    assert_eq!(
        reload.settings.engine.hash_mb,
        Settings::with("").engine.hash_mb
    );
    assert_eq!(
        reload.settings.engine.move_overhead,
        Duration::from_millis(9)
    );
    let again = reload.settings.reload(Settings::with(new));
    assert_eq!((again.changed.len(), again.need_restart.len()), (0, 1));
}

#[test]
fn clocks_are_those_that_lichess_takes() {
    let read = |text: &str| text.parse().map(|c: ClockSetting| (c.base, c.increment));
    assert_eq!(read("3+2"), Ok((180, 2)));
    assert_eq!(read("0.5 + 0"), Ok((30, 0)));
    assert_eq!(read("½+1"), Ok((30, 1)));
    for bad in ["3", "2.5+0", "0+0", "181+0", "3+61", "-1+2", "nan+1"] {
        assert!(read(bad).is_err(), "{bad}");
    }
}

#[test]
fn the_example_explains_every_key_and_shows_its_default() {
    let example = include_str!("../../../bot.example.toml");
    let entries = |text| layers::of_file(text, "", &mut InvalidSettings::default()).unwrap();
    assert_eq!(entries(example), entries(include_str!("../default.toml")));
    assert_eq!(
        Settings::with(example).to_toml(),
        Settings::with("").to_toml()
    );

    let (mut section, mut above) = ("", "");
    for line in example.lines() {
        if line.starts_with('[') {
            section = line.trim_matches(['[', ']']);
        } else if let Some((name, _)) = line.split_once(" = ").filter(|_| !line.starts_with('#')) {
            assert!(above.starts_with("# "), "{name} has no comment");
            let needs_restart = keys::needs_restart(&format!("{section}.{name}"));
            assert_eq!(above.ends_with(" Restart."), needs_restart, "{name}");
        }
        above = line;
    }
}

#[test]
fn the_manual_lists_every_key_with_its_default() {
    let mut listed = String::new();
    for line in include_str!("../../../docs/settings.md").lines() {
        match line.split('`').collect::<Vec<_>>()[..] {
            ["## ", section, ""] => listed += &format!("{section}\n"),
            ["| ", key, " | ", value, ..] => listed += &format!("{key} = {value}\n"),
            _ => {}
        }
    }
    assert_eq!(
        listed.parse::<toml::Table>(),
        include_str!("../default.toml").parse()
    );
}

#[test]
fn a_token_in_a_comment_counts_as_stored_in_the_file() {
    for (text, is_stored) in [
        (format!("# token = '{TOKEN}'"), true),
        ("# token = ''".to_owned(), false),
    ] {
        let origin = load(&text, &[]).unwrap().lichess.token_origin;
        assert_eq!(origin.settings_file.is_some(), is_stored);
    }
}

#[test]
fn the_webhook_is_never_shown_and_travels_encrypted() {
    let settings = Settings::with("notify.url = 'https://example.invalid/topic'");
    let url = settings.notify.url.as_ref().unwrap();
    assert_eq!(url.secret(), "https://example.invalid/topic");
    assert!(!format!("{settings:?}{}", settings.to_toml()).contains("topic"));
    let lists = Settings::with("challenge.block_list_urls = ['https://example.invalid/private']");
    assert!(!lists.to_toml().contains("private"));
    let other = Settings::with("notify.url = 'https://example.invalid/other'");
    assert_eq!(settings.reload(other).changed, ["notify.url"]);
    for (toml, cause) in [
        ("notify.url = 'example.invalid/topic'", "https://"),
        ("notify.url = 'http://example.invalid/topic'", "unencrypted"),
        ("notify.url = https://example.invalid/topic", "line 1"),
        (
            "notify.webhook = 'https://example.invalid/topic'",
            "unknown key",
        ),
    ] {
        let message = problems(toml);
        assert!(
            message.contains(cause) && !message.contains("topic"),
            "{message}"
        );
    }
    Settings::with("notify = { url = 'http://example.invalid/topic', allow_plain_http = true }");
}
