//! Keeps credentials and other people's data out of everything that Antigen shows, stores or sends to a model.
//!
//! A secret is known by its form, by its name or a parent's, or by its use in a header.

mod assignment;
mod escapes;
mod foreign;
mod form;
mod learning;
mod name;
mod search;
mod stand_ins;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use foreign::DataExchange;
use foreign::ForeignData;
use name::NameKind;
use search::{Found, ValueSet};
pub use stand_ins::StandIns;

use crate::pattern;
use crate::text::rewrite_strings;

const MASK: &str = "***";
/// Stands for a value of someone else's record.
const HIDDEN: &str = "[hidden]";

/// The secrets known so far. Clones share one set, so a token learned mid-run is masked everywhere from then on.
#[derive(Clone, Default)]
pub struct Secrets {
    state: Arc<RwLock<State>>,
    /// Whether to mask only the known secrets that are not common words.
    masks_known_only: bool,
}

#[derive(Default)]
struct State {
    known: ValueSet,
    /// What looks like a secret, but was made up by a model.
    made_up: HashSet<String>,
    foreign: ForeignData,
}

/// Where a secret that is a common word is masked.
#[derive(Clone, Copy, PartialEq)]
enum CommonWords {
    Anywhere,
    AfterTheirName,
}

impl Secrets {
    /// For a value that only its name suggests is a secret. Shorter ones are words like `required` or `none`.
    pub const MIN_GUESSED_LENGTH: usize = 9;

    pub fn add(&self, secret: &str) {
        let known = &mut self.write().known;
        known.insert(secret);
        // A URL-encoded form writes a space as a plus.
        known.insert(&secret.replace(' ', "+"));
    }

    /// Whether the value of a field, header or variable with this name is a credential.
    pub fn is_sensitive_name(name: &str) -> bool {
        name::kind_of(name) >= NameKind::Token
    }

    /// Whether a value is a secret or holds one. `names` are its parents' from the outermost on, and then its own.
    pub fn is_secret(&self, names: &[&str], value: &str) -> bool {
        is_secret_as_a_whole(names, value) || self.read().known.contains(value) || self.mask_own_text(value) != value
    }

    /// For text from outside: a server's, a tool's or a test's.
    pub fn mask(&self, text: &str) -> String {
        self.mask_where(text, CommonWords::Anywhere)
    }

    /// For Antigen's own sentences, paths and ids, and for source code. A common word is masked only after a
    /// credential's name. Otherwise the password `test` would hide part of `src/test/java`.
    pub fn mask_own_text(&self, text: &str) -> String {
        self.mask_where(text, CommonWords::AfterTheirName)
    }

    /// For the value of a field in a request or a reply. `names` are as for [`Self::is_secret`].
    pub fn mask_field(&self, names: &[&str], value: &str) -> String {
        // Masking a plain word here affects no other text, so a sensitive name is reason enough.
        let is_named = names.last().is_some_and(|name| Self::is_sensitive_name(name));
        if is_named || is_secret_as_a_whole(names, value) { MASK.to_owned() } else { self.mask(value) }
    }

    /// For a file of settings, in which a line reads `name=value` or `name: value`.
    pub fn mask_settings(&self, text: &str) -> String {
        let setting = pattern!(r"(?mR)^([ \t-]*(?:export )?([A-Za-z0-9_.-]+)[ \t]*[=:][ \t]*)([^\s{\[|>&*]\S*)$");
        let masked = setting.replace_all(text, |groups: &regex::Captures<'_>| {
            let (line, [start, name, value]) = groups.extract();
            if is_secret_as_a_whole(&[name], value.trim_matches(['"', '\''])) {
                [start, MASK].concat()
            } else {
                line.into()
            }
        });
        self.mask_own_text(&masked)
    }

    /// Masks each string of a report or another document of Antigen's own.
    pub fn mask_document<T: Serialize + DeserializeOwned>(&self, document: T) -> T {
        let masked = |is_kept: fn(&str) -> bool| {
            let mut json = serde_json::to_value(&document).ok()?;
            let mask = |text: &str| if is_kept(text) { text.to_owned() } else { self.mask_own_text(text) };
            rewrite_strings(&mut json, &mask).then(|| serde_json::from_value(json))
        };
        // A password may equal one of the document's own tags. That tag must stay, or the masked document could not be
        // read back.
        let is_name = |text: &str| pattern!(r"^[A-Za-z_]+$").is_match(text);
        let read = masked(|_| false).and_then(|read| read.ok().or_else(|| masked(is_name)?.ok()));
        read.unwrap_or(document)
    }

    /// For the tests that a model writes, whose made-up passwords and keys must stay. It masks only the secrets that
    /// are known and are no common words.
    #[must_use]
    pub fn known_only(&self) -> Self {
        Self { masks_known_only: true, ..self.clone() }
    }

    /// Learns which values of an exchange are the run's own.
    pub fn note_data(&self, exchange: &DataExchange<'_>) {
        self.write().foreign.note(exchange);
    }

    /// These texts are nobody's data, whichever record holds them.
    pub fn note_public<'t>(&self, texts: impl Iterator<Item = &'t str>) {
        let foreign = &mut self.write().foreign;
        texts.for_each(|text| foreign.add_own(text.to_owned()));
    }

    /// Whether a string or a number was seen only in records that the run did not make.
    pub fn is_foreign(&self, value: &Value) -> bool {
        let foreign = &self.read().foreign;
        value.as_str().map_or_else(|| foreign.is_foreign(&value.to_string()), |text| foreign.is_foreign(text))
    }

    /// Takes other people's values out of a message that may quote a reply.
    pub fn hide_foreign(&self, text: &str) -> String {
        let foreign = &self.read().foreign;
        search::replace(text, search::in_every_spelling(text, &|text| foreign.find(text)), |_| HIDDEN.to_owned())
    }

    /// A private key has many lines, and the code after it must keep its line numbers.
    fn mask_where(&self, text: &str, common_words: CommonWords) -> String {
        let line_feeds = |found: &Found| text[found.range.clone()].matches('\n').collect::<String>();
        search::replace(text, self.find(text, common_words), |found| format!("{MASK}{}", line_feeds(found)))
    }

    fn find(&self, text: &str, common_words: CommonWords) -> Vec<Found> {
        let State { known, made_up, .. } = &*self.read();
        let common_words = if self.masks_known_only { CommonWords::AfterTheirName } else { common_words };
        search::in_every_spelling(text, &|text| {
            let mut found = find_known(text, known, common_words);
            found.extend(find_in_base64(text, known));
            if !self.masks_known_only {
                let named = assignment::find(text).into_iter();
                let secrets = named.filter(|it| it.is_secret || known.contains(&text[it.value.clone()]));
                let guessed = secrets.map(|it| it.value).chain(form::find(text));
                found.extend(guessed.filter(|range| !made_up.contains(&text[range.clone()])));
            }
            found
        })
    }

    fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secrets(..)")
    }
}

/// By the value's names, or because it looks random.
fn is_secret_as_a_whole(names: &[&str], value: &str) -> bool {
    if form::is_placeholder(value) {
        return false;
    }
    let own = names.iter().rposition(|name| !name::says_nothing(name)).unwrap_or(0);
    let kind = names.get(own).map_or(NameKind::Ordinary, |name| name::kind_of(name));
    let of_parents = || names[..own].iter().map(|name| name::kind_of(name)).max();
    match kind {
        NameKind::Password => true,
        NameKind::Token => !form::is_common_word(value),
        _ if of_parents() >= Some(NameKind::Token) && form::looks_random(value) => true,
        NameKind::Descriptive => false,
        _ if of_parents() == Some(NameKind::Password) => true,
        _ if of_parents() == Some(NameKind::Token) => form::is_mixed(value),
        _ if kind == NameKind::Key || of_parents() == Some(NameKind::Key) => form::looks_generated(value),
        _ => form::looks_random(value) && names.last().is_none_or(|last| name::kind_of(last) != NameKind::Descriptive),
    }
}

fn find_known(text: &str, known: &ValueSet, common_words: CommonWords) -> Vec<Range<usize>> {
    let counts = |range: &Range<usize>| {
        !form::is_common_word(&text[range.clone()])
            || common_words == CommonWords::Anywhere && search::is_whole_word(text, range)
    };
    known.find(text).into_iter().filter(counts).collect()
}

/// The runs of Base64 that hold a known secret.
fn find_in_base64(text: &str, known: &ValueSet) -> Vec<Range<usize>> {
    let holds_secret = |run: &str| {
        let bytes = STANDARD_NO_PAD.decode(run.trim_end_matches('=').replace('-', "+").replace('_', "/"));
        let text = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok());
        text.is_some_and(|text| !find_known(&text, known, CommonWords::Anywhere).is_empty())
    };
    let runs = pattern!(r"(?-u)[\w+/-]{10,}={0,2}").find_iter(text);
    runs.filter(|run| holds_secret(run.as_str())).map(|run| run.range()).collect()
}
