//! Chooses the key of the entry in a map whose spec names none.

use serde_json::Value;

use super::Pass;
use crate::call::Expr;
use crate::request::scalars;
use crate::words;

/// Until the server refuses it.
pub const ANY_KEY: &str = "sample";

impl Pass<'_, '_> {
    /// "Unknown language" asks for a language, and a reply may show what such a map holds.
    pub(super) fn entry_key(&self, map: &str) -> String {
        let Some((refusal, rank)) = &self.draft.entry_key else { return ANY_KEY.to_owned() };
        let text = |value: Expr| if let Expr::Literal(Value::String(text)) = value { Some(text) } else { None };
        let asked = scalars::listed_values(refusal).into_iter().chain(scalars::constant_named_in(refusal));
        let quoted = scalars::quoted_words(refusal);
        let mut keys: Vec<String> = asked.filter_map(text).collect();
        keys.extend(quoted.filter(|key| ![map, ANY_KEY].contains(&key.as_str()) && !words::looks_like_data(key)));
        // What a reply shows may be somebody's data, which the tests for a shared server must not hold.
        if self.linker.api.disposable {
            keys.extend(self.linker.templates.pool.keys_of(map));
            keys.extend(self.linker.names_listed(refusal));
        }
        keys.into_iter().nth(*rank).unwrap_or_else(|| ANY_KEY.to_owned())
    }
}
