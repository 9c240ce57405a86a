//! Reading the recordings. Their format is in the `SOURCES.md` beside them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

const CONVERSATIONS: usize = 20;

/// The bot's account in every conversation.
pub const BOT: &str = "Mate";
/// An account's token is this and its id.
pub const TOKEN_PREFIX: &str = "token_of_";

pub struct Conversation {
    pub name: String,
    /// In order of time, each with its milliseconds since the start.
    pub steps: Vec<(u64, Step)>,
    /// By the number that ties a request to its reply.
    pub exchanges: BTreeMap<u64, Exchange>,
}

pub enum Step {
    Note(String),
    Request(u64),
    /// A line of that request's stream, other than a keep-alive.
    Line(u64, Value),
    HangUp(u64),
}

/// A request and all that came back.
#[derive(Default)]
pub struct Exchange {
    pub by: String,
    pub method: String,
    /// With the query.
    pub path: String,
    pub body: String,
    pub status: u16,
    pub content_type: String,
    /// The reply if it is JSON, and otherwise null.
    pub json: Value,
    /// The reply if it is NDJSON.
    pub lines: Vec<Value>,
    /// Who ended the stream: `server`, `client` or `broken`.
    pub closed: Option<String>,
}

impl Exchange {
    /// The parts of the path, without `api` and the query.
    pub fn route(&self) -> Vec<&str> {
        let path = self.path.split('?').next().unwrap();
        path.trim_start_matches("/api").split('/').skip(1).collect()
    }

    pub fn field(&self, key: &str) -> Option<String> {
        let mut fields = form_urlencoded::parse(self.body.as_bytes());
        fields.find_map(|(name, value)| (name == key).then(|| value.into_owned()))
    }
}

impl Conversation {
    pub fn all() -> Vec<Self> {
        let data =
            env::var("DROPMATE_TEST_DATA").expect("DROPMATE_TEST_DATA names the data folder");
        let files = fs::read_dir(Path::new(&data).join("lila")).expect("the recordings");
        let paths: BTreeSet<_> = (files.map(|file| file.unwrap().path()))
            .filter(|path| path.extension().is_some_and(|end| end == "ndjson"))
            .collect();
        assert!(paths.len() >= CONVERSATIONS, "recordings are missing");
        paths.iter().map(|path| Self::read(path)).collect()
    }

    fn read(path: &Path) -> Self {
        let mut conversation = Self {
            name: path.file_stem().unwrap().display().to_string(),
            steps: Vec::new(),
            exchanges: BTreeMap::new(),
        };
        // The first line only says what the conversation is about.
        for entry in ndjson(&fs::read_to_string(path).unwrap()).iter().skip(1) {
            let step = conversation.add(entry);
            (conversation.steps).extend(step.map(|step| (entry["ms"].as_u64().unwrap(), step)));
        }
        conversation
    }

    fn add(&mut self, entry: &Value) -> Option<Step> {
        let Some(number) = entry["n"].as_u64() else {
            return Some(Step::Note(text(&entry["note"]).to_owned()));
        };
        let exchange = self.exchanges.entry(number).or_default();
        if let Some((method, path)) = text(&entry["request"]).split_once(' ') {
            exchange.by = text(&entry["by"]).to_owned();
            exchange.method = method.to_owned();
            exchange.path = path.to_owned();
            exchange.body = text(&entry["body"]).to_owned();
            Some(Step::Request(number))
        } else if let Some(status) = entry["status"].as_u64() {
            exchange.status = status as u16;
            exchange.content_type = text(&entry["type"]).to_owned();
            exchange.json = entry["json"].clone();
            if exchange.content_type.ends_with("ndjson") {
                exchange.lines = ndjson(text(&entry["text"]));
            }
            None
        } else if let Some(closer) = entry["closed"].as_str() {
            exchange.closed = Some(closer.to_owned());
            (closer == "client").then_some(Step::HangUp(number))
        } else {
            let line = Some(&entry["line"]).filter(|line| !line.is_null())?;
            exchange.lines.push(line.clone());
            Some(Step::Line(number, line.clone()))
        }
    }

    /// The accounts whose side shows something of the server: those that read, are refused, or
    /// have their token tested. The rest only set the scene.
    pub fn accounts_under_test(&self) -> BTreeSet<String> {
        let exchanges = self.exchanges.values();
        let mut accounts: BTreeSet<_> = (exchanges.clone())
            .filter(|exchange| exchange.method == "GET" || exchange.status >= 400)
            .map(|exchange| exchange.by.clone())
            .collect();
        let tokens = exchanges.flat_map(|exchange| exchange.body.split(','));
        let ids = tokens.filter_map(|token| token.strip_prefix(TOKEN_PREFIX));
        accounts.extend(ids.map(|id| id[..1].to_uppercase() + &id[1..]));
        accounts
    }

    /// Every object in the replies and lines, however deep.
    pub fn objects(&self) -> Vec<&Value> {
        let exchanges = self.exchanges.values();
        let mut values: Vec<_> = exchanges
            .flat_map(|exchange| exchange.lines.iter().chain([&exchange.json]))
            .collect();
        let mut next = 0;
        while let Some(&value) = values.get(next) {
            values.extend(value.as_array().into_iter().flatten());
            values.extend(
                value
                    .as_object()
                    .into_iter()
                    .flat_map(|object| object.values()),
            );
            next += 1;
        }
        values.retain(|value| value.is_object());
        values
    }
}

/// Empty unless the value is a string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn ndjson(body: &str) -> Vec<Value> {
    body.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
