use super::*;
use Room::{Player as Players, Spectator as Spectators};

/// A casual game against a person called Ann.
struct ChatFixture {
    settings: Settings,
    responder: CommandResponder,
    opponent: Player,
    rated: bool,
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
            line: vec!["N@e5".into(), "Qxe5".into()],
            now: Instant::now(),
        }
    }

    fn hears(&mut self, room: Room, username: &str, text: &str) -> Option<ChatReply> {
        let game = ChatContext {
            me: &"me".parse().unwrap(),
            opponent: &self.opponent,
            rated: self.rated,
            level: Level::FULL,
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
        self.responder
            .respond(&self.settings, &line, &game, self.now)
    }

    fn reveals(&mut self, room: Room, username: &str) -> [bool; 2] {
        [("!eval", "+1.25"), ("!pv", "N@e5")].map(|(command, secret)| {
            self.hears(room, username, command)
                .unwrap()
                .text
                .contains(secret)
        })
    }

    fn level_after(&mut self, room: Room, username: &str, text: &str) -> Option<u8> {
        self.hears(room, username, text)
            .unwrap()
            .set_level
            .map(Level::get)
    }
}

#[test]
fn each_command_is_answered_in_its_room() {
    let mut chat = ChatFixture::new("");
    for (command, answer) in [
        ("!help", "!level novice, easy"),
        ("!level", "level 8"),
        (" !NAME ", "dropmate"),
        ("!eval", "+1.25 from White's side, at depth 14"),
        ("!pv", "N@e5 Qxe5"),
        ("!queue", "2 waiting: Bob, Cy"),
        ("!ping", "42 ms"),
    ] {
        let reply = chat.hears(Spectators, "Fan", command).unwrap();
        assert!(
            reply.text.contains(answer) && reply.text.len() <= MAX_CHAT_CHARS,
            "{reply:?}"
        );
        assert_eq!(reply.room, Spectators);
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
    let text = chat.hears(Spectators, "Fan", "!pv").unwrap().text;
    assert!(
        text.len() <= MAX_CHAT_CHARS && text.ends_with(" Nbxd7+"),
        "{text}"
    );
}

#[test]
fn only_a_person_in_a_casual_game_sets_the_level() {
    let mut chat = ChatFixture::new("");
    assert_eq!(chat.level_after(Players, "Ann", "!level 3"), Some(3));
    assert_eq!(chat.level_after(Players, "Ann", "!Level1"), Some(1));
    let reply = chat.hears(Players, "Ann", "!level Easy please").unwrap();
    assert_eq!(reply.set_level, Level::new(2));
    assert!(reply.text.ends_with("or full.") && reply.text.len() <= MAX_CHAT_CHARS);
    chat.now += BURST * INTERVAL;
    for text in ["!level", "!level 0", "!level 9", "!level easier"] {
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
