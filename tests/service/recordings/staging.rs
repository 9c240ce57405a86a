//! Setting the scene of a conversation for one account: who the players are, and what everybody
//! else did. Nearly all of it is read from the recording; a note is prose, and so has an arm here.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use dropmate::rules::Color;
use dropmate::sandbox::{
    Answer, Arena, Challenge, Options, Player, Refusal, Sandbox, Seat, Start, Team,
};
use serde_json::Value;

use super::conversation::{BOT, Conversation, Exchange, Step, TOKEN_PREFIX, text};
use crate::harness::sandbox_with;

const DAILY_BOT_GAMES: usize = 100;

pub struct Stage<'a> {
    pub sandbox: Sandbox,
    /// The sandbox's id for each recorded one that it could not be given.
    pub ids: BTreeMap<String, String>,
    conversation: &'a Conversation,
    account: &'a str,
    arenas: BTreeMap<String, Arena>,
    /// The account's latest game, which the notes speak of.
    game: String,
    rematch: String,
    is_opponent_gone: bool,
}

impl<'a> Stage<'a> {
    pub async fn new(conversation: &'a Conversation, account: &'a str) -> Self {
        let sandbox = sandbox_with(options(conversation, account)).await;
        for exchange in conversation.exchanges.values() {
            if exchange.by != account {
                sandbox.add_user(player(conversation, &exchange.by), Answer::Ignore);
            }
        }
        Self {
            sandbox,
            ids: BTreeMap::new(),
            conversation,
            account,
            arenas: BTreeMap::new(),
            game: String::new(),
            rematch: String::new(),
            is_opponent_gone: false,
        }
    }

    /// Does what another player did, as far as it concerns the account.
    pub fn request(&mut self, exchange: &Exchange) -> Result<(), Refusal> {
        let sandbox = &self.sandbox;
        match exchange.route()[..] {
            _ if exchange.status >= 400 || exchange.method == "GET" => {}
            ["challenge", name] if name == self.account => {
                // The scripts that were recorded did not keep their challenges alive.
                let terms = self.challenge(&exchange.json);
                sandbox.challenge(Challenge {
                    kept_alive: false,
                    ..terms
                });
            }
            ["challenge", id, "accept"] => _ = sandbox.accept(self.id(id)),
            ["challenge", id, "cancel"] => _ = sandbox.cancel(self.id(id)),
            ["challenge", id, "decline"] => {
                sandbox.decline(self.id(id), &exchange.field("reason").unwrap_or_default());
            }
            ["bot" | "board", "game", id, ref command @ ..] if self.has_game(id) => {
                play(&sandbox.seat(self.id(id)), command, exchange)?;
            }
            ["rel", "block", _] => {
                let refusal = format!("You cannot challenge {}.", exchange.by);
                sandbox.add_user(Player::human(&exchange.by), Answer::Refuse(refusal));
            }
            ["token"] => sandbox.revoke_token(),
            ["tournament"] | ["tournament", "team-battle", _] => self.set_arena(exchange),
            ["tournament", id, "terminate"] => sandbox.end_arena(id),
            _ => {}
        }
        Ok(())
    }

    /// Does what happened outside the API. Other notes only comment on the requests around them.
    pub fn note(&mut self, note: &str) -> Result<(), Refusal> {
        let (sandbox, seat) = (&self.sandbox, self.sandbox.seat(self.id(&self.game)));
        let says = |words| note.contains(words);
        if says("gives time") && self.is_playing() {
            seat.give_time()?;
        } else if says("The opponent is back") {
            self.is_opponent_gone = false;
            seat.come_back()?;
        } else if says("offers a rematch") {
            self.rematch = seat.rematch_with(Start::SameId)?;
        } else if says("withdraws the offer") {
            sandbox.cancel(&self.rematch);
        } else if says("The server is told to stop") {
            sandbox.go_down();
        } else if says("Hermit takes no challenges") {
            let refusal = "Hermit does not accept challenges.".to_owned();
            sandbox.add_user(Player::human("Hermit"), Answer::Refuse(refusal));
        } else if says("Host leads three teams") {
            sandbox.add_team("openteam", Team::Open);
            sandbox.add_team("askteam", Team::OnRequest);
            sandbox.add_team("keyteam", Team::Password("sesame".to_owned()));
        } else if says("Rival now starts and aborts 100 games") && self.account == "Rival" {
            for _ in 0..DAILY_BOT_GAMES {
                let id = sandbox.start_game(Challenge::by(Player::bot("Other")));
                sandbox.seat(&id).abort()?;
            }
        } else if says("Rival now starts and aborts 100 games") {
            sandbox.add_user(Player::bot("Rival"), Answer::Capped(86_400));
        }
        Ok(())
    }

    /// Does what only a line of the account's streams tells of: a pairing, a challenge from
    /// somebody who has no token, and the start of an absence.
    pub fn line(&mut self, line: &Value) -> Result<(), Refusal> {
        let (game, challenge) = (&line["game"], &line["challenge"]);
        match text(&line["type"]) {
            "gameStart" => {
                self.game = text(&game["gameId"]).to_owned();
                let arena = text(&game["tournamentId"]);
                let is_in_arena = |ids: &[String]| ids.iter().any(|id| id == arena);
                if game["source"] == "ai" || self.sandbox.read(|seen| is_in_arena(&seen.arenas)) {
                    self.sandbox.start_game(self.pairing(game));
                }
            }
            "challenge" if challenge["challenger"].is_null() => {
                self.sandbox.challenge(self.challenge(challenge));
            }
            "challenge" if challenge["rematchOf"].is_string() => {
                (self.ids).insert(text(&challenge["id"]).to_owned(), self.rematch.clone());
            }
            "opponentGone" if !self.is_opponent_gone => {
                self.is_opponent_gone = true;
                let wait = Duration::from_secs(line["claimWinInSeconds"].as_u64().unwrap());
                self.sandbox.seat(self.id(&self.game)).leave(wait)?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn id<'s>(&'s self, recorded: &'s str) -> &'s str {
        self.ids.get(recorded).map_or(recorded, String::as_str)
    }

    fn has_game(&self, id: &str) -> bool {
        self.sandbox.read(|seen| seen.game(self.id(id)).is_some())
    }

    fn is_playing(&self) -> bool {
        self.sandbox.read(|seen| seen.live_games().next().is_some())
    }

    fn challenge(&self, json: &Value) -> Challenge {
        let challenger = match json["challenger"]["id"].as_str() {
            Some(id) => player(self.conversation, id),
            None => Player::anonymous(),
        };
        let terms = Challenge {
            rated: json["rated"] == true,
            color: color(&json["color"]),
            drawn_color: color(&json["finalColor"]),
            ..Challenge::by(challenger)
        };
        let terms = terms
            .id(text(&json["id"]))
            .variant(text(&json["variant"]["key"]));
        let time = &json["timeControl"];
        match text(&time["type"]) {
            "clock" => terms.clock(number(&time["limit"]), number(&time["increment"])),
            "correspondence" => terms.days(number(&time["daysPerTurn"])),
            _ => terms.unlimited(),
        }
    }

    fn pairing(&self, game: &Value) -> Challenge {
        let opponent = match game["opponent"]["id"].as_str() {
            Some(id) => player(self.conversation, id),
            None => Player::ai(number(&game["opponent"]["ai"]) as u8),
        };
        let mut objects = self.conversation.objects().into_iter();
        let full = objects.find(|full| full["type"] == "gameFull" && full["id"] == game["gameId"]);
        let seconds = |key| number(&full.unwrap()["clock"][key]) / 1000;
        let terms = Challenge {
            rated: game["rated"] == true,
            color: color(&game["color"]).map(|ours| !ours),
            ..Challenge::by(opponent)
        };
        let terms = terms
            .id(text(&game["gameId"]))
            .clock(seconds("initial"), seconds("increment"));
        match game["tournamentId"].as_str() {
            Some(arena) => terms.arena(arena),
            None => terms,
        }
    }

    fn set_arena(&mut self, exchange: &Exchange) {
        let (json, id) = (&exchange.json, text(&exchange.json["id"]));
        let teams = json["teamBattle"]["teams"]
            .as_object()
            .into_iter()
            .flatten();
        let arena = self.arenas.entry(id.to_owned()).or_insert(Arena {
            name: text(&json["fullName"]).to_owned(),
            variant: text(&json["variant"]).to_owned(),
            clock: (
                number(&json["clock"]["limit"]),
                number(&json["clock"]["increment"]),
            ),
            rated: json["rated"] == true,
            starts_in: Duration::from_secs(number(&json["secondsToStart"]).into()),
            length: Duration::from_secs(60) * number(&json["minutes"]),
            bots_allowed: exchange.field("conditions.bots").is_some(),
            password: exchange.field("password"),
            teams: Vec::new(),
        });
        arena.teams = teams.map(|(team, _)| team.clone()).collect();
        self.sandbox.set_arena(id, arena.clone());
    }
}

fn play(seat: &Seat, command: &[&str], exchange: &Exchange) -> Result<(), Refusal> {
    let line = exchange.field("text").unwrap_or_default();
    match command {
        ["move", uci] => seat.play(uci),
        ["abort"] => seat.abort(),
        ["resign"] => seat.resign(),
        ["draw", answer] => seat.draw(*answer == "yes"),
        ["takeback", answer] => seat.takeback(*answer == "yes"),
        ["chat"] if exchange.field("room").unwrap() == "player" => seat.chat(&line),
        ["chat"] => seat.spectator_chat(&exchange.by, &line),
        _ => panic!("{} cannot be staged", exchange.path),
    }
}

/// Lichess's own limits and waits, with time that passes as it did in the recording. The server
/// had no front proxy.
fn options(conversation: &Conversation, account: &str) -> Options {
    let own = player(conversation, account);
    let upgrades =
        |exchange: &Exchange| exchange.by == account && exchange.path.ends_with("/upgrade");
    let mut options = Options {
        name: account.to_owned(),
        token: format!("{TOKEN_PREFIX}{}", account.to_lowercase()),
        rated_games: own.games,
        bio: own.bio,
        is_bot: !conversation.exchanges.values().any(upgrades),
        allows_takebacks: true,
        request_limit: None,
        manual_time: true,
        clock_offset_millis: clock_offset(conversation),
        ..Options::default()
    };
    let says = |words| {
        let mut steps = conversation.steps.iter();
        steps.any(|(_, step)| matches!(step, Step::Note(note) if note.contains(words)))
    };
    match account {
        BOT if says("Mate has team:write too") => options.scopes += ",team:write",
        "Unscoped" if says("challenge:read alone") => options.scopes = "challenge:read".to_owned(),
        "Veteran" => options.has_games = true,
        "Unknown" => options.token = "another_token".to_owned(),
        "Expiring" => {
            options.name = BOT.to_owned();
            let mut objects = conversation.objects().into_iter();
            options.token_expires = objects.find_map(|token| token["expires"].as_u64());
        }
        _ => {}
    }
    options
}

/// Sets the sandbox's calendar to the recording's, for the requests that name a date.
fn clock_offset(conversation: &Conversation) -> i64 {
    let start = conversation.steps.iter().find_map(|(ms, step)| match step {
        Step::Line(_, line) => Some(line["createdAt"].as_i64()? - *ms as i64),
        _ => None,
    });
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    start.map_or(0, |start| start - now)
}

/// An account, put together from every mention of it.
fn player(conversation: &Conversation, name: &str) -> Player {
    let (id, objects) = (name.to_lowercase(), conversation.objects());
    let mentions = || objects.iter().filter(|user| user["id"] == id);
    let mut names = conversation.exchanges.values().map(|exchange| &exchange.by);
    let name = names
        .find(|by| by.to_lowercase() == id)
        .map_or(name, String::as_str);
    let mut player = if mentions().any(|user| user["title"] == "BOT") {
        Player::bot(name)
    } else {
        Player::human(name)
    };
    let in_crazyhouse = (objects.iter())
        .filter(|challenge| challenge["variant"]["key"] == "crazyhouse")
        .flat_map(|challenge| [&challenge["challenger"], &challenge["destUser"]]);
    let mut in_crazyhouse = in_crazyhouse.filter(|user| user["id"] == id);
    if in_crazyhouse.any(|user| user["provisional"] == true)
        || mentions().any(|user| user["perfs"].is_object() && user["perfs"]["crazyhouse"].is_null())
    {
        player.games = 0;
    }
    player.online = mentions().any(|user| user["online"] == true);
    player.bio(mentions().find_map(|user| user["profile"]["bio"].as_str()))
}

fn color(value: &Value) -> Option<Color> {
    [Color::White, Color::Black]
        .into_iter()
        .find(|color| *value == color.to_string())
}

fn number(value: &Value) -> u32 {
    value.as_u64().unwrap() as u32
}
