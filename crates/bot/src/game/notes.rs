//! What we keep about a game beyond the server's state, and the view that is derived from both.

use std::sync::Arc;
use std::time::Duration;

use super::board::{Board, by_color, color};
use super::choice::{Choice, SearchedScore};
use super::hint::Hint;
use super::level::LevelState;
use crate::scoresheet::{GameArena, MAX_CHAT_LINES, MoveNote, Scoresheet};
use crate::view::{Clocks, GameView, Thinking};
use dropmate_core::engine::Score;
use dropmate_core::rules::{Color, Game};
use dropmate_lichess::{ChatLine, TimeControl};

#[derive(Clone, Copy, Debug, Default)]
struct NotedMove {
    /// The mover's clock after the move, if the move arrived as the latest of a `gameState`.
    clock: Option<Duration>,
    /// The search's result, for our own moves only.
    searched: Option<SearchedScore>,
    is_book: bool,
}

#[derive(Debug)]
pub(super) struct GameNotes {
    pub level: LevelState,
    pub hint: Hint,
    /// How many hints have been found for the opponent.
    pub hints: u32,
    pub takebacks: u32,
    pub thinking: Option<Thinking>,
    /// One for each move of the game.
    moves: Vec<NotedMove>,
    chat: Arc<Vec<ChatLine>>,
}

impl GameNotes {
    pub fn new(level: LevelState) -> Self {
        Self {
            level,
            hint: Hint::default(),
            hints: 0,
            takebacks: 0,
            thinking: None,
            moves: Vec::new(),
            chat: Arc::default(),
        }
    }

    /// Keeps the notes on the moves that `board` shares with `before`, and drops those taken back.
    pub fn position_changed(&mut self, before: &Game, board: &Board) {
        let both = before.moves().iter().zip(board.game.moves());
        let kept = both.take_while(|(a, b)| a == b).count();
        self.moves.truncate(kept);
        self.moves.resize(board.plies(), NotedMove::default());
        if let Some(last) = self.moves[kept..].last_mut() {
            let mover = !board.game.position().turn();
            last.clock = Some(by_color(mover, board.state.wtime, board.state.btime));
        }
    }

    pub fn played(&mut self, ply: usize, choice: &Choice) {
        self.moves[ply].searched = choice.searched;
        self.moves[ply].is_book = choice.is_book;
    }

    pub fn heard(&mut self, line: ChatLine) {
        let lines = Arc::make_mut(&mut self.chat);
        if lines.len() == MAX_CHAT_LINES {
            lines.remove(0);
        }
        lines.push(line);
    }

    /// Puts the chat from before a restart in front. The server does not send it again.
    pub fn heard_earlier(&mut self, earlier: &[ChatLine]) {
        let later = std::mem::take(&mut self.chat);
        for line in earlier.iter().chain(later.iter()) {
            self.heard(line.clone());
        }
    }

    /// The scores of our searched moves, oldest first.
    pub fn scores(&self) -> impl Iterator<Item = Score> {
        self.moves.iter().filter_map(|mv| Some(mv.searched?.score))
    }

    pub fn view(&self, board: &Board) -> GameView {
        let has_clock = board.time_control != TimeControl::Unlimited;
        let eval = |searched: SearchedScore| for_white(searched.score, board.us);
        let note = |mv: &NotedMove| MoveNote {
            clock: mv.clock.filter(|_| has_clock),
            eval: mv.searched.map(eval),
            depth: mv.searched.map(|searched| searched.depth),
            is_book: mv.is_book,
            advice: None,
        };
        let sheet = Scoresheet {
            id: board.id.clone(),
            white: by_color(board.us, &board.me, &board.opponent).into(),
            black: by_color(board.us, &board.opponent, &board.me).into(),
            our_color: board.us,
            rated: board.rated,
            arena: board.arena.clone().map(|id| GameArena { id, name: None }),
            time_control: board.time_control,
            created_at: board.created_at,
            ended_at: None,
            level: self.level.get(),
            level_since: self.level.since,
            lowest_level: self.level.lowest.min(self.level.get()),
            is_auto_level: self.level.current.is_auto,
            hints: self.hints,
            takebacks: self.takebacks,
            game: Arc::clone(&board.game),
            notes: Arc::new(self.moves.iter().map(note).collect()),
            status: board.state.status,
            winner: board.state.winner.map(color),
            chat: Arc::clone(&self.chat),
            study: None,
        };
        GameView {
            sheet: Arc::new(sheet),
            clocks: has_clock.then(|| Clocks {
                white: board.state.wtime,
                black: board.state.btime,
                running: board.running_clock(),
                at: board.confirmed,
            }),
            thinking: self.thinking.clone(),
            hint: self.hint.found,
        }
    }
}

/// Converts a score from `side`'s point of view to White's.
pub(super) fn for_white(score: Score, side: Color) -> Score {
    by_color(side, score, -score)
}
