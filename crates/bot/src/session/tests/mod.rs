//! The session on a made-up clock, with a server and a disk that answer when the test says so.

mod other_hosts;

use std::time::SystemTime;

use serde_json::{Value, from_value, json};

use super::*;
use crate::policy::orders::{ChallengeOrder, Order, OrderId};
use crate::scoresheet::{Scoresheet, StudyOutcome, finished_game};
use dropmate_core::engine::Level;
use dropmate_lichess::Status;

const SECOND: Duration = Duration::from_secs(1);
const GAME: &str = "abcd1234";

struct SessionFixture {
    session: Session,
    now: Now,
    /// Actions that no test has taken yet.
    actions: Vec<Action>,
    events: CallId,
}

impl SessionFixture {
    fn new() -> Self {
        Self::with("")
    }

    fn with(toml: &str) -> Self {
        let now = Now {
            instant: Instant::now(),
            wall_clock: SystemTime::UNIX_EPOCH + 1_800_000_000 * SECOND,
        };
        let settings = Arc::new(Settings::with(&format!(
            "state.directory = '/state'\nchat.turning_point = false\n{toml}"
        )));
        let setups = Arc::new(|_: &GameId| GameSetup::default());
        let session = Session::new(settings, Timings::default(), setups, 1, now);
        let mut bot = Self {
            session,
            now,
            actions: Vec::new(),
            events: 0,
        };
        bot.input(Input::Tick);
        bot
    }

    /// Logged in and connected. Without a `journal`, the disk has yet to give it.
    fn online(journal: Option<Vec<Scoresheet>>) -> Self {
        Self::new().log_in(journal)
    }

    fn log_in(self, journal: Option<Vec<Scoresheet>>) -> Self {
        let mut bot = self;
        bot.reply(&Request::Account, Ok(account()));
        let scopes = from_value(json!({"scopes": "bot:play"})).unwrap();
        bot.reply(&Request::TokenInfo, Ok(Reply::TokenInfo(scopes)));
        for job in ["Open", "Lock"] {
            bot.disk(job, Ok(StoreReply::Done));
        }
        bot.disk("LoadState", Ok(StoreReply::State(Default::default())));
        bot.input(Input::BookRead);
        bot.input(Input::Controls(Controls::default()));
        match journal {
            Some(games) => bot.journal(games),
            None => bot.pass(READ_WAIT),
        }
        bot.events = bot.reply(&Request::EventStream, Ok(Reply::Done));
        bot
    }

    fn input(&mut self, input: Input) {
        self.session.handle(self.now, input);
        self.actions
            .extend(std::iter::from_fn(|| self.session.poll_action()));
    }

    fn pass(&mut self, time: Duration) {
        let end = self.now.instant + time;
        while self.now.instant < end {
            let next = self.session.poll_timeout().map_or(end, |at| at.min(end));
            assert!(next > self.now.instant, "a deadline has been missed");
            self.now.wall_clock += next - self.now.instant;
            self.now.instant = next;
            self.input(Input::Tick);
            self.input(Input::Stream(self.events, StreamItem::KeepAlive));
        }
    }

    fn take<T>(&mut self, find: impl Fn(&Action) -> Option<T>) -> Option<T> {
        let index = self
            .actions
            .iter()
            .position(|action| find(action).is_some())?;
        find(&self.actions.remove(index))
    }

    fn sent(&mut self, wanted: &Request) -> Option<CallId> {
        self.take(|action| match action {
            Action::Send { call, request, .. } => (request == wanted).then_some(*call),
            _ => None,
        })
    }

    #[track_caller]
    fn reply(&mut self, request: &Request, reply: Result<Reply, Error>) -> CallId {
        let call = self.sent(request).expect("the request");
        self.input(Input::Reply(call, reply));
        call
    }

    /// The first job for the disk whose name begins like this.
    fn job(&mut self, name: &str) -> Option<(CallId, StoreRequest)> {
        self.take(|action| match action {
            Action::Store(call, job) => format!("{job:?}")
                .starts_with(name)
                .then(|| (*call, job.clone())),
            _ => None,
        })
    }

    #[track_caller]
    fn disk(&mut self, name: &str, reply: Result<StoreReply, String>) -> StoreRequest {
        let (call, job) = self.job(name).expect("the job");
        self.input(Input::Stored(call, reply));
        job
    }

    fn journal(&mut self, games: Vec<Scoresheet>) {
        let entries = games.into_iter().map(|game| (game.id.clone(), Some(game)));
        self.disk("LoadJournal", Ok(StoreReply::Journal(entries.collect())));
    }

    /// Lets every write to the journal succeed.
    fn write_journal(&mut self) {
        while let Some((call, _)) = self
            .job("AddToJournal")
            .or_else(|| self.job("SaveToJournal"))
        {
            self.input(Input::Stored(call, Ok(StoreReply::Done)));
        }
    }

    /// Starts a casual game against a person, with no clock. Returns its stream.
    fn play(&mut self) -> CallId {
        self.play_game(GAME)
    }

    fn play_game(&mut self, id: &str) -> CallId {
        let event = from_value(json!({"type": "gameStart", "game": {"gameId": id}}));
        self.input(Input::Stream(
            self.events,
            StreamItem::Event(event.unwrap()),
        ));
        let stream = self.reply(&Request::GameStream(id.parse().unwrap()), Ok(Reply::Done));
        let full = json!({
            "type": "gameFull", "variant": "crazyhouse", "state": state("started"),
            "white": {"id": "us"}, "black": {"id": "ann"},
        });
        self.line(stream, full);
        stream
    }

    fn line(&mut self, stream: CallId, line: Value) {
        self.input(Input::Stream(
            stream,
            StreamItem::Game(from_value(line).unwrap()),
        ));
    }

    fn has_learnt(&mut self) -> bool {
        self.take(|action| matches!(action, Action::Learn(_)).then_some(()))
            .is_some()
    }

    fn exit(&mut self) -> Option<bool> {
        self.take(|action| match action {
            Action::Exit(outcome) => Some(outcome.is_ok()),
            _ => None,
        })
    }
}

fn account() -> Reply {
    let account = json!({"id": "us", "title": "BOT", "profile": {"bio": "Hello"}});
    Reply::Account(from_value(account).unwrap())
}

fn state(status: &str) -> Value {
    json!({"type": "gameState", "moves": "e2e4 d7d5 e4d5", "wtime": 9000, "btime": 9000, "status": status})
}

fn running_game(level: u8, lowest_level: u8) -> Scoresheet {
    Scoresheet {
        status: Status::Started,
        winner: None,
        level: Level::new(level).unwrap(),
        lowest_level: Level::new(lowest_level).unwrap(),
        takebacks: 2,
        ..finished_game()
    }
}

fn unauthorized() -> Result<Reply, Error> {
    Err(Error::Unauthorized("No such token".to_owned()))
}

#[test]
fn an_idle_bot_exits_within_a_minute_of_losing_its_token() {
    let mut bot = SessionFixture::online(Some(Vec::new()));
    let mut seconds = 0;
    while bot.exit() != Some(false) {
        bot.pass(SECOND);
        seconds += 1;
        assert!(seconds < 60);
        for request in [Request::Playing, Request::Account] {
            (bot.sent(&request)).inspect(|&call| bot.input(Input::Reply(call, unauthorized())));
        }
    }
}

#[test]
fn a_failing_bot_sleeps_while_its_last_notification_hangs() {
    let mut bot =
        SessionFixture::with("notify.url = 'https://hook.invalid/a'").log_in(Some(Vec::new()));
    bot.play();
    let error = BotError::refusal(&unauthorized().unwrap_err(), "https://server.invalid");
    bot.session.exit(Err(error.unwrap()));
    // `pass` fails on a deadline that stays overdue.
    bot.pass(60 * SECOND);
    assert!(bot.session.inbox.is_empty());
    assert_eq!(bot.exit(), Some(false));
}

#[test]
fn a_panic_restarts_its_own_game_and_no_other() {
    let mut bot = SessionFixture::online(Some(Vec::new()));
    let (broken, sound) = (bot.play(), bot.play_game("efgh5678"));
    let id: GameId = GAME.parse().unwrap();
    (bot.session.inbox).push_back(Routed::Game(id.clone(), GameInput::Panic));
    bot.pass(10 * SECOND);
    let mut is_closed = |stream| {
        bot.take(|action| matches!(action, Action::Close(call) if *call == stream).then_some(()))
            .is_some()
    };
    assert_eq!((is_closed(broken), is_closed(sound)), (true, false));
    assert!(bot.sent(&Request::GameStream(id)).is_some());
}

#[test]
fn a_study_that_ends_before_login_reaches_the_archive() {
    let mut bot = SessionFixture::new();
    bot.input(Input::Studied(
        GAME.parse().unwrap(),
        StudyOutcome::Unchanged,
    ));
    assert!(bot.job("AddStudy").is_none());
    assert!(bot.log_in(Some(Vec::new())).job("AddStudy").is_some());
}

#[test]
fn a_slow_disk_is_an_archive_error_only_until_it_answers() {
    let mut bot = SessionFixture::online(Some(Vec::new()));
    let stream = bot.play();
    bot.line(stream, state("draw"));
    bot.write_journal();
    bot.disk("Archive", Ok(StoreReply::Done));
    bot.pass(31 * SECOND);
    assert!(bot.session.snapshot().archive_error.is_some());
    bot.disk("RemoveFromJournal", Ok(StoreReply::Done));
    assert_eq!(bot.session.snapshot().archive_error, None);
}

#[test]
fn a_401_that_the_account_does_not_confirm_ends_nothing() {
    let mut bot = SessionFixture::online(Some(Vec::new()));
    bot.pass(50 * SECOND);
    bot.reply(&Request::Playing, unauthorized());
    for reply in [
        unauthorized(),
        Err(Error::TimedOut),
        unauthorized(),
        Ok(account()),
    ] {
        bot.pass(15 * SECOND);
        bot.reply(&Request::Account, reply);
    }
    bot.pass(600 * SECOND);
    assert_eq!((bot.sent(&Request::Account), bot.exit()), (None, None));
}

#[test]
fn a_game_leaves_the_journal_only_once_the_archive_has_it() {
    let mut bot = SessionFixture::online(Some(Vec::new()));
    let stream = bot.play();
    bot.line(stream, state("draw"));
    bot.write_journal();
    assert!(bot.has_learnt());
    bot.disk("Archive", Err("the disk is full".to_owned()));
    bot.write_journal();
    assert_eq!(
        bot.session.snapshot().archive_error.unwrap(),
        "the disk is full"
    );
    assert!(bot.job("RemoveFromJournal").is_none() && bot.job("Archive").is_none());

    bot.pass(5 * SECOND);
    bot.disk("Archive", Ok(StoreReply::Done));
    bot.disk("RemoveFromJournal", Ok(StoreReply::Done));
    let snapshot = bot.session.snapshot();
    assert_eq!((snapshot.archive_error, snapshot.counters.drawn), (None, 1));
    assert!(bot.session.records.is_idle());
}

#[test]
fn a_game_whose_stream_never_opened_is_fetched_by_the_next_run() {
    let (mut bot, id) = (
        SessionFixture::online(Some(Vec::new())),
        GAME.parse::<GameId>().unwrap(),
    );
    let event = from_value(json!({"type": "gameStart", "game": {"gameId": GAME}})).unwrap();
    bot.input(Input::Stream(bot.events, StreamItem::Event(event)));
    let job = bot.disk("AddToJournal", Ok(StoreReply::Done));
    assert!(matches!(job, StoreRequest::AddToJournal(noted) if noted == id));

    let mut next = SessionFixture::online(None);
    next.disk(
        "LoadJournal",
        Ok(StoreReply::Journal(vec![(id.clone(), None)])),
    );
    next.pass(5 * SECOND);
    let game = json!({"id": GAME, "variant": "atomic", "createdAt": 1, "status": "started", "players": {}});
    next.reply(
        &Request::ExportGame(id),
        Ok(Reply::Game(from_value(game).unwrap())),
    );
    next.disk("RemoveFromJournal", Ok(StoreReply::Done));
}

#[test]
fn a_resumed_game_keeps_what_was_settled_and_is_not_studied_after_a_lower_level() {
    for (level, lowest_level, is_late) in [
        (3, 3, false),
        (3, 2, true),
        (8, 3, false),
        (8, 3, true),
        (8, 8, true),
    ] {
        let journal = vec![running_game(level, lowest_level)];
        let mut bot = SessionFixture::online(Some(journal.clone()).filter(|_| !is_late));
        let stream = bot.play();
        if is_late {
            assert!(
                bot.job("SaveToJournal").is_none(),
                "it would overwrite the entry"
            );
            bot.journal(journal);
        }
        let game = Arc::clone(&bot.session.snapshot().games[0]);
        assert_eq!(
            (game.level.get(), game.lowest_level.get(), game.takebacks),
            (level, lowest_level, 2)
        );
        bot.line(stream, state("draw"));
        assert_eq!(bot.has_learnt(), lowest_level == 8);
    }
}

#[test]
fn a_game_that_ends_before_the_journal_is_read_waits_for_it() {
    let mut bot = SessionFixture::online(None);
    let stream = bot.play();
    bot.line(stream, state("draw"));
    assert!(!bot.has_learnt() && bot.job("Archive").is_none());
    bot.journal(vec![running_game(8, 3)]);
    bot.write_journal();
    let StoreRequest::Archive(game) = bot.disk("Archive", Ok(StoreReply::Done)) else {
        unreachable!()
    };
    assert!(game.notes[2].eval.is_some() && !bot.has_learnt());
}

#[test]
fn a_state_file_that_cannot_be_saved_is_saved_once_there_is_room() {
    let mut bot = SessionFixture::online(Some(Vec::new()));
    let stream = bot.play();
    bot.line(
        stream,
        json!({"type": "chatLine", "username": "ann", "text": "!level easy"}),
    );
    let failed = bot.disk("SaveLevels", Err("the disk is full".to_owned()));
    bot.pass(5 * SECOND);
    let retried = bot.disk("SaveLevels", Ok(StoreReply::Done));
    assert_eq!(format!("{failed:?}"), format!("{retried:?}"));
}

#[test]
fn an_order_is_refused_by_a_bot_that_would_not_play_its_game() {
    let mut stopping = SessionFixture::online(Some(Vec::new()));
    stopping.input(Input::Stop);
    for (mut bot, obstacle) in [
        (SessionFixture::new(), Obstacle::Offline),
        (stopping, Obstacle::Stopping),
    ] {
        let order = ChallengeOrder {
            user: "ann".parse().unwrap(),
            clock: (60, 0),
            rated: true,
            color: None,
            needs_slot: false,
        };
        let request = Request::CreateChallenge(order.user.clone(), order.terms());
        bot.input(Input::Order(OrderId(1), Order::Challenge(order)));
        let answer = bot.take(|action| match action {
            Action::Answer(_, outcome) => Some(outcome.clone()),
            _ => None,
        });
        assert_eq!(answer, Some(OrderOutcome::NotSent(obstacle)));
        assert_eq!(bot.sent(&request), None);
    }
}
