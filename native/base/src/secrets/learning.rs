//! Learns secrets from traffic and source code, so that they are also masked where they appear without a name.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::name::{self, NameKind};
use super::{Secrets, assignment, form, is_secret_as_a_whole, search};

impl Secrets {
    /// From a field, a parameter or a variable. `names` are as for [`Self::is_secret`].
    pub fn learn(&self, names: &[&str], value: &str) {
        if is_secret_as_a_whole(names, value) {
            self.add_guessed(value);
        } else {
            self.learn_text(value);
        }
    }

    /// From source code, a command line, or a body of any type.
    pub fn learn_text(&self, text: &str) {
        guesses_in(text).for_each(|secret| self.add_guessed(&secret));
    }

    /// For code from a model that was shown no secret. Its passwords are made up, so they are not masked when it sees
    /// them again.
    pub fn note_made_up(&self, code: &str) {
        let state = &mut *self.write();
        state.made_up.extend(guesses_in(code).filter(|guess| !state.known.contains(guess)));
    }

    /// Do not call this for an error reply, in which the field `password` holds a message.
    pub fn learn_json(&self, json: &Value) {
        self.learn_below(&mut Vec::new(), json);
    }

    /// From a header of a request or of a reply.
    pub fn learn_header(&self, name: &str, value: &str) {
        if name.eq_ignore_ascii_case("set-cookie") {
            self.add_cookies(value.split(';').next().unwrap_or_default());
        } else if name.eq_ignore_ascii_case("cookie") {
            self.add_cookies(value);
        } else if !Self::is_credential_header(name) {
            self.learn_text(value);
        } else if value.len() >= Self::MIN_GUESSED_LENGTH {
            self.add_header(value);
        }
    }

    /// Also of a query parameter.
    pub fn is_credential_header(name: &str) -> bool {
        let kind = name::kind_of(name);
        kind >= NameKind::Key || kind == NameKind::Ordinary && name.to_lowercase().ends_with("key")
    }

    /// Adds a header's value in each form that a server or a test may echo.
    pub fn add_header(&self, value: &str) {
        self.add(value);
        self.add_cookies(value);
        let Some((scheme, credential)) = value.split_once(' ') else { return };
        self.add(credential);
        if scheme.eq_ignore_ascii_case("basic")
            && let Ok(pair) = STANDARD.decode(credential)
        {
            let pair = String::from_utf8_lossy(&pair);
            self.add(&pair);
            // A password that repeats the user name cannot be hidden: servers show the name.
            if let Some((_, password)) = pair.split_once(':').filter(|(user, password)| user != password) {
                self.add(password);
            }
        }
    }

    fn add_cookies(&self, cookies: &str) {
        let values = cookies.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1.trim().trim_matches('"')));
        for value in values.filter(|value| value.len() >= Self::MIN_GUESSED_LENGTH) {
            self.add(value);
            self.add(&percent_encoding::percent_decode_str(value).decode_utf8_lossy());
        }
    }

    /// Skips a guess that is a common word, since that word would be masked in unrelated messages too.
    fn add_guessed(&self, secret: &str) {
        let is_telling = secret.len() >= Self::MIN_GUESSED_LENGTH || !form::is_common_word(secret);
        if is_telling && !self.read().made_up.contains(secret) {
            self.add(secret);
        }
    }

    fn learn_below<'a>(&self, names: &mut Vec<&'a str>, json: &'a Value) {
        match json {
            Value::String(text) => self.learn(names, text),
            Value::Array(items) => items.iter().for_each(|item| self.learn_below(names, item)),
            Value::Object(members) => {
                // Lists of settings are often written as `{"name": "DB_PASSWORD", "value": "…"}`.
                let setting = ["name", "key"].iter().find_map(|key| members.get(*key)?.as_str());
                for (key, member) in members {
                    names.push(setting.filter(|_| key == "value").unwrap_or(key));
                    self.learn_below(names, member);
                    names.pop();
                }
            }
            _ => {}
        }
    }
}

fn guesses_in(text: &str) -> impl Iterator<Item = String> {
    let found = search::in_every_spelling(text, &|text| {
        let named = assignment::find(text).into_iter().filter(|it| it.is_secret).map(|it| it.value);
        named.chain(form::find(text)).chain(form::find_random_literals(text)).collect()
    });
    found.into_iter().map(|secret| secret.value)
}
