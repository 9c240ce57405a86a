//! Advice for the operator on a refused request.
//!
//! The server gives most refusals the same status and no key, so they are recognised by their
//! texts. The texts may change or be translated, so they only select advice, and never affect a
//! decision.

use super::Error;

/// A part of the server's text in lower case, and the advice for it. The first match counts.
const ADVICE: [(&str, &str); 22] = [
    (
        "no such user",
        "Check the spelling; a closed account gives the same answer.",
    ),
    (
        "challenge yourself",
        "Name another player than the bot itself.",
    ),
    (
        "you cannot challenge",
        "That player has blocked the bot. Choose another.",
    ),
    (
        "does not accept challenges",
        "Ask that player to challenge the bot instead.",
    ),
    (
        "only accepts challenges from friends",
        "Ask that player to follow the bot, or to challenge it.",
    ),
    (
        "clock.limit",
        "Lichess takes 1/4, 1/2, 3/4 and 1.5 minutes, and whole ones up to 180.",
    ),
    ("clock.increment", "Choose a smaller increment."),
    ("invalid clock", "Give the clock some time or an increment."),
    (
        "invalid speed",
        "Bots may not play ultrabullet. Choose 0.5+0 or more.",
    ),
    (
        "can't be rated",
        "A rated game needs a clock. Give it one, or play casual.",
    ),
    (
        "challenge not created",
        "One side has too many games going. Try again when some are over.",
    ),
    (
        "already have games played",
        "Only an account without games can become a BOT.",
    ),
    (
        "tournament restrictions",
        "The bot does not meet the arena's conditions, which its page lists.",
    ),
    (
        "no longer exists",
        "It is over, or has been cancelled. Choose another.",
    ),
    (
        "pause is not over",
        "Lichess makes a player wait up to two minutes after a withdrawal. Try again then.",
    ),
    (
        "missing team",
        "It is a team battle. Name with --team one of its teams that the bot is a member of.",
    ),
    (
        "entry code",
        "Ask its creator for the entry code, and give it with --password.",
    ),
    (
        "message required",
        "The team takes members on request. Write to its leaders with --message.",
    ),
    (
        "too many tournaments",
        "Lichess allows 4 first joins an hour and 15 a day, refused ones included. Try again later.",
    ),
    (
        "has been canceled",
        "Its sender withdrew it, or replaced it with another.",
    ),
    (
        "has been declined",
        "It can no longer be accepted; its sender has to make another.",
    ),
    (
        "incompatible with a bot",
        "Bots may not play ultrabullet; its sender has to choose a slower clock.",
    ),
];

impl Error {
    /// What to do about this refusal, in whole sentences, where there is something to say.
    pub fn advice(&self) -> Option<String> {
        match self {
            Self::PlayBan { wait, .. } => Some(format!(
                "Lichess bans an account for aborted and forfeited games. The token is fine. {}",
                try_again_in(*wait)
            )),
            Self::RateLimited {
                wait: Some(wait), ..
            }
            | Self::Refused {
                limit: Some(wait), ..
            } => Some(try_again_in(*wait)),
            Self::RateLimited { wait: None, .. } => Some(
                "Lichess does not say for how long: most of its limits last a minute or ten, but \
                 the one on challenges can last a day."
                    .to_owned(),
            ),
            Self::Refused { message, .. } => {
                let message = message.to_lowercase();
                let found = ADVICE.iter().find(|(part, _)| message.contains(part));
                found.map(|(_, advice)| (*advice).to_owned())
            }
            _ => None,
        }
    }
}

fn try_again_in(wait: std::time::Duration) -> String {
    match wait.as_secs().div_ceil(60) {
        minutes @ ..120 => format!("Try again in {} min.", minutes.max(1)),
        minutes => format!("Try again in {} h.", minutes.div_ceil(60)),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn limited(seconds: Option<u64>) -> String {
        let error = Error::RateLimited {
            message: String::new(),
            wait: seconds.map(Duration::from_secs),
            key: None,
        };
        error.advice().unwrap()
    }

    #[test]
    fn a_wait_is_named_only_if_the_server_gave_one() {
        assert_eq!(limited(Some(61)), "Try again in 2 min.");
        assert_eq!(limited(Some(86_316)), "Try again in 24 h.");
        assert!(!limited(None).contains("Try again in"));
    }

    #[test]
    fn each_text_gets_its_own_advice_and_an_unknown_one_none() {
        let advice = |text: &str| {
            let (message, limit) = (text.to_uppercase(), None);
            Error::Refused { message, limit }.advice()
        };
        for (part, expected) in ADVICE {
            assert_eq!(advice(part).unwrap(), expected);
        }
        assert_eq!(advice("something new"), None);
    }
}
