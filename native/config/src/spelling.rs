//! What a mistyped name was meant to be.

/// The index of `text` among `names`, whatever its case, or advice.
pub fn choose(text: &str, names: &[&str]) -> Result<usize, String> {
    names.iter().position(|name| name.eq_ignore_ascii_case(text)).ok_or_else(|| match nearest(text, names) {
        Some(name) => format!("Did you mean `{name}`? The choices are {}.", names.join(", ")),
        None => format!("The choices are {}.", names.join(", ")),
    })
}

pub fn nearest<'a>(text: &str, names: &[&'a str]) -> Option<&'a str> {
    let text: String = letters(text).chars().take(60).collect();
    let distance = |name: &&'a str| {
        let wanted = letters(name);
        let edits = strsim::damerau_levenshtein(&text, &wanted);
        let overlaps = text.len() >= 3 && (wanted.contains(&text) || text.contains(&wanted));
        (overlaps || edits <= wanted.len().div_ceil(3)).then_some((edits, *name))
    };
    names.iter().filter_map(distance).min_by_key(|(edits, _)| *edits).map(|(_, name)| name)
}

/// Makes camelCase, snake_case and kebab-case the same.
pub fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
