//! Matches a request's path against the spec's templates.

use std::cmp::Reverse;

use percent_encoding::percent_decode_str;

use crate::Operation;

pub(crate) fn find<'a>(operations: &'a [Operation], method: &str, path: &str) -> Option<&'a Operation> {
    let path = without_query(path);
    let given: Vec<_> = segments(path).map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    let fit = |operation: &'a Operation| {
        let template = without_query(&operation.path);
        let fits = segments(template).count() == given.len()
            && segments(template).zip(&given).all(|(template, segment)| segment_matches(template, segment));
        let same_ending = template.ends_with('/') == path.ends_with('/');
        fits.then(|| (operation, (segments(template).map(literalness).collect::<Vec<_>>(), same_ending)))
    };
    let candidates = operations.iter().filter(|operation| operation.method.eq_ignore_ascii_case(method));
    candidates.filter_map(fit).min_by_key(|(_, rank)| Reverse(rank.clone())).map(|(operation, _)| operation)
}

/// OData has the id in parentheses.
pub(crate) fn item_path(operations: &[Operation], collection: &str, id: &str) -> String {
    let with_key = || operations.iter().filter(|operation| operation.path.ends_with(')'));
    let is_known = |path: &String| with_key().any(|it| find(std::slice::from_ref(it), &it.method, path).is_some());
    let in_parentheses = [format!("{collection}({id})"), format!("{collection}('{id}')")];
    in_parentheses.into_iter().find(is_known).unwrap_or_else(|| format!("{collection}/{id}"))
}

/// The names in braces in a path template, in order.
pub fn parameter_names(template: &str) -> impl Iterator<Item = &str> {
    template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

fn without_query(path: &str) -> &str {
    path.split(['?', '#']).next().unwrap_or(path)
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    let path = path.strip_prefix('/').unwrap_or(path);
    path.strip_suffix('/').unwrap_or(path).split('/')
}

/// A literal ranks above a mix such as `{name}.json`, which ranks above a bare parameter.
fn literalness(template: &str) -> usize {
    match parameter_names(template).map(|name| name.len() + "{}".len()).sum() {
        0 => usize::MAX,
        open => template.len() - open,
    }
}

fn segment_matches(template: &str, segment: &str) -> bool {
    let Some((head, rest)) = template.split_once('{') else { return template == segment };
    let Some(mut text) = segment.strip_prefix(head) else { return false };
    let mut literals = rest.split('{').map(|piece| piece.split_once('}').map_or("", |(_, after)| after)).peekable();
    while let Some(literal) = literals.next() {
        // A parameter holds at least one character.
        let Some(first) = text.chars().next() else { return false };
        text = &text[first.len_utf8()..];
        if literals.peek().is_none() {
            return text.ends_with(literal);
        }
        let Some((_, after)) = text.split_once(literal) else { return false };
        text = after;
    }
    false
}
