//! Keeps YAML from reading the braces of `{port}` and `${env:NAME}` as a map.

/// Unicode non-characters, which stand in for the braces while the text is parsed.
const OPEN: &str = "\u{fdd0}";
const CLOSE: &str = "\u{fdd1}";

pub fn hide_braces(text: &str) -> String {
    let text = text.replace("{port}", &format!("{OPEN}port{CLOSE}"));
    let mut pieces = text.split("${env:");
    let mut hidden = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').filter(|(name, _)| !name.contains(char::is_whitespace)) {
            Some((name, rest)) => hidden.extend(["$", OPEN, "env:", name, CLOSE, rest]),
            None => hidden.extend(["${env:", piece]),
        }
    }
    hidden
}

pub fn restore_braces(text: String) -> String {
    text.replace(OPEN, "{").replace(CLOSE, "}")
}
