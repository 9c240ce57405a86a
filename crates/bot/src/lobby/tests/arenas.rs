use super::controls::controls;
use super::*;
use crate::messages::StoredState;
use crate::policy::arena::ArenaCalendar;
use crate::policy::orders::{ChallengeOrder, Order, OrderId};
use dropmate_lichess::ArenaEntry;

const MINUTE: Duration = Duration::from_secs(60);

/// A lobby with a server that answers each read of an arena at once.
struct ArenaFixture {
    bot: LobbyFixture,
    /// What every arena has beside its terms, such as `me`. `null` is no arena.
    state: Value,
    starts_at: Instant,
    calendar: ArenaCalendar,
    password: Option<String>,
}

impl ArenaFixture {
    fn new(toml: &str, starts_in: Duration) -> Self {
        let bot = LobbyFixture::new(toml);
        Self {
            starts_at: bot.now + starts_in,
            bot,
            state: json!({}),
            calendar: ArenaCalendar::default(),
            password: None,
        }
    }

    /// In a running arena that the operator has named.
    fn joined(toml: &str) -> Self {
        let mut arena = Self::new(toml, Duration::ZERO);
        assert_eq!(arena.order("a"), "join a");
        assert!(arena.join_succeeds().ends_with("delay: None }"));
        arena
    }

    fn order(&mut self, id: &str) -> String {
        let entry = ArenaEntry {
            arena: id.parse().unwrap(),
            password: self.password.clone(),
            team: None,
        };
        self.input(LobbyInput::Order(OrderId(0), Order::Join(entry)))
    }

    fn join_succeeds(&mut self) -> String {
        self.state = json!({"me": {"rank": 2}});
        self.input(LobbyInput::ArenaJoined(Ok(())))
    }

    fn withdrawal_succeeds(&mut self) -> String {
        self.state = json!({"me": {"rank": 2, "withdraw": true, "pauseDelay": 9}});
        self.input(LobbyInput::OutboxReply(Ok(())))
    }

    fn restarted(self) -> (Self, String) {
        let mut new = Self {
            bot: LobbyFixture::new(""),
            ..self
        };
        let calendar = new.calendar.clone();
        let actions = new.input(LobbyInput::Stored(Box::new(StoredState {
            calendar,
            ..StoredState::default()
        })));
        (new, actions)
    }

    fn reply(&self) -> LobbyInput {
        let mut arena = json!({
            "variant": "crazyhouse", "fullName": "Drops", "botsAllowed": true, "minutes": 120,
            "clock": {"limit": 30, "increment": 0}, "nbPlayers": 9,
        });
        match self
            .starts_at
            .checked_duration_since(self.bot.now)
            .filter(|wait| !wait.is_zero())
        {
            Some(wait) => arena["secondsToStart"] = wait.as_secs().into(),
            None => arena["secondsToFinish"] = 7000.into(),
        }
        for (key, value) in self.state.as_object().into_iter().flatten() {
            arena[key] = value.clone();
        }
        LobbyInput::ArenaRead(Ok(self
            .state
            .is_object()
            .then(|| from_value(arena).unwrap())))
    }

    /// The actions in words, with the answers to orders and without the reads and the lists.
    fn input(&mut self, input: LobbyInput) -> String {
        let mut words = Vec::new();
        for action in self.bot.step(input) {
            match action {
                LobbyAction::Send(LobbyRequest::Arena(_)) => words.push(self.input(self.reply())),
                LobbyAction::Send(LobbyRequest::GameList { .. }) => {}
                LobbyAction::SaveCalendar(calendar) => self.calendar = calendar,
                LobbyAction::Answer(_, outcome) => words.push(format!("{outcome:?}")),
                action => words.extend(in_words(action)),
            }
        }
        words.retain(|word| !word.is_empty());
        words.join(", ")
    }

    /// Lets at most `time` pass, until the lobby does something. Returns the seconds and the deed.
    fn wait(&mut self, time: Duration) -> (u64, String) {
        let start = self.bot.now;
        while let Some(wake) = self.bot.wake.filter(|&wake| wake <= start + time) {
            self.bot.now = wake;
            let actions = self.input(LobbyInput::Tick);
            if !actions.is_empty() {
                return ((wake - start).as_secs(), actions);
            }
        }
        self.bot.now = start + time;
        (time.as_secs(), String::new())
    }
}

fn refused() -> LobbyInput {
    let message = "No".to_owned();
    LobbyInput::ArenaJoined(Err(Error::Refused {
        message,
        limit: None,
    }))
}

fn with_clock(id: &str, limit: u32) -> Value {
    let mut challenge = challenge(id, id, "me");
    challenge["timeControl"] = json!({"type": "clock", "limit": limit, "increment": 0});
    challenge
}

#[test]
fn next_weeks_arena_is_joined_as_it_starts_even_after_a_restart() {
    let week = 7 * 24 * 60 * MINUTE;
    let mut arena = ArenaFixture::new("", week);
    assert!(arena.order("a").contains("Start(604801s)"));
    let (mut arena, actions) = arena.restarted();
    assert_eq!((actions.as_str(), arena.bot.used()), ("", 0));
    let (seconds, actions) = arena.wait(2 * week);
    assert!(
        (604_799..604_803).contains(&seconds) && actions == "join a",
        "{seconds} {actions}"
    );
}

#[test]
fn a_pause_withdraws_and_resuming_returns_after_the_servers_wait() {
    let mut arena = ArenaFixture::joined("");
    assert_eq!(arena.input(controls(true, &[])), "leave a");
    assert_eq!(arena.withdrawal_succeeds(), "forget a");
    assert_eq!(
        (arena.wait(10 * MINUTE).1.as_str(), arena.bot.used()),
        ("", 0)
    );
    assert_eq!(arena.input(controls(false, &[])), "");
    assert_eq!(arena.wait(MINUTE), (10, "join a".into()));
    assert_eq!(arena.input(refused()), "");
    assert_eq!(
        arena.wait(MINUTE),
        (12, "join a".into()),
        "a refused return is tried again"
    );
}

#[test]
fn a_join_that_crosses_a_pause_or_a_stop_is_withdrawn() {
    for input in [controls(true, &[]), LobbyInput::Stop] {
        let mut arena = ArenaFixture::new("", Duration::ZERO);
        arena.wait(5 * SECOND);
        arena.order("a");
        assert_eq!(arena.input(input), "");
        assert_eq!(arena.input(LobbyInput::Arenas(Vec::new())), "");
        assert!(arena.join_succeeds().ends_with("leave a"));
    }
}

#[test]
fn a_forfeit_is_followed_by_a_return() {
    let mut arena = ArenaFixture::joined("");
    arena.state = json!({"me": {"withdraw": true}});
    let finish = json!({"type": "gameFinish", "game": {"gameId": "g", "tournamentId": "a", "status": "noStart"}});
    assert_eq!(
        arena.input(LobbyInput::Event(from_value(finish).unwrap())),
        "join a"
    );
}

#[test]
fn a_refused_first_join_without_an_entry_code_is_tried_again_after_half_an_hour() {
    let mut arena = ArenaFixture::new("", MINUTE);
    arena.order("a");
    assert_eq!(arena.wait(2 * MINUTE).1, "join a");
    assert!(arena.input(refused()).ends_with("trying again in 30 min"));
    assert_eq!(arena.wait(100 * MINUTE), (1800, "join a".into()));
}

#[test]
fn joins_that_fail_on_the_way_spend_no_quota_and_are_reported_once() {
    let mut arena = ArenaFixture::new("", MINUTE);
    arena.order("a");
    let notices = (0..8).map(|_| {
        assert_eq!(arena.wait(2 * MINUTE).1, "join a");
        arena.input(LobbyInput::ArenaJoined(Err(Error::Server(502))))
    });
    assert_eq!(notices.filter(|it| it.ends_with("still trying")).count(), 1);
}

#[test]
fn an_unmet_condition_fails_the_order_but_a_scheduled_arena_only_at_its_start() {
    let unmet = json!({"verdicts": {"accepted": false, "list": [
        {"condition": "Bot players are allowed", "verdict": "ok"},
        {"condition": "Rated 2500", "verdict": "Too low"},
    ]}});
    let mut arena = ArenaFixture::new("", 60 * MINUTE);
    arena.order("a");
    arena.state = unmet;
    assert!(arena.order("b").contains("Rated 2500"));
    let (seconds, notice) = arena.wait(90 * MINUTE);
    assert!(seconds >= 3600 && notice.starts_with("notify cannot join Drops (a)"));
}

#[test]
fn a_withdrawal_on_command_is_repeated_after_a_passing_fault() {
    let mut arena = ArenaFixture::joined("");
    arena.input(LobbyInput::Order(
        OrderId(1),
        Order::Leave("a".parse().unwrap()),
    ));
    assert!(
        arena
            .input(LobbyInput::OrderSent(Err(Error::Server(502))))
            .ends_with("leave a")
    );
}

#[test]
fn a_waiting_match_gets_the_next_slot_before_the_queue() {
    let mut bot = LobbyFixture::new("challenge.concurrency = 1");
    bot.event("challenge", challenge("a", "ann", "me"));
    bot.started("a", "ann");
    assert_eq!(bot.event("challenge", challenge("b", "bob", "me")), "");
    let order = ChallengeOrder {
        user: "cy".parse().unwrap(),
        clock: (60, 0),
        rated: false,
        color: None,
        needs_slot: true,
    };
    bot.step(LobbyInput::Order(OrderId(1), Order::Challenge(order)));
    assert!(!bot.ended("a", GameExit::Finished).contains("accept b"));
    // The match's command has gone, so the slot is given up.
    bot.now += 11 * SECOND;
    assert!(bot.input(LobbyInput::Tick).contains("accept b"));
}

#[test]
fn a_first_join_with_a_refused_entry_code_is_reported_and_never_repeated() {
    let mut arena = ArenaFixture::new("", MINUTE);
    arena.password = Some("wrong".to_owned());
    arena.order("a");
    assert_eq!(arena.wait(2 * MINUTE).1, "join a");
    assert_eq!(
        arena.input(refused()),
        "notify cannot join Drops (a): refused: No"
    );
    assert_eq!(arena.wait(100 * MINUTE).1, "");
    assert!(arena.calendar.arenas.is_empty() && arena.bot.used() == 0);
}

#[test]
fn the_fifth_first_join_of_an_hour_waits_even_after_a_restart_and_holds_no_slot() {
    let mut arena = ArenaFixture::new("", Duration::ZERO);
    for id in ["a", "b", "c", "d"] {
        assert_eq!(arena.order(id), format!("join {id}"));
        assert!(arena.input(refused()).starts_with("Failed"));
    }
    let (mut arena, _) = arena.restarted();
    assert!(arena.order("e").contains("Quota(3601s)"));
    assert_eq!(arena.bot.used(), 0);
    assert_eq!(arena.wait(90 * MINUTE), (3601, "join e".into()));
}

#[test]
fn a_lost_reply_is_settled_by_reading_the_arena() {
    let mut arena = ArenaFixture::new("", Duration::ZERO);
    arena.order("a");
    arena.state = json!({"me": {"rank": 1}});
    assert_eq!(
        arena.input(LobbyInput::ArenaJoined(Err(Error::TimedOut))),
        ""
    );
    assert!(arena.wait(MINUTE).1.ends_with("delay: None }"));
}

#[test]
fn an_arena_ends_with_word_of_its_result_or_its_cancellation() {
    for (state, word) in [
        (
            json!({"isFinished": true, "me": {"rank": 2}}),
            "Drops (a) is over: rank 2 of 9",
        ),
        (Value::Null, "cannot join Drops (a): it has been cancelled"),
    ] {
        let mut arena = ArenaFixture::joined("");
        arena.state = state;
        assert_eq!(arena.wait(2 * MINUTE).1, format!("notify {word}, forget a"));
        assert!(arena.calendar.arenas.is_empty() && arena.bot.used() == 0);
    }
}

#[test]
fn an_arena_that_is_left_on_command_is_not_joined_again() {
    let mut arena = ArenaFixture::joined("");
    arena.input(LobbyInput::Order(
        OrderId(1),
        Order::Leave("a".parse().unwrap()),
    ));
    arena.state = json!({"me": {"withdraw": true}});
    assert_eq!(
        arena.input(LobbyInput::OrderSent(Ok(dropmate_lichess::Reply::Done))),
        "forget a, Done"
    );
    assert_eq!(arena.wait(10 * MINUTE).1, "");
    assert!(arena.calendar.arenas.is_empty() && arena.bot.used() == 0);
}

#[test]
fn a_running_arena_holds_one_slot_with_or_without_a_game() {
    let mut arena = ArenaFixture::joined(
        "challenge.concurrency = 1\nmatchmaking = { enabled = true, idle_time = 1 }",
    );
    assert_eq!(arena.bot.event("challenge", with_clock("ann", 600)), "");
    assert_eq!(arena.wait(10 * MINUTE), (90, "decline ann later".into()));
    assert_eq!(
        (arena.wait(10 * MINUTE).1.as_str(), arena.bot.used()),
        ("", 1)
    );
    arena
        .bot
        .event("gameStart", json!({"gameId": "g", "tournamentId": "a"}));
    assert_eq!(arena.bot.used(), 1);
}

#[test]
fn a_running_arena_keeps_its_share_of_the_request_budget() {
    let mut arena = ArenaFixture::joined("challenge.concurrency = 9");
    assert_eq!(
        arena.bot.event("challenge", with_clock("ann", 30)),
        "accept ann"
    );
    assert_eq!(arena.bot.event("challenge", with_clock("bob", 30)), "");
    let paired = arena
        .bot
        .event("gameStart", json!({"gameId": "g", "tournamentId": "a"}));
    assert!(!paired.contains("accept bob"), "{paired}");
}

#[test]
fn no_game_is_begun_that_could_run_into_the_start() {
    let mut arena = ArenaFixture::new(
        "matchmaking = { enabled = true, idle_time = 1 }",
        10 * MINUTE,
    );
    arena.order("a");
    assert_eq!(arena.wait(MINUTE).1, "", "matchmaking's 3+2 is too long");
    let order = ChallengeOrder {
        user: "cy".parse().unwrap(),
        clock: (300, 0),
        rated: false,
        color: None,
        needs_slot: false,
    };
    assert_eq!(
        arena.input(LobbyInput::Order(OrderId(1), Order::Challenge(order))),
        "NotSent(ArenaStart)"
    );
    assert_eq!(
        arena.bot.event("challenge", with_clock("ann", 300)),
        "decline ann later"
    );
    assert_eq!(
        arena.bot.event("challenge", with_clock("bob", 180)),
        "accept bob"
    );
}
