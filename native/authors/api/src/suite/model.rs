//! A suite in no language: its tests and steps as statements, which a renderer spells.

use std::collections::BTreeMap;

use antigen_api_client::Setting;
use antigen_openapi::JsonType;
use serde_json::Value;

use crate::samples::SampleFile;
use crate::scenario::Status;
use crate::value::Key;

#[derive(Default)]
pub struct SuiteModel {
    /// By the name of their file.
    pub tests: BTreeMap<String, Vec<Test>>,
    /// The set-up that tests share.
    pub steps: Vec<Function>,
    pub bodies: Vec<Function>,
    /// JSON Schemas, by name.
    pub schemas: BTreeMap<String, Value>,
    /// Whether some call answers 202.
    pub has_waits: bool,
}

pub struct Test {
    pub name: String,
    /// The bug for which it is disabled.
    pub bug: Option<String>,
    pub needs_disposable_server: bool,
    pub runs_alone: bool,
    pub statements: Vec<Statement>,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<(Kind, String)>,
    pub result: Option<Kind>,
    pub runs_before_each_test: bool,
    pub statements: Vec<Statement>,
}

/// The type of a variable.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Response,
    Body,
    /// A part of a reply.
    Json,
    List,
    Scalar,
    User,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Statement {
    Blank,
    /// The variable is declared only if a later statement reads it.
    Let(Kind, String, Term),
    Do(Term),
    Return(Term),
    /// Sets or removes a field of the body in this variable.
    Edit(String, Edit),
    Assert(Term, Predicate),
    DeleteAfterTest(Request),
    /// Stops the test if this read finds something.
    AssumeAbsent(Request),
    RetryIfChanged(Vec<Statement>),
}

/// A field whose holder is there, and its new value.
pub type Edit = (Vec<Key>, Option<Term>);

/// An expression. A string that stands first in a variant is the variable of a response, unless it says otherwise.
#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    Literal(Value),
    Setting(Setting),
    File(&'static SampleFile),
    CurrentETag,
    Variable(String),
    /// The parsed body, and whether it is labelled as JSON.
    Body(String, bool),
    Sent(String),
    Text(String),
    Header(String, String),
    PathValue(String, String),
    PathOf(String),
    Field(Box<Term>, Vec<Key>),
    /// The same, where the field or its holder may be missing.
    OptionalField(Box<Term>, Vec<Key>),
    /// A field of each entry of the list at a field.
    Each(Box<Term>, Vec<Key>, Vec<Key>),
    /// A field, as an argument of a helper.
    Keys(Vec<Key>),
    /// Texts, one after the other.
    Concat(Vec<Term>),
    AsText(Box<Term>),
    AsInteger(Box<Term>),
    AsNumber(Box<Term>),
    AsJsonText(Box<Term>),
    /// A text less its first character, and whether in upper case.
    Rest(Box<Term>, bool),
    Object(Vec<(String, Term)>),
    List(Vec<Term>),
    Copies(usize, Box<Term>),
    Joined(char, Vec<Term>),
    Changed(Box<Term>, Vec<Edit>),
    /// A function of the templates, by its name in camelCase.
    Helper(&'static str, Vec<Term>),
    /// The same, for a method of the test's client.
    Client(&'static str, Vec<Term>),
    /// By their own names.
    Step(String, Vec<Term>),
    SharedBody(String, Vec<Term>),
    Request(Box<Request>),
    /// A function with this parameter, or with none.
    Lambda(Option<String>, Box<Term>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub method: String,
    /// A path's template, or a whole URL.
    pub address: Term,
    pub path: Vec<(String, Term)>,
    /// A name may come more than once.
    pub query: Vec<(String, Term)>,
    /// A variable that holds more of the query.
    pub more_query: Option<String>,
    pub headers: Vec<(String, Term)>,
    pub sender: Sender,
    pub content: Option<Content>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Sender {
    CurrentUser,
    Nobody,
    Other(Term),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Content {
    pub value: Term,
    pub media_type: String,
    pub encoding: Encoding,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Encoding {
    Json,
    Form,
    /// With the plain fields that are sent as JSON.
    Multipart(Vec<String>),
    Xml,
    /// A text or a file.
    Raw,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Predicate {
    /// Of a response's variable.
    HasStatus(Status),
    MatchesSchema(String),
    Equals(Term),
    /// The same, for a number that may have a fraction.
    EqualsDecimal(Term),
    /// The fields that both have are equal, apart from these. Times and the order of lists may differ.
    IsEquivalent(Term, Vec<String>),
    EndsWith(Term),
    Mentions(String),
    HasSize(usize),
    /// Neither missing, null nor empty. With its type, if that is known.
    IsFilled(Option<JsonType>),
    IsNotNull,
    IsBlank,
    HasKey(String),
    LacksKey(String),
    IsAtLeast(i64),
    /// A time close to that of this response.
    IsRecent(String),
    /// The rest are of a list.
    IsDistinct,
    HasOneFilled,
    Contains(Vec<Term>),
    ContainsOnly(Term),
    Lacks(Term),
    HasInOrder(Vec<Term>),
    /// The items of these lists, one after the other.
    ConsistsOf(Vec<Term>),
}

impl Term {
    pub fn text(text: &str) -> Self {
        Self::Literal(text.into())
    }

    #[must_use]
    pub fn at(self, keys: &[Key]) -> Self {
        let Some(index) = keys.iter().rposition(|key| matches!(key, Key::FirstWith(..))) else {
            return match self {
                _ if keys.is_empty() => self,
                Self::Field(holder, earlier) => Self::Field(holder, [&earlier, keys].concat()),
                _ => Self::Field(Box::new(self), keys.to_vec()),
            };
        };
        let Key::FirstWith(names, text) = &keys[index] else { return self };
        let names = names.iter().map(|name| Key::name(name)).collect();
        self.at(&keys[..index]).entry_with(names, Self::text(text)).at(&keys[index + 1..])
    }

    /// The first entry of this list that has `id` at `keys`.
    #[must_use]
    pub fn entry_with(self, keys: Vec<Key>, id: Self) -> Self {
        Self::Helper("findEntry", vec![self, Self::Keys(keys), id])
    }

    #[must_use]
    pub fn optional(self) -> Self {
        match self {
            Self::Field(holder, keys) => Self::OptionalField(holder, keys),
            Self::Header(..) => Self::OptionalField(Box::new(self), Vec::new()),
            _ => self,
        }
    }

    pub fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts: Vec<Self> =
            parts.into_iter().filter(|it| !matches!(it, Self::Literal(text) if text == "")).collect();
        if parts.len() == 1 { parts.remove(0) } else { Self::Concat(parts) }
    }
}

impl Content {
    /// Its media type, where a client would not choose that by itself.
    pub fn label(&self) -> Option<&str> {
        let is_usual = matches!(self.encoding, Encoding::Form | Encoding::Multipart(_))
            || self.encoding == Encoding::Json && self.media_type == "application/json";
        (!is_usual).then_some(&self.media_type)
    }
}

impl Request {
    pub fn to(method: &str, address: Term) -> Self {
        let (path, query, more_query, headers, content) = Default::default();
        Self {
            method: method.to_owned(),
            address,
            path,
            query,
            more_query,
            headers,
            sender: Sender::CurrentUser,
            content,
        }
    }
}
