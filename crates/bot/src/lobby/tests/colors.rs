use super::*;
use crate::messages::StoredState;
use crate::scoresheet::GameResult;

const DAY: Duration = Duration::from_secs(86_400);

fn rated(id: &str, from: &str, color: &str) -> Value {
    let mut challenge = challenge(id, from, "me");
    challenge["rated"] = true.into();
    challenge["color"] = color.into();
    challenge
}

/// Whether the challenge is accepted. If so, its game is played to `result`.
fn plays(bot: &mut LobbyFixture, challenge: Value, result: GameResult) -> bool {
    bot.now += 10 * SECOND;
    let id = challenge["id"].as_str().unwrap().to_owned();
    let answer = bot.event("challenge", challenge);
    if !answer.contains(&format!("accept {id}")) {
        assert!(
            answer.contains(&format!("decline {id} generic")),
            "{answer}"
        );
        bot.input(LobbyInput::OutboxReply(Ok(())));
        return false;
    }
    bot.started(&id, "ann");
    bot.input(LobbyInput::GameOver(id.parse().unwrap(), result));
    bot.ended(&id, GameExit::Finished);
    true
}

fn answers(bot: &mut LobbyFixture, colors: &str) -> Vec<bool> {
    let play = |(number, color)| {
        plays(
            bot,
            rated(&format!("g{number}"), "ann", color),
            GameResult::Lost,
        )
    };
    colors.split(' ').enumerate().map(play).collect()
}

#[test]
fn white_is_given_only_while_it_has_not_been_chosen_more_often_than_black() {
    let colors = "white white random white black white white black black white white white";
    let declined = |toml| {
        let answers = answers(&mut LobbyFixture::new(toml), colors)
            .into_iter()
            .enumerate();
        Vec::from_iter(
            answers
                .filter(|(_, is_played)| !is_played)
                .map(|(number, _)| number),
        )
    };
    assert_eq!(declined(""), [1, 3, 6, 11]);
    assert_eq!(declined("challenge.balance_colors = false"), [0; 0]);
    assert_eq!(declined("challenge.human.balance_colors = false"), [0; 0]);
}

#[test]
fn casual_games_rematches_other_players_and_old_choices_do_not_count() {
    let mut bot = LobbyFixture::new("");
    assert_eq!(answers(&mut bot, "white white"), [true, false]);
    let [mut casual, mut rematch] = ["a", "b"].map(|id| rated(id, "ann", "white"));
    casual["rated"] = false.into();
    rematch["rematchOf"] = "g0".into();
    for challenge in [casual, rematch, rated("c", "bob", "white")] {
        assert!(plays(&mut bot, challenge, GameResult::Won));
    }
    bot.now += 29 * DAY;
    assert!(!plays(
        &mut bot,
        rated("d", "ann", "white"),
        GameResult::Won
    ));
    bot.now += DAY;
    assert!(plays(&mut bot, rated("e", "ann", "white"), GameResult::Won));
}

#[test]
fn an_aborted_game_neither_earns_white_nor_spends_it() {
    let mut bot = LobbyFixture::new("");
    assert!(plays(
        &mut bot,
        rated("a", "ann", "white"),
        GameResult::Aborted
    ));
    assert!(plays(
        &mut bot,
        rated("b", "ann", "white"),
        GameResult::Lost
    ));
    assert!(plays(
        &mut bot,
        rated("c", "ann", "black"),
        GameResult::Aborted
    ));
    assert!(!plays(
        &mut bot,
        rated("d", "ann", "white"),
        GameResult::Lost
    ));
}

#[test]
fn a_second_challenge_for_white_waits_for_the_fate_of_the_first() {
    for (has_started, expected) in [(true, "decline b generic"), (false, "accept b")] {
        let mut bot = LobbyFixture::new("");
        assert_eq!(
            bot.event("challenge", rated("a", "ann", "white")),
            "accept a"
        );
        assert_eq!(bot.event("challenge", rated("b", "ann", "white")), "");
        let answer = if has_started {
            bot.started("a", "ann")
        } else {
            bot.accept_fails("a", Error::NotFound(String::new()))
        };
        assert!(answer.ends_with(expected), "{answer}");
    }
}

#[test]
fn the_choices_last_through_a_restart() {
    let mut bot = LobbyFixture::new("");
    bot.event("challenge", rated("a", "ann", "white"));
    let start = from_value(json!({"type": "gameStart", "game": game("a", "ann")})).unwrap();
    let colors = (bot.step(LobbyInput::Event(start)).into_iter()).find_map(|action| match action {
        LobbyAction::SaveColors(colors) => Some(colors),
        _ => None,
    });
    let mut bot = LobbyFixture::new("");
    bot.input(LobbyInput::Stored(Box::new(StoredState {
        colors: colors.unwrap(),
        ..StoredState::default()
    })));
    assert_eq!(answers(&mut bot, "white black white"), [false, true, true]);
}
