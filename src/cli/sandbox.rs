//! `dropmate sandbox`: a standing stand-in for Lichess, to rehearse with before using an account.

use super::arguments::SandboxOptions;
use super::failure::Failure;
use super::signals::SignalListener;
use crate::lichess::{MAX_CHAT_CHARS, TOKEN_VARIABLE, printable};
use crate::sandbox::{Answer, Challenge, ChallengeStatus, Opponent, Options, Player, Sandbox};
use crate::settings::ClockSetting;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

const PERSON: &str = "Visitor";
const BOT: &str = "SparringBot";
const ARENA: &str = "practice";
const OPPONENT: Opponent = Opponent::Engine { nodes: 2000 };
const THINKING_TIME: Duration = Duration::from_millis(300);

pub(super) async fn run(options: SandboxOptions) -> Result<(), Failure> {
    let mut signals = SignalListener::listen()?;
    let usual = Options::default();
    let sandbox = Sandbox::start(Options {
        bio: usual.bio.filter(|_| !options.new_account),
        is_bot: !options.new_account,
        seed: fastrand::u64(..),
        ..usual
    });
    let sandbox = sandbox.await.map_err(Failure::other)?;
    sandbox.add_user(Player::bot(BOT), Answer::Accept(OPPONENT));
    sandbox.add_arena(ARENA);
    say_err!("A stand-in for Lichess is running until Ctrl-C. In another terminal, paste:\n");
    say!("export DROPMATE_LICHESS__URL={}", sandbox.url());
    say!("export {TOKEN_VARIABLE}={}", sandbox.token());
    say_err!("\nEvery dropmate command there then talks to it.");
    if options.challenges > 0 {
        say_err!("{PERSON} challenges the bot once it is online.");
    }
    say_err!("{BOT} accepts challenges, and the arena `{ARENA}` pairs the bot once.\n");
    let play = async {
        let ClockSetting { base, increment } = options.clock;
        let terms = |name| {
            let challenge = Challenge::by(Player::human(name)).clock(base, increment);
            challenge.opponent(OPPONENT).think(THINKING_TIME)
        };
        tokio::join!(
            challenge(&sandbox, terms(PERSON), options.challenges),
            pair(&sandbox, terms("ArenaRival").arena(ARENA)),
            report(&sandbox),
        )
    };
    tokio::select! {
        _ = play => {}
        _ = signals.next() => {}
    }
    Ok(())
}

/// Each challenge waits for the end of the one before.
async fn challenge(sandbox: &Sandbox, terms: Challenge, times: u32) {
    for _ in 0..times {
        sandbox
            .until(|seen| seen.event_stream_open.then_some(()))
            .await;
        let id = sandbox.challenge(terms.clone());
        say_err!("{PERSON} challenges the bot ({id}).");
        let declined = sandbox.until(|seen| match seen.game(&id) {
            Some(game) => (!game.referee.is_live()).then_some(None),
            None => (seen.challenges.get(&id))
                .filter(|challenge| challenge.status == ChallengeStatus::Declined)
                .map(|challenge| challenge.decline_reason.clone()),
        });
        if let Some(reason) = declined.await {
            say_err!("The bot declined {id}: {reason}.");
        }
    }
}

async fn pair(sandbox: &Sandbox, terms: Challenge) {
    sandbox
        .until(|seen| (!seen.arenas.is_empty()).then_some(()))
        .await;
    say_err!("The arena pairs the bot ({}).", sandbox.start_game(terms));
}

/// Prints what the bot's opponents see: its chat, and each result.
async fn report(sandbox: &Sandbox) {
    let (mut ended, mut heard) = (HashSet::new(), HashMap::new());
    loop {
        let news = sandbox.until(|seen| {
            seen.games.values().find_map(|game| {
                let (id, name) = (&game.id, &game.terms.player.name);
                let count = heard.entry(id.clone()).or_insert(0);
                if let Some(line) = game
                    .bot_chat()
                    .filter(|line| line.seen_by_opponent)
                    .nth(*count)
                {
                    *count += 1;
                    return Some(format!(
                        "The bot tells {name}: {}",
                        printable(&line.text, MAX_CHAT_CHARS)
                    ));
                }
                let result = match game.referee.winner() {
                    Some(winner) if winner == game.bot_color => "the bot won",
                    Some(_) => "the bot lost",
                    None => "nobody won",
                };
                (!game.referee.is_live() && ended.insert(id.clone()))
                    .then(|| format!("Game {id} against {name} is over: {result}."))
            })
        });
        let news = news.await;
        say_err!("{news}");
    }
}
