//! Finds fuller bodies, and those of other alternatives, for the writes that already work.

use std::sync::Arc;

use antigen_base::Result;

use super::Explorer;
use super::search::{BodyForm, Search};
use crate::call::{Call, Change, Expr, OperationId};
use crate::request::Style;
use crate::run::Exchange;
use crate::value::{Key, nodes, value_at};

const MAX_TESTED_VARIANTS: usize = 8;

impl Explorer<'_> {
    /// A write that is lost shows only in a field that some test sends.
    pub(super) fn fill_optional_fields(&mut self, operations: &[OperationId]) -> Result<()> {
        let templates = &self.known.templates;
        let is_stored = |call: &&Call| {
            let is_update = self.is_update(call.operation) && call.target().is_some();
            let is_create = templates.makes_own(call.operation)
                && (templates.on_product_of(call.operation, "GET").is_some()
                    || templates.listings.values().any(|it| it.identity.operation == call.operation));
            (is_update || is_create) && !call.is_permitted && !templates.is_login(call.operation) && self.settings.live
        };
        let calls = operations.iter().map(|&id| templates.call(id));
        let writes: Vec<Call> = calls.filter(is_stored).cloned().collect();
        self.known.templates.fullest.retain(|id, _| !operations.contains(id));
        self.known.templates.variants.retain(|id, _| !operations.contains(id));
        for call in writes.into_iter().filter(|call| call.body.as_ref().is_some_and(|it| !it.members().is_empty())) {
            let fullest = self.find_fullest(&call)?;
            self.known.templates.fullest.extend(fullest.map(|fullest| (call.operation, fullest)));
            let variants = self.find_variants(&call)?;
            self.known.templates.variants.insert(call.operation, variants);
        }
        Ok(())
    }

    /// The call with as many of its optional fields as the server takes, if that is more than its template has.
    fn find_fullest(&mut self, template: &Call) -> Result<Option<Call>> {
        let size = |sent: &serde_json::Value| nodes(sent, usize::MAX).len();
        // A value that the field would have anyway cannot show that it was stored.
        for varies in [true, false] {
            if let Some((call, made)) =
                self.find_other(template, BodyForm { style: Style::Full, variant: 0, varies })?
            {
                return Ok((size(&made.sent) > size(&self.known.templates.reached[&template.operation].sample.sent))
                    .then_some(call));
            }
        }
        Ok(None)
    }

    /// A call for each other alternative of the body, with the name of that alternative.
    fn find_variants(&mut self, template: &Call) -> Result<Vec<(String, Call)>> {
        let shape = self.spec.shape(self.operation(template.operation).body.as_ref().and_then(|body| body.schema));
        let (count, mut found) = (shape.variant_count(), Vec::new());
        for variant in (0..count.min(MAX_TESTED_VARIANTS)).filter(|_| count > 1) {
            let own = shape.variant(variant);
            let tag = own.writable_keys().into_iter().find_map(|key| own.member(key).tag());
            let name = tag.map_or(format!("variant {}", variant + 1), crate::value::plain_text);
            let other = self.find_other(template, BodyForm { style: Style::Typical, variant, varies: false })?;
            found.extend(other.map(|(call, _)| (name, call)));
        }
        Ok(found)
    }

    /// A call of this form that works, and is not the template.
    fn find_other(&mut self, template: &Call, form: BodyForm) -> Result<Option<(Call, Arc<Exchange>)>> {
        let mut search = Search::without(vec![template.clone()]);
        self.try_form(template, form, &mut search)?;
        let Some((call, call_result)) = search.closest.filter(|(_, call_result)| call_result.exchange.succeeded())
        else {
            return Ok(None);
        };
        self.finish(&call_result)?;
        if !self.known.templates.cannot_delete(&call_result.exchange) {
            return Ok(Some((call, call_result.exchange)));
        }
        // The field by which the thing is deleted may be among those that this form lacks.
        let usual = template.body.iter().flat_map(Expr::members).map(|(key, value)| (vec![Key::name(key)], value));
        let lacking = usual.filter(|(keys, _)| value_at(&call_result.exchange.sent, keys).is_none());
        let call = call.changed(&Vec::from_iter(lacking.map(|(keys, it)| Change { keys, value: Some(it.clone()) })));
        let made = self.try_once(&call)?.exchange;
        Ok((made.succeeded() && !self.known.templates.cannot_delete(&made)).then_some((call, made)))
    }
}
