//! `dropmate init`: a first settings file.

use super::failure::Failure;
use crate::lichess::{BIOGRAPHY, PLAY_SCOPE, TOKEN_VARIABLE, profile_link, token_link};
use crate::settings::DEFAULT_FILE;
use crate::store::create_private;
use std::io;
use std::path::Path;

const EXAMPLE: &str = include_str!("../../bot.example.toml");

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum Preset {
    /// Rated games only, and finds its own against other bots
    Ladder,
    /// Casual games with people, at a gentle level and with takebacks
    Sparring,
    /// One thread and little memory, for a small or shared machine
    Small,
}

impl Preset {
    fn text(self) -> &'static str {
        match self {
            Preset::Ladder => include_str!("../../config/ladder.toml"),
            Preset::Sparring => include_str!("../../config/sparring.toml"),
            Preset::Small => include_str!("../../config/small.toml"),
        }
    }
}

pub(super) fn run(path: &Path, preset: Option<Preset>) -> Result<(), Failure> {
    let name = path.display();
    create_private(path, preset.map_or(EXAMPLE, Preset::text).as_bytes()).map_err(|error| {
        Failure::other(match error.kind() {
            io::ErrorKind::AlreadyExists => {
                format!("{name} already exists, and is left as it is; --config names another file")
            }
            _ => format!("cannot write {name}: {error}"),
        })
    })?;
    let site = "https://lichess.org";
    let (link, profile) = (token_link(site, &[PLAY_SCOPE]), profile_link(site));
    let flag = if path == Path::new(DEFAULT_FILE) {
        String::new()
    } else {
        format!(" --config {name}")
    };
    say!(
        "Wrote {name}. Next:

1. Make a new Lichess account for the bot, and play no game with it.
2. Logged in to that account, create a token:
   {link}
3. Paste it between the quotes of `token = \"\"` in {name}, or put it in {TOKEN_VARIABLE}.
4. Give the account a biography, without which Lichess lists no bot:
   {profile}
   For example: {BIOGRAPHY}
5. dropmate upgrade{flag}
6. dropmate check{flag}
7. dropmate run{flag}"
    );
    Ok(())
}
