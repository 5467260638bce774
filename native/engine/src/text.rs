//! Small pieces of text that every part needs in the same form.

#[doc(hidden)]
pub use regex::Regex;

/// A regular expression that is compiled once.
#[macro_export]
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<$crate::text::Regex> =
            std::sync::LazyLock::new(|| $crate::text::Regex::new($text).expect("a valid pattern"));
        &*PATTERN
    }};
}

/// Its first `letters`, and a mark if there were more. Mask it first: half of a secret is no longer recognised.
pub fn shortened(text: &str, letters: usize) -> String {
    text.char_indices().nth(letters).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// A goal from 0 to 1 as the user wrote it: `57.8%`.
pub fn goal_in_percent(share: f64) -> String {
    format!("{}%", (share * 1e6).round() / 1e4)
}
