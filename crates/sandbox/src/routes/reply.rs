//! The kinds of reply.

use serde_json::{Value, json};

use crate::{GameSnapshot, Refusal, StreamId};

#[derive(Debug)]
pub enum Reply {
    /// A status and a body.
    Json(u16, Value),
    /// The proxy's HTML page for a status.
    Page(u16),
    /// NDJSON that ends after these lines.
    List {
        items: Vec<Value>,
        ends_last_line: bool,
    },
    /// A stream that has just been opened. Its lines are among the outputs.
    Stream(StreamId),
    /// The first step of opening a game's stream. The driver takes the other two.
    Snapshot(Box<GameSnapshot>),
}

impl Reply {
    pub(super) fn ok() -> Self {
        Self::Json(200, json!({"ok": true}))
    }

    pub(super) fn error(status: u16, text: &str) -> Self {
        Self::Json(status, json!({"error": text}))
    }

    pub(super) fn not_found() -> Self {
        Self::error(404, "Not found")
    }

    /// The 429 of Lichess itself, as opposed to its proxy's. It gives no time to wait.
    pub(super) fn too_many_requests() -> Self {
        Self::error(429, "Too many requests. Try again later.")
    }

    /// Lichess's reply to an invalid form: `error` is an object, and the field is repeated at the
    /// top level.
    pub(super) fn form_error(field: &str, text: &str) -> Self {
        Self::Json(400, json!({"error": {field: [text]}, field: [text]}))
    }
}

impl From<Refusal> for Reply {
    fn from(refusal: Refusal) -> Self {
        let status = if refusal == Refusal::NoSuchGame {
            404
        } else {
            400
        };
        Self::error(status, &refusal.to_string())
    }
}
