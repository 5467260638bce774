//! Finds the values that follow a credential's name in any text: code, JSON, GraphQL, XML, a query, a form, a command.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::form::{is_mixed, is_placeholder, looks_generated};
use super::name::{self, NameKind};
use super::search::MIN_LENGTH;
use crate::pattern;

/// A longer run of letters is data.
const MAX_NAME_LENGTH: usize = 80;

pub struct Assignment {
    pub value: Range<usize>,
    /// Whether the value is a secret even if it is not a known one. In `token: missing` it is not.
    pub is_secret: bool,
}

pub fn find(text: &str) -> Vec<Assignment> {
    static KEYWORDS: LazyLock<Regex> = LazyLock::new(|| Regex::new(&name::keywords()).expect("a valid pattern"));
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let (mut found, mut done) = (Vec::new(), 0);
    while let Some(keyword) = KEYWORDS.find_at(text, done) {
        let start =
            keyword.start() - text.as_bytes()[done..keyword.start()].iter().rev().take_while(is_in_name).count();
        done = keyword.end() + text.as_bytes()[keyword.end()..].iter().take_while(is_in_name).count();
        if done - start <= MAX_NAME_LENGTH {
            found.extend(after(text, start..done));
        }
    }
    found
}

fn after(text: &str, name_range: Range<usize>) -> Option<Assignment> {
    let (name, rest) = (&text[name_range.clone()], &text[name_range.end..]);
    let kind = Some(name::kind_of(name)).filter(|kind| *kind >= NameKind::Key)?;
    let syntax = pattern!(
        r#"(?x) ^(?:
            ["'\]]{0,2} (?: \x20*:\x20*[A-Za-z&?]+ | \x20string )? \x20* (?: (?<list>[,(]) | :=? | => | ={1,3} ) [\x20\t]* [rb]?
                (?: " (?<double>(?:[^"\\\n]|\\.)*) " | ' (?<single>(?:[^'\\\n]|\\.)*) ' )
            | > (?<element>[^<\n]+) </
            | " (?:\r?\n[A-Za-z-]+:.*)* \r?\n\r?\n (?<part>[^\r\n]+)
            | (?<sign> = | :\x20? | \x20 ) (?: (?:Bearer|Basic|Token)\x20 )? (?<bare>[^\x00-\x20"'`&;,<>()\[\]{}\\]+) (?<call>[(\[])?
        )"#
    );
    let groups = syntax.captures(rest)?;
    let value = ["double", "single", "element", "part", "bare"].iter().find_map(|group| groups.name(group))?;
    let sign = groups.name("sign").map(|sign| sign.as_str());
    let is_option = name.starts_with('-');
    if sign == Some(" ") && !is_option && !name.eq_ignore_ascii_case("bearer") || groups.name("call").is_some() {
        return None;
    }
    // `setPassword("…")` gives a password, and `isStrongPassword("…")` tries an example.
    let is_setter = name.starts_with("set") || name.starts_with("with") || name::is_one_word(name);
    if groups.name("list").is_some_and(|list| list.as_str() == "(") && !is_setter {
        return None;
    }
    let is_parameter = sign == Some("=") && (is_option || text[..name_range.start].ends_with(['?', '&', ';']));
    let is_surely_its_value = groups.name("list").is_none() && (sign.is_none() || is_parameter);
    let text = if sign.is_some() { value.as_str().trim_end_matches(['.', ':']) } else { value.as_str() };
    // `PASSWORD = "user.password"` is the name of a setting, and `"password": "is too short"` is a message.
    let repeats_name = || name::kind_of(text) >= NameKind::Key || text.to_lowercase().contains(&name.to_lowercase());
    let is_about_one = || text.contains(' ') || repeats_name() && !is_mixed(text);
    let is_secret = match kind {
        _ if is_placeholder(text) => false,
        NameKind::Password if is_surely_its_value => text.len() >= MIN_LENGTH && !is_about_one(),
        NameKind::Key => looks_generated(text),
        _ => is_mixed(text) || looks_generated(text),
    };
    let start = name_range.end + value.start();
    (is_secret || groups.name("list").is_none()).then_some(Assignment { value: start..start + text.len(), is_secret })
}
