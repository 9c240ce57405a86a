//! Making other people's text safe to show.

/// The most characters that a chat line can have.
pub const MAX_CHAT_CHARS: usize = 140;

/// The first `max_chars` characters of `text`, with spaces for those that could start a new log
/// line, drive a terminal or turn the writing direction.
pub fn printable(text: &str, max_chars: usize) -> String {
    let harmful =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let chars = text.chars().take(max_chars);
    chars.map(|c| if harmful(c) { ' ' } else { c }).collect()
}

/// A line cut to what the server takes. It counts UTF-16 units, so an emoji is two.
pub fn chat_line(text: &str) -> String {
    let mut units = 0;
    let fits = |c: &char| {
        units += c.len_utf16();
        units <= MAX_CHAT_CHARS
    };
    let text = printable(text.trim(), MAX_CHAT_CHARS);
    text.chars().take_while(fits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_spaces() {
        assert_eq!(printable("a\n\x1b[2J\u{202e}é", 20), "a  [2J é");
        assert_eq!(printable("ééé", 2), "éé");
    }

    #[test]
    fn chat_is_cut_as_the_server_counts() {
        assert_eq!(chat_line(&"é".repeat(200)).chars().count(), 140);
        assert_eq!(chat_line(&"😀".repeat(200)).chars().count(), 70);
    }
}
