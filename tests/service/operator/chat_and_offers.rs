//! Chat, levels, takebacks, draws and resigning, as an opponent sees them.

use std::fs;

use super::{from, online};
use crate::harness::{Home, Process, Wait, options, poll, sandbox, sandbox_with};
use dropmate::rules::Color;
use dropmate::sandbox::{Opponent, Options, Sandbox, Status};

/// White has lost most of its pieces to Black's pocket, but is not mated at once.
const HOPELESS: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/4K3[qrrbbnn] w kq - 0 20";

/// Like [`online`], but with time enough for every search to give a score on a busy machine.
async fn thoughtful(toml: &str) -> (Sandbox, Process) {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox).env("DROPMATE_ENGINE__MAX_MOVE_TIME", "300");
    home.write("bot.toml", toml);
    (sandbox, home.spawn(&["run"]))
}

/// Waits for a line of the bot's in `room` that holds `text`.
async fn hears(sandbox: &Sandbox, id: &str, room: &str, text: &str) -> String {
    let found = sandbox.find(text, |seen| {
        let mut lines = seen.game(id)?.bot_chat();
        Some(
            lines
                .find(|line| line.room == room && line.text.contains(text))?
                .text
                .clone(),
        )
    });
    found.await
}

/// Plays any legal move for the opponent, and waits for the bot's answer.
async fn exchange(sandbox: &Sandbox, id: &str) {
    let game = sandbox
        .game(id, "our turn", |game| game.is_opponents_turn())
        .await;
    let any = game.referee.game().position().legal_moves()[0];
    sandbox.seat(id).play(&any.to_string()).unwrap();
    sandbox.moved(id, game.bot_moves.len() + 1).await;
}

#[tokio::test]
async fn it_greets_answers_and_keeps_its_evaluation_from_the_opponent() {
    let (sandbox, _bot) = thoughtful("engine.book = false").await;
    let id = sandbox.challenge(from("Ann"));
    sandbox.moved(&id, 1).await;
    hears(&sandbox, &id, "player", "Hi Ann").await;
    hears(&sandbox, &id, "spectator", "Welcome").await;
    let seat = sandbox.seat(&id);
    for (command, answer) in [
        ("!help", "!level"),
        ("!name", "dropmate"),
        ("!queue", "Nobody"),
        ("!ping", "lag"),
        ("!eval", "don't tell"),
    ] {
        seat.chat(command).unwrap();
        hears(&sandbox, &id, "player", answer).await;
    }
    for (name, command, answer) in [
        ("Ann", "!pv", "don't tell"),
        ("Fan", "!eval", "depth"),
        ("Fan", "!pv", "Best line"),
    ] {
        seat.spectator_chat(name, command).unwrap();
        hears(&sandbox, &id, "spectator", answer).await;
    }
    exchange(&sandbox, &id).await;
    seat.resign().unwrap();
    hears(&sandbox, &id, "player", "Thanks for the game").await;
    assert_eq!(sandbox.finished(&id).await.dropped_chat, [""; 0]);
}

#[tokio::test]
async fn a_level_lasts_through_a_rematch_and_a_restart_but_not_into_a_rated_game() {
    let (sandbox, home, bot) = online("").await;
    let first = sandbox.challenge(from("Ann"));
    sandbox.moved(&first, 1).await;
    sandbox.seat(&first).chat("!level 3").unwrap();
    hears(&sandbox, &first, "player", "Level 3").await;
    let file = home.state("levels.json");
    poll("the saved level", || {
        fs::read_to_string(&file)
            .ok()
            .filter(|text| text.contains("ann"))
    })
    .await;
    sandbox.seat(&first).resign().unwrap();
    drop(bot);

    let _bot = home.spawn(&["run"]);
    let rematch = sandbox.seat(&first).rematch().unwrap();
    sandbox.joined(&rematch).await;
    sandbox.seat(&rematch).chat("!level").unwrap();
    hears(&sandbox, &rematch, "player", "I play at level 3").await;

    let rated = sandbox.challenge(from("Ann").rated());
    sandbox.joined(&rated).await;
    // The flood check would drop a line so like the last but one.
    sandbox.seat(&rated).chat("Hello again").unwrap();
    sandbox.seat(&rated).chat("!level 1").unwrap();
    hears(&sandbox, &rated, "player", "rated games at full strength").await;
}

#[tokio::test]
async fn an_automatic_level_lasts_into_a_fresh_challenge_and_can_be_changed_before_a_rematch() {
    let (sandbox, home, bot) = online("").await;
    let first = sandbox.challenge(from("Ann"));
    sandbox.moved(&first, 1).await;
    sandbox.seat(&first).chat("!level auto").unwrap();
    hears(&sandbox, &first, "player", "Level 3 it is").await;
    exchange(&sandbox, &first).await;
    sandbox.seat(&first).resign().unwrap();
    hears(&sandbox, &first, "player", "next game is at level 2").await;
    let file = home.state("levels.json");
    poll("the saved level", || {
        fs::read_to_string(&file).ok()?.find(r#"["ann",2,"#)
    })
    .await;
    drop(bot);

    let _bot = home.spawn(&["run"]);
    let second = sandbox.challenge(from("Ann"));
    hears(&sandbox, &second, "player", "level 2 of 8 (auto)").await;
    exchange(&sandbox, &second).await;
    sandbox.seat(&second).resign().unwrap();
    hears(&sandbox, &second, "player", "next game is at level 1").await;
    sandbox.seat(&second).chat("!level 2.4").unwrap();
    let rematch = sandbox.seat(&second).rematch().unwrap();
    hears(&sandbox, &rematch, "player", "Level 2.4 it is").await;
    let game = sandbox.joined(&rematch).await;
    let entry = home.state(&format!("journal/{}.pgn", game.id));
    poll("the level in the journal", || {
        fs::read_to_string(&entry)
            .ok()?
            .find(r#"[DropmateLevel "2.4"]"#)
    })
    .await;
}

#[tokio::test]
async fn a_hint_can_be_had_on_every_move_in_spite_of_the_flood_check() {
    let flood_check = true;
    let sandbox = sandbox_with(Options {
        flood_check,
        ..options()
    })
    .await;
    let home = Home::of(&sandbox);
    home.write("bot.toml", "levels = { default = 1.5, human_pace = false }");
    let _bot = home.spawn(&["run"]);
    let id = sandbox.challenge(from("Ann"));
    let mut command = "!hint".to_owned();
    for number in 1..=4 {
        let game = sandbox
            .game(&id, "their turn", |game| game.is_opponents_turn())
            .await;
        sandbox.seat(&id).chat(&command).unwrap();
        let line = hears(
            &sandbox,
            &id,
            "player",
            &format!("Hint for move {number}: "),
        )
        .await;
        let words = Vec::from_iter(line.split(' ').map(|word| word.trim_end_matches('.')));
        let mv = game.referee.game().position().parse_san(words[4]).unwrap();
        sandbox.seat(&id).play(&mv.to_string()).unwrap();
        command = words[words.len() - 1].to_owned();
    }
    assert_eq!(sandbox.joined(&id).await.flooded_chat, [""; 0]);
}

#[tokio::test]
async fn after_beating_a_person_it_names_the_turning_point_and_archives_it() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox).env("DROPMATE_ENGINE__MAX_MOVE_TIME", "0");
    let _bot = home.spawn(&["run"]);
    // Both sides have a mate in one, so every search is short.
    let terms = from("Ann").fen("6rk/p5pp/8/8/8/8/P5PP/6RK[Nn] w - - 0 1");
    let id = sandbox.challenge(terms.moves("a2a3 a7a6"));
    let advice = "The game turned at 1... a6; 1... N@f2# would have won.";
    hears(&sandbox, &id, "player", advice).await;
    let months = home.state("games");
    poll("the advice in the archive", || {
        let month = fs::read_dir(&months).ok()?.next()?.ok()?.path();
        let file = fs::read_dir(month).ok()?.next()?.ok()?.path();
        let text = fs::read_to_string(file).ok()?;
        text.contains(advice).then_some(())
    })
    .await;
}

#[tokio::test]
async fn takebacks_are_granted_in_casual_games_until_the_allowance_is_spent() {
    let (sandbox, _home, _bot) = online("game.max_takebacks_accepted = 1").await;
    for (terms, answers) in [
        (from("Ann"), &["yes", "no"][..]),
        (from("Bob").rated(), &["no"]),
    ] {
        let id = sandbox.challenge(terms);
        for answer in answers {
            exchange(&sandbox, &id).await;
            let plies = sandbox.joined(&id).await.referee.plies();
            sandbox.seat(&id).takeback(true).unwrap();
            let path = format!("{id}/takeback/{answer}");
            sandbox
                .wait(&path, |seen| {
                    seen.requests
                        .iter()
                        .any(|r| r.path.ends_with(&path) && r.status.is_some())
                })
                .await;
            let taken_back = plies - sandbox.joined(&id).await.referee.plies();
            assert_eq!(taken_back, if *answer == "yes" { 2 } else { 0 });
        }
    }
}

#[tokio::test]
async fn it_resigns_a_lost_game_when_told_to() {
    let toml =
        "[draw_or_resign]\nresign_enabled = true\nresign_to_humans = true\nresign_score = -1000";
    let (sandbox, _bot) = thoughtful(toml).await;
    let id = sandbox.challenge(
        from("Ann")
            .fen(HOPELESS)
            .opponent(Opponent::Script("a7a6 a6a5 h7h6 h6h5 b7b6".into())),
    );
    let game = sandbox.finished(&id).await;
    assert_eq!(
        (game.referee.status(), game.referee.winner()),
        (Status::Resign, Some(Color::Black))
    );
    assert_eq!(game.bot_moves.len(), 2);
}

#[tokio::test]
async fn it_takes_a_draw_only_when_it_has_reason_to() {
    let (sandbox, _bot) = thoughtful("").await;
    let [level, lost] =
        [from("Ann"), from("Bob").fen(HOPELESS)].map(|terms| sandbox.challenge(terms));
    for id in [&level, &lost] {
        sandbox.moved(id, 1).await;
        sandbox.seat(id).play("h7h6").unwrap();
        sandbox.moved(id, 2).await;
        sandbox.seat(id).draw(true).unwrap();
    }
    assert_eq!(sandbox.finished(&lost).await.referee.status(), Status::Draw);
    exchange(&sandbox, &level).await;
    assert!(sandbox.joined(&level).await.referee.is_live());
}
