//! The thread that keeps the learnt book, and studies games while no other search is running.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant, SystemTime};

use tokio::sync::watch;
use tracing::{info, warn};

use crate::bot::policy::learning::{self, Lesson, StudyQueue, WaitingGame};
use crate::bot::store::{BookFile, MAX_LEARNT_POSITIONS, StateFile};
use crate::bot::view::{GameView, Watch};
use crate::engine::book::{self, Book, BookError, MIN_SOUND_NODES, ResumableSearch, Study};
use crate::engine::{Control, Engine, Limits, Report, Table};
use crate::rules::Game;
use crate::settings::Settings;

/// A study has a table of its own, for as long as it lasts.
const TABLE_MB: usize = 16;

/// Far longer than `dropmate book --grow` holds the book's lock for a save.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);
/// The waits before a failed save is tried again. They double from the first to the last.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LAST_RETRY: Duration = Duration::from_secs(60);

enum Message {
    Finished(Arc<GameView>),
    /// Whether any other search is running.
    Busy(bool),
    Reloaded(Arc<Settings>),
    Quit,
}

/// The search of the study, which other threads stop.
#[derive(Clone, Default)]
struct CurrentSearch(Arc<Mutex<Control>>);

impl CurrentSearch {
    fn control(&self) -> MutexGuard<'_, Control> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A handle on the thread. Without a state folder there is no thread, and nothing is learnt.
#[derive(Clone)]
pub(super) struct Learner {
    messages: mpsc::Sender<Message>,
    search: CurrentSearch,
}

impl Learner {
    /// Also returns the book to play from, which changes for the first time once it has been read.
    pub fn start(settings: &Settings) -> (Self, watch::Receiver<Arc<Book>>) {
        let ((messages, inbox), search) = (mpsc::channel(), CurrentSearch::default());
        let (book, books) = watch::channel(Book::built_in());
        if let Some(file) = BookFile::of(settings) {
            let worker = Worker {
                inbox,
                search: search.clone(),
                nodes: settings.engine.nodes_per_study(),
                is_busy: true,
                book,
                file,
                modified: None,
                unsaved: None,
                queue: StudyQueue::default(),
                queue_file: StateFile::of(settings),
            };
            if let Err(error) = book::study_thread().spawn(move || worker.run()) {
                warn!("playing with the built-in book alone: cannot start a thread: {error}");
            }
        }
        (Self { messages, search }, books)
    }

    /// Takes a game that was played at full strength throughout.
    pub fn finished(&self, game: Arc<GameView>) {
        self.messages.send(Message::Finished(game)).ok();
    }

    /// Tells the thread when it may search. Dropping the future ends the thread.
    pub async fn steer(self, mut status: Watch, mut settings: watch::Receiver<Arc<Settings>>) {
        let learner = QuitOnDrop(self);
        let mut is_busy = true;
        loop {
            tokio::select! {
                Some(_) = status.until(|all| (all.searches > 0) != is_busy) => {
                    is_busy = !is_busy;
                    learner.0.interrupt(Message::Busy(is_busy));
                }
                Ok(()) = settings.changed() => {
                    learner.0.interrupt(Message::Reloaded(Arc::clone(&settings.borrow())));
                }
                else => return,
            }
        }
    }

    /// The message goes first, so that the thread never takes a stopped search for a finished one.
    fn interrupt(&self, message: Message) {
        let control = self.search.control();
        self.messages.send(message).ok();
        control.stop();
    }
}

struct QuitOnDrop(Learner);

impl Drop for QuitOnDrop {
    fn drop(&mut self) {
        self.0.interrupt(Message::Quit);
    }
}

/// A game's result, as the book counts it. Unlike a search, it must be added to a book only once.
enum Outcome {
    Studied(WaitingGame),
    Won {
        view: Arc<GameView>,
        decided_ply: usize,
    },
}

impl Outcome {
    /// Returns whether the book may have changed.
    fn record(&self, book: &mut Book) -> bool {
        match self {
            Outcome::Studied(game) => game.study().map(|study| study.record(book)).is_some(),
            Outcome::Won { view, decided_ply } => {
                book.record_win(&view.game, view.our_color, *decided_ply)
            }
        }
    }
}

/// What a failed save has left in memory alone: the searches in the book being played from, and
/// these outcomes.
struct Unsaved {
    outcomes: Vec<Outcome>,
    retry_wait: Duration,
    retry_at: Instant,
}

struct Worker {
    inbox: mpsc::Receiver<Message>,
    search: CurrentSearch,
    nodes: u64,
    is_busy: bool,
    book: watch::Sender<Arc<Book>>,
    file: BookFile,
    /// When the file was changed that `book` was read from or saved to.
    modified: Option<SystemTime>,
    unsaved: Option<Unsaved>,
    queue: StudyQueue,
    /// `None` if it could not be read, and so must not be saved over.
    queue_file: Option<StateFile<StudyQueue>>,
}

impl Worker {
    fn run(mut self) -> ControlFlow<()> {
        self.read_book();
        self.book.send_modify(|_| {});
        match self.queue_file.as_ref().map(StateFile::load).transpose() {
            Ok(queue) => self.queue = queue.unwrap_or_default(),
            Err(error) => {
                warn!("games will wait for study in memory only: {error}");
                self.queue_file = None;
            }
        }
        loop {
            match self
                .queue
                .next()
                .filter(|_| self.nodes > 0 && !self.is_busy)
            {
                Some(game) => self.study(&game.clone())?,
                None => _ = self.wait()?,
            }
        }
    }

    /// Waits for a message, or until a failed save is due to be tried again.
    fn wait(&mut self) -> ControlFlow<(), bool> {
        let Some(unsaved) = self.unsaved.as_ref().filter(|_| !self.is_busy) else {
            return self.receive(self.inbox.recv().unwrap_or(Message::Quit));
        };
        let wait = unsaved.retry_at.saturating_duration_since(Instant::now());
        match self.inbox.recv_timeout(wait) {
            Ok(message) => self.receive(message),
            Err(mpsc::RecvTimeoutError::Disconnected) => self.receive(Message::Quit),
            Err(mpsc::RecvTimeoutError::Timeout) => {
                self.change_book(&Book::default(), None);
                Continue(false)
            }
        }
    }

    /// Returns whether the message came with a stop of the search.
    fn receive(&mut self, message: Message) -> ControlFlow<(), bool> {
        match message {
            Message::Finished(game) => {
                self.read_book();
                self.note(&game);
                return Continue(false);
            }
            Message::Busy(is_busy) => self.is_busy = is_busy,
            Message::Reloaded(settings) => {
                self.nodes = settings.engine.nodes_per_study();
                self.read_book();
            }
            Message::Quit => return Break(()),
        }
        Continue(true)
    }

    /// The same for all messages that are waiting.
    fn receive_all(&mut self) -> ControlFlow<(), bool> {
        let mut was_stopped = false;
        while let Ok(message) = self.inbox.try_recv() {
            was_stopped |= self.receive(message)?;
        }
        Continue(was_stopped)
    }

    fn note(&mut self, view: &Arc<GameView>) {
        match learning::lesson(view).filter(|_| self.nodes > 0) {
            Some(Lesson::Study(game)) => self.change_queue(|queue| queue.push(game)),
            Some(Lesson::Won { decided_ply }) => {
                let view = Arc::clone(view);
                let win = Outcome::Won { view, decided_ply };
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
        let (Some(study), Ok(table)) = (game.study(), Table::new(TABLE_MB)) else {
            self.change_queue(|queue| queue.remove(game));
            return Continue(());
        };
        let (mut engine, nodes, mut flow) = (Engine::new(table), self.nodes, Continue(()));
        let mut search = |worker: &mut Self, game: &Game, limits: &Limits| {
            let outcome = worker.search_when_idle(&mut engine, game, limits);
            if outcome.is_break() {
                flow = Break(());
            }
            outcome.continue_value().flatten()
        };
        let mut copy = self.working_copy();
        if study
            .scan(&mut copy, nodes, |game, limits| search(self, game, limits))
            .is_none()
        {
            return flow;
        }
        self.change_book(&copy, Some(Outcome::Studied(game.clone())));
        self.change_queue(|queue| queue.remove(game));

        for nodes in Study::extensions(nodes, MIN_SOUND_NODES) {
            let mut copy = self.working_copy();
            match study.extend(&mut copy, nodes, |game, limits| search(self, game, limits)) {
                Some(()) => self.change_book(&copy, None),
                None => break,
            }
        }
        let advice = study.deviation(&self.book.borrow()).map(|ply| ply / 2 + 1);
        let advice = advice.map_or("found no better move".to_owned(), |number| {
            format!("will play differently by move {number}")
        });
        info!(game = %game.id, "studied: {advice}");
        flow
    }

    /// A search that had to make way goes on with the nodes that it has left. There is no report if
    /// study has been turned off.
    fn search_when_idle(
        &mut self,
        engine: &mut Engine,
        game: &Game,
        limits: &Limits,
    ) -> ControlFlow<(), Option<Report>> {
        let mut search = ResumableSearch::new(limits);
        loop {
            let control = Control::new();
            *self.search.control() = control.clone();
            if self.receive_all()? {
                continue;
            } else if self.nodes == 0 {
                return Continue(None);
            } else if self.is_busy {
                self.wait()?;
                continue;
            }
            let report = engine.search(game, search.limits(), &control, |_| {});
            if let Some(report) = search.finish_run(report, self.receive_all()?) {
                return Continue(Some(report));
            }
        }
    }

    fn working_copy(&self) -> Book {
        Book::clone(&self.book.borrow())
    }

    /// Takes up the file if it has changed, as it does under `dropmate book --grow`.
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
        self.book.send_replace(book);
    }

    fn add_unsaved(&self, book: &mut Book) {
        if let Some(unsaved) = &self.unsaved {
            book.absorb(&self.book.borrow());
            (unsaved.outcomes.iter()).for_each(|outcome| _ = outcome.record(book));
        }
    }

    /// Adds the searches of `copy` and an outcome, and saves them with whatever is unsaved.
    fn change_book(&mut self, copy: &Book, outcome: Option<Outcome>) {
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
        self.book.send_replace(Arc::new(book));
    }

    fn keep_unsaved(&mut self, outcome: Option<Outcome>, error: &BookError) {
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
            if let Outcome::Studied(game) = outcome {
                stored.push(game.clone());
            }
        }
        if let Some(Err(error)) = self.queue_file.as_ref().map(|file| file.save(&stored)) {
            warn!("a restart would lose the games that wait for study: {error}");
        }
    }
}
