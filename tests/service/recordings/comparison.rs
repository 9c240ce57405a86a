//! Comparing the sandbox's JSON with the server's, and keeping count of the exceptions used.

use std::collections::BTreeSet;
use std::mem::discriminant;

use serde_json::Value;

use super::conversation::Exchange;
use super::exceptions::{KEYS_LEFT_OUT, REQUESTS_LEFT_OUT, VALUES_THAT_VARY};

#[derive(Default)]
pub struct Comparison {
    /// The conversation, account and request that are being compared.
    pub place: String,
    pub replies: usize,
    pub lines: usize,
    faults: Vec<String>,
    exceptions_used: BTreeSet<&'static str>,
}

impl Comparison {
    pub fn fault(&mut self, text: String) {
        self.faults.push(format!("{}: {text}", self.place));
    }

    pub fn equal<T: PartialEq + std::fmt::Debug>(&mut self, what: &str, server: T, sandbox: T) {
        if server != sandbox {
            self.fault(format!("{what} was {server:?}, and is {sandbox:?}"));
        }
    }

    pub fn leaves_out(&mut self, exchange: &Exchange) -> bool {
        let request = format!(
            "{} {} {}",
            exchange.method, exchange.path, exchange.content_type
        );
        let mut parts = REQUESTS_LEFT_OUT.iter().map(|(part, _)| *part);
        let found = parts.find(|part| part.split('*').all(|text| request.contains(text)));
        self.exceptions_used.extend(found);
        found.is_some()
    }

    pub fn json(&mut self, path: &str, server: Option<&Value>, sandbox: Option<&Value>) {
        if server == sandbox {
            return;
        }
        let names = |key: &&str| path.ends_with(&format!(".{key}")) || path == *key;
        if let Some(key) = keys_left_out().find(names) {
            self.exceptions_used.insert(key);
            return;
        }
        match (server, sandbox) {
            (Some(Value::Object(server)), Some(Value::Object(sandbox))) => {
                for key in server.keys().chain(sandbox.keys()).collect::<BTreeSet<_>>() {
                    self.json(&format!("{path}.{key}"), server.get(key), sandbox.get(key));
                }
            }
            (Some(Value::Array(server)), Some(Value::Array(sandbox))) => {
                for index in 0..server.len().max(sandbox.len()) {
                    self.json(path, server.get(index), sandbox.get(index));
                }
            }
            (Some(Value::String(server)), Some(Value::String(sandbox)))
                if path.ends_with(".fen") =>
            {
                self.json(path, Some(&fen_fields(server)), Some(&fen_fields(sandbox)));
            }
            (Some(server), Some(sandbox))
                if discriminant(server) == discriminant(sandbox)
                    && server.is_f64() == sandbox.is_f64()
                    && VALUES_THAT_VARY.iter().any(names) => {}
            _ => {
                let show = |value: Option<&Value>| value.map_or("absent".into(), Value::to_string);
                self.fault(format!(
                    "{path} was {}, and is {}",
                    show(server),
                    show(sandbox)
                ));
            }
        }
    }

    /// Every difference, and every entry of the lists of what is left out that was not needed.
    pub fn finish(mut self) -> Vec<String> {
        let listed = keys_left_out().chain(REQUESTS_LEFT_OUT.iter().map(|(part, _)| *part));
        let stale = listed.filter(|entry| !self.exceptions_used.contains(entry));
        (self.faults).extend(stale.map(|entry| format!("{entry} is left out without need")));
        self.faults
    }
}

fn fen_fields(fen: &str) -> Value {
    let names = [
        "board",
        "turn",
        "castling",
        "enPassant",
        "halfmoveClock",
        "moveNumber",
    ];
    names.into_iter().zip(fen.split(' ')).collect()
}

fn keys_left_out() -> impl Iterator<Item = &'static str> {
    KEYS_LEFT_OUT
        .iter()
        .flat_map(|(keys, _)| keys.iter().copied())
}
