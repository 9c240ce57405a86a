//! The demo for a pipe or a log: one line a move, and the last position.

use std::time::Instant;

use super::renderer::{Renderer, clock, move_number};
use crate::bot::view::GameView;
use crate::rules::{Color, Position, Role};

#[derive(Default)]
pub(super) struct PlainRenderer {
    /// How many moves have been printed; `None` until the players' names have been.
    printed: Option<usize>,
}

impl Renderer for PlainRenderer {
    fn update(&mut self, view: &GameView, _now: Instant) -> String {
        let mut text = match self.printed {
            Some(_) => String::new(),
            None => format!("{} vs {}\n", view.white, view.black),
        };
        let sans = view.game.sans();
        for (ply, san) in sans.iter().enumerate().skip(self.printed.unwrap_or(0)) {
            let note = view.notes.get(ply).copied().unwrap_or_default();
            let mut line = format!(
                "{:>5} {san:<8} {:>6}  pockets {:<14}",
                move_number(ply),
                note.clock.map(clock).unwrap_or_default(),
                pockets(&view.game.positions()[ply + 1]),
            );
            if let (Some(eval), Some(depth)) = (note.eval, note.depth) {
                line += &format!(" eval {eval}, depth {depth}");
            }
            text += line.trim_end();
            text.push('\n');
        }
        self.printed = Some(sans.len());
        if view.result().is_some() {
            text += &format!("\n{}\n", view.game.position().to_string().trim_end());
        }
        text
    }
}

/// Both pockets as in a FEN: `[NPp]`.
fn pockets(position: &Position) -> String {
    let letters = |color| -> String {
        let held = |role: Role| {
            role.letter()
                .to_string()
                .repeat(position.pocket(color, role).into())
        };
        Role::DROPPABLE.into_iter().map(held).collect()
    };
    format!(
        "[{}{}]",
        letters(Color::White),
        letters(Color::Black).to_lowercase()
    )
}
