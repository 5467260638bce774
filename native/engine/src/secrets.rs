//! Keeps credentials out of everything that Antigen shows, stores or sends to a model.

use std::sync::{Arc, RwLock};

const MASK: &str = "***";
/// Masking a shorter value would garble ordinary text, and reveal the value by doing so.
const MIN_LENGTH: usize = 4;

/// The secrets known so far. Clones share one set, so a token learned mid-run is masked everywhere from then on.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Vec<String>>>);

impl Secrets {
    /// For a value that only its name suggests is a secret. Shorter ones are words like `required` or `none`, which
    /// would be blotted out of every message.
    pub const MIN_GUESSED_LENGTH: usize = 9;

    pub fn add(&self, secret: &str) {
        let mut known = self.0.write().unwrap_or_else(|poison| poison.into_inner());
        if secret.len() >= MIN_LENGTH && !known.iter().any(|other| other == secret) {
            // Longest first, so that a secret which contains another is masked whole.
            let place = known.partition_point(|other| other.len() >= secret.len());
            known.insert(place, secret.to_owned());
        }
    }

    pub fn mask(&self, text: &str) -> String {
        let known = self.0.read().unwrap_or_else(|poison| poison.into_inner());
        let mut masked = text.to_owned();
        for secret in known.iter() {
            if masked.contains(secret.as_str()) {
                masked = masked.replace(secret.as_str(), MASK);
            }
        }
        masked
    }

    /// Those known so far that no ordinary word of a program can be by chance. Code can be masked with these.
    #[must_use]
    pub fn distinctive(&self) -> Self {
        let known = self.0.read().unwrap_or_else(|poison| poison.into_inner());
        let is_word = |secret: &str| secret.len() < 12 && secret.bytes().all(|byte| byte.is_ascii_alphabetic());
        let distinctive = known.iter().filter(|secret| secret.len() >= 6 && !is_word(secret));
        Self(Arc::new(RwLock::new(distinctive.cloned().collect())))
    }

    /// Gives each secret a stand-in of its length and punctuation, which is the same wherever the secret stands. So a
    /// token that one reply gives still fits the request that sends it back.
    pub fn disguise(&self, text: &str) -> String {
        let known = self.0.read().unwrap_or_else(|poison| poison.into_inner());
        // `Bearer abc` must stay the scheme and the stand-in of `abc`.
        let is_scheme_and_secret =
            |secret: &str| secret.split_once(' ').is_some_and(|(_, rest)| known.iter().any(|other| other == rest));
        let mut disguised = text.to_owned();
        for (place, secret) in known.iter().enumerate() {
            if disguised.contains(secret.as_str()) && !is_scheme_and_secret(secret) {
                let number = (place + 1).to_string();
                let mut filling = number.chars().chain(std::iter::repeat('x'));
                let fill = |letter: char| if ".-_ ".contains(letter) { letter } else { filling.next().unwrap_or('x') };
                disguised = disguised.replace(secret.as_str(), &secret.chars().map(fill).collect::<String>());
            }
        }
        disguised
    }

    /// Whether the value of a field, header or variable with this name is a credential.
    pub fn is_sensitive_name(name: &str) -> bool {
        let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase();
        let endings = ["token", "secret", "password", "passwd", "apikey", "accesskey", "privatekey", "secretkey"];
        let more = ["authorization", "auth", "cookie", "credential", "credentials", "session", "sessionid", "jwt"];
        endings.iter().chain(&more).any(|ending| letters.ends_with(ending))
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secrets(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_that_contains_another_is_masked_whole() {
        let secrets = Secrets::default();
        secrets.add("hunter2");
        secrets.clone().add("hunter2-admin");
        assert_eq!(secrets.mask("hunter2-admin, then hunter2"), "***, then ***");
    }

    #[test]
    fn a_disguised_token_is_the_same_in_a_reply_and_in_a_header() {
        let secrets = Secrets::default();
        ["abc.def", "Bearer abc.def", "hunter2"].iter().for_each(|secret| secrets.add(secret));
        assert_eq!(secrets.disguise("abc.def, Bearer abc.def, hunter2"), "2xx.xxx, Bearer 2xx.xxx, 3xxxxxx");
    }
}
