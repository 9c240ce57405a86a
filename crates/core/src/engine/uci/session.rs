//! Carrying out commands, with the search on a thread of its own.

use std::{sync::mpsc, thread::JoinHandle};

use super::{
    UciCommand, UciError,
    command::Go,
    input::StopLatch,
    options::UciOptions,
    output::{self, send},
    panic_fallback,
};
use crate::{
    engine::{
        Clock, Control, Engine, Limits, Report, Table, TableError, bench, search::search_thread,
    },
    rules::{Game, Position},
};

/// How many plies beyond its length `go mate` looks for a mate, since reductions hide some.
const MATE_DEPTH_MARGIN: u32 = 14;

pub(super) struct UciSession {
    options: UciOptions,
    /// None while the search thread owns the engine.
    engine: Option<Engine>,
    search: Option<RunningSearch>,
    latch: StopLatch,
    /// The words of the last `position` command, and the game unless they were refused.
    setup: String,
    game: Option<Game>,
}

struct RunningSearch {
    control: Control,
    /// The search thread withholds `bestmove` until this sender is dropped, as `go infinite` and
    /// `go ponder` require.
    hold_bestmove: Option<mpsc::Sender<()>>,
    /// The search has no limit, so only `stop` ends it.
    endless: bool,
    thread: JoinHandle<Engine>,
}

impl UciSession {
    pub(super) fn new(latch: StopLatch) -> Result<UciSession, TableError> {
        let options = UciOptions::default();
        Ok(UciSession {
            engine: Some(new_engine(&options)?),
            search: None,
            latch,
            setup: "startpos".to_owned(),
            game: Some(Game::new(Position::start(options.rules))),
            options,
        })
    }

    /// Carries out a command, or tells `refuse` why not. Returns whether it was carried out.
    pub(super) fn answer(
        &mut self,
        command: Result<UciCommand, UciError>,
        refuse: impl FnOnce(UciError),
    ) -> bool {
        let is_go = matches!(command, Ok(UciCommand::Go(_)));
        let Err(error) = command.and_then(|command| self.execute(command)) else {
            return true;
        };
        refuse(error);
        // The GUI waits for `bestmove` whatever went wrong, and reads no further.
        if is_go {
            output::best_move(&Report::default());
        }
        false
    }

    fn execute(&mut self, command: UciCommand) -> Result<(), UciError> {
        match command {
            UciCommand::Nothing | UciCommand::Quit => {}
            UciCommand::Uci => {
                send(concat!(
                    "id name dropmate ",
                    env!("CARGO_PKG_VERSION"),
                    "\nid author the dropmate authors"
                ));
                UciOptions::declarations()
                    .iter()
                    .for_each(|option| send(format_args!("option name {option}")));
                send("uciok");
            }
            UciCommand::IsReady => send("readyok"),
            UciCommand::NewGame => self.idle_engine().reset(),
            UciCommand::SetOption { name, value } => self.set_option(&name, &value)?,
            UciCommand::Position(setup) => {
                self.setup = setup;
                self.set_up()?;
            }
            UciCommand::Go(go) => {
                self.finish_search();
                self.go(&*go?)?;
            }
            UciCommand::Perft(depth) => output::perft(self.game()?.position(), depth),
            UciCommand::Stop => {
                self.stop();
                self.latch.lower();
            }
            UciCommand::PonderHit => {
                if let Some(search) = &mut self.search {
                    search.control.ponder_hit();
                    search.hold_bestmove.take_if(|_| !search.endless);
                }
            }
            UciCommand::Display => {
                let position = self.game()?.position();
                send(format_args!(
                    "\n{position}\n\nFen: {}\nKey: {:016X}",
                    position.fen(),
                    position.key()
                ));
            }
            UciCommand::Bench(depth) => {
                self.finish_search();
                output::bench(&bench::run(depth, self.options.net.clone()));
            }
        }
        Ok(())
    }

    fn stop(&mut self) {
        if let Some(search) = &mut self.search {
            search.control.stop();
            search.hold_bestmove = None;
        }
    }

    /// Waits for a search that ends by itself, and stops one that would not.
    pub(super) fn finish_search(&mut self) {
        if self
            .search
            .as_ref()
            .is_some_and(|search| search.endless || search.hold_bestmove.is_some())
        {
            self.stop();
        }
        if let Some(search) = self.search.take() {
            self.engine = Some(
                search
                    .thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
    }

    fn idle_engine(&mut self) -> &mut Engine {
        self.finish_search();
        self.engine.as_mut().expect("no search has the engine")
    }

    fn game(&self) -> Result<&Game, UciError> {
        self.game.as_ref().ok_or(UciError::NoPosition)
    }

    fn set_option(&mut self, name: &str, value: &str) -> Result<(), UciError> {
        let options = self.options.clone().with(name, value)?;
        if options.hash_mb != self.options.hash_mb || options.net.id() != self.options.net.id() {
            *self.idle_engine() = new_engine(&options)?;
        }
        let old = std::mem::replace(&mut self.options, options);
        if self.options.rules == old.rules {
            Ok(())
        } else {
            self.set_up()
        }
    }

    /// Sets up the game from the last `position` command. A refused command leaves no game, since a
    /// move for the previous position would be a wrong answer.
    fn set_up(&mut self) -> Result<(), UciError> {
        self.game = None;
        let (start, moves) = self.setup.split_once(" moves").unwrap_or((&self.setup, ""));
        let start = match start.strip_prefix("fen ") {
            Some(fen) => Position::from_fen(fen, self.options.rules)?,
            None if start == "startpos" => Position::start(self.options.rules),
            None => {
                return Err(UciError::Usage(
                    "position (startpos | fen FEN) [moves MOVE...]",
                ));
            }
        };
        self.game = Some(Game::from_uci(start, moves)?);
        Ok(())
    }

    fn go(&mut self, go: &Go) -> Result<(), UciError> {
        if let Some(word) = &go.unknown {
            send(format_args!(
                "info string ignoring {word:?}, which is no argument of go"
            ));
        }
        let game = self.game()?.clone();
        let mut limits = limits(go, &self.options, game.position())?;
        let bounded = limits.clock.is_some()
            || limits.move_time.is_some()
            || limits.depth.is_some()
            || limits.nodes.is_some();
        if !bounded {
            // `go mate` needs a depth limit, or the search for a mate that is not there would never
            // end.
            limits.depth = go
                .mate
                .map(|moves| moves.saturating_mul(2).saturating_add(MATE_DEPTH_MARGIN));
        }
        let control = if go.ponder {
            Control::pondering()
        } else {
            Control::new()
        };
        self.latch.watch(&control);
        let show_wdl = self.options.show_wdl;
        let (hold_bestmove, bestmove_released) = mpsc::channel();
        let mut engine = self.engine.take().expect("no search has the engine");
        let thread = search_thread()
            .spawn({
                let control = control.clone();
                move || {
                    let report = run_search(&mut engine, &game, &limits, &control, show_wdl);
                    if report.lines.is_empty() {
                        output::game_over(game.position());
                    }
                    output::info(&report, show_wdl);
                    let _ = bestmove_released.recv();
                    output::best_move(&report);
                    engine
                }
            })
            .expect("the system has a thread to give");
        let hold_bestmove = (go.infinite || go.ponder).then_some(hold_bestmove);
        let endless = go.infinite || (!bounded && go.mate.is_none());
        self.search = Some(RunningSearch {
            control,
            hold_bestmove,
            endless,
            thread,
        });
        Ok(())
    }
}

fn run_search(
    engine: &mut Engine,
    game: &Game,
    limits: &Limits,
    control: &Control,
    show_wdl: bool,
) -> Report {
    let outcome = panic_fallback::run(game.position(), |remember| {
        engine.search(game, limits, control, |report| {
            output::info(report, show_wdl);
            remember(report);
        })
    });
    outcome.unwrap_or_else(|fallback| {
        output::error("the search failed; standard error has the cause");
        fallback
    })
}

/// An engine whose transposition table is already paged in, so that its first search is as fast as
/// any.
fn new_engine(options: &UciOptions) -> Result<Engine, TableError> {
    let table = Table::new(options.hash_mb)?;
    table.clear();
    Ok(Engine::with_net(table, options.net.clone()))
}

fn limits(go: &Go, options: &UciOptions, position: &Position) -> Result<Limits, UciError> {
    let side = position.turn() as usize;
    let clock = go.time[side].map(|remaining| Clock {
        remaining,
        increment: go.increment[side],
        overhead: options.overhead,
    });
    let limits = Limits {
        clock: clock.filter(|_| !go.infinite),
        moves_to_go: go.moves_to_go,
        move_time: go.move_time,
        depth: go.depth,
        nodes: go.nodes,
        mate: go.mate,
        book: (options.own_book && !go.infinite).then(|| {
            (
                options.book.clone(),
                options.book_variety,
                fastrand::u64(..),
            )
        }),
        search_moves: go
            .search_moves
            .iter()
            .map(|text| position.parse_uci(text))
            .collect::<Result<_, _>>()?,
        ..Limits::default()
    };
    Ok(limits
        .threads(options.threads)
        .multi_pv(options.multi_pv)
        .level(options.level, fastrand::u64(..)))
}
