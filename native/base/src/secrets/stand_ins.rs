//! Made-up values in the place of secrets, for a recording that must still replay.

use std::collections::HashMap;

use super::{CommonWords, Secrets, form, is_secret_as_a_whole, search};

/// A secret gets the same stand-in wherever it stands, so a token that one reply gives still fits the request that
/// sends it back. A stand-in comes from a counter, and tells only the secret's length and punctuation.
pub struct StandIns<'a> {
    secrets: &'a Secrets,
    given: HashMap<String, String>,
}

impl<'a> StandIns<'a> {
    pub fn new(secrets: &'a Secrets) -> Self {
        Self { secrets, given: HashMap::new() }
    }

    pub fn in_text(&mut self, text: &str) -> String {
        search::replace(text, self.secrets.find(text, CommonWords::AfterTheirName), |secret| self.of(&secret.value))
    }

    /// `names` are as for [`Secrets::is_secret`].
    pub fn in_field(&mut self, names: &[&str], value: &str) -> String {
        let is_known_word = form::is_common_word(value) && self.secrets.read().known.contains(value);
        let is_named = names.last().is_some_and(|name| Secrets::is_sensitive_name(name));
        if is_secret_as_a_whole(names, value) || is_known_word && is_named {
            self.of(value)
        } else {
            self.in_text(value)
        }
    }

    pub fn of(&mut self, secret: &str) -> String {
        // `Bearer abc` must stay the scheme and the stand-in of `abc`.
        let is_known = |(_, credential): &(&str, &str)| self.secrets.read().known.contains(credential);
        if let Some((scheme, credential)) = secret.split_once(' ').filter(is_known) {
            return format!("{scheme} {}", self.of(credential));
        }
        let random = &mut fastrand::Rng::with_seed(self.given.len() as u64);
        // A client may read it as a number or as a UUID.
        let alphabet: &[u8] = if secret.bytes().all(|byte| byte.is_ascii_digit()) {
            b"123456789"
        } else if secret.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') {
            b"0123456789abcdef"
        } else {
            b"xyz"
        };
        let mut fill = |byte: u8| if b".-_".contains(&byte) { byte } else { alphabet[random.usize(..alphabet.len())] };
        self.given
            .entry(secret.to_owned())
            .or_insert_with(|| secret.bytes().map(|it| char::from(fill(it))).collect())
            .clone()
    }
}
