//! Slow moves, freezes and a cold start: the bot keeps its clock, and searches while it has time.

use std::fs;

use dropmate::sandbox::{Endpoint, Fault};
use tokio::time::sleep;

use super::*;
use crate::harness::{LOCKED, play_until, poll};

/// After Black's next move, b8c6, the first capture that White sees is the blunder Bxf7+.
const BISHOPS_OPENING: &str = "e2e4 e7e5 f1c4";

/// Ends a game, and returns the depth of each search that its archived PGN shows.
async fn search_depths(sandbox: &Sandbox, home: &Home, id: &str) -> Vec<u32> {
    sandbox.seat(id).resign().unwrap();
    let pgn = poll("the PGN file", || {
        let months = fs::read_dir(home.state("games")).ok()?;
        let mut files = months
            .flatten()
            .flat_map(|month| fs::read_dir(month.path()))
            .flatten()
            .flatten();
        let file = files.find(|file| {
            file.path()
                .to_string_lossy()
                .ends_with(&format!("{id}.pgn"))
        })?;
        fs::read_to_string(file.path()).ok()
    })
    .await;
    let depth = |eval: &str| eval.split_once(']')?.0.split_once(',')?.1.parse().ok();
    pgn.split("[%eval").skip(1).filter_map(depth).collect()
}

#[tokio::test]
#[ignore = "plays for 40 s"]
async fn seven_seconds_plus_two_is_held_when_every_move_takes_2_s_to_arrive() {
    const MOVES: usize = 14;
    let hold = async |slow_down: fn(&Sandbox)| {
        let (sandbox, _home, _bot) = online("").await;
        sandbox.set_handshake(2 * ROUND_TRIP);
        slow_down(&sandbox);
        let id = start(&sandbox, guest("Ann").clock(7, 2).fen(LOCKED)).await;
        let game = play_until(&sandbox, &id, MOVES, Duration::from_millis(200)).await;
        assert_no_flag(&game);
        assert_eq!((game.bot_moves.len(), game.blind_moves.len()), (MOVES, 0));
        let sent = sandbox.read(|record| record.count(Endpoint::Move));
        assert!(sent <= MOVES + 3, "{sent} requests for {MOVES} moves");
    };
    // A move that the bot gives up on still arrives in the first case, and is lost in the second.
    tokio::join!(
        hold(|sandbox| sandbox.set_move_delay(2 * SECOND)),
        hold(|sandbox| sandbox.inject(Endpoint::Move, Fault::Delay(2 * SECOND), 1000)),
    );
}

#[tokio::test]
#[ignore = "freezes the bot for 30 s"]
async fn after_a_freeze_between_a_move_and_its_echo_every_move_is_searched() {
    let freeze = async |while_searching: bool| {
        let (sandbox, home, bot) = online("engine.book = false").await;
        // The echo takes half of this, which leaves time to send the signal.
        sandbox.set_lag(SECOND);
        let moving = start(&sandbox, guest("Ann").moves(BISHOPS_OPENING)).await;
        let waiting = start(&sandbox, guest("Bob").moves(BISHOPS_OPENING)).await;
        sandbox.seat(&moving).play("g8f6").unwrap();
        if while_searching {
            sleep(SECOND).await;
            sandbox.seat(&waiting).play("b8c6").unwrap();
        }
        sandbox.moved(&moving, 1).await;
        bot.signal("STOP");
        sandbox.set_lag(Duration::ZERO);
        sleep(SECOND).await;
        if !while_searching {
            sandbox.seat(&waiting).play("b8c6").unwrap();
        }
        sleep(29 * SECOND).await;
        bot.signal("CONT");

        sandbox.moved(&waiting, 1).await;
        let depths = search_depths(&sandbox, &home, &waiting).await;
        assert!(matches!(depths[..], [depth] if depth >= 4), "{depths:?}");
        sandbox.seat(&moving).resign().unwrap();
        let next = start(&sandbox, guest("Cy").moves(BISHOPS_OPENING)).await;
        sandbox.seat(&next).play("b8c6").unwrap();
        let thought = sandbox.moved(&next, 1).await.bot_moves[0].delay;
        assert!(thought >= SECOND, "{thought:?} for a move at 3+2");
    };
    // The second game's turn comes before the freeze, or during it.
    tokio::join!(freeze(true), freeze(false));
}

#[tokio::test]
async fn the_first_move_with_a_large_table_and_3_s_left_is_searched() {
    let (sandbox, home, _bot) = online("engine.hash_mb = 1024\nengine.book = false").await;
    let id = start(&sandbox, guest("Ann").clock(60, 0).moves(BISHOPS_OPENING)).await;
    sandbox.seat(&id).set_bot_clock(3 * SECOND).unwrap();
    sandbox.seat(&id).play("b8c6").unwrap();
    sandbox.moved(&id, 1).await;
    let depths = search_depths(&sandbox, &home, &id).await;
    assert!(matches!(depths[..], [depth] if depth >= 1), "{depths:?}");
}
