//! Text as people type it and as they read it.

pub mod duration;
pub mod file;
pub mod glob;
pub mod yaml;

use std::fmt::Write;

use sha2::{Digest, Sha256};

/// Whether it can move a terminal's cursor, or reorder the letters around it.
pub fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Makes text from a cluster one inert line.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\n' | '\r' | '\t' => line.push(' '),
            _ if is_unprintable(letter) => line.extend(letter.escape_unicode()),
            _ => line.push(letter),
        }
    }
    line
}

/// At most `bytes` of `text`, ending in "..." where it was cut.
pub fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(bytes.saturating_sub(3));
    format!("{}...", &text[..end])
}

/// "1 rule", "2 rules".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn join<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}

/// The first `digits` hex digits of a SHA-256.
pub fn digest(text: &str, digits: usize) -> String {
    let mut hex = String::new();
    for byte in Sha256::digest(text) {
        let _ = write!(hex, "{byte:02x}");
    }
    hex.truncate(digits);
    hex
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_ends_lose_their_power() {
        assert_eq!(printable("a\u{1b}[2J\nb\u{202e}é\u{9b}"), "a\\u{1b}[2J b\\u{202e}é\\u{9b}");
    }

    #[test]
    fn shortening_never_splits_a_letter() {
        assert_eq!(shorten("ééééé", 8), "éé...");
        assert_eq!(shorten("short", 8), "short");
    }
}
