//! The real binary, in a home of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use dropmate::sandbox::Sandbox;
use dropmate::store::server_name;
use tempfile::{NamedTempFile, TempDir};
use tokio::process::{Child, Command};

use super::{PATIENCE, poll};

/// Names another build to run, such as the release build, in place of the one made with the tests.
const BINARY_VARIABLE: &str = "DROPMATE_BINARY";

/// A temporary directory that is the binary's working directory and `HOME`, and its environment.
///
/// Nothing else is inherited. The status listener is off and the server's URL is a closed loopback
/// port until they are set; variables win over a settings file, so [`Home::without`] them to test one.
#[derive(Clone)]
pub struct Home {
    binary: PathBuf,
    directory: Arc<TempDir>,
    variables: Vec<(String, String)>,
}

impl Home {
    /// With no token.
    pub fn new() -> Self {
        let directory = Arc::new(TempDir::new().expect("a temporary directory"));
        let path = directory.path().to_str().expect("a UTF-8 path").to_owned();
        let binary = std::env::var_os(BINARY_VARIABLE);
        Self {
            binary: binary
                .unwrap_or(env!("CARGO_BIN_EXE_dropmate").into())
                .into(),
            directory,
            variables: Vec::new(),
        }
        .env("HOME", &path)
        .env("XDG_STATE_HOME", &format!("{path}/state"))
        .env("DROPMATE_LICHESS__URL", "http://127.0.0.1:1")
        .env("DROPMATE_STATUS__LISTEN", "off")
    }

    /// With the sandbox's URL and token, and otherwise the settings that an operator gets.
    pub fn with_defaults(sandbox: &Sandbox) -> Self {
        Self::new()
            .env("DROPMATE_LICHESS__URL", sandbox.url())
            .env("LICHESS_BOT_TOKEN", sandbox.token())
    }

    /// The same with no pacing, and an engine that is light on the machine.
    pub fn of(sandbox: &Sandbox) -> Self {
        Self::with_defaults(sandbox)
            .env("DROPMATE_LICHESS__PACE_MOVES", "false")
            .env("DROPMATE_ENGINE__THREADS", "1")
            .env("DROPMATE_ENGINE__HASH_MB", "4")
            .env("DROPMATE_ENGINE__PONDER", "false")
            .env("DROPMATE_ENGINE__STUDY_NODES", "0")
            .env("DROPMATE_ENGINE__MAX_MOVE_TIME", "10")
    }

    pub fn binary(self, path: &Path) -> Self {
        let binary = path.to_owned();
        Self { binary, ..self }
    }

    /// Absolute, because the process starts in its home.
    fn binary_path(&self) -> PathBuf {
        std::path::absolute(&self.binary).expect("a path to the binary")
    }

    pub fn env(self, name: &str, value: &str) -> Self {
        let mut home = self.without(name);
        home.variables.push((name.to_owned(), value.to_owned()));
        home
    }

    pub fn without(mut self, name: &str) -> Self {
        self.variables.retain(|(set, _)| set != name);
        self
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// The name of the folders that the sandbox's account has on this home's server.
    pub fn account(&self) -> String {
        let url = (self.variables.iter()).find(|(name, _)| name == "DROPMATE_LICHESS__URL");
        format!("dropmate@{}", server_name(&url.expect("a server").1))
    }

    /// A file in that account's state folder.
    pub fn state(&self, name: &str) -> PathBuf {
        let all = self.path().join("state/dropmate");
        all.join(self.account()).join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, contents).expect("a writable home");
        path
    }

    /// Starts `dropmate` with these arguments and an empty standard input.
    pub fn spawn(&self, arguments: &[&str]) -> Process {
        self.spawn_with_input(arguments, "")
    }

    pub fn spawn_with_input(&self, arguments: &[&str], input: &str) -> Process {
        self.launch(Command::new(self.binary_path()).args(arguments), input)
    }

    /// Starts `dropmate` under a limit of the shell's `ulimit`, such as `-n 6`.
    #[cfg(unix)]
    pub fn spawn_limited(&self, limit: &str, arguments: &[&str]) -> Process {
        let script = format!(r#"ulimit {limit} && exec "$0" "$@""#);
        self.launch(
            Command::new("/bin/sh")
                .args(["-c", &script])
                .arg(self.binary_path())
                .args(arguments),
            "",
        )
    }

    fn launch(&self, command: &mut Command, input: &str) -> Process {
        let [stdin, stdout, stderr] =
            [(); 3].map(|()| NamedTempFile::new().expect("a temporary file"));
        fs::write(&stdin, input).expect("a writable file");
        let open = |file: &NamedTempFile| {
            Stdio::from(File::options().read(true).append(true).open(file).unwrap())
        };
        let child = command
            .current_dir(self.path())
            .env_clear()
            .envs(self.variables.iter().cloned())
            .stdin(open(&stdin))
            .stdout(open(&stdout))
            .stderr(open(&stderr))
            .kill_on_drop(true)
            .spawn()
            .expect("the dropmate binary");
        Process {
            child,
            stdout,
            stderr,
            _home: self.clone(),
        }
    }

    /// Runs `dropmate` to its end.
    pub async fn run(&self, arguments: &[&str]) -> Output {
        self.spawn(arguments).exit().await
    }
}

/// A running `dropmate`, which is killed when this is dropped.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    _home: Home,
}

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Both outputs.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

impl Process {
    pub fn pid(&self) -> u32 {
        self.child.id().expect("a running process")
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Both outputs so far.
    pub fn text(&self) -> String {
        read(&self.stdout) + &read(&self.stderr)
    }

    /// Waits for a whole line of either output that holds `text`, and returns it.
    pub async fn line_with(&self, text: &str) -> String {
        poll(&format!("a line with {text:?}"), || {
            let output = self.text();
            let mut lines = output.split_inclusive('\n');
            lines
                .find(|line| line.contains(text) && line.ends_with('\n'))
                .map(|line| line.trim_end().to_owned())
        })
        .await
    }

    /// Sends a signal by its short name, such as `TERM`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.pid());
        let status = std::process::Command::new("sh")
            .args(["-c", &kill])
            .status();
        assert!(status.is_ok_and(|status| status.success()), "{kill}");
    }

    pub async fn exit(mut self) -> Output {
        let status = tokio::time::timeout(PATIENCE, self.child.wait()).await;
        let code = status
            .expect("the process to exit")
            .expect("an exit status")
            .code();
        Output {
            code,
            stdout: read(&self.stdout),
            stderr: read(&self.stderr),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let text = self.text();
            let lines: Vec<_> = text.lines().collect();
            eprintln!(
                "--- dropmate's last output\n{}",
                lines[lines.len().saturating_sub(60)..].join("\n")
            );
        }
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).expect("the captured output")).into_owned()
}
