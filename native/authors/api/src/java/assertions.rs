//! Renders checks and relations as AssertJ statements.

use std::collections::BTreeMap;

use antigen_openapi::JsonType;
use serde_json::Value;

use super::syntax::Code;
use crate::expect::{Check, Detail, Expectation, Path, PresenceCheck, Rule};

/// The method of `Schemas` for each schema.
pub type SchemaMethods = BTreeMap<String, String>;

pub fn select(holder: Code, path: &Path) -> Code {
    if path.is_root() { holder } else { Code::Atom(holder.then("at", [Code::string(&path.to_string())]).flat()) }
}

pub fn assert_that(variable: &str, path: &Path) -> Code {
    Code::call("assertThat", [select(Code::Atom(variable.to_owned()), path)])
}

pub fn expectation(variable: &str, expectation: &Expectation, schemas: &SchemaMethods) -> Vec<String> {
    let mut lines = checks(variable, &expectation.checks, schemas);
    let methods = [
        (PresenceCheck::NonEmpty, "hasNonEmptyFields"),
        (PresenceCheck::NonNull, "hasNonNullFields"),
        (PresenceCheck::Present, "hasFields"),
    ];
    for (demand, method) in methods {
        let paths = expectation.demands.iter().filter(|(other, _)| *other == demand);
        let paths: Vec<Code> = paths.map(|(_, path)| Code::string(&path.to_string())).collect();
        if !paths.is_empty() {
            lines.extend(Code::call(&format!("assertThat({variable}).{method}"), paths).statement(""));
        }
    }
    lines
}

pub fn checks(variable: &str, checks: &[Check], schemas: &SchemaMethods) -> Vec<String> {
    let spell = |check: &Check| Some(rule(assert_that(variable, &check.path), &check.rule, schemas)?.statement(""));
    checks.iter().filter_map(spell).flatten().collect()
}

/// None for a rule that anything meets.
fn rule(mut code: Code, rule: &Rule, schemas: &SchemaMethods) -> Option<Code> {
    if rule.detail == Some(Detail::Absent) {
        return Some(code.then("isMissing", []));
    }
    if rule.types.is_empty() {
        return (!rule.optional).then(|| code.then("isPresent", []));
    }
    for (_, filter) in
        [(rule.optional, "ifPresent"), (rule.nullable, "ifNotNull")].iter().filter(|(applies, _)| *applies)
    {
        code = code.then(filter, []);
    }
    let schema = if let Some(Detail::Schema(name)) = &rule.detail { schemas.get(name) } else { None };
    code = match (&rule.detail, &rule.types[..]) {
        (Some(Detail::Uuid), _) => code.then("isUuid", []),
        (Some(Detail::Date), _) => code.then("isDate", []),
        (Some(Detail::DateTime), _) => code.then("isDateTime", []),
        (Some(Detail::Email), _) => code.then("isEmail", []),
        (Some(Detail::Uri), _) => code.then("isUri", []),
        (Some(Detail::Pattern(pattern)), _) => code.then("containsPattern", [Code::string(pattern)]),
        (Some(Detail::OneOf(allowed)), _) => code.then("isOneOf", allowed.iter().map(Code::literal)),
        (_, [_]) if schema.is_some() => code,
        (_, [only]) => code.then(&format!("is{}", super::syntax::pascal_case(type_name(*only))), []),
        (_, several) => {
            let name = |kind: &JsonType| type_name(if *kind == JsonType::Integer { JsonType::Number } else { *kind });
            code.then("hasTypeAmong", several.iter().map(name).map(Code::string))
        }
    };
    if rule.non_empty && !rule.detail.as_ref().is_some_and(Detail::implies_content) {
        code = code.then("isNotEmpty", []);
    }
    for (method, bound) in [("hasLengthAtLeast", rule.length.0), ("hasLengthAtMost", rule.length.1)] {
        code = bound.iter().fold(code, |code, bound| code.then(method, [Code::Atom(bound.to_string())]));
    }
    if let Some(Detail::Range(minimum, maximum)) = rule.detail {
        for (method, bound) in [("isAtLeast", minimum), ("isAtMost", maximum)] {
            let bound = bound.map(|bound| if bound.fract() == 0.0 { Value::from(bound as i64) } else { bound.into() });
            code = bound.iter().fold(code, |code, bound| code.then(method, [Code::literal(bound)]));
        }
    }
    if let Some(method) = schema {
        code = if rule.types.len() > 1 { code.then("ifObject", []) } else { code };
        code = code.then("conformsTo", [Code::Atom(format!("Schemas::{method}"))]);
    }
    Some(code)
}

fn type_name(kind: JsonType) -> &'static str {
    match kind {
        JsonType::String => "string",
        JsonType::Integer => "integer",
        JsonType::Number => "number",
        JsonType::Boolean => "boolean",
        JsonType::Array => "array",
        JsonType::Object => "object",
    }
}
