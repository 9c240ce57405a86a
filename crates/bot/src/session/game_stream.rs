//! One game's stream, and the new one that is opening beside it.
//!
//! A stream counts as open once it has sent its `gameFull`. Until then the old one is read.

use std::time::{Duration, Instant};

use crate::context::{Caller, SessionContext};
use crate::game::GameInput;
use crate::messages::CallId;
use dropmate_lichess::{Error, GameEvent, GameId, Request, StreamItem};

/// The server buffers no more lines than this for a stream.
const MAX_EARLY_LINES: usize = 32;

#[derive(Debug)]
struct PendingStream {
    call: CallId,
    deadline: Instant,
    /// Lines that have come before the `gameFull`.
    early: Vec<GameEvent>,
}

#[derive(Debug, Default)]
pub(super) struct GameStream {
    open: Option<CallId>,
    opening: Option<PendingStream>,
    has_tried: bool,
}

impl GameStream {
    pub fn open(&mut self, game: &GameId, timeout: Duration, cx: &mut SessionContext) {
        cx.counters.game_reconnects += u64::from(std::mem::replace(&mut self.has_tried, true));
        self.abandon_opening(cx);
        let request = Request::GameStream(game.clone());
        self.opening = Some(PendingStream {
            call: cx.send(Caller::GameStream(game.clone()), request, timeout),
            deadline: cx.now() + timeout,
            early: Vec::new(),
        });
    }

    pub fn close(&mut self, cx: &mut SessionContext) {
        self.abandon_opening(cx);
        self.open.take().into_iter().for_each(|call| cx.close(call));
    }

    /// Gives up on a stream whose `gameFull` is overdue.
    pub fn advance(&mut self, cx: &mut SessionContext) -> Option<GameInput> {
        let deadline = self.opening.as_ref()?.deadline;
        cx.due(deadline).then(|| self.fail(Error::TimedOut, cx))
    }

    pub fn fail(&mut self, error: Error, cx: &mut SessionContext) -> GameInput {
        self.abandon_opening(cx);
        GameInput::OpenFailed(error)
    }

    pub fn read(
        &mut self,
        call: CallId,
        item: StreamItem,
        cx: &mut SessionContext,
    ) -> Option<GameInput> {
        if self.open != Some(call) {
            return self.read_opening(item, cx);
        }
        let error = match item {
            StreamItem::Game(line) => return Some(GameInput::Line(Some(line))),
            StreamItem::KeepAlive | StreamItem::Event(_) => return Some(GameInput::Line(None)),
            // The line may have been a move, so only a new stream shows where the game stands.
            StreamItem::Unreadable(error) => Some(error),
            StreamItem::End(error) => error,
        };
        cx.close(call);
        self.open = None;
        Some(GameInput::StreamLost(error))
    }

    fn read_opening(&mut self, item: StreamItem, cx: &mut SessionContext) -> Option<GameInput> {
        let early = &mut self.opening.as_mut()?.early;
        match item {
            StreamItem::Game(GameEvent::GameFull(full)) => {
                let PendingStream { call, early, .. } = self.opening.take()?;
                self.open
                    .replace(call)
                    .into_iter()
                    .for_each(|old| cx.close(old));
                Some(GameInput::Opened { full, early })
            }
            StreamItem::Game(line) if early.len() < MAX_EARLY_LINES => {
                early.push(line);
                None
            }
            StreamItem::KeepAlive | StreamItem::Event(_) => None,
            StreamItem::Unreadable(error) | StreamItem::End(Some(error)) => {
                Some(self.fail(error, cx))
            }
            StreamItem::Game(_) | StreamItem::End(None) => {
                let error = Error::Interrupted("the stream sent no gameFull".to_owned());
                Some(self.fail(error, cx))
            }
        }
    }

    fn abandon_opening(&mut self, cx: &mut SessionContext) {
        if let Some(opening) = self.opening.take() {
            cx.close(opening.call);
        }
    }
}
