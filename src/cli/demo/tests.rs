use super::*;
use crate::bot::scoresheet::finished_game;

#[tokio::test]
async fn a_game_that_runs_too_long_is_called_a_draw() {
    let mut out = Vec::new();
    play(
        RuleSet::Lichess,
        Duration::ZERO,
        PlainRenderer::default(),
        &mut out,
    )
    .await
    .unwrap();
    let text = String::from_utf8(out).unwrap();
    assert!(
        text.contains("called a draw") && text.ends_with("1/2-1/2\n"),
        "{text}"
    );
}

#[test]
fn the_screen_shows_board_pockets_and_last_move() {
    let frame = TerminalRenderer::new(false).update(&finished_game().into(), Instant::now());
    for part in [
        " 7  p  p  .  k  p  P  p  p ",
        " 1  R  N  B  Q *.  R *K  . ",
        "pocket:  P1 ",
        "7. O-O",
    ] {
        assert!(frame.contains(part), "{part:?} in\n{frame}");
    }
}

#[test]
fn the_screen_is_redrawn_in_place_and_only_when_it_changes() {
    let (mut screen, mut view, now) = (
        TerminalRenderer::new(true),
        GameView::from(finished_game()),
        Instant::now(),
    );
    let height = screen.update(&view, now).matches('\n').count();
    assert_eq!(screen.update(&view, now), "");
    Arc::make_mut(&mut view.sheet).white.name.push('!');
    assert!(
        screen
            .update(&view, now)
            .starts_with(&format!("\r\x1b[{height}A"))
    );
}
