//! Security middleware: checks `Host` against DNS rebinding and `Origin` against cross-site request
//! forgery, and sets the content security policy.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::lichess::printable;

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(super) async fn enforce(
    State(host_check): State<Arc<HostCheck>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match host_check.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(foreign) => (StatusCode::FORBIDDEN, format!("{foreign}\n")).into_response(),
    };
    for (name, value) in HEADERS {
        (response.headers_mut()).insert(name, HeaderValue::from_static(value));
    }
    response
}

#[derive(Debug, thiserror::Error)]
#[error(
    "The {header} `{value}` is not this page's own. If it is how you reach the page, through a \
     proxy or a forwarded port, add it to `allowed_hosts` under [status] and restart."
)]
struct ForeignRequest {
    header: &'static str,
    value: String,
}

#[derive(Debug)]
pub(super) struct HostCheck {
    address: SocketAddr,
    /// In lower case, each `name` or `name:port`.
    allowed: Vec<String>,
}

impl HostCheck {
    pub(super) fn new(address: SocketAddr, allowed: Vec<String>) -> Self {
        Self { address, allowed }
    }

    fn check(&self, headers: &HeaderMap) -> Result<(), ForeignRequest> {
        // Repeated headers are joined into a value that matches nothing.
        let text = |name| {
            let values = headers.get_all(name).into_iter();
            let values = values.map(|value| String::from_utf8_lossy(value.as_bytes()));
            Vec::from_iter(values).join(", ").to_ascii_lowercase()
        };
        let refuse = |header, value: &str| {
            let value = printable(value, 100);
            Err(ForeignRequest { header, value })
        };
        let (host, origin) = (text(header::HOST), text(header::ORIGIN));
        if !self.is_own_host(&host) {
            return refuse("Host", &host);
        }
        if headers.contains_key(header::ORIGIN) && !self.is_own_origin(&origin, &host) {
            return refuse("Origin", &origin);
        }
        Ok(())
    }

    /// DNS rebinding: a name that others control could be made to resolve to us, so only
    /// `localhost` and IP addresses count without being listed.
    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = split_port(host);
        let bound = self.address.ip();
        let bare = name
            .strip_prefix('[')
            .and_then(|name| name.strip_suffix(']'));
        let is_ours = match bare.unwrap_or(name).parse::<IpAddr>() {
            Ok(address) => address == bound || bound.is_unspecified(),
            Err(_) => name == "localhost",
        };
        (is_ours && port.unwrap_or(80) == self.address.port())
            || self.is_listed(host)
            || self.is_listed(name)
    }

    /// Same-origin check, in which the port must match too. A listed origin counts under any of
    /// our hosts, because a proxy may rewrite `Host`.
    fn is_own_origin(&self, origin: &str, host: &str) -> bool {
        match origin.split_once("://") {
            Some(("http" | "https", site)) => site == host || self.is_listed(site),
            _ => false,
        }
    }

    fn is_listed(&self, host: &str) -> bool {
        self.allowed.iter().any(|allowed| allowed == host)
    }
}

fn split_port(host: &str) -> (&str, Option<u16>) {
    let split = host.rsplit_once(':');
    (split.and_then(|(name, port)| Some((name, Some(port.parse().ok()?))))).unwrap_or((host, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(bound: &str, hosts: &[&str], origins: &[&str]) -> bool {
        let allowed = ["bot.example", "localhost:8080"].map(String::from);
        let mut headers = HeaderMap::new();
        for (name, values) in [(header::HOST, hosts), (header::ORIGIN, origins)] {
            for value in values {
                headers.append(&name, value.parse().unwrap());
            }
        }
        let host_check = HostCheck::new(bound.parse().unwrap(), allowed.into());
        host_check.check(&headers).is_ok()
    }

    #[test]
    fn a_host_is_the_bound_address_localhost_or_listed() {
        for (bound, host, admitted) in [
            ("127.0.0.1:7000", "127.0.0.1:7000", true),
            ("127.0.0.1:7000", "LocalHost:7000", true),
            ("127.0.0.1:7000", "bot.example", true),
            ("127.0.0.1:7000", "bot.example:8443", true),
            ("127.0.0.1:7000", "localhost:8080", true),
            ("127.0.0.1:80", "localhost", true),
            ("[::1]:7000", "[::1]:7000", true),
            ("[::1]:80", "[::1]", true),
            ("0.0.0.0:7000", "192.0.2.7:7000", true),
            ("0.0.0.0:7000", "other.example:7000", false),
            ("127.0.0.1:7000", "192.0.2.7:7000", false),
            ("127.0.0.1:7000", "localhost:7001", false),
            ("127.0.0.1:7000", "localhost", false),
            ("127.0.0.1:7000", "localhost.other.example:7000", false),
            ("127.0.0.1:7000", "notbot.example", false),
            ("127.0.0.1:7000", "bot.example:x", false),
        ] {
            assert_eq!(admits(bound, &[host], &[]), admitted, "{host} on {bound}");
        }
        assert!(!admits("127.0.0.1:7000", &[], &[]));
        assert!(!admits(
            "127.0.0.1:7000",
            &["bot.example", "other.example"],
            &[]
        ));
    }

    #[test]
    fn an_origin_is_the_host_itself_or_listed() {
        for (origin, admitted) in [
            ("http://localhost:7000", true),
            ("https://bot.example", true),
            ("https://bot.example:8443", false),
            ("http://localhost:3000", false),
            ("http://192.0.2.7:7000", false),
            ("https://other.example", false),
            ("null", false),
            ("", false),
        ] {
            let verdict = admits("0.0.0.0:7000", &["localhost:7000"], &[origin]);
            assert_eq!(verdict, admitted, "{origin}");
        }
    }
}
