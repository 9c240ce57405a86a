//! A parsed request: its endpoint, token, query and form.

use std::collections::HashMap;

use crate::Endpoint;

pub struct Call {
    pub endpoint: Endpoint,
    /// The path and query, as sent.
    pub path: String,
    /// The game, challenge, user or arena that the path names, if any.
    pub subject: String,
    /// The last part of the path: a move, or `yes` or `no`.
    pub argument: String,
    pub token: Option<String>,
    pub body: String,
    /// The `Accept` header.
    pub accept: String,
    pub user_agent: Option<String>,
    pub query: HashMap<String, String>,
    pub form: HashMap<String, String>,
}

impl Call {
    /// A call with no token, headers or parameters.
    pub fn new(endpoint: Endpoint, subject: &str) -> Self {
        Self {
            endpoint,
            path: String::new(),
            subject: subject.to_owned(),
            argument: String::new(),
            token: None,
            body: String::new(),
            accept: String::new(),
            user_agent: None,
            query: HashMap::new(),
            form: HashMap::new(),
        }
    }

    pub fn with_query(mut self, key: &str, value: Option<impl ToString>) -> Self {
        (self.query).extend(value.map(|value| (key.to_owned(), value.to_string())));
        self
    }

    pub fn with_field(mut self, key: &str, value: Option<impl ToString>) -> Self {
        (self.form).extend(value.map(|value| (key.to_owned(), value.to_string())));
        self
    }

    pub fn query(&self, key: &str) -> Option<&str> {
        self.query.get(key).map(String::as_str)
    }

    pub fn field(&self, key: &str) -> Option<&str> {
        self.form.get(key).map(String::as_str)
    }

    /// The length that a list is asked to have, in the query's `nb`.
    pub fn count(&self, default: usize, most: usize) -> usize {
        self.query("nb")
            .and_then(|count| count.parse().ok())
            .unwrap_or(default)
            .min(most)
    }
}
