//! Whether a URL leaves this machine, and whether it does so unencrypted.

use std::net::IpAddr;

use url::Url;

/// Whether a secret that is sent to `url` could be read on its way.
pub fn is_unencrypted(url: &str) -> bool {
    Url::parse(url.trim()).is_ok_and(|url| url.scheme() == "http" && !is_loopback(&url))
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or("").trim_matches(['[', ']']);
    host == "localhost" || (host.parse()).is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_http_beyond_loopback_exposes_the_token() {
        for (url, exposed) in [
            ("http://example.invalid", true),
            ("http://192.0.2.1:8080", true),
            ("http://localhost.example.invalid", true),
            ("https://example.invalid", false),
            ("http://LOCALHOST:1", false),
            ("http://127.0.0.2", false),
            ("http://[::1]:1", false),
            ("http://[::ffff:127.0.0.1]", false),
        ] {
            assert_eq!(is_unencrypted(url), exposed, "{url}");
        }
    }
}
