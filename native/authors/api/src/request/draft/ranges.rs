//! Keeps the end of a range of numbers above its start, where both were made up.

use antigen_openapi::Shape;

use super::Pass;
use crate::call::{Expr, Members};
use crate::words;

/// The one word in which the names of a range's two fields differ.
const BOUNDS: [(&str, &str); 7] = [
    ("start", "end"),
    ("begin", "end"),
    ("from", "to"),
    ("min", "max"),
    ("minimum", "maximum"),
    ("low", "high"),
    ("lower", "upper"),
];

impl Pass<'_, '_> {
    pub(super) fn widen_ranges(&self, members: &mut Members, shape: &Shape<'_>) {
        let starts: Vec<(String, f64)> =
            members.iter().filter_map(|(key, value)| Some((key.clone(), number(value)?))).collect();
        for (key, value) in members.iter_mut().filter(|(key, _)| !self.draft.repairs.contains_key(key)) {
            let Some(end) = number(value) else { continue };
            let Some((_, start)) = starts.iter().find(|(other, start)| *start >= end && is_range(other, key)) else {
                continue;
            };
            let mut others = self.linker.made_up(key, &shape.member(key), &[]).into_iter();
            if let Some(greater) = others.find(|other| number(other) > Some(*start)) {
                *value = greater;
            }
        }
    }
}

fn number(value: &Expr) -> Option<f64> {
    if let Expr::Literal(value) = value { value.as_f64() } else { None }
}

fn is_range(start: &str, end: &str) -> bool {
    let (start, end) = (words::split(start), words::split(end));
    let differences: Vec<_> = start.iter().zip(&end).filter(|(one, other)| one != other).collect();
    start.len() == end.len()
        && matches!(differences[..], [(one, other)] if BOUNDS.contains(&(one.as_str(), other.as_str())))
}
