//! `dropmate demo`, through the real binary with its output piped.

use std::fs;

use dropmate::rules::{Game, Position, RuleSet};

use crate::harness::Home;

/// Runs a demo, replays the PGN that it prints, and returns its output.
async fn watch(arguments: &[&str], rules: RuleSet) -> String {
    let home = Home::new();
    let output = home.run(arguments).await;
    assert_eq!(output.code, Some(0), "{output:?}");
    assert!(!output.text().contains('\x1b'), "escape codes in a pipe");
    assert_eq!(
        fs::read_dir(home.path()).unwrap().count(),
        0,
        "it left files behind"
    );

    let (shown, pgn) = output.stdout.split_once("[Event ").expect("a PGN");
    assert!(
        shown.contains(&format!("{rules} rules")) && shown.contains(" eval "),
        "{shown}"
    );
    assert!(pgn.contains("[Variant \"Crazyhouse\"]"), "{pgn}");
    let movetext = pgn.split_once("\n\n").expect("moves").1;
    let bare: String = movetext.split(['{', '}']).step_by(2).collect();
    let mut words: Vec<_> = bare
        .split_whitespace()
        .filter(|word| !word.ends_with('.'))
        .collect();
    assert!(
        matches!(words.pop(), Some("1-0" | "0-1" | "1/2-1/2")),
        "{pgn}"
    );
    let mut game = Game::new(Position::start(rules));
    for san in &words {
        game.play(game.position().parse_san(san).unwrap()).unwrap();
    }
    let listed: Vec<_> = shown
        .lines()
        .filter(|line| line.contains(" pockets ["))
        .map(|line| line.split_whitespace().nth(1).unwrap())
        .collect();
    assert!(words.len() > 4 && listed == words, "{shown}\n{pgn}");
    output.text()
}

#[tokio::test]
async fn with_no_token_the_bare_command_says_so_and_plays_the_demo() {
    assert!(
        watch(&[], RuleSet::Lichess)
            .await
            .contains("no LICHESS_BOT_TOKEN")
    );
}

#[tokio::test]
async fn the_demo_plays_the_strict_rules() {
    watch(&["demo", "--rules", "strict"], RuleSet::Strict).await;
}
