//! An assertion on a reply, in no language. A judge says which one would catch a fault, and a language writes it.

use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    /// From the body to the values that are checked.
    pub path: Vec<PathStep>,
    pub condition: Condition,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PathStep {
    Key(String),
    /// Every key that is data, such as an id or a label's name.
    DataKeys,
    /// Every element of a list.
    Elements,
}

/// No condition holds a value from the server, since that may be secret or differ in each run.
#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    Status(u16),
    JsonContentType,
    HasKey(String),
    NotEmpty(ValueType),
    Is(ValueType),
    EqualsExpected,
    HasExpectedLength,
    OneOf(Vec<Value>),
    Matches(String),
    /// Each is an operator, such as `>=`, and its limit.
    Within {
        limits: Vec<(&'static str, f64)>,
        is_fraction: bool,
    },
    /// It has the invariant's name.
    Invariant(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Text,
    Number,
    Boolean,
    List,
    Object,
}

/// A string literal that JSON, Java, JavaScript, Python and Go all read.
pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// The values as literals, with commas between them.
pub fn listed(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}

/// `value` compared with each of the limits of [`Condition::Within`], joined by the language's word for "and".
pub fn comparisons(value: &str, limits: &[(&str, f64)], and: &str) -> String {
    limits.iter().map(|(sign, limit)| format!("{value} {sign} {limit}")).collect::<Vec<_>>().join(and)
}

impl Check {
    /// For a language that loops over lists. `member` gives the code for an object's member, and `values` that for all
    /// its members. Returns each loop as its variable and what it goes through, and then the code for the value.
    pub fn loops(
        &self,
        body: &str,
        member: impl Fn(&str, &str) -> String,
        values: impl Fn(&str) -> String,
    ) -> (Vec<(String, String)>, String) {
        let (mut value, mut loops) = (body.to_owned(), Vec::new());
        for step in &self.path {
            let source = match step {
                PathStep::Key(key) => {
                    value = member(&value, key);
                    continue;
                }
                PathStep::DataKeys => values(&value),
                PathStep::Elements => value,
            };
            value = if loops.is_empty() { "item".to_owned() } else { format!("item{}", loops.len() + 1) };
            loops.push((value.clone(), source));
        }
        (loops, value)
    }
}
