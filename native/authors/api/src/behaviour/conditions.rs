//! What HTTP lets a client ask for: a call on condition that nothing has changed, and more or fewer fields.

use antigen_openapi::lists::ListParameter;
use antigen_openapi::{JsonType, Location, words};

use super::lists::Parameter;
use super::plan::{Steps, at};
use super::{Alternatives, Expect, Planner, Selection, Test, TestPlan, Topic, Weight};
use crate::call::{Call, Expr, OperationId, Part};
use crate::value::Key;

const NOT_MODIFIED: Expect = Expect::OneOf(&[304]);
const STALE: Expect = Expect::OneOf(&[412]);

/// A read that has an ETag, and a call that changes what it shows.
struct Tagged {
    read: Call,
    change: OperationId,
}

impl<'a> Planner<'a> {
    pub(super) fn conditions(&self, call: &Call) -> Vec<Alternatives> {
        let mut plans = vec![self.chosen_fields(call)];
        plans.extend(self.at_most(1, self.flags(call).into_iter().map(Some)));
        if let Some(tagged) = self.tagged(call) {
            let operation = self.operation(call);
            let takes_it = operation.lists(412) || operation.parameter(Location::Header, "If-Match").is_some();
            plans.push((operation.usual_method == "GET").then(|| self.not_modified(&tagged)));
            plans.push(takes_it.then(|| self.stale_if_match(call, &tagged)));
            plans.push((takes_it && operation.usual_method == "PUT").then(|| self.only_if_absent(call, &tagged)));
        }
        plans.into_iter().map(Vec::from_iter).collect()
    }

    fn tagged(&self, call: &Call) -> Option<Tagged> {
        let (templates, operation_index) = (self.templates, &self.templates.operation_index);
        let values = |call: &Call| call.path.iter().map(|(_, value)| value.clone()).collect::<Vec<_>>();
        let here = || {
            operation_index
                .at(operation_index.outline(call.operation))
                .iter()
                .filter_map(|id| templates.reached.get(id))
        };
        let at_same_address = |method: &str| {
            here().find(|it| self.operation(&it.call).usual_method == method && values(&it.call) == values(call))
        };
        let read =
            at_same_address("GET").filter(|it| it.sample.headers["etag"].is_string() && it.call.target().is_some())?;
        let change = match templates.listings.get(&read.call.operation) {
            Some(listing) => Some(listing.identity.operation).filter(|it| self.seconds.contains_key(it))?,
            None => at_same_address("PATCH").or(at_same_address("PUT"))?.call.operation,
        };
        Some(Tagged { read: read.call.clone(), change })
    }

    fn not_modified(&self, Tagged { read, change }: &Tagged) -> TestPlan {
        let mut steps = self.steps();
        let conditional = with_tag(read, "If-None-Match", tag_of(steps.send(read, "before")));
        steps.send(&conditional, "");
        steps.expect(NOT_MODIFIED);
        steps.make(*change, "", Vec::new());
        steps.send(&conditional, "");
        steps.finish(read.operation, Topic::Other, format!("{} answers not modified until a change", self.doing(read)))
    }

    fn stale_if_match(&self, call: &Call, Tagged { read, change }: &Tagged) -> TestPlan {
        let mut steps = self.steps();
        steps.prepare(read);
        steps.prepare(call);
        let stale = tag_of(steps.send(read, "before"));
        steps.make(*change, "", Vec::new());
        steps.send(&with_tag(call, "If-Match", stale), "");
        steps.expect(STALE);
        let current = tag_of(steps.send(read, "current"));
        steps.send(&with_tag(call, "If-Match", current), "");
        steps.finish(call.operation, Topic::Other, format!("{} needs current etag", self.doing(call)))
    }

    fn only_if_absent(&self, call: &Call, tagged: &Tagged) -> TestPlan {
        let mut steps = self.steps();
        steps.prepare(&tagged.read);
        steps.send(&with_tag(call, "If-None-Match", Expr::text("*")), "");
        steps.expect(STALE);
        steps.finish(
            call.operation,
            Topic::Other,
            format!("refuses to {} if told that it must be new", self.command(call)),
        )
    }

    /// A flag of a read may add a field to the reply.
    fn flags(&self, call: &Call) -> Vec<TestPlan> {
        let is_flag = |it: &Parameter<'_>| it.shape.json_type() == Some(JsonType::Boolean) && !it.is_in_body;
        let plan = |flag: Parameter<'_>| {
            let mut steps = self.steps();
            let [off, on] = [("without", false), ("with", true)]
                .map(|(label, value)| steps.send(&flag.set(call, Expr::Literal(value.into())), &format!("{label} it")));
            steps.assert(Weight::Needed, Selection::reply(on, &[]), Test::HasOtherFields(off));
            steps.finish(call.operation, Topic::Other, format!("{} obeys {}", self.doing(call), flag.name()))
        };
        // The first entry of a shared list may be anyone's, and look different tomorrow.
        let applies = self.operation(call).usual_method == "GET"
            && self.templates.operation_index.only_reads(call.operation)
            && call.target().is_some();
        self.parameters(call).into_iter().filter(|it| applies && is_flag(it)).map(plan).collect()
    }

    fn chosen_fields(&self, call: &Call) -> Option<TestPlan> {
        let parameter = self.parameters(call).into_iter().find(|it| it.kind == ListParameter::Fields)?;
        let list = self.list(call).filter(|list| list.is_own);
        let is_about_one = words::ends_in_parameter(&self.operation(call).path);
        let maker = list.as_ref().map(|it| it.maker).or(call.target().filter(|_| is_about_one))?;
        let mut attributes = self.attributes(maker);
        attributes.retain(|it| it.is_unique_text() || matches!(it.value, Expr::Literal(_)));
        let [wanted, other, ..] = &attributes[..] else { return None };
        let mut steps: Steps<'_> = self.steps();
        let made = steps.make(
            maker,
            "",
            [wanted, other].iter().flat_map(|it| self.setting(maker, it, it.value.clone())).collect(),
        );
        let read = steps.send(&parameter.set(call, Expr::text(wanted.name())), "");
        let [wanted_at, other_at] = [wanted, other].map(|it| match &list {
            Some(list) => Key::name(it.name()).after(&Key::First.after(&list.listing.list)),
            None => self.field_path_in(call.operation, it),
        });
        steps.assert(
            Weight::Needed,
            Selection::reply(read, &wanted_at),
            Test::Equals(wanted.as_sent(&wanted.value, made)),
        );
        steps.assert(Weight::Needed, Selection::reply(read, &other_at), Test::IsMissing);
        Some(steps.finish(
            call.operation,
            Topic::ChosenFields,
            format!("{} gives only chosen fields", self.doing(call)),
        ))
    }
}

fn tag_of(position: usize) -> Expr {
    at(position, Part::Header, &[Key::name("etag")])
}

fn with_tag(call: &Call, header: &str, tag: Expr) -> Call {
    let mut call = call.clone();
    call.headers.retain(|(name, _)| !name.eq_ignore_ascii_case(header));
    call.headers.push((header.to_owned(), tag));
    call
}
