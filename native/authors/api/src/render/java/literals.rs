//! Java's literals, and RestAssured's paths into JSON.

use std::fmt::Write;

use antigen_base::pattern;
use serde_json::Value;

use super::KEYWORDS;
use crate::value::Key;

const GROOVY_KEYWORDS: &str = "as def in trait it threadsafe record sealed permits";

pub fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for unit in text.encode_utf16() {
        // The compiler expands `\u` escapes before it reads the literal, so those of ASCII would end it.
        let _ = match u8::try_from(unit) {
            Ok(byte @ (b'"' | b'\\')) => write!(literal, "\\{}", char::from(byte)),
            Ok(b'\n') => write!(literal, "\\n"),
            Ok(byte @ b' '..=b'~') => write!(literal, "{}", char::from(byte)),
            Ok(byte @ ..=0x7f) => write!(literal, "\\{byte:03o}"),
            _ => write!(literal, "\\u{unit:04x}"),
        };
    }
    literal + "\""
}

pub fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Number(number) => match number.as_i64() {
            Some(whole) if i32::try_from(whole).is_ok() => whole.to_string(),
            Some(whole) => format!("{whole}L"),
            None => format!("{:?}", number.as_f64().unwrap_or_default()),
        },
        Value::Bool(_) | Value::Null => value.to_string(),
        _ => string(&value.to_string()),
    }
}

/// A field as a GPath, in quotes.
pub fn path(keys: &[Key]) -> String {
    string(&if keys.is_empty() { "$".to_owned() } else { steps(keys) })
}

/// That field of each entry of a list.
pub fn path_of_each(list: &[Key], keys: &[Key]) -> String {
    // On a list, GPath reads an index, `class` and `empty` as its own.
    if keys.iter().all(|key| key.as_name().is_some_and(|name| name != "empty" && name != "class")) {
        return path(&[list, keys].concat());
    }
    let dot = |keys: &[Key]| if keys.first().and_then(Key::as_name).is_some() { "." } else { "" };
    string(&format!(
        "{}{}collect {{ it{}{} }}",
        steps(list),
        if list.is_empty() { "" } else { "." },
        dot(keys),
        steps(keys)
    ))
}

fn steps(keys: &[Key]) -> String {
    let step = |(index, key): (usize, &Key)| match key {
        Key::Name(name) => format!("{}{}", if index == 0 { "" } else { "." }, key_in_path(name)),
        _ => "[0]".to_owned(),
    };
    keys.iter().enumerate().map(step).collect()
}

/// RestAssured runs a path as a Groovy script, after it has rewritten some of its parts.
fn key_in_path(name: &str) -> String {
    let is_keyword = KEYWORDS.split_whitespace().chain(GROOVY_KEYWORDS.split(' ')).any(|word| word == name);
    if pattern!(r"^[A-Za-z_]\w*$").is_match(name)
        && name.is_ascii()
        && !is_keyword
        && !pattern!("class|properties").is_match(name)
    {
        return name.to_owned();
    }
    let spell = |letter: char| match letter {
        '.' if name.matches('.').count() == 1 => ".".to_owned(),
        _ if letter.is_ascii_alphanumeric() || "_-@:/ ".contains(letter) || !letter.is_ascii() => letter.to_string(),
        _ => format!("\\{:03o}", letter as u32),
    };
    format!("'{}'", name.chars().map(spell).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_texts() -> impl Iterator<Item = String> {
        let pieces = ["\\", "u", "0022", "\"", "'", "\n", "\r", "\0", "7", "é", "😀", "*/", " ", "class", "${a}", "."];
        let mut random = fastrand::Rng::with_seed(3);
        (0..2000).map(move |_| (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect())
    }

    #[test]
    fn any_text_gives_a_literal_of_one_ascii_line() {
        let well_formed = regex::Regex::new(r#"^"([ !#-\[\]-~]|\\["\\n]|\\[01][0-7]{2}|\\u[0-9a-f]{4})*"$"#).unwrap();
        random_texts().for_each(|text| assert!(well_formed.is_match(&string(&text)), "{text:?}"));
    }

    #[test]
    fn no_key_becomes_code_in_a_path() {
        let name_or_text = regex::Regex::new(r"^(\w+|'([^'\\\n$]|\\[01][0-7]{2})*')$").unwrap();
        random_texts().for_each(|text| assert!(name_or_text.is_match(&key_in_path(&text)), "{text:?}"));
    }
}
