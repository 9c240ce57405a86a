//! `dropmate stats` and the page's history, on a large archive.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use dropmate::bot::scoresheet::{MoveNote, Participant, Scoresheet};
use dropmate::engine::Level;
use dropmate::engine::Score;
use dropmate::lichess::{Status, TimeControl};
use dropmate::rules::{Color, Game, Position, RuleSet};
use dropmate::store::pgn;
use serde_json::Value;

use crate::harness::{Home, poll, sandbox};
use crate::support::report;

const BOUND: Duration = Duration::from_secs(1);
/// 100,000 games then span a year.
const GAME_GAP: Duration = Duration::from_secs(315);
const PLIES: usize = 70;
const OPPONENTS: u32 = 5000;
const REPEATS: usize = 5;

pub async fn run(games: usize) -> bool {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let mut archive = Generator {
        random: fastrand::Rng::with_seed(1),
        start: SystemTime::now() - GAME_GAP * (games as u32 + 2),
        rating: 2000,
        count: 0,
    };
    let bytes: usize = (0..games).map(|_| archive.add_game(&home.state(""))).sum();
    println!("       {games} games in {} MB of PGN", bytes / 1_000_000);

    let (first, counted) = stats(&home, &[]).await;
    let index = home.state("index.sqlite");
    let size = fs::metadata(index).expect("an index").len() / 1_000_000;
    let mut met = report(
        counted == games,
        format_args!("first run: {first:.2?}, {counted} games, an index of {size} MB"),
    );
    for filters in [
        &[][..],
        &["--since", "30d", "--bots"],
        &["--opponent", "player1"],
    ] {
        let mut times = Vec::new();
        for _ in 0..REPEATS {
            times.push(stats(&home, filters).await.0);
        }
        times.sort();
        let (median, slowest) = (times[REPEATS / 2], times[REPEATS - 1]);
        met &= report(
            slowest < BOUND,
            format_args!("later runs {filters:?}: median {median:.2?}, slowest {slowest:.2?}"),
        );
    }
    archive.add_game(&home.state(""));
    let (time, counted) = stats(&home, &[]).await;
    met &= report(
        time < BOUND && counted == games + 1,
        format_args!("after one more game: {time:.2?}"),
    );
    met & page(home).await
}

/// How long it takes, and how many games it counts.
async fn stats(home: &Home, filters: &[&str]) -> (Duration, usize) {
    let began = Instant::now();
    let mut process = home.spawn(&[&["stats", "--json"], filters].concat());
    // On a slow disk the first run outlasts the patience of `exit`, but not between two tenths.
    while process.is_running() {
        let said = process.text();
        poll("progress", || {
            (!process.is_running() || process.text() != said).then_some(())
        })
        .await;
    }
    let (time, output) = (began.elapsed(), process.exit().await);
    let json: Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
    (
        time,
        json["score"]["games"].as_u64().expect("a count") as usize,
    )
}

async fn page(home: Home) -> bool {
    let bot = home
        .env("DROPMATE_STATUS__LISTEN", "127.0.0.1:0")
        .spawn(&["run"]);
    let line = bot.line_with("page is at").await;
    let url = line.rsplit(' ').next().expect("an address");
    let client = reqwest::Client::builder()
        .no_proxy()
        .build()
        .expect("a client");
    let mut met = true;
    for path in [
        "history",
        "history?page=99999",
        "history?opponent=player12",
        "history?losses=true",
        "rating",
    ] {
        let began = Instant::now();
        let response = client.get(format!("{url}{path}")).send().await;
        let answered = response.is_ok_and(|response| response.status().is_success());
        let time = began.elapsed();
        met &= report(
            answered && time < BOUND,
            format_args!("GET /{path}: {time:.2?}"),
        );
    }
    met
}

/// Random games, with the clocks and evaluations that real ones have.
struct Generator {
    random: fastrand::Rng,
    start: SystemTime,
    rating: i32,
    count: u32,
}

impl Generator {
    /// Names the file as the bot does, without its wait for the disk. Returns the file's size.
    fn add_game(&mut self, state: &Path) -> usize {
        let game = self.next_game();
        let start = jiff::Timestamp::try_from(game.created_at).expect("a date");
        let month = state.join(start.strftime("games/%Y-%m").to_string());
        let name = format!("{}_{}.pgn", start.strftime("%Y-%m-%d_%H%M%S"), game.id);
        let text = pgn::write(&game, "https://lichess.org");
        (fs::create_dir_all(&month).and_then(|()| fs::write(month.join(name), &text)))
            .expect("a writable home");
        text.len()
    }

    fn next_game(&mut self) -> Scoresheet {
        let random = &mut self.random;
        let our_color = Color::ALL[random.usize(..2)];
        let (mut game, mut notes) = (Game::new(Position::start(RuleSet::Lichess)), Vec::new());
        while notes.len() < PLIES && game.outcome().is_none() {
            let ours = game.position().turn() == our_color;
            let moves = game.position().legal_moves();
            game.play(moves[random.usize(..moves.len())])
                .expect("a legal move");
            notes.push(MoveNote {
                clock: Some(Duration::from_millis(random.u64(..60_000))),
                eval: ours.then(|| Score::Centipawns(random.i32(-900..900))),
                depth: ours.then_some(14),
                ..MoveNote::default()
            });
        }
        let won = random.i32(1500..2500) > self.rating;
        let change = if won { 6 } else { -6 };
        let player = |name: String, is_bot: bool, rating, change| Participant {
            name,
            title: is_bot.then(|| "BOT".into()),
            rating: Some(rating),
            rating_diff: Some(change),
        };
        let number = random.u32(..OPPONENTS);
        let mut players = [
            player("Dropmate".into(), true, self.rating, change),
            player(
                format!("Player{number}"),
                number < OPPONENTS / 2,
                2000,
                -change,
            ),
        ];
        players.rotate_left(usize::from(our_color == Color::Black));
        let [white, black] = players;
        self.rating += change;
        self.start += GAME_GAP;
        self.count += 1;
        Scoresheet {
            id: format!("{:08x}", self.count.reverse_bits())
                .parse()
                .expect("an id"),
            white,
            black,
            our_color,
            rated: true,
            arena: None,
            time_control: TimeControl::Clock {
                limit: Duration::from_secs(60 * random.u64(1..=10)),
                increment: Duration::from_secs(1),
            },
            created_at: self.start,
            ended_at: Some(self.start + Duration::from_secs(random.u64(30..300))),
            level: Level::FULL,
            lowest_level: Level::FULL,
            level_since: 0,
            is_auto_level: false,
            hints: 0,
            takebacks: 0,
            game: Arc::new(game),
            notes: Arc::new(notes),
            status: Status::Resign,
            winner: Some(if won { our_color } else { !our_color }),
            chat: Arc::default(),
            study: None,
        }
    }
}
