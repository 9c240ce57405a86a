//! The cycle of a game whose position is known: ponder, think, deliver.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::absence::Absence;
use super::board::{Board, Change, MovesError};
use super::delivery::Delivery;
use super::offers::{Gesture, Manners};
use super::stream::Link;
use super::turn::{self, Choice, Turn};
use super::{Action, Ending, Step, Ticket};
use crate::bot::runtime::search_pool::Finding;
use crate::bot::traffic::Lag;
use crate::engine::Level;
use crate::lichess::{ChatLine, Command, Error, GameState, UserId};
use crate::rules::{Color, Game, Move};

/// The least and the most time after which a quiet stream is checked on the opponent's turn.
const QUICKEST_CHECK: Duration = Duration::from_millis(250);
const SLOWEST_CHECK: Duration = Duration::from_secs(3600);

/// Granting a takeback costs a round trip and a search, so it takes this much time in hand.
const TAKEBACK_CLOCK: Duration = Duration::from_secs(5);

/// Where a state comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// The first line of the first stream.
    First,
    /// The first line of a later stream, which is the truth whatever we had.
    Fresh,
    /// The same, but the old stream may have brought something newer meanwhile.
    Doubtful,
    /// Any later line.
    Live,
}

#[derive(Debug)]
enum Phase {
    /// With the answer that we expect to our last move.
    Idle(Option<Move>),
    Searching(Turn),
    Delivering(Delivery),
}

#[derive(Debug)]
pub(super) struct Play {
    pub board: Board,
    pub lag: Lag,
    pub absence: Absence,
    manners: Manners,
    phase: Phase,
    /// Our position may be wrong: nothing is played until a stream opened from then on has spoken.
    doubt: Option<Instant>,
    /// The game may be over: a stream is opened then, but play goes on.
    recheck: Option<Instant>,
    last_sent: Option<Instant>,
    /// Whether the game was running when we first saw it.
    seen_live: bool,
    tickets: Ticket,
    rng: fastrand::Rng,
}

impl Play {
    pub fn new(board: Board, lag: Lag, seed: u64) -> Self {
        Self {
            seen_live: board.view.status.is_live(),
            board,
            lag,
            absence: Absence::default(),
            manners: Manners::default(),
            phase: Phase::Idle(None),
            doubt: None,
            recheck: None,
            last_sent: None,
            tickets: 0,
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    pub fn update(
        &mut self,
        state: GameState,
        source: Source,
        link: &mut Link,
        step: &mut Step,
    ) -> Result<(), MovesError> {
        let is_live = state.status.is_live();
        let (game, change) = match self.board.replay(&state.moves) {
            Ok(replayed) => replayed,
            Err(_) if !is_live => (Arc::clone(self.board.game()), Change::Same),
            Err(error) => {
                link.suspect(step);
                self.start_doubting(step.now(), step);
                return Err(error);
            }
        };
        // A takeback looks just like an old line sent again. A new stream tells them apart.
        if change == Change::Rewound && source != Source::Fresh && is_live {
            link.suspect(step);
            self.start_doubting(step.now(), step);
            return Ok(());
        }
        let known = source != Source::First;
        let had_draw = self.board.draw_is_offered();
        let had_takeback = known && self.board.takeback_is_asked();
        self.board.adopt(game, change, state, step.now());
        if change != Change::Same {
            if source == Source::Live {
                link.progressed();
            }
            self.position_changed(source, step);
        }
        if is_live && !known {
            Manners::greet(&self.board, step);
        }
        // The echo of our move can still show an offer that the move has declined.
        let offers_stand = change == Change::Same || source != Source::Live;
        if is_live && !step.is_paused() {
            let waiting = !self.board.is_our_turn();
            if offers_stand && waiting && self.board.draw_is_offered() && !(known && had_draw) {
                Manners::answer_draw(&self.board, step);
            }
            if self.board.takeback_is_asked() && !had_takeback && (offers_stand || !waiting) {
                self.answer_takeback(link, step);
            }
        }
        Ok(())
    }

    /// The result, if the server has given one. Our own rules never end a game.
    pub fn ending(&self, step: &mut Step) -> Option<Ending> {
        let view = &self.board.view;
        let result = view.result()?;
        let moves = self.board.plies().div_ceil(2);
        info!(game = %view.id, "{result} against {}: {}, {moves} moves", view.opponent(), view.status);
        if self.seen_live {
            Manners::say_goodbye(&self.board, step);
        }
        Some(Ending::Over {
            game: Arc::new(view.clone()),
            against_person: self.board.opponent.is_human(),
        })
    }

    pub fn hear(&mut self, line: ChatLine, me: &UserId, step: &mut Step) {
        let level = self.board.view.level;
        self.manners.hear(line, me, &mut self.board, step);
        if self.board.view.level != level {
            self.drop_search(step);
        }
    }

    /// The final state is usually on its way on the stream that we have, so that gets a moment.
    pub fn recheck(&mut self, step: &Step) {
        self.recheck = Some(step.now() + 5 * step.timings.game_retry);
    }

    pub fn found(&mut self, ticket: Ticket, finding: Finding, step: &mut Step) {
        if let Phase::Searching(turn) = &mut self.phase
            && turn.ticket == ticket
        {
            if matches!(finding, Finding::Failed) {
                warn!(game = %self.board.view.id, "the search failed; playing on without it");
            }
            turn.found(finding, &self.board, step);
            self.board.view.thinking = turn.thinking().or(self.board.view.thinking.take());
        }
    }

    pub fn move_answered(
        &mut self,
        ticket: Ticket,
        result: Result<(), Error>,
        link: &Link,
        step: &Step,
    ) {
        if let Phase::Delivering(delivery) = &mut self.phase
            && delivery.ticket == ticket
        {
            if let Err(error) = &result {
                warn!(game = %self.board.view.id, "sending {} failed: {error}", delivery.choice.mv);
            }
            delivery.answered(result, &self.board, link, step);
        }
    }

    /// Sets going whatever the position calls for. Returns whether the game is dormant.
    pub fn advance(&mut self, link: &mut Link, step: &mut Step) -> bool {
        self.recheck = self
            .recheck
            .filter(|&since| !link.synced_since(since, step));
        self.doubt = self.doubt.filter(|&since| !link.synced_since(since, step));
        if self.doubt.is_none() {
            self.think(step);
            if let Phase::Delivering(delivery) = &mut self.phase {
                delivery.advance(&self.board, link, step);
            }
        }
        if !self.board.is_our_turn() || matches!(self.phase, Phase::Idle(_)) {
            link.synced_since(self.board.confirmed + self.trust(link.lag, step), step);
        }
        let dormant = self.absence.advance(&self.board, step);
        if dormant && !self.board.is_our_turn() {
            self.drop_search(step);
        }
        dormant
    }

    /// How long a stream may go without a state while we wait. If it has died unnoticed, or sends
    /// only keep-alives, our clock may be running, and this is how much of it we risk.
    fn trust(&self, lag: Duration, step: &Step) -> Duration {
        let board = &self.board;
        let waited = board.confirmed - board.turn_began;
        // These checks must not be what trips a rate limit, or keeps it tripped.
        let is_scarce = step.is_paused() || !step.move_gap.is_zero();
        let quickest = QUICKEST_CHECK * if is_scarce { 4 } else { 1 };
        let floor = (quickest + lag).max(waited / 10);
        ((board.flag() - board.confirmed) / 4)
            .max(floor)
            .min(SLOWEST_CHECK)
    }

    fn think(&mut self, step: &mut Step) {
        let game = Arc::clone(self.board.game());
        match &mut self.phase {
            Phase::Idle(_) if self.board.is_our_turn() => match game.position().legal_moves()[..] {
                [] => {}
                [forced] => self.decide(Choice::unsearched(forced), step),
                _ => self.search(game, step),
            },
            Phase::Idle(expected) => {
                let (board, expected) = (&self.board, expected.take());
                let ponders = step.settings.engine.ponder
                    && board.level() == Level::FULL
                    && !board.is_correspondence()
                    && !board.is_opening();
                if let Some(ahead) = expected.filter(|_| ponders).and_then(|mv| ahead(&game, mv)) {
                    self.search(Arc::new(ahead), step);
                }
            }
            Phase::Searching(_) | Phase::Delivering(_) => {}
        }
        if let Phase::Searching(turn) = &self.phase
            && let Some(choice) = turn.choice(step)
        {
            step.act(Action::CancelSearch);
            self.decide(choice, step);
        }
    }

    fn search(&mut self, game: Arc<Game>, step: &mut Step) {
        self.tickets += 1;
        let turn = Turn::begin(
            self.tickets,
            game,
            self.rng.u64(..),
            &self.board,
            &self.lag,
            step,
        );
        self.phase = Phase::Searching(turn);
    }

    fn decide(&mut self, choice: Choice, step: &mut Step) {
        let (board, now) = (&self.board, step.now());
        let affordable = turn::budget(board, &self.lag, step).hold;
        let paced = self.last_sent.map_or(now, |last| last + step.move_gap);
        let mut at = paced.min(board.turn_began + affordable);
        let gesture = self.manners.gesture(&choice, board, step);
        if gesture == Gesture::Resign {
            // The move follows all the same, in case the resignation does not arrive.
            step.act(Action::Command(Command::Resign));
            at = now
                + step
                    .timings
                    .echo_wait
                    .min(board.remaining(board.us(), now) / 8);
        }
        self.tickets += 1;
        let draw = gesture == Gesture::Draw;
        self.phase =
            Phase::Delivering(Delivery::new(self.tickets, choice, board.plies(), draw, at));
    }

    fn position_changed(&mut self, source: Source, step: &mut Step) {
        self.absence.position_changed(&self.board);
        let is_live = self.board.view.status.is_live();
        self.phase = match std::mem::replace(&mut self.phase, Phase::Idle(None)) {
            Phase::Searching(mut turn) => {
                if is_live && turn.hit(&self.board, &self.lag, step) {
                    Phase::Searching(turn)
                } else {
                    step.act(Action::CancelSearch);
                    Phase::Idle(None)
                }
            }
            Phase::Delivering(delivery) => {
                let landed =
                    self.board.game().moves().get(delivery.ply) == Some(&delivery.choice.mv);
                delivery.close(landed, step);
                if landed {
                    self.landed(&delivery, source, step);
                }
                Phase::Idle(delivery.choice.reply.filter(|_| landed))
            }
            Phase::Idle(_) => Phase::Idle(None),
        };
    }

    fn landed(&mut self, delivery: &Delivery, source: Source, step: &mut Step) {
        let (board, choice) = (&mut self.board, &delivery.choice);
        self.last_sent = delivery.first_sent();
        if let Some(sample) = delivery
            .round_trip(step.now())
            .filter(|_| source == Source::Live)
        {
            self.lag.record(sample);
            if board.opponent.ai_level.is_none() {
                step.act(Action::Measured(sample));
            }
        }
        let us = board.us();
        let note = &mut Arc::make_mut(&mut board.view.notes)[delivery.ply];
        note.eval = choice.verdict.map(|(score, _)| turn::eval(score, us));
        note.depth = choice.verdict.map(|(_, depth)| depth);
        let position = &board.game().positions()[delivery.ply];
        info!(
            game = %board.view.id,
            "{}{} {}{}",
            position.fullmove(),
            if us == Color::White { "." } else { "..." },
            position.san(choice.mv).unwrap_or_default(),
            (choice.verdict).map_or(String::new(), |(score, depth)| format!(" ({score}, depth {depth})")),
        );
    }

    fn answer_takeback(&mut self, link: &Link, step: &mut Step) {
        // A move on its way declines the takeback, and must not land in the earlier position.
        if matches!(self.phase, Phase::Delivering(_)) {
            return;
        }
        let affordable = self.board.remaining(self.board.us(), step.now()) > TAKEBACK_CLOCK;
        if self.manners.answer_takeback(affordable, &self.board, step) {
            self.start_doubting(step.now() + step.patience(0, link.lag, link.slack), step);
        }
    }

    fn start_doubting(&mut self, since: Instant, step: &mut Step) {
        self.doubt = Some(since);
        self.drop_search(step);
    }

    fn drop_search(&mut self, step: &mut Step) {
        if matches!(self.phase, Phase::Searching(_)) {
            self.phase = Phase::Idle(None);
            step.act(Action::CancelSearch);
        }
    }
}

/// The game after `expected`, unless there would be nothing to think about.
fn ahead(game: &Game, expected: Move) -> Option<Game> {
    let mut game = game.clone();
    game.play(expected).ok()?;
    (game.position().legal_moves().len() > 1).then_some(game)
}
