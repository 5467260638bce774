//! The exchanges of one test, and the values that a template takes in them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use antigen_api_client::reports_failure;
use antigen_ownership::{NewId, Reason, Refusal};
use serde_json::Value;
use time::format_description::well_known::Rfc3339;
use time::{Duration, OffsetDateTime};

use crate::call::{Alphabet, EarlierField, Expr, Link, Members, OperationId, Part, Source, UNUSED_IDS};
use crate::value::{Key, last_name, leaves, plain_text, value_at};
use crate::words;

/// Sent where there is nothing to read an `ETag` from.
const NO_ETAG: &str = "\"none\"";
const MAX_ID_DEPTH: usize = 6;

#[derive(Debug, Clone, Default)]
pub struct Exchange {
    pub operation: OperationId,
    /// The path's parameters, by name.
    pub path: Value,
    /// The path with them filled in.
    pub address: String,
    /// The query's parameters, by name.
    pub query: Value,
    pub sent: Value,
    /// 0 where no reply came.
    pub status: u16,
    /// The reply's, by their names in lower case.
    pub headers: Value,
    /// The last segment of the reply's `Location`.
    pub located: Value,
    /// The reply, where it is no JSON and nothing but an id.
    pub bare_id: Value,
    /// The id of the thing that it made, where it took a read to find that out.
    pub new_id: Option<NewId>,
    /// Worked out from the reply when it is first asked for.
    pub ids_in_addresses: OnceLock<Value>,
    /// The reply, where it is JSON.
    pub reply: Option<Value>,
    /// The fields that the spec keeps out of replies, which were taken out of this one.
    pub leaked: Vec<Vec<Key>>,
    /// Where it stands for a list that was read page by page, those pages.
    pub pages: Vec<Arc<Exchange>>,
    /// The reply as it came, or why none did.
    pub text: String,
    /// By the server's clock, where it tells.
    pub time: Option<OffsetDateTime>,
    /// How long the server took.
    pub duration: std::time::Duration,
    /// The request as a shell command, with variables for its credentials.
    pub curl: String,
    /// Whether the server closed the connection without a reply, and went on serving.
    pub was_dropped: bool,
    /// Whether it is a 5xx from a server that fails many requests which used to work, and so says nothing of this one.
    pub met_failing_server: bool,
    /// Whether the server wanted its path with a slash at its end, or without the one that it had.
    pub was_redirected: bool,
    /// What the user can do about a status of 0, where the server did answer, or was not asked.
    pub remedy: Option<&'static str>,
    /// The field or parameter whose value an earlier reply lacked, so that it was not sent.
    pub lacking: Option<String>,
    /// Why it was not sent, or what it did to other people's data.
    pub refusal: Option<Refusal>,
    /// Whether it was meant to add a thing, and the thing in its reply may have been there before.
    pub is_unproven: bool,
    /// The key that must be read and found absent first: a field of the body, or if empty, the end of the path.
    pub absent_key: Option<String>,
}

/// For each operation, the position in a run of the exchange that links to it mean.
pub type Bindings = BTreeMap<OperationId, usize>;

/// The exchanges of one test, so far.
#[derive(Debug, Clone, Default)]
pub struct Run {
    pub exchanges: Vec<Arc<Exchange>>,
    /// The random texts that it made up.
    pub fresh: Vec<String>,
    /// What its set-up sent beyond the templates.
    pub earlier_fields: Vec<EarlierField>,
    /// Takes the place of the token that its own login gave.
    pub token: Option<Value>,
    /// Without these, a link means its operation's first success.
    pub bindings: Option<Bindings>,
}

impl Exchange {
    /// Those of one step of a test, in each of its runs.
    pub fn at(position: usize, runs: &[Run]) -> Vec<&Self> {
        runs.iter().filter_map(|run| Some(&**run.exchanges.get(position)?)).collect()
    }

    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.meaning())
    }

    /// The status, but 400 for a 2xx whose body says that the call failed, and for a 412 about a field.
    pub fn meaning(&self) -> u16 {
        let is_invalid =
            self.status == 412 && self.sent.is_object() && words::mentions(&self.text, "invalid validation");
        if self.is_refusal_in_body() || is_invalid { 400 } else { self.status }
    }

    /// Whether the rules of ownership kept it from being sent.
    pub fn was_withheld(&self) -> bool {
        self.refusal.as_ref().is_some_and(|it| !matches!(it.reason, Reason::DidHarm(_)))
    }

    pub fn is_refusal_in_body(&self) -> bool {
        (200..300).contains(&self.status) && self.reply.as_ref().is_some_and(reports_failure)
    }

    /// As the rules of ownership read it.
    pub fn described_reply(&self) -> antigen_ownership::Reply {
        let cookies = self.headers["set-cookie"].as_str().unwrap_or_default().split("; ");
        antigen_ownership::Reply {
            status: self.status,
            location: self.headers["location"].as_str().map(str::to_owned),
            cookies: cookies.filter_map(|cookie| Some(cookie.split_once('=')?.1.to_owned())).collect(),
            body: self.reply.as_ref().unwrap_or(&self.bare_id).clone(),
        }
    }

    pub fn part(&self, part: Part) -> &Value {
        match part {
            Part::Reply => self.reply.as_ref().unwrap_or(&Value::Null),
            Part::Sent => &self.sent,
            Part::Path => &self.path,
            Part::Header => &self.headers,
            Part::Location => &self.located,
            Part::Text => &self.bare_id,
            Part::ListedId => self.new_id.as_ref().and_then(|it| it.entry.as_ref()).map_or(&Value::Null, |it| &it.id),
            Part::Address => self.ids_in_addresses.get_or_init(|| ids_in_addresses("", self.part(Part::Reply))),
        }
    }

    /// Where a link finds `new_id`, and what it finds there.
    pub fn place_of_new_id(&self) -> Option<(Part, Vec<Key>, &Value)> {
        let NewId { text: id, entry: None, .. } = self.new_id.as_ref()? else {
            return Some((Part::ListedId, Vec::new(), self.part(Part::ListedId)));
        };
        let part = if self.reply.is_some() { Part::Reply } else { Part::Text };
        let places = leaves(self.part(part), MAX_ID_DEPTH).into_iter().filter(|(_, value)| plain_text(value) == *id);
        // A small number may also be a count or a code.
        let (keys, value) = places.min_by_key(|(keys, _)| !words::ends_in(last_name(keys), "id ids data"))?;
        Some((part, keys, value))
    }

    /// Whether it has no body, or one that is labelled as JSON.
    pub fn is_labelled_json(&self) -> bool {
        self.text.is_empty() || self.headers["content-type"].as_str().is_some_and(antigen_openapi::is_json)
    }
}

impl Run {
    pub fn success(&self, operation: OperationId) -> Option<&Exchange> {
        if let Some(bindings) = &self.bindings {
            return self.exchanges.get(*bindings.get(&operation)?).map(Arc::as_ref).filter(|it| it.succeeded());
        }
        self.successes(operation).next()
    }

    /// Bindings name one exchange for each operation, so a run that has them has no second.
    fn second_success(&self, operation: OperationId) -> Option<&Exchange> {
        self.successes(operation).nth(1).filter(|_| self.bindings.is_none())
    }

    pub fn successes(&self, operation: OperationId) -> impl Iterator<Item = &Exchange> {
        self.exchanges.iter().map(Arc::as_ref).filter(move |it| it.operation == operation && it.succeeded())
    }

    /// Forgets the exchanges from `length` on, and the earlier fields that only they sent.
    pub fn truncate(&mut self, length: usize) {
        self.exchanges.truncate(length);
        self.earlier_fields = self.fields_sent(&self.earlier_fields);
    }

    /// Those of `fields` whose step it has sent.
    pub fn fields_sent(&self, fields: &[EarlierField]) -> Vec<EarlierField> {
        let is_sent = |field: &&EarlierField| self.exchanges.iter().any(|it| it.operation == field.operation);
        fields.iter().filter(is_sent).cloned().collect()
    }

    fn at(&self, Source { position, part, keys }: &Source) -> Option<&Value> {
        value_at(self.exchanges.get(*position)?.part(*part), keys).filter(|value| !value.is_null())
    }

    pub fn resolve(&self, link: &Link) -> Option<&Value> {
        let source = if link.is_second { self.second_success(link.operation) } else { self.success(link.operation) };
        value_at(source?.part(link.part), &link.keys).filter(|value| !value.is_null())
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
            Expr::Unique(unique) | Expr::Repeated(unique) => {
                let middle = unique.alphabet.draw(unique.length);
                self.fresh.push(middle.clone());
                unique.around(&middle).into()
            }
            Expr::Uuid => {
                let hex = |length| Alphabet::Hex.draw(length);
                format!("{}-{}-4{}-8{}-{}", hex(8), hex(4), hex(3), hex(3), hex(12)).into()
            }
            Expr::UnusedId => fastrand::i32(UNUSED_IDS).into(),
            Expr::HoursFromNow(hours) => from_now(Duration::hours(*hours))?.into(),
            Expr::DaysFromNow(days) => from_now(Duration::days(*days))?[..10].into(),
            Expr::File(file) => file.value(),
            Expr::CurrentETag => NO_ETAG.into(),
            Expr::Link(link) => self.resolve(link)?.clone(),
            Expr::At(source) => self.at(source)?.clone(),
            Expr::PartOf { whole, in_upper_case } => {
                let part = self.at(whole)?.as_str()?.get(1..)?;
                if *in_upper_case { part.to_ascii_uppercase().into() } else { part.into() }
            }
            Expr::InUrl(source, name) => parameter_in(self.at(source)?.as_str()?, name)?.into(),
            Expr::Object(members) => self.evaluate_members(members)?,
            Expr::List(items) => items.iter().map(|item| self.evaluate(item)).collect::<Option<_>>()?,
            Expr::Copies(count, item) => vec![self.evaluate(item)?; *count].into(),
            Expr::Text(parts) => {
                parts.iter().map(|part| Some(plain_text(&self.evaluate(part)?))).collect::<Option<String>>()?.into()
            }
            Expr::Joined(separator, items) => {
                let texts = items.iter().map(|item| Some(plain_text(&self.evaluate(item)?)));
                texts.collect::<Option<Vec<_>>>()?.join(&separator.to_string()).into()
            }
        })
    }

    pub fn evaluate_members(&mut self, members: &Members) -> Option<Value> {
        let mut repeated = None;
        let member = |(key, expr): &(String, Expr)| {
            let value = self.evaluate(expr)?;
            let is_repeated = matches!(expr, Expr::Repeated(_));
            Some((key.clone(), if is_repeated { repeated.get_or_insert(value).clone() } else { value }))
        };
        members.iter().map(member).collect()
    }
}

/// As the generated `queryValue`. Of the URLs in a `Link` header, the next page's counts.
pub fn parameter_in(urls: &str, name: &str) -> Option<String> {
    let url = urls.split('<').find(|link| link.contains("rel=\"next\"")).unwrap_or(urls);
    let query = url.split_once('?')?.1.split('>').next()?;
    url::form_urlencoded::parse(query.as_bytes()).find(|(known, _)| known == name).map(|(_, value)| value.into_owned())
}

/// `value` with an id in the place of each address, and null in that of any other text or number.
fn ids_in_addresses(key: &str, value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().map(|(key, it)| (key.clone(), ids_in_addresses(key, it))).collect(),
        Value::Array(items) => items.iter().map(|item| ids_in_addresses(key, item)).collect(),
        _ => value.as_str().and_then(|text| words::id_in_address(key, text)).map(|(_, id)| id).into(),
    }
}

fn from_now(offset: Duration) -> Option<String> {
    (OffsetDateTime::now_utc() + offset).replace_nanosecond(0).ok()?.format(&Rfc3339).ok()
}
