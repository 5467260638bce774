//! Reads a text as it was before it was escaped, and remembers where each part came from.

use std::ops::Range;

use crate::pattern;

#[derive(Clone, Copy)]
pub enum Escaping {
    /// JSON's, and that of string literals.
    Backslash,
    Percent,
    /// HTML's and XML's.
    Entity,
}

pub struct Unescaped {
    pub text: String,
    /// The offset in `text` and in the original after each escape.
    offsets: Vec<(usize, usize)>,
}

impl Escaping {
    pub const ALL: [Self; 3] = [Self::Backslash, Self::Percent, Self::Entity];

    /// `None` if the text has no such escape.
    pub fn undo(self, original: &str) -> Option<Unescaped> {
        let escapes = match self {
            Self::Backslash if original.contains('\\') => {
                pattern!(r#"(?-u)\\u[dD][89abAB]\w\w\\u\w{4}|\\u\w{4}|\\x\w\w|\\[nrt[:punct:] ]"#)
            }
            Self::Percent if original.contains('%') => {
                pattern!(r"(?i-u)%[0-7][0-9a-f]|%[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3}")
            }
            Self::Entity if original.contains('&') => pattern!(r"(?-u)&#?\w{2,7};"),
            _ => return None,
        };
        let (mut text, mut offsets, mut copied) = (String::new(), Vec::new(), 0);
        for escape in escapes.find_iter(original) {
            let Some(letter) = self.letter_of(escape.as_str()) else { continue };
            text.push_str(&original[copied..escape.start()]);
            text.push(letter);
            copied = escape.end();
            offsets.push((text.len(), copied));
        }
        (copied > 0).then(|| Unescaped { text: text + &original[copied..], offsets })
    }

    fn letter_of(self, escape: &str) -> Option<char> {
        let numbered = |digits: &str, radix: u32| char::from_u32(u32::from_str_radix(digits, radix).ok()?);
        match self {
            Self::Backslash => match escape.strip_prefix("\\x") {
                Some(digits) => numbered(digits, 16),
                None if escape.ends_with(|last: char| !last.is_alphanumeric()) => escape.chars().nth(1),
                None => serde_json::from_str(&format!("\"{escape}\"")).ok(),
            },
            Self::Percent => percent_encoding::percent_decode_str(escape).decode_utf8().ok()?.chars().next(),
            Self::Entity => match &escape[1..escape.len() - 1] {
                "amp" => Some('&'),
                "lt" => Some('<'),
                "gt" => Some('>'),
                "quot" => Some('"'),
                "apos" => Some('\''),
                name => match name.strip_prefix("#x") {
                    Some(digits) => numbered(digits, 16),
                    None => numbered(name.strip_prefix('#')?, 10),
                },
            },
        }
    }
}

impl Unescaped {
    /// Where a range of `text` stood in the original.
    pub fn original(&self, range: &Range<usize>) -> Range<usize> {
        let original = |offset: usize| {
            let before = self.offsets.partition_point(|(end, _)| *end <= offset).checked_sub(1);
            before.map_or(offset, |index| self.offsets[index].1 + offset - self.offsets[index].0)
        };
        original(range.start)..original(range.end)
    }
}
