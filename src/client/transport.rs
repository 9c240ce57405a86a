//! How connections to the server are made: TLS roots, proxies and connection pools.

use std::env;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use hyper::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Url;
use rustls::{ClientConfig, RootCertStore};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use crate::lichess::Error;
use crate::settings::is_loopback;

pub(super) const PROGRAM: &str = concat!("dropmate/", env!("CARGO_PKG_VERSION"));

/// Shorter than the time after which proxies and NAT routers commonly forget a quiet connection.
const MAX_IDLE: Duration = Duration::from_secs(50);

const CERT_FILE_VARIABLE: &str = "SSL_CERT_FILE";

/// The built-in roots, the system's, and those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name. They
/// are read once: a pool may be rebuilt while a game's clock runs.
static ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut certificates = load_native_certs().certs;
    // With that variable set, `load_native_certs` reads only the file, and we want the system's
    // folders too.
    if env::var_os(CERT_FILE_VARIABLE).is_some() {
        let folders = openssl_probe::candidate_cert_dirs();
        certificates.extend(folders.flat_map(|dir| load_certs_from_paths(None, Some(dir)).certs));
    }
    let mut roots = RootCertStore::from_iter(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    roots.add_parsable_certificates(certificates);
    Arc::new(roots)
});

/// Makes connection pools for one server. They share one TLS session cache.
#[derive(Clone, Debug)]
pub(super) struct Transport {
    tls: Arc<ClientConfig>,
    /// Whether to bypass any proxy. A proxy's loopback is not ours, so a server on loopback is
    /// always reached directly.
    direct: bool,
}

impl Transport {
    pub fn new(server: &Url) -> Self {
        let roots = if needs_tls(server) {
            ROOTS.clone()
        } else {
            Arc::new(RootCertStore::empty())
        };
        #[allow(deprecated, reason = "ring is the provider that reqwest is built with")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut tls = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("ring supports the default TLS versions")
            .with_root_certificates(roots)
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"http/1.1".to_vec()];
        Self {
            tls: Arc::new(tls),
            direct: is_loopback(server),
        }
    }

    /// A pool that keeps up to `idle` connections open. Making one reads no file. It follows no
    /// redirect, which could repeat a move or carry the token elsewhere.
    pub fn pool(&self, idle: usize) -> Result<reqwest::Client, Error> {
        let builder = self.builder().redirect(reqwest::redirect::Policy::none());
        let builder = builder
            .pool_idle_timeout(MAX_IDLE)
            .pool_max_idle_per_host(idle);
        builder.build().map_err(transport_error)
    }

    pub fn builder(&self) -> reqwest::ClientBuilder {
        let builder = reqwest::Client::builder()
            .use_preconfigured_tls(ClientConfig::clone(&self.tls))
            .user_agent(PROGRAM)
            .tcp_nodelay(true);
        if self.direct {
            builder.no_proxy()
        } else {
            builder
        }
    }
}

/// Why the proxy that is set for `url` cannot be used. The HTTP client would silently bypass it.
/// The variable's value is not shown, since it may hold a password.
pub fn proxy_error(url: &str) -> Option<String> {
    let server = Url::parse(url.trim())
        .ok()
        .filter(|server| !is_loopback(server))?;
    let names = [format!("{}_proxy", server.scheme()), "all_proxy".to_owned()];
    let (name, value) = (names.into_iter())
        .flat_map(|name| [name.to_uppercase(), name])
        .find_map(|name| {
            env::var(&name)
                .ok()
                .map(|value| (name, value))
                .filter(|(_, value)| !value.is_empty())
        })?;
    // `Matcher` is the HTTP client's own parser of these variables.
    let proxies = Matcher::builder().all(value).build();
    let proxy = proxies.intercept(&server.as_str().parse::<Uri>().ok()?);
    proxy.is_none().then(|| {
        format!("{name} cannot be used: it is not an http, https, socks4, socks5 or socks5h URL")
    })
}

/// A warning if `SSL_CERT_FILE` holds no usable certificate. It is not an error, since the built-in
/// roots may be enough.
pub fn certificate_warning(url: &str) -> Option<String> {
    Url::parse(url.trim()).ok().filter(needs_tls)?;
    unusable_cert_file()
}

fn unusable_cert_file() -> Option<String> {
    let path = env::var_os(CERT_FILE_VARIABLE).filter(|path| !path.is_empty())?;
    let path = Path::new(&path);
    let loaded = load_certs_from_paths(Some(path), None);
    let cause = match loaded.errors.first() {
        _ if !loaded.certs.is_empty() => return None,
        Some(error) => error.to_string(),
        None => format!("{} holds no PEM certificate", path.display()),
    };
    Some(format!("{CERT_FILE_VARIABLE} is ignored: {cause}"))
}

/// Whether TLS roots are needed. Away from loopback even plain http may need them, to reach an
/// https proxy.
fn needs_tls(server: &Url) -> bool {
    server.scheme() == "https" || !is_loopback(server)
}

/// Sorts a failure by whether the request may have arrived. The URL is left out of the message.
pub(super) fn transport_error(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let cause = Error::root_cause(&error);
    if error.is_connect() {
        Error::Unreachable(cause)
    } else if error.is_timeout() {
        Error::TimedOut
    } else {
        Error::Interrupted(cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_systems_roots_come_on_top_of_the_built_in_ones() {
        let mut system = RootCertStore::empty();
        system.add_parsable_certificates(load_native_certs().certs);
        let mut wanted = system.roots.iter().chain(webpki_roots::TLS_SERVER_ROOTS);
        assert!(wanted.all(|root| ROOTS.roots.contains(root)));
    }
}
