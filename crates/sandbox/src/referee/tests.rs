use super::*;
use crate::Player;
use dropmate_core::rules::Color::{Black, White};

const SECOND: Duration = Duration::from_secs(1);

fn terms() -> Challenge {
    Challenge::by(Player::human("Guest")).clock(60, 1)
}

fn start(terms: Challenge) -> (Referee, Instant) {
    let now = Instant::now();
    (Referee::new(&terms, now).unwrap(), now)
}

fn play_all(referee: &mut Referee, moves: &str, now: Instant) {
    for uci in moves.split_whitespace() {
        assert_eq!(referee.play(referee.turn(), uci, now), Ok(true), "{uci}");
        referee.after_echo(now);
    }
}

#[test]
fn first_moves_cost_nothing_and_earn_nothing() {
    let (mut referee, t) = start(terms());
    play_all(&mut referee, "e2e4", t + 100 * SECOND);
    play_all(&mut referee, "e7e5", t + 200 * SECOND);
    play_all(&mut referee, "g1f3", t + 205 * SECOND);
    assert_eq!(referee.remaining(White, t + 207 * SECOND), 56 * SECOND);
    assert_eq!(referee.remaining(Black, t + 207 * SECOND), 58 * SECOND);
}

#[test]
fn a_limit_of_zero_starts_with_three_seconds() {
    let (referee, t) = start(terms().clock(0, 1));
    assert_eq!(referee.remaining(White, t), 3 * SECOND);
}

#[test]
fn a_correspondence_clock_refills_after_each_move() {
    let (mut referee, t) = start(terms().days(1).moves("e2e4 e7e5"));
    assert_eq!(referee.remaining(White, t + 400 * SECOND), 86_000 * SECOND);
    play_all(&mut referee, "g1f3", t + 400 * SECOND);
    assert_eq!(referee.remaining(White, t + 500 * SECOND), 86_400 * SECOND);
}

#[test]
fn a_late_move_loses_without_an_error() {
    let (mut referee, t) = start(terms().moves("e2e4 e7e5"));
    assert_eq!(referee.play(White, "g1f3", t + 60 * SECOND), Ok(false));
    assert_eq!(
        (referee.status(), referee.winner(), referee.plies()),
        (Status::OutOfTime, Some(Black), 2)
    );
}

#[test]
fn an_arena_game_expires_and_cannot_be_aborted() {
    let (mut referee, t) = start(terms().arena("arena001"));
    assert_eq!(referee.abort(t), Err(Refusal::CannotAbort));
    assert!(!referee.check_time(t + 15 * SECOND));
    assert!(referee.check_time(t + 16 * SECOND));
    assert_eq!(referee.status(), Status::NoStart);
}

#[test]
fn moves_are_read_with_the_servers_quirks() {
    let terms = terms().fen("7k/P7/8/8/8/8/8/K7[P] w - - 0 1");
    for (sent, made) in [("a7a8", "a7a8q"), ("a7a8N", "a7a8q"), ("a7a8n", "a7a8n")] {
        let (mut referee, t) = start(terms.clone());
        play_all(&mut referee, sent, t);
        assert_eq!(referee.game().moves()[0].to_string(), made);
    }
    let (mut referee, t) = start(terms);
    assert!(matches!(
        referee.play(White, "p@e4", t),
        Err(Refusal::InvalidUci(_))
    ));
    assert!(matches!(
        referee.play(White, "é2e4", t),
        Err(Refusal::InvalidUci(_))
    ));
    assert!(matches!(
        referee.play(White, "N@e4", t),
        Err(Refusal::Illegal(_))
    ));
    assert_eq!(referee.play(Black, "h8h7", t), Err(Refusal::NotYourTurn));
}

#[test]
fn a_threefold_is_claimed_only_after_the_echo() {
    let (mut referee, t) = start(terms().moves("g1f3 g8f6 f3g1 f6g8 g1f3 g8f6 f3g1"));
    assert_eq!(referee.play(Black, "f6g8", t), Ok(true));
    assert!(referee.is_live());
    assert!(referee.after_echo(t));
    assert_eq!(referee.status(), Status::Draw);
}

#[test]
fn a_threefold_completed_by_a_drop_draws_only_under_the_strict_rules() {
    // Each side takes a knight and drops it back where the other's stood.
    let round = "a1a4 h8h5 a4a1 h5h8 N@h5 N@a4 ";
    let fen = "4k2r/8/8/7N/n7/8/8/R3K3[] w - - 0 1";
    for (rules, status) in [
        (RuleSet::Lichess, Status::Started),
        (RuleSet::Strict, Status::Draw),
    ] {
        let (mut referee, t) = start(terms().fen(fen).rules(rules));
        play_all(&mut referee, &round.repeat(2), t);
        assert_eq!(
            (referee.game().repetitions(), referee.status()),
            (3, status)
        );
    }
}

#[test]
fn the_move_after_the_length_cap_draws_instead() {
    let moves = "g1f3 g8f6 f3g1 f6g8 ".repeat(150) + "e2e4";
    let (mut referee, t) = start(terms().moves(&moves));
    assert_eq!(referee.play(Black, "e7e5", t), Ok(false));
    assert_eq!((referee.status(), referee.plies()), (Status::Draw, 601));
}

#[test]
fn resigning_early_aborts() {
    let (mut referee, t) = start(terms().moves("e2e4"));
    assert_eq!(referee.concede(Status::Resign, White, t), Ok(()));
    assert_eq!(
        (referee.status(), referee.winner()),
        (Status::Aborted, None)
    );
}

#[test]
fn moving_declines_a_draw_and_the_next_offer_must_wait() {
    let (mut referee, t) = start(terms().moves("e2e4 e7e5"));
    assert!(referee.draw(Black, true, t));
    play_all(&mut referee, "g1f3", t);
    assert_eq!(referee.draw_offer(), None);
    assert!(!referee.draw(Black, true, t));
    assert!(referee.draw(White, true, t) && referee.draw(Black, true, t));
    assert_eq!(referee.status(), Status::Draw);
}

#[test]
fn a_takeback_returns_the_turn_to_whoever_asked() {
    for (asking, plies) in [(White, 2), (Black, 1)] {
        let (mut referee, t) = start(terms().moves("e2e4 e7e5 g1f3"));
        assert!(referee.takeback(asking, true, t) && referee.takeback(!asking, true, t));
        assert_eq!((referee.turn(), referee.plies()), (asking, plies));
    }
}
