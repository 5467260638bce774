//! The ways in which an exchange breaks the spec, the rules of HTTP, or a value that was sent before.

use std::ops::RangeInclusive;

use antigen_events::{ExpectationSource as Source, Finding, FindingKind as Kind, TestExchange};
use antigen_openapi::{Location, Operation, Spec};
use serde_json::Value;

use super::schema::{self, Side};
use super::{finding_at, operation_of};

pub struct Anomaly {
    pub finding: Finding,
    pub demand: Demand,
    /// The field of the request that makes it invalid.
    pub field: Option<String>,
}

/// What a test must assert, so that an anomaly makes it fail.
pub enum Demand {
    NoServerError,
    Status(RangeInclusive<u16>),
    Field(String),
}

/// The anomalies that the last exchange shows, the most serious first.
pub fn in_last(spec: &Spec, exchanges: &[TestExchange]) -> Vec<Anomaly> {
    let Some((last, earlier)) = exchanges.split_last() else { return Vec::new() };
    let (Some(operation), Some(status)) = (operation_of(spec, last), last.status) else { return Vec::new() };
    let here = |kind, source, cause: String, demand| anomaly(finding_at(earlier, last), kind, source, cause, demand);
    if status == 500 || status > 500 && !lists(operation, status) {
        let mut error = here(Kind::ServerError, Source::Http, format!("answers {status}"), Demand::NoServerError);
        // Nothing shows that two operations crash for one reason.
        error.finding.cause.clone_from(&error.finding.summary);
        return vec![error];
    }
    if !last.succeeded() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let needs_credentials = !operation.credentials.is_empty() && (operation.method != "GET" || lists(operation, 401));
    if needs_credentials && !last.has_credentials {
        let cause = "answers a request without credentials".to_owned();
        found.push(here(Kind::MissingAuthentication, Source::Spec, cause, Demand::Status(401..=403)));
    }
    found.extend(lost_writes(spec, operation, exchanges));
    found.extend(survivor(exchanges));
    for name in ignored_filters(operation, last) {
        found.push(here(
            Kind::IgnoredParameter,
            Source::SentValue,
            format!("ignores the filter {name}"),
            Demand::Field(name),
        ));
    }
    let body = spec.shape(operation.body.as_ref().and_then(|body| body.schema));
    for (field, wording) in schema::violations(spec, &body, &last.sent, Side::Request) {
        let cause = format!("accepts a request in which {field} {wording}");
        let accepted = here(Kind::AcceptsInvalidInput, Source::Spec, cause, Demand::Status(400..=499));
        found.push(Anomaly { field: Some(field), ..accepted });
    }
    for (field, wording) in schema::violations(spec, &spec.response_shape(operation, status), &last.reply, Side::Reply)
    {
        let cause = format!("gives a reply in which {field} {wording}");
        found.push(here(Kind::SchemaMismatch, Source::Spec, cause, Demand::Field(field)));
    }
    let listed = operation.success_status();
    if operation.response(status).is_none() && lists(operation, listed) {
        let cause = format!("answers {status} where the spec says {listed}");
        found.push(here(Kind::UnlistedStatus, Source::Spec, cause, Demand::Status(listed..=listed)));
    }
    found
}

fn anomaly(at: Finding, kind: Kind, source: Source, cause: String, demand: Demand) -> Anomaly {
    let summary = format!("{} {cause}", at.operation);
    Anomaly { finding: Finding { kind, source, summary, cause, ..at }, demand, field: None }
}

fn lists(operation: &Operation, status: u16) -> bool {
    operation.responses.iter().any(|response| response.status == status.to_string())
}

/// The fields that the last write set, and that the last reply shows as they were before or as empty. A field that
/// holds some third value may have been trimmed or computed, so it proves nothing.
fn lost_writes(spec: &Spec, reader: &Operation, exchanges: &[TestExchange]) -> Vec<Anomaly> {
    let Some((index, write)) = last_write(exchanges) else { return Vec::new() };
    let (read, before) = (&exchanges[exchanges.len() - 1], &exchanges[..index]);
    let is_of_the_thing =
        |it: &TestExchange| it.path == write.path && write.method() != "POST" || made(it, &write.path);
    let is_read_back = index + 1 == exchanges.len() || is_of_the_thing(read) || made(write, &read.path);
    let (Some(writer), Some(sent), true) = (operation_of(spec, write), write.sent.as_object(), is_read_back) else {
        return Vec::new();
    };
    let body = spec.shape(writer.body.as_ref().and_then(|body| body.schema));
    let readable = spec.response_shape(reader, read.status.unwrap_or_default()).declared_keys();
    let earlier = before.iter().rfind(|it| it.succeeded() && write.method() != "POST" && is_of_the_thing(it));
    let is_lost = |(key, value): &(&String, &Value)| {
        let now = &read.reply[*key];
        let is_untouched = now.is_null()
            || earlier.is_some_and(|it| it.reply[*key] == *now)
            || body.member(key).default_value() == Some(now);
        body.writable_keys().contains(&key.as_str())
            && readable.contains(&key.as_str())
            && read.reply.is_object()
            && !schema::is_same(value, now)
            && is_untouched
    };
    let lost = |(key, _): (&String, _)| {
        let cause = format!("does not store {key}");
        anomaly(finding_at(before, write), Kind::LostWrite, Source::SentValue, cause, Demand::Field(key.clone()))
    };
    sent.iter().filter(is_lost).map(lost).collect()
}

/// A thing that reads the same after its deletion. One that reads differently may be marked as deleted.
fn survivor(exchanges: &[TestExchange]) -> Option<Anomaly> {
    let ((index, delete), read) = (last_write(exchanges)?, exchanges.last()?);
    let before = exchanges[..index].iter().rfind(|it| it.path == read.path || made(it, &read.path))?;
    let is_unchanged = before.reply.as_object()?.iter().all(|(key, value)| read.reply[key] == *value);
    (delete.method() == "DELETE" && read.method() == "GET" && read.path == delete.path && is_unchanged).then(|| {
        let (at, cause) = (finding_at(&exchanges[..index], delete), "leaves the resource in place".to_owned());
        anomaly(at, Kind::SurvivesDelete, Source::Http, cause, Demand::Status(404..=410))
    })
}

/// The query parameters that a listed item contradicts in its field of the same name.
fn ignored_filters(operation: &Operation, list: &TestExchange) -> Vec<String> {
    let in_page = || list.reply.as_object()?.values().find_map(Value::as_array);
    let items = list.reply.as_array().or_else(in_page).into_iter().flatten();
    let is_ignored = |(name, wanted): &&(String, String)| {
        // A text filter may match a part, or any one of several values.
        let differs = |text: &str| {
            let (text, wanted) = (text.to_lowercase(), wanted.to_lowercase());
            !text.contains(&wanted) && !wanted.contains(&text)
        };
        operation.parameter(Location::Query, name).is_some()
            && list.query.iter().filter(|(other, _)| other == name).count() == 1
            && items.clone().any(|item| match &item[name] {
                Value::String(text) => differs(text),
                value @ (Value::Bool(_) | Value::Number(_)) => differs(&value.to_string()),
                _ => false,
            })
    };
    list.query.iter().filter(is_ignored).map(|(name, _)| name.clone()).collect()
}

/// The last request that may change something, if it succeeded. A 202 promises the change for later.
fn last_write(exchanges: &[TestExchange]) -> Option<(usize, &TestExchange)> {
    let write = exchanges.iter().enumerate().rfind(|(_, it)| it.method() != "GET");
    write.filter(|(_, it)| it.succeeded() && it.status != Some(202))
}

/// Whether `create` made the thing at `path`.
fn made(create: &TestExchange, path: &str) -> bool {
    let id = path.strip_prefix(create.path.trim_end_matches('/')).map(|rest| rest.trim_matches('/'));
    let mut values = create.reply.as_object().into_iter().flat_map(|members| members.values());
    create.method() == "POST" && id.is_some_and(|id| values.any(|it| it.to_string().trim_matches('"') == id))
}
