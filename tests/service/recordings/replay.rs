//! Replaying a conversation from one account's side. The sandbox's time is moved to each recorded
//! moment, so nothing waits. Keep-alives go by real time, and are not compared.

use std::collections::BTreeMap;
use std::time::Duration;

use dropmate::sandbox::{Endpoint, Sandbox, StreamFault, StreamTarget};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Client, Response};
use serde_json::Value;

use super::comparison::Comparison;
use super::conversation::{Conversation, Exchange, Step, TOKEN_PREFIX, ndjson, text};
use super::staging::Stage;
use crate::harness::{Wait, within};

/// How long the server may have taken over a line while the conversation went on, in milliseconds.
const LATENCY: u64 = 1000;

/// A point in a conversation.
#[derive(Clone, Copy, Default)]
struct Moment {
    ms: u64,
    /// The requests and notes so far.
    actions: usize,
}

/// One of the account's streams, with the lines that either side sent on it.
struct Stream {
    /// `None` for the event stream.
    game: Option<String>,
    response: Option<Response>,
    unread: Vec<u8>,
    closed: Option<&'static str>,
    recorded: Vec<(Moment, Value)>,
    received: Vec<(Moment, Value)>,
}

struct Replay<'a> {
    conversation: &'a Conversation,
    account: &'a str,
    comparison: &'a mut Comparison,
    stage: Stage<'a>,
    client: Client,
    streams: BTreeMap<u64, Stream>,
    now: Moment,
    markers: u64,
}

pub async fn run(conversation: &Conversation, account: &str, comparison: &mut Comparison) {
    let client = Client::builder().no_proxy().pool_max_idle_per_host(0);
    let mut replay = Replay {
        conversation,
        account,
        comparison,
        stage: Stage::new(conversation, account).await,
        client: client.build().unwrap(),
        streams: BTreeMap::new(),
        now: Moment::default(),
        markers: 0,
    };
    for (ms, step) in &conversation.steps {
        (replay.stage.sandbox).advance(Duration::from_millis(ms - replay.now.ms));
        replay.now.ms = *ms;
        replay.read_streams().await;
        replay.take(step).await;
        replay.read_streams().await;
    }
    for (number, stream) in std::mem::take(&mut replay.streams) {
        replay.compare_stream(number, &stream);
    }
}

impl Replay<'_> {
    async fn take(&mut self, step: &Step) {
        let (name, account) = (&self.conversation.name, self.account);
        self.comparison.place = format!("{name} as {account}, at {} ms", self.now.ms);
        self.now.actions += usize::from(matches!(step, Step::Note(_) | Step::Request(_)));
        let staged = match step {
            Step::Note(note) => self.stage.note(note),
            Step::Request(number) => {
                let exchange = &self.conversation.exchanges[number];
                let is_own = exchange.by == account || exchange.body.contains(&self.token());
                if !is_own || self.comparison.leaves_out(exchange) {
                    self.stage.request(exchange)
                } else {
                    return self.request(*number, exchange).await;
                }
            }
            Step::Line(number, line) => self.streams.get_mut(number).map_or(Ok(()), |stream| {
                stream.recorded.push((self.now, line.clone()));
                self.stage.line(line)
            }),
            Step::HangUp(number) => return self.hang_up(*number).await,
        };
        self.comparison
            .equal("what another player did", Ok(()), staged);
    }

    fn token(&self) -> String {
        format!("{TOKEN_PREFIX}{}", self.account.to_lowercase())
    }

    async fn request(&mut self, number: u64, exchange: &Exchange) {
        self.comparison.replies += 1;
        let sandbox = self.stage.sandbox.clone();
        // A 502 is the recording proxy's word for a server that takes no connections.
        let is_down = exchange.status == 502;
        if !is_down {
            sandbox.come_up();
            tokio::task::yield_now().await;
        }
        let path: Vec<_> = exchange
            .path
            .split('/')
            .map(|part| self.stage.id(part))
            .collect();
        let url = format!("{}{}", sandbox.url(), path.join("/"));
        let request = (self.client.request(exchange.method.parse().unwrap(), url))
            .bearer_auth(self.token())
            .header(ACCEPT, &exchange.content_type)
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(exchange.body.clone());
        let Ok(response) = within("a reply", request.send()).await else {
            return self.comparison.equal("being down", is_down, true);
        };
        let kind = response.headers()[CONTENT_TYPE]
            .to_str()
            .unwrap()
            .to_owned();
        let head = (response.status().as_u16(), &kind);
        let recorded = (exchange.status, &exchange.content_type);
        if head != recorded {
            return self.comparison.equal(&exchange.path, recorded, head);
        }
        let served = sandbox.read(|seen| seen.requests.last().unwrap().clone());
        if matches!(
            served.endpoint,
            Endpoint::EventStream | Endpoint::GameStream
        ) && exchange.status == 200
        {
            self.streams
                .insert(number, Stream::new(served.subject, response));
        } else {
            let body = within("a body", response.text()).await.unwrap();
            self.compare_body(served.endpoint, exchange, &body);
        }
    }

    /// The text of an HTML page is not compared.
    fn compare_body(&mut self, endpoint: Endpoint, exchange: &Exchange, body: &str) {
        let (mut recorded, mut received) = match exchange.content_type.as_str() {
            "application/json" => (exchange.json.clone(), serde_json::from_str(body).unwrap()),
            "application/x-ndjson" => (
                Value::from(exchange.lines.clone()),
                Value::from(ndjson(body)),
            ),
            _ => return,
        };
        if endpoint == Endpoint::CreateChallenge && exchange.status == 200 {
            let [recorded, received] =
                [&recorded, &received].map(|json| text(&json["id"]).to_owned());
            self.stage.ids.insert(recorded, received);
        }
        // A sandbox has one account, so each token has its turn in a replay of its own.
        if endpoint == Endpoint::TokenTest {
            for verdicts in [&mut recorded, &mut received] {
                verdicts
                    .as_object_mut()
                    .unwrap()
                    .retain(|token, _| *token == self.token());
            }
        }
        // The wording of the daily cap holds a date.
        if recorded["ratelimit"].is_object() && received["error"].is_string() {
            received["error"] = recorded["error"].clone();
        }
        self.compare_json(&format!("{endpoint:?}"), &recorded, &received);
    }

    fn compare_json(&mut self, root: &str, recorded: &Value, received: &Value) {
        let ids = self.stage.ids.iter();
        let received = ids.fold(received.to_string(), |json, (theirs, ours)| {
            json.replace(ours, theirs)
        });
        let received = serde_json::from_str(&received).unwrap();
        self.comparison.json(root, Some(recorded), Some(&received));
    }

    async fn hang_up(&mut self, number: u64) {
        let Some(stream) = self.streams.get_mut(&number) else {
            return;
        };
        stream.close("client");
        let hung_up = self
            .stage
            .sandbox
            .wait("the hang-up", |seen| match &stream.game {
                Some(id) => !seen.games[id].stream_open,
                None => !seen.event_stream_open,
            });
        hung_up.await;
    }

    async fn read_streams(&mut self) {
        for stream in self.streams.values_mut() {
            self.markers += 1;
            stream
                .read(&self.stage.sandbox, self.markers, self.now)
                .await;
        }
    }

    fn compare_stream(&mut self, number: u64, stream: &Stream) {
        let place = format!(
            "{} as {}, stream {number}",
            self.conversation.name, self.account
        );
        self.comparison.place.clone_from(&place);
        let closed = self.conversation.exchanges[&number].closed.as_deref();
        self.comparison.equal("its end", closed, stream.closed);
        // The server's notices race the states that they go with, and each other.
        for room in [None, Some("player"), Some("spectator")] {
            let [recorded, received] = [&stream.recorded, &stream.received].map(|lines| {
                let lines = lines.iter().filter(|(_, line)| notice_room(line) == room);
                lines
                    .map(|(at, line)| (*at, shorten_notice(line)))
                    .collect::<Vec<_>>()
            });
            let [was, is] = [&recorded, &received].map(|lines| {
                lines
                    .iter()
                    .map(|(_, line)| text(&line["type"]))
                    .collect::<Vec<_>>()
            });
            self.comparison.place.clone_from(&place);
            if was != is {
                self.comparison.equal("its lines", was, is);
                continue;
            }
            for ((then, recorded), (now, received)) in recorded.iter().zip(&received) {
                self.comparison.lines += 1;
                self.comparison.place = format!("{place}, at {} ms", then.ms);
                self.compare_json(text(&recorded["type"]), recorded, received);
                let was_on_its_way = now.actions < then.actions && then.ms < now.ms + LATENCY;
                if now.actions != then.actions && !was_on_its_way {
                    self.comparison.fault(format!(
                        "the line comes after another action, at {} ms",
                        now.ms
                    ));
                }
            }
        }
    }
}

fn notice_room(line: &Value) -> Option<&str> {
    (line["username"] == "lichess").then(|| text(&line["room"]))
}

/// The first two words of a notice say who did what. The rest is wording.
fn shorten_notice(line: &Value) -> Value {
    let mut line = line.clone();
    if notice_room(&line).is_some() {
        line["text"] = text(&line["text"]).split(' ').take(2).collect();
    }
    line
}

impl Stream {
    fn new(game: Option<String>, response: Response) -> Self {
        Self {
            game,
            response: Some(response),
            unread: Vec::new(),
            closed: None,
            recorded: Vec::new(),
            received: Vec::new(),
        }
    }

    fn close(&mut self, by: &'static str) {
        self.response = None;
        self.closed.get_or_insert(by);
    }

    /// Reads all that the sandbox has sent: up to a marker that is put behind it, or to the end.
    async fn read(&mut self, sandbox: &Sandbox, marker: u64, now: Moment) {
        if self.response.is_some() {
            let target = (self.game.as_deref()).map_or(StreamTarget::Events, StreamTarget::Game);
            sandbox.disturb(target, StreamFault::Raw(format!("{marker}\n").into()));
        }
        while let Some(response) = &mut self.response {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let bytes: Vec<u8> = self.unread.drain(..=end).collect();
                match serde_json::from_slice::<Value>(&bytes) {
                    Ok(line) if line == marker => return,
                    Ok(line) if line.is_number() => {}
                    Ok(line) => self.received.push((now, line)),
                    Err(error) => assert_eq!(bytes, b"\n", "{error}"),
                }
                continue;
            }
            match within("a line", response.chunk()).await {
                Ok(Some(chunk)) => self.unread.extend(chunk),
                Ok(None) => self.close("server"),
                Err(_) => self.close("broken"),
            }
        }
    }
}
