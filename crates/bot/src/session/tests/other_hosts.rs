//! Notifications and block lists.

use super::*;
use crate::policy::block_list::ParsedBlockList;
use dropmate_core::rules::Color;

const MINUTE: Duration = Duration::from_secs(60);
const WEBHOOK: &str = "notify.url = 'https://example.invalid/hook'";
const LIST: &str = "https://example.invalid/list";

impl SessionFixture {
    fn notifying(toml: &str) -> Self {
        Self::with(&format!("{WEBHOOK}\n{toml}")).log_in(Some(Vec::new()))
    }

    fn posted(&mut self) -> Option<String> {
        self.take(|action| match action {
            Action::Notify(_, text) => Some(text.clone()),
            _ => None,
        })
    }

    /// All messages that are waiting, for a receiver that takes them.
    fn messages(&mut self) -> Vec<String> {
        let next = || {
            self.pass(SECOND);
            let text = self.posted()?;
            self.input(Input::Notified(Ok(())));
            Some(text)
        };
        std::iter::from_fn(next).collect()
    }

    fn finish(&mut self, status: Status, has_won: bool, lowest_level: u8) {
        let game = finished_game();
        let winner: Color = if has_won {
            game.our_color
        } else {
            !game.our_color
        };
        let game = Scoresheet {
            status,
            winner: Some(winner),
            lowest_level: Level::new(lowest_level).unwrap(),
            ..game
        };
        self.session.cx.count_game(&Arc::new(game));
        self.input(Input::Tick);
    }

    fn list_fetched(&mut self, text: &str) {
        let url = self.take(|action| {
            matches!(action, Action::FetchBlockList(url) if url == LIST).then_some(LIST)
        });
        let list = ParsedBlockList::parse(text).map_err(str::to_owned);
        self.input(Input::BlockList(url.expect("the request").to_owned(), list));
    }

    fn blocks(&self, user: &str) -> bool {
        self.session
            .block_lists
            .copies
            .contains(&user.parse().unwrap())
    }
}

#[test]
fn a_loss_on_time_and_a_losing_streak_at_full_strength_are_reported() {
    let mut bot = SessionFixture::notifying("");
    bot.finish(Status::OutOfTime, true, 8);
    bot.finish(Status::OutOfTime, false, 8);
    let messages = bot.messages();
    assert!(
        matches!(&messages[..], [text] if text.starts_with("us: lost on time against")),
        "{messages:?}"
    );
    bot.finish(Status::Mate, true, 8);
    for level in [8, 8, 3, 3] {
        bot.finish(Status::Mate, false, level);
    }
    assert_eq!(bot.messages(), [""; 0]);
    (0..10).for_each(|_| bot.finish(Status::Mate, false, 8));
    let lengths = Vec::from_iter(
        bot.messages()
            .iter()
            .map(|text| text.split(' ').nth(2).unwrap().to_owned()),
    );
    assert_eq!(lengths, ["3", "6", "12"]);
}

#[test]
fn only_the_chosen_events_are_sent() {
    let mut bot = SessionFixture::notifying("notify.events = ['losing_streak']");
    (0..3).for_each(|_| bot.finish(Status::OutOfTime, false, 8));
    assert!(matches!(&bot.messages()[..], [text] if text.contains("in a row")));
}

#[test]
fn five_minutes_offline_are_reported_once_and_so_is_the_return() {
    let mut bot = SessionFixture::with(WEBHOOK);
    bot.pass(5 * MINUTE - 2 * SECOND);
    assert_eq!(bot.messages(), [""; 0]);
    bot.pass(20 * MINUTE + SECOND);
    assert_eq!(bot.messages(), ["dropmate: offline for 5 minutes"]);
    assert_eq!(
        bot.log_in(Some(Vec::new())).messages(),
        ["us: back online after 25 minutes"]
    );
}

#[test]
fn each_day_gets_one_line_at_midnight() {
    let mut bot = SessionFixture::notifying("notify.events = ['daily']");
    bot.finish(Status::Mate, true, 8);
    for expected in [
        "1 won, 0 drawn and 0 lost in the last 16 h",
        "0 won, 0 drawn and 0 lost in the last 24 h",
    ] {
        bot.now.wall_clock += crate::unix_time::until(
            (crate::unix_time::seconds(bot.now.wall_clock) / 86_400 + 1) * 86_400 - 5,
            bot.now.wall_clock,
        );
        assert_eq!(bot.messages(), [""; 0]);
        bot.pass(5 * SECOND);
        assert_eq!(bot.messages(), [format!("us: {expected}")]);
    }
}

#[test]
fn a_receiver_that_is_down_costs_a_bounded_queue_and_few_requests() {
    let mut bot = SessionFixture::notifying("notify.events = ['loss_on_time']");
    let mut attempts = 0;
    for _ in 0..100 {
        bot.finish(Status::OutOfTime, false, 8);
        if bot.posted().is_some() {
            attempts += 1;
            bot.input(Input::Notified(Err(Error::Server(503))));
        }
        bot.pass(10 * SECOND);
    }
    assert!((8..=11).contains(&attempts), "{attempts}");
    bot.pass(5 * MINUTE);
    assert_eq!(bot.messages().len(), 20);
}

#[test]
fn a_refused_token_is_reported_before_the_exit_which_waits_only_so_long() {
    for is_answered in [true, false] {
        let mut bot = SessionFixture::with(WEBHOOK);
        bot.reply(&Request::Account, unauthorized());
        assert!(bot.posted().unwrap().contains("does not accept the token"));
        assert_eq!(bot.exit(), None);
        if is_answered {
            bot.input(Input::Notified(Ok(())));
        } else {
            bot.pass(10 * SECOND);
        }
        assert_eq!(bot.exit(), Some(false));
    }
}

#[test]
fn a_block_list_is_read_every_hour_and_keeps_its_last_good_copy() {
    let mut bot = SessionFixture::with(&format!("challenge.block_list_urls = ['{LIST}']"));
    bot.list_fetched("ann");
    let mut bot = bot.log_in(Some(Vec::new()));
    assert!(bot.job("SaveBlockLists").is_some());
    bot.pass(60 * MINUTE);
    bot.list_fetched("<html>");
    assert!(bot.blocks("ann"));
    bot.pass(MINUTE);
    bot.list_fetched("bob");
    assert!(bot.blocks("bob") && !bot.blocks("ann"));
    bot.input(Input::Reload(Arc::new(Settings::with(""))));
    assert!(!bot.blocks("bob"));
}
