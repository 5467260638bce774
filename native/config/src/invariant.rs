//! The user's rules about replies, in the language that MetaTest had.

use antigen_base::Result;
use serde_json::Value as Json;

use crate::reader::Field;
use crate::waiver::parse_operation;
use antigen_base::yaml::Value;

/// MetaTest took a `quantifier` and did nothing with it.
const OTHER_KEYS: [&str; 6] = ["name", "description", "quantifier", "field", "if", "then"];

#[derive(Debug, Clone, PartialEq)]
pub struct Invariant {
    pub name: String,
    /// In capitals, or `*`.
    pub method: String,
    pub path: String,
    pub condition: Option<Rule>,
    pub rule: Rule,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    /// Keys joined by dots. A list on the way is crossed.
    pub field: String,
    /// An operand that starts with `$.` or `$[*].` names another field.
    pub demands: Vec<(Operator, Json)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    IsNotNull,
    IsNull,
    IsNotEmpty,
    IsEmpty,
    Equals,
    NotEquals,
    In,
    NotIn,
    GreaterThan,
    GreaterThanOrEqual,
    LessThan,
    LessThanOrEqual,
}

const OPERATORS: [(&str, Operator); 12] = [
    ("is_not_null", Operator::IsNotNull),
    ("is_null", Operator::IsNull),
    ("is_not_empty", Operator::IsNotEmpty),
    ("is_empty", Operator::IsEmpty),
    ("equals", Operator::Equals),
    ("not_equals", Operator::NotEquals),
    ("in", Operator::In),
    ("not_in", Operator::NotIn),
    ("greater_than", Operator::GreaterThan),
    ("greater_than_or_equal", Operator::GreaterThanOrEqual),
    ("less_than", Operator::LessThan),
    ("less_than_or_equal", Operator::LessThanOrEqual),
];

impl Operator {
    pub fn name(self) -> &'static str {
        OPERATORS.iter().find(|(_, operator)| *operator == self).map_or("", |(name, _)| name)
    }
}

/// Reads a map of paths, each a map of methods, each with its rules.
pub fn read_paths(field: &Field) -> Result<Vec<Invariant>> {
    let paths = field.entries()?.into_iter().map(|(path, methods)| read_path(path, &methods));
    Ok(paths.collect::<Result<Vec<_>>>()?.concat())
}

pub fn read_path(path: &str, methods: &Field) -> Result<Vec<Invariant>> {
    let mut invariants = Vec::new();
    for (method, rules) in if methods.is_blank()? { Vec::new() } else { methods.entries()? } {
        let advice = "Write a path, below it a method, and below that the list of rules.";
        parse_operation(&format!("{method} {path}")).map_err(|_| rules.error("is not an operation", advice))?;
        let list = |rules: &Field| rules.list(|rule| read(rule, method, path));
        invariants.extend(match rules.node.get("invariants") {
            Some(_) => rules.lenient_section(&["invariants"])?.0.read("invariants", list)?.unwrap_or_default(),
            None => list(&rules)?,
        });
    }
    Ok(invariants)
}

fn read(field: &Field, method: &str, path: &str) -> Result<Invariant> {
    let keys = field.section(&known_keys())?;
    let rule = match keys.get("if")?.or(keys.get("then")?) {
        Some(_) => keys.require("then", "{field: paidAt, is_not_null: true}")?,
        None => field,
    };
    Ok(Invariant {
        name: keys.require("name", "positive_total")?.text()?,
        method: method.to_uppercase(),
        path: path.to_owned(),
        condition: keys.read("if", read_rule)?,
        rule: read_rule(rule)?,
    })
}

fn read_rule(field: &Field) -> Result<Rule> {
    let keys = field.section(&known_keys())?;
    let mut demands = Vec::new();
    for (name, operator) in OPERATORS {
        let Some(operand) = keys.written(name) else { continue };
        match operator {
            Operator::IsNotNull | Operator::IsNull | Operator::IsNotEmpty | Operator::IsEmpty => {
                demands.extend(operand.flag()?.then_some((operator, Json::Null)));
            }
            Operator::In | Operator::NotIn => {
                demands.push((operator, operand.all_items().iter().map(read_operand).collect::<Result<_>>()?));
            }
            _ => demands.push((operator, read_operand(operand)?)),
        }
    }
    if demands.is_empty() {
        let names = OPERATORS.map(|(name, _)| name).join(", ");
        return Err(field.error("demands nothing", format!("Add one of {names}.")));
    }
    Ok(Rule { field: keys.require("field", "total")?.text()?, demands })
}

fn read_operand(field: &Field) -> Result<Json> {
    let text = field.exact_text()?;
    Ok(match *field.node.value {
        Value::Empty => Json::Null,
        Value::Scalar { quoted: false, .. } => serde_json::from_str(&text).unwrap_or(Json::String(text)),
        _ => Json::String(text),
    })
}

fn known_keys() -> Vec<&'static str> {
    OTHER_KEYS.into_iter().chain(OPERATORS.map(|(name, _)| name)).collect()
}
