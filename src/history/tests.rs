use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::bot::scoresheet::finished_game;
use crate::bot::scoresheet::{GameArena, GameResult, Scoresheet};
use crate::lichess::Status;
use crate::settings::Settings;
use crate::store::pgn;

/// A won game that starts and ends this many minutes after 2027-01-15 08:00.
fn game(id: &str, start: u64, end: u64) -> Scoresheet {
    let game = finished_game();
    let after = |minutes| game.created_at + Duration::from_secs(60 * minutes);
    Scoresheet {
        id: id.parse().unwrap(),
        created_at: after(start),
        ended_at: Some(after(end)),
        ..game.clone()
    }
}

struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Home(TempDir::new().unwrap())
    }

    fn index_file(&self) -> PathBuf {
        self.0.path().join("state").join(INDEX_FILE)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join("games").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn save(&self, name: &str, game: &Scoresheet) -> PathBuf {
        self.write(name, pgn::write(game, ""))
    }

    fn history(&self) -> GameHistory {
        let mut settings = Settings::with("");
        settings.state_directory = Some(self.0.path().join("state"));
        settings.archive_directory = Some(self.0.path().join("games"));
        GameHistory::of(&settings)
    }

    /// The ids that a new process lists, and how many files it reads for that.
    fn list(&self) -> (String, usize) {
        let mut read = 0;
        let games = self.history().read(|done, _| read = done, all).unwrap();
        (ids(&games), read)
    }
}

fn all(index: &Index) -> rusqlite::Result<Vec<IndexedGame>> {
    matching(index, &Filter::default())
}

fn matching(index: &Index, filter: &Filter) -> rusqlite::Result<Vec<IndexedGame>> {
    let mut games = Vec::new();
    index.visit(filter, 0..u32::MAX, |game| games.push(game))?;
    Ok(games)
}

fn games(history: &mut GameHistory) -> Vec<IndexedGame> {
    history.read(|_, _| {}, all).unwrap()
}

fn ids(games: &[IndexedGame]) -> String {
    Vec::from_iter(games.iter().map(|game| game.id.as_str())).join(" ")
}

#[test]
fn the_index_follows_the_files_and_reads_only_those_that_changed() {
    let home = Home::new();
    assert_eq!(home.list(), (String::new(), 0));
    home.save("2027-01/long.pgn", &game("long", 0, 90));
    let short = home.save("2027-01/short.pgn", &game("short", 10, 20));
    assert_eq!(home.list(), ("long short".into(), 2), "by their end");
    assert_eq!(home.list(), ("long short".into(), 0));

    home.save("2026-12/late.pgn", &game("late", 5, 50));
    assert_eq!(home.list(), ("long late short".into(), 1));

    // In place and to the same size, so that only the time tells.
    home.save("2027-01/short.pgn", &game("short", 10, 99));
    let file = fs::File::options().write(true).open(&short).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(home.list(), ("short long late".into(), 1));

    fs::remove_dir_all(short.parent().unwrap()).unwrap();
    assert_eq!(home.list(), ("late".into(), 0));
}

#[test]
fn a_process_that_keeps_running_sees_new_files_and_survives_a_lost_index() {
    let home = Home::new();
    let mut history = home.history();
    let month = home
        .save("2027-01/a.pgn", &game("a", 0, 1))
        .with_file_name("");
    let age_folders = || {
        for folder in [&month, month.parent().unwrap()] {
            let folder = fs::File::open(folder).unwrap();
            folder.set_modified(std::time::UNIX_EPOCH).unwrap();
        }
    };
    age_folders();
    assert_eq!(games(&mut history), [IndexedGame::of(&game("a", 0, 1))]);
    home.save("2027-01/b.pgn", &game("b", 2, 3));
    assert_eq!(ids(&games(&mut history)), "b a");
    age_folders();
    fs::remove_file(home.index_file()).unwrap();
    assert_eq!(ids(&games(&mut history)), "b a");
}

#[test]
fn a_damaged_or_foreign_index_is_rebuilt() {
    let home = Home::new();
    for number in 0..40 {
        let id = format!("game{number}");
        home.save(&format!("{id}.pgn"), &game(&id, number, number + 1));
    }
    let (expected, _) = home.list();
    let sound = fs::read(home.index_file()).unwrap();
    for bytes in [&b""[..], b"no database", &sound[..sound.len() / 2]] {
        fs::write(home.index_file(), bytes).unwrap();
        assert_eq!(home.list(), (expected.clone(), 40));
        assert_eq!(home.list().1, 0, "the new index is kept");
    }
    for change in [
        "PRAGMA user_version = 99",
        "UPDATE games SET summary = x'00'",
        "DROP TABLE folders",
    ] {
        let database = rusqlite::Connection::open(home.index_file()).unwrap();
        database.execute_batch(change).unwrap();
        assert_eq!(home.list(), (expected.clone(), 40), "{change}");
    }
    for page in (0..sound.len()).step_by(4096) {
        let mut damaged = sound.clone();
        damaged[page..page + 4096].fill(0);
        fs::write(home.index_file(), damaged).unwrap();
        assert_eq!(home.list().0, expected, "zeros at {page}");
    }
}

#[test]
fn an_index_that_cannot_be_kept_is_held_in_memory() {
    let home = Home::new();
    home.save("a.pgn", &game("a", 0, 1));
    fs::write(home.0.path().join("state"), "not a folder").unwrap();
    let mut history = home.history();
    assert_eq!(ids(&games(&mut history)), "a");
    assert!(history.file_error().unwrap().contains(INDEX_FILE));
    history.read(|_, _| panic!("read again"), all).unwrap();
}

#[test]
fn a_game_in_several_files_counts_once() {
    let home = Home::new();
    let text = |game| pgn::write(&game, "");
    home.write("joined.PGN", text(game("a", 0, 9)) + &text(game("b", 2, 3)));
    assert_eq!(home.list().0, "a b");
    let own = home.save("2027-01/a.pgn", &game("a", 0, 1));
    assert_eq!(home.list().0, "b a", "the first by path counts");
    fs::remove_file(own).unwrap();
    assert_eq!(home.list().0, "a b");
    let found = home.history().find(&"b".parse().unwrap()).unwrap().unwrap();
    assert_eq!(IndexedGame::of(&found), IndexedGame::of(&game("b", 2, 3)));
}

#[test]
fn what_cannot_be_read_is_named_on_every_run_and_the_rest_counts() {
    let home = Home::new();
    let text = pgn::write(&game("good", 0, 1), "");
    home.write(
        "good.pgn",
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    home.write("cut.pgn", text.split("3. ").next().unwrap());
    home.write("empty.pgn", "");
    home.write("foreign.pgn", "\n[Variant \"Crazyhouse\"]\n1. e4 1-0");
    home.write("illegal.pgn", text.replace("1. e4", "1. e5"));
    home.write(".hidden.pgn", "x");
    home.write("notes.txt", "x");
    for _ in 0..2 {
        let mut history = home.history();
        assert_eq!(ids(&games(&mut history)), "good");
        let said = Vec::from_iter(history.left_out().iter().map(SkippedInput::to_string));
        let [cut, empty, foreign, illegal] = &said[..] else {
            panic!("{said:?}");
        };
        assert_eq!(cut, "cut.pgn: line 1: the game is cut short");
        assert_eq!(empty, "empty.pgn: holds no game");
        assert_eq!(
            foreign,
            "foreign.pgn: line 2: the game was not written by dropmate"
        );
        assert!(illegal.contains("at move 1"), "{illegal}");
    }
}

#[test]
fn a_released_game_ends_when_its_clocks_say() {
    let home = Home::new();
    home.write("game.pgn", include_str!("../../tests/formats/game.pgn"));
    let [released] = &games(&mut home.history())[..] else {
        panic!("not one game");
    };
    assert_eq!(released.result, Some(GameResult::Won));
    assert_eq!(&released.opening.moves[..13], "e4 e5 Nf3 Qg5");
    assert_eq!(
        (released.us.rating, released.us.rating_diff),
        (Some(2000), None)
    );
    assert!(released.is_against_bot());

    // White used 180 + 2 - 59.9 s, and Black all of its 180.
    let flagged = IndexedGame::of(&Scoresheet {
        ended_at: None,
        status: Status::OutOfTime,
        ..finished_game()
    });
    assert_eq!(flagged.ended.duration_since(flagged.started).as_secs(), 302);
}

#[test]
fn games_in_memory_join_the_list_and_are_not_stored() {
    let home = Home::new();
    home.save("a.pgn", &game("a", 0, 5));
    let aborted = Scoresheet {
        status: Status::Aborted,
        winner: None,
        ..game("aborted", 0, 9)
    };
    let finished = [game("a", 0, 5), game("b", 1, 2), aborted].map(|game| IndexedGame::of(&game));
    let with_finished = |index: &Index| index.include(&finished).and_then(|()| all(index));
    let listed = home.history().read(|_, _| {}, with_finished).unwrap();
    assert_eq!(ids(&listed), "a b");
    assert_eq!(home.list().0, "a");
}

#[test]
fn filters_take_names_as_text() {
    let home = Home::new();
    for (id, name) in [("a", "Ann"), ("b", "Joanna"), ("c", "x' OR '%")] {
        let mut game = game(id, 0, 1);
        game.black.name = name.into();
        home.save(&format!("{id}.pgn"), &game);
    }
    let ask = |name: &str| {
        let filter = Filter {
            opponent: Some(opponent_name(name).into()),
            ..Filter::default()
        };
        let query = |index: &Index| Ok((index.tally(&filter)?.won, index.opponents_like(name, 9)?));
        home.history().read(|_, _| {}, query).unwrap()
    };
    assert_eq!(ask("aNN"), (1, vec!["Joanna".into()]));
    assert_eq!(ask("https://lichess.org/@/ann/all?a=b"), (1, vec![]));
    assert_eq!(ask("' or '%"), (0, vec!["x' OR '%".into()]));
    assert_eq!(ask("_"), (0, vec![]));
}

#[test]
fn an_arena_is_found_by_its_id_or_name_with_the_games_that_lack_the_name() {
    let home = Home::new();
    for (id, arena, name) in [
        ("a", "monday01", Some("Drops Arena")),
        ("b", "monday01", None),
        ("c", "friday01", Some("Drops Arena")),
        ("d", "sunday01", Some("Drops 2 Arena")),
        ("e", "", None),
    ] {
        let name = name.map(Into::into);
        let mut game = game(id, 0, 1);
        game.arena = arena.parse().ok().map(|id| GameArena { id, name });
        home.save(&format!("{id}.pgn"), &game);
    }
    for (wanted, expected) in [
        ("monday01", "b a"),
        ("drops arena", "c b a"),
        ("Drops", "c b a"),
        ("%", ""),
    ] {
        let filter = Filter {
            arena: Some(wanted.into()),
            ..Filter::default()
        };
        let found = home
            .history()
            .read(|_, _| {}, |index| matching(index, &filter));
        assert_eq!(ids(&found.unwrap()), expected, "{wanted}");
    }
}

#[test]
fn a_folder_dated_in_the_future_is_scanned_again_only_when_it_changes() {
    let home = Home::new();
    let mut history = home.history();
    let file = home.save("2027-01/a.pgn", &game("a", 0, 1));
    let next_year = std::time::SystemTime::now() + Duration::from_secs(365 * 86_400);
    for folder in file.ancestors().skip(1).take(2) {
        let folder = fs::File::open(folder).unwrap();
        folder.set_modified(next_year).unwrap();
    }
    assert_eq!(ids(&games(&mut history)), "a");
    // An edit in place leaves the folder's time alone, so only a scan would find it.
    home.save("2027-01/a.pgn", &game("edited", 0, 1));
    assert_eq!(ids(&games(&mut history)), "a");
    home.save("2027-01/b.pgn", &game("b", 2, 3));
    assert_eq!(ids(&games(&mut history)), "b edited");
}

#[test]
fn the_rating_is_that_of_the_account_that_played_last() {
    let home = Home::new();
    for (start, name, rating) in [
        (0, "Rehearsal", 2000),
        (9, "ours", 1500),
        (18, "Ours", 1600),
    ] {
        let mut game = game(&format!("game{start}"), start, start + 5);
        (game.white.name, game.white.rating) = (name.into(), Some(rating));
        game.white.rating_diff = None;
        home.save(&format!("{start}.pgn"), &game);
    }
    let ratings = home.history().read(|_, _| {}, Index::ratings).unwrap();
    let ratings = Vec::from_iter(ratings.points().iter().map(|point| point.rating));
    assert_eq!(ratings, [1500, 1600]);
}
