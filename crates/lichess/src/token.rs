//! The API token, in a type that cannot be printed.

use std::fmt;
use std::str::FromStr;

const MAX_LENGTH: usize = 4096;

/// A Lichess API token. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

/// Why a text is not a token. The text itself is never part of the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    #[error("the token is empty")]
    Empty,
    #[error("the token is longer than {MAX_LENGTH} characters")]
    TooLong,
    #[error("character {0} of the token is not a letter, a digit or `_`; paste the token alone")]
    Character(usize),
}

impl Token {
    /// Reads a token, ignoring white space around it.
    pub fn new(text: &str) -> Result<Self, TokenError> {
        let text = text.trim();
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if text.is_empty() {
            Err(TokenError::Empty)
        } else if let Some(index) = text.chars().position(|c| !allowed(c)) {
            Err(TokenError::Character(index + 1))
        } else if text.len() > MAX_LENGTH {
            Err(TokenError::TooLong)
        } else {
            Ok(Self(text.to_owned()))
        }
    }

    /// The SHA-256 in hex, by which a token can be recognised without being stored.
    pub fn hash(&self) -> String {
        let digest = ring::digest::digest(&ring::digest::SHA256, self.0.as_bytes());
        digest
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }

    pub fn secret(&self) -> &str {
        &self.0
    }

    /// Takes the token out of a text from the server, which may quote our request.
    pub fn redact(&self, text: &str) -> String {
        text.replace(&self.0, "<token>")
    }
}

impl FromStr for Token {
    type Err = TokenError;

    fn from_str(text: &str) -> Result<Self, TokenError> {
        Self::new(text)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(<hidden>)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_trimmed_and_never_shown() {
        let token = Token::new("  lip_secret\r\n").unwrap();
        assert_eq!(token.secret(), "lip_secret");
        assert_eq!(format!("{token:?}"), "Token(<hidden>)");
        assert_eq!(token.redact("bad lip_secret!"), "bad <token>!");
    }

    #[test]
    fn refuses_what_cannot_be_a_token() {
        assert_eq!(Token::new(" "), Err(TokenError::Empty));
        assert_eq!(Token::new("Bearer lip_x"), Err(TokenError::Character(7)));
        assert_eq!(Token::new(&"a".repeat(5000)), Err(TokenError::TooLong));
        assert!(Token::new(&"a".repeat(1024)).is_ok());
    }
}
