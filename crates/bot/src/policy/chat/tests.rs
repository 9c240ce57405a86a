use super::*;
use Room::{Player as Players, Spectator as Spectators};

/// A casual game against a person called Ann.
struct ChatFixture {
    settings: Settings,
    responder: CommandResponder,
    opponent: Player,
    rated: bool,
    level: GameLevel,
    has_had_hint: bool,
    line: Vec<String>,
    now: Instant,
}

impl ChatFixture {
    fn new(toml: &str) -> Self {
        ChatFixture {
            settings: Settings::with(toml),
            responder: CommandResponder::default(),
            opponent: Player {
                id: "ann".parse().ok(),
                ..Player::default()
            },
            rated: false,
            level: GameLevel::default(),
            has_had_hint: false,
            line: vec!["N@e5".into(), "Qxe5".into()],
            now: Instant::now(),
        }
    }

    fn reply(&mut self, room: Room, username: &str, text: &str) -> ChatReply {
        let game = ChatContext {
            me: &"me".parse().unwrap(),
            opponent: &self.opponent,
            rated: self.rated,
            level: self.level,
            auto_level: "4.4".parse().unwrap(),
            has_had_hint: self.has_had_hint,
            eval: Some((Score::Centipawns(125), 14)),
            line: &self.line,
            queue: &["Bob".into(), "Cy".into()],
            lag: Some(Duration::from_millis(42)),
        };
        let (username, text) = (username.into(), text.into());
        let line = ChatLine {
            room,
            username,
            text,
        };
        let reply = (self.responder).respond(&self.settings, &line, &game, self.now);
        assert!(
            reply.text.iter().all(|text| text.len() <= MAX_CHAT_CHARS),
            "{reply:?}"
        );
        self.level = reply.set_level.unwrap_or(self.level);
        reply
    }

    fn hears(&mut self, room: Room, username: &str, text: &str) -> Option<String> {
        self.reply(room, username, text).text
    }

    fn reveals(&mut self, room: Room, username: &str) -> [bool; 2] {
        [("!eval", "+1.25"), ("!pv", "N@e5")].map(|(command, secret)| {
            self.hears(room, username, command)
                .unwrap()
                .contains(secret)
        })
    }

    fn level_after(&mut self, room: Room, username: &str, text: &str) -> Option<f64> {
        let chosen = self.reply(room, username, text).set_level;
        chosen.map(|chosen| chosen.level.into())
    }
}

#[test]
fn each_command_is_answered() {
    let mut chat = ChatFixture::new("");
    for (command, answer) in [
        ("!help", "!level auto"),
        ("!help", "!hint"),
        ("!level", "level 8"),
        (" !NAME ", "dropmate"),
        ("!eval", "+1.25 from White's side, at depth 14"),
        ("!pv", "N@e5 Qxe5"),
        ("!queue", "2 waiting: Bob, Cy"),
        ("!ping", "42 ms"),
    ] {
        let reply = chat.hears(Spectators, "Fan", command).unwrap();
        assert!(reply.contains(answer), "{reply}");
    }
}

#[test]
fn talk_unknown_commands_and_our_own_lines_get_no_answer() {
    let mut chat = ChatFixture::new("");
    for (username, text) in [
        ("Ann", "help"),
        ("Ann", "!"),
        ("Ann", "!énorme"),
        ("Me", "!help"),
    ] {
        assert_eq!(chat.hears(Players, username, text), None);
    }
    assert_eq!(
        ChatFixture::new("chat.commands = false").hears(Players, "Ann", "!help"),
        None
    );
}

#[test]
fn only_spectators_of_a_casual_game_against_a_person_hear_of_the_search() {
    let mut chat = ChatFixture::new("");
    assert_eq!(chat.reveals(Players, "Ann"), [false; 2]);
    assert_eq!(chat.reveals(Players, "lichess"), [false; 2]);
    assert_eq!(chat.reveals(Spectators, "ANN"), [false; 2]);
    assert_eq!(chat.reveals(Spectators, "Fan"), [true; 2]);
    chat.opponent.title = Some("BOT".into());
    assert_eq!(chat.reveals(Spectators, "Fan"), [false; 2]);
    (chat.rated, chat.opponent.title) = (true, None);
    assert_eq!(chat.reveals(Spectators, "Fan"), [false; 2]);
}

#[test]
fn a_long_line_is_cut_between_moves() {
    let mut chat = ChatFixture::new("");
    chat.line = vec!["Nbxd7+".into(); 40];
    let text = chat.hears(Spectators, "Fan", "!pv").unwrap();
    assert!(
        text.len() <= MAX_CHAT_CHARS && text.ends_with(" Nbxd7+"),
        "{text}"
    );
}

#[test]
fn only_a_person_in_a_casual_game_sets_the_level() {
    let mut chat = ChatFixture::new("");
    for (text, level) in [
        ("!level 3", 3.0),
        ("!Level1", 1.0),
        ("!level down", 1.0),
        ("!level Easy please", 2.0),
        ("!level 3.5", 3.5),
        ("!level harder", 3.7),
        ("!level auto", 4.4),
        ("!level weaker", 4.2),
        ("!level hard, please", 5.0),
        ("!level 7,9.", 7.9),
        ("!level up", 8.0),
    ] {
        assert_eq!(
            chat.level_after(Players, "Ann", text),
            Some(level),
            "{text}"
        );
        assert_eq!(
            chat.level.is_auto,
            ["!level auto", "!level weaker"].contains(&text)
        );
    }
    chat.level = GameLevel::auto("4.4".parse().unwrap());
    for text in [
        "!level",
        "!level 0",
        "!level 8.1",
        "!level 3.55",
        "!level x",
    ] {
        assert_eq!(chat.level_after(Players, "Ann", text), None);
    }
    assert_eq!(chat.level_after(Spectators, "Fan", "!level 3"), None);
    chat.rated = true;
    assert_eq!(chat.level_after(Players, "Ann", "!level 3"), None);
    (chat.rated, chat.opponent.title) = (false, Some("BOT".into()));
    assert_eq!(chat.level_after(Players, "Ann", "!level 3"), None);
    assert_eq!(
        ChatFixture::new("levels.enabled = false").level_after(Players, "Ann", "!level 3"),
        None
    );
}

#[test]
fn a_flood_gets_a_few_answers_and_leaves_the_other_room_alone() {
    let mut chat = ChatFixture::new("");
    let flood = |chat: &mut ChatFixture| {
        (0..50)
            .filter_map(|_| chat.hears(Spectators, "Fan", "!ping"))
            .count()
    };
    assert_eq!(flood(&mut chat), BURST as usize);
    assert!(chat.hears(Players, "Ann", "!ping").is_some());
    chat.now += 2 * INTERVAL;
    assert_eq!(flood(&mut chat), 2);
}

#[test]
fn greetings_fill_in_names_and_an_empty_one_is_not_sent() {
    let settings = Settings::with("greeting.hello = 'I am {me}, {opponent}.'");
    assert_eq!(
        greeting(&settings, Players, "Bot", "Ann").unwrap(),
        "I am Bot, Ann."
    );
    assert_eq!(
        goodbye(&settings, Players, "Bot", "Ann").unwrap(),
        "Thanks for the game!"
    );
    assert_eq!(goodbye(&settings, Spectators, "Bot", "Ann"), None);
}

#[test]
fn a_level_is_confirmed_after_a_burst_of_other_commands_and_set_after_any() {
    let mut chat = ChatFixture::new("");
    while chat.hears(Players, "Ann", "!ping").is_some() {}
    assert!(chat.hears(Players, "Ann", "!level").is_some());
    let replies = Vec::from_iter((0..20).map(|_| chat.reply(Players, "Ann", "!level easier")));
    let confirmed = replies.iter().filter(|reply| reply.text.is_some()).count();
    assert_eq!(
        (confirmed, chat.level.level.into()),
        (BURST as usize - 1, 4.0)
    );
}

#[test]
fn any_two_forms_of_a_command_differ_by_three_characters() {
    for [a, b, c] in [HINT, levels::HARDER, levels::EASIER] {
        for (one, other) in [(a, b), (a, c), (b, c)] {
            assert!(strsim::levenshtein(one, other) >= 3, "{one} {other}");
        }
    }
}

#[test]
fn every_command_that_an_answer_offers_gets_past_the_flood_check() {
    let (mut chat, mut rng) = (ChatFixture::new(""), fastrand::Rng::with_seed(1));
    let position = Position::start(dropmate_core::rules::RuleSet::Lichess);
    let mut typed = vec![String::new(), "!level 3.5".to_owned()];
    for _ in 0..500 {
        chat.now += INTERVAL;
        let last_two = &typed[typed.len() - 2..];
        let reply = chat.reply(Players, "Ann", &last_two[1]);
        let hint = (chat.responder).hint(&position, position.parse_uci("e2e4").ok());
        let text = reply.text.unwrap_or_default() + &hint;
        let offered = Vec::from_iter(text.split('!').skip(1).map(|rest| {
            let command = [", ", " or ", ".Hint"]
                .iter()
                .fold(rest, |it, end| it.split(end).next().unwrap());
            format!("!{}", command.trim_end_matches('.'))
        }));
        for command in &offered {
            let is_new = |line: &String| strsim::levenshtein(line, command) > 1;
            assert!(last_two.iter().all(is_new), "{command} after {last_two:?}");
        }
        let others = ["!level auto", "!level 2.5", "!level auto thanks"].map(str::to_owned);
        typed.push(rng.choice([&offered[..], &others].concat()).unwrap());
    }
}

#[test]
fn only_the_opponent_in_a_casual_game_below_full_strength_gets_a_hint() {
    let at_three = |toml| ChatFixture {
        level: GameLevel::fixed(Level::new(3).unwrap()),
        ..ChatFixture::new(toml)
    };
    let refusal = |chat: &mut ChatFixture, room, username| {
        let reply = chat.reply(room, username, "!hint");
        assert!(!reply.wants_hint);
        reply.text.unwrap_or_default()
    };
    let mut chat = at_three("");
    assert!(
        chat.hears(Players, "Ann", "!help")
            .unwrap()
            .contains("!hint")
    );
    for command in ["!hint", "!Tip", "!clue please"] {
        assert!(chat.reply(Players, "Ann", command).wants_hint);
    }
    for (room, username) in [
        (Spectators, "Fan"),
        (Spectators, "Ann"),
        (Players, "lichess"),
    ] {
        assert!(refusal(&mut chat, room, username).contains("for my opponent"));
    }
    chat.rated = true;
    assert!(refusal(&mut chat, Players, "Ann").contains("rated"));
    (chat.rated, chat.opponent.title) = (false, Some("BOT".into()));
    assert!(refusal(&mut chat, Players, "Ann").contains("no hints"));
    assert!(refusal(&mut ChatFixture::new(""), Players, "Ann").contains("below full strength"));
    assert!(refusal(&mut at_three("levels.hints = false"), Players, "Ann").contains("no hints"));
    assert_eq!(
        refusal(&mut at_three("chat.commands = false"), Players, "Ann"),
        ""
    );
}

#[test]
fn only_a_repeated_hint_is_rate_limited() {
    let mut chat = ChatFixture::new("");
    chat.reply(Players, "Ann", "!level 3");
    for (has_had_hint, granted) in [(false, 50), (true, BURST as usize)] {
        chat.has_had_hint = has_had_hint;
        let hints = (0..50).filter(|_| chat.reply(Players, "Ann", "!hint").wants_hint);
        assert_eq!(hints.count(), granted);
    }
}

#[test]
fn a_rematch_takes_the_level_commands_that_got_no_confirmation() {
    let confirmation = ChatFixture::new("")
        .hears(Players, "Ann", "!level harder")
        .unwrap();
    let lines = [
        ("Ann", "!level harder"),
        ("Me", &confirmation),
        ("Ann", "!level"),
        ("Ann", "!level easier"),
        ("Me", "Thanks for the game!"),
        ("Ann", "Level 2 was hard"),
        ("Ann", "!hint"),
        ("Ann", "!level auto"),
    ];
    let lines = lines.map(|(username, text)| ChatLine {
        room: Players,
        username: username.into(),
        text: text.into(),
    });
    let commands = unanswered_level_commands(lines.into(), &"me".parse().unwrap());
    let texts = Vec::from_iter(commands.iter().map(|line| &*line.text));
    assert_eq!(texts, ["!level easier", "!level auto"]);
}
