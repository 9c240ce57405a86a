//! The status listener and the log.

use crate::settings::choices::{LogFormat, LogLevel};
use crate::settings::error::echo;
use crate::settings::reader::Reader;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

/// `[status]`
#[derive(Clone, Debug)]
pub struct StatusSettings {
    /// `None` turns the listener off.
    pub listen: Option<SocketAddr>,
    /// Further values of the `Host` header, in lower case, each `name` or `name:port`.
    pub allowed_hosts: Vec<String>,
}

impl StatusSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        StatusSettings {
            listen: r.parsed("status.listen", listen_address),
            allowed_hosts: r.list("status.allowed_hosts", host),
        }
    }
}

fn listen_address(text: &str) -> Result<Option<SocketAddr>, String> {
    let text = text.to_lowercase();
    if matches!(text.as_str(), "" | "off" | "false") {
        return Ok(None);
    }
    let port = text.strip_prefix("localhost:").unwrap_or(&text).parse();
    let local = port.map(|port| SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), port));
    local.or_else(|_| text.parse()).map(Some).map_err(|_| {
        let found = echo(&text);
        format!("must be an IP address and a port, such as 127.0.0.1:9663, or off; not `{found}`")
    })
}

fn host(text: &str) -> Result<String, String> {
    let lower = text.to_lowercase();
    let bare = lower.split_once("://").map_or(&*lower, |(_, rest)| rest);
    let bare = bare.trim_end_matches('/');
    let fits = |c: char| c.is_ascii_alphanumeric() || "-._:[]".contains(c);
    if !bare.is_empty() && bare.chars().all(fits) {
        Ok(bare.to_owned())
    } else {
        let found = echo(text);
        Err(format!("`{found}` is not a host such as bot.example.org"))
    }
}

/// `[log]`
#[derive(Clone, Copy, Debug)]
pub struct LogSettings {
    pub level: LogLevel,
    pub format: LogFormat,
}

impl LogSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        LogSettings {
            level: r.choice("log.level"),
            format: r.choice("log.format"),
        }
    }
}
