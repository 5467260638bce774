//! Small pieces of text that every part needs in the same form.

use std::collections::HashMap;
use std::mem::take;

#[doc(hidden)]
pub use regex::{Captures, Regex};
use serde_json::Value;

/// A regular expression that is compiled once.
#[macro_export]
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<$crate::text::Regex> =
            std::sync::LazyLock::new(|| $crate::text::Regex::new($text).expect("a valid pattern"));
        &*PATTERN
    }};
}

/// The name of an exception's class, with its package.
pub fn exception_name() -> &'static Regex {
    pattern!(r"\b(?:[a-z]\w*\.){2,}[A-Z][\w$]*(?:Exception|Error)\b")
}

/// The first `letters` of the text, with an ellipsis if it was longer. Mask it first: half of a secret is not
/// recognised.
pub fn shortened(text: &str, letters: usize) -> String {
    text.char_indices().nth(letters).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// On one line, with one space between its words.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The runs of letters, digits and underscores in it.
pub fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// Whether `word` is in a list that has spaces between its words.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// A string without its quotes, and any other value as JSON.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The values at any depth that are neither lists nor objects.
pub fn leaves(value: &Value) -> Box<dyn Iterator<Item = &Value> + '_> {
    match value {
        Value::Object(members) => Box::new(members.values().flat_map(leaves)),
        Value::Array(items) => Box::new(items.iter().flat_map(leaves)),
        _ => Box::new(std::iter::once(value)),
    }
}

/// A goal from 0 to 1 as the user wrote it: `57.8%`.
pub fn goal_in_percent(share: f64) -> String {
    format!("{}%", (share * 1e6).round() / 1e4)
}

/// A tool's output without its colours.
pub fn without_colours(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// The text with nothing in it that a terminal or a CI system would take for a command.
pub fn printable(text: &str) -> String {
    let plain = pattern!(r"\x1b\[[0-9;]*m|\r(\n)").replace_all(text, "$1").replace(is_invisible_command, "\u{fffd}");
    // GitHub reads `::error::` at the start of a line. Azure and TeamCity read `##vso[` and its like anywhere.
    let plain = pattern!(r"(?m)^(\s*:)(:)").replace_all(&plain, "$1 $2");
    pattern!(r"(##)([A-Za-z]*\[)").replace_all(&plain, "$1 $2").into_owned()
}

/// Whether it is a control character other than a tab or a line feed, or changes the direction of writing.
pub fn is_invisible_command(letter: char) -> bool {
    letter.is_control() && !matches!(letter, '\t' | '\n')
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Rewrites each string in `json`, but not its keys. Returns whether any has changed.
pub fn rewrite_strings(json: &mut Value, rewrite: &dyn Fn(&str) -> String) -> bool {
    fn visit(json: &mut Value, rewrite: &dyn Fn(&str) -> String, seen: &mut HashMap<String, String>) {
        match json {
            // A report repeats the same few names many times.
            Value::String(text) => *text = seen.entry(take(text)).or_insert_with_key(|text| rewrite(text)).clone(),
            Value::Array(items) => items.iter_mut().for_each(|item| visit(item, rewrite, seen)),
            Value::Object(members) => members.values_mut().for_each(|member| visit(member, rewrite, seen)),
            _ => {}
        }
    }
    let mut seen = HashMap::new();
    visit(json, rewrite, &mut seen);
    seen.iter().any(|(old, new)| old != new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printable_text_steers_no_terminal_and_no_ci_log() {
        let hostile =
            "\x1b[31mred\x1b[0m\x1b]0;title\x07\r\n  ::error::x\r::stop-commands::y ##vso[task.complete] \u{202e}z";
        let expected =
            "red\u{fffd}]0;title\u{fffd}\n  : :error::x\u{fffd}::stop-commands::y ## vso[task.complete] \u{fffd}z";
        assert_eq!(printable(hostile), expected);
        assert_eq!(printable("## Zoë\ttest_a.py::test_b[1]\n"), "## Zoë\ttest_a.py::test_b[1]\n");
    }
}
