//! From an empty folder to a bot that is ready.

use super::assert_ends;
use crate::harness::{Home, options, sandbox, sandbox_with};
use dropmate::sandbox::{Endpoint, Options};
use std::fs;
use std::time::Duration;

const TOKEN_LINK: &str = "/account/oauth/token/create?scopes[]=bot:play";

fn new_account() -> Options {
    Options {
        is_bot: false,
        ..options()
    }
}

#[tokio::test]
async fn init_writes_a_private_file_and_never_replaces_one() {
    let home = Home::new();
    let path = home.path().join("bot.toml");
    assert_ends(
        &home.run(&["init"]).await,
        0,
        &[&format!("https://lichess.org{TOKEN_LINK}")],
    );
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        include_str!("../../../bot.example.toml")
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777,
        0o600
    );

    home.write("bot.toml", "mine");
    assert_ends(&home.run(&["init"]).await, 1, &["bot.toml already exists"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 1);
}

#[tokio::test]
async fn every_preset_is_valid_and_does_what_it_says() {
    let presets = [
        ("ladder", "[matchmaking]\nenabled = true"),
        ("small", "threads = 1"),
        ("sparring", "default = 4"),
    ];
    for (preset, setting) in presets {
        let home = Home::new();
        assert_ends(
            &home
                .run(&["init", "--preset", preset, "-c", "my.toml"])
                .await,
            0,
            &["run --config my.toml"],
        );
        assert_ends(
            &home.run(&["check", "--offline", "-c", "my.toml"]).await,
            0,
            &[setting],
        );
    }
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/config")).unwrap();
    assert_eq!(files.count(), presets.len());
}

#[tokio::test]
async fn an_offline_check_prints_the_layers_and_sends_nothing() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    home.write(
        "bot.toml",
        "\u{feff}[Challenge]\r\nModes = [\"RATED\"]\r\n[engine]\r\nhash_mb = 9\r\n",
    );
    let output = home.run(&["check", "--offline"]).await;
    assert_ends(
        &output,
        0,
        &["modes = [\"rated\"]", "hash_mb = 4", "token = \"<hidden>\""],
    );
    assert!(!output.text().contains(sandbox.token()));
    assert_eq!(sandbox.read(|seen| seen.connections), 0);
}

#[tokio::test]
async fn bad_settings_stop_every_command_with_78() {
    let home = Home::new();
    home.write("bot.toml", "[engine]\nthraeds = 2");
    for command in [
        &[][..],
        &["run"],
        &["check"],
        &["check", "--offline"],
        &["upgrade"],
        &["status"],
    ] {
        assert_ends(
            &home.run(command).await,
            78,
            &["bot.toml: engine.thraeds", "`engine.threads`"],
        );
    }
    assert_ends(
        &home.run(&["run", "--config", "gone.toml"]).await,
        78,
        &["gone.toml: cannot be read"],
    );
}

#[tokio::test]
async fn without_a_token_a_service_fails_rather_than_play_the_demo() {
    let home = Home::new();
    assert_ends(
        &home.run(&["run"]).await,
        78,
        &[TOKEN_LINK, "LICHESS_BOT_TOKEN"],
    );
    assert_ends(&home.run(&["check"]).await, 78, &[TOKEN_LINK]);
    home.write("bot.toml", "");
    assert_ends(&home.run(&[]).await, 78, &[TOKEN_LINK]);
}

#[tokio::test]
async fn check_passes_a_ready_bot_and_leaves_its_event_stream_alone() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox).without("LICHESS_BOT_TOKEN");
    home.write("secret", format!(" {}\r\n", sandbox.token()));
    home.write("bot.toml", "lichess.token_file = 'secret'");
    let output = home.run(&["check"]).await;
    assert_ends(
        &output,
        0,
        &[
            "belongs to Dropmate",
            "bot:play",
            "BOT title",
            " ms ",
            "Ready",
        ],
    );
    assert!(!output.text().contains(sandbox.token()));
    assert_eq!(sandbox.read(|seen| seen.count(Endpoint::EventStream)), 0);
}

#[tokio::test]
async fn check_says_how_to_fix_each_failure() {
    for (options, advice) in [
        (new_account(), "`dropmate upgrade`"),
        (
            Options {
                has_games: true,
                ..new_account()
            },
            "Make a new account",
        ),
        (
            Options {
                scopes: "email:read".into(),
                ..options()
            },
            TOKEN_LINK,
        ),
    ] {
        let sandbox = sandbox_with(options).await;
        assert_ends(
            &Home::of(&sandbox).run(&["check"]).await,
            78,
            &["FAIL", advice],
        );
    }
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    sandbox.revoke_token();
    assert_ends(
        &home.run(&["check"]).await,
        78,
        &["FAIL  token", TOKEN_LINK],
    );
    sandbox.go_down();
    assert_ends(
        &home.run(&["check"]).await,
        78,
        &["FAIL  server", "lichess.url"],
    );
}

#[tokio::test]
async fn check_only_warns_of_what_the_bot_can_play_with() {
    let sandbox = sandbox().await;
    sandbox.set_lag(Duration::from_millis(320));
    let home = Home::of(&sandbox);
    assert_ends(&home.run(&["check"]).await, 0, &["warn  lag"]);
}

#[tokio::test]
async fn check_fails_for_games_that_would_be_lost_or_not_kept() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let playable = sandbox.start_game(super::from("Ann").days(3));
    let other = sandbox.start_game(super::from("Bob").days(3).variant("atomic"));
    home.write("bot.toml", "archive.directory = 'bot.toml/games'");
    let output = home.run(&["check"]).await;
    let named = format!(
        "FAIL  games     {}/{other} is atomic, against Bob",
        sandbox.url()
    );
    assert_ends(&output, 78, &[&named, "FAIL  archive"]);
    assert!(!output.text().contains(&playable));
}

#[cfg(unix)]
#[tokio::test]
async fn check_fails_for_a_token_that_others_can_read_in_the_settings() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = sandbox().await;
    // The file's token is exposed although the variable beats it.
    let home = Home::of(&sandbox);
    for (token, mode, code) in [
        ("lip_old", 0o644, 78),
        ("lip_old", 0o640, 0),
        ("", 0o644, 0),
    ] {
        let file = home.write("bot.toml", format!("lichess.token = '{token}'"));
        fs::set_permissions(file, fs::Permissions::from_mode(mode)).unwrap();
        for command in [&["check"][..], &["check", "--offline"]] {
            let output = home.run(command).await;
            assert_ends(&output, code, &[]);
            assert_eq!(output.text().contains("chmod o-r bot.toml"), code != 0);
        }
    }
}

#[tokio::test]
async fn check_and_the_first_log_line_name_the_account_and_where_the_token_came_from() {
    let sandbox = sandbox().await;
    let with_variable = Home::of(&sandbox);
    let without = with_variable.clone().without("LICHESS_BOT_TOKEN");
    without.write("secret", sandbox.token());
    // The first run learns the account from the server, and later ones from the state.
    for (home, toml, origin) in [
        (
            &with_variable,
            "token = 'lip_old'",
            "from LICHESS_BOT_TOKEN, which beats the one from bot.toml",
        ),
        (&with_variable, "token = ''", "from LICHESS_BOT_TOKEN"),
        (
            &without,
            &format!("token = '{}'", sandbox.token()),
            "from bot.toml",
        ),
        (
            &without,
            "token_file = 'secret'",
            "from secret (named by bot.toml)",
        ),
    ] {
        home.write("bot.toml", format!("lichess.{toml}"));
        let report = home.run(&["check"]).await.stdout;
        assert!(
            report.contains("belongs to Dropmate") && report.contains(&format!("{origin}.\n")),
            "{report}"
        );
        let bot = home.spawn(&["run"]);
        let first = bot.line_with("").await;
        assert!(
            first.to_lowercase().contains("as dropmate") && first.ends_with(origin),
            "{first}"
        );
        bot.line_with("connected").await;
    }
}

#[tokio::test]
async fn upgrade_warns_and_acts_only_when_confirmed() {
    for (arguments, input, upgraded) in [
        (&["upgrade"][..], "", false),
        (&["upgrade"], "no\n", false),
        (&["upgrade"], " Yes\r\n", true),
        (&["upgrade", "--yes"], "", true),
    ] {
        let sandbox = sandbox_with(new_account()).await;
        let output = Home::of(&sandbox)
            .spawn_with_input(arguments, input)
            .exit()
            .await;
        assert_ends(&output, i32::from(!upgraded), &["cannot be undone"]);
        assert_eq!(sandbox.read(|seen| seen.is_bot), upgraded);
    }
}

#[tokio::test]
async fn upgrade_explains_an_account_that_needs_none_or_cannot_have_one() {
    let bot = sandbox().await;
    assert_ends(
        &Home::of(&bot).run(&["upgrade"]).await,
        0,
        &["already a BOT"],
    );
    let veteran = sandbox_with(Options {
        has_games: true,
        ..new_account()
    })
    .await;
    assert_ends(
        &Home::of(&veteran).run(&["upgrade", "--yes"]).await,
        78,
        &["new account"],
    );
}

#[tokio::test]
async fn help_teaches_and_completions_know_the_commands() {
    let home = Home::new();
    assert_ends(
        &home.run(&["--help"]).await,
        0,
        &["dropmate init", "LICHESS_BOT_TOKEN", "78"],
    );
    for shell in ["bash", "zsh", "fish"] {
        assert_ends(
            &home.run(&["completions", shell]).await,
            0,
            &["upgrade", "offline"],
        );
    }
    assert_ends(
        &home.run(&["challenge", "ann", "2.5+0"]).await,
        2,
        &["whole number of minutes"],
    );
}

#[tokio::test]
async fn the_rehearsal_in_the_manual_gets_a_new_account_into_a_game() {
    let server = Home::new().spawn(&["sandbox", "--new-account"]);
    let mut home = Home::new().env("DROPMATE_ENGINE__THREADS", "1");
    for name in ["DROPMATE_LICHESS__URL", "LICHESS_BOT_TOKEN"] {
        let line = server.line_with(&format!("export {name}=")).await;
        home = home.env(name, line.split_once('=').unwrap().1);
    }
    for step in [&["init"][..], &["upgrade", "--yes"], &["check"]] {
        assert_ends(&home.run(step).await, 0, &[]);
    }
    let bot = home.spawn(&[]);
    bot.line_with("playing Visitor").await;
    assert_ends(&home.run(&["join", "practice"]).await, 0, &[]);
    bot.line_with("ArenaRival").await;
}

#[tokio::test]
async fn a_move_overhead_carried_over_is_accepted_with_a_warning() {
    const WARNING: &str = "engine.move_overhead is 2000 ms";
    let (_sandbox, home, bot) = super::online("engine.move_overhead = 2000").await;
    bot.line_with(WARNING).await;
    assert_ends(&home.run(&["check"]).await, 0, &[WARNING]);
    assert_ends(&home.run(&["check", "--offline"]).await, 0, &[WARNING]);
    home.write("bot.toml", "engine.move_overhead = 300");
    assert_eq!(home.run(&["check", "--offline"]).await.stderr, "");
}

#[tokio::test]
async fn another_clients_file_keeps_the_bot_offline_until_there_is_one_of_ours() {
    const PHRASES: [&str; 2] = ["config.yml is not read", "docs/migrating.md"];
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    home.write("config.yaml", "");
    assert_ends(&home.run(&["run"]).await, 78, &["config.yaml is not read"]);
    home.write("config.yml", "challenge:\n  block_list: [Ann]\n");
    for home in [home.clone(), home.clone().without("LICHESS_BOT_TOKEN")] {
        for command in [&[][..], &["run"], &["check", "--offline"]] {
            assert_ends(&home.run(command).await, 78, &PHRASES);
        }
    }
    assert_eq!(sandbox.read(|seen| seen.connections), 0);
    assert_ends(&home.run(&["check"]).await, 78, &PHRASES);
    assert_ends(&home.run(&["init"]).await, 0, &PHRASES);
    assert_eq!(home.run(&["check", "--offline"]).await.stderr, "");
}
