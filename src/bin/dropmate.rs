//! The Lichess bot.

fn main() -> std::process::ExitCode {
    dropmate::cli::main()
}
