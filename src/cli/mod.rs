//! The `dropmate` command. It owns what belongs to the process: arguments, logs, signals and the
//! exit code.

/// Prints a line, where `println!` would panic on a closed pipe.
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write as _;
        $crate::cli::output::note(writeln!(std::io::stdout(), $($text)*));
    }};
}

/// Prints a line on standard error, where `eprintln!` would panic on a closed pipe.
macro_rules! say_err {
    ($($text:tt)*) => {{
        use std::io::Write as _;
        writeln!(std::io::stderr(), $($text)*).ok();
    }};
}

mod account;
mod arguments;
mod book;
mod check;
mod connect;
mod control;
mod demo;
mod engine_files;
mod exit_delay;
mod failure;
mod indexing;
mod init;
mod journald;
mod links;
mod logging;
mod orders;
mod output;
mod play;
mod review;
mod run;
mod sandbox;
mod signals;
mod stats;
mod status;
mod systemd;
mod upgrade;

use crate::lichess::TOKEN_VARIABLE;
use crate::settings::{DEFAULT_FILE, Settings, Sources, holds_token};
use account::AccountSelection;
use arguments::{Arguments, CliCommand, DemoOptions};
use clap::{CommandFactory, Parser};
use control::BotControl;
use failure::Failure;
use std::path::Path;
use std::process::ExitCode;

/// The async runtime's workers only do network I/O. Searches have threads of their own.
const RUNTIME_THREADS: usize = 2;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    // A token that is taken for a file or user name would be repeated in a message or sent in a
    // URL.
    if std::env::args_os().any(|word| holds_token(&word.to_string_lossy())) {
        let advice = format!("put it in {TOKEN_VARIABLE} or the settings file instead");
        return Failure::usage(format!("an argument holds a token; {advice}")).report();
    }
    let arguments = Arguments::parse();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(RUNTIME_THREADS)
        .enable_all()
        .build();
    let outcome = runtime.map_err(Failure::other).and_then(|runtime| {
        let outcome = runtime.block_on(dispatch(arguments));
        runtime.shutdown_background();
        outcome.and_then(|()| output::check())
    });
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

async fn dispatch(arguments: Arguments) -> Result<(), Failure> {
    let Arguments {
        config,
        account,
        verbose,
        command,
    } = arguments;
    signals::survive_file_size_limit()?;
    let sources = Sources::of_process(config.as_deref());
    let settings = || Settings::load(&sources);
    if account.is_some() && !command.as_ref().is_some_and(CliCommand::takes_account) {
        return Err(Failure::usage(
            "--account is for the commands that work offline; for the others, the token decides",
        ));
    }
    let selection = AccountSelection {
        sources: &sources,
        account: account.as_ref(),
    };
    let control = |options| BotControl::find(selection, options);
    match command {
        Some(CliCommand::Run { setup_error_delay }) => {
            exit_delay::after_setup_error(setup_error_delay, run::run(&sources, verbose)).await
        }
        None if sources.is_set_up() || sources.ignored_file().is_some() => {
            run::run(&sources, verbose).await
        }
        None => {
            say_err!(
                "There is no {TOKEN_VARIABLE} and no {DEFAULT_FILE} here, so this is the demo, \
                 against a built-in server.\nTo put a bot on Lichess, begin with `dropmate init`.\n"
            );
            show_demo(DemoOptions::default(), verbose).await
        }
        Some(CliCommand::Play(options)) => play::run(&options, &sources, verbose).await,
        Some(CliCommand::Demo(options)) => show_demo(options, verbose).await,
        Some(CliCommand::Review(options)) => review::run(&options, selection),
        Some(CliCommand::Puzzles(options)) => review::puzzles::run(&options, selection),
        Some(CliCommand::Book(options)) => book::run(options, selection).await,
        Some(CliCommand::Sandbox(options)) => sandbox::run(options).await,
        Some(CliCommand::Init { preset }) => {
            if let Some(ignored) = sources.ignored_file() {
                say_err!("warning: {ignored}");
            }
            init::run(config.as_deref().unwrap_or(Path::new(DEFAULT_FILE)), preset)
        }
        Some(CliCommand::Check { offline: true, .. }) => check::offline(&settings()?, &sources),
        Some(CliCommand::Check { notify, .. }) => {
            check::online(&settings()?, &sources, notify).await
        }
        Some(CliCommand::Upgrade { yes }) => upgrade::run(&settings()?, yes).await,
        Some(CliCommand::Challenge(options)) => orders::challenge::run(&settings()?, options).await,
        Some(CliCommand::Join(options)) => orders::join::arena(&settings()?, options).await,
        Some(CliCommand::JoinTeam(options)) => orders::join::team(&settings()?, options).await,
        Some(CliCommand::Stats(options)) => stats::run(&selection.files()?, &options),
        Some(CliCommand::Status { json }) => status::run(selection, json).await,
        Some(CliCommand::Pause(options)) => control(options)?.pause().await,
        Some(CliCommand::Resume(options)) => control(options)?.resume().await,
        Some(CliCommand::Block { user, options }) => match user {
            Some(user) => control(options)?.block(&user).await,
            None => control(options)?.list_blocked(),
        },
        Some(CliCommand::Unblock { user, options }) => control(options)?.unblock(&user).await,
        Some(CliCommand::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "dropmate", &mut script);
            say!("{}", String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}

async fn show_demo(options: DemoOptions, verbose: u8) -> Result<(), Failure> {
    let _logs = logging::on_request(verbose)?;
    let mut signals = signals::SignalListener::listen()?;
    tokio::select! {
        outcome = demo::run(options.rules) => outcome.map_err(Failure::other),
        _ = signals.next() => Ok(()),
    }
}
