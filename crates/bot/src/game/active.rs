//! The cycle of a game whose position is known: ponder, think, deliver.

use std::sync::Arc;
use std::time::Instant;

use tracing::{info, warn};

use super::absence::Absence;
use super::board::{Board, Change, MovesError, by_color};
use super::chat;
use super::choice::Choice;
use super::context::{GameContext, RetryTiming};
use super::delivery::Delivery;
use super::level::LevelState;
use super::messages::{CompletedGame, GameAction, GameEnd, OperationId};
use super::notes::{GameNotes, for_white};
use super::offers::{Offers, WithMove};
use super::quiet_start::QuietStart;
use super::rematch::EarlierChat;
use super::stream::StreamState;
use super::time::Measurements;
use super::turn::Turn;
use super::watchdog::Watchdog;
use crate::budget::{Priority, RequestKind};
use crate::policy::chat::{CommandResponder, unanswered_level_commands};
use crate::scoresheet::Scoresheet;
use crate::search::SearchEvent;
use crate::view::GameView;
use dropmate_core::engine::Level;
use dropmate_core::rules::{Game, Move};
use dropmate_lichess::{ChatLine, Command, Error, GameId, GameInfo, GameState, Room, UserId};

/// Where a state comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StateSource {
    /// The snapshot of the first stream.
    First,
    /// The snapshot of a reopened stream, which overrides our state.
    Snapshot,
    /// A snapshot that may be stale: the old stream brought a new position after it was requested.
    OvertakenSnapshot,
    /// Any later line.
    Live,
}

#[derive(Debug)]
enum Phase {
    Idle {
        ponder_move: Option<Move>,
    },
    Searching(Turn),
    /// The move is chosen, and is delayed until a person would have found it, or until the
    /// `QuietStart` is over.
    Pausing {
        choice: Choice,
        until: Instant,
    },
    Delivering(Delivery),
}

const IDLE: Phase = Phase::Idle { ponder_move: None };

#[derive(Debug)]
pub(super) struct ActiveGame {
    board: Board,
    notes: GameNotes,
    phase: Phase,
    quiet_start: Option<QuietStart>,
    time: Measurements,
    watchdog: Watchdog,
    absence: Absence,
    offers: Offers,
    responder: CommandResponder,
    earlier_chat: EarlierChat,
    /// Whether the greeting is still to be followed by the level, which `earlier_chat` may change.
    owes_level: bool,
    /// Resync: our position may be wrong, so nothing is played until a snapshot requested at or
    /// after this moment has arrived.
    resync_at: Option<Instant>,
    /// The game may be over: a snapshot is requested at this moment, and play goes on meanwhile.
    check_end_at: Option<Instant>,
    /// Whether the game was running when we first saw it.
    seen_live: bool,
    next_id: OperationId,
    rng: fastrand::Rng,
}

impl ActiveGame {
    pub fn new(
        board: Board,
        quiet_start: Option<QuietStart>,
        level: LevelState,
        seed: u64,
        cx: &GameContext,
    ) -> Self {
        Self {
            quiet_start,
            seen_live: board.is_live(),
            time: Measurements::new(&board, cx),
            board,
            notes: GameNotes::new(level),
            phase: IDLE,
            watchdog: Watchdog::default(),
            absence: Absence::default(),
            offers: Offers::default(),
            responder: CommandResponder::default(),
            earlier_chat: EarlierChat::default(),
            owes_level: false,
            resync_at: None,
            check_end_at: None,
            next_id: 0,
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    pub fn view(&self) -> GameView {
        self.notes.view(&self.board)
    }

    pub fn retry_timing(&self, cx: &GameContext) -> RetryTiming {
        self.time
            .retry_timing(&self.board, self.watchdog.flag_fall_at(&self.board), cx)
    }

    /// Takes a state from the stream.
    pub fn update(
        &mut self,
        state: GameState,
        source: StateSource,
        stream: &mut StreamState,
        cx: &mut GameContext,
    ) -> Result<(), MovesError> {
        let is_live = state.status.is_live();
        let (game, change) = match self.board.replay(&state.moves) {
            Ok(replayed) => replayed,
            Err(_) if !is_live => (Arc::clone(&self.board.game), Change::Same),
            Err(error) => {
                self.resync(cx.now(), cx);
                return Err(error);
            }
        };
        match source {
            // A shorter move list is a takeback or a stale line. Only a snapshot can tell which.
            StateSource::Live if change == Change::Rewound && is_live => self.resync(cx.now(), cx),
            StateSource::OvertakenSnapshot if change == Change::Rewound && is_live => {}
            _ => self.adopt(game, change, state, source, cx),
        }
        match (source, change) {
            (StateSource::Live, Change::Extended) => stream.progressed(),
            (StateSource::Live, _) => {}
            _ => self.watchdog.stream_opened(cx.now()),
        }
        Ok(())
    }

    fn adopt(
        &mut self,
        game: Arc<Game>,
        change: Change,
        state: GameState,
        source: StateSource,
        cx: &mut GameContext,
    ) {
        let is_known = source != StateSource::First;
        let had_draw = is_known && self.board.draw_is_offered();
        let had_takeback = is_known && self.board.takeback_is_asked();
        let before = Arc::clone(&self.board.game);
        self.board.adopt(game, change, state, cx.now());
        if change != Change::Same {
            self.notes.position_changed(&before, &self.board);
            self.position_changed(source, cx);
        }
        if self.board.is_live() && !is_known {
            self.owes_level = chat::greet(&self.board, cx);
        }
        // The echo of our move can still show an offer that the move has declined.
        let is_echo =
            change != Change::Same && source == StateSource::Live && !self.board.is_our_turn();
        self.offers.draw_pending |= !had_draw && !is_echo;
        self.offers.takeback_pending |= !had_takeback && !is_echo;
    }

    /// The result, if the server has given one. Our own rules never end a game.
    pub fn ending(&mut self, cx: &mut GameContext) -> Option<GameEnd> {
        if self.board.is_live() {
            return None;
        }
        if self.seen_live {
            chat::say_goodbye(&self.board, cx);
            chat::say_next_level(&self.board, &mut self.notes, cx);
        }
        Some(GameEnd::Over(Box::new(CompletedGame {
            view: self.view(),
            against_person: self.board.opponent.is_human(),
            in_arena: self.board.arena.is_some(),
        })))
    }

    /// Restores the level, the counts of takebacks and hints, and the chat from before a restart.
    pub fn resume(&mut self, earlier: &Scoresheet, cx: &mut GameContext) {
        let level = self.notes.level.get();
        self.notes.takebacks += earlier.takebacks;
        self.notes.hints += earlier.hints;
        self.notes.heard_earlier(&earlier.chat);
        self.notes.level.resume(earlier);
        self.drop_searches_unless_at(level, cx);
    }

    pub fn chat_line(&mut self, line: ChatLine, me: &UserId, cx: &mut GameContext) {
        self.answer(&line, me, cx);
        self.notes.heard(line);
    }

    pub fn set_rematch_of(&mut self, earlier: GameId, cx: &GameContext) {
        self.earlier_chat = EarlierChat::of(earlier, &self.board, cx);
    }

    /// Carries out the `!level` commands from between the last game and this rematch, unless a
    /// newer one has come.
    pub fn earlier_chat(
        &mut self,
        reply: Result<Vec<ChatLine>, Error>,
        me: &UserId,
        cx: &mut GameContext,
    ) {
        let lines = match reply {
            Ok(lines) => lines,
            Err(error) => return self.earlier_chat.failed(&error, cx),
        };
        self.earlier_chat = EarlierChat::Done;
        if !self.notes.level.is_chosen() {
            for line in unanswered_level_commands(lines, me) {
                self.answer(&line, me, cx);
            }
        }
    }

    fn answer(&mut self, line: &ChatLine, me: &UserId, cx: &mut GameContext) {
        let level = self.notes.level.get();
        let (responder, notes) = (&mut self.responder, &mut self.notes);
        chat::answer(responder, line, me, &self.board, notes, cx);
        self.drop_searches_unless_at(level, cx);
    }

    /// After a change of level, drops the move that was chosen at the old one, and a hint that the
    /// new one does not allow.
    fn drop_searches_unless_at(&mut self, level: Level, cx: &mut GameContext) {
        if self.notes.level.get() != level {
            self.drop_search(cx);
        }
        if self.notes.level.get() == Level::FULL {
            self.notes.hint.cancel(cx);
        }
    }

    pub fn opponent_gone(&mut self, claim_in_seconds: Option<u32>, now: Instant) {
        self.absence.gone(claim_in_seconds, now);
    }

    pub fn command_failed(&mut self, command: Command, error: &Error) {
        self.absence.command_failed(command, error);
    }

    pub fn listed(&mut self, asked: Instant, entry: Option<&GameInfo>, now: Instant) {
        self.watchdog.listed(asked, entry, &self.board, now);
    }

    /// Schedules a snapshot to check for the end, after a short delay: the final state usually
    /// arrives on the open stream anyway.
    pub fn may_be_over(&mut self, cx: &GameContext) {
        (self.check_end_at).get_or_insert(cx.now() + 5 * cx.timings.game_retry);
    }

    pub fn search_event(&mut self, id: OperationId, event: SearchEvent, cx: &mut GameContext) {
        self.notes.hints += u32::from(self.notes.hint.search_event(id, &event));
        if let Phase::Searching(turn) = &mut self.phase {
            if matches!(event, SearchEvent::Failed) {
                warn!(game = %self.board.id, "the search failed; playing on without it");
            }
            turn.search_event(id, event, &self.board, cx);
            self.notes.thinking = turn.thinking(self.board.us).or(self.notes.thinking.take());
        }
    }

    pub fn move_answered(
        &mut self,
        id: OperationId,
        result: Result<(), Error>,
        cx: &mut GameContext,
    ) {
        let timing = self.retry_timing(cx);
        if let Phase::Delivering(delivery) = &mut self.phase
            && delivery.id == id
        {
            if let Err(error) = &result {
                warn!(game = %self.board.id, "sending {} failed: {error}", delivery.choice.mv);
            }
            delivery.answered(result, &self.board, timing, cx);
        }
    }

    /// Starts whatever the position needs: a search, a move, an answer or a poll. Returns whether
    /// the game is dormant.
    pub fn advance(&mut self, stream: &mut StreamState, cx: &mut GameContext) -> bool {
        let timing = self.retry_timing(cx);
        self.answer_offers(timing, cx);
        self.check_end_at.take_if(|at| stream.synced_since(*at, cx));
        self.resync_at.take_if(|at| stream.synced_since(*at, cx));
        if self.resync_at.is_none() {
            self.think(cx);
            if let Phase::Delivering(delivery) = &mut self.phase
                && delivery.advance(&self.board, stream, &mut self.watchdog, timing, cx)
            {
                self.time.move_sent(&self.board, cx.now());
                self.time.report_move_rate(&self.board, cx);
            }
        }
        self.give_hint(cx);
        self.settle_level(cx);
        let dormant = self.absence.advance(&self.board, cx);
        self.watchdog.check(stream, timing, cx);
        if !dormant {
            self.watchdog.poll(&self.board, cx);
            self.keep_warm(timing, cx);
        } else if !self.board.is_our_turn() {
            self.drop_search(cx);
        }
        let has_moved = self.board.plies() > 0;
        if let Some(quiet) = (self.quiet_start).take_if(|quiet| has_moved || cx.due(quiet.until)) {
            quiet.release(cx);
        } else if let Some(quiet) = &mut self.quiet_start {
            quiet.hold_back(cx);
        }
        dormant
    }

    fn answer_offers(&mut self, timing: RetryTiming, cx: &mut GameContext) {
        self.offers.answer_draw(&self.board, &self.notes, cx);
        // Never grant a takeback while a move is being sent: the move declines it anyway, and could
        // otherwise be played in the earlier position.
        self.offers.takeback_pending &= !matches!(self.phase, Phase::Delivering(_));
        if self
            .offers
            .answer_takeback(&self.board, &mut self.notes, cx)
        {
            self.resync(cx.now() + cx.timeout(0, timing), cx);
        }
    }

    fn settle_level(&mut self, cx: &mut GameContext) {
        self.earlier_chat.advance(cx);
        let may_expect_another = match self.earlier_chat {
            EarlierChat::Pending { .. } => return,
            EarlierChat::Done => false,
            EarlierChat::Unreadable => true,
        };
        if std::mem::take(&mut self.owes_level)
            && let Some(text) = self.notes.level.reminder(may_expect_another, cx)
        {
            chat::say(Room::Player, text, &self.board, cx);
        }
    }

    fn give_hint(&mut self, cx: &mut GameContext) {
        if self.notes.hint.needs_search(&self.board) {
            let id = self.new_id();
            self.notes.hint.search(id, &self.board, cx);
        }
        (self.notes.hint).send_if_paid(&self.responder, &self.board, cx);
    }

    /// Keep-alive for the move connection, so that the next move needs no new handshake after a
    /// long think or an aborted request.
    fn keep_warm(&self, timing: RetryTiming, cx: &mut GameContext) {
        let used = cx.network.move_connection_used;
        if self.board.running_clock().is_some()
            && !self.board.is_correspondence()
            && used.is_none_or(|used| cx.due(used + cx.timings.keep_warm))
            && cx.try_spend(RequestKind::Ping, Priority::deadline(2 * timing.slack))
        {
            cx.network.move_connection_used = Some(cx.now());
            cx.due(cx.now() + cx.timings.keep_warm);
            cx.act(GameAction::Ping);
        }
    }

    fn think(&mut self, cx: &mut GameContext) {
        let game = Arc::clone(&self.board.game);
        match &mut self.phase {
            Phase::Idle { .. } if self.board.is_our_turn() => {
                match game.position().legal_moves()[..] {
                    [] => {}
                    [forced] => self.pause(Choice::unsearched(forced), cx),
                    _ => self.search(game, cx),
                }
            }
            Phase::Idle { ponder_move } => {
                let ponders = cx.settings.engine.ponder
                    && self.notes.level.get() == Level::FULL
                    && !self.board.is_correspondence()
                    && !self.board.awaits_first_move();
                let expected = ponder_move.take().filter(|_| ponders);
                if let Some(ahead) = expected.and_then(|mv| ponder_position(&game, mv)) {
                    self.search(Arc::new(ahead), cx);
                }
            }
            Phase::Searching(turn) if turn.has_stalled(&self.board, cx.now()) => {
                warn!(game = %self.board.id, "the process stood still; searching again");
                self.search(game, cx);
            }
            Phase::Searching(_) | Phase::Pausing { .. } | Phase::Delivering(_) => {}
        }
        if let Phase::Searching(turn) = &mut self.phase
            && let Some(choice) = turn.advance(&self.board, &self.time, cx)
        {
            cx.act(GameAction::CancelSearch);
            self.pause(choice, cx);
        }
        if let Phase::Pausing { choice, until } = &self.phase
            && cx.due(*until)
        {
            self.deliver(choice.clone(), cx);
        }
    }

    fn pause(&mut self, choice: Choice, cx: &GameContext) {
        let mut until = self.board.turn_began;
        if cx.settings.levels.human_pace
            && self.notes.level.get() != Level::FULL
            && self.board.opponent.is_human()
        {
            until += (self.time).human_time(choice.mv, self.rng.f64(), &self.board, cx);
        }
        if let Some(quiet) = self
            .quiet_start
            .as_ref()
            .filter(|_| self.board.plies() == 0)
        {
            until = until.max(quiet.until);
        }
        self.phase = Phase::Pausing { choice, until };
    }

    fn search(&mut self, game: Arc<Game>, cx: &mut GameContext) {
        let (id, strength) = (self.new_id(), (self.notes.level.get(), self.rng.u64(..)));
        let times = self.time.turn_times(&self.board, cx);
        self.phase = Phase::Searching(Turn::begin(id, game, strength, times, &self.board, cx));
    }

    fn deliver(&mut self, choice: Choice, cx: &mut GameContext) {
        self.notes.level.lowest = self.notes.level.lowest.min(self.notes.level.get());
        let (board, mut at) = (&self.board, cx.now());
        let with_move = self.offers.with_move(&choice, board, &self.notes, cx);
        if with_move == WithMove::Resignation && cx.try_command(Command::Resign) {
            // The move is still sent, a little later, in case the resignation does not arrive.
            at += cx.timings.echo_wait.min(board.remaining(board.us, at) / 8);
        }
        let (ply, draw) = (board.plies(), with_move == WithMove::Draw);
        self.phase = Phase::Delivering(Delivery::new(self.new_id(), choice, ply, draw, at));
    }

    /// Steps by two, since a `Turn` uses `id + 1` for its extension search.
    fn new_id(&mut self) -> OperationId {
        self.next_id += 2;
        self.next_id
    }

    fn position_changed(&mut self, source: StateSource, cx: &mut GameContext) {
        let now = cx.now();
        self.absence.position_changed(&self.board);
        self.watchdog.position_changed();
        self.notes.hint.position_changed(&self.board, cx);
        (self.offers.draw_pending, self.offers.takeback_pending) = (false, false);
        if self.board.is_our_turn()
            && let Some(delay) = self.time.reply_arrived(&self.board, cx)
            && source == StateSource::Live
        {
            // Our clock ran while the state was delayed. The delay is only an estimate, so at least
            // an eighth of the clock is left.
            let clock = self.board.remaining(self.board.us, now);
            self.board
                .limit_our_clock(clock.saturating_sub(delay).max(clock / 8));
        }
        self.phase = match std::mem::replace(&mut self.phase, IDLE) {
            Phase::Searching(mut turn) => {
                let times = self.time.turn_times(&self.board, cx);
                if self.board.is_live() && turn.ponder_hit(times, &self.board, cx) {
                    Phase::Searching(turn)
                } else {
                    cx.act(GameAction::CancelSearch);
                    IDLE
                }
            }
            Phase::Delivering(delivery) => {
                let landed = self.board.game.moves().get(delivery.ply) == Some(&delivery.choice.mv);
                delivery.close(landed, cx);
                if landed {
                    self.landed(&delivery, source, cx);
                }
                let ponder_move = delivery.choice.ponder_move.filter(|_| landed);
                Phase::Idle { ponder_move }
            }
            Phase::Idle { .. } | Phase::Pausing { .. } => IDLE,
        };
    }

    fn landed(&mut self, delivery: &Delivery, source: StateSource, cx: &mut GameContext) {
        let (board, choice) = (&self.board, &delivery.choice);
        let is_echo = source == StateSource::Live && board.plies() == delivery.ply + 1;
        if let Some(round_trip) = delivery.round_trip(cx).filter(|_| is_echo) {
            self.time.measured(round_trip, cx);
        }
        self.notes.played(delivery.ply, choice);
        let position = &board.game.positions()[delivery.ply];
        info!(
            game = %board.id,
            "{}{} {}{}",
            position.fullmove(),
            by_color(board.us, ".", "..."),
            position.san(choice.mv).unwrap_or_default(),
            (choice.searched).map_or(String::new(), |it| format!(" ({} for White, depth {})", for_white(it.score, board.us), it.depth)),
        );
    }

    fn resync(&mut self, at: Instant, cx: &mut GameContext) {
        self.resync_at = Some(at);
        self.drop_search(cx);
    }

    fn drop_search(&mut self, cx: &mut GameContext) {
        match self.phase {
            Phase::Searching(_) => cx.act(GameAction::CancelSearch),
            Phase::Pausing { .. } => {}
            Phase::Idle { .. } | Phase::Delivering(_) => return,
        }
        self.phase = IDLE;
    }
}

/// The game after `expected`, unless that is illegal or leaves us no choice of move.
fn ponder_position(game: &Game, expected: Move) -> Option<Game> {
    let mut game = game.clone();
    game.play(expected).ok()?;
    (game.position().legal_moves().len() > 1).then_some(game)
}
