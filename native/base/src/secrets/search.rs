//! Searches a text for many values at once, however they are escaped or cut short.

use std::collections::BTreeSet;
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

use super::escapes::Escaping;
use crate::pattern;

/// A shorter value is in most texts by chance.
pub const MIN_LENGTH: usize = 4;
/// Test frameworks cut a long value with `...`. A piece is looked for if its length is in this range.
const PIECE_LENGTHS: Range<usize> = 6..200;
/// JSON in a URL in JSON has three layers.
const ESCAPE_LAYERS: usize = 3;

/// A part of a text, and the value that it spells.
pub struct Found {
    pub range: Range<usize>,
    pub value: String,
}

#[derive(Default)]
pub struct ValueSet {
    values: BTreeSet<Vec<u8>>,
    reversed: BTreeSet<Vec<u8>>,
}

impl ValueSet {
    pub fn insert(&mut self, value: &str) {
        if value.len() >= MIN_LENGTH && self.values.insert(value.into()) {
            self.reversed.insert(value.bytes().rev().collect());
        }
    }

    pub fn remove(&mut self, value: &str) {
        if self.values.remove(value.as_bytes()) {
            self.reversed.remove(&value.bytes().rev().collect::<Vec<_>>());
        }
    }

    pub fn contains(&self, value: &str) -> bool {
        self.values.contains(value.as_bytes())
    }

    /// The values in the text, and the pieces of them before or after an ellipsis.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.values.is_empty() {
            return Vec::new();
        }
        let whole = |(start, _)| Some(start..start + self.longest_at(&text.as_bytes()[start..])?);
        let mut found: Vec<_> = text.char_indices().filter_map(whole).collect();
        for Range { start, end } in pattern!(r"\.{3,}|…").find_iter(text).map(|ellipsis| ellipsis.range()) {
            let head = longest_piece(&self.values, |length| Some(text.get(start.checked_sub(length)?..start)?.into()));
            let tail =
                longest_piece(&self.reversed, |length| Some(text.get(end..end + length)?.bytes().rev().collect()));
            found.extend(
                head.map(|length| start - length..start).into_iter().chain(tail.map(|length| end..end + length)),
            );
        }
        found
    }

    /// The length of the longest value with which the text begins.
    fn longest_at(&self, mut text: &[u8]) -> Option<usize> {
        while text.len() >= MIN_LENGTH {
            let nearest = self.values.range::<[u8], _>((Unbounded, Included(text))).next_back()?;
            let shared = nearest.iter().zip(text).take_while(|(one, other)| one == other).count();
            if shared == nearest.len() {
                return Some(shared);
            }
            text = &text[..shared];
        }
        None
    }
}

fn longest_piece(values: &BTreeSet<Vec<u8>>, piece_of: impl Fn(usize) -> Option<Vec<u8>>) -> Option<usize> {
    let begins_a_value = |piece: Vec<u8>| values.range(piece.clone()..).next().is_some_and(|it| it.starts_with(&piece));
    PIECE_LENGTHS.rev().find(|&length| piece_of(length).is_some_and(begins_a_value))
}

/// What `find` finds in the text, and in each way of unescaping it. The results are in order, and do not overlap.
pub fn in_every_spelling(text: &str, find: &dyn Fn(&str) -> Vec<Range<usize>>) -> Vec<Found> {
    let mut all = in_layers(text, find, ESCAPE_LAYERS);
    // Of two readings of one range, the shorter is the unescaped one.
    all.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end), found.value.len()));
    all.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    all
}

fn in_layers(text: &str, find: &dyn Fn(&str) -> Vec<Range<usize>>, layers: usize) -> Vec<Found> {
    let as_found = |range: Range<usize>| Found { value: text[range.clone()].to_owned(), range };
    let mut all: Vec<Found> = find(text).into_iter().map(as_found).collect();
    for unescaped in Escaping::ALL.iter().filter(|_| layers > 0).filter_map(|escaping| escaping.undo(text)) {
        let inner = in_layers(&unescaped.text, find, layers - 1);
        all.extend(inner.into_iter().map(|found| Found { range: unescaped.original(&found.range), ..found }));
    }
    all
}

pub fn is_whole_word(text: &str, range: &Range<usize>) -> bool {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    !text[..range.start].ends_with(is_in_word) && !text[range.end..].starts_with(is_in_word)
}

pub fn replace(text: &str, all: Vec<Found>, mut replacement: impl FnMut(&Found) -> String) -> String {
    let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
    for found in all {
        replaced.extend([&text[copied..found.range.start], &replacement(&found)]);
        copied = found.range.end;
    }
    replaced + &text[copied..]
}
