//! Assertions as RestAssured's own where they are about a response, and else as AssertJ's.

use antigen_openapi::JsonType;
use serde_json::Value;

use super::literals::{path, path_of_each};
use super::terms::{json_path, object, quoted, text, typed, value};
use crate::render::layout::Code;
use crate::scenario::Status;
use crate::suite::model::{Predicate, Term};

/// The response that it is about, and the calls that follow its `then()`.
pub fn chained<'t>(subject: &'t Term, predicate: &Predicate) -> Option<(&'t str, Vec<Code>)> {
    let call = |name: &str, arguments: Vec<Code>| Code::call(name, arguments);
    let body = |holder: &'t Term, path: String| match holder {
        Term::Body(reply, true) => Some((reply.as_str(), vec![call("body", vec![path.into(), matcher(predicate)?])])),
        _ => None,
    };
    match (subject, predicate) {
        (Term::Variable(reply), Predicate::HasStatus(status)) => {
            let wanted = match status {
                Status::Exactly(status) => status.to_string(),
                Status::Success => "isSuccess()".to_owned(),
                Status::Refusal => "isClientError()".to_owned(),
                Status::NoServerError => "lessThan(500)".to_owned(),
            };
            Some((reply, vec![call("statusCode", vec![wanted.into()])]))
        }
        (Term::Body(reply, is_labelled), Predicate::MatchesSchema(name)) => {
            let schema = call("body", vec![call("matchesSchema", vec![quoted(name)])]);
            Some((reply, is_labelled.then(|| "contentType(JSON)".into()).into_iter().chain([schema]).collect()))
        }
        (Term::Text(reply), _) => Some((reply, vec![call("body", vec![matcher(predicate)?])])),
        (Term::Header(reply, name), Predicate::Equals(expected)) => {
            Some((reply, vec![call("header", vec![quoted(name), text(expected)])]))
        }
        (Term::Header(reply, name), _) => Some((reply, vec![call("header", vec![quoted(name), matcher(predicate)?])])),
        (Term::OptionalField(header, keys), _) if keys.is_empty() => chained(header, predicate),
        // RestAssured cannot match a reply that is one JSON string by a path.
        (
            Term::Body(..),
            Predicate::Equals(_) | Predicate::EndsWith(_) | Predicate::IsFilled(Some(JsonType::String)),
        ) => None,
        (Term::Body(..), _) => body(subject, path(&[])),
        (Term::Field(holder, keys) | Term::OptionalField(holder, keys), _) => body(holder, path(keys)),
        (Term::Each(holder, list, keys), _) => body(holder, path_of_each(list, keys)),
        _ => None,
    }
}

/// `None` where Hamcrest has none that says just this.
fn matcher(predicate: &Predicate) -> Option<Code> {
    Some(match predicate {
        Predicate::Equals(expected) => Code::call("equalTo", [value(expected)]),
        Predicate::EndsWith(ending) => Code::call("endsWith", [text(ending)]),
        Predicate::Mentions(word) => Code::call("containsString", [quoted(word)]),
        Predicate::HasSize(size) => format!("hasSize({size})").into(),
        Predicate::IsFilled(Some(JsonType::String)) => "not(emptyOrNullString())".into(),
        Predicate::IsFilled(Some(JsonType::Array)) => "hasSize(greaterThan(0))".into(),
        Predicate::IsFilled(_) => "not(blank())".into(),
        Predicate::IsNotNull => "notNullValue()".into(),
        Predicate::IsBlank => "blank()".into(),
        Predicate::HasKey(key) => Code::call("hasKey", [quoted(key)]),
        Predicate::LacksKey(key) => Code::call("not", [Code::call("hasKey", [quoted(key)])]),
        Predicate::HasOneFilled => "hasItem(not(blank()))".into(),
        Predicate::Contains(items) if items.len() == 1 => Code::call("hasItem", items.iter().map(object)),
        Predicate::Lacks(item) => Code::call("not", [Code::call("hasItem", [object(item)])]),
        _ => return None,
    })
}

/// A variable in `subject` holds a `JsonPath` if `is_json`, and else a list.
pub fn alone(subject: &Term, predicate: &Predicate, is_json: bool) -> Code {
    let read = |getter: &str, type_argument: &str| match subject {
        Term::Variable(name) if is_json => format!("{name}.{type_argument}{getter}(\"$\")").into(),
        _ if getter == "get" => object(subject),
        _ => typed(subject, getter),
    };
    let that = |actual: Code, method: &str, arguments: Vec<Code>| {
        Code::join([Code::call("assertThat", [actual]), Code::call(&format!(".{method}"), arguments)])
    };
    let (any, list, all) =
        (|| read("get", "<Object>"), || read("getList", ""), |items: &[Term]| items.iter().map(object).collect());
    let untyped = || if matches!(subject, Term::Variable(_)) { read("get", "") } else { value(subject) };
    match predicate {
        Predicate::HasStatus(_) => value(subject),
        Predicate::MatchesSchema(name) => Code::call("assertValid", [json_path(subject), quoted(name)]),
        Predicate::Equals(expected @ (Term::Literal(Value::String(_)) | Term::Concat(_))) => {
            that(read("getString", ""), "isEqualTo", vec![value(expected)])
        }
        Predicate::Equals(expected) => that(any(), "isEqualTo", vec![value(expected)]),
        Predicate::EqualsDecimal(expected) => Code::call("assertEquivalent", [untyped(), value(expected)]),
        Predicate::IsEquivalent(expected, ignored) => Code::call(
            "assertEquivalent",
            [untyped(), value(expected)].into_iter().chain(ignored.iter().map(|it| quoted(it))),
        ),
        Predicate::EndsWith(ending) => that(read("getString", ""), "endsWith", vec![text(ending)]),
        Predicate::Mentions(word) => that(read("getString", ""), "contains", vec![quoted(word)]),
        Predicate::HasSize(size) => that(list(), "hasSize", vec![size.to_string().into()]),
        Predicate::IsFilled(Some(JsonType::String)) => that(read("getString", ""), "isNotEmpty", Vec::new()),
        Predicate::IsFilled(Some(JsonType::Array)) => that(list(), "isNotEmpty", Vec::new()),
        Predicate::IsFilled(_) => that(any(), "isNotIn", vec![r#"null, "", List.of(), Map.of()"#.into()]),
        Predicate::IsNotNull => that(any(), "isNotNull", Vec::new()),
        Predicate::IsBlank => that(any(), "isIn", vec![r#"null, "", List.of(), Map.of()"#.into()]),
        Predicate::HasKey(key) => that(read("getMap", ""), "containsKey", vec![quoted(key)]),
        Predicate::LacksKey(key) => that(read("getMap", ""), "doesNotContainKey", vec![quoted(key)]),
        Predicate::IsAtLeast(least) => {
            that(read("getLong", ""), "isGreaterThanOrEqualTo", vec![least.to_string().into()])
        }
        Predicate::IsRecent(reply) => Code::call("assertRecent", [read("getString", ""), reply.as_str().into()]),
        Predicate::IsDistinct => that(list(), "doesNotHaveDuplicates", Vec::new()),
        Predicate::HasOneFilled => that(list(), "anyMatch", vec!["not(blank())::matches".into()]),
        Predicate::Contains(items) => that(list(), "contains", all(items)),
        Predicate::ContainsOnly(item) => that(list(), "containsOnly", vec![object(item)]),
        Predicate::Lacks(item) => that(list(), "doesNotContain", vec![object(item)]),
        Predicate::HasInOrder(items) => that(list(), "containsSubsequence", all(items)),
        Predicate::ConsistsOf(parts) => {
            let parts = Code::call("Stream.of", parts.iter().map(value));
            that(list(), "isEqualTo", vec![parts.then("flatMap", ["List::stream".into()]).then("toList", [])])
        }
    }
}
