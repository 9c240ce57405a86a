//! The engine behind the Universal Chess Interface, for GUIs and match runners.

use std::process::ExitCode;

const HELP: &str = "\
dropmate-uci: a crazyhouse engine that speaks UCI on standard input and output.

Usage:
  dropmate-uci              wait for commands; `uci` lists the options
  dropmate-uci COMMAND...   run one command, such as `bench` or `go perft 5`";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    match arguments.first().map(String::as_str) {
        Some("-h" | "--help") => println!("{HELP}"),
        Some("-V" | "--version") => println!("dropmate-uci {}", env!("CARGO_PKG_VERSION")),
        _ => match dropmate::engine::uci::run(&arguments) {
            Ok(true) => {}
            Ok(false) => return ExitCode::from(2),
            Err(error) => {
                eprintln!("error: {error}");
                return ExitCode::FAILURE;
            }
        },
    }
    ExitCode::SUCCESS
}
