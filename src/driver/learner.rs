//! The thread that keeps the learnt book, and studies games while no other search is running.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use tracing::{info, warn};

use super::inbox::{Inbox, Message};
use crate::bot::policy::learning::{self, Lesson, StudyQueue, WaitingGame};
use crate::bot::scoresheet::{Scoresheet, StudyOutcome};
use crate::bot::{Input, Urgency};
use crate::engine::book::{Book, BookError, MIN_SOUND_NODES, Study, Variety};
use crate::engine::nnue::Net;
use crate::engine::{Engine, Limits, Report, Table, search_thread};
use crate::repertoire::Repertoire;
use crate::review::plan_extensions;
use crate::rules::Game;
use crate::search_pool::CoreQueue;
use crate::settings::{EngineSettings, Settings};
use crate::store::{BookFile, MAX_LEARNT_POSITIONS, StateFile};

/// The size of a study's own transposition table, which is freed when the study ends.
const TABLE_MB: usize = 16;

/// How long a save waits for the book's lock. `dropmate book --grow` holds it for far less.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);
/// Exponential back-off for a failed save: the first wait and the longest.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LAST_RETRY: Duration = Duration::from_secs(60);

enum StudyMessage {
    Finished(Arc<Scoresheet>),
    Reloaded(EngineSettings),
    Repertoire(Arc<Repertoire>),
}

/// A handle on the study thread, which ends once this is dropped. Without a state folder there is
/// no thread, and nothing is learnt.
pub(super) struct Learner(mpsc::Sender<StudyMessage>);

impl Learner {
    /// `folders` names the account's state directory. The event loop is sent the book to play from:
    /// once it has been read, and after each change.
    pub fn start(
        folders: &Settings,
        engine: EngineSettings,
        net: Arc<Net>,
        repertoire: Arc<Repertoire>,
        cores: CoreQueue,
        inbox: &Inbox,
    ) -> Self {
        let (sender, news) = mpsc::channel();
        let worker = BookFile::of(folders).map(|file| StudyWorker {
            news,
            event_loop: inbox.clone(),
            cores,
            net,
            repertoire,
            nodes: engine.nodes_per_study(),
            book: Book::built_in(),
            file,
            modified: None,
            unsaved: None,
            queue: StudyQueue::default(),
            queue_file: StateFile::of(folders),
        });
        let thread = worker.map(|worker| {
            search_thread()
                .name("study".to_owned())
                .spawn(move || worker.run())
        });
        if let Some(Err(error)) = &thread {
            warn!("playing with the built-in book alone: cannot start a thread: {error}");
        }
        if !matches!(thread, Some(Ok(_))) {
            inbox.send(Message::Book(Book::built_in()));
        }
        Self(sender)
    }

    /// Takes a game that was played at full strength throughout.
    pub fn finished(&self, game: Arc<Scoresheet>) {
        self.0.send(StudyMessage::Finished(game)).ok();
    }

    pub fn reloaded(&self, engine: EngineSettings) {
        self.0.send(StudyMessage::Reloaded(engine)).ok();
    }

    pub fn set_repertoire(&self, repertoire: Arc<Repertoire>) {
        self.0.send(StudyMessage::Repertoire(repertoire)).ok();
    }
}

/// What a study has changed in the bot's play. The repertoire comes before the book, so a position
/// in which it has a move stays as it was.
fn outcome_of(study: &Study, book: &Book, repertoire: &Repertoire) -> StudyOutcome {
    let deviation = study.deviations(book).find_map(|ply| {
        let mut line = study.game().clone();
        while line.moves().len() > ply {
            line.undo();
        }
        let known = repertoire.moves(&line);
        let playable = book.playable(line.position(), Variety::Tight);
        let instead =
            (playable.iter().map(|line| line.moves[0])).find(|mv| !known.banned().contains(mv));
        (known.in_order(0).is_empty()).then_some(StudyOutcome::Deviates { ply, instead })
    });
    deviation.unwrap_or(StudyOutcome::Unchanged)
}

/// A game's result, as the book counts it. Recording one is not idempotent, unlike merging a
/// search, so each must be recorded exactly once.
enum BookResult {
    Studied(WaitingGame),
    Won {
        sheet: Arc<Scoresheet>,
        decided_ply: usize,
    },
}

impl BookResult {
    /// Returns whether the book may have changed.
    fn record(&self, book: &mut Book) -> bool {
        match self {
            BookResult::Studied(game) => game
                .study()
                .map(|study| study.record(book, game.stakes()))
                .is_some(),
            BookResult::Won { sheet, decided_ply } => {
                let stakes = learning::stakes(sheet.rated);
                book.record_win(&sheet.game, sheet.our_color, stakes, *decided_ply)
            }
        }
    }
}

/// The changes that a failed save has left only in memory: these results, and the searches in
/// `StudyWorker::book`.
struct Unsaved {
    outcomes: Vec<BookResult>,
    retry_wait: Duration,
    retry_at: Instant,
}

struct StudyWorker {
    news: mpsc::Receiver<StudyMessage>,
    event_loop: Inbox,
    cores: CoreQueue,
    net: Arc<Net>,
    repertoire: Arc<Repertoire>,
    nodes: u64,
    book: Arc<Book>,
    file: BookFile,
    /// The file's modification time when `book` was last read or saved.
    modified: Option<SystemTime>,
    unsaved: Option<Unsaved>,
    queue: StudyQueue,
    /// `None` if the queue's file could not be read, and so must not be overwritten.
    queue_file: Option<StateFile<StudyQueue>>,
}

impl StudyWorker {
    fn run(mut self) -> ControlFlow<()> {
        self.read_book();
        self.play_from(Arc::clone(&self.book));
        match self.queue_file.as_ref().map(StateFile::load).transpose() {
            Ok(queue) => self.queue = queue.unwrap_or_default(),
            Err(error) => {
                warn!("games will wait for study in memory only: {error}");
                self.queue_file = None;
            }
        }
        loop {
            match self.queue.next().filter(|_| self.nodes > 0) {
                Some(game) => self.study(&game.clone())?,
                None => self.wait()?,
            }
        }
    }

    /// Waits for a `StudyMessage`, or until a failed save is due to be tried again.
    fn wait(&mut self) -> ControlFlow<()> {
        let retry_at = self.unsaved.as_ref().map(|unsaved| unsaved.retry_at);
        let wait = retry_at.map_or(Duration::MAX, |at| {
            at.saturating_duration_since(Instant::now())
        });
        match self.news.recv_timeout(wait) {
            Ok(news) => self.receive(news),
            Err(mpsc::RecvTimeoutError::Timeout) => self.change_book(&Book::default(), None),
            Err(mpsc::RecvTimeoutError::Disconnected) => return Break(()),
        }
        Continue(())
    }

    fn receive(&mut self, news: StudyMessage) {
        self.read_book();
        match news {
            StudyMessage::Finished(game) => self.note(&game),
            StudyMessage::Reloaded(engine) => self.nodes = engine.nodes_per_study(),
            StudyMessage::Repertoire(repertoire) => self.repertoire = repertoire,
        }
    }

    fn receive_all(&mut self) -> ControlFlow<()> {
        loop {
            match self.news.try_recv() {
                Ok(news) => self.receive(news),
                Err(mpsc::TryRecvError::Empty) => return Continue(()),
                Err(mpsc::TryRecvError::Disconnected) => return Break(()),
            }
        }
    }

    fn note(&mut self, sheet: &Arc<Scoresheet>) {
        match learning::lesson(sheet).filter(|_| self.nodes > 0) {
            Some(Lesson::Study(game)) => self.change_queue(|queue| queue.push(game)),
            Some(Lesson::Won { decided_ply }) => {
                let sheet = Arc::clone(sheet);
                let win = BookResult::Won { sheet, decided_ply };
                // A win that changes nothing costs no write.
                if win.record(&mut self.working_copy()) {
                    self.change_book(&Book::default(), Some(win));
                }
            }
            None => {}
        }
    }

    /// The scan and each deep search are saved at once, so that a quick rematch gains from them and
    /// a restart keeps them.
    fn study(&mut self, game: &WaitingGame) -> ControlFlow<()> {
        let (Some(mut study), Ok(table)) = (game.study(), Table::new(TABLE_MB)) else {
            self.change_queue(|queue| queue.remove(game));
            return Continue(());
        };
        let (mut engine, nodes) = (Engine::with_net(table, Arc::clone(&self.net)), self.nodes);
        let mut search = |worker: &mut Self, game: &Game, limits: &Limits| {
            worker.search(&mut engine, game, limits)
        };
        let mut copy = self.working_copy();
        if study
            .scan(&mut copy, nodes, |game, limits| search(self, game, limits))
            .is_none()
        {
            return self.receive_all();
        }
        self.change_book(&copy, Some(BookResult::Studied(game.clone())));
        self.change_queue(|queue| queue.remove(game));

        let review =
            |engine: &mut Engine, game: &Game, limits: &Limits| self.search(engine, game, limits);
        for nodes in plan_extensions(&mut study, nodes, MIN_SOUND_NODES, review) {
            let mut copy = self.working_copy();
            match study.extend(&mut copy, nodes, |game, limits| search(self, game, limits)) {
                Some(()) => self.change_book(&copy, None),
                None => break,
            }
        }
        let outcome = outcome_of(&study, &self.book, &self.repertoire);
        match outcome {
            StudyOutcome::Unchanged => info!(game = %game.id, "studied: found no better move"),
            StudyOutcome::Deviates { ply, .. } => {
                info!(game = %game.id, "studied: will play differently by move {}", ply / 2 + 1)
            }
        }
        if let Ok(id) = game.id.parse() {
            self.event_loop.input(Input::Studied(id, outcome));
        }
        self.receive_all()
    }

    /// Searches whenever no other search runs, and handles messages meanwhile. Returns `None` if
    /// study has been turned off, or the bot has ended.
    fn search(&mut self, engine: &mut Engine, game: &Game, limits: &Limits) -> Option<Report> {
        self.cores
            .clone()
            .search(engine, game, limits, Urgency::Study, |_| {
                if self.receive_all().is_continue() && self.nodes > 0 {
                    Continue(())
                } else {
                    Break(None)
                }
            })
    }

    fn play_from(&mut self, book: Arc<Book>) {
        self.event_loop.send(Message::Book(Arc::clone(&book)));
        self.book = book;
    }

    fn working_copy(&self) -> Book {
        Book::clone(&self.book)
    }

    /// Reloads the book if its file has changed, as it does under `dropmate book --grow`.
    fn read_book(&mut self) {
        let modified = self.file.modified();
        if std::mem::replace(&mut self.modified, modified) == modified {
            return;
        }
        let read = self.file.read();
        if let (Ok(book), Some(_)) = (&read, modified) {
            info!(positions = book.own_positions(), "read the learnt book");
        }
        let mut book = read.map(Arc::new).unwrap_or_else(|error| {
            let outcome = match error {
                BookError::Io(_) => String::new(),
                _ => match self.file.set_aside() {
                    Ok(aside) => format!("; it is kept as {}", aside.display()),
                    Err(error) => format!("; it cannot be set aside: {error}"),
                },
            };
            warn!(
                "playing on with the built-in book: {}: {error}{outcome}",
                self.file.path().display()
            );
            Book::built_in()
        });
        if self.unsaved.is_some() {
            self.add_unsaved(Arc::make_mut(&mut book));
        }
        self.play_from(book);
    }

    fn add_unsaved(&self, book: &mut Book) {
        if let Some(unsaved) = &self.unsaved {
            book.absorb(&self.book);
            (unsaved.outcomes.iter()).for_each(|outcome| _ = outcome.record(book));
        }
    }

    /// Adds the searches of `copy` and an outcome, and saves them with whatever is unsaved.
    fn change_book(&mut self, copy: &Book, outcome: Option<BookResult>) {
        self.read_book();
        let change = |book: &mut Book| {
            book.absorb(copy);
            outcome.iter().for_each(|outcome| _ = outcome.record(book));
        };
        let saved = self.file.update(
            |waited| waited < LOCK_PATIENCE,
            |book| {
                self.add_unsaved(book);
                change(book);
            },
        );
        let book = match saved {
            Ok(saved) => {
                self.modified = saved.modified;
                if self.unsaved.take().is_some() {
                    self.change_queue(|_| {});
                    info!("saved what was learnt");
                }
                saved.book
            }
            Err(error) => {
                let mut book = self.working_copy();
                change(&mut book);
                book.forget_beyond(MAX_LEARNT_POSITIONS);
                self.keep_unsaved(outcome, &error);
                book
            }
        };
        self.play_from(Arc::new(book));
    }

    fn keep_unsaved(&mut self, outcome: Option<BookResult>, error: &BookError) {
        let (mut outcomes, retry_wait) = match self.unsaved.take() {
            Some(unsaved) => (unsaved.outcomes, LAST_RETRY.min(2 * unsaved.retry_wait)),
            None => {
                let path = self.file.path().display();
                warn!("what was learnt stays in memory until it can be saved: {path}: {error}");
                (Vec::new(), FIRST_RETRY)
            }
        };
        outcomes.extend(outcome);
        self.unsaved = Some(Unsaved {
            outcomes,
            retry_wait,
            retry_at: Instant::now() + retry_wait,
        });
    }

    /// A game whose study is unsaved stays in the file, so that a restart studies it again.
    fn change_queue(&mut self, change: impl FnOnce(&mut StudyQueue)) {
        change(&mut self.queue);
        let mut stored = self.queue.clone();
        for outcome in self.unsaved.iter().flat_map(|unsaved| &unsaved.outcomes) {
            if let BookResult::Studied(game) = outcome {
                stored.push(game.clone());
            }
        }
        if let Some(Err(error)) = self.queue_file.as_ref().map(|file| file.save(&stored)) {
            warn!("a restart would lose the games that wait for study: {error}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::book::{StudyResult, start};
    use crate::rules::Color;

    #[test]
    fn a_study_claims_no_change_that_the_repertoire_overrules() {
        let game = Game::from_uci(start(), "a2a3 e7e5").unwrap();
        let study = Study::new(&game, Color::White, StudyResult::Lost).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = [folder.path().join("lines.pgn")];
        let new_move = |pgn: &str| {
            std::fs::write(&path[0], pgn).unwrap();
            match outcome_of(&study, &Book::built_in(), &Repertoire::open(&path).unwrap()) {
                StudyOutcome::Unchanged => "unchanged".to_owned(),
                StudyOutcome::Deviates { instead, .. } => {
                    instead.map_or("search".to_owned(), |mv| start().san(mv).unwrap())
                }
            }
        };
        let best = new_move("1. h4? *");
        assert!(start().parse_san(&best).is_ok(), "{best}");
        assert_eq!(new_move("1. a3 *"), "unchanged");
        assert_ne!(new_move(&format!("1. {best}? *")), best);
    }
}
