//! Breaks one demand of a user's invariant, wherever the invariant applies and holds.

use std::cmp::Ordering;

use antigen_base::text::text_of;
use antigen_config::{Invariant, Operator, Rule};
use serde_json::Value;

use super::{Contract, FieldPath, Outline, Step, wrong};
use crate::json::{Document, Edit, Node, quote};

#[derive(Debug, Clone)]
pub struct Violation {
    pub invariant: Invariant,
    pub operator: Operator,
    operand: Value,
}

impl Violation {
    pub fn all_of(invariant: &Invariant) -> impl Iterator<Item = Self> {
        let demands = invariant.rule.demands.iter().cloned();
        demands.map(|(operator, operand)| Self { invariant: invariant.clone(), operator, operand })
    }

    pub fn name(&self) -> String {
        match self.invariant.rule.demands.len() {
            1 => self.invariant.name.clone(),
            _ => format!("{}:{}", self.invariant.name, self.operator.name()),
        }
    }

    /// `None` if no reply had the field.
    pub fn field_in(&self, mut outline: &Outline) -> Option<FieldPath> {
        let mut steps = Vec::new();
        for key in keys_of(&self.invariant.rule.field) {
            while let Some(elements) = outline.elements() {
                (outline, steps) = (elements, [steps, vec![Step::Elements]].concat());
            }
            steps.push(outline.step_to(key));
            outline = outline.member(key)?;
        }
        Some(FieldPath(steps))
    }

    /// Whether a clean reply breaks the demand already.
    pub fn is_broken_in(&self, body: &Document) -> bool {
        self.scopes(body).any(|scope| {
            let operand = resolve(&self.operand, body, scope);
            let values = self.nodes(scope).into_iter().map(|node| body.value(node));
            values
                .filter(|value| !value.is_null() || is_about_presence(self.operator))
                .any(|it| !holds(self.operator, &it, &operand))
        })
    }

    /// `specimen` is a value that the field has in some reply, and that is neither null nor empty.
    pub fn edits(&self, body: &Document, specimen: Option<&str>) -> Vec<Edit> {
        let mut edits = Vec::new();
        for scope in self.scopes(body) {
            let operand = resolve(&self.operand, body, scope);
            for node in self.nodes(scope) {
                let value = body.value(node);
                let breaks =
                    |text: &String| serde_json::from_str(text).is_ok_and(|new| !holds(self.operator, &new, &operand));
                if holds(self.operator, &value, &operand) {
                    let text = violate(self.operator, &value, body.source(node), &operand, specimen).filter(breaks);
                    edits.extend(text.map(|text| (node.span.clone(), text)));
                }
            }
        }
        edits
    }

    /// In a list, the invariant applies to each element separately.
    fn scopes<'a>(&self, body: &'a Document) -> impl Iterator<Item = &'a Node> {
        let all = if body.root.is_object() { std::slice::from_ref(&body.root) } else { body.root.elements() };
        all.iter().filter(|scope| self.invariant.condition.as_ref().is_none_or(|rule| is_met(rule, body, scope)))
    }

    fn nodes<'a>(&self, scope: &'a Node) -> Vec<&'a Node> {
        let nodes = find(scope, &self.invariant.rule.field);
        if is_about_presence(self.operator) { nodes } else { nodes.into_iter().flat_map(across_lists).collect() }
    }
}

fn is_about_presence(operator: Operator) -> bool {
    matches!(operator, Operator::IsNotNull | Operator::IsNull | Operator::IsNotEmpty | Operator::IsEmpty)
}

fn keys_of(field: &str) -> impl Iterator<Item = &str> {
    let keys = field.split('.').map(|key| key.trim_end_matches("[*]").trim_end_matches("[]"));
    keys.filter(|key| !["", "$"].contains(key))
}

fn find<'a>(scope: &'a Node, field: &str) -> Vec<&'a Node> {
    keys_of(field).fold(vec![scope], |nodes, key| {
        let members = nodes.into_iter().flat_map(across_lists).flat_map(Node::members);
        members.filter(|member| member.key == key).map(|member| &member.node).collect()
    })
}

fn across_lists(node: &Node) -> Vec<&Node> {
    if node.is_container() && !node.is_object() {
        node.elements().iter().flat_map(across_lists).collect()
    } else {
        vec![node]
    }
}

/// A field that is absent counts as null.
fn is_met(rule: &Rule, body: &Document, scope: &Node) -> bool {
    let mut values: Vec<Value> = find(scope, &rule.field).into_iter().map(|node| body.value(node)).collect();
    values.extend(values.is_empty().then_some(Value::Null));
    rule.demands
        .iter()
        .all(|(operator, operand)| values.iter().all(|it| holds(*operator, it, &resolve(operand, body, scope))))
}

fn resolve(operand: &Value, body: &Document, scope: &Node) -> Value {
    match operand.as_str().filter(|text| text.starts_with("$.") || text.starts_with("$[*].")) {
        Some(field) => find(scope, field).first().map(|node| body.value(node)).unwrap_or_default(),
        None => operand.clone(),
    }
}

fn holds(operator: Operator, value: &Value, operand: &Value) -> bool {
    let is_empty = value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty);
    let equals = |other: &Value| value == other || compare(value, other) == Some(Ordering::Equal);
    let is_listed = || operand.as_array().is_some_and(|all| all.iter().any(equals));
    let order = compare(value, operand);
    match operator {
        Operator::IsNotNull => !value.is_null(),
        Operator::IsNull => value.is_null(),
        Operator::IsNotEmpty => !is_empty && !value.is_null(),
        Operator::IsEmpty => is_empty || value.is_null(),
        Operator::Equals => equals(operand),
        Operator::NotEquals => !equals(operand),
        Operator::In => is_listed(),
        Operator::NotIn => !is_listed(),
        Operator::GreaterThan => order.is_some_and(Ordering::is_gt),
        Operator::GreaterThanOrEqual => order.is_some_and(Ordering::is_ge),
        Operator::LessThan => order.is_some_and(Ordering::is_lt),
        Operator::LessThanOrEqual => order.is_some_and(Ordering::is_le),
    }
}

/// As numbers if both read as numbers, and else as text. Null has no order.
fn compare(one: &Value, other: &Value) -> Option<Ordering> {
    match (number_in(one), number_in(other)) {
        _ if one.is_null() || other.is_null() => None,
        (Some(one), Some(other)) => one.partial_cmp(&other),
        _ => Some(text_of(one).cmp(&text_of(other))),
    }
}

fn number_in(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
}

/// The nearest value that breaks the demand, in the type and spelling of `value`.
fn violate(operator: Operator, value: &Value, source: &str, operand: &Value, specimen: Option<&str>) -> Option<String> {
    let digits = source.trim_matches('"');
    let of_number = |number: f64| {
        let text = wrong::spelled_like(digits, number);
        if value.is_string() { quote(&text) } else { text }
    };
    let of_operand = |operand: &Value| match number_in(value).and(number_in(operand)) {
        Some(number) => of_number(number),
        None if value.is_string() => quote(&text_of(operand)),
        None => operand.to_string(),
    };
    let listed = operand.as_array().map(Vec::as_slice).unwrap_or_default();
    let bound = number_in(value).and(number_in(operand));
    let rounded =
        |round: fn(f64) -> f64| bound.map(|it| of_number(if wrong::is_whole(digits) { round(it) } else { it }));
    let text = text_of(operand);
    match operator {
        Operator::IsNotNull => Some("null".to_owned()),
        Operator::IsNotEmpty => value.is_string().then(|| quote("")).or(value.is_array().then(|| "[]".to_owned())),
        Operator::IsNull | Operator::IsEmpty => {
            Some(specimen.unwrap_or(if value.is_array() { r#"["unexpected"]"# } else { r#""unexpected""# }).to_owned())
        }
        Operator::Equals => wrong::plausible(value, source, &Contract::default()),
        Operator::NotEquals => Some(of_operand(operand)),
        Operator::In => {
            wrong::outside_enum(value, source, &Contract { allowed: listed.to_vec(), ..Contract::default() })
        }
        Operator::NotIn => listed.first().map(of_operand),
        Operator::GreaterThan => rounded(f64::floor).or(Some(of_operand(operand))),
        Operator::LessThan => rounded(f64::ceil).or(Some(of_operand(operand))),
        Operator::GreaterThanOrEqual => {
            bound.map(|it| of_number(it.ceil() - 1.0)).or_else(|| Some(quote(&beside(&text, -1))))
        }
        Operator::LessThanOrEqual => {
            bound.map(|it| of_number(it.floor() + 1.0)).or_else(|| Some(quote(&beside(&text, 1))))
        }
    }
}

/// A text that sorts just before or after. A date stays a date, in another year.
fn beside(text: &str, direction: i32) -> String {
    match text.get(..4).and_then(|year| year.parse::<i32>().ok()).filter(|_| antigen_openapi::words::is_time(text)) {
        Some(year) => format!("{:04}{}", year + direction * 4, &text[4..]),
        None if direction > 0 => format!("{text}z"),
        None => text.chars().take(text.chars().count().saturating_sub(1)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn violated(
        body: &str,
        condition: Option<(&str, Value)>,
        field: &str,
        operator: Operator,
        operand: Value,
    ) -> Option<String> {
        let rule = |field: &str, demand| Rule { field: field.into(), demands: vec![demand] };
        let condition = condition.map(|(field, value)| rule(field, (Operator::Equals, value)));
        let rule = rule(field, (operator, operand));
        let invariant = Invariant { name: "it".into(), method: "GET".into(), path: "/".into(), condition, rule };
        let body = Document::parse(body.as_bytes()).unwrap();
        body.edited(Violation::all_of(&invariant).next().unwrap().edits(&body, None))
    }

    #[test]
    fn each_operator_gives_the_nearest_value_of_the_same_type() {
        use Operator::*;
        for (value, operator, operand, expected) in [
            ("5", GreaterThan, json!(0), "0"),
            ("5", GreaterThan, json!(0.5), "0"),
            ("5.50", GreaterThan, json!(0), "0.0"),
            ("\"5\"", GreaterThanOrEqual, json!(0), "\"-1\""),
            ("5", LessThan, json!("$.max"), "9"),
            ("5", LessThanOrEqual, json!(7), "8"),
            ("\"2026-01-31\"", LessThanOrEqual, json!("2026-02-01"), "\"2030-02-01\""),
            ("\"NEW\"", In, json!(["NEW", "PAID"]), "\"UNKNOWN_VALUE\""),
            ("2", In, json!([1, 2]), "3"),
            ("\"a\"", NotIn, json!(["b"]), "\"b\""),
            ("true", Equals, json!(true), "false"),
            ("1", NotEquals, json!(0), "0"),
            ("[1]", IsNotEmpty, json!(null), "[]"),
            ("1", IsNotNull, json!(null), "null"),
            ("null", IsNull, json!(null), "\"unexpected\""),
        ] {
            let body = |value| format!(r#"{{"a":{{"b":{value}}},"max":9}}"#);
            assert_eq!(violated(&body(value), None, "a.b", operator, operand), Some(body(expected)), "{operator:?}");
        }
    }

    #[test]
    fn only_the_elements_that_meet_the_condition_and_the_rule_change() {
        let body = r#"[{"s":"PAID","n":2},{"s":"NEW","n":3},{"s":"PAID","n":-1}]"#;
        let violate =
            |status| violated(body, Some(("$[*].s", json!(status))), "$[*].n", Operator::GreaterThan, json!(0));
        assert_eq!(violate("PAID"), Some(body.replace(":2", ":0")));
        assert_eq!(violate("LOST"), None);
    }
}
