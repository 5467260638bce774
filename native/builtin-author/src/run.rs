//! The exchanges of one test, and the values that a recipe takes in them.

use std::sync::Arc;

use serde_json::Value;
use time::format_description::well_known::Rfc3339;
use time::{Duration, OffsetDateTime};

use crate::call::{Alphabet, Expr, FILE_CONTENT, Link, Members, OperationId, Part};
use crate::value::{Key, plain_text, value_at};
use crate::words;

#[derive(Debug, Clone, Default)]
pub struct Exchange {
    pub operation: OperationId,
    /// The path's parameters, by name.
    pub path: Value,
    pub sent: Value,
    /// 0 where no reply came.
    pub status: u16,
    /// The reply's, by their names in lower case.
    pub headers: Value,
    /// The last segment of the reply's `Location`.
    pub located: Value,
    /// The reply, where it is JSON.
    pub reply: Option<Value>,
    /// The fields that the spec keeps out of replies, which were taken out of this one.
    pub leaked: Vec<Vec<Key>>,
    /// The reply as it came, or why none did.
    pub text: String,
    /// By the server's clock, where it tells.
    pub time: Option<OffsetDateTime>,
    /// The request as a shell command, with variables for its credentials.
    pub curl: String,
}

/// The exchanges of one test, so far.
#[derive(Debug, Clone, Default)]
pub struct Run {
    pub exchanges: Vec<Arc<Exchange>>,
    /// The random texts that it made up.
    pub fresh: Vec<String>,
    /// Takes the place of the token that its own login gave.
    pub token: Option<Value>,
}

impl Exchange {
    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn part(&self, part: Part) -> &Value {
        match part {
            Part::Reply => self.reply.as_ref().unwrap_or(&Value::Null),
            Part::Sent => &self.sent,
            Part::Path => &self.path,
            Part::Header => &self.headers,
            Part::Location => &self.located,
        }
    }

    /// Whether it has no body, or one that is labelled as JSON.
    pub fn is_labelled_json(&self) -> bool {
        self.text.is_empty() || self.headers["content-type"].as_str().is_some_and(antigen_openapi::is_json)
    }
}

impl Run {
    pub fn success(&self, operation: OperationId) -> Option<&Exchange> {
        self.exchanges.iter().map(Arc::as_ref).find(|exchange| exchange.operation == operation && exchange.succeeded())
    }

    pub fn resolve(&self, link: &Link) -> Option<&Value> {
        value_at(self.success(link.operation)?.part(link.part), &link.keys).filter(|value| !value.is_null())
    }

    /// Whether no other test's data can hold this value.
    pub fn is_distinctive(&self, value: &Value) -> bool {
        value.as_str().is_some_and(words::is_uuid) || self.is_fresh(value)
    }

    /// Whether it holds a random text of this run that is too long to turn up by chance.
    pub fn is_fresh(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|text| self.fresh.iter().any(|fresh| fresh.len() >= 8 && text.contains(fresh)))
    }

    /// None where a link leads to nothing.
    pub fn evaluate(&mut self, expr: &Expr) -> Option<Value> {
        Some(match expr {
            Expr::Literal(value) | Expr::Given(value, _) => value.clone(),
            Expr::Unique(unique) => {
                let middle = unique.alphabet.draw(unique.length);
                self.fresh.push(middle.clone());
                unique.around(&middle).into()
            }
            Expr::Uuid => {
                let hex = |length| Alphabet::Hex.draw(length);
                format!("{}-{}-4{}-8{}-{}", hex(8), hex(4), hex(3), hex(3), hex(12)).into()
            }
            Expr::HoursFromNow(hours) => from_now(Duration::hours(*hours))?.into(),
            Expr::DaysFromNow(days) => from_now(Duration::days(*days))?[..10].into(),
            Expr::File => FILE_CONTENT.into(),
            Expr::Link(link) => self.resolve(link)?.clone(),
            Expr::Object(members) => self.evaluate_members(members)?,
            Expr::List(items) => items.iter().map(|item| self.evaluate(item)).collect::<Option<_>>()?,
            Expr::Copies(count, item) => vec![self.evaluate(item)?; *count].into(),
            Expr::Joined(separator, items) => {
                let texts = items.iter().map(|item| Some(plain_text(&self.evaluate(item)?)));
                texts.collect::<Option<Vec<_>>>()?.join(&separator.to_string()).into()
            }
        })
    }

    pub fn evaluate_members(&mut self, members: &Members) -> Option<Value> {
        members.iter().map(|(key, value)| Some((key.clone(), self.evaluate(value)?))).collect()
    }
}

fn from_now(offset: Duration) -> Option<String> {
    (OffsetDateTime::now_utc() + offset).replace_nanosecond(0).ok()?.format(&Rfc3339).ok()
}
