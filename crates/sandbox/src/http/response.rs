//! The kinds of HTTP response.

use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;

pub(super) fn json(status: u16, text: String) -> Response {
    response(status, "application/json", text.into())
}

pub(super) fn lines(body: Body) -> Response {
    response(200, "application/x-ndjson", body)
}

/// The proxy's HTML page for a status, perhaps with a `Retry-After` in seconds.
pub(super) fn page(status: u16, retry_after: Option<u64>) -> Response {
    let page =
        format!("<!DOCTYPE html>\r\n<html>\r\n<body><h1>Error {status}</h1></body>\r\n</html>\r\n");
    let mut response = response(status, "text/html", page.into());
    if let Some(seconds) = retry_after {
        response.headers_mut().insert(RETRY_AFTER, seconds.into());
    }
    response
}

fn response(status: u16, kind: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() =
        StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (response.headers_mut()).insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
