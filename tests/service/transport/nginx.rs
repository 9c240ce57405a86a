//! nginx on loopback as the server's front proxy: TLS from a throw-away authority, and a limit of 3
//! requests a second with a burst of 20.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use dropmate::sandbox::Sandbox;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::harness::{Home, poll};

/// One process in the foreground, so that killing it leaves no worker behind.
const CONFIGURATION: &str = "
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    log_format brief '$status $request_uri';
    access_log access.log brief;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    limit_req_zone $binary_remote_addr zone=clients:1m rate=3r/s;
    limit_req_status 429;
    server {
        listen ADDRESS ssl;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate server.pem;
        ssl_certificate_key server.key;
        location / {
            limit_req zone=clients burst=20 nodelay;
            proxy_pass SANDBOX;
            proxy_http_version 1.1;
            proxy_buffering off;
        }
    }
}
";

/// nginx writes a request's line just after its reply.
const LOG_DELAY: Duration = Duration::from_millis(500);

pub struct Nginx {
    _process: Child,
    directory: TempDir,
    url: String,
}

impl Nginx {
    pub async fn in_front_of(sandbox: &Sandbox) -> Self {
        let directory = TempDir::new().unwrap();
        let path = directory.path();
        issue_certificates(path).await;
        let free_port = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = free_port.local_addr().unwrap();
        let configuration = CONFIGURATION
            .replace("ADDRESS", &address.to_string())
            .replace("SANDBOX", sandbox.url());
        fs::write(path.join("nginx.conf"), configuration).unwrap();
        drop(free_port);
        let mut process = Command::new("nginx")
            .args(["-c", "nginx.conf", "-e", "error.log", "-p"])
            .arg(path)
            .kill_on_drop(true)
            .spawn()
            .expect("nginx on the PATH");
        poll("nginx to listen", || {
            let errors = || fs::read_to_string(path.join("error.log"));
            assert!(process.try_wait().unwrap().is_none(), "{:?}", errors());
            TcpStream::connect(address).ok()
        })
        .await;
        Self {
            _process: process,
            directory,
            url: format!("https://{address}"),
        }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The authority's certificate, alone in its folder.
    pub fn authority(&self) -> PathBuf {
        self.directory.path().join("trust/authority.pem")
    }

    /// Points a home at this proxy and its authority.
    pub fn trusted_by(&self, home: Home) -> Home {
        home.env("DROPMATE_LICHESS__URL", &self.url)
            .env("SSL_CERT_FILE", self.authority().to_str().unwrap())
    }

    /// How many lines of the access log, each a status and a path, hold `text`.
    pub async fn logged(&self, text: &str) -> usize {
        tokio::time::sleep(LOG_DELAY).await;
        let log = fs::read_to_string(self.directory.path().join("access.log")).unwrap();
        log.lines().filter(|line| line.contains(text)).count()
    }

    /// Sends `count` requests at once, and returns how many get a 429.
    pub async fn flood(&self, count: usize) -> usize {
        let authority = reqwest::Certificate::from_pem(&fs::read(self.authority()).unwrap());
        let client = reqwest::Client::builder().add_root_certificate(authority.unwrap());
        let client = client.no_proxy().build().unwrap();
        let requests =
            (0..count).map(|_| client.get(format!("{}/api/users/status", self.url)).send());
        let replies = futures::future::try_join_all(requests).await.unwrap();
        replies.iter().filter(|reply| reply.status() == 429).count()
    }
}

async fn issue_certificates(directory: &Path) {
    fs::create_dir(directory.join("trust")).unwrap();
    for arguments in [
        "-subj /CN=authority -keyout authority.key -out trust/authority.pem",
        "-subj /CN=server -keyout server.key -out server.pem \
         -CA trust/authority.pem -CAkey authority.key \
         -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,IP:0.0.0.0",
    ] {
        let output = Command::new("openssl")
            .args("req -x509 -days 1 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '))
            .args(arguments.split_whitespace())
            .current_dir(directory)
            .output();
        let output = output.await.expect("openssl on the PATH");
        assert!(output.status.success(), "{output:?}");
    }
}
