//! `dropmate challenge`: one challenge, or a match.

use std::time::Duration;

use clap::{Args, ValueEnum};

use super::{bot_client, hand_over, not_done, running_bot};
use crate::bot::policy::matches::{Match, MatchStep};
use crate::bot::policy::orders::{ChallengeEnd, ChallengeOrder, Obstacle, Order, OrderOutcome};
use crate::cli::failure::Failure;
use crate::cli::signals::SignalListener;
use crate::cli::{connect, links};
use crate::lichess::{ChallengeId, PLAY_SCOPE, Side, UserId};
use crate::settings::{ClockSetting, Settings};
use crate::store::ControlFolder;

/// The wait before a game of a match is asked for again.
const RETRY: Duration = Duration::from_secs(5);

#[derive(Debug, Args)]
pub(in crate::cli) struct ChallengeOptions {
    /// A user name, or the link to a profile
    #[arg(value_parser = links::user)]
    user: UserId,
    /// Minutes+seconds
    #[arg(default_value = "3+2")]
    clock: ClockSetting,
    /// Play for rating points
    #[arg(long)]
    rated: bool,
    /// The bot's colour; in a match, that of the first game
    #[arg(long, ignore_case = true, default_value = "random")]
    color: ColorOption,
    /// Play a match of this many games, with the colours alternating, and print the score
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100))]
    games: Option<u32>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum ColorOption {
    White,
    Black,
    Random,
}

struct Challenger<'a> {
    settings: &'a Settings,
    folder: ControlFolder,
    options: ChallengeOptions,
}

pub(in crate::cli) async fn run(
    settings: &Settings,
    options: ChallengeOptions,
) -> Result<(), Failure> {
    let (_, me) = bot_client(settings).await?;
    let color = match options.color {
        ColorOption::White => Some(Side::White),
        ColorOption::Black => Some(Side::Black),
        ColorOption::Random => None,
    };
    let challenger = Challenger {
        settings,
        folder: running_bot(settings, &me)?,
        options,
    };
    let Some(games) = challenger.options.games else {
        challenger.send(color).await?;
        say!("The running bot plays the game, and its log shows the answer.");
        return Ok(());
    };
    let drawn = if fastrand::bool() {
        Side::White
    } else {
        Side::Black
    };
    let mut series = Match::new(games, color.unwrap_or(drawn));
    let mut signals = SignalListener::listen()?;
    let outcome = tokio::select! {
        outcome = challenger.play(&mut series) => outcome,
        _ = signals.next() => Err(Failure::other("the match is interrupted; the bot finishes any running game")),
    };
    say!("Score against {}: {series}", challenger.options.user);
    outcome
}

impl Challenger<'_> {
    async fn play(&self, series: &mut Match) -> Result<(), Failure> {
        loop {
            let (number, color) = (series.played() + 1, series.next_color());
            let end = self.end_of(self.send(Some(color)).await?).await?;
            let result = match &end {
                ChallengeEnd::Won => "won".to_owned(),
                ChallengeEnd::Drawn => "drawn".to_owned(),
                ChallengeEnd::Lost => "lost".to_owned(),
                ChallengeEnd::Aborted => "aborted".to_owned(),
                ChallengeEnd::Declined(reason) => format!("declined with `{reason}`"),
                ChallengeEnd::NoGame => "no answer".to_owned(),
            };
            say!("Game {number}, as {}: {result}", color.key());
            match series.record(&end) {
                MatchStep::NextGame => {}
                MatchStep::Retry => tokio::time::sleep(RETRY).await,
                MatchStep::Complete => return Ok(()),
                MatchStep::Abandoned => {
                    let user = &self.options.user;
                    return Err(Failure::other(format!(
                        "{user} does not play on, so the match ends"
                    )));
                }
            }
        }
    }

    /// Sends one challenge. A match waits until the bot has room for the game.
    async fn send(&self, color: Option<Side>) -> Result<ChallengeId, Failure> {
        let ChallengeOptions {
            user,
            clock,
            rated,
            games,
            ..
        } = &self.options;
        let order = Order::Challenge(ChallengeOrder {
            user: user.clone(),
            clock: (clock.base, clock.increment),
            rated: *rated,
            color,
            needs_slot: games.is_some(),
        });
        let what = format!("cannot challenge {user}");
        let mut waits_for = None;
        let (id, is_rated) = loop {
            match hand_over(&order, &self.folder).await? {
                OrderOutcome::Challenged { id, rated } => break (id, rated),
                OrderOutcome::NotSent(obstacle @ (Obstacle::NoSlot | Obstacle::ArenaStart))
                    if games.is_some() =>
                {
                    if waits_for.replace(obstacle) != Some(obstacle) {
                        say!("Waiting, since {obstacle}.");
                    }
                }
                OrderOutcome::Failed(error) => {
                    return Err(connect::explain(
                        &what,
                        &error,
                        self.settings,
                        &[PLAY_SCOPE],
                    ));
                }
                outcome => return Err(not_done(&what, outcome)),
            }
        };
        let (mode, site) = (
            if is_rated { "rated" } else { "casual" },
            &self.settings.lichess.url,
        );
        say!("Challenged {user} to {mode} {clock} crazyhouse: {site}/{id}");
        if *rated && !is_rated {
            say!("Lichess does not rate this game, so it made the challenge casual.");
        }
        Ok(id)
    }

    async fn end_of(&self, id: ChallengeId) -> Result<ChallengeEnd, Failure> {
        loop {
            match hand_over(&Order::AwaitEnd(id.clone()), &self.folder).await? {
                OrderOutcome::Pending => {}
                OrderOutcome::Ended(end) => return Ok(end),
                outcome => return Err(not_done("cannot follow the game", outcome)),
            }
        }
    }
}
