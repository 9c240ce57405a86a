//! What can go wrong with a request, sorted by what the caller should do about it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Token, lenient, printable};

const MAX_MESSAGE_CHARS: usize = 300;
const DAILY_CAP_KEY: &str = "bot.vsBot.day";

/// The longest wait that we take from a reply. Every limit of the server ends within a day.
const MAX_WAIT: Duration = Duration::from_secs(24 * 3600);

/// A failed request or a broken stream. Its texts are safe to log, and never hold the token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    #[error("the Lichess URL cannot be used: {0}")]
    Url(String),
    /// No connection was made, so the request certainly did not arrive.
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
    #[error("the connection broke: {0}")]
    Interrupted(String),
    #[error("the server did not answer in time")]
    TimedOut,
    /// A 5xx, or any failure without the API's JSON error, such as a proxy's HTML page.
    #[error("the server answered with status {0}")]
    Server(u16),
    /// Like `Server`, with a body that names the cause.
    #[error("the server answered with status {0}: {1}")]
    ServerText(u16, String),
    #[error("the server's answer cannot be read: {0}")]
    Malformed(String),
    #[error("the server does not accept the token ({0})")]
    Unauthorized(String),
    #[error("the token may not do this ({0})")]
    Forbidden(String),
    /// The account may not begin games for a while. No other token would help.
    #[error("the account has a play ban ({message})")]
    PlayBan { message: String, wait: Duration },
    #[error("not found ({0})")]
    NotFound(String),
    /// The server understood the request and refused it. `limit` is how long an opponent's daily
    /// cap still lasts.
    #[error("refused: {message}")]
    Refused {
        message: String,
        limit: Option<Duration>,
    },
    /// A 429. `wait` and the limit's `key` are there if the reply gives them.
    #[error("rate limited: {message}")]
    RateLimited {
        message: String,
        wait: Option<Duration>,
        key: Option<String>,
    },
}

/// An HTTP reply whose status is not a success.
#[derive(Debug)]
pub struct ErrorReply<'a> {
    pub status: u16,
    pub content_type: Option<&'a str>,
    pub retry_after: Option<&'a str>,
    pub body: &'a [u8],
}

impl Error {
    /// Whether the same request could succeed later.
    pub fn is_transient(&self) -> bool {
        self.may_have_arrived() || matches!(self, Self::Unreachable(_) | Self::RateLimited { .. })
    }

    /// Whether the server may have carried out the request all the same.
    pub fn may_have_arrived(&self) -> bool {
        matches!(
            self,
            Self::Interrupted(_)
                | Self::TimedOut
                | Self::Server(_)
                | Self::ServerText(..)
                | Self::Malformed(_)
        )
    }

    /// For how long our own daily cap on games against bots still lasts, if that is the cause.
    pub fn daily_cap(&self) -> Option<Duration> {
        match self {
            Self::RateLimited { wait, key, .. } if key.as_deref() == Some(DAILY_CAP_KEY) => {
                Some(wait.unwrap_or(MAX_WAIT))
            }
            _ => None,
        }
    }

    pub fn from_reply(reply: &ErrorReply<'_>, token: &Token) -> Self {
        let &ErrorReply { status, body, .. } = reply;
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let clean = |text: &str| printable(&token.redact(text), MAX_MESSAGE_CHARS);
        let message = json.get("error").map(|error| clean(&flatten(error)));
        let is_text = (reply.content_type).is_some_and(|kind| kind.starts_with("text/plain"));
        let text = Some(clean(String::from_utf8_lossy(body).trim()))
            .filter(|text| is_text && !text.is_empty());
        let capped = |seconds| lenient::from_seconds(seconds).min(MAX_WAIT);
        let wait = (json["ratelimit"]["seconds"].as_f64())
            .or_else(|| reply.retry_after?.trim().parse().ok())
            .map(capped);
        let ban = (json["minutes"].as_f64()).map(|minutes| lenient::from_seconds(60.0 * minutes));
        match (status, message, text) {
            (429, message, text) => Self::RateLimited {
                message: (message.or(text)).unwrap_or_else(|| "too many requests".to_owned()),
                wait,
                key: json["ratelimit"]["key"].as_str().map(clean),
            },
            (301 | 308, ..) => Self::Url("the server says that it has moved for good".to_owned()),
            (401, Some(message), _) => Self::Unauthorized(message),
            (403, Some(message), _) => match ban {
                Some(wait) => Self::PlayBan { message, wait },
                None => Self::Forbidden(message),
            },
            (404, Some(message), _) => Self::NotFound(message),
            (400..500, Some(message), _) | (400, _, Some(message)) => Self::Refused {
                message,
                limit: wait,
            },
            // Proxies answer in plain text too, so a text body is never taken as a refused token or
            // a missing game.
            (_, message, text) => match message.or(text) {
                Some(text) => Self::ServerText(status, text),
                None => Self::Server(status),
            },
        }
    }

    pub fn malformed(cause: &serde_json::Error, token: &Token) -> Self {
        Self::Malformed(printable(
            &token.redact(&cause.to_string()),
            MAX_MESSAGE_CHARS,
        ))
    }

    /// The innermost cause of `error`, made safe to log.
    pub fn root_cause(mut error: &dyn std::error::Error) -> String {
        while let Some(source) = error.source() {
            error = source;
        }
        printable(&error.to_string(), MAX_MESSAGE_CHARS)
    }
}

/// The message in a reply's `error` field, which is a text or, for a bad form, an object of lists
/// of texts.
fn flatten(error: &Value) -> String {
    let join = |parts: Vec<String>| parts.join("; ");
    match error {
        Value::String(text) => text.clone(),
        Value::Array(items) => join(items.iter().map(flatten).collect()),
        Value::Object(fields) => {
            let field = |(name, value)| format!("{name}: {}", flatten(value));
            join(fields.iter().map(field).collect())
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(status: u16, retry_after: Option<&str>, body: &str) -> Error {
        let token = Token::new("lip_secret").unwrap();
        let is_text = !body.starts_with(['{', '<']);
        let reply = ErrorReply {
            status,
            content_type: is_text.then_some("text/plain; charset=utf-8"),
            retry_after,
            body: body.as_bytes(),
        };
        Error::from_reply(&reply, &token)
    }

    #[test]
    fn a_body_in_plain_text_is_kept() {
        for (status, shown, is_transient) in [
            (400, "refused: no <token>", false),
            (404, "the server answered with status 404: no <token>", true),
            (429, "rate limited: no <token>", true),
            (503, "the server answered with status 503: no <token>", true),
        ] {
            let error = reply(status, None, "no lip_secret\n");
            assert_eq!(
                (&*error.to_string(), error.is_transient()),
                (shown, is_transient)
            );
        }
    }

    #[test]
    fn a_play_ban_is_not_the_fault_of_the_token() {
        let error = reply(403, None, r#"{"error":"Banned","minutes":15}"#);
        assert!(matches!(error, Error::PlayBan { wait, .. } if wait.as_secs() == 900));
    }

    #[test]
    fn html_pages_never_condemn_the_token_or_the_game() {
        for status in [400, 401, 403, 404, 502] {
            assert_eq!(reply(status, None, "<html>"), Error::Server(status));
        }
        assert!(!reply(401, None, r#"{"error":"No such token"}"#).is_transient());
    }

    #[test]
    fn form_errors_name_their_fields() {
        let error = reply(400, None, r#"{"error":{"global":["Invalid clock"]}}"#);
        assert_eq!(error.to_string(), "refused: global: Invalid clock");
    }

    #[test]
    fn a_quoted_token_is_taken_out() {
        let error = reply(401, None, r#"{"error":"No such token lip_secret\n"}"#);
        assert_eq!(
            error,
            Error::Unauthorized("No such token <token> ".to_owned())
        );
    }

    #[test]
    fn waits_come_from_the_body_or_the_header() {
        let cap = r#"{"error":"100 games","ratelimit":{"key":"bot.vsBot.day","seconds":900}}"#;
        let quarter = Some(Duration::from_secs(900));
        assert_eq!(reply(429, None, cap).daily_cap(), quarter);
        let theirs = reply(400, None, cap);
        assert!(matches!(theirs, Error::Refused { limit, .. } if limit == quarter));
        assert_eq!(theirs.daily_cap(), None);
        let page = reply(429, Some("900"), "<html>");
        assert!(matches!(page, Error::RateLimited { wait, key: None, .. } if wait == quarter));
    }
}
