//! The replies that one test would have got from a server with one bug.

use antigen_openapi::lists::is_total;
use serde_json::Value;

use super::entries;
use super::step::Step;
use crate::json::{Document, Node, quote};
use crate::replay::Rewrite;
use crate::traffic::Reply;

impl Rewrite {
    pub(super) fn last_exchange(&self) -> Option<usize> {
        self.0.keys().next_back().copied()
    }

    pub(super) fn current<'r>(&'r self, step: &'r Step) -> &'r Reply {
        self.reply(step.exchange).unwrap_or(&step.recorded.reply)
    }

    pub(super) fn replace(&mut self, step: &Step, reply: Reply) {
        let old = self.current(step);
        if (old.status, &old.headers, &old.body) != (reply.status, &reply.headers, &reply.body) {
            self.0.insert(step.exchange, reply);
        }
    }

    pub(super) fn edit(&mut self, step: &Step, change: impl FnOnce(&mut Value)) {
        let reply = self.current(step);
        let Some(document) = reply.json().filter(|_| !step.body.is_null()) else { return };
        let old = document.value(&document.root);
        let mut new = old.clone();
        change(&mut new);
        if new != old {
            let body = spell(&document, &document.root, &old, &new).into();
            self.replace(step, Reply { body, ..reply.clone() });
        }
    }

    /// Changes a page, and leaves its total alone.
    pub(super) fn edit_page(&mut self, step: &Step, change: impl FnOnce(&mut Vec<Value>)) {
        self.edit(step, |body| {
            entries::pointer(body).and_then(|it| body.pointer_mut(&it)?.as_array_mut()).map(change).unwrap_or_default();
        });
    }

    /// Adds entries to a list or takes them from it, and moves its total by as many.
    pub(super) fn edit_list(&mut self, step: &Step, change: impl FnOnce(&mut Vec<Value>)) {
        let mut growth = 0;
        self.edit_page(step, |entries| {
            let before = entries.len();
            change(entries);
            growth = entries.len() as i64 - before as i64;
        });
        self.edit_total(step, |total| total.saturating_add_signed(growth));
    }

    pub(super) fn edit_total(&mut self, step: &Step, change: impl Fn(u64) -> u64) {
        self.edit(step, |body| {
            for pointer in entries::total_pointers(body) {
                body.pointer_mut(&pointer).into_iter().for_each(|it| *it = change(it.as_u64().unwrap_or(0)).into());
            }
        });
        let mut reply = self.current(step).clone();
        for (_, value) in reply.headers.iter_mut().filter(|(name, _)| is_total(name.as_str())) {
            if let Some(total) = value.to_str().ok().and_then(|text| text.parse().ok()) {
                *value = change(total).into();
            }
        }
        self.replace(step, reply);
    }
}

/// What has not changed keeps its text, since a client may tell `1.50` from `1.5`.
fn spell(document: &Document, node: &Node, old: &Value, new: &Value) -> String {
    match (old, new) {
        _ if old == new => document.source(node).to_owned(),
        (Value::Object(_), Value::Object(members)) => {
            let member = |(key, value): (&String, &Value)| {
                let known = node.members().iter().rfind(|member| member.key == *key);
                let text = known.map_or_else(|| value.to_string(), |it| spell(document, &it.node, &old[key], value));
                format!("{}:{text}", quote(key))
            };
            format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(","))
        }
        (Value::Array(before), Value::Array(items)) => {
            let item = |(index, value): (usize, &Value)| {
                let index = before.iter().position(|it| it == value).unwrap_or(index);
                let known = node.elements().get(index);
                known.map_or_else(|| value.to_string(), |it| spell(document, it, &old[index], value))
            };
            format!("[{}]", items.iter().enumerate().map(item).collect::<Vec<_>>().join(","))
        }
        _ => new.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_only_moved_keeps_its_text() {
        let document = Document::parse(br#"{"all": [{"p": 1.50}, {"p": 2e0, "n": "a"}], "big": 1E3}"#).unwrap();
        let old = document.value(&document.root);
        let mut new = old.clone();
        new["all"].as_array_mut().unwrap().reverse();
        assert_eq!(
            spell(&document, &document.root, &old, &new),
            r#"{"all":[{"p": 2e0, "n": "a"},{"p": 1.50}],"big":1E3}"#
        );
    }
}
