//! Commands that work beside a running bot.

use super::{assert_ends, online};
use crate::harness::{Home, Wait, options, sandbox, sandbox_with};
use dropmate::sandbox::{Answer, Endpoint, Opponent, Options, Player, TimeControl};

#[tokio::test]
async fn the_running_bot_plays_the_game_that_challenge_asks_for() {
    let (sandbox, home, _bot) = online("").await;
    sandbox.add_user(Player::bot("Rival"), Answer::Accept(Opponent::Random));
    assert_ends(
        &home.run(&["challenge", "Rival", "5+3", "--rated"]).await,
        0,
        &["rated 5+3"],
    );
    let id = sandbox
        .find("the game", |seen| seen.games.keys().next().cloned())
        .await;
    let terms = sandbox.moved(&id, 2).await.terms;
    assert_eq!(
        terms.time,
        TimeControl::Clock {
            limit: 300,
            increment: 3
        }
    );
    assert_eq!((terms.rated, terms.variant.as_str()), (true, "crazyhouse"));
    assert_eq!(sandbox.read(|seen| seen.count(Endpoint::EventStream)), 1);
}

#[tokio::test]
async fn a_challenge_that_the_server_refuses_says_why() {
    let sandbox = sandbox().await;
    sandbox.add_user(
        Player::human("Shy"),
        Answer::Refuse("Shy takes no challenges".into()),
    );
    let home = Home::of(&sandbox);
    assert_ends(
        &home.run(&["challenge", "shy"]).await,
        1,
        &["Shy takes no challenges"],
    );
    assert_ends(
        &home.run(&["challenge", "nobody"]).await,
        1,
        &["No such user"],
    );
}

#[tokio::test]
async fn join_enters_and_leaves_an_arena() {
    let scopes = "bot:play,tournament:write".into();
    let sandbox = sandbox_with(Options {
        scopes,
        ..options()
    })
    .await;
    sandbox.add_arena("Arena123");
    let home = Home::of(&sandbox);
    let link = format!("{}/tournament/Arena123", sandbox.url());
    assert_ends(&home.run(&["join", &link]).await, 0, &["Joined"]);
    assert_eq!(sandbox.read(|seen| seen.arenas.clone()), ["Arena123"]);
    assert_ends(
        &home.run(&["join", "Arena123", "--leave"]).await,
        0,
        &["Left"],
    );
    assert!(sandbox.read(|seen| seen.arenas.is_empty()));
    assert_ends(&home.run(&["join", "Unknown1"]).await, 1, &["cannot join"]);
}

#[tokio::test]
async fn join_without_its_scope_links_to_a_token_that_has_it() {
    let sandbox = sandbox().await;
    sandbox.add_arena("Arena123");
    let output = Home::of(&sandbox).run(&["join", "Arena123"]).await;
    assert_ends(
        &output,
        78,
        &["scopes[]=bot:play&scopes[]=tournament:write"],
    );
}

#[tokio::test]
async fn a_token_among_the_arguments_is_neither_shown_nor_sent() {
    const TOKEN: &str = "lip_0123456789abcdefghij";
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    for arguments in [&[TOKEN][..], &["run", "-c", TOKEN], &["challenge", TOKEN]] {
        let output = home.run(arguments).await;
        assert_ends(&output, 2, &["LICHESS_BOT_TOKEN"]);
        assert!(!output.text().contains(TOKEN));
    }
    assert!(sandbox.read(|seen| seen.requests.is_empty()));
}
