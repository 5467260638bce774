//! Checks that follow from the spec alone, for tests that are written without a server.

use std::collections::BTreeMap;

use antigen_openapi::{JsonType, Shape};

use super::{Check, Detail, Path, Rule, Step};

/// A schema without a name can hold itself, by way of a list.
const MAX_STEPS: usize = 8;
/// Keeps a check well within the size that a Java method may have.
const MAX_CHECKS: usize = 500;

/// The name of an object's schema, if it has fields to check.
pub(super) fn schema_name(shape: &Shape<'_>) -> Option<String> {
    shape.name().filter(|_| !shape.declared_keys().is_empty()).map(str::to_owned)
}

pub fn checks(shape: &Shape<'_>) -> Vec<Check> {
    let mut walk = Walk::default();
    walk.add(shape, false, Path::default());
    walk.checks
}

/// The checks of every named schema that `roots` lead to.
pub fn schemas<'a>(roots: impl Iterator<Item = Shape<'a>>) -> BTreeMap<String, Vec<Check>> {
    let mut waiting = Vec::new();
    for root in roots {
        let mut walk = Walk::default();
        walk.add(&root, false, Path::default());
        waiting.extend(walk.named);
    }
    let mut schemas = BTreeMap::new();
    while let Some((name, shape)) = waiting.pop() {
        schemas.entry(name).or_insert_with(|| {
            let mut walk = Walk::default();
            walk.add_members(&shape, &Path::default());
            waiting.extend(walk.named);
            walk.checks
        });
    }
    schemas
}

#[derive(Default)]
struct Walk<'a> {
    checks: Vec<Check>,
    named: Vec<(String, Shape<'a>)>,
}

impl<'a> Walk<'a> {
    fn add(&mut self, shape: &Shape<'a>, optional: bool, path: Path) {
        let mut rule = Rule { optional, ..Rule::promised(shape) };
        let says_nothing = rule.types.is_empty() && !matches!(path.0.last(), Some(Step::Key(_)) if !optional);
        if says_nothing || path.0.len() > MAX_STEPS || self.checks.len() >= MAX_CHECKS {
            return;
        }
        let below = if rule.needs_guard() { path.then(Step::Guard) } else { path.clone() };
        let kind = rule.types.first().copied();
        let name = schema_name(shape).filter(|_| kind == Some(JsonType::Object));
        rule.detail = name.clone().map(Detail::Schema).or(rule.detail);
        self.checks.push(Check { path, rule });
        match (name, kind) {
            (Some(name), _) => self.named.push((name, shape.clone())),
            (_, Some(JsonType::Object)) => self.add_members(shape, &below),
            (_, Some(JsonType::Array)) => self.add(&shape.items(), false, below.then(Step::Elements)),
            _ => {}
        }
    }

    fn add_members(&mut self, shape: &Shape<'a>, path: &Path) {
        for key in shape.declared_keys() {
            self.add(&shape.member(key), !shape.requires(key), path.then(Step::Key(key.to_owned())));
        }
    }
}
