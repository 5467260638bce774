//! Lists from a server that filters, sorts, pages or counts wrongly.

use antigen_openapi::lists::ListParameter;
use serde_json::Value;

use super::Play;
use crate::behaviour::entries;
use crate::behaviour::script::Call;

pub fn lacks_probe(call: Call<'_>, name: &str) -> bool {
    call.succeeded() && call.parameter(name).is_some() && call.recorded.probes.iter().all(|it| it.without != name)
}

impl Play<'_, '_> {
    pub(super) fn ignore_parameter(&mut self, name: &str) -> Option<()> {
        let probe = &self.call.step.recorded.probes.iter().find(|it| it.without == name)?.reply;
        let (own, other) = (&self.call.body, probe.json().map(|it| it.value(&it.root)).unwrap_or_default());
        // The rest of a page, such as a time or a link to itself, may differ with no bug.
        let gist = |body: &Value| {
            let totals: Vec<_> = entries::total_pointers(body).iter().map(|it| body.pointer(it).cloned()).collect();
            (entries::of(body).to_vec(), totals)
        };
        let is_same = match self.call.endpoint.is_list {
            true => gist(own) == gist(&other),
            false => probe.body == self.call.recorded.reply.body,
        };
        // A refusal shows that the parameter is not optional after all.
        (probe.status.is_success() && !is_same).then(|| self.rewrite.replace(&self.call, probe.clone()))
    }

    pub(super) fn is_sorted(&self) -> bool {
        self.call.parameter_names().any(|name| ListParameter::of(name) == ListParameter::Sort)
    }

    pub(super) fn is_sorted_by(&self, name: &str, value: Option<&str>) -> bool {
        self.call.parameter(name).is_some_and(|sent| value.is_none_or(|it| sent.split(',').next() == Some(it)))
    }

    pub(super) fn reverse_if(&mut self, applies: bool) -> Option<()> {
        applies.then(|| self.rewrite.edit_page(&self.call, |entries| entries.reverse()))
    }

    pub(super) fn count_one_page(&mut self) -> Option<()> {
        let size = entries::pointer(&self.call.body).map(|_| entries::of(&self.call.body).len())?;
        self.rewrite.edit_total(&self.call, |_| size as u64);
        Some(())
    }

    /// The page begins one entry too early.
    pub(super) fn repeat_entry(&mut self, name: &str) -> Option<()> {
        let (call, position) = (self.call, self.call.parameter(name)?);
        let is_earlier = |other: Option<String>| match (other.as_deref().map(str::parse::<u64>), position.parse()) {
            (Some(Ok(other)), Ok(own)) => other < own,
            _ => other.as_ref() != Some(&position),
        };
        let same_list = |it: &Call| it.operation == call.operation && it.path == call.path && it.succeeded();
        let previous = self.script.before(call).rfind(same_list).filter(|it| is_earlier(it.parameter(name)))?;
        let before = entries::of(&previous.step.body);
        let repeated = before.last().filter(|last| !entries::of(&call.body).contains(last))?;
        self.rewrite.edit_page(&call, |entries| {
            let size = entries.len().max(before.len());
            entries.insert(0, repeated.clone());
            entries.truncate(size);
        });
        Some(())
    }

    pub(super) fn skip_entry(&mut self, name: &str) -> Option<()> {
        let size: usize = self.call.parameter(name)?.parse().ok()?;
        self.rewrite.edit_page(&self.call, |entries| entries.truncate(size.saturating_sub(1)));
        Some(())
    }
}

/// Whether a list would show a new entry: it has no filter, and is at its first page.
pub(super) fn is_whole(list: Call<'_>) -> bool {
    list.parameter_names().all(|name| match ListParameter::of(name) {
        ListParameter::Other => crate::traffic::is_credential_parameter(name),
        ListParameter::PageNumber => matches!(list.parameter(name).as_deref(), Some("0" | "1")),
        kind => !kind.is_position() || list.parameter(name).as_deref() == Some("0"),
    })
}
