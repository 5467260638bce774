//! What a mistyped name was meant to be.

/// Where the keys live that people most often put at the wrong level.
const NESTED_KEYS: [(&str, &[&str]); 7] = [
    ("timeouts", &crate::config::TIMEOUT_KEYS),
    ("validation", &crate::config::VALIDATION_KEYS),
    ("claude", &crate::claude::KEYS),
    ("auth", &crate::auth::KEYS),
    ("server", &crate::server::KEYS),
    ("llm", &crate::llm::KEYS),
    ("unit", &crate::unit::KEYS),
];

/// The index of `text` among `names`, whatever its case, or advice.
pub fn choose(text: &str, names: &[&str]) -> Result<usize, String> {
    names.iter().position(|name| name.eq_ignore_ascii_case(text)).ok_or_else(|| match nearest(text, names) {
        Some(name) => format!("Did you mean `{name}`? The choices are {}.", names.join(", ")),
        None => format!("The choices are {}.", names.join(", ")),
    })
}

pub fn advice_on_key(key: &str, known: &[&str]) -> String {
    if key.contains([':', '=']) {
        return "Write `key: value`, with a space after the colon.".to_owned();
    }
    let letters = letters(key);
    let is_among = |keys: &[&str]| keys.iter().any(|name| self::letters(name) == letters);
    let near = nearest(key, known);
    // `timeout` is a key of `server`, and at the top it is far more often a slip for `timeouts`.
    if near.is_none_or(|name| strsim::damerau_levenshtein(&self::letters(name), &letters) > 1) {
        if is_among(&crate::config::KEYS) {
            return "It is a top-level key: remove its indentation.".to_owned();
        }
        // Inside a section, a key of that section is likelier meant than one of another.
        let may_be_misplaced = near.is_none() || known == crate::config::KEYS;
        if let Some((parent, _)) = NESTED_KEYS.iter().find(|(_, keys)| may_be_misplaced && is_among(keys)) {
            return format!("It belongs under `{parent}:`, indented.");
        }
    }
    match near {
        Some(name) => format!("Did you mean `{name}`?"),
        None => format!("The keys here are {}.", known.join(", ")),
    }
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
fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
