//! The faults that a recording offers. The plan follows from the recording alone, and is the same for any worker.

mod catalog;
mod excuse;
pub mod sample;
mod scope;

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use antigen_events::FindingKind;
use antigen_openapi::{DOCUMENT_FIELDS, Operation, Shape, Spec};
use bytes::Bytes;

use crate::body::{Fault, FaultKind, FieldPath, Outline, Step, Violation, collect_swapped_keys, wrong_status};
use crate::json::{Document, MAX_DEPTH, MAX_JSON_BYTES};
use crate::traffic::{Exchange, Recording, Reply, ReplyClass, media_type, operation_of};
pub use catalog::Catalog;
use excuse::CleanReplies;
pub use scope::Scope;

#[derive(Default)]
pub struct Plan {
    /// Those of one reply class are together, and within it those of one field.
    pub faults: Vec<Planned>,
    pub catalog: Arc<Catalog>,
    /// Where a clean run broke the spec or an invariant.
    pub findings: Vec<PlanFinding>,
    /// What was given no faults, and why.
    pub notices: Vec<String>,
}

pub struct PlanFinding {
    pub kind: FindingKind,
    pub summary: String,
    pub cause: String,
    /// The exchange that shows it.
    pub exchange: usize,
}

pub struct Planned {
    pub fault: Arc<Fault>,
    /// The exchanges whose replies it changes, in order.
    pub offered_by: Vec<usize>,
    /// Why it is left out of the rate.
    pub excuse: Option<String>,
    pub is_gated: bool,
    pub spec_forbids: Option<bool>,
}

/// A recorded reply with a JSON body.
struct Sample<'a> {
    exchange: usize,
    body: Rc<Document<'a>>,
    /// The reply to the same step in the second live run.
    twin: Option<Rc<Document<'a>>>,
}

/// The replies of one class, while their faults are planned.
struct Replies<'a> {
    class: ReplyClass,
    exchanges: Vec<usize>,
    samples: &'a [Sample<'a>],
    seen: CleanReplies<'a>,
    outline: Arc<Outline>,
    operation: Option<&'a Operation>,
}

impl Plan {
    /// `is_received` says whether a test itself gets the reply to an exchange.
    pub fn new(
        recording: &Recording,
        second: &Recording,
        spec: Option<&Spec>,
        scope: &Scope,
        is_received: &dyn Fn(usize) -> bool,
    ) -> Self {
        let twins = recording.twins(second);
        let (mut plan, mut catalog) = (Self::default(), Catalog::new(recording, &twins));
        let mut classes: BTreeMap<ReplyClass, Vec<usize>> = BTreeMap::new();
        for (index, class) in catalog.classes.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?))) {
            if is_received(index) && scope.covers(recording, &recording.exchanges[index]) {
                classes.entry(class.clone()).or_default().push(index);
            }
        }
        for (class, exchanges) in classes {
            let samples = samples_of(&exchanges, recording, &twins);
            let operation = spec.and_then(|spec| operation_of(&class.operation, spec));
            let shape =
                spec.zip(operation).map_or_else(Shape::unknown, |(spec, it)| spec.response_shape(it, class.status));
            let outline = Arc::new(outline_of(&samples, &shape));
            let seen = CleanReplies::new(recording, &samples);
            let replies = Replies { class, exchanges, samples: &samples, seen, outline, operation };
            plan.add(&replies, recording, scope);
            plan.note_limits(&replies, recording);
            catalog.outlines.insert(replies.class, replies.outline);
        }
        plan.note_idle_invariants(scope);
        Self { catalog: Arc::new(catalog), ..plan }
    }

    pub fn unseen_fields(&self) -> usize {
        let successes = self.catalog.outlines.iter().filter(|(class, _)| class.status < 300);
        successes.map(|(_, outline)| outline.unseen_fields()).sum()
    }

    fn add(&mut self, replies: &Replies, recording: &Recording, scope: &Scope) {
        let Replies { class, outline, samples, .. } = replies;
        let fault = |field: &FieldPath, kind, violation| Fault {
            reply: class.clone(),
            field: field.clone(),
            kind,
            outline: Arc::clone(outline),
            violation,
        };
        let is_error = class.status >= 400;
        self.add_fault(
            fault(&FieldPath::default(), FaultKind::WrongStatus, None),
            replies.exchanges.clone(),
            replies,
            scope,
        );
        if !is_error {
            let is_json = |it: &usize| antigen_openapi::is_json(media_type(&recording.exchanges[*it].reply.headers));
            let declared = samples.iter().map(|sample| sample.exchange).filter(is_json).collect();
            self.add_fault(fault(&FieldPath::default(), FaultKind::WrongContentType, None), declared, replies, scope);
        }

        let mut violations = Vec::new();
        for violation in scope.invariants_of(&class.operation).filter(|_| !is_error).flat_map(Violation::all_of) {
            if let Some(&Sample { exchange, .. }) = samples.iter().find(|sample| violation.is_broken_in(&sample.body)) {
                let cause = format!("a reply breaks the invariant {}", violation.name());
                let summary = format!("{class}: {cause}");
                self.findings.push(PlanFinding { kind: FindingKind::BrokenInvariant, summary, cause, exchange });
            }
            violations
                .extend(violation.field_in(outline).map(|field| fault(&field, FaultKind::Invariant, Some(violation))));
        }
        let is_document = outline.is_document();
        for (field, _) in outline.fields() {
            let is_inner = field.0.iter().rev().skip(1).any(|step| *step != Step::Elements);
            let kinds = FaultKind::all().filter(|kind| (kind.is_standard() || !is_error) && !(is_document && is_inner));
            let of_invariants = violations.iter().filter(|fault| fault.field == field).cloned();
            for fault in kinds.map(|kind| fault(&field, kind, None)).chain(of_invariants) {
                let offers =
                    samples.iter().filter(|sample| fault.changes(&sample.body)).map(|sample| sample.exchange).collect();
                self.add_fault(fault, offers, replies, scope);
            }
        }
    }

    fn add_fault(&mut self, fault: Fault, offered_by: Vec<usize>, replies: &Replies, scope: &Scope) {
        if offered_by.is_empty() || !scope.includes(fault.kind) {
            return;
        }
        let status = replies.class.status;
        let spec_forbids = replies.operation.map(|operation| match fault.kind {
            FaultKind::WrongStatus => operation.response(wrong_status(status).as_u16()).is_none(),
            FaultKind::WrongContentType => operation.response(status).is_some_and(|it| it.schema.is_some()),
            _ => replies.samples.iter().any(|sample| fault.breaks_schema(&sample.body)),
        });
        let natural = replies.seen.excuse(&fault);
        if let Some(reason) = natural.filter(|_| spec_forbids == Some(true) && fault.kind.is_standard()) {
            // One schema shows its fault at another depth in each reply, so the cause names the last key alone.
            let field = FieldPath(
                fault.field.0[fault.field.0.iter().rposition(|it| matches!(it, Step::Key(_))).unwrap_or(0)..].to_vec(),
            );
            let showing = replies.samples.iter().find(|sample| !fault.changes(&sample.body));
            self.findings.push(PlanFinding {
                kind: FindingKind::SchemaMismatch,
                summary: format!("{}: {} {reason}, which the spec forbids", fault.reply, fault.field),
                cause: format!("{field} {reason}, which the spec forbids"),
                exchange: showing.map_or(offered_by[0], |sample| sample.exchange),
            });
        }
        let excuse = scope.waiver(&fault).or(natural.map(|reason| format!("In clean runs it {reason}")));
        let is_gated = scope.gate.holds(fault.kind, status);
        self.faults.push(Planned { fault: Arc::new(fault), offered_by, excuse, is_gated, spec_forbids });
    }

    fn note_limits(&mut self, Replies { class, exchanges, outline, .. }: &Replies, recording: &Recording) {
        let is_too_large =
            |body: &Bytes| body.len() > MAX_JSON_BYTES && matches!(body.trim_ascii_start().first(), Some(b'{' | b'['));
        if exchanges.iter().any(|&exchange| is_too_large(&recording.exchanges[exchange].reply.body)) {
            self.notices.push(format!(
                "{class}: a body over {} MB gets no faults. Ask for a smaller page.",
                MAX_JSON_BYTES >> 20
            ));
        }
        if outline.is_document() {
            self.notices
                .push(format!("{class}: of its more than {DOCUMENT_FIELDS} fields, only the outermost get faults."));
        }
        let is_cut = |(field, inner): &(FieldPath, &Outline)| {
            field.0.len() == MAX_DEPTH && inner.example.starts_with(['{', '['])
        };
        if outline.fields().iter().any(is_cut) {
            self.notices.push(format!("{class}: fields more than {MAX_DEPTH} levels deep get no faults."));
        }
    }

    fn note_idle_invariants(&mut self, scope: &Scope) {
        let used: Vec<_> =
            self.faults.iter().filter_map(|planned| Some(&planned.fault.violation.as_ref()?.invariant)).collect();
        let idle = scope.invariants.iter().filter(|invariant| !used.contains(invariant));
        self.notices.extend(idle.map(|it| {
            format!("{} {}: no reply gave the invariant {} anything to break.", it.method, it.path, it.name)
        }));
    }
}

/// A body that recurs is parsed once, since its tree may be large.
fn samples_of<'a>(exchanges: &[usize], recording: &'a Recording, twins: &[Option<&'a Exchange>]) -> Vec<Sample<'a>> {
    let mut last: Option<(&Bytes, Rc<Document>)> = None;
    let mut parse = |reply: &'a Reply| {
        if last.as_ref().is_none_or(|(body, _)| **body != reply.body) {
            last = Some((&reply.body, Rc::new(reply.json()?)));
        }
        last.as_ref().map(|(_, document)| Rc::clone(document))
    };
    let sample = |&exchange: &usize| {
        let body = parse(&recording.exchanges[exchange].reply)?;
        Some(Sample { exchange, body, twin: twins[exchange].and_then(|twin| parse(&twin.reply)) })
    };
    exchanges.iter().filter_map(sample).collect()
}

fn outline_of(samples: &[Sample], shape: &Shape) -> Outline {
    let mut swapped = HashSet::new();
    for (body, twin) in samples.iter().filter_map(|sample| Some((&sample.body, sample.twin.as_ref()?))) {
        if !Rc::ptr_eq(body, twin) {
            collect_swapped_keys(&body.root, &twin.root, &mut swapped);
        }
    }
    Outline::of_bodies(&samples.iter().map(|sample| &*sample.body).collect::<Vec<_>>(), shape, &swapped)
}

#[cfg(test)]
mod tests;
