//! The forms of a command that will get past the server's flood check.
//!
//! Lichess drops a person's line that is within one character of either of their last two. So a
//! command that is worth repeating has three forms, any two of which differ by three characters or
//! more. One line is then like at most one of them, and two lines always leave one free.

pub(super) type Forms = [&'static str; 3];

/// The opponent's last two lines, in lower case.
#[derive(Debug, Default)]
pub(super) struct RecentLines([String; 2]);

impl RecentLines {
    pub fn heard(&mut self, text: &str) {
        self.0.swap(0, 1);
        self.0[0] = text.trim().to_lowercase();
    }

    /// The commands made of `prefix` and a form that the server would let through. There is at
    /// least one.
    pub fn free_forms(&self, prefix: &str, forms: Forms) -> Vec<String> {
        let is_free =
            |command: &String| (self.0.iter()).all(|line| strsim::levenshtein(line, command) > 1);
        let commands = forms.into_iter().map(|form| format!("{prefix}{form}"));
        commands.filter(is_free).collect()
    }

    /// A word that neither line ends with, so that any command with it at the end gets through.
    pub fn free_word(&self, words: Forms) -> &'static str {
        let is_free = |word: &&str| !self.0.iter().any(|line| line.ends_with(word));
        words.into_iter().find(is_free).unwrap_or(words[0])
    }
}
