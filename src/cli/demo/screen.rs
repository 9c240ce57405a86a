//! The demo for a terminal: a board that is redrawn in place, and stays in the scrollback.

use std::time::{Duration, Instant};

use super::renderer::{Renderer, clock, move_number};
use crate::bot::view::{GameView, Thinking};
use crate::rules::{Color, Piece, Role, Square};

/// Numbers in the 256-colour palette: light and dark squares, plain and under the last move.
const SQUARES: [[u8; 2]; 2] = [[180, 137], [143, 100]];
const CHECK: u8 = 167;
const WHITE_PIECES: u8 = 231;
const BLACK_PIECES: u8 = 16;
/// How many moves are listed, and how many of the best line.
const MOVES_SHOWN: usize = 4;
const LINE_SHOWN: usize = 5;

pub(super) struct TerminalRenderer {
    colored: bool,
    drawn: Vec<String>,
}

impl TerminalRenderer {
    pub fn new(colored: bool) -> Self {
        Self {
            colored,
            drawn: Vec::new(),
        }
    }

    fn frame(&self, view: &GameView, now: Instant) -> Vec<String> {
        let mut lines = Vec::from(self.player(view, Color::Black, now));
        let panel = panel(view);
        for (rank, beside) in (0..8).rev().zip(panel) {
            let squares = (0..8).filter_map(|file| Square::at(file, rank));
            let row: String = squares.map(|square| self.square(view, square)).collect();
            lines.push(format!(" {} {row}   {beside}", rank + 1));
        }
        lines.push("    a  b  c  d  e  f  g  h".to_owned());
        lines.extend(self.player(view, Color::White, now).into_iter().rev());
        lines
    }

    /// The name with the clock, and the pocket.
    fn player(&self, view: &GameView, color: Color, now: Instant) -> [String; 2] {
        let position = view.game.position();
        let time = view
            .clocks
            .map(|clocks| clock(clocks.remaining(color, now)))
            .unwrap_or_default();
        let to_move = view.result().is_none() && position.turn() == color;
        let name = format!(
            " {} {time}  {}",
            if to_move { '>' } else { ' ' },
            view.player(color)
        );
        let held = Role::DROPPABLE.into_iter().filter_map(|role| {
            let count = position.pocket(color, role);
            (count > 0).then(|| {
                self.cell(
                    Some(Piece { color, role }),
                    SQUARES[0][1],
                    ' ',
                    &format!("{count} "),
                )
            })
        });
        [name, format!("   pocket: {}", held.collect::<String>())]
    }

    fn square(&self, view: &GameView, square: Square) -> String {
        let position = view.game.position();
        let last = view.game.moves().last();
        let touched = last.is_some_and(|last| last.to() == square || last.from() == Some(square));
        let piece = position.piece_at(square);
        let in_check = position.is_check()
            && piece
                == Some(Piece {
                    color: position.turn(),
                    role: Role::King,
                });
        let dark = (square.file() + square.rank()).is_multiple_of(2);
        let background = if in_check {
            CHECK
        } else {
            SQUARES[usize::from(touched)][usize::from(dark)]
        };
        let promoted = if position.is_promoted(square) {
            "~"
        } else {
            " "
        };
        self.cell(piece, background, if touched { '*' } else { ' ' }, promoted)
    }

    /// A piece and what follows it. Without colours, `mark` goes in front of it instead.
    fn cell(&self, piece: Option<Piece>, background: u8, mark: char, after: &str) -> String {
        if !self.colored {
            return format!("{mark}{}{after}", piece.map_or('.', Piece::letter));
        }
        let white = piece.is_some_and(|piece| piece.color == Color::White);
        let foreground = if white { WHITE_PIECES } else { BLACK_PIECES };
        let glyph = piece.map_or(" ", |piece| glyph(piece.role));
        format!("\x1b[48;5;{background};38;5;{foreground}m {glyph}{after}\x1b[0m")
    }
}

impl Renderer for TerminalRenderer {
    const FINAL_PAUSE: Duration = Duration::from_secs(2);

    fn update(&mut self, view: &GameView, now: Instant) -> String {
        let frame = self.frame(view, now);
        if frame == self.drawn {
            return String::new();
        }
        let back = match self.drawn.len() {
            0 => String::new(),
            height => format!("\r\x1b[{height}A"),
        };
        let lines: String = frame.iter().map(|line| format!("{line}\x1b[K\n")).collect();
        self.drawn = frame;
        // Wrapping is off while drawing, so that a narrow window cannot upset the count of lines.
        format!("{back}\x1b[?7l{lines}\x1b[?7h")
    }
}

/// Both sides use the filled glyphs. A variation selector keeps the pawn from becoming an emoji.
fn glyph(role: Role) -> &'static str {
    match role {
        Role::Pawn => "♟\u{fe0e}",
        Role::Knight => "♞",
        Role::Bishop => "♝",
        Role::Rook => "♜",
        Role::Queen => "♛",
        Role::King => "♚",
    }
}

/// The text beside the eight ranks: the last moves, and the bot's latest search.
fn panel(view: &GameView) -> [String; 8] {
    let sans = view.game.sans();
    let first = sans.len().div_ceil(2).saturating_sub(MOVES_SHOWN);
    let mut lines = <[String; 8]>::default();
    for (line, (index, pair)) in lines.iter_mut().zip(sans.chunks(2).enumerate().skip(first)) {
        let reply = pair.get(1).map_or("", String::as_str);
        *line = format!("{:>4} {:<8} {reply}", move_number(2 * index), pair[0]);
    }
    if let Some(Thinking {
        eval,
        depth,
        nps,
        ply,
        line,
        pondering,
        ..
    }) = &view.thinking
    {
        let doing = if *pondering {
            ", on the opponent's time"
        } else {
            ""
        };
        lines[5] = format!("eval   {eval}");
        lines[6] = format!("depth  {depth} at {} knps{doing}", nps / 1000);
        lines[7] = format!(
            "line   {} {}",
            move_number(*ply),
            line[..line.len().min(LINE_SHOWN)].join(" ")
        );
    }
    lines
}
