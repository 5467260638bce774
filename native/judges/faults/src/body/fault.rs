//! A fault, and how each kind changes a reply.

use std::sync::Arc;

use antigen_openapi::JsonType;
use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, HeaderValue};

use super::{Contract, FaultKind, FieldPath, Occurrence, Outline, Step, Violation, wrong};
use crate::json::{Document, Edit, Node, Value};
use crate::traffic::{Reply, ReplyClass};

const WRONG_NUMBER: &str = "12345";
const WRONG_STRING: &str = "\"invalid\"";
/// What Java, Python, JavaScript and Go make of an absent value when they put it into a URL.
const ABSENT: [&str; 4] = ["null", "None", "undefined", "<nil>"];

#[derive(Debug, Clone)]
pub struct Fault {
    pub reply: ReplyClass,
    pub field: FieldPath,
    pub kind: FaultKind,
    pub outline: Arc<Outline>,
    /// What it breaks, if it is of the kind `Invariant`.
    pub violation: Option<Violation>,
}

/// A reply with a fault in it.
pub struct Faulted {
    pub reply: Reply,
    /// How the wrong values read when a test puts them into a URL.
    pub readings: Vec<String>,
}

impl Fault {
    /// Its kind, and which invariant.
    pub fn name(&self) -> String {
        self.violation.as_ref().map_or(self.kind.name().to_owned(), |it| format!("{}:{}", self.kind.name(), it.name()))
    }

    pub fn id(&self) -> String {
        format!("{} {} {}", self.reply, self.field, self.name())
    }

    /// `None` if the reply gives this fault nothing to change.
    pub fn apply(&self, reply: &Reply) -> Option<Faulted> {
        let (mut faulted, mut readings) = (reply.clone(), Vec::new());
        match self.kind {
            FaultKind::WrongStatus => (faulted.status, faulted.reason) = (wrong_status(reply.status.as_u16()), None),
            FaultKind::WrongContentType => {
                faulted.headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
            }
            _ => {
                let body = reply.json()?;
                let edits = self.edits(&body);
                let texts: indexmap::IndexSet<&str> = edits.iter().map(|(_, text)| text.as_str()).collect();
                readings = texts.into_iter().flat_map(readings_of).collect();
                faulted.body = body.edited(edits)?.into();
            }
        }
        Some(Faulted { reply: faulted, readings })
    }

    pub fn changes(&self, body: &Document) -> bool {
        !self.edits(body).is_empty()
    }

    pub fn sites<'a>(&self, body: &'a Document) -> Vec<Occurrence<'a>> {
        self.outline.sites(&body.root, &self.field.0)
    }

    pub fn contract(&self) -> &Contract {
        &self.outline.at(&self.field).contract
    }

    /// Whether the body, with this fault in it, breaks its schema.
    pub fn breaks_schema(&self, body: &Document) -> bool {
        let contract = self.contract();
        let lengths =
            || self.sites(body).into_iter().map(|site| site.node.elements().len()).filter(|&length| length > 0);
        match self.kind {
            FaultKind::MissingField => contract.is_required,
            FaultKind::DroppedElement => lengths().any(|length| length > 1 && contract.rejects_length(length - 1)),
            FaultKind::RepeatedElement => {
                contract.limits.unique_items || lengths().any(|length| contract.rejects_length(length + 1))
            }
            _ => self
                .edits(body)
                .iter()
                .any(|(_, text)| serde_json::from_str(text).is_ok_and(|it| contract.rejects(&it))),
        }
    }

    fn edits(&self, body: &Document) -> Vec<Edit> {
        let outline = self.outline.at(&self.field);
        if let Some(violation) = &self.violation {
            return violation.edits(body, outline.specimen.as_deref());
        }
        let contract = &outline.contract;
        // Most fields have none of these rules. Checking that first saves three walks through a large body.
        let has_promise = match self.kind {
            FaultKind::OutOfEnum => !contract.allowed.is_empty(),
            FaultKind::OutOfRange => contract.limits != Default::default(),
            FaultKind::BadFormat => contract.pattern.is_some(),
            _ => true,
        };
        let sites = match self.kind {
            _ if !has_promise => return Vec::new(),
            FaultKind::LastElement => self.sites_in_last_element(body),
            _ => self.sites(body),
        };
        if self.kind == FaultKind::MissingField {
            let held: Vec<(&Node, usize)> = sites.iter().filter_map(|site| site.holder).collect();
            return held.chunk_by(|one, next| std::ptr::eq(one.0, next.0)).flat_map(removals).collect();
        }
        sites.iter().filter_map(|site| self.edit(site.node, body, contract)).collect()
    }

    fn edit(&self, node: &Node, body: &Document, contract: &Contract) -> Option<Edit> {
        // A list's object and the body itself are no fields. Any test that checks one of their fields guards them.
        let is_field = matches!(self.field.0.last(), Some(Step::Key(_) | Step::DataKeys)) || !node.is_container();
        let source = body.source(node);
        let text = match (self.kind, &node.value, node.elements()) {
            (_, Value::Null, _) => return None,
            (FaultKind::EmptyList, _, [_, ..]) => "[]".to_owned(),
            (FaultKind::DroppedElement, _, [.., before, last]) => {
                return Some((before.span.end..last.span.end, String::new()));
            }
            (FaultKind::RepeatedElement, _, [.., last]) => {
                return Some((last.span.end..last.span.end, format!(",{}", body.source(last))));
            }
            _ if !is_field => return None,
            (FaultKind::NullField | FaultKind::LastElement, ..) => "null".to_owned(),
            (FaultKind::InvalidValue, value, _) if would_be_put_right(value, contract) => return None,
            (FaultKind::InvalidValue, Value::String(_), _) => WRONG_NUMBER.to_owned(),
            (FaultKind::InvalidValue, ..) => WRONG_STRING.to_owned(),
            (FaultKind::EmptyString, Value::String(text), _) if !text.is_empty() => "\"\"".to_owned(),
            _ if node.is_container() => return None,
            (FaultKind::WrongValue, ..) => wrong::plausible(&body.value(node), source, contract)?,
            // A value that already breaks the spec gets no such fault.
            (FaultKind::OutOfEnum | FaultKind::OutOfRange | FaultKind::BadFormat, ..)
                if contract.rejects(&body.value(node)) =>
            {
                return None;
            }
            (FaultKind::OutOfEnum, ..) => wrong::outside_enum(&body.value(node), source, contract)?,
            (FaultKind::OutOfRange, ..) => wrong::outside_range(&body.value(node), source, contract)?,
            (FaultKind::BadFormat, ..) => wrong::badly_formed(&body.value(node), contract)?,
            _ => return None,
        };
        Some((node.span.clone(), text))
    }

    /// Of the innermost list on the field's path. In a list of one, that would be `null_field` again.
    fn sites_in_last_element<'a>(&self, body: &'a Document) -> Vec<Occurrence<'a>> {
        let steps = &self.field.0;
        let Some(list) = steps.iter().rposition(|step| *step == Step::Elements) else { return Vec::new() };
        let element = self.outline.at(&FieldPath(steps[..=list].to_vec()));
        let lists = self.outline.sites(&body.root, &steps[..list]);
        let lasts = lists.iter().filter_map(|site| site.node.elements().get(1..)?.last());
        lasts.flat_map(|last| element.sites(last, &steps[list + 1..])).collect()
    }
}

/// Whether the server sends the wrong type, so that `invalid_value` would change it to the spec's type. A correct test
/// does not fail on that.
fn would_be_put_right(value: &Value, contract: &Contract) -> bool {
    match (value, contract.json_type) {
        (Value::String(_), promised) => matches!(promised, Some(JsonType::Integer | JsonType::Number)),
        (_, promised) => promised == Some(JsonType::String),
    }
}

/// A status that no test could accept as correct.
pub fn wrong_status(status: u16) -> StatusCode {
    if status < 400 { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::OK }
}

/// `text` took a value's place. It is empty where the value was removed.
fn readings_of(text: &str) -> Vec<String> {
    match serde_json::from_str(text) {
        Ok(serde_json::Value::String(text)) => vec![text],
        Ok(serde_json::Value::Number(_) | serde_json::Value::Bool(_)) => vec![text.to_owned()],
        _ if ["", "null"].contains(&text) => ABSENT.map(String::from).into(),
        _ => Vec::new(),
    }
}

/// Cuts members out of one object, each with one of its commas.
fn removals(removed: &[(&Node, usize)]) -> Vec<Edit> {
    let members = removed[0].0.members();
    let trailing = removed.iter().rev().zip((0..members.len()).rev()).take_while(|((_, index), last)| index == last);
    let kept_until = members.len() - trailing.count();
    let inner = removed.iter().map(|&(_, index)| index).filter(|&index| index < kept_until);
    let mut cuts: Vec<_> =
        inner.map(|index| members[index].key_span.start..members[index + 1].key_span.start).collect();
    if kept_until < members.len() {
        let start = kept_until.checked_sub(1).map_or(members[0].key_span.start, |last| members[last].node.span.end);
        cuts.push(start..members[members.len() - 1].node.span.end);
    }
    cuts.into_iter().map(|cut| (cut, String::new())).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use antigen_openapi::Shape;
    use serde_json::json;

    use super::*;

    /// Each fault of a body, as its name and its result.
    fn faults_of(text: &str) -> Vec<(String, String)> {
        let body = Document::parse(text.as_bytes()).unwrap();
        let outline = Arc::new(Outline::of_bodies(&[&body], &Shape::unknown(), &HashSet::new()));
        let mut faults = Vec::new();
        for (field, _) in outline.fields() {
            for kind in FaultKind::all() {
                let (field, outline) = (field.clone(), outline.clone());
                let fault = Fault { reply: ReplyClass::default(), field, kind, outline, violation: None };
                faults.extend(
                    body.edited(fault.edits(&body)).map(|result| (format!("{} {}", fault.field, kind.name()), result)),
                );
            }
        }
        faults
    }

    fn result_of(name: &str, text: &str) -> String {
        faults_of(text).into_iter().find(|(found, _)| found == name).unwrap_or_else(|| panic!("no {name}")).1
    }

    #[test]
    fn a_change_that_changes_nothing_is_never_planned() {
        let names: Vec<_> = faults_of(r#"{"a":null,"b":[],"c":""}"#).into_iter().map(|(name, _)| name).collect();
        let expected = "a missing_field, b missing_field, b null_field, b invalid_value, \
                        c missing_field, c null_field, c invalid_value, c wrong_value";
        assert_eq!(names.join(", "), expected);
    }

    #[test]
    fn every_element_changes_and_all_other_bytes_stay() {
        let text = "{ \"items\": [ {\"price\": 1.50, \"n\": \"Zo\\u00eb 東京\"},\n {\"n\": 1e3 , \"price\" : 2} ] }";
        assert_eq!(
            result_of("items[].price missing_field", text),
            "{ \"items\": [ {\"n\": \"Zo\\u00eb 東京\"},\n {\"n\": 1e3} ] }"
        );
        assert_eq!(result_of("items[].price null_field", text), text.replace("1.50", "null").replace(": 2", ": null"));
    }

    #[test]
    fn roots_scalars_and_odd_keys_have_names() {
        assert_eq!(result_of("$ empty_list", "[1]"), "[]");
        assert_eq!(result_of("$ invalid_value", "\"ok\""), "12345");
        assert_eq!(result_of("[].price invalid_value", r#"[{"price":1}]"#), r#"[{"price":"invalid"}]"#);
        assert_eq!(result_of("tags[] empty_string", r#"{"tags":["a","b"]}"#), r#"{"tags":["",""]}"#);
        assert_eq!(result_of(r#"at["geo.lat"] null_field"#, r#"{"at":{"geo.lat":1}}"#), r#"{"at":{"geo.lat":null}}"#);
    }

    #[test]
    fn keys_that_are_data_fold_into_one_field() {
        let text = r#"{"17":1,"total":2,"2026-01-31":3,"7c9e6679-7425-40de-944b-e07fc1f90ae7":4}"#;
        assert_eq!(result_of("* missing_field", text), r#"{"total":2}"#);
        assert_eq!(faults_of(text).len(), 8);
    }

    #[test]
    fn a_list_loses_repeats_or_spoils_its_last_element() {
        let text = r#"{"a": [{"n": 1}, {"n": 2} ], "one": [{"n": 1}]}"#;
        assert_eq!(result_of("a dropped_element", text), text.replace(r#", {"n": 2}"#, ""));
        assert_eq!(result_of("a repeated_element", text), text.replace("2}", r#"2},{"n": 2}"#));
        assert_eq!(result_of("a[].n last_element", text), text.replace('2', "null"));
        assert!(
            faults_of(text).iter().all(|(name, _)| name != "one dropped_element" && name != "one[].n last_element")
        );
    }

    #[test]
    fn a_wrong_value_keeps_its_type_and_its_form() {
        for (right, wrong) in [
            ("9007199254740993", "9007199254740994"),
            ("19.99", "20.99"),
            ("2.0", "3.0"),
            ("true", "false"),
            (r#""2026-01-31T10:00:05Z""#, r#""2026-01-15T10:00:05Z""#),
            (r#""7c9e6679-7425-40de-944b-e07fc1f90aef""#, r#""7c9e6679-7425-40de-944b-e07fc1f90aee""#),
            (r#""東京""#, r#""東京x""#),
        ] {
            assert_eq!(result_of("$ wrong_value", right), wrong);
        }
    }

    #[test]
    fn a_wrong_value_is_known_as_it_would_read_in_a_url() {
        assert_eq!([r#""a b""#, "12345", "false", "[]"].map(readings_of), [&["a b"][..], &["12345"], &["false"], &[]]);
        assert_eq!(["", "null"].map(readings_of), [ABSENT; 2]);
    }

    fn random_value(random: &mut fastrand::Rng, depth: u32) -> serde_json::Value {
        match random.u8(..if depth == 0 { 4 } else { 8 }) {
            0 => json!(null),
            1 => json!(random.i8(..)),
            2 => json!(random.bool()),
            3 => json!(random.choice(["", "é\"\\", "{,}"])),
            4 => (0..random.u8(..4)).map(|_| random_value(random, depth - 1)).collect(),
            _ => (0..random.u8(..5))
                .map(|_| {
                    (random.choice(["a", "b", "a.b", "*", "", "1", "22"]).unwrap(), random_value(random, depth - 1))
                })
                .collect(),
        }
    }

    #[test]
    fn any_fault_of_any_body_has_its_own_name_and_gives_other_valid_json() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut count = 0;
        for _ in 0..300 {
            let value = random_value(&mut random, 3);
            let faults = faults_of(&if random.bool() { format!("{value:#}") } else { value.to_string() });
            for (name, result) in &faults {
                assert_ne!(serde_json::from_str::<serde_json::Value>(result).unwrap(), value, "{name}");
            }
            assert_eq!(faults.iter().map(|(name, _)| name).collect::<HashSet<_>>().len(), faults.len(), "{value}");
            count += faults.len();
        }
        assert!(count > 1000, "{count}");
    }
}
