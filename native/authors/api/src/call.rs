//! A request as a template. Exploring evaluates it and the suite spells it, so both send the same thing.

use antigen_api_client::Setting;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::samples::SampleFile;
use crate::value::Key;

/// An index into the spec's operations.
pub type OperationId = usize;
pub type Members = Vec<(String, Expr)>;

/// Fewer random characters than this can repeat, and are hard to recognise in a reply.
pub const MIN_RANDOM: usize = 8;
/// They fit a signed number of 32 bits.
pub const UNUSED_IDS: std::ops::Range<i32> = 1_000_000_000..2_000_000_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub operation: OperationId,
    /// In the order of the path's template.
    pub path: Members,
    /// A name may come more than once.
    pub query: Members,
    pub headers: Members,
    pub cookies: Members,
    pub body: Option<Expr>,
    /// Calls that must come first although this one takes no value from them: a login, a payment before shipping.
    pub after: Vec<OperationId>,
    /// What the calls of its set-up must send beyond their templates.
    pub earlier_fields: Vec<EarlierField>,
    /// A call of the set-up that is made once more at its end, so that there are two things to page through.
    pub again: Option<OperationId>,
    pub actor: Actor,
    /// Whether it may be sent only because of `allow` or `disposable`.
    pub is_permitted: bool,
    /// Whether it may change what other tests have made.
    pub runs_alone: bool,
}

/// Puts a value into the valid body, or with none, leaves the field out.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub keys: Vec<Key>,
    pub value: Option<Expr>,
}

/// An optional field of one call, without which a later call fails.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EarlierField {
    pub operation: OperationId,
    pub key: String,
    pub value: Expr,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Actor {
    /// Who made the set-up.
    #[default]
    Owner,
    Nobody,
    /// Another user.
    Stranger,
    /// The user at this position of antigen.yml, for this one call.
    User(usize),
    /// The owner, with a token that has been altered.
    Forger,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    /// A string, number or boolean.
    Literal(Value),
    /// From antigen.yml. With a setting, tests read it from there.
    Given(Value, #[serde(skip)] Option<Setting>),
    Unique(Unique),
    /// The same text in each field of one object that has it, as a password and its confirmation do.
    Repeated(Unique),
    Uuid,
    /// A random number that is too large to be the id of anything.
    UnusedId,
    HoursFromNow(i64),
    DaysFromNow(i64),
    File(&'static SampleFile),
    /// What a read of the call's own address gives as its `ETag`, just before the call.
    CurrentETag,
    Link(Link),
    At(Source),
    /// A parameter of the URL that is there.
    InUrl(Source, String),
    /// The text that is there, less its first character.
    PartOf {
        whole: Source,
        in_upper_case: bool,
    },
    Object(Members),
    List(Vec<Expr>),
    Copies(usize, Box<Expr>),
    /// A parameter's elements, with a separator that is not escaped.
    Joined(char, Vec<Expr>),
    /// One text of these parts, which may be numbers.
    Text(Vec<Expr>),
}

/// Text with a random middle.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unique {
    pub prefix: String,
    pub alphabet: Alphabet,
    pub length: usize,
    pub suffix: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Alphabet {
    Hex,
    Lower,
    Upper,
    Digits,
}

/// A value from an earlier exchange of the same test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub operation: OperationId,
    pub part: Part,
    pub keys: Vec<Key>,
    /// Whether it names something that the test made.
    pub owned: bool,
    /// Whether the operation is called twice, and this is of the second call: a merge takes two things of one kind.
    #[serde(default)]
    pub is_second: bool,
}

/// One call of a set-up: its operation, and whether it is the second call of that.
pub type SetUpCall = (OperationId, bool);

/// A value of the exchange at this position of the run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub position: usize,
    pub part: Part,
    pub keys: Vec<Key>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Reply,
    Sent,
    Path,
    Header,
    /// The last segment of the `Location` header.
    Location,
    /// Of each field of the reply that holds a thing's address, the last segment.
    Address,
    /// A reply that is no JSON, and nothing but an id.
    Text,
    /// The id that the list of such things shows for the new one, where the reply has none.
    ListedId,
}

impl Call {
    pub fn links(&self) -> Vec<&Link> {
        let parameters =
            self.path.iter().chain(&self.query).chain(&self.headers).chain(&self.cookies).map(|(_, value)| value);
        parameters.chain(&self.body).flat_map(Expr::links).collect()
    }

    /// The values of its parameters and its body, with objects and lists taken apart.
    pub fn scalars_mut(&mut self) -> Vec<&mut Expr> {
        let parameters = [&mut self.path, &mut self.query, &mut self.headers, &mut self.cookies].into_iter().flatten();
        let earlier = self.earlier_fields.iter_mut().map(|field| &mut field.value);
        parameters.map(|(_, value)| value).chain(&mut self.body).chain(earlier).flat_map(Expr::scalars_mut).collect()
    }

    /// The parameters of its path and its query, and the fields of its body.
    pub fn inputs_mut(&mut self) -> impl Iterator<Item = &mut (String, Expr)> {
        let in_body = match &mut self.body {
            Some(Expr::Object(members)) => &mut members[..],
            _ => &mut [],
        };
        self.path.iter_mut().chain(&mut self.query).chain(in_body)
    }

    /// The call with one more call at the end of its set-up.
    pub fn preceded_by(&self, earlier: OperationId) -> Self {
        Self { after: [&self.after[..], &[earlier]].concat(), ..self.clone() }
    }

    /// The call with these changes to its body.
    pub fn changed(&self, changes: &[Change]) -> Self {
        let mut call = self.clone();
        changes.iter().for_each(|change| call.body.iter_mut().for_each(|body| change.apply(body)));
        call
    }

    pub fn asks_for_etag(&self) -> bool {
        self.headers.iter().any(|(_, value)| *value == Expr::CurrentETag)
    }

    /// The call that made what this one's path points at.
    pub fn target(&self) -> Option<OperationId> {
        self.path.iter().rev().flat_map(|(_, value)| value.links()).find(|link| link.owned).map(|link| link.operation)
    }
}

impl Link {
    pub fn source(&self) -> SetUpCall {
        (self.operation, self.is_second)
    }

    /// The same value of a second thing of its kind.
    pub fn of_second(&self) -> Expr {
        Expr::Link(Self { is_second: true, ..self.clone() })
    }
}

impl Change {
    pub fn apply(&self, body: &mut Expr) {
        change(body, &self.keys, self.value.as_ref());
    }
}

fn change(holder: &mut Expr, keys: &[Key], new: Option<&Expr>) {
    match (holder, keys, new) {
        (value, [], Some(new)) => *value = new.clone(),
        (Expr::Object(members), [Key::Name(name)], None) => members.retain(|(key, _)| key != name),
        (Expr::Object(members), [Key::Name(name), rest @ ..], _) => {
            if new.is_some() && members.iter().all(|(key, _)| key != name) {
                members.push((name.clone(), Expr::Object(Vec::new())));
            }
            members.iter_mut().filter(|(key, _)| key == name).for_each(|(_, member)| change(member, rest, new));
        }
        (Expr::List(items), [Key::First, rest @ ..], _) => {
            items.iter_mut().take(1).for_each(|it| change(it, rest, new))
        }
        _ => {}
    }
}

impl EarlierField {
    pub fn change(&self) -> Change {
        Change { keys: vec![Key::name(&self.key)], value: Some(self.value.clone()) }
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
            Self::List(items) | Self::Joined(_, items) | Self::Text(items) => items.iter().all(Self::is_repeatable),
            _ => !self.is_fresh(),
        }
    }

    pub fn links(&self) -> Vec<&Link> {
        match self {
            Self::Link(link) => vec![link],
            Self::Object(members) => members.iter().flat_map(|(_, value)| value.links()).collect(),
            Self::List(items) | Self::Joined(_, items) | Self::Text(items) => {
                items.iter().flat_map(Self::links).collect()
            }
            Self::Copies(_, item) => item.links(),
            _ => Vec::new(),
        }
    }

    pub fn scalars_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Object(members) => members.iter_mut().flat_map(|(_, value)| value.scalars_mut()).collect(),
            Self::List(items) | Self::Joined(_, items) | Self::Text(items) => {
                items.iter_mut().flat_map(Self::scalars_mut).collect()
            }
            Self::Copies(_, item) => item.scalars_mut(),
            _ => vec![self],
        }
    }

    pub fn members(&self) -> &[(String, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn at(&self, keys: &[Key]) -> Option<&Self> {
        keys.iter().try_fold(self, |holder, key| match (holder, key) {
            (Self::List(items), Key::First) => items.first(),
            _ => holder.members().iter().find(|(name, _)| Some(name.as_str()) == key.as_name()).map(|(_, it)| it),
        })
    }

    /// The text that several fields of a body share.
    pub fn repeated(&self) -> Option<&Unique> {
        match self {
            Self::Repeated(unique) => Some(unique),
            Self::List(items) => items.iter().find_map(Self::repeated),
            _ => self.members().iter().find_map(|(_, value)| value.repeated()),
        }
    }

    /// Whether it is a path with an earlier call's value in it.
    pub fn is_address(&self) -> bool {
        let Self::Text(parts) = self else { return false };
        matches!(&parts[..], [Self::Literal(Value::String(start)), Self::Link(_), ..] if start.starts_with('/'))
    }

    pub fn is_fresh(&self) -> bool {
        match self {
            Self::Text(parts) => parts.iter().all(|part| matches!(part, Self::Unique(_))),
            _ => matches!(self, Self::Unique(_) | Self::Repeated(_) | Self::Uuid | Self::UnusedId),
        }
    }
}

impl Unique {
    /// 48 bits: no two tests meet by chance.
    pub const LENGTH: usize = 12;

    pub fn new(prefix: &str, suffix: &str) -> Self {
        Self { prefix: prefix.to_owned(), alphabet: Alphabet::Hex, length: Self::LENGTH, suffix: suffix.to_owned() }
    }

    /// Letters alone.
    pub fn of_length(length: usize) -> Self {
        Self { alphabet: Alphabet::Lower, length, ..Self::new("", "") }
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

    pub fn draw(self, length: usize) -> String {
        let letters = self.letters().as_bytes();
        (0..length).map(|_| char::from(letters[fastrand::usize(..letters.len())])).collect()
    }
}
