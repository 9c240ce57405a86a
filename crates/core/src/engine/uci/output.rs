//! The lines that the engine writes.

use std::{
    fmt::Display,
    io::{self, Write},
};

use super::wdl::WdlModel;
use crate::{
    engine::{Report, Score},
    rules::{Move, Position},
};

/// Writes a line, and ignores errors: a GUI that has gone also closes standard input, which ends
/// the program.
pub(super) fn send(line: impl Display) {
    let _ = writeln!(io::stdout().lock(), "{line}");
}

pub(super) fn error(cause: impl Display) {
    send(format_args!("info string error: {cause}"));
}

pub(super) fn info(report: &Report, show_wdl: bool) {
    for (rank, line) in (1..).zip(&report.lines) {
        let score = match line.score {
            Score::Centipawns(centipawns) => format!("cp {centipawns}"),
            Score::Mate(moves) => format!("mate {moves}"),
        };
        let bound = if line.moves.first() == report.fail_high.as_ref() {
            " lowerbound"
        } else {
            ""
        };
        let wdl = if show_wdl {
            let [win, draw, loss] = WdlModel::FITTED.permille(line.score);
            format!(" wdl {win} {draw} {loss}")
        } else {
            String::new()
        };
        let moves: Vec<String> = line.moves.iter().map(Move::to_string).collect();
        send(format_args!(
            "info depth {} multipv {rank} score {score}{bound}{wdl} nodes {} nps {} time {} pv {}",
            report.depth,
            report.nodes,
            report.nps(),
            report.elapsed.as_millis(),
            moves.join(" ")
        ));
    }
}

/// Sends the `info` line for a position with no legal move.
pub(super) fn game_over(position: &Position) {
    send(if position.is_check() {
        "info depth 0 score mate 0"
    } else {
        "info depth 0 score cp 0"
    });
}

pub(super) fn best_move(report: &Report) {
    match (report.best_move(), report.ponder_move()) {
        (Some(best), Some(reply)) => send(format_args!("bestmove {best} ponder {reply}")),
        (Some(best), None) => send(format_args!("bestmove {best}")),
        (None, _) => send("bestmove (none)"),
    }
}

pub(super) fn perft(position: &Position, depth: u8) {
    let mut total = 0;
    for mv in position.legal_moves() {
        let count = position
            .play(mv)
            .expect("the move is legal")
            .perft(depth - 1);
        send(format_args!("{mv}: {count}"));
        total += count;
    }
    send(format_args!("\nNodes searched: {total}\n"));
}

pub(super) fn bench(total: &Report) {
    send(format_args!(
        "Total time (ms) : {}",
        total.elapsed.as_millis()
    ));
    send(format_args!("Nodes searched  : {}", total.nodes));
    send(format_args!("Nodes/second    : {}", total.nps()));
    send(format_args!("{} nodes {} nps", total.nodes, total.nps()));
}
