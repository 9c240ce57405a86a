//! Arguments that are an id, or the link to its page on Lichess.

use crate::lichess::{ArenaId, IdError, TeamId, UserId, printable};
use std::str::FromStr;

pub(super) fn user(text: &str) -> Result<UserId, String> {
    let what = "a profile, such as lichess.org/@/NAME. The bot takes no open challenges, so name \
                the player who made one";
    id_after("@", text.trim().trim_start_matches('@'), what)
}

pub(super) fn team(text: &str) -> Result<TeamId, String> {
    id_after("team", text.trim(), "a team, such as lichess.org/team/ID")
}

pub(super) fn arena(text: &str) -> Result<ArenaId, String> {
    let what = "an arena, such as lichess.org/tournament/ID. Bots can play no other kind of \
                tournament";
    id_after("tournament", text.trim(), what)
}

pub(super) fn is_link(text: &str) -> bool {
    text.contains("://") || text.contains("lichess.org/")
}

/// `text` itself or, if it is a link, the part of its path after `folder`.
fn id_after<T: FromStr<Err = IdError>>(folder: &str, text: &str, what: &str) -> Result<T, String> {
    let mut id = text;
    if is_link(text) {
        let path = text.split(['?', '#']).next().unwrap_or(text);
        id = (path.split('/').skip_while(|&part| part != folder).nth(1))
            .ok_or_else(|| format!("{} is not the link to {what}", printable(text, 100)))?;
    }
    id.parse().map_err(|error: IdError| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_serves_for_an_id() {
        for text in [
            "Ann",
            "@ann",
            "lichess.org/@/Ann",
            "www.lichess.org/@/Ann/perf/crazyhouse",
            "https://lichess.org/@/Ann/?a=b/c#d",
        ] {
            assert_eq!(user(text).unwrap().as_str(), "ann");
        }
        assert!(user("../ann").is_err());
        let link = "https://lichess.org/tournament/Arena123#top";
        assert_eq!(arena(link).unwrap().as_str(), "Arena123");
    }

    #[test]
    fn a_link_to_something_else_is_not_taken_for_a_name() {
        let open_challenge = user("https://lichess.org/abcd1234?color=white").unwrap_err();
        assert!(open_challenge.contains("open challenges"));
        assert!(arena("https://lichess.org/swiss/abcd1234").is_err());
    }
}
