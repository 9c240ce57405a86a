//! The routes for practice: finding puzzles in a game, solving them, and trying a mistake again.

use std::collections::HashSet;
use std::io;
use std::path::Path as FilePath;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::deck::{Card, Deck};
use super::exercise::{Attempt, AttemptForm, AttemptState};
use super::{HttpResult, PlayMode, PlayState};
use crate::engine::{Engine, Limits, Score, Table};
use crate::http::analysis::{SearchFn, Worker, queued_search};
use crate::http::notation::numbered_moves;
use crate::lichess::GameId;
use crate::puzzles::{self, Difficulty, ReviewedGame, SolutionMove, SourceGame};
use crate::review::{Analyser, DEFAULT_NODES, Verdict, game_until, score_of};
use crate::rules::{Color, Game, Move};
use crate::search_pool::CoreQueue;
use crate::settings::Settings;
use crate::store::StateFile;

/// The table for the one search that answers a solver's move.
const TABLE_MEGABYTES: usize = 4;

/// The games that have given their puzzles, each with the person's side.
type SearchedGames = HashSet<(GameId, Option<Color>)>;

pub(crate) struct Practice {
    deck: Arc<StoredDeck>,
    searched: Arc<Mutex<SearchedGames>>,
    finder: Worker,
    /// Apart from `finder`, so that a solver's move does not wait for a whole game.
    defender: Worker,
}

impl Practice {
    /// The puzzles are kept in `directory`, or else in memory.
    pub(crate) fn new(settings: &Settings, directory: Option<&FilePath>, cores: CoreQueue) -> Self {
        let mut settings = settings.clone();
        settings.state_directory = directory.map(FilePath::to_owned);
        let search = queued_search(cores);
        Self {
            deck: Arc::new(StoredDeck {
                file: StateFile::of(&settings),
                deck: Mutex::default(),
            }),
            searched: Arc::default(),
            finder: Worker::new(Arc::clone(&search)),
            defender: Worker::new(search),
        }
    }

    /// Gives `change` the deck and the time, off the listener's thread.
    async fn with_deck<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Deck, u64) -> T + Send + 'static,
    ) -> HttpResult<T> {
        let deck = Arc::clone(&self.deck);
        let outcome = tokio::task::spawn_blocking(move || deck.update(change)).await;
        outcome.map_err(failed)?.map_err(failed)
    }

    /// The score of `mv` for the side that plays it after `game`, and the engine's reply.
    async fn defend(&self, game: Game, mv: Move) -> HttpResult<(Score, Option<Move>)> {
        let job = move |search: &SearchFn| {
            let mut engine = Engine::new(Table::new(TABLE_MEGABYTES).map_err(io::Error::other)?);
            let mut reply = None;
            let score = score_of(
                &game,
                mv,
                DEFAULT_NODES,
                &mut |game: &Game, limits: &Limits| {
                    let report = search(&mut engine, game, limits)?;
                    reply = report.lines.first()?.moves.first().copied();
                    Some(report)
                },
            );
            Ok((
                score.ok_or_else(|| io::Error::other("the bot has stopped"))?,
                reply,
            ))
        };
        self.defender.run(job).await.map_err(failed)
    }
}

struct StoredDeck {
    file: Option<StateFile<Deck>>,
    deck: Mutex<Deck>,
}

impl StoredDeck {
    /// The file is read anew each time, since another `dropmate play` may share it.
    fn update<T>(&self, change: impl FnOnce(&mut Deck, u64) -> T) -> io::Result<T> {
        let now = (SystemTime::now().duration_since(UNIX_EPOCH)).map_or(0, |time| time.as_secs());
        let mut deck = lock(&self.deck);
        let Some(file) = &self.file else {
            return Ok(change(&mut deck, now));
        };
        let unkept = |error| io::Error::other(format!("your puzzles cannot be kept: {error}"));
        let saved = file.load().map_err(unkept)?;
        deck.clone_from(&saved);
        let outcome = change(&mut deck, now);
        if *deck != saved {
            file.save(&deck).map_err(unkept)?;
        }
        Ok(outcome)
    }
}

pub(super) fn routes() -> Router<Arc<PlayMode>> {
    Router::new()
        .route("/puzzles", get(next))
        .route("/puzzles/{id}", post(solve))
        .route("/games/{id}/puzzles", post(find))
        .route("/games/{id}/retry/{ply}", post(retry))
}

/// How many puzzles there are, and the one to solve now.
async fn next(State(mode): PlayState) -> HttpResult<Json<Value>> {
    let describe = |card: &Card| {
        json!({
            "id": card.id,
            "goal": card.goal().to_string(),
            "difficulty": Difficulty(card.difficulty).to_string(),
            "white": card.white,
            "black": card.black,
            "lastMove": card.last_move.as_ref().map(|(from, to)| json!({"from": from, "to": to})),
        })
    };
    let read = move |deck: &mut Deck, now| json!({"counts": deck.counts(now), "next": deck.next(now).map(describe)});
    mode.practice.with_deck(read).await.map(Json)
}

/// Reviews a game if need be, and adds its puzzles to the deck. A game is searched only once.
async fn find(State(mode): PlayState, Path(id): Path<GameId>) -> HttpResult<Json<Value>> {
    let known = mode.page.find(&id).await?;
    let (review, deck) = (
        mode.page.review(&known).await?,
        Arc::clone(&mode.practice.deck),
    );
    let (searched, key) = (Arc::clone(&mode.practice.searched), (id, known.player()));
    let job = move |search: &SearchFn| {
        if lock(&searched).contains(&key) {
            return Ok(0);
        }
        let reviewed = ReviewedGame {
            game: known.game(),
            review: &review,
            source: SourceGame {
                white: Some(known.name(Color::White)),
                black: Some(known.name(Color::Black)),
                ..SourceGame::default()
            },
            player: known.player(),
        };
        let mut analyser = Analyser::new(DEFAULT_NODES, 1).map_err(io::Error::other)?;
        let found = puzzles::find(&mut analyser, &[reviewed], search)?;
        let added = deck.update(|deck, _| deck.add(&found))?;
        lock(&searched).insert(key);
        Ok(added)
    };
    let added = mode.practice.finder.run(job).await.map_err(failed)?;
    Ok(Json(json!({ "added": added })))
}

async fn solve(
    State(mode): PlayState,
    Path(id): Path<u64>,
    Json(form): Json<AttemptForm>,
) -> HttpResult<Json<Value>> {
    let judge = move |deck: &mut Deck, now| {
        let card = deck.card(id)?.clone();
        let (start, solution) = card.parse()?;
        let attempt = Attempt::of(start, &solution, &form)?;
        if form.help.is_some() || attempt.state == AttemptState::Wrong {
            deck.fail(id, now);
        } else if attempt.state == AttemptState::Solved {
            deck.solve(id, now);
        }
        Some((card, attempt))
    };
    let (card, mut attempt) = mode
        .practice
        .with_deck(judge)
        .await?
        .ok_or_else(impossible)?;
    let comment = match attempt.state {
        AttemptState::Open => String::new(),
        AttemptState::Wrong => {
            let mut before = attempt.line.clone();
            let mv = before.undo().ok_or_else(impossible)?;
            let (score, reply) = mode.practice.defend(before, mv).await?;
            attempt.extend(reply.as_slice());
            let is_slower_mate = matches!(score, Score::Mate(1..));
            String::from(if is_slower_mate {
                "That wins too, but there is a faster way."
            } else {
                ""
            })
        }
        AttemptState::Solved | AttemptState::Shown => {
            let theme = card.theme.map(|theme| format!("{theme}."));
            let played = card
                .played
                .map(|san| format!("The game went on with {san}."));
            Vec::from_iter(theme.into_iter().chain(played)).join(" ")
        }
    };
    Ok(Json(attempt.json(&comment)))
}

/// Judges a move in place of a mistake. Any move that the review would not mark is right.
async fn retry(
    State(mode): PlayState,
    Path((id, ply)): Path<(GameId, usize)>,
    Json(form): Json<AttemptForm>,
) -> HttpResult<Json<Value>> {
    let known = mode.page.find(&id).await?;
    let (game, review) = (known.game(), mode.page.review(&known).await?);
    let reviewed = review.moves.get(ply).ok_or_else(impossible)?;
    let mistake = reviewed.mistake.as_ref().ok_or_else(impossible)?;
    let (start, best) = (game.positions()[ply], mistake.better[0]);
    let solution = [SolutionMove {
        mv: best,
        defence: None,
    }];
    let mut attempt = Attempt::of(start, &solution, &form).ok_or_else(impossible)?;
    let comment = match attempt.line.moves().first().copied() {
        None => String::new(),
        Some(mv) if mv == best => {
            attempt.extend(&mistake.better[1..]);
            "That is the best move.".to_owned()
        }
        Some(mv) if mv == game.moves()[ply] => {
            attempt.extend(&mistake.refutation);
            "That is the move of the game.".to_owned()
        }
        Some(mv) => {
            let (score, reply) = mode.practice.defend(game_until(game, ply), mv).await?;
            attempt.extend(reply.as_slice());
            if Verdict::new(reviewed.verdict.best, score)
                .mark(DEFAULT_NODES)
                .is_some()
            {
                String::new()
            } else {
                attempt.state = AttemptState::Solved;
                format!("The review chose {}.", numbered_moves(&start, &[best]))
            }
        }
    };
    Ok(Json(attempt.json(&comment)))
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn impossible() -> (StatusCode, String) {
    let text = "There is no such position, or that cannot be played in it.";
    (StatusCode::BAD_REQUEST, text.to_owned())
}

fn failed(cause: impl ToString) -> (StatusCode, String) {
    let text = format!("That did not work: {}.", cause.to_string());
    (StatusCode::INTERNAL_SERVER_ERROR, text)
}
