//! Fills in the `type` and the `id` of a JSON:API relationship together, from one thing that a reply has shown.

use antigen_openapi::Shape;
use serde_json::Value;

use super::{Pass, Repair};
use crate::call::{Expr, Link};
use crate::value::Key;
use crate::words;

impl Pass<'_, '_> {
    /// `None` unless the value at hand is such a pair, nobody has named its id, and a thing of its kind may be used.
    pub(super) fn linkage(&self, shape: &Shape<'_>) -> Option<Expr> {
        let [.., holder, name, data] = &self.names[..] else { return None };
        if (holder.as_str(), data.as_str()) != ("relationships", "data") || !shape.declares("id") {
            return None;
        }
        let (linker, templates) = (self.linker, self.linker.templates);
        let is_asked_for = matches!(self.draft.repairs.get("id"), Some(Repair::Use(_)));
        if is_asked_for || linker.given("id", &shape.member("id")).is_some() {
            return None;
        }
        let choices = |shape: &Shape<'_>| -> Vec<String> {
            shape.member("type").allowed_values().iter().filter_map(Value::as_str).map(words::noun).collect()
        };
        let mut kinds = choices(shape);
        kinds.extend(words::endings(&words::noun(name)).map(str::to_owned));
        if name == "parent" {
            kinds.push(templates.operation_index.subject(linker.id).to_owned());
            kinds.extend(choices(&linker.spec.shape(linker.operation().body.as_ref()?.schema).member("data")));
        }
        let pair = |kind: &String, id: &Link| {
            let keys = Key::name("type").after(id.keys.split_last()?.1);
            let its_type = Link { keys, owned: false, ..id.clone() };
            let fits = words::noun(templates.sample_value(&its_type)?.as_str()?) == *kind
                && (id.owned || self.draft.is_permitted);
            let members = [("type", its_type), ("id", id.clone())].map(|(key, it)| (key.to_owned(), Expr::Link(it)));
            fits.then(|| Expr::Object(members.into()))
        };
        kinds.iter().find_map(|kind| {
            let ids = linker.pooled("id", kind, &shape.member("id"), self.draft.path);
            ids.iter().flat_map(Expr::links).find_map(|id| pair(kind, id))
        })
    }
}
