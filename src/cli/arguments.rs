//! The command line. The comments here are the text of `--help`.

use super::control::ControlOptions;
use super::failure::exit_codes;
use super::init::Preset;
use super::links;
use super::orders::challenge::ChallengeOptions;
use super::orders::join::{JoinOptions, JoinTeamOptions};
use crate::lichess::UserId;
use crate::rules::RuleSet;
use crate::settings::ClockSetting;
use clap::{ArgAction, Args, Parser, Subcommand, ValueHint};
use std::path::PathBuf;

const FIRST_STEPS: &str = "\
From a new Lichess account to a bot online:
  dropmate init       write bot.toml, and get the link that creates a token
  dropmate upgrade    make the account a BOT (once)
  dropmate check      test the settings, the token and the connection
  dropmate run        play

To play the bot yourself, with no account: `dropmate play`.

With no command: `run` if there is a token or a settings file, and otherwise `demo`.

Environment:
  LICHESS_BOT_TOKEN        the API token
  DROPMATE_SECTION__KEY    any setting, such as DROPMATE_ENGINE__THREADS=4
  RUST_LOG                 what to log, such as dropmate=debug
  HTTPS_PROXY, ALL_PROXY   an HTTP or SOCKS proxy; NO_PROXY lists exceptions
  SSL_CERT_FILE            more certificate authorities to trust";

/// A Lichess bot for crazyhouse
#[derive(Debug, Parser)]
#[command(name = "dropmate", version, after_help = format!("{FIRST_STEPS}\n\n{}", exit_codes()))]
pub(super) struct Arguments {
    /// The settings file [default: bot.toml, if there is one]
    #[arg(short, long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,

    /// The bot's account, for a command that works offline [default: the token's, or the only one]
    #[arg(long, global = true, value_name = "NAME", value_parser = links::user)]
    pub account: Option<UserId>,

    /// Log more; twice for everything
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,

    #[command(subcommand)]
    pub command: Option<CliCommand>,
}

#[derive(Debug, Subcommand)]
pub(super) enum CliCommand {
    /// Play on Lichess until stopped
    ///
    /// Accepts the crazyhouse challenges that the settings allow, and picks up games that are
    /// already running. The first Ctrl-C or SIGTERM takes no new games and finishes the running
    /// ones; a second leaves at once. SIGHUP reloads the settings.
    Run {
        /// Wait this long, or for a signal, before exit code 78
        ///
        /// For supervisors that restart after any exit, as Docker does, so that a bad token is
        /// tried only this often.
        #[arg(long, value_name = "SECONDS", default_value_t = 0)]
        setup_error_delay: u32,
    },

    /// Play the bot, review your games and solve puzzles in a browser; needs no account
    Play(super::play::PlayOptions),

    /// Watch a game against a built-in server; needs no account
    Demo(DemoOptions),

    /// Run a stand-in for Lichess, to rehearse the other commands without an account
    ///
    /// Listens on loopback until Ctrl-C, and prints the two variables that point dropmate at it.
    Sandbox(SandboxOptions),

    /// Write a commented settings file, and show how to get a token
    ///
    /// Only its owner can read the file, and an existing one is never replaced.
    Init {
        /// Start from ready-made settings
        #[arg(long, ignore_case = true)]
        preset: Option<Preset>,
    },

    /// Test the settings, the token, its scopes, the BOT title and the lag
    ///
    /// Says how to fix each failure, and exits with 0 only if the bot is ready. It is safe beside a running bot.
    Check {
        /// Check the settings alone, and print those in effect with the token hidden
        #[arg(long)]
        offline: bool,
        /// Also send a test message to notify.url
        #[arg(long, conflicts_with = "offline")]
        notify: bool,
    },

    /// Turn the account into a BOT; this cannot be undone
    ///
    /// Lichess allows it only for an account that has never played a game.
    Upgrade {
        /// Do not ask for confirmation
        #[arg(short, long)]
        yes: bool,
    },

    /// Challenge somebody to a game or a match; the running bot plays
    #[command(
        after_help = "Examples:\n  dropmate challenge SomeBot 5+3 --rated\n  dropmate challenge SomeBot 1+0 --games 10"
    )]
    Challenge(ChallengeOptions),

    /// Have the running bot play in a crazyhouse arena that admits bots, now or when it starts
    ///
    /// The bot joins as the arena starts, withdraws when it is stopped or paused, and comes back
    /// afterwards, until the arena ends or you use --leave.
    Join(JoinOptions),

    /// Make the bot a member of a team; the token needs the scope team:write
    JoinTeam(JoinTeamOptions),

    /// Show the bot's record: score, rating, opponents, openings and losses
    ///
    /// Reads the archive, so it needs no connection and no running bot.
    #[command(after_help = "Example: dropmate stats --since 7d --rated --bots")]
    Stats(super::stats::StatsOptions),

    /// Show what the running bot is doing
    ///
    /// Asks the listener at `[status] listen`. Exits with 0 only if this account's bot answers
    /// and is connected to Lichess, so it serves as a health check.
    Status {
        /// Print the JSON as it is served
        #[arg(long)]
        json: bool,
    },

    /// Take no new games until `resume`, even after a restart
    ///
    /// The bot finishes its games, declines challenges with `later`, seeks no games, and withdraws
    /// from its arenas. Run this as the owner of the bot's state directory.
    Pause(ControlOptions),

    /// Take games again after `pause`
    Resume(ControlOptions),

    /// Never play a user, until `unblock`; with no user, list those blocked
    ///
    /// Adds to the settings' block lists, acts at once, and lasts through a restart. A running game
    /// is finished. Run this as the owner of the bot's state directory.
    Block {
        /// A user name, or the link to a profile
        #[arg(value_parser = links::user)]
        user: Option<UserId>,
        #[command(flatten)]
        options: ControlOptions,
    },

    /// Play a user again after `block`
    Unblock {
        /// A user name, or the link to a profile
        #[arg(value_parser = links::user)]
        user: UserId,
        #[command(flatten)]
        options: ControlOptions,
    },

    /// Annotate games with evaluations, marks on the mistakes and better lines
    ///
    /// Writes PGN to standard output, for a Lichess study or any viewer. A game that is not
    /// crazyhouse or cannot be read is named with its line and left out, and the exit code is 65.
    #[command(after_help = "Example: dropmate review --user NAME --last 5 > reviewed.pgn")]
    Review(super::review::ReviewOptions),

    /// Make puzzles of the mates and wins that were missed or allowed in some games
    ///
    /// Takes the same games as `review`, and writes PGN for a Lichess study to standard output: one
    /// chapter for each puzzle, the easiest first. With --user, only that player's mistakes count.
    #[command(after_help = "Example: dropmate puzzles --user NAME --last 20 > puzzles.pgn")]
    Puzzles(super::review::puzzles::PuzzleOptions),

    /// Show what the opening book knows of a line or a FEN, or grow the book
    ///
    /// Needs no connection, and is safe beside a running bot, which takes up the grown book after
    /// its next game or on SIGHUP.
    #[command(
        after_help = "Examples:\n  dropmate book e4 e5 Nf3\n  dropmate book --grow 2h --pgn rivals.pgn"
    )]
    Book(super::book::BookOptions),

    /// Print a completion script for a shell
    #[command(after_help = "Example, in ~/.bashrc: source <(dropmate completions bash)")]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Default, Args)]
pub(super) struct DemoOptions {
    /// The rule set: lichess or strict
    #[arg(long, default_value_t)]
    pub rules: RuleSet,
}

#[derive(Debug, Args)]
pub(super) struct SandboxOptions {
    /// Begin with an account that is not yet a BOT
    #[arg(long)]
    pub new_account: bool,
    /// How many times to challenge the bot, one game after another
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub challenges: u32,
    /// The clock of those games, as minutes+seconds
    #[arg(long, default_value = "1+1")]
    pub clock: ClockSetting,
}

impl CliCommand {
    /// Whether it finds its account in the state directory, and so takes `--account`.
    pub(super) fn takes_account(&self) -> bool {
        matches!(
            self,
            Self::Stats(_)
                | Self::Status { .. }
                | Self::Pause(_)
                | Self::Resume(_)
                | Self::Block { .. }
                | Self::Unblock { .. }
                | Self::Review(_)
                | Self::Puzzles(_)
                | Self::Book(_)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_consistent() {
        <Arguments as clap::CommandFactory>::command().debug_assert();
    }
}
