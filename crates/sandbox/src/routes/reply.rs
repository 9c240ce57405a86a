//! The kinds of reply, and their conversion to HTTP responses.

use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use serde_json::{Value, json};

use crate::Refusal;

pub(crate) enum Reply {
    /// A status, and a body that is labelled as JSON.
    Text(u16, String),
    /// The proxy's HTML page for a status, and perhaps a `Retry-After` in seconds.
    Page(u16, Option<u64>),
    Lines(Body),
}

impl Reply {
    pub fn json(status: u16, body: &Value) -> Self {
        Self::Text(status, body.to_string())
    }

    pub fn ok() -> Self {
        Self::json(200, &json!({"ok": true}))
    }

    pub fn error(status: u16, text: &str) -> Self {
        Self::json(status, &json!({"error": text}))
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not found")
    }

    /// The 429 of Lichess itself, as opposed to its proxy's. It gives no time to wait.
    pub fn too_many_requests() -> Self {
        Self::error(429, "Too many requests. Try again later.")
    }

    /// Lichess's reply to an invalid form: `error` is an object, and the field is repeated at the
    /// top level.
    pub fn form_error(field: &str, text: &str) -> Self {
        Self::json(400, &json!({"error": {field: [text]}, field: [text]}))
    }

    pub fn into_response(self) -> Response {
        let (status, kind, body, retry_after) = match self {
            Self::Text(status, text) => (status, "application/json", text.into(), None),
            Self::Lines(body) => (200, "application/x-ndjson", body, None),
            Self::Page(status, retry_after) => {
                let page = format!(
                    "<!DOCTYPE html>\r\n<html>\r\n<body><h1>Error {status}</h1></body>\r\n</html>\r\n"
                );
                (status, "text/html", page.into(), retry_after)
            }
        };
        let mut response = Response::new(body);
        *response.status_mut() =
            StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        response
            .headers_mut()
            .insert(CONTENT_TYPE, HeaderValue::from_static(kind));
        if let Some(seconds) = retry_after {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        response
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
