//! A request as a recipe. Exploring evaluates it and the Java writer spells it, so both send the same thing.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;

use crate::words;

/// An index into the spec's operations.
pub type OperationId = usize;
pub type Members = Vec<(String, Expr)>;

/// The text of every uploaded file.
pub const FILE_CONTENT: &str = "Sample content";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Call {
    pub operation: OperationId,
    /// In the order of the path's template.
    pub path: Members,
    pub query: Members,
    pub headers: Members,
    pub body: Option<Expr>,
    /// Calls that must come first although this one takes no value from them: a login, a payment before shipping.
    pub after: Vec<OperationId>,
    /// The call whose product this one's reply lists.
    pub lists: Option<OperationId>,
    pub anonymous: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Expr {
    /// A string, number or boolean.
    Literal(Value),
    Unique(Unique),
    Uuid,
    HoursFromNow(i64),
    DaysFromNow(i64),
    File,
    Link(Link),
    Object(Members),
    List(Vec<Expr>),
}

/// Text with a random middle.
#[derive(Debug, Clone, PartialEq)]
pub struct Unique {
    pub prefix: String,
    pub alphabet: Alphabet,
    pub length: usize,
    pub suffix: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Alphabet {
    Hex,
    Lower,
    Upper,
    Digits,
}

/// A value from an earlier exchange of the same test.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub operation: OperationId,
    pub part: Part,
    pub keys: Vec<Key>,
    /// Whether it names something that the test made.
    pub owned: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part {
    Reply,
    Sent,
    Path,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Key {
    Name(String),
    First,
}

#[derive(Debug, Clone, Default)]
pub struct Exchange {
    pub operation: OperationId,
    /// The path's parameters, by name.
    pub path: Value,
    pub sent: Value,
    /// 0 where no reply came.
    pub status: u16,
    /// The reply, where it is JSON.
    pub reply: Option<Value>,
    /// The reply as it came, or why none did.
    pub text: String,
    /// The request as a shell command, without credentials.
    pub curl: String,
}

/// The exchanges of one test, so far.
#[derive(Debug, Clone, Default)]
pub struct Run {
    pub exchanges: Vec<Exchange>,
    /// The random texts that it made up.
    pub fresh: Vec<String>,
}

impl Call {
    pub fn links(&self) -> Vec<&Link> {
        let parameters = self.path.iter().chain(&self.query).chain(&self.headers).map(|(_, value)| value);
        parameters.chain(&self.body).flat_map(Expr::links).collect()
    }

    /// The call that made what this one's path points at.
    pub fn target(&self) -> Option<OperationId> {
        self.path.iter().rev().flat_map(|(_, value)| value.links()).find(|link| link.owned).map(|link| link.operation)
    }
}

impl Expr {
    pub fn text(text: &str) -> Self {
        Self::Literal(text.into())
    }

    /// `value` as it is, less its nulls.
    pub fn of(value: &Value) -> Self {
        let is_set = |value: &&Value| !value.is_null();
        match value {
            Value::Object(members) => Self::Object(
                members
                    .iter()
                    .filter(|(_, value)| is_set(value))
                    .map(|(key, value)| (key.clone(), Self::of(value)))
                    .collect(),
            ),
            Value::Array(items) => Self::List(items.iter().filter(is_set).map(Self::of).collect()),
            _ => Self::Literal(value.clone()),
        }
    }

    /// Whether it gives the same value each time that it is evaluated in a test.
    pub fn is_repeatable(&self) -> bool {
        match self {
            Self::Object(members) => members.iter().all(|(_, value)| value.is_repeatable()),
            Self::List(items) => items.iter().all(Self::is_repeatable),
            _ => !self.is_fresh(),
        }
    }

    pub fn links(&self) -> Vec<&Link> {
        match self {
            Self::Link(link) => vec![link],
            Self::Object(members) => members.iter().flat_map(|(_, value)| value.links()).collect(),
            Self::List(items) => items.iter().flat_map(Self::links).collect(),
            _ => Vec::new(),
        }
    }

    pub fn is_fresh(&self) -> bool {
        matches!(self, Self::Unique(_) | Self::Uuid)
    }
}

impl Unique {
    /// 48 bits: no two tests meet by chance.
    pub const LENGTH: usize = 12;

    pub fn new(prefix: &str, suffix: &str) -> Self {
        Self { prefix: prefix.to_owned(), alphabet: Alphabet::Hex, length: Self::LENGTH, suffix: suffix.to_owned() }
    }

    pub fn around(&self, middle: &str) -> String {
        format!("{}{middle}{}", self.prefix, self.suffix)
    }
}

impl Alphabet {
    pub const ALL: [Self; 4] = [Self::Hex, Self::Lower, Self::Upper, Self::Digits];

    pub fn letters(self) -> &'static str {
        match self {
            Self::Hex => "0123456789abcdef",
            Self::Lower => "abcdefghijklmnopqrstuvwxyz",
            Self::Upper => "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
            Self::Digits => "123456789",
        }
    }

    fn draw(self, length: usize) -> String {
        let letters = self.letters().as_bytes();
        (0..length).map(|_| char::from(letters[fastrand::usize(..letters.len())])).collect()
    }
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
        }
    }
}

impl Run {
    pub fn success(&self, operation: OperationId) -> Option<&Exchange> {
        self.exchanges.iter().find(|exchange| exchange.operation == operation && exchange.succeeded())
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
            Expr::Literal(value) => value.clone(),
            Expr::Unique(unique) => {
                let middle = unique.alphabet.draw(unique.length);
                self.fresh.push(middle.clone());
                unique.around(&middle).into()
            }
            Expr::Uuid => {
                let hex = |length| Alphabet::Hex.draw(length);
                format!("{}-{}-4{}-8{}-{}", hex(8), hex(4), hex(3), hex(3), hex(12)).into()
            }
            Expr::HoursFromNow(hours) => timestamp(now() + hours * 3600).into(),
            Expr::DaysFromNow(days) => timestamp(now() + days * 86_400)[..10].into(),
            Expr::File => FILE_CONTENT.into(),
            Expr::Link(link) => self.resolve(link)?.clone(),
            Expr::Object(members) => self.evaluate_members(members)?,
            Expr::List(items) => items.iter().map(|item| self.evaluate(item)).collect::<Option<_>>()?,
        })
    }

    pub fn evaluate_members(&mut self, members: &Members) -> Option<Value> {
        members.iter().map(|(key, value)| Some((key.clone(), self.evaluate(value)?))).collect()
    }
}

pub fn value_at<'a>(value: &'a Value, keys: &[Key]) -> Option<&'a Value> {
    keys.iter().try_fold(value, |value, key| match key {
        Key::Name(name) => value.get(name),
        Key::First => value.get(0),
    })
}

/// The strings and numbers in `value`, shallowest first. Of a list, only the first element counts.
pub fn leaves(value: &Value, max_depth: usize) -> Vec<(Vec<Key>, &Value)> {
    let mut found = Vec::new();
    let mut waiting = std::collections::VecDeque::from([(Vec::new(), value)]);
    while let Some((keys, value)) = waiting.pop_front() {
        let below = |key| [&keys[..], &[key]].concat();
        match value {
            Value::Object(members) if keys.len() < max_depth => {
                waiting.extend(members.iter().map(|(name, member)| (below(Key::Name(name.clone())), member)));
            }
            Value::Array(items) if keys.len() < max_depth => {
                waiting.extend(items.first().map(|first| (below(Key::First), first)));
            }
            Value::String(text) if !text.is_empty() => found.push((keys, value)),
            Value::Number(_) => found.push((keys, value)),
            _ => {}
        }
    }
    found
}

pub fn last_name(keys: &[Key]) -> &str {
    keys.iter().rev().find_map(|key| if let Key::Name(name) = key { Some(&**name) } else { None }).unwrap_or_default()
}

/// A value as it stands in a URL, header or form.
pub fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs().cast_signed())
}

fn timestamp(unix_seconds: i64) -> String {
    let (mut day, second) = (unix_seconds / 86_400, unix_seconds % 86_400);
    let (mut year, mut month) = (1970, 1);
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let length = [31, 28 + i64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
        if day < length {
            break;
        }
        day -= length;
        (year, month) = (year + month / 12, month % 12 + 1);
    }
    format!("{year}-{month:02}-{:02}T{:02}:{:02}:{:02}Z", day + 1, second / 3600, second / 60 % 60, second % 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_follow_the_calendar() {
        assert_eq!([0, 1_709_251_199].map(timestamp), ["1970-01-01T00:00:00Z", "2024-02-29T23:59:59Z"]);
    }
}
