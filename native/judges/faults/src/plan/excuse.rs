//! A fault is excused if the server really answers that way, since no correct test could reject it.

use std::mem::discriminant;

use super::Sample;
use crate::body::{Fault, FaultKind, Occurrence};
use crate::json::{Document, Value};
use crate::traffic::Recording;

/// The clean replies of one class, grouped by the request that they answer.
pub struct CleanReplies<'a> {
    groups: Vec<Vec<&'a Sample<'a>>>,
}

impl<'a> CleanReplies<'a> {
    /// Two steps are the same request if they are equal reads with no write between them.
    pub fn new(recording: &Recording, samples: &'a [Sample<'a>]) -> Self {
        let request = |sample: &Sample| &recording.exchanges[sample.exchange].request;
        let mut groups: Vec<Vec<&Sample>> = Vec::new();
        for sample in samples {
            let is_same = |group: &&mut Vec<&Sample>| {
                let between = &recording.exchanges[group[0].exchange..=sample.exchange];
                request(group[0]) == request(sample) && between.iter().all(|exchange| exchange.request.only_reads())
            };
            match groups.iter_mut().rev().find(is_same) {
                Some(group) => group.push(sample),
                None => groups.push(vec![sample]),
            }
        }
        Self { groups }
    }

    /// Completes "the field …". One request that always has the field is enough for a test to demand it.
    pub fn excuse(&self, fault: &Fault) -> Option<&'static str> {
        let reason = match fault.kind {
            FaultKind::MissingField => "is sometimes absent",
            FaultKind::NullField | FaultKind::LastElement => "is sometimes null",
            FaultKind::InvalidValue => "is sometimes of that other type",
            FaultKind::EmptyList | FaultKind::EmptyString => "is sometimes empty",
            _ => return None,
        };
        let mut offering = self.groups.iter().filter(|group| group.iter().any(|sample| fault.changes(&sample.body)));
        let is_natural = offering.all(|group| {
            let bodies = group.iter().flat_map(|sample| [Some(&*sample.body), sample.twin.as_deref()]).flatten();
            shows_form(fault, &bodies.collect::<Vec<_>>())
        });
        is_natural.then_some(reason)
    }
}

fn shows_form(fault: &Fault, bodies: &[&Document]) -> bool {
    // The values behind `*` are different things, so one of them being null says nothing about the others.
    let has = |is_form: &dyn Fn(&Value) -> bool| {
        bodies.iter().any(|body| {
            let groups = fault.outline.sites_by_data_keys(&body.root, &fault.field.0);
            !groups.is_empty() && groups.iter().all(|group| group.iter().any(|site| is_form(&site.node.value)))
        })
    };
    match fault.kind {
        FaultKind::MissingField => bodies.iter().any(|body| shows_absence(fault, body)),
        FaultKind::NullField | FaultKind::LastElement => has(&|value| matches!(value, Value::Null)),
        FaultKind::EmptyList => has(&|value| matches!(value, Value::Array(elements) if elements.is_empty())),
        FaultKind::EmptyString => has(&|value| matches!(value, Value::String(text) if text.is_empty())),
        FaultKind::InvalidValue => [Value::Number, Value::String(String::new())]
            .iter()
            .all(|wrong| has(&|value| discriminant(value) == discriminant(wrong))),
        _ => false,
    }
}

/// Whether each kind of object that might hold the field is also seen without it.
fn shows_absence(fault: &Fault, body: &Document) -> bool {
    let Some((_, above)) = fault.field.0.split_last() else { return false };
    let holders: Vec<_> = fault.sites(body).iter().filter_map(|site| Some(site.holder?.0.span.start)).collect();
    let lacks_it = |it: &Occurrence| it.node.is_object() && holders.binary_search(&it.node.span.start).is_err();
    let mut groups = fault.outline.sites_by_data_keys(&body.root, above);
    groups.retain(|group| group.iter().any(|it| it.node.is_object()));
    !groups.is_empty() && groups.iter().all(|group| group.iter().any(lacks_it))
}
